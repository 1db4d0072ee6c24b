//! JSON whose lists are long enough to be read in parts.

use pulse_format::{SaveData, SaveGame};
use serde::{Deserialize, Serialize};

use crate::sandbox::Sandbox;

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "game.Rows")]
struct Rows {
    rows: Vec<Vec<(u16, String)>>,
}

/// A save as `a`, and its dump. The texts are made of what the reader must not take for syntax.
fn dumped() -> (Sandbox, String) {
    let cell =
        |number: u16| (number, ["é],[", "\\", "\"],", "{🐺"][number as usize % 4].to_owned());
    let row = |row: u16| (row * 1000..row * 1000 + 200 * row).map(cell).collect();
    let mut game = SaveGame::new();
    game.insert("rows", &Rows { rows: (0..6).map(row).collect() }).unwrap();
    let sandbox = Sandbox::new();
    let dump = sandbox.save("a", &game).expect(0, "dump a").out;
    (sandbox, dump)
}

/// As `line:column`, of the only place where `text` has `part`.
fn position(text: &str, part: &str) -> String {
    assert_eq!(text.matches(part).count(), 1, "{part}");
    let before = &text[..text.find(part).unwrap()];
    let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
    format!("{}:{column}", before.matches('\n').count() + 1)
}

#[test]
fn long_lists_pack_the_same_in_any_layout_and_encoding() {
    let (sandbox, dump) = dumped();
    let one_line = dump.replace('\n', "");
    let utf16 = Vec::from_iter(format!("\u{feff}{dump}").encode_utf16().flat_map(u16::to_be_bytes));
    for bytes in [dump.as_bytes(), one_line.as_bytes(), &utf16] {
        sandbox.write("a.json", bytes).expect(0, "pack a.json -fo b");
        assert!(sandbox.read("a") == sandbox.read("b"));
    }
}

#[test]
fn a_mistake_deep_in_a_long_list_has_its_line_column_and_path() {
    let (sandbox, dump) = dumped();
    for dump in [dump.replace('\n', ""), dump] {
        for (row, index) in [(1, 0), (3, 0), (3, 377), (3, 599), (5, 999)] {
            let edit = |new: &str| dump.replace(&format!("[{}, \"", row * 1000 + index), new);
            let text = edit("[77777, \"");
            let err = sandbox.write("b", &text).expect(1, "pack b -o c").err;
            let place = position(&text, "77777");
            let expected =
                format!("b:{place}: values.rows.value.rows[{row}][{index}][0]: expected");
            assert!(err.contains(&expected), "{expected}\n{err}");

            let text = edit("[?, \"");
            let err = sandbox.write("b", &text).expect(1, "pack b -o c").err;
            let expected = format!("b:{}: this is not valid JSON", position(&text, "?"));
            assert!(err.contains(&expected), "{expected}\n{err}");
        }
    }
}

#[test]
fn a_stray_comma_is_refused_where_a_list_is_cut() {
    let sandbox = Sandbox::new();
    let gap = " ".repeat(100_000);
    for text in [format!("[1{gap},]"), format!("[{gap},1]"), format!("[1{gap},{gap},1]")] {
        let err = sandbox.write("b", text).expect(1, "pack b -o c").err;
        assert!(err.contains("this is not valid JSON"), "{err}");
    }
}

#[test]
fn numbers_fill_their_lines_and_long_text_stays_whole() {
    #[derive(Serialize, Deserialize, SaveData)]
    #[save(class = "game.Map")]
    struct Map(Vec<u8>, String);

    let text = "a\u{202e}\"".repeat(5000);
    let mut game = SaveGame::new();
    game.insert("map", &Map(vec![200; 1000], text.clone())).unwrap();
    let sandbox = Sandbox::new();
    let out = sandbox.save("a", &game).expect(0, "get a").out;
    let read: (Vec<u8>, String) = serde_json::from_str(&out).unwrap();
    assert_eq!(read, (vec![200; 1000], text));
    let widths = Vec::from_iter(out.lines().filter(|line| line.contains("200")).map(str::len));
    assert!(widths.len() < 70 && widths.iter().all(|width| *width <= 100), "{widths:?}");
}
