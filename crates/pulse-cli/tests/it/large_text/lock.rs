use pulse_core::{Migrator, SaveData, SchemaLock};
use serde::{Deserialize, Serialize};

use super::{MIB, assert_says, capped, filled, huge_files, pieces};
use crate::sandbox::Sandbox;

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "g.Hp")]
struct Health(u8);

fn lock() -> SchemaLock {
    SchemaLock::new(&Migrator::builder().without_linked().class::<Health>().build().unwrap())
}

fn refusal(sandbox: &Sandbox, text: &str) -> String {
    lock().check(sandbox.write("schema.lock", text).path("schema.lock")).unwrap_err().to_string()
}

#[test]
fn a_huge_or_endless_file_is_refused_with_the_limit() {
    capped(|sandbox| {
        for path in huge_files(sandbox) {
            let error = lock().check(path).unwrap_err();
            assert_says(error, &["limit of 8388608 bytes", "with_max_bytes"]);
        }
    });
}

#[test]
fn a_short_shape_that_stands_for_too_many_values_is_refused_with_its_line() {
    capped(|sandbox| {
        for shape in [
            "g.Hp v1: array 1000 array 1000 array 1000 u8".to_owned(),
            "g.Gone v1: array 1000 array 1000 array 1000 u8".to_owned(),
            "g.Hp v1: array 60000 class g.Row v1\nclass g.Row v1: array 60000 u8".to_owned(),
            format!("g.Hp v1: array 60000 struct\n {}: u8", "a".repeat(60_000)),
            format!("g.Hp v1: array 60000 u8\n{}", "skips a\n".repeat(1000)),
        ] {
            let error = refusal(sandbox, &format!("# one\nclass {shape}\n"));
            assert_says(error, &["schema.lock:2:", "limit of 8000000", "with_max_values"]);
        }
    });
}

#[test]
fn many_large_shapes_are_refused_together() {
    capped(|sandbox| {
        let text = pieces(10_000, |class| format!("class g.{class} v1: array 1000 u8\n"));
        let path = sandbox.write("schema.lock", text).path("schema.lock");
        let error = lock().with_max_values(10_000).check(path).unwrap_err();
        assert_says(error, &["schema.lock:40:", "limit of 160000 made-up values in all"]);
    });
}

#[test]
fn deep_and_wide_shapes_get_an_answer() {
    capped(|sandbox| {
        let deep = format!("class g.Hp v1: {}u8", "list ".repeat(100_000));
        assert_says(refusal(sandbox, &deep), &["schema.lock:1:", "limit of 256 levels"]);
        let deep = format!("class g.Hp v1: u8\nsample {}1", "some ".repeat(100_000));
        assert_says(refusal(sandbox, &deep), &["schema.lock:2:", "limit of 256 levels"]);

        let fields = pieces(100_000, |field| format!("  f{field}: u8\n"));
        let long_path = format!("class g.Hp v1: struct\n {}: struct\n{fields}", "a".repeat(MIB));
        assert_says(refusal(sandbox, &long_path), &["limit of 33554432 bytes"]);
        let wide = format!("class g.Hp v1: struct\n{fields}");
        assert_says(refusal(sandbox, &wide), &["would no longer load"]);

        let chain = pieces(5000, |at| format!("class c{at} v1: class c{} v1\n", at + 1));
        assert_says(refusal(sandbox, &chain), &["4900 more shapes fail"]);
        let names = pieces(5000, |tag| format!("named tag {tag}\n"));
        assert_says(refusal(sandbox, &names), &["4900 more names lead nowhere"]);
    });
}

#[test]
fn a_sample_that_fills_the_file_gets_an_answer() {
    capped(|sandbox| {
        let items = "1 ".repeat(4 * MIB - 100);
        let fields = filled(2 * MIB, |field| format!("{field}: 1 "));
        for sample in [format!("[ {items}]"), format!("{{ {fields}}}")] {
            let text = format!("class g.Hp v1: u8\nsample {sample}\n");
            assert_says(refusal(sandbox, &text), &["a sample fails"]);
        }
    });
}

#[test]
fn the_limit_on_size_can_be_raised_and_utf16_is_read() {
    capped(|sandbox| {
        let text = format!("\u{feff}format 2\n#{}\nclass g.Hp v1: u8\n", "-".repeat(4 * MIB));
        let utf16 = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
        let path = sandbox.write("schema.lock", utf16).path("schema.lock");
        assert_says(lock().check(&path).unwrap_err(), &["limit of 8388608 bytes"]);
        lock().with_max_bytes(9 << 20).check(&path).unwrap();
    });
}
