//! Looking out for state that a save would lose because of how the game is set up.

use std::any::TypeId;

use foldhash::{HashMap, HashSet};
use pulse_format::{Class, Records, Role, SaveGame, SaveId, Subsystem, SubsystemUse};
use pulse_report::{Problem, ProblemKind, ReportBuilder};

use crate::base::{Host, is_at_home};
use crate::classes::Env;
use crate::live::{Key, Presence};

/// The components of captured objects that derive `SaveData`, and that nothing is known to save.
#[derive(Default)]
pub(super) struct Unregistered {
    /// Each with the first object that has it.
    found: HashMap<TypeId, (Class, SaveId)>,
    archetypes: HashSet<u32>,
    last_archetype: Option<u32>,
}

impl Unregistered {
    #[inline]
    pub(super) fn look_at<H: Host>(
        &mut self,
        env: &Env<H>,
        world: &H::World,
        key: Key,
        archetype: Option<u32>,
    ) {
        if archetype.is_some() && archetype == self.last_archetype {
            return;
        }
        self.last_archetype = archetype;
        if archetype.is_none_or(|archetype| self.archetypes.insert(archetype)) {
            let entry = &env.live.objects[key];
            H::each_component_type(world, entry.object(), |component| {
                if let Some(class) = env.setup.registry.unregistered(component) {
                    self.found.entry(component).or_insert((class, entry.id()));
                }
            });
        }
    }

    pub(super) fn has_found_any(&self) -> bool {
        !self.found.is_empty()
    }

    /// `read` has the components that models and adapters have asked for, and so save themselves.
    pub(super) fn report<H: Host>(
        mut self,
        read: &HashSet<TypeId>,
        records: &Records,
        report: &mut ReportBuilder,
    ) {
        // A model can also take a component from the world, and hold it as a field.
        let is_in_a_model = |class: &Class| {
            let models = records.columns().iter().filter(|column| column.role() == Role::Model);
            models.flat_map(|it| it.layout().nested()).any(|(nested, _)| *nested == class.name())
        };
        self.found
            .retain(|component, (class, _)| !read.contains(component) && !is_in_a_model(class));
        let mut unsaved = Vec::from_iter(self.found.into_values());
        unsaved.sort_by_key(|(class, _)| class.name());
        for (class, id) in unsaved {
            report.add_problem(not_registered("component", H::PART_CALL, class).with_object(id));
        }
    }
}

/// Reports the resources that derive `SaveData`, and of which this save holds nothing.
pub(super) fn report_unsaved_resources<H: Host>(
    env: &mut Env<H>,
    world: &H::World,
    game: &SaveGame,
) {
    let mut unsaved = Vec::new();
    H::each_unsaved_resource_type(world, |it| unsaved.extend(env.setup.registry.unregistered(it)));
    // A static model can take a resource from the world, and hold it as a field.
    unsaved.retain(|class| {
        let values = game.keys().filter_map(|key| game.payload(key));
        !values.flat_map(|it| it.layout().nested()).any(|(nested, _)| *nested == class.name())
    });
    unsaved.sort_by_key(|class| class.name());
    for class in unsaved {
        let problem = not_registered("resource", H::RESOURCE_CALL, class);
        env.report.add_problem(problem);
    }
}

fn not_registered(what: &str, call: &str, class: Class) -> Problem {
    let name = class.type_name();
    let message = format!(
        "the {what} `{name}` derives `SaveData` but is not saved; add `.{call}::<{name}>()`, or \
         `.unsaved::<{name}>()` if that is meant"
    );
    Problem::new(ProblemKind::UnknownClass, message).with_class(class.name())
}

/// Reports the libraries whose state nothing saves. Gives the keys of all that are in use and that
/// this manager does not save.
pub(crate) fn check_subsystems<H: Host>(env: &mut Env<H>, world: &H::World) -> Vec<&'static str> {
    let mut keys = Vec::new();
    for subsystem in Subsystem::all().filter(|it| env.statics.find(it.key()).is_none()) {
        let usage = subsystem.usage(world);
        if usage == SubsystemUse::Unsaved {
            env.report.add_problem(Problem::new(ProblemKind::UnknownStatic, subsystem.advice()));
        }
        if usage != SubsystemUse::Unused {
            keys.push(subsystem.key());
        }
    }
    keys
}

/// Reports the scopes that the game has begun to take down, and then left standing.
pub(crate) fn report_stalled_teardowns<H: Host>(env: &mut Env<H>) {
    for scope in env.live.scopes.stalled_teardowns(env.time.awake()) {
        let message = format!(
            "the scope {scope:?} was captured to be taken down, so what is despawned in it counts \
             as away; if it stays, say so with `enter_scope`"
        );
        env.report.add_problem(Problem::new(ProblemKind::Other, message));
    }
}

/// Whether a record waits for an object that the level of its scope, which is in the world, lacks.
pub(crate) fn is_unplaced<H: Host>(env: &Env<H>, id: SaveId) -> bool {
    let Some(placement) = env.records.alive(id).map(|record| record.placement()) else {
        return false;
    };
    let scope = placement.scope.as_ref();
    is_at_home(placement)
        && scope.is_some_and(|scope| env.live.scopes.presence(scope) == Some(Presence::Rooted))
        && !env.live.scopes.has_teardown(scope)
        && env.live.objects.find(id).is_none()
        && env.live.lost.get(id).is_none()
}

/// Reports, once, the objects that a patch seems to have taken out of their level.
pub(crate) fn report_unplaced<H: Host>(env: &mut Env<H>) {
    let mut ids = std::mem::take(&mut env.live.awaited);
    ids.retain(|id| is_unplaced(env, *id));
    ids.sort_unstable();
    ids.dedup();
    for id in ids {
        let Some(scope) = env.records.alive(id).and_then(|it| it.placement().scope.clone()) else {
            continue;
        };
        let message = format!(
            "the scope {scope:?} has been built without an object that the save has. If that was \
             renamed, add `.redirect(SavedName::object(\"old\"), \"new\")`; if it was removed, add \
             `.discard(SavedName::object(\"old\"))` or call `forget_unplaced`"
        );
        env.report.add_problem(Problem::new(ProblemKind::NotPlaced, message).with_object(id));
    }
}
