//! Finds who wrote one field of a rendered object.

use crdsmith_schema::{FieldPath, Step, try_value_at, value_at};
use serde_json::Value;

use super::marks::{Part, Site};
use super::origin::Object;
use super::search::Search;
use super::templates::{Span, Templates, scalar_text};
use crate::chart::template::Action;
use crate::{Aim, Origin, Place};

pub(super) struct Field<'a> {
    pub(super) object: &'a Object,
    /// The object has a value there.
    pub(super) path: &'a [Step],
}

/// The part of a template that a field came out of.
struct Writer<'a> {
    site: Site,
    /// The actions that led to it, outermost first.
    callers: &'a [Site],
    stand: Stand,
    /// The field's line in the output.
    rendered: &'a str,
}

/// Where a field stands in relation to its writer.
enum Stand {
    /// It starts the line.
    First,
    /// Further along the line.
    Along,
    /// On a line that has no mark, and that the template has word for word here.
    Written(Span),
    /// On another line that has no mark.
    Below,
}

impl<'a> Field<'a> {
    pub(super) fn place(&self, aim: Aim) -> Option<Place> {
        match self.writer(aim) {
            Some(writer) => self.follow(&writer, aim),
            None => {
                let member = self.object.used.member;
                let whole = (member, 0..usize::MAX);
                let actions = Vec::from_iter(self.templates().actions(&whole));
                let mut within = self.templates().called_by(&actions);
                within.insert(0, whole);
                self.guess(&within, &[], aim)
                    .or_else(|| self.in_values(&self.search(&actions, &[]), aim))
            }
        }
    }

    /// The key of a list or a mapping: the one among the values, if all of it came from there.
    pub(super) fn whole(&self) -> Option<Place> {
        let in_values = self.writer(Aim::Value).and_then(|writer| {
            let actions = self.printers(&writer)?;
            let path = self.search(&actions, writer.callers).value()?;
            self.object.trace.values().place(&path, Aim::Key)
        });
        in_values.or_else(|| self.place(Aim::Key))
    }

    /// The value that a line was to print as a word, if that is blank, a list or a mapping. For
    /// one that is missing, the mapping that lacks it.
    pub(super) fn unprintable(&self) -> Option<Place> {
        let writer = self.writer(Aim::Value)?;
        let actions = self.printers(&writer)?;
        if !self.is_one_action(&writer, &actions) || actions[0].prints_block {
            return None;
        }
        let values = self.object.trace.values();
        let search = self.search(&actions, writer.callers);
        let path = match self.value() {
            Value::Null => search.blank(self.templates())?,
            _ => search.value()?,
        };
        values.place(&path, Aim::Key)
    }

    fn templates(&self) -> &'a Templates {
        self.object.trace.templates()
    }

    fn value(&self) -> &'a Value {
        value_at(self.object.value(), self.path)
    }

    fn writer(&self, aim: Aim) -> Option<Writer<'a>> {
        let Object { trace, name, .. } = self.object;
        let marked = trace.marked(name)?;
        let twin = marked.document(self.object.index)?;
        // The second render may differ, by its marks or by chance.
        try_value_at(&twin.value, self.path)?;
        if twin.value["kind"] != self.object.value()["kind"] {
            return None;
        }
        let position = Origin::place(twin, &FieldPath::from(self.path), aim).position;
        let line = marked.lines.number(position.bytes.start);
        let mark = marked.marks_until(line).last()?;
        let (site, callers) = mark.sites.split_last()?;
        if mark.offset < twin.position().bytes.start {
            return None;
        }
        let stand = if marked.lines.number(mark.offset) < line {
            let written = trace.unmarked_line(marked, mark, line);
            written.map_or(Stand::Below, Stand::Written)
        } else if position.bytes.start <= mark.offset {
            Stand::First
        } else {
            Stand::Along
        };
        Some(Writer {
            site: *site,
            callers,
            stand,
            rendered: marked.lines.text().get(marked.lines.line(line))?,
        })
    }

    /// The actions that may have printed the field.
    fn printers(&self, writer: &Writer) -> Option<Vec<&'a Action>> {
        let trace = &self.object.trace;
        let (member, mut bytes) = match writer.stand {
            Stand::Written(_) => return Some(Vec::new()),
            Stand::Below => trace.stretch(writer.site)?,
            Stand::First | Stand::Along => trace.span(writer.site)?,
        };
        if let Part::Line(index) = writer.site.part {
            let file = self.templates().files.get(&member)?;
            match (&writer.stand, &file.template.lines[index].key) {
                (Stand::First, Some(key)) => bytes = key.clone(),
                // An action on the next line may trim the line break before it.
                (Stand::Along, _) if file.value(index).is_empty() => {
                    bytes = trace.stretch(writer.site)?.1;
                }
                (Stand::Along, _) => bytes = file.value(index),
                _ => {}
            }
        }
        let actions = self.templates().actions(&(member, bytes)).iter();
        Some(actions.filter(|action| action.prints).collect())
    }

    fn follow(&self, writer: &Writer, aim: Aim) -> Option<Place> {
        let actions = self.printers(writer)?;
        let is_below = matches!(writer.stand, Stand::Below);
        let is_in_block = matches!(writer.site.part, Part::Action(_))
            || (is_below && actions.iter().any(|action| action.prints_block));
        let further = if actions.is_empty() {
            None
        } else if is_in_block {
            self.follow_block(writer, &actions, aim)
        } else {
            self.follow_word(writer, &actions, aim)
        };
        further.or_else(|| {
            self.object
                .trace
                .place(self.narrow(writer, aim)?, writer.callers)
        })
    }

    /// For a field among the lines that an action printed.
    fn follow_block(&self, writer: &Writer, actions: &[&'a Action], aim: Aim) -> Option<Place> {
        let called = self.templates().called_by(actions);
        let callers = [writer.callers, &[writer.site]].concat();
        let search = self.search(actions, writer.callers);
        if !search.is_copied()
            && let Some(place) = self.guess(&called, &callers, aim)
        {
            return Some(place);
        }
        let in_values = self.in_values(&search, aim);
        if let Some(place) = in_values.or_else(|| search.line_of_text(writer.rendered)) {
            return Some(place);
        }
        (1..=self.path.len()).rev().find_map(|length| {
            let (object, path) = (self.object, &self.path[..length]);
            Field { object, path }.guess(&called, &callers, Aim::Key)
        })
    }

    /// For a key or a value that actions printed within a line.
    fn follow_word(&self, writer: &Writer, actions: &[&'a Action], aim: Aim) -> Option<Place> {
        let (trace, templates) = (&self.object.trace, self.templates());
        let search = self.search(actions, writer.callers);
        let in_values = self.in_values(&search, aim);
        if in_values.is_some() || aim == Aim::Key {
            return in_values;
        }
        if self.is_one_action(writer, actions)
            && let Some(path) = search.converted()
        {
            return trace.values().place(&path, aim);
        }
        let word = scalar_text(self.value())?;
        let called = templates.called_by(actions);
        let span = called
            .iter()
            .find_map(|it| templates.find_word(it, &word))?;
        trace.place(span, &[writer.callers, &[writer.site]].concat())
    }

    /// Follows the line that looks most like the field.
    fn guess(&self, within: &[Span], callers: &[Site], aim: Aim) -> Option<Place> {
        let object = self.object.value();
        let (member, line) = self.templates().likeliest_line(within, object, self.path)?;
        let is_value = aim == Aim::Value && matches!(self.path.last(), Some(Step::Key(_)));
        let writer = Writer {
            site: Site {
                member,
                part: Part::Line(line),
            },
            callers,
            stand: if is_value { Stand::Along } else { Stand::First },
            rendered: "",
        };
        self.follow(&writer, aim)
    }

    fn search(&self, actions: &[&'a Action], callers: &[Site]) -> Search<'a> {
        let (trace, templates) = (&self.object.trace, self.templates());
        let callers = callers.iter().rev().filter_map(|site| trace.span(*site));
        let others = callers.chain(templates.called_by(actions));
        let others = others.flat_map(|span| templates.actions(&span));
        Search {
            values: trace.values(),
            scope: &self.object.used.scope,
            object: self.object.value(),
            digests: self.object.digests(),
            path: self.path,
            near: actions.iter().flat_map(|action| &action.reads).collect(),
            far: others.flat_map(|action| &action.reads).collect(),
        }
    }

    fn in_values(&self, search: &Search, aim: Aim) -> Option<Place> {
        let values = self.object.trace.values();
        match aim {
            Aim::Key => values.place(&search.key()?, aim),
            Aim::Value => match search.value() {
                Some(path) => values.place(&path, aim),
                None => values.place(&search.key_as_value()?, Aim::Key),
            },
        }
    }

    /// Whether the line's value is one action that adds no text of its own.
    fn is_one_action(&self, writer: &Writer, actions: &[&Action]) -> bool {
        let file = self.templates().files.get(&writer.site.member);
        let (Some(file), Part::Line(line), [action]) = (file, writer.site.part, actions) else {
            return false;
        };
        file.text(&file.value(line)).trim_matches(['"', '\'']) == file.text(&action.bytes)
            && action.texts(file.lines.text()).is_empty()
    }

    /// The bytes of its writer that stand for the field.
    fn narrow(&self, writer: &Writer, aim: Aim) -> Option<Span> {
        let member = writer.site.member;
        let file = self.templates().files.get(&member)?;
        let whole = match (&writer.stand, writer.site.part) {
            (Stand::Written(span), _) => span.clone(),
            (Stand::Below, Part::Line(_)) => {
                let printers = self.printers(writer)?;
                let block = printers.iter().find(|action| action.prints_block);
                match block.or(printers.last()) {
                    Some(action) => (member, action.bytes.clone()),
                    None => self.object.trace.span(writer.site)?,
                }
            }
            (Stand::First, Part::Line(index)) => {
                let line = &file.template.lines[index];
                return Some((member, line.key.clone().unwrap_or(line.bytes.clone())));
            }
            (Stand::Along, Part::Line(index)) if !file.value(index).is_empty() => {
                (member, file.value(index))
            }
            _ => self.object.trace.span(writer.site)?,
        };
        let word = match (aim, self.path.last()) {
            (Aim::Key, Some(Step::Key(key))) => key.clone(),
            _ => scalar_text(self.value()).unwrap_or_default(),
        };
        Some(self.templates().find_word(&whole, &word).unwrap_or(whole))
    }
}
