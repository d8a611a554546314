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
/// A phrase can name its group if this share of the requests hold one of its words.
const NAMING_SHARE: f64 = 0.5;
/// Enough to take in a verb that only one request has, since people vary the verb most.
const VERB_BONUS: f64 = 0.35;
/// Between two phrases of the same topic words, the shorter wins.
const WORD_COST: f64 = 0.01;
/// Verbs that often go without an article after them, which is how any other verb is known.
const VERBS: &str =
    "add check commit create deploy edit fix push rebase respond reply run update write";
const ARTICLES: [&str; 6] = ["the", "a", "an", "my", "our", "all"];
/// These join two words of a short name, as in "back to main".
const JOINERS: [&str; 4] = ["to", "of", "for", "from"];

/// What a group of requests is for, in their own words.
pub struct TaskPhrase {
    /// Such as "create a linear issue" or "lint failing". It is masked.
    pub text: String,
    pub starts_with_verb: bool,
    /// Whether it speaks for the group, and not for one day's work.
    is_shared: bool,
}

struct PhraseWord<'a> {
    text: &'a str,
    stem: Option<String>,
}

/// The share of a group's requests that hold each stem.
type StemShares<'a> = FxHashMap<&'a str, f64>;

impl TaskPhrase {
    pub fn of(requests: &[&LoggedRequest], steps: &[ObservedStep]) -> Self {
        // A pasted document says nothing of what is to be done with it.
        let pasted = requests.iter().filter(|request| is_pasted(&request.text));
        if 2 * pasted.count() > requests.len()
            && let Some(step) = commonest(steps)
        {
            return Self::of_step(step);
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
        let shares = stem_shares(&texts);
        let phrase = best_phrase(&texts, &shares);
        Self {
            text: written(phrase),
            starts_with_verb: starts_with_verb(phrase),
            is_shared: stems(phrase)
                .into_iter()
                .any(|stem| shares[stem] >= NAMING_SHARE),
        }
    }

    fn of_step(step: &ObservedStep) -> Self {
        let verb = match step.kind {
            ActionKind::Edit => "edit",
            _ => "run",
        };
        Self {
            text: format!("{verb} {}", step.what),
            starts_with_verb: true,
            is_shared: true,
        }
    }

    /// An ASCII name. Where the person's words make none, it comes from the steps.
    pub fn name(&self, steps: &[ObservedStep]) -> String {
        let mut words = Vec::new();
        if self.is_shared || steps.is_empty() {
            words = self.naming_words();
        }
        let is_untranslated = words.len() < 2 && !self.text.is_ascii();
        if (words.is_empty() || is_untranslated)
            && let Some(step) = commonest(steps)
        {
            let label = step.label();
            let without_flags = label.split(" -").next().unwrap_or_default();
            let named = similar::split(&without_flags.replace("mcp__", ""));
            words.retain(|word| !named.contains(word));
            words.extend(named);
        }
        if words.len() == 1 && !self.starts_with_verb {
            words.insert(0, "handle".to_owned());
        }
        name::slug(&words)
    }

    fn naming_words(&self) -> Vec<String> {
        let all = name::in_english(&self.text);
        let is_topic = |word: &String| stem_of(word).is_some();
        let topics: Vec<String> = all.iter().filter(|word| is_topic(word)).cloned().collect();
        if let [first, joiner, last] = &all[..]
            && is_topic(first)
            && is_topic(last)
            && JOINERS.contains(&joiner.as_str())
        {
            return all;
        }
        topics.into_iter().take(TOPIC_WORDS).collect()
    }
}

impl<'a> PhraseWord<'a> {
    fn new(text: &'a str) -> Self {
        let parts = similar::split(text);
        let stem = parts.iter().rev().find_map(|word| stem_of(word));
        Self { text, stem }
    }
}

/// A lone letter, as of "e.g.", is no word to name a task with.
fn stem_of(word: &str) -> Option<String> {
    if word.len() < 2 {
        return None;
    }
    similar::topic_stem(word)
}

fn is_pasted(request: &str) -> bool {
    request.starts_with(['#', '<', '{', '`']) && request.contains('\n')
}

fn commonest(steps: &[ObservedStep]) -> Option<&ObservedStep> {
    steps.iter().max_by_key(|step| step.seen)
}

fn stems<'a>(words: &'a [PhraseWord]) -> FxHashSet<&'a str> {
    words
        .iter()
        .filter_map(|word| word.stem.as_deref())
        .collect()
}

fn stem_shares<'a>(texts: &'a [Vec<PhraseWord>]) -> StemShares<'a> {
    let mut holders = StemShares::default();
    for stem in texts.iter().flat_map(|words| stems(words)) {
        *holders.entry(stem).or_default() += 1.0;
    }
    let share = |(stem, count): (&'a str, f64)| (stem, count / texts.len() as f64);
    holders.into_iter().map(share).collect()
}

/// Of two that are as good, the one in the more typical request. It may be empty.
fn best_phrase<'a>(texts: &'a [Vec<PhraseWord>], shares: &StemShares) -> &'a [PhraseWord<'a>] {
    let mut best: &[PhraseWord] = &[];
    let mut best_score = f64::MIN;
    for words in texts {
        for from in 0..words.len() {
            for to in from + 1..=words.len().min(from + PHRASE_WORDS) {
                let phrase = &words[from..to];
                if !is_whole(phrase) {
                    continue;
                }
                let score = score(phrase, shares);
                if score > best_score + f64::from(f32::EPSILON) {
                    best = phrase;
                    best_score = score;
                }
            }
        }
    }
    best
}

fn score(phrase: &[PhraseWord], shares: &StemShares) -> f64 {
    let topic: f64 = stems(phrase)
        .into_iter()
        .map(|stem| shares[stem] - WORD_SHARE)
        .sum();
    let bonus = if starts_with_verb(phrase) {
        VERB_BONUS
    } else {
        0.0
    };
    topic + bonus - WORD_COST * phrase.len() as f64
}

fn written(phrase: &[PhraseWord]) -> String {
    let words: Vec<&str> = phrase.iter().map(|word| word.text).collect();
    words
        .join(" ")
        .trim_matches(|c: char| !c.is_alphanumeric())
        .replace('"', "")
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
    let Some(first) = phrase.first() else {
        return false;
    };
    let mut verbs = VERBS.split(' ');
    let is_listed = verbs.any(|verb| verb.eq_ignore_ascii_case(first.text));
    let takes_object = phrase
        .get(1)
        .is_some_and(|next| ARTICLES.contains(&next.text));
    let is_participle = first.text.ends_with("ed") || first.text.ends_with("ing");
    is_listed || takes_object && !is_participle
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
