//! What the library costs a month, today and without the skills that can go.

use crate::library::MonthlyCost;
use crate::model::dollars;
use crate::report::figures::grouped;

pub struct MonthlyChange {
    pub before: MonthlyCost,
    /// `None` if nothing goes.
    pub after: Option<MonthlyCost>,
    /// What the figures rest on, with code between backticks.
    pub basis: String,
}

impl MonthlyChange {
    /// `None` if a price is unknown.
    pub fn dollars(&self) -> Option<String> {
        let mut amounts = Vec::new();
        for cost in self.costs() {
            amounts.push(dollars(cost.cost_usd?));
        }
        Some(amounts.join(" → "))
    }

    pub fn tokens(&self) -> String {
        let tokens: Vec<_> = self.costs().map(|cost| grouped(cost.tokens)).collect();
        format!("{} tokens", tokens.join(" → "))
    }

    fn costs(&self) -> impl Iterator<Item = MonthlyCost> {
        std::iter::once(self.before).chain(self.after)
    }
}
