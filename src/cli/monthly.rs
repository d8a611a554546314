//! Works out the monthly bill for a command, and says what it rests on.

use std::rc::Rc;

use anyhow::Result;
use jiff::Timestamp;

use super::out;
use crate::base::config::Settings;
use crate::base::text::{count, some_of};
use crate::history::logs::{DAY_SECONDS, History};
use crate::history::usage::{BillItem, MONTH_DAYS, MonthlyBill, Traffic};
use crate::library::{Library, MonthlyCost};
use crate::model::{CallOptions, PriceFile, dollars};
use crate::report::grid::Grid;

/// With less than a whole week, one busy day or a weekend sets the figure.
const TELLING_DAYS: i64 = 7;
/// With fewer, the logs may span a month only by one stray session.
const TELLING_ACTIVE_DAYS: usize = 4;

/// The calls in `history`, at the built-in prices and those of the `price-file` setting.
pub fn traffic(
    history: &History,
    library: &Library,
    settings: &Settings,
) -> Result<Option<Traffic>> {
    let mut prices = CallOptions::default();
    if let Some(file) = settings.values.price_file.path(None)? {
        prices.price_file = Some(Rc::new(PriceFile::read(&file)?));
    }
    Ok(Traffic::of(history, library, &prices, settings))
}

/// Such as "420000 tokens ($0.16) a month".
pub fn in_words(cost: MonthlyCost) -> String {
    match cost.cost_usd {
        Some(usd) => format!("{} tokens ({}) a month", cost.tokens, dollars(usd)),
        None => format!("{} tokens a month", cost.tokens),
    }
}

/// The `most` dearest items and the total, then what the figures rest on.
pub fn print(bill: Option<&MonthlyBill>, most: usize) {
    let Some(bill) = bill else {
        return out::say(
            "What your library costs a month is unknown. That takes logs of Claude Code, Codex or \
             Gemini CLI that record their calls.\n",
        );
    };
    if bill.items.is_empty() {
        return out::say(
            "What your library costs a month is unknown, since no logged call carried any of it.\n",
        );
    }
    let mut grid = Grid::new(&["A MONTH OF", "=KIND", ">TOKENS", ">COST"]);
    let mut add = |name: &str, kind: &str, cost: MonthlyCost| {
        let usd = cost.cost_usd.map_or_else(|| "unknown".to_owned(), dollars);
        grid.row([name, kind, &cost.tokens.to_string(), &usd]);
    };
    for BillItem { name, kind, cost } in bill.items.iter().take(most) {
        add(name, kind.name(), *cost);
    }
    add(&format!("all {}", bill.items.len()), "", bill.total());
    out::print(format!("{grid}\n"));
    out::say(basis(bill) + "\n");
}

/// What the figures rest on, with code between backticks.
pub fn basis(bill: &MonthlyBill) -> String {
    let calls = count(bill.calls as usize, "call");
    let days = count(bill.days as usize, "day");
    let last_day = Timestamp::from_second(bill.last_day * DAY_SECONDS).unwrap_or_default();
    let mut sentences = vec![format!(
        "This is from {calls} in the {days} up to {}.",
        last_day.strftime("%Y-%m-%d")
    )];
    if bill.days < TELLING_DAYS {
        sentences.push("That is too short to know a month by, so take it as a hint.".to_owned());
    } else if bill.active_days < TELLING_ACTIVE_DAYS {
        let active = bill.active_days;
        sentences.push(format!(
            "Only {active} of them had calls, so take it as a hint."
        ));
    } else if bill.days < MONTH_DAYS {
        sentences.push(format!("It is scaled to {MONTH_DAYS} days."));
    }
    sentences
        .push("The prices are list prices. What a subscription charges you is unknown.".to_owned());
    if !bill.unpriced.is_empty() {
        let calls = count(bill.unpriced.values().sum::<u64>() as usize, "call");
        let models: Vec<_> = bill.unpriced.keys().map(|id| format!("`{id}`")).collect();
        sentences.push(format!(
            "No price is known for the {calls} to {}; the `price-file` setting can give one.",
            some_of(&models)
        ));
    }
    sentences.join(" ")
}
