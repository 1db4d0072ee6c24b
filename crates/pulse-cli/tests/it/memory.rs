//! Large saves and large JSON in a process that is short of memory and of time.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};

use pulse_format::{Compression, FileOptions, SaveData, SaveGame};
use serde::{Deserialize, Serialize};

use crate::sample::crowd;
use crate::sandbox::{Run, Sandbox};

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "game.Text")]
struct Text(String);

/// Runs the command with 44 MiB of address space, of which its code and stack take about 25. It must
/// leave nothing in its temporary folder.
#[track_caller]
fn capped(sandbox: &Sandbox, code: i32, arguments: &str) -> Run {
    fs::create_dir_all(sandbox.path("tmp")).unwrap();
    let mut command = capped::command(env!("CARGO_BIN_EXE_pulse"), 44);
    let (arguments, input) = arguments.split_once(" <").unwrap_or((arguments, ""));
    if !input.is_empty() {
        command.stdin(File::open(sandbox.path(input)).unwrap());
    }
    command.args(shlex::split(arguments).unwrap()).current_dir(sandbox.path(""));
    let output =
        command.env("TMPDIR", sandbox.path("tmp")).env_remove("PULSE_KEY").output().unwrap();
    let err = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(code), "pulse {arguments}\n{err}");
    assert_eq!(sandbox.files("tmp"), [""; 0], "pulse {arguments}");
    output.into()
}

/// Takes a save through every command. `place` holds 7 and is set to 9.
fn assert_fits(game: &SaveGame, place: &str) {
    let sandbox = Sandbox::new();
    sandbox.save("a", game);
    capped(&sandbox, 0, "verify a");
    capped(&sandbox, 0, "inspect a");
    capped(&sandbox, 0, "dump a -o a.json");
    capped(&sandbox, 0, "pack a.json -o b");
    assert!(sandbox.read("a") == sandbox.read("b"));

    assert!(capped(&sandbox, 0, &format!("get a {place}")).out.starts_with('7'));
    capped(&sandbox, 0, &format!("set b {place} 9"));
    let out = capped(&sandbox, 1, "diff a b").out;
    assert_eq!(out.matches(" -> ").count(), 1, "{out}");
    assert_eq!(sandbox.files(""), ["a", "a.json", "b", "b.1.replaced", "tmp"]);
}

/// A class of its own for each kind of content.
macro_rules! save_of {
    ($class:literal, $type:ty, $content:expr) => {{
        #[derive(Serialize, Deserialize, SaveData)]
        #[save(class = $class)]
        struct World {
            content: $type,
        }
        save_with(&World { content: $content })
    }};
}

fn save_with(value: &impl SaveData) -> SaveGame {
    let mut game = SaveGame::new();
    game.insert("world", value).unwrap();
    game
}

fn tiles(tile: u8, count: usize) -> SaveGame {
    save_of!("large.Tiles", Vec<u8>, vec![tile; count])
}

#[derive(Clone, Serialize, Deserialize)]
struct Tile {
    height: u8,
    is_wet: bool,
}

#[test]
fn a_million_tiles_fit() {
    assert_fits(&tiles(7, 1_000_000), "content[999999]");
}

#[test]
fn many_structs_fit() {
    let tiles = vec![Tile { height: 7, is_wet: false }; 150_000];
    assert_fits(&save_of!("large.Structs", Vec<Tile>, tiles), "content[149999].height");
}

#[test]
fn many_floats_and_strings_fit() {
    let content = (vec![7.5; 200_000], vec!["a".to_owned(); 200_000]);
    assert_fits(&save_of!("large.Leaves", (Vec<f32>, Vec<String>), content), "content[0][5]");
}

#[test]
fn large_maps_fit() {
    let by_name = (0..40_000).map(|number| (format!("k{number}"), 7)).collect();
    let by_place = (0..80_000).map(|number| ((number, -1), 7)).collect();
    let game = save_of!(
        "large.Maps",
        (HashMap<String, u8>, BTreeMap<(i32, i32), u8>),
        (by_name, by_place)
    );
    assert_fits(&game, "content[1][[70000,-1]]");
}

#[test]
fn a_large_self_describing_value_fits() {
    let content = serde_json::json!([true, { "tiles": vec![7; 400_000] }]);
    assert_fits(&save_of!("large.Loose", serde_json::Value, content), "content[1].tiles[399999]");
}

#[test]
fn many_objects_fit() {
    assert_fits(&crowd(40_000, 7), "--object 00000000000000000000000000000005 .");
}

#[test]
fn json_that_is_larger_than_memory_is_packed() {
    let sandbox = Sandbox::new();
    let dump = sandbox.save("a", &tiles(7, 24_000)).expect(0, "dump a").out;
    sandbox.write("a.json", dump.replace("7,", &format!("7,{}", " ".repeat(1000))));
    capped(&sandbox, 0, "pack a.json -o b");
    assert!(sandbox.read("a") == sandbox.read("b"));

    // A failure late in the work leaves nothing either.
    sandbox.write("a.json", dump.replace("7,", &format!("7,{}", " ".repeat(250))) + "]");
    assert!(capped(&sandbox, 1, "pack a.json -o c").err.contains("not valid JSON"));
    assert_eq!(sandbox.files(""), ["a", "a.json", "b", "tmp"]);
}

#[test]
fn a_million_differences_give_a_short_answer() {
    let sandbox = Sandbox::new();
    sandbox.save("a", &tiles(1, 1_000_000));
    sandbox.save("b", &tiles(2, 1_000_000));
    let out = capped(&sandbox, 1, "diff a b").out;
    assert_eq!(out.matches("1 -> 2").count(), 1000);
    assert!(out.contains("and 999000 more; --limit 0"), "{out}");
    let out = capped(&sandbox, 1, "diff a b --limit 250000").out;
    assert_eq!((out.matches("1 -> 2").count(), out.matches("~ value").count()), (250_000, 1));
}

#[test]
fn json_over_a_limit_is_refused_with_the_flag_that_raises_it() {
    let sandbox = Sandbox::new();
    // These files are sparse, and take no room on the disk.
    File::create(sandbox.path("huge")).unwrap().set_len(5 << 30).unwrap();
    let err = capped(&sandbox, 1, "pack huge -o b").err;
    assert!(err.contains("limit of 4096 MiB") && err.contains("--max-json"), "{err}");
    let err = capped(&sandbox, 1, "pack huge -o b --max-json 6000").err;
    assert!(err.contains("huge:1:1: this is not valid JSON"), "{err}");

    let err =
        capped(sandbox.write("blank", " ".repeat(2 << 20)), 1, "pack - -o b --max-json 1 <blank")
            .err;
    assert!(err.contains("<stdin> is larger than the limit of 1 MiB"), "{err}");
    let err = capped(sandbox.write("deep", "[".repeat(50 << 20)), 1, "pack deep -o b").err;
    assert!(err.contains("576 levels") && err.contains("--max-depth"), "{err}");
}

#[test]
fn a_long_tail_is_damage_that_the_header_shows() {
    let sandbox = Sandbox::new();
    sandbox.save("a", &crowd(3, 1));
    File::options().write(true).open(sandbox.path("a")).unwrap().set_len(3 << 30).unwrap();
    let out = capped(&sandbox, 1, "verify a").out;
    assert!(out.contains("a: damaged") && out.contains("it has 3221225472 bytes"), "{out}");
}

#[test]
fn a_sound_save_that_does_not_fit_is_over_a_limit_and_not_damaged() {
    let sandbox = Sandbox::new();
    let game = save_with(&Text("a".repeat(50_000_000)));
    let stored = FileOptions::default().with_compression(Compression::None);
    sandbox.write("long", game.to_bytes_with(&stored).unwrap());

    let out = capped(&sandbox, 1, "verify long").out;
    assert!(out.contains(": over-limit") && out.contains("memory"), "{out}");
    let err = capped(&sandbox, 1, "dump long").err;
    assert!(err.contains("fit in memory") && !err.contains("damaged"), "{err}");
}

#[test]
fn json_that_does_not_fit_is_refused_and_does_not_abort() {
    let sandbox = Sandbox::new();
    let dump = sandbox.save("a", &save_with(&Text("x?".into()))).expect(0, "dump a").out;
    let escapes = dump.replace("x?", &"aaaaaaaaaaaaaa\\n".repeat(600_000));
    let objects =
        dump.replace(r#""objects": ["#, &format!(r#""objects": [{}0"#, "0,".repeat(900_000)));
    for text in [escapes, objects] {
        let err = capped(sandbox.write("b.json", text), 1, "pack b.json -o b").err;
        assert!(err.contains("does not fit in memory"), "{err}");
    }
    sandbox.write("b.json", dump.replace("x?", &"a".repeat(2 << 20)));
    let err = capped(&sandbox, 1, "pack b.json -o b --max-size 1").err;
    assert!(err.contains("limit of 1 MiB") && err.contains("--max-size"), "{err}");
}

#[test]
fn the_limits_on_objects_and_memory_name_their_flags() {
    let sandbox = Sandbox::new();
    let mut text = SaveGame::new();
    text.insert("text", &Text("a".repeat(300_000))).unwrap();
    sandbox.save("crowd", &crowd(3, 1)).save("text", &text);
    capped(&sandbox, 0, "dump crowd -o crowd.json --max-objects 3");
    capped(&sandbox, 0, "dump text -o text.json");
    for (arguments, flag) in [
        ("dump crowd --max-objects 2", "raise --max-objects"),
        ("pack crowd.json -o new --max-objects 2", "raise --max-objects"),
        ("dump crowd --max-memory 0", "raise --max-memory"),
        ("pack text.json -o new --max-memory 1", "raise --max-memory"),
    ] {
        let err = capped(&sandbox, 1, arguments).err;
        assert!(err.contains(flag), "{arguments}: {err}");
    }
}
