//! Collects the changes of one version of one kind.

use super::{Change, Claim, Prover};
use crate::{Kind, Schema, Type, Version};

#[derive(Clone, Copy)]
pub(super) struct Breaks {
    manifests: bool,
    code: bool,
    cluster: bool,
    /// It breaks manifests even in a status that the server discards.
    even_in_status: bool,
}

impl Breaks {
    pub(super) const NOTHING: Self = Self::new(false, false);
    pub(super) const MANIFESTS: Self = Self::new(true, false);
    pub(super) const CODE: Self = Self::new(false, true);
    pub(super) const BOTH: Self = Self::new(true, true);

    pub(super) const fn new(manifests: bool, code: bool) -> Self {
        Self {
            manifests,
            code,
            cluster: false,
            even_in_status: false,
        }
    }

    pub(super) fn and_cluster(self, cluster: bool) -> Self {
        Self { cluster, ..self }
    }

    /// The server refuses an unknown field before it discards the status.
    pub(super) fn and_unknown_fields(mut self, leaves_unknown_fields: bool) -> Self {
        self.even_in_status |= leaves_unknown_fields;
        self
    }

    /// The server misses a required status after it has discarded it.
    pub(super) fn and_missing_status(mut self, is_missed: bool) -> Self {
        self.even_in_status |= is_missed;
        self
    }
}

/// A change after which the same manifest is another value to the schemas around it.
pub(super) struct Shift {
    /// Its index among the changes.
    pub(super) change: usize,
    pub(super) depth: usize,
    /// Whether the JSON differs, and not only the type that CEL gives it.
    pub(super) alters_json: bool,
}

pub(super) struct Log<'a> {
    pub(super) kind: &'a Kind,
    pub(super) version: &'a Version,
    pub(super) prover: &'a dyn Prover,
    pub(super) path: String,
    /// How many steps the comparison has gone down.
    pub(super) depth: usize,
    /// Whether the value is in a list that keeps unknown fields, which its items then do too.
    pub(super) is_in_open_list: bool,
    /// Whether the value is, or is in, the metadata of an embedded resource. The server keeps that
    /// whole, whatever the schema declares.
    pub(super) is_in_metadata: bool,
    pub(super) changes: &'a mut Vec<Change>,
    pub(super) shifts: Vec<Shift>,
}

impl<'a> Log<'a> {
    pub(super) fn new(
        kind: &'a Kind,
        version: &'a Version,
        prover: &'a dyn Prover,
        changes: &'a mut Vec<Change>,
    ) -> Self {
        Self {
            kind,
            version,
            prover,
            path: String::new(),
            depth: 0,
            is_in_open_list: false,
            is_in_metadata: false,
            changes,
            shifts: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, change: &'static str, breaks: Breaks, message: impl Into<String>) {
        let (group, kind) = (&self.kind.group, &self.kind.name);
        self.changes.push(Change {
            path: self.path.clone(),
            breaks_manifests: breaks.even_in_status
                || (breaks.manifests && !self.is_discarded(&self.path)),
            breaks_code: breaks.code,
            breaks_cluster: breaks.cluster,
            ..Change::new(group, kind, &self.version.name, change, message)
        });
    }

    /// Logs a switch that has flipped, with the message for its new state.
    pub(super) fn flipped(
        &mut self,
        change: &'static str,
        breaks: Breaks,
        is_on: bool,
        [on, off]: [&str; 2],
    ) {
        self.add(change, breaks, if is_on { on } else { off });
    }

    /// Marks the latest change as a [`Shift`].
    pub(super) fn shift(&mut self, alters_json: bool) {
        self.shifts.push(Shift {
            change: self.changes.len() - 1,
            depth: self.depth,
            alters_json,
        });
    }

    /// The server discards the status of a manifest.
    pub(super) fn is_discarded(&self, path: &str) -> bool {
        self.version.status_subresource && path.split(['.', '[']).next() == Some("status")
    }

    /// Whether a value that `old` accepts may fail the keywords that `set` gives an empty schema.
    pub(super) fn may_fail(
        &self,
        old: &Schema,
        new: &Schema,
        set: impl FnOnce(&mut Schema),
    ) -> bool {
        let mut demand = Box::<Schema>::default();
        set(&mut demand);
        let claim = Claim {
            old,
            new,
            demand: &demand,
            is_root: self.path.is_empty(),
        };
        // A prover takes a field that `old` does not declare for absent.
        let may_have_fields = matches!(old.value_type, None | Some(Type::Object | Type::Array));
        let hides_fields = self.is_in_open_list || (self.is_in_metadata && may_have_fields);
        hides_fields || !self.prover.proves(claim)
    }
}
