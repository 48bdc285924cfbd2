use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// Work that a successful call leaves for its caller, such as saving.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FollowUp {
    work: String,
    tool: Option<String>,
    reason: String,
}

impl FollowUp {
    /// A kind of `work`, such as `save`, `restart` or `poll`, and why it is needed.
    pub fn new(work: &str, reason: impl Into<String>) -> Self {
        Self { work: work.into(), tool: None, reason: reason.into() }
    }

    /// Names the tool that does the work.
    #[must_use]
    pub fn by(self, tool: &str) -> Self {
        Self { tool: Some(tool.into()), ..self }
    }
}
