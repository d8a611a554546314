//! What sort of work a text asks for, from its verbs.

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum AgentRole {
    /// Gives a verdict on other work: the top tier, and no tool that writes
    Judge,
    /// Works something out and writes it up: the top tier
    Analyst,
    /// Follows steps: the middle tier
    Worker,
}

const JUDGING: &str = "review judg verif grade grading critic critiq audit validat evaluat assess inspect \
    checker 검토 리뷰 검증 평가 판정 심사 채점 검수 검사";
const ANALYSING: &str = "analy diagnos investigat research debug triag brainstorm 분석 진단 조사";
const MAKING: &str = "writ rewrit creat generat build implement fix edit deploy releas migrat convert \
    format install publish simplif refactor execut draft 작성 생성 구현 수정 배포 변환 교정";

/// The role of each word in `text` that has one, in order.
pub fn mentions(text: &str) -> Vec<AgentRole> {
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_alphabetic());
    words.filter_map(role_of).collect()
}

fn role_of(word: &str) -> Option<AgentRole> {
    // A Korean stem may stand anywhere in a compound.
    let has = |stem: &str| word.starts_with(stem) || (!stem.is_ascii() && word.contains(stem));
    let is_in = |stems: &str| stems.split(' ').any(has);
    if word == "critical" {
        None
    } else if is_in(JUDGING) {
        Some(AgentRole::Judge)
    } else if is_in(ANALYSING) {
        Some(AgentRole::Analyst)
    } else if is_in(MAKING) {
        Some(AgentRole::Worker)
    } else {
        None
    }
}

/// Whether an agent's name, or else the opening of its description, speaks of judging alone.
pub fn judges(name: &str, description: &str) -> bool {
    let opening: String = description
        .split(['.', ';', '—'])
        .next()
        .unwrap_or_default()
        .chars()
        .take(80)
        .collect();
    let described = mentions(&opening);
    if ["-worker", "-analyst"]
        .iter()
        .any(|role| name.ends_with(role))
    {
        return false;
    }
    match mentions(name).last() {
        Some(AgentRole::Judge) => {
            described.first() != Some(&AgentRole::Worker) && !opening.contains(" and fix")
        }
        Some(AgentRole::Worker) => false,
        _ => {
            described.first() == Some(&AgentRole::Judge) && !described.contains(&AgentRole::Worker)
        }
    }
}
