//! Finds the signals of readiness in a schema.

use crdsmith_schema::{Additional, Kind, PrinterColumn, Schema, Type, Version};

use super::fields::{self, GENERATIONS, PHASE_NOUNS, Parts, SWITCHES, Scope};
use super::words::{EARLY, Meaning, WHOLE, Words};
use super::{Signals, StatusSchema, read_phase};
use crate::readiness::Rules;
use crate::readiness::as_cel::is_identifier;

/// Whether a mapping may hold fields that its schema does not list.
pub(in crate::readiness) fn is_open(schema: &Schema) -> bool {
    schema.preserve_unknown_fields
        || !matches!(
            schema.additional_properties,
            None | Some(Additional::Allowed(false))
        )
}

#[derive(Clone, Copy)]
struct Node<'a> {
    kind: &'a Kind,
    schema: &'a Schema,
}

impl<'a> Node<'a> {
    fn root(kind: &'a Kind, version: &'a Version) -> Self {
        Self {
            kind,
            schema: kind.definitions.resolve(&version.schema),
        }
    }

    fn to(self, schema: &'a Schema) -> Self {
        Self {
            schema: self.kind.definitions.resolve(schema),
            ..self
        }
    }

    fn at(self, path: &str) -> Option<Self> {
        path.split('.').try_fold(self, |node, name| {
            Some(node.to(node.schema.properties.get(name)?))
        })
    }

    fn properties(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.schema
            .properties
            .iter()
            .map(move |(name, schema)| (name.as_str(), self.to(schema)))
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

    fn values(self) -> impl Iterator<Item = &'a str> {
        self.schema
            .enum_values
            .iter()
            .filter_map(|value| value.as_str())
    }

    fn has_conditions(self) -> bool {
        let answers = |node: Self| node.at("status").or(node.at("state")).is_some();
        let is_condition = |node: Self| node.at("type").is_some() && answers(node);
        let Some(list) = self.at("conditions") else {
            return self.at("condition").is_some_and(is_condition);
        };
        list.items()
            .is_some_and(|item| item.is_open() || is_condition(item))
            || list
                .schema
                .map_values()
                .is_some_and(|value| answers(list.to(value)))
            || is_condition(list)
    }
}

impl Signals {
    pub(in crate::readiness) fn of(kind: &Kind, version: &Version) -> Self {
        let root = Node::root(kind, version);
        let mut signals = Self::without_schema(&kind.name);
        let status = match root.at("status") {
            Some(status) => status,
            None if !root.is_open() => {
                return Self {
                    status: StatusSchema::Impossible,
                    ..signals
                };
            }
            None if version.status_subresource => {
                return Self {
                    condition: chosen_condition(&version.printer_columns),
                    ..signals
                };
            }
            None => {
                return Self {
                    status: StatusSchema::Silent,
                    ..signals
                };
            }
        };
        // The server prunes every field of an object that declares none.
        if status.is(Type::Object) && status.schema.properties.is_empty() && !status.is_open() {
            return Self {
                status: StatusSchema::Impossible,
                ..Self::default()
            };
        }
        signals.condition = chosen_condition(&version.printer_columns)
            .filter(|_| status.has_conditions() || status.is_open());
        signals.columns = version
            .printer_columns
            .iter()
            .filter_map(|column| chosen_field(column, root))
            .collect();
        signals.columns.sort();
        signals.columns.dedup();
        signals.read_enums(root, status);
        signals.reads = signals.proofs(root, status);
        if signals.reads.is_empty() {
            // The subresource says that a controller reports, and only an object can show in what words.
            let is_free_form = version.status_subresource && status.is_open();
            signals.status = if is_free_form {
                StatusSchema::Unknown
            } else {
                StatusSchema::Silent
            };
        } else {
            signals.status = StatusSchema::Telling;
            let guards = GENERATIONS
                .into_iter()
                .chain(SWITCHES)
                .filter(|path| root.at(path).is_some());
            signals.reads.extend(guards.map(str::to_owned));
        }
        signals
    }

    /// An enum shows which of several good words is the last.
    fn read_enums(&mut self, root: Node<'_>, status: Node<'_>) {
        let named = status
            .properties()
            .filter(|(name, _)| fields::phase_scope(name) == Some(Scope::Whole));
        let phases = named
            .map(|(_, node)| node)
            .chain(self.columns.iter().filter_map(|path| root.at(path)));
        for phase in phases.filter(|phase| phase.values().next().is_some()) {
            let values: Vec<(&str, Words)> = phase
                .values()
                .map(|value| (value, Words::of(value)))
                .collect();
            let lists = |any: &[&str]| {
                values
                    .iter()
                    .any(|(_, words)| words.sole().is_some_and(|word| any.contains(&word)))
            };
            let ends = lists(&[
                "completed",
                "complete",
                "succeeded",
                "succeed",
                "successful",
                "success",
                "finished",
                "done",
            ]);
            let serves = !ends && lists(&["running", "stable"]);
            let goes_further = ends || serves || lists(WHOLE);
            // The enum knows better than the kind's name.
            self.unfinished.retain(|word| {
                if word == "running" {
                    !serves
                } else {
                    goes_further || !EARLY.contains(&word.as_str())
                }
            });
            for (value, words) in &values {
                let is_early = match words.as_phase() {
                    Meaning::Live => ends && EARLY.contains(&words.last()),
                    Meaning::Step => goes_further && words.last() != "finished",
                    Meaning::Done => serves || (goes_further && EARLY.contains(&words.last())),
                    Meaning::Unclear if !value.is_empty() => {
                        self.unclear.push((*value).to_owned());
                        false
                    }
                    _ => false,
                };
                if is_early {
                    self.unfinished.push(words.last().to_owned());
                }
            }
        }
        for list in [&mut self.unfinished, &mut self.unclear] {
            list.sort();
            list.dedup();
        }
    }

    /// The paths of the fields that can show readiness.
    fn proofs(&mut self, root: Node<'_>, status: Node<'_>) -> Vec<String> {
        let mut found = Vec::new();
        if status.has_conditions() || self.condition.is_some() {
            let is_single = status.at("conditions").is_none() && status.at("condition").is_some();
            found.push(
                if is_single {
                    "status.condition"
                } else {
                    "status.conditions"
                }
                .to_owned(),
            );
        }
        if status.is(Type::String) && self.can_succeed("status", status) {
            found.push("status".to_owned());
        }
        let telling = |path: &&String| {
            root.at(path)
                .is_none_or(|node| self.can_succeed(path, node))
        };
        found.extend(self.columns.iter().filter(telling).cloned());
        for (name, node) in status.properties() {
            let path = format!("status.{name}");
            let proves = match node.schema.value_type {
                Some(Type::String) => {
                    fields::phase_scope(name).is_some() && self.can_succeed(&path, node)
                }
                Some(Type::Boolean) => self
                    .flag(name)
                    .is_some_and(|(_, meaning)| meaning.is_good()),
                Some(Type::Integer) => fields::count(name).is_some_and(|count| {
                    count.proves
                        && count
                            .wanted
                            .iter()
                            .filter_map(|path| root.at(path))
                            .any(|node| node.is(Type::Integer))
                }),
                _ => {
                    matches!(name, "parents" | "ancestors")
                        && node.items().is_some_and(Node::has_conditions)
                }
            };
            if proves && self.columns.binary_search(&path).is_err() {
                found.push(path);
            }
        }
        // One is enough, and a controller that fills in one of several may never write the others.
        let declared: Vec<&str> = ["readyReplicas", "availableReplicas", "numberReady"]
            .into_iter()
            .filter(|name| found.contains(&format!("status.{name}")))
            .collect();
        if found.len() == declared.len() {
            self.counts = declared
                .first()
                .map(|name| (*name).to_owned())
                .into_iter()
                .collect();
        }
        if found.is_empty() {
            found.extend(
                status
                    .properties()
                    .filter(|(name, node)| self.reports_in_parts(name, *node))
                    .map(|(name, _)| format!("status.{name}")),
            );
        }
        found
    }

    fn can_succeed(&self, path: &str, phase: Node<'_>) -> bool {
        phase.values().next().is_none()
            || phase
                .values()
                .any(|value| read_phase(self, path, value).is_good())
    }

    fn reports_in_parts(&self, name: &str, node: Node<'_>) -> bool {
        let has_phase = |part: Node<'_>| {
            PHASE_NOUNS
                .iter()
                .filter_map(|noun| part.at(noun))
                .any(|phase| phase.is(Type::String) && self.can_succeed("", phase))
        };
        let Some(parts) = fields::parts(name) else {
            return false;
        };
        let by_key = node
            .schema
            .map_values()
            .filter(|_| parts == Parts::ByKey)
            .map(|values| node.to(values));
        // A list of things with a phase may stay empty on a healthy object, so it is no promise of a signal.
        [Some(node), by_key]
            .into_iter()
            .flatten()
            .any(|part| has_phase(part) || part.has_conditions())
            || node.items().is_some_and(Node::has_conditions)
    }
}

/// The type in `.status.conditions[?(@.type=="Ready")].status`.
fn selected_condition(json_path: &str) -> Option<&str> {
    let filter = json_path
        .trim()
        .strip_prefix(".status.conditions[?(")?
        .strip_suffix(")].status")?;
    let (field, literal) = filter.split_once("==")?;
    (field.trim() == "@.type").then(|| literal.trim().trim_matches(['"', '\'']))
}

/// A column gives no polarity, so the condition's name or the heading must.
fn chosen_condition(columns: &[PrinterColumn]) -> Option<String> {
    let ranked = columns.iter().filter_map(|column| {
        let name = selected_condition(&column.json_path)?;
        let words = Words::of(name);
        let rank = match words.as_name() {
            _ if name == "Ready" => 0,
            meaning
                if column.name.eq_ignore_ascii_case("ready")
                    && (meaning.is_good() || meaning == Meaning::Unclear) =>
            {
                1
            }
            Meaning::Whole if words.sole().is_some() => 2,
            Meaning::Whole | Meaning::Done => 3,
            _ => return None,
        };
        Some((rank, name))
    });
    ranked
        .min_by_key(|(rank, _)| *rank)
        .map(|(_, name)| name.to_owned())
}

/// The path of a phase or flag that a column shows under a telling heading.
fn chosen_field(column: &PrinterColumn, root: Node<'_>) -> Option<String> {
    let name = column.json_path.trim().strip_prefix(".status.")?;
    let path = format!("status.{name}");
    let heading = Words::of(&column.name);
    let is_answer = heading.sole().is_some() && heading.as_name() == Meaning::Whole;
    let is_phase = heading
        .sole()
        .is_some_and(|word| PHASE_NOUNS.contains(&word))
        || heading.iter().eq(["health", "status"]);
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
pub(in crate::readiness) fn suggest(kind: &Kind, version: &Version) -> Rules {
    let fields = Node::root(kind, version)
        .at("status")
        .into_iter()
        .flat_map(Node::properties);
    let best = fields
        .filter(|(name, _)| is_identifier(name))
        .min_by_key(|(name, node)| {
            let is_shown = version
                .printer_columns
                .iter()
                .any(|column| column.json_path == format!(".status.{name}"));
            let is_trouble = Words::of(name).as_phase() == Meaning::Broken;
            (
                is_trouble,
                *name != "observedGeneration",
                !is_shown,
                !node.is(Type::String),
            )
        });
    let current = match best {
        Some((name, node)) if node.is(Type::Boolean) => format!("status.{name}"),
        Some((name, _)) if Words::of(name).as_phase() == Meaning::Broken => {
            format!("!has(status.{name})")
        }
        Some((name, _)) => format!("has(status.{name})"),
        None => "true".to_owned(),
    };
    Rules::new(kind.api_version(version), &kind.name, current)
}
