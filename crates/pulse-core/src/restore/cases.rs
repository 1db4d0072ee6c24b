//! Gathering the facts that the rules decide on, and putting their flaws into words.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use pulse_format::{ClassName, Origin, Placement, Record, SaveId, Scope};
use pulse_report::{Problem, ProblemKind};

use crate::base::{
    Host, SaveError, SaveErrorKind, Saveable, is_at_home, needs_spawner, owner_of, root_id,
};
use crate::classes::{Env, Row, Rows};
use crate::live::{Entry, Generation, Key, Look, Mark, Presence, Standing};
use crate::records::Known;
use crate::rules::{Age, Case, Fit, Flaw, Level, LiveObject, Pass, Role, Saved, Seen};

/// What the records say of an id.
#[derive(Clone, Copy)]
pub(super) struct Lookup<'a> {
    pub(super) known: Option<Known<'a>>,
    pub(super) is_absent: bool,
}

impl<'a> Lookup<'a> {
    #[inline]
    pub(super) fn of<H: Host>(env: &'a Env<H>, id: SaveId) -> Self {
        Self { known: env.records.get(id), is_absent: env.records.is_absent(id) }
    }

    #[inline]
    pub(super) fn alive(self) -> Option<Record<'a>> {
        self.known?.alive().filter(|_| !self.is_absent)
    }

    #[inline]
    pub(super) fn is_empty(self) -> bool {
        self.known.is_none() && !self.is_absent
    }
}

pub(super) struct Cases<H: Host> {
    pub(super) pass: Pass,
    /// An object with an earlier generation is of the game before this load.
    pub(super) first_generation: Generation,
    /// What was lost before this look was lost before the load was asked for.
    asked_at: Look,
    /// The played objects that resolve to another class than their record has.
    misfits: HashSet<SaveId>,
    /// For each list of known classes that has been met, the parts that it lacks.
    new_parts: Vec<(Arc<[ClassName]>, Vec<usize>)>,
    /// The objects that have each of those parts.
    holders: HashMap<usize, HashSet<H::Object>>,
}

impl<H: Host> Cases<H> {
    pub(super) fn new(pass: Pass, asked_at: Look) -> Self {
        Self {
            pass,
            first_generation: Generation::default(),
            asked_at,
            misfits: HashSet::default(),
            new_parts: Vec::new(),
            holders: HashMap::default(),
        }
    }

    pub(super) fn add_misfit(&mut self, id: SaveId) {
        self.misfits.insert(id);
    }

    #[inline]
    pub(super) fn age(&self, entry: &Entry<H>) -> Age {
        match entry.standing() {
            Standing::Fresh => Age::Unplayed,
            Standing::Disturbed => Age::Played,
            _ if entry.generation() < self.first_generation => Age::Played,
            _ => Age::Unplayed,
        }
    }

    #[inline]
    pub(super) fn of_live(
        &mut self,
        env: &Env<H>,
        world: &H::World,
        key: Key,
        lookup: Lookup<'_>,
        is_collected: bool,
    ) -> Case {
        let entry = &env.live.objects[key];
        let made = made_with(env, entry.saveable());
        let age = self.age(entry);
        let fit = self.fit(env, world, entry, lookup, age);
        let role = self.role(env, entry, lookup);
        let saved_as =
            lookup.alive().filter(|_| role != Role::Inner).map(|record| record.placement());
        let seen = Seen::Live(LiveObject { role, age, fit, is_collected });
        self.case(env, lookup, seen, made.placement(), saved_as.unwrap_or(made.placement()))
    }

    /// It is `None` if there is neither a record nor a loss.
    pub(super) fn of_missing(&self, env: &Env<H>, id: SaveId, lookup: Lookup<'_>) -> Option<Case> {
        let loss = env.live.lost.get(id);
        let seen = loss.map_or(Seen::Nothing, |loss| Seen::Lost {
            is_certain: loss.is_certain,
            was_before: loss.at < self.asked_at,
        });
        let lost_as = loss.map(|loss| loss.saveable.placement());
        let placement = lookup.known.map(Known::placement).or(lost_as)?;
        let Some(owner) = owner_of(placement) else {
            let saved_as = in_todays_level(placement, lost_as);
            let mut case = self.case(env, lookup, seen, lost_as.unwrap_or(placement), &saved_as);
            if lookup.is_empty() {
                // With no record it belongs at home, wherever it was when it was lost.
                case.can_rebuild = env.setup.registry.can_rebuild(placement.home.as_ref());
            }
            return Some(case);
        };
        let owner = env.live.objects[env.live.objects.find(owner)?].saveable().placement();
        let mut case = self.case(env, lookup, seen, owner, owner);
        if let Saved::Alive { needs_spawner, .. } = &mut case.saved {
            *needs_spawner = false;
        }
        if needs_spawner(owner) {
            case.level = level_of(env, owner.scope.as_ref());
        }
        Some(case)
    }

    /// `placed_as` is how the world has it, and `saved_as` how the records do.
    #[inline]
    fn case(
        &self,
        env: &Env<H>,
        lookup: Lookup<'_>,
        seen: Seen,
        placed_as: &Placement,
        saved_as: &Placement,
    ) -> Case {
        let registry = &env.setup.registry;
        let saved = match lookup.alive() {
            Some(_) => Saved::Alive {
                needs_spawner: needs_spawner(saved_as),
                scope_is_present: env.live.scopes.is_present(saved_as.scope.as_ref()),
            },
            None if lookup.is_empty() => Saved::Nothing,
            None => Saved::Gone,
        };
        let is_placed = placed_as.origin == Origin::Placed;
        let level = if is_placed { &placed_as.home } else { &placed_as.scope };
        let is_from_level = is_placed && (saved == Saved::Nothing || !needs_spawner(saved_as));
        Case {
            pass: self.pass,
            saved,
            seen,
            level: level_of(env, level.as_ref()),
            can_rebuild: is_from_level && registry.can_rebuild(level.as_ref()),
            has_spawner: registry.spawner(saved_as.kind.as_ref()).is_some(),
        }
    }

    #[inline]
    fn role(&self, env: &Env<H>, entry: &Entry<H>, lookup: Lookup<'_>) -> Role {
        match entry.saveable() {
            it if it.owner().is_some() => Role::Inner,
            it if it.is_scope_root() => Role::Root,
            it if it.is_at_home() => Role::Placed,
            it if !it.is_spawned() => Role::Abroad,
            _ if lookup.is_empty() => self.role_of_unrecorded(env, entry),
            _ => Role::Spawned,
        }
    }

    fn role_of_unrecorded(&self, env: &Env<H>, entry: &Entry<H>) -> Role {
        let scope = entry.saveable().scope();
        let is_fresh = entry.standing() == Standing::Fresh;
        let is_new_game = self.pass == Pass::NewGame;
        let is_of_unsaved_level = entry.is(Mark::CameWithLevel)
            && scope.map_or(is_new_game, |scope| env.records.get(root_id(scope)).is_none());
        if is_new_game && is_of_unsaved_level && !env.setup.registry.can_rebuild(scope) {
            // Nothing could make it again, and the game may have built this level for the new game.
            Role::Placed
        } else if is_of_unsaved_level || entry.is(Mark::MadeByHook) || is_new_game && is_fresh {
            Role::SpawnedAnew
        } else if entry.is(Mark::Remade) && is_fresh {
            Role::SpawnedAlong
        } else {
            Role::Spawned
        }
    }

    #[inline]
    fn fit(
        &mut self,
        env: &Env<H>,
        world: &H::World,
        entry: &Entry<H>,
        lookup: Lookup<'_>,
        age: Age,
    ) -> Fit {
        let live = entry.saveable().placement();
        if entry.is(Mark::Ownerless) {
            return Fit::Ownerless;
        }
        let Some(known) = lookup.known else { return Fit::Fits };
        let saved = known.placement();
        if self.pass == Pass::Arrival && is_another_object(env, entry, saved) {
            return Fit::Clashes;
        }
        let Some(record) = lookup.alive() else { return Fit::Fits };
        // If both are at home, a patch has given it another.
        let are_both_at_home = entry.saveable().is_at_home() && !needs_spawner(saved);
        if saved.scope != live.scope && owner_of(live).is_none() && !are_both_at_home {
            return Fit::OtherScope;
        }
        if age == Age::Unplayed || self.pass != Pass::Load {
            return Fit::Fits;
        }
        if live.origin == Origin::Spawned && saved.kind != live.kind {
            return Fit::Outgrown;
        }
        match self.fit_of_parts(env, world, entry.object(), record) {
            Fit::Fits if !self.misfits.is_empty() && self.misfits.contains(&entry.id()) => {
                Fit::MayHaveOutgrown
            }
            fit => fit,
        }
    }

    /// A record says nothing of a part that its build did not know.
    #[inline]
    fn fit_of_parts(
        &mut self,
        env: &Env<H>,
        world: &H::World,
        object: H::Object,
        record: Record<'_>,
    ) -> Fit {
        let registry = &env.setup.registry;
        let known = record.known_parts();
        let place = self.new_parts.iter().position(|(list, _)| Arc::ptr_eq(list, known));
        let place = place.unwrap_or_else(|| {
            let is_new = |part: &usize| {
                let part = &registry.parts()[*part];
                !part.is_built_in() && !registry.catalog().knew_part(known, part.class())
            };
            self.new_parts
                .push((known.clone(), (0..registry.parts().len()).filter(is_new).collect()));
            self.new_parts.len() - 1
        });
        let mut fit = Fit::Fits;
        for &part in &self.new_parts[place].1 {
            let holders = self.holders.entry(part).or_insert_with(|| {
                let objects = &env.live.objects;
                let all =
                    objects.iter().map(|(key, it)| Row { number: 0, key, object: it.object() });
                let holders =
                    registry.parts()[part].holders(world, &Rows::new(all.collect(), objects.len()));
                holders.iter().map(|row| row.object).collect()
            });
            if holders.contains(&object) {
                return Fit::Outgrown;
            }
            fit = Fit::MayHaveOutgrown;
        }
        fit
    }
}

/// The placement of a record, unless a patch has moved its object to another level, which has lost it
/// since. It is that level which has to bring it back.
pub(super) fn in_todays_level(
    saved: &Arc<Placement>,
    lost_as: Option<&Arc<Placement>>,
) -> Arc<Placement> {
    let mut placement = saved.clone();
    if let Some(lost) = lost_as
        && is_at_home(saved)
        && lost.origin == Origin::Placed
        && lost.home != saved.home
    {
        let placement = Arc::make_mut(&mut placement);
        placement.home.clone_from(&lost.home);
        placement.scope.clone_from(&lost.home);
    }
    placement
}

/// The object that has to be made for this one to be there: itself, or its owner.
pub(super) fn made_with<'a, H: Host>(env: &'a Env<H>, saveable: &'a Saveable) -> &'a Saveable {
    let owner = saveable.owner().and_then(|owner| env.live.objects.find(owner));
    owner.map_or(saveable, |owner| env.live.objects[owner].saveable())
}

#[inline]
fn level_of<H: Host>(env: &Env<H>, scope: Option<&Scope>) -> Level {
    match scope.map(|scope| env.live.scopes.presence(scope)) {
        None | Some(Some(Presence::Rooted | Presence::Rootless)) => Level::Present,
        Some(Some(Presence::Leaving)) => Level::Leaving,
        Some(Some(Presence::Left)) => Level::Left,
        Some(None) => Level::Unknown,
    }
}

/// Whether the game has given a newcomer the id of an object that is away.
fn is_another_object<H: Host>(env: &Env<H>, entry: &Entry<H>, saved: &Placement) -> bool {
    let live = entry.saveable().placement();
    match live.origin {
        _ if entry.is(Mark::Remade) => false,
        // A level may spawn an object under a fixed id, and that may have wandered off since.
        Origin::Spawned if entry.is(Mark::CameWithLevel) => saved.kind != live.kind,
        Origin::Spawned => {
            (saved.origin, &saved.kind, &saved.scope) != (live.origin, &live.kind, &live.scope)
        }
        // A patch may have moved it to another level, but not if this run has seen it in the old one.
        Origin::Placed => {
            saved.home != live.home && env.live.links.has_left(entry.id(), saved.home.as_ref())
        }
        _ => false,
    }
}

/// `made` is the object itself, or the owner of an inner one.
#[cold]
pub(super) fn problem(flaw: Flaw, id: SaveId, made: &Placement) -> Problem {
    let not_reset = |what: &str| {
        let message = format!("{what}; to have it as in a fresh level, {}", how_to_remake(made));
        Problem::new(ProblemKind::NotReset, message)
    };
    let problem = match flaw {
        Flaw::StaysAsPlayed if made.origin == Origin::Spawned => Problem::new(
            ProblemKind::NotReset,
            "the save has no record of it, so it stays as it is; to have it as in a fresh level, give \
             its kind a `spawner`, or if it came with its level, say how to rebuild that with \
             `rebuild_scopes` or `rebuild_unscoped`",
        ),
        Flaw::StaysAsPlayed => not_reset("the save has no record of it, so it stays as it is"),
        Flaw::PartlyStaysAsPlayed => {
            not_reset("it has state that the save knows nothing of, which stays as it is")
        }
        Flaw::AsSpawned => {
            not_reset("the save has no record of it, so it is as its spawner makes it")
        }
        Flaw::Missing | Flaw::CannotRestore => {
            not_reset("it has left the world, and gets its state if it appears again")
        }
        Flaw::NoSpawner => {
            let kind = made.kind.as_ref().map_or("", |kind| kind.as_str());
            let message =
                format!("the kind {kind:?} has no spawner, so its records are carried along");
            Problem::new(ProblemKind::UnknownKind, message)
        }
        Flaw::Clash => Problem::new(
            ProblemKind::Mismatch,
            "it has the id of another object, which is away, so it is not saved; give it an id of \
             its own, or `forget` the other",
        ),
    };
    problem.with_object(id)
}

#[cold]
pub(super) fn cannot_restore(lost: &Saveable, made: &Saveable) -> SaveError {
    let message = format!(
        "cannot load into this world: {lost} is alive in the save but has been destroyed, and \
         nothing can bring it back; {}, or give {made} a kind that has a spawner, or load into a \
         fresh level",
        how_to_remake(made.placement()),
    );
    SaveError::new(SaveErrorKind::CannotRestore, message).on(lost.id())
}

fn how_to_remake(placement: &Placement) -> String {
    match &placement.home {
        _ if placement.origin == Origin::Spawned => "give its kind a `spawner`".to_owned(),
        Some(scope) => format!("say how to rebuild {scope:?} with `rebuild_scopes`"),
        None => "say how to rebuild its level with `rebuild_unscoped`".to_owned(),
    }
}
