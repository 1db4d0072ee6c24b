//! An editor build's check that the objects which a packaged one would pass over are unchanged.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use pulse_format::{Limits, Payload, Records, Role, SaveId, Value};
use pulse_report::{Problem, ProblemKind};

use crate::base::Host;
use crate::classes::Env;

const OWN_MODEL: &str = "the model has changed although nothing in its `reads` has; add what is \
    missing there, or a packaged build will save stale state";

/// Reports each model and part of the `unchanged` objects that differs from its last record.
pub(super) fn report_unseen_changes<H: Host>(
    env: &mut Env<H>,
    fresh: &Records,
    unchanged: &[SaveId],
) {
    let registry = &env.setup.registry;
    for &id in unchanged {
        let Some((last, record)) = env.records.alive(id).zip(fresh.get(id)) else { continue };
        for (role, now) in record.payloads() {
            let class = now.layout().class();
            let before = last.payloads().find(|(_, it)| it.layout().class() == class);
            if !before.is_some_and(|(_, before)| differ(before, now, &env.setup.limits)) {
                continue;
            }
            let model = registry.model_named(class.as_str()).filter(|_| role == Role::Model);
            let is_own_model = model.is_some_and(|model| !registry[model].is_built_in());
            let message = match is_own_model {
                true => OWN_MODEL.to_owned(),
                false => format!(
                    "it has changed unseen by change detection; {}, or a packaged build will save \
                     stale state",
                    H::HOW_TO_SHOW_CHANGES
                ),
            };
            let problem = Problem::new(ProblemKind::Other, message).with_object(id);
            env.report.add_problem(problem.with_class(class.as_str()));
        }
    }
}

fn differ(before: Payload, now: Payload, limits: &Limits) -> bool {
    // Handles are stored as places among the references, so those have to be in one order.
    if before.bytes() == now.bytes() || before.references() != now.references() {
        return false;
    }
    let digest_of = |payload: Payload| payload.to_value(limits).ok().as_ref().map(digest);
    digest_of(before) != digest_of(now)
}

/// A hash that ignores the order of items, since each copy of a hash map or set has its own.
fn digest(value: &Value) -> u64 {
    let state = FixedState::default();
    match value {
        Value::List(items) => {
            items.values().map(|item| state.hash_one(digest(&item))).fold(1, u64::wrapping_add)
        }
        Value::Map(entries) => {
            let entries = entries.iter().map(|(key, it)| state.hash_one((digest(key), digest(it))));
            entries.fold(2, u64::wrapping_add)
        }
        Value::Struct(fields) => {
            state.hash_one(Vec::from_iter(fields.iter().map(|(_, field)| digest(field))))
        }
        Value::Option(Some(inner)) => state.hash_one(digest(inner)),
        Value::Variant(name, content) => state.hash_one((name, digest(content))),
        leaf => state.hash_one(format!("{leaf:?}")),
    }
}
