//! A small game whose clock, worker, disk and hooks do what a test says.

use std::collections::HashSet;
use std::io;
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};
use std::time::Duration;

use futures_lite::future::block_on;
use hecs::{Entity, World};
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::store::{Listed, MemoryStorage, Revision, Storage, WriteOptions};
use pulse_hecs::pulse_core::{Hook, ManagerBuilder, ManualClock, Request, Task, Ticket};
use serde::{Deserialize, Serialize};

/// What the models save.
pub(crate) struct Purse(pub(crate) u32);

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "play.Health")]
pub(crate) struct Health(pub(crate) u32);

/// What one hook of an object's model does, instead of finishing at once.
#[derive(Clone, Copy)]
pub(crate) enum Act {
    Wait,
    Fail,
    Panic,
    Take(Duration),
}

struct Cue(Hook, Act);

/// Lets the hooks of an object reach the test.
#[derive(Clone, Default)]
struct Stage {
    diary: Arc<Mutex<Vec<(SaveId, Hook)>>>,
    clock: ManualClock,
}

fn perform(world: &World, object: Entity, id: SaveId, hook: Hook) -> ModelResult {
    let Ok(stage) = world.get::<&Stage>(object) else { return Ok(Step::Done) };
    stage.diary.lock().unwrap().push((id, hook));
    match world.get::<&Cue>(object).ok().filter(|cue| cue.0 == hook).map(|cue| cue.1) {
        Some(Act::Wait) => return Ok(Step::Pending),
        Some(Act::Fail) => return Err(ModelError::new("the lid is stuck")),
        Some(Act::Panic) => panic!("the lid flew off"),
        Some(Act::Take(time)) => stage.clock.advance(time),
        None => {}
    }
    Ok(Step::Done)
}

macro_rules! model {
    ($name:ident, $class:literal, $priority:literal, $blocking:literal) => {
        #[derive(Default, Serialize, Deserialize, SaveData)]
        #[save(class = $class)]
        pub(crate) struct $name {
            pub(crate) gold: u32,
            /// Saved, but no hook touches it.
            pub(crate) note: String,
            #[serde(skip)]
            pub(crate) patience: Option<Timeout>,
        }

        impl SaveModel for $name {
            type Host = Hecs;
            const PRIORITY: i32 = $priority;
            const BLOCKING: bool = $blocking;

            fn save(&mut self, cx: &mut SaveContext<Hecs>) -> ModelResult {
                self.gold = cx.get::<Purse>()?.0;
                perform(cx.world(), cx.object(), cx.id(), Hook::Save)
            }

            fn load(&mut self, cx: &mut LoadContext<Hecs>) -> ModelResult {
                let step = perform(cx.world(), cx.object(), cx.id(), Hook::Load)?;
                if step == Step::Done {
                    cx.get_mut::<Purse>()?.0 = self.gold;
                }
                Ok(step)
            }

            fn initialize(&mut self, cx: &mut SaveContext<Hecs>) -> Result<(), ModelError> {
                perform(cx.world(), cx.object(), cx.id(), Hook::Initialize).map(drop)
            }

            fn before_save(&mut self, cx: &mut SaveContext<Hecs>) -> ModelResult {
                perform(cx.world(), cx.object(), cx.id(), Hook::BeforeSave)
            }

            fn after_save(&mut self, cx: &mut SaveContext<Hecs>) -> ModelResult {
                perform(cx.world(), cx.object(), cx.id(), Hook::AfterSave)
            }

            fn before_load(&mut self, cx: &mut LoadContext<Hecs>) -> ModelResult {
                perform(cx.world(), cx.object(), cx.id(), Hook::BeforeLoad)
            }

            fn after_load(&mut self, cx: &mut LoadContext<Hecs>) -> ModelResult {
                perform(cx.world(), cx.object(), cx.id(), Hook::AfterLoad)
            }

            fn timeout(&self) -> Timeout {
                self.patience.unwrap_or(Timeout::Default)
            }
        }
    };
}

model!(Coffer, "play.Coffer", 0, false);
model!(Urn, "play.Urn", 5, false);
model!(Vault, "play.Vault", 9, true);

/// A static model that is its own state.
#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "play.Quests")]
pub(crate) struct Quests {
    pub(crate) stage: u32,
}

impl SaveModel for Quests {
    type Host = Hecs;

    fn initialize(&mut self, _: &mut SaveContext<Hecs>) -> Result<(), ModelError> {
        self.stage = 1;
        Ok(())
    }

    fn save(&mut self, _: &mut SaveContext<Hecs>) -> ModelResult {
        Ok(Step::Done)
    }

    fn load(&mut self, _: &mut LoadContext<Hecs>) -> ModelResult {
        Ok(Step::Done)
    }
}

/// A factory with this name, which gives this class to the objects that it likes.
pub(crate) struct Gives(
    pub(crate) &'static str,
    pub(crate) ModelClass<Hecs>,
    pub(crate) fn(&FactoryContext<Hecs>) -> bool,
);

impl ModelFactory for Gives {
    type Host = Hecs;

    fn name(&self) -> &str {
        self.0
    }

    fn classes(&self) -> Vec<ModelClass<Hecs>> {
        vec![self.1]
    }

    fn choose(&self, cx: &FactoryContext<Hecs>) -> Option<ModelClass<Hecs>> {
        self.2(cx).then_some(self.1)
    }
}

type Interlude = Box<dyn FnOnce() -> io::Result<()> + Send>;

/// Storage in memory that can fail or stall.
#[derive(Clone, Default)]
pub(crate) struct Disk {
    files: Arc<MemoryStorage>,
    before_write: Arc<Mutex<Option<Interlude>>>,
    users: Arc<Mutex<HashSet<ThreadId>>>,
    /// The files that have been read as a whole.
    pub(crate) reads: Arc<Mutex<Vec<String>>>,
}

impl Disk {
    /// The threads that have used it since the last call.
    pub(crate) fn take_users(&self) -> HashSet<ThreadId> {
        std::mem::take(&mut self.users.lock().unwrap())
    }

    fn used_files(&self) -> &MemoryStorage {
        self.users.lock().unwrap().insert(thread::current().id());
        &self.files
    }

    pub(crate) fn before_next_write(&self, run: impl FnOnce() -> io::Result<()> + Send + 'static) {
        *self.before_write.lock().unwrap() = Some(Box::new(run));
    }

    pub(crate) fn bytes(&self, file: &str) -> Option<Vec<u8>> {
        block_on(self.read(file)).unwrap().map(|(bytes, _)| bytes)
    }

    pub(crate) fn put(&self, file: &str, bytes: &[u8]) {
        block_on(self.files.write(file, bytes, WriteOptions::new())).unwrap();
    }
}

impl Storage for Disk {
    async fn list(&self) -> io::Result<Vec<Listed>> {
        self.used_files().list().await
    }

    async fn read(&self, key: &str) -> io::Result<Option<(Vec<u8>, Revision)>> {
        self.reads.lock().unwrap().push(key.to_owned());
        self.used_files().read(key).await
    }

    async fn peek(&self, key: &str, len: usize) -> io::Result<Option<(Vec<u8>, u64)>> {
        self.used_files().peek(key, len).await
    }

    async fn write(
        &self,
        key: &str,
        bytes: &[u8],
        how: WriteOptions<'_>,
    ) -> io::Result<Option<Revision>> {
        let interlude = self.before_write.lock().unwrap().take();
        interlude.map_or(Ok(()), |run| run())?;
        self.used_files().write(key, bytes, how).await
    }

    async fn delete(&self, key: &str) -> io::Result<()> {
        self.used_files().delete(key).await
    }

    fn subfolder(&self, name: &str) -> Self {
        Self { files: Arc::new(self.files.subfolder(name)), ..self.clone() }
    }
}

pub(crate) struct Game {
    pub(crate) world: World,
    pub(crate) manager: SaveManager<Hecs>,
    pub(crate) disk: Disk,
    /// What the worker has been given and has not run.
    pub(crate) tasks: Arc<Mutex<Vec<Task>>>,
    stage: Stage,
}

pub(crate) fn id(name: &str) -> SaveId {
    SaveId::from_name(name)
}

pub(crate) fn problems(report: &Report) -> Vec<ProblemKind> {
    report.problems().iter().map(|problem| problem.kind()).collect()
}

#[track_caller]
pub(crate) fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in: {text}"));
}

/// Gives each load one small step a tick.
pub(crate) fn step_by_step(builder: ManagerBuilder<Hecs>) -> ManagerBuilder<Hecs> {
    builder.frame_budget(Some(Duration::ZERO))
}

impl Game {
    pub(crate) fn new() -> Self {
        Self::with(|builder| builder)
    }

    pub(crate) fn with(more: impl FnOnce(ManagerBuilder<Hecs>) -> ManagerBuilder<Hecs>) -> Self {
        Self::on(Disk::default(), more)
    }

    /// The next run of the game: the same disk, a new manager and an empty world.
    pub(crate) fn restart(&self) -> Self {
        Self::on(self.disk.clone(), |builder| builder)
    }

    pub(crate) fn on(
        disk: Disk,
        more: impl FnOnce(ManagerBuilder<Hecs>) -> ManagerBuilder<Hecs>,
    ) -> Self {
        let (stage, tasks) = (Stage::default(), Arc::<Mutex<Vec<Task>>>::default());
        let queue = tasks.clone();
        let builder = SaveManager::builder()
            .without_linked()
            .slots(Slots::new(disk.clone()))
            .clock(stage.clock.clone())
            .worker(move |task| queue.lock().unwrap().push(task))
            .factory(Gives("purses", ModelClass::of::<Coffer>(), |cx| cx.has::<Purse>()))
            .model::<Urn>()
            .model::<Vault>()
            .part::<Health>()
            .static_model::<Quests>("quests")
            .spawner("sack", |world, saveable| Ok(world.spawn((saveable, Purse(0)))));
        Self { world: World::new(), manager: more(builder).build().unwrap(), disk, tasks, stage }
    }

    pub(crate) fn chest(&mut self, name: &str, gold: u32) -> Entity {
        self.place(Saveable::named(name), gold)
    }

    pub(crate) fn place(&mut self, saveable: Saveable, gold: u32) -> Entity {
        self.world.spawn((saveable, Purse(gold), self.stage.clone()))
    }

    /// Builds the scope `cave`, and returns its chest, which is named `hoard`.
    pub(crate) fn cave(&mut self, gold: u32) -> Entity {
        self.world.spawn((Saveable::scope_root("cave"),));
        self.place(Saveable::named("hoard").in_scope("cave"), gold)
    }

    pub(crate) fn gold(&self, object: Entity) -> u32 {
        self.world.get::<&Purse>(object).unwrap().0
    }

    pub(crate) fn set_gold(&mut self, object: Entity, gold: u32) {
        self.world.get::<&mut Purse>(object).unwrap().0 = gold;
    }

    pub(crate) fn quest(&mut self) -> &mut u32 {
        &mut self.manager.static_model_mut::<Quests>("quests").unwrap().stage
    }

    pub(crate) fn model(&mut self, object: Entity) -> &mut Coffer {
        self.manager.get_or_create_model(&self.world, object).unwrap()
    }

    pub(crate) fn cue(&mut self, object: Entity, hook: Hook, act: Act) {
        self.world.insert_one(object, Cue(hook, act)).unwrap();
    }

    pub(crate) fn release(&mut self, object: Entity) {
        self.world.remove_one::<Cue>(object).unwrap();
    }

    /// The hooks that have run since the last call.
    pub(crate) fn diary(&self) -> Vec<(SaveId, Hook)> {
        std::mem::take(&mut self.stage.diary.lock().unwrap())
    }

    /// The objects for which this hook has run since the last look at the diary.
    pub(crate) fn calls(&self, hook: Hook) -> Vec<SaveId> {
        self.diary().into_iter().filter(|call| call.1 == hook).map(|call| call.0).collect()
    }

    pub(crate) fn pass(&self, seconds: u64) {
        self.stage.clock.advance(Duration::from_secs(seconds));
    }

    pub(crate) fn run(&mut self, request: impl Into<Request>) -> Result<Report, SaveError> {
        self.manager.run(&mut self.world, request).into_result()
    }

    #[track_caller]
    pub(crate) fn save(&mut self, slot: &str) -> Report {
        self.run(Save::slot(slot)).unwrap()
    }

    #[track_caller]
    pub(crate) fn load(&mut self, slot: &str) -> Report {
        self.run(Load::slot(slot)).unwrap()
    }

    pub(crate) fn read(&self, slot: &str) -> SaveGame {
        Slots::new(self.disk.clone()).read(slot).unwrap().unwrap()
    }

    /// The gold that a slot holds for the chest of this name.
    pub(crate) fn saved_gold(&self, slot: &str, name: &str) -> Option<u32> {
        let save = self.read(slot);
        Some(save.objects().get(id(name))?.model()?.decode::<Coffer>(save.limits()).unwrap().gold)
    }

    /// A tick in which the worker gets nothing done.
    pub(crate) fn tick(&mut self) -> Vec<Finished> {
        self.manager.tick(&mut self.world)
    }

    /// Lets the worker catch up.
    pub(crate) fn run_tasks(&self) {
        let tasks = std::mem::take(&mut *self.tasks.lock().unwrap());
        tasks.into_iter().for_each(Task::run);
    }

    /// Lets the worker catch up, and ticks.
    pub(crate) fn frame(&mut self) -> Vec<Finished> {
        self.run_tasks();
        self.tick()
    }

    /// Runs some frames, and returns all that ends in them.
    pub(crate) fn frames(&mut self, frames: usize) -> Vec<Finished> {
        (0..frames).flat_map(|_| self.frame()).collect()
    }

    /// Runs frames in which nothing may end.
    #[track_caller]
    pub(crate) fn wait(&mut self, frames: usize) {
        for _ in 0..frames {
            let ended = self.frame();
            assert!(ended.is_empty(), "{ended:?}");
        }
    }

    #[track_caller]
    pub(crate) fn end_of(&mut self, ticket: Ticket) -> Result<Report, SaveError> {
        let mut ended = (0..1000).flat_map(|_| self.frame());
        ended.find(|it| it.ticket() == Some(ticket)).expect("it never ends").into_result()
    }
}
