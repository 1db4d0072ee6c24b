//! What befalls the colony and lasts for some days, as trait objects.

use serde::{Deserialize, Serialize};

use crate::World;
use crate::people::ColonistKey;

#[typetag::serde]
pub(crate) trait Event: std::fmt::Debug + Send + Sync {
    /// Has its effect for one day, and tells whether it goes on.
    fn act(&mut self, world: &mut World) -> bool;

    fn describe(&self, world: &World) -> String;

    fn boxed_clone(&self) -> Box<dyn Event>;
}

impl Clone for Box<dyn Event> {
    fn clone(&self) -> Self {
        self.boxed_clone()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Rain {
    pub(crate) days_left: u32,
}

#[typetag::serde]
impl Event for Rain {
    fn act(&mut self, world: &mut World) -> bool {
        for _ in 0..50 {
            let place = world.map.any_place(&mut world.random);
            world.map.water(place);
        }
        self.days_left -= 1;
        self.days_left > 0
    }

    fn describe(&self, _: &World) -> String {
        format!("It rains for {} more days", self.days_left)
    }

    fn boxed_clone(&self) -> Box<dyn Event> {
        Box::new(self.clone())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Fever {
    pub(crate) patient: ColonistKey,
    pub(crate) harm: u8,
}

#[typetag::serde]
impl Event for Fever {
    fn act(&mut self, world: &mut World) -> bool {
        let Some(patient) = world.colonists.get_mut(self.patient) else { return false };
        patient.hurt(self.harm);
        !world.random.one_in(12)
    }

    fn describe(&self, world: &World) -> String {
        format!("A fever costs {} {} a day", world.name_of(self.patient), self.harm)
    }

    fn boxed_clone(&self) -> Box<dyn Event> {
        Box::new(self.clone())
    }
}
