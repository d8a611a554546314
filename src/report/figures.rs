//! Numbers and dates as the pages and the Markdown write them.

use crate::library::MonthlyCost;
use crate::model::dollars;

pub const UNKNOWN: &str = "–";

pub fn percent(rate: Option<f64>) -> String {
    match rate {
        Some(rate) => format!("{}%", (rate * 100.0).round()),
        None => UNKNOWN.to_owned(),
    }
}

/// Such as "420,000 tokens ($0.16) a month".
pub fn monthly(cost: MonthlyCost) -> String {
    let tokens = grouped(cost.tokens);
    match cost.cost_usd {
        Some(usd) => format!("{tokens} tokens ({}) a month", dollars(usd)),
        None => format!("{tokens} tokens a month"),
    }
}

/// Rounded down, so that one just short of a threshold does not seem to meet it, and never certain.
pub fn confidence(chance: f64) -> String {
    format!("{}%", (chance * 100.0).floor().min(99.0))
}

/// A difference of rates, in signed percentage points.
pub fn points(lift: Option<f64>) -> String {
    match lift.map(|lift| (lift * 100.0).round() as i64) {
        None => UNKNOWN.to_owned(),
        Some(0) => "0".to_owned(),
        Some(points) => format!("{points:+}").replace('-', "−"),
    }
}

pub fn share(some: usize, all: usize) -> String {
    if all == 0 {
        UNKNOWN.to_owned()
    } else {
        format!("{some}/{all}")
    }
}

/// With commas between the thousands.
pub fn grouped(number: impl ToString) -> String {
    let mut digits = number.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

pub fn day(time: jiff::Timestamp) -> String {
    time.strftime("%-d %B %Y").to_string()
}

/// `part` as a percentage of `whole`, for a length on the page.
pub fn length(part: usize, whole: usize) -> String {
    format!("{:.2}%", 100.0 * part as f64 / whole.max(1) as f64)
}
