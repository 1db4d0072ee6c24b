use std::time::{Duration, SystemTime};

use pulse_report::*;

use crate::sample::{at, full};

fn save(bytes: u64, millis: u64) -> Report {
    let mut builder = Report::builder(Operation::Save, SystemTime::UNIX_EPOCH);
    builder.file_size(bytes).add_time(Phase::Write, Duration::from_millis(millis));
    builder.finish(Outcome::Succeeded)
}

#[test]
fn the_page_shows_every_part_of_a_report() {
    let page = to_html(&[full("")]);
    for expected in [
        "a hook of game.Door failed",
        "no hinge",
        r#"class="apply" style="left:13.79%;width:86.21%""#,
        r#"class="size" style="width:80.00%""#,
        r#"title="d2""#,
        "migrated from game.Chest v1 to game.Chest v2",
        "2 of 3",
        "2.0 KiB",
    ] {
        assert!(page.contains(expected), "{expected} is not in {page}");
    }
    assert!(!page.contains("per operation"));
}

#[test]
fn several_reports_get_a_trend() {
    let page = to_html(&[save(1000, 4), save(1500, 1), save(2000, 2)]);
    for expected in [
        "<strong>2.00 ms</strong> median save",
        "+100% on the first",
        r#"class="write" style="height:25.00%""#,
        r#"class="size" style="height:75.00%""#,
        r##"href="#report-3""##,
        r#"id="report-3""#,
    ] {
        assert!(page.contains(expected), "{expected} is not in {page}");
    }
}

#[test]
fn text_from_a_save_adds_no_markup() {
    let page = |mark| to_html(&[full(mark), full(mark)]);
    let markup = |page: &str| page.matches(['<', '>', '"', '\'']).collect::<String>();
    assert_eq!(markup(&page("\"'></style><script>go()</script>")), markup(&page("x")));
}

#[test]
fn the_page_needs_no_other_file() {
    let page = to_html(&[full(""), save(1, 1)]);
    for forbidden in ["<script", "<link", "src=", "url(", "://", "@import"] {
        assert!(!page.contains(forbidden), "{forbidden}");
    }
}

#[test]
fn empty_and_extreme_figures_give_no_nonsense() {
    let empty = at(0).finish(Outcome::Aborted);
    for reports in
        [&[][..], &[empty, save(0, 0), save(0, 0)], &[save(u64::MAX, u64::MAX), full("")]]
    {
        let page = to_html(reports);
        assert!(page.ends_with("</html>") && !page.contains("NaN") && !page.contains("inf%"));
    }
}
