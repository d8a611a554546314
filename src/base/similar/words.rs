//! Words: how text is split, which ones carry no subject, and which ones a group shares.

use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::LazyLock;
use unicode_normalization::UnicodeNormalization;

use crate::base::text::language::{self, stem};

type WordList = LazyLock<FxHashSet<&'static str>>;

/// The frame of a request, which any subject can fill. The stop words count as well.
static REQUEST_FRAME: WordList = LazyLock::new(|| {
    "done mine here may must please tell let know need want like help give get got show find make \
     just some m d ll ve re don not no up out many much way go see look one more too very whats im \
     좀 이 그 저 이거 그거 이것 이번 해 줘 주세요 줄래 해줘 해줄래 해봐 해주세요 해주라 부탁해 부탁해요 \
     부탁드립니다 부탁드려요 알려줘 알려줄래 알려주세요 보여줘 만들어줘 혹시 그리고 대해 대한 수 있어 있니"
        .split_whitespace()
        .collect()
});

/// Words of assent and manner, which say nothing of a topic.
static ASIDES: WordList = LazyLock::new(|| {
    "y n k yes yeah yep yup nope nah ok okay sure fine good great nice cool perfect awesome \
     excellent right correct exactly agreed alright thanks thank thx ty lgtm ahead again never mind \
     nevermind looks sounds seems doesn didn isn still now hi hello hey hmm oh ah sorry pls plz lets \
     lot well both same thing theres thats \
     응 어 네 넵 넹 예 그래 그래요 아니 아니요 아니오 아니야 아냐 음 ㅇㅇ ㅇㅋ ㄱㄱ ㄴㄴ 고고 오케이 다시 \
     그럼 이제 그냥 한번 한 번 더 잘 안 돼 안돼 됐어 됐다 됐네 되네 맞아 맞아요 잠깐 잠깐만 하자 가자 봐"
        .split_whitespace()
        .collect()
});

/// Words that steer a conversation. Alone they ask for nothing, but they can be part of a topic.
static STEERING: WordList = LazyLock::new(|| {
    "continue proceed resume keep going carry next retry try stop wait hold cancel undo works worked \
     working work job first second option step left off approved makes sense finish wrong broken fix \
     다음 멈춰 그만 취소"
        .split_whitespace()
        .collect()
});

/// Korean chatter is a stem and any of many endings.
static CHATTER_STEMS: WordList = LazyLock::new(|| {
    "계속 진행 이어서 좋아 좋네 좋습 고마 고맙 감사합 감사해 알겠 수고 그렇게 그대로 다시해 안녕"
        .split(' ')
        .collect()
});

/// One syllable before what looks like an ending is more often half of a noun, as in `결과`.
const SHORTEST_KOREAN_ROOT: usize = 2;

/// Lower-case words, in one spelling however the text was encoded.
pub fn split(text: &str) -> Vec<String> {
    let folded = if text.is_ascii() {
        text.to_owned()
    } else {
        text.nfkc().collect()
    };
    let words = folded.split(|c: char| !c.is_alphanumeric() && c != '_');
    words
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

pub fn is_filler(word: &str) -> bool {
    language::is_stop_word(word) || REQUEST_FRAME.contains(word)
}

/// Whether a normalized text asks for nothing by itself: "yes", "ok, go ahead", "계속해".
pub fn is_chatter(text: &str) -> bool {
    split(text).iter().all(|word| {
        is_filler(word)
            || ASIDES.contains(word.as_str())
            || STEERING.contains(word.as_str())
            || CHATTER_STEMS.iter().any(|stem| word.starts_with(stem))
            // Bare jamo, as in ㅇㅋ or ㅋㅋ.
            || word.chars().all(|c| c.is_numeric() || ('\u{1100}'..='\u{11ff}').contains(&c))
    })
}

/// The topic words that most of the normalized texts share, in the order they are said.
/// Where none is that common, the commonest one.
pub fn keywords(normalized: &[String]) -> Vec<String> {
    let mut order: Vec<String> = Vec::new();
    let mut counts: FxHashMap<String, usize> = FxHashMap::default();
    for text in normalized {
        let mut seen = FxHashSet::default();
        for word in topic_words(text) {
            let root = stem(&word);
            if seen.insert(root.clone()) {
                let count = counts.entry(root).or_default();
                *count += 1;
                if *count == 1 {
                    order.push(word);
                }
            }
        }
    }
    let most = counts.values().copied().max().unwrap_or(0);
    let enough = (normalized.len() / 2 + 1).min(most);
    order.retain(|word| counts[&stem(word)] >= enough);
    order
}

/// The words that say what a text is about, without their inflections.
pub struct TopicWords(FxHashSet<String>);

impl TopicWords {
    pub fn of(text: &str) -> Self {
        Self(topic_words(text).map(|word| stem(&word)).collect())
    }

    pub fn shared(&self, other: &Self) -> usize {
        self.0.intersection(&other.0).count()
    }
}

/// The stem of a word from `split`, if it can say what a text is about.
pub fn topic_stem(word: &str) -> Option<String> {
    topic_word(word).map(stem)
}

fn topic_words(text: &str) -> impl Iterator<Item = String> {
    split(text)
        .into_iter()
        .filter_map(|word| topic_word(&word).map(str::to_owned))
}

/// Without its Korean particle or ending.
fn topic_word(word: &str) -> Option<&str> {
    if is_filler(word) || ASIDES.contains(word) || !word.chars().any(char::is_alphabetic) {
        return None;
    }
    Some(language::without_korean_ending(word, SHORTEST_KOREAN_ROOT))
}
