//! The user's choices about how a model is called and priced.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Context;

use super::price::{self, Price, PriceFile};
use super::{ModelId, Provider};

#[derive(Clone, Debug, Default)]
pub struct CallOptions {
    pub base_url: Option<String>,
    pub price: Option<Price>,
    pub price_file: Option<Rc<PriceFile>>,
    /// For one call.
    pub timeout: Duration,
    /// How long to wait for a server that keeps failing, if the user chose that.
    pub patience: Option<Duration>,
    /// For one call.
    pub max_tokens: u32,
    /// Whether a person chose it. If not, an agent CLI keeps its own limit.
    pub max_tokens_given: bool,
    pub temperature: Option<f64>,
    pub effort: Option<String>,
    /// `$SKILLSIFT_HOME`.
    pub private_dir: PathBuf,
}

impl CallOptions {
    /// `None` is an unknown price, which is not the same as a free model.
    pub fn price_of(&self, model: &ModelId) -> Option<Price> {
        if model.is_local() {
            return Some(Price::FREE);
        }
        if self.price.is_some() {
            return self.price;
        }
        if model.is_free() {
            return Some(Price::FREE);
        }
        if let Some(file) = &self.price_file
            && let Some(listed) = file.find(model)
        {
            return listed;
        }
        price::table::find(model)
    }

    pub fn price_for_budget(&self, model: &ModelId) -> anyhow::Result<Price> {
        self.price_of(model).with_context(|| {
            format!(
                "--budget cannot be kept without a price. {}",
                model.unknown_price()
            )
        })
    }

    /// The options for a second model, such as a judge, when these were given
    /// for `tested`. One vendor's key must not go to another's `--base-url`,
    /// and one model's `--price` says nothing of another's.
    pub fn for_second(&self, tested: &ModelId, second: &ModelId) -> Self {
        let mut options = self.clone();
        if second != tested {
            options.price = None;
            options.temperature = None;
            options.effort = None;
        }
        if second.provider != tested.provider && second.provider != Provider::Compat {
            options.base_url = None;
        }
        options
    }
}

impl ModelId {
    /// Says that the price is unknown, and how to give one. It offers none, since a model may cost six times what its
    /// namesake does.
    pub fn unknown_price(&self) -> String {
        format!(
            "The price of {self} is unknown. Look it up, and give it with --price IN,OUT \
             (dollars per million tokens) or --price-file."
        )
    }
}
