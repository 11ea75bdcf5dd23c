//! The parts of a variable that some programs can observe.

use serde_json::Value as Json;

use crate::syntax::{Access, Field, Fold, Loop, Mode, Node, Selector, Tree};
use crate::value::Value;

/// A longer key would rarely be met again, and takes as long to write as most rules take to run.
pub(super) const MAX_KEY_BYTES: usize = 512;

/// A tree of places, of which the first is the variable itself.
///
/// A program that reaches a place sees all of a scalar there, the length of a list, and that a
/// mapping is one. It sees more only as the place says.
#[derive(Debug)]
pub(super) struct Footprint(Vec<Place>);

#[derive(Debug, Default)]
struct Place {
    /// All that is inside it may be read.
    is_whole: bool,
    /// Its size is read.
    is_counted: bool,
    /// Where all of its items stand, if any is read.
    items: Option<usize>,
    fields: Vec<SelectedField>,
}

#[derive(Debug)]
struct SelectedField {
    written: String,
    /// The other name that it may stand for.
    unescaped: Option<String>,
    place: usize,
}

impl Footprint {
    pub(super) fn new<'a>(trees: impl Iterator<Item = &'a Tree>, variable: &str) -> Self {
        let mut places = vec![Place::default()];
        for tree in trees {
            let mut tracer = Tracer {
                places: &mut places,
                variable: tree.variables.iter().position(|name| name == variable),
                locals: Vec::new(),
            };
            tracer.read_whole(&tree.root);
        }
        Self(places)
    }

    /// Appends bytes that are equal for two values only if the programs cannot tell them apart.
    /// `None` if they would be too many.
    pub(super) fn write_key(&self, value: &Json, key: &mut Vec<u8>) -> Option<()> {
        self.write(value, 0, key)
    }

    fn write(&self, value: &Json, place: usize, key: &mut Vec<u8>) -> Option<()> {
        let place = &self.0[place];
        match value {
            _ if place.is_whole => write_whole(value, key),
            Json::Array(items) => {
                write_length(b'[', items.len(), key)?;
                if let Some(place) = place.items {
                    for item in items {
                        self.write(item, place, key)?;
                    }
                }
                Some(())
            }
            // Defaults add to a mapping's size, so its names are part of that.
            Json::Object(fields) if place.items.is_none() && !place.is_counted => {
                put(*b"(", key)?;
                for field in &place.fields {
                    for name in [&field.written].into_iter().chain(&field.unescaped) {
                        match crate::value::find(fields, name) {
                            Some(value) => self.write(value, field.place, key)?,
                            None => put(*b"-", key)?,
                        }
                    }
                }
                Some(())
            }
            _ => write_whole(value, key),
        }
    }
}

fn write_whole(value: &Json, key: &mut Vec<u8>) -> Option<()> {
    match value {
        Json::Null => put(*b"n", key),
        Json::Bool(flag) => put([b'b', u8::from(*flag)], key),
        Json::Number(number) => {
            let (tag, bits) = match (number.as_u64(), number.as_i64()) {
                (Some(unsigned), _) => (b'u', unsigned),
                (_, Some(negative)) => (b'i', negative.unsigned_abs()),
                _ => (b'f', number.as_f64()?.to_bits()),
            };
            put([tag], key)?;
            put(bits.to_le_bytes(), key)
        }
        Json::String(text) => write_text(text, key),
        Json::Array(items) => {
            write_length(b'[', items.len(), key)?;
            items.iter().try_for_each(|item| write_whole(item, key))
        }
        Json::Object(fields) => {
            write_length(b'{', fields.len(), key)?;
            for (name, value) in fields {
                write_text(name, key)?;
                write_whole(value, key)?;
            }
            Some(())
        }
    }
}

fn write_text(text: &str, key: &mut Vec<u8>) -> Option<()> {
    write_length(b'"', text.len(), key)?;
    (key.len() + text.len() <= MAX_KEY_BYTES).then(|| key.extend_from_slice(text.as_bytes()))
}

fn write_length(tag: u8, length: usize, key: &mut Vec<u8>) -> Option<()> {
    let [low, high] = u16::try_from(length).ok()?.to_le_bytes();
    put([tag, low, high], key)
}

fn put<const N: usize>(bytes: [u8; N], key: &mut Vec<u8>) -> Option<()> {
    (key.len() + N <= MAX_KEY_BYTES).then(|| key.extend_from_slice(&bytes))
}

/// Follows a variable through one program. Whatever it has no rule for reads its operands whole.
struct Tracer<'a> {
    places: &'a mut Vec<Place>,
    /// Its index among the program's variables.
    variable: Option<usize>,
    /// The place of each macro's variable that has one, innermost last.
    locals: Vec<Option<usize>>,
}

impl Tracer<'_> {
    fn read_whole(&mut self, node: &Node) {
        if let Some(place) = self.trace(node) {
            self.places[place].is_whole = true;
        }
    }

    /// Notes what a node reads, and gives the place that it evaluates to, if it does.
    fn trace(&mut self, node: &Node) -> Option<usize> {
        match node {
            Node::Variable(index) => return (self.variable == Some(*index)).then_some(0),
            Node::Local(distance) => return *self.locals.iter().nth_back(*distance)?,
            Node::Access(access) => return self.access(access),
            Node::Call(call) if call.callee.name == "size" => {
                for argument in &call.arguments {
                    self.count(argument);
                }
            }
            Node::Loop(plan) => self.comprehension(plan, true),
            Node::Bind(_, operands) => {
                self.read_whole(&operands[0]);
                self.locals.push(None);
                self.read_whole(&operands[1]);
                self.locals.pop();
            }
            _ => {
                for child in node.children() {
                    self.read_whole(child);
                }
            }
        }
        None
    }

    fn access(&mut self, access: &Access) -> Option<usize> {
        let place = match &access.selector {
            Selector::Field(field) => {
                let parent = self.trace(&access.operand)?;
                self.field(parent, field)
            }
            Selector::Index(Node::Constant(Value::Int(_))) => {
                let parent = self.trace(&access.operand)?;
                self.items(parent)
            }
            Selector::Index(index) => {
                self.read_whole(&access.operand);
                self.read_whole(index);
                return None;
            }
        };
        (access.mode != Mode::Presence).then_some(place)
    }

    fn count(&mut self, node: &Node) {
        match node {
            // The size of a filtered list does not depend on what its items hold.
            Node::Loop(plan) if plan.fold == Fold::List => self.comprehension(plan, false),
            _ => {
                if let Some(place) = self.trace(node) {
                    self.places[place].is_counted = true;
                }
            }
        }
    }

    fn comprehension(&mut self, plan: &Loop, reads_results: bool) {
        let range = self.trace(&plan.range);
        if let (Fold::SortBy, Some(range)) = (plan.fold, range) {
            self.places[range].is_whole = true;
        }
        let outer = self.locals.len();
        if plan.pairs {
            self.locals.push(None);
        }
        let item = range.map(|range| self.items(range));
        self.locals.push(item);
        if let Some(filter) = &plan.filter {
            self.read_whole(filter);
        }
        if reads_results {
            self.read_whole(&plan.body);
        } else {
            self.trace(&plan.body);
        }
        self.locals.truncate(outer);
    }

    fn items(&mut self, parent: usize) -> usize {
        let place = self.places[parent].items.unwrap_or_else(|| self.add());
        self.places[parent].items = Some(place);
        place
    }

    fn field(&mut self, parent: usize, field: &Field) -> usize {
        let mut known = self.places[parent].fields.iter();
        if let Some(known) = known.find(|known| known.written == field.written) {
            return known.place;
        }
        let place = self.add();
        let unescaped = field.unescaped.clone();
        self.places[parent].fields.push(SelectedField {
            written: field.written.clone(),
            unescaped: unescaped.filter(|name| *name != field.written),
            place,
        });
        place
    }

    fn add(&mut self) -> usize {
        self.places.push(Place::default());
        self.places.len() - 1
    }
}
