//! The one walk that chooses an object's model class, and the account of it.

use std::fmt;

use pulse_format::Class;

use crate::registry::{ClassId, Factory, Registry};
use crate::{ClassName, FactoryContext, Host, STOCK_CLASS, SaveError, SaveErrorKind};

/// Who can choose a model class, in the order in which they are asked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Chooser {
    /// The object, through [`Saveable::with_model`](crate::Saveable::with_model).
    Object,
    /// The registered factory with this name.
    Factory(String),
    /// The data factory with this name, from the setting `default_model_factory`.
    DefaultDataFactory(String),
    /// The factory with this name that the game set as its default.
    DefaultCodeFactory(String),
    /// The setting `default_model_class`.
    DefaultClass,
}

impl fmt::Display for Chooser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Object => f.write_str("the object itself"),
            Self::Factory(name) => write!(f, "the factory `{name}`"),
            Self::DefaultDataFactory(name) => write!(f, "the default data factory `{name}`"),
            Self::DefaultCodeFactory(name) => write!(f, "the default code factory `{name}`"),
            Self::DefaultClass => f.write_str("the default model class"),
        }
    }
}

/// How an object got its model class: who was asked, and who answered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    declined: Vec<Chooser>,
    answered: Chooser,
    class: Class,
}

impl Explanation {
    /// Those who declined, in order.
    pub fn declined(&self) -> &[Chooser] {
        &self.declined
    }

    /// The one who answered.
    pub fn answered(&self) -> &Chooser {
        &self.answered
    }

    /// The answer.
    pub fn class(&self) -> Class {
        self.class
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.declined.iter().try_for_each(|chooser| writeln!(f, "{chooser} declined"))?;
        write!(f, "{} chose {}", self.answered, self.class)
    }
}

/// A chosen class, and the factory to prepare a new model of it.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub(crate) class: ClassId,
    /// Its place among the [askable](Registry::askable) ones.
    pub(crate) factory: Option<u32>,
}

/// The last choice that holds for all objects of one archetype and placement. It lasts only while
/// the world stays as it is.
#[derive(Default)]
pub(crate) struct Usual {
    pub(crate) archetype: Option<u32>,
    /// With the address of its placement.
    pub(crate) choice: Option<(Choice, usize)>,
}

impl Usual {
    /// Says which archetype the next object has.
    #[inline]
    pub(crate) fn turn_to(&mut self, archetype: Option<u32>) {
        if self.archetype != archetype {
            *self = Self { archetype, choice: None };
        }
    }
}

impl<H: Host> Registry<H> {
    #[inline(never)]
    pub(crate) fn choose(&self, cx: &FactoryContext<H>) -> Result<Choice, SaveError> {
        self.walk(cx, |_| {})
    }

    pub(crate) fn explain(&self, cx: &FactoryContext<H>) -> Result<Explanation, SaveError> {
        let mut declined = Vec::new();
        let choice = self.walk(cx, |chooser| declined.push(chooser()))?;
        let answered = declined.pop().unwrap_or(Chooser::DefaultClass);
        Ok(Explanation { declined, answered, class: self[choice.class].class() })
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
                (_, name) if (place as usize) < self.factories.len() => Chooser::Factory(name),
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
                let (placement, scope) = (cx.saveable.placement(), cx.ledger.scope_of(cx.saveable));
                let name = factory.class_for(placement.kind.as_ref(), &placement.tags, scope)?;
                Some(self.by_name(name.as_str(), cx))
            }
        }
    }

    fn by_name(&self, name: &str, cx: &FactoryContext<H>) -> Result<Choice, SaveError> {
        let class = self.model_named(name).ok_or_else(|| unregistered(name, cx))?;
        Ok(Choice { class, factory: None })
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
