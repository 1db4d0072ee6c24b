//! The order of hooks, their failures, and waiting for them.

use std::time::Duration;

use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::{Hook, Request};

use crate::game::*;

const SAVING: [Hook; 3] = [Hook::BeforeSave, Hook::Save, Hook::AfterSave];
const LOADING: [Hook; 3] = [Hook::BeforeLoad, Hook::Load, Hook::AfterLoad];

/// A second run with one chest, whose hook is cued, and the request that reaches that hook. The
/// slot `a` has 1 gold for the chest, and the world has 2.
fn cued(hook: Hook, act: Act) -> (Game, hecs::Entity, Request) {
    let mut game = Game::new();
    game.chest("chest", 1);
    game.save("a");
    let mut game = game.restart();
    let chest = game.chest("chest", 2);
    game.cue(chest, hook, act);
    let loads = LOADING.contains(&hook);
    (game, chest, if loads { Load::slot("a").into() } else { Save::slot("a").into() })
}

#[test]
fn hooks_run_in_order_and_a_load_ends_one_for_all_models_before_the_next() {
    let mut game = Game::new();
    game.chest("low", 0);
    game.place(Saveable::named("high").with_model::<Urn>(), 0);
    game.save("a");
    let of_low = game.diary().into_iter().filter(|call| call.0 == id("low")).map(|call| call.1);
    assert!(of_low.eq([Hook::Initialize].into_iter().chain(SAVING)));

    game.load("a");
    assert_eq!(game.diary(), LOADING.map(|hook| [(id("high"), hook), (id("low"), hook)]).concat());
}

#[test]
fn any_hook_can_fail_or_panic_and_the_error_has_object_class_and_phase() {
    for hook in [Hook::Initialize].into_iter().chain(SAVING).chain(LOADING) {
        for (act, kind) in [(Act::Fail, SaveErrorKind::Hook), (Act::Panic, SaveErrorKind::Panicked)]
        {
            let (mut game, chest, request) = cued(hook, act);
            let ticket = game.manager.start(request.clone());
            let error = game.end_of(ticket).unwrap_err();
            assert_eq!((error.kind(), error.hook()), (kind, Some(hook)));
            assert_eq!(error.object(), Some(id("chest")));
            assert_eq!(error.class().unwrap().as_str(), "play.Coffer");
            assert_says(error, &["the lid", &format!("`{hook}`"), &id("chest").to_string()]);
            assert_eq!(
                (game.saved_gold("a", "chest"), game.manager.status()),
                (Some(1), Status::Idle)
            );

            game.release(chest);
            game.run(request).unwrap();
            assert_eq!(game.saved_gold("a", "chest"), Some(game.gold(chest)));
        }
    }
}

#[test]
fn a_pending_hook_is_polled_once_a_tick_until_it_is_done() {
    for hook in SAVING.into_iter().chain(LOADING) {
        let (mut game, chest, request) = cued(hook, Act::Wait);
        let ticket = game.manager.start(request);
        game.wait(3);
        game.diary();
        game.wait(4);
        assert_eq!(game.diary(), [(id("chest"), hook); 4]);
        game.release(chest);
        game.end_of(ticket).unwrap();
        assert_eq!(game.saved_gold("a", "chest"), Some(game.gold(chest)));
    }
}

#[test]
fn only_a_pending_model_is_read_after_the_first_tick_of_a_save() {
    let (mut game, chest, request) = cued(Hook::Save, Act::Wait);
    let pocket = game.chest("pocket", 5);
    let ticket = game.manager.start(request);
    game.wait(1);
    game.set_gold(chest, 20);
    game.set_gold(pocket, 50);
    game.release(chest);
    game.end_of(ticket).unwrap();
    assert_eq!(["chest", "pocket"].map(|name| game.saved_gold("a", name)), [Some(20), Some(5)]);
}

#[test]
fn a_blocking_model_finishes_before_the_next_starts_and_another_does_not() {
    let mut game = Game::new();
    game.chest("coffer", 0);
    let urn = game.place(Saveable::named("urn").with_model::<Urn>(), 0);
    let vault = game.place(Saveable::named("vault").with_model::<Vault>(), 0);
    game.save("a");
    game.cue(vault, Hook::Load, Act::Wait);
    game.cue(urn, Hook::Load, Act::Wait);

    let ticket = game.manager.start(Load::slot("a"));
    game.wait(3);
    assert_eq!(game.calls(Hook::Load), [id("vault"); 2]);
    game.release(vault);
    game.wait(1);
    assert_eq!(game.calls(Hook::Load), ["vault", "urn", "coffer"].map(id));
    game.release(urn);
    game.end_of(ticket).unwrap();
}

#[test]
fn a_timeout_is_the_models_own_or_else_the_setting_and_names_the_model() {
    let after = |seconds| Timeout::After(Duration::from_secs(seconds));
    for (own, setting, seconds) in [
        (Timeout::Default, Some(60), Some(60)),
        (Timeout::Default, Some(5), Some(5)),
        (Timeout::Default, None, None),
        (after(3), Some(60), Some(3)),
        (after(90), Some(60), Some(90)),
        (after(3), None, Some(3)),
        (Timeout::Never, Some(60), None),
    ] {
        for hook in [Hook::Save, Hook::Load] {
            let (mut game, chest, request) = cued(hook, Act::Wait);
            let mut settings = Settings::default();
            settings.set_default_process_timeout(setting.map(Duration::from_secs)).unwrap();
            game.manager.set_settings(settings).unwrap();
            game.model(chest).patience = Some(own);
            game.manager.start(request);
            game.wait(2);

            // Only the manager's clock moves, as in a paused game.
            let end = (1..200).find_map(|second| {
                game.pass(1);
                // A failed load ends once the worker has set its slot aside.
                let ended = game.frame().pop().or_else(|| game.frame().pop());
                Some((second, ended?.into_result().unwrap_err()))
            });
            assert_eq!(end.as_ref().map(|end| end.0), seconds);
            if let Some((_, error)) = end {
                assert_eq!((error.kind(), error.hook()), (SaveErrorKind::Timeout, Some(hook)));
                assert_says(error, &["play.Coffer", &id("chest").to_string()]);
            }
        }
    }
}

#[test]
fn a_machines_sleep_does_not_use_up_a_timeout() {
    let (mut game, _, request) = cued(Hook::Save, Act::Wait);
    game.manager.start(request);
    game.wait(1);
    for seconds in [50, 8 * 3600, 9] {
        game.pass(seconds);
        game.wait(1);
    }
    game.pass(1);
    assert_eq!(game.frame()[0].error().unwrap().kind(), SaveErrorKind::Timeout);
}

#[test]
fn a_model_that_waits_in_a_blocking_call_is_an_error_and_not_a_freeze() {
    for hook in [Hook::Save, Hook::Load] {
        let (mut game, _, request) = cued(hook, Act::Wait);
        let error = game.run(request.clone()).unwrap_err();
        assert_eq!((error.kind(), error.object()), (SaveErrorKind::WouldWait, Some(id("chest"))));
        assert_says(error, &["play.Coffer", "tick"]);

        let ticket = game.manager.start(request);
        assert_eq!(game.run(Save::slot("b")).unwrap_err().kind(), SaveErrorKind::Busy);
        let ended = game.manager.finish(&mut game.world).remove(0);
        assert_eq!(ended.ticket(), Some(ticket));
        match ended.into_result() {
            Ok(report) => {
                assert_eq!((hook, problems(&report)), (Hook::Save, vec![ProblemKind::Timeout]))
            }
            Err(error) => assert_eq!((hook, error.kind()), (Hook::Load, SaveErrorKind::WouldWait)),
        }
    }
}

#[test]
fn a_latecomer_whose_hook_waits_keeps_its_record_in_a_save_made_meanwhile() {
    let mut game = Game::new();
    game.chest("chest", 1);
    game.save("a");
    let mut game = game.restart();
    game.load("a");
    let chest = game.chest("chest", 0);
    game.cue(chest, Hook::Load, Act::Wait);
    game.wait(2);
    assert_eq!(problems(&game.save("b")), [ProblemKind::NotReset]);
    assert_eq!(game.saved_gold("b", "chest"), Some(1));
    game.release(chest);
    game.tick();
    assert_eq!((game.gold(chest), game.manager.waiting_records()), (1, 0));
}

#[test]
fn a_pending_model_costs_a_vanishing_scope_only_its_own_object() {
    let mut game = Game::new();
    let hoard = game.cave(1);
    let stuck = game.place(Saveable::named("stuck").in_scope("cave"), 1);
    game.save("a");
    [hoard, stuck].into_iter().for_each(|it| game.set_gold(it, 2));
    game.cue(stuck, Hook::Save, Act::Wait);
    let error = game.manager.leave_scope(&mut game.world, "cave").unwrap_err();
    assert_says(error, &["a scope is captured at once"]);

    for object in game.manager.objects_in_scope(&game.world, Some(&"cave".into())) {
        game.manager.before_despawn(&game.world, object);
    }
    game.world.clear();
    let ended = game.tick();
    assert_says(ended[0].report(), &["is pending"]);
    game.save("a");
    assert_eq!(["hoard", "stuck"].map(|it| game.saved_gold("a", it)), [Some(2), Some(1)]);
}
