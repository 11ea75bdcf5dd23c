//! Kubernetes' named formats.

use super::Param::{self, List, Named, Optional, Str};
use super::regex::search_cost;
use super::{Arguments, Function, Signature, global, method};
use crate::error::Result;
use crate::formats::Format;
use crate::value::{Special, Value};

const FORMAT: Param = Named(Special::FORMAT);
const VALIDATE: &[Signature] = &[(&[FORMAT, Str], Optional(&List(&Str)))];

/// Each format's name, and the length of the pattern by which the server prices it.
const FORMATS: [(&str, Format, usize); 13] = [
    ("dns1123Label", Format::Dns1123Label, 30),
    ("dns1123Subdomain", Format::Dns1123Subdomain, 60),
    ("dns1035Label", Format::Dns1035Label, 30),
    ("dns1123LabelPrefix", Format::Dns1123LabelPrefix, 30),
    ("dns1123SubdomainPrefix", Format::Dns1123SubdomainPrefix, 60),
    ("dns1035LabelPrefix", Format::Dns1035LabelPrefix, 30),
    ("qualifiedName", Format::QualifiedName, 60),
    ("labelValue", Format::LabelValue, 40),
    ("uri", Format::Uri, 1103),
    ("uuid", Format::Uuid, 70),
    ("byte", Format::Byte, 84),
    ("date", Format::Date, 71),
    ("datetime", Format::DateTime, 71),
];

pub(super) const FUNCTIONS: &[Function] = &[
    constant("format.dns1123Label"),
    constant("format.dns1123Subdomain"),
    constant("format.dns1035Label"),
    constant("format.dns1123LabelPrefix"),
    constant("format.dns1123SubdomainPrefix"),
    constant("format.dns1035LabelPrefix"),
    constant("format.qualifiedName"),
    constant("format.labelValue"),
    constant("format.uri"),
    constant("format.uuid"),
    constant("format.byte"),
    constant("format.date"),
    constant("format.datetime"),
    global("format.named", &[(&[Str], Optional(&FORMAT))], |args| {
        Value::optional(by_name(args.str(0)?))
    }),
    method("validate", VALIDATE, validate).costing(cost),
];

const fn constant(name: &'static str) -> Function {
    global(name, &[(&[], FORMAT)], |args| {
        by_name(args.callee.name.trim_start_matches("format.")).ok_or_else(|| args.mismatch())
    })
}

fn by_name<'a>(name: &str) -> Option<Value<'a>> {
    let (_, format, _) = FORMATS.iter().find(|(known, ..)| *known == name)?;
    Some(Special::Format(*format).into())
}

fn validate<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let Some(Special::Format(format)) = args.special(0) else {
        return Err(args.mismatch());
    };
    let problems = format.problems(args.str(1)?);
    if problems.is_empty() {
        return Ok(Value::Optional(None));
    }
    Value::optional(Some(args.strings(problems)?))
}

fn cost(values: &[Value<'_>], _: &Value<'_>) -> u64 {
    let [Value::Special(receiver), text] = values else {
        return 1;
    };
    let entry = FORMATS
        .iter()
        .find(|(_, format, _)| receiver.equals(&Special::Format(*format)));
    entry.map_or(1, |(.., pattern)| search_cost(text.size(), *pattern))
}
