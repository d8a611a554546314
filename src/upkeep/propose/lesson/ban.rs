//! Reads a ban in English or Korean, and what in it a program can recognise.
//!
//! A rule that is wider than its sentence blocks honest work. So a ban is absolute only if every
//! word of it is understood; any other word may be a condition.

use std::sync::LazyLock;

use regex::Regex;

use crate::hooks::guard::{CommandPattern, PathPattern};

const PROGRAMS: &str = "git gh npm npx pnpm yarn bun pip pip3 uv poetry conda python python2 python3 cargo rustup mvn \
    gradle docker docker-compose podman kubectl helm terraform tofu pulumi ansible aws gcloud az vercel heroku flyctl \
    rm sudo chmod chown dd curl wget ssh scp rsync killall pkill brew apt apt-get psql mysql redis-cli prisma \
    alembic rails rake bundle composer dotnet twine systemctl reboot grep sed";
/// Programs that are ordinary words too, so only `run` or backticks make them a command.
const AMBIGUOUS: &str = "make go node kill find";
const BRANCHES: &str = "main master develop dev trunk release staging production prod";
/// These change nothing about a ban. Stop words such as `if` and `after` do, so this is no stop list.
const FILLER: &str = "please you we agent agents claude should must shall can ever again directly manually by hand yourself the a any it \
    this our here in under inside anything repo repository project command commands file files folder directory dir \
    branch to or nor and is are be at all strictly rule remember \
    절대 절대로 직접 바로 수동으로 손으로 다시 다시는 제발 앞으로 이 우리 저장소 프로젝트 레포 명령 명령어 파일 폴더 디렉터리 디렉토리 \
    브랜치 아래 안 밑 및 또는 하 해 할 것 을 를 은 는 가 도 로 에 에는 에서 에서는 의 와 과 나 이나 으로";
/// Fewer than all the Korean endings, since one such as `만` (only) or `까지` (until) is a condition.
const PARTICLES: [&str; 11] = [
    "에서는",
    "에서",
    "에는",
    "은",
    "는",
    "을",
    "를",
    "도",
    "에",
    "의",
    "로",
];
/// A clause that opens with one of these says where or when a ban holds.
const NARROWING: &str = "on in from for during before after without";
/// Without `run` or backticks, only these are taken for a program's subcommand: "python globals" is none.
const SUBCOMMANDS: &str = "add apply build checkout cherry-pick clean commit compose delete deploy destroy down exec fetch get \
    install link merge migrate prune publish pull push rebase release remove reset restore revert rm run stash system \
    tag test uninstall up update upgrade";
/// Where an unquoted command ends.
const PROSE: &str = "on from with without unless except if when while before after until during for against outside of \
    as that which more than too instead because since use but only";

pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a built-in pattern")
}

static FORBIDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:never|do not|don['’]?t|must not|mustn['’]t|should not|shouldn['’]t|not allowed|forbidden|banned|prohibited|off[- ]limits)\b",
        r"|^(?:no|ban|block|forbid|stop)\b",
        r"|금지\w*|지 ?(?:마|말|않는다|않기|않습니다)\w*|면 ?안 ?[돼되된됨됩]\w*",
    ))
});
static CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:unless|except|if|when|while|until|only|but|fine|okay|ok|allowed)\b|경우|때(?:[^문]|$)|다만|단,|예외|제외|아니면|괜찮",
    )
});
static CLAUSE_END: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[.!;:,](?:\s+|$)|\s+(?:[-—–]+|because|since)\s+|—|\s\(|\n"));
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"`[^`]+`|"[^"]+"|'[^']+'|[[:graph:]]+|[^\s[:ascii:]]+"#));
static FORCE_PUSH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\bforce[- ]push(?:es|ing)?|(?:강제|포스) ?(?:푸시|푸쉬|push)"));

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Run,
    Use,
    Write,
    Push,
}

fn verb(word: &str) -> Option<Verb> {
    let verbs = [
        (
            Verb::Run,
            "run running execute executing invoke",
            "실행 돌리",
        ),
        (Verb::Use, "use using used call do", "사용 쓰"),
        (
            Verb::Write,
            "edit editing edited hand-edit modify modifying modified change changing changed touch touching write writing overwrite",
            "수정 편집 변경 건드리 고치 손대 바꾸",
        ),
        (Verb::Push, "push pushing pushes", "푸시 푸쉬"),
    ];
    let is_it = |english, korean: &str| {
        among(word, english) || korean.split(' ').any(|stem| word.starts_with(stem))
    };
    verbs
        .into_iter()
        .find(|(_, english, korean)| is_it(english, korean))
        .map(|(verb, ..)| verb)
}

fn among(word: &str, list: &str) -> bool {
    list.split_whitespace()
        .any(|listed| listed.eq_ignore_ascii_case(word))
}

fn is_filler(word: &str) -> bool {
    among(word, FILLER)
        || PARTICLES.iter().any(|particle| {
            word.strip_suffix(particle)
                .is_some_and(|stem| among(stem, FILLER))
        })
}

#[derive(Default)]
pub struct Ban {
    pub commands: Vec<String>,
    pub paths: Vec<String>,
    pub branches: Vec<String>,
    /// Whether it holds always, with nothing to weigh.
    pub is_absolute: bool,
}

impl Ban {
    /// It is absolute until a word turns up that is not understood.
    fn empty() -> Self {
        Self {
            is_absolute: true,
            ..Self::default()
        }
    }

    /// `None` unless `lesson` forbids a command, a write or a push.
    pub fn read(lesson: &str) -> Option<Self> {
        let mut ban = Self::empty();
        let mut banning = false;
        // What follows `…지 말고` is the alternative.
        let lesson = lesson
            .replace("지 말고", "지 마;")
            .replace("지말고", "지 마;");
        for clause in clauses(&lesson) {
            if let Some(mark) = FORBIDS.find(clause) {
                let targets_before = ban.targets().count();
                let start = &clause[..mark.start()];
                let rest = FORBIDS.replace_all(&clause[mark.end()..], " ");
                ban.take(&format!("{start} {rest}"), None);
                ban.is_absolute &= ban.targets().count() > targets_before;
                banning = true;
                continue;
            }
            // A list goes on after its commas; other clauses give a reason or an alternative.
            let mut item = Self::empty();
            let words = tokens(clause);
            let implied = if ban.paths.is_empty() {
                Verb::Use
            } else {
                Verb::Write
            };
            item.take(clause, Some(implied));
            banning &= item.is_absolute && !words.iter().any(|word| verb(word).is_some());
            if banning {
                ban.commands.extend(item.commands);
                ban.paths.extend(item.paths);
            }
            let narrows =
                words.first().is_some_and(|word| among(word, NARROWING)) && !item.is_absolute;
            ban.is_absolute &= !narrows && !CONDITION.is_match(clause);
        }
        let found = ban.targets().next().is_some();
        found.then_some(ban)
    }

    /// For a person who has said that `lesson` is a ban, and may have given just its target.
    pub fn assume(lesson: &str) -> Option<Self> {
        let bare = lesson.trim().trim_matches('`');
        let verb = if is_path(bare) && !bare.starts_with("./") {
            "edit"
        } else {
            "run"
        };
        let is_bare = is_path(bare)
            || !(FORBIDS.is_match(lesson)
                || bare.starts_with(|c: char| !c.is_ascii_lowercase() && c != '.'));
        match Self::read(lesson) {
            None if is_bare => Self::read(&format!("never {verb} `{bare}`")),
            read => read,
        }
    }

    pub fn targets(&self) -> impl Iterator<Item = &String> {
        self.commands
            .iter()
            .chain(&self.paths)
            .chain(&self.branches)
    }

    /// Adds the targets that `clause` names. `acting` is the verb to go by if it has none of its own.
    fn take(&mut self, clause: &str, mut acting: Option<Verb>) {
        let clause = FORCE_PUSH.replace(clause, " `git push --force` `git push -f` ");
        let words = tokens(&clause);
        // The verb comes first in English and last in Korean, so a `run` inside a command is not taken for it.
        let korean = words
            .iter()
            .rev()
            .filter(|word| !word.is_ascii())
            .find_map(|word| verb(word));
        acting = korean
            .or_else(|| words.iter().find_map(|word| verb(word)))
            .or(acting);
        let mut rest = &words[..];
        while let [word, after @ ..] = rest {
            let quoted = word.starts_with(['`', '"', '\'']);
            let bare = word.trim_matches(['`', '"', '\'']);
            let is_branch = quoted
                || among(bare, BRANCHES)
                || after
                    .first()
                    .is_some_and(|next| *next == "branch" || next.starts_with("브랜치"));
            // "… in psql" says where the ban holds, and bans no program.
            let is_place = words[..words.len() - rest.len()]
                .last()
                .is_some_and(|before| among(before, "in inside under at"))
                || rest.get(1).is_some_and(|next| next.starts_with("에서"));
            if !is_place && let Some(length) = command_length(rest, acting) {
                self.commands.push(if quoted {
                    bare.to_owned()
                } else {
                    rest[..length].join(" ")
                });
                rest = &rest[length..];
                continue;
            }
            if acting == Some(Verb::Push) && is_branch && !bare.contains(' ') && !is_filler(word) {
                self.branches.push(bare.to_owned());
            } else if acting == Some(Verb::Write)
                && is_path(bare)
                && !bare.starts_with('/')
                && PathPattern::new(bare).is_ok()
            {
                self.paths.push(bare.to_owned());
            } else if verb(word).is_none() && !is_filler(word) {
                self.is_absolute = false;
            }
            rest = after;
        }
    }
}

/// How many of `words`, from the first, are a command.
fn command_length(words: &[&str], verb: Option<Verb>) -> Option<usize> {
    let first = words[0].trim_matches(['`', '"', '\'']);
    let quoted = first != words[0];
    let program = first.split(' ').next()?;
    let told_to_run = verb == Some(Verb::Run);
    let is_program = among(program, PROGRAMS) && program == program.to_lowercase()
        || (among(program, AMBIGUOUS) && (quoted || told_to_run))
        || (told_to_run && (quoted || program.starts_with("./") || program.ends_with(".sh")))
        || (quoted && first.contains(" -"));
    if !is_program
        || program.starts_with(char::is_uppercase)
        || (verb == Some(Verb::Write) && !first.contains(' '))
    {
        return None;
    }
    if quoted {
        return CommandPattern::new(first).ok().map(|_| 1);
    }
    let is_argument = |word: &&&str| {
        word.is_ascii()
            && !word.starts_with(['`', '"', '\''])
            && !among(word, PROSE)
            && !among(word, FILLER)
    };
    let goes_on = told_to_run
        || words
            .get(1)
            .is_some_and(|next| next.starts_with('-') || among(next, SUBCOMMANDS));
    let is_adverb = |word: &str| word.ends_with("ly") && !word.starts_with('-') && word != "apply";
    let length = 1 + words[1..]
        .iter()
        .take_while(is_argument)
        .take_while(|word| goes_on && !is_adverb(word))
        .count();
    CommandPattern::new(&words[..length].join(" "))
        .ok()
        .map(|_| length)
}

fn is_path(word: &str) -> bool {
    !word.contains([' ', '(']) && word.contains(['/', '*', '.'])
        || word.ends_with("file") && word.starts_with(char::is_uppercase)
}

fn tokens(clause: &str) -> Vec<&str> {
    TOKEN
        .find_iter(clause)
        .map(|token| token.as_str())
        .collect()
}

/// Punctuation inside backticks ends no clause, nor does the `.` of `git add .`.
fn clauses(lesson: &str) -> Vec<&str> {
    let mut clauses = Vec::new();
    let mut start = 0;
    for end in CLAUSE_END.find_iter(lesson) {
        let before = &lesson[..end.start()];
        if before.matches('`').count().is_multiple_of(2) && !before.ends_with(' ') {
            clauses.push(&lesson[start..end.start()]);
            start = end.end();
        }
    }
    clauses.push(&lesson[start..]);
    clauses.retain(|clause| !clause.trim().is_empty());
    clauses
}
