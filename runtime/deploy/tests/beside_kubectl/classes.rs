//! The known reasons for which crdsmith and `kubectl apply` end differently. Any other difference
//! is a fault.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::difference::{Difference, at, differences};
use crate::sequence::Origin;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    // In these, crdsmith has what a fresh object has, and kubectl does not.
    /// The server refuses kubectl's patch for what the object has been, and not for what the
    /// manifest says: it has filled in a strategy's `rollingUpdate`, or a claim's class.
    KubectlIsRefused,
    /// A null among labels, annotations or data is an empty text when the object is created, and a
    /// nullable field of a custom kind keeps it. kubectl's next patch reads the same null as an
    /// order to delete the entry.
    KubectlDeletesNullEntry,
    /// kubectl merges ports by their number alone, so it mixes up TCP and UDP on one number.
    KubectlMixesPorts,
    /// kubectl merges variables by name, so it mixes up two that share one.
    KubectlMixesVariables,
    /// A key that leaves a Secret's `stringData` stays in its `data`, and one that is back in
    /// `data` has its old value.
    KubectlKeepsStringData,
    /// A dropped `serviceAccountName` comes back from its older alias, so the Pods keep the
    /// account's rights.
    KubectlKeepsAccount,
    /// A NetworkPolicy keeps the `policyTypes` that were derived from its first rules.
    KubectlKeepsPolicyTypes,
    /// kubectl's twin has one of the [`STICKY_DEFAULTS`] from an earlier manifest.
    KubectlKeepsDefault,

    // In these, crdsmith differs from a fresh object.
    /// Of two variables with one name, crdsmith sends only the last, which is the one that the
    /// container gets.
    ShadowedVariableIsLeftOut,
    /// crdsmith's twin has one of the [`STICKY_DEFAULTS`] from an earlier manifest. kubectl's has
    /// lost it to a null in the manifest, or was created later.
    DefaultStays,
    /// The server records no owner for an empty list with keys, so a custom object keeps it when
    /// the manifest drops it.
    EmptyListStays,
    /// TCP and UDP on one number share a node port. When one of them moves, the server gives it
    /// another.
    SharedNodePortIsSplit,
    /// `kubectl create secret` may have stored keys that no manifest ever held, so adoption deletes
    /// none.
    AdoptionKeepsCreatedData,
    /// `kubectl apply --server-side` had left the key behind with no owner, so nothing says that it
    /// came from a manifest.
    AdoptionKeepsOwnerlessData,
    /// An operator may have copied a custom object's labels into a selector, so adoption removes
    /// none.
    AdoptionKeepsCustomLabels,
    /// A claim's annotations record its binding, and `kubectl create` of an export owns those too.
    AdoptionKeepsClaimAnnotations,
}

impl Class {
    /// Whether kubectl's twin is now so far off that the next steps would show nothing else.
    pub(crate) fn spoils_twin(self) -> bool {
        use Class::*;
        matches!(
            self,
            KubectlIsRefused
                | KubectlMixesPorts
                | KubectlMixesVariables
                | KubectlKeepsStringData
                | KubectlKeepsAccount
                | KubectlKeepsPolicyTypes
                | KubectlKeepsDefault
        )
    }
}

/// What became of one manifest: an object, or a refusal.
pub(crate) struct Opinions<'a> {
    pub(crate) manifest: &'a Value,
    /// The last manifest that was not refused.
    pub(crate) earlier: &'a Value,
    pub(crate) crdsmith: &'a Result<Value, String>,
    pub(crate) kubectl: &'a Result<Value, String>,
    /// From `kubectl create`, which no earlier manifest affects.
    pub(crate) fresh: &'a Result<Value, String>,
    /// The twins before this step.
    pub(crate) ours_before: &'a Value,
    pub(crate) kubectls_before: &'a Value,
    /// The object that crdsmith adopted, if it did.
    pub(crate) inherited: Option<(Origin, &'a Value)>,
}

/// Adds to `faults` what belongs to no class.
pub(crate) fn explain(opinions: &Opinions<'_>, faults: &mut Vec<String>) -> BTreeSet<Class> {
    let mut classes = BTreeSet::new();
    match (opinions.crdsmith, opinions.kubectl, opinions.fresh) {
        (Err(_), Err(_), Err(_)) => {}
        (Err(error), Err(_), Ok(_))
            if error.contains("immutable") || error.contains("let it be recreated") => {}
        (Err(error), ..) => faults.push(format!(
            "crdsmith refuses what kubectl applies or creates: {error}"
        )),
        (Ok(_), _, Err(error)) => {
            faults.push(format!("crdsmith takes what cannot be created: {error}"))
        }
        (Ok(ours), kubectl, Ok(fresh)) => {
            let once = without_shadowed_variables(fresh);
            if once != *fresh {
                classes.insert(Class::ShadowedVariableIsLeftOut);
            }
            if kubectl.is_err() {
                classes.insert(Class::KubectlIsRefused);
            }
            let from_fresh = differences(ours, &once);
            let from_kubectl = kubectl
                .as_ref()
                .map(|theirs| differences(ours, &without_shadowed_variables(theirs)));
            // Being like kubectl is no excuse for differing from a fresh object.
            for difference in &from_fresh {
                match (opinions.class_of_ours(difference), &from_kubectl) {
                    (None, _) => faults.push(format!("crdsmith | fresh: {difference}")),
                    (Some(_), Ok(others))
                        if !others.iter().any(|other| other.overlaps(difference)) => {}
                    (Some(class), _) => drop(classes.insert(class)),
                }
            }
            for difference in from_kubectl.iter().flatten() {
                if from_fresh.iter().any(|other| other.overlaps(difference)) {
                    continue;
                }
                match opinions.class_of_kubectls(difference) {
                    Some(class) => drop(classes.insert(class)),
                    None => faults.push(format!("crdsmith and fresh | kubectl: {difference}")),
                }
            }
        }
    }
    classes
}

/// The server fills these in once, and no tool owns them. Kubernetes documents that the pull policy
/// does not follow a new tag. The others are the settings of a rolling update, which mean the same
/// as none, or nothing under `OnDelete`.
const STICKY_DEFAULTS: [(&str, &str); 5] = [
    (".imagePullPolicy", r#""Always""#),
    (".imagePullPolicy", r#""IfNotPresent""#),
    (".updateStrategy.rollingUpdate.partition", "0"),
    (".updateStrategy.rollingUpdate.maxSurge", "0"),
    (".updateStrategy.rollingUpdate.maxUnavailable", "1"),
];

impl Opinions<'_> {
    /// Whether a twin has `value`, which may be none, because it had it `before`, and the manifest
    /// does not say.
    fn is_sticky(&self, difference: &Difference, value: Option<&Value>, before: &Value) -> bool {
        let (field, path) = (difference.field(), &difference.path);
        let is_default = |value: &Value| {
            let text = value.to_string();
            STICKY_DEFAULTS
                .iter()
                .any(|(end, json)| field.ends_with(end) && text == *json)
        };
        at(before, path) == value
            && at(self.manifest, path).is_none_or(Value::is_null)
            && [&difference.left, &difference.right]
                .into_iter()
                .flatten()
                .all(is_default)
    }

    /// Why crdsmith's object, on the left, differs from a fresh one.
    fn class_of_ours(&self, difference: &Difference) -> Option<Class> {
        let (field, path) = (difference.field(), &difference.path);
        let is_left_over = |old: &Value| {
            difference.left.is_some()
                && at(old, path) == difference.left.as_ref()
                && at(self.manifest, path).is_none_or(Value::is_null)
        };
        if self.is_sticky(difference, difference.left.as_ref(), self.ours_before) {
            return Some(Class::DefaultStays);
        }
        if difference.left == Some(Value::Array(Vec::new())) && is_left_over(self.ours_before) {
            return Some(Class::EmptyListStays);
        }
        if field == "spec.ports[].nodePort"
            && has_twins(&self.ours_before["spec"]["ports"], "nodePort")
        {
            let number = |object| at(object, &path[..3]).map(|port| &port["port"]);
            return (number(self.manifest) != number(self.ours_before))
                .then_some(Class::SharedNodePortIsSplit);
        }
        let (origin, inherited) = self
            .inherited
            .filter(|(_, inherited)| is_left_over(inherited))?;
        let is_data = ["data", "binaryData"].contains(&path[0].as_str());
        match (origin, self.manifest["kind"].as_str()?) {
            (Origin::Create, _) if is_data => Some(Class::AdoptionKeepsCreatedData),
            (Origin::ServerSideApply, "Secret") if is_data && !is_managed(inherited, &path[1]) => {
                Some(Class::AdoptionKeepsOwnerlessData)
            }
            (_, "Gadget") if field.starts_with("metadata.labels.") => {
                Some(Class::AdoptionKeepsCustomLabels)
            }
            (Origin::Create, "PersistentVolumeClaim")
                if field.starts_with("metadata.annotations.") =>
            {
                Some(Class::AdoptionKeepsClaimAnnotations)
            }
            _ => None,
        }
    }

    /// Why kubectl's object, on the right, differs from both others.
    fn class_of_kubectls(&self, difference: &Difference) -> Option<Class> {
        let path = &difference.path;
        let is_in_list_with_twins = |list: &str, key: &str| {
            let Some(end) = path.iter().position(|step| step == list) else {
                return false;
            };
            let objects = [self.manifest, self.earlier, self.kubectls_before];
            objects
                .iter()
                .any(|object| at(object, &path[..=end]).is_some_and(|items| has_twins(items, key)))
        };
        let is_unchanged = at(self.kubectls_before, path) == difference.right.as_ref();
        if is_in_list_with_twins("ports", "port") || is_in_list_with_twins("ports", "containerPort")
        {
            Some(Class::KubectlMixesPorts)
        } else if is_in_list_with_twins("env", "name") {
            Some(Class::KubectlMixesVariables)
        } else if difference.right.is_none() && at(self.manifest, path).is_some_and(Value::is_null)
        {
            Some(Class::KubectlDeletesNullEntry)
        } else if path[0] == "data" && self.earlier["stringData"].get(path.last()?).is_some() {
            Some(Class::KubectlKeepsStringData)
        } else if is_unchanged && path.last()?.starts_with("serviceAccount") {
            Some(Class::KubectlKeepsAccount)
        } else if is_unchanged && difference.field() == "spec.policyTypes[]" {
            Some(Class::KubectlKeepsPolicyTypes)
        } else if self.is_sticky(difference, difference.right.as_ref(), self.kubectls_before) {
            Some(Class::KubectlKeepsDefault)
        } else {
            None
        }
    }
}

fn is_managed(secret: &Value, key: &str) -> bool {
    secret["metadata"]["managedFields"]
        .to_string()
        .contains(&format!("\"f:{key}\""))
}

fn has_twins(list: &Value, key: &str) -> bool {
    let items = list.as_array().map_or(&[][..], Vec::as_slice);
    let keys: Vec<String> = items
        .iter()
        .filter_map(|item| item.get(key))
        .map(Value::to_string)
        .collect();
    keys.iter().collect::<BTreeSet<_>>().len() < keys.len()
}

fn without_shadowed_variables(value: &Value) -> Value {
    match value {
        Value::Object(entries) => {
            let mut object: Value = entries
                .iter()
                .map(|(key, value)| (key, without_shadowed_variables(value)))
                .collect();
            if let Some(Value::Array(variables)) = entries.get("env") {
                let is_last = |at: &usize| {
                    variables[at + 1..]
                        .iter()
                        .all(|later| later["name"] != variables[*at]["name"])
                };
                object["env"] = (0..variables.len())
                    .filter(is_last)
                    .map(|at| variables[at].clone())
                    .collect();
            }
            object
        }
        Value::Array(items) => items.iter().map(without_shadowed_variables).collect(),
        _ => value.clone(),
    }
}
