//! Checks a written definition and turns its names into indices.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use super::{
    Action, Compiled, Definition, DefinitionBuilder, DefinitionError, Group, Named, Repeat,
    TargetState, ZERO, builder::Verb, error::Place,
};
use crate::{
    Easing,
    motion::{Change, Motion, Step},
    pose::widen,
    timeline::{Switches, Timeline},
};

type Result<T> = std::result::Result<T, DefinitionError>;
type Targets = Named<Named<TargetState>>;

/// About 32 years, which leaves room to add and double times in 64 bits of nanoseconds.
const MAX_SECONDS: f64 = 1e9;

pub(super) fn definition(written: &DefinitionBuilder) -> Result<Definition> {
    let targets = each(&written.targets, &Place::top("targets"), target)?;
    let groups = each(&written.groups, &Place::top("groups"), |_, written, at| {
        group(written, &targets, at)
    })?;
    let cycles = each(&written.cycles, &Place::top("cycles"), |_, steps, at| {
        if steps.is_empty() {
            return Err(at.error("the cycle is empty; list the groups that it plays"));
        }
        find_all(&groups, "group", steps, at)
    })?;
    let autoplay = find_all(&groups, "group", &written.autoplay, &Place::top("autoplay"))?;
    if targets.len() + groups.len() == 0 {
        return Err(Place::default().error("it is empty; add a target or a group"));
    }
    Ok(Definition(Arc::new(Compiled { targets, groups, cycles, autoplay })))
}

/// Compiles every entry, and checks that the names can tell them apart.
fn each<T, U>(
    written: &Named<T>,
    at: &Place,
    compile: impl Fn(&str, &T, &Place) -> Result<U>,
) -> Result<Named<U>> {
    let mut compiled = Named::default();
    for (name, value) in written.iter() {
        let at = at.name(name);
        if name.trim().is_empty() {
            return Err(at.error("the name is blank; saves refer to things by name"));
        }
        if compiled.find(name).is_some() {
            return Err(at.error(format!("`{name}` is defined twice; rename or remove one")));
        }
        compiled.push(name, compile(name, value, &at)?);
    }
    Ok(compiled)
}

fn find<T>(known: &Named<T>, what: &str, name: &str, at: &Place) -> Result<usize> {
    known.find(name).ok_or_else(|| at.unknown(what, name, known.names()))
}

fn find_all<T>(known: &Named<T>, what: &str, names: &[String], at: &Place) -> Result<Vec<usize>> {
    names.iter().enumerate().map(|(i, name)| find(known, what, name, &at.index(i))).collect()
}

fn target(path: &str, states: &Named<TargetState>, at: &Place) -> Result<Named<TargetState>> {
    if path != "." && path.split('/').any(|step| matches!(step, "" | "." | "..")) {
        return Err(at.error("a path is names joined by `/`, or `.` alone for the actor itself"));
    }
    let states = each(states, at, |name, state, at| {
        if name.starts_with('@') {
            return Err(at.error(format!("names with `@` are kept for `{ZERO}`; choose another")));
        }
        let vectors =
            [("position", state.position), ("degrees", state.degrees), ("scale", state.scale)];
        for (field, vector) in vectors {
            finite(vector.unwrap_or_default(), &at.field(field))?;
        }
        Ok(*state)
    })?;
    let states = states.iter().map(|(name, state)| (name, *state));
    Ok([(ZERO, TargetState::relative())].into_iter().chain(states).collect())
}

fn group(written: &Group, targets: &Targets, at: &Place) -> Result<Timeline> {
    let mut length = 0;
    let mut steps = BTreeMap::<usize, Vec<Step>>::new();
    let mut switches = BTreeMap::<usize, Vec<(u64, bool)>>::new();
    let mut cues = Vec::new();

    for (index, action) in written.actions.iter().enumerate() {
        let at = at.field("actions").index(index);
        let start = nanoseconds(action.at, &at.field("at"))?;
        let duration = nanoseconds(action.over, &at.field("over"))?;
        length = length.max(start + duration);
        check_timing(action, &at)?;

        let find_target = |path| find(targets, "target", path, &at.field("target"));
        let vector = |field, vector: &[f32; 3]| finite(*vector, &at.field(field)).map(widen);
        let (target, change) = match &action.verb {
            Verb::GoTo { target, state } => {
                let target = find_target(target)?;
                (target, Change::GoTo(find(&targets[target], "state", state, &at.field("state"))?))
            }
            Verb::Move { target, by } => (find_target(target)?, Change::Move(vector("by", by)?)),
            Verb::Scale { target, by } => (find_target(target)?, Change::Scale(vector("by", by)?)),
            Verb::Turn { target, degrees } => {
                (find_target(target)?, Change::Turn(vector("degrees", degrees)?))
            }
            Verb::Spin { target, degrees_per_second: speed } => {
                (find_target(target)?, Change::Spin(vector("degrees_per_second", speed)?))
            }
            Verb::SetVisible { target, visible } => {
                switches.entry(find_target(target)?).or_default().push((start, *visible));
                continue;
            }
            Verb::Send { event } => {
                cues.push((start, event.as_str().into()));
                continue;
            }
            Verb::Wait => continue,
        };
        steps.entry(target).or_default().push(Step::new(change, start, duration, action.ease));
    }

    cues.sort_by_key(|&(time, _)| time);
    let motions: Vec<_> = steps.into_iter().map(|(on, steps)| Motion::new(on, steps)).collect();
    let repeat = match written.repeat {
        repeat
            if repeat != Repeat::Once && !cues.is_empty() && (1..1_000_000).contains(&length) =>
        {
            let message = "a group that repeats and sends events must last at least a millisecond";
            return Err(at.error(message));
        }
        repeat if length > 0 => repeat,
        // A spin needs no help to go on for ever.
        repeat if repeat == Repeat::Once || motions.iter().any(Motion::is_endless) => Repeat::Once,
        _ => {
            return Err(at.error("a group that repeats must take time; give an action a duration"));
        }
    };
    Ok(Timeline {
        repeat,
        length,
        motions,
        switches: switches.into_iter().map(|(on, changes)| Switches::new(on, changes)).collect(),
        cues,
        carry: find_all(targets, "target", &written.carry, &at.field("carry"))?,
    })
}

/// Refuses timing that would be ignored.
fn check_timing(action: &Action, at: &Place) -> Result<()> {
    let instant = matches!(action.verb, Verb::SetVisible { .. } | Verb::Send { .. });
    if instant && action.over > 0.0 {
        return Err(at.field("over").error("this action is instant; use `at` to delay it"));
    }
    let even = instant || matches!(action.verb, Verb::Spin { .. } | Verb::Wait);
    if even && action.ease != Easing::Linear {
        return Err(at.field("ease").error("this action has no curve; remove the easing"));
    }
    Ok(())
}

fn finite(vector: [f32; 3], at: &Place) -> Result<[f32; 3]> {
    match vector.iter().find(|number| !number.is_finite()) {
        Some(number) => Err(at.error(format!("{number} is not a finite number"))),
        None => Ok(vector),
    }
}

fn nanoseconds(seconds: f64, at: &Place) -> Result<u64> {
    if (0.0..=MAX_SECONDS).contains(&seconds) {
        return Ok(Duration::from_secs_f64(seconds.abs()).as_nanos() as u64);
    }
    let fault = match seconds {
        _ if !seconds.is_finite() => "not a finite number",
        ..0.0 => "negative",
        _ => "too long",
    };
    Err(at.error(format!("{seconds} is {fault}; give a time from 0 to {MAX_SECONDS} seconds")))
}
