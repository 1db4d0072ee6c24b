//! What a hook can see and do.

use std::any::{TypeId, type_name};
use std::fmt;
use std::sync::Mutex;

use foldhash::{HashMap, HashSet};
use pulse_format::SaveId;
use pulse_report::{Problem, ProblemKind, ReportBuilder};

use super::Joint;
use crate::base::{Access, AccessMut, Hook, Host, ModelError, SaveError, SaveErrorKind};
use crate::live::{Live, Referral};
use crate::records::{Followed, RecordStore};
use crate::settings::Settings;

/// What both contexts hold, next to the world.
pub(super) struct HookEnv<'a, H: Host> {
    pub(super) live: &'a mut Live<H>,
    pub(super) records: &'a RecordStore,
    pub(super) settings: &'a Settings,
    pub(super) report: &'a mut ReportBuilder,
    pub(super) subject: Subject<H>,
}

impl<H: Host> HookEnv<'_, H> {
    #[cold]
    pub(super) fn problem(&mut self, kind: ProblemKind, message: impl Into<String>) {
        let Subject { id, class, .. } = self.subject;
        self.report.add_problem(Problem::new(kind, message).with_object(id).with_class(class));
    }

    #[cold]
    fn lacks<T>(&self) -> ModelError {
        let component = type_name::<T>();
        ModelError::new(match self.subject.object == H::placeholder(0) {
            true => format!("a static model has no object to get `{component}` from"),
            false => format!("the object has no `{component}`"),
        })
    }
}

/// Whose hook it is.
pub(crate) struct Subject<H: Host> {
    pub(crate) id: SaveId,
    pub(crate) object: H::Object,
    pub(crate) class: &'static str,
}

impl<H: Host> Subject<H> {
    pub(crate) fn without_object(id: SaveId, class: &'static str) -> Self {
        Self { id, object: H::placeholder(0), class }
    }

    /// For a pass over many objects, which names each in turn.
    pub(crate) fn of_class(class: &'static str) -> Self {
        Self::without_object(SaveId::from_u128(0), class)
    }

    /// The error for a hook that stays pending.
    #[cold]
    pub(crate) fn stuck(self, hook: Hook, kind: SaveErrorKind, reason: &str) -> SaveError {
        let message = format!("the `{hook}` hook of `{}` {reason}", self.class);
        SaveError::new(kind, message).on(self.id).of_class(self.class).in_hook(hook)
    }
}

impl<H: Host> Clone for Subject<H> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<H: Host> Copy for Subject<H> {}

/// What the hooks of one capture have found out, or have shown of themselves.
pub(crate) struct CaptureNotes<H: Host> {
    /// The places of children among their siblings.
    pub(super) places: HashMap<H::Object, u32>,
    /// Each time that an object has turned a handle into an id.
    pub(super) referrals: Vec<Referral>,
    /// Whether the present hook has asked where its object hangs.
    pub(super) asked_for_attachment: bool,
    /// Whether objects are being despawned, so that a dead parent has only just gone.
    pub(super) is_teardown: bool,
    /// The components that hooks have asked for, if anybody wants to know.
    components: Option<Mutex<HashSet<TypeId>>>,
}

impl<H: Host> CaptureNotes<H> {
    #[inline]
    pub(crate) fn new() -> Self {
        Self {
            places: HashMap::default(),
            referrals: Vec::new(),
            asked_for_attachment: false,
            is_teardown: false,
            components: None,
        }
    }

    /// For objects that are about to be despawned, one after another.
    pub(crate) fn for_teardown() -> Self {
        Self { is_teardown: true, ..Self::new() }
    }

    pub(crate) fn take_referrals(&mut self) -> Vec<Referral> {
        std::mem::take(&mut self.referrals)
    }

    /// Has it list the components that models and adapters ask for from now on.
    pub(crate) fn list_components(&mut self) {
        self.components.get_or_insert_default();
    }

    pub(crate) fn into_components(self) -> HashSet<TypeId> {
        self.components.and_then(|components| components.into_inner().ok()).unwrap_or_default()
    }
}

/// A handle that a load hook was given for an id, and has put where Pulse cannot replace it.
pub(crate) struct Reference<H: Host> {
    pub(crate) holder: SaveId,
    pub(crate) target: SaveId,
    pub(crate) handle: H::Object,
}

/// What the hooks of one wave have asked for.
pub(crate) struct LoadNotes<H: Host> {
    pub(super) replaces_game: bool,
    /// Children to put under their parents, once all of them are known.
    pub(super) joints: Vec<Joint<H>>,
    pub(super) references: Vec<Reference<H>>,
    /// Whether a hook has had the whole world in hand, and so may have spawned or despawned.
    pub(super) has_lent_world: bool,
}

impl<H: Host> LoadNotes<H> {
    pub(crate) fn new(replaces_game: bool) -> Self {
        Self { replaces_game, joints: Vec::new(), references: Vec::new(), has_lent_world: false }
    }

    pub(crate) fn take_joints(&mut self) -> Vec<Joint<H>> {
        std::mem::take(&mut self.joints)
    }

    pub(crate) fn take_references(&mut self) -> Vec<Reference<H>> {
        std::mem::take(&mut self.references)
    }

    /// Whether a hook has had the whole world in hand since the last call.
    pub(crate) fn take_has_lent_world(&mut self) -> bool {
        std::mem::take(&mut self.has_lent_world)
    }
}

/// What a hook gets while saving. The world is read-only, so a save shows one instant of it.
pub struct SaveContext<'a, H: Host> {
    pub(super) world: &'a H::World,
    pub(super) env: HookEnv<'a, H>,
    pub(super) notes: &'a mut CaptureNotes<H>,
}

/// What a hook gets while loading.
pub struct LoadContext<'a, H: Host> {
    pub(super) world: &'a mut H::World,
    pub(super) env: HookEnv<'a, H>,
    pub(super) notes: &'a mut LoadNotes<H>,
    pub(super) followed: &'a [Followed],
}

macro_rules! shared_methods {
    ($context:ident) => {
        impl<H: Host> $context<'_, H> {
            /// The object's id. A static model has one made from its key.
            pub fn id(&self) -> SaveId {
                self.env.subject.id
            }

            /// The object. For a static model it is a handle that nothing has.
            pub fn object(&self) -> H::Object {
                self.env.subject.object
            }

            /// The manager's settings.
            pub fn settings(&self) -> &Settings {
                self.env.settings
            }

            /// Puts a problem with this object in the report, without failing the operation.
            pub fn report_problem(&mut self, kind: ProblemKind, message: impl Into<String>) {
                self.env.problem(kind, message);
            }
        }

        impl<H: Host> fmt::Debug for $context<'_, H> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut context = f.debug_struct(stringify!($context));
                context.field("id", &self.id()).finish_non_exhaustive()
            }
        }
    };
}

shared_methods!(SaveContext);
shared_methods!(LoadContext);

impl<'a, H: Host> SaveContext<'a, H> {
    /// The world.
    pub fn world(&self) -> &'a H::World {
        self.world
    }

    /// A component of the object, or an error that names it.
    #[inline]
    pub fn get<T: 'static>(&self) -> Result<<H as Access<T>>::Ref<'a>, ModelError>
    where
        H: Access<T>,
    {
        self.find::<T>().ok_or_else(|| self.env.lacks::<T>())
    }

    /// A component that the object may not have.
    #[inline]
    pub fn find<T: 'static>(&self) -> Option<<H as Access<T>>::Ref<'a>>
    where
        H: Access<T>,
    {
        if let Some(Ok(mut components)) = self.notes.components.as_ref().map(Mutex::lock) {
            components.insert(TypeId::of::<T>());
        }
        H::get(self.world, self.object())
    }
}

impl<H: Host> LoadContext<'_, H> {
    /// Whether the whole game is being replaced, by a load or a new game. It is not in a merge, nor
    /// when an object that has just appeared gets its state.
    pub fn replaces_game(&self) -> bool {
        self.notes.replaces_game
    }

    /// Whether the object's pose and parent have followed the level, so that the actor model inside a
    /// model of the game's own must leave them alone. A host's actor model asks this as it loads.
    #[inline]
    pub fn is_placed_by_level(&self) -> bool {
        let HookEnv { records, subject, .. } = &self.env;
        self.followed.iter().any(|actor| {
            actor.is_actor_model()
                && actor.class() != subject.class
                && records.alive(subject.id).is_some_and(|it| actor.is_untouched_part_of(it))
        })
    }

    /// Whether the game has the host's actor model follow the level, for a plugin that saves poses too.
    #[doc(hidden)]
    pub fn poses_follow_level(&self) -> bool {
        self.followed.iter().any(Followed::is_actor_model)
    }

    /// The world.
    pub fn world(&self) -> &H::World {
        self.world
    }

    /// The world, to change it. What a hook spawns or despawns in it is a part of the loaded game.
    #[inline]
    pub fn world_mut(&mut self) -> &mut H::World {
        self.notes.has_lent_world = true;
        self.world
    }

    /// A component of the object, or an error that names it.
    #[inline]
    pub fn get<T: 'static>(&self) -> Result<<H as Access<T>>::Ref<'_>, ModelError>
    where
        H: Access<T>,
    {
        self.find::<T>().ok_or_else(|| self.env.lacks::<T>())
    }

    /// A component that the object may not have.
    #[inline]
    pub fn find<T: 'static>(&self) -> Option<<H as Access<T>>::Ref<'_>>
    where
        H: Access<T>,
    {
        H::get(self.world, self.object())
    }

    /// A component of the object, to change it, or an error that names it.
    #[inline]
    pub fn get_mut<T: 'static>(&mut self) -> Result<<H as AccessMut<T>>::Mut<'_>, ModelError>
    where
        H: AccessMut<T>,
    {
        H::get_mut(self.world, self.env.subject.object).ok_or_else(|| self.env.lacks::<T>())
    }

    /// Gives the object a component, in place of any that it has.
    #[inline]
    pub fn insert<T: 'static>(&mut self, component: T)
    where
        H: Access<T>,
    {
        H::insert(self.world, self.env.subject.object, component);
    }

    /// Takes a component from the object, if it has one.
    pub fn remove<T: 'static>(&mut self)
    where
        H: Access<T>,
    {
        H::remove(self.world, self.env.subject.object);
    }
}
