//! The model that every entity with a pose gets, unless the game chooses another.

use hecs::{Entity, Satisfies, Without, World};
use pulse_core::__private::Sweep;
use pulse_core::Attachment;
use pulse_core::prelude::*;
use pulse_scene::{Parent, Pose, Visibility};
use serde::{Deserialize, Serialize};

use crate::Hecs;
use crate::host::is_worth_a_view;

/// The pose, visibility, parent and place among its siblings of an entity.
///
/// It is saved beside a model of the game's own, unless that holds it as a field:
///
/// ```
/// use pulse_hecs::prelude::*;
/// # use serde::{Deserialize, Serialize};
///
/// struct Cart {
///     load: u32,
/// }
///
/// #[derive(Default, Serialize, Deserialize, SaveData)]
/// #[save(class = "game.Cart")]
/// struct CartModel {
///     actor: ActorModel,
///     load: u32,
/// }
///
/// impl SaveModel for CartModel {
///     type Host = Hecs;
///
///     fn save(&mut self, cx: &mut SaveContext<Hecs>) -> ModelResult {
///         self.load = cx.get::<Cart>()?.load;
///         self.actor.save(cx)
///     }
///
///     fn load(&mut self, cx: &mut LoadContext<Hecs>) -> ModelResult {
///         cx.get_mut::<Cart>()?.load = self.load;
///         self.actor.load(cx)
///     }
/// }
/// # fn main() {}
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "pulse.hecs.Actor")]
pub struct ActorModel {
    pose: Pose,
    visibility: Option<Visibility>,
    parent: Attachment,
}

impl ActorModel {
    /// The pose that it holds, relative to the parent.
    pub fn pose(&self) -> Pose {
        self.pose
    }
}

impl SaveModel for ActorModel {
    type Host = Hecs;

    #[inline]
    fn save(&mut self, cx: &mut SaveContext<Hecs>) -> ModelResult {
        self.pose = *cx.get::<Pose>()?;
        self.visibility = cx.find::<Visibility>().map(|visibility| *visibility);
        self.parent = cx.attachment();
        Ok(Step::Done)
    }

    #[inline]
    fn load(&mut self, cx: &mut LoadContext<Hecs>) -> ModelResult {
        if cx.is_placed_by_level() {
            return Ok(Step::Done);
        }
        let entity = cx.object();
        // Writing in place is much cheaper than an insert, which looks for another archetype.
        let found = cx.world_mut().query_one_mut::<(&mut Pose, Option<&mut Visibility>)>(entity);
        match (found, self.visibility) {
            (Ok((pose, Some(visibility))), Some(saved)) => {
                (*pose, *visibility) = (self.pose, saved)
            }
            (Ok((pose, None)), None) => *pose = self.pose,
            _ => {
                cx.insert(self.pose);
                match self.visibility {
                    Some(visibility) => cx.insert(visibility),
                    None => cx.remove::<Visibility>(),
                }
            }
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
        if !is_worth_a_view(world, entities) {
            return;
        }
        let mut roots = world.view_mut::<Without<(&mut Pose, Option<&mut Visibility>), &Parent>>();
        for ((entity, model), is_done) in entities.iter().zip(models).zip(is_done) {
            let Some((pose, visibility)) = roots.get_mut(*entity) else { continue };
            if model.parent.is_root() && visibility.is_some() == model.visibility.is_some() {
                *pose = model.pose;
                if let Some((visibility, saved)) = visibility.zip(model.visibility) {
                    *visibility = saved;
                }
                *is_done = true;
            }
        }
    }

    fn reads() -> Option<Reads<Hecs>> {
        Some(Reads::nothing().component::<Pose>().component::<Visibility>().component::<Parent>())
    }

    fn sweep(sweep: &mut Sweep<Self>) {
        let mut query =
            sweep.world().query::<(Entity, &Pose, Option<&Visibility>, Satisfies<&Parent>)>();
        query.iter().for_each(|(entity, &pose, visibility, has_parent)| {
            sweep.offer(entity, has_parent, |parent| Self {
                pose,
                visibility: visibility.copied(),
                parent,
            });
        });
    }
}

pub(crate) struct ActorFactory;

impl ModelFactory for ActorFactory {
    type Host = Hecs;

    fn name(&self) -> &str {
        "pulse.Actors"
    }

    fn classes(&self) -> Vec<ModelClass<Hecs>> {
        vec![ModelClass::of::<ActorModel>()]
    }

    fn choose(&self, cx: &FactoryContext<Hecs>) -> Option<ModelClass<Hecs>> {
        cx.has::<Pose>().then(ModelClass::of::<ActorModel>)
    }
}
