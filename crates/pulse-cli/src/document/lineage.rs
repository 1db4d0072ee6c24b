//! A save's lineage in JSON.

use pulse_format::{Branch, Content, Lineage, PlaythroughId, RandomId, Seen};

use super::number::{read_unsigned, write_unsigned};
use crate::json::{Json, Mistake, Piece, object};

const CONTENTS: [Content; 3] = [Content::Game, Content::NotBegun, Content::Part];

/// Ids are text, since an editor would round so large a number.
const ID_DIGITS: usize = 16;

pub(crate) fn id_text(id: RandomId) -> String {
    format!("{:0ID_DIGITS$x}", id.0)
}

fn content_word(content: Content) -> &'static str {
    match content {
        Content::Game => "game",
        Content::NotBegun => "not-begun",
        Content::Part => "part",
    }
}

pub(super) fn write_lineage(lineage: &Lineage) -> Json {
    let branch = |branch: &Branch| object! { "id": id_text(branch.id), "saves": write_unsigned(branch.saves) };
    let seen =
        lineage.seen.devices.iter().map(|(device, last)| (id_text(*device), write_unsigned(*last)));
    object! {
        "playthrough": id_text(lineage.playthrough.0),
        "device": id_text(lineage.device),
        "device_name": lineage.device_name.as_str(),
        "slot": lineage.slot.as_str(),
        "content": content_word(lineage.content),
        "build": lineage.build.map(id_text),
        "patches": lineage.patches,
        "depth": write_unsigned(lineage.depth),
        "branches": Json::list(lineage.branches.iter().map(branch)),
        "seen": Json::object(seen),
        "seen_of_others": write_unsigned(lineage.seen.others),
    }
}

pub(super) fn read_lineage(piece: Piece<'_>) -> Result<Lineage, Mistake> {
    let [
        playthrough,
        device,
        device_name,
        slot,
        content,
        build,
        patches,
        depth,
        branches,
        seen,
        seen_of_others,
    ] = piece.fields([
        "playthrough",
        "device",
        "device_name",
        "slot",
        "content",
        "build",
        "patches",
        "depth",
        "branches",
        "seen",
        "seen_of_others",
    ])?;
    let text = |piece: Piece<'_>| piece.text().map(String::from);
    let devices = seen.each_entry(|device, last| match parse_id(device) {
        Some(device) => Ok((device, read_unsigned(last)?)),
        None => Err(last.mistake(format!("a device is {ID_DIGITS} hexadecimal digits"))),
    })?;
    Ok(Lineage {
        playthrough: PlaythroughId(playthrough.required(read_id)?),
        device: device.required(read_id)?,
        device_name: device_name.optional(text)?.unwrap_or_default(),
        slot: slot.optional(text)?.unwrap_or_default(),
        content: content.required(read_content)?,
        build: build.optional(read_id)?,
        patches: patches.required(read_unsigned)?,
        depth: depth.required(read_unsigned)?,
        branches: branches.each(read_branch)?,
        seen: Seen {
            devices: devices.into_iter().collect(),
            others: seen_of_others.required(read_unsigned)?,
        },
    })
}

fn read_branch(piece: Piece<'_>) -> Result<Branch, Mistake> {
    let [id, saves] = piece.fields(["id", "saves"])?;
    Ok(Branch { id: id.required(read_id)?, saves: saves.required(read_unsigned)? })
}

fn read_content(piece: Piece<'_>) -> Result<Content, Mistake> {
    let word = piece.text()?;
    let content = CONTENTS.into_iter().find(|content| content_word(*content) == word);
    content.ok_or_else(|| piece.unknown("content", &word, CONTENTS.map(content_word)))
}

fn read_id(piece: Piece<'_>) -> Result<RandomId, Mistake> {
    let id = piece.text().ok().and_then(|text| parse_id(&text));
    id.ok_or_else(|| piece.expected(format_args!("{ID_DIGITS} hexadecimal digits in quotes")))
}

fn parse_id(text: &str) -> Option<RandomId> {
    if text.len() != ID_DIGITS || !text.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    u64::from_str_radix(text, 16).ok().map(RandomId)
}
