//! `get` and `set`.

use std::collections::BTreeMap;

use pulse_format::{Encryption, Key, Limits, SaveData, SaveGame, SaveId};
use pulse_store::{KeepReason, Slots};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::sample::{Chest, Health, Lock, Options, chest, sample};
use crate::sandbox::Sandbox;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "game.World")]
pub(crate) struct World {
    pub(crate) map: Map,
    pub(crate) purse: Purse,
    pub(crate) stock: BTreeMap<u32, u16>,
    #[serde(rename = "a.b")]
    leader: Option<(String, i8)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Map {
    pub(crate) tiles: Vec<Tile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tile {
    height: u8,
    ground: Ground,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Ground {
    Grass,
    Sand,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "game.Purse")]
pub(crate) struct Purse {
    pub(crate) coins: u32,
}

pub(crate) fn world(tiles: u32) -> World {
    let tile = |index: u32| Tile { height: index as u8, ground: Ground::Grass };
    World {
        map: Map { tiles: (0..tiles).map(tile).collect() },
        purse: Purse { coins: 5 },
        stock: [(10, 1), (20, 300)].into(),
        leader: Some(("Ada".into(), 3)),
    }
}

pub(crate) fn save_of(world: &World) -> SaveGame {
    let mut game = SaveGame::new();
    game.insert("world", world).unwrap();
    game
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.save("w", &save_of(&world(100))).save("s", &sample());
    sandbox
}

fn world_in(game: &SaveGame) -> World {
    game.get("world").unwrap().unwrap()
}

#[test]
fn get_follows_every_sort_of_step() {
    let sandbox = sandbox();
    for (call, expected) in [
        ("w map.tiles[70].height", json!(70)),
        ("w world.map.tiles[70]", json!({"height": 70, "ground": "Grass"})),
        ("w purse --value world", json!({"coins": 5})),
        ("w purse.coins --class game.World", json!(5)),
        ("w stock[1]", json!(300)),
        ("w stock[=10]", json!(1)),
        ("w a.b[0]", json!("Ada")),
        (r#"w ["a.b"][1]"#, json!(3)),
        ("s options.volume", json!({"$f32": 0.8})),
        ("s lock.Pins --object cellar/chest", json!(4)),
        (r#"s notes["dents"] --object cellar/chest --class game.Chest"#, json!(2)),
        ("s --object abcd", json!(12)),
        ("s pet --nested mod", json!(3)),
    ] {
        assert_eq!(sandbox.json(0, &format!("get {call}")), expected, "{call}");
    }
}

#[test]
fn the_path_that_an_error_prints_mends_the_save() {
    #[derive(Debug, Serialize, Deserialize)]
    struct Patched {
        map: Map,
        purse: Purse,
        stock: BTreeMap<u32, u8>,
        #[serde(rename = "a.b")]
        leader: Option<(String, i8)>,
    }
    let sandbox = sandbox();
    let load = || {
        let stored = sandbox.load("w").payload("world").unwrap().to_value(&Limits::default());
        stored.unwrap().to::<Patched>()
    };
    let error = load().unwrap_err();
    let out = sandbox.expect(0, &format!("set w {} 255", error.path())).out;
    assert!(out.contains("stock[=20]: 300 -> 255"), "{out}");
    assert_eq!(load().unwrap().stock[&20], 255);
}

#[test]
fn set_changes_one_place_and_keeps_each_file_that_it_replaces() {
    let sandbox = sandbox();
    let original = sandbox.read("w");
    let mut expected = world(100);
    sandbox.expect(0, "set w map.tiles[70].height 255");
    expected.map.tiles[70].height = 255;
    let second = sandbox.read("w");
    sandbox.expect(0, "set w purse.coins 4000000000");
    expected.purse.coins = 4_000_000_000;
    sandbox.expect(0, "set w a.b[1] -128");
    sandbox.expect(0, r#"set w a.b[0] "Grace~Hopper""#);
    expected.leader = Some(("Grace Hopper".into(), -128));
    assert!(sandbox.read("w") == save_of(&expected).to_bytes().unwrap());
    assert!(sandbox.read("w.1.replaced") == original && sandbox.read("w.2.replaced") == second);

    // A variant that the save never held takes the value out of its shape.
    sandbox.expect(0, r#"set w map.tiles[3].ground {"$any":{"$variant":"Sand"}}"#);
    expected.map.tiles[3].ground = Ground::Sand;
    assert_eq!(world_in(&sandbox.load("w")), expected);
}

#[test]
fn set_reaches_models_parts_self_describing_values_and_nested_saves() {
    let sandbox = sandbox();
    sandbox.save("before", &sample());
    sandbox.expect(0, r#"set s lock "Open" --object cellar/chest"#);
    sandbox.expect(0, "set s . 900 --object abcd --class game.Health");
    sandbox.expect(0, "set s options.volume 1");
    sandbox.expect(0, "set s pet 4 --nested mod");

    let game = sandbox.load("s");
    let limits = Limits::default();
    let model = game.objects().get(SaveId::from_name("cellar/chest")).unwrap().model().unwrap();
    assert_eq!(model.decode::<Chest>(&limits).unwrap(), chest(30, Lock::Open));
    assert_eq!(game.get::<Options>("options").unwrap().unwrap().volume, 1.0);
    assert_eq!(game.nested("mod").unwrap().get("pet").unwrap(), Some(Health(4)));
    insta::assert_snapshot!(sandbox.transcript(&["diff before s"]));
}

#[test]
fn a_wrong_path_or_value_is_explained_and_nothing_is_written() {
    let sandbox = sandbox();
    let before = sandbox.read("w");
    insta::assert_snapshot!(sandbox.transcript(&[
        "get w map.tils[70]",
        "get w map.tiles[100].height",
        "get w map.tiles[7].height.x",
        "get w map.tiles[7].ground.Sand",
        "get w stock[=1]",
        "get w map.tiles[x",
        "get w . --value wrld",
        "get s . --object cellar/chest --class game.Health",
        "get s . --class game.Chest",
        "get s trap[0] --object cellar/chest",
        "set w map.tiles[7].height 256",
        r#"set w map.tiles[7] {"height":-1,"ground":"Grass"}"#,
        r#"set w map.tiles[7].ground "Sand""#,
        "set w a.b[0] Grace",
        r#"set s options.volume "loud""#,
        r#"set s options.volume {"$char":"x"}"#,
        "set w purse.coins 5",
    ]));
    assert!(sandbox.read("w") == before);
    assert_eq!(sandbox.files(""), ["s", "w"]);
}

#[test]
fn a_path_with_two_meanings_is_refused() {
    let mut game = SaveGame::new();
    game.insert("purse", &world(1)).unwrap();
    let sandbox = Sandbox::new();
    let err = sandbox.save("a", &game).expect(2, "get a purse").err;
    assert!(err.contains("several places") && err.contains("--value"), "{err}");
    assert_eq!(sandbox.json(0, "get a purse --value purse"), json!({"coins": 5}));
}

#[test]
fn with_an_output_the_save_stays_as_it_is() {
    let sandbox = sandbox();
    sandbox.expect(0, "set w purse.coins 6 -o edited");
    assert_eq!(world_in(&sandbox.load("edited")).purse.coins, 6);
    assert_eq!(world_in(&sandbox.load("w")), world(100));
    assert!(sandbox.expect(2, "set w purse.coins 7 -o edited").err.contains("--force"));
    assert_eq!(sandbox.files(""), ["edited", "s", "w"]);
}

#[test]
fn continue_takes_an_edited_slot_and_the_store_has_its_original() {
    let key = Key::new([7; 32]);
    for encryption in [None, Some(Encryption::new(key).refusing_plain())] {
        let sandbox = Sandbox::new();
        sandbox.write("key", "07".repeat(32));
        let open = || {
            let slots = Slots::open(sandbox.path("saves")).unwrap();
            encryption.iter().cloned().fold(slots, Slots::with_encryption)
        };
        open().write("Old", &save_of(&world(100))).unwrap();
        open().write("New", &save_of(&world(3))).unwrap();
        let original = sandbox.read("saves/Old.pulse");
        let before = open().read("Old").unwrap().unwrap();

        // The key is given for the plain save too, which must stay plain.
        for coins in 6..12 {
            let call = format!("set saves/Old.pulse purse.coins {coins} --key-file key --json");
            let kept = sandbox.json(0, &call)["kept"].as_str().unwrap().to_owned();
            assert!(kept.ends_with(&format!("Old.pulse.{}.replaced", coins - 5)), "{kept}");
        }
        let latest = open().read_latest().unwrap().unwrap();
        assert_eq!(world_in(latest.game()).purse.coins, 11);
        assert!(open().conflicts().unwrap().is_empty());
        let build =
            |game: &SaveGame| game.metadata().lineage.as_ref().map(|it| (it.build, it.patches));
        assert_eq!(build(latest.game()), build(&before));

        let kept = open().kept("Old").unwrap();
        assert!(kept.len() == 6 && kept.iter().all(|file| file.reason() == KeepReason::Replaced));
        assert!(sandbox.read("saves/Old.pulse.1.replaced") == original);
        open().restore_kept(&kept[0]).unwrap();
        assert_eq!(world_in(&open().read("Old").unwrap().unwrap()), world(100));
    }
}

#[test]
fn a_slot_that_the_game_has_refused_and_kept_is_not_kept_twice() {
    let sandbox = Sandbox::new();
    let slots = Slots::open(sandbox.path("saves")).unwrap();
    slots.write("A", &save_of(&world(3))).unwrap();
    slots.keep("A", KeepReason::Refused).unwrap();
    let original = sandbox.read("saves/A.pulse");
    let out = sandbox.expect(0, "set saves/A.pulse purse.coins 6").out;
    assert!(out.contains("A.pulse.1.refused"), "{out}");
    assert!(sandbox.read("saves/A.pulse.1.refused") == original);
    assert_eq!(slots.kept("A").unwrap().len(), 1);
}
