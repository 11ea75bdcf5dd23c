//! The pieces that messages are made of.

use std::borrow::Cow;

use serde_json::Value;

const LONGEST_QUOTE: usize = 80;
const LONGEST_LIST: usize = 12;

pub(super) fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(number) if number.is_f64() => "a floating-point number",
        Value::Number(_) => "an integer",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "a mapping",
    }
}

pub(super) fn type_help(value: &Value, wanted: &str, show_values: bool) -> Option<String> {
    let help = match value {
        Value::Bool(_) if wanted.contains("string") => {
            "put it in quotes: YAML also reads y, n, yes, no, on and off as booleans"
        }
        Value::Number(_) if wanted.contains("string") => "put it in quotes",
        Value::String(text) if show_values && reads_as(text, wanted) => "remove the quotes",
        Value::Null => return None,
        _ if wanted == "a list" => "start each item with `- `",
        _ => return None,
    };
    Some(help.to_owned())
}

fn reads_as(text: &str, wanted: &str) -> bool {
    match wanted {
        "a boolean" => text.to_ascii_lowercase().parse::<bool>().is_ok(),
        "an integer" => text.parse::<i64>().is_ok(),
        "a number" => text.parse().is_ok_and(f64::is_finite),
        _ => false,
    }
}

pub(super) fn clip(text: &str) -> Cow<'_, str> {
    match text
        .char_indices()
        .nth(LONGEST_QUOTE)
        .and_then(|(end, _)| text.get(..end))
    {
        Some(start) => format!("{start}...").into(),
        None => text.into(),
    }
}

/// A scalar as JSON. A list or mapping is only named, since it may be large.
pub(super) fn quote(value: &Value) -> String {
    match value {
        Value::String(text) => Value::from(clip(text)).to_string(),
        Value::Array(_) | Value::Object(_) => type_of(value).to_owned(),
        _ => value.to_string(),
    }
}

pub(super) fn list(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<String> = items.into_iter().take(LONGEST_LIST + 1).collect();
    if let Some(last) = items.get_mut(LONGEST_LIST) {
        "...".clone_into(last);
    }
    items.join(", ")
}

pub(super) fn count(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The candidate that `written` is most likely a slip for.
pub fn nearest<'a>(written: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    if written.len() > LONGEST_QUOTE {
        return None;
    }
    // Case and separators are the commonest slips, and cost nothing.
    let fold = |text: &str| text.to_lowercase().replace(['-', '_'], "");
    let written = fold(written);
    let tolerated = written.len().div_ceil(4).min(3);
    let scored = candidates.filter_map(|candidate| {
        let folded = fold(candidate);
        let distance = match folded.len().abs_diff(written.len()) <= tolerated {
            true => strsim::osa_distance(&written, &folded),
            false => usize::MAX,
        };
        let is_part =
            written.len() >= 4 && (folded.ends_with(&written) || folded.starts_with(&written));
        match distance <= tolerated && distance < written.len().max(1) {
            true => Some((distance, candidate)),
            false => is_part.then_some((tolerated + folded.len(), candidate)),
        }
    });
    scored.min().map(|(_, candidate)| candidate)
}

/// The likely spelling of an unknown field, or else the known ones.
pub fn field_help<'a>(
    written: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Option<String> {
    Some(match nearest(written, known.clone()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => {
            known.clone().next()?;
            format!(
                "the fields here are {}",
                list(known.map(|name| format!("`{name}`")))
            )
        }
    })
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn suggests_only_what_is_close() {
        let fields = ["backendRefs", "hostnames", "name", "port", "x"];
        let meant = |written| nearest(written, fields.into_iter());
        assert_eq!(meant("backend_refs"), Some("backendRefs"));
        assert_eq!(meant("nmae"), Some("name"));
        assert_eq!(meant("host"), Some("hostnames"));
        assert_eq!(meant("y"), None);
        assert_eq!(meant("replicas"), None);
    }
}
