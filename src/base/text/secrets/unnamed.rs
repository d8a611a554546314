//! Finds the secrets that a file holds with no name before them, as in a webhook's address.

use super::is_placeholder;
use super::labelled::looks_generated;

/// A shorter run is more often an id than a key.
const TOKEN_CHARS: usize = 20;

/// The random runs of small letters, capitals and digits, or the one word that is all of the file.
/// Hashes and UUIDs are in one case, so they stay readable.
pub fn find(content: &str) -> Vec<&str> {
    let whole = content.trim();
    let runs = || whole.split(|c: char| !c.is_ascii_alphanumeric());
    let is_long_and_random = |run: &str| run.len() >= TOKEN_CHARS && looks_generated(run);

    let mut found = Vec::from_iter(runs().filter(|run| is_long_and_random(run) && is_mixed(run)));
    let is_one_word = whole
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "+/=_.-".contains(c));
    if is_one_word && runs().any(is_long_and_random) {
        found.push(whole);
    }
    found.retain(|secret| !is_placeholder(secret));
    found
}

/// A name such as `convertUtf8ToBase64String` has all three kinds too, but is mostly small letters.
fn is_mixed(run: &str) -> bool {
    let small = run.bytes().filter(u8::is_ascii_lowercase).count();
    let has_capital = run.contains(|c: char| c.is_ascii_uppercase());
    let has_digit = run.contains(|c: char| c.is_ascii_digit());
    has_capital && has_digit && small > 0 && 3 * small <= 2 * run.len()
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn a_random_run_is_found_and_a_hash_or_a_name_is_not() {
        let token = "q7Zx9Lk2Mv8Rt4Wp6Yb3Nc5";
        assert_eq!(find(&format!("curl -u kim:{token} a.test")), [token]);
        let hash = "6b0fb99a1c2d3e4f5a6b7c8d9e0f1a2b3c4d5e6f";
        assert_eq!(find(&format!("{hash}\n")), [hash]);
        assert!(find(&format!("convertUtf8ToBase64String came in {hash}")).is_empty());
    }
}
