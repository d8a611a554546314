//! Sorts the cases in a drafter's replies, one by one, into those that are kept and those refused.

use serde_json::{Value, json};

use super::requests::VettedRequests;
use super::vet::{self, VettedCase};
use super::{CaseCounts, CaseDraft, CaseDrafter, DraftedCases, DrafterReply, WrittenCases};
use super::{prompt, rehearsal};
use crate::base::text;
use crate::eval::checks;
use crate::library::cases::Case;

/// How much of the refused cases a second ask shows.
const REFUSED_CHARS: usize = 8_000;
const MOST_REFUSED: usize = 8;

struct RefusedCase {
    case: Value,
    why: String,
}

pub struct DraftBatch<'a> {
    drafter: &'a CaseDrafter,
    wanted: CaseCounts,
    requests: VettedRequests<'a>,
    /// The skill's should-trigger cases, and those kept here.
    known: Vec<Case>,
    kept: WrittenCases,
    refused: Vec<RefusedCase>,
}

impl<'a> DraftBatch<'a> {
    pub fn new(drafter: &'a CaseDrafter, wanted: CaseCounts) -> Self {
        let mut requests = VettedRequests::new(&drafter.skill, &drafter.suite);
        requests.rule_out(&drafter.rejected);
        Self {
            drafter,
            wanted,
            requests,
            known: drafter.suite.should_trigger.clone(),
            kept: WrittenCases::default(),
            refused: Vec::new(),
        }
    }

    /// Takes the cases of a new reply that pass, up to the number that is lacking.
    pub async fn take(&mut self, reply: &DrafterReply) {
        for case in &reply.should_trigger {
            if self.lacking().should_trigger == 0 {
                break;
            }
            if let Err(why) = self.try_should_trigger(case).await {
                self.refuse(case, why);
            }
        }
        self.take_should_not_trigger(reply);
    }

    /// Takes what an earlier batch kept. Its commands were tried then, so none is run.
    pub fn take_again(&mut self, kept: &DrafterReply) {
        for case in &kept.should_trigger {
            if let Err(why) = self.vet(case).and_then(|vetted| self.keep(vetted)) {
                self.refuse(case, why);
            }
        }
        self.take_should_not_trigger(kept);
    }

    pub fn lacking(&self) -> CaseCounts {
        self.wanted.less(self.kept.counts())
    }

    /// Half of a large batch will do, since asking again pays for the whole prompt again.
    pub fn is_enough(&self) -> bool {
        let will_do = |kept: usize, wanted: usize| {
            let needed = if wanted <= 2 {
                wanted
            } else {
                wanted.div_ceil(2)
            };
            kept >= needed
        };
        let kept = self.kept.counts();
        will_do(kept.should_trigger, self.wanted.should_trigger)
            && will_do(kept.should_not_trigger, self.wanted.should_not_trigger)
    }

    /// Whether it holds a case of the kind that matters most among those wanted.
    pub fn is_usable(&self) -> bool {
        let kept = self.kept.counts();
        kept.should_trigger > 0 || (self.wanted.should_trigger == 0 && kept.total() > 0)
    }

    /// Why it is short.
    pub fn complaint(&self) -> String {
        match self.refused.last() {
            Some(refused) => refused.why.clone(),
            None => "it has too few cases".to_owned(),
        }
    }

    /// What a second ask says of the first reply's cases.
    pub fn feedback(&self) -> String {
        let kept = self.kept.should_trigger.iter();
        let kept: Vec<String> = kept
            .chain(&self.kept.should_not_trigger)
            .filter_map(|case| case["request"].as_str().map(str::to_owned))
            .collect();
        let mut feedback = prompt::listed("These were kept, so do not repeat them", &kept);
        if !self.refused.is_empty() {
            feedback += "\nThese were refused. Mend each one and give it whole, or replace it:\n";
        }
        for RefusedCase { case, why } in self.refused.iter().take(MOST_REFUSED) {
            let case = text::clip_middle(&case.to_string(), REFUSED_CHARS);
            feedback += &format!("- {case}\n  Refused: {why}\n");
        }
        feedback
    }

    pub fn finish(self) -> Result<CaseDraft, String> {
        if !self.is_usable() {
            return Err(self.complaint());
        }
        let suite = self.drafter.read_back(&self.kept);
        Ok(CaseDraft::Cases(Box::new(DraftedCases {
            suite: suite.map_err(|problem| problem.message)?,
            refusals: self
                .refused
                .into_iter()
                .map(|refused| refused.why)
                .collect(),
            written: self.kept,
        })))
    }

    async fn try_should_trigger(&mut self, case: &Value) -> Result<(), String> {
        let vetted = self.vet(case)?;
        if self.drafter.requests_only {
            return self.keep(vetted);
        }
        let repo = self.drafter.project.as_ref().map(|project| &project.repo);
        rehearsal::rehearse(&vetted.case, repo)
            .await
            .map_err(|error| format!("{error:#}"))?;
        self.keep(vetted)
    }

    fn vet(&self, case: &Value) -> Result<VettedCase, String> {
        if self.drafter.requests_only {
            return Ok(VettedCase {
                written: json!({"request": case.get("request").unwrap_or(case), "drafted": true}),
                case: Case::default(),
            });
        }
        let vetted = match &self.drafter.project {
            Some(project) => vet::case_in_project(case, &self.drafter.skill, project)?,
            None => vet::scored_case(case, &self.drafter.skill)?,
        };
        vet::differs_in_kind(&vetted.case, &self.known)?;
        if self.drafter.policy.no_sandbox && checks::commands(&vetted.case).next().is_some() {
            return Err("there is no sandbox here, so use no `command` check".to_owned());
        }
        Ok(vetted)
    }

    fn keep(&mut self, vetted: VettedCase) -> Result<(), String> {
        self.requests.admit(&vetted.written)?;
        self.known.push(vetted.case);
        self.kept.should_trigger.push(vetted.written);
        Ok(())
    }

    fn take_should_not_trigger(&mut self, reply: &DrafterReply) {
        for case in &reply.should_not_trigger {
            if self.lacking().should_not_trigger == 0 {
                break;
            }
            match self.requests.admit(case) {
                Ok(request) => {
                    let written = json!({"request": request, "drafted": true});
                    self.kept.should_not_trigger.push(written);
                }
                Err(why) => self.refuse(case, why),
            }
        }
    }

    fn refuse(&mut self, case: &Value, why: String) {
        let case = case.clone();
        self.refused.push(RefusedCase { case, why });
    }
}
