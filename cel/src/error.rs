//! The one error type of compiling, checking and evaluating.

use std::fmt;
use std::sync::Arc;

/// What went wrong, for callers that react differently to each cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not a CEL expression, or is past the limits of length or nesting.
    Syntax,
    /// The dialect has no function of this [`Error::name`] that takes so many arguments. Found when
    /// compiling.
    UnknownFunction,
    /// The variable of this [`Error::name`] was not declared. Found when compiling.
    UndeclaredVariable,
    /// A field that the schema does not declare. Found by
    /// [`Program::check`](crate::Program::check).
    UnknownField,
    /// An operator or a function was given types that it does not take.
    Type,
    /// A field, key, index or variable has no value. On a live object it may have one later.
    Missing,
    /// The [`Budget`](crate::Budget) ran out. No operator absorbs this error.
    Budget,
    /// Anything else, such as an overflow or a malformed timestamp.
    Other,
}

/// A failure to compile, check or evaluate an expression.
///
/// Its text may quote the expression's source, but never a value met while evaluating, since values
/// may be secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Arc<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    name: Option<String>,
    path: Option<String>,
    known: Vec<String>,
    is_own_limit: bool,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The function, variable or field at fault, as the source spells it.
    pub fn name(&self) -> Option<&str> {
        self.0.name.as_deref()
    }

    /// For an unknown field, the path of the object that lacks it, such as `self.spec.ports[]`.
    pub fn path(&self) -> Option<&str> {
        self.0.path.as_deref()
    }

    /// For an unknown field or an undeclared variable, the names that exist there, sorted and spelt
    /// as in CEL.
    pub fn known_names(&self) -> &[String] {
        &self.0.known
    }

    /// Whether the expression is past a limit of this crate, so that the API server may accept it.
    pub fn is_own_limit(&self) -> bool {
        self.0.is_own_limit
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Arc::new(Details {
            kind,
            message: message.into(),
            name: None,
            path: None,
            known: Vec::new(),
            is_own_limit: false,
        }))
    }

    pub(crate) fn other(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Other, message)
    }

    pub(crate) fn wrong_type(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Type, message)
    }

    pub(crate) fn syntax(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Syntax, message)
    }

    #[cold]
    pub(crate) fn no_overload(
        function: &str,
        types: impl IntoIterator<Item = impl fmt::Display>,
    ) -> Self {
        let types: Vec<_> = types.into_iter().map(|name| name.to_string()).collect();
        let types = types.join(", ");
        Self::wrong_type(format!(
            "no such overload: `{function}` does not take ({types})"
        ))
        .named(function)
    }

    pub(crate) fn unknown_function(name: &str, arguments: usize) -> Self {
        let plural = if arguments == 1 { "" } else { "s" };
        let message = format!("unknown function `{name}` with {arguments} argument{plural}");
        Self::new(ErrorKind::UnknownFunction, message).named(name)
    }

    pub(crate) fn named(mut self, name: &str) -> Self {
        Arc::make_mut(&mut self.0).name = Some(name.to_owned());
        self
    }

    pub(crate) fn own_limit(mut self) -> Self {
        Arc::make_mut(&mut self.0).is_own_limit = true;
        self
    }

    pub(crate) fn among(mut self, path: Option<String>, mut known: Vec<String>) -> Self {
        known.sort();
        known.dedup();
        let details = Arc::make_mut(&mut self.0);
        details.path = path;
        details.known = known;
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The source is users' text, and this may reach a terminal.
        for c in self.0.message.chars() {
            if c.is_control() {
                write!(f, "{}", c.escape_default())?;
            } else {
                write!(f, "{c}")?;
            }
        }
        Ok(())
    }
}

impl std::error::Error for Error {}
