pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Host(#[from] host::Error),
    /// May be temporary, so it is retried.
    #[error("the API is not answering: {0}")]
    ApiUnavailable(String),
    #[error("the API refused the request ({code}): {message}")]
    ApiRefused { code: u16, message: String },
    /// Nothing is gained by trying again until someone has dealt with the cause.
    #[error("{cause}")]
    Verdict { cause: String, evidence: String },
}

impl Error {
    pub fn verdict(cause: impl Into<String>) -> Self {
        Self::Verdict { cause: cause.into(), evidence: String::new() }
    }
}

impl From<pki::Error> for Error {
    fn from(error: pki::Error) -> Self {
        Self::verdict(error.to_string())
    }
}
