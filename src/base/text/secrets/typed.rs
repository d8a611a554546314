//! Hides what may be a secret in a typed request, where a word lost costs less than a password kept.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::HIDDEN;
use super::labelled::looks_generated;

/// A token that was pasted with no name before it is at least this long.
const BARE_TOKEN_CHARS: usize = 16;
/// The least that the usual rules for a password ask for.
const PASSWORD_CHARS: usize = 8;
const PASSWORD_SYMBOLS: [char; 8] = ['!', '@', '#', '$', '%', '^', '&', '*'];

pub fn without_guessed_secrets(text: &str) -> String {
    // After "the password is", a plain word counts only in quotes or at the end of its clause.
    static SAID: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = concat!(
            r"((?i-u:pass(?:word|wd|phrase|code)|\bpw)(?:(?: (?:for|of|on) [!-~]+(?: [!-~]+)?)? (?:is|was):?|:) +",
            r"|(?i-u:(?:with|using) (?:the )?pass(?:word|wd|phrase|code)) +|(?:비밀번호|비번|암호)[는은] +)",
            r#"(?:"[^"\n]+"|'[^'\n]+'|`[^`\n]+`|[!-~&&[^,;]]*[!-~&&[^,;.]]"#,
            r"( *(?:[,;\n]|\.(?:\s|$)|$)| (?:and|then) | ?[가-힣]))",
        );
        Regex::new(pattern).expect("a built-in pattern")
    });
    static RUN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[A-Za-z0-9]+").expect("a built-in pattern"));
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[A-Za-z0-9!@#$%^&*_-]+").expect("a built-in pattern"));
    let text = SAID.replace_all(text, format!("${{1}}{HIDDEN}${{2}}"));
    let hide_if_password = |found: &Captures| {
        let word = &found[0];
        let is_in_an_address = text[found.get_match().end()..]
            .strip_prefix('.')
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_alphanumeric()));
        let is_password = meets_password_rules(word) && !is_in_an_address;
        if is_password { HIDDEN } else { word }.to_owned()
    };
    let text = WORD.replace_all(&text, hide_if_password);
    let hide_if_generated = |found: &Captures| {
        let run = &found[0];
        let is_token = run.len() >= BARE_TOKEN_CHARS && looks_generated(run);
        if is_token { HIDDEN } else { run }.to_owned()
    };
    RUN.replace_all(&text, hide_if_generated).into_owned()
}

/// Whether it has small letters, capitals, digits and a symbol, which gives a password away in any language.
fn meets_password_rules(word: &str) -> bool {
    // These are emphasis, a mention and a reference, as in `**Step2**`, `@Kim2024` and `Shop#412`.
    let word = word.trim_matches('*').trim_start_matches('@');
    let is_a_reference = word
        .split_once('#')
        .is_some_and(|(_, number)| number.parse::<u32>().is_ok());
    word.len() >= PASSWORD_CHARS
        && !is_a_reference
        && word.contains(|c: char| c.is_ascii_lowercase())
        && word.contains(|c: char| c.is_ascii_uppercase())
        && word.contains(|c: char| c.is_ascii_digit())
        && word.contains(PASSWORD_SYMBOLS)
}

#[cfg(test)]
mod tests {
    use super::without_guessed_secrets;

    #[test]
    fn a_password_said_in_words_and_a_bare_token_are_hidden() {
        for (typed, hidden) in [
            (
                "the password is swordfish, go",
                "the password is [secret], go",
            ),
            (
                "log in with password swordfish and look",
                "log in with password [secret] and look",
            ),
            (
                "passphrase: \"two odd words\" for it",
                "passphrase: [secret] for it",
            ),
            ("pw is swordfish, go", "pw is [secret], go"),
            ("log in as admin/Tr0ub4dor!9x", "log in as admin/[secret]"),
            ("密码是Tr0ub4dor!9x。", "密码是[secret]。"),
            ("비밀번호는 swordfish야", "비밀번호는 [secret]야"),
            (
                "use 4f9a1c77e2b04d6f8a3c to log in",
                "use [secret] to log in",
            ),
        ] {
            assert_eq!(without_guessed_secrets(typed), hidden);
        }
    }

    #[test]
    fn names_with_digits_and_symbols_stay() {
        let typed = "Ask @KimLee2024 or Kim2024@shop.test about Checkout#412, **Step2Notes** and Angular@18.2";
        assert_eq!(without_guessed_secrets(typed), typed);
    }

    #[test]
    fn a_request_about_passwords_stays() {
        let typed = "The password is not checked in AbstractHttp2ConnectionHandler, so add a password reset.";
        assert_eq!(without_guessed_secrets(typed), typed);
    }
}
