//! Users' CEL: compiled, checked against a schema, evaluated, and rewritten for kro.

use std::sync::Arc;

use crdsmith_cel::{self as cel, Binding, Budget, Dialect, ErrorKind, Program, Source, Type};
use crdsmith_schema_model::spelling::field_help;
use crdsmith_schema_model::{Error, FieldPath, Kind, Step, Version, is_secret};
use serde::{Deserialize, Serialize};

use super::as_cel::{Field, TRUE, Term};
use super::check::Check;
use super::evaluator::Evaluator;
use super::object::Object;
use super::rules::Rules;
use super::to_cel::variable_named;
use super::verdict::{State, Verdict};
use crate::cel_schema::CelSchema;

const OBSERVED_GENERATION: &str = "status.observedGeneration";

/// A compiled expression that gives true or false.
#[derive(Clone, Debug)]
struct Expression(Arc<Program>);

impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        self.0.source() == other.0.source()
    }
}

impl Expression {
    /// Refuses what is wrong whatever the object.
    fn new(compiled: Result<Program, cel::Error>) -> Result<Self, Error> {
        let program = compiled.map_err(|error| caused_by(&error))?;
        let checked = program.check(|_| Type::Dyn);
        expect_boolean(&checked.map_err(|errors| caused_by(&errors[0]))?)?;
        Ok(Self(Arc::new(program)))
    }

    /// Checks one whose variables are the top-level fields of a kind.
    fn check(&self, kind: &Kind, version: &Version) -> Result<(), Error> {
        let schema = CelSchema::of_kind(kind, version);
        let name = format!("{} {}", kind.name, version.name);
        let mut types = Vec::new();
        for variable in self.0.variables() {
            let cause = format!("{name} has no top-level field `{variable}`");
            let field = Program::compile(&format!("object.{variable}"), Dialect::Flux, &["object"]);
            let field = field.map_err(|error| with_help(&cause, &error))?;
            let found = field.check(|_| Type::of(&schema));
            types.push((
                variable,
                found.map_err(|errors| with_help(&cause, &errors[0]))?,
            ));
        }
        let type_of = |variable: &str| match types.iter().find(|(known, _)| *known == variable) {
            Some((_, found)) => found.clone(),
            None => Type::Dyn,
        };
        match self.0.check(type_of) {
            Ok(result) => expect_boolean(&result),
            Err(errors) => Err(with_help(&format!("{} in {name}", errors[0]), &errors[0])),
        }
    }

    fn one_line(&self) -> String {
        let words: Vec<_> = self.0.source().split_whitespace().collect();
        words.join(" ")
    }

    /// An expression about a Secret may compare with one of its values, so it is not quoted.
    fn mention(&self, object: Object<'_>, key: &str) -> String {
        if is_secret(object.root) {
            return format!("the {key} expression");
        }
        format!("the {key} expression `{}`", self.one_line())
    }

    /// Like Flux and kro, this waits: a field that is missing or null now may be set later.
    fn unevaluated(&self, object: Object<'_>, key: &str, error: &cel::Error) -> Verdict {
        let reason = match error.kind() {
            ErrorKind::Missing => "FieldMissing",
            _ => "RuleError",
        };
        let mention = self.mention(object, key);
        Verdict::progressing(reason, format!("{mention} cannot be evaluated: {error}"))
    }

    /// The expression with its variables replaced, as kro takes it.
    fn for_kro(
        &self,
        object: &Field<'_>,
        replacement: &dyn Fn(&str) -> String,
    ) -> Result<Term, Error> {
        let refuse = |error: cel::Error| {
            let source = self.one_line();
            let cause = format!("kro cannot evaluate the readiness expression `{source}`: {error}");
            with_help(&cause, &error)
        };
        let renamed = self.0.substitute(|name| Some(replacement(name)));
        let program = renamed
            .and_then(|text| Program::compile(&text, Dialect::Kro, &[object.variable]))
            .map_err(refuse)?;
        let schema = object
            .schema
            .map(|(kind, version)| CelSchema::of_kind(kind, version));
        match program.check(|_| schema.as_ref().map_or(Type::Dyn, |schema| Type::of(schema))) {
            Ok(_) => Ok(Term::Holds(
                Source::raw(program.to_double_quoted()).operand(),
            )),
            Err(mut errors) => Err(refuse(errors.remove(0))),
        }
    }
}

fn at(step: impl Into<Step>, error: Error) -> Error {
    error.with_path(FieldPath::default().join(step))
}

fn caused_by(error: &cel::Error) -> Error {
    Error::new(error.to_string()).with_source(error.clone())
}

/// Adds the likely spelling of the name that `error` is about.
fn with_help(cause: &str, error: &cel::Error) -> Error {
    let known = error.known_names().iter().map(String::as_str);
    let explained = Error::new(cause).with_source(error.clone());
    match error.name().and_then(|name| field_help(name, known)) {
        Some(help) => explained.with_remedy(help),
        None => explained,
    }
}

fn expect_boolean(result: &Type<'_>) -> Result<(), Error> {
    if let Type::Bool | Type::Dyn = result {
        return Ok(());
    }
    let error = Error::new(format!("the expression gives {result}, not true or false"));
    Err(error.with_remedy("compare the value with the one that you expect"))
}

impl Evaluator {
    /// An evaluator that applies users' rules to whatever it is given. [`Rules::check`] finds more
    /// mistakes.
    ///
    /// # Errors
    /// When an expression does not compile. The error's path is the expression's key, such as
    /// `current`.
    pub fn from_rules(rules: &Rules) -> Result<Self, Error> {
        Ok(Self::of(Check::Rules(rules.clone().try_into()?)))
    }

    /// Ready when all of these expressions hold, as in kro's `readyWhen`; each may be wrapped in
    /// `${}`. They see the object as `variable`. A missing field or a stale
    /// `status.observedGeneration` is progressing.
    ///
    /// # Errors
    /// When an expression does not compile, or uses another variable. The error's path is its
    /// index.
    pub fn ready_when(
        variable: &str,
        expressions: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, Error> {
        let compiled = ReadyWhen::new(variable, expressions, false)?;
        Ok(Self::of(Check::ReadyWhen(compiled)))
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
        let compiled = ReadyWhen::new(variable, expressions, true)?;
        Ok(Self::of(Check::ReadyWhen(compiled)))
    }
}

impl Rules {
    /// Checks the expressions against a kind's schema.
    ///
    /// # Errors
    /// The first mistake, such as a misspelt field with the likely spelling. Its path is the
    /// expression's key.
    pub fn check(&self, kind: &Kind, version: &Version) -> Result<(), Error> {
        for rule in CompiledRules::try_from(self.clone())?.rules {
            let checked = rule.expression.check(kind, version);
            checked.map_err(|error| at(rule.key, error))?;
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq)]
struct Rule {
    key: &'static str,
    expression: Expression,
    state: State,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Rules", into = "Rules")]
pub(super) struct CompiledRules {
    written: Rules,
    /// In Flux's order.
    rules: Vec<Rule>,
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
            let remedy = "write when the object is ready, such as `status.ready`";
            return Err(at("current", Error::new("is empty").with_remedy(remedy)));
        }
        let mut rules = Vec::new();
        for (key, source, state) in [
            (
                "inProgress",
                written.in_progress.as_ref(),
                State::Progressing,
            ),
            ("failed", written.failed.as_ref(), State::Failed),
            ("current", Some(&written.current), State::Ready),
        ] {
            if let Some(source) = source.filter(|source| !source.trim().is_empty()) {
                let compiled = Program::compile_open(source, Dialect::Flux);
                let expression = Expression::new(compiled).map_err(|error| at(key, error))?;
                rules.push(Rule {
                    key,
                    expression,
                    state,
                });
            }
        }
        Ok(Self { written, rules })
    }
}

impl CompiledRules {
    pub(super) fn evaluate(&self, object: Object<'_>) -> Verdict {
        if let Some(stale) = object.stale_at(OBSERVED_GENERATION) {
            return stale;
        }
        let bindings = |name: &str| object.root.get(name).map(Binding::json);
        let mut mention = String::new();
        for rule in &self.rules {
            let reason = match rule.state {
                State::Ready => "Current",
                State::Failed => "Failed",
                _ => "InProgress",
            };
            mention = rule.expression.mention(object, rule.key);
            match rule.expression.0.holds(bindings, &mut Budget::default()) {
                Ok(true) => return Verdict::new(rule.state, reason, mention + " holds"),
                Ok(false) => {}
                Err(error) => return rule.expression.unevaluated(object, rule.key, &error),
            }
        }
        Verdict::progressing("NotCurrent", mention + " does not hold")
    }

    pub(super) fn describe(&self) -> String {
        let describe = |rule: &Rule| format!("{} when {}", rule.state, rule.expression.one_line());
        let rules: Vec<_> = self.rules.iter().map(describe).collect();
        format!("By the user's rules: {}.", rules.join("; else "))
    }

    pub(super) fn to_cel(&self, object: &Field<'_>) -> Result<Term, Error> {
        let field = |name: &str| format!("{}.{name}", object.variable);
        let mut ready = object.uncertain().at(OBSERVED_GENERATION).is_current();
        for rule in &self.rules {
            let holds = rule.expression.for_kro(object, &field)?;
            ready = match rule.state {
                State::Ready => ready & holds,
                _ => ready & !holds,
            };
        }
        Ok(ready)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredReadyWhen {
    variable: String,
    expressions: Vec<String>,
    /// The expressions decide even when the status is stale.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    alone: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredReadyWhen", into = "StoredReadyWhen")]
pub(super) struct ReadyWhen {
    stored: StoredReadyWhen,
    expressions: Vec<Expression>,
}

impl From<ReadyWhen> for StoredReadyWhen {
    fn from(compiled: ReadyWhen) -> Self {
        compiled.stored
    }
}

impl TryFrom<StoredReadyWhen> for ReadyWhen {
    type Error = Error;

    fn try_from(stored: StoredReadyWhen) -> Result<Self, Error> {
        variable_named(&stored.variable)?;
        let mut expressions = Vec::new();
        for (index, source) in stored.expressions.iter().enumerate() {
            let compiled = Program::compile(source, Dialect::Kro, &[&stored.variable]);
            expressions.push(Expression::new(compiled).map_err(|error| at(index, error))?);
        }
        Ok(Self {
            stored,
            expressions,
        })
    }
}

impl ReadyWhen {
    pub(super) fn new(
        variable: &str,
        sources: impl IntoIterator<Item = impl AsRef<str>>,
        alone: bool,
    ) -> Result<Self, Error> {
        let mut expressions = Vec::new();
        for source in sources {
            let source = source.as_ref().trim();
            let inside = source
                .strip_prefix("${")
                .and_then(|rest| rest.strip_suffix('}'));
            expressions.push(inside.unwrap_or(source).to_owned());
        }
        let variable = variable.to_owned();
        Self::try_from(StoredReadyWhen {
            variable,
            expressions,
            alone,
        })
    }

    pub(super) fn evaluate(&self, object: Object<'_>) -> Verdict {
        if !self.stored.alone
            && let Some(stale) = object.stale_at(OBSERVED_GENERATION)
        {
            return stale;
        }
        let bindings = |_: &str| Some(Binding::json(object.root));
        for expression in &self.expressions {
            match expression.0.holds(bindings, &mut Budget::default()) {
                Ok(true) => {}
                Ok(false) => {
                    let mention = expression.mention(object, "readyWhen");
                    return Verdict::progressing("NotReady", mention + " does not hold");
                }
                Err(error) => return expression.unevaluated(object, "readyWhen", &error),
            }
        }
        Verdict::ready("Ready", "every readyWhen expression holds")
    }

    pub(super) fn describe(&self) -> String {
        if self.expressions.is_empty() {
            return "Ready once it exists.".to_owned();
        }
        let sources: Vec<_> = self.expressions.iter().map(Expression::one_line).collect();
        format!("Ready when {}.", sources.join(", and "))
    }

    pub(super) fn to_cel(&self, object: &Field<'_>) -> Result<Term, Error> {
        let mut ready = TRUE;
        if !self.stored.alone {
            ready = object.uncertain().at(OBSERVED_GENERATION).is_current();
        }
        for expression in &self.expressions {
            ready = ready & expression.for_kro(object, &|_| object.variable.to_owned())?;
        }
        Ok(ready)
    }
}
