//! Works out which values each action may use, through `with`, `range` and variables.

use std::collections::HashMap;
use std::ops::Range;

use crdsmith_schema::Step;

use super::actions::{Action, Word};

/// Each variable may stand for several values, and a few are enough to follow.
const MAX_CHOICES: usize = 16;

const MAX_KEYS: usize = 32;

/// What helm gives a template beside `.Values`.
const BUILT_IN: [&str; 5] = ["Release", "Chart", "Capabilities", "Template", "Files"];

/// A path into the values.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(in crate::chart) struct Read {
    /// Whether it starts at `.Values`. If not, it starts at what a named template was given.
    pub(in crate::chart) is_rooted: bool,
    /// `None` stands for any key or item.
    pub(in crate::chart) keys: Vec<Option<String>>,
}

impl Read {
    /// Whether the steps start with its keys.
    pub(in crate::chart) fn starts(&self, steps: &[Step]) -> bool {
        let fits =
            |(key, step): (&Option<String>, &Step)| key.is_none() || key.as_deref() == step.key();
        steps.len() >= self.keys.len() && self.keys.iter().zip(steps).all(fits)
    }

    fn join(mut self, key: Option<&str>) -> Option<Self> {
        match key {
            Some("Values") => {
                self.is_rooted = true;
                self.keys.clear();
            }
            Some(key) if BUILT_IN.contains(&key) => return None,
            _ if self.keys.len() >= MAX_KEYS => return None,
            _ => self.keys.push(key.map(str::to_owned)),
        }
        Some(self)
    }
}

/// What an expression may stand for.
#[derive(Clone, Default)]
struct Meaning {
    reads: Vec<Read>,
    calls: Vec<String>,
}

impl Meaning {
    fn unknown() -> Self {
        Self {
            reads: vec![Read::default()],
            calls: Vec::new(),
        }
    }

    fn join(&mut self, key: Option<&str>) {
        let reads = self.reads.drain(..).filter_map(|read| read.join(key));
        self.reads = reads.collect();
    }

    fn join_fields(&mut self, fields: &str) {
        for key in fields.split('.').filter(|key| !key.is_empty()) {
            self.join(Some(key));
        }
    }

    fn add(&mut self, other: Self) {
        add_new(&mut self.reads, other.reads);
        add_new(&mut self.calls, other.calls);
    }
}

fn add_new<T: PartialEq>(all: &mut Vec<T>, more: Vec<T>) {
    for one in more {
        if all.len() < MAX_CHOICES && !all.contains(&one) {
            all.push(one);
        }
    }
}

/// A block that awaits its `end`.
struct Block {
    outer_dot: Meaning,
    /// Its name and where it starts, if it is a `define`.
    definition: Option<(String, usize)>,
}

struct Scope<'a> {
    dot: Meaning,
    variables: HashMap<&'a str, Meaning>,
    open: Vec<Block>,
}

/// Fills in what each action reads and calls, and gives the named templates.
pub(super) fn resolve(text: &str, actions: &mut [Action]) -> Vec<(String, Range<usize>)> {
    let mut scope = Scope {
        dot: Meaning::unknown(),
        variables: HashMap::new(),
        open: Vec::new(),
    };
    let mut definitions = Vec::new();
    for action in actions {
        let words = action.words(text);
        let meaning = match &words[..] {
            [Word::Name("end")] => {
                if let Some(block) = scope.open.pop() {
                    scope.dot = block.outer_dot;
                    if let Some((name, start)) = block.definition {
                        definitions.push((name, start..action.bytes.end));
                    }
                }
                continue;
            }
            [Word::Name("define" | "block"), Word::Text(name), ..] => {
                let is_outermost = scope.open.is_empty();
                scope.enter(is_outermost.then(|| (name.to_string(), action.bytes.start)));
                scope.dot = Meaning::unknown();
                continue;
            }
            [Word::Name("else"), rest @ ..] => {
                if let Some(block) = scope.open.last() {
                    scope.dot = block.outer_dot.clone();
                }
                scope.run(rest)
            }
            [Word::Name("if" | "with" | "range"), ..] => {
                scope.enter(None);
                scope.run(&words)
            }
            _ => scope.run(&words),
        };
        action.reads = meaning.reads;
        action.calls = meaning.calls;
    }
    definitions
}

impl<'a> Scope<'a> {
    fn enter(&mut self, definition: Option<(String, usize)>) {
        self.open.push(Block {
            outer_dot: self.dot.clone(),
            definition,
        });
    }

    /// Follows one action, with its keyword and its variables.
    fn run(&mut self, words: &[Word<'a>]) -> Meaning {
        let assign = words.iter().position(|word| *word == Word::Assign);
        let (declared, pipeline) = words.split_at(assign.unwrap_or(0));
        let mut meaning = self.evaluate(pipeline);
        match words.first() {
            Some(Word::Name("range")) => {
                meaning.join(None);
                self.dot = meaning.clone();
            }
            Some(Word::Name("with")) => self.dot = meaning.clone(),
            _ => {}
        }
        for word in declared {
            if let Word::Field(name) = word {
                // A branch may or may not have run, so the older meaning stays as a second choice.
                let mut both = meaning.clone();
                both.add(self.variables.remove(name).unwrap_or_default());
                self.variables.insert(name, both);
            }
        }
        meaning
    }

    fn evaluate(&self, words: &[Word]) -> Meaning {
        let mut whole = Meaning::default();
        let mut last = Meaning::default();
        // How many arguments `index` or `get` has had.
        let mut arguments = None;
        let mut previous = Word::Other;
        for &word in words {
            match (word, arguments) {
                (Word::Text(key), Some(1..)) => last.join(Some(key)),
                (Word::Field(_) | Word::Name(_), Some(1..)) => last.join(None),
                (Word::Name("index" | "get"), _) => arguments = Some(0),
                (Word::Field(field), _) => {
                    whole.add(last);
                    last = self.field(field);
                    arguments = arguments.map(|count| count + 1);
                }
                (Word::Chained(fields), _) => last.join_fields(fields),
                (Word::Text(name), _) if matches!(previous, Word::Name("include" | "template")) => {
                    add_new(&mut whole.calls, vec![name.to_owned()]);
                }
                _ => arguments = None,
            }
            previous = word;
        }
        whole.add(last);
        whole
    }

    fn field(&self, field: &str) -> Meaning {
        let (variable, fields) = field.split_once('.').unwrap_or((field, ""));
        let mut meaning = match self.variables.get(variable) {
            _ if variable.is_empty() => self.dot.clone(),
            Some(meaning) => meaning.clone(),
            None => Meaning::unknown(),
        };
        if meaning.reads.is_empty() && !fields.is_empty() {
            meaning.reads.push(Read::default());
        }
        meaning.join_fields(fields);
        meaning
    }
}
