//! SimpleSchema to the schema model.

use std::collections::BTreeMap;

use crdsmith_check::SchemaValidator;
use crdsmith_schema::{Additional, FieldPath, Schema, Type};
use serde_json::{Map, Value};

use super::{defaults_by_itself, markers};

/// Named types are written out wherever they are used, so a few lines could otherwise fill the memory.
const MAX_FIELDS: usize = 20_000;
const MAX_TEXT: usize = 8 << 20;
const MAX_DEPTH: usize = 32;

/// The schema of the spec in a definition's `schema`, or each fault by its path inside that.
pub(in crate::kro) fn read(schema: &Value) -> Result<Schema, Vec<(FieldPath, String)>> {
    let none = Map::new();
    let types = schema["types"].as_object().unwrap_or(&none);
    let mut reader = Reader {
        types,
        open: Vec::new(),
        fields: 0,
        text: 0,
        faults: BTreeMap::new(),
    };
    let spec = reader.structure(
        schema["spec"].as_object().unwrap_or(&none),
        &FieldPath::from_iter(["spec"]),
        0,
    );
    // kro reads every type, used or not.
    for name in types.keys() {
        if let Err(cause) = reader.named(name, 0) {
            reader
                .faults
                .insert(FieldPath::from_iter(["types", name]), cause);
        }
    }
    if reader.faults.is_empty() {
        Ok(spec)
    } else {
        Err(reader.faults.into_iter().collect())
    }
}

struct Reader<'a> {
    types: &'a Map<String, Value>,
    /// The named types that are being read.
    open: Vec<&'a str>,
    fields: usize,
    text: usize,
    faults: BTreeMap<FieldPath, String>,
}

fn of_type(value_type: Type) -> Schema {
    let mut schema = Schema::default();
    schema.value_type = Some(value_type);
    schema
}

impl<'a> Reader<'a> {
    fn is_spent(&self) -> bool {
        self.fields > MAX_FIELDS || self.text > MAX_TEXT
    }

    fn structure(
        &mut self,
        members: &'a Map<String, Value>,
        path: &FieldPath,
        depth: usize,
    ) -> Schema {
        let mut schema = of_type(Type::Object);
        for (name, written) in members {
            self.text += name.len();
            let (member, is_required) = self.field(written, &path.join(name.as_str()), depth + 1);
            schema.properties.insert(name.clone(), member);
            schema.required.extend(is_required.then(|| name.clone()));
            if self.is_spent() {
                break;
            }
        }
        schema.required.sort();
        schema.default = defaults_by_itself(&schema).then(|| Map::new().into());
        schema
    }

    /// A field's schema, and whether it is required.
    fn field(&mut self, written: &'a Value, path: &FieldPath, depth: usize) -> (Schema, bool) {
        self.fields += 1;
        self.text += written.as_str().map_or(0, str::len);
        let read = match written {
            _ if self.is_spent() => {
                let cause = format!(
                    "has more than {MAX_FIELDS} fields or {MAX_TEXT} bytes once its types are written out"
                );
                self.faults.insert(FieldPath::default(), cause);
                return Default::default();
            }
            _ if depth > MAX_DEPTH => Err(too_deep()),
            Value::Object(members) => Ok((self.structure(members, path, depth), false)),
            Value::String(text) => self.marked(text, depth),
            _ => Err(
                "must be a type such as `string | required=true`, or a map of fields".to_owned(),
            ),
        };
        read.unwrap_or_else(|cause| {
            self.faults.insert(path.clone(), cause);
            Default::default()
        })
    }

    fn marked(&mut self, text: &str, depth: usize) -> Result<(Schema, bool), String> {
        let (name, markers) = text
            .split_once('|')
            .map_or((text, None), |(name, markers)| (name, Some(markers)));
        let (mut schema, mut is_required) = self.of_name(name, depth)?;
        let Some(markers) = markers else {
            return Ok((schema, is_required));
        };
        is_required |= markers::apply(markers, &mut schema)?;
        // The API server would refuse the CRD.
        if let Some(default) = schema.default.as_ref().filter(|_| self.faults.is_empty())
            && let Some(error) = SchemaValidator::new(&schema)
                .validate(default)
                .errors()
                .first()
        {
            return Err(format!("its default is invalid: {error}"));
        }
        Ok((schema, is_required))
    }

    fn of_name(&mut self, name: &str, depth: usize) -> Result<(Schema, bool), String> {
        let name = name.trim();
        let mut schema = of_type(Type::Object);
        match (
            name,
            name.strip_prefix("[]"),
            name.strip_prefix("map[string]"),
        ) {
            _ if depth > MAX_DEPTH => return Err(too_deep()),
            ("", ..) => return Err("a type is missing".to_owned()),
            ("string", ..) => schema = of_type(Type::String),
            ("integer", ..) => schema = of_type(Type::Integer),
            ("boolean", ..) => schema = of_type(Type::Boolean),
            ("float", ..) => schema = of_type(Type::Number),
            ("object", ..) => schema.preserve_unknown_fields = true,
            (_, Some(item), _) => {
                schema = of_type(Type::Array);
                schema.items = Some(Box::new(self.of_name(item, depth + 1)?.0));
            }
            (_, _, Some(value)) => {
                schema.additional_properties = Some(Additional::Schema(Box::new(
                    self.of_name(value, depth + 1)?.0,
                )));
            }
            _ if name.starts_with("map[") => {
                return Err("the keys of a map must be `string`".to_owned());
            }
            _ => return self.named(name, depth),
        }
        Ok((schema, false))
    }

    fn named(&mut self, name: &str, depth: usize) -> Result<(Schema, bool), String> {
        let Some((name, written)) = self.types.get_key_value(name) else {
            let known = "string, integer, boolean, float, object, []T, map[string]T, or a name from `types`";
            return Err(format!("there is no type `{name}`; use {known}"));
        };
        if self.open.contains(&name.as_str()) {
            return Err(format!("the type `{name}` contains itself"));
        }
        self.open.push(name);
        let read = self.field(written, &FieldPath::from_iter(["types", name]), depth + 1);
        self.open.pop();
        Ok(read)
    }
}

fn too_deep() -> String {
    format!("is nested more than {MAX_DEPTH} deep")
}
