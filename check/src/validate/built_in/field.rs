//! A value of a normalized object, as the rules read it and object to it.

use std::collections::HashSet;
use std::fmt::Display;
use std::hash::Hash;

use crdsmith_cel::Quantity;
use crdsmith_schema_model::json::{entries, items, text};
use crdsmith_schema_model::{FieldPath, KubernetesVersion, TextFormat, spelling};
use serde_json::Value;

use super::formats;
use super::review::Review;
use crate::validate::wording::{did_you_mean, quote};
use crate::validate::{Cause, Finding, Level};

/// A field that may be missing. A missing one reads as empty, and so does all inside it.
///
/// A reference meets a requirement, but may also turn out to be empty. So to read one, or to ask
/// whether it is set, drops whatever the rule finds from then on. A rule needs no care for
/// references, and is kept short so that little depends on one.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    /// The value, or else the nearest one above it that exists.
    nearest: &'a Value,
    /// The key that `nearest` lacks.
    missing: Option<&'a str>,
    review: &'a Review<'a>,
}

impl<'a> Field<'a> {
    pub(super) fn new(value: &'a Value, review: &'a Review<'a>) -> Self {
        Self {
            nearest: value,
            missing: None,
            review,
        }
    }

    /// The whole object.
    pub(super) fn root(self) -> Self {
        Self::new(self.review.root, self.review)
    }

    /// Whether the whole object is of this kind.
    pub(super) fn is_in(self, kind: &str) -> bool {
        self.review.root["kind"] == kind
    }

    pub(super) fn shows_values(self) -> bool {
        self.review.show_values
    }

    pub(super) fn is_update(self) -> bool {
        self.review.is_update
    }

    pub(super) fn kubernetes(self) -> KubernetesVersion {
        self.review.kubernetes
    }

    pub(super) fn since(self, version: KubernetesVersion) -> bool {
        self.kubernetes() >= version
    }

    pub(super) fn is_set(self) -> bool {
        if self.missing.is_none() && self.nearest.is_null() {
            self.review.note_read(self.nearest);
        }
        self.missing.is_none()
    }

    /// Null if it is missing.
    pub(super) fn value(self) -> &'a Value {
        if !self.is_set() {
            return &Value::Null;
        }
        self.review.note_read(self.nearest);
        self.nearest
    }

    /// Whether it is set, and not to a reference. A rule that asks first can go on without it.
    pub(super) fn is_known(self) -> bool {
        self.missing.is_none() && !self.nearest.is_null()
    }

    pub(super) fn get(self, key: &'a str) -> Self {
        let found = match self.value() {
            // Most keys differ in length, which makes a scan of a few faster than a search.
            Value::Object(fields) if fields.len() < 16 => {
                let mut fields = fields.iter();
                fields
                    .find(|(known, _)| *known == key)
                    .map(|(_, value)| value)
            }
            other => other.get(key),
        };
        match found {
            Some(value) => Self::new(value, self.review),
            None => Self {
                missing: self.missing.or(Some(key)),
                ..self
            },
        }
    }

    /// The field at a path such as `template.spec`.
    pub(super) fn at(self, path: &'a str) -> Self {
        let (mut field, mut rest) = (self, path);
        while field.missing.is_none()
            && let Some(dot) = rest.bytes().position(|byte| byte == b'.')
        {
            (field, rest) = (field.get(&rest[..dot]), &rest[dot + 1..]);
        }
        field.get(rest)
    }

    pub(super) fn has(self, key: &'a str) -> bool {
        self.get(key).is_set()
    }

    pub(super) fn text(self) -> &'a str {
        text(self.value())
    }

    pub(super) fn is(self, text: &str) -> bool {
        self.value() == text
    }

    pub(super) fn int(self) -> Option<i64> {
        self.value().as_i64()
    }

    pub(super) fn is_true(self) -> bool {
        self.value() == true
    }

    pub(super) fn is_false(self) -> bool {
        self.value() == false
    }

    pub(super) fn quantity(self) -> Option<Quantity> {
        Quantity::parse(self.text())
    }

    pub(super) fn items(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        let items = items(self.value()).iter();
        items.map(move |item| Self::new(item, self.review))
    }

    pub(super) fn entries(self) -> impl Iterator<Item = (&'a str, Self)> + Clone {
        let entries = entries(self.value());
        entries.map(move |(key, value)| (key.as_str(), Self::new(value, self.review)))
    }

    /// Whether it is a list with this item.
    pub(super) fn holds(self, text: &str) -> bool {
        self.items().any(|item| item.is(text))
    }

    /// The `name` of each item.
    pub(super) fn names(self) -> impl Iterator<Item = &'a str> + Clone {
        self.items().map(|item| item.get("name").text())
    }
}

/// The demands that rules make. No message holds a value of the object, except as `must` adds it.
impl<'a> Field<'a> {
    pub(super) fn report(self, level: Level, cause: Cause, message: String, help: Option<String>) {
        let path = FieldPath::from_iter(self.missing);
        let finding = Finding::new(path, cause, message).with_help(help);
        self.review.add(self.nearest, level, finding);
    }

    /// Objects to it for a rule between fields.
    pub(super) fn refuse(self, message: impl Into<String>) {
        self.report(Level::Error, Cause::Rule, message.into(), None);
    }

    /// `demand` completes "must ...".
    pub(super) fn must(self, cause: Cause, demand: impl Display) {
        self.must_with_help(cause, demand, None);
    }

    fn must_with_help(self, cause: Cause, demand: impl Display, help: Option<String>) {
        let mut message = format!("must {demand}");
        let is_scalar = !self.nearest.is_array() && !self.nearest.is_object();
        if self.review.show_values && self.is_set() && is_scalar {
            message += &format!(", but is {}", quote(self.nearest));
        }
        self.report(Level::Error, cause, message, help);
    }

    /// As `must`, for a text that is not among the `known` ones, of which it suggests the nearest.
    pub(super) fn must_be_among<'k>(
        self,
        cause: Cause,
        demand: impl Display,
        known: impl IntoIterator<Item = &'k str>,
    ) {
        let mut help = None;
        if self.review.show_values {
            // The search is linear, and there may be a finding for each of many names.
            help = did_you_mean(self.text(), known.into_iter().take(100));
        }
        self.must_with_help(cause, demand, help);
    }

    /// Asks for a value that is not empty. `when` completes "is required ...", or is empty.
    pub(super) fn require(self, when: &str) {
        let state = match self.missing {
            Some(_) => "missing",
            None if self.nearest == "" => "empty",
            None => return,
        };
        let gap = if when.is_empty() { "" } else { " " };
        let message = format!("is required{gap}{when}, but {state}");
        self.report(Level::Error, Cause::Required, message, None);
    }

    /// `when` completes "must not be set ...".
    pub(super) fn forbid(self, when: &str) {
        if self.is_set() {
            self.refuse(format!("must not be set {when}"));
        }
    }

    /// Asks for it if `is_wanted`, and forbids it if not. `when` names that case.
    pub(super) fn set_only(self, is_wanted: bool, when: &str) {
        if is_wanted {
            self.require(&format!("when {when}"));
        } else if self.is_set() {
            self.refuse(format!("may be set only when {when}"));
        }
    }

    /// If it is set, it must be one of these.
    pub(super) fn one_of(self, allowed: &[&str]) {
        if !self.is_known() || allowed.contains(&self.text()) {
            return;
        }
        let named = allowed.iter().filter(|one| !one.is_empty());
        let list = spelling::short_list(named.map(|one| format!("`{one}`")));
        let demand = match allowed {
            [_] => format!("be {list}"),
            _ => format!("be one of {list}"),
        };
        self.must_be_among(Cause::Enum, demand, allowed.iter().copied());
        self.review.note_misspelt(self.nearest);
    }

    /// If it is set, it must have this format.
    pub(super) fn check_format(self, format: TextFormat) {
        if self.is_known() && !formats::accepts(format, self.nearest, self.kubernetes()) {
            self.must(Cause::Format, format_args!("be {format}"));
        }
    }

    /// The `key` that it stands under must have this format.
    pub(super) fn check_key(self, key: &str, format: TextFormat) {
        if !formats::accepts_text(format, key, self.kubernetes()) {
            let message = format!("is not a valid key: must be {format}");
            self.report(Level::Error, Cause::Format, message, None);
        }
    }

    /// If it is set, it must be no more than this. `why` completes the demand.
    pub(super) fn at_most(self, most: i64, why: &str) {
        if self.int().is_some_and(|number| number > most) {
            self.must(Cause::Bounds, format_args!("be at most {most} {why}"));
        }
    }

    /// Asks a mapping for no more than one of these fields, and tells whether it has one.
    pub(super) fn at_most_one_of(self, keys: &[&'a str]) -> bool {
        let mut present = keys.iter().filter(|key| self.has(key));
        let Some(first) = present.next() else {
            return false;
        };
        for key in present {
            let message = format!("cannot be set together with `{first}`");
            self.get(key)
                .report(Level::Error, Cause::Alternatives, message, None);
        }
        true
    }

    pub(super) fn at_least_one_of(self, keys: &[&'a str]) {
        if !keys.iter().any(|key| self.has(key)) {
            let list = spelling::short_list(keys.iter().map(|key| format!("`{key}`")));
            let message = format!("must have one of {list}");
            self.report(Level::Error, Cause::Alternatives, message, None);
        }
    }

    pub(super) fn exactly_one_of(self, keys: &[&'a str]) {
        if !self.at_most_one_of(keys) {
            self.at_least_one_of(keys);
        }
    }

    /// No two items of a list may have the same value in this field, if they have it.
    pub(super) fn unique_by(self, key: &'a str) {
        let fields = self.items().map(|item| item.get(key));
        let known = fields.filter(|field| field.is_known());
        refuse_repeats(known.map(|field| (field.value(), field)), key);
    }

    /// A list with `*` must have nothing else.
    pub(super) fn wildcard_stands_alone(self) {
        if self.items().len() > 1 && self.holds("*") {
            self.refuse("cannot hold anything beside `*`");
        }
    }

    /// It must be as it is in the stored object.
    pub(super) fn keep(self, old: Field<'_>) {
        self.keep_except(old, "");
    }

    /// As `keep`. `except` completes "cannot be changed".
    pub(super) fn keep_except(self, old: Field<'_>, except: &str) {
        self.keep_as(self.value(), old.value(), except);
    }

    /// As `keep_except`, but compares `new` in its place, which has lost what may change.
    pub(super) fn keep_as(self, new: &Value, old: &Value, except: &str) {
        if new == old {
            return;
        }
        if let (Value::Object(new), Value::Object(old)) = (new, old) {
            // Point at each field that differs.
            let removed = old.keys().filter(|key| !new.contains_key(*key));
            for key in new.keys().chain(removed) {
                let [new, old] = [new, old].map(|side| side.get(key).unwrap_or(&Value::Null));
                self.get(key).keep_as(new, old, except);
            }
        } else if let (Value::Array(new), Value::Array(old)) = (new, old)
            && new.len() == old.len()
            && new.len() == self.items().len()
        {
            for (item, (new, old)) in self.items().zip(new.iter().zip(old)) {
                item.keep_as(new, old, except);
            }
        } else {
            let help = "restore the stored value, or delete the object and create it again";
            let message = format!("cannot be changed{except}");
            self.report(Level::Error, Cause::Immutable, message, Some(help.into()));
        }
    }
}

/// Objects to each field whose identity an earlier one has. `what` names the identity.
pub(super) fn refuse_repeats<'a, K: Eq + Hash>(
    fields: impl IntoIterator<Item = (K, Field<'a>)>,
    what: &str,
) {
    let mut fields = fields.into_iter();
    // Most lists have one item, and need no table.
    let (Some(first), Some(second)) = (fields.next(), fields.next()) else {
        return;
    };
    let mut seen = HashSet::new();
    for (identity, field) in [first, second].into_iter().chain(fields) {
        if !seen.insert(identity) {
            let message = format!("is a duplicate: an earlier item has the same {what}");
            field.report(Level::Error, Cause::Duplicate, message, None);
        }
    }
}
