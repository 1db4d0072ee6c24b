//! The words of an error that says which migration to write.

use std::fmt::Write as _;

use pulse_format::__codec::{DataErrorExt, Excerpt, Leaf, Node};
use pulse_format::{Class, DataError, DataErrorKind};

use crate::graph::{Graph, Key};
use crate::plan::Plan;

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
    let renamed = match same_class {
        true => String::new(),
        false => format!(
            "If the class was only renamed, add `.redirect(\"{}\", \"{}\")` to the builder. If not: ",
            last.0, wanted.0
        ),
    };
    let steps = migration_to_write(&last, fields, class, wanted.1);
    DataError::of(kind, cause).with_fix(format_args!("{renamed}{steps}"))
}

/// As far as the migrations from `stored` go towards `wanted`.
pub(crate) fn dead_end(graph: &Graph, stored: &Key, wanted: &Key) -> Key {
    let (stored, wanted) = (graph.current(stored), graph.current(wanted));
    let reached = graph.reach(&stored).into_iter();
    let useful =
        reached.filter(|key| if key.0 == wanted.0 { key.1 <= wanted.1 } else { key.0 == stored.0 });
    useful.max_by_key(|key| (key.0 == wanted.0, key.1)).unwrap_or(stored)
}

/// Adds what the plan knows to the advice for a record that does not have its type's shape.
pub(crate) fn for_shape(error: DataError, plan: &Plan, form: &Excerpt) -> DataError {
    if !error.kind().is_mismatch() || error.has_own_fix() {
        return error;
    }
    let class = plan.end.class;
    let fix = match &plan.steps[..] {
        [] => format!(
            "{}.\nFor a migration, make `{}` version {}. {}",
            error.fix(),
            type_name(class),
            class.version().saturating_add(1),
            migration_to_write(
                &class.into(),
                Some(stored_fields(form)),
                class,
                class.version().saturating_add(1)
            ),
        ),
        steps => format!(
            "It takes {}. {STEPS_MUST_FIT}",
            Vec::from_iter(steps.iter().map(|step| step.migration.to_string())).join(", then "),
        ),
    };
    error.with_fix(fix)
}

/// The old type and the function that take `old` to `version` of `class`. `body` is the old type's
/// keyword and what follows its name.
pub(crate) fn migration_to_write(
    old: &Key,
    body: Option<(&str, String)>,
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
    let (keyword, body) = body.unwrap_or(("struct", " { /* as it was then */ }".into()));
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
         #[save(class = \"{}\", version = {})]\n    \
         {keyword} {old_type}{body}\n\n    \
         #[save_migration]\n    \
         fn {function}_v{}_to_v{version}(old: {old_type}) -> {new} {{\n        \
         todo!(\"make a `{new}` of `old`\")\n    }}\n",
        old.0, old.1, old.1,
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

/// The most fields that a message lists. Files come from strangers.
const MAX_SHOWN: usize = 64;

fn stored_fields(form: &Excerpt) -> (&'static str, String) {
    let (nodes, root) = form.nodes();
    declaration(nodes, root)
}

/// The keyword and body of a Rust type with this shape.
pub(crate) fn declaration(nodes: &[Node], root: u32) -> (&'static str, String) {
    let lines = |lines: &mut dyn Iterator<Item = String>| {
        let lines = lines.take(MAX_SHOWN).map(|line| format!("        {line},\n"));
        format!(" {{\n{}    }}", String::from_iter(lines))
    };
    let content = |node: u32| match &nodes[node as usize] {
        Node::Leaf(Leaf::Unit) => String::new(),
        Node::Tuple(_) => rust_type(nodes, node, 0),
        Node::Struct(fields) => {
            let fields = fields.iter().take(MAX_SHOWN);
            let fields = fields.map(|x| format!("{}: {}", x.name, rust_type(nodes, x.node, 1)));
            format!(" {{ {} }}", Vec::from_iter(fields).join(", "))
        }
        _ => format!("({})", rust_type(nodes, node, 0)),
    };
    match &nodes[root as usize] {
        Node::Struct(fields) => (
            "struct",
            lines(
                &mut fields.iter().map(|x| format!("{}: {}", x.name, rust_type(nodes, x.node, 0))),
            ),
        ),
        Node::Enum(variants) => {
            ("enum", lines(&mut variants.iter().map(|x| format!("{}{}", x.name, content(x.node)))))
        }
        Node::Any | Node::Hole => ("struct", " { /* as it was then */ }".into()),
        _ => ("struct", content(root) + ";"),
    }
}

fn rust_type(nodes: &[Node], node: u32, depth: u32) -> String {
    let inner = |node: &u32| rust_type(nodes, *node, depth + 1);
    match &nodes[node as usize] {
        Node::Leaf(Leaf::String) => "String".into(),
        Node::Leaf(Leaf::Bytes) => "ByteBuf".into(),
        Node::Leaf(Leaf::Id) => "SaveId".into(),
        Node::Leaf(leaf) => leaf.name().into(),
        Node::Option(item) if depth < 3 => format!("Option<{}>", inner(item)),
        Node::List(item) if depth < 3 => format!("Vec<{}>", inner(item)),
        Node::Map(key, value) if depth < 3 => format!("HashMap<{}, {}>", inner(key), inner(value)),
        Node::Tuple(items) if depth < 3 && items.len() <= 4 => {
            format!("({})", Vec::from_iter(items.iter().map(inner)).join(", "))
        }
        _ => "/* its type then */".into(),
    }
}
