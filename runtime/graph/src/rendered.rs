//! A graph's objects and status with no cluster, from live values that a test supplies.

use std::collections::BTreeMap;
use std::fmt;

use crdsmith_check::Validator;
use crdsmith_schema::json::text;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::blueprint::{Blueprint, CompiledNode, Expansion, PartialValue, Role, Walk};
use crate::error::{Error, ErrorExt, Result, bail, definition_error, require_valid};
use crate::model::Graph;
use crate::yaml::documents;

/// What a cluster would supply, for [`Graph::render`].
#[derive(Clone, Default)]
pub struct LiveValues {
    namespace: Option<String>,
    /// By kind and name.
    objects: BTreeMap<(String, String), Value>,
}

impl LiveValues {
    /// No values, which is enough for a graph that reads none.
    pub fn new() -> Self {
        Self::default()
    }

    /// The namespace that the graph is deployed to. The default is `default`.
    #[must_use]
    pub fn namespace(mut self, namespace: impl Into<String>) -> Self {
        self.namespace = Some(namespace.into());
        self
    }

    /// Gives the objects of this kind and name `fields`, such as a `status`, on top of those that
    /// the graph sets. Maps are merged, and anything else is replaced.
    ///
    /// A singleton goes by its composition's kind. The output of a step goes by the kind `Step`.
    #[must_use]
    pub fn object(mut self, kind: &str, name: &str, fields: Value) -> Self {
        let known = self.objects.entry((kind.to_owned(), name.to_owned()));
        merge(known.or_default(), &fields);
        self
    }
}

/// It leaves the fields out, since they may be a Secret's.
impl fmt::Debug for LiveValues {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LiveValues")
            .field("namespace", &self.namespace)
            .field("objects", &self.objects.keys())
            .finish()
    }
}

/// The objects that a graph would write, and the status that it would have.
#[derive(Clone)]
pub struct Rendered {
    objects: Vec<Value>,
    status: Value,
}

impl Graph {
    /// Gives the graph's objects their values with no I/O, for tests.
    ///
    /// Every object counts as ready, and has only the fields that the graph and `live` give it: the
    /// server's defaults are not added. No step is run, and a secret from outside the cluster is
    /// the text `(secret)`.
    ///
    /// # Errors
    /// If an object is invalid or needs a value that `live` lacks, or if `live` names an object
    /// that the graph does not include.
    pub fn render(&self, live: &LiveValues) -> Result<Rendered> {
        let namespace = live.namespace.as_deref().unwrap_or("default");
        let blueprint = Blueprint::new(self, Some(namespace))?;
        let mut variables = blueprint.initial_variables();
        for (name, _) in blueprint.secret_sources() {
            let placeholder = PartialValue::complete("(secret)".into());
            variables.insert(name, placeholder.secret_if(true));
        }
        let mut walk = Walk::new(&blueprint, variables);
        let mut unused = live.objects.clone();
        let mut expansions = Vec::new();
        for (index, node) in blueprint.nodes().iter().enumerate() {
            let objects = match walk.expand(index)? {
                Expansion::Excluded => Vec::new(),
                Expansion::Undecided(cel) => return Err(lacking(cel.source()).about(&node.label)),
                Expansion::Objects(objects) => objects,
            };
            let mut published = Vec::new();
            for object in &objects {
                if let Some((path, cel)) = object.unevaluated().next() {
                    return Err(lacking(cel.source()).in_field(path).about(&node.label));
                }
                let name = text(&object.value["metadata"]["name"]);
                let key = (node.kind.clone(), name.to_owned());
                unused.remove(&key);
                published.push(as_live(node, object, live.objects.get(&key), namespace));
            }
            if walk.exclusion(index).is_none() {
                walk.publish_objects(index, &published);
            }
            expansions.push(Expansion::Objects(objects));
        }
        if let Some((kind, name)) = unused.keys().next() {
            bail!(
                "there are live values for {kind} {name}, which the graph does not include",
                help = "correct the kind or the name, or remove those values"
            );
        }
        let mut objects = Vec::new();
        let mut reports = Vec::new();
        for validated in blueprint.validate_expansions(expansions, &Validator::default())? {
            objects.push(validated.object.value);
            reports.push((validated.label, validated.report));
        }
        require_valid(reports)?;
        Ok(Rendered {
            objects,
            status: status(&blueprint, &walk)?,
        })
    }
}

fn lacking(cel: &str) -> Error {
    Error::definition(format!("`{cel}` has no value"))
        .with_help("supply the field that it reads with `LiveValues::object`")
}

/// An object as its readers would find it in the cluster.
fn as_live(
    node: &CompiledNode,
    object: &PartialValue,
    fields: Option<&Value>,
    namespace: &str,
) -> PartialValue {
    if matches!(node.role, Role::Step(_)) {
        let output = fields.cloned().map(PartialValue::complete);
        let is_secret = !object.secret.is_empty();
        return output.unwrap_or_default().secret_if(is_secret);
    }
    let mut value = json!({});
    if matches!(node.role, Role::Singleton(_)) {
        value["status"] = json!({});
    } else if node.info.is_none_or(|info| info.is_namespaced()) {
        value["metadata"] = json!({"namespace": namespace});
    }
    merge(&mut value, &object.value);
    if let Some(fields) = fields {
        merge(&mut value, fields);
    }
    let mut live = PartialValue::complete(value);
    live.secret.clone_from(&object.secret);
    live
}

fn status(blueprint: &Blueprint, walk: &Walk<'_>) -> Result<Value> {
    let Some(template) = &blueprint.status else {
        return Ok(Value::Null);
    };
    // As in a stored status, only a guarded read finds a node that is left out.
    let mut variables = walk.variables().clone();
    for (index, node) in blueprint.nodes().iter().enumerate() {
        if walk.exclusion(index).is_some() && !node.is_optional_in_status {
            variables.insert(&node.id, PartialValue::default());
        }
    }
    let mut failure = None;
    let status = template.render_status(&variables, &mut |error| {
        failure.get_or_insert(error);
    });
    match failure {
        Some(error) => Err(error),
        None => Ok(status),
    }
}

fn merge(target: &mut Value, fields: &Value) {
    match (target, fields) {
        (Value::Object(target), Value::Object(fields)) => {
            for (key, field) in fields {
                merge(target.entry(key).or_insert(Value::Null), field);
            }
        }
        (target, fields) => target.clone_from(fields),
    }
}

impl Rendered {
    /// The objects that the graph writes, in dependency order and without the live values.
    pub fn objects(&self) -> &[Value] {
        &self.objects
    }

    /// The objects of one kind.
    ///
    /// # Errors
    /// If one does not fit `K`.
    pub fn all<K>(&self) -> Result<Vec<K>>
    where
        K: kube::Resource<DynamicType = ()> + DeserializeOwned,
    {
        let (api_version, kind) = (K::api_version(&()), K::kind(&()));
        let mut all = Vec::new();
        for object in &self.objects {
            if object["apiVersion"] == *api_version && object["kind"] == *kind {
                all.push(typed(object).map_err(|error| error.about(label(object)))?);
            }
        }
        Ok(all)
    }

    /// The object of this kind and name.
    ///
    /// # Errors
    /// If there is none, or several namespaces have one.
    pub fn get<K>(&self, name: &str) -> Result<K>
    where
        K: kube::Resource<DynamicType = ()> + DeserializeOwned,
    {
        let kind = K::kind(&());
        let mut all = self.all::<K>()?;
        all.retain(|object| object.meta().name.as_deref() == Some(name));
        if all.len() > 1 {
            bail!(
                "several namespaces have a {kind} {name}",
                help = "use `all`"
            );
        }
        all.pop().ok_or_else(|| {
            let labels = self.labels().join(", ");
            Error::definition(format!("there is no {kind} {name} among: {labels}"))
        })
    }

    /// The composition's status, such as a `SiteStatus` or plain JSON.
    ///
    /// # Errors
    /// If it does not fit `S`, as when a required field reads a live value that was not supplied.
    pub fn status<S: DeserializeOwned>(&self) -> Result<S> {
        typed(&self.status).map_err(|error| error.about("the status"))
    }

    /// The objects as YAML documents that are the same on every run, for a snapshot.
    pub fn to_yaml(&self) -> Result<String> {
        documents(&self.objects)
    }

    fn labels(&self) -> Vec<String> {
        self.objects.iter().map(label).collect()
    }
}

fn label(object: &Value) -> String {
    let name = text(&object["metadata"]["name"]);
    format!("{} {name}", text(&object["kind"]))
}

fn typed<T: DeserializeOwned>(value: &Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(definition_error)
}

impl fmt::Debug for Rendered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rendered").field(&self.labels()).finish()
    }
}
