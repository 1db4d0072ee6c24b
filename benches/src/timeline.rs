//! The ticks of a save, an autosave and a load, frame by frame, as a chart in SVG.

use crate::Results;
use crate::stalls::{BUDGET, Round, longest};

const LEFT: f64 = 56.0;
const WIDTH: f64 = 845.0;
const TOP: f64 = 44.0;
/// The height of one kind of game, and the part of that which the longest bar takes.
const PANEL: f64 = 160.0;
const PLOT: f64 = 105.0;
/// The frames that are left empty between two requests.
const GAP: usize = 6;

/// One panel for each kind of game, on one scale.
pub fn timeline(results: &Results) -> String {
    let setups = results.stalls.iter().flat_map(|all| all.named());
    let rounds = Vec::from_iter(setups.filter_map(|(name, it)| Some((name, it.typical()?))));
    let all_requests = || rounds.iter().flat_map(|(_, round)| requests(round));
    let highest = all_requests().map(|(_, ticks, _)| longest(ticks)).fold(BUDGET, f64::max);
    let frames_of = |round| requests(round).iter().map(|(_, ticks, _)| ticks.len() + GAP).sum();
    let frames: usize = rounds.iter().map(|(_, round)| frames_of(round)).max().unwrap_or(1);
    let pitch = (WIDTH - LEFT - 14.0) / frames as f64;

    let height = TOP + PANEL * rounds.len() as f64;
    let title = format!("Time on the game thread in each frame, with {} objects", results.objects);
    let mut svg = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" role="img" font-family="sans-serif" font-size="12">"#
        ),
        format!("<title>{title}</title>"),
        format!(r#"<rect width="{WIDTH}" height="{height}" rx="6" fill="white"/>"#),
        format!(r#"<text x="14" y="26" font-size="15" font-weight="bold">{title}</text>"#),
    ];
    for (panel, (name, round)) in rounds.iter().enumerate() {
        let top = TOP + PANEL * panel as f64;
        let ground = top + 22.0 + PLOT;
        let y_of = |seconds: f64| ground - seconds / highest * PLOT;
        let right = WIDTH - 14.0;
        svg.push(format!(
            r#"<text x="{right}" y="{}" font-weight="bold" text-anchor="end">{name}</text>"#,
            top + 14.0
        ));
        for seconds in [BUDGET, highest] {
            let (y, ms) = (y_of(seconds), seconds * 1e3);
            svg.push(format!(r##"<path d="M{LEFT} {y:.1}H{right}" stroke="#d0d7de"/>"##));
            svg.push(format!(
                r#"<text x="50" y="{:.1}" text-anchor="end">{ms:.0} ms</text>"#,
                y + 4.0
            ));
        }
        let mut left = LEFT;
        for (request, ticks, colour) in requests(round) {
            for (frame, seconds) in ticks.iter().enumerate() {
                let (x, y) = (left + pitch * frame as f64, y_of(*seconds).min(ground - 1.0));
                svg.push(format!(
                    r#"<rect x="{x:.1}" y="{y:.1}" width="{:.1}" height="{:.1}" fill="{colour}"/>"#,
                    pitch * 0.8,
                    ground - y
                ));
            }
            let (line, ms) = (ground + 16.0, longest(ticks) * 1e3);
            svg.push(format!(
                r#"<text x="{left:.1}" y="{line}" fill="{colour}">{request}, at most {ms:.1} ms</text>"#
            ));
            left += pitch * (ticks.len() + GAP) as f64;
        }
    }
    svg.join("\n") + "\n</svg>\n"
}

fn requests(round: &Round) -> [(&'static str, &[f64], &'static str); 3] {
    [
        ("first save, gradually", &round.first_save, "#bc4c00"),
        ("1% changed", &round.autosave, "#1a7f37"),
        ("load", &round.load, "#1f6feb"),
    ]
}
