//! The modules of `pulse-core` use each other in one direction, and each is ignorant of some things.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Each module may use only those before it. With it are the names that it must not mention: earlier
/// modules, types and crates.
const LAYERS: [(&str, &[&str]); 10] = [
    ("base", &["Records", "Record"]),
    ("settings", &["Host"]),
    ("records", &["Host", "Saveable", "pulse_store"]),
    ("live", &["crate::records", "Records", "Record", "pulse_store"]),
    ("rules", &["crate::live", "Host", "pulse_store"]),
    ("classes", &["pulse_store"]),
    ("pipeline", &["crate::live", "Host", "Env"]),
    ("capture", &["crate::pipeline", "pulse_store"]),
    // Of the pipeline it takes only the result of a read.
    ("restore", &["pulse_store", "Reading", "Writing", "keep_refused"]),
    ("manager", &[]),
];

/// These come after all layers, and use the crate as a game does.
const OUTSIDE: [&str; 5] = ["__private", "arenas", "conformance", "lib", "prelude"];

/// What the code of a file refers to. Comments and strings do not count.
#[derive(Default)]
struct Mentions {
    /// The first segment of each path that goes through the root of the crate.
    from_root: BTreeSet<String>,
    words: BTreeSet<String>,
    /// Whether it takes in another file, whose place then says nothing about its module.
    includes_a_file: bool,
}

impl Mentions {
    /// `depth` is the number of modules between the root and this code, its own included.
    fn read(&mut self, code: TokenStream, depth: usize) {
        let tokens = Vec::from_iter(code);
        for (at, token) in tokens.iter().enumerate() {
            let before = &tokens[..at];
            let after = &tokens[at + 1..];
            match token {
                TokenTree::Ident(ident) => {
                    let word = ident.to_string().trim_start_matches("r#").to_owned();
                    match word.as_str() {
                        "crate" | "pulse_core" => self.follow(after, 0),
                        "super" => self.follow(after, depth.saturating_sub(1)),
                        "include" => self.includes_a_file |= starts_with(after, &["!"]),
                        _ => {}
                    }
                    self.words.insert(word);
                }
                // `pub(crate)` and its kin use nothing.
                TokenTree::Group(_) if ends_with(before, "pub") => {}
                TokenTree::Group(group) => {
                    if ends_with(before, "#") {
                        let attribute = Vec::from_iter(group.stream());
                        self.includes_a_file |= starts_with(&attribute, &["path", "="]);
                    }
                    let is_module = at > 0 && ends_with(&before[..at - 1], "mod");
                    self.read(group.stream(), depth + usize::from(is_module));
                }
                TokenTree::Punct(_) | TokenTree::Literal(_) => {}
            }
        }
    }

    /// Follows the rest of a path that has led to a module at `depth`.
    fn follow(&mut self, rest: &[TokenTree], depth: usize) {
        if starts_with(rest, &[":", ":"]) {
            self.follow_segment(&rest[2..], depth);
        } else if depth == 0 {
            // Under another name, the root would lead anywhere unseen.
            self.from_root.insert("self".to_owned());
        }
    }

    fn follow_segment(&mut self, path: &[TokenTree], depth: usize) {
        let Some((first, rest)) = path.split_first() else { return };
        match first {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                let list = Vec::from_iter(group.stream());
                for item in list.split(|token| token.to_string() == ",") {
                    self.follow_segment(item, depth);
                }
            }
            TokenTree::Ident(word) if word == "super" => self.follow(rest, depth.saturating_sub(1)),
            TokenTree::Ident(word) if word == "self" => self.follow(rest, depth),
            _ if depth == 0 => _ = self.from_root.insert(first.to_string()),
            _ => {}
        }
    }
}

fn starts_with(tokens: &[TokenTree], texts: &[&str]) -> bool {
    tokens.iter().take(texts.len()).map(TokenTree::to_string).eq(texts.iter().copied())
}

fn ends_with(tokens: &[TokenTree], text: &str) -> bool {
    tokens
        .last()
        .is_some_and(|last| !matches!(last, TokenTree::Group(_)) && last.to_string() == text)
}

/// What a file does against the rules. Its path starts below `src`.
fn offences(path: &Path, code: &str) -> Vec<String> {
    let path = path.with_extension("");
    let modules = Vec::from_iter(path.iter().filter(|name| *name != "mod"));
    if OUTSIDE.iter().any(|name| modules[0] == *name) {
        return Vec::new();
    }
    let Some(place) = LAYERS.iter().position(|(name, _)| modules[0] == *name) else {
        return vec!["is in no layer; give its module a place in `LAYERS`".to_owned()];
    };
    let mut mentions = Mentions::default();
    mentions.read(code.parse().unwrap(), modules.len());

    let mut offences = Vec::new();
    for name in &mentions.from_root {
        match LAYERS.iter().position(|(layer, _)| layer == name) {
            Some(used) if used <= place => {}
            Some(_) => offences.push(format!("uses `{name}`, which comes after it")),
            None => offences.push(format!("uses `crate::{name}`; name the layer that it is from")),
        }
    }
    for name in LAYERS[place].1 {
        let is_mentioned = match name.strip_prefix("crate::") {
            Some(layer) => mentions.from_root.contains(layer),
            None => mentions.words.contains(*name),
        };
        if is_mentioned {
            offences.push(format!("must not know `{name}`"));
        }
    }
    if mentions.includes_a_file {
        offences.push("takes in another file".to_owned());
    }
    offences
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}

#[test]
fn a_module_of_the_core_uses_only_those_before_it_and_nothing_that_it_must_not_know() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/pulse-core/src");
    for (layer, _) in LAYERS {
        assert!(source.join(layer).is_dir(), "there is no module `{layer}`");
    }
    let mut found = Vec::new();
    for file in rust_files(&source) {
        let path = file.strip_prefix(&source).unwrap();
        for offence in offences(path, &fs::read_to_string(&file).unwrap()) {
            found.push(format!("{} {offence}", path.display()));
        }
    }
    assert!(found.is_empty(), "in crates/pulse-core/src:\n{}", found.join("\n"));
}

#[test]
fn no_way_of_writing_a_path_hides_what_it_uses() {
    let table = [
        ("live/links.rs", "use crate::rules::Pass;", "uses `rules`"),
        ("live/links.rs", "use crate::{base::Host, {manager::Save}};", "uses `manager`"),
        ("live/links.rs", "fn f() { g(crate :: rules :: decide) }", "uses `rules`"),
        ("live/links.rs", "macro_rules! m { () => { $crate::rules::Pass } }", "uses `rules`"),
        ("live/links.rs", "use pulse_core::rules::Pass;", "uses `rules`"),
        ("live/mod.rs", "use super::rules::Pass;", "uses `rules`"),
        ("live/links.rs", "use super::super::rules::Pass;", "uses `rules`"),
        ("live/links.rs", "use self::super::{Key, super::rules};", "uses `rules`"),
        ("live/links.rs", "mod tests { use super::super::super::rules; }", "uses `rules`"),
        ("live/links.rs", "use crate::SaveManager;", "`crate::SaveManager`"),
        ("live/links.rs", "use crate::prelude::*;", "`crate::prelude`"),
        ("live/links.rs", "use crate as root;", "`crate::self`"),
        ("live/links.rs", "use super::super::{self as root};", "`crate::self`"),
        ("live/links.rs", "extern crate self as root;", "`crate::self`"),
        ("live/mod.rs", "use super::*;", "`crate::*`"),
        ("live/mod.rs", "#[path = \"../rules/mod.rs\"] mod copy;", "another file"),
        ("live/mod.rs", "include!(\"../rules/mod.rs\");", "another file"),
        ("live/links.rs", "use crate::records::Known;", "must not know `crate::records`"),
        ("records/store.rs", "use crate::base::Host as Engine;", "must not know `Host`"),
        ("capture/save.rs", "use pulse_store::Slots;", "must not know `pulse_store`"),
        ("state.rs", "", "in no layer"),
    ];
    for (path, code, expected) in table {
        let found = offences(Path::new(path), code);
        assert!(matches!(&found[..], [only] if only.contains(expected)), "{code}: {found:?}");
    }
}

#[test]
fn links_strings_visibilities_and_paths_inside_a_layer_are_no_offence() {
    let code = r#"
        //! See [`SaveManager`](crate::SaveManager).
        use super::super::Lookout;
        use crate::{base::Host, restore::cases};
        pub(crate) const HINT: &str = "crate::manager"; // crate::manager
        pub(in crate::restore) struct Wave;
        mod tests { use super::super::super::*; }
    "#;
    assert_eq!(offences(Path::new("restore/wave/join.rs"), code), [""; 0]);
}
