//! The place in a save that `get` and `set` are pointed at.

use clap::Args;
use pulse_format::{Payload, Record, Role, SaveGame};

use crate::contents::{self, Owner};
use crate::failure::Failure;
use crate::lookup;
use crate::path::{self, Found};

/// A message lists no more keys or classes than this.
const MAX_LISTED: usize = 12;

/// The options that choose which payload a path is in.
#[derive(Args)]
pub(crate) struct Selector {
    /// The key of the value or static model; the path may start with the key instead
    #[arg(long, value_name = "KEY", conflicts_with_all = ["object", "class"])]
    value: Option<String>,
    /// An object, by its name in the level, its id or the start of its id
    #[arg(long, value_name = "NAME|ID")]
    object: Option<String>,
    /// The class of the object's model or part; with no object, the class of the value
    #[arg(long)]
    class: Option<String>,
    /// Look into the save nested under a key; repeat it to go deeper
    #[arg(long, value_name = "KEY")]
    pub(crate) nested: Vec<String>,
}

pub(crate) struct Target<'a> {
    pub(crate) owner: Owner<'a>,
    pub(crate) payload: Payload<'a>,
    /// The path as it was typed, without any key before it.
    pub(crate) typed_path: &'a str,
    pub(crate) found: Found<'a>,
}

impl Selector {
    pub(crate) fn find<'a>(
        &'a self,
        outer: &'a SaveGame,
        path: &'a str,
    ) -> Result<Target<'a>, Failure> {
        let game = lookup::nested(outer, &self.nested)?;
        if let Some(key) = &self.value {
            return follow(game, Owner::Value(key), lookup::value(game, key)?, path);
        }
        if let Some(name) = &self.object {
            let record = lookup::object(game.objects(), name)?;
            let payload = payload_of(record, self.class.as_deref())?;
            return follow(game, Owner::Object(record.id()), payload, path);
        }
        if let Some(class) = &self.class {
            let (key, payload) = value_of_class(game, class)?;
            return follow(game, Owner::Value(key), payload, path);
        }
        by_path_alone(game, path)
    }
}

fn follow<'a>(
    game: &SaveGame,
    owner: Owner<'a>,
    payload: Payload<'a>,
    path: &'a str,
) -> Result<Target<'a>, Failure> {
    let root = contents::open(owner, payload, game.limits())?;
    let found = path::follow(root, path).map_err(|cause| {
        let class = contents::class_of(payload);
        Failure::WrongCall(format!("cannot find `{path}` in {owner} ({class}): {cause}"))
    })?;
    Ok(Target { owner, payload, typed_path: path, found })
}

/// With no class, it is the model, or else the only part.
fn payload_of<'a>(record: Record<'a>, class: Option<&str>) -> Result<Payload<'a>, Failure> {
    let mut fitting = Vec::from_iter(record.payloads().filter(|(role, payload)| match class {
        Some(class) => payload.layout().class() == class,
        None => *role == Role::Model || record.model().is_none(),
    }));
    if class.is_some() {
        // If the model and a part have one class, `--class` means the part. The model can still be
        // reached by leaving the option out.
        fitting.sort_by_key(|(role, _)| *role == Role::Model);
        fitting.truncate(1);
    }
    if let [(_, payload)] = fitting[..] {
        return Ok(payload);
    }
    let owner = Owner::Object(record.id());
    let classes = listed(record.payloads().map(|(_, it)| it.layout().class().as_str()));
    Err(Failure::WrongCall(match class {
        _ if classes.is_empty() => format!("{owner} has no model and no parts"),
        Some(class) => format!("{owner} has no `{class}`; it has {classes}"),
        None => format!("{owner} has no model; choose one of its parts with --class: {classes}"),
    }))
}

fn value_of_class<'a>(game: &'a SaveGame, class: &str) -> Result<(&'a str, Payload<'a>), Failure> {
    let fitting = contents::values(game).filter(|(_, payload)| payload.layout().class() == class);
    match &Vec::from_iter(fitting)[..] {
        [only] => Ok(*only),
        [] => Err(Failure::WrongCall(format!(
            "the save has no value of the class `{class}`; for a model or a part, add --object"
        ))),
        several => Err(Failure::WrongCall(format!(
            "several values have the class `{class}`; choose one with --value: {}",
            listed(several.iter().map(|(key, _)| *key))
        ))),
    }
}

/// The path either starts with the key of a value, or lies in the only value that the game has.
fn by_path_alone<'a>(game: &'a SaveGame, path: &'a str) -> Result<Target<'a>, Failure> {
    let mut readings = Vec::new();
    for (key, payload) in contents::values(game) {
        let rest = path.strip_prefix(key).filter(|_| !key.is_empty());
        if let Some(rest) = rest.filter(|rest| rest.is_empty() || rest.starts_with(['.', '['])) {
            readings.push((key, payload, path::joined(rest)));
        }
    }
    // A manager keeps values of its own, such as `pulse.Patches`, beside the game's.
    let of_game = contents::values(game).filter(|(key, _)| !key.starts_with("pulse."));
    if let [(key, payload)] = Vec::from_iter(of_game)[..] {
        readings.push((key, payload, path));
    }

    let mut targets = Vec::new();
    let mut failures = Vec::new();
    for (key, payload, rest) in readings {
        match follow(game, Owner::Value(key), payload, rest) {
            Ok(target) => targets.push(target),
            Err(failure) => failures.push(failure),
        }
    }
    if targets.len() > 1 {
        return Err(Failure::WrongCall(format!(
            "`{path}` can mean several places; give the key with --value, and then the path inside"
        )));
    }
    let no_reading = || match listed(game.keys()) {
        keys if keys.is_empty() => {
            Failure::wrong_call("the save has no values; choose with --object or --nested")
        }
        keys => Failure::WrongCall(format!(
            "`{path}` does not start with the key of a value; the save has {keys}. Put one \
             before the path, or choose with --value, --object or --nested"
        )),
    };
    targets.pop().ok_or_else(|| failures.into_iter().next().unwrap_or_else(no_reading))
}

fn listed<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let mut shown = Vec::from_iter(names.by_ref().take(MAX_LISTED).map(|name| format!("`{name}`")));
    if names.next().is_some() {
        shown.push("…".to_owned());
    }
    shown.join(", ")
}
