//! The account of how an object has got its model class.

use std::fmt;

use pulse_format::Class;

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
    /// `asked` ends with the one who answered.
    pub(super) fn new(mut asked: Vec<Chooser>, class: Class) -> Self {
        let answered = asked.pop().unwrap_or(Chooser::DefaultClass);
        Self { declined: asked, answered, class }
    }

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
        for chooser in &self.declined {
            writeln!(f, "{chooser} declined")?;
        }
        write!(f, "{} chose {}", self.answered, self.class)
    }
}
