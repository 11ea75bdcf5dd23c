//! Matching and searching with patterns.

use std::borrow::Cow;

use super::Param::{Bool, Int, List, Str};
use super::{Arguments, Function, Signature, global, method};
use crate::budget::traversal;
use crate::error::{ErrorKind, Result};
use crate::pattern::{self, Pattern};
use crate::value::Value;

pub(super) const STANDARD: &[Function] = &[
    method("matches", &[(&[Str, Str], Bool)], matches).costing(cost),
    global("matches", &[(&[Str, Str], Bool)], matches),
];

const FIND_ALL: &[Signature] = &[(&[Str, Str], List(&Str)), (&[Str, Str, Int], List(&Str))];

pub(super) const SEARCHES: &[Function] = &[
    method("find", &[(&[Str, Str], Str)], find).costing(cost),
    method("findAll", FIND_ALL, find_all).costing(cost),
];

fn find<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let found = compiled(args)?.0.find(args.str(0)?);
    Ok(Value::string(found.map_or("", |found| found.as_str())))
}

fn find_all<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let pattern = compiled(args)?;
    let found = pattern.0.find_iter(args.str(0)?).take(args.limit(2));
    args.strings(found.map(|found| found.as_str()))
}

fn matches<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    Ok(Value::Bool(compiled(args)?.is_match(args.str(0)?)))
}

/// The least work of compiling a pattern.
const COMPILE_BYTES: usize = 4096;

fn compiled<'c>(args: &mut Arguments<'_, 'c>) -> Result<Cow<'c, Pattern>> {
    let source = args.str(1)?;
    let build = || Pattern::build(source, ErrorKind::Other);
    if let Some(literal) = &args.callee.pattern {
        let built = literal.get_or_init(build).as_ref();
        return built.map(Cow::Borrowed).map_err(Clone::clone);
    }
    let work = match pattern::translate(source) {
        Ok((_, bytes)) => bytes.max(COMPILE_BYTES),
        Err(_) => source.len(),
    };
    args.meter.touch_bytes(work)?;
    build().map(Cow::Owned)
}

fn cost(values: &[Value<'_>], _: &Value<'_>) -> u64 {
    search_cost(values[0].size(), values[1].size())
}

pub(super) fn search_cost(text: usize, pattern: usize) -> u64 {
    traversal(text + 1).saturating_mul(pattern.div_ceil(4) as u64)
}
