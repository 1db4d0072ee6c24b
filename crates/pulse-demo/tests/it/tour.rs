//! `pulse-demo` with no command.

use crate::program::pulse_demo;

#[test]
fn the_tour_runs_anywhere_tells_its_story_and_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let temporary = ["TMPDIR", "TMP", "TEMP"].map(|name| (name, folder.path()));
    let output = pulse_demo().current_dir(&folder).envs(temporary).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(output.status.success());
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);

    let story = String::from_utf8(output.stdout).unwrap();
    for before_and_after in ["45.0°, opening", "3.00 m, rising", "3 riding", "gone from the quarry"]
    {
        assert_eq!(story.matches(before_and_after).count(), 2, "{before_and_after} in {story}");
    }
    for told in [
        "village.Journal → village.QuestLog",
        "village.Chest v2 → v3",
        "split the inventory",
        "redirect kind \"fox\"",
        "redirect scope \"mine\"",
        "discard object \"forest/arrowhead\"",
        "at -14, 15",
        "backup",
    ] {
        assert!(story.contains(told), "{told} in {story}");
    }
    assert!(story.lines().all(|line| line.chars().count() <= 80), "{story}");
}
