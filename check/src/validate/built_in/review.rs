//! Collects what the rules find in one normalized object.
//!
//! Rules look at hundreds of fields and rarely object to one. So they carry no paths: a finding
//! remembers the address of its value, and one walk at the end turns the addresses into paths.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};

use crdsmith_schema_model::KubernetesVersion;
use serde_json::Value;

use crate::validate::{Finding, Level, Location};

pub(super) struct Review<'a> {
    pub(super) root: &'a Value,
    pub(super) kubernetes: KubernetesVersion,
    pub(super) is_update: bool,
    pub(super) show_values: bool,
    /// Whether the running rule has read an unknown value. Whatever it finds from then on may be
    /// wrong, and is dropped.
    has_read_unknown: Cell<bool>,
    /// The addresses of values that are none of their enum. What was meant is not known either.
    misspelt: RefCell<BTreeSet<usize>>,
    /// By the address of the value at which each finding's path starts.
    found: RefCell<HashMap<usize, Vec<(Level, Finding)>>>,
}

impl<'a> Review<'a> {
    pub(super) fn new(root: &'a Value, kubernetes: KubernetesVersion) -> Self {
        Self {
            root,
            kubernetes,
            is_update: false,
            show_values: false,
            has_read_unknown: Cell::default(),
            misspelt: RefCell::default(),
            found: RefCell::default(),
        }
    }

    pub(super) fn start_rule(&self) {
        self.has_read_unknown.set(false);
    }

    pub(super) fn note_read(&self, value: &Value) {
        if value.is_null() || self.misspelt.borrow().contains(&address(value)) {
            self.has_read_unknown.set(true);
        }
    }

    pub(super) fn note_misspelt(&self, value: &Value) {
        self.misspelt.borrow_mut().insert(address(value));
    }

    /// The finding's path starts at `anchor`, which is a part of the root.
    pub(super) fn add(&self, anchor: &Value, level: Level, finding: Finding) {
        if !self.has_read_unknown.get() {
            let mut found = self.found.borrow_mut();
            let at_anchor = found.entry(address(anchor)).or_default();
            at_anchor.push((level, finding));
        }
    }

    pub(super) fn is_clean(&self) -> bool {
        self.found.borrow().is_empty()
    }

    /// Gives each finding to `report`, with the location at which its path starts.
    pub(super) fn finish(self, report: &mut dyn FnMut(Location<'_>, Level, Finding)) {
        let mut found = self.found.into_inner();
        locate(self.root, Location::ROOT, &mut found, report);
    }
}

fn locate(
    value: &Value,
    at: Location<'_>,
    found: &mut HashMap<usize, Vec<(Level, Finding)>>,
    report: &mut dyn FnMut(Location<'_>, Level, Finding),
) {
    if found.is_empty() {
        return;
    }
    for (level, finding) in found.remove(&address(value)).unwrap_or_default() {
        report(at, level, finding);
    }
    match value {
        Value::Object(fields) => {
            for (key, value) in fields {
                locate(value, at.key(key), found, report);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                locate(item, at.index(index), found, report);
            }
        }
        _ => {}
    }
}

fn address(value: &Value) -> usize {
    std::ptr::from_ref(value).addr()
}
