//! Conversions between types, and base64.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::Param::{Bool, Bytes, Double, Duration, Dyn, Int, Named, Str, Timestamp, Uint};
use super::operators::overflow;
use super::{Arguments, Function, Signature, global, one_pass};
use crate::error::Result;
use crate::formats::{duration, number, time};
use crate::value::Value;

#[rustfmt::skip]
const TO_INT: &[Signature] = &[
    (&[Int], Int), (&[Uint], Int), (&[Double], Int), (&[Str], Int), (&[Timestamp], Int), (&[Duration], Int),
];
#[rustfmt::skip]
const TO_UINT: &[Signature] = &[
    (&[Uint], Uint), (&[Int], Uint), (&[Double], Uint), (&[Str], Uint),
];
#[rustfmt::skip]
const TO_DOUBLE: &[Signature] = &[
    (&[Double], Double), (&[Int], Double), (&[Uint], Double), (&[Str], Double),
];
#[rustfmt::skip]
const TO_STRING: &[Signature] = &[
    (&[Str], Str), (&[Int], Str), (&[Uint], Str), (&[Double], Str), (&[Bool], Str), (&[Timestamp], Str), (&[Duration], Str),
];

pub(super) const FUNCTIONS: &[Function] = &[
    global("dyn", &[(&[Dyn], Dyn)], unchanged),
    global("type", &[(&[Dyn], Named("type"))], |args| {
        Ok(Value::Type(args.value(0).type_name()))
    }),
    global("int", TO_INT, to_int),
    global("uint", TO_UINT, to_uint),
    global("double", TO_DOUBLE, to_double),
    global("string", TO_STRING, to_string),
    global("string", &[(&[Bytes], Str)], to_string).costing(one_pass),
    global("bytes", &[(&[Bytes], Bytes)], unchanged),
    global("bytes", &[(&[Str], Bytes)], |args| {
        Ok(Value::Bytes(args.str(0)?.as_bytes().into()))
    })
    .costing(one_pass),
    global("bool", &[(&[Bool], Bool)], unchanged),
    global("bool", &[(&[Str], Bool)], |args| match args.str(0)? {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Ok(Value::Bool(true)),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Ok(Value::Bool(false)),
        _ => Err(args.failure("the string is not a boolean")),
    }),
    global("duration", &[(&[Duration], Duration)], unchanged),
    global("duration", &[(&[Str], Duration)], |args| {
        let parsed = duration::parse_go(args.str(0)?).map(Value::Duration);
        args.require(parsed, "the string is not a duration such as 1h30m")
    }),
    global("timestamp", &[(&[Timestamp], Timestamp)], unchanged),
    global("timestamp", &[(&[Str], Timestamp)], |args| {
        let parsed = time::parse_rfc3339(args.str(0)?).and_then(time::Timestamp::in_range);
        let cause = "the string is not an RFC 3339 timestamp";
        args.require(parsed.map(Value::Timestamp), cause)
    }),
    global("timestamp", &[(&[Int], Timestamp)], |args| {
        time::Timestamp::from_seconds(args.int(0)?)
            .map(Value::Timestamp)
            .ok_or_else(overflow)
    }),
];

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub(super) const ENCODERS: &[Function] = &[
    global("base64.encode", &[(&[Bytes], Str)], |args| {
        Ok(Value::string(BASE64.encode(args.bytes(0)?)))
    }),
    global("base64.decode", &[(&[Str], Bytes)], |args| {
        match BASE64.decode(args.str(0)?.replace(['\r', '\n'], "")) {
            Ok(bytes) => Ok(Value::Bytes(bytes.into())),
            Err(_) => Err(args.failure("the string is not base64")),
        }
    }),
];

fn unchanged<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    Ok(args.value(0).clone())
}

fn to_int<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let converted = match args.value(0) {
        Value::String(text) => text.parse().ok(),
        Value::Double(value) => Value::Double(value.trunc()).whole(),
        Value::Timestamp(timestamp) => Some(timestamp.seconds),
        Value::Duration(nanoseconds) => Some(*nanoseconds),
        integer => integer.whole(),
    };
    let cause = "the value is not a number in the range of int";
    args.require(converted.map(Value::Int), cause)
}

fn to_uint<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let converted = match args.value(0) {
        Value::String(text) if !text.starts_with('+') => text.parse().ok(),
        Value::Double(value) if (0.0..u64::MAX as f64).contains(value) => Some(*value as u64),
        Value::Int(value) => u64::try_from(*value).ok(),
        Value::Uint(value) => Some(*value),
        _ => None,
    };
    let cause = "the value is not a number in the range of uint";
    args.require(converted.map(Value::Uint), cause)
}

fn to_double<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let converted = match args.value(0) {
        Value::String(text) => number::parse_double(text),
        Value::Int(value) => Some(*value as f64),
        Value::Uint(value) => Some(*value as f64),
        Value::Double(value) => Some(*value),
        _ => None,
    };
    args.require(converted.map(Value::Double), "the string is not a number")
}

fn to_string<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    match args.value(0) {
        text @ Value::String(_) => Ok(text.clone()),
        other => args.require(text_of(other).map(Value::string), "the bytes are not UTF-8"),
    }
}

/// What `string()` gives for a scalar.
pub(super) fn text_of(value: &Value<'_>) -> Option<String> {
    Some(match value {
        Value::String(text) => text.to_string(),
        Value::Bytes(bytes) => str::from_utf8(bytes).ok()?.to_owned(),
        Value::Bool(value) => value.to_string(),
        Value::Int(value) => value.to_string(),
        Value::Uint(value) => value.to_string(),
        Value::Double(value) => number::shortest(*value),
        Value::Duration(nanoseconds) => format!("{}s", duration::seconds(*nanoseconds)),
        Value::Timestamp(timestamp) => timestamp.to_string(),
        _ => return None,
    })
}
