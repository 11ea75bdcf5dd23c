//! Builds one YAML document from the parser's events: anchors, merge keys and limits.

use std::collections::HashMap;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, Span};
use serde_json::{Map, Value};

use super::scalar::{Scalar, key_text};
use crate::limits::{MAX_DEPTH, alias_budget, too_deep};
use crate::{Error, FieldPath, Step};

/// What the events build: values on the first read, and positions when somebody asks for one.
pub(super) trait Tree: Clone {
    type Entries: Default;

    fn scalar(value: Value, span: Span) -> Self;
    fn list(items: Vec<Self>, span: Span) -> Self;
    fn mapping(entries: Self::Entries, span: Span) -> Self;
    fn contains(entries: &Self::Entries, key: &str) -> bool;
    fn insert(entries: &mut Self::Entries, key: String, key_span: Span, value: Self);
    /// Merges a mapping or a list of mappings; false for anything else.
    fn merge_into(self, entries: &mut Self::Entries) -> bool;
}

impl Tree for Value {
    type Entries = Map<String, Value>;

    fn scalar(value: Value, _: Span) -> Self {
        value
    }

    fn list(items: Vec<Self>, _: Span) -> Self {
        Self::Array(items)
    }

    fn mapping(entries: Self::Entries, _: Span) -> Self {
        Self::Object(entries)
    }

    fn contains(entries: &Self::Entries, key: &str) -> bool {
        entries.contains_key(key)
    }

    fn insert(entries: &mut Self::Entries, key: String, _: Span, value: Self) {
        entries.insert(key, value);
    }

    fn merge_into(self, entries: &mut Self::Entries) -> bool {
        match self {
            Self::Object(merged) => entries.extend(merged),
            // The first mapping of a list wins, so it goes in last.
            Self::Array(all) => return all.into_iter().rev().all(|one| one.is_object() && one.merge_into(entries)),
            _ => return false,
        }
        true
    }
}

pub(super) struct Parsed<T> {
    /// `None` for a document of only comments.
    pub(super) root: Option<(T, Span)>,
    pub(super) duplicate_keys: Vec<FieldPath>,
}

pub(super) type Failure = (Error, Box<Span>);

pub(super) fn parse<T: Tree>(text: &str) -> Result<Parsed<T>, Failure> {
    let mut builder = Builder {
        open: Vec::new(),
        anchors: HashMap::new(),
        budget: alias_budget(text.len()),
        parsed: Parsed { root: None, duplicate_keys: Vec::new() },
    };
    let options = granit_parser::options! { disallow_directives: true };
    for event in Parser::new_from_str_with_options(text, options) {
        let (event, span) = event.map_err(syntax_error)?;
        builder.take(event, span)?;
    }
    Ok(builder.parsed)
}

fn syntax_error(error: ScanError) -> Failure {
    let explained = match error.kind() {
        ErrorKind::RecursionLimitExceeded => too_deep(),
        ErrorKind::DirectiveDisallowed => Error::new("kubectl takes no `%` directive").with_remedy("remove this line"),
        ErrorKind::UnknownAnchor => Error::new("this alias has no anchor before it in the same document")
            .with_remedy("define the anchor above, or quote a value that starts with `*`"),
        _ => Error::new(format!("not valid YAML or JSON: {}", error.info()))
            .with_remedy("check the indentation (spaces, never tabs), quotes and brackets here"),
    };
    (explained, Box::new(Span::empty(*error.marker())))
}

/// A finished node, with what a copy of it would cost.
#[derive(Clone)]
struct Node<T> {
    tree: T,
    /// Kept for anchored scalars, which an alias may use as a key.
    scalar: Option<Value>,
    bytes: usize,
    height: usize,
}

const SCALAR_BYTES: usize = 64;
const MAPPING_BYTES: usize = 640;

enum Key {
    Named(String, Span),
    Merge,
}

enum Content<T: Tree> {
    List(Vec<T>),
    Mapping { entries: T::Entries, key: Option<Key>, merged: bool },
}

struct Open<T: Tree> {
    content: Content<T>,
    span: Span,
    anchor: usize,
    bytes: usize,
    height: usize,
}

struct Builder<T: Tree> {
    open: Vec<Open<T>>,
    anchors: HashMap<usize, Node<T>>,
    budget: usize,
    parsed: Parsed<T>,
}

impl<T: Tree> Builder<T> {
    fn take(&mut self, event: Event<'_>, span: Span) -> Result<(), Failure> {
        let here = |error| (error, Box::new(span));
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let plain = matches!(style, ScalarStyle::Plain { .. });
                if plain && tag.is_none() && value == "<<" && self.expects_key() {
                    self.set_key(Key::Merge);
                    return Ok(());
                }
                let bytes = SCALAR_BYTES + value.len();
                let tag = tag.as_deref().map(|tag| tag.core_suffix().or_else(|| is_binary(tag)).unwrap_or("str"));
                let value = Scalar::read(value.into_owned(), plain, tag).and_then(Scalar::into_value).map_err(here)?;
                if anchor_id != 0 {
                    let node =
                        Node { tree: T::scalar(value.clone(), span), scalar: Some(value.clone()), bytes, height: 0 };
                    self.anchors.insert(anchor_id, node);
                }
                self.add_scalar(value, bytes, span).map_err(here)
            }
            Event::Alias { anchor_id, .. } => self.add_alias(anchor_id, span).map_err(here),
            Event::SequenceStart { anchor_id, .. } => {
                self.start(Content::List(Vec::new()), anchor_id, span).map_err(here)
            }
            Event::MappingStart { anchor_id, .. } => {
                let content = Content::Mapping { entries: T::Entries::default(), key: None, merged: false };
                self.start(content, anchor_id, span).map_err(here)
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(span).map_err(here),
            _ => Ok(()),
        }
    }

    fn expects_key(&self) -> bool {
        matches!(self.open.last(), Some(Open { content: Content::Mapping { key: None, .. }, .. }))
    }

    fn set_key(&mut self, found: Key) {
        if let Some(Open { content: Content::Mapping { key, .. }, bytes, .. }) = self.open.last_mut() {
            if let Key::Named(name, _) = &found {
                *bytes += SCALAR_BYTES + name.len();
            }
            *key = Some(found);
        }
    }

    fn add_scalar(&mut self, value: Value, bytes: usize, span: Span) -> Result<(), Error> {
        if self.expects_key() {
            self.set_key(Key::Named(key_text(value)?, span));
            return Ok(());
        }
        if self.open.is_empty() && value.is_null() {
            return Ok(());
        }
        self.add(Node { tree: T::scalar(value, span), scalar: None, bytes, height: 0 }, span)
    }

    fn add_alias(&mut self, anchor: usize, span: Span) -> Result<(), Error> {
        let node = self.anchors.get(&anchor).ok_or_else(|| {
            Error::new("this alias stands inside the value that it names").with_remedy("write the value out")
        })?;
        if self.open.len() + node.height > MAX_DEPTH {
            return Err(too_deep());
        }
        charge(&mut self.budget, node.bytes)?;
        match node.clone() {
            Node { scalar: Some(value), bytes, .. } => self.add_scalar(value, bytes, span),
            _ if self.expects_key() => Err(collection_as_key()),
            node => self.add(node, span),
        }
    }

    fn start(&mut self, content: Content<T>, anchor: usize, span: Span) -> Result<(), Error> {
        if self.expects_key() {
            return Err(collection_as_key());
        }
        if self.open.len() >= MAX_DEPTH {
            return Err(too_deep());
        }
        let bytes = if matches!(content, Content::List(_)) { SCALAR_BYTES } else { MAPPING_BYTES };
        self.open.push(Open { content, span, anchor, bytes, height: 1 });
        Ok(())
    }

    fn end(&mut self, end: Span) -> Result<(), Error> {
        let Some(Open { content, span, anchor, bytes, height }) = self.open.pop() else { return Ok(()) };
        let span = Span::new(span.start, end.end);
        let tree = match content {
            Content::List(items) => T::list(items, span),
            Content::Mapping { entries, .. } => T::mapping(entries, span),
        };
        let node = Node { tree, scalar: None, bytes, height };
        if anchor != 0 {
            charge(&mut self.budget, bytes)?;
            self.anchors.insert(anchor, node.clone());
        }
        self.add(node, span)
    }

    fn add(&mut self, node: Node<T>, span: Span) -> Result<(), Error> {
        if let Some(Open {
            content: Content::Mapping { entries, key: Some(Key::Named(key, _)), merged: false }, ..
        }) = self.open.last()
            && T::contains(entries, key)
        {
            self.parsed.duplicate_keys.push(self.path());
        }
        let Some(parent) = self.open.last_mut() else {
            return match self.parsed.root.replace((node.tree, span)) {
                None => Ok(()),
                Some(_) => Err(Error::new("a second document ends here, which kubectl would silently pass over")
                    .with_remedy("start each document with a `---` line, and end lines with LF or CRLF")),
            };
        };
        parent.bytes += node.bytes;
        parent.height = parent.height.max(node.height + 1);
        match &mut parent.content {
            Content::List(items) => items.push(node.tree),
            Content::Mapping { entries, key, merged } => match key.take() {
                Some(Key::Named(key, key_span)) => T::insert(entries, key, key_span, node.tree),
                Some(Key::Merge) | None => {
                    *merged = true;
                    if !node.tree.merge_into(entries) {
                        return Err(
                            Error::new("`<<` takes a mapping or a list of mappings").with_remedy("quote the key")
                        );
                    }
                }
            },
        }
        Ok(())
    }

    fn path(&self) -> FieldPath {
        let step = |open: &Open<T>| match &open.content {
            Content::List(items) => Some(Step::Index(items.len())),
            Content::Mapping { key: Some(Key::Named(key, _)), .. } => Some(Step::Key(key.clone())),
            Content::Mapping { .. } => None,
        };
        self.open.iter().filter_map(step).collect()
    }
}

fn is_binary(tag: &granit_parser::Tag) -> Option<&'static str> {
    (tag.suffix_in_namespace("tag:yaml.org,2002:")? == "binary").then_some("binary")
}

fn charge(budget: &mut usize, bytes: usize) -> Result<(), Error> {
    *budget = budget.checked_sub(bytes).ok_or_else(|| {
        Error::new("anchors and aliases expand this document past the limit")
            .with_remedy("use fewer levels of aliases, or write the values out")
            .past_limit()
    })?;
    Ok(())
}

fn collection_as_key() -> Error {
    Error::new("a key is a list or a mapping").with_remedy("use text as the key")
}
