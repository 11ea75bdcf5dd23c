//! The functions on URLs.

use super::Param::{self, Bool, List, Map, Named, Str};
use super::{Arguments, Function, Signature, global, method, one_pass};
use crate::error::Result;
use crate::formats::url::{self, Url};
use crate::value::{Special, Value};

const URL: Param = Named(Special::URL);
const PART: &[Signature] = &[(&[URL], Str)];

pub(super) const FUNCTIONS: &[Function] = &[
    global("isURL", &[(&[Str], Bool)], |args| {
        Ok(Value::Bool(url::is_request_uri(args.str(0)?)))
    }),
    global("url", &[(&[Str], URL)], |args| {
        match Url::parse(args.str(0)?) {
            Some(url) => Ok(Special::Url(url).into()),
            None => Err(args.failure("the string is not an absolute URL or an absolute path")),
        }
    })
    .costing(one_pass),
    method("getScheme", PART, |args| {
        Ok(Value::string(&*receiver(args)?.scheme))
    }),
    method("getHost", PART, |args| {
        Ok(Value::string(&*receiver(args)?.host))
    }),
    method("getHostname", PART, |args| {
        Ok(Value::string(receiver(args)?.hostname_and_port().0))
    }),
    method("getPort", PART, |args| {
        Ok(Value::string(receiver(args)?.hostname_and_port().1))
    }),
    method("getEscapedPath", PART, |args| {
        Ok(Value::string(&*receiver(args)?.escaped_path))
    }),
    method("getQuery", &[(&[URL], Map(&Str, &List(&Str)))], |args| {
        args.meter.touch_bytes(receiver(args)?.len())?;
        let query = receiver(args)?.query().into_iter();
        let entries = query.map(|(key, values)| Ok((Value::string(key), args.strings(values)?)));
        Value::map(entries.collect::<Result<_>>()?)
    }),
];

fn receiver<'c>(args: &Arguments<'_, 'c>) -> Result<&'c Url> {
    match args.special(0) {
        Some(Special::Url(url)) => Ok(url),
        _ => Err(args.mismatch()),
    }
}
