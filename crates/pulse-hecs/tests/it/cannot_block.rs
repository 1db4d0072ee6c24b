//! A manager on a storage like a browser's, which answers only between frames.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::task::Poll;

use futures_lite::future::poll_fn;
use hecs::{Entity, World};
use pulse_core::store::{Listed, MemoryStorage, Revision, Storage, WriteOptions};
use pulse_core::{Request, StoreErrorKind, Task};
use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default)]
struct Page {
    files: MemoryStorage,
    frame: Arc<AtomicU64>,
}

impl Page {
    /// Nothing wakes the caller, so a thread that waited for this would hang.
    async fn next_frame(&self) {
        let asked_in = self.frame.load(Ordering::Relaxed);
        let has_come = || self.frame.load(Ordering::Relaxed) > asked_in;
        poll_fn(|_| if has_come() { Poll::Ready(()) } else { Poll::Pending }).await;
    }

    fn end_frame(&self) {
        self.frame.fetch_add(1, Ordering::Relaxed);
    }

    fn saved_gold(&self, slot: &str) -> u32 {
        let mut game = Game::new(Slots::new(self.files.clone()), drop);
        game.manager.load_slot(&mut game.world, slot).unwrap();
        game.gold()
    }
}

impl Storage for Page {
    async fn list(&self) -> io::Result<Vec<Listed>> {
        self.next_frame().await;
        self.files.list().await
    }

    async fn read(&self, key: &str) -> io::Result<Option<(Vec<u8>, Revision)>> {
        self.next_frame().await;
        self.files.read(key).await
    }

    async fn peek(&self, key: &str, len: usize) -> io::Result<Option<(Vec<u8>, u64)>> {
        self.next_frame().await;
        self.files.peek(key, len).await
    }

    async fn write(
        &self,
        key: &str,
        bytes: &[u8],
        options: WriteOptions<'_>,
    ) -> io::Result<Option<Revision>> {
        self.next_frame().await;
        self.files.write(key, bytes, options).await
    }

    async fn delete(&self, key: &str) -> io::Result<()> {
        self.next_frame().await;
        self.files.delete(key).await
    }

    fn subfolder(&self, name: &str) -> Self {
        Self { files: self.files.subfolder(name), frame: self.frame.clone() }
    }

    fn can_block(&self) -> bool {
        false
    }
}

#[derive(Clone, Serialize, Deserialize, SaveData)]
#[save(class = "test.page.Gold")]
struct Gold(u32);

struct Game {
    manager: SaveManager<Hecs>,
    world: World,
    player: Entity,
}

impl Game {
    fn new(slots: Slots, worker: impl pulse_core::Worker) -> Self {
        let mut world = World::new();
        let player = world.spawn((Saveable::named("player"), Gold(0)));
        let builder = SaveManager::builder().without_linked().slots(slots).worker(worker);
        Self { manager: builder.part::<Gold>().build().unwrap(), world, player }
    }

    fn gold(&self) -> u32 {
        self.world.get::<&Gold>(self.player).unwrap().0
    }

    fn set_gold(&mut self, gold: u32) {
        self.world.get::<&mut Gold>(self.player).unwrap().0 = gold;
    }

    fn play_until_done(&mut self, page: &Page, request: impl Into<Request>) -> Finished {
        let ticket = Some(self.manager.start(request));
        for _ in 0..1000 {
            page.end_frame();
            let mut ended = self.manager.tick(&mut self.world).into_iter();
            if let Some(finished) = ended.find(|it| it.ticket() == ticket) {
                return finished;
            }
        }
        panic!("the request does not end");
    }
}

#[test]
fn ticks_see_a_request_through_whoever_has_begun_its_task() {
    let workers: [fn(Task); 2] = [drop, Task::run];
    for worker in workers {
        let page = Page::default();
        let mut game = Game::new(Slots::new(page.clone()), worker);
        game.set_gold(5);
        game.play_until_done(&page, Save::autosave("Auto", 2)).into_result().unwrap();
        assert_eq!(page.saved_gold("Auto1"), 5);
        game.set_gold(6);
        game.play_until_done(&page, Load::latest()).into_result().unwrap();
        assert_eq!(game.gold(), 5);
    }
}

#[test]
fn a_blocking_call_is_refused_and_never_hangs() {
    let page = Page::default();
    let mut game = Game::new(Slots::new(page.clone()), drop);
    let error = game.manager.save_slot(&mut game.world, "A").unwrap_err();
    assert_eq!(error.kind(), SaveErrorKind::Store(StoreErrorKind::WouldBlock));
    let in_memory = game.manager.save_game(&mut game.world).unwrap();

    // It would have to wait for the save before it, which goes on.
    game.set_gold(3);
    game.manager.start(Save::slot("B"));
    let error = game.manager.load_game(&mut game.world, &in_memory).unwrap_err();
    assert_eq!(error.kind(), SaveErrorKind::Busy);
    game.play_until_done(&page, Save::memory()).into_result().unwrap();
    assert_eq!(page.saved_gold("B"), 3);
    assert!(Slots::new(page.files).read("A").unwrap().is_none());
}

#[test]
fn saves_that_finish_cannot_wait_for_are_all_with_the_worker_and_keep_their_order() {
    let page = Page::default();
    let tasks = Arc::new(Mutex::new(Vec::new()));
    let held = tasks.clone();
    let mut game = Game::new(Slots::new(page.clone()), move |task| held.lock().unwrap().push(task));
    for gold in 1..=3 {
        game.set_gold(gold);
        game.manager.start(Save::slot("A"));
        assert!(game.manager.finish(&mut game.world).is_empty());
    }
    assert_eq!(tasks.lock().unwrap().len(), 3);

    // The last gets a head start.
    for task in tasks.lock().unwrap().drain(..).rev() {
        task.run();
    }
    for _ in 0..100 {
        page.end_frame();
        game.manager.tick(&mut game.world);
    }
    assert_eq!(game.manager.status(), Status::Idle);
    assert_eq!(page.saved_gold("A"), 3);
}

#[test]
fn a_savers_new_game_waits_behind_the_last_save_of_the_old_one() {
    let page = Page::default();
    let builder = Saver::<Gold>::builder(Slots::new(page.clone())).without_linked();
    let mut saver = builder.worker(drop).build_saver().unwrap();
    let old = saver.playthrough();
    saver.autosave(Gold(9));
    saver.new_game();
    while saver.status() != Status::Idle {
        page.end_frame();
        assert!(saver.tick().iter().all(|ended| ended.error().is_none()));
    }
    assert_ne!(saver.playthrough(), old);
    let saved = Slots::new(page.files).read_latest().unwrap().unwrap().into_game();
    assert_eq!(saved.metadata().lineage.as_ref().map(|it| it.playthrough), Some(old));
}
