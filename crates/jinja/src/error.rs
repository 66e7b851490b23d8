//! Why a variable cannot be rendered.

use std::error::Error as _;
use std::fmt;

use inventory::Location;
use minijinja::ErrorKind;

use crate::{MAX_STEPS, MAX_TOTAL_STEPS, MAX_VALUE_BYTES};

/// A fault in a template. Its words never quote a value, which may be a password.
#[derive(Clone, Debug)]
pub struct Error {
    /// Completes "NAME cannot be rendered: ".
    pub message: String,
    pub help: Option<String>,
    /// The innermost variable at fault.
    pub location: Location,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.location, self.message)
    }
}

impl std::error::Error for Error {}

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

/// An [`Error`] on its way out.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    /// An operation cannot take a value, and the message does not yet say which operation.
    is_vague: bool,
    /// It ran into a limit, which may have taken work that no step has counted.
    pub was_costly: bool,
    message: String,
    help: Option<&'static str>,
    location: Option<Location>,
}

impl Fault {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            is_vague: false,
            was_costly: false,
            message: message.into(),
            help: None,
            location: None,
        }
    }

    pub fn unsuitable() -> Self {
        Self { is_vague: true, ..Self::new("an operator cannot take what it is given") }
    }

    pub fn unsupported(what: impl fmt::Display) -> Self {
        Self::new(format!("{what} is unknown or not supported"))
            .help("write the value out, or pass it with -e")
    }

    pub fn too_much_work() -> Self {
        Self::new(format!("it takes more than {MAX_STEPS} steps")).costly()
    }

    pub fn too_much_work_in_all() -> Self {
        Self::new(format!("the templates of all hosts together take more than {MAX_TOTAL_STEPS} steps"))
            .help("move what is the same for every host into a variable of its own, which is worked out once")
    }

    pub fn too_large() -> Self {
        Self::new(format!("it makes a value larger than {} MiB", MAX_VALUE_BYTES >> 20)).costly()
    }

    pub fn costly(self) -> Self {
        Self { was_costly: true, ..self }
    }

    pub fn help(self, help: &'static str) -> Self {
        Self { help: Some(help), ..self }
    }

    /// Names the operation that refused a value.
    pub fn within(self, operation: impl fmt::Display) -> Self {
        if !self.is_vague {
            return self;
        }
        Self::new(format!("{operation} cannot take what it is given"))
    }

    /// The first location stands, since it is the innermost.
    pub fn at(mut self, location: &Location) -> Self {
        self.location.get_or_insert_with(|| location.clone());
        self
    }

    pub fn into_error(self, outermost: &Location) -> Error {
        let location = self.location.unwrap_or_else(|| outermost.clone());
        Error { message: self.message, help: self.help.map(str::to_owned), location }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

impl From<Fault> for minijinja::Error {
    fn from(fault: Fault) -> Self {
        Self::from(ErrorKind::InvalidOperation).with_source(fault)
    }
}

/// Drops minijinja's own words wherever they may quote a value.
impl From<minijinja::Error> for Fault {
    fn from(error: minijinja::Error) -> Self {
        let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
        if let Some(fault) = causes.find_map(|cause| cause.downcast_ref::<Self>()) {
            return fault.clone();
        }
        match error.kind() {
            ErrorKind::OutOfFuel => Self::too_much_work(),
            _ if error.detail().is_some_and(|it| it.starts_with("recursion limit")) => {
                Self::new("its macros call one another too deeply")
            }
            ErrorKind::SyntaxError | ErrorKind::BadEscape => {
                // These name kinds of token only.
                let detail = error.detail().filter(|detail| detail.starts_with("unexpected "));
                let detail = detail.unwrap_or("a tag or constant is invalid or not supported");
                Self::new(format!("its Jinja is malformed: {detail}"))
                    .help("if it is not meant as Jinja, put it between {% raw %} and {% endraw %}")
            }
            _ => Self::unsuitable(),
        }
    }
}
