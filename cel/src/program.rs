//! A compiled expression, and all that can be done with one.

use serde_json::Value as Json;

use crate::error::{Error, ErrorKind};
use crate::eval::Evaluator;
use crate::syntax::{self, Name, Node};
use crate::value::Value;
use crate::{Budget, Reference, Schema, Type, analysis, check};

/// Which functions an expression may call. The [crate's documentation](crate#dialects) lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// `x-kubernetes-validations` in Kubernetes 1.34 and 1.35.
    Kubernetes,
    /// The expressions of a ResourceGraphDefinition in kro v0.9.3.
    Kro,
    /// Flux's `healthCheckExprs`.
    Flux,
}

/// The value of a variable: borrowed JSON, with or without a schema.
#[derive(Clone, Copy, Debug)]
pub struct Binding<'a> {
    pub(crate) value: Option<&'a Json>,
    pub(crate) schema: Option<&'a dyn Schema>,
    pub(crate) optional: bool,
}

impl<'a> Binding<'a> {
    /// Plain JSON. Objects are maps, whole numbers are integers, and strings stay strings. Selecting a field tries
    /// its name as written, then [unescaped](crate::escape_property).
    pub fn json(value: &'a Json) -> Self {
        Self {
            value: Some(value),
            schema: None,
            optional: false,
        }
    }

    /// JSON whose types come from a schema, as the API server sees `self`.
    pub fn typed(value: &'a Json, schema: &'a dyn Schema) -> Self {
        Self {
            value: Some(value),
            schema: Some(schema),
            optional: false,
        }
    }

    /// An optional that holds another binding's value, or is empty: `oldSelf` under `optionalOldSelf`.
    pub fn optional(content: Option<Binding<'a>>) -> Self {
        Self {
            optional: true,
            ..content.unwrap_or(Self {
                value: None,
                schema: None,
                optional: true,
            })
        }
    }
}

/// A compiled expression. It is `Send + Sync`: compile once, evaluate from any thread.
#[derive(Debug)]
pub struct Program {
    pub(crate) source: String,
    pub(crate) dialect: Dialect,
    pub(crate) root: Node,
    pub(crate) variables: Vec<String>,
    /// What each bare name in the source stands for, in order.
    pub(crate) names: Vec<Name>,
}

impl Program {
    /// Compiles an expression that may use the given variables.
    ///
    /// # Errors
    /// [`ErrorKind::Syntax`], [`ErrorKind::UnknownFunction`] or [`ErrorKind::UndeclaredVariable`].
    pub fn compile(source: &str, dialect: Dialect, variables: &[&str]) -> Result<Self, Error> {
        syntax::compile(source, dialect, Some(variables))
    }

    /// Compiles an expression in which every free name is a variable, except the names of types such as `string`.
    ///
    /// # Errors
    /// [`ErrorKind::Syntax`] or [`ErrorKind::UnknownFunction`].
    pub fn compile_open(source: &str, dialect: Dialect) -> Result<Self, Error> {
        syntax::compile(source, dialect, None)
    }

    /// The text that was compiled.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The variables that the expression uses, each once, in order of appearance.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.variables.iter().map(String::as_str)
    }

    /// Whether the expression uses this variable.
    pub fn uses(&self, variable: &str) -> bool {
        self.variables().any(|used| used == variable)
    }

    /// Each distinct use of a variable with the fields selected on it, in order of appearance.
    pub fn references(&self) -> Vec<Reference> {
        analysis::references(self, false)
    }

    /// References that every evaluation reads, and fails without.
    pub fn required_references(&self) -> Vec<Reference> {
        analysis::references(self, true)
    }

    /// The source with variables replaced by the expressions that `replacement` gives; `None` keeps one.
    ///
    /// Strings, comments, fields, functions and loop variables of the same name are left alone. Parentheses are added
    /// where needed, and a loop variable that would capture a name in a replacement is renamed.
    ///
    /// # Errors
    /// [`ErrorKind::Syntax`] if a replacement is not an expression.
    pub fn substitute(
        &self,
        mut replacement: impl FnMut(&str) -> Option<String>,
    ) -> Result<String, Error> {
        analysis::substitute(self, &mut replacement)
    }

    /// The source on one line, with no comments, and with each string in plain double quotes.
    ///
    /// kro needs this form: it finds the end of `${...}` by counting braces, and skips only such
    /// strings. A bytes literal becomes a call of `base64.decode`.
    pub fn to_double_quoted(&self) -> String {
        crate::quoting::double_quoted(&self.source).unwrap_or_else(|_| self.source.clone())
    }

    /// Checks the expression against the types of its variables, and gives the type of its result.
    /// Give [`Type::Dyn`] for a variable of unknown type: nothing done with it is an error.
    ///
    /// # Errors
    /// Every [`ErrorKind::UnknownField`] and [`ErrorKind::Type`] error that is certain; at least one.
    pub fn check<'a>(&self, type_of: impl Fn(&str) -> Type<'a>) -> Result<Type<'a>, Vec<Error>> {
        check::check(self, self.variables().map(type_of).collect())
    }

    /// Evaluates the expression, asking `bindings` for a variable each time that it is read.
    ///
    /// In the result an empty optional is null, bytes are base64, and durations and timestamps are strings as
    /// Kubernetes writes them (`1h30m0s`, RFC 3339 in UTC).
    ///
    /// # Errors
    /// [`ErrorKind::Missing`] (also for a variable with no binding), [`ErrorKind::Budget`], [`ErrorKind::Type`] or
    /// [`ErrorKind::Other`].
    pub fn evaluate<'a>(
        &self,
        bindings: impl Fn(&str) -> Option<Binding<'a>>,
        budget: &mut Budget,
    ) -> Result<Json, Error> {
        self.run(&|name| bindings(name), budget, |value, evaluator| {
            value.to_json(&mut evaluator.meter)
        })
    }

    /// Evaluates a condition.
    ///
    /// # Errors
    /// As [`evaluate`](Self::evaluate), and [`ErrorKind::Type`] if the result is not a boolean.
    pub fn holds<'a>(
        &self,
        bindings: impl Fn(&str) -> Option<Binding<'a>>,
        budget: &mut Budget,
    ) -> Result<bool, Error> {
        self.run(&|name| bindings(name), budget, |value, _| match value {
            Value::Bool(holds) => Ok(holds),
            other => Err(Error::new(
                ErrorKind::Type,
                format!("the result is of type {}, not bool", other.type_name()),
            )),
        })
    }

    fn run<'a, T>(
        &'a self,
        bindings: &dyn Fn(&str) -> Option<Binding<'a>>,
        budget: &mut Budget,
        finish: fn(Value<'a>, &mut Evaluator<'a, '_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut evaluator = Evaluator {
            program: self,
            bindings,
            meter: budget.meter(),
        };
        let result = evaluator
            .eval(&self.root, None)
            .and_then(|value| finish(value, &mut evaluator));
        budget.settle(&evaluator.meter).and(result)
    }
}
