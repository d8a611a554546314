//! The parts of a request that a server may turn down, and what this one has shown that it takes.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::model::ModelRequest;
use crate::model::api_error::{ApiError, Cause};

/// Anthropic takes no smaller budget for thinking.
const LEAST_THINKING_TOKENS: u32 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Feature {
    Streaming,
    Images,
    /// What Claude says between tool calls, which it otherwise hides among its thinking.
    ProgressUpdates,
    AdaptiveThinking,
    /// What the models before adaptive thinking take.
    BudgetedThinking,
    ServiceTier,
    CacheBreakpoint,
    EncryptedReasoning,
    /// The older name of the token limit. Some servers silently ignore the newer one, which would lift the limit.
    MaxTokens,
    Schema,
}

impl Feature {
    fn is_wanted(self, request: &ModelRequest) -> bool {
        match self {
            Self::Images => !request.images.is_empty(),
            Self::ProgressUpdates => request.thinking && !request.tools.is_empty(),
            Self::AdaptiveThinking => request.thinking,
            Self::EncryptedReasoning => !request.tools.is_empty(),
            Self::BudgetedThinking => {
                request.thinking && request.max_tokens > LEAST_THINKING_TOKENS
            }
            Self::Schema => request.schema.is_some(),
            Self::Streaming | Self::ServiceTier | Self::CacheBreakpoint | Self::MaxTokens => true,
        }
    }

    fn is_named_in(self, complaint: &str) -> bool {
        let names: &[&str] = match self {
            Self::Streaming => &["stream", "streaming", "stream_options", "include_usage"],
            Self::Images => &[
                "image",
                "images",
                "image_url",
                "input_image",
                "vision",
                "multimodal",
            ],
            Self::AdaptiveThinking | Self::BudgetedThinking => &["thinking"],
            Self::ProgressUpdates => &["display", "beta"],
            Self::EncryptedReasoning => &["include", "encrypted", "encrypted_content"],
            Self::ServiceTier => &["service_tier"],
            Self::CacheBreakpoint => &[
                "prompt_cache_breakpoint",
                "prompt_cache_options",
                "developer",
                "cache_control",
            ],
            Self::MaxTokens if complaint.contains("not supported") => &["max_completion_tokens"],
            Self::MaxTokens => &[],
            Self::Schema => &["schema", "json_schema", "response_format"],
        };
        complaint
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .any(|word| names.contains(&word))
    }
}

/// Whether the server takes each feature that has been tried.
#[derive(Default)]
pub struct FeatureSupport(RefCell<HashMap<Feature, bool>>);

impl FeatureSupport {
    fn allows(&self, feature: Feature) -> bool {
        self.0.borrow().get(&feature) != Some(&false)
    }

    pub fn choose(&self, offered: &[Feature], request: &ModelRequest) -> Vec<Feature> {
        offered
            .iter()
            .copied()
            .filter(|&feature| feature.is_wanted(request) && self.allows(feature))
            .collect()
    }

    pub fn accept(&self, sent: &[Feature]) {
        let mut known = self.0.borrow_mut();
        for &feature in sent {
            known.entry(feature).or_insert(true);
        }
    }

    pub fn give_up(&self, feature: Feature) {
        // A refusal may be of one image, for its size or its format, so the next is offered too.
        if feature != Feature::Images {
            self.0.borrow_mut().insert(feature, false);
        }
    }

    /// The feature that `error` is about. One that has worked is not to blame, so trials keep the same conditions.
    pub fn to_blame(&self, sent: &[Feature], error: &ApiError) -> Option<Feature> {
        let complaint = error.message.to_lowercase();
        let has_worked = |feature| self.0.borrow().get(&feature) == Some(&true);
        let is_invalid = error.cause == Cause::Request && matches!(error.status, Some(400 | 422));
        sent.iter().copied().find(|&feature| match feature {
            // OpenRouter says it with a 404, and llama.cpp with a 500.
            Feature::Images => {
                error.status.is_some() && !has_worked(feature) && feature.is_named_in(&complaint)
            }
            // Schemas differ from call to call, and servers have many words for refusing one.
            Feature::Schema => {
                is_invalid && (!has_worked(feature) || feature.is_named_in(&complaint))
            }
            _ => is_invalid && !has_worked(feature) && feature.is_named_in(&complaint),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blamed(support: &FeatureSupport, status: u16, complaint: &str) -> Option<Feature> {
        let error = ApiError::of_status(status, &Default::default(), complaint, "the server", None);
        support.to_blame(
            &[Feature::Streaming, Feature::Images, Feature::Schema],
            &error,
        )
    }

    #[test]
    fn a_feature_is_blamed_by_its_name_and_an_untried_schema_for_any_refusal() {
        let support = FeatureSupport::default();
        assert_eq!(
            blamed(&support, 400, "You must be verified to stream"),
            Some(Feature::Streaming)
        );
        assert_eq!(
            blamed(&support, 404, "No endpoints support image input"),
            Some(Feature::Images)
        );
        assert_eq!(
            blamed(&support, 400, "The upstream found no grammar"),
            Some(Feature::Schema)
        );
        assert_eq!(blamed(&support, 503, "The stream has no schema"), None);
    }

    #[test]
    fn a_refused_image_does_not_rule_out_the_next() {
        let support = FeatureSupport::default();
        support.give_up(Feature::Images);
        assert!(support.allows(Feature::Images));
    }

    #[test]
    fn what_has_worked_is_not_blamed_but_for_a_schema_by_name() {
        let support = FeatureSupport::default();
        support.accept(&[Feature::Streaming, Feature::Images, Feature::Schema]);
        assert_eq!(
            blamed(&support, 400, "This image is too long to stream"),
            None
        );
        assert_eq!(
            blamed(&support, 400, "Invalid schema"),
            Some(Feature::Schema)
        );
    }
}
