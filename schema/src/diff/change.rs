//! One difference, and what it can break.

/// One difference between two sets of kinds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The API group.
    pub group: String,
    /// The kind.
    pub kind: String,
    /// The version.
    pub version: String,
    /// The field, as in `spec.rules[].name`; empty for the kind or the version as a whole.
    pub path: String,
    /// What happened, as a word for programs, such as `field-removed`. More may come.
    pub change: &'static str,
    /// What happened, for people.
    pub message: String,
    /// The author's own words for a new rule.
    pub rule_message: Option<String>,
    /// Whether a manifest that was valid can now be refused.
    pub breaks_manifests: bool,
    /// Whether code on the generated types can stop compiling or working, although the lock keeps
    /// their names.
    pub breaks_code: bool,
    /// Whether a cluster can refuse the new CRD, or a client of the kind can stop working there.
    pub breaks_cluster: bool,
    /// Whether a struct's field becomes an `Option`. Factories and names stay, so this does not
    /// count as breaking.
    pub breaks_struct_fields: bool,
    /// Whether objects are judged ready in another way. This does not count as breaking.
    pub changes_readiness: bool,
}

impl Change {
    /// A change to a version as a whole, which breaks nothing.
    pub fn new(
        group: &str,
        kind: &str,
        version: &str,
        change: &'static str,
        message: impl Into<String>,
    ) -> Self {
        Self {
            group: group.to_owned(),
            kind: kind.to_owned(),
            version: version.to_owned(),
            path: String::new(),
            change,
            message: message.into(),
            rule_message: None,
            breaks_manifests: false,
            breaks_code: false,
            breaks_cluster: false,
            breaks_struct_fields: false,
            changes_readiness: false,
        }
    }

    /// Whether it can break anything.
    pub fn is_breaking(&self) -> bool {
        self.breaks_manifests || self.breaks_code || self.breaks_cluster
    }
}
