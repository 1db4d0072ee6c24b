//! The model that every entity with a `Transform` gets, unless the game chooses another.

use bevy_camera::visibility::Visibility;
use bevy_ecs::prelude::*;
use bevy_math::{Quat, Vec3};
use bevy_transform::components::Transform;
use pulse_core::{__private::Sweep, Access, Attachment, prelude::*};
use serde::{Deserialize, Serialize};

use crate::{Bevy, Saveable};

/// The `Transform`, `Visibility`, parent and place among its siblings of an entity.
///
/// It is saved beside a model of the game's own, unless that holds it as a field:
///
/// ```
/// # use {bevy_ecs::prelude::*, pulse_bevy::prelude::*, serde::{Deserialize, Serialize}};
/// #[derive(Component)]
/// struct Boat {
///     fuel: f32,
/// }
///
/// #[derive(Default, Serialize, Deserialize, SaveData)]
/// #[save(class = "game.Boat")]
/// struct BoatModel {
///     actor: ActorModel,
///     fuel: f32,
/// }
///
/// impl SaveModel for BoatModel {
///     type Host = Bevy;
///
///     fn save(&mut self, cx: &mut SaveContext<Bevy>) -> ModelResult {
///         self.fuel = cx.get::<Boat>()?.fuel;
///         self.actor.save(cx)
///     }
///
///     fn load(&mut self, cx: &mut LoadContext<Bevy>) -> ModelResult {
///         cx.get_mut::<Boat>()?.fuel = self.fuel;
///         self.actor.load(cx)
///     }
///
///     // Optional: a save then passes over the boats that have not changed.
///     fn reads() -> Option<Reads<Bevy>> {
///         Some(Reads::nothing().component::<Boat>().like::<ActorModel>())
///     }
/// }
///
/// #[save_model_factory(object = Boat, model = BoatModel)]
/// struct Boats;
/// # fn main() {}
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "pulse.bevy.Actor")]
pub struct ActorModel {
    // Plain arrays and an enum of our own, so that no release of Bevy or glam changes a save.
    translation: [f32; 3],
    rotation: [f32; 4],
    scale: [f32; 3],
    visibility: Shown,
    parent: Attachment,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Shown {
    Inherited,
    Hidden,
    Visible,
}

impl ActorModel {
    /// The transform that it holds, relative to the parent.
    #[inline]
    pub fn transform(&self) -> Transform {
        let rotation = Quat::from_array(self.rotation);
        Transform { translation: self.translation.into(), rotation, scale: self.scale.into() }
    }

    #[inline]
    fn visibility(&self) -> Visibility {
        match self.visibility {
            Shown::Inherited => Visibility::Inherited,
            Shown::Hidden => Visibility::Hidden,
            Shown::Visible => Visibility::Visible,
        }
    }

    #[inline]
    fn new(transform: &Transform, visibility: Option<&Visibility>, parent: Attachment) -> Self {
        Self {
            translation: transform.translation.into(),
            rotation: transform.rotation.into(),
            scale: transform.scale.into(),
            visibility: match visibility {
                None | Some(Visibility::Inherited) => Shown::Inherited,
                Some(Visibility::Hidden) => Shown::Hidden,
                Some(Visibility::Visible) => Shown::Visible,
            },
            parent,
        }
    }
}

impl Default for ActorModel {
    fn default() -> Self {
        Self::new(&Transform::IDENTITY, None, Attachment::default())
    }
}

impl SaveModel for ActorModel {
    type Host = Bevy;

    #[inline]
    fn save(&mut self, cx: &mut SaveContext<Bevy>) -> ModelResult {
        *self = Self::new(cx.get::<Transform>()?, cx.find::<Visibility>(), cx.attachment());
        Ok(Step::Done)
    }

    #[inline]
    fn load(&mut self, cx: &mut LoadContext<Bevy>) -> ModelResult {
        if cx.is_placed_by_level() {
            return Ok(Step::Done);
        }
        let visibility = self.visibility();
        let entity = cx.object();
        let Ok(mut found) = cx.world_mut().get_entity_mut(entity) else { return Ok(Step::Done) };
        let has_transform =
            found.get_mut::<Transform>().map(|mut it| it.set_if_neq(self.transform()));
        let has_visibility = found.get_mut::<Visibility>().map(|mut it| it.set_if_neq(visibility));
        if has_transform.is_none() {
            cx.insert(self.transform());
        }
        // It is never removed: a mesh that a patch has added requires it.
        if has_visibility.is_none() && visibility != Visibility::Inherited {
            cx.insert(visibility);
        }
        cx.attach(self.parent);
        Ok(Step::Done)
    }

    fn load_in_place(
        world: &mut World,
        entities: &[Entity],
        models: &[&Self],
        is_done: &mut [bool],
    ) {
        // A query takes a pass over the archetypes to set up.
        if entities.len() < 16 + world.archetypes().len() / 2 {
            return;
        }
        let mut roots =
            world.query_filtered::<(&mut Transform, Option<&mut Visibility>), Without<ChildOf>>();
        let mut roots = roots.query_mut(world);
        for ((entity, model), is_done) in entities.iter().zip(models).zip(is_done) {
            let Ok((mut transform, visibility)) = roots.get_mut(*entity) else { continue };
            if model.parent.is_root()
                && (visibility.is_some() || model.visibility == Shown::Inherited)
            {
                transform.set_if_neq(model.transform());
                if let Some(mut visibility) = visibility {
                    visibility.set_if_neq(model.visibility());
                }
                *is_done = true;
            }
        }
    }

    fn reads() -> Option<Reads<Bevy>> {
        let own = Reads::nothing().component::<Transform>().component::<Visibility>();
        Some(own.component::<ChildOf>().watching(each_moved_child))
    }

    fn sweep(sweep: &mut Sweep<Self>) {
        type Actor<'a> = (Entity, &'a Transform, Option<&'a Visibility>, Has<ChildOf>);
        let world = sweep.world();
        // There is none if the world has never heard of one of these components.
        let Some(query) = world.try_query_filtered::<Actor, With<Saveable>>() else { return };
        query.iter_manual(world).for_each(|(entity, transform, visibility, has_parent)| {
            sweep.offer(entity, has_parent, |parent| Self::new(transform, visibility, parent));
        });
    }
}

/// Marks a root whose parent is not in the world just now, and that goes back under it when it is.
///
/// To end that wait, move the entity, give it another parent, or remove this component.
#[derive(Component, Debug, PartialEq)]
pub struct AwaitsParent {
    translation: Option<Vec3>,
}

impl AwaitsParent {
    pub(crate) fn new(world: &World, entity: Entity) -> Self {
        Self { translation: world.get::<Transform>(entity).map(|transform| transform.translation) }
    }
}

/// Lets a save query for actors, which it cannot prepare in a world that it only reads.
pub(crate) fn register_components(world: &mut World) {
    world.register_component::<Transform>();
    world.register_component::<Visibility>();
    world.register_component::<ChildOf>();
}

/// Visits every child of a parent whose `Children` have changed, since any may have another place.
fn each_moved_child(world: &World, since: u64, visit: &mut dyn FnMut(Entity)) {
    <Bevy as Access<Children>>::each_changed(world, since, |parent| {
        for child in world.get::<Children>(parent).into_iter().flatten() {
            visit(*child);
        }
    });
}

pub(crate) struct ActorFactory;

impl ModelFactory for ActorFactory {
    type Host = Bevy;

    fn name(&self) -> &str {
        "pulse.Actors"
    }

    fn classes(&self) -> Vec<ModelClass<Bevy>> {
        vec![ModelClass::of::<ActorModel>()]
    }

    fn choose(&self, cx: &FactoryContext<Bevy>) -> Option<ModelClass<Bevy>> {
        cx.has::<Transform>().then(ModelClass::of::<ActorModel>)
    }
}
