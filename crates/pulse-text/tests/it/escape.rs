use pulse_text::{Escaped, EscapedLines, excerpt};

#[test]
fn control_codes_and_invisible_characters_are_spelled_out() {
    let text = "a\r\n\t\0\x1b\x7f\u{9b}\u{2028}\u{202e}\u{2066}\u{200b}\u{feff}";
    let shown = r"a\r\n\t\u{0}\u{1b}\u{7f}\u{9b}\u{2028}\u{202e}\u{2066}\u{200b}\u{feff}";
    assert_eq!(Escaped(text).to_string(), shown);
}

#[test]
fn names_in_any_script_and_windows_paths_are_left_alone() {
    for text in ["Zoë's \"save\"", "セーブ　１", "می\u{200c}روم", "👩\u{200d}🚀", r"C:\new"]
    {
        assert_eq!(Escaped(text).to_string(), text);
    }
}

#[test]
fn escaping_twice_is_the_same_as_once() {
    let every_character = String::from_iter('\0'..='\u{ffff}');
    let once = Escaped(every_character).to_string();
    assert!(!once.contains(char::is_control));
    assert_eq!(Escaped(&once).to_string(), once);
}

#[test]
fn no_later_line_of_a_message_starts_at_the_margin() {
    let shown = EscapedLines("first\n\nERROR \u{202e}second\n").to_string();
    assert_eq!(shown, "first\n\n    ERROR \\u{202e}second\n");
}

#[test]
fn an_excerpt_is_cut_between_characters() {
    assert_eq!(excerpt("é\né", 3), r"é\né");
    assert_eq!(excerpt("é\néé", 3), r"é\né…");
}
