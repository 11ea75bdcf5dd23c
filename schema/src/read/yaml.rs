//! Builds one YAML document from the parser's events: anchors, merge keys and limits.

use std::collections::HashMap;

use libyaml_safer::{EventData, MappingStyle, ScalarStyle, SequenceStyle};
use serde_json::{Map, Value};

use super::document::IDENTITY_KEYS;
use super::events::{Events, Failure, Span};
use super::scalar::Scalar;
use crate::limits::{
    Ledger, MAPPING_BYTES, MAX_DEPTH, MAX_VALUE_BYTES, VALUE_BYTES, alias_budget, too_deep,
};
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
            Self::Array(all) => {
                return all
                    .into_iter()
                    .rev()
                    .all(|one| one.is_object() && one.merge_into(entries));
            }
            _ => return false,
        }
        true
    }
}

pub(super) struct Built<T> {
    /// `None` for a document of only comments.
    pub(super) root: Option<(T, Span)>,
    pub(super) ledger: Ledger,
    /// Where the text goes on after the document's end. kubectl does not look at it.
    pub(super) rest: Option<Span>,
}

pub(super) fn parse<T: Tree>(text: &str) -> Result<Built<T>, Failure> {
    let mut builder = Builder {
        events: Events::new(text),
        open: Vec::new(),
        anchors: HashMap::new(),
        alias_budget: alias_budget(text.len()),
        root: None,
        ledger: Ledger::new(MAX_VALUE_BYTES),
    };
    loop {
        match builder.events.next()? {
            (EventData::DocumentEnd { .. } | EventData::StreamEnd, _) => break,
            (event, span) => builder.take(event, span).map_err(|error| (error, span))?,
        }
    }
    let rest = match builder.events.next() {
        Ok((EventData::StreamEnd, _)) => None,
        Ok((_, span)) | Err((_, span)) => Some(span),
    };
    Ok(Built {
        root: builder.root,
        ledger: builder.ledger,
        rest,
    })
}

/// A finished value, with what a copy of it would cost.
#[derive(Clone)]
struct Node<T> {
    tree: T,
    bytes: usize,
    height: usize,
}

#[derive(Clone)]
enum Anchored<T> {
    /// An alias may use it as a key.
    Scalar(Scalar, usize),
    Collection(Node<T>),
    Unfinished,
}

enum Key {
    Named(String, Span),
    Merge,
}

enum Content<T: Tree> {
    List(Vec<T>),
    Mapping {
        entries: T::Entries,
        key: Option<Key>,
        merged: bool,
        /// Which of the [`IDENTITY_KEYS`] were written, rather than merged in.
        identity: [bool; IDENTITY_KEYS.len()],
    },
}

struct Open<T: Tree> {
    content: Content<T>,
    is_flow: bool,
    span: Span,
    anchor: Option<String>,
    bytes: usize,
    height: usize,
}

struct Builder<'a, T: Tree> {
    events: Events<'a>,
    open: Vec<Open<T>>,
    anchors: HashMap<String, Anchored<T>>,
    alias_budget: usize,
    root: Option<(T, Span)>,
    ledger: Ledger,
}

impl<T: Tree> Builder<'_, T> {
    fn take(&mut self, event: EventData, span: Span) -> Result<(), Error> {
        match event {
            EventData::Scalar {
                value,
                style,
                anchor,
                tag,
                ..
            } => {
                self.events.check_scalar(
                    &value,
                    style,
                    self.open.last().is_some_and(|open| open.is_flow),
                )?;
                let plain = style == ScalarStyle::Plain;
                let tag = tag
                    .as_deref()
                    .map(|tag| tag.strip_prefix("tag:yaml.org,2002:").unwrap_or("str"));
                if value == "<<" && tag.map_or(plain, |tag| tag == "merge") && self.expects_key() {
                    self.set_key(Key::Merge, 0);
                    return Ok(());
                }
                let bytes = VALUE_BYTES + value.len();
                self.ledger.charge(bytes)?;
                let scalar = Scalar::read(value, plain, tag)?;
                self.anchors
                    .extend(anchor.map(|name| (name, Anchored::Scalar(scalar.clone(), bytes))));
                self.add_scalar(scalar, bytes, span)
            }
            EventData::Alias { anchor } => self.add_alias(&anchor, span),
            EventData::SequenceStart { anchor, style, .. } => self.start(
                Content::List(Vec::new()),
                style == SequenceStyle::Flow,
                anchor,
                span,
            ),
            EventData::MappingStart { anchor, style, .. } => {
                let (entries, identity) = Default::default();
                let content = Content::Mapping {
                    entries,
                    key: None,
                    merged: false,
                    identity,
                };
                self.start(content, style == MappingStyle::Flow, anchor, span)
            }
            EventData::SequenceEnd | EventData::MappingEnd => self.end(span),
            _ => Ok(()),
        }
    }

    fn expects_key(&self) -> bool {
        matches!(
            self.open.last(),
            Some(Open {
                content: Content::Mapping { key: None, .. },
                ..
            })
        )
    }

    fn set_key(&mut self, found: Key, key_bytes: usize) {
        if let Some(Open {
            content: Content::Mapping { key, .. },
            bytes,
            ..
        }) = self.open.last_mut()
        {
            *bytes += key_bytes;
            *key = Some(found);
        }
    }

    fn add_scalar(&mut self, scalar: Scalar, bytes: usize, span: Span) -> Result<(), Error> {
        match scalar {
            _ if self.expects_key() => self.set_key(Key::Named(scalar.into_key()?, span), bytes),
            Scalar::Null if self.open.is_empty() => {}
            _ => self.add(
                Node {
                    tree: T::scalar(scalar.into_value()?, span),
                    bytes,
                    height: 0,
                },
                span,
            )?,
        }
        Ok(())
    }

    fn add_alias(&mut self, anchor: &str, span: Span) -> Result<(), Error> {
        match self.anchors.get(anchor).cloned() {
            None => Err(
                Error::new("this alias has no anchor before it in the same document")
                    .with_remedy("define the anchor above, or quote a value that starts with `*`"),
            ),
            Some(Anchored::Unfinished) => Err(Error::new(
                "this alias stands inside the value that it names",
            )
            .with_remedy("write the value out")),
            Some(Anchored::Scalar(scalar, bytes)) => {
                self.charge_copy(bytes)?;
                self.add_scalar(scalar, bytes, span)
            }
            Some(Anchored::Collection(_)) if self.expects_key() => Err(collection_as_key()),
            Some(Anchored::Collection(node)) if self.open.len() + node.height > MAX_DEPTH => {
                Err(too_deep())
            }
            Some(Anchored::Collection(node)) => {
                self.charge_copy(node.bytes)?;
                self.add(node, span)
            }
        }
    }

    fn start(
        &mut self,
        content: Content<T>,
        is_flow: bool,
        anchor: Option<String>,
        span: Span,
    ) -> Result<(), Error> {
        if self.expects_key() {
            return Err(collection_as_key());
        }
        if self.open.len() >= MAX_DEPTH {
            return Err(too_deep());
        }
        if is_items(&self.open) {
            self.ledger.start_list_item();
        }
        let bytes = if matches!(content, Content::List(_)) {
            VALUE_BYTES
        } else {
            MAPPING_BYTES
        };
        self.anchors
            .extend(anchor.clone().map(|name| (name, Anchored::Unfinished)));
        self.open.push(Open {
            content,
            is_flow,
            span,
            anchor,
            bytes,
            height: 1,
        });
        self.ledger.charge(bytes)
    }

    fn end(&mut self, end: Span) -> Result<(), Error> {
        let Some(Open {
            content,
            span,
            anchor,
            bytes,
            height,
            ..
        }) = self.open.pop()
        else {
            return Ok(());
        };
        let span = Span {
            end: end.end,
            ..span
        };
        let tree = match content {
            Content::List(items) => T::list(items, span),
            Content::Mapping { entries, .. } => T::mapping(entries, span),
        };
        let node = Node {
            tree,
            bytes,
            height,
        };
        // A value inside it may have taken over its anchor's name.
        if let Some(name) =
            anchor.filter(|name| matches!(self.anchors.get(name), Some(Anchored::Unfinished)))
        {
            self.charge_copy(bytes)?;
            self.anchors
                .insert(name, Anchored::Collection(node.clone()));
        }
        self.add(node, span)
    }

    /// Takes note of the key that awaits its value, and tells whether it was written before.
    fn repeats_key(&mut self) -> bool {
        let content = self.open.last_mut().map(|open| &mut open.content);
        let Some(Content::Mapping {
            entries,
            key: Some(Key::Named(key, _)),
            merged,
            identity,
        }) = content
        else {
            return false;
        };
        match IDENTITY_KEYS.iter().position(|name| name == key) {
            Some(index) => std::mem::replace(&mut identity[index], true),
            // To override a merged key is no mistake.
            None => !*merged && T::contains(entries, key),
        }
    }

    fn add(&mut self, node: Node<T>, span: Span) -> Result<(), Error> {
        if self.repeats_key() {
            let is_in_object = self
                .open
                .split_last()
                .is_some_and(|(_, outer)| outer.is_empty() || is_items(outer));
            self.ledger.repeat_key(is_in_object, || path(&self.open));
        }
        let Some(parent) = self.open.last_mut() else {
            self.root = Some((node.tree, span));
            return Ok(());
        };
        parent.bytes += node.bytes;
        parent.height = parent.height.max(node.height + 1);
        match &mut parent.content {
            Content::List(items) => items.push(node.tree),
            Content::Mapping {
                entries,
                key,
                merged,
                ..
            } => match key.take() {
                Some(Key::Named(key, key_span)) => T::insert(entries, key, key_span, node.tree),
                Some(Key::Merge) | None => {
                    *merged = true;
                    if !node.tree.merge_into(entries) {
                        return Err(Error::new("`<<` takes a mapping or a list of mappings")
                            .with_remedy("quote the key"));
                    }
                }
            },
        }
        Ok(())
    }

    fn charge_copy(&mut self, bytes: usize) -> Result<(), Error> {
        self.alias_budget = self.alias_budget.checked_sub(bytes).ok_or_else(|| {
            Error::new("anchors and aliases expand this document past the limit")
                .with_remedy("use fewer levels of aliases, or write the values out")
                .past_limit()
        })?;
        Ok(())
    }
}

/// Whether what is open is the `items` of a `List`.
fn is_items<T: Tree>(open: &[Open<T>]) -> bool {
    let [root, items] = open else { return false };
    matches!(&root.content, Content::Mapping { key: Some(Key::Named(key, _)), .. } if key == "items")
        && matches!(items.content, Content::List(_))
}

fn path<T: Tree>(open: &[Open<T>]) -> FieldPath {
    let step = |open: &Open<T>| match &open.content {
        Content::List(items) => Some(Step::Index(items.len())),
        Content::Mapping {
            key: Some(Key::Named(key, _)),
            ..
        } => Some(Step::Key(key.clone())),
        Content::Mapping { .. } => None,
    };
    open.iter().filter_map(step).collect()
}

fn collection_as_key() -> Error {
    Error::new("a key is a list or a mapping").with_remedy("use text as the key")
}
