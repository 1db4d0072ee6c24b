//! The layout of the IndexedDB database, as `docs/format.md` gives it. The scripts here go to IndexedDB
//! directly, so a change of a name or of a record in `pulse-store` fails the check.

use serde_json::json;

use crate::probe::open;
use crate::{Result, Setting, require};

const DATABASE: &str =
    include_str!("../../../crates/pulse-store/tests/golden/browser/database.json");

const SCRIPTS: &str = include_str!("golden.js");

pub(crate) fn check(setting: &Setting) -> Result {
    let browser = &mut setting.launch()?;
    let tab = open(setting, browser)?;
    tab.evaluate(browser, SCRIPTS)?;

    tab.evaluate(browser, &format!("golden.create({DATABASE})"))?;
    let count = tab.evaluate(browser, "probe.latest_count('Golden')")?;
    require(count == 7, format!("the golden database has save 7, and {count} was loaded"))?;

    // What is written today has the same layout, also in a subfolder.
    tab.evaluate(browser, "probe.slots_have_backups_a_ring_options_and_a_name_space()")?;
    let found = tab.evaluate(browser, "golden.describe('pulse/Probe/Slots')")?;
    let keys = [
        "Auto1.pulse",
        "Auto1.pulse.bak",
        "Auto2.pulse",
        "Auto3.pulse",
        "options/Keys%2FMouse.pulse",
    ];
    let expected =
        json!({ "version": 1, "stores": ["contents", "heads"], "keys": keys, "malformed": [] });
    require(found == expected, format!("the database is {found}, and should be {expected}"))
}
