//! Finds the signals of readiness in a schema.

use crdsmith_cel_writer::is_identifier;
use crdsmith_schema_model::{Kind, PrinterColumn, Schema, Type, Version};

use super::fields::{self, GENERATIONS, PHASE_NOUNS, Parts, SWITCHES, Scope};
use super::words::{EARLY, ENDINGS, Meaning, WHOLE, Words};
use super::{Signals, StatusSchema};
use crate::readiness::object::is_open;
use crate::readiness::rules::Rules;

/// A schema whose references are followed.
#[derive(Clone, Copy)]
struct Node<'a> {
    kind: &'a Kind,
    schema: &'a Schema,
}

impl<'a> Node<'a> {
    fn root(kind: &'a Kind, version: &'a Version) -> Self {
        let schema = kind.definitions.resolve(&version.schema);
        Self { kind, schema }
    }

    fn to(self, schema: &'a Schema) -> Self {
        let schema = self.kind.definitions.resolve(schema);
        Self { schema, ..self }
    }

    fn at(self, path: &str) -> Option<Self> {
        path.split('.').try_fold(self, |node, name| {
            Some(node.to(node.schema.properties.get(name)?))
        })
    }

    fn properties(self) -> impl Iterator<Item = (&'a str, Self)> {
        let properties = self.schema.properties.iter();
        properties.map(move |(name, schema)| (name.as_str(), self.to(schema)))
    }

    fn items(self) -> Option<Self> {
        Some(self.to(self.schema.items.as_deref()?))
    }

    fn is(self, value_type: Type) -> bool {
        self.schema.value_type == Some(value_type)
    }

    fn is_open(self) -> bool {
        is_open(self.schema)
    }

    fn map_values(self) -> Option<Self> {
        Some(self.to(self.schema.map_values()?))
    }

    fn enum_values(self) -> Vec<&'a str> {
        let values = self.schema.enum_values.iter();
        values.filter_map(|value| value.as_str()).collect()
    }

    fn has_conditions(self) -> bool {
        let answers = |node: Self| node.at("status").or(node.at("state")).is_some();
        let is_condition = |node: Self| node.at("type").is_some() && answers(node);
        let Some(list) = self.at("conditions") else {
            return self.at("condition").is_some_and(is_condition);
        };
        let item = list.items();
        item.is_some_and(|item| item.is_open() || is_condition(item))
            || list.map_values().is_some_and(answers)
            || is_condition(list)
    }
}

impl Signals {
    pub(crate) fn of(kind: &Kind, version: &Version) -> Self {
        let root = Node::root(kind, version);
        let mut signals = Self::without_schema(&kind.name);
        let Some(status) = root.at("status") else {
            if !root.is_open() {
                signals.status = StatusSchema::Impossible;
            } else if version.status_subresource {
                signals.condition = chosen_condition(&version.printer_columns);
            } else {
                signals.status = StatusSchema::Silent;
            }
            return signals;
        };
        // The server prunes every field of an object that declares none.
        if status.is(Type::Object) && status.schema.properties.is_empty() && !status.is_open() {
            signals.status = StatusSchema::Impossible;
            signals.unfinished.clear();
            return signals;
        }
        if status.has_conditions() || status.is_open() {
            signals.condition = chosen_condition(&version.printer_columns);
        }
        for column in &version.printer_columns {
            signals.columns.extend(chosen_field(column, root));
        }
        sort_and_dedup(&mut signals.columns);
        signals.read_enums(root, status);
        signals.read_proofs(root, status);
        if !signals.reads.is_empty() {
            signals.status = StatusSchema::HasSignals;
            for &path in GENERATIONS.iter().chain(SWITCHES) {
                if root.at(path).is_some() {
                    signals.reads.push(path.to_owned());
                }
            }
        } else if !(version.status_subresource && status.is_open()) {
            // Otherwise a controller reports, and only an object can show in what words.
            signals.status = StatusSchema::Silent;
        }
        signals
    }

    fn read_enums(&mut self, root: Node<'_>, status: Node<'_>) {
        for (name, node) in status.properties() {
            if fields::phase_scope(name) == Some(Scope::Whole) {
                self.read_enum(&node.enum_values());
            }
        }
        for path in self.columns.clone() {
            if let Some(node) = root.at(&path) {
                self.read_enum(&node.enum_values());
            }
        }
        sort_and_dedup(&mut self.unfinished);
        sort_and_dedup(&mut self.unclear);
    }

    /// The enum of a phase shows which of several good words is the last.
    fn read_enum(&mut self, values: &[&str]) {
        if values.is_empty() {
            return;
        }
        let lists = |any: &[&str]| values.iter().any(|value| Words::of(value).is_one_of(any));
        let ends = lists(ENDINGS);
        let serves = !ends && lists(&["running", "stable"]);
        let goes_further = ends || serves || lists(WHOLE);
        // The enum knows better than the kind's name.
        self.unfinished.retain(|word| match word.as_str() {
            "running" => !serves,
            word => goes_further || !EARLY.contains(&word),
        });
        for &value in values {
            let words = Words::of(value);
            let (meaning, last) = (words.as_phase(), words.last());
            let is_early = match meaning {
                Meaning::Live => ends && EARLY.contains(&last),
                Meaning::Step => goes_further && last != "finished",
                Meaning::Done => serves || (goes_further && EARLY.contains(&last)),
                _ => false,
            };
            if is_early {
                self.unfinished.push(last.to_owned());
            } else if meaning == Meaning::Unclear && !value.is_empty() {
                self.unclear.push(value.to_owned());
            }
        }
    }

    /// Records the paths of the fields that can show readiness.
    fn read_proofs(&mut self, root: Node<'_>, status: Node<'_>) {
        let mut found = Vec::new();
        if status.has_conditions() || self.condition.is_some() {
            let is_single = status.at("conditions").is_none() && status.at("condition").is_some();
            let name = if is_single { "condition" } else { "conditions" };
            found.push(format!("status.{name}"));
        }
        if status.is(Type::String) && self.can_succeed("status", status) {
            found.push("status".to_owned());
        }
        for path in &self.columns {
            if root
                .at(path)
                .is_none_or(|node| self.can_succeed(path, node))
            {
                found.push(path.clone());
            }
        }
        for (name, node) in status.properties() {
            let path = format!("status.{name}");
            if self.proves(root, name, node) && self.columns.binary_search(&path).is_err() {
                found.push(path);
            }
        }
        // One is enough, and a controller that fills in one of several may never write the others.
        let mut counts = vec!["readyReplicas", "availableReplicas", "numberReady"];
        counts.retain(|name| found.contains(&format!("status.{name}")));
        if found.len() == counts.len() {
            self.counts.extend(counts.first().map(|&name| name.into()));
        }
        if found.is_empty() {
            for (name, node) in status.properties() {
                if self.reports_in_parts(name, node) {
                    found.push(format!("status.{name}"));
                }
            }
        }
        self.reads = found;
    }

    /// Whether a field of the status can show readiness.
    fn proves(&self, root: Node<'_>, name: &str, node: Node<'_>) -> bool {
        let is_count = |path: &String| root.at(path).is_some_and(|node| node.is(Type::Integer));
        match node.schema.value_type {
            Some(Type::String) => {
                fields::phase_scope(name).is_some()
                    && self.can_succeed(&format!("status.{name}"), node)
            }
            Some(Type::Boolean) => matches!(self.flag(name), Some((_, says)) if says.is_good()),
            Some(Type::Integer) => fields::count(name)
                .is_some_and(|count| count.proves && count.wanted.iter().any(is_count)),
            _ => {
                matches!(name, "parents" | "ancestors")
                    && node.items().is_some_and(Node::has_conditions)
            }
        }
    }

    fn can_succeed(&self, path: &str, phase: Node<'_>) -> bool {
        let values = phase.enum_values();
        let is_good = |value: &&str| self.read_phase(path, value).is_good();
        values.is_empty() || values.iter().any(is_good)
    }

    fn reports_in_parts(&self, name: &str, node: Node<'_>) -> bool {
        let Some(parts) = fields::parts(name) else {
            return false;
        };
        let reports = |part: Node<'_>| {
            let mut phases = PHASE_NOUNS.iter().filter_map(|noun| part.at(noun));
            phases.any(|phase| phase.is(Type::String) && self.can_succeed("", phase))
                || part.has_conditions()
        };
        // A list of things with a phase may stay empty on a healthy object, so it is no promise of
        // a signal.
        reports(node)
            || (parts == Parts::ByKey && node.map_values().is_some_and(reports))
            || node.items().is_some_and(Node::has_conditions)
    }
}

fn sort_and_dedup(list: &mut Vec<String>) {
    list.sort();
    list.dedup();
}

/// The type in `.status.conditions[?(@.type=="Ready")].status`.
fn selected_condition(json_path: &str) -> Option<&str> {
    let rest = json_path.trim().strip_prefix(".status.conditions[?(")?;
    let filter = rest.strip_suffix(")].status")?;
    let (field, literal) = filter.split_once("==")?;
    (field.trim() == "@.type").then(|| literal.trim().trim_matches(['"', '\'']))
}

/// A column gives no polarity, so the condition's name or the heading must.
fn chosen_condition(columns: &[PrinterColumn]) -> Option<String> {
    let ranked = columns.iter().filter_map(|column| {
        let name = selected_condition(&column.json_path)?;
        let words = Words::of(name);
        let (meaning, is_headed_ready) =
            (words.as_name(), column.name.eq_ignore_ascii_case("ready"));
        let rank = if name == "Ready" {
            0
        } else if is_headed_ready && meaning.trouble().is_none() {
            1
        } else if meaning == Meaning::Whole && words.is_single() {
            2
        } else if let Meaning::Whole | Meaning::Done = meaning {
            3
        } else {
            return None;
        };
        Some((rank, name))
    });
    let (_, name) = ranked.min_by_key(|(rank, _)| *rank)?;
    Some(name.to_owned())
}

/// The path of a phase or flag that a column shows under a telling heading.
fn chosen_field(column: &PrinterColumn, root: Node<'_>) -> Option<String> {
    let name = column.json_path.trim().strip_prefix(".status.")?;
    let path = format!("status.{name}");
    let heading = Words::of(&column.name);
    let is_answer = heading.is_single() && heading.as_name() == Meaning::Whole;
    let is_phase = heading.is_one_of(PHASE_NOUNS) || heading.iter().eq(["health", "status"]);
    let fits = match root.at(&path) {
        Some(node) if node.is(Type::Boolean) => is_answer && !fields::is_answer(name),
        Some(node) => {
            node.is(Type::String)
                && (is_answer || is_phase)
                && fields::phase_scope(name) != Some(Scope::Whole)
        }
        None => root.at("status")?.is_open() && (is_answer || is_phase),
    };
    // Free text may mention anything.
    let is_prose = Words::of(name).has(&["message", "description", "reason"]);
    (fits && !is_prose && name.split('.').all(is_identifier)).then_some(path)
}

/// Rules that wait for the likeliest field, for the user to correct.
pub(crate) fn suggest(kind: &Kind, version: &Version) -> Rules {
    let is_trouble = |name: &str| Words::of(name).as_phase() == Meaning::Broken;
    let status = Node::root(kind, version).at("status");
    let fields = status.into_iter().flat_map(Node::properties);
    let best = fields
        .filter(|(name, _)| is_identifier(name))
        .min_by_key(|&(name, node)| {
            let path = format!(".status.{name}");
            let mut columns = version.printer_columns.iter();
            let is_hidden = !columns.any(|column| column.json_path == path);
            // From the worst drawback to the least.
            [
                is_trouble(name),
                name != "observedGeneration",
                is_hidden,
                !node.is(Type::String),
            ]
        });
    let current = match best {
        Some((name, node)) if node.is(Type::Boolean) => format!("status.{name}"),
        Some((name, _)) if is_trouble(name) => {
            format!("!has(status.{name})")
        }
        Some((name, _)) => format!("has(status.{name})"),
        None => "true".to_owned(),
    };
    Rules::new(kind.api_version(version), &kind.name, current)
}
