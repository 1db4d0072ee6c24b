//! Models and factories that the macros registered at link time.

use std::any::Any;

use pulse_format::LinkedClass;

use super::registry::class_clash;
use super::{Factory, ModelClass, ModelFactory, Registry};
use crate::base::{Host, SaveError};

/// A derived class. If it is a model, `class` gives its [`ModelClass`], for whichever host.
#[doc(hidden)]
#[derive(Debug)]
pub struct LinkedModel {
    pub class: fn() -> Option<Box<dyn Any>>,
    pub file: &'static str,
    pub line: u32,
}

/// `new` gives a `Box<dyn ModelFactory>`, for whichever host.
#[doc(hidden)]
#[derive(Debug)]
pub struct LinkedFactory {
    pub new: fn() -> Box<dyn Any>,
    pub priority: i32,
    pub file: &'static str,
    pub line: u32,
}

inventory::collect!(LinkedModel);
inventory::collect!(LinkedFactory);

/// Registers those that are for this host, in an order that does not depend on the linker.
pub(crate) fn register_linked<H: Host>(registry: &mut Registry<H>) -> Result<(), SaveError> {
    let key = |linked: &LinkedClass| (linked.class().name(), linked.class().version());
    let mut classes: Vec<_> = LinkedClass::all().collect();
    classes.sort_by_cached_key(|linked| (key(linked), linked.location()));
    if let Some([a, b]) = classes.windows(2).find(|pair| key(pair[0]) == key(pair[1])) {
        return Err(class_clash((a.class(), &a.location()), (b.class(), &b.location())));
    }

    let mut models = Vec::new();
    for LinkedModel { class, file, line } in pulse_format::linked() {
        let class = class().and_then(|class| class.downcast::<ModelClass<H>>().ok());
        models.extend(class.map(|class| (*class, format!("{file}:{line}"))));
    }
    models.sort_by_key(|(model, _)| (model.class().name(), model.class().version()));
    for (model, location) in models {
        registry.add_model(model, &location)?;
    }

    let mut factories = Vec::new();
    for LinkedFactory { new, priority, file, line } in pulse_format::linked() {
        if let Ok(factory) = new().downcast::<Box<dyn ModelFactory<Host = H>>>() {
            factories.push((priority, *factory, format!("{file}:{line}")));
        }
    }
    factories.sort_by(|a, b| (a.0, a.1.name(), &a.2).cmp(&(b.0, b.1.name(), &b.2)));
    factories.into_iter().try_for_each(|(_, factory, location)| {
        registry.add_factory(Factory::Code { factory, location })
    })
}
