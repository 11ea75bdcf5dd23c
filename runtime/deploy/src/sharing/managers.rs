//! Editing an object's `managedFields`.

use crdsmith_schema::{FieldPath, Step, value_at_mut};
use serde_json::{Value, json};

use super::{HELM_MARKS, merge, placeholders};
use crate::cluster::PATCH_MANAGER;
use crate::desired::LAST_APPLIED;
use crate::marks::Marks;
use crate::object::INSTANCE_LABEL;
use crate::{ObjectId, Owner, fields, items, text};

/// The managers that write whole manifests. What `kubectl edit` or `kubectl label` adds is not among their fields.
const DEPLOYERS: [&str; 10] = [
    "kubectl",
    "kubectl-client-side-apply",
    "kubectl-last-applied",
    "kubectl-create",
    "kubectl-replace",
    "before-first-apply",
    "helm",
    "kustomize-controller",
    "argocd-controller",
    "argocd-application-controller",
];
const KEEPER: &str = "keep-marks";

#[derive(Clone)]
pub(crate) struct Managers<'a> {
    owner: &'a Owner,
    api_version: String,
    entries: Vec<Value>,
    is_edited: bool,
    /// The object once the write of the entries has emptied some of its maps and lists.
    emptied: Option<Value>,
}

impl<'a> Managers<'a> {
    pub(crate) fn new(live: &Value, owner: &'a Owner) -> Self {
        let entries = items(&live["metadata"]["managedFields"])
            .iter()
            .filter(|it| it.is_object())
            .cloned()
            .collect();
        Self {
            owner,
            api_version: text(&live["apiVersion"]).to_owned(),
            entries,
            is_edited: false,
            emptied: None,
        }
    }

    /// The entries to write, if they differ from the object's.
    pub(crate) fn edited(&self) -> Option<&[Value]> {
        self.is_edited.then_some(&self.entries)
    }

    /// The merge patch that readies `live` for the apply, if it needs one.
    pub(crate) fn patch(&self, live: &Value) -> Option<Value> {
        let mut patch = self
            .emptied
            .as_ref()
            .map_or_else(|| json!({}), |after| merge::patch_between(live, after));
        patch["metadata"] = json!({"resourceVersion": live["metadata"]["resourceVersion"], "managedFields": self.edited()?});
        Some(patch)
    }

    /// The object as that patch leaves it.
    pub(super) fn patched<'v>(&'v self, live: &'v Value) -> &'v Value {
        self.emptied.as_ref().unwrap_or(live)
    }

    /// Has that patch empty a map or a list, whose entries the apply then leaves alone.
    pub(super) fn empty_first(
        &mut self,
        live: &Value,
        path: &FieldPath,
        keys: &[String],
        empty: &Value,
    ) {
        if let Some(value) = value_at_mut(
            self.emptied.get_or_insert_with(|| live.clone()),
            path.steps(),
        ) {
            *value = empty.clone();
        }
        if let Some(tree) = keys
            .iter()
            .try_fold(self.ours_mut(), |tree, key| tree.get_mut(key))
        {
            *tree = json!({});
        }
    }

    /// The defaults that filled an emptied map count as set by the patch, and would conflict with a later value.
    pub(super) fn forget_emptying(&mut self) {
        let is_patch = |_: &Self, entry: &Value| {
            let mut fields = entry["fieldsV1"]
                .as_object()
                .into_iter()
                .flat_map(|tree| tree.keys());
            entry["manager"] == PATCH_MANAGER
                && entry["subresource"].is_null()
                && fields.all(|key| key != "f:metadata")
        };
        self.is_edited |= !self.remove_entries(is_patch).is_empty();
    }

    fn is_ours(&self, entry: &Value) -> bool {
        entry["manager"] == self.owner.manager && entry["operation"] == "Apply"
    }

    pub(crate) fn ours(&self) -> &Value {
        self.entries
            .iter()
            .find(|entry| self.is_ours(entry))
            .map_or(&Value::Null, |entry| &entry["fieldsV1"])
    }

    fn ours_mut(&mut self) -> &mut Value {
        self.is_edited = true;
        let index = self
            .entries
            .iter()
            .position(|entry| self.is_ours(entry))
            .unwrap_or_else(|| {
                self.entries
                    .push(json!({"manager": self.owner.manager, "operation": "Apply",
                "apiVersion": self.api_version, "fieldsType": "FieldsV1", "fieldsV1": {}}));
                self.entries.len() - 1
            });
        &mut self.entries[index]["fieldsV1"]
    }

    fn union(&self, counts: impl Fn(&Value) -> bool) -> Value {
        let entries = self.entries.iter().filter(|entry| counts(entry));
        entries.fold(Value::Null, |all, entry| {
            fields::union(&all, &entry["fieldsV1"])
        })
    }

    pub(super) fn of_others(&self) -> Value {
        self.union(|entry| !self.is_ours(entry))
    }

    /// The fields that programs have set, as opposed to people and deployment tools.
    pub(super) fn of_controllers(&self) -> Value {
        self.union(|entry| {
            !self.is_ours(entry)
                && !self.is_former_owner(entry)
                && !text(&entry["manager"]).starts_with("kubectl")
        })
    }

    /// Whether the entry is that of kubectl, Helm or another instance, under whatever name they ran.
    fn is_former_owner(&self, entry: &Value) -> bool {
        let manager = text(&entry["manager"]);
        let annotations = &entry["fieldsV1"]["f:metadata"]["f:annotations"];
        let has_set = |key: &str| annotations.get(format!("f:{key}")).is_some();
        // Controllers copy annotations to their children, so those only tell of a manager that is not one.
        let is_deployer = DEPLOYERS.contains(&manager)
            || (manager != "kube-controller-manager"
                && (has_set(LAST_APPLIED[2]) || has_set(HELM_MARKS[0])));
        entry["subresource"].is_null()
            && !self.is_ours(entry)
            && (is_deployer || self.owner.as_rival(manager).is_some())
    }

    pub(crate) fn has_former_owner(&self) -> bool {
        self.entries.iter().any(|entry| self.is_former_owner(entry))
    }

    fn remove_entries(&mut self, leaves: impl Fn(&Self, &Value) -> bool) -> Vec<Value> {
        let (gone, rest) = self
            .entries
            .iter()
            .cloned()
            .partition(|entry| leaves(self, entry));
        self.entries = rest;
        gone
    }

    /// Makes the former owners' fields ours, so that the next apply removes those that the graph lacks.
    ///
    /// Fields that must outlive that apply are left with no manager.
    pub(crate) fn take_over(&mut self, id: &ObjectId, live: &Value) {
        let is_first = self.ours().is_null();
        if self.has_former_owner() {
            self.hold_keep_marks(live);
        }
        for mut entry in self.remove_entries(Self::is_former_owner) {
            // No manifest may ever have held what `kubectl create secret` has put there.
            let is_from_manifest =
                !["kubectl-create", "before-first-apply"].contains(&text(&entry["manager"]));
            let mut tree = entry["fieldsV1"].take();
            // An apply owns `stringData`, which the server stores as `data`.
            if id.is("", "Secret")
                && let Some(keys) = tree
                    .as_object_mut()
                    .and_then(|fields| fields.remove("f:stringData"))
                && !fields::is_leaf(&keys)
            {
                tree["f:data"] = fields::union(&tree["f:data"], &keys);
            }
            let mut spared = vec![
                &["status"][..],
                &["metadata", "finalizers"],
                &["metadata", "ownerReferences"],
            ];
            if !is_from_manifest {
                spared.extend([&["data"][..], &["binaryData"]]);
            }
            // An operator may have copied the labels into a selector, and a claim's annotations record its binding.
            if id.is_custom() {
                spared.push(&["metadata", "labels"]);
            }
            if !is_from_manifest && (id.is_claim() || id.is_volume()) {
                spared.extend([&["metadata", "annotations"][..], &["spec"]]);
            }
            for path in spared {
                remove(
                    &mut tree,
                    &path
                        .iter()
                        .map(|key| format!("f:{key}"))
                        .collect::<Vec<_>>(),
                );
            }
            // The fields are named as in the version in which they were written.
            if is_first && self.ours().is_null() {
                text(&entry["apiVersion"]).clone_into(&mut self.api_version);
            }
            let ours = self.ours_mut();
            *ours = fields::union(ours, &tree);
        }
        text(&live["apiVersion"]).clone_into(&mut self.api_version);
        // The server discards an entry without fields, and gives an object without entries to `before-first-apply`.
        if fields::is_leaf(self.ours()) {
            self.own_label();
        }
    }

    /// Gives the object's keep marks a manager of their own, so that they stay although the graph lacks them.
    fn hold_keep_marks(&mut self, live: &Value) {
        let mut tree = json!({});
        for key in Marks::of_object(live).keep {
            for map in ["annotations", "labels"]
                .into_iter()
                .filter(|map| !live["metadata"][map][key].is_null())
            {
                tree["f:metadata"][format!("f:{map}")][format!("f:{key}")] = json!({});
            }
        }
        if !fields::is_leaf(&tree) {
            self.entries.retain(|entry| entry["manager"] != KEEPER);
            self.entries.push(
                json!({"manager": KEEPER, "operation": "Update", "apiVersion": self.api_version,
                "fieldsType": "FieldsV1", "fieldsV1": tree}),
            );
        }
    }

    /// Takes another instance's place, and none of its fields but the label.
    pub(super) fn take_over_in_name_only(&mut self) {
        let is_rival =
            |this: &Self, entry: &Value| this.owner.as_rival(text(&entry["manager"])).is_some();
        if !self.remove_entries(is_rival).is_empty() {
            self.own_label();
        }
    }

    /// Undoes a restore's claim to every field of the object, so that none of them is removed and none conflicts.
    ///
    /// The restore keeps what stands in the graph's placeholders, for the controller that had put it there.
    pub(super) fn take_back(&mut self, desired: &mut Value, live: &Value) {
        let has_set_our_label = |this: &Self, entry: &Value| {
            !this.is_ours(entry)
                && !entry["fieldsV1"]["f:metadata"]["f:labels"][format!("f:{INSTANCE_LABEL}")]
                    .is_null()
        };
        for mut restore in self.remove_entries(has_set_our_label) {
            let left =
                placeholders::leave_filled(desired, live, &Value::Null, &restore["fieldsV1"]);
            (restore["manager"], restore["fieldsV1"]) = ("restore".into(), left.into());
            self.entries.push(restore);
            self.own_label();
        }
    }

    fn own_label(&mut self) {
        let ours = self.ours_mut();
        *ours = fields::union(
            ours,
            &json!({"f:metadata": {"f:labels": {format!("f:{INSTANCE_LABEL}"): {}}}}),
        );
    }

    /// A port that was applied with `protocol: null` is on record under a key that fits no port, so no apply drops it.
    pub(super) fn mend_port_keys(&mut self) {
        if let Some(mended) = with_default_protocol(self.ours()) {
            *self.ours_mut() = mended;
        }
    }

    pub(super) fn owns(&self, path: &FieldPath) -> bool {
        field_keys(path)
            .iter()
            .try_fold(self.ours(), |tree, key| tree.get(key))
            .is_some()
    }

    /// Gives up a field without removing it.
    pub(super) fn release(&mut self, path: &FieldPath) {
        if self.owns(path) {
            remove(self.ours_mut(), &field_keys(path));
        }
    }

    /// Removes the entry of a HorizontalPodAutoscaler, which outlives it, and says whether there was one.
    pub(super) fn forget_autoscaler(&mut self) -> bool {
        let has_scaled = |_: &Self, entry: &Value| {
            entry["manager"] == "kube-controller-manager" && entry["subresource"] == "scale"
        };
        let was_there = !self.remove_entries(has_scaled).is_empty();
        self.is_edited |= was_there;
        was_there
    }

    /// Makes a field that nobody has set ours, and says whether it did. The field must lie within one of ours.
    pub(super) fn claim_if_unowned(&mut self, path: &[Step], desired: &Value) -> bool {
        let Some(keys) = self.keys_of(path, desired) else {
            return false;
        };
        let is_owned = |entry: &Value| {
            keys.iter()
                .try_fold(&entry["fieldsV1"], |tree, key| tree.get(key))
                .is_some()
        };
        if self.entries.iter().any(is_owned) {
            return false;
        }
        let branch = keys
            .into_iter()
            .rev()
            .fold(json!({}), |below, key| json!({key: below}));
        let ours = self.ours_mut();
        *ours = fields::union(ours, &branch);
        true
    }

    /// A path into `desired` as the keys of a tree, which name the items of a list by their own keys.
    fn keys_of(&self, path: &[Step], desired: &Value) -> Option<Vec<String>> {
        let (mut tree, mut value, mut keys) = (self.ours(), desired, Vec::new());
        for step in path {
            let key = match step {
                Step::Key(name) => {
                    value = &value[name];
                    format!("f:{name}")
                }
                Step::Index(index) => {
                    value = &value[index];
                    fields::key_of_item(tree, value)?.to_owned()
                }
            };
            tree = &tree[&key];
            keys.push(key);
        }
        Some(keys)
    }

    /// Says that every manager wrote in the object's current version, and returns whether any had not.
    pub(super) fn move_to_current_version(&mut self) -> bool {
        let mut has_moved = false;
        for entry in &mut self.entries {
            has_moved |= entry["apiVersion"] != *self.api_version;
            entry["apiVersion"] = self.api_version.as_str().into();
        }
        self.is_edited |= has_moved;
        has_moved
    }
}

/// `None` if no key of the tree has a null protocol.
fn with_default_protocol(tree: &Value) -> Option<Value> {
    let mut mended: Option<Value> = None;
    for (key, below) in tree.as_object()? {
        let (new_key, new_below) = (
            key.replace(r#""protocol":null"#, r#""protocol":"TCP""#),
            with_default_protocol(below),
        );
        if new_key != *key || new_below.is_some() {
            let entries = mended.get_or_insert_with(|| tree.clone()).as_object_mut()?;
            entries.remove(key);
            entries.insert(new_key, new_below.unwrap_or_else(|| below.clone()));
        }
    }
    mended
}

fn field_keys(path: &FieldPath) -> Vec<String> {
    let key = |step: &Step| match step {
        Step::Key(name) => format!("f:{name}"),
        Step::Index(index) => format!("i:{index}"),
    };
    path.steps().iter().map(key).collect()
}

/// Also removes the parents that are left empty, since an empty node would stand for the whole of its field.
fn remove(tree: &mut Value, keys: &[String]) {
    let (Some(entries), [key, rest @ ..]) = (tree.as_object_mut(), keys) else {
        return;
    };
    let Some(below) = entries.get_mut(key) else {
        return;
    };
    if let Some(next) = rest.first() {
        if below.get(next).is_none() {
            return;
        }
        remove(below, rest);
        if below
            .as_object()
            .is_some_and(|left| left.keys().any(|key| key != "."))
        {
            return;
        }
    }
    entries.remove(key);
}
