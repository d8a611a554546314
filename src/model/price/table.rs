//! The prices built in, from LiteLLM 1.114.2 and 1.115.1 in December 2026, and from the vendors' pages for the newest models.

use super::{Price, Rates, Tier};
use crate::model::{ModelId, Provider};

/// The id; input, output, cache read and cache write; and for long prompts, the
/// thousands of tokens above which other input and output prices apply.
type PriceRow = (&'static str, [f64; 4], Option<(u64, f64, f64)>);

#[rustfmt::skip]
const ROWS: &[PriceRow] = &[
    ("claude-fable-5-2",       [8.0,  40.0, 0.2,   10.0],  None),
    ("claude-fable-5-1",       [10.0, 50.0, 0.25,  12.5],  None),
    ("claude-fable-5",         [10.0, 50.0, 1.0,   12.5],  None),
    ("claude-opus-5-6",        [4.0,  20.0, 0.2,   5.0],   None),
    ("claude-sonnet-5-6",      [2.0,  10.0, 0.1,   2.5],   None),
    ("claude-opus-5-5",        [4.0,  20.0, 0.2,   5.0],   None),
    ("claude-sonnet-5-5",      [2.0,  10.0, 0.1,   2.5],   None),
    ("claude-haiku-5-5",       [0.1,  0.5,  0.01,  0.125], Some((100, 0.5, 2.5))),
    ("claude-opus-5",          [5.0,  25.0, 0.5,   6.25],  None),
    ("claude-sonnet-5",        [2.0,  10.0, 0.2,   2.5],   None),
    ("claude-opus-4-8",        [5.0,  25.0, 0.5,   6.25],  None),
    ("claude-opus-4-7",        [5.0,  25.0, 0.5,   6.25],  None),
    ("claude-opus-4-6",        [5.0,  25.0, 0.5,   6.25],  None),
    ("claude-opus-4-5",        [5.0,  25.0, 0.5,   6.25],  None),
    ("claude-sonnet-4-6",      [3.0,  15.0, 0.3,   3.75],  None),
    ("claude-sonnet-4-5",      [3.0,  15.0, 0.3,   3.75],  None),
    ("claude-haiku-4-5",       [1.0,  5.0,  0.1,   1.25],  None),
    ("gpt-6.3-astra",          [8.0,  40.0, 0.4,   10.0],  Some((272, 16.0, 60.0))),
    ("gpt-6.2-astra",          [8.0,  40.0, 0.4,   10.0],  Some((272, 16.0, 60.0))),
    ("gpt-6.2-sol",            [2.0,  10.0, 0.1,   2.5],   Some((272, 4.0, 15.0))),
    ("gpt-6.1-sol",            [2.0,  10.0, 0.1,   2.5],    Some((272, 4.0, 15.0))),
    ("gpt-6.1-terra",          [1.0,  5.0,  0.05,  1.25],  Some((272, 2.0, 7.5))),
    ("gpt-6-astra",            [10.0, 50.0, 1.0,   12.5],   Some((272, 20.0, 75.0))),
    ("gpt-6-sol",              [2.0,  10.0, 0.2,   2.5],    Some((272, 4.0, 15.0))),
    ("gpt-6-luna",             [0.1,  0.5,  0.01,  0.125], Some((272, 0.2, 0.75))),
    ("gpt-5.6",                [5.0,  30.0, 0.5,   6.25],   Some((272, 10.0, 45.0))),
    ("gpt-5.6-sol",            [5.0,  30.0, 0.5,   6.25],  Some((272, 10.0, 45.0))),
    ("gpt-5.6-terra",          [2.0,  12.0, 0.2,   2.5],   Some((272, 4.0, 18.0))),
    ("gpt-5.6-luna",           [0.2,  1.2,  0.02,  0.25],  Some((272, 0.4, 1.8))),
    ("gpt-5.5",                [5.0,  30.0, 0.5,   5.0],   Some((272, 10.0, 45.0))),
    ("gpt-5.4",                [2.5,  15.0, 0.25,  2.5],   Some((272, 5.0, 22.5))),
    ("gpt-5.4-mini",           [0.75, 4.5,  0.075, 0.75],  None),
    ("gpt-5.4-nano",           [0.2,  1.25, 0.02,  0.2],    None),
    ("gpt-4.1",                [2.0,  8.0,  0.5,   2.0],   None),
    ("gpt-4o-mini",            [0.15, 0.6,  0.075, 0.15],  None),
    ("gemini-4-carbon",        [4.0,  20.0, 0.2,   4.0],   None),
    ("gemini-4-argon",         [4.0,  20.0, 0.2,   4.0],    None),
    ("gemini-4-neon",          [3.0,  15.0, 0.15,  3.0],    None),
    ("gemini-4-hydrogen",      [1.5,  7.5,  0.075, 1.5],    None),
    ("gemini-3.8-flash",       [0.75, 3.75, 0.075, 0.75],  None),
    ("gemini-3.7-flash",       [0.75, 3.75, 0.075, 0.75],   None),
    ("gemini-3.6-flash",       [0.75, 3.75, 0.075, 0.75],   None),
    ("gemini-3.5-flash",       [1.5,  9.0,  0.15,  1.5],    None),
    ("gemini-3.1-pro-preview", [2.0,  12.0, 0.2,   2.0],   Some((200, 4.0, 18.0))),
    ("gemini-3.5-flash-lite",  [0.3,  2.5,  0.03,  0.3],   None),
    ("deepseek-v4-pro",        [1.32, 3.96, 0.044, 1.32],  None),
    ("deepseek-v4-flash",      [0.3,  1.2,  0.006, 0.3],   None),
];

/// The vendor's own price. A reseller sets another, so its models have none here.
pub fn find(model: &ModelId) -> Option<Price> {
    if !matches!(
        model.provider,
        Provider::Anthropic | Provider::OpenAi | Provider::Gemini
    ) {
        return None;
    }
    let &(_, [input, output, cache_read, cache_write], long) =
        ROWS.iter().find(|row| row.0 == undated(&model.id))?;
    let usual = Rates {
        input,
        output,
        cache_read,
        cache_write,
    };
    let long = long.map(|(above, input, output)| Tier {
        above: above * 1000,
        rates: usual.raised_to(input, output),
    });
    Some(Price { usual, long })
}

/// A snapshot, such as `-20251001` or `-2026-03-05`, costs what its model does.
pub fn undated(id: &str) -> &str {
    let Some((model, rest)) = id.rsplit_once("-20") else {
        return id;
    };
    let is_date = rest.chars().filter(char::is_ascii_digit).count() == 6
        && rest.chars().all(|c| c.is_ascii_digit() || c == '-');
    if is_date { model } else { id }
}
