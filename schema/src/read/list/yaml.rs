//! The outline of a `List` in YAML. Only a parser can tell where an item ends, since a line inside
//! quotes or brackets may look like the start of the next.

use std::collections::HashSet;
use std::ops::Range;

use libyaml_safer::{EventData, ScalarStyle, SequenceStyle};
use serde_json::Value;

use super::{Outline, narrow};
use crate::limits::MAX_DEPTH;
use crate::read::events::{Events, Failure, Span};
use crate::read::scalar::Scalar;
use crate::read::yaml::parse;

/// # Errors
/// The document's items are not valid YAML. It is better to say so now than to build all that
/// stands before the mistake.
pub(in crate::read) fn outline(text: &str) -> Result<Option<Outline>, Failure> {
    let mut scan = Scan {
        text,
        events: Events::new(text),
        failure: None,
    };
    let outline = scan.document();
    match scan.failure {
        Some(failure) => Err(failure),
        None => Ok(outline.filter(|outline| is_sound_around_items(text, outline))),
    }
}

/// Whether the reader accepts the list's own fields. If not, the parse of the whole says why.
fn is_sound_around_items(text: &str, outline: &Outline) -> bool {
    let without_items = || {
        let items = outline.items.as_ref()?;
        let before = text.get(..items.first()?.start as usize)?;
        let after = text.get(items.last()?.end as usize..)?;
        let stand_in = if outline.has_dashes { "" } else { "{}" };
        Some([before, stand_in, after].concat())
    };
    without_items().is_some_and(|rest| parse::<Value>(&rest).is_ok())
}

struct Scan<'a> {
    text: &'a str,
    events: Events<'a>,
    failure: Option<Failure>,
}

impl Scan<'_> {
    fn next(&mut self) -> Option<(EventData, Span)> {
        match self.events.next() {
            Ok(event) => Some(event),
            Err(failure) => {
                self.failure = Some(failure);
                None
            }
        }
    }

    /// An event outside the items, where it is left to the parse of the whole to judge a mistake.
    fn next_outside(&mut self) -> Option<EventData> {
        Some(self.events.next().ok()?.0)
    }

    fn document(&mut self) -> Option<Outline> {
        let mut outline = Outline::default();
        loop {
            match self.next_outside()? {
                EventData::StreamStart { .. } | EventData::DocumentStart { .. } => {}
                EventData::MappingStart { .. } => break,
                _ => return None,
            }
        }
        loop {
            let key = match self.next_outside()? {
                EventData::MappingEnd => break,
                event => text_of(event)?,
            };
            match key.as_str() {
                key if !outline.expects(key) => return None,
                "items" => self.items(&mut outline)?,
                "metadata" => {
                    let first = self.next()?;
                    self.skip_value(first)?;
                    outline.has_metadata = true;
                }
                key => outline.set_type(key, text_of(self.next_outside()?)?)?,
            }
        }
        let (_document_end, after) = (self.next_outside()?, self.next_outside()?);
        matches!(after, EventData::StreamEnd).then_some(outline)
    }

    fn items(&mut self, outline: &mut Outline) -> Option<()> {
        let (EventData::SequenceStart { style, .. }, list) = self.next()? else {
            return None;
        };
        outline.has_dashes = style != SequenceStyle::Flow;
        let mut items: Vec<Range<u32>> = Vec::new();
        loop {
            let (event, span) = self.next()?;
            if let EventData::SequenceEnd = event {
                if outline.has_dashes {
                    let before = self.text.get(..span.start)?;
                    items.last_mut()?.end = without_indentation(before).try_into().ok()?;
                }
                outline.items = Some(items);
                return Some(());
            }
            let EventData::MappingStart { .. } = event else {
                return None;
            };
            let end = self.skip_value((event, span))?;
            if !outline.has_dashes {
                // A lone pair, as in `[a: b]`, has no braces.
                if !self.text.get(span.start..span.end)?.ends_with('{') {
                    return None;
                }
                items.push(narrow(span.start..end.end)?);
                continue;
            }
            // An item has all lines from its dash to the next.
            let item = narrow(self.dash_line(span.start, list.column)?..end.end)?;
            if let Some(previous) = items.last_mut() {
                if item.start <= previous.start {
                    return None;
                }
                previous.end = item.start;
            }
            items.push(item);
        }
    }

    /// The start of the line with the dash of the item at `offset`. Only comments lie between them.
    fn dash_line(&self, offset: usize, column: usize) -> Option<usize> {
        let mut start = offset;
        for line in self.text.get(..offset)?.split_inclusive('\n').rev() {
            start -= line.len();
            let content = line.trim_start_matches(' ');
            if content.starts_with('-') {
                return (line.len() - content.len() == column).then_some(start);
            }
        }
        None
    }

    /// Passes a value, and gives the span of its last event. `None` if it has an alias of something
    /// outside it.
    fn skip_value(&mut self, (mut event, mut span): (EventData, Span)) -> Option<Span> {
        let (mut depth, mut anchors) = (0_usize, HashSet::new());
        loop {
            match event {
                EventData::Alias { anchor } if !anchors.contains(&anchor) => return None,
                EventData::Scalar { anchor, .. } => anchors.extend(anchor),
                EventData::MappingStart { anchor, .. }
                | EventData::SequenceStart { anchor, .. } => {
                    anchors.extend(anchor);
                    depth += 1;
                }
                EventData::MappingEnd | EventData::SequenceEnd => depth = depth.checked_sub(1)?,
                _ => {}
            }
            if depth == 0 {
                return Some(span);
            }
            if depth > MAX_DEPTH {
                return None;
            }
            (event, span) = self.next()?;
        }
    }
}

/// The text of a scalar that is a string.
fn text_of(event: EventData) -> Option<String> {
    let EventData::Scalar {
        value,
        style,
        tag: None,
        ..
    } = event
    else {
        return None;
    };
    match Scalar::read(value, style == ScalarStyle::Plain, None) {
        Ok(Scalar::Text(text)) => Some(text),
        _ => None,
    }
}

/// The length of a text without the indentation of a line that it ends in.
fn without_indentation(text: &str) -> usize {
    match text.trim_end_matches(' ') {
        lines if lines.ends_with('\n') => lines.len(),
        _ => text.len(),
    }
}

/// Where the item starts in a text that starts with the line of its dash.
pub(in crate::read) fn item_span(text: &str) -> Span {
    let after_dash = text.trim_start().strip_prefix('-').unwrap_or(text);
    let mut rest = after_dash.trim_ascii_start();
    while rest.starts_with('#') {
        let (_, next_line) = rest.split_once('\n').unwrap_or_default();
        rest = next_line.trim_ascii_start();
    }
    Span {
        end: text.len(),
        ..Span::at(text, text.len() - rest.len())
    }
}
