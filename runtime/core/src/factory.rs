//! What every generated factory can do, whatever its schema.

use std::collections::BTreeMap;
use std::fmt;

use crdsmith_schema::{FieldPath, Step};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::kind::KindInfo;
use crate::tree::Tree;
use crate::{Error, Input, ObjectReference, Template};

/// The content of a factory. Generated factories differ only in their setters.
#[derive(Clone)]
pub struct Draft(pub(crate) Tree);

#[allow(missing_docs, reason = "public only to generated code")]
impl Draft {
    pub fn empty() -> Self {
        Self(Tree::Map(BTreeMap::new()))
    }

    pub fn object(info: &KindInfo, name: impl Input<String>) -> Self {
        Self::empty()
            .with(&["apiVersion"], info.api_version())
            .with(&["kind"], info.kind())
            .with(&["metadata", "name"], name)
    }

    /// Sets a field. The type is spelt out by the setter that calls this.
    pub fn put<T>(self, path: &[&str], value: impl Input<T>) -> Self {
        self.put_tree(path, Tree::of(value))
    }

    /// Starts an empty object, so that the server fills in the defaults inside it.
    pub fn start(self, path: &[&str]) -> Self {
        self.put_tree(path, Self::empty().0)
    }

    /// Marks a field that a setter must still set.
    pub fn require(self, path: &[&str]) -> Self {
        self.put_tree(path, Tree::invalid("is required, but was not set"))
    }

    fn with(self, path: &[&str], text: impl Input<String>) -> Self {
        self.put(path, text)
    }

    fn put_tree(mut self, path: &[&str], value: Tree) -> Self {
        self.0.set(
            &path.iter().map(|&key| Step::from(key)).collect::<Vec<_>>(),
            value,
        );
        self
    }

    fn extend_metadata(mut self, field: &str, entries: Tree) -> Self {
        match entries {
            Tree::Map(entries) => {
                for (key, value) in entries {
                    self = self.put_tree(&["metadata", field, &key], value);
                }
                self
            }
            Tree::Unset => self,
            whole => self.put_tree(&["metadata", field], whole),
        }
    }

    fn finish(&self) -> Result<Value, Error> {
        let json = self.0.to_json(&mut |path| {
            Err(Error::at(
                &path,
                "holds a reference, which has no value yet; add the object to a Graph instead",
            ))
        });
        json.map_err(|error| self.blame(error))
    }

    fn blame(&self, error: Error) -> Error {
        match (
            self.0.text_at(&["kind"]),
            self.0.text_at(&["metadata", "name"]),
        ) {
            (Some(kind), Some(name)) => error.about(format_args!("{kind} {name}")),
            _ => error,
        }
    }
}

impl Tree {
    /// An object that has only its `apiVersion`, `kind` and name.
    pub fn object(info: &KindInfo, name: impl Input<String>) -> Self {
        Draft::object(info, name).0
    }
}

impl fmt::Debug for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The methods that all factories share. A factory's own methods come from its schema; where one has the same name as
/// one of these, call this one as `Factory::set(factory, ..)`.
pub trait Factory: Sized {
    /// The data type that it builds.
    type Output: Serialize + DeserializeOwned;

    #[doc(hidden)]
    fn from_draft(draft: Draft) -> Self;

    #[doc(hidden)]
    fn into_draft(self) -> Draft;

    /// Sets any field by its JSON path, such as `spec.values.image.tag`, `ports[0].name` or `data["a.conf"]`.
    #[must_use]
    fn set(self, path: &str, value: impl Input<Value>) -> Self {
        let mut draft = self.into_draft();
        match path.parse::<FieldPath>() {
            Ok(path) => draft.0.set(path.steps(), Tree::of(value)),
            Err(error) => draft.0 = Tree::invalid(error.cause()),
        }
        Self::from_draft(draft)
    }

    /// The data type. This checks structure, not constraints.
    ///
    /// # Errors
    /// If a reference is left, a required field is unset, or a field was set that the data type cannot hold.
    fn build(self) -> Result<Self::Output, Error> {
        let draft = self.into_draft();
        let json = draft.finish()?;
        let failed = |error: &dyn fmt::Display| draft.blame(Error::definition(error.to_string()));
        let built: Self::Output =
            serde_path_to_error::deserialize(&json).map_err(|error| match is_secret(&json) {
                true => failed(&format_args!("{}: does not fit its type", error.path())),
                false => failed(&error),
            })?;
        match first_lost(
            &json,
            &serde_json::to_value(&built).map_err(|error| failed(&error))?,
        ) {
            None => Ok(built),
            Some(mut steps) => {
                steps.reverse();
                Err(draft.blame(Error::at(
                    &steps.into_iter().collect(),
                    "would be lost, since k8s-openapi's type lacks it",
                )))
            }
        }
    }
}

fn is_secret(object: &Value) -> bool {
    object["kind"] == "Secret"
}

/// The path, innermost step first, of a value in `sent` that `kept` lacks.
fn first_lost(sent: &Value, kept: &Value) -> Option<Vec<Step>> {
    let within = |step: Step, sent: &Value, kept: &Value| {
        let mut path = if kept.is_null() && !sent.is_null() {
            Vec::new()
        } else {
            first_lost(sent, kept)?
        };
        path.push(step);
        Some(path)
    };
    match sent {
        Value::Object(entries) => entries
            .iter()
            .find_map(|(key, value)| within(key.as_str().into(), value, &kept[key])),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .find_map(|(index, item)| within(index.into(), item, &kept[index])),
        _ => None,
    }
}

/// The metadata of a factory for a whole object. The names are ones that a schema's `labels` or `namespace` cannot hide.
pub trait ObjectFactory: Factory {
    /// Sets `metadata.namespace`. Without one, an object goes to the deployer's namespace.
    #[must_use]
    fn in_namespace(self, namespace: impl Input<String>) -> Self {
        Self::from_draft(
            self.into_draft()
                .with(&["metadata", "namespace"], namespace),
        )
    }

    /// Adds a label.
    #[must_use]
    fn with_label(self, key: &str, value: impl Input<String>) -> Self {
        self.with_labels([(key, value)])
    }

    /// Adds labels. A reference to a whole map replaces those added so far.
    #[must_use]
    fn with_labels(self, labels: impl Input<BTreeMap<String, String>>) -> Self {
        Self::from_draft(
            self.into_draft()
                .extend_metadata("labels", Tree::of(labels)),
        )
    }

    /// Adds an annotation.
    #[must_use]
    fn with_annotation(self, key: &str, value: impl Input<String>) -> Self {
        self.with_annotations([(key, value)])
    }

    /// Adds annotations. A reference to a whole map replaces those added so far.
    #[must_use]
    fn with_annotations(self, annotations: impl Input<BTreeMap<String, String>>) -> Self {
        Self::from_draft(
            self.into_draft()
                .extend_metadata("annotations", Tree::of(annotations)),
        )
    }
}

/// What `Graph::add` takes: the factory or the data type of a generated kind.
///
/// Only crdsmith and the code that it generates implement this trait. Its hidden methods may change.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the factory or the data type of a generated kind",
    note = "`add_resource` takes any kube resource, and `add_manifest` takes JSON"
)]
pub trait GraphObject {
    /// References into the live object.
    type Ref: ObjectReference;

    #[doc(hidden)]
    fn into_object(self) -> Template;
}
