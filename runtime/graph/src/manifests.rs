//! Plain manifests as nodes of a graph. Their annotations say what a [`Node`]'s methods would.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use crdsmith_check::__private::slipped_keys;
use crdsmith_check::Evaluator;
use crdsmith_schema::{Document, FieldPath, Input, Source, group_of, printable};
use serde_json::Value;

use crate::graph::{Check, Entry, UpdatePolicy, lock};
use crate::tree::Key;
use crate::tree::Tree;
use crate::{Error, ErrorKind, Expr, Graph, Node};

type ReadError = crdsmith_schema::Error;

const PREFIX: &str = "crdsmith.dev/";
const KNOWN: &str = "after, id, persistent, ready-when, scopes, update and wait";

impl Graph {
    /// Adds the objects in files and folders of YAML or JSON, read as kubectl reads them; `-` is standard input.
    ///
    /// What is missing from a graph gets pruned. So a deployer refuses the graph if a path holds no object, or a folder
    /// holds a blank file, unless it allows empty input. Two objects with no `---` between them are an error, and so is a
    /// folder with a kustomization.
    ///
    /// These annotations, each after `crdsmith.dev/`, stand for a node's methods. On an error nothing is added.
    ///
    /// | Annotation | Value | As |
    /// |---|---|---|
    /// | `after` | `Kind/name` or `Kind/namespace/name`, separated by commas | [`Node::after`] |
    /// | `wait` | `"false"` | [`Node::no_wait`] |
    /// | `ready-when` | CEL over `self` | [`Node::ready_when`] |
    /// | `scopes` | names, separated by commas | [`Node::scope`] |
    /// | `persistent` | `"true"` or `"false"` | [`Node::persistent`] |
    /// | `update` | `recreate` or `never` | [`Node::recreate_if_immutable`], [`Node::create_only`] |
    /// | `id` | an id | [`Node::id`] |
    pub fn add_files(
        &mut self,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Vec<Node<Expr<Value>>>, Error> {
        self.add_inputs(paths.into_iter().map(|path| Input::read(path.as_ref())))
    }

    /// As [`add_files`](Self::add_files), for text that is already at hand.
    pub fn add_yaml(&mut self, text: &str) -> Result<Vec<Node<Expr<Value>>>, Error> {
        self.add_inputs([Source::new("YAML text", text).map(Input::from)])
    }

    fn add_inputs(
        &mut self,
        inputs: impl IntoIterator<Item = Result<Input, ReadError>>,
    ) -> Result<Vec<Node<Expr<Value>>>, Error> {
        let inputs = inputs.into_iter().collect::<Result<Vec<_>, _>>();
        let inputs = inputs.map_err(|error| Error::new(ErrorKind::File, error.to_string()))?;
        let refuse = |error: ReadError| Error::definition(error.to_string());
        let (mut documents, mut empty) = (Vec::new(), Vec::new());
        for input in inputs {
            let objects = input.objects().map_err(refuse)?;
            documents.extend(objects.documents);
            empty.extend(objects.empty);
        }
        let entries = self.read(documents).map_err(refuse)?;
        self.empty_inputs.extend(empty);
        Ok(entries.into_iter().map(|entry| self.push(entry)).collect())
    }

    fn read(&self, documents: Vec<Document>) -> Result<Vec<Entry>, ReadError> {
        let manifests = documents
            .into_iter()
            .map(Manifest::read)
            .collect::<Result<Vec<_>, _>>()?;
        let mut index = Index::default();
        if manifests.iter().any(|manifest| manifest.after.is_some()) {
            self.entries
                .iter()
                .for_each(|entry| index.add(&lock(entry)));
            manifests
                .iter()
                .for_each(|manifest| index.add(&manifest.entry));
        }
        let link = |Manifest { mut entry, after }| {
            if let Some((names, document)) = after {
                let blame = |error: ReadError| {
                    document.place(error.with_path(annotation_path("crdsmith.dev/after")))
                };
                let namespace = entry.tree.text_at(&["metadata", "namespace"]);
                entry.after = items(&names)
                    .map(|name| index.find(name, namespace).map_err(blame))
                    .collect::<Result<_, _>>()?;
            }
            Ok(entry)
        };
        manifests.into_iter().map(link).collect()
    }
}

/// Refuses a graph to which a file, a folder or a text has added no object.
pub fn check_inputs(graph: &Graph) -> Result<(), Error> {
    if graph.empty_inputs.is_empty() {
        return Ok(());
    }
    let causes: String = graph
        .empty_inputs
        .iter()
        .map(|name| format!("{}: holds no object\n", printable(name)))
        .collect();
    let help =
        "check the path, or the command that fills it; to prune what it held, allow empty input";
    Err(Error::definition(format!("{causes}  help: {help}")))
}

/// The `apiVersion` and kind of each node.
pub fn used_kinds(graph: &Graph) -> BTreeSet<(String, String)> {
    let text = |entry: &Entry, key| entry.tree.text_at(&[key]).map(str::to_owned);
    let entries = graph.entries.iter().map(|entry| lock(entry));
    entries
        .filter_map(|entry| text(&entry, "apiVersion").zip(text(&entry, "kind")))
        .collect()
}

/// The group and kind that each CRD in the graph defines.
pub fn defined_kinds(graph: &Graph) -> BTreeSet<(String, String)> {
    let mut kinds = BTreeSet::new();
    for entry in graph.entries.iter().map(|entry| lock(entry)) {
        if entry.tree.text_at(&["kind"]) == Some("CustomResourceDefinition")
            && let Some(group) = entry.tree.text_at(&["spec", "group"])
            && let Some(kind) = entry.tree.text_at(&["spec", "names", "kind"])
        {
            kinds.insert((group.to_owned(), kind.to_owned()));
        }
    }
    kinds
}

struct Manifest {
    entry: Entry,
    /// The `after` annotation, and the document to blame if it names nothing.
    after: Option<(String, Box<Document>)>,
}

impl Manifest {
    fn read(mut document: Document) -> Result<Self, ReadError> {
        name_argo_hook(&mut document.value);
        check_identity(&document.value).map_err(|error| document.place(error))?;
        if document.value["apiVersion"] == "v1" && document.value["kind"] == "Secret" {
            fill_empty_values(&mut document);
            check_secret_keys(&document)?;
        }
        let (mut entry, mut after) = (Entry::new(Tree::Unset), None);
        for (key, value) in document.value["metadata"]["annotations"]
            .as_object()
            .into_iter()
            .flatten()
        {
            let read = match (key.strip_prefix(PREFIX), value.as_str()) {
                (None, _) => Ok(()),
                (Some(_), None) => {
                    Err(ReadError::new("is not a string").with_remedy("put it in quotes"))
                }
                (Some("after"), Some(names)) => {
                    after = Some(names.to_owned());
                    Ok(())
                }
                (Some(name), Some(text)) => annotate(&mut entry, name, text.trim()),
            };
            read.map_err(|error| document.place(error.with_path(annotation_path(key))))?;
        }
        entry.place = Some(format!(
            "{}:{}",
            document.source().name(),
            document.position().line
        ));
        entry.tree = Tree::Literal(std::mem::take(&mut document.value));
        Ok(Self {
            entry,
            after: after.map(|names| (names, Box::new(document))),
        })
    }
}

/// Argo CD's hooks often ask for a new name in each run. Here a hook is created again under one name.
fn name_argo_hook(object: &mut Value) {
    let metadata = &object["metadata"];
    if metadata["name"].is_null()
        && metadata["annotations"]["argocd.argoproj.io/hook"].is_string()
        && let Some(prefix) = metadata["generateName"].as_str()
    {
        object["metadata"]["name"] = prefix.trim_end_matches(['-', '.']).into();
    }
}

fn check_identity(object: &Value) -> Result<(), ReadError> {
    if !object.is_object() {
        return Err(ReadError::new("this is not a Kubernetes object")
            .with_remedy("give it an apiVersion and a kind"));
    }
    for path in [&["apiVersion"][..], &["kind"], &["metadata", "name"]] {
        let value = path.iter().fold(object, |value, key| &value[*key]);
        let error = match value {
            Value::String(text) if !text.is_empty() => continue,
            Value::Null if path.len() > 1 && object["metadata"]["generateName"].is_string() => {
                ReadError::new("is missing")
                    .with_remedy("name the object: a later run could not find a generated name")
            }
            Value::Null | Value::String(_) => {
                ReadError::new("is missing").with_remedy("every object needs one")
            }
            _ => ReadError::new("is not a string").with_remedy("put it in quotes"),
        };
        return Err(error.with_path(path.iter().copied().collect()));
    }
    Ok(())
}

/// A chart renders an empty value as `key:`, which the server stores as empty. A piece of a value that has slipped into a
/// key has no colon after it.
fn fill_empty_values(secret: &mut Document) {
    for field in ["data", "stringData"] {
        let entries = secret.value[field].as_object().into_iter().flatten();
        let keys: Vec<String> = entries
            .filter(|(_, value)| value.is_null())
            .map(|(key, _)| key.clone())
            .collect();
        for key in keys {
            let end = secret
                .locate_key(&FieldPath::from_iter([field, &key]))
                .bytes
                .end;
            if secret
                .source()
                .text()
                .get(end..)
                .is_some_and(|rest| rest.trim_start().starts_with(':'))
            {
                secret.value[field][&key] = "".into();
            }
        }
    }
}

/// The key is hidden, so the error needs its line, which only the document knows.
fn check_secret_keys(secret: &Document) -> Result<(), ReadError> {
    let report = slipped_keys(&secret.value, &[]);
    let Some(finding) = report.errors().first() else {
        return Ok(());
    };
    let mut error = ReadError::new(finding.message()).with_path(finding.path().clone());
    if let Some(help) = finding.help() {
        error = error.with_remedy(help);
    }
    Err(error.in_file(
        secret.source().name(),
        Some(secret.locate_key(finding.written_path())),
    ))
}

fn annotation_path(key: &str) -> FieldPath {
    ["metadata", "annotations", key].into_iter().collect()
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', '\n'])
        .map(str::trim)
        .filter(|item| !item.is_empty())
}

fn annotate(entry: &mut Entry, name: &str, text: &str) -> Result<(), ReadError> {
    let expected = |values: &str| {
        ReadError::new(format!("cannot be `{text}`")).with_remedy(format!("write {values}"))
    };
    let boolean = || {
        text.to_ascii_lowercase()
            .parse::<bool>()
            .map_err(|_| expected("\"true\" or \"false\""))
    };
    match name {
        "id" => entry.id = Some(text.to_owned()),
        "persistent" => entry.persistent = Some(boolean()?),
        "scopes" => entry.scopes.extend(items(text).map(str::to_owned)),
        "update" if text == "recreate" => entry.update = UpdatePolicy::Recreate,
        "update" if text == "never" => entry.update = UpdatePolicy::Never,
        "update" => return Err(expected("`recreate` or `never`")),
        "wait" if boolean()? => {}
        "wait" | "ready-when" if entry.ready_when.is_some() => {
            return Err(ReadError::new("`wait: \"false\"` contradicts `ready-when`")
                .with_remedy("keep one of them"));
        }
        "wait" => entry.ready_when = Some(Check::Evaluator(Evaluator::exists())),
        "ready-when" => {
            entry.ready_when = Some(Check::Evaluator(Evaluator::ready_when("self", [text])?))
        }
        // A misspelt `persistent` would cost data.
        _ => {
            return Err(ReadError::new("is no annotation of crdsmith's")
                .with_remedy(format!("it knows {KNOWN}")));
        }
    }
    Ok(())
}

/// How `after` and a confirmation name an object: `Kind[.group]/[namespace/]name`.
pub struct ObjectName<'a> {
    pub kind: &'a str,
    pub group: Option<&'a str>,
    pub namespace: Option<&'a str>,
    pub name: &'a str,
}

impl<'a> ObjectName<'a> {
    pub const HELP: &'static str = "write `Kind/name` or `Kind/namespace/name`";

    pub fn parse(text: &'a str) -> Option<Self> {
        let (kind, namespace, name) = match text.split('/').collect::<Vec<_>>()[..] {
            ref parts if parts.contains(&"") => return None,
            [kind, name] => (kind, None, name),
            [kind, namespace, name] => (kind, Some(namespace), name),
            _ => return None,
        };
        let kind = match &*kind.to_ascii_lowercase() {
            "pvc" => "PersistentVolumeClaim.",
            "pv" => "PersistentVolume.",
            "crd" => "CustomResourceDefinition.apiextensions.k8s.io",
            _ => kind,
        };
        let (kind, group) = kind
            .split_once('.')
            .map_or((kind, None), |(kind, group)| (kind, Some(group)));
        Some(Self {
            kind,
            group,
            namespace,
            name,
        })
    }
}

/// The nodes that `after` can name, by lower-case kind and name.
#[derive(Default)]
struct Index(HashMap<(String, String), Namesakes>);

/// The key and the group of each, by namespace.
type Namesakes = HashMap<Option<String>, Vec<(Key, String)>>;

impl Index {
    fn add(&mut self, entry: &Entry) {
        let text = |path| entry.tree.text_at(path);
        if let (Some(kind), Some(name)) = (text(&["kind"]), text(&["metadata", "name"])) {
            let group = text(&["apiVersion"]).map_or("", group_of);
            let namespace = text(&["metadata", "namespace"]).map(str::to_owned);
            let namesakes = self
                .0
                .entry((kind.to_ascii_lowercase(), name.to_owned()))
                .or_default();
            namesakes
                .entry(namespace)
                .or_default()
                .push((entry.key, group.to_owned()));
        }
    }

    /// Of several namesakes, `Kind/name` means the one beside the object that asks.
    fn find(&self, text: &str, beside: Option<&str>) -> Result<Key, ReadError> {
        let error = |cause: &str, remedy: &str| {
            ReadError::new(format!("`{text}` {cause}")).with_remedy(remedy)
        };
        let ObjectName {
            kind,
            group,
            namespace,
            name,
        } = ObjectName::parse(text)
            .ok_or_else(|| error("is not an object's name", ObjectName::HELP))?;
        let namesakes = self.0.get(&(kind.to_ascii_lowercase(), name.to_owned()));
        let key =
            |(key, own): &(Key, String)| group.is_none_or(|group| group == own).then_some(*key);
        let within = |namespace: Option<&str>| -> Vec<Key> {
            let there = namesakes.and_then(|all| all.get(&namespace.map(str::to_owned)));
            there.into_iter().flatten().filter_map(key).collect()
        };
        let found = match within(namespace.or(beside)) {
            found if !found.is_empty() => found,
            // Which namespace an object without one goes to is not known yet.
            _ if namespace.is_some() => within(None),
            _ => namesakes
                .into_iter()
                .flat_map(HashMap::values)
                .flatten()
                .filter_map(key)
                .take(2)
                .collect(),
        };
        match found[..] {
            [only] => Ok(only),
            [] => Err(error(
                "is none of the objects being deployed",
                "check its kind and name, or add its file",
            )),
            _ => Err(error(
                "fits several objects",
                "write `Kind.group/namespace/name`",
            )),
        }
    }
}
