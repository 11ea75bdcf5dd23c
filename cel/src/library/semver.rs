use std::cmp::Ordering;

use semver::Version;

use super::Param::{self, Bool, Int, Named, Str};
use super::{Arguments, Function, Signature, Special, global, method, one_pass};
use crate::error::Result;
use crate::value::Value;

const SEMVER: Param = Named(Special::SEMVER);
const PART: &[Signature] = &[(&[SEMVER], Int)];
const TEST: &[Signature] = &[(&[SEMVER, SEMVER], Bool)];

pub(super) const FUNCTIONS: &[Function] = &[
    global(
        "isSemver",
        &[(&[Str], Bool), (&[Str, Bool], Bool)],
        |args| Ok(Value::Bool(parse(args).is_some())),
    )
    .costing(one_pass),
    global(
        "semver",
        &[(&[Str], SEMVER), (&[Str, Bool], SEMVER)],
        |args| match parse(args) {
            Some(version) => Ok(Special::Semver(version).into()),
            None => Err(args.failure("the string is not a semantic version")),
        },
    )
    .costing(one_pass),
    method("major", PART, |args| {
        Ok(Value::Int(operand(args, 0)?.major as i64))
    }),
    method("minor", PART, |args| {
        Ok(Value::Int(operand(args, 0)?.minor as i64))
    }),
    method("patch", PART, |args| {
        Ok(Value::Int(operand(args, 0)?.patch as i64))
    }),
    method("isLessThan", TEST, |args| {
        Ok(Value::Bool(order(args)?.is_lt()))
    }),
    method("isGreaterThan", TEST, |args| {
        Ok(Value::Bool(order(args)?.is_gt()))
    }),
    method("compareTo", &[(&[SEMVER, SEMVER], Int)], |args| {
        Ok(Value::Int(order(args)? as i64))
    }),
];

fn parse(args: &Arguments<'_, '_>) -> Option<Version> {
    let text = args.str(0).ok()?;
    let version = match args.value(1) {
        Value::Bool(true) => Version::parse(&normalized(text)?),
        _ => Version::parse(text),
    };
    let fits = |part: &str| {
        part.parse::<u64>().is_ok() || !part.bytes().all(|digit| digit.is_ascii_digit())
    };
    version
        .ok()
        .filter(|version| version.pre.split_terminator('.').all(fits))
}

/// Without a `v` or leading zeros, and with all three numbers.
fn normalized(text: &str) -> Option<String> {
    let trim = |part: &str| match part.trim_start_matches('0') {
        _ if part.len() < 2 => part.to_owned(),
        trimmed if trimmed.starts_with(|c: char| c.is_ascii_digit()) => trimmed.to_owned(),
        trimmed => format!("0{trimmed}"),
    };
    let mut parts: Vec<_> = text
        .strip_prefix('v')
        .unwrap_or(text)
        .splitn(3, '.')
        .map(trim)
        .collect();
    if parts.len() < 3 && parts.last()?.contains(['+', '-']) {
        return None;
    }
    parts.resize(3, "0".to_owned());
    Some(parts.join("."))
}

fn operand<'c>(args: &Arguments<'_, 'c>, at: usize) -> Result<&'c Version> {
    if let Some(Special::Semver(version)) = args.special(at) {
        Ok(version)
    } else {
        Err(args.mismatch())
    }
}

fn order(args: &Arguments<'_, '_>) -> Result<Ordering> {
    Ok(operand(args, 0)?.cmp_precedence(operand(args, 1)?))
}
