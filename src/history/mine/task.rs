//! Finds the few words in which a person most often says what they want.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::name;
use super::steps::ObservedStep;
use crate::base::similar;
use crate::history::logs::{ActionKind, LoggedRequest};

/// Enough of a group to tell its topic.
const SAMPLED: usize = 40;
const PHRASE_WORDS: usize = 6;
const TOPIC_WORDS: usize = 3;
/// A word adds to a phrase if more than this share of the requests hold it.
const WORD_SHARE: f64 = 0.3;
/// Enough to take in a verb that only one request has, since people vary the verb most.
const VERB_BONUS: f64 = 0.35;
/// Between two phrases of the same topic words, the shorter wins.
const WORD_COST: f64 = 0.01;
/// Verbs that often go without an article after them, which is how any other verb is known.
const VERBS: &str =
    "add check commit create deploy edit fix push rebase respond reply run update write";
const ARTICLES: [&str; 6] = ["the", "a", "an", "my", "our", "all"];

/// What a group of requests is for, in their own words.
#[derive(Default)]
pub struct TaskPhrase {
    /// Such as "create a linear issue" or "lint failing". It is masked.
    pub text: String,
    pub starts_with_verb: bool,
}

struct PhraseWord<'a> {
    text: &'a str,
    stem: Option<String>,
}

impl TaskPhrase {
    pub fn of(requests: &[&LoggedRequest], steps: &[ObservedStep]) -> Self {
        // A pasted document says nothing of what is to be done with it.
        let pasted = requests.iter().filter(|request| {
            request.text.starts_with(['#', '<', '{', '`']) && request.text.contains('\n')
        });
        if let Some(step) = steps
            .iter()
            .max_by_key(|step| step.seen)
            .filter(|_| 2 * pasted.count() > requests.len())
        {
            let verb = if step.kind == ActionKind::Edit {
                "edit"
            } else {
                "run"
            };
            return Self {
                text: format!("{verb} {}", step.what),
                starts_with_verb: true,
            };
        }
        let texts: Vec<String> = requests
            .iter()
            .take(SAMPLED)
            .map(|request| name::words(&with_file_names(&request.text)))
            .collect();
        let texts: Vec<Vec<PhraseWord>> = texts
            .iter()
            .map(|text| text.split(' ').map(PhraseWord::new).collect())
            .collect();
        let mut shares: FxHashMap<&String, f64> = FxHashMap::default();
        for stem in texts.iter().flat_map(|words| {
            words
                .iter()
                .flat_map(|word| &word.stem)
                .collect::<FxHashSet<_>>()
        }) {
            *shares.entry(stem).or_default() += 1.0 / texts.len() as f64;
        }
        let mut best = (f64::MIN, &[][..]);
        for words in &texts {
            let phrases = (0..words.len()).flat_map(|from| {
                (from + 1..=words.len().min(from + PHRASE_WORDS)).map(move |to| &words[from..to])
            });
            for phrase in phrases.filter(|phrase| is_whole(phrase)) {
                let stems: FxHashSet<_> = phrase.iter().flat_map(|word| &word.stem).collect();
                let topic = stems
                    .iter()
                    .map(|stem| shares[stem] - WORD_SHARE)
                    .sum::<f64>()
                    - WORD_COST * phrase.len() as f64;
                let score = topic
                    + if starts_with_verb(phrase) {
                        VERB_BONUS
                    } else {
                        0.0
                    };
                if score > best.0 + f64::from(f32::EPSILON) {
                    best = (score, phrase);
                }
            }
        }
        let text = best
            .1
            .iter()
            .map(|word| word.text)
            .collect::<Vec<_>>()
            .join(" ");
        let text = text
            .trim_matches(|c: char| !c.is_alphanumeric())
            .replace('"', "");
        Self {
            text,
            starts_with_verb: starts_with_verb(best.1),
        }
    }

    /// An ASCII name. Words that cannot be put into English give way to those of the steps.
    pub fn name(&self, steps: &[ObservedStep]) -> String {
        let mut words = name::in_english(&self.text);
        // "back to main" needs its small word, and "create a linear issue" does not.
        let is_short = words
            .iter()
            .filter(|word| similar::topic_stem(word).is_some())
            .count()
            < TOPIC_WORDS;
        words.retain(|word| {
            similar::topic_stem(word).is_some()
                || is_short && ["to", "of", "for", "from"].contains(&word.as_str())
        });
        if let Some(step) = steps
            .iter()
            .max_by_key(|step| step.seen)
            .filter(|_| words.len() < 2 && !self.text.is_ascii())
        {
            let named = similar::split(step.label().split(" -").next().unwrap_or_default());
            words.retain(|word| !named.contains(word));
            words.extend(named);
        }
        if words.len() == 1 && !self.starts_with_verb {
            words.insert(0, "handle".to_owned());
        }
        name::slug(&words)
    }
}

impl<'a> PhraseWord<'a> {
    fn new(text: &'a str) -> Self {
        Self {
            text,
            stem: similar::split(text)
                .iter()
                .rev()
                .find_map(|word| similar::topic_stem(word)),
        }
    }
}

/// Whether it runs from one topic word to another, within a clause.
fn is_whole(phrase: &[PhraseWord]) -> bool {
    let [inner @ .., last] = phrase else {
        return false;
    };
    let ends_clause = |word: &PhraseWord| !word.text.ends_with(char::is_alphanumeric);
    phrase[0].stem.is_some()
        && last.stem.is_some()
        && !inner.iter().any(ends_clause)
        && phrase.iter().filter(|word| word.stem.is_some()).count() <= TOPIC_WORDS
}

fn starts_with_verb(phrase: &[PhraseWord]) -> bool {
    let is_listed = |word: &PhraseWord| {
        VERBS
            .split(' ')
            .any(|verb| verb.eq_ignore_ascii_case(word.text))
    };
    let takes_object = matches!(phrase, [first, next, ..] if ARTICLES.contains(&next.text) && !first.text.ends_with("ed") && !first.text.ends_with("ing"));
    phrase.first().is_some_and(is_listed) || takes_object
}

/// Grouping keeps only a file's type, but "README" makes a better name than "md".
fn with_file_names(text: &str) -> String {
    static FILE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(^|\s)@?(?:[A-Za-z0-9_.~-]*/)*([A-Za-z][A-Za-z_-]+)\.[a-z]{2,4}($|[^A-Za-z0-9@./])",
        )
        .expect("a built-in pattern")
    });
    FILE.replace_all(text, "$1$2$3").into_owned()
}
