use std::io;

use pulse_text::{ReadError, decode, read, read_file};

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

#[test]
fn utf8_and_marked_utf16_give_the_same_text() {
    let text = "é = '🚀'\r\n";
    assert_eq!(decode(text.as_bytes()).unwrap(), text);
    for marked in [format!("\u{feff}{text}"), format!("\u{feff}\u{feff}{text}")] {
        assert_eq!(decode(marked.as_bytes()).unwrap(), text);
        assert_eq!(decode(&utf16(&marked, u16::to_le_bytes)).unwrap(), text);
        assert_eq!(decode(&utf16(&marked, u16::to_be_bytes)).unwrap(), text);
    }
}

#[test]
fn malformed_bytes_are_refused_with_their_line() {
    let start = utf16("\u{feff}a\nb", u16::to_le_bytes);
    let odd_byte = [&start[..], &[0x41]].concat();
    let lone_surrogate = [&start[..], &[0x00, 0xd8, 0x41, 0x00]].concat();
    for bytes in [&b"a\ncaf\xe9\n"[..], &odd_byte, &lone_surrogate] {
        let error = decode(bytes).unwrap_err();
        assert!(matches!(error, ReadError::NotUnicode { line: 2 }), "{error}");
    }
}

#[test]
fn a_file_may_reach_the_limit_and_not_pass_it() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "12345").unwrap();
    assert_eq!(read_file(&file, 5).unwrap(), "12345");
    assert_eq!(read_file(&file, u64::MAX).unwrap(), "12345");
    let error = read_file(&file, 4).unwrap_err();
    assert_eq!(error.to_string(), "it is larger than the limit of 4 bytes");
}

#[test]
fn an_endless_stream_is_refused_at_the_limit() {
    let error = read(io::repeat(b' '), 1000).unwrap_err();
    assert!(matches!(error, ReadError::TooLarge { limit: 1000 }), "{error}");
}
