//! What a person sees of a run under way: the questions, and a line with trials, spend and time left.

use std::fmt::Write;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use crate::base::text::count;
use crate::base::text::terminal::{BARS, safe};
use crate::cli::{out, paid};
use crate::eval::{ModelSettings, RevisedPlan, RunListener, RunStanding, TrialListener};
use crate::model::{dollars, waiting_for};

/// Its bar is drawn only on a terminal, and cleared when dropped.
pub struct RunProgress<'a> {
    model: &'a ModelSettings,
    on_subscription: bool,
    bar: Option<ProgressBar>,
}

impl<'a> RunProgress<'a> {
    pub fn new(model: &'a ModelSettings, on_subscription: bool) -> Self {
        Self {
            model,
            on_subscription,
            bar: None,
        }
    }
}

impl RunListener for RunProgress<'_> {
    fn consent(&mut self) -> Result<()> {
        self.model.ask_to_spend()
    }

    fn warn(&mut self, warning: String) {
        out::warn(warning);
    }
}

impl TrialListener for RunProgress<'_> {
    async fn consent_again(&mut self, standing: RunStanding) -> bool {
        self.bar = None;
        let outlook = standing
            .expected_usd
            .map(|usd| format!(" At this rate the run will cost {} in all.", dollars(usd)));
        out::note(format!(
            "The bill has passed the estimate: {} for {} of about {} trials.{}",
            dollars(self.model.wallet.charged()),
            standing.done,
            standing.expected_trials,
            outlook.unwrap_or_default()
        ));
        // On a thread of its own, so that Ctrl-C is still heard.
        tokio::task::spawn_blocking(|| paid::says_yes("Go on?").unwrap_or(false))
            .await
            .unwrap_or(false)
    }

    fn revised(&mut self, plan: RevisedPlan) {
        let cost = match plan.standing.spent.cost_usd {
            Some(usd) if usd > 0.0 && !self.on_subscription => format!(" and {}", dollars(usd)),
            _ => String::new(),
        };
        BARS.suspend(|| {
            out::note(format!(
                "The first skills are finished, after {}{cost}. At this rate the run will finish {} of {}.",
                count(plan.standing.done, "trial"),
                plan.covered,
                count(plan.all, "skill")
            ));
        });
    }

    fn progress(
        &mut self,
        RunStanding {
            done,
            expected_trials,
            spent,
            expected_usd,
        }: RunStanding,
    ) {
        let bar = self.bar.get_or_insert_with(start_bar);
        if !bar.is_hidden() {
            bar.set_length(expected_trials as u64);
            bar.set_position(done as u64);
            bar.set_message(
                match expected_usd.filter(|usd| *usd > 0.0 && !self.on_subscription) {
                    Some(expected) => format!("{} of ~{}", spent.dollars(), dollars(expected)),
                    None => format!("{} calls", spent.calls),
                },
            );
        }
    }
}

fn start_bar() -> ProgressBar {
    let outlook = |state: &ProgressState, line: &mut dyn Write| {
        let left = || format!("~{:#} left", indicatif::HumanDuration(state.eta()));
        let _ = line.write_str(&waiting_for().map_or_else(left, |what| safe(&what)));
    };
    let style = ProgressStyle::with_template("{bar:10} {pos}/~{len} trials  {msg}  {outlook}")
        .expect("a built-in template");
    let bar = ProgressBar::no_length().with_style(style.with_key("outlook", outlook));
    let bar = BARS.add(bar.with_finish(ProgressFinish::AndClear));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(500));
    }
    bar
}
