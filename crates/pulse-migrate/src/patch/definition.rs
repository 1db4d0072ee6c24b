//! A patch, as a game writes one.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use pulse_format::SaveData;

use super::{PartClass, SavedObject, SavedStatics};
use crate::SavedName;

/// Why a patch refuses a save. The load then fails, with the world untouched.
pub type PatchError = Box<dyn Error + Send + Sync>;

type Outcome = Result<(), PatchError>;

/// A migration of whole objects, or of static models, where a [`Migration`](crate::Migration) has
/// one value.
///
/// It runs once on each save that was made before it was added, and on all of that save's records,
/// whether their objects are in the world or away. Patches, redirects and discards run in the
/// order in which they are added, so a new one goes after all that have shipped. Saves know a patch
/// by its name, so keep that, and never remove one that has shipped.
///
/// ```
/// # use pulse_migrate::{Migrator, SaveData, SavePatch};
/// # use serde::{Deserialize, Serialize};
/// # #[derive(Serialize, Deserialize, SaveData)] #[save(class = "game.Stats")]
/// # struct Stats { hp: u32, mana: u32 }
/// # #[derive(Serialize, Deserialize, SaveData)] #[save(class = "game.Hp")] struct Hp(u32);
/// # #[derive(Serialize, Deserialize, SaveData)] #[save(class = "game.Mana")] struct Mana(u32);
/// let split = SavePatch::part("split the stats", |old: Stats, object| {
///     object.insert(&Hp(old.hp))?;
///     if old.mana > 0 {
///         object.insert(&Mana(old.mana))?;
///     }
///     Ok(())
/// });
/// let migrator = Migrator::builder().patch(split).build()?;
/// # Ok::<(), pulse_migrate::MigratorError>(())
/// ```
#[derive(Clone)]
pub struct SavePatch {
    pub(crate) name: String,
    pub(crate) trigger: Trigger,
    pub(super) body: Body,
}

/// What a patch runs on. The schema lock takes a part or a static model to be dealt with by it.
#[derive(Clone, Debug)]
pub(crate) enum Trigger {
    Everything,
    Name(SavedName),
    Part(PartClass),
    Static(SavedName, PartClass),
}

#[derive(Clone)]
pub(super) enum Body {
    Object(Arc<dyn Fn(&mut SavedObject<'_>) -> Outcome + Send + Sync>),
    Statics(Arc<dyn Fn(&mut SavedStatics<'_>) -> Outcome + Send + Sync>),
}

impl SavePatch {
    /// Takes the part or model `Old` out of each object that has one, and gives both to `edit`. An
    /// earlier version is migrated to `Old` first.
    ///
    /// It does not run on an object that has lost `Old` in play, which therefore gets the new parts
    /// if its level gives them. To keep them off, add a patch of all [`objects`](Self::objects)
    /// before this one, which [takes](SavedObject::take) the new parts where there is no `Old`.
    pub fn part<Old: SaveData>(
        name: &str,
        edit: impl Fn(Old, &mut SavedObject<'_>) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        let take = move |object: &mut SavedObject<'_>| match object.take()? {
            Some(old) => edit(old, object),
            None => Ok(()),
        };
        Self { trigger: Trigger::Part(PartClass::of::<Old>()), ..Self::objects(name, take) }
    }

    /// Runs on each object that [`is`](SavedObject::is) of this kind, scope, tag or name.
    ///
    /// The schema lock cannot see what it does. So if the game no longer has the name, a redirect or a
    /// discard has to follow, for the objects that the patch leaves as they are.
    pub fn named(
        name: &str,
        which: SavedName,
        edit: impl Fn(&mut SavedObject<'_>) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        Self { trigger: Trigger::Name(which), ..Self::objects(name, edit) }
    }

    /// Runs on every object.
    pub fn objects(
        name: &str,
        edit: impl Fn(&mut SavedObject<'_>) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        let body = Body::Object(Arc::new(edit));
        Self { name: name.to_owned(), trigger: Trigger::Everything, body }
    }

    /// Takes the static model with this key out of a save that has it, and gives it to `edit` with
    /// the other static models.
    pub fn static_model<Old: SaveData>(
        name: &str,
        key: &str,
        edit: impl Fn(Old, &mut SavedStatics<'_>) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        let trigger = Trigger::Static(SavedName::key(key), PartClass::of::<Old>());
        let key = key.to_owned();
        let take = move |statics: &mut SavedStatics<'_>| match statics.take(&key)? {
            Some(old) => edit(old, statics),
            None => Ok(()),
        };
        Self { name: name.to_owned(), trigger, body: Body::Statics(Arc::new(take)) }
    }

    /// The class that it takes out of a save, if any.
    pub(crate) fn takes(&self) -> Option<PartClass> {
        match &self.trigger {
            Trigger::Part(class) | Trigger::Static(_, class) => Some(*class),
            Trigger::Everything | Trigger::Name(_) => None,
        }
    }
}

impl fmt::Debug for SavePatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SavePatch").field("name", &self.name).finish_non_exhaustive()
    }
}
