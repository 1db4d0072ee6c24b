//! The models of one class, with their type known, and the calling of their hooks.

use std::any::Any;

use pulse_format::{Encoded, Limits, Role, SaveId};

use super::column::{Checks, STORE_AN_ID, TypedColumn};
use super::paged::PagedVec;
use super::sweep::sweep;
use super::{LoadContext, OpenColumn, Row, Rows, Run, SaveContext, SaveModel, Subject, Values};
use crate::base::{
    Failures, Hook, Host, ModelResult, SaveError, SaveErrorKind, Step, Stopwatch, Timeout, guard,
};
use crate::live::Key;

/// The models of one class. An index that holds none is passed over.
pub(crate) trait Pool<H: Host>: Send + Sync {
    fn detached(&self) -> Box<dyn Any>;
    fn create(&mut self, model: Option<Box<dyn Any>>) -> usize;
    fn remove(&mut self, index: usize);
    fn get(&self, index: usize) -> Option<&dyn Any>;
    fn get_mut(&mut self, index: usize) -> Option<&mut dyn Any>;
    fn timeout(&self, index: usize) -> Timeout;
    fn save_hook(&mut self, index: usize, hook: Hook, cx: &mut SaveContext<H>) -> ModelResult;
    fn load_hook(&mut self, index: usize, hook: Hook, cx: &mut LoadContext<H>) -> ModelResult;

    /// Moves a decoded value into a model, which keeps its unsaved fields. `references` are the ids
    /// that the value refers to.
    fn fill(&mut self, index: usize, values: &mut Values, position: usize, references: &[SaveId]);

    /// Runs a static model's save hooks from `hook` on. Gives its value if it has got past `save`,
    /// and the hook that is pending.
    fn capture_static(
        &mut self,
        index: usize,
        hook: Hook,
        limits: &Limits,
        cx: &mut SaveContext<H>,
    ) -> Result<(Option<Encoded>, Option<Hook>), SaveError>;

    /// The same for the models of objects. `index_of` gives the model that an object has here.
    fn capture(
        &mut self,
        pass: ModelPass<'_, H>,
        index_of: &dyn Fn(Key) -> Option<usize>,
        cx: &mut SaveContext<H>,
    ) -> Result<PassOutcome<H>, SaveError>;

    /// Encodes a model as it is, with no hook.
    fn encode(
        &self,
        index: usize,
        row: u32,
        column: &mut Option<Box<dyn OpenColumn>>,
        limits: &Limits,
    ) -> Result<(), SaveError>;

    /// Loads those of some decoded values that need no hook, and says of each whether it has.
    fn load_in_place(&self, run: &Run<H>, _: &mut Values, _: &mut H::World) -> Vec<bool> {
        vec![false; run.objects.len()]
    }

    /// Runs the `load` hook of a decoded value, which is then dropped.
    fn load_uncached(
        &self,
        values: &mut Values,
        position: usize,
        cx: &mut LoadContext<H>,
    ) -> ModelResult;
}

/// Some objects whose models have one class.
pub(crate) struct ModelPass<'a, H: Host> {
    pub(crate) rows: &'a [Row<H>],
    /// All the rows of the capture, if a built-in model may take these in one query.
    pub(crate) sweep: Option<&'a Rows<H>>,
    /// The hook to start from.
    pub(crate) hook: Hook,
    /// It is `Part` for a built-in model that is saved beside the game's own.
    pub(crate) role: Role,
    pub(crate) is_built_in: bool,
    pub(crate) column: &'a mut Option<Box<dyn OpenColumn>>,
    pub(crate) limits: &'a Limits,
    /// Given if each model is to be timed.
    pub(crate) watch: Option<Stopwatch>,
    pub(crate) failures: &'a mut Failures,
}

pub(crate) struct PassOutcome<H: Host> {
    /// The rows whose model has to wait, and its hook.
    pub(crate) pending: Vec<(Row<H>, Hook)>,
    /// The rows whose model is the game's own, and has not saved where its object is.
    pub(crate) unplaced: Vec<Row<H>>,
}

impl<H: Host> PassOutcome<H> {
    pub(crate) fn new() -> Self {
        Self { pending: Vec::new(), unplaced: Vec::new() }
    }
}

pub(super) fn new_pool<M: SaveModel>() -> Box<dyn Pool<M::Host>> {
    Box::new(Models::<M> { models: PagedVec::new(), end: 0, free: Vec::new() })
}

struct Models<M> {
    models: PagedVec<M>,
    end: usize,
    free: Vec<usize>,
}

fn new_column<M: SaveModel>(
    role: Role,
    limits: &Limits,
    is_trusted: bool,
) -> TypedColumn<M::Host, M> {
    TypedColumn::new(role, limits, Checks { visit: None, advice: STORE_AN_ID, is_trusted })
}

impl<M: SaveModel> Pool<M::Host> for Models<M> {
    fn detached(&self) -> Box<dyn Any> {
        Box::new(M::default())
    }

    fn create(&mut self, model: Option<Box<dyn Any>>) -> usize {
        let model = model.and_then(|model| model.downcast().ok()).map_or_else(M::default, |it| *it);
        let index = self.free.pop().unwrap_or(self.end);
        self.end = self.end.max(index + 1);
        self.models.put(index, model);
        index
    }

    fn remove(&mut self, index: usize) {
        if self.models.take(index).is_some() {
            self.free.push(index);
        }
    }

    fn get(&self, index: usize) -> Option<&dyn Any> {
        Some(self.models.get(index)?)
    }

    fn get_mut(&mut self, index: usize) -> Option<&mut dyn Any> {
        Some(self.models.get_mut(index)?)
    }

    fn timeout(&self, index: usize) -> Timeout {
        self.models.get(index).map_or(Timeout::Default, M::timeout)
    }

    fn save_hook(
        &mut self,
        index: usize,
        hook: Hook,
        cx: &mut SaveContext<M::Host>,
    ) -> ModelResult {
        self.models.get_mut(index).map_or(Ok(Step::Done), |model| call_save_hook(model, hook, cx))
    }

    fn load_hook(
        &mut self,
        index: usize,
        hook: Hook,
        cx: &mut LoadContext<M::Host>,
    ) -> ModelResult {
        match (self.models.get_mut(index), hook) {
            (Some(model), Hook::BeforeLoad) => model.before_load(cx),
            (Some(model), Hook::Load) => model.load(cx),
            (Some(model), Hook::AfterLoad) => model.after_load(cx),
            _ => Ok(Step::Done),
        }
    }

    fn fill(&mut self, index: usize, values: &mut Values, position: usize, _: &[SaveId]) {
        if let Some(model) = self.models.get_mut(index)
            && let Some(mut loaded) = values.take::<M>(position)
        {
            loaded.keep_unsaved(model);
            *model = loaded;
        }
    }

    fn capture_static(
        &mut self,
        index: usize,
        hook: Hook,
        limits: &Limits,
        cx: &mut SaveContext<M::Host>,
    ) -> Result<(Option<Encoded>, Option<Hook>), SaveError> {
        let Some(model) = self.models.get_mut(index) else { return Ok((None, None)) };
        let mut column = new_column::<M>(Role::Model, limits, false);
        let pending = run_save_hooks(model, hook, cx, |model| column.push(0, model))?;
        Ok((column.into_value()?, pending))
    }

    fn capture(
        &mut self,
        mut pass: ModelPass<'_, M::Host>,
        index_of: &dyn Fn(Key) -> Option<usize>,
        cx: &mut SaveContext<M::Host>,
    ) -> Result<PassOutcome<M::Host>, SaveError> {
        let new = || new_column::<M>(pass.role, pass.limits, pass.is_built_in);
        let column = TypedColumn::open(pass.column, new);
        column.expect(pass.rows.len());
        // A model that the game has asked for has to follow its object, so it gets its hooks.
        let none_cached = self.models.is_empty();
        let is_cached = |key| !none_cached && index_of(key).is_some();
        let unswept = pass.sweep.map(|all| sweep::<M>(all, pass.rows, is_cached, column, cx));

        let mut outcome = PassOutcome::new();
        for &row in unswept.as_deref().unwrap_or(pass.rows) {
            cx.focus(row);
            cx.notes.asked_for_attachment = false;
            let id = cx.id();
            let encode = |model: &mut M| column.push(row.number, model).map_err(|it| it.on(id));
            let result = match index_of(row.key).and_then(|index| self.models.get_mut(index)) {
                Some(model) => run_save_hooks(model, pass.hook, cx, encode),
                None => save_uncached(cx, encode).map(|()| None),
            };
            let pending = match result {
                Ok(pending) => pending,
                Err(error) => {
                    pass.failures.add(row.number, error)?;
                    continue;
                }
            };
            if let Some(hook) = pending {
                outcome.pending.push((row, hook));
            }
            let is_encoded =
                pass.hook != Hook::AfterSave && pending.is_none_or(|it| it == Hook::AfterSave);
            if is_encoded && !pass.is_built_in && !cx.notes.asked_for_attachment {
                outcome.unplaced.push(row);
            }
            if let Some(watch) = &mut pass.watch {
                cx.env.report.model_time(M::CLASS, id, watch.lap());
            }
        }
        Ok(outcome)
    }

    fn encode(
        &self,
        index: usize,
        row: u32,
        column: &mut Option<Box<dyn OpenColumn>>,
        limits: &Limits,
    ) -> Result<(), SaveError> {
        let column = TypedColumn::open(column, || new_column::<M>(Role::Model, limits, false));
        self.models.get(index).map_or(Ok(()), |model| column.push(row, model))
    }

    fn load_in_place(
        &self,
        run: &Run<M::Host>,
        values: &mut Values,
        world: &mut <M::Host as Host>::World,
    ) -> Vec<bool> {
        run.load_in_place::<M>(values, world)
    }

    fn load_uncached(
        &self,
        values: &mut Values,
        position: usize,
        cx: &mut LoadContext<M::Host>,
    ) -> ModelResult {
        // A built-in model spawns and despawns nothing, so it is no reason to look at the world.
        let has_lent_world = cx.notes.has_lent_world;
        let step = values.take::<M>(position).map_or(Ok(Step::Done), |mut model| model.load(cx));
        cx.notes.has_lent_world = has_lent_world;
        step
    }
}

/// Saves an object through a built-in model that is made for this one call.
#[inline]
fn save_uncached<M: SaveModel>(
    cx: &mut SaveContext<M::Host>,
    encode: impl FnOnce(&mut M) -> Result<(), SaveError>,
) -> Result<(), SaveError> {
    let mut model = M::default();
    guard(cx.id(), M::CLASS, Hook::Initialize, || model.initialize(cx))?;
    match run_save_hooks(&mut model, Hook::BeforeSave, cx, encode)? {
        Some(hook) => Err(cannot_wait(cx.env.subject, hook)),
        None => Ok(()),
    }
}

/// Runs the save hooks from `first` on, and encodes after `save`. Gives the hook that is pending.
#[inline(always)]
fn run_save_hooks<M: SaveModel>(
    model: &mut M,
    first: Hook,
    cx: &mut SaveContext<M::Host>,
    encode: impl FnOnce(&mut M) -> Result<(), SaveError>,
) -> Result<Option<Hook>, SaveError> {
    let id = cx.id();
    let mut is_pending = |model: &mut M, hook| {
        guard(id, M::CLASS, hook, || call_save_hook(model, hook, cx)).map(|it| it == Step::Pending)
    };
    if first == Hook::BeforeSave && is_pending(model, Hook::BeforeSave)? {
        return Ok(Some(Hook::BeforeSave));
    }
    if first != Hook::AfterSave {
        if is_pending(model, Hook::Save)? {
            return Ok(Some(Hook::Save));
        }
        encode(model)?;
    }
    Ok(is_pending(model, Hook::AfterSave)?.then_some(Hook::AfterSave))
}

#[inline(always)]
fn call_save_hook<M: SaveModel>(
    model: &mut M,
    hook: Hook,
    cx: &mut SaveContext<M::Host>,
) -> ModelResult {
    match hook {
        Hook::Initialize => model.initialize(cx).map(|()| Step::Done),
        Hook::BeforeSave => model.before_save(cx),
        Hook::Save => model.save(cx),
        Hook::AfterSave => model.after_save(cx),
        _ => Ok(Step::Done),
    }
}

#[cold]
pub(crate) fn cannot_wait<H: Host>(subject: Subject<H>, hook: Hook) -> SaveError {
    subject.stuck(hook, SaveErrorKind::Hook, "is pending, and a built-in model cannot wait")
}
