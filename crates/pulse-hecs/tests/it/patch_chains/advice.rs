//! Reads from the text of a lock's failure what it suggests.

pub(super) const REDIRECT: &str = "the lock suggests a redirect";
pub(super) const DISCARD: &str = "the lock suggests a discard";
pub(super) const PART_PATCH: &str = "the lock suggests a patch of a part";
pub(super) const STATIC_PATCH: &str = "the lock suggests a patch of a static model";
pub(super) const MIGRATION: &str = "the lock suggests a migration";
pub(super) const FORMS: [&str; 5] = [REDIRECT, DISCARD, PART_PATCH, STATIC_PATCH, MIGRATION];

/// A line to add. What it leaves open, such as a new name, is for the developer to fill in.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Advice {
    pub(super) form: &'static str,
    /// The name that the line is about, as in `kind("wolf")`.
    about: String,
}

impl Advice {
    pub(super) fn new(form: &'static str, sort: &str, name: &str) -> Self {
        Self { form, about: format!("{sort}({name:?})") }
    }
}

pub(super) fn read(message: &str) -> Vec<Advice> {
    let mut offered = Vec::new();
    for paragraph in message.split("\n\n") {
        for (form, start) in
            [(REDIRECT, ".redirect(SavedName::"), (DISCARD, ".discard(SavedName::")]
        {
            let about = between(paragraph, start, ")");
            offered.extend(about.map(|about| Advice { form, about: format!("{about})") }));
        }
        let key = between(paragraph, "SavePatch::static_model(\"what it does\", \"", "\"");
        offered.extend(key.map(|key| Advice::new(STATIC_PATCH, "key", key)));

        // These do not repeat the class, which is the first that the paragraph names.
        let Some(class) = between(paragraph, "`", "`") else { continue };
        if paragraph.contains(".patch(SavePatch::part(") {
            offered.push(Advice::new(PART_PATCH, "class", class));
        }
        if ["add a migration", "no migration leads"].iter().any(|it| paragraph.contains(it)) {
            offered.push(Advice::new(MIGRATION, "class", class));
        }
    }
    offered
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}
