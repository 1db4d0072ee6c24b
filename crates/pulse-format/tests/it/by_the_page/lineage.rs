//! The page's "Lineage".

use super::notation::{Input, assert_rising};

#[derive(Debug, PartialEq)]
pub(crate) struct Lineage {
    pub(crate) playthrough: u64,
    pub(crate) device: u64,
    pub(crate) device_name: String,
    pub(crate) slot: String,
    pub(crate) content: &'static str,
    pub(crate) build: Option<u64>,
    pub(crate) patches: u32,
    pub(crate) depth: u64,
    pub(crate) branches: Vec<(u64, u64)>,
    pub(crate) seen: Vec<(u64, u64)>,
    pub(crate) seen_of_others: u64,
}

pub(crate) fn lineage(input: &mut Input) -> Lineage {
    assert!(input.0.len() <= 8192);
    let lineage = Lineage {
        playthrough: input.u64le(),
        device: input.u64le(),
        device_name: input.text(),
        slot: input.text(),
        content: match input.varint() {
            0 => "a whole game",
            1 => "a game that has not begun",
            2 => "single objects",
            other => panic!("the page has no content {other}"),
        },
        build: input.option(Input::u64le),
        patches: input.number(),
        depth: input.number(),
        branches: input.list(|branch| (branch.u64le(), branch.number())),
        seen: input.list(|device| (device.u64le(), device.number())),
        seen_of_others: input.number(),
    };
    assert_rising(lineage.seen.iter().map(|(device, _)| device));
    lineage
}
