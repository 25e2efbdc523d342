//! The `.map` and `.scen` text formats of the Moving AI benchmarks, with costs and edits added.
//!
//! Files count rows from the top and Bevy counts them from the bottom, so a [`TextMap`] flips y:
//! on screen, the map looks as it does in the file.

mod error;
mod legend;
mod loader;
mod map;
mod scenario;

pub use error::{ParseError, ParseProblem};
pub use legend::Legend;
pub use loader::{LoadMapError, TextMapPlugin};
pub use map::TextMap;
pub use scenario::{Scenario, ScenarioStep};

/// A file's lines, numbered from 1, less any byte-order mark.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    // An old Mac file ends its lines with a carriage return alone.
    let lines = text
        .lines()
        .flat_map(|line| line.trim_end_matches('\r').split('\r'));
    (1..).zip(lines)
}

/// The lines that are not blank, without the white space around them.
fn trimmed<'a>(
    lines: impl Iterator<Item = (usize, &'a str)>,
) -> impl Iterator<Item = (usize, &'a str)> {
    let lines = lines.map(|(line, text)| (line, text.trim()));
    lines.filter(|(_, text)| !text.is_empty())
}
