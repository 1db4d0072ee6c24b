//! Checks a written definition and turns its names into indices.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use pulse_format::SaveId;

use super::{
    Action, Compiled, CompiledLink, Definition, DefinitionBuilder, DefinitionError, Group, Named,
    PressRules, Repeat, TargetState, WhenBlocked, WhileMoving, ZERO, builder::Verb, error::Place,
};
use crate::{
    Easing,
    motion::{Change, Motion, Step},
    pose::widen,
    timeline::{Return, Switches, Timeline},
};

type Result<T> = std::result::Result<T, DefinitionError>;
type Targets = Named<Named<TargetState>>;

/// About 32 years, which leaves room to add and double times in 64 bits of nanoseconds.
const MAX_SECONDS: f64 = 1e9;

pub(super) fn definition(written: &DefinitionBuilder) -> Result<Definition> {
    let targets = each(&written.targets, &Place::top("targets"), target)?;
    let groups = each(&written.groups, &Place::top("groups"), |_, own, at| {
        let timeline = group(own, &targets, at)?;
        let returns = returns(own, &timeline, &written.groups, at)?;
        check_when_blocked(&timeline, at)?;
        Ok(Timeline { returns, ..timeline })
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
    let timelines = || groups.iter().map(|(_, timeline)| timeline);

    let named_platforms =
        find_all(&targets, "target", &written.platforms, &Place::top("platforms"))?;
    let needs_contacts =
        !named_platforms.is_empty() || timelines().any(|group| group.when_blocked.is_some());
    let carrying = timelines().flat_map(|group| group.carry.iter().copied());
    let platforms = BTreeSet::from_iter(carrying.chain(named_platforms));

    let mut receivers = Named::default();
    let links = links(written, &groups, &mut receivers)?;
    let ids = receivers.names().map(|name| (name != ".").then(|| SaveId::from_name(name)));
    Ok(Definition {
        receivers: ids.collect(),
        compiled: Arc::new(Compiled {
            starts_groups: !links.is_empty() || timelines().any(|group| group.returns.is_some()),
            press: press_rules(written)?,
            platforms: Vec::from_iter(platforms),
            needs_contacts,
            targets,
            groups,
            cycles,
            autoplay,
            links,
            receivers,
        }),
    })
}

fn press_rules(written: &DefinitionBuilder) -> Result<PressRules> {
    let rules = PressRules {
        while_moving: written.while_moving,
        locked: written.locked,
        single_use: written.single_use,
        cool_down: nanoseconds(written.cool_down, &Place::top("cool_down"))?,
    };
    let fields = [
        ("while_moving", rules.while_moving != WhileMoving::default()),
        ("locked", rules.locked),
        ("single_use", rules.single_use),
        ("cool_down", rules.cool_down > 0),
    ];
    for (field, is_set) in fields {
        if is_set && written.cycles.len() == 0 {
            return Err(Place::top(field).error("this is about presses; add a cycle to press"));
        }
    }
    Ok(rules)
}

/// Sorts the links by their event, and adds the names of their actors to `receivers`.
fn links(
    written: &DefinitionBuilder,
    groups: &Named<Timeline>,
    receivers: &mut Named<()>,
) -> Result<BTreeMap<Arc<str>, Vec<CompiledLink>>> {
    let cues = groups.iter().flat_map(|(_, group)| &group.cues);
    let events = BTreeSet::from_iter(cues.map(|(_, event)| &**event));
    let mut links = BTreeMap::<Arc<str>, Vec<CompiledLink>>::new();
    for (index, link) in written.links.iter().enumerate() {
        let at = Place::top("links").index(index);
        if !events.contains(link.on.as_str()) {
            return Err(at.field("on").unknown("event", &link.on, events.iter().copied()));
        }
        for (field, name) in [("actor", &link.actor), ("play", &link.play)] {
            if name.trim().is_empty() {
                return Err(at.field(field).error("the name is blank; say what the link leads to"));
            }
        }
        if link.actor == "." {
            find(groups, "group", &link.play, &at.field("play"))?;
        }
        let receiver = receivers.find(&link.actor).unwrap_or_else(|| {
            receivers.push(link.actor.as_str(), ());
            receivers.len() - 1
        });
        let delay = nanoseconds(link.after, &at.field("after"))?;
        let compiled = CompiledLink { receiver, group: link.play.as_str().into(), delay };
        links.entry(link.on.as_str().into()).or_default().push(compiled);
    }
    Ok(links)
}

fn returns(
    written: &Group,
    timeline: &Timeline,
    groups: &Named<Group>,
    at: &Place,
) -> Result<Option<Return>> {
    let Some(returns) = &written.returns else { return Ok(None) };
    let at = at.field("returns");
    if timeline.is_endless() {
        return Err(at.error("a group that repeats or spins never finishes; remove `returns`"));
    }
    Ok(Some(Return {
        group: find(groups, "group", &returns.play, &at.field("play"))?,
        delay: nanoseconds(returns.after, &at.field("after"))?,
    }))
}

fn check_when_blocked(timeline: &Timeline, at: &Place) -> Result<()> {
    let problem = match timeline.when_blocked {
        Some(_) if timeline.motions.is_empty() => {
            "the group moves nothing, so nothing can block it; remove `when_blocked`"
        }
        Some(WhenBlocked::GoBack) if timeline.is_endless() => {
            "a group that repeats or spins would go back through every lap; use `Wait` or `GoOn`"
        }
        _ => return Ok(()),
    };
    Err(at.field("when_blocked").error(problem))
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
        when_blocked: written.when_blocked,
        returns: None,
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
