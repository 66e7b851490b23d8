use host::HostName;
use inventory::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

/// Something that an operator should know before anything changes.
#[derive(Clone, Debug)]
pub struct Finding {
    pub id: &'static str,
    pub severity: Severity,
    pub message: String,
    pub help: Option<String>,
    pub host: Option<HostName>,
    pub location: Option<Location>,
}

impl Finding {
    /// The id of findings about unsupported features. A run's summary repeats them.
    pub const UNSUPPORTED: &str = "unsupported";

    /// The id of an inventory that is too large. It is the only finding, since reading stops there.
    pub const LIMIT: &str = "limit";

    pub fn new(severity: Severity, id: &'static str, message: impl Into<String>) -> Self {
        Self { id, severity, message: message.into(), help: None, host: None, location: None }
    }

    pub fn error(id: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, id, message)
    }

    pub fn warning(id: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, id, message)
    }

    pub fn note(id: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Note, id, message)
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn on(self, host: &HostName) -> Self {
        Self { host: Some(host.clone()), ..self }
    }

    pub fn at<'a>(self, location: impl Into<Option<&'a Location>>) -> Self {
        Self { location: location.into().cloned(), ..self }
    }

    /// The message, after the host that is its subject.
    pub fn sentence(&self) -> String {
        let with_host = |host| format!("{host} {}", self.message);
        self.host.as_ref().map_or_else(|| self.message.clone(), with_host)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl From<inventory::Error> for Finding {
    fn from(error: inventory::Error) -> Self {
        Self {
            help: error.help,
            location: error.location,
            ..Self::error("inventory", error.message)
        }
    }
}
