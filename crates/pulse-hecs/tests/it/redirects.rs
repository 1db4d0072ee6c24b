//! Redirecting and discarding kinds, scopes, tags, keys and objects.

use hecs::{Entity, World};
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::SettingsFile;

use crate::release::{Builder, Release, builder, class, static_class, with_spawner};

class!(Gold(u32) = "names.Gold" v 1);
class!(Guards(Entity) = "names.Guards" v 1);
class!(Remembers(SaveId) = "names.Remembers" v 1);
static_class!(Quests = "names.Quests");

/// The names that one release has for everything.
struct Names {
    kind: &'static str,
    scope: &'static str,
    tag: &'static str,
    key: &'static str,
    chest: &'static str,
    coin: &'static str,
}

const OLD: Names =
    Names { kind: "wolf", scope: "cave", tag: "iron", key: "log", chest: "box", coin: "penny" };
const NEW: Names = Names {
    kind: "hound",
    scope: "mine",
    tag: "steel",
    key: "quests",
    chest: "chest",
    coin: "coin",
};

impl Names {
    fn start(&self, builder: Builder) -> Release {
        let builder = with_spawner(builder, self.kind).static_model::<Quests>(self.key);
        let builder = builder.part::<Gold>().part::<Remembers>().part::<Guards>();
        let builder = builder.references::<Guards>(|it, visit| visit(&mut it.0));
        Release::start(builder, |world: &mut World| {
            world.spawn((Saveable::scope_root(self.scope), Gold(0)));
            let chest = Saveable::named(self.chest).in_scope(self.scope).with_tag(self.tag);
            world.spawn((chest.inner("lid"), Gold(0)));
            world.spawn((chest, Gold(0), Pose::IDENTITY));
            world.spawn((Saveable::named(self.coin),));
            world.spawn((Saveable::named("player"), Pose::IDENTITY));
        })
    }
}

fn played() -> SaveGame {
    let mut game = OLD.start(builder());
    let chest = game.entity("box");
    game.set("box", Gold(900));
    game.set("box", game.get::<Saveable>("box").unwrap().with_tag("opened"));
    for id in [SaveId::from_name("box").child("lid"), SaveId::of_scope_root("cave")] {
        game.world.insert_one(game.find(id).unwrap(), Gold(3)).unwrap();
    }
    let guard = Saveable::spawned(SaveId::from_name("guard"), "wolf").in_scope("cave");
    game.world.spawn((guard, Guards(chest), Remembers(SaveId::from_name("box"))));
    let player = game.entity("player");
    pulse_scene::set_parent(&mut game.world, player, Some(chest)).unwrap();
    game.world.despawn(game.entity("penny")).unwrap();
    *game.manager.static_model_mut("log").unwrap() = Quests(4);
    game.save()
}

#[track_caller]
fn assert_whole(mut game: Release) {
    let mut save = played();
    for _ in 0..2 {
        game.load(&save);
        let chest = game.entity("chest");
        assert_eq!(game.get("chest"), Some(Gold(900)));
        let saveable = game.get::<Saveable>("chest").unwrap();
        assert!(saveable.has_tag("steel") && saveable.has_tag("opened"));
        for id in [SaveId::from_name("chest").child("lid"), SaveId::of_scope_root("mine")] {
            assert_eq!(*game.world.get::<&Gold>(game.find(id).unwrap()).unwrap(), Gold(3));
        }
        let guard = game.get::<Saveable>("guard").unwrap();
        assert_eq!(
            (guard.kind().unwrap().as_str(), guard.scope().unwrap().as_str()),
            ("hound", "mine")
        );
        assert_eq!(game.get("guard"), Some(Guards(chest)));
        assert_eq!(game.get("guard"), Some(Remembers(SaveId::from_name("chest"))));
        assert_eq!(game.world.get::<&Parent>(game.entity("player")).unwrap().entity(), chest);
        assert_eq!(game.find(SaveId::from_name("coin")), None);
        assert_eq!(game.manager.static_model("quests"), Some(&Quests(4)));
        save = game.save();
    }
}

fn all_but_the_lid() -> Builder {
    builder()
        .redirect(SavedName::kind("wolf"), "hound")
        .redirect(SavedName::scope("cave"), "pit")
        .redirect(SavedName::scope("pit"), "mine")
        .redirect(SavedName::tag("iron"), "steel")
        .redirect(SavedName::key("log"), "quests")
        .redirect(SavedName::object("box"), "chest")
        .redirect(SavedName::object(SaveId::from_name("penny").to_string()), "coin")
}

#[test]
fn every_name_follows_its_redirect_and_so_do_references() {
    assert_whole(
        NEW.start(all_but_the_lid().redirect(SavedName::object("box > lid"), "chest > lid")),
    );
}

#[test]
fn the_settings_can_say_the_same() {
    let text = r#"
        kind_redirects = { wolf = "hound" }
        scope_redirects = { cave = "mine" }
        tag_redirects = { iron = "steel" }
        key_redirects = { log = "quests" }
        [object_redirects]
        box = "chest"
        "box > lid" = "chest > lid"
        penny = "coin"
    "#;
    let (_, startup) = SettingsFile::parse(text, "pulse.toml").unwrap().into_parts();
    assert_whole(NEW.start(builder().startup_settings(startup)));
}

#[test]
fn an_inner_object_that_would_be_left_behind_fails_the_load_with_the_line_to_add() {
    let mut game = NEW.start(all_but_the_lid());
    let error = game.manager.load_game(&mut game.world, &played()).unwrap_err().to_string();
    assert!(
        error.contains(r#".redirect(SavedName::object("box > its name"), "chest > its name")"#),
        "{error}"
    );
}

#[test]
fn an_old_name_can_be_given_to_something_new() {
    let level = |world: &mut World| {
        world.spawn((Saveable::named("box"), Gold(1)));
        world.spawn((Saveable::named("chest"), Gold(2)));
    };
    let start = || {
        Release::start(builder().part::<Gold>().redirect(SavedName::object("box"), "crate"), level)
    };
    let mut game = start();
    game.set("box", Gold(5));
    let mut next = start();
    next.load(&game.save());
    assert_eq!(next.get("box"), Some(Gold(5)));
}

#[test]
fn what_is_discarded_starts_afresh_once() {
    let text = r#"discard = { kinds = "wolf", keys = ["log"], objects = ["penny"], classes = ["names.Gold"] }"#;
    let (_, startup) = SettingsFile::parse(text, "pulse.toml").unwrap().into_parts();
    let mut game = OLD.start(builder().startup_settings(startup));
    game.manager.load_game(&mut game.world, &played()).unwrap();
    assert_eq!(game.find(SaveId::from_name("guard")), None);
    assert!(game.find(SaveId::from_name("penny")).is_some());
    assert_eq!(game.manager.static_model("log"), Some(&Quests::default()));
    assert_eq!(game.get("box"), Some(Gold(0)));

    game.set("box", Gold(8));
    let save = game.save();
    game.load(&save);
    assert_eq!(game.get("box"), Some(Gold(8)));
}

#[test]
fn a_discarded_scope_leaves_no_record() {
    let mut game = Release::start(builder().discard(SavedName::scope("cave")), |_| {});
    let _ = game.manager.load_game(&mut game.world, &played()).unwrap();
    let left = Vec::from_iter(game.save().objects().iter().map(|record| record.id()));
    assert!(
        left.iter()
            .all(|id| [SaveId::from_name("player"), SaveId::from_name("penny")].contains(id)),
        "{left:?}"
    );
}

#[test]
fn a_loop_of_redirects_is_refused_in_the_settings_whose_lines_have_no_order() {
    let text = r#"kind_redirects = { a = "b", b = "a" }"#;
    let (_, startup) = SettingsFile::parse(text, "pulse.toml").unwrap().into_parts();
    let error = builder().startup_settings(startup).build().unwrap_err();
    assert!(error.to_string().contains("form a loop"), "{error}");
}

#[test]
fn two_names_can_be_swapped() {
    let level = |world: &mut World| {
        world.spawn((Saveable::named("left"), Gold(1)));
        world.spawn((Saveable::named("right"), Gold(2)));
    };
    let save = Release::start(builder().part::<Gold>(), level).save();
    let swapped = builder()
        .redirect(SavedName::object("left"), "aside")
        .redirect(SavedName::object("right"), "left")
        .redirect(SavedName::object("aside"), "right");
    let mut game = Release::start(swapped.part::<Gold>(), level);
    game.load(&save);
    assert_eq!((game.get("left"), game.get("right")), (Some(Gold(2)), Some(Gold(1))));
}

class!(Ledger(Vec<u8>, SaveId) = "names.Ledger" v 1);

#[test]
fn data_that_looks_like_a_small_id_is_left_alone() {
    let old = SaveId::from_u128(7);
    let look_alike = Vec::from(old.as_u128().to_be_bytes());
    let level = |world: &mut World| _ = world.spawn((Saveable::named("clerk"),));
    let mut first = Release::start(builder().part::<Ledger>(), level);
    first.set("clerk", Ledger(look_alike.clone(), old));

    let renamed = builder().redirect(SavedName::object(old.to_string()), "chest");
    let mut game = Release::start(renamed.part::<Ledger>(), level);
    game.load(&first.save());
    assert_eq!(game.get("clerk"), Some(Ledger(look_alike, SaveId::from_name("chest"))));
}

#[test]
fn one_object_of_an_old_save_loads_by_its_new_name() {
    let lid = SavedName::object("box > lid");
    let mut game = NEW.start(all_but_the_lid().redirect(lid, "chest > lid"));
    let only = Load::game(played()).only(SaveId::from_name("chest"));
    game.manager.run(&mut game.world, only).into_result().unwrap();
    assert_eq!(game.get("chest"), Some(Gold(900)));
    assert!(game.find(SaveId::from_name("coin")).is_some());
}

#[test]
fn plain_data_follows_a_key() {
    let mut save = SaveGame::new();
    save.insert("log", &Quests(4)).unwrap();
    let migrator = Migrator::builder().without_linked().redirect(SavedName::key("log"), "quests");
    assert_eq!(migrator.build().unwrap().get(&save, "quests").unwrap(), Some(Quests(4)));
}
