//! One document of a file, before and after parsing.

use std::fmt;
use std::sync::{Arc, OnceLock};

use granit_parser::Span;
use serde_json::Value;

use super::positions::{Found, Positions};
use super::{Source, yaml};
use crate::limits::too_deep;
use crate::{Error, FieldPath, Kind, Origin, Position, Step, json, load};

#[derive(Clone, Copy, Debug)]
pub(super) enum Syntax {
    Json,
    Yaml,
    /// A `---` line with more on it.
    CrowdedSeparator,
}

type Root = (Value, Position);

/// A top-level document that has not been parsed yet.
#[derive(Clone, Debug)]
pub struct Part {
    source: Source,
    position: Position,
    syntax: Syntax,
}

impl Part {
    pub(super) fn new(source: Source, position: Position, syntax: Syntax) -> Self {
        Self { source, position, syntax }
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
        self.source.text().get(self.position.bytes.clone()).unwrap_or_default()
    }

    /// Parses it: into nothing if it is empty, into its items if it is a `List`, and otherwise into one document.
    pub fn parse(self) -> Result<Vec<Document>, Error> {
        let (root, duplicate_keys) = match self.syntax {
            Syntax::Json => self.parse_json()?,
            Syntax::Yaml => {
                let parsed =
                    yaml::parse(self.text()).map_err(|(error, span)| self.explain(error, self.place(*span)))?;
                (parsed.root.map(|(value, span)| (value, self.place(span))), parsed.duplicate_keys)
            }
            Syntax::CrowdedSeparator => {
                let error = Error::new("kubectl takes nothing but a comment after `---`");
                let error = error.with_remedy("move the rest to the next line");
                return Err(error.in_file(self.source.name(), Some(self.position)));
            }
        };
        let Some((value, position)) = root else { return Ok(Vec::new()) };
        let part = Arc::new(Located { part: self, positions: OnceLock::new() });
        let mut documents = Vec::new();
        Document { value, part, prefix: FieldPath::default(), position, duplicate_keys }.flatten(&mut documents);
        Ok(documents)
    }

    fn parse_json(&self) -> Result<(Option<Root>, Vec<FieldPath>), Error> {
        let mut remarks = json::Remarks::default();
        let error = match json::parse(self.text(), &mut remarks) {
            Ok(Value::Null) => return Ok((None, Vec::new())),
            Ok(value) => return Ok((Some((value, self.position.clone())), remarks.duplicate_keys)),
            Err(error) => error,
        };
        let lines_before = self.text().split_inclusive('\n').take(error.line().saturating_sub(1));
        let line_start: usize = lines_before.map(str::len).sum();
        let offset = self.text().floor_char_boundary(line_start + error.column().saturating_sub(1));
        let column = self.text().get(line_start..offset).map_or(0, |before| before.chars().count());
        let marker = granit_parser::Marker::new(0, error.line(), column).with_byte_offset(Some(offset));
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        let error = match remarks.too_deep {
            true => too_deep(),
            false => Error::new(format!("not valid JSON: {cause}")).with_remedy("check the commas and brackets here"),
        };
        Err(self.explain(error, self.place(Span::empty(marker))))
    }

    fn explain(&self, error: Error, position: Position) -> Error {
        let is_action =
            |line: &str| line.split_once("{{").is_some_and(|(before, _)| !before.contains(['"', '\'', '#']));
        let near = self.text().lines().take(position.line - self.position.line + 1).collect::<Vec<_>>();
        let error = match near.iter().rev().take(3).any(|line| is_action(line)) && !error.is_past_limit() {
            true => Error::new("this looks like a Helm template: `{{ ... }}` is not YAML")
                .with_remedy("render it first, for example with `helm template --include-crds`"),
            false => error,
        };
        error.in_file(self.source.name(), Some(position))
    }

    /// From a span of this part to a position in the file.
    fn place(&self, span: Span) -> Position {
        let (line, base) = (span.start.line().saturating_sub(1), self.position.bytes.start);
        let bytes = span.byte_range().unwrap_or_default();
        Position {
            line: self.position.line + line,
            column: span.start.col() + if line == 0 { self.position.column } else { 1 },
            bytes: base + bytes.start..base + bytes.end.max(bytes.start),
        }
    }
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

    /// Where the value at `path` stands. For a missing value, where the key of its nearest parent does.
    pub fn locate(&self, path: &FieldPath) -> Position {
        self.find(path, |found| found.key.filter(|_| !found.exact).unwrap_or(found.value))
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
            kind.origin = Some(Origin { file: self.source().name().to_owned(), line: self.position.line });
        }
        Ok(kinds)
    }

    fn find(&self, path: &FieldPath, choose: impl Fn(Found) -> Span) -> Position {
        let Located { part, positions } = &*self.part;
        match positions.get_or_init(|| Some(yaml::parse(part.text()).ok()?.root?.0)) {
            Some(positions) => part.place(choose(positions.find(self.prefix.steps().iter().chain(path.steps())))),
            // Some JSON is not YAML, such as a key of over 1024 characters.
            None => self.position.clone(),
        }
    }

    fn flatten(mut self, documents: &mut Vec<Document>) {
        let item_kind = self.value["kind"].as_str().and_then(|kind| kind.strip_suffix("List")).map(str::to_owned);
        let (item_kind, items) = match (item_kind, self.value.get_mut("items")) {
            (Some(kind), Some(Value::Array(items))) => (kind, std::mem::take(items)),
            (Some(_), Some(Value::Null)) => return,
            _ => return documents.push(self),
        };
        let mut duplicate_keys = vec![Vec::new(); items.len()];
        for path in &self.duplicate_keys {
            if let [Step::Key(key), Step::Index(index), rest @ ..] = path.steps()
                && let Some(keys) = duplicate_keys.get_mut(*index).filter(|_| key == "items")
            {
                keys.push(rest.iter().cloned().collect());
            }
        }
        for (index, (mut value, duplicate_keys)) in items.into_iter().zip(duplicate_keys).enumerate() {
            // The server leaves the kind off the items of a typed list.
            if let Some(item) = value.as_object_mut().filter(|item| !item_kind.is_empty() && !item.contains_key("kind"))
            {
                item.insert("kind".to_owned(), item_kind.as_str().into());
                item.entry("apiVersion").or_insert_with(|| self.value["apiVersion"].clone());
            }
            let position = self.locate(&FieldPath::default().join("items").join(index));
            let prefix = self.prefix.join("items").join(index);
            Document { value, part: self.part.clone(), prefix, position, duplicate_keys }.flatten(documents);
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
