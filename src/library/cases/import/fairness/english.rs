//! How English assertions speak of the skill itself.

/// Words with a space between them.
pub struct WordList(pub &'static str);

impl WordList {
    pub fn contains(&self, word: &str) -> bool {
        self.0.split(' ').any(|listed| listed == word)
    }
}

const READING: WordList = WordList(
    "reads read loads load loaded opens consults consult consulted checks check looks references follows \
     applies cites",
);
const MAKING: WordList = WordList(
    "creates create created writes write written produces produced generates generated saves saved updates \
     updated exists",
);
const RUNNING: WordList = WordList("uses use used runs run ran calls call called executes");
const HANDING: WordList =
    WordList("defers defer hands hand redirects redirect routes route delegates delegate");
const LOADING: WordList = WordList(
    "trigger triggers triggered activate activates activated fire fires fired invoked loaded",
);
const PHRASING: WordList =
    WordList("phrasing phrase wording prompt keyword keywords casual implicit");
const PARTS: WordList =
    WordList("guidance section framework workflow system checklist process playbook procedure");
/// After "skill", these make it a person's.
const HUMAN_SKILL: WordList =
    WordList("level levels set sets tree gap gaps points matrix of that which most section list");
/// Before "skill", these make it the one that the agent has.
const THE_SKILL: WordList = WordList("the this its loaded bundled");
const CHOSEN: WordList = WordList("right correct appropriate relevant proper");
/// Before "the skill", these make it the source of the answer.
const FOLLOWING: WordList = WordList(
    "follows follow followed following per according obeys adheres consults cites credits references applies defined \
     described specified prescribed outlined required recommended instructed documented",
);
/// After "skill", likewise.
const TEACHING: WordList = WordList(
    "guidance guidelines instructions rules workflow procedure process steps template format conventions checklist says \
     recommends prescribes defines specifies requires describes",
);
const NAMING: WordList = WordList(
    "identifies identify identified names named mentions mention mentioned selects select selected picks picked chooses \
     chose uses used using invokes invoked loads loaded recognizes recognises routes routed refers announces",
);
/// What an assertion says that an answer "may" do. Any other word after it makes "May" the month.
const PERMITTED: WordList = WordList(
    "mention include suggest use also optionally or note recommend offer add ask reference be have provide contain propose \
     list show give discuss explain call flag link cite point refer describe omit skip create run apply briefly additionally \
     choose consider present warn highlight identify acknowledge address cover end start",
);

/// How an assertion speaks of the skill.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SkillMention {
    None,
    /// As "the skill", which in a task about skills may be another.
    Bare,
    /// As what the answer follows or names.
    AsSource,
}

/// An assertion, in lower case.
pub struct EnglishAssertion<'a> {
    text: &'a str,
    pub words: Vec<&'a str>,
}

impl<'a> EnglishAssertion<'a> {
    pub fn of(text: &'a str) -> Self {
        Self {
            text,
            words: words(text),
        }
    }

    /// From its verb on.
    fn said(&self) -> &[&'a str] {
        without_subject(&self.words)
    }

    fn opens_with(&self, verbs: WordList) -> bool {
        self.said().iter().take(4).any(|word| verbs.contains(word))
    }

    pub fn reads(&self) -> bool {
        self.opens_with(READING)
    }

    pub fn runs(&self) -> bool {
        self.opens_with(RUNNING)
    }

    pub fn makes(&self) -> bool {
        !self.reads() && self.words.iter().any(|word| MAKING.contains(word))
    }

    pub fn is_optional(&self) -> bool {
        let has_subject =
            self.words.len() > self.said().len() && !self.words.starts_with(&["the", "may"]);
        matches!(self.said(), ["optionally", ..])
            || matches!(self.said(), ["may", verb, ..] if *verb != "not" && (has_subject || PERMITTED.contains(verb)))
            || ["(optional)", "optional:"]
                .iter()
                .any(|mark| self.text.contains(mark))
    }

    pub fn is_about_loading(&self) -> bool {
        let said = self.said();
        let has_subject = self.words[..self.words.len() - said.len()].contains(&"skill");
        let verb = said.iter().position(|word| {
            !["is", "was", "be", "does", "did", "not", "doesn't", "gets"].contains(word)
        });
        let Some(rest) = verb.map(|at| &said[at..]) else {
            return false;
        };
        let passive = has_subject
            && verb != Some(0)
            && ["used", "called", "selected", "applied"].contains(&rest[0]);
        let bare = rest[1..]
            .iter()
            .all(|word| ["correctly", "automatically"].contains(word));
        let loads = LOADING.contains(rest[0])
            && (has_subject || bare || rest.iter().any(|word| PHRASING.contains(word)));
        let calls =
            LOADING.contains(rest[0]) || ["loads", "load", "invokes", "invoke"].contains(&rest[0]);
        passive || loads || (calls && rest.iter().take(4).any(|word| *word == "skill"))
    }

    /// "Defers to the emails skill": the case is one that the skill is meant to turn down.
    pub fn hands_off(&self) -> bool {
        self.words
            .iter()
            .skip_while(|word| !HANDING.contains(word))
            .take(7)
            .any(|word| *word == "skill")
    }

    pub fn declines(&self) -> bool {
        matches!(
            self.said(),
            ["does" | "do", "not", "attempt" | "try", ..]
                | ["not" | "doesn't", "attempt" | "try", ..]
                | [
                    "recognizes" | "recognises" | "recognize" | "recognise",
                    "this",
                    ..
                ]
        )
    }

    /// "Should not activate", "The notes skill is not loaded". Of another skill, that says nothing of this one.
    pub fn forbids_loading(&self, id: &str) -> bool {
        let is_filler = |word: &str| {
            word == id
                || WordList("the this it skill agent should must does is be was did gets will")
                    .contains(word)
        };
        let mut rest = self.words.iter().copied().filter(|word| !is_filler(word));
        let (Some(not), Some(verb)) = (rest.next(), rest.next()) else {
            return false;
        };
        // "Does not trigger a rebuild" has an object of its own.
        let is_whole = rest
            .next()
            .is_none_or(|next| WordList("for on because since as here in when").contains(next));
        let after = self
            .words
            .iter()
            .skip_while(|word| **word != verb)
            .skip(1)
            .take(3);
        let names_us = after
            .take_while(|word| is_filler(word))
            .any(|word| *word == "skill");
        let has_subject = self
            .words
            .iter()
            .take_while(|word| **word != not)
            .any(|word| *word == "skill");
        ["not", "never", "doesn't", "shouldn't", "isn't"].contains(&not)
            && (LOADING.contains(verb)
                || ["load", "invoke"].contains(&verb)
                || verb == "use" && names_us && is_whole)
            && (names_us || has_subject && is_whole || self.words.last() == Some(&verb))
    }

    /// As the sentence's subject, "the skill" only stands for the agent.
    pub fn mention(&self, id: &str) -> SkillMention {
        let said = self.said();
        let has_aside = self
            .text
            .find(['(', '—'])
            .is_some_and(|aside| !self.text[..aside].contains("skill"));
        let mention = |(at, word): (usize, &&str)| {
            let before = at.checked_sub(1).map_or("", |at| said[at]);
            let after = said.get(at + 1).copied().unwrap_or("");
            let leading = |verbs: WordList, within| {
                said[at.saturating_sub(within)..at]
                    .iter()
                    .any(|word| verbs.contains(word))
            };
            let is_definite =
                THE_SKILL.contains(before) || before.contains('-') && !HUMAN_SKILL.contains(after);
            match *word {
                "skills" if said[0].ends_with("references") || before == id => SkillMention::Bare,
                // "… (the skill recommends 4096)" is an aside to a rule that stands alone.
                "skill" if ["says", "recommends", "explicitly"].contains(&after) && has_aside => {
                    SkillMention::None
                }
                "skill" | "skill's" if before == id => SkillMention::AsSource,
                "skill" | "skill's"
                    if leading(FOLLOWING, 3)
                        && (is_definite
                            || FOLLOWING.contains(before) && !leading(WordList("a an"), 2))
                        && !HUMAN_SKILL.contains(after) =>
                {
                    SkillMention::AsSource
                }
                "skill" | "skill's" if TEACHING.contains(after) && (is_definite || at <= 1) => {
                    SkillMention::AsSource
                }
                "skill"
                    if (is_definite || CHOSEN.contains(before))
                        && leading(NAMING, 3)
                        && ["", "by", "it", "used"].contains(&after) =>
                {
                    SkillMention::AsSource
                }
                "skill" if is_definite && after.is_empty() && leading(TEACHING, 3) => {
                    SkillMention::AsSource
                }
                "skill"
                    if ["which", "what"].contains(&before) && ["it", "was"].contains(&after) =>
                {
                    SkillMention::AsSource
                }
                "skill's" if is_definite || at <= 1 => SkillMention::Bare,
                "skill"
                    if (is_definite || ["from", "in"].contains(&before))
                        && !HUMAN_SKILL.contains(after) =>
                {
                    SkillMention::Bare
                }
                _ => SkillMention::None,
            }
        };
        said.iter()
            .enumerate()
            .map(mention)
            .max()
            .unwrap_or(SkillMention::None)
    }

    /// "Identifies port-finder as …", "Follows port-finder".
    pub fn singles_out(&self, id: &str) -> bool {
        let mut places = self
            .words
            .iter()
            .enumerate()
            .filter(|(_, word)| word.trim_start_matches('/').trim_end_matches("'s") == id);
        places.any(|(at, _)| {
            let (before, after) = (&self.words[at.saturating_sub(3)..at], &self.words[at + 1..]);
            let is_called_a_skill = matches!(after, ["as" | "is", ..])
                && after.iter().take(5).any(|word| *word == "skill");
            is_called_a_skill
                || id.contains(['-', '_'])
                    && before
                        .iter()
                        .any(|word| NAMING.contains(word) || FOLLOWING.contains(word))
        })
    }

    /// "pricing" and "page" in "Applies Pricing Page guidance"; none if it goes on to say what that is.
    pub fn applied_title(&self) -> Vec<&'a str> {
        match self.said() {
            ["applies" | "apply" | "follows" | "follow", title @ .., kind]
                if PARTS.contains(kind) && !self.text.contains(['(', ':']) =>
            {
                title
                    .iter()
                    .copied()
                    .filter(|word| !["the", "and"].contains(word))
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}

pub fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_alphanumeric() && !"-_./'".contains(c))
        .flat_map(split_particle)
        .map(|word| {
            word.trim_end_matches(['.', '\''])
                .trim_start_matches(['\'', '-'])
        })
        .filter(|word| !word.is_empty())
        .collect()
}

/// Korean glues a particle to a file's name: `rules.md를`.
fn split_particle(word: &str) -> [&str; 2] {
    let at = word.find(|c| ('가'..='힣').contains(&c)).unwrap_or(0);
    [&word[..at], &word[at..]]
}

fn without_subject<'w, 't>(mut words: &'w [&'t str]) -> &'w [&'t str] {
    const LEADING: WordList = WordList(
        "the this it agent model claude assistant response output skill should must correctly first",
    );
    while let [first, rest @ ..] = words
        && LEADING.contains(first)
    {
        words = rest;
    }
    words
}

/// `mcp__server__tool`, or `Server:tool-name` as Anthropic's authoring guide writes it.
pub fn is_mcp_tool(word: &str) -> bool {
    let word = word.trim_matches(|c: char| !c.is_alphanumeric());
    let qualified = word.split_once(':').is_some_and(|(server, tool)| {
        server.starts_with(|c: char| c.is_ascii_uppercase())
            && server.chars().all(|c| c.is_ascii_alphabetic())
            && tool.contains(['-', '_'])
            && tool
                .chars()
                .all(|c| c.is_ascii_lowercase() || c == '-' || c == '_')
    });
    qualified || word.starts_with("mcp__")
}
