//! Puts the values of variables into an object, as Flux does after a build.

use std::collections::BTreeMap;
use std::fmt;

use crdsmith_schema::{Error, LazyPath, Source};
use serde_json::{Map, Value};

use super::envsubst::{self, Lookup, Malformed, Text};
use crate::prepared::Prepared;

/// As a label or an annotation, `disabled` here exempts an object.
const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Variables {
    /// `None` for one whose value is secret, or not known.
    pub(super) values: BTreeMap<String, Text>,
    /// A Kustomization is known to ask for substitution, so a malformed expression would stop it.
    pub(super) is_asked_for: bool,
    /// No other variable exists, so Flux would put nothing in its place.
    pub(super) is_complete: bool,
}

impl Variables {
    /// Those of objects that no Kustomization is known to apply.
    pub(crate) fn given(values: &BTreeMap<String, String>) -> Self {
        let mut variables = Self::default();
        for (name, value) in values {
            variables.set(name, Some(value));
        }
        variables
    }

    /// Flux drops the line breaks of a value.
    pub(super) fn set(&mut self, name: &str, value: Option<&str>) {
        let value = value.map(|value| value.replace('\n', ""));
        self.values.insert(name.to_owned(), value);
    }

    pub(crate) fn substitute(&self, object: &mut Value, prepared: &mut Prepared) {
        let metadata = &object["metadata"];
        if metadata["labels"][SWITCH] != "disabled" && metadata["annotations"][SWITCH] != "disabled"
        {
            self.visit(object, LazyPath::Root, prepared);
        }
    }

    fn expand(&self, text: &str) -> Result<Text, Malformed> {
        envsubst::expand(text, &|name| match self.values.get(name) {
            Some(Some(value)) => Lookup::Known(value),
            Some(None) => Lookup::Hidden,
            None if self.is_complete => Lookup::Known(""),
            None => Lookup::Unknown,
        })
    }

    fn visit(&self, value: &mut Value, path: LazyPath<'_>, prepared: &mut Prepared) {
        match value {
            Value::String(text) if is_dynamic(text) => match self.expand(text) {
                Ok(Some(expanded)) if !is_written_plain(text) => *text = expanded,
                Ok(Some(expanded)) => match read_plain(&expanded) {
                    Some(read) => *value = read,
                    None => self.refuse(NOT_YAML, path, prepared),
                },
                Ok(None) => prepared.leave_aside(path.to_path()),
                Err(Malformed) => self.refuse(MALFORMED, path, prepared),
            },
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.visit(item, LazyPath::Index(&path, index), prepared);
                }
            }
            Value::Object(fields) => {
                if !self.rename(fields) && !matches!(path, LazyPath::Root) {
                    return prepared.leave_aside(path.to_path());
                }
                for (key, field) in fields {
                    self.visit(field, LazyPath::Key(&path, key), prepared);
                }
            }
            _ => {}
        }
    }

    /// False if some key is not known.
    fn rename(&self, fields: &mut Map<String, Value>) -> bool {
        let keys = Vec::from_iter(fields.keys().filter(|key| is_dynamic(key)).cloned());
        let mut are_known = true;
        for key in keys {
            match self.expand(&key) {
                Ok(Some(expanded)) => {
                    let value = fields.remove(&key).unwrap_or_default();
                    fields.insert(expanded, value);
                }
                Ok(None) => are_known = false,
                Err(Malformed) => {}
            }
        }
        are_known
    }

    fn refuse(&self, (cause, remedy): Words, path: LazyPath<'_>, prepared: &mut Prepared) {
        if self.is_asked_for {
            let error = Error::new(cause).with_remedy(remedy);
            prepared.errors.push(error.with_path(path.to_path()));
            prepared.leave_aside(path.to_path());
        }
    }
}

type Words = (&'static str, &'static str);

const MALFORMED: Words = (
    "has a `${` that Flux cannot read as a variable",
    "write `$${` to keep the text, or annotate the object with `kustomize.toolkit.fluxcd.io/substitute: disabled`",
);
const NOT_YAML: Words = (
    "is no longer YAML once its variables are put in",
    "Flux drops needless quotes first, so put the quotes into the variable's value",
);

pub(crate) fn is_dynamic(text: &str) -> bool {
    text.contains("${") || text.contains("$$")
}

/// Flux writes the object as YAML, with quotes only where they are needed, and substitutes in that
/// text. So `"${PORT}"` becomes a number, however its author quoted it.
fn is_written_plain(text: &str) -> bool {
    let needs_quotes = text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || ["- ", "? ", "---", "..."]
            .iter()
            .any(|it| text.starts_with(it))
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
        || text.contains(char::is_control);
    !needs_quotes
}

fn read_plain(text: &str) -> Option<Value> {
    let source = Source::new("", format!("value: {text}")).ok()?;
    let mut document = source.documents().next()?.ok()?;
    Some(document.value.get_mut("value")?.take())
}

// A value that the user gave may be a password.
impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.values.keys()).finish()
    }
}
