//! Compares defaults.

use std::collections::HashMap;

use serde_json::Value;

use super::log::{Breaks, Log};
use super::side_effects;
use crate::{Schema, Version};

/// How many fields have each name and default, before and after.
pub(super) struct DefaultCounts<'a>(HashMap<(&'a str, &'a Value), [usize; 2]>);

impl<'a> DefaultCounts<'a> {
    /// Takes the old and the new state of each version that stays.
    pub(super) fn new(versions: impl Iterator<Item = [&'a Version; 2]>) -> Self {
        let mut counts = HashMap::<_, [usize; 2]>::new();
        for (side, version) in versions.flat_map(|pair| pair.into_iter().enumerate()) {
            version.schema.walk(&mut |schema| {
                for (name, field) in &schema.properties {
                    if let Some(default) = &field.default {
                        counts.entry((name.as_str(), default)).or_default()[side] += 1;
                    }
                }
            });
        }
        Self(counts)
    }

    /// A type that serves two paths has a getter only while their defaults agree.
    fn may_disagree(&self, name: &str, from: &Value, to: &Value) -> bool {
        let count = |value| self.0.get(&(name, value)).copied().unwrap_or_default();
        let ([had_old, has_old], [_, has_new]) = (count(from), count(to));
        has_old > 0 || has_new < had_old
    }
}

/// `name` is `None` for the items of a list or a map, whose default takes the place of a null.
pub(super) fn compare(
    name: Option<&str>,
    old: &Schema,
    new: &Schema,
    counts: &DefaultCounts<'_>,
    log: &mut Log<'_>,
) {
    match (&old.default, &new.default) {
        (None, Some(to)) => {
            let breaks = Breaks::new(refuses_its_default(new, log), false);
            log.add("default-added", breaks, format!("defaults to {to}"));
        }
        (Some(from), None) => {
            let breaks = match name {
                Some(_) => Breaks::CODE,
                None => Breaks::new(!new.nullable, false),
            };
            let message = format!("no longer defaults to {from}");
            log.add("default-removed", breaks, message);
        }
        (Some(from), Some(to)) if from != to => {
            let loses_getter = name.is_some_and(|name| counts.may_disagree(name, from, to));
            let breaks = Breaks::new(refuses_its_default(new, log), loses_getter);
            let message = format!("defaulted to {from}, and defaults to {to}");
            log.add("default-changed", breaks, message);
        }
        _ => return,
    }
    log.shift(true);
    side_effects::check_transition_rules(new, log);
}

/// The server checks a default when it installs the CRD, but without the defaults inside it.
pub(super) fn refuses_its_default(schema: &Schema, log: &Log<'_>) -> bool {
    let default = schema.default.as_ref();
    default.is_some_and(|default| log.prover.refuses(schema, default))
}
