//! ResourceGraphDefinitions for [kro](https://kro.run) v0.9.3: exported from a composition, checked offline, or run
//! with no controller.

mod check;
pub(crate) mod export;
pub(crate) mod holder;
mod import;
pub(crate) mod parts;
mod simple_schema;
mod text;

use std::fmt;
use std::sync::Arc;

pub use check::validate;
use crdsmith_check::__private::holds_secret;
use crdsmith_check::{Report, Validator};
use crdsmith_schema::{Input, Source};
pub use export::export;
use serde_json::Value;

use self::check::Findings;
pub use self::holder::HOLDER;
pub use self::parts::{API_VERSION, definition_name, instance_evaluator};
pub use self::parts::{FINGERPRINT, KIND};
use self::parts::{is_definition, text};
use crate::blueprint::Blueprint;
use crate::compose::{Signature, singleton_of};
use crate::{Error, ErrorKind, Graph, GraphReport};

/// Each is deployed within the run of the one that needs it, so a chain of them must end.
const MAX_SINGLETONS: usize = 32;

/// A checked ResourceGraphDefinition, with the singletons that it needs.
///
/// [`Composition::to_kro`](crate::Composition::to_kro) exports one, and [`from_yaml`](Self::from_yaml) loads one.
#[derive(Clone)]
pub struct Definition {
    /// Each comes after those that it needs.
    singletons: Vec<Shared>,
    own: Checked,
}

#[derive(Clone)]
struct Checked {
    object: Value,
    signature: Arc<Signature>,
    report: Report,
    /// The first expression that only kro can run.
    lacking: Option<String>,
}

#[derive(Clone)]
struct Shared {
    definition: Checked,
    instance: Value,
}

impl Checked {
    fn new(object: Value, kinds: &Validator) -> Result<Self, Error> {
        let (Findings { report, lacking }, signature) = check::inspect(&object, kinds);
        let label = format!("{KIND} {}", text(&object["metadata"]["name"]));
        GraphReport::new(vec![(label, report.clone())]).into_result()?;
        let signature =
            Arc::new(signature.ok_or_else(|| Error::definition("the definition has no schema"))?);
        Ok(Self {
            object,
            signature,
            report,
            lacking,
        })
    }

    fn defines(&self, instance: &Value) -> bool {
        instance["apiVersion"] == self.signature.api_version()
            && instance["kind"] == self.signature.kind.name
    }

    fn graph(
        &self,
        name: &str,
        mut instance: Value,
        singletons: &[crate::graph::Entry],
    ) -> Result<Graph, Error> {
        let kind = &self.signature.kind.name;
        if let Some(lacking) = &self.lacking {
            return Err(Error::definition(format!(
                "only kro can run the definition of {kind}: {lacking}"
            )));
        }
        if !self.defines(&instance) {
            let cause = format!(
                "the instance must be a {kind} of {}",
                self.signature.api_version()
            );
            return Err(Error::new(ErrorKind::Invalid, cause));
        }
        if matches!(instance["metadata"], Value::Null | Value::Object(_))
            && instance["metadata"]["name"].is_null()
        {
            instance["metadata"]["name"] = name.into();
        }
        import::graph(
            &holder::unwrap(self.object.clone()),
            &self.signature,
            name,
            self.signature.admit(instance, holds_secret(&self.object))?,
            singletons,
        )
    }
}

impl Definition {
    /// Loads YAML or JSON that holds one ResourceGraphDefinition, or what [`to_yaml`](Self::to_yaml) wrote.
    ///
    /// # Errors
    /// If the text cannot be read, or [`validate`] finds an error with no schemas at hand.
    pub fn from_yaml(yaml: &str) -> Result<Self, Error> {
        let unreadable = |error: crdsmith_schema::Error| Error::definition(error.to_string());
        let input = Input::from(Source::new("the definition", yaml).map_err(unreadable)?);
        Self::from_objects(
            input
                .objects()
                .map_err(unreadable)?
                .documents
                .into_iter()
                .map(|document| document.value),
        )
    }

    /// As [`from_yaml`](Self::from_yaml), for objects that are already read. Those that are neither a definition nor a
    /// singleton's instance play no part.
    pub fn from_objects(objects: impl IntoIterator<Item = Value>) -> Result<Self, Error> {
        Self::from_objects_with(objects, &Validator::default())
    }

    /// As [`from_objects`](Self::from_objects), with the schemas of the kinds that the templates have.
    pub fn from_objects_with(
        objects: impl IntoIterator<Item = Value>,
        kinds: &Validator,
    ) -> Result<Self, Error> {
        let (definitions, mut instances): (Vec<_>, Vec<_>) =
            objects.into_iter().partition(is_definition);
        instances.retain(|object| object["metadata"]["annotations"][FINGERPRINT].is_string());
        if instances.len() > MAX_SINGLETONS {
            return Err(Error::definition(format!(
                "a definition may have at most {MAX_SINGLETONS} singletons"
            )));
        }
        let definitions = definitions
            .into_iter()
            .map(|object| Checked::new(object, kinds));
        let mut definitions = definitions.collect::<Result<Vec<_>, _>>()?;
        let own = definitions
            .pop()
            .ok_or_else(|| Error::definition(format!("there is no {KIND} to load")))?;
        definitions.retain(|other| {
            other.object["metadata"]["name"] != holder::definition()["metadata"]["name"]
        });
        if definitions
            .iter()
            .any(|other| !instances.iter().any(|instance| other.defines(instance)))
        {
            return Err(Error::definition(format!(
                "there is more than one {KIND}\n  help: give each its own file"
            )));
        }
        let shared = |instance: Value| {
            Some(Shared {
                definition: definitions.iter().find(|it| it.defines(&instance))?.clone(),
                instance,
            })
        };
        Ok(Self {
            singletons: instances.into_iter().filter_map(shared).collect(),
            own,
        })
    }

    /// What to apply, in order: the definition that holds a Valkey if there is one, each singleton's namespace,
    /// definition and instance, and last this definition.
    pub fn objects(&self) -> Vec<Value> {
        let mut objects = Vec::from_iter(self.holder());
        for Shared {
            definition,
            instance,
        } in &self.singletons
        {
            for object in [
                namespace(text(&instance["metadata"]["namespace"])),
                definition.object.clone(),
                instance.clone(),
            ] {
                if !objects.contains(&object) {
                    objects.push(object);
                }
            }
        }
        objects.push(self.own.object.clone());
        objects
    }

    /// The ResourceGraphDefinition alone, without the other [`objects`](Self::objects) that it needs.
    pub fn resource_graph_definition(&self) -> &Value {
        &self.own.object
    }

    /// The warnings of its check, and what went unchecked, such as a template of a kind with no schema at hand.
    pub fn report(&self) -> &Report {
        &self.own.report
    }

    /// The definition of [`holder::HOLDER`], if that is needed.
    pub fn holder(&self) -> Option<Value> {
        let mut all = self
            .singletons
            .iter()
            .map(|shared| &shared.definition)
            .chain([&self.own]);
        all.any(|it| holder::is_used_by(&it.object))
            .then(holder::definition)
    }

    /// Each singleton's definition and instance.
    pub fn singletons(&self) -> impl Iterator<Item = (&Value, &Value)> {
        self.singletons
            .iter()
            .map(|shared| (&shared.definition.object, &shared.instance))
    }

    /// Its [`objects`](Self::objects) as YAML documents.
    pub fn to_yaml(&self) -> Result<String, Error> {
        crate::yaml::documents(&self.objects())
    }

    /// The CRD that kro makes for the instances, except that the status is free-form and the plural is a guess.
    pub fn crd(&self) -> Value {
        parts::crd(&self.own.object, &self.own.signature.spec)
    }

    /// The graph of one instance, to plan, deploy or render under `name` with no controller. `instance` is the object
    /// that one would give to kro; without a `metadata.name` it gets `name`.
    ///
    /// # Errors
    /// If the instance is invalid, or the definition needs something that only kro has.
    pub fn instance(&self, name: &str, instance: &Value) -> Result<Graph, Error> {
        let mut singletons = Vec::new();
        for Shared {
            definition,
            instance,
        } in &self.singletons
        {
            let (name, home) = (
                text(&instance["metadata"]["name"]),
                text(&instance["metadata"]["namespace"]),
            );
            let mut instance = instance.clone();
            instance["metadata"] = Value::Null;
            singletons.push(singleton_of(
                definition.graph(name, instance, &singletons)?,
                home,
            ));
        }
        let graph = self.own.graph(name, instance.clone(), &singletons)?;
        Blueprint::new(&graph, None)?;
        Ok(graph)
    }
}

fn namespace(name: &str) -> Value {
    serde_json::json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
}

impl fmt::Debug for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Definition")
            .field(&self.own.signature.qualified_kind())
            .finish()
    }
}
