//! What the annotations of Helm, Flux and Argo CD ask for: that an object is kept, and when it is
//! applied.

use crdsmith_runtime_graph::blueprint::CompiledNode;
use serde_json::Value;

use self::HookPhase::{After, Before, During};

pub(crate) const PERSISTENT: &str = "crdsmith.dev/persistent";
pub(crate) const HELM_KEEP: &str = "helm.sh/resource-policy";
pub(crate) const FLUX_KEEP: &str = "kustomize.toolkit.fluxcd.io/prune";
pub(crate) const ARGO_KEEP: &str = "argocd.argoproj.io/sync-options";
const ARGO_KEEP_OPTIONS: [&str; 4] = [
    "prune=false",
    "prune=confirm",
    "delete=false",
    "delete=confirm",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Marks {
    /// The keys of the marks that ask for the object to be kept.
    pub(crate) keep: Vec<&'static str>,
    /// Our own annotation says that it is not persistent, which outranks all else.
    pub(crate) is_expendable: bool,
    pub(crate) hook: Option<Hook>,
    /// Argo CD's wave, or the weight of a Helm hook.
    pub(crate) wave: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hook {
    pub(crate) is_helms: bool,
    /// When it runs in a first install, if it does.
    pub(crate) install: Option<HookPhase>,
    pub(crate) upgrade: Option<HookPhase>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum HookPhase {
    Before,
    During,
    After,
}

impl Marks {
    pub(crate) fn of_object(object: &Value) -> Self {
        Self::read(|map, key| object["metadata"][map][key].as_str())
    }

    pub(crate) fn of_node(node: &CompiledNode) -> Self {
        Self::read(|map, key| node.template.text_at(&["metadata", map, key]))
    }

    /// `get` looks a key up in `annotations` or `labels`.
    fn read<'a>(get: impl Fn(&str, &str) -> Option<&'a str>) -> Self {
        let annotation = |key| get("annotations", key);
        let says = |key, word| annotation(key).is_some_and(|list| lists(list, word));
        let number = |key| annotation(key)?.trim().parse().ok();

        let mut keep = Vec::new();
        if says(PERSISTENT, "true") {
            keep.push(PERSISTENT);
        }
        if says(HELM_KEEP, "keep") {
            keep.push(HELM_KEEP);
        }
        if says(FLUX_KEEP, "disabled") || get("labels", FLUX_KEEP) == Some("disabled") {
            keep.push(FLUX_KEEP);
        }
        if ARGO_KEEP_OPTIONS.iter().any(|word| says(ARGO_KEEP, word)) {
            keep.push(ARGO_KEEP);
        }
        // Argo CD also ignores Helm's hooks on an object that has one of its own.
        let hook = match annotation("argocd.argoproj.io/hook") {
            Some(events) => Some(Hook::of_argo(events)),
            None => annotation("helm.sh/hook").and_then(Hook::of_helm),
        };
        let mut wave = number("argocd.argoproj.io/sync-wave");
        if wave.is_none() && hook.is_some() {
            wave = number("helm.sh/hook-weight");
        }
        Self {
            keep,
            is_expendable: says(PERSISTENT, "false"),
            hook,
            wave,
        }
    }

    /// The mark that keeps the object, if one does.
    pub(crate) fn keeper(&self) -> Option<&'static str> {
        if self.is_expendable {
            None
        } else {
            self.keep.first().copied()
        }
    }

    /// Whether it is a hook for a test, a deletion, a rollback or a failure.
    pub(crate) fn is_never_applied(&self) -> bool {
        self.hook.is_some_and(|hook| hook.earliest().is_none())
    }
}

/// Whether a comma-separated list has this word.
fn lists(list: &str, word: &str) -> bool {
    list.split(',')
        .any(|entry| entry.trim().eq_ignore_ascii_case(word))
}

/// The phase of the first of these events that a hook lists.
fn phase_of(events: &str, phases: &[(&str, HookPhase)]) -> Option<HookPhase> {
    let (_, phase) = phases.iter().find(|(event, _)| lists(events, event))?;
    Some(*phase)
}

impl Hook {
    fn of_helm(events: &str) -> Option<Self> {
        // Helm 2 marked CRDs so, and they are ordinary objects.
        if lists(events, "crd-install") {
            return None;
        }
        Some(Self {
            is_helms: true,
            install: phase_of(events, &[("pre-install", Before), ("post-install", After)]),
            upgrade: phase_of(events, &[("pre-upgrade", Before), ("post-upgrade", After)]),
        })
    }

    fn of_argo(events: &str) -> Self {
        let phases = [("presync", Before), ("sync", During), ("postsync", After)];
        let phase = phase_of(events, &phases);
        Self {
            is_helms: false,
            install: phase,
            upgrade: phase,
        }
    }

    pub(crate) fn earliest(self) -> Option<HookPhase> {
        self.install.into_iter().chain(self.upgrade).min()
    }

    /// When it runs on this occasion, if it does.
    pub(crate) fn phase(self, is_upgrade: bool) -> Option<HookPhase> {
        if is_upgrade {
            self.upgrade
        } else {
            self.install
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn marks(annotations: Value) -> Marks {
        Marks::of_object(&json!({"metadata": {"annotations": annotations}}))
    }

    #[test]
    fn reads_when_a_hook_runs() {
        const HELM: &str = "helm.sh/hook";
        const ARGO: &str = "argocd.argoproj.io/hook";
        for (key, events, install, upgrade) in [
            (HELM, "post-install, pre-upgrade", Some(After), Some(Before)),
            (HELM, "pre-install,pre-rollback", Some(Before), None),
            (HELM, "pre-delete,test-success", None, None),
            (ARGO, "Sync", Some(During), Some(During)),
            (ARGO, "PostSync,SyncFail", Some(After), Some(After)),
            (ARGO, "Skip", None, None),
        ] {
            let hook = marks(json!({key: events})).hook.unwrap();
            assert_eq!((hook.install, hook.upgrade), (install, upgrade), "{events}");
        }
        assert_eq!(
            marks(json!({"helm.sh/hook": "crd-install", "helm.sh/hook-weight": "3"})),
            Marks::default()
        );
    }

    #[test]
    fn our_own_annotation_outranks_the_others() {
        assert_eq!(
            marks(json!({ARGO_KEEP: "Validate=false, Prune=false"})).keeper(),
            Some(ARGO_KEEP)
        );
        assert_eq!(marks(json!({ARGO_KEEP: "Validate=false"})).keeper(), None);
        assert_eq!(
            marks(json!({HELM_KEEP: "keep", PERSISTENT: "false"})).keeper(),
            None
        );
    }
}
