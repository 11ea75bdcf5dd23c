//! What the annotations of Helm, Flux and Argo CD ask for: that an object is kept, and when it is applied.

use serde_json::Value;

use crate::blueprint::{Part, Spelling};

pub(crate) const PERSISTENT: &str = "crdsmith.dev/persistent";
pub(crate) const HELM_KEEP: &str = "helm.sh/resource-policy";
pub(crate) const FLUX_KEEP: &str = "kustomize.toolkit.fluxcd.io/prune";
pub(crate) const ARGO_KEEP: &str = "argocd.argoproj.io/sync-options";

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

    pub(crate) fn of_part(part: &Part) -> Self {
        Self::read(
            |map, key| match part.body.spelling(&["metadata", map, key])? {
                Spelling::Text(text) => Some(text),
                Spelling::Cel(_) => None,
            },
        )
    }

    fn read<'a>(get: impl Fn(&str, &str) -> Option<&'a str>) -> Self {
        let words = |key: &str| get("annotations", key).map(split);
        let says = |key: &str, word: &str| {
            words(key).is_some_and(|words| words.iter().any(|it| it == word))
        };
        let argo_options = [
            "prune=false",
            "prune=confirm",
            "delete=false",
            "delete=confirm",
        ];
        let keep = [
            (PERSISTENT, says(PERSISTENT, "true")),
            (HELM_KEEP, says(HELM_KEEP, "keep")),
            (
                FLUX_KEEP,
                says(FLUX_KEEP, "disabled") || get("labels", FLUX_KEEP) == Some("disabled"),
            ),
            (
                ARGO_KEEP,
                argo_options.iter().any(|option| says(ARGO_KEEP, option)),
            ),
        ];
        // Argo CD also ignores Helm's hooks on an object that has one of its own.
        let hook = match (words("argocd.argoproj.io/hook"), words("helm.sh/hook")) {
            (Some(events), _) => Some(Hook::of_argo(&events)),
            (None, Some(events)) => Hook::of_helm(&events),
            (None, None) => None,
        };
        let number = |key| get("annotations", key)?.trim().parse().ok();
        let weight = if hook.is_some() {
            number("helm.sh/hook-weight")
        } else {
            None
        };
        Self {
            keep: keep
                .into_iter()
                .filter(|(_, is_set)| *is_set)
                .map(|(key, _)| key)
                .collect(),
            is_expendable: says(PERSISTENT, "false"),
            hook,
            wave: number("argocd.argoproj.io/sync-wave").or(weight),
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
        self.hook
            .is_some_and(|hook| hook.install.is_none() && hook.upgrade.is_none())
    }
}

fn split(list: &str) -> Vec<String> {
    list.split(',')
        .map(|word| word.trim().to_ascii_lowercase())
        .collect()
}

impl Hook {
    fn of_helm(events: &[String]) -> Option<Self> {
        let has = |event: &str| events.iter().any(|it| it == event);
        // Helm 2 marked CRDs so, and they are ordinary objects.
        if has("crd-install") {
            return None;
        }
        let phase = |pre: &str, post: &str| match (has(pre), has(post)) {
            (true, _) => Some(HookPhase::Before),
            (false, true) => Some(HookPhase::After),
            (false, false) => None,
        };
        let (install, upgrade) = (
            phase("pre-install", "post-install"),
            phase("pre-upgrade", "post-upgrade"),
        );
        Some(Self {
            is_helms: true,
            install,
            upgrade,
        })
    }

    fn of_argo(events: &[String]) -> Self {
        let phases = [
            ("presync", HookPhase::Before),
            ("sync", HookPhase::During),
            ("postsync", HookPhase::After),
        ];
        let phase = phases
            .into_iter()
            .find(|(event, _)| events.iter().any(|it| it == event))
            .map(|(_, phase)| phase);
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
        use HookPhase::{After, Before, During};
        for (key, events, install, upgrade) in [
            (
                "helm.sh/hook",
                "post-install, pre-upgrade",
                Some(After),
                Some(Before),
            ),
            (
                "helm.sh/hook",
                "pre-install,pre-rollback",
                Some(Before),
                None,
            ),
            ("helm.sh/hook", "pre-delete,test-success", None, None),
            (
                "argocd.argoproj.io/hook",
                "Sync",
                Some(During),
                Some(During),
            ),
            (
                "argocd.argoproj.io/hook",
                "PostSync,SyncFail",
                Some(After),
                Some(After),
            ),
            ("argocd.argoproj.io/hook", "Skip", None, None),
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
