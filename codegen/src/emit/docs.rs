//! Doc comments: a schema's facts in our words, and its author's text made harmless.

use crdsmith_schema::{ListType, Schema, printable};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use crate::model::{Field, Presence};

/// A longer pattern or default would bury the rest.
const MAX_CODE_CHARS: usize = 160;

/// Paragraphs of Markdown.
#[derive(Default)]
pub(super) struct Docs(Vec<String>);

impl Docs {
    pub(super) fn new(markdown: impl Into<String>) -> Self {
        Self::default().and(markdown)
    }

    pub(super) fn and(mut self, markdown: impl Into<String>) -> Self {
        self.0
            .extend(Some(markdown.into()).filter(|markdown| !markdown.is_empty()));
        self
    }

    /// Each as it stands after `///`.
    pub(super) fn lines(&self) -> impl Iterator<Item = String> {
        let lines = self
            .0
            .iter()
            .flat_map(|paragraph| [""].into_iter().chain(paragraph.lines()))
            .skip(1);
        lines.map(|line| {
            if line.is_empty() {
                String::new()
            } else {
                [" ", line].concat()
            }
        })
    }
}

impl ToTokens for Docs {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.lines().map(|line| quote!(#[doc = #line])));
    }
}

/// Foreign text as inline code.
pub(super) fn code(text: &str) -> String {
    let mut shown: String = printable(text).chars().take(MAX_CODE_CHARS).collect();
    if text.chars().nth(MAX_CODE_CHARS).is_some() {
        shown.push('…');
    }
    let ticks = "`".repeat(shown.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    match shown.as_str() {
        "" => "`\"\"`".to_owned(),
        _ if ticks.len() > 1 => format!("{ticks} {shown} {ticks}"),
        _ => format!("`{shown}`"),
    }
}

/// A description as Markdown that holds no doctest, no link to an item and no HTML. Lists and code stay what they are.
pub(super) fn prose(text: &str) -> String {
    let (mut lines, mut in_fence) = (Vec::<String>::new(), false);
    for line in text.trim().lines() {
        let line = line.replace('\t', "    ");
        let line = printable(line.trim_end());
        let bare = line.trim_start();
        if (bare.starts_with("```") && !bare.trim_start_matches('`').contains('`'))
            || bare.starts_with("~~~")
        {
            in_fence = !in_fence;
            lines.push(if in_fence { "```text" } else { "```" }.to_owned());
        } else if in_fence {
            lines.push(line.replace("```", "'''"));
        } else if !bare.is_empty() || lines.last().is_some_and(|last| !last.is_empty()) {
            // Any indentation, also after a bullet, could start a code block.
            lines.push(inline(
                &bare.split_whitespace().collect::<Vec<_>>().join(" "),
            ));
        }
    }
    lines.extend(in_fence.then(|| "```".to_owned()));
    lines.join("\n")
}

fn inline(line: &str) -> String {
    let mut escaped = String::with_capacity(line.len() + 8);
    let (bullet, mut rest) = line
        .strip_prefix("* ")
        .map_or(("", line), |rest| ("- ", rest));
    escaped.push_str(bullet);
    // A row of these would turn the line above into a heading.
    if !rest.is_empty() && rest.chars().all(|c| matches!(c, '=' | '-' | ' ')) {
        escaped.push('\\');
    }
    let mut previous = ' ';
    while let Some(c) = rest.chars().next() {
        let mut length = c.len_utf8();
        if let Some(end) = rest
            .strip_prefix('`')
            .and_then(|after| after.find('`'))
            .filter(|&end| end > 0 && previous != '`' && !rest[end + 2..].starts_with('`'))
        {
            length = end + 2;
            escaped.push_str(&rest[..length]);
        } else if c == 'h' && (rest.starts_with("http://") || rest.starts_with("https://")) {
            let end = rest
                .find(|c: char| !c.is_ascii_graphic() || "<>\"`".contains(c))
                .unwrap_or(rest.len());
            length = rest[..end]
                .trim_end_matches(['.', ',', ';', ':', ')', ']', '\'', '!', '?'])
                .len();
            escaped.extend(["<", &rest[..length], ">"]);
        } else {
            let is_inside_word = c == '_'
                && previous.is_alphanumeric()
                && rest[1..].starts_with(char::is_alphanumeric);
            if "\\`*_[]<>#~|&".contains(c) && !is_inside_word {
                escaped.push('\\');
            }
            escaped.push(c);
        }
        previous = rest[..length].chars().next_back().unwrap_or(c);
        rest = &rest[length..];
    }
    escaped
}

/// The first sentence of a description.
pub(super) fn summary(text: &str) -> String {
    let paragraph = text
        .trim()
        .split("\n\n")
        .next()
        .unwrap_or_default()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let end = paragraph.find(". ").map_or(paragraph.len(), |dot| dot + 1);
    inline(&printable(&paragraph[..end]))
}

/// What a field's schemas say of it, as far as they agree.
pub(super) fn facts(field: &Field<'_>) -> String {
    let mut sentences = Vec::new();
    sentences.extend((field.presence == Presence::Required).then(|| "Required.".to_owned()));
    match field.default() {
        Some(default) => sentences.push(format!("Default: {}.", code(&json(default)))),
        None if field.schemas.iter().any(|schema| schema.default.is_some()) => {
            sentences.push("The default depends on the path.".to_owned())
        }
        None => {}
    }
    let mut all = field.schemas.iter().map(|schema| limits(schema));
    let first = all.next().unwrap_or_default();
    if all.all(|other| other == first) {
        sentences.extend(first)
    } else {
        sentences.push("Limits depend on the path.".to_owned())
    }
    sentences.join(" ")
}

/// JSON with sorted keys.
pub(super) fn json(value: &serde_json::Value) -> String {
    let mut value = value.clone();
    value.sort_all_objects();
    value.to_string()
}

fn limits(schema: &Schema) -> Vec<String> {
    let range = |least: Option<u64>, most: Option<u64>, unit: &str| match (
        least.filter(|&least| least > 0),
        most,
    ) {
        (Some(least), Some(most)) => Some(format!("{least} to {most} {unit}s.")),
        (Some(1), None) => Some("Not empty.".to_owned()),
        (Some(least), None) => Some(format!("At least {least} {unit}s.")),
        (None, Some(most)) => Some(format!(
            "At most {most} {unit}{}.",
            if most == 1 { "" } else { "s" }
        )),
        (None, None) => None,
    };
    let others: Vec<String> = schema
        .enum_values
        .iter()
        .filter(|value| !value.is_string())
        .map(json)
        .collect();
    let keys = || {
        schema
            .list_map_keys
            .iter()
            .map(|key| code(key))
            .collect::<Vec<_>>()
            .join(" and ")
    };
    let rules = schema.rules.len() as u64 + schema.withheld_rules;
    let sentences = [
        schema.minimum.as_ref().map(|least| {
            format!(
                "{} {least}.",
                if schema.exclusive_minimum {
                    "Above"
                } else {
                    "At least"
                }
            )
        }),
        schema.maximum.as_ref().map(|most| {
            format!(
                "{} {most}.",
                if schema.exclusive_maximum {
                    "Below"
                } else {
                    "At most"
                }
            )
        }),
        schema
            .multiple_of
            .as_ref()
            .map(|factor| format!("A multiple of {factor}.")),
        (!others.is_empty()).then(|| format!("One of {}.", code(&others.join(", ")))),
        range(schema.min_length, schema.max_length, "character"),
        range(schema.min_items, schema.max_items, "item"),
        range(schema.min_properties, schema.max_properties, "key"),
        schema
            .format
            .as_ref()
            .filter(|format| !format.starts_with("int"))
            .map(|format| format!("Format: {}.", code(format))),
        schema
            .pattern
            .as_ref()
            .map(|pattern| format!("Matches {}.", code(pattern))),
        (schema.list_type == Some(ListType::Set)).then(|| "Items are unique.".to_owned()),
        (schema.list_type == Some(ListType::Map))
            .then(|| format!("Items are unique by {}.", keys())),
        schema.nullable.then(|| "May be null.".to_owned()),
        (rules > 0).then(|| format!("Has {rules} CEL rule{}.", if rules == 1 { "" } else { "s" })),
    ];
    sentences.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descriptions_become_harmless_markdown() {
        for (text, expected) in [
            ("A.\n\n\n    indented\n-     item", "A.\n\nindented\n- item"),
            ("```yaml\n  a: [b]\n", "```text\n  a: [b]\n```"),
            (
                "see [x], <y> and `a<b>` or ``c``",
                r"see \[x\], \<y\> and `a<b>` or \`\`c\`\`",
            ),
            (
                "(https://example.com/a_b). snake_case _x",
                r"(<https://example.com/a_b>). snake_case \_x",
            ),
            (
                "* one\n===\nend\r*/ \u{202e}",
                "- one\n\\===\nend\\\\r\\*/ \\\\u{202e}",
            ),
        ] {
            assert_eq!(prose(text), expected);
        }
        assert_eq!(code("a`b\n"), r"`` a`b\n ``");
    }
}
