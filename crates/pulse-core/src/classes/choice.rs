//! The one walk through the factories that chooses an object's model class.

use std::sync::Arc;

use pulse_format::{ClassName, Placement};

use super::{Chooser, ClassId, Explanation, Factory, FactoryContext, Registry};
use crate::base::{Host, SaveError, SaveErrorKind};
use crate::settings::STOCK_CLASS;

/// A chosen class, and the factory to prepare a new model of it.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub(crate) class: ClassId,
    /// Its place among the [askable](Registry::askable) ones.
    factory: Option<u32>,
}

impl Choice {
    /// A class that no factory has chosen.
    pub(crate) fn of(class: ClassId) -> Self {
        Self { class, factory: None }
    }
}

/// The last choice, if it holds for all objects of one archetype and placement. It is valid only
/// while the world stays as it is.
#[derive(Default)]
pub(crate) struct LastChoice {
    archetype: Option<u32>,
    /// With the address of its placement, which objects that are alike share.
    choice: Option<(Choice, usize)>,
}

impl LastChoice {
    /// Says which archetype the next object has, if that is known.
    #[inline]
    pub(crate) fn turn_to(&mut self, archetype: Option<u32>) {
        if self.archetype != archetype {
            *self = Self { archetype, choice: None };
        }
    }

    #[inline]
    pub(crate) fn for_placement(&self, placement: &Arc<Placement>) -> Option<Choice> {
        let (choice, address) = self.choice?;
        (address == Arc::as_ptr(placement).addr()).then_some(choice)
    }

    #[inline]
    pub(super) fn remember<H: Host>(&mut self, choice: Choice, cx: &FactoryContext<H>) {
        let holds_for_all = self.archetype.is_some() && !cx.looked_closely.get();
        self.choice = holds_for_all.then(|| (choice, Arc::as_ptr(cx.saveable.placement()).addr()));
    }
}

impl<H: Host> Registry<H> {
    #[inline(never)]
    pub(crate) fn choose(&self, cx: &FactoryContext<H>) -> Result<Choice, SaveError> {
        self.walk(cx, |_| {})
    }

    pub(crate) fn explain(&self, cx: &FactoryContext<H>) -> Result<Explanation, SaveError> {
        let mut asked = Vec::new();
        let choice = self.walk(cx, |chooser| asked.push(chooser()))?;
        Ok(Explanation::new(asked, self[choice.class].class()))
    }

    pub(super) fn choose_built_in(&self, cx: &FactoryContext<H>) -> Option<ClassId> {
        self.model_of(self.built_in_factory()?.choose(cx)?.class())
    }

    pub(super) fn factory_of(&self, choice: Choice) -> Option<&Factory<H>> {
        self.askable().nth(choice.factory? as usize)
    }

    /// A choice of this class by the first code factory that can give it.
    pub(crate) fn choice_of(&self, class: ClassId) -> Choice {
        let offers_it = |factory: &Factory<H>| match factory {
            Factory::Code { factory, .. } => {
                factory.classes().iter().any(|offered| offered.class() == self[class].class())
            }
            Factory::Data(_) => false,
        };
        Choice { class, factory: self.askable().position(offers_it).map(|place| place as u32) }
    }

    /// Calls `asking` before each step, with a way to name it.
    #[inline]
    fn walk(
        &self,
        cx: &FactoryContext<H>,
        mut asking: impl FnMut(&dyn Fn() -> Chooser),
    ) -> Result<Choice, SaveError> {
        asking(&|| Chooser::Object);
        if let Some(name) = &cx.saveable.placement().model {
            return self.by_name(name.as_str(), cx);
        }

        for (factory, place) in self.askable().zip(0..) {
            asking(&|| match (factory, factory.name().to_owned()) {
                (_, name) if !self.is_default_factory(place as usize) => Chooser::Factory(name),
                (Factory::Data(_), name) => Chooser::DefaultDataFactory(name),
                (Factory::Code { .. }, name) => Chooser::DefaultCodeFactory(name),
            });
            if let Some(answer) = self.ask(factory, place, cx) {
                return answer;
            }
        }
        asking(&|| Chooser::DefaultClass);
        self.by_name(cx.settings.default_model_class().map_or(STOCK_CLASS, ClassName::as_str), cx)
    }

    #[inline(always)]
    fn ask(
        &self,
        factory: &Factory<H>,
        place: u32,
        cx: &FactoryContext<H>,
    ) -> Option<Result<Choice, SaveError>> {
        match factory {
            Factory::Code { factory, .. } => {
                let class = factory.choose(cx)?.class();
                let class = self.model_of(class).ok_or_else(|| unregistered(class.name(), cx));
                Some(class.map(|class| Choice { class, factory: Some(place) }))
            }
            Factory::Data(factory) => {
                let placement = cx.saveable.placement();
                let scope = cx.objects.scope_of(cx.saveable);
                let name = factory.class_for(placement.kind.as_ref(), &placement.tags, scope)?;
                Some(self.by_name(name.as_str(), cx))
            }
        }
    }

    fn by_name(&self, name: &str, cx: &FactoryContext<H>) -> Result<Choice, SaveError> {
        self.model_named(name).map(Choice::of).ok_or_else(|| unregistered(name, cx))
    }
}

#[cold]
fn unregistered<H: Host>(class: &str, cx: &FactoryContext<H>) -> SaveError {
    let message = format!(
        "the model class `{class}` was chosen but is not registered; list it in its factory's \
         `classes`, or add it with `.model::<M>()` on the builder"
    );
    SaveError::new(SaveErrorKind::Setup, message).on(cx.saveable.id()).of_class(class)
}
