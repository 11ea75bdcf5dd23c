//! One entry of `spec.resources`.

use std::collections::BTreeSet;

use crdsmith_cel::{Budget, Reference, Shape, Type};
use crdsmith_check::{Cause, Outcome};
use crdsmith_schema::{FieldPath, Step};
use serde_json::Value;

use super::expression::Place;
use super::{Checker, inside, resource_path};
use crate::blueprint::{MAX_OBJECTS_PER_LOOP, id_fault, steps};
use crate::compose::types::{Locals, Mistake, content};
use crate::kro::parts::{self, Resource, leaves, list, text};
use crate::kro::text::whole;

/// kro's default limit.
const MAX_DIMENSIONS: usize = 10;

impl<'t, 'a: 't> Checker<'t, 'a> {
    /// Gives the resources that it waits for.
    pub(super) fn resource(&mut self, index: usize, resource: Resource<'a>) -> Vec<usize> {
        self.own_id = resource.id();
        let path = resource_path(index);
        let own = [(
            resource.own_name(),
            match resource.has_selector() {
                true => self.types.variable(resource.id(), &[]),
                false => self.types.object(resource.id()),
            },
        )];
        self.conditions(resource, &path, "readyWhen", Place::ReadyWhen, &own);
        self.reads.clear();
        self.conditions(resource, &path, "includeWhen", Place::Other, &[]);
        let iterators = self.loops(resource, &path.join("forEach"));
        self.object(resource, &path, &iterators);
        self.reads
            .iter()
            .filter_map(|name| self.ids.get(name.as_str()).copied())
            .collect()
    }

    fn conditions(
        &mut self,
        resource: Resource<'_>,
        path: &FieldPath,
        key: &str,
        place: Place,
        locals: &Locals<'t>,
    ) {
        for (index, condition) in list(&resource.0[key]).iter().enumerate() {
            let path = path.join(key).join(index);
            match content(self.alone(text(condition), &path, place, locals)) {
                Type::Bool => {}
                Type::Dyn => self.refuse_dyn(
                    text(condition),
                    &path,
                    locals,
                    "a bool",
                    "compare it with `== true`",
                ),
                other => self.findings.error(
                    &path,
                    format!("gives {other}, but a condition must give a bool"),
                ),
            }
        }
    }

    /// kro must know the type beforehand. It may know more than we do of a kind with no schema here, and of `metadata`.
    fn refuse_dyn(
        &mut self,
        written: &str,
        path: &FieldPath,
        locals: &Locals<'t>,
        wanted: &str,
        help: &str,
    ) {
        let Some(program) =
            whole(written).and_then(|source| parts::compile(source, &self.hiding).ok())
        else {
            return;
        };
        let is_typed = |read: &Reference| {
            let has_schema = match self.types.variable(&read.variable, locals) {
                Type::Object(object) => {
                    matches!(object.shape(), Shape::Object { resource: true, .. })
                }
                _ => false,
            };
            has_schema && steps(read).first() != Some(&"metadata".into())
        };
        if self.types.check(&program, locals).is_ok() && program.references().iter().all(is_typed) {
            let cause = format!("gives dyn, but kro takes only what is certainly {wanted}");
            self.findings.error(
                path,
                Mistake {
                    cause,
                    help: Some(help.to_owned()),
                },
            );
        }
    }

    fn loops(&mut self, resource: Resource<'a>, path: &FieldPath) -> Vec<(&'t str, Type<'t>)> {
        let count = resource.loops().count();
        if count > MAX_DIMENSIONS {
            self.findings
                .error(path, format!("has more than {MAX_DIMENSIONS} dimensions"));
        } else if count > 0 && resource.is_external() {
            self.findings.error(path, "cannot go with `externalRef`");
        }
        let loops: Vec<_> = resource.loops().take(MAX_DIMENSIONS + 1).collect();
        let (mut iterators, mut items) = (Vec::new(), 1_usize);
        for &(index, name, written) in &loops {
            let path = path.join(index).join(name);
            let is_taken = self.ids.contains_key(name)
                || loops[..index].iter().any(|(_, other, _)| *other == name);
            if let Some(cause) =
                id_fault(name).or(is_taken.then_some("a resource or another iterator has it"))
            {
                self.findings
                    .error(&path, format!("`{name}` cannot name an iterator: {cause}"));
            }
            let program =
                whole(text(written)).and_then(|source| parts::compile(source, &self.hiding).ok());
            let reads_iterator = program
                .as_ref()
                .is_some_and(|it| loops.iter().any(|(_, name, _)| it.uses(name)));
            let found = match reads_iterator && !is_taken {
                true => self.reject(
                    &path,
                    "reads an iterator, but the lists of a `forEach` must be independent",
                ),
                false => self.alone(text(written), &path, Place::Other, &[]),
            };
            iterators.push((
                name,
                match found {
                    Type::List(item) => *item,
                    Type::Dyn => {
                        self.refuse_dyn(
                            text(written),
                            &path,
                            &[],
                            "a list",
                            "end it with `.map(it, it)`",
                        );
                        Type::Dyn
                    }
                    other => {
                        self.reject(&path, format!("gives {other}, but `forEach` needs a list"))
                    }
                },
            ));
            let constant =
                program.and_then(|program| program.evaluate(|_| None, &mut Budget::default()).ok());
            items = items.saturating_mul(constant.map_or(1, |constant| list(&constant).len()));
        }
        if items > MAX_OBJECTS_PER_LOOP {
            self.findings.error(
                path,
                format!("gives more than {MAX_OBJECTS_PER_LOOP} objects"),
            );
        }
        iterators
    }

    fn object(
        &mut self,
        resource: Resource<'a>,
        resource_path: &FieldPath,
        iterators: &Locals<'t>,
    ) {
        let (object, path) = (resource.object(), resource_path.join(resource.object_key()));
        let (api_version, kind) = resource.type_names();
        for (key, name) in [("apiVersion", api_version), ("kind", kind)] {
            if name.is_empty() || name.contains("${") {
                return self
                    .findings
                    .error(&path.join(key), "must be set, and to literal text");
            }
        }
        if !object["metadata"].is_object() {
            return self
                .findings
                .error(&path.join("metadata"), "must be set, and to a map");
        }
        let namespaced = self
            .kinds
            .find(api_version, kind)
            .map(|(kind, _)| kind.namespaced);
        self.metadata(resource, &path.join("metadata"), namespaced);

        let (mut holes, mut in_identity, errors) = (
            Vec::new(),
            BTreeSet::new(),
            self.findings.report.errors().len(),
        );
        leaves(object, &FieldPath::default(), &mut |inner, leaf| {
            let Some(written) = leaf.as_str() else { return };
            let field = match inner.steps() {
                [Step::Key(first), Step::Key(field), ..] if first == "metadata" => {
                    Some(field.as_str())
                }
                _ => None,
            };
            let is_identity = matches!(field, Some("name" | "namespace"));
            let (whole_path, earlier) = (inside(&path, inner), std::mem::take(&mut self.reads));
            let found = self.string(
                written,
                &whole_path,
                if is_identity {
                    Place::Identity
                } else {
                    Place::Template
                },
                iterators,
            );
            let reads = std::mem::replace(&mut self.reads, earlier);
            in_identity.extend(reads.iter().filter(|_| is_identity).cloned());
            self.reads.extend(reads);
            let Some(found) = found else { return };
            holes.push(inner.clone());
            if field.is_none() && kind == "CustomResourceDefinition" {
                self.findings.error(
                    &whole_path,
                    "in a CRD, only `metadata` may hold expressions",
                );
            } else if let Err(mistake) =
                self.types.check_field(resource.id(), inner.steps(), &found)
            {
                self.findings.error(&whole_path, mistake);
            }
        });
        let all_compiled = errors == self.findings.report.errors().len();
        for (index, (name, _)) in iterators.iter().enumerate() {
            if all_compiled && !in_identity.contains(*name) {
                let cause = format!(
                    "`{name}` must appear in the template's name or namespace, to tell its objects apart"
                );
                self.findings
                    .error(&resource_path.join("forEach").join(index), cause);
            }
        }
        self.literals(resource, &path, &holes);
    }

    fn metadata(&mut self, resource: Resource<'_>, path: &FieldPath, namespaced: Option<bool>) {
        let metadata = &resource.object()["metadata"];
        let labels = metadata["labels"]
            .as_object()
            .into_iter()
            .flat_map(|labels| labels.keys());
        for label in labels.filter(|label| label.starts_with("kro.run/")) {
            self.findings.error(
                &path.join("labels").join(label.as_str()),
                "labels under `kro.run/` are kro's own",
            );
        }
        let (path, has_namespace) = (
            path.join("namespace"),
            !text(&metadata["namespace"]).is_empty(),
        );
        match namespaced {
            Some(false) if has_namespace => self
                .findings
                .error(&path, "must not be set, since the kind is cluster-scoped"),
            Some(true) if !has_namespace && self.is_cluster_scoped && !resource.has_selector() => {
                self.findings.error(
                    &path,
                    "must be set, since with `scope: Cluster` the instance has none to lend",
                );
            }
            _ => {}
        }
    }

    /// Judges what is not an expression as the API server will.
    fn literals(&mut self, resource: Resource<'_>, path: &FieldPath, holes: &[FieldPath]) {
        let mut object = resource.object().clone();
        for hole in holes {
            *hole
                .steps()
                .iter()
                .fold(&mut object, |value, step| match step {
                    Step::Key(key) => &mut value[key],
                    Step::Index(index) => &mut value[index],
                }) = Value::Null;
        }
        let report = self.kinds.validate_partial(&object, holes);
        let levels = [
            (Outcome::Invalid, report.errors()),
            (Outcome::Unchecked, report.unchecked()),
            (Outcome::Valid, report.warnings()),
        ];
        for (outcome, finding) in levels
            .into_iter()
            .flat_map(|(level, all)| all.iter().map(move |it| (level, it)))
        {
            let is_about_kind = matches!(finding.cause(), Cause::NoSchema | Cause::Version);
            if is_about_kind || (finding.cause() != Cause::Reference && !resource.is_external()) {
                let mistake = Mistake {
                    cause: finding.message().to_owned(),
                    help: finding.help().map(str::to_owned),
                };
                self.findings.add(
                    outcome,
                    finding.cause(),
                    &inside(path, finding.path()),
                    mistake,
                );
            }
        }
    }
}
