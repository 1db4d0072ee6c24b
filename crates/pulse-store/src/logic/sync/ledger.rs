//! What both sides had at the last sync. `docs/format.md` has the file.

use std::collections::BTreeMap;
use std::io;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use pulse_format::RandomId;

use crate::error::Cause;
use crate::layout::Layout;
use crate::logic::AsyncSlots;
use crate::storage::{AnyStorage, Condition, Revision, WriteOptions};

const FIRST_WORDS: &str = "pulse sync 1 ";
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%');

/// An empty file with such a name tells one remote folder from all others.
const MARK_START: &str = "synced-";
const MARK_END: &str = ".pulse.note";

/// How many uploads with no answer are remembered for one file.
const MAX_SENT: usize = 8;

/// The XXH3 hash of a file's bytes.
pub(super) type Digest = u128;

pub(super) struct Ledger {
    key: String,
    revision: Option<Revision>,
    /// That of the remote folder which the entries are about.
    mark: String,
    entries: BTreeMap<String, Entry>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Entry {
    /// The content that both sides had, and its revision on the remote one.
    pub(super) agreed: Option<(Digest, Revision)>,
    /// What has been uploaded since with no answer, and so may be there.
    pub(super) sent: Vec<Digest>,
}

impl Ledger {
    /// A ledger that is about another account's folder, or one that has been emptied, would have the
    /// device's saves replaced. So such a one counts as empty, as does one that cannot be understood.
    /// Then no file is deleted or replaced that differs.
    pub(super) async fn open(
        slots: &AsyncSlots,
        remote: &dyn AnyStorage,
        there: &Layout,
    ) -> Result<Self, Cause> {
        // It is named after the device, since another tool may sync the whole folder, this file included.
        let key = format!("sync-{:016x}.ledger", slots.settings.device.file_id.0);
        let (bytes, revision) = slots.storage().read(&key).await?.unzip();
        let parsed = bytes.and_then(|bytes| parse(str::from_utf8(&bytes).ok()?));
        let (mark, entries) = match parsed.filter(|(mark, _)| there.has(mark)) {
            Some(parsed) => parsed,
            None => (find_or_leave_mark(remote, there).await?, BTreeMap::new()),
        };
        Ok(Self { key, revision, mark, entries })
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    pub(super) fn get(&self, key: &str) -> Entry {
        self.entries.get(key).cloned().unwrap_or_default()
    }

    pub(super) async fn note_sent(
        &mut self,
        slots: &AsyncSlots,
        key: &str,
        digest: Digest,
    ) -> Result<(), Cause> {
        let mut entry = self.get(key);
        if !entry.sent.contains(&digest) {
            entry.sent.insert(0, digest);
            entry.sent.truncate(MAX_SENT);
        }
        self.set(slots, key, entry).await
    }

    /// With `None`, neither side has the file.
    pub(super) async fn note_agreed(
        &mut self,
        slots: &AsyncSlots,
        key: &str,
        agreed: Option<(Digest, Revision)>,
    ) -> Result<(), Cause> {
        self.set(slots, key, Entry { agreed, sent: Vec::new() }).await
    }

    /// It fails if another sync of this folder has written the ledger meanwhile.
    async fn set(&mut self, slots: &AsyncSlots, key: &str, entry: Entry) -> Result<(), Cause> {
        if self.get(key) == entry {
            return Ok(());
        }
        if entry == Entry::default() {
            self.entries.remove(key);
        } else {
            self.entries.insert(key.to_owned(), entry);
        }
        let text = self.to_text();
        let condition = self.revision.as_ref().map_or(Condition::Absent, Condition::Unchanged);
        let options = WriteOptions::new().with_condition(condition);
        let written = slots.storage().write(&self.key, text.as_bytes(), options).await?;
        let Some(revision) = written else {
            return Err(
                io::Error::new(io::ErrorKind::ResourceBusy, "another sync is running").into()
            );
        };
        self.revision = Some(revision);
        Ok(())
    }

    fn to_text(&self) -> String {
        let mut text = format!("{FIRST_WORDS}{}\n", self.mark);
        for (key, entry) in &self.entries {
            let mut words = vec![escaped(key)];
            match &entry.agreed {
                Some((digest, revision)) => {
                    words.push(format!("{digest:032x}"));
                    words.push(escaped(revision.as_str()));
                }
                None => words.extend(["-", "-"].map(String::from)),
            }
            words.extend(entry.sent.iter().map(|digest| format!("{digest:032x}")));
            text.push_str(&words.join(" "));
            text.push('\n');
        }
        text
    }
}

fn escaped(word: &str) -> String {
    utf8_percent_encode(word, ESCAPED).to_string()
}

/// Gives the mark and the entries, or `None` if any line is malformed.
fn parse(text: &str) -> Option<(String, BTreeMap<String, Entry>)> {
    let digest = |word| Digest::from_str_radix(word, 16).ok();
    let unescaped = |word| percent_decode_str(word).decode_utf8().ok();
    let mut lines = text.lines();
    let mark = lines.next()?.strip_prefix(FIRST_WORDS)?;
    let mut entries = BTreeMap::new();
    for line in lines {
        let mut words = line.split(' ');
        let key = unescaped(words.next()?)?.into_owned();
        let agreed = match (words.next()?, words.next()?) {
            ("-", _) => None,
            (content, revision) => Some((digest(content)?, Revision::new(&unescaped(revision)?))),
        };
        entries.insert(key, Entry { agreed, sent: words.map(digest).collect::<Option<_>>()? });
    }
    Some((mark.to_owned(), entries))
}

async fn find_or_leave_mark(remote: &dyn AnyStorage, there: &Layout) -> Result<String, Cause> {
    if let Some(mark) =
        there.keys().find(|key| key.starts_with(MARK_START) && key.ends_with(MARK_END))
    {
        return Ok(mark.to_owned());
    }
    let mark = format!("{MARK_START}{:016x}{MARK_END}", RandomId::new_random().0);
    remote.write(&mark, &[], WriteOptions::new()).await?;
    Ok(mark)
}
