//! One step from an old class and version to a newer one.

use std::convert::Infallible;
use std::error::Error;
use std::fmt::{self, Display};
use std::panic::Location;
use std::sync::Arc;

use pulse_format::__codec::DataErrorExt;
use pulse_format::{Class, ClassName, DataError, DataErrorKind, SaveData, Value};

use crate::graph::Key;
use crate::plan::{Context, Flow, Intake, Next, Read};
use crate::rule::Rule;

/// A step from one class and version to another. Steps chain by the shortest way.
///
/// `#[save_migration]` makes one of a function and registers it. To register one by a call, give
/// it to [`MigratorBuilder::migration`](crate::MigratorBuilder::migration).
///
/// ```
/// use pulse_migrate::{Migration, Migrator, Value};
///
/// let to_grams = Migration::over_value(("game.Item", 1), ("game.Item", 2), |item| {
///     let weight = item.get_mut("weight").ok_or("an item has no weight")?;
///     *weight = Value::from(weight.to::<f32>()? * 1000.0);
///     Ok(())
/// });
/// let migrator = Migrator::builder().migration(to_grams).build()?;
/// # Ok::<(), pulse_migrate::MigratorError>(())
/// ```
#[derive(Clone)]
pub struct Migration {
    pub(crate) from: Key,
    pub(crate) to: Key,
    /// Where it is defined, for messages.
    origin: Arc<str>,
    pub(crate) body: Body,
}

#[derive(Clone)]
pub(crate) enum Body {
    Typed { old: Class, new: Class, run: Arc<RunTyped> },
    OverValue(Arc<EditValue>),
    Rule(Rule),
}

/// Takes the old value from the flow, and hands the new one on without boxing it.
pub(crate) type RunTyped = dyn Fn(&Migration, &mut Intake, Flow<'_>, &mut Context<'_>, &mut Next<'_>) -> Read<()>
    + Send
    + Sync;
type EditValue = dyn Fn(&mut Value) -> Result<(), Box<dyn Error>> + Send + Sync;

impl Migration {
    /// A migration between two types.
    #[track_caller]
    pub fn new<Old: SaveData, New: SaveData>(
        function: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self {
        Self::fallible(move |old| Ok::<_, Infallible>(function(old)))
    }

    /// A migration between two types that can refuse a value, which fails the load.
    #[track_caller]
    pub fn fallible<Old: SaveData, New: SaveData, E: Display>(
        function: impl Fn(Old) -> Result<New, E> + Send + Sync + 'static,
    ) -> Self {
        let run: Arc<RunTyped> = Arc::new(move |this, intake, flow, cx, next| {
            let new = function(intake.take(flow, cx)?).map_err(|error| this.failure(&error))?;
            next(Flow::Typed(&mut Some(new)), cx)
        });
        let body = Body::Typed { old: Class::of::<Old>(), new: Class::of::<New>(), run };
        Self::between((Old::CLASS, Old::VERSION), (New::CLASS, New::VERSION), body)
    }

    /// A migration that edits the stored [`Value`], and so needs no old type.
    ///
    /// Classes nested in the value are still at their stored versions, and take their own
    /// migrations afterwards. To add a value of a nested class, use a typed migration.
    #[track_caller]
    pub fn over_value(
        from: (impl Into<ClassName>, u32),
        to: (impl Into<ClassName>, u32),
        edit: impl Fn(&mut Value) -> Result<(), Box<dyn Error>> + Send + Sync + 'static,
    ) -> Self {
        Self::between(from, to, Body::OverValue(Arc::new(edit)))
    }

    #[track_caller]
    pub(crate) fn between(
        from: (impl Into<ClassName>, u32),
        to: (impl Into<ClassName>, u32),
        body: Body,
    ) -> Self {
        let caller = Location::caller();
        let origin = format!("at {}:{}", caller.file(), caller.line()).into();
        Self { from: Key(from.0.into(), from.1), to: Key(to.0.into(), to.1), origin, body }
    }

    #[doc(hidden)]
    pub fn __defined(self, origin: &str) -> Self {
        Self { origin: origin.into(), ..self }
    }

    #[cold]
    pub(crate) fn failure(&self, reason: &dyn Display) -> DataError {
        DataError::of(DataErrorKind::MigrationFailed, format_args!("{self} failed: {reason}"))
    }
}

impl Display for Migration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the migration from {} to {} ({})",
            self.from,
            self.to,
            pulse_text::Escaped(&self.origin)
        )
    }
}

impl fmt::Debug for Migration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
