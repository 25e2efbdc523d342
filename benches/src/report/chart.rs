//! A dot plot of times on a logarithmic axis, as SVG.

use std::fmt::{self, Write};

use super::Results;

const WIDTH: f64 = 860.0;
const LEFT: f64 = 210.0;
const RIGHT: f64 = WIDTH - 36.0;
const TOP: f64 = 72.0;
const ROW_HEIGHT: f64 = 24.0;

// Mid tones on a clear background read on both light and dark pages.
const INK: &str = "#7b838c";
/// Shapes differ as well as colours, for readers who cannot tell the colours apart.
const MARKERS: [(&str, &str); 6] = [
    ("#e4572e", "M-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0"),
    ("#3a86e0", "M-4.5-4.5h9v9h-9z"),
    ("#1fa37a", "M0-6l6 10.5h-12z"),
    ("#c9960c", "M0-6l6 6l-6 6l-6-6z"),
    ("#a56bd6", "M0 6l6-10.5h-12z"),
    ("#d9609c", "M-2-6h4v4h4v4h-4v4h-4v-4h-4v-4h4z"),
];

pub fn draw(title: &str, results: &Results) -> Result<String, fmt::Error> {
    let exponents = || {
        results
            .rows
            .iter()
            .flat_map(|row| row.seconds.values())
            .map(|seconds| seconds.max(1e-9).log10())
    };
    let low = exponents().fold(0.0, f64::min).floor();
    let high = exponents().fold(low + 1.0, f64::max).ceil();
    let x = |exponent: f64| LEFT + (RIGHT - LEFT) * (exponent - low) / (high - low);
    let bottom = TOP + ROW_HEIGHT * results.rows.len() as f64;
    let height = bottom + 30.0;

    let mut svg = String::new();
    writeln!(
        svg,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="{INK}">"#
    )?;
    writeln!(
        svg,
        r#"<text x="12" y="24" font-size="15" font-weight="bold">{title} (log scale; further left is faster)</text>"#
    )?;

    let mut legend_x = 18.0;
    for (index, name) in results.contenders.iter().enumerate() {
        marker(&mut svg, index, legend_x, 50.0)?;
        text(&mut svg, name, legend_x + 12.0, 50.0, "start")?;
        legend_x += 40.0 + 7.0 * name.len() as f64;
    }
    for exponent in low as i32..=high as i32 {
        let x = x(exponent.into());
        rule(&mut svg, &format!("M{x:.1} {TOP}V{bottom}"), 0.4)?;
        text(
            &mut svg,
            &power_of_ten(exponent),
            x,
            bottom + 14.0,
            "middle",
        )?;
    }
    for (line, row) in results.rows.iter().enumerate() {
        let y = TOP + ROW_HEIGHT * (line as f64 + 0.5);
        rule(&mut svg, &format!("M{LEFT} {y}H{RIGHT}"), 0.15)?;
        text(&mut svg, &row.workload, LEFT - 12.0, y, "end")?;
        for (index, name) in results.contenders.iter().enumerate() {
            if let Some(seconds) = row.seconds.get(name) {
                marker(&mut svg, index, x(seconds.log10().max(low)), y)?;
            }
        }
    }
    Ok(svg + "</svg>\n")
}

fn power_of_ten(exponent: i32) -> String {
    let (unit, unit_exponent) = match exponent {
        ..-6 => ("ns", -9),
        -6..-3 => ("µs", -6),
        -3..0 => ("ms", -3),
        0.. => ("s", 0),
    };
    format!("{} {unit}", 10_f64.powi(exponent - unit_exponent))
}

fn marker(svg: &mut String, contender: usize, x: f64, y: f64) -> fmt::Result {
    let (colour, shape) = MARKERS[contender % MARKERS.len()];
    writeln!(
        svg,
        r#"<path transform="translate({x:.1} {y})" d="{shape}" fill="{colour}"/>"#
    )
}

fn rule(svg: &mut String, path: &str, opacity: f64) -> fmt::Result {
    writeln!(
        svg,
        r#"<path d="{path}" stroke="{INK}" opacity="{opacity}"/>"#
    )
}

fn text(svg: &mut String, words: &str, x: f64, y: f64, anchor: &str) -> fmt::Result {
    let words = words.replace('&', "&amp;").replace('<', "&lt;");
    writeln!(
        svg,
        r#"<text x="{x:.1}" y="{y}" dy="4.5" text-anchor="{anchor}">{words}</text>"#
    )
}
