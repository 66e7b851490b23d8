use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// The thing is not there, or not running.
    Create,
    Update,
    Restart,
    /// Only ever at the inventory's request.
    Delete,
    /// What it takes can be told only once earlier steps have run.
    Unknown,
}

/// How what was observed differs from what is desired. It never holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    pub action: Action,
    /// A few words; empty where the action says it all.
    pub detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// Making it interrupts something that is running.
    pub disruptive: bool,
    /// It changes the content of the resource's file, not only its mode or owner.
    #[serde(skip)]
    pub rewrites: bool,
}

impl Change {
    pub fn new(action: Action, detail: impl Into<String>) -> Self {
        Self { action, detail: detail.into(), diff: None, disruptive: false, rewrites: false }
    }

    pub fn with_diff(self, diff: String) -> Self {
        Self { diff: Some(diff), ..self }
    }

    pub fn rewriting(self) -> Self {
        Self { rewrites: true, ..self }
    }

    pub fn disruptive_if(self, disruptive: bool) -> Self {
        Self { disruptive, ..self }
    }
}
