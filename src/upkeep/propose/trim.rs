//! A text without the passages that a model does not need.
//!
//! The model says which passages it may do without, and only trials can cut one. All of them are left out at once,
//! so that two which repeat each other cannot each look needless.

mod blocks;
mod cases;
mod estimate;
mod kept;
mod outline;
mod outlined;
mod result;
mod subject;
mod trials;

use anyhow::{Result, ensure};

pub use kept::KeptCuts;
pub use outline::PassageLabel;
pub use result::{PassageReport, TrimResult};
pub use subject::TrimSubject;
pub use trials::TrimConfirmation;

use crate::base::record::TrialError;
use crate::base::sandbox::SandboxPolicy;
use crate::base::text::Diagnostic;
use crate::eval::ask::Prompt;
use crate::eval::draft::CaseDrafter;
use crate::eval::needs::{self, ToolNeed};
use crate::eval::verdict::{DRAFTS_AT_ONCE, PassageFinding, PassageOutcome};
use crate::eval::{OpenSession, programs};
use crate::library::cases::Case;
use crate::upkeep::change::Proposal;
use blocks::BlockText;
use cases::TrimCases;
use outline::Outliner;
use outlined::OutlinedText;
use subject::TextPair;
use trials::{TrialsMade, TrimTrier};

/// The fewest cases with checks on which to confirm a result, if more can be drafted.
const FEWEST_SCORED: usize = 2;

pub struct Trimming {
    pub subject: TrimSubject,
    text: BlockText,
    cases: TrimCases,
    earlier: KeptCuts,
}

impl Trimming {
    /// Fails if there is nothing to trim, or no proposal could be made, which is best known before paying.
    pub fn new(subject: TrimSubject, mut drafter: CaseDrafter, earlier: KeptCuts) -> Result<Self> {
        let skill = subject.skill();
        let text = BlockText::parse(&skill.source);
        ensure!(
            !text.blocks.is_empty() || !earlier.blocks.is_empty(),
            Diagnostic::new(&skill.file, "there is no text to trim")
        );
        subject.rewrite(&mut Proposal::new(""), &skill.source)?;
        drafter.add_again(&earlier.cases);
        Ok(Self {
            subject,
            text,
            cases: TrimCases {
                drafter,
                undrafted: None,
            },
            earlier,
        })
    }

    /// Those that are known before any is drafted.
    pub fn known_cases(&self) -> Vec<&Case> {
        self.cases.drafter.suite.should_trigger.iter().collect()
    }

    /// Of the tools and programs that the trials would lack.
    pub fn warnings(&self, policy: SandboxPolicy) -> Vec<String> {
        let skill = self.subject.skill();
        let tools = needs::warning(&skill.id, &self.needs());
        let programs = programs::warning(skill, &self.cases.drafter.suite, policy);
        tools.into_iter().chain(programs).collect()
    }

    pub fn outline_question(&self) -> Prompt {
        self.outliner().question()
    }

    /// Every step is cached, so that a trim which was cut short resumes.
    pub async fn run(
        &self,
        session: &OpenSession<'_>,
        on_trial: &dyn Fn(),
    ) -> Result<TrimResult, TrialError> {
        let outlined = self.outline(session).await?;
        let trier = TrimTrier {
            subject: &self.subject,
            session,
            on_trial,
        };
        let mut cases = self.cases.clone();
        let has_candidates = (0..outlined.passages.len()).any(|at| outlined.is_candidate(at));
        if has_candidates {
            draft_first_cases(&mut cases, &outlined, session).await?;
        }
        let (findings, tried) = find(&mut cases, &outlined, &trier).await?;
        let mut passages = result::reports(&outlined, &findings);

        let mut confirmation = None;
        if passages.iter().any(PassageReport::is_newly_cut) {
            let texts = TextPair {
                longer: outlined.without(|at| passages[at].was_cut && passages[at].is_left_out()),
                shorter: outlined.without(|at| passages[at].is_left_out()),
            };
            confirmation = Some(trier.confirm(&texts, &cases).await?);
        }
        if confirmation.as_ref().is_some_and(|it| !it.confirmed) {
            for report in passages.iter_mut().filter(|it| it.is_newly_cut()) {
                report.finding.outcome = PassageOutcome::Untested;
            }
        }
        Ok(TrimResult {
            outlined,
            passages,
            tried,
            confirmation,
            drafted_cases: cases.drafter.written_cases().to_vec(),
            undrafted: cases.undrafted,
        })
    }

    async fn outline(&self, session: &OpenSession<'_>) -> Result<OutlinedText, TrialError> {
        let mut passages = Vec::new();
        // An earlier trim may have left nothing.
        if !self.text.blocks.is_empty() {
            let outliner = self.outliner();
            let question = outliner.question();
            let asking = session.runner.ask(&question, |reply| outliner.read(reply));
            let explained = |why| format!("cannot outline the text: {why}");
            passages = asking.await.map_err(|error| error.map_message(explained))?;
        }
        Ok(OutlinedText::new(&self.text, passages, &self.earlier))
    }

    fn outliner(&self) -> Outliner<'_> {
        let mut beyond_trials = self.subject.companions();
        beyond_trials.extend(needs::declared_and_unmet(&self.needs()));
        Outliner {
            skill: self.subject.skill(),
            text: &self.text,
            beyond_trials,
        }
    }

    fn needs(&self) -> Vec<ToolNeed> {
        needs::of(self.subject.skill(), &self.cases.drafter.suite)
    }
}

async fn draft_first_cases(
    cases: &mut TrimCases,
    outlined: &OutlinedText,
    session: &OpenSession<'_>,
) -> Result<(), TrialError> {
    if cases.scored().should_trigger.len() < FEWEST_SCORED {
        cases
            .draft(session, DRAFTS_AT_ONCE, outlined.criteria())
            .await?;
    }
    match &cases.undrafted {
        Some(why) if cases.scored().is_empty() => Err(TrialError::Error(format!(
            "there is no case with checks, and none could be drafted: {why}"
        ))),
        _ => Ok(()),
    }
}

/// Drafts cases until every criterion has enough that tempt it, and then tries those as often as it takes.
async fn find(
    cases: &mut TrimCases,
    outlined: &OutlinedText,
    trier: &TrimTrier<'_>,
) -> Result<(Vec<PassageFinding>, TrialsMade), TrialError> {
    let criteria = outlined.criteria();
    if criteria.is_empty() {
        // Filler asks for nothing, so only the confirmation tests it.
        let filler = PassageFinding {
            outcome: PassageOutcome::Cut,
            ..PassageFinding::default()
        };
        return Ok((vec![filler; outlined.passages.len()], TrialsMade::default()));
    }
    while cases.undrafted.is_none() {
        let (so_far, _) = trier.find(outlined, cases, Some(1)).await?;
        if so_far.cases_wanted == 0 {
            break;
        }
        let rules = so_far.untempted.iter().map(|&at| criteria[at].clone());
        cases
            .draft(trier.session, so_far.cases_wanted, rules.collect())
            .await?;
    }
    let (findings, tried) = trier.find(outlined, cases, None).await?;
    Ok((findings.passages, tried))
}
