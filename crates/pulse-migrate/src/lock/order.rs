//! Checks that the redirects, discards and patches still run in the order in which they have shipped.
//!
//! A save that has gone through every release has had them in that order. One that has missed some
//! gets them in today's, and has to end up the same.

use std::collections::{BTreeMap, BTreeSet};

use pulse_text::Escaped;

use super::names::Names;
use super::text::escape;
use crate::patch::{Action, History, Step};

/// What is wrong, and how to put it right.
pub(super) fn failures(lock: &Names, history: &History) -> Vec<String> {
    let mut failures = Vec::new();
    let marks = BTreeSet::from_iter(history.steps().iter().map(|step| &step.mark));
    for mark in lock.patches.iter().filter(|mark| !marks.contains(mark)) {
        failures.push(format!(
            "The patch `{}` has shipped, and the game no longer has it.\n\
             Put it back: a player can still come with a save from before it.\n",
            Escaped(mark)
        ));
    }

    let ranks = BTreeMap::from_iter(lock.patches.iter().zip(0..));
    let rank = |step: &Step| ranks.get(&step.mark).copied().unwrap_or(usize::MAX);
    let steps = history.steps().iter().filter(|step| !lock.independent.contains(&step.mark));
    let steps = Vec::from_iter(steps.map(|step| (rank(step), step)));
    // Settings can have very many lines, so no step is compared with all of them. Only steps from
    // code can be misplaced, and only steps that share a name can need an order.
    let from_code = Vec::from_iter((0..steps.len()).filter(|place| !steps[*place].1.is_setting));
    let mut shipped_by_name = BTreeMap::<_, Vec<usize>>::new();
    for (place, (_, step)) in steps.iter().enumerate().filter(|(_, it)| it.0 != usize::MAX) {
        for name in step.names() {
            shipped_by_name.entry(name).or_default().push(place);
        }
    }
    for (place, &(rank, step)) in steps.iter().enumerate() {
        let later = from_code.iter().filter(|other| **other > place).map(|other| steps[*other]);
        let mut older = later.filter(|(other, _)| *other < rank).map(|(_, older)| older);
        if let Some(older) = older.rfind(|older| depend_on_order(step, older)) {
            failures.push(describe_misplaced(step, older));
        }
        // That was judged when it shipped, and the lock does not tell which steps came with it.
        if rank == usize::MAX {
            let shipped = step.names().filter_map(|name| shipped_by_name.get(name)).flatten();
            let older = shipped.filter(|older| needs_an_order(step, steps[**older].1)).min();
            failures.extend(older.map(|older| describe_unordered(step, steps[*older].1)));
        }
    }
    failures
}

fn depend_on_order(one: &Step, other: &Step) -> bool {
    let is_patch = |step: &Step| matches!(step.action, Action::Patch(_));
    let share_a_name = one.names().any(|name| other.names().any(|other| other == name));
    !one.is_setting && !other.is_setting && (is_patch(one) || is_patch(other) || share_a_name)
}

/// Whether a step gives a name to something else than an older one has meant by it. A setting cannot
/// tell the two apart.
fn needs_an_order(new: &Step, older: &Step) -> bool {
    let reuses = older.retires().is_some_and(|retired| new.names().any(|name| name == retired));
    let merges = match &new.action {
        Action::Redirect(_, target) => !older.is_setting && older.names().any(|it| it == target),
        _ => false,
    };
    new.is_setting && (reuses || merges) || older.is_setting && reuses
}

fn describe_misplaced(step: &Step, older: &Step) -> String {
    format!(
        "The patch `{mark}` runs before `{older}`, which has shipped earlier. A save that has missed \
         both would get them in the wrong order.\nAdd `{mark}` to the builder after `{older}`. If it \
         has nothing to do with the others, add this line to the lock instead:\n    independent {}\n",
        escape(&step.mark),
        mark = step.mark,
        older = older.mark
    )
}

fn describe_unordered(new: &Step, older: &Step) -> String {
    format!(
        "The patch `{}` changes the meaning of a name that `{}` is about, and the lines of the \
         settings have no order.\nHave both on the builder, each after those that shipped before it.\n",
        new.mark, older.mark
    )
}
