//! Schemas to types: one for each object and each enum, at each path.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crdsmith_schema::{Form, Schema, embed};

use crate::core_types;
use crate::model::{Body, Field, Origin, Presence, Root, Shape, Site, Type, TypeId, Unit};
use crate::overrides::{Effect, Override};
use crate::selector::{Place, Step};

/// rustc proves `Send` for a type one layer at a time, and by default gives up after 128 of them. What lies deeper than
/// this stays JSON, which leaves room for the futures and collections that hold the object.
const MAX_LAYERS: usize = 84;
const STRUCT_LAYERS: usize = 2;
const LIST_LAYERS: usize = 3;
const MAP_LAYERS: usize = 5;

pub(crate) fn lower<'k>(unit: &Unit<'k>, warnings: &mut Vec<String>) -> Vec<Type<'k>> {
    let mut lowering = Lowering {
        unit,
        types: Vec::new(),
        definitions: HashMap::new(),
        warnings,
    };
    for (index, root) in unit.roots.iter().enumerate() {
        let site = Site {
            place: root.place(),
            root: index,
            route: Vec::new(),
            schema: &root.version.schema,
        };
        let id = lowering.add(&site, Origin::Root, embed::definition_name(root.version));
        lowering.fill(id, &site, 0);
    }
    lowering.types
}

struct Lowering<'a, 'k> {
    unit: &'a Unit<'k>,
    types: Vec<Type<'k>>,
    definitions: HashMap<&'k str, Shape>,
    warnings: &'a mut Vec<String>,
}

impl<'k> Site<'k> {
    fn step(&self, step: Step<'k>, schema: &'k Schema) -> Self {
        let mut site = Self {
            schema,
            ..self.clone()
        };
        site.place.steps.push(step);
        site.route.push(step);
        site
    }
}

impl<'k> Lowering<'_, 'k> {
    fn root(&self, site: &Site<'k>) -> &Root<'k> {
        &self.unit.roots[site.root]
    }

    fn overrides(&self, site: &Site<'k>) -> Vec<&'k Override> {
        self.root(site)
            .overrides
            .iter()
            .flat_map(|overrides| overrides.at(&site.place))
            .collect()
    }

    fn warn(&mut self, site: &Site<'k>, what: &str) {
        let file = self
            .root(site)
            .kind
            .origin
            .as_ref()
            .map_or("", |origin| &origin.file);
        self.warnings.push(format!(
            "{file}: {}/{}: {what}",
            site.place.version, site.place
        ));
    }

    fn untyped(&mut self, site: &Site<'k>, why: &str) -> Shape {
        self.warn(site, &format!("{why}, so it is left as JSON"));
        Shape::Json
    }

    /// A struct with no fields yet.
    fn add(&mut self, site: &Site<'k>, origin: Origin, definition: Option<&'k str>) -> TypeId {
        self.types.push(Type {
            body: Body::Struct(BTreeMap::new()),
            origin,
            sites: vec![site.clone()],
            definition,
            rename: None,
            record: None,
            derives: BTreeSet::new(),
            attributes: BTreeSet::new(),
        });
        self.decorate(self.types.len() - 1, site);
        self.types.len() - 1
    }

    fn decorate(&mut self, id: TypeId, site: &Site<'k>) {
        for one in self.overrides(site) {
            let decorated = &mut self.types[id];
            match &one.effect {
                Effect::RenameType(name) => decorated.rename = Some(name),
                Effect::Derive(path) => decorated.derives.extend([path.as_str()]),
                Effect::Attribute(attribute) => decorated.attributes.extend([attribute.as_str()]),
                _ => continue,
            }
            one.apply();
        }
    }

    fn fill(&mut self, id: TypeId, site: &Site<'k>, layers: usize) {
        let is_root = site.route.is_empty();
        let mut fields = BTreeMap::new();
        for (name, schema) in &site.schema.properties {
            if is_root && matches!(name.as_str(), "apiVersion" | "kind" | "metadata") {
                continue;
            }
            let inner = site.step(Step::Field(name), schema);
            // Controllers write their status a field at a time.
            let is_status = matches!(
                inner.route.as_slice(),
                [Step::Field("status")] | [Step::Field("status"), _]
            );
            let presence = match (
                site.schema.requires(name) && !is_status,
                schema.default.is_some(),
            ) {
                (true, false) => Presence::Required,
                (true, true) => Presence::Defaulted,
                (false, _) => Presence::Optional,
            };
            let rename = self.field_rename(&inner);
            let shape = self.shape(&inner, layers + STRUCT_LAYERS);
            let field = Field {
                shape,
                presence,
                schemas: vec![schema],
                rename,
                boxed: false,
                had_default: false,
                is_mixed: false,
            };
            fields.insert(name.as_str(), field);
        }
        self.types[id].body = Body::Struct(fields);
    }

    fn field_rename(&self, site: &Site<'k>) -> Option<&'k str> {
        let mut rename = None;
        for one in self.overrides(site) {
            if let Effect::RenameField(name) = &one.effect {
                one.apply();
                rename = Some(name.as_str());
            }
        }
        rename
    }

    fn shape(&mut self, site: &Site<'k>, layers: usize) -> Shape {
        if self.root(site).kind.is_crd()
            && let Some(keyword) = site.schema.unknown_keywords().next()
        {
            self.warn(
                site,
                &format!("`{keyword}` is not a keyword of a CRD's schema, so it has no effect"),
            );
        }
        let mut shape = self.bare_shape(site, layers);
        for one in self.overrides(site) {
            if let Effect::Extern(path) = &one.effect {
                one.apply();
                self.report_losses(site, path);
                shape = Shape::Extern(path.clone(), Box::new(shape));
            }
        }
        if site.schema.nullable && shape != Shape::Json {
            Shape::Nullable(Box::new(shape))
        } else {
            shape
        }
    }

    fn report_losses(&mut self, site: &Site<'k>, path: &str) {
        for loss in core_types::losses(path, site.schema, &self.root(site).kind.definitions) {
            self.warn(site, &format!("{path} {loss}"));
        }
    }

    fn bare_shape(&mut self, site: &Site<'k>, layers: usize) -> Shape {
        let schema = site.schema;
        if let Some(name) = &schema.reference {
            return self.definition(site, name, layers);
        }
        match schema.form() {
            Form::Boolean => Shape::Bool,
            Form::Int32 => Shape::I32,
            Form::Int64 => Shape::I64,
            Form::Number => Shape::F64,
            Form::Text | Form::Choice => self.string(site),
            Form::IntOrString => Shape::IntOrString,
            // Only a data type of our own has to hold `0.5` as well.
            Form::Quantity if self.unit.k8s_openapi_types => Shape::IntOrString,
            Form::Quantity | Form::FreeForm => Shape::Json,
            Form::Untyped if schema.contradicts_its_enum() => {
                self.untyped(site, "no value of its enum has its type")
            }
            Form::Untyped => self.untyped(
                site,
                schema
                    .unsupported
                    .as_deref()
                    .unwrap_or("it has no single type"),
            ),
            _ if layers > MAX_LAYERS => {
                self.untyped(site, "it is nested deeper than rustc follows types")
            }
            Form::List => Shape::List(Box::new(self.each(
                site,
                schema.items.as_deref(),
                layers + LIST_LAYERS,
            ))),
            Form::Map => Shape::Map(Box::new(self.each(
                site,
                schema.map_values(),
                layers + MAP_LAYERS,
            ))),
            Form::Object => {
                let id = self.add(site, Origin::Inline, None);
                self.fill(id, site, layers);
                Shape::Named(id)
            }
        }
    }

    fn each(&mut self, site: &Site<'k>, schema: Option<&'k Schema>, layers: usize) -> Shape {
        match schema {
            Some(schema) => self.shape(&site.step(Step::Each, schema), layers),
            None => self.untyped(site, "its items have no schema"),
        }
    }

    fn string(&mut self, site: &Site<'k>) -> Shape {
        let mut values: Vec<&str> = site
            .schema
            .listed_values()
            .iter()
            .filter_map(|value| value.as_str())
            .collect();
        let open = values.is_empty();
        for one in self.overrides(site).into_iter().filter(|_| open) {
            if let Effect::KnownValues(known) = &one.effect {
                one.apply();
                values.extend(known.iter().map(String::as_str));
            }
        }
        let mut seen = BTreeSet::new();
        values.retain(|value| seen.insert(*value));
        if values.is_empty() || self.unit.k8s_openapi_types {
            return Shape::Text;
        }
        let id = self.add(site, Origin::Inline, None);
        self.types[id].body = Body::Enum { values, open };
        Shape::Named(id)
    }

    fn definition(&mut self, site: &Site<'k>, name: &'k str, layers: usize) -> Shape {
        if !self.definitions.contains_key(name) {
            let Some(schema) = self.root(site).kind.definitions.get(name) else {
                return Shape::Json;
            };
            let mut segments = name.rsplit('.');
            let [head, version, group] = [(); 3].map(|()| segments.next().unwrap_or_default());
            let inner = Site {
                place: Place {
                    group,
                    version,
                    head,
                    steps: Vec::new(),
                },
                schema,
                ..site.clone()
            };
            if schema.form() == Form::Object && layers <= MAX_LAYERS {
                let definition = Some(name).filter(|_| !self.is_mapped_to_json(&inner));
                let id = self.add(&inner, Origin::Definition, definition);
                self.definitions.insert(name, Shape::Named(id));
                self.fill(id, &inner, layers);
            } else {
                // A list or a map of itself has no struct to close the cycle with.
                self.definitions.insert(name, Shape::Json);
                let shape = self.shape(&inner, layers);
                self.definitions.insert(name, shape);
            }
        }
        let shape = self.definitions[name].clone();
        if let Shape::Named(id) = shape {
            self.decorate(id, site);
        }
        shape
    }

    /// Whether a definition is one that some versions of k8s-openapi lack, so that its factory must build JSON.
    fn is_mapped_to_json(&self, site: &Site<'k>) -> bool {
        let externs = self
            .overrides(site)
            .into_iter()
            .filter(|one| matches!(&one.effect, Effect::Extern(path) if path.ends_with("serde_json::Value")));
        self.unit.k8s_openapi_types && externs.map(Override::apply).count() > 0
    }
}
