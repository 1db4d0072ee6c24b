//! A table of records in the making. Objects are added a batch at a time, column by column.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;
use pulse_format::{Encoded, RecordsBuilder, Role, SaveId};

use super::Busy;
use super::audit::Unregistered;
use super::selection::Selection;
use crate::base::{Failures, Hook, Host, Label, SaveError};
use crate::classes::{
    CaptureNotes, ClassId, Env, LastChoice, ModelPass, OpenColumn, PassOutcome, Row, Rows, Subject,
    names_a_part,
};
use crate::live::{Key, Mark, Stamp, Standing};
use crate::records::{Followed, Known, Table};

type Columns = Vec<Option<Box<dyn OpenColumn>>>;
type RowsByClass<H> = Vec<Vec<Row<H>>>;

/// A save hook that has answered `Pending`, or has yet to be called.
pub(super) struct Wait<H: Host> {
    pub(super) owner: Owner<H>,
    pub(super) id: SaveId,
    pub(super) class: ClassId,
    pub(super) hook: Hook,
}

pub(super) enum Owner<H: Host> {
    Object(Row<H>),
    /// A place in the list of static models.
    Static(usize),
}

/// An object whose class needs no model of its own, and holds for all objects that are like it.
#[derive(Clone, Copy)]
struct Template {
    key: Key,
    archetype: Option<u32>,
    class: ClassId,
    stamp: Stamp,
}

pub(super) struct Sheet<H: Host> {
    records: RecordsBuilder,
    /// By class, as are the built-in models that are saved beside the game's own.
    models: Columns,
    beside: Columns,
    /// By place in the registry's list.
    parts: Columns,
    notes: CaptureNotes<H>,
    failures: Failures,
    unregistered: Unregistered,
}

impl<H: Host> Sheet<H> {
    pub(super) fn new(notes: CaptureNotes<H>, failures: Failures) -> Self {
        Self {
            records: RecordsBuilder::new(),
            models: Vec::new(),
            beside: Vec::new(),
            parts: Vec::new(),
            notes,
            failures,
            unregistered: Unregistered::default(),
        }
    }

    /// Captures some objects and static models. Each one whose model has to wait gets the model of
    /// its last record for now.
    pub(super) fn add(
        &mut self,
        env: &mut Env<H>,
        world: &H::World,
        selection: &Selection,
        busy: &Busy,
    ) -> Result<Vec<Wait<H>>, SaveError> {
        let registry = &env.setup.registry;
        for &index in &selection.statics {
            env.ready_static(world, index)?;
        }
        let (rows, mut by_class) = self.add_rows(env, world, selection)?;
        if self.unregistered.has_found_any() {
            self.notes.list_components();
        }
        self.capture_parts(env, world, &rows, selection.is_stamped)?;

        let mut waits = Vec::new();
        let mut unplaced = Vec::new();
        let follows_actor_model = registry.followed().iter().any(Followed::is_actor_model);
        let mut with_own_model = Vec::new();
        for &class in registry.by_priority() {
            for &index in &selection.statics {
                if env.statics[index].model().class() != class {
                    continue;
                }
                let id = env.statics[index].id();
                let mut hook = Some(Hook::BeforeSave);
                if !busy.contains(&id) {
                    hook = self.capture_static(env, world, index, Hook::BeforeSave)?.1;
                }
                waits.extend(hook.map(|hook| Wait {
                    owner: Owner::Static(index),
                    id,
                    class,
                    hook,
                }));
            }

            let mut own = std::mem::take(&mut by_class[class.index()]);
            let mut pending = Vec::new();
            if !busy.is_empty() {
                let is_busy = |row: &mut Row<H>| busy.contains(&env.live.objects[row.key].id());
                pending.extend(own.extract_if(.., is_busy).map(|row| (row, Hook::BeforeSave)));
            }
            let outcome = self.capture_models(
                env,
                world,
                (class, Role::Model),
                &own,
                Some(&rows),
                Hook::BeforeSave,
            )?;
            unplaced.extend(outcome.unplaced);
            if class == ClassId::STOCK {
                unplaced.append(&mut own);
            } else if follows_actor_model && !registry[class].is_built_in() {
                with_own_model.append(&mut own);
            }
            for (row, hook) in pending.into_iter().chain(outcome.pending) {
                let id = env.live.objects[row.key].id();
                if hook != Hook::AfterSave {
                    self.carry_last_model(env, id, row.number);
                    unplaced.push(row);
                }
                env.live.objects.mark_dirty(row.key);
                waits.push(Wait { owner: Owner::Object(row), id, class, hook });
            }
        }
        if follows_actor_model {
            add_followers(env, world, with_own_model, &mut unplaced);
        }
        self.capture_beside(env, world, &unplaced, &rows)?;
        if selection.is_whole {
            env.live.objects.stamps_mut().referrers_mut().add(self.notes.take_referrals());
        }
        for id in &selection.lent {
            self.add_lent(env, *id)?;
        }
        Ok(waits)
    }

    /// Captures only the classes that follow the level, and leaves the objects as they stand.
    pub(super) fn add_as_placed(
        &mut self,
        env: &mut Env<H>,
        world: &H::World,
        keys: &[Key],
    ) -> Result<(), SaveError> {
        let setup = env.setup;
        let registry = &setup.registry;
        let mut rows = Vec::new();
        let mut by_class = vec![Vec::new(); registry.models().len()];
        for &key in keys {
            let entry = &env.live.objects[key];
            let number = self.add_bare_row(entry.id());
            let row = Row { number, key, object: entry.object() };
            rows.push(row);
            let built_in = env.built_in_class(world, key);
            if let Some(class) = built_in.filter(|it| registry.follows_level(registry[*it].name()))
            {
                by_class[class.index()].push(row);
            }
        }
        let rows = Rows::new(rows, env.live.objects.len());
        for (index, part) in registry.parts().iter().enumerate() {
            let class = part.class().name();
            if registry.follows_level(class) {
                let column = column_at(&mut self.parts, index);
                let (mut cx, _) = env.for_saving(world, Subject::of_class(class), &mut self.notes);
                part.capture(&rows, column, &setup.limits, &mut self.failures, &mut cx)?;
            }
        }
        for &class in registry.by_priority() {
            let own = &by_class[class.index()];
            self.capture_models(
                env,
                world,
                (class, Role::Part),
                own,
                Some(&rows),
                Hook::BeforeSave,
            )?;
        }
        Ok(())
    }

    /// Gives each object its row and its model, and sorts the rows by class.
    fn add_rows(
        &mut self,
        env: &mut Env<H>,
        world: &H::World,
        selection: &Selection,
    ) -> Result<(Rows<H>, RowsByClass<H>), SaveError> {
        let registry = &env.setup.registry;
        let mut rows = Vec::with_capacity(selection.objects.len());
        let mut by_class = vec![Vec::new(); registry.models().len()];
        let mut last = LastChoice::default();
        if matches!(self.failures, Failures::Fatal) {
            self.records.reserve(selection.objects.len());
        }
        let mut template: Option<Template> = None;
        for &(key, archetype) in &selection.objects {
            let row = self.add_row(env, key);
            rows.push(row);
            let objects = &mut env.live.objects;
            if let Some(Template { key: like, class, stamp, .. }) =
                template.filter(|it| it.archetype == archetype)
                && objects[key].is_like(&objects[like])
                && env.cache.of(key).is_none()
            {
                by_class[class.index()].push(row);
                objects.stamps_mut().set(row.object, stamp);
                continue;
            }
            self.unregistered.look_at(env, world, key, archetype);
            last.turn_to(archetype);
            let class = env.class_for_capture(world, key, &mut last).and_then(|choice| {
                env.give_class(world, key, choice)?;
                Ok(choice.class)
            });
            let class = match class {
                Ok(class) => class,
                Err(error) => {
                    self.failures.add(row.number, error)?;
                    continue;
                }
            };
            by_class[class.index()].push(row);

            let mut stamp = Stamp::default();
            if selection.is_stamped && registry[class].reads().is_some() {
                let is_watched = env.setup.settings.is_editor()
                    || selection.has_problem_with(env.live.objects[key].saveable());
                stamp = Stamp::of(archetype, if is_watched { Stamp::WATCHED } else { 0 });
            }
            env.live.objects.stamps_mut().set(row.object, stamp);
            let placement = env.live.objects[key].saveable().placement();
            let is_template = registry[class].is_built_in()
                && last.for_placement(placement).is_some_and(|choice| choice.class == class);
            template = is_template.then_some(Template { key, archetype, class, stamp });
        }
        Ok((Rows::new(rows, env.live.objects.len()), by_class))
    }

    #[inline(always)]
    fn add_row(&mut self, env: &mut Env<H>, key: Key) -> Row<H> {
        let generation = env.live.objects.generation();
        let objects = &env.live.objects;
        let is_relabelled =
            objects.has_relabelled() && objects.changed_label(objects[key].id()).is_some();
        let entry = &mut env.live.objects[key];
        if entry.standing() == Standing::Fresh {
            entry.decide(Standing::InStep, generation);
        }
        let object = entry.object();
        let number = match entry.is(Mark::CarriesParts) || is_relabelled {
            true => self.add_row_with_extras(env, key),
            false => {
                let known = env.setup.registry.known_classes();
                self.records.add(entry.id(), entry.saveable().placement(), known)
            }
        };
        Row { number, key, object }
    }

    /// What a mod or a later build has added to a record stays in it, and an object whose label has
    /// changed lists the one that it was made with.
    #[cold]
    fn add_row_with_extras(&mut self, env: &mut Env<H>, key: Key) -> u32 {
        let registry = &env.setup.registry;
        let id = env.live.objects[key].id();
        let first_label = env.live.objects.changed_label(id).map(Label::to_entry);
        let entry = &mut env.live.objects[key];
        let record = env.records.alive(entry.id());
        let mut known = registry.known_classes().clone();
        let foreign = record.iter().flat_map(|record| record.known_parts().iter());
        let mut foreign = foreign.filter(|it| names_a_part(it) && !known.contains(it)).peekable();
        let mut carries = foreign.peek().is_some();
        if carries || first_label.is_some() {
            let all = BTreeSet::from_iter(foreign.chain(known.iter()).cloned().chain(first_label));
            known = all.into_iter().collect();
        }
        let row = self.records.add(entry.id(), entry.saveable().placement(), &known);
        for part in record.iter().flat_map(|record| record.parts()) {
            if registry.is_foreign_part(part.layout().class()) {
                self.records.carry(row, Role::Part, part);
                carries = true;
            }
        }
        entry.set(Mark::CarriesParts, carries);
        row
    }

    fn carry_last_model(&mut self, env: &Env<H>, id: SaveId, row: u32) {
        if let Some(model) = env.records.alive(id).and_then(|record| record.model()) {
            self.records.carry(row, Role::Model, model);
        }
    }

    fn capture_parts(
        &mut self,
        env: &mut Env<H>,
        world: &H::World,
        rows: &Rows<H>,
        is_stamped: bool,
    ) -> Result<(), SaveError> {
        let setup = env.setup;
        let mut order = Vec::from_iter(setup.registry.parts().iter().enumerate());
        order.sort_by_key(|(_, part)| (part.class().name(), Reverse(part.class().version())));
        let mut watch = env.time.stopwatch();
        let mut without_newer = None;
        for (at, &(index, part)) in order.iter().enumerate() {
            let class = part.class().name();
            let rows = without_newer.as_ref().unwrap_or(rows);
            let column = column_at(&mut self.parts, index);
            let (mut cx, _) = env.for_saving(world, Subject::of_class(class), &mut self.notes);
            part.capture(rows, column, &setup.limits, &mut self.failures, &mut cx)?;
            if column.as_ref().is_some_and(|column| !column.is_empty()) {
                env.report.add_class(class, 0, 0, watch.lap());
            }
            let can_change_unseen = column.as_ref().is_some_and(|it| it.can_change_unseen());
            if is_stamped && (can_change_unseen || !part.is_watched()) {
                // By the next save it may have changed or be no holder, and nothing else would tell.
                for row in part.holders(world, rows) {
                    env.live.objects.mark_dirty(row.key);
                }
            }
            // An object that holds several versions of a part is saved with the newest.
            let has_older = order.get(at + 1).is_some_and(|(_, next)| next.class().name() == class);
            without_newer = has_older.then(|| {
                let holders =
                    HashSet::from_iter(part.holders(world, rows).iter().map(|it| it.number));
                let others = rows.list().iter().filter(|row| !holders.contains(&row.number));
                Rows::new(others.copied().collect(), env.live.objects.len())
            });
        }
        Ok(())
    }

    /// Runs the hooks of some models of one class, from `hook` on. `batch` is all that they are among.
    pub(super) fn capture_models(
        &mut self,
        env: &mut Env<H>,
        world: &H::World,
        (class, role): (ClassId, Role),
        rows: &[Row<H>],
        batch: Option<&Rows<H>>,
        hook: Hook,
    ) -> Result<PassOutcome<H>, SaveError> {
        if rows.is_empty() {
            return Ok(PassOutcome::new());
        }
        let model = &env.setup.registry[class];
        let mut watch = env.time.stopwatch();
        let is_built_in = model.is_built_in();
        let are_many = Rows::<H>::are_many(rows.len(), env.live.objects.len());
        let columns = if role == Role::Model { &mut self.models } else { &mut self.beside };
        let pass = ModelPass {
            rows,
            sweep: batch.filter(|_| is_built_in && are_many),
            hook,
            role,
            is_built_in,
            column: column_at(columns, class.index()),
            limits: &env.setup.limits,
            // Reading the clock would take a good part of a built-in model's time.
            watch: (!is_built_in).then(|| env.time.stopwatch()),
            failures: &mut self.failures,
        };
        let (mut cx, cache) =
            env.for_saving(world, Subject::of_class(model.name()), &mut self.notes);
        let outcome = cache.capture(class, pass, &mut cx)?;
        env.report.add_class(model.name(), 0, 0, watch.lap());
        Ok(outcome)
    }

    /// Saves a built-in model as a part, for the objects whose model has not said where they are.
    fn capture_beside(
        &mut self,
        env: &mut Env<H>,
        world: &H::World,
        unplaced: &[Row<H>],
        batch: &Rows<H>,
    ) -> Result<(), SaveError> {
        let registry = &env.setup.registry;
        if unplaced.is_empty() {
            return Ok(());
        }
        let mut by_class = vec![Vec::new(); registry.models().len()];
        for row in unplaced {
            let Some(class) = class_beside(env, world, *row) else { continue };
            by_class[class.index()].push(*row);
            if registry[class].reads().is_none() {
                env.live.objects.mark_dirty(row.key);
            }
        }
        for &class in registry.by_priority() {
            let rows = &by_class[class.index()];
            self.capture_models(
                env,
                world,
                (class, Role::Part),
                rows,
                Some(batch),
                Hook::BeforeSave,
            )?;
        }
        Ok(())
    }

    /// Runs a static model's hooks from `hook` on. Gives its new value, and the hook that is pending.
    pub(super) fn capture_static(
        &mut self,
        env: &mut Env<H>,
        world: &H::World,
        index: usize,
        hook: Hook,
    ) -> Result<(Option<Encoded>, Option<Hook>), SaveError> {
        let limits = &env.setup.limits;
        let model = env.statics[index].model();
        let subject = env.static_subject(index);
        let mut watch = env.time.stopwatch();
        let (mut cx, cache) = env.for_saving(world, subject, &mut self.notes);
        let pool = cache.pool(model.class());
        let (value, pending) = pool.capture_static(model.index(), hook, limits, &mut cx)?;
        let key = env.statics[index].key();
        match &value {
            Some(value) => env.records.set_value(key, value.clone()),
            None if env.setup.registry[model.class()].is_adapter() => env.records.remove_value(key),
            None => {}
        }
        let time = watch.lap();
        env.report.model_time(subject.class, key, time).add_class(subject.class, 0, 0, time);
        Ok((value, pending))
    }

    /// Adds a model that the game has had in hand, with the parts of its last record.
    fn add_lent(&mut self, env: &mut Env<H>, id: SaveId) -> Result<(), SaveError> {
        let Some(model) = env.cache.of_id(&env.live.objects, id) else { return Ok(()) };
        let row = match (env.records.get(id), env.cache.lent().get(&id)) {
            (Some(Known::Alive(record)), _) => {
                let row = self.records.add(id, record.placement(), record.known_parts());
                for part in record.parts() {
                    self.records.carry(row, Role::Part, part);
                }
                row
            }
            (None, Some(placement)) => self.records.add(id, placement, &Arc::default()),
            _ => return Ok(()),
        };
        let column = column_at(&mut self.models, model.class().index());
        let pool = env.cache.pool(model.class());
        pool.encode(model.index(), row, column, &env.setup.limits).map_err(|error| error.on(id))
    }

    /// Adds a row that is to get nothing but a model.
    pub(super) fn add_bare_row(&mut self, id: SaveId) -> u32 {
        self.records.add(id, &Arc::default(), &Arc::default())
    }

    /// The records, and the rows that have failed so far.
    pub(super) fn close(
        mut self,
        env: &mut Env<H>,
    ) -> Result<(Table, Vec<(u32, SaveError)>), SaveError> {
        let open = self.parts.into_iter().chain(self.beside).chain(self.models).flatten();
        let mut fresh = Vec::new();
        for (column, read_back) in open.filter(|it| !it.is_empty()).map(OpenColumn::close) {
            self.records.add_column(column);
            fresh.push(read_back);
        }
        let mut records = self.records.finish()?;
        let followed = env.setup.registry.followed();
        env.records.as_placed().list_untouched(&mut records, followed, &env.setup.limits);
        self.unregistered.report::<H>(&self.notes.into_components(), &records, env.report);

        // The fresh columns were added last.
        let places = records.columns().len() - fresh.len()..;
        let read_backs = places.zip(fresh).filter_map(|(place, it)| Some((place, it?))).collect();
        Ok((Table::unchecked(Arc::new(records), read_backs), self.failures.take()))
    }
}

/// An actor model inside a model of the game's own cannot be compared with the level. So a placed
/// object gets one beside that too.
fn add_followers<H: Host>(
    env: &mut Env<H>,
    world: &H::World,
    with_own_model: Vec<Row<H>>,
    unplaced: &mut Vec<Row<H>>,
) {
    let listed = HashSet::from_iter(unplaced.iter().map(|row| row.number));
    for row in with_own_model.into_iter().filter(|row| !listed.contains(&row.number)) {
        let is_placed = env.records.as_placed().contains(env.live.objects[row.key].id());
        if is_placed && env.built_in_class(world, row.key).is_some() {
            unplaced.push(row);
        }
    }
}

/// The host's model for an object with a pose. For any other it is the one that holds only a parent,
/// if there is one to save.
fn class_beside<H: Host>(env: &mut Env<H>, world: &H::World, row: Row<H>) -> Option<ClassId> {
    let built_in = env.built_in_class(world, row.key);
    if built_in.is_some() {
        return built_in;
    }
    let Some(parent) = H::parent(world, row.object) else {
        let awaited = env.live.attachments.awaited_by(env.live.objects[row.key].id());
        return awaited.map(|_| ClassId::PARENT);
    };
    // Nothing that its model reads would show a move to another parent.
    env.live.objects.mark_dirty(row.key);
    env.live.objects.find_object(parent).map(|_| ClassId::PARENT)
}

fn column_at(columns: &mut Columns, place: usize) -> &mut Option<Box<dyn OpenColumn>> {
    if columns.len() <= place {
        columns.resize_with(place + 1, || None);
    }
    &mut columns[place]
}
