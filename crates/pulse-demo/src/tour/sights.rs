//! The things that the tour points out, in a few words each.

use pulse_demo::view::{Detail, Motion, Object, View};

use super::page::Row;

/// A label, and how to describe that thing. `None` means that it is not in the world.
type Sight = (&'static str, fn(&View) -> Option<String>);

pub(super) fn village<const N: usize>(views: [&View; N]) -> Vec<Row<N>> {
    let sights: &[Sight] = &[
        ("tick", |view| Some(view.tick.to_string())),
        ("player", |view| Some(format!("in the {}", view.whereabouts))),
        ("purse", purse),
        ("relics found", relics_found),
        ("a villager", |view| Some(spot(view.object("villager/0")?))),
        ("chests", |view| Some(format!("{} opened", view.quests.chests_opened))),
        ("foxes", foxes),
        ("inn door", |view| door(view, "inn/door")),
        ("windmill", |view| Some(format!("at {:.1}°", degrees(motion(view, "windmill")?, 2)))),
        ("lever", |view| motion(view, "sluice/lever")?.state.clone()),
        ("lift", lift),
        ("crates", |view| Some(format!("{} riding", motion(view, "granary/lift")?.carrying.len()))),
    ];
    rows(sights, views)
}

pub(super) fn quarry<const N: usize>(views: [&View; N]) -> Vec<Row<N>> {
    let sights: &[Sight] = &[
        ("tick", |view| Some(view.tick.to_string())),
        ("relics found", relics_found),
        ("the first of them", |view| {
            let lies_there = view.object(view.quests.relics_found.first()?).is_some();
            Some(if lies_there { "in the quarry again" } else { "gone from the quarry" }.into())
        }),
        ("the quarry's hoard", |view| {
            Some(format!("{} coins", coins(view.object("quarry/hoard")?)?))
        }),
        ("the quarry's gate", |view| door(view, "quarry/gate")),
        ("foxes", foxes),
        ("lift", lift),
    ];
    rows(sights, views)
}

pub(super) fn patched_level<const N: usize>(views: [&View; N]) -> Vec<Row<N>> {
    let sights: &[Sight] = &[
        ("purse", purse),
        ("first relic", |view| view.quests.relics_found.first().cloned()),
        ("arrowhead", |view| Some(view.object("forest/arrowhead").map_or("gone".into(), spot))),
        ("windmill", |view| {
            let [x, _, z] = view.object("windmill")?.pose.translation;
            Some(format!("at {x}, {z}"))
        }),
    ];
    rows(sights, views)
}

fn rows<const N: usize>(sights: &[Sight], views: [&View; N]) -> Vec<Row<N>> {
    let row = |(label, see): &Sight| {
        (label.to_string(), views.map(|view| see(view).unwrap_or_else(|| "none".into())))
    };
    sights.iter().map(row).collect()
}

fn spot(object: &Object) -> String {
    let [x, _, z] = object.pose.translation;
    format!("at {x:.2}, {z:.2}")
}

fn coins(object: &Object) -> Option<u64> {
    match object.detail {
        Some(Detail::Chest { coins, .. }) => Some(coins),
        _ => Some(object.inventory.as_ref()?.coins),
    }
}

fn purse(view: &View) -> Option<String> {
    Some(format!("{} coins", coins(view.object("player")?)?))
}

fn relics_found(view: &View) -> Option<String> {
    let names = view.quests.relics_found.iter().filter_map(|path| path.rsplit('/').next());
    Some(Vec::from_iter(names).join(", ")).filter(|names| !names.is_empty())
}

fn foxes(view: &View) -> Option<String> {
    let foxes = Vec::from_iter(view.objects.iter().filter(|object| object.name == "red_fox"));
    let paired = foxes.iter().filter(|fox| fox.follows.is_some()).count();
    (!foxes.is_empty()).then(|| format!("{}, {paired} with a mate", foxes.len()))
}

fn door(view: &View, name: &str) -> Option<String> {
    let door = motion(view, name)?;
    let doing = match door.running.first() {
        Some((group, _)) if group == "Open" => "opening",
        Some(_) => "closing",
        None => "at rest",
    };
    Some(format!("{:.1}°, {doing}", degrees(door, 1)))
}

fn lift(view: &View) -> Option<String> {
    let lift = motion(view, "granary/lift")?;
    let doing = match lift.running.first() {
        Some((group, _)) if group == "Floor1" => "rising",
        Some(_) => "sinking",
        None => "at rest",
    };
    Some(format!("{:.2} m, {doing}", lift.part.translation[1]))
}

fn motion<'v>(view: &'v View, name: &str) -> Option<&'v Motion> {
    match &view.object(name)?.detail {
        Some(Detail::Mechanism(motion)) => Some(motion),
        _ => None,
    }
}

/// How far a part that turns about one axis has turned.
fn degrees(motion: &Motion, axis: usize) -> f32 {
    let rotation = motion.part.rotation;
    (2.0 * rotation[axis].atan2(rotation[3])).to_degrees().rem_euclid(360.0)
}
