//! The main race as a bar chart in SVG.

use crate::Results;
use crate::contestant::{MIGRATING, MOONSHINE, ONE_BY_ONE, PULSE, SAVEFILE};
use crate::race::Standing;

const LABELS: f64 = 245.0;
const PANEL: f64 = 300.0;
/// The part of a panel that the longest bar takes. The rest is for its figure.
const BAR: f64 = 215.0;
const ROW: f64 = 28.0;
const TOP: f64 = 62.0;

/// Saving and loading side by side, on one linear scale.
pub fn chart(results: &Results) -> String {
    let standings = results.race(results.objects).into_iter().flat_map(|race| &race.standings);
    let is_shown = |name| name != MIGRATING && !ONE_BY_ONE.contains(&name);
    let standings = Vec::from_iter(standings.filter(|it| is_shown(it.name)));
    let times = |it: &Standing| [it.save.seconds * 1e3, it.load.seconds * 1e3];
    // To scale, moonshine-save would leave the others a few pixels each, so its bar is cut.
    let to_scale = standings.iter().filter(|it| it.name != MOONSHINE).flat_map(|it| times(it));
    let full = to_scale.fold(f64::MIN_POSITIVE, f64::max) * 1.3;

    let width = LABELS + 2.0 * PANEL;
    let height = TOP + ROW * standings.len() as f64 + 12.0;
    let title = format!("Saving and loading {} objects (shorter is better)", results.objects);
    let mut svg = begin_svg(&title, width, height);
    let left = |panel: usize| LABELS + PANEL * panel as f64;
    for (panel, heading) in ["Save", "Load"].iter().enumerate() {
        svg.push(format!(
            r#"<text x="{}" y="52" font-weight="bold">{heading}</text>"#,
            left(panel)
        ));
    }
    for (row, standing) in standings.iter().enumerate() {
        let name = standing.name;
        let y = TOP + ROW * row as f64;
        let note = if [MOONSHINE, SAVEFILE].contains(&name) { ", no sync" } else { "" };
        let colour = if PULSE.contains(&name) { "#1f6feb" } else { "#9aa4af" };
        let line = y + 14.0;
        svg.push(format!(r#"<text x="14" y="{line}">{name}{note}</text>"#));
        for (panel, time) in times(standing).into_iter().enumerate() {
            let x = left(panel);
            let length = (time / full).min(1.0) * BAR;
            svg.push(format!(
                r#"<rect x="{x}" y="{y}" width="{length:.1}" height="19" fill="{colour}"/>"#
            ));
            if time > full {
                let cut = x + BAR - 28.0;
                svg.push(format!(r#"<path d="M{cut} {y}h6l-7 19h-6z" fill="white"/>"#));
            }
            svg.push(format!(
                r#"<text x="{:.1}" y="{line}">{time:.0} ms</text>"#,
                x + length + 6.0
            ));
        }
    }
    svg.join("\n") + "\n</svg>\n"
}

/// The first lines of a chart, up to its title.
pub(crate) fn begin_svg(title: &str, width: f64, height: f64) -> Vec<String> {
    vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" role="img" font-family="sans-serif" font-size="13">"#
        ),
        format!("<title>{title}</title>"),
        format!(r#"<rect width="{width}" height="{height}" rx="6" fill="white"/>"#),
        format!(r#"<text x="14" y="26" font-size="15" font-weight="bold">{title}</text>"#),
    ]
}
