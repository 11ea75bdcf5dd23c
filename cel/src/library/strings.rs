//! The standard string functions and cel-go's extension. Positions count code points.

use super::Param::{Bool, Dyn, Int, List, Str};
use super::interpolate::interpolate;
use super::lists::deep_pass;
use super::{Arguments, Function, Signature, global, method, one_pass, two_passes};
use crate::budget::traversal;
use crate::error::Result;
use crate::value::Value;

const TEST: &[Signature] = &[(&[Str, Str], Bool)];
const CHANGE: &[Signature] = &[(&[Str], Str)];
const SEARCH: &[Signature] = &[(&[Str, Str], Int), (&[Str, Str, Int], Int)];
const SUBSTRING: &[Signature] = &[(&[Str, Int], Str), (&[Str, Int, Int], Str)];
const REPLACE: &[Signature] = &[(&[Str, Str, Str], Str), (&[Str, Str, Str, Int], Str)];
const SPLIT: &[Signature] = &[(&[Str, Str], List(&Str)), (&[Str, Str, Int], List(&Str))];
const JOIN: &[Signature] = &[(&[List(&Str)], Str), (&[List(&Str), Str], Str)];

pub(super) const FUNCTIONS: &[Function] = &[
    method("contains", TEST, |args| {
        Ok(Value::Bool(args.str(0)?.contains(args.str(1)?)))
    })
    .costing(|values, _| values.iter().map(|text| traversal(text.size())).product()),
    method("startsWith", TEST, |args| {
        Ok(Value::Bool(args.str(0)?.starts_with(args.str(1)?)))
    })
    .costing(one_pass),
    method("endsWith", TEST, |args| {
        Ok(Value::Bool(args.str(0)?.ends_with(args.str(1)?)))
    })
    .costing(one_pass),
    method("charAt", &[(&[Str, Int], Str)], |args| {
        let rest = &args.str(0)?[byte_offset(args, args.int(1)?)?..];
        Ok(Value::string(&rest[..rest.ceil_char_boundary(1)]))
    }),
    method("indexOf", SEARCH, index_of).costing(deep_pass),
    method("lastIndexOf", SEARCH, last_index_of).costing(deep_pass),
    method("lowerAscii", CHANGE, |args| {
        Ok(Value::string(args.str(0)?.to_ascii_lowercase()))
    })
    .costing(one_pass),
    method("upperAscii", CHANGE, |args| {
        Ok(Value::string(args.str(0)?.to_ascii_uppercase()))
    })
    .costing(one_pass),
    method("trim", CHANGE, |args| {
        Ok(Value::string(args.str(0)?.trim()))
    })
    .costing(one_pass),
    method("substring", SUBSTRING, substring).costing(one_pass),
    method("replace", REPLACE, replace).costing(two_passes),
    method("split", SPLIT, split).costing(two_passes),
    method("join", JOIN, join).costing(|_, joined| traversal(2 * joined.size())),
    method("format", &[(&[Str, List(&Dyn)], Str)], interpolate).costing(one_pass),
    global("strings.quote", CHANGE, |args| {
        Ok(Value::string(quote(args.str(0)?, |_| false)))
    })
    .costing(one_pass),
];

/// From versions of the extension after the one that Kubernetes pins.
pub(super) const LATER: &[Function] = &[method("reverse", CHANGE, |args| {
    let reversed: String = args.str(0)?.chars().rev().collect();
    Ok(Value::string(reversed))
})];

/// Where a position falls in the receiver. The position after its last character is one too.
fn byte_offset(args: &Arguments<'_, '_>, position: i64) -> Result<usize> {
    let text = args.str(0)?;
    let mut offsets = (0..=text.len()).filter(|offset| text.is_char_boundary(*offset));
    let offset = position.try_into().ok().and_then(|at| offsets.nth(at));
    args.require(offset, "index out of range")
}

fn position<'a>(text: &str, offset: Option<usize>) -> Value<'a> {
    match offset {
        Some(offset) => Value::count(text[..offset].chars().count()),
        None => Value::Int(-1),
    }
}

/// Searches from a position, which may lie past the end.
fn search<'a>(
    args: &Arguments<'a, '_>,
    from: i64,
    find: impl Fn(usize) -> Option<usize>,
) -> Result<Value<'a>> {
    if args.str(1)?.is_empty() {
        return Ok(Value::Int(from));
    }
    if from >= args.value(0).size() as i64 {
        return Ok(Value::Int(-1));
    }
    Ok(position(args.str(0)?, find(byte_offset(args, from)?)))
}

fn index_of<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let (text, wanted) = (args.str(0)?, args.str(1)?);
    search(args, args.optional_int(2).unwrap_or(0), |start| {
        text[start..].find(wanted).map(|offset| start + offset)
    })
}

fn last_index_of<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let (text, wanted) = (args.str(0)?, args.str(1)?);
    match args.optional_int(2) {
        Some(from) => search(args, from, |start| {
            text[..text.floor_char_boundary(start + wanted.len())].rfind(wanted)
        }),
        None => Ok(position(text, text.rfind(wanted))),
    }
}

fn substring<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let (text, start) = (args.str(0)?, byte_offset(args, args.int(1)?)?);
    let end = match args.optional_int(2) {
        Some(end) => byte_offset(args, end)?,
        None => text.len(),
    };
    let part = args.require(text.get(start..end), "the start is after the end")?;
    Ok(Value::string(part))
}

fn replace<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let (text, old, new) = (args.str(0)?, args.str(1)?, args.str(2)?);
    let count = text.matches(old).take(args.limit(3)).count();
    args.meter.touch_bytes(count.saturating_mul(new.len()))?;
    Ok(Value::string(text.replacen(old, new, count)))
}

fn split<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let (text, separator, limit) = (args.str(0)?, args.str(1)?, args.limit(2));
    if !separator.is_empty() {
        return args.strings(text.splitn(limit, separator));
    }
    let characters = text.char_indices().take(limit).enumerate();
    args.strings(characters.map(|(at, (start, c))| {
        let is_last = at + 1 == limit;
        let end = if is_last {
            text.len()
        } else {
            start + c.len_utf8()
        };
        &text[start..end]
    }))
}

fn join<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let separator = args.optional_str(1);
    let mut joined = String::new();
    for (at, item) in args.items(0)?.iter().enumerate() {
        let Value::String(text) = item else {
            return Err(args.failure("an item is not a string"));
        };
        args.meter.touch_bytes(separator.len() + text.len())?;
        joined.extend([if at == 0 { "" } else { separator }, text]);
    }
    Ok(Value::string(joined))
}

/// Quotes with Go's short escapes, and with numeric ones for the `hidden` characters.
pub(super) fn quote(text: &str, hidden: fn(char) -> bool) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\x07'..='\r' => quoted.extend(['\\', b"abtnvfr"[c as usize - 7].into()]),
            c if !hidden(c) => quoted.push(c),
            ..='\x7f' => quoted += &format!("\\x{:02x}", c as u32),
            ..='\u{ffff}' => quoted += &format!("\\u{:04x}", c as u32),
            _ => quoted += &format!("\\U{:08x}", c as u32),
        }
    }
    quoted + "\""
}
