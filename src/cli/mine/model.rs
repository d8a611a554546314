//! `mine --model`: the estimate, the reading, and then the drafts.

use anyhow::Result;

use super::{Mined, Mining};
use crate::base::record::TrialError;
use crate::base::text::count;
use crate::cli::out;
use crate::cli::paid::{self, ModelSettings};
use crate::cli::proposing::{self, SubmittedProposals};
use crate::eval::ask::{self, Prompt, ReplyCache};
use crate::history::mine::{Candidate, HistoryReader, OfflineMiner};
use crate::library::SKILL_FILE;
use crate::report::{CommandLine, PlaceFlags};
use crate::upkeep::change::{Proposal, ProposalStatus};
use crate::upkeep::propose::mined::ModelDrafter;

impl<'a> Mining<'a> {
    /// `None` for a dry run, which prints only its estimate.
    pub(super) fn with_model(&self, model: &ModelSettings) -> Result<Option<Mined<'a>>> {
        let settings = self.places.settings;
        let cache = ReplyCache::open(model, &settings.private, self.args.fresh)?;
        let drafter = ModelDrafter {
            places: self.places,
            cache: &cache,
            model: model.model().map(ToString::to_string).unwrap_or_default(),
        };
        let reader = HistoryReader::of(self.history, self.places.library, self.repeats);
        let mut prompts = reader.unpaid_prompts(&cache);
        if !prompts.is_empty() {
            let requests = count(reader.requests(), "request");
            out::note(format!(
                "The model is to read {requests} from your logs, masked and shortened."
            ));
        }
        if model.dry_run && self.args.draft {
            out::note("Drafts are priced for the candidates that `mine` finds offline.");
            let offline = self.shortlist(self.offline_candidates());
            prompts.extend(draft_prompts(&drafter, &self.wanted(&offline.candidates)));
        }
        let Some(asker) = model.asker(settings, &prompts)? else {
            return Ok(None);
        };

        let reading = async { Ok(reader.read(&asker, &cache).await?) };
        let mined = match paid::until_interrupted(reading) {
            Ok(candidates) => {
                let list = self.shortlist(candidates);
                let proposals = self.draft(&drafter, &self.wanted(&list.candidates), model);
                Mined { list, proposals }
            }
            Err(error) => {
                out::note(
                    "The model did not finish reading, so these are the offline candidates, and none is drafted. \
                     The same command goes on from where it stopped.",
                );
                Mined {
                    list: self.shortlist(self.offline_candidates()),
                    proposals: vec![Err(error)],
                }
            }
        };
        model.note_spent();
        Ok(Some(mined))
    }

    fn offline_candidates(&self) -> Vec<Candidate<'a>> {
        OfflineMiner::of(self.history).candidates(self.places.library, self.repeats)
    }

    /// How many drafts there are is known only now, so they have an estimate of their own.
    fn draft(
        &self,
        drafter: &ModelDrafter,
        wanted: &[&Candidate],
        model: &ModelSettings,
    ) -> Vec<Result<Proposal>> {
        let prompts = draft_prompts(drafter, wanted);
        if !prompts.is_empty() {
            let candidates = count(wanted.len(), "candidate");
            out::note(format!(
                "Next are the drafts for {candidates}; --limit N takes fewer."
            ));
        }
        let asker = match model.asker(self.places.settings, &prompts) {
            Ok(Some(asker)) => asker,
            Ok(None) => return Vec::new(),
            Err(refusal) => return vec![Err(TrialError::Stop(format!("{refusal:#}")).into())],
        };
        // Only a failed call is a reason to stop asking for the others.
        let propose = async |index: usize| match drafter.propose(wanted[index], &asker).await {
            Ok(proposal) => Ok(Ok(proposal)),
            Err(error) => match error.downcast::<TrialError>() {
                Ok(failure) => Err(failure),
                Err(other) => Ok(Err(other)),
            },
        };
        let outcomes = match paid::block_on(ask::several(wanted.len(), propose)) {
            Ok(outcomes) => outcomes,
            Err(error) => return vec![Err(error)],
        };
        let mut proposals = Vec::new();
        for (candidate, outcome) in wanted.iter().zip(outcomes) {
            let proposal = outcome.unwrap_or_else(|failure| Err(failure.into()));
            if proposal.is_ok()
                && let Err(error) = self.replace_outlines(candidate)
            {
                out::warn(format!("{error:#}"));
            }
            proposals.push(proposal.map_err(|error| error.context(candidate.name.clone())));
        }
        proposals
    }

    pub(super) fn print_how_to_measure(&self, queued: &SubmittedProposals, model: &ModelSettings) {
        let name = model.model().map(ToString::to_string).unwrap_or_default();
        let places = PlaceFlags {
            skills: self.args.skills.words(),
            evals: self.args.evals.words(),
            ..PlaceFlags::default()
        };
        let mut commands = Vec::new();
        for entry in &queued.0 {
            if entry.status == ProposalStatus::Pending && is_skill_with_cases(&entry.proposal) {
                let command =
                    CommandLine::run_proposal(entry.id, &name, &model.agent.to_string(), &places);
                commands.push(command.for_terminal());
            }
        }
        if !commands.is_empty() {
            out::say("Before you approve a new skill, measure it:");
            out::print(commands.join("\n"));
        }
    }

    fn replace_outlines(&self, candidate: &Candidate) -> Result<()> {
        let outlines = self.earlier.outlines_of(candidate);
        if outlines.is_empty() {
            return Ok(());
        }
        proposing::queue(self.places.settings)?.replace(|old| outlines.contains(&old.id))
    }
}

fn is_skill_with_cases(proposal: &Proposal) -> bool {
    matches!(proposal.paths()[..], [skill, _cases] if skill.ends_with(SKILL_FILE))
}

fn draft_prompts(drafter: &ModelDrafter, candidates: &[&Candidate]) -> Vec<Prompt> {
    candidates
        .iter()
        .flat_map(|candidate| drafter.unpaid_prompts(candidate))
        .collect()
}
