//! What the stored runs cost.

use std::collections::BTreeMap;

use crate::base::record::RunSummary;
use crate::base::text::count;
use crate::eval::results::StoredRun;
use crate::model::dollars;

#[derive(Default)]
pub struct TestSpending {
    pub total: RunsCost,
    pub by_model: BTreeMap<String, RunsCost>,
}

impl TestSpending {
    pub fn of(runs: &[StoredRun]) -> Self {
        let mut spending = Self::default();
        for StoredRun { summary, .. } in runs {
            spending.total.add(summary);
            let model = spending.by_model.entry(summary.model.clone());
            model.or_default().add(summary);
        }
        spending
    }
}

#[derive(Default)]
pub struct RunsCost {
    runs: usize,
    paid_usd: f64,
    unpriced_runs: usize,
    subscription_runs: usize,
}

impl RunsCost {
    fn add(&mut self, run: &RunSummary) {
        self.runs += 1;
        if run.subscription {
            self.subscription_runs += 1;
        } else if let Some(usd) = run.spent.cost_usd {
            self.paid_usd += usd;
        } else {
            self.unpriced_runs += 1;
        }
    }

    /// An unknown price is not a price of zero.
    pub fn figure(&self) -> String {
        match self.unpriced_runs {
            0 => dollars(self.paid_usd),
            _ if self.paid_usd > 0.0 => format!("at least {}", dollars(self.paid_usd)),
            _ => "unknown".to_owned(),
        }
    }

    /// Such as "3 runs, 1 on a subscription".
    pub fn basis(&self) -> String {
        let mut parts = vec![count(self.runs, "run")];
        if self.subscription_runs > 0 {
            parts.push(format!("{} on a subscription", self.subscription_runs));
        }
        if self.unpriced_runs > 0 {
            parts.push(format!("{} at an unknown price", self.unpriced_runs));
        }
        parts.join(", ")
    }
}
