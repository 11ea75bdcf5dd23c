//! Users' CEL: compiled, checked against a schema, evaluated, and rewritten for kro.

mod quoting;
mod types;

use std::sync::Arc;

use crdsmith_cel::{self as cel, Binding, Budget, Dialect, ErrorKind, Program, Type};
use crdsmith_schema::{Error, FieldPath, Kind, Version};
use serde::{Deserialize, Serialize};

pub use self::quoting::double_quoted;
use self::types::object_type;
use super::as_cel::{Field, Term, is_identifier};
use super::check::Check;
use super::object::Object;
use super::{Evaluator, Rules, State, Verdict};
use crate::validate::field_help;

impl Evaluator {
    /// An evaluator that applies users' rules to whatever it is given. [`Rules::check`] finds more mistakes.
    ///
    /// # Errors
    /// When an expression does not compile. The error's path is the expression's key, such as `current`.
    pub fn from_rules(rules: &Rules) -> Result<Self, Error> {
        Ok(Self::of(Check::Rules(rules.clone().try_into()?)))
    }

    /// Ready when all of these expressions hold, as in kro's `readyWhen`; each may be wrapped in `${}`. They see the
    /// object as `variable`. A missing field or a stale `status.observedGeneration` is progressing.
    ///
    /// # Errors
    /// When an expression does not compile, or uses another variable. The error's path is its index.
    pub fn ready_when(
        variable: &str,
        expressions: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, Error> {
        Self::expressions(variable, expressions, false)
    }

    /// As [`ready_when`](Self::ready_when), but exactly as in kro: the expressions alone decide,
    /// whatever generation the status is about.
    ///
    /// # Errors
    /// As [`ready_when`](Self::ready_when).
    pub fn kro_ready_when(
        variable: &str,
        expressions: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, Error> {
        Self::expressions(variable, expressions, true)
    }

    fn expressions(
        variable: &str,
        expressions: impl IntoIterator<Item = impl AsRef<str>>,
        alone: bool,
    ) -> Result<Self, Error> {
        let unwrap = |text: &str| {
            text.strip_prefix("${")
                .and_then(|rest| rest.strip_suffix('}'))
                .unwrap_or(text)
                .to_owned()
        };
        let expressions = expressions
            .into_iter()
            .map(|expression| unwrap(expression.as_ref().trim()))
            .collect();
        Ok(Self::of(Check::ReadyWhen(
            Written {
                variable: variable.to_owned(),
                expressions,
                alone,
            }
            .try_into()?,
        )))
    }
}

/// As [`Evaluator::ready_when`], but as in kro the expressions alone decide, whatever generation was observed.
pub fn ready_when_alone(
    variable: &str,
    all: impl IntoIterator<Item = impl AsRef<str>>,
) -> Result<Evaluator, Error> {
    Evaluator::expressions(variable, all, true)
}

impl Rules {
    /// Checks the expressions against a kind's schema.
    ///
    /// # Errors
    /// The first mistake, such as a misspelt field with the likely spelling. Its path is the expression's key.
    pub fn check(&self, kind: &Kind, version: &Version) -> Result<(), Error> {
        let schema = object_type(kind, version);
        for Step { key, program, .. } in CompiledRules::try_from(self.clone())?.steps.iter() {
            let in_kind = |error: &cel::Error, help| {
                let error = Error::new(format!("{error} in {} {}", kind.name, version.name));
                with_help(error, help).with_path(path_of(*key))
            };
            let mut types = Vec::new();
            for variable in program.variables() {
                let field =
                    Program::compile(&format!("object.{variable}"), Dialect::Flux, &["object"])
                        .map_err(|error| vec![error]);
                match field.and_then(|field| field.check(|_| Type::of(&schema))) {
                    Ok(found) => types.push((variable, found)),
                    Err(errors) => {
                        let error = Error::new(format!(
                            "{} {} has no top-level field `{variable}`",
                            kind.name, version.name
                        ));
                        return Err(with_help(error, errors.first().and_then(help))
                            .with_path(path_of(*key)));
                    }
                }
            }
            let type_of = |name: &str| {
                types
                    .iter()
                    .find(|(known, _)| *known == name)
                    .map_or(Type::Dyn, |(_, found)| found.clone())
            };
            match program.check(type_of) {
                Ok(result) => {
                    expect_boolean(&result).map_err(|error| error.with_path(path_of(*key)))?
                }
                Err(errors) => errors
                    .first()
                    .map_or(Ok(()), |error| Err(in_kind(error, help(error))))?,
            }
        }
        Ok(())
    }
}

fn path_of(step: impl Into<crdsmith_schema::Step>) -> FieldPath {
    FieldPath::default().join(step)
}

fn help(error: &cel::Error) -> Option<String> {
    field_help(
        error.name()?,
        error.known_names().iter().map(String::as_str),
    )
}

fn with_help(error: Error, help: Option<String>) -> Error {
    help.into_iter().fold(error, Error::with_remedy)
}

fn expect_boolean(result: &Type<'_>) -> Result<(), Error> {
    match result {
        Type::Bool | Type::Dyn => Ok(()),
        other => Err(
            Error::new(format!("the expression gives {other}, not true or false"))
                .with_remedy("compare the value with the one that you expect"),
        ),
    }
}

/// Refuses what is wrong whatever the object.
fn accept(compiled: Result<Program, cel::Error>) -> Result<Program, Error> {
    let program = compiled.map_err(|error| Error::new(error.to_string()))?;
    match program.check(|_| Type::Dyn) {
        Ok(result) => expect_boolean(&result)?,
        Err(errors) => errors
            .first()
            .map_or(Ok(()), |error| Err(Error::new(error.to_string())))?,
    }
    Ok(program)
}

fn one_line(source: &str) -> String {
    source.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// An expression about a Secret may compare with one of its values.
fn mention(object: Object<'_>, label: &str, program: &Program) -> String {
    match object.root["kind"] == "Secret" {
        true => format!("the {label} expression"),
        false => format!("the {label} expression `{}`", one_line(program.source())),
    }
}

/// Like Flux and kro, this waits: a field that is missing or null now may be set later.
fn unevaluated(object: Object<'_>, label: &str, program: &Program, error: &cel::Error) -> Verdict {
    let reason = if error.kind() == ErrorKind::Missing {
        "FieldMissing"
    } else {
        "RuleError"
    };
    Verdict::progressing(
        reason,
        format!(
            "{} cannot be evaluated: {error}",
            mention(object, label, program)
        ),
    )
}

/// The expression with its variables replaced, as kro takes it.
fn for_kro(
    program: &Program,
    object: &Field<'_>,
    replacement: impl Fn(&str) -> String,
) -> Result<Term, Error> {
    let refuse = |error: &cel::Error| {
        let cause = format!(
            "kro cannot evaluate the readiness expression `{}`: {error}",
            one_line(program.source())
        );
        with_help(Error::new(cause), help(error))
    };
    let renamed = program
        .substitute(|name| Some(replacement(name)))
        .map_err(|error| refuse(&error))?;
    let text = double_quoted(&renamed).map_err(|error| refuse(&error))?;
    let rewritten =
        Program::compile(&text, Dialect::Kro, &[object.object]).map_err(|error| refuse(&error))?;
    let schema = object
        .schema
        .map(|(kind, version)| object_type(kind, version));
    match rewritten.check(|_| schema.as_ref().map_or(Type::Dyn, |schema| Type::of(schema))) {
        Ok(_) => Ok(Term::operand(format!("({text})"))),
        Err(errors) => Err(errors
            .first()
            .map_or_else(|| Error::new("kro refuses the expression"), refuse)),
    }
}

fn is_observed(object: &Field<'_>) -> Term {
    object
        .uncertain()
        .at("status.observedGeneration")
        .is_current()
}

#[derive(Debug)]
struct Step {
    key: &'static str,
    program: Program,
    state: State,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Rules", into = "Rules")]
pub(super) struct CompiledRules {
    written: Rules,
    /// In Flux's order.
    steps: Arc<[Step]>,
}

impl PartialEq for CompiledRules {
    fn eq(&self, other: &Self) -> bool {
        self.written == other.written
    }
}

impl From<CompiledRules> for Rules {
    fn from(compiled: CompiledRules) -> Self {
        compiled.written
    }
}

impl TryFrom<Rules> for CompiledRules {
    type Error = Error;

    fn try_from(written: Rules) -> Result<Self, Error> {
        if written.current.trim().is_empty() {
            let error = Error::new("is empty")
                .with_remedy("write when the object is ready, such as `status.ready`");
            return Err(error.with_path(path_of("current")));
        }
        let sources = [
            (
                "inProgress",
                written.in_progress.as_deref(),
                State::Progressing,
            ),
            ("failed", written.failed.as_deref(), State::Failed),
            ("current", Some(written.current.as_str()), State::Ready),
        ];
        let steps = sources.into_iter().filter_map(|(key, source, state)| {
            let program = accept(Program::compile_open(
                source.filter(|source| !source.trim().is_empty())?,
                Dialect::Flux,
            ));
            Some(
                program
                    .map(|program| Step {
                        key,
                        program,
                        state,
                    })
                    .map_err(|error| error.with_path(path_of(key))),
            )
        });
        Ok(Self {
            steps: steps.collect::<Result<_, _>>()?,
            written,
        })
    }
}

impl CompiledRules {
    pub(super) fn evaluate(&self, object: Object<'_>) -> Verdict {
        if let Some(stale) = object.stale_at("status.observedGeneration") {
            return stale;
        }
        let mut unmet = String::new();
        for Step {
            key,
            program,
            state,
        } in self.steps.iter()
        {
            let reason = match state {
                State::Ready => "Current",
                State::Failed => "Failed",
                _ => "InProgress",
            };
            match program.holds(
                |name| object.root.get(name).map(Binding::json),
                &mut Budget::default(),
            ) {
                Ok(true) => {
                    return Verdict::new(
                        *state,
                        reason,
                        format!("{} holds", mention(object, key, program)),
                    );
                }
                Ok(false) => unmet = mention(object, key, program),
                Err(error) => return unevaluated(object, key, program, &error),
            }
        }
        Verdict::progressing("NotCurrent", format!("{unmet} does not hold"))
    }

    pub(super) fn describe(&self) -> String {
        let steps = self
            .steps
            .iter()
            .map(|step| format!("{} when {}", step.state, one_line(step.program.source())));
        format!(
            "By the user's rules: {}.",
            steps.collect::<Vec<_>>().join("; else ")
        )
    }

    pub(super) fn to_cel(&self, object: &Field<'_>) -> Result<Term, Error> {
        self.steps
            .iter()
            .try_fold(is_observed(object), |ready, step| {
                let holds = for_kro(&step.program, object, |name| {
                    format!("{}.{name}", object.object)
                })?;
                Ok(ready
                    & if step.state == State::Ready {
                        holds
                    } else {
                        !holds
                    })
            })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    variable: String,
    expressions: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    alone: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "Written")]
pub(super) struct ReadyWhen {
    written: Written,
    programs: Arc<[Program]>,
}

impl PartialEq for ReadyWhen {
    fn eq(&self, other: &Self) -> bool {
        self.written == other.written
    }
}

impl From<ReadyWhen> for Written {
    fn from(compiled: ReadyWhen) -> Self {
        compiled.written
    }
}

impl TryFrom<Written> for ReadyWhen {
    type Error = Error;

    fn try_from(written: Written) -> Result<Self, Error> {
        if !is_identifier(&written.variable) {
            return Err(super::as_cel::not_a_variable(&written.variable));
        }
        let programs = written
            .expressions
            .iter()
            .enumerate()
            .map(|(index, source)| {
                accept(Program::compile(source, Dialect::Kro, &[&written.variable]))
                    .map_err(|error| error.with_path(path_of(index)))
            });
        Ok(Self {
            programs: programs.collect::<Result<_, _>>()?,
            written,
        })
    }
}

impl ReadyWhen {
    pub(super) fn evaluate(&self, object: Object<'_>) -> Verdict {
        let unmet = |program: &Program| match program
            .holds(|_| Some(Binding::json(object.root)), &mut Budget::default())
        {
            Ok(true) => None,
            Ok(false) => Some(Verdict::progressing(
                "NotReady",
                format!("{} does not hold", mention(object, "readyWhen", program)),
            )),
            Err(error) => Some(unevaluated(object, "readyWhen", program, &error)),
        };
        let stale = object
            .stale_at("status.observedGeneration")
            .filter(|_| !self.written.alone);
        let waiting = stale.or_else(|| self.programs.iter().find_map(unmet));
        waiting.unwrap_or_else(|| Verdict::ready("Ready", "every readyWhen expression holds"))
    }

    pub(super) fn describe(&self) -> String {
        match self
            .written
            .expressions
            .iter()
            .map(|source| one_line(source))
            .collect::<Vec<_>>()
            .as_slice()
        {
            [] => "Ready once it exists.".to_owned(),
            all => format!("Ready when {}.", all.join(", and ")),
        }
    }

    pub(super) fn to_cel(&self, object: &Field<'_>) -> Result<Term, Error> {
        let renamed = self
            .programs
            .iter()
            .map(|program| for_kro(program, object, |_| object.object.to_owned()));
        let all = Term::all(renamed.collect::<Result<Vec<_>, _>>()?);
        Ok(if self.written.alone {
            all
        } else {
            is_observed(object) & all
        })
    }
}
