//! The words of an error that says which migration to write.

use std::fmt::Write as _;

use pulse_format::__codec::{DataErrorExt, Excerpt, Node};
use pulse_format::{Class, DataError, DataErrorKind};

use crate::culprit::Culprit;
use crate::graph::{Graph, Key};
use crate::old_type::OldType;
use crate::plan::Plan;
use crate::trace::Trace;

pub(crate) const STEPS_MUST_FIT: &str =
    "An old type must stay as it was saved, and what a migration gives must fit the next version";

/// The error for a stored class from which no migrations lead to `class`.
pub(crate) fn no_way(graph: &Graph, stored: &Key, class: Class, form: &Excerpt) -> DataError {
    let wanted = Key::from(class);
    let same_class = graph.current(stored).0 == graph.current(&wanted).0;
    let kind = if same_class { DataErrorKind::OlderVersion } else { DataErrorKind::ClassDiffers };
    let last = dead_end(graph, stored, &wanted);
    let mut cause = format!("this build expects {class}, and no migration leads there from {last}");
    let mut fields = None;
    if last == graph.current(stored) {
        fields = Some(stored_fields(form));
    } else {
        let _ = write!(cause, ", where those from {stored} end");
    }
    let renamed = if same_class {
        String::new()
    } else {
        format!(
            "If the class was only renamed, add `.redirect({:?}, {:?})` to the builder. If not: ",
            last.0.as_str(),
            wanted.0.as_str()
        )
    };
    let steps = migration_to_write(&last, fields, class, wanted.1);
    DataError::of(kind, cause).with_fix(format_args!("{renamed}{steps}"))
}

/// As far as the migrations from `stored` go towards `wanted`.
pub(crate) fn dead_end(graph: &Graph, stored: &Key, wanted: &Key) -> Key {
    let stored = graph.current(stored);
    let wanted = graph.current(wanted);
    let reached = graph.reach(&stored).into_iter();
    let useful =
        reached.filter(|key| if key.0 == wanted.0 { key.1 <= wanted.1 } else { key.0 == stored.0 });
    useful.max_by_key(|key| (key.0 == wanted.0, key.1)).unwrap_or(stored)
}

/// Adds what the plan knows to the advice for a record that does not have its type's shape.
pub(crate) fn for_shape(error: DataError, plan: &Plan, form: &Excerpt) -> DataError {
    if !error.kind().is_mismatch() || error.has_own_fix() || !plan.steps.is_empty() {
        return for_steps(error, plan);
    }
    let holder = plan.end.class;
    let Culprit { class, stored, may_hide_another } =
        Culprit::of(&error, holder, Trace::new(holder, &[]).into(), form);
    let mut fix = String::new();
    if class != holder {
        let _ = write!(fix, "The change is in {class}, so what holds it keeps its version. ");
    }
    fix.push_str(error.fix());
    let mut others = plan.end.nested.listed.to_vec();
    others.retain(|key| key.0 != holder.name() && key.0 != class.name());
    if may_hide_another && !others.is_empty() {
        let others = Vec::from_iter(others.iter().take(8).map(Key::to_string)).join(" or ");
        let _ = write!(fix, ".\nIf the change is in {others}, raise and migrate that class alone");
    }
    let next = class.version().saturating_add(1);
    error.with_fix(format_args!(
        "{fix}.\nFor a migration, make `{}` version {next}. {}",
        type_name(class),
        migration_to_write(&class.into(), Some(stored), class, next),
    ))
}

/// Names the migrations that a value was on its way through when it did not fit.
pub(crate) fn for_steps(error: DataError, plan: &Plan) -> DataError {
    if !error.kind().is_mismatch() || error.has_own_fix() || plan.steps.is_empty() {
        return error;
    }
    let steps = Vec::from_iter(plan.steps.iter().map(|step| step.migration.to_string()));
    error.with_fix(format_args!(
        "It takes {}. {STEPS_MUST_FIT}. If the field lies in a class inside it, raise and migrate \
         that class",
        steps.join(", then ")
    ))
}

/// The old type and the function that take `old` to `version` of `class`.
pub(crate) fn migration_to_write(
    old: &Key,
    shape: Option<OldType>,
    class: Class,
    version: u32,
) -> String {
    if is_foreign(class) {
        return format!(
            "Give the version where the class is named, as in `save_class!(\"{}\", version = \
             {version})`, and add a `MigrationRule` or a `Migration::over_value` from {old}.\n",
            class.name()
        );
    }
    let new = type_name(class);
    let old_type = format!("{new}V{}", old.1);
    let definition = shape.unwrap_or_else(OldType::unknown).to_rust(&old_type);
    let mut function = String::new();
    for letter in new.chars() {
        if letter.is_uppercase() && !function.is_empty() {
            function.push('_');
        }
        function.extend(letter.to_lowercase());
    }
    format!(
        "Keep the old type, and add a migration anywhere in the game:\n\n    \
         #[derive(Serialize, Deserialize, SaveData)]\n    \
         #[save(class = {:?}, version = {})]\n    \
         {definition}\n\n    \
         #[save_migration]\n    \
         fn {function}_v{}_to_v{version}(old: {old_type}) -> {new} {{\n        \
         todo!(\"make a `{new}` of `old`\")\n    }}\n",
        old.0.as_str(),
        old.1,
        old.1,
    )
}

/// Whether its type is a host's wrapper for one that cannot derive `SaveData`. No game can name that
/// in a typed migration.
fn is_foreign(class: Class) -> bool {
    ["pulse_bevy::foreign::", "pulse_bevy::reflected::"]
        .iter()
        .any(|module| class.type_name().starts_with(module))
}

/// What a message calls the type of a class.
pub(crate) fn type_name(class: Class) -> &'static str {
    if is_foreign(class) {
        return class.name();
    }
    let path = class.type_name().split('<').next().unwrap_or_default();
    path.rsplit("::").next().unwrap_or(path)
}

fn stored_fields(form: &Excerpt) -> OldType {
    let (nodes, root) = form.nodes();
    declaration(nodes, root)
}

/// The Rust type with this shape.
pub(crate) fn declaration(nodes: &[Node], root: u32) -> OldType {
    OldType { nodes: nodes.into(), root }
}

/// The error for a hidden class whose place in the record cannot be told.
pub(crate) fn out_of_reach(stored: &Key, holder: Class) -> DataError {
    let cause = format_args!(
        "serde hides {stored} under `flatten`, `untagged`, `tag` or a trait object, and its place \
         in the save cannot be told"
    );
    DataError::of(DataErrorKind::OlderVersion, cause).with_fix(convert_in_holder(stored, holder))
}

/// The advice for a record that cannot be read, and may hide an old class.
pub(crate) fn perhaps_out_of_reach(stored: &Key, holder: Class) -> String {
    format!(
        "The record holds {stored}, perhaps under `flatten`, `untagged`, `tag` or a trait object. If \
         that class is what has changed, keep its old type and give it a typed migration. If it has \
         one, or if something else has changed: {}",
        convert_in_holder(stored, holder)
    )
}

pub(crate) fn not_reinterpretable(stored: &Key, holder: Class) -> DataError {
    let cause = format_args!(
        "the record has to be reinterpreted, which would copy {stored} without its migration, \
         because serde hides it under `flatten`, `untagged`, `tag` or a trait object"
    );
    DataError::of(DataErrorKind::OlderVersion, cause).with_fix(convert_in_holder(stored, holder))
}

fn convert_in_holder(stored: &Key, holder: Class) -> String {
    format!(
        "Raise the version of `{}`, and give it a typed migration whose old type holds {stored}",
        type_name(holder)
    )
}

/// The error for a flattened class whose new value has no room among its neighbours.
pub(crate) fn clash(class: Class) -> DataError {
    let cause = format_args!("the fields of {class} cannot stand beside those of what holds it");
    DataError::of(DataErrorKind::DoesNotFit, cause)
        .with_fix("Make it a struct whose fields have other names than the holder's")
}

/// The error for a hidden class that could have any of these `versions`.
pub(crate) fn version_unknown(class: Class, versions: &[Key]) -> DataError {
    let numbers = Vec::from_iter(versions.iter().map(|key| key.1.to_string()));
    let cause = format_args!(
        "the save does not say which version `{}` has here, and the value could be version {}",
        class.name(),
        numbers.join(" or ")
    );
    DataError::of(DataErrorKind::OlderVersion, cause).with_fix(format_args!(
        "It was saved before Pulse noted the classes that serde hides, or before its type was a \
         class. Say which version it had then: add `assumed_version = {}` (or the right number) to \
         the `#[save(…)]` of `{}`",
        numbers.first().map_or("1", String::as_str),
        type_name(class)
    ))
}

/// The error for fields that may be an old class, or only have the same names.
pub(crate) fn only_suspected(class: Class, stored: &Key) -> DataError {
    let cause =
        format_args!("the save has the fields of {stored} here, but serde hides whose they are");
    DataError::of(DataErrorKind::OlderVersion, cause).with_fix(format_args!(
        "If they are flattened, derive `SaveData` on the type that has the `flatten` field, and on \
         the type of that field. If they are a trait object's, derive it on their type, and give \
         that `#[serde(rename = \"its tag\")]`. Pulse can then tell whether to migrate them to `{}`",
        type_name(class)
    ))
}
