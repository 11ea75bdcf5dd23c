//! Matching and searching with patterns.

use std::borrow::Cow;

use super::Param::{Bool, Int, List, Str};
use super::{Arguments, Function, global, method};
use crate::budget::traversal;
use crate::error::{ErrorKind, Result};
use crate::value::Value;
use crate::{Pattern, pattern};

pub(super) const STANDARD: &[Function] = &[
    method("matches", &[(&[Str, Str], Bool)], matches).costing(cost),
    global("matches", &[(&[Str, Str], Bool)], matches),
];

pub(super) const SEARCHES: &[Function] = &[
    method("find", &[(&[Str, Str], Str)], |args| {
        Ok(Value::string(
            compiled(args)?
                .0
                .find(args.str(0)?)
                .map_or("", |found| found.as_str()),
        ))
    })
    .costing(cost),
    method(
        "findAll",
        &[(&[Str, Str], List(&Str)), (&[Str, Str, Int], List(&Str))],
        |args| {
            let pattern = compiled(args)?;
            let found = pattern.0.find_iter(args.str(0)?).take(args.limit(2));
            args.strings(found.map(|found| found.as_str()))
        },
    )
    .costing(cost),
];

fn matches<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    Ok(Value::Bool(compiled(args)?.is_match(args.str(0)?)))
}

/// The least work of compiling a pattern.
const COMPILE_BYTES: usize = 4096;

fn compiled<'c>(args: &mut Arguments<'_, 'c>) -> Result<Cow<'c, Pattern>> {
    let source = args.str(1)?;
    let build = || Pattern::build(source, ErrorKind::Other);
    if let Some(literal) = &args.call.pattern {
        return literal
            .get_or_init(build)
            .as_ref()
            .map(Cow::Borrowed)
            .map_err(Clone::clone);
    }
    args.meter.touch_bytes(
        pattern::translate(source).map_or(source.len(), |(_, bytes)| bytes.max(COMPILE_BYTES)),
    )?;
    build().map(Cow::Owned)
}

fn cost(values: &[Value<'_>], _: &Value<'_>) -> u64 {
    let [text, pattern, ..] = values else {
        return 1;
    };
    search_cost(text.size(), pattern.size())
}

pub(super) fn search_cost(text: usize, pattern: usize) -> u64 {
    traversal(text + 1).saturating_mul(pattern.div_ceil(4) as u64)
}
