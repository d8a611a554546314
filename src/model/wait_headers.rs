//! How long a response's headers tell us to wait.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use reqwest::header::HeaderMap;

/// A limit refills bit by bit, and its reset is only when it is full again.
const LONGEST_RESET: Duration = Duration::from_secs(60);
/// A larger number is no count of seconds, but a moment in milliseconds since 1970.
const LARGEST_COUNT: f64 = 1e12;

/// The wait that the server asks for before this request is sent again.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    if let Some(text) = header("retry-after-ms")
        && let Ok(millis) = text.trim().parse::<f64>()
        && let Some(wait) = seconds(millis / 1000.0)
    {
        return Some(wait);
    }
    time_until(header("retry-after")?)
}

/// When the rate limits that are used up have room again. Every vendor pairs a `remaining` header with a `reset`.
pub fn until_reset(headers: &HeaderMap) -> Option<Duration> {
    let used_up = headers
        .iter()
        .filter(|(name, left)| name.as_str().contains("ratelimit") && *left == "0");
    let resets = used_up.filter_map(|(name, _)| {
        let (before, after) = name.as_str().split_once("remaining")?;
        let reset = headers.get(format!("{before}reset{after}"))?;
        time_until(reset.to_str().ok()?)
    });
    Some(resets.max()?.min(LONGEST_RESET))
}

/// Reads `1.5`, `6m0s`, a date of HTTP or RFC 3339, or OpenRouter's milliseconds since 1970.
pub fn time_until(text: &str) -> Option<Duration> {
    let text = text.trim();
    let moment = if let Ok(number) = text.parse::<f64>() {
        if number > LARGEST_COUNT {
            Timestamp::from_millisecond(number as i64).ok()?
        } else {
            return seconds(number);
        }
    } else if let Ok(duration) = text.parse::<SignedDuration>() {
        return duration.try_into().ok();
    } else if let Ok(moment) = text.parse::<Timestamp>() {
        moment
    } else {
        jiff::fmt::rfc2822::DateTimeParser::new()
            .parse_timestamp(text)
            .ok()?
    };
    moment.duration_since(Timestamp::now()).try_into().ok()
}

fn seconds(number: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(number).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_vendors_reset_is_read_where_its_limit_is_used_up() {
        let soon = Timestamp::now() + SignedDuration::from_secs(40);
        let http_date = jiff::fmt::rfc2822::DateTimePrinter::new()
            .timestamp_to_rfc9110_string(&soon)
            .unwrap();
        for (remaining, reset) in [
            ("anthropic-ratelimit-requests-remaining", soon.to_string()),
            ("x-ratelimit-remaining-tokens", "0m39.5s".to_owned()),
            ("x-ratelimit-remaining", soon.as_millisecond().to_string()),
            ("ratelimit-remaining", http_date),
        ] {
            let wait = |left: &str| {
                let pairs = [
                    (remaining.to_owned(), left),
                    (remaining.replace("remaining", "reset"), &reset),
                ];
                until_reset(
                    &pairs
                        .iter()
                        .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
                        .collect(),
                )
            };
            assert!((20..=40).contains(&wait("0").unwrap().as_secs()), "{reset}");
            assert_eq!(wait("3"), None);
        }
    }
}
