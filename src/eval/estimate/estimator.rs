//! What one trial or one prompt is likely to take.

use anyhow::Result;

use super::amount::{Amount, AmountRange};
use super::calibration::{Calibration, Correction, Footing, SizeFactor, TriedCases};
use super::case_size::CaseSize;
use crate::base::record::{CaseKind, Side, Tokens};
use crate::eval::agent::{AgentKind, Prompt};
use crate::eval::checks::judge;
use crate::eval::model_settings::ModelSettings;
use crate::eval::plan::RunPlan;
use crate::eval::skill_plan::SkillPlan;
use crate::eval::trial_options::{DEFAULT_MAX_TURNS, TrialOptions};
use crate::eval::verdict::CaseSide;
use crate::model::Price;

/// A trial without checks ends when the skill loads.
const CALLS_TO_LOAD: f64 = 2.0;
/// The tokens that a small model without tools writes in a call. It picks a skill in one, and answers in the next.
const SMALL_OUTPUT: f64 = 30.0;
/// What a case that is yet to be drafted will ask of the judge.
const DRAFTED_CRITERIA: usize = 2;
/// A routing trial nearly always ends at its first call, unless no skill loads. Its replies are short.
const ROUTING_CALLS: f64 = 1.2;
const ROUTING_CALLS_OF_MUST_NOT: f64 = 2.0;
const ROUTING_OUTPUT: f64 = 200.0;
const SECONDS_A_CALL: f64 = 8.5;
const BYTES_A_TOKEN: f64 = 4.0;

pub struct Estimator {
    agent: AgentKind,
    has_tools: bool,
    /// What a CLI that is asked a prompt adds to it.
    asking_bytes: usize,
    /// Absent where only prompts are priced.
    trials: Option<TrialOptions>,
    pub max_tokens: u32,
    pub price: Option<Price>,
    pub judge_price: Option<Price>,
    /// What earlier runs taught.
    pub correction: Option<Correction>,
}

impl Estimator {
    pub fn new(settings: &ModelSettings) -> Self {
        let ModelSettings {
            agent,
            model,
            options,
            ..
        } = settings;
        let answerer = model
            .as_ref()
            .map_or_else(|| agent.clone(), |model| agent.for_asking(model));
        Self {
            agent: agent.clone(),
            has_tools: model.as_ref().is_none_or(|model| agent.has_tools(model)),
            asking_bytes: if let AgentKind::External(_) = answerer {
                answerer.prompt_bytes()
            } else {
                0
            },
            trials: None,
            max_tokens: options.max_tokens,
            price: settings.price(),
            judge_price: settings.price(),
            correction: None,
        }
    }

    pub fn for_trials(
        settings: &ModelSettings,
        trials: TrialOptions,
        judge_price: Option<Price>,
    ) -> Result<Self> {
        let model = settings
            .model
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default();
        let correction = Calibration::read(&settings.options.private_dir)?.correction(
            &settings.agent.to_string(),
            &model,
            &settings.workspace,
        );
        Ok(Self {
            trials: Some(trials),
            judge_price,
            // It was learnt from whole tasks, and says nothing of a trial that ends at a load.
            correction: if trials.loads_only { None } else { correction },
            ..Self::new(settings)
        })
    }

    /// A first guess at work for `plan`, with what earlier runs taught.
    pub fn corrected(&self, plan: &SkillPlan, guess: Amount) -> Amount {
        match self.learnt_of(plan) {
            Some(learnt) => guess.each(learnt.factor, |a, b| a * b),
            None => guess,
        }
    }

    /// Whether this model has been tried on these very cases in this workspace.
    pub fn has_measured(&self, plan: &SkillPlan) -> bool {
        self.footing(plan) == Footing::Same
    }

    pub(super) fn footing(&self, plan: &SkillPlan) -> Footing {
        let learnt = self.learnt_of(plan);
        learnt.map_or(Footing::Published, |learnt| learnt.footing)
    }

    fn learnt_of(&self, plan: &SkillPlan) -> Option<SizeFactor> {
        Some(self.correction.as_ref()?.for_cases(&TriedCases::of(plan)))
    }

    /// Low is a terse reply. Expected allows for some thinking. High has it asked twice, in a script that takes
    /// many tokens, with a great deal of thinking.
    pub fn prompt(&self, prompt: &Prompt) -> AmountRange {
        let bytes = prompt.bytes() as f64;
        let added = self.asking_bytes as f64;
        let reply = f64::from(prompt.reply_tokens);
        AmountRange {
            low: self.call(self.price, bytes / 8.0, reply / 10.0),
            expected: self.call(
                self.price,
                (bytes + added / 2.0) / BYTES_A_TOKEN,
                reply * 2.0,
            ),
            high: self.call(self.price, (bytes + added) / 2.0, reply * 3.0 + 4000.0) * 2.0,
        }
    }

    /// The least that a trial can take: one call, and a word in reply.
    pub fn shortest_trial(&self) -> Amount {
        Amount {
            trials: 1.0,
            ..self.call(self.price, 10.0, 1.0)
        }
    }

    /// The first guess at a trial and its judging. A case that is yet to be drafted is taken to need the judge.
    pub fn trial(&self, plan: &SkillPlan, cell: CaseSide) -> Amount {
        if plan.is_for_routing() {
            return self.routing_trial(plan, cell);
        }
        // One call more than replies, since the last finds that nothing is asked.
        let replies = played_replies(plan, cell);
        let calls = if replies > 0.0 { replies + 1.0 } else { 0.0 };
        let output = CaseSize::of_cell(plan, cell).shape().output;
        let playing = self.judge_call(output * (1.0 + replies), 100.0) * calls;
        self.work(plan, cell) + playing + self.judging(plan, cell)
    }

    /// The list is priced in full each time, since not every provider caches it.
    fn routing_trial(&self, plan: &SkillPlan, cell: CaseSide) -> Amount {
        let calls = match cell.kind {
            CaseKind::ShouldTrigger => ROUTING_CALLS,
            CaseKind::ShouldNotTrigger => ROUTING_CALLS_OF_MUST_NOT,
        };
        let input = self.request_bytes(plan, cell) as f64 / BYTES_A_TOKEN;
        Amount {
            trials: 1.0,
            ..self.call(self.price, input, ROUTING_OUTPUT) * calls
        }
    }

    pub fn judging(&self, plan: &SkillPlan, cell: CaseSide) -> Amount {
        let criteria = match plan.suite.cases(cell.kind).get(cell.case) {
            Some(case) => judge::criteria(case).len(),
            None if cell.kind == CaseKind::ShouldTrigger => DRAFTED_CRITERIA,
            None => 0,
        };
        let instructions = judge::SYSTEM.len() as f64 / BYTES_A_TOKEN;
        let work = self.calls(plan, cell) * CaseSize::of_cell(plan, cell).shape().growth / 4.0;
        match criteria {
            0 => Amount::default(),
            criteria if self.has_tools => {
                self.judge_call(instructions + work, 300.0 + 100.0 * criteria as f64)
            }
            criteria => self.judge_call(instructions + 200.0, SMALL_OUTPUT * criteria as f64),
        }
    }

    pub fn review(&self, prompt_bytes: usize) -> Amount {
        self.judge_call(prompt_bytes as f64 / BYTES_A_TOKEN, 300.0)
    }

    /// About how many bytes the largest of a plan's first requests has.
    pub fn largest_request(&self, plan: &RunPlan) -> usize {
        let mut largest = 0;
        for skill in &plan.skills {
            let cases = skill.suite.should_trigger.iter().enumerate();
            let longest = cases.max_by_key(|(_, case)| case.request.len());
            let cell = CaseSide::should(Side::Profile, longest.map_or(0, |(index, _)| index));
            largest = largest.max(self.request_bytes(skill, cell));
        }
        largest
    }

    /// About the size of a trial's first request.
    fn request_bytes(&self, plan: &SkillPlan, cell: CaseSide) -> usize {
        let contents = plan.contents(cell.side);
        let skills = contents
            .skills
            .iter()
            .map(|bundle| &bundle.skill)
            .map(|skill| {
                let body = if contents.preload.contains(&skill.id) {
                    skill.source.len()
                } else {
                    0
                };
                skill.id.len() + skill.description.len() + body
            });
        let request = plan
            .suite
            .cases(cell.kind)
            .get(cell.case)
            .map_or(0, |case| case.request.len());
        let memory: usize = contents.memory().map(|doc| doc.whole_text().len()).sum();
        self.agent.prompt_bytes() + skills.sum::<usize>() + memory + request
    }

    /// Each call reads the conversation so far from the prompt cache, and writes what is new to it.
    fn work(&self, plan: &SkillPlan, cell: CaseSide) -> Amount {
        let shape = CaseSize::of_cell(plan, cell).shape();
        let growth = if self.has_tools {
            shape.growth
        } else {
            SMALL_OUTPUT
        };
        let output = if self.has_tools {
            shape.output
        } else {
            SMALL_OUTPUT
        };
        let calls = self.calls(plan, cell);
        let output = output.min(self.max_tokens.into());
        let first =
            (self.request_bytes(plan, cell) + loaded_bytes(plan, cell)) as f64 / BYTES_A_TOKEN;
        let later = calls - 1.0;
        let tokens = Tokens {
            input: 0,
            cache_write: (first + later * growth) as u64,
            cache_read: (later * first + later * (later - 1.0) / 2.0 * growth) as u64,
            output: (calls * output) as u64,
        };
        Amount {
            trials: 1.0,
            ..amount(self.price, calls, tokens)
        }
    }

    fn calls(&self, plan: &SkillPlan, cell: CaseSide) -> f64 {
        let load = f64::from(u8::from(loaded_bytes(plan, cell) > 0));
        let case = plan.suite.cases(cell.kind).get(cell.case);
        let shape = CaseSize::of_cell(plan, cell).shape();
        let calls = match case {
            _ if !self.has_tools => 1.0 + load,
            _ if cell.kind == CaseKind::ShouldNotTrigger => shape.calls_of_must_not,
            None => shape.calls + load,
            Some(case) if case.checks.is_empty() => CALLS_TO_LOAD,
            Some(case) if case.max_turns > Some(DEFAULT_MAX_TURNS) => DEFAULT_MAX_TURNS.into(),
            Some(case) => shape.calls + load + case.replies.len() as f64,
        };
        let most = self.trials.map_or(1, |trials| {
            case.map_or(trials.max_turns, |case| trials.turns(case))
        });
        (calls + played_replies(plan, cell)).min(most.into())
    }

    fn judge_call(&self, input: f64, output: f64) -> Amount {
        self.call(
            self.judge_price,
            input + self.asking_bytes as f64 / BYTES_A_TOKEN,
            output,
        )
    }

    fn call(&self, price: Option<Price>, input: f64, output: f64) -> Amount {
        let output = output.min(self.max_tokens.into()) as u64;
        amount(
            price,
            1.0,
            Tokens {
                input: input as u64,
                output,
                ..Tokens::default()
            },
        )
    }
}

/// How often the judge's model is likely to reply as the case's `user`: a guess within the five that it may.
fn played_replies(plan: &SkillPlan, cell: CaseSide) -> f64 {
    if plan
        .suite
        .cases(cell.kind)
        .get(cell.case)
        .is_some_and(|case| case.user.is_some())
    {
        2.0
    } else {
        0.0
    }
}

/// The size of the skill's body, in a trial that loads it and goes on.
fn loaded_bytes(plan: &SkillPlan, cell: CaseSide) -> usize {
    let goes_on = cell.kind == CaseKind::ShouldTrigger
        && plan
            .suite
            .should_trigger
            .get(cell.case)
            .is_none_or(|case| !case.checks.is_empty());
    let contents = plan.contents(cell.side);
    let loads = cell.side != Side::Preloaded && contents.offers(&plan.id);
    match contents.get(&plan.id) {
        Some(bundle) if loads && goes_on => bundle.skill.source.len(),
        _ => 0,
    }
}

fn amount(price: Option<Price>, calls: f64, tokens: Tokens) -> Amount {
    Amount {
        trials: 0.0,
        seconds: calls * SECONDS_A_CALL,
        calls,
        input_tokens: (tokens.input + tokens.cache_read + tokens.cache_write) as f64,
        output_tokens: tokens.output as f64,
        usd: price.map_or(0.0, |price| price.cost_of_many(calls as u64, &tokens)),
    }
}
