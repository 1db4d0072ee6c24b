//! The ticks of a save, an autosave and a load, frame by frame, as a chart in SVG.

use crate::Results;
use crate::chart::begin_svg;
use crate::stalls::{BUDGET, Round, longest};

const LEFT: f64 = 66.0;
/// The width of one request, and the part of that which its frames take.
const COLUMN: f64 = 258.0;
const BARS: f64 = 244.0;
const TOP: f64 = 40.0;
/// The height of one kind of game, and the part of that which a whole frame takes.
const PANEL: f64 = 156.0;
const PLOT: f64 = 105.0;
/// At 60 frames a second. A longer tick is cut off.
const FRAME: f64 = 1.0 / 60.0;

/// One row for each kind of game and one column for each request, all on one scale.
pub fn timeline(results: &Results) -> String {
    let setups = results.stalls.iter().flat_map(|all| all.named());
    let rounds = Vec::from_iter(setups.filter_map(|(name, it)| Some((name, it.typical()?))));
    let all_requests = rounds.iter().flat_map(|(_, round)| requests(round));
    let pitch = BARS / all_requests.map(|(_, ticks, _)| ticks.len()).max().unwrap_or(1) as f64;

    let width = LEFT + 3.0 * COLUMN;
    let height = TOP + PANEL * rounds.len() as f64;
    let title = format!("Time on the game thread in each frame, with {} objects", results.objects);
    let mut svg = begin_svg(&title, width, height);
    for (row, (name, round)) in rounds.iter().enumerate() {
        let top = TOP + PANEL * row as f64;
        let ground = top + 24.0 + PLOT;
        let y_of = |seconds: f64| ground - (seconds / FRAME).min(1.0) * PLOT;
        svg.push(format!(
            r#"<text x="{LEFT}" y="{}" font-weight="bold">{name}</text>"#,
            top + 16.0
        ));
        for seconds in [BUDGET, FRAME] {
            let y = y_of(seconds);
            let right = width - COLUMN + BARS;
            svg.push(format!(r##"<path d="M{LEFT} {y:.1}H{right}" stroke="#d0d7de"/>"##));
            svg.push(format!(
                r#"<text x="60" y="{:.1}" text-anchor="end">{:.1} ms</text>"#,
                y + 4.0,
                seconds * 1e3
            ));
        }
        for (column, (request, ticks, colour)) in requests(round).into_iter().enumerate() {
            let left = LEFT + COLUMN * column as f64;
            let bars = ticks.iter().enumerate().map(|(frame, seconds)| {
                let x = left + pitch * (frame as f64 + 0.5);
                format!("M{x:.1} {ground}V{:.1}", y_of(*seconds).min(ground - 1.0))
            });
            let bars = String::from_iter(bars);
            svg.push(format!(
                r#"<path d="{bars}" stroke="{colour}" stroke-width="{:.1}"/>"#,
                pitch * 0.8
            ));
            svg.push(format!(
                r#"<text x="{left}" y="{}" fill="{colour}">{request}: at most {:.1} ms</text>"#,
                ground + 17.0,
                longest(ticks) * 1e3
            ));
        }
    }
    svg.join("\n") + "\n</svg>\n"
}

fn requests(round: &Round) -> [(&'static str, &[f64], &'static str); 3] {
    [
        ("gradual first save", &round.first_save, "#bc4c00"),
        ("1% changed", &round.autosave, "#1a7f37"),
        ("load", &round.load, "#1f6feb"),
    ]
}
