use std::fs;
use std::io::ErrorKind;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulse_core::{
    DataFactory, DataRule, Kind, MigrationFallback, MigrationRule, ReportMode, Scope, Settings,
    SettingsError, SettingsFile, StartupSettings, Tag, check_classes,
};

const MODELS: [&str; 4] = ["game.Prop", "game.Damp", "game.Vault", "game.Chest"];
const MIGRATION: &str = "[[migrations]]\nfrom = 'a'\nfrom_version = 1\nto_version = 2\n";

/// The file that the manual shows, which uses every key.
fn sample() -> &'static str {
    let manual = include_str!("../../../../docs/settings.md");
    manual.split_once("```toml\n").unwrap().1.split_once("```").unwrap().0
}

fn parse(text: &str) -> SettingsFile {
    SettingsFile::parse(text, "pulse.toml").unwrap()
}

fn read(bytes: &[u8]) -> Result<SettingsFile, SettingsError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    SettingsFile::read(&file)
}

#[track_caller]
fn refused(text: &str, line: usize, words: &str) -> SettingsError {
    let error = SettingsFile::parse(text, "pulse.toml").expect_err(text);
    let message = error.to_string();
    assert!(message.starts_with(&format!("pulse.toml:{line}: ")), "{message}");
    assert!(message.contains(words), "{message}");
    error
}

#[test]
fn an_empty_file_gives_the_defaults() {
    let (settings, startup) = parse("").into_parts();
    assert_eq!(settings.default_model_class(), None);
    assert_eq!(settings.default_process_timeout(), Some(Duration::from_secs(60)));
    assert_eq!(settings.migration_fallback(), MigrationFallback::Fail);
    assert_eq!(settings.editor_report_mode(), ReportMode::Always);
    assert_eq!(settings.packaged_report_mode(), ReportMode::OnFailure);
    assert_eq!(settings.max_stored_reports(), 50);
    assert!(!settings.enable_global_manager_pool());
    assert_eq!(startup, StartupSettings::default());
}

#[test]
fn every_public_key_is_read() {
    let (settings, _) = parse(sample()).into_parts();
    assert_eq!(settings.default_model_class(), Some(&"game.Prop".into()));
    assert_eq!(settings.default_process_timeout(), Some(Duration::from_millis(2500)));
    assert_eq!(settings.migration_fallback(), MigrationFallback::KeepOldModel);
    assert_eq!(settings.editor_report_mode(), ReportMode::OnFailure);
    assert_eq!(settings.packaged_report_mode(), ReportMode::Disabled);
    assert_eq!(settings.max_stored_reports(), 20);
    assert!(settings.enable_global_manager_pool());
}

#[test]
fn the_start_up_part_can_be_built_in_rust_as_well() {
    let damp = DataRule::new("game.Damp").with_scope("cellar");
    let vault = DataRule::new("game.Vault").with_kind("chest").with_tag("locked").with_tag("iron");
    let chest = DataRule::new("game.Chest").with_kind("chest");
    let migration = MigrationRule::new(("game.Options", 1), ("game.Options", 2))
        .with_drop("cheats")
        .with_rename("volume", "audio.music")
        .with_set("audio.effects", 0.5);
    let built = StartupSettings::default()
        .with_default_model_factory(DataFactory::new("default_model_factory").with_rule(damp))
        .with_save_model_factory(DataFactory::new("loot").with_rule(vault).with_rule(chest))
        .with_class_redirect("game.Settings", "game.Options")
        .with_migration(migration);
    assert_eq!(parse(sample()).startup(), &built);
}

#[test]
fn the_first_rule_whose_conditions_all_hold_gives_the_class() {
    let (_, startup) = parse(sample()).into_parts();
    let loot = |kind: Option<&str>, tags: &[&str]| {
        let tags = tags.iter().copied().map(Tag::from).collect();
        let factory = &startup.save_model_factories()[0];
        factory.class_for(kind.map(Kind::from).as_ref(), &tags, None).map(|class| class.as_str())
    };
    assert_eq!(loot(Some("chest"), &["old", "iron", "locked"]), Some("game.Vault"));
    assert_eq!(loot(Some("chest"), &["locked"]), Some("game.Chest"));
    assert_eq!(loot(Some("door"), &["iron", "locked"]), None);
    assert_eq!(loot(None, &["iron", "locked"]), None);

    let damp = |scope: Option<&str>| {
        let factory = startup.default_model_factory().unwrap();
        factory.class_for(None, &[].into(), scope.map(Scope::from).as_ref()).is_some()
    };
    assert_eq!([damp(Some("cellar")), damp(Some("attic")), damp(None)], [true, false, false]);
}

#[test]
fn an_accent_matches_whichever_way_it_was_typed() {
    let factory = DataFactory::new("a").with_rule(DataRule::new("a").with_scope("caf\u{e9}"));
    let matches = |scope: &str| factory.class_for(None, &[].into(), Some(&scope.into())).is_some();
    assert_eq!(["cafe\u{301}", "cafe\u{300}", "cafe"].map(matches), [true, false, false]);
}

#[test]
fn a_condition_with_an_unseen_space_is_refused() {
    for condition in ["kind = 'chest '", "tags = ['old\u{a0}oak']", "scope = ''"] {
        refused(&format!("[[default_model_factory.rules]]\nmodel = 'a'\n{condition}"), 3, "spaces");
    }
}

#[test]
fn minus_one_turns_the_timeout_off_and_the_stock_class_is_none() {
    let file = parse("default_process_timeout = -1\ndefault_model_class = 'pulse.Stock'");
    assert_eq!(file.settings().default_process_timeout(), None);
    assert_eq!(file.settings().default_model_class(), None);
}

#[test]
fn the_game_can_say_whether_it_is_an_editor() {
    let mut settings = Settings::default();
    assert_eq!(settings.is_editor(), cfg!(debug_assertions));
    settings.set_editor(true);
    assert_eq!(settings.report_mode(), ReportMode::Always);
    settings.set_editor(false);
    assert_eq!(settings.report_mode(), ReportMode::OnFailure);
}

#[test]
fn a_refused_value_leaves_the_setting_as_it_was() {
    let mut settings = Settings::default();
    assert!(settings.set_default_process_timeout(Some(Duration::ZERO)).is_err());
    assert!(settings.set_max_stored_reports(0).is_err());
    assert!(settings.set_default_model_class(Some("two words".into())).is_err());
    assert_eq!(settings, Settings::default());
}

#[test]
fn other_spellings_read_the_same() {
    for (usual, other) in [
        ("\"KeepOldModel\"", "'keep_old_model'"),
        ("\"OnFailure\"", "'ON-FAILURE'"),
        ("= 20", "= 20.0"),
        ("= 20", "= 0x14"),
        ("\"game.Settings\"", "game.Settings"),
        ("\"audio.effects\"", "audio.effects"),
        ("\"audio.effects\" = 0.5", "audio = { effects = 0.5 }"),
        ("[\"cheats\"]", "'cheats'"),
        ("[[migrations]]", "[migrations]"),
        ("to_version", "to = 'game.Options'\nto_version"),
    ] {
        assert!(sample().contains(usual), "{usual}");
        assert_eq!(parse(&sample().replace(usual, other)), parse(sample()), "{other}");
    }
    assert_eq!(parse("default_process_timeout = 60\nmigration_fallback = 'fail'"), parse(""));
}

#[test]
fn files_as_windows_saves_them_read_the_same() {
    let text = format!("\u{feff}{}", sample().replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| Vec::from_iter(text.encode_utf16().flat_map(order));
    for bytes in [text.as_bytes(), &utf16(u16::to_le_bytes), &utf16(u16::to_be_bytes)] {
        assert_eq!(read(bytes).unwrap(), parse(sample()));
    }
    refused("\u{feff}# é\r\n\r\nx = 1\r\n", 3, "unknown key `x`");
}

#[test]
fn bytes_that_are_not_text_are_refused_with_their_line() {
    for bytes in [&b"\n# caf\xe9\n"[..], b"\xff\xfe\n\0\0\xd8\n\0", b"\xff\xfe\n\0#"] {
        let error = read(bytes).unwrap_err();
        assert_eq!(error.location().unwrap().line(), 2);
        assert!(error.to_string().contains("save the file as UTF-8"), "{error}");
    }
}

#[test]
fn a_missing_file_is_an_error_that_names_it() {
    let folder = tempfile::tempdir().unwrap();
    let error = SettingsFile::read(folder.path().join("pulse.toml")).unwrap_err();
    assert_eq!(error.io_error().unwrap().kind(), ErrorKind::NotFound);
    assert!(error.to_string().contains("pulse.toml"), "{error}");
}

#[test]
fn an_unknown_name_is_refused_with_its_line_and_the_nearest_valid_one() {
    for (text, line, found, nearest) in [
        ("\n\ndefault_modle_class = 'a'", 3, "default_modle_class", "default_model_class"),
        ("timeout = 5", 1, "timeout", "default_process_timeout"),
        ("MaxStoredReports = 5", 1, "MaxStoredReports", "max_stored_reports"),
        ("\n[[migration]]", 2, "migration", "migrations"),
        ("[[migrations]]\nform = 'a'", 2, "form", "from"),
        ("[default_model_factory]\nrules = [\n{ tag = 'a' }]", 3, "tag", "tags"),
        ("migration_fallback = 'KeepOld'", 1, "KeepOld", "KeepOldModel"),
        ("editor_report_mode = 'on_fail'", 1, "on_fail", "OnFailure"),
    ] {
        assert_eq!(refused(text, line, found).suggestion(), Some(nearest));
    }
}

#[test]
fn an_invalid_value_is_refused_with_its_line_and_what_is_allowed() {
    for value in ["-2", "-0.5", "nan", "inf", "1e300", "'60'", "true", "0", "1e-12"] {
        refused(&format!("\ndefault_process_timeout = {value}"), 2, "-1");
    }
    for value in ["-1", "1.5", "4294967296", "99999999999999999999999", "[5]"] {
        refused(&format!("max_stored_reports = {value}"), 1, "a whole number");
    }
    refused("max_stored_reports = 0", 1, "`Disabled`");
    refused("enable_global_manager_pool = 'yes'", 1, "true or false, but is the text \"yes\"");
    refused("migration_fallback = 1", 1, "one of Fail, ReinterpretByProperty, KeepOldModel");
    refused("default_model_class = ''", 1, "cannot be a class name");
    refused("default_model_factory = 'loot'", 1, "must be a table");
    refused("\nmigration_fallback = Fail", 2, "`migration_fallback = Fail` is not valid TOML");
    refused("max_stored_reports = 1\nmax_stored_reports = 2", 2, "duplicate key");
}

#[test]
fn incomplete_or_contradictory_rules_are_refused() {
    let factory = "[[save_model_factories]]\nname = 'a'\n";
    refused("\n[[save_model_factories]]", 2, "needs a `name`");
    refused(&factory.replace("'a'", "' '"), 2, "blank");
    refused(&factory.repeat(2), 4, "two data factories");
    refused(&format!("{factory}rules = [\n{{ model = 'a' }},\n{{ kind = 'b' }}]"), 5, "`model`");
    refused("[class_redirects]\n'a.b' = 'c'\na.b = 'd'", 3, "redirected twice");
    refused("[class_redirects]\na = 'b c'", 2, "cannot be a class name");
    refused(&format!("{MIGRATION}[[migrations]]\nfrom = 'b'"), 5, "needs a `from_version`");
    refused(&MIGRATION.replace('1', "0"), 2, "versions start at 1");
    refused(&MIGRATION.replace('2', "1"), 2, "a higher version");
    refused(&format!("{MIGRATION}drop = 'a..b'"), 2, "not a path");
    refused(&format!("{MIGRATION}drop = 'x'\nrename.x = 'y'"), 2, "\"x\" twice");
    refused(&format!("{MIGRATION}rename.x = 'y'\nset.y = 1"), 2, "\"y\" twice");
}

#[test]
fn a_setting_added_below_a_heading_is_not_taken_for_part_of_that_table() {
    let line = "migration_fallback = 'Fail'";
    refused(&format!("[class_redirects]\n{line}"), 2, "move it above");
    refused(&format!("{MIGRATION}[migrations.set]\n{line}"), 6, "move it above");
}

#[test]
fn very_deep_nesting_is_an_error_and_no_stack_overflow() {
    let tables = format!("{{ {}a = ", "a.".repeat(78)).repeat(78);
    refused(&format!("class_redirects = {tables}'b'{}", "}".repeat(78)), 1, "nested");
    refused(&format!("migrations = {}", "[".repeat(100_000)), 1, "not valid TOML");
    refused(&format!("[class_redirects]\n{}a = 'b'", "a.".repeat(100_000)), 2, "not valid TOML");
}

#[test]
fn an_unknown_model_class_is_refused_with_its_line_and_the_nearest_valid_one() {
    let check = |text: &str| {
        let file = parse(text);
        check_classes(file.settings(), file.startup(), &MODELS)
    };
    check(sample()).unwrap();
    check(&sample().replace("game.Chest", "pulse.Stock")).unwrap();
    for class in MODELS {
        let error = check(&sample().replace(class, &format!("{class}s"))).unwrap_err();
        let line = sample().lines().position(|line| line.contains(class)).unwrap() + 1;
        assert_eq!(error.location().unwrap().to_string(), format!("pulse.toml:{line}"));
        assert_eq!(error.suggestion(), Some(class));
    }
}

#[test]
fn values_from_rust_are_checked_too_and_blame_no_file() {
    let (mut settings, startup) = parse(sample()).into_parts();
    settings.set_default_model_class(Some("game.Prob".into())).unwrap();
    let error = check_classes(&settings, &startup, &MODELS).unwrap_err();
    assert_eq!((error.location(), error.suggestion()), (None, Some("game.Prop")));

    let startup = startup.with_migration(MigrationRule::new(("a", 2), ("a", 1)));
    let error = check_classes(&Settings::default(), &startup, &MODELS).unwrap_err();
    assert!(error.to_string().starts_with("the migration from `a` v2 goes to v1"), "{error}");
}

#[test]
fn redirects_and_migrations_remember_their_lines() {
    let (_, startup) =
        parse(&format!("{MIGRATION}to = 'b'\n[class_redirects]\nc = 'd'")).into_parts();
    let (rule, redirect) = (&startup.migrations()[0], &startup.class_redirects()[0]);
    let lines = [rule.location(), rule.target_location(), redirect.location()];
    assert_eq!(lines.map(|location| location.unwrap().line()), [2, 5, 7]);
    assert_eq!((rule.target().0.as_str(), redirect.old_class().as_str()), ("b", "c"));
    assert_eq!(redirect.new_class().as_str(), "d");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_file_is_read_or_refused_at_one_of_its_lines(
        start in 0..sample().len(),
        length in 0..20_usize,
        inserted in r#"[\[\]{}=.,"'#\n\r a1é\x1b-]{0,4}"#,
    ) {
        let mut text = sample().to_owned();
        text.replace_range(start..text.len().min(start + length), &inserted);
        if let Err(error) = SettingsFile::parse(&text, "pulse.toml") {
            prop_assert!(error.location().unwrap().line() <= text.split('\n').count());
            prop_assert!(!error.to_string().contains(char::is_control), "{:?}", error);
        }
    }
}

#[test]
fn a_key_of_a_migration_that_strays_under_its_sub_table_is_refused() {
    for stray in ["[migrations.rename]\n  to = 'b'", "[migrations.set]\r\ndrop = ['cheats']"] {
        refused(&format!("{MIGRATION}{stray}"), 6, "move it above that [heading]");
    }
    for field in ["[migrations.rename]\n'to' = 'b'", "rename.to = 'b'", "set = {\nto = 1 }"] {
        parse(&format!("{MIGRATION}{field}"));
    }
}
