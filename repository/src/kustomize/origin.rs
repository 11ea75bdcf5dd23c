//! Finds the base, the patch or the line of a kustomization that gave a field its value.

use std::collections::HashMap;
use std::path::MAIN_SEPARATOR;
use std::sync::Arc;

use crdsmith_schema::json::{items, text};
use crdsmith_schema::{Document, Error, FieldPath, Source, try_value_at};
use regex::Regex;
use serde_json::Value;

use super::step::Role;
use super::written_path::{Reach, find, follow, follow_operation};
use super::{Plan, Step};
use crate::built::{Aim, Built, Origin, Place};
use crate::written::Spot;

const ORIGIN: &str = "config.kubernetes.io/origin";

/// Gives each object of a build its origin.
pub(super) struct Tracer {
    plan: Arc<Plan>,
    kept: Arc<[usize]>,
    /// The step of each resource, by its node and its path as kustomize reports them.
    resources: HashMap<(usize, String), usize>,
    /// The documents of those steps that have each kind and name.
    named: HashMap<(usize, String, String), Vec<Built>>,
}

impl Tracer {
    pub(super) fn new(plan: &Arc<Plan>, kept: &[usize]) -> Self {
        let (mut resources, mut named) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for &index in kept {
            let planned = &plan.steps[index];
            if planned.step.role != Role::Resource {
                continue;
            }
            let path = text(&planned.step.value).trim_start_matches(MAIN_SEPARATOR);
            resources.insert((planned.node, path.to_owned()), index);
            for built in documents(&planned.step) {
                let (kind, name) = identity(&built.document.value);
                let namesakes = named.entry((index, kind.to_owned(), name.to_owned()));
                namesakes.or_default().push(built.clone());
            }
        }
        Self {
            plan: plan.clone(),
            kept: kept.into(),
            resources,
            named,
        }
    }

    pub(super) fn trace(&self, output: &Source) -> Result<Vec<Built>, Error> {
        let mut objects = Vec::new();
        for document in output.documents() {
            let mut document = document?;
            let resource = take_origin(&mut document.value).and_then(|it| self.resources.get(&it));
            let found = resource.and_then(|&index| self.in_resource(index, &document.value));
            let Some((first_step, base)) = found.or_else(|| self.anywhere(&document.value)) else {
                continue;
            };
            let origin = Arc::new(Traced {
                plan: self.plan.clone(),
                kept: self.kept.clone(),
                first_step,
                base,
                object: document.value.clone(),
            });
            objects.push(Built { document, origin });
        }
        Ok(objects)
    }

    fn in_resource(&self, index: usize, object: &Value) -> Option<(usize, Base)> {
        let (kind, name) = identity(object);
        let namesakes = self.named.get(&(index, kind.to_owned(), name.to_owned()));
        let candidates = namesakes.map_or(documents(&self.plan.steps[index].step), Vec::as_slice);
        // Of equals the first is taken.
        let likeness = |built: &&Built| likeness(&built.document.value, object);
        let best = candidates.iter().rev().max_by_key(likeness)?;
        Some((index, Base::Resource(Box::new(best.clone()))))
    }

    /// For a generated object, and for one whose annotations a patch has replaced.
    fn anywhere(&self, object: &Value) -> Option<(usize, Base)> {
        let mut best = None;
        for &index in self.kept.iter() {
            let step = &self.plan.steps[index].step;
            let found = match step.role {
                Role::Resource => self.in_resource(index, object).map(|found| found.1),
                _ => Some(Base::Generator),
            };
            let likeness = match &found {
                Some(Base::Resource(built)) => likeness(&built.document.value, object),
                _ => generator_likeness(step, object),
            };
            if let Some(base) = found
                && best.as_ref().is_none_or(|(most, _)| likeness > *most)
            {
                best = Some((likeness, (index, base)));
            }
        }
        Some(best?.1)
    }
}

fn documents(step: &Step) -> &[Built] {
    step.written.as_ref().map_or(&[], |it| &it.documents)
}

fn identity(object: &Value) -> (&str, &str) {
    (text(&object["kind"]), text(&object["metadata"]["name"]))
}

/// A build may add a prefix, a suffix or a hash to a name, so the longest name within it is taken.
type Likeness = (bool, Option<usize>, bool);

fn likeness(written: &Value, object: &Value) -> Likeness {
    let ((own_kind, own_name), (kind, name)) = (identity(written), identity(object));
    (
        own_kind == kind,
        name.contains(own_name).then_some(own_name.len()),
        written["metadata"]["namespace"] == object["metadata"]["namespace"],
    )
}

fn generator_likeness(step: &Step, object: &Value) -> Likeness {
    let (kind, name) = identity(object);
    let generator = match step.role {
        Role::Plugin => text(&step.value["kind"]),
        _ => &step.field,
    };
    let own_name = step.value["name"].as_str();
    let own_name = own_name.unwrap_or(text(&step.value["metadata"]["name"]));
    (
        generator.eq_ignore_ascii_case(&format!("{kind}Generator")),
        name.contains(own_name).then_some(own_name.len()),
        false,
    )
}

/// Takes off the annotation that was asked for, and gives the node and the path in it.
fn take_origin(object: &mut Value) -> Option<(usize, String)> {
    let metadata = object.get_mut("metadata")?.as_object_mut()?;
    let annotations = metadata.get_mut("annotations")?.as_object_mut()?;
    let origin = annotations.remove(ORIGIN)?;
    if annotations.is_empty() {
        metadata.remove("annotations");
    }
    let origin = Source::new("", origin.as_str()?)
        .ok()?
        .documents()
        .next()?
        .ok()?;
    let path = origin.value["path"].as_str()?;
    let Some(nested) = path.strip_prefix("..") else {
        return Some((0, path.trim_start_matches(MAIN_SEPARATOR).to_owned()));
    };
    let (node, path) = nested.get(1..)?.split_once(MAIN_SEPARATOR)?;
    Some((node.parse().ok()?, path.to_owned()))
}

enum Base {
    Resource(Box<Built>),
    Generator,
}

struct Traced {
    plan: Arc<Plan>,
    kept: Arc<[usize]>,
    /// The step that brought the object in.
    first_step: usize,
    base: Base,
    object: Value,
}

/// Something written that has a say in a field.
struct Writer<'a> {
    spot: Spot,
    depth: usize,
    value: &'a Value,
}

impl<'a> Writer<'a> {
    fn new(root: Spot, reach: Reach<'a>) -> Self {
        Self {
            spot: Spot {
                path: root.path.join_all(&reach.path),
                origin: root.origin,
            },
            depth: reach.depth,
            value: reach.value,
        }
    }
}

impl Traced {
    /// The steps that could change the object, in their order.
    fn later_steps(&self) -> impl DoubleEndedIterator<Item = &Step> {
        let later = self.kept.iter().filter(|&&index| index > self.first_step);
        let planned = later.map(|&index| &self.plan.steps[index]);
        let in_scope = planned.filter(|planned| planned.scope <= self.first_step);
        in_scope.map(|planned| &*planned.step)
    }

    /// A selector of labels is not looked at. The values that a patch holds decide in the end.
    fn is_target(&self, target: &Value, patch: &Value) -> bool {
        let (kind, name) = identity(&self.object);
        let first_name = match &self.base {
            Base::Resource(base) => identity(&base.document.value).1,
            Base::Generator => text(&self.first().value["name"]),
        };
        if !target.is_object() {
            let (own_kind, own_name) = identity(patch);
            let is_between = name.contains(own_name) && own_name.contains(first_name);
            return own_kind == kind && is_between;
        }
        let matches = |field: &str, texts: &[&str]| match text(&target[field]) {
            "" => true,
            pattern => Regex::new(&format!("^(?:{pattern})$"))
                .is_ok_and(|regex| texts.iter().any(|text| regex.is_match(text))),
        };
        matches("kind", &[kind]) && matches("name", &[name, first_name])
    }

    fn first(&self) -> &Step {
        &self.plan.steps[self.first_step].step
    }

    fn patchers(&self, path: &FieldPath, aim: Aim) -> Vec<Writer<'_>> {
        let mut writers = Vec::new();
        for step in self.later_steps().filter(|step| step.role == Role::Patch) {
            for patch in documents(step) {
                let (value, root) = (&patch.document.value, Spot::root(&patch.origin));
                if !self.is_target(&step.value["target"], value) {
                    continue;
                }
                if value.is_object() && !is_identity(path) {
                    writers.push(Writer::new(root.clone(), follow(value, &self.object, path)));
                }
                for (index, operation) in items(value).iter().enumerate() {
                    let reach = follow_operation(operation, &self.object, path, aim == Aim::Key);
                    writers.extend(reach.map(|reach| Writer::new(root.join(index), reach)));
                }
            }
        }
        writers
    }

    /// The line of a kustomization that sets a value, such as a label or an image's tag.
    fn setter(&self, path: &FieldPath, value: &Value) -> Option<Spot> {
        let key = path.last()?.key()?;
        let generator = matches!(self.base, Base::Generator).then(|| self.first());
        for step in self.later_steps().rev().chain(generator) {
            let own = step.value.as_str();
            let found = match (step.field.as_str(), key) {
                ("namespace", "namespace") if step.value == *value => Some(FieldPath::default()),
                ("namePrefix" | "nameSuffix", "name") if text(value).contains(own?) => {
                    Some(FieldPath::default())
                }
                ("replicas", "replicas") => find(&step.value, &|k, v| k == "count" && v == value),
                ("images", "image") => find(&step.value, &|key, part| {
                    key != "name" && part.as_str().is_some_and(|it| text(value).contains(it))
                }),
                _ if step.role == Role::Generator => {
                    if generator_likeness(step, &self.object) < (true, Some(0), false) {
                        continue;
                    }
                    let is_entry = |entry: &Value| {
                        let name = text(entry).split('=').next().unwrap_or_default();
                        name.rsplit(['/', MAIN_SEPARATOR]).next() == Some(key)
                    };
                    find(&step.value, &|own, entry| own == key || is_entry(entry))
                }
                _ if matches!(step.role, Role::Transformer | Role::Plugin | Role::Setting) => {
                    find(&step.value, &|own, set| own == key && set == value)
                }
                _ => None,
            };
            if let Some(found) = found {
                let (origin, path) = (step.spot.origin.clone(), step.spot.path.join_all(&found));
                return Some(Spot { origin, path });
            }
        }
        None
    }
}

/// A patch repeats these only to name its target.
fn is_identity(path: &FieldPath) -> bool {
    let keys = Vec::from_iter(path.iter().map(|step| step.key().unwrap_or_default()));
    matches!(
        keys[..],
        [] | ["apiVersion" | "kind"] | ["metadata", "name" | "namespace"]
    )
}

impl Origin for Traced {
    fn start(&self) -> Place {
        match &self.base {
            Base::Resource(base) => base.origin.start(),
            Base::Generator => self.first().spot.place(Aim::Value),
        }
    }

    fn place(&self, path: &FieldPath, aim: Aim) -> Place {
        let mut writers = self.patchers(path, aim);
        if let Base::Resource(base) = &self.base {
            let reach = follow(&base.document.value, &self.object, path);
            writers.insert(0, Writer::new(Spot::root(&base.origin), reach));
        }
        let built = try_value_at(&self.object, path);
        let is_whole = |writer: &Writer<'_>| writer.depth == path.len();
        if built.is_none() {
            // Whoever wrote the missing field is not the one who lost it.
            writers.retain(|writer| !is_whole(writer) || writer.value.is_null());
        }
        let last = |test: &dyn Fn(&Writer<'_>) -> bool| {
            let found = writers.iter().rfind(|it| is_whole(it) && test(it));
            found.map(|writer| writer.spot.clone())
        };
        let deepest = || {
            let writer = writers.iter().rev().max_by_key(|writer| writer.depth)?;
            Some(writer.spot.place(Aim::Key))
        };
        let spot = last(&|writer| Some(writer.value) == built)
            .or_else(|| self.setter(path, built?))
            .or_else(|| last(&|_| true));
        let place = spot.map(|spot| spot.place(aim)).or_else(deepest);
        place.unwrap_or_else(|| self.start())
    }

    fn takes_from_secret(&self) -> bool {
        let mut steps = self.plan.steps.iter().map(|planned| &planned.step);
        *self
            .plan
            .copies_secret
            .get_or_init(|| steps.any(|step| step.copies_secret()))
    }

    fn base(&self, path: &FieldPath) -> Option<(&Document, FieldPath)> {
        let Base::Resource(base) = &self.base else {
            return None;
        };
        let built = try_value_at(&self.object, path);
        let reach = follow(&base.document.value, &self.object, path);
        let is_replaced = |writer: &Writer<'_>| {
            writer.depth == path.len() && Some(writer.value) == built && writer.value != reach.value
        };
        if self.patchers(path, Aim::Value).iter().any(is_replaced) {
            return None;
        }
        Some((&base.document, reach.path.join_all(&path[reach.depth..])))
    }
}
