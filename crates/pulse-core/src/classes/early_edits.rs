//! What a game writes to a static model before the manager has had a world to set it up with.

use std::any::Any;

use pulse_format::{DataError, Encoded, Limits, SaveData, Value};

/// Remembers a model as it was when the game first had it in hand, and how to reach its type.
pub(crate) struct EarlyEdits {
    untouched: Option<Value>,
    read: fn(&dyn Any) -> Option<Value>,
    write: fn(&mut dyn Any, &Value) -> Option<()>,
    encode: fn(&dyn Any, &Limits) -> Option<Result<Encoded, DataError>>,
}

impl EarlyEdits {
    pub(crate) fn of<M: SaveData>(model: &M) -> Self {
        Self {
            untouched: Value::of(model).ok(),
            read: |model| Value::of(model.downcast_ref::<M>()?).ok(),
            write: |model, value| {
                let model = model.downcast_mut::<M>()?;
                let mut new = value.to::<M>().ok()?;
                new.keep_unsaved(model);
                *model = new;
                Some(())
            },
            encode: |model, limits| Some(Encoded::new(model.downcast_ref::<M>()?, limits)),
        }
    }

    /// The model as it is now, if the game has changed it.
    pub(super) fn edited(&self, model: &dyn Any) -> Option<Value> {
        (self.read)(model).filter(|now| Some(now) != self.untouched.as_ref())
    }

    /// The same, as a record. A value that cannot be encoded is left for the next save to refuse.
    pub(super) fn to_record(&self, model: &dyn Any, limits: &Limits) -> Option<Encoded> {
        self.edited(model)?;
        (self.encode)(model, limits)?.ok()
    }

    /// Puts back what the `initialize` hook has overwritten of `edited`.
    pub(super) fn restore(&self, model: &mut dyn Any, edited: &Value) {
        let Some(untouched) = &self.untouched else { return };
        let Some(initialized) = (self.read)(model) else { return };
        let mut merged = initialized.clone();
        redo(untouched, edited, &mut merged);
        // A type that validates itself may refuse the mixture, and then the game's value counts.
        if merged != initialized && (self.write)(model, &merged).is_none() {
            (self.write)(model, edited);
        }
    }
}

/// Makes the change that led from `before` to `after` in `target` too, and leaves the rest of it.
fn redo(before: &Value, after: &Value, target: &mut Value) {
    if before == after || after == target {
        return;
    }
    match (before, after, target) {
        (Value::Struct(before), Value::Struct(after), Value::Struct(target)) => {
            for (name, value) in after.iter() {
                match before.get(name).zip(target.get_mut(name)) {
                    Some((old, field)) => redo(old, value, field),
                    None if before.get(name) == Some(value) => {}
                    None => _ = target.insert(name, value.clone()),
                }
            }
        }
        (Value::Map(before), Value::Map(after), Value::Map(target)) => {
            target.retain(|(key, _)| has_key(after, key) || !has_key(before, key));
            for entry in after.iter().filter(|entry| !before.contains(entry)) {
                target.retain(|(key, _)| *key != entry.0);
                target.push(entry.clone());
            }
        }
        // Tuples and arrays are lists too, and their items go by place.
        (Value::List(before), Value::List(after), Value::List(target))
            if before.len() == after.len() && before.len() == target.len() =>
        {
            for ((old, new), item) in before.iter().zip(after).zip(target) {
                redo(old, new, item);
            }
        }
        (Value::List(before), Value::List(after), Value::List(target)) => {
            target.retain(|item| after.contains(item) || !before.contains(item));
            let is_missing = |item: &&Value| !before.contains(item) && !target.contains(item);
            let missing = Vec::from_iter(after.iter().filter(is_missing).cloned());
            target.extend(missing);
        }
        (_, after, target) => *target = after.clone(),
    }
}

fn has_key(entries: &[(Value, Value)], wanted: &Value) -> bool {
    entries.iter().any(|(key, _)| key == wanted)
}
