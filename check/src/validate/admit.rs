//! What the server does to a custom resource before it validates: it refuses unknown fields, drops
//! the nulls that the schema does not allow, and fills in defaults.

use crdsmith_schema_model::{KubernetesVersion, Type};
use serde_json::{Map, Value};

use super::wording::Wanted;
use super::{Cause, Findings, Location, Node, metadata, numbers};

/// Defaults inside defaults can multiply.
const MAX_DEFAULTED_VALUES: usize = 200_000;

pub(super) const RESOURCE_FIELDS: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// With `drops_status`, the nulls in `status` draw no warning, since the server will not look at
/// them.
///
/// False if the defaults had to be cut short, after which the value is not worth judging.
pub(super) fn admit(
    value: &mut Value,
    node: &Node,
    drops_status: bool,
    root: Location<'_>,
    findings: &mut Findings,
) -> bool {
    let mut admission = Admission::strict(findings);
    admission.drops_status = drops_status;
    admission.visit(value, node, false, root);
    let is_complete = admission.defaulted <= MAX_DEFAULTED_VALUES;
    if !is_complete {
        let message = format!("the schema's defaults add more than {MAX_DEFAULTED_VALUES} values");
        findings.error(Cause::Size, root, message);
    }
    is_complete
}

/// As [`admit`], for one value of an object to which defaults have added `defaulted` values so far.
pub(super) fn admit_part(
    value: &mut Value,
    node: &Node,
    at: Location<'_>,
    defaulted: &mut usize,
    findings: &mut Findings,
) -> bool {
    let mut admission = Admission::strict(findings);
    admission.defaulted = *defaulted;
    admission.visit(value, node, false, at);
    *defaulted = admission.defaulted;
    *defaulted <= MAX_DEFAULTED_VALUES
}

/// Adds the values of a default to `defaulted`, and tells whether that is still within the limit.
pub(super) fn count_default(default: &Value, defaulted: &mut usize) -> bool {
    *defaulted = defaulted.saturating_add(count_values(default));
    *defaulted <= MAX_DEFAULTED_VALUES
}

pub(super) fn apply_defaults(value: &mut Value, node: &Node) {
    let findings = &mut Findings::new(false);
    let mut admission = Admission {
        prunes: false,
        warns: false,
        ..Admission::strict(findings)
    };
    admission.visit(value, node, false, Location::ROOT);
}

/// Refuses the unknown fields of a CRD's `default`.
pub(super) fn check_default(
    default: &Value,
    node: &Node,
    at: Location<'_>,
    findings: &mut Findings,
) {
    let mut admission = Admission {
        warns: false,
        is_default: true,
        ..Admission::strict(findings)
    };
    admission.visit(&mut default.clone(), node, false, at);
}

struct Admission<'a> {
    findings: &'a mut Findings,
    /// Whether unknown fields are refused.
    prunes: bool,
    /// Whether dropped nulls draw a warning.
    warns: bool,
    drops_status: bool,
    /// The value is a default in a CRD. It gets no defaults itself, and its metadata may have
    /// unknown fields.
    is_default: bool,
    /// How many values the defaults have added.
    defaulted: usize,
}

impl<'a> Admission<'a> {
    fn strict(findings: &'a mut Findings) -> Self {
        Self {
            findings,
            prunes: true,
            warns: true,
            drops_status: false,
            is_default: false,
            defaulted: 0,
        }
    }

    /// A list that preserves unknown fields passes that on to its items; a mapping does not.
    fn visit(
        &mut self,
        value: &mut Value,
        node: &Node,
        inherits_preserving: bool,
        at: Location<'_>,
    ) {
        if at.is_unresolved() {
            // A value of the wrong type is an error to whichever CEL rule reads it, and to no
            // other.
            let is_boolean = node.wanted == Some(Wanted::Type(Type::Boolean));
            *value = if is_boolean { 0.into() } else { false.into() };
            return;
        }
        let preserves = inherits_preserving || node.preserves_unknown || node.unsupported.is_some();
        if let Some(wanted) = node.wanted
            && holds_fields(value)
            // The release matters only to numbers.
            && !node.has_type_of(value, KubernetesVersion::default())
        {
            // The server calls these fields unknown, but the mistake is the type.
            if self.prunes && !preserves {
                self.findings.wrong_type(at, value, wanted);
            }
            return;
        }
        match value {
            Value::Number(number) => {
                if let Some(whole) = numbers::as_whole(number) {
                    *number = whole.into();
                }
            }
            Value::Object(fields) => self.visit_fields(fields, node, preserves, at),
            Value::Array(items) => match node.items.as_deref() {
                Some(node) => self.visit_items(items, node, preserves, at),
                None if preserves => {}
                None => self.refuse_fields(value, at),
            },
            _ => {}
        }
    }

    fn visit_items(&mut self, items: &mut [Value], node: &Node, preserves: bool, at: Location<'_>) {
        for (index, item) in items.iter_mut().enumerate() {
            let at = at.index(index);
            match &node.default {
                Some(default) if is_unwanted_null(item, node, at) => {
                    *item = self.complete(default, node, at)
                }
                _ => self.visit(item, node, preserves, at),
            }
        }
    }

    fn visit_fields(
        &mut self,
        fields: &mut Map<String, Value>,
        node: &Node,
        preserves: bool,
        at: Location<'_>,
    ) {
        let warns = self.warns;
        fields.retain(|name, value| {
            self.warns = warns && !(self.drops_status && at.is_root() && name == "status");
            self.visit_field(name, value, node, preserves, at.key(name))
        });
        self.warns = warns;
        if self.is_default {
            return;
        }
        for (name, property, default) in node.defaults() {
            if !fields.contains_key(name) {
                fields.insert(
                    name.to_owned(),
                    self.complete(default, property, at.key(name)),
                );
            }
        }
    }

    /// Admits one field, and tells whether it stays.
    fn visit_field(
        &mut self,
        name: &str,
        value: &mut Value,
        parent: &Node,
        preserves: bool,
        at: Location<'_>,
    ) -> bool {
        if parent.is_resource && RESOURCE_FIELDS.contains(&name) {
            if name == "metadata" && self.is_default {
                self.decode_leniently(value, at);
            } else if name == "metadata" && self.prunes {
                metadata::decode(value, at, self.findings);
            }
            if at.is_unresolved() {
                *value = false.into();
            } else if let Some(node) = parent.declared(name) {
                self.visit_quietly(value, node, at);
            }
            return true;
        }
        match parent.field(name) {
            Some(node) if is_unwanted_null(value, node, at) => {
                return self.replace_null(value, node, at);
            }
            Some(node) => self.visit(value, node, false, at),
            None if parent.allows_others.is_some() => self.refuse_fields(value, at),
            None if preserves || !self.prunes => {}
            None => {
                let implied = RESOURCE_FIELDS
                    .into_iter()
                    .filter(|field| parent.is_resource && parent.declared(field).is_none());
                self.findings
                    .unknown_field(at, name, implied.chain(parent.field_names()));
                return false;
            }
        }
        true
    }

    fn decode_leniently(&mut self, metadata: &mut Value, at: Location<'_>) {
        let mut strict = self.findings.scratch();
        metadata::decode(metadata, at, &mut strict);
        for error in strict.errors() {
            if error.cause != Cause::UnknownField {
                self.findings
                    .error(error.cause, error.path.clone(), &error.message);
            }
        }
    }

    /// Puts the default in place of a null. False if there is none, so that the field must go.
    fn replace_null(&mut self, value: &mut Value, node: &Node, at: Location<'_>) -> bool {
        if let Some(default) = &node.default {
            *value = self.complete(default, node, at);
        } else if self.warns && node.wanted.is_some() {
            let message = "is null, which a create drops but server-side apply refuses";
            let finding = self.findings.warning(Cause::Null, at, message);
            finding.set_help("leave the field out, or give it a value");
        }
        node.default.is_some()
    }

    /// A default, with the defaults inside it.
    fn complete(&mut self, default: &Value, node: &Node, at: Location<'_>) -> Value {
        if self.is_default || !count_default(default, &mut self.defaulted) {
            return Value::Null;
        }
        let mut value = default.clone();
        self.visit_quietly(&mut value, node, at);
        value
    }

    fn visit_quietly(&mut self, value: &mut Value, node: &Node, at: Location<'_>) {
        let before = (self.prunes, self.warns);
        (self.prunes, self.warns) = (false, false);
        self.visit(value, node, false, at);
        (self.prunes, self.warns) = before;
    }

    /// Where no schema reaches, every field is unknown.
    fn refuse_fields(&mut self, value: &mut Value, at: Location<'_>) {
        if !self.prunes {
            return;
        }
        match value {
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.refuse_fields(item, at.index(index));
                }
            }
            Value::Object(fields) => {
                for name in std::mem::take(fields).keys() {
                    self.findings
                        .unknown_field(at.key(name), name, std::iter::empty());
                }
            }
            _ => {}
        }
    }
}

fn is_unwanted_null(value: &Value, node: &Node, at: Location<'_>) -> bool {
    value.is_null() && !node.nullable && !at.is_unresolved()
}

fn holds_fields(value: &Value) -> bool {
    match value {
        Value::Object(fields) => !fields.is_empty(),
        Value::Array(items) => items.iter().any(holds_fields),
        _ => false,
    }
}

fn count_values(value: &Value) -> usize {
    1 + match value {
        Value::Object(fields) => fields.values().map(count_values).sum(),
        Value::Array(items) => items.iter().map(count_values).sum(),
        Value::String(text) => text.len() / 256,
        _ => 0,
    }
}
