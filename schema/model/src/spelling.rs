//! Suggestions for misspelt names.

/// No real name is longer, and the distance takes quadratic time.
const LONGEST_NAME: usize = 80;
const LONGEST_LIST: usize = 12;

/// The candidate that `written` is most likely a misspelling of.
///
/// ```
/// use crdsmith_schema::spelling::nearest;
///
/// let fields = ["backendRefs", "hostnames", "name", "port", "x"];
/// assert_eq!(nearest("backend_refs", fields), Some("backendRefs"));
/// assert_eq!(nearest("nmae", fields), Some("name"));
/// assert_eq!(nearest("host", fields), Some("hostnames"));
/// assert_eq!(nearest("y", fields), None);
/// assert_eq!(nearest("replicas", fields), None);
/// ```
pub fn nearest<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    if written.len() > LONGEST_NAME {
        return None;
    }
    let written = normalize(written);
    let scored = candidates
        .into_iter()
        .filter(|candidate| candidate.len() <= LONGEST_NAME)
        .filter_map(|candidate| Some((distance(&written, &normalize(candidate))?, candidate)));
    scored.min().map(|(_, candidate)| candidate)
}

/// Case and separators are the commonest mistakes, so they do not count.
fn normalize(name: &str) -> String {
    name.to_lowercase().replace(['-', '_'], "")
}

/// `None` if the names are too far apart. A prefix or a suffix ranks behind every typo.
fn distance(written: &str, candidate: &str) -> Option<usize> {
    let tolerated = written.len().div_ceil(4).min(3);
    if candidate.len().abs_diff(written.len()) <= tolerated {
        let edits = strsim::osa_distance(written, candidate);
        if edits <= tolerated && edits < written.len().max(1) {
            return Some(edits);
        }
    }
    let is_part = candidate.starts_with(written) || candidate.ends_with(written);
    (is_part && written.len() >= 4).then_some(tolerated + candidate.len())
}

/// Help for an unknown field: its likely spelling, or else the known fields.
pub fn field_help<'a>(
    written: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Option<String> {
    if let Some(meant) = nearest(written, known.clone()) {
        return Some(format!("did you mean `{meant}`?"));
    }
    known_fields(known)
}

/// Help that lists the first of the known fields.
pub fn known_fields<'a>(known: impl Iterator<Item = &'a str>) -> Option<String> {
    let fields = short_list(known.map(|name| format!("`{name}`")));
    (!fields.is_empty()).then(|| format!("the fields here are {fields}"))
}

/// Joins the first dozen items with commas, and ends in `...` if there are more.
pub fn short_list(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<String> = items.into_iter().take(LONGEST_LIST + 1).collect();
    if let Some(last) = items.get_mut(LONGEST_LIST) {
        "...".clone_into(last);
    }
    items.join(", ")
}
