use pulse_core::{Migrator, SaveData, SaveGame, SavedName, SchemaLock, SettingsFile};
use pulse_hecs::Hecs;
use serde::{Deserialize, Serialize};

use super::{MIB, assert_says, capped, filled, huge_files, pieces};

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "large.Chain")]
struct First {
    f1: u8,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "large.Chain", version = 9001)]
struct Last {
    f9001: u8,
    level: f32,
}

/// A rule from each version up to 9,000 to the next, with the edits that `edits` gives for it.
fn chain(edits: impl Fn(usize) -> String) -> String {
    pieces(9000, |rule| {
        let from = rule + 1;
        let to = rule + 2;
        let edits = edits(from);
        format!(
            "[[migrations]]\nfrom='large.Chain'\nfrom_version={from}\nto_version={to}\n{edits}\n"
        )
    })
}

fn migrator(settings: &str) -> Migrator {
    let file = SettingsFile::parse(settings, "pulse.toml").unwrap();
    file.startup().add_migrations_to(Migrator::builder().without_linked()).build().unwrap()
}

fn first_save() -> SaveGame {
    let mut game = SaveGame::new();
    game.insert("k0", &First { f1: 7 }).unwrap();
    game
}

#[test]
fn a_huge_or_endless_file_is_refused_with_the_limit() {
    capped(|sandbox| {
        for path in huge_files(sandbox) {
            let error = sandbox.expect(1, &format!("settings check {}", path.display())).err;
            assert_says(error, &["limit of 1048576 bytes", "read_with_limit", "--max-text-size"]);
        }
    });
}

#[test]
fn the_limit_on_size_can_be_raised() {
    capped(|sandbox| {
        let text = format!("#{}\nmax_stored_reports = 3\n", "-".repeat(MIB));
        assert_says(SettingsFile::parse(&text, "a.toml").unwrap_err(), &["a.toml", "1048576"]);
        let file = SettingsFile::parse_with_limit(&text, "a.toml", 2 << 20).unwrap();
        assert_eq!(file.settings().max_stored_reports(), 3);
        sandbox.write("a.toml", text).expect(1, "settings check a.toml");
        sandbox.expect(0, "settings check a.toml --max-text-size 2");
    });
}

#[test]
fn the_costliest_toml_below_the_limit_gets_an_answer() {
    capped(|sandbox| {
        let dots = ".a".repeat(70);
        let long = "a".repeat(MIB / 2);
        let keys = filled(MIB / 2, |key| format!("{key}='x'\n"));
        let rule = "[[migrations]]\nfrom='a'\nfrom_version=1\nto_version=2";
        for (text, answer) in [
            (filled(MIB, |key| format!("k{key}{dots}=1\n")), "unknown key `k0`"),
            (format!("#{}", "\0".repeat(MIB - 1)), "not valid TOML"),
            ("[".repeat(MIB), "not valid TOML"),
            (format!("{long}=[{}]", "1,".repeat(MIB / 5)), "unknown key"),
            (format!("[kind_redirects.{long}]\n{keys}"), "limit of 8388608 bytes"),
            (format!("{rule}\ndrop='a{}'", ".a".repeat(MIB / 3)), "over 100 deep"),
            (format!("default_model_class='{long}'"), "cannot be a class name"),
        ] {
            let error = sandbox.write("a.toml", text).expect(1, "settings check a.toml").err;
            assert!(error.len() < 1000, "the message has {} bytes", error.len());
            assert_says(error, &[answer]);
        }
        let fields = filled(MIB, |field| format!("{field}=1,"));
        sandbox.write("a.toml", format!("{rule}\nset.a=[{{{fields}z=1}}]"));
        sandbox.expect(0, "settings check a.toml");
    });
}

#[test]
fn a_chain_of_thousands_of_rules_loads() {
    capped(|_| {
        let settings = chain(|from| format!("rename.f{from}='f{}'\nset.level=0.1", from + 1));
        let loaded = migrator(&settings).get::<Last>(&first_save(), "k0").unwrap();
        assert_eq!(loaded, Some(Last { f9001: 7, level: 0.1 }));
        let (_, startup) = SettingsFile::parse(&settings, "pulse.toml").unwrap().into_parts();
        pulse_core::SaveManager::<Hecs>::builder().startup_settings(startup).build().unwrap();
    });
}

#[test]
fn rules_cannot_nest_a_value_without_end() {
    capped(|_| {
        let settings = chain(|_| "rename.f1='f1.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a'".into());
        let error = migrator(&settings).get::<Last>(&first_save(), "k0").unwrap_err();
        assert_says(error, &["`f1` is nested over the limit", "with_max_depth"]);
    });
}

#[test]
fn a_long_chain_of_redirects_is_followed_and_a_long_loop_is_refused() {
    capped(|sandbox| {
        let redirects = pieces(50_000, |old| format!("k{old}='k{}'\n", old + 1));
        let classes = migrator(&format!("[class_redirects]\n{redirects}"));
        assert_eq!(classes.leads_to(&"k0".into(), 1), [("k50000".into(), 1)]);

        let keys = migrator(&format!("[key_redirects]\n{redirects}"));
        assert_eq!(keys.get::<First>(&first_save(), "k50000").unwrap().unwrap().f1, 7);
        let path = sandbox.path("schema.lock");
        std::fs::write(&path, "format 2\nnamed key k0\n").unwrap();
        SchemaLock::new(&keys).names([SavedName::key("k50000")]).update(&path).unwrap();

        sandbox.write("a.toml", format!("[tag_redirects]\n{redirects}k50000='k0'"));
        let error = sandbox.expect(1, "settings check a.toml").err;
        assert!(error.contains("form a loop") && error.len() < 1000, "{error}");
    });
}
