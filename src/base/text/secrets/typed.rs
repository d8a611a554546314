//! Hides what may be a secret in a typed request, where a word lost costs less than a password kept.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::HIDDEN;
use super::labelled::looks_generated;

/// A token that was pasted with no name before it is at least this long.
const BARE_TOKEN_CHARS: usize = 16;

pub fn without_guessed_secrets(text: &str) -> String {
    // After "the password is", a plain word counts only in quotes or at the end of its clause.
    static SAID: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = concat!(
            r"((?i-u:pass(?:word|wd|phrase|code))(?:(?: (?:for|of|on) [!-~]+(?: [!-~]+)?)? (?:is|was):?|:) +",
            r"|(?i-u:(?:with|using) (?:the )?pass(?:word|wd|phrase|code)) +|(?:비밀번호|비번|암호)[는은] +)",
            r#"(?:"[^"\n]+"|'[^'\n]+'|`[^`\n]+`|[!-~&&[^,;]]*[!-~&&[^,;.]]"#,
            r"( *(?:[,;\n]|\.(?:\s|$)|$)| (?:and|then) | ?[가-힣]))",
        );
        Regex::new(pattern).expect("a built-in pattern")
    });
    static RUN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[A-Za-z0-9]+").expect("a built-in pattern"));
    let text = SAID.replace_all(text, format!("${{1}}{HIDDEN}${{2}}"));
    let hide_if_generated = |found: &Captures| {
        let run = &found[0];
        let is_token = run.len() >= BARE_TOKEN_CHARS && looks_generated(run);
        if is_token { HIDDEN } else { run }.to_owned()
    };
    RUN.replace_all(&text, hide_if_generated).into_owned()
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
    fn a_request_about_passwords_stays() {
        let typed = "The password is not checked in AbstractHttp2ConnectionHandler, so add a password reset.";
        assert_eq!(without_guessed_secrets(typed), typed);
    }
}
