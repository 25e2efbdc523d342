//! Markdown tables, printed a row at a time so that a long run shows its progress.

use std::{fmt::Display, time::Duration};

pub fn header(labels: &[&str], figures: &[&str]) {
    println!("| {} | {} |", labels.join(" | "), figures.join(" | "));
    println!(
        "|{}{}",
        "---|".repeat(labels.len()),
        "--:|".repeat(figures.len())
    );
}

pub fn row(cells: &[&dyn Display]) {
    let cells: Vec<String> = cells.iter().map(ToString::to_string).collect();
    println!("| {} |", cells.join(" | "));
}

pub fn number(value: f64) -> String {
    let decimals = match value {
        ..10.0 => 2,
        ..100.0 => 1,
        _ => 0,
    };
    format!("{value:.decimals$}")
}

pub fn micros(time: Duration) -> String {
    number(time.as_secs_f64() * 1e6)
}

pub fn millis(time: Duration) -> String {
    number(time.as_secs_f64() * 1e3)
}

pub fn percent(share: f64) -> String {
    // Scenario files round their costs, which would otherwise show as a signed zero.
    if share.abs() < 0.0005 {
        "0%".to_owned()
    } else {
        format!("{:+.1}%", share * 100.0)
    }
}
