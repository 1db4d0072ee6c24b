//! Bringing every file to the present key.

use pulse_format::Encryption;

use super::{AsyncSlots, on_all};
use crate::error::{Cause, StoreError, StoreErrorKind};
use crate::sealing::Sealing;
use crate::storage::{Condition, WriteOptions};

const ACTION: &str = "encrypt the saves again";

impl AsyncSlots {
    /// See [`Slots::reencrypt`](crate::Slots::reencrypt).
    pub async fn reencrypt(&self) -> Result<Vec<StoreError>, StoreError> {
        let Sealing::Encrypted(encryption) = &self.settings.sealing else {
            return Err(StoreError::new(
                ACTION,
                None,
                Cause::Missing("key; call `with_encryption`"),
            ));
        };
        let mut left = Vec::new();
        for (slots, _) in on_all(ACTION, self.tree()).await? {
            let _lock = on_all(ACTION, slots.lock_for_writing()).await?;
            let mut survey = on_all(ACTION, slots.survey()).await?;
            slots.sweep_deleted_files(&mut survey).await;
            for entry in survey.entries() {
                let result = match &entry.stamp {
                    Ok(_) => slots.reencrypt_file(encryption, &entry.key).await,
                    Err(cause) if cause.kind() == StoreErrorKind::Foreign => Ok(()),
                    Err(cause) => Err(cause.clone()),
                };
                if let Err(cause) = result {
                    left.push(entry.error(cause));
                }
            }
        }
        Ok(left)
    }

    async fn reencrypt_file(&self, encryption: &Encryption, key: &str) -> Result<(), Cause> {
        let Some((stored, revision)) = self.storage().read(key).await? else { return Ok(()) };
        if encryption.has_written(&stored) {
            return Ok(());
        }
        let stored = encryption.encrypt(&encryption.decrypt(stored)?)?;
        let options = WriteOptions::new().with_condition(Condition::Unchanged(&revision));
        self.storage().write(key, &stored, options).await?.ok_or(Cause::Changed)?;
        Ok(())
    }
}
