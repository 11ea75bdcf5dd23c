//! One document of a file, before and after parsing.

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::Source;
use super::events::{Failure, Span};
use super::positions::{Found, Positions};
use super::yaml::{self, Built};
use crate::limits::MAX_VALUE_BYTES;
use crate::{Error, FieldPath, Kind, Origin, Position, Step, json_parser, load};

/// Longer than any real `kind` or `apiVersion`. A list's are copied into each of its items, so they must be short.
const MAX_NAME_BYTES: usize = 512;

/// Every object has each of these once, so a second one belongs to another object.
pub(super) const IDENTITY_KEYS: [&str; 3] = ["apiVersion", "kind", "metadata"];

#[derive(Clone, Copy, Debug)]
pub(super) enum Syntax {
    Json,
    Yaml,
    /// A `---` line with more on it.
    CrowdedSeparator,
}

/// What a [`Part`] holds.
#[derive(Debug)]
pub struct Parsed {
    /// None if it is empty, its items if it is a `List`, and otherwise one.
    pub documents: Vec<Document>,
    /// False if it has only comments or a null; a `List` of nothing has content.
    pub has_content: bool,
    /// Text after the document's end, which kubectl drops without a word.
    pub passed_over: Option<Error>,
    /// As [`Document::run_together`], for the `List` around the documents.
    pub list_run_together: Option<Error>,
}

/// A top-level document that has not been parsed yet.
#[derive(Clone, Debug)]
pub struct Part {
    source: Source,
    position: Position,
    syntax: Syntax,
}

impl Part {
    pub(super) fn new(source: Source, position: Position, syntax: Syntax) -> Self {
        Self {
            source,
            position,
            syntax,
        }
    }

    /// The file that holds it.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// Where it stands in the file.
    pub fn position(&self) -> &Position {
        &self.position
    }

    /// The unparsed text.
    pub fn text(&self) -> &str {
        self.source
            .text()
            .get(self.position.bytes.clone())
            .unwrap_or_default()
    }

    /// Parses it.
    pub fn parse(self) -> Result<Parsed, Error> {
        let built = match self.syntax {
            Syntax::Json => self.parse_json(),
            Syntax::Yaml => yaml::parse(self.text()),
            Syntax::CrowdedSeparator => {
                let error = Error::new("kubectl takes nothing but a comment after `---`");
                let error = error.with_remedy("move the rest to the next line");
                return Err(error.in_file(self.source.name(), Some(self.position)));
            }
        };
        let Built { root, ledger, rest } = built.map_err(|failure| self.explain(failure))?;
        let passed_over = rest.map(|span| {
            let error = Error::new("the document has ended, so kubectl would silently pass over the text from here")
                .with_remedy("start each document with a `---` line, and give all top-level keys one indentation");
            self.explain((error, span))
        });
        let mut parsed = Parsed {
            documents: Vec::new(),
            has_content: root.is_some(),
            passed_over,
            list_run_together: None,
        };
        if let Some((value, span)) = root {
            let (position, duplicate_keys) = (
                self.place(span),
                ledger.duplicate_keys.into_iter().collect(),
            );
            let part = Arc::new(Located {
                part: self,
                positions: OnceLock::new(),
            });
            let document = Document {
                value,
                part,
                prefix: FieldPath::default(),
                position,
                duplicate_keys,
            };
            document.flatten(&mut parsed);
        }
        Ok(parsed)
    }

    fn parse_json(&self) -> Result<Built<Value>, Failure> {
        let (text, mut remarks) = (self.text(), json_parser::Remarks::new(MAX_VALUE_BYTES));
        let error = match json_parser::parse(text, &mut remarks) {
            Ok(value) => {
                let root = (!value.is_null()).then_some((
                    value,
                    Span {
                        end: text.len(),
                        ..Span::default()
                    },
                ));
                return Ok(Built {
                    root,
                    ledger: remarks.ledger,
                    rest: None,
                });
            }
            Err(error) => error,
        };
        let line_start: usize = text
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1))
            .map(str::len)
            .sum();
        let span = Span::at(
            text,
            text.floor_char_boundary(line_start + error.column().saturating_sub(1)),
        );
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        let mistake = Error::new(format!("not valid JSON: {cause}"))
            .with_remedy("check the commas and brackets here");
        Err((remarks.excess.unwrap_or(mistake), span))
    }

    /// Places an error. A parser stumbles a little after some slips, so the lines before it may tell the cause better.
    fn explain(&self, (error, span): Failure) -> Error {
        let lines = self
            .text()
            .lines()
            .take(span.line + 1)
            .skip(span.line.saturating_sub(2));
        let slip = lines
            .filter(|_| !error.is_past_limit())
            .find_map(likely_slip);
        slip.unwrap_or(error)
            .in_file(self.source.name(), Some(self.place(span)))
    }

    /// From a span of this part to a position in the file.
    fn place(&self, span: Span) -> Position {
        let base = self.position.bytes.start;
        Position {
            line: self.position.line + span.line,
            column: span.column
                + if span.line == 0 {
                    self.position.column
                } else {
                    1
                },
            bytes: base + span.start..base + span.end.max(span.start),
        }
    }
}

fn likely_slip(line: &str) -> Option<Error> {
    let bare = line.split(['"', '\'', '#']).next()?;
    let (cause, remedy) = if bare.contains("{{") {
        (
            "this looks like a Helm template: `{{ ... }}` is not YAML",
            "render it first, for example with `helm template --include-crds`",
        )
    } else if bare.contains(":\u{a0}") {
        (
            "a no-break space (U+00A0) follows a colon, on this line or just above",
            "replace it with a plain space",
        )
    } else if bare.trim_start().starts_with("//") {
        (
            "`//` starts no comment in JSON or YAML, on this line or just above",
            "remove the comment",
        )
    } else {
        return None;
    };
    Some(Error::new(cause).with_remedy(remedy))
}

struct Located {
    part: Part,
    positions: OnceLock<Option<Positions>>,
}

/// One parsed document, which knows where its values stand in the file.
#[derive(Clone)]
pub struct Document {
    /// The content. Nothing has checked that it is an object.
    pub value: Value,
    part: Arc<Located>,
    /// Where this item stands in its `List`.
    prefix: FieldPath,
    position: Position,
    duplicate_keys: Vec<FieldPath>,
}

impl Document {
    /// The file that holds it.
    pub fn source(&self) -> &Source {
        &self.part.part.source
    }

    /// Where it starts.
    pub fn position(&self) -> &Position {
        &self.position
    }

    /// The keys that are written more than once. The last value counts.
    pub fn duplicate_keys(&self) -> &[FieldPath] {
        &self.duplicate_keys
    }

    /// The error if this is two objects with nothing to part them, of which kubectl would keep only the last.
    pub fn run_together(&self) -> Option<Error> {
        self.repeat_of(&IDENTITY_KEYS)
    }

    fn repeat_of(&self, keys: &[&str]) -> Option<Error> {
        let is_listed = |path: &&FieldPath| matches!(path.steps(), [Step::Key(key)] if keys.contains(&key.as_str()));
        let repeated = self.duplicate_keys.iter().filter(is_listed);
        let path = repeated.min_by_key(|path| self.locate_key(path).bytes.start)?;
        let remedy = if self.prefix.is_empty() {
            "put a `---` line between the objects, or remove the repeated key"
        } else {
            "start each item of the list with `- `, or remove the repeated key"
        };
        let error = Error::new(
            "is written more than once, so two objects have run together and the first would be lost",
        );
        Some(self.place(error.with_remedy(remedy).with_path(path.clone())))
    }

    /// Where the value at `path` stands. For a missing value, where the key of its nearest parent does.
    pub fn locate(&self, path: &FieldPath) -> Position {
        self.find(path, |found| {
            found.key.filter(|_| !found.exact).unwrap_or(found.value)
        })
    }

    /// Where the key of the value at `path` stands, or the value if it has no key.
    pub fn locate_key(&self, path: &FieldPath) -> Position {
        self.find(path, |found| found.key.unwrap_or(found.value))
    }

    /// Gives an error about this document's content the file and the position of its path.
    pub fn place(&self, error: Error) -> Error {
        let position = self.locate_key(error.path());
        error.in_file(self.source().name(), Some(position))
    }

    /// The kinds that it defines: one for a CRD, any number for an OpenAPI v3 document, and none for anything else.
    pub fn kinds(&self) -> Result<Vec<Kind>, Error> {
        let mut kinds = load::kinds(&self.value).map_err(|error| self.place(error))?;
        for kind in &mut kinds {
            kind.origin = Some(Origin {
                file: self.source().name().to_owned(),
                line: self.position.line,
            });
        }
        Ok(kinds)
    }

    fn find(&self, path: &FieldPath, choose: impl Fn(Found) -> Span) -> Position {
        if path.is_empty() {
            return self.position.clone();
        }
        let Located { part, positions } = &*self.part;
        let parse = || match part.syntax {
            // YAML has no surrogate pairs, and any escape of their length stands in the same place.
            Syntax::Json => yaml::parse(
                &part
                    .text()
                    .replace(r"\ud", r"\u0")
                    .replace(r"\uD", r"\u0")
                    .replace(r"\/", r"\n"),
            ),
            _ => yaml::parse(part.text()),
        };
        match positions.get_or_init(|| Some(parse().ok()?.root?.0)) {
            Some(positions) => part.place(choose(
                positions.find(self.prefix.steps().iter().chain(path.steps())),
            )),
            // Some JSON is not YAML, such as a key of over 1024 characters.
            None => self.position.clone(),
        }
    }

    fn flatten(mut self, parsed: &mut Parsed) {
        let name = |key: &str| {
            self.value[key]
                .as_str()
                .filter(|name| name.len() <= MAX_NAME_BYTES)
        };
        let item_kind = name("kind")
            .and_then(|kind| kind.strip_suffix("List"))
            .map(str::to_owned);
        // kubectl takes no list without an `apiVersion`, and none inside another.
        let item_kind =
            item_kind.filter(|_| name("apiVersion").is_some() && self.prefix.is_empty());
        let (item_kind, items) = match (item_kind, self.value.get_mut("items")) {
            (Some(kind), Some(Value::Array(items))) => (kind, std::mem::take(items)),
            (Some(kind), Some(Value::Null)) => (kind, Vec::new()),
            _ => return parsed.documents.push(self),
        };
        parsed.list_run_together = self.run_together().or_else(|| self.repeat_of(&["items"]));
        let mut duplicate_keys = vec![Vec::new(); items.len()];
        for path in &self.duplicate_keys {
            if let [Step::Key(key), Step::Index(index), rest @ ..] = path.steps()
                && let Some(keys) = duplicate_keys.get_mut(*index).filter(|_| key == "items")
            {
                keys.push(rest.iter().cloned().collect());
            }
        }
        for (index, (mut value, duplicate_keys)) in
            items.into_iter().zip(duplicate_keys).enumerate()
        {
            // The server leaves the kind off the items of a typed list.
            if let Some(item) = value
                .as_object_mut()
                .filter(|item| !item_kind.is_empty() && !item.contains_key("kind"))
            {
                item.insert("kind".to_owned(), item_kind.as_str().into());
                item.entry("apiVersion")
                    .or_insert_with(|| self.value["apiVersion"].clone());
            }
            let position = self.locate(&FieldPath::default().join("items").join(index));
            let prefix = self.prefix.join("items").join(index);
            Document {
                value,
                part: self.part.clone(),
                prefix,
                position,
                duplicate_keys,
            }
            .flatten(parsed);
        }
    }
}

// The value may be a Secret.
impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Document")
            .field("source", self.source())
            .field("line", &self.position.line)
            .finish_non_exhaustive()
    }
}
