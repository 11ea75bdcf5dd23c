//! The one syntax by which every override says where it applies: `[group/][version/]Kind.field[].field`.

use std::fmt;

use crate::Error;

/// A step from a type to one inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step<'k> {
    Field(&'k str),
    /// The items of a list, or the values of a map.
    Each,
}

/// Where a schema stands: in a kind, or in a named definition of an OpenAPI document.
#[derive(Clone)]
pub(crate) struct Place<'k> {
    pub(crate) group: &'k str,
    pub(crate) version: &'k str,
    pub(crate) head: &'k str,
    pub(crate) steps: Vec<Step<'k>>,
}

impl<'k> Place<'k> {
    /// The name of the last field on the way.
    pub(crate) fn field(&self) -> Option<&'k str> {
        self.fields().next_back()
    }

    pub(crate) fn fields(&self) -> impl DoubleEndedIterator<Item = &'k str> {
        self.steps.iter().filter_map(|step| match step {
            Step::Field(name) => Some(*name),
            Step::Each => None,
        })
    }
}

/// As a selector, without group and version.
impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.head)?;
        self.steps.iter().try_for_each(|step| match step {
            Step::Each => f.write_str("[]"),
            Step::Field(name) if name.is_empty() || name.contains(['.', '[', '*', '"', '/']) => {
                write!(f, "[{}]", serde_json::Value::from(*name))
            }
            Step::Field(name) => write!(f, ".{name}"),
        })
    }
}

#[derive(Clone, PartialEq)]
enum Pattern {
    Field(String),
    Each,
    AnyField,
    AnyDepth,
}

#[derive(Clone)]
pub(crate) struct Selector {
    pub(crate) text: String,
    qualifiers: Vec<String>,
    head: String,
    steps: Vec<Pattern>,
}

impl Selector {
    pub(crate) fn parse(text: &str) -> Result<Self, Error> {
        Self::try_parse(text).ok_or_else(|| {
            Error::new(
                format!("`{text}` is not a selector"),
                "write `Kind`, `v1/Kind.spec.items[]` or `example.com/v1/Kind.**.name`; quote odd fields as `[\"a.b\"]`",
            )
        })
    }

    fn try_parse(text: &str) -> Option<Self> {
        let before_brackets = text.split('[').next()?;
        let (qualifiers, path) = match before_brackets.rfind('/') {
            Some(slash) => (
                text[..slash].split('/').map(str::to_owned).collect(),
                &text[slash + 1..],
            ),
            None => (Vec::new(), text),
        };
        let (head, mut rest) = word(path)?;
        let mut steps = Vec::new();
        while !rest.is_empty() {
            let (step, after) = if let Some(after) = rest.strip_prefix("[]") {
                (Pattern::Each, after)
            } else if let Some(quoted) = rest.strip_prefix('[') {
                let mut strings = serde_json::Deserializer::from_str(quoted).into_iter();
                (
                    Pattern::Field(strings.next()?.ok()?),
                    quoted.get(strings.byte_offset()..)?.strip_prefix(']')?,
                )
            } else {
                match word(rest.strip_prefix('.')?)? {
                    ("*", after) => (Pattern::AnyField, after),
                    ("**", after) => (Pattern::AnyDepth, after),
                    (name, after) => (Pattern::Field(name.to_owned()), after),
                }
            };
            steps.push(step);
            rest = after;
        }
        (qualifiers.len() <= 2).then(|| Self {
            text: text.to_owned(),
            qualifiers,
            head: head.to_owned(),
            steps,
        })
    }

    pub(crate) fn is_kind(&self) -> bool {
        self.steps.is_empty()
    }

    pub(crate) fn matches(&self, place: &Place<'_>) -> bool {
        let is_group =
            |name: &str| name == place.group || (name == "core" && place.group.is_empty());
        let qualifies = match self.qualifiers.as_slice() {
            [either] => is_group(either) || either == place.version,
            [group, version] => is_group(group) && version == place.version,
            _ => true,
        };
        qualifies
            && (self.head == "*" || self.head == place.head)
            && self.matches_steps(&place.steps)
    }

    /// Follows every way through the `**`s at once, so that many of them cost no more than one.
    fn matches_steps(&self, steps: &[Step<'_>]) -> bool {
        let mut reached = vec![false; steps.len() + 1];
        reached[0] = true;
        for pattern in &self.steps {
            if *pattern == Pattern::AnyDepth {
                let first = reached
                    .iter()
                    .position(|&reached| reached)
                    .unwrap_or(reached.len());
                reached[first..].fill(true);
                continue;
            }
            for (index, step) in steps.iter().enumerate().rev() {
                reached[index + 1] = reached[index]
                    && match (pattern, step) {
                        (Pattern::Field(wanted), Step::Field(name)) => wanted == name,
                        (Pattern::AnyField, Step::Field(_)) | (Pattern::Each, Step::Each) => true,
                        _ => false,
                    };
            }
            reached[0] = false;
        }
        reached[steps.len()]
    }
}

fn word(text: &str) -> Option<(&str, &str)> {
    Some(text.split_at(text.find(['.', '[']).unwrap_or(text.len())))
        .filter(|(word, _)| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selectors_match_by_group_version_and_path() {
        let steps = vec![
            Step::Field("spec"),
            Step::Field("a.b/c"),
            Step::Each,
            Step::Field("name"),
        ];
        let place = Place {
            group: "example.com",
            version: "v1",
            head: "Lamp",
            steps,
        };
        for (text, expected) in [
            (r#"Lamp.spec["a.b/c"][].name"#, true),
            ("example.com/v1/Lamp.spec.*[].name", true),
            ("v1/*.**.name", true),
            ("example.com/Lamp.**", true),
            ("Lamp.**.spec.**.name.**", true),
            ("v2/Lamp.**", false),
            ("Lamp.spec", false),
            ("Lamp.**.spec", false),
            ("Lamp.spec.*.name", false),
        ] {
            assert_eq!(
                Selector::parse(text).unwrap().matches(&place),
                expected,
                "{text}"
            );
        }
        for place in [
            Place {
                steps: vec![Step::Field("a/b")],
                ..place
            },
            place,
        ] {
            assert!(Selector::parse(&place.to_string()).unwrap().matches(&place));
        }
        for text in ["", "Lamp..spec", "Lamp[0]", "a/b/c/Lamp", "Lamp.spec["] {
            assert!(Selector::parse(text).is_err(), "{text}");
        }
    }
}
