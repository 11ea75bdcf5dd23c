//! An object as it is sent.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use crdsmith_schema::{FieldPath, Step, value_at_mut};
use serde_json::{Map, Value, json};

use super::cluster::{Api, Failure};
use super::inventory::INSTANCE_OF;
use super::object::{INSTANCE_LABEL, check_label};
use super::redact::without_quotations;
use super::{ObjectId, Owner, fields, nulls, overlap, text, workload};
use crate::blueprint::{Known, Part};
use crate::{Error, ErrorKind};

/// What an export of a live object holds, and no apply may.
const SET_BY_SERVER: [&str; 8] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
];

/// Client-side apply keeps a whole object in it, a Secret's values included.
pub(crate) const LAST_APPLIED: [&str; 3] = [
    "metadata",
    "annotations",
    "kubectl.kubernetes.io/last-applied-configuration",
];

#[derive(Clone)]
pub(crate) struct Desired {
    pub(crate) object: Value,
    pub(crate) secret: Vec<FieldPath>,
    /// Where `object` holds a null for a value that is not known yet.
    pub(crate) unknown: Vec<FieldPath>,
}

/// Which object a rendered template stands for; `None` while its name or namespace is unknown.
pub(crate) fn identify(
    part: &Part,
    known: &Known,
    namespaced: bool,
    owner: &Owner,
) -> Result<Option<ObjectId>, Error> {
    let paths = ["name", "namespace"].map(|field| [Step::from("metadata"), field.into()]);
    let names = |path: &FieldPath| paths.iter().any(|name| overlap(path.steps(), name));
    let refuse = |cause: &str| Err(Error::definition(cause).about(part.placed_label()));
    if known.secret.iter().any(names) {
        return refuse(
            "its name or namespace comes from a secret, and names cannot be kept secret",
        );
    }
    if known.unknown.iter().any(|(path, _)| names(path)) {
        return Ok(None);
    }
    let metadata = &known.value["metadata"];
    let Some(name) = metadata["name"]
        .as_str()
        .filter(|name| !["", ".", ".."].contains(name) && !name.contains('/'))
    else {
        return refuse(
            "`metadata.name` must be text that is not empty, `.` or `..`, and has no `/`",
        );
    };
    let namespace = match &metadata["namespace"] {
        _ if !namespaced => None,
        Value::String(namespace) if !namespace.is_empty() => Some(namespace.clone()),
        Value::String(_) | Value::Null => Some(owner.namespace.clone()),
        _ => return refuse("`metadata.namespace` is not text"),
    };
    namespace
        .iter()
        .try_for_each(|name| check_label("a namespace", name))
        .map_err(|error| error.about(part.placed_label()))?;
    Ok(Some(ObjectId::new(
        part.api_version.clone(),
        part.kind.clone(),
        namespace,
        name.into(),
    )))
}

/// The places of a live object that are secret, given those that were when it was sent.
pub(crate) fn secret_paths(id: &ObjectId, sent: &[FieldPath]) -> Vec<FieldPath> {
    let mut paths = sent.to_vec();
    if id.is("", "Secret") {
        paths.retain(|path| {
            !overlap(path.steps(), &["data".into()])
                && !overlap(path.steps(), &["stringData".into()])
        });
        paths.push(FieldPath::from_iter(["data"]));
    }
    paths
}

/// A live object as expressions read it.
pub(crate) fn as_known(id: &ObjectId, live: Value, sent: &[FieldPath]) -> Known {
    let mut secret = secret_paths(id, sent);
    if !secret.is_empty() {
        secret.push(FieldPath::from_iter(LAST_APPLIED));
    }
    Known {
        secret,
        ..Known::complete(live)
    }
}

impl Desired {
    pub(crate) fn new(known: Known, id: &ObjectId, owner: &Owner) -> Result<Self, Error> {
        let Known {
            value: mut object,
            unknown,
            secret,
            ..
        } = known;
        let mut unknown: Vec<FieldPath> = unknown.into_iter().map(|(path, _)| path).collect();
        let malformed = |field: &str| Error::definition(format!("{id}: `{field}` is not a map"));
        let metadata = map_at(&mut object, "metadata").ok_or_else(|| malformed("metadata"))?;
        metadata.retain(|key, _| !SET_BY_SERVER.contains(&key.as_str()) && key != "namespace");
        metadata.extend(
            id.namespace
                .as_deref()
                .map(|namespace| ("namespace".to_owned(), namespace.into())),
        );
        metadata
            .get_mut("annotations")
            .and_then(Value::as_object_mut)
            .map(|all| all.remove(LAST_APPLIED[2]));
        let labels = map_at(&mut object["metadata"], "labels")
            .ok_or_else(|| malformed("metadata.labels"))?;
        let is_state = (id.is("", "ConfigMap") || id.is("coordination.k8s.io", "Lease"))
            && (labels.contains_key(INSTANCE_OF)
                || (id.name == owner.state_name()
                    && id.namespace.as_ref() == Some(&owner.namespace)));
        if is_state {
            return Err(Error::definition(format!(
                "{id} is an instance's own state\n  help: leave it out, or rename it"
            )));
        }
        labels.insert(INSTANCE_LABEL.to_owned(), owner.name.as_str().into());
        if id.is("", "Secret") {
            fold_string_data(&mut object, &mut unknown)
                .map_err(|cause| Error::definition(cause).about(id))?;
        }
        nulls::settle(&mut object, id, &unknown);
        // The paths of references and secrets count on the items staying where they are.
        if secret.is_empty() && unknown.is_empty() {
            drop_shadowed_variables(&mut object);
        }
        Ok(Self {
            object,
            secret: secret_paths(id, &secret),
            unknown,
        })
    }

    /// The fields of `live` that a `managedFields` tree names, and the instance's label.
    pub(crate) fn part_of(
        live: &Value,
        tree: &Value,
        secret: Vec<FieldPath>,
        id: &ObjectId,
        owner: &Owner,
    ) -> Result<Self, Error> {
        let mut object = fields::extract(live, tree);
        (object["apiVersion"], object["kind"]) = (json!(id.api_version), json!(id.kind));
        object["metadata"]["name"] = json!(id.name);
        Self::new(
            Known {
                secret,
                ..Known::complete(object)
            },
            id,
            owner,
        )
    }

    /// What takes `live` over and changes nothing else in it.
    pub(crate) fn mark_only(
        &self,
        live: &Value,
        id: &ObjectId,
        owner: &Owner,
    ) -> Result<Self, Error> {
        Self::part_of(
            live,
            fields::applied_by(live, owner),
            self.secret.clone(),
            id,
            owner,
        )
    }

    /// The object with a precondition: that `live` is still the one of that name, or that there still is none.
    pub(crate) fn guarded(&self, live: Option<&Value>) -> Value {
        let mut object = self.object.clone();
        match live {
            Some(live) => object["metadata"]["uid"] = live["metadata"]["uid"].clone(),
            // A stale version does not keep an apply from creating, but it does keep it from updating.
            None => object["metadata"]["resourceVersion"] = "1".into(),
        }
        object
    }

    pub(crate) fn annotate(&mut self, key: &str, value: &str) {
        if let Some(annotations) = map_at(&mut self.object["metadata"], "annotations") {
            annotations.entry(key).or_insert(value.into());
        }
    }

    /// Sets the field at a path of keys, if its parent is there. Null removes it.
    pub(crate) fn set(&mut self, path: &FieldPath, value: Value) {
        let Some((Step::Key(key), parents)) = path.steps().split_last() else {
            return;
        };
        let Some(Value::Object(parent)) = value_at_mut(&mut self.object, parents) else {
            return;
        };
        if value.is_null() {
            parent.remove(key);
        } else {
            parent.insert(key.clone(), value);
        }
    }

    /// Takes each unknown value from `live`, or leaves it out. That makes the object fit for a dry run.
    pub(crate) fn fill_unknown(&mut self, live: &Value) {
        // From the back, so that taking an item out of a list moves none that is still to come.
        let mut paths = self.unknown.clone();
        paths.sort();
        for path in paths.iter().rev() {
            let Some((last, parents)) = path.steps().split_last() else {
                continue;
            };
            let parent = value_at_mut(&mut self.object, parents);
            match (parent, last, super::value_at(live, path.steps())) {
                (Some(Value::Object(map)), Step::Key(key), Value::Null)
                    if map.get(key).is_some_and(Value::is_null) =>
                {
                    drop(map.remove(key))
                }
                (Some(Value::Object(map)), Step::Key(key), old) if !old.is_null() => {
                    map.insert(key.clone(), old.clone());
                }
                (Some(Value::Array(list)), Step::Index(index), old) if *index < list.len() => {
                    match old {
                        Value::Null => drop(list.remove(*index)),
                        _ => list[*index] = old.clone(),
                    }
                }
                _ => {}
            }
        }
    }

    /// Text from the server about this object, fit to show.
    pub(crate) fn quote(&self, api: &Api, id: &ObjectId, message: &str) -> String {
        if self.secret.is_empty() {
            return api.redactor.clean(message);
        }
        let harmless = [id.name.as_str(), id.namespace_or_empty()];
        api.redactor.clean(&without_quotations(message, &harmless))
    }

    /// Why the server refused this object, and what to do about it.
    pub(crate) fn refusal(&self, api: &Api, id: &ObjectId, failure: &Failure) -> Error {
        let conflicts = failure.conflicts();
        if !conflicts.is_empty() {
            let conflicts: Vec<_> = conflicts.iter().map(ToString::to_string).collect();
            let fields = api.redactor.clean(&conflicts.join(", "));
            let help = "leave those fields out, or force the conflicts (--force-conflicts)";
            return Error::new(
                ErrorKind::Conflict,
                format!("others have set {fields}\n  help: {help}"),
            );
        }
        let help = match failure.is_immutable() {
            true => {
                "\n  help: rename the object, or let it be recreated (crdsmith.dev/update: recreate)"
            }
            false => "",
        };
        Error::new(
            failure.kind(),
            self.quote(api, id, failure.message()) + help,
        )
    }
}

/// Charts often set a variable twice, which server-side apply refuses. The last value wins in the container, so an
/// earlier one can go, unless another variable is built from it.
fn drop_shadowed_variables(object: &mut Value) {
    let Some(pod) = workload::pod_mut(object) else {
        return;
    };
    for field in ["initContainers", "containers"] {
        for container in pod["spec"]
            .get_mut(field)
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            let Some(Value::Array(variables)) = container.get_mut("env") else {
                continue;
            };
            let name = |index: usize| text(&variables[index]["name"]);
            let last: HashMap<&str, usize> = (0..variables.len())
                .map(|index| (name(index), index))
                .collect();
            let is_needed = |index: usize| {
                let (end, reference) = (last[name(index)], format!("$({})", name(index)));
                end == index
                    || variables[index + 1..=end]
                        .iter()
                        .any(|it| text(&it["value"]).contains(&reference))
            };
            let mut needed = (0..variables.len())
                .map(is_needed)
                .collect::<Vec<_>>()
                .into_iter();
            variables.retain(|_| needed.next().unwrap_or(true));
        }
    }
}

fn map_at<'a>(parent: &'a mut Value, key: &str) -> Option<&'a mut Map<String, Value>> {
    let value = parent.as_object_mut()?.entry(key).or_insert(Value::Null);
    if value.is_null() {
        *value = json!({});
    }
    value.as_object_mut()
}

/// A key that was sent under `stringData` would stay in the Secret after it has left the graph.
fn fold_string_data(secret: &mut Value, unknown: &mut [FieldPath]) -> Result<(), String> {
    for path in unknown
        .iter_mut()
        .filter(|path| path.steps().first() == Some(&"stringData".into()))
    {
        *path = [Step::from("data")]
            .into_iter()
            .chain(path.steps()[1..].iter().cloned())
            .collect::<FieldPath>();
    }
    let entries = match secret
        .as_object_mut()
        .and_then(|fields| fields.remove("stringData"))
    {
        None | Some(Value::Null) => return Ok(()),
        Some(Value::Object(entries)) => entries,
        Some(_) => return Err("`stringData` is not a map".to_owned()),
    };
    let data = map_at(secret, "data").ok_or("`data` is not a map")?;
    for (key, value) in entries {
        let encoded = match value {
            Value::String(text) => BASE64.encode(text).into(),
            Value::Null => Value::Null,
            _ => {
                return Err(format!(
                    "`stringData.{key}` is not text\n  help: put it in quotes"
                ));
            }
        };
        data.insert(key, encoded);
    }
    Ok(())
}
