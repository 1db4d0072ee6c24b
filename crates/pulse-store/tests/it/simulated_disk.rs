//! A disk that promises no more than POSIX does, and can fail or stop at any operation.
//!
//! A file's content survives a power cut only once the file is synced, and a change to a folder
//! only once that folder is. Of the changes not synced, any subset may have reached the disk.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use pulse_store::__disk::{Disk, NewFile};

/// Writes are accepted in pieces, so that a fault can fall in the middle of a file.
const WRITE_LEN: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    CreateFolder,
    SyncFolder,
    List,
    Open,
    Create,
    Write,
    SyncFile,
    Link,
    Rename,
    Remove,
    Lock,
}

/// Given an operation and its number, the error that it fails with.
type Fault = Arc<dyn Fn(Op, usize) -> Option<ErrorKind> + Send + Sync>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Node {
    Folder,
    File(usize),
}

type Names = BTreeMap<PathBuf, Node>;

/// One atomic change of a folder: a rename both removes a name and sets one.
#[derive(Clone)]
struct Change {
    removes: Option<PathBuf>,
    sets: Option<(PathBuf, Node)>,
}

impl Change {
    fn apply(&self, names: &mut Names) {
        if let Some(path) = &self.removes {
            names.remove(path);
        }
        names.extend(self.sets.clone());
    }

    fn folder(&self) -> Option<&Path> {
        self.removes.as_ref().or(self.sets.as_ref().map(|(path, _)| path))?.parent()
    }
}

#[derive(Clone, Default)]
struct Content {
    bytes: Vec<u8>,
    synced: bool,
}

/// What can become of content that was not synced.
type Fate = fn(&[u8]) -> Vec<u8>;

const FATES: [Fate; 5] = [
    |bytes| bytes.to_vec(),
    |_| Vec::new(),
    |bytes| vec![0; bytes.len()],
    |bytes| bytes[..bytes.len() / 2].to_vec(),
    |bytes| [&vec![0; bytes.len() / 2], &bytes[bytes.len() / 2..]].concat(),
];

#[derive(Clone, Default)]
struct State {
    names: Names,
    durable_names: Names,
    unsynced: Vec<Change>,
    files: Vec<Content>,
    fault: Option<Fault>,
    held: Vec<Node>,
    skipped: Option<Op>,
    log: Vec<Op>,
    paused: Duration,
}

impl State {
    fn change(&mut self, removes: Option<&Path>, sets: Option<(&Path, Node)>) {
        let sets = sets.map(|(path, node)| (path.to_owned(), node));
        let change = Change { removes: removes.map(Path::to_owned), sets };
        change.apply(&mut self.names);
        self.unsynced.push(change);
    }

    fn node(&self, path: &Path) -> io::Result<Node> {
        let root = path.parent().is_none().then_some(Node::Folder);
        root.or(self.names.get(path).copied()).ok_or(ErrorKind::NotFound.into())
    }

    fn add(&mut self, path: &Path, node: Node) -> io::Result<()> {
        self.node(path.parent().unwrap())?;
        if self.names.contains_key(path) {
            return Err(ErrorKind::AlreadyExists.into());
        }
        self.change(None, Some((path, node)));
        Ok(())
    }
}

#[derive(Clone, Default)]
pub(crate) struct SimulatedDisk(Arc<Mutex<State>>);

impl SimulatedDisk {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    fn begin(&self, op: Op) -> io::Result<MutexGuard<'_, State>> {
        let mut state = self.state();
        let number = state.log.len();
        state.log.push(op);
        match state.fault.as_ref().and_then(|fault| fault(op, number)) {
            Some(kind) => Err(kind.into()),
            None => Ok(state),
        }
    }

    /// Sets which operations fail, and counts them from zero again.
    pub(crate) fn fail(
        &self,
        fault: impl Fn(Op, usize) -> Option<ErrorKind> + Send + Sync + 'static,
    ) {
        let mut state = self.state();
        state.fault = Some(Arc::new(fault));
        state.log.clear();
    }

    /// Makes the file that is now at `path` refuse to open, under any name.
    pub(crate) fn hold_file(&self, path: &str) {
        let mut state = self.state();
        let node = state.node(Path::new(path)).unwrap();
        state.held.push(node);
    }

    pub(crate) fn release_files(&self) {
        self.state().held.clear();
    }

    /// Makes one kind of sync do nothing, as if its call had been removed from the write path.
    pub(crate) fn skip(&self, sync: Op) {
        self.state().skipped = Some(sync);
    }

    pub(crate) fn log(&self) -> Vec<Op> {
        self.state().log.clone()
    }

    pub(crate) fn paused(&self) -> Duration {
        self.state().paused
    }

    /// The disk as a new process finds it when the machine kept running.
    pub(crate) fn after_kill(&self) -> Self {
        Self(Arc::new(Mutex::new(State { fault: None, ..self.state().clone() })))
    }

    /// Every distinct disk that could come back if the power failed now.
    pub(crate) fn after_power_cut(&self) -> Vec<Self> {
        let state = self.state();
        assert!(state.unsynced.len() <= 16, "too many unsynced changes to try every subset");
        let mut outcomes = BTreeSet::new();
        for subset in 0..1_u32 << state.unsynced.len() {
            let mut names = state.durable_names.clone();
            for (bit, change) in state.unsynced.iter().enumerate() {
                if subset >> bit & 1 == 1 {
                    change.apply(&mut names);
                }
            }
            let named = names.clone();
            names.retain(|path, _| {
                path.ancestors().all(|up| up.parent().is_none() || named.contains_key(up))
            });
            for fate in FATES {
                let mut files = vec![Vec::new(); state.files.len()];
                for node in names.values() {
                    if let &Node::File(index) = node {
                        let Content { bytes, synced } = &state.files[index];
                        files[index] = if *synced { bytes.clone() } else { fate(bytes) };
                    }
                }
                outcomes.insert((names.clone(), files));
            }
        }
        let boot = |(names, files): (Names, Vec<Vec<u8>>)| {
            let files = files.into_iter().map(|bytes| Content { bytes, synced: true }).collect();
            let state = State { durable_names: names.clone(), names, files, ..State::default() };
            Self(Arc::new(Mutex::new(state)))
        };
        outcomes.into_iter().map(boot).collect()
    }
}

impl Disk for SimulatedDisk {
    fn create_folder(&self, path: &Path) -> io::Result<()> {
        let mut state = self.begin(Op::CreateFolder)?;
        let missing: Vec<_> = path.ancestors().filter(|up| state.node(up).is_err()).collect();
        missing.into_iter().rev().try_for_each(|folder| state.add(folder, Node::Folder))
    }

    fn sync_folder(&self, path: &Path) -> io::Result<()> {
        let state = &mut *self.begin(Op::SyncFolder)?;
        state.node(path)?;
        if state.skipped != Some(Op::SyncFolder) {
            for change in state.unsynced.extract_if(.., |change| change.folder() == Some(path)) {
                change.apply(&mut state.durable_names);
            }
        }
        Ok(())
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        let state = self.begin(Op::List)?;
        state.node(path)?;
        let inside = state.names.keys().filter(|name| name.parent() == Some(path));
        Ok(inside.map(|name| name.file_name().unwrap().to_str().unwrap().to_owned()).collect())
    }

    fn open(&self, path: &Path) -> io::Result<(Box<dyn Read>, u64)> {
        let state = self.begin(Op::Open)?;
        let Node::File(index) = state.node(path)? else {
            return Err(ErrorKind::IsADirectory.into());
        };
        if state.held.contains(&Node::File(index)) {
            return Err(ErrorKind::PermissionDenied.into());
        }
        let bytes = &state.files[index].bytes;
        Ok((Box::new(Cursor::new(bytes.clone())), bytes.len() as u64))
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn NewFile>> {
        let mut state = self.begin(Op::Create)?;
        let index = state.files.len();
        state.add(path, Node::File(index))?;
        state.files.push(Content::default());
        Ok(Box::new(SimulatedFile { disk: self.clone(), index }))
    }

    fn link(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut state = self.begin(Op::Link)?;
        let node = state.node(from)?;
        state.add(to, node)
    }

    fn read_link(&self, _: &Path) -> io::Result<Option<PathBuf>> {
        Ok(None)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut state = self.begin(Op::Rename)?;
        let node = state.node(from)?;
        if state.names.get(to) != Some(&node) {
            state.change(Some(from), Some((to, node)));
        }
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let mut state = self.begin(Op::Remove)?;
        state.node(path)?;
        state.change(Some(path), None);
        Ok(())
    }

    fn try_lock(&self, path: &Path) -> io::Result<Box<dyn Any + Send>> {
        self.begin(Op::Lock)?.node(path)?;
        Ok(Box::new(()))
    }

    fn pause(&self, duration: Duration) {
        self.state().paused += duration;
    }
}

struct SimulatedFile {
    disk: SimulatedDisk,
    index: usize,
}

impl Write for SimulatedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let file = &mut self.disk.begin(Op::Write)?.files[self.index];
        let len = bytes.len().min(WRITE_LEN);
        file.bytes.extend(&bytes[..len]);
        file.synced = false;
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl NewFile for SimulatedFile {
    fn sync(&mut self) -> io::Result<()> {
        let mut state = self.disk.begin(Op::SyncFile)?;
        state.files[self.index].synced = state.skipped != Some(Op::SyncFile);
        Ok(())
    }
}
