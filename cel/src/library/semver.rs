//! The functions on semantic versions.

use semver::Version;

use super::Param::{self, Bool, Int, Named, Str};
use super::{Arguments, Function, Signature, global, method, one_pass};
use crate::error::Result;
use crate::value::{Special, Value};

pub(super) const SEMVER: Param = Named(Special::SEMVER);
const IS_SEMVER: &[Signature] = &[(&[Str], Bool), (&[Str, Bool], Bool)];
const TO_SEMVER: &[Signature] = &[(&[Str], SEMVER), (&[Str, Bool], SEMVER)];
const PART: &[Signature] = &[(&[SEMVER], Int)];

pub(super) const FUNCTIONS: &[Function] = &[
    global("isSemver", IS_SEMVER, |args| {
        Ok(Value::Bool(parse(args).is_some()))
    })
    .costing(one_pass),
    global("semver", TO_SEMVER, |args| {
        let version = args.require(parse(args), "the string is not a semantic version")?;
        Ok(Special::Semver(version).into())
    })
    .costing(one_pass),
    method("major", PART, |args| {
        Ok(Value::Int(receiver(args)?.major as i64))
    }),
    method("minor", PART, |args| {
        Ok(Value::Int(receiver(args)?.minor as i64))
    }),
    method("patch", PART, |args| {
        Ok(Value::Int(receiver(args)?.patch as i64))
    }),
];

fn parse(args: &Arguments<'_, '_>) -> Option<Version> {
    let text = args.str(0).ok()?;
    let version = match args.value(1) {
        Value::Bool(true) => Version::parse(&normalized(text)?),
        _ => Version::parse(text),
    };
    let fits =
        |part: &str| part.parse::<u64>().is_ok() || part.contains(|c: char| !c.is_ascii_digit());
    let version = version.ok()?;
    version
        .pre
        .split_terminator('.')
        .all(fits)
        .then_some(version)
}

fn without_leading_zeros(part: &str) -> String {
    let trimmed = part.trim_start_matches('0');
    if part.len() < 2 {
        part.to_owned()
    } else if trimmed.starts_with(|c: char| c.is_ascii_digit()) {
        trimmed.to_owned()
    } else {
        format!("0{trimmed}")
    }
}

/// Without a `v` or leading zeros, and with all three numbers.
fn normalized(text: &str) -> Option<String> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let mut parts: Vec<_> = text.splitn(3, '.').map(without_leading_zeros).collect();
    if parts.len() < 3 && parts.last()?.contains(['+', '-']) {
        return None;
    }
    parts.resize(3, "0".to_owned());
    Some(parts.join("."))
}

fn receiver<'c>(args: &Arguments<'_, 'c>) -> Result<&'c Version> {
    match args.special(0) {
        Some(Special::Semver(version)) => Ok(version),
        _ => Err(args.mismatch()),
    }
}
