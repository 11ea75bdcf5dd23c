//! Bodies as kro's templates.

use std::collections::BTreeMap;

use crdsmith_cel::{Program, Type, quote};
use crdsmith_check::__private::double_quoted;
use crdsmith_schema::{FieldPath, Step};
use serde_json::{Map, Value};

use super::cannot;
use crate::Error;
use crate::blueprint::{CompiledTemplate, INSTANCE};
use crate::blueprint::{literal, map_literal};
use crate::compose::types::{Locals, Types, content};
use crate::kro::text::{escape, wrapped};

pub(super) struct Writer<'t, 'a> {
    pub(super) types: &'t Types<'a>,
    pub(super) items: &'t Locals<'t>,
}

impl<'t> Writer<'t, '_> {
    /// A whole object. kro needs its top level and its `metadata` written out, so there an unset field must become a
    /// value that means the same.
    pub(super) fn object(&self, body: &CompiledTemplate, kind: &str) -> Result<Value, Error> {
        self.written_out(body, kind, &FieldPath::default())
    }

    fn written_out(
        &self,
        body: &CompiledTemplate,
        kind: &str,
        path: &FieldPath,
    ) -> Result<Value, Error> {
        let CompiledTemplate::Map(fields) = body else {
            return self.value(body, path);
        };
        let field = |(key, body): (&String, &CompiledTemplate)| {
            let path = path.join(key.as_str());
            let same_as_unset = match (path.to_string().as_str(), kind) {
                ("metadata", _) => return Ok((key.clone(), self.written_out(body, kind, &path)?)),
                _ if !self.is_optional(body) => return Ok((key.clone(), self.value(body, &path)?)),
                ("metadata.namespace", _) => format!("{INSTANCE}.metadata.namespace"),
                ("metadata.labels" | "metadata.annotations", _)
                | ("data" | "stringData" | "binaryData", "ConfigMap" | "Secret") => "{}".to_owned(),
                _ => {
                    return Err(cannot(
                        format_args!("leaving out `{path}`"),
                        "give the value an `unwrap_or`",
                    ));
                }
            };
            Ok((
                key.clone(),
                wrapped(&format!(
                    "({}).orValue({same_as_unset})",
                    self.cel(body, &path)?
                ))
                .into(),
            ))
        };
        fields
            .iter()
            .map(field)
            .collect::<Result<Map<_, _>, _>>()
            .map(Value::from)
    }

    /// kro writes a null for an empty optional, which is not the same as leaving it out. So a list or a map that holds
    /// one becomes a single expression, in which CEL can leave it out.
    fn value(&self, body: &CompiledTemplate, path: &FieldPath) -> Result<Value, Error> {
        Ok(match body {
            CompiledTemplate::Literal(value) => escaped(value),
            CompiledTemplate::List(items) if !items.iter().any(|item| self.is_optional(item)) => {
                items
                    .iter()
                    .enumerate()
                    .map(|(index, item)| self.value(item, &path.join(index)))
                    .collect::<Result<_, _>>()?
            }
            CompiledTemplate::Map(fields)
                if !fields.values().any(|field| self.is_optional(field)) =>
            {
                let fields = fields
                    .iter()
                    .map(|(key, it)| Ok((key.clone(), self.value(it, &path.join(key.as_str()))?)));
                fields.collect::<Result<Map<_, _>, Error>>()?.into()
            }
            _ => wrapped(&self.cel(body, path)?).into(),
        })
    }

    fn cel(&self, body: &CompiledTemplate, path: &FieldPath) -> Result<String, Error> {
        let member = |key: String, body: &CompiledTemplate, step: Step| {
            let cel = self.cel(body, &path.join(step))?;
            Ok::<_, Error>(if self.is_optional(body) {
                format!("?{key}{cel}")
            } else {
                key + &cel
            })
        };
        Ok(match body {
            CompiledTemplate::Literal(value) => literal(value),
            CompiledTemplate::List(items) => {
                let items = items
                    .iter()
                    .enumerate()
                    .map(|(index, item)| member(String::new(), item, index.into()));
                format!("[{}]", items.collect::<Result<Vec<_>, _>>()?.join(", "))
            }
            CompiledTemplate::Map(fields) => {
                let fields = fields
                    .iter()
                    .map(|(key, it)| member(format!("{}: ", quote(key)), it, key.as_str().into()));
                map_literal(fields.collect::<Result<_, _>>()?)
            }
            CompiledTemplate::Formula(program) => {
                self.check_bytes(program).map_err(|error| {
                    if path.is_empty() {
                        error
                    } else {
                        error.about(path)
                    }
                })?;
                double_quoted(program.source()).map_err(|error| Error::at(path, error))?
            }
        })
    }

    /// Direct deployment sees a `format: byte` field as base64 text, and kro sees it decoded. Only a copy is the same.
    fn check_bytes(&self, program: &Program) -> Result<(), Error> {
        if !self.types.decoded_reads(program, self.items).is_empty() {
            let construct = format!(
                "`{}`, which computes with a Secret's or another base64 value",
                program.source()
            );
            return Err(cannot(
                construct,
                "have the Pod read it, as with `secretKeyRef`",
            ));
        }
        Ok(())
    }

    /// Mistakes are reported when the whole definition is checked.
    fn type_of(&self, program: &Program) -> Type<'t> {
        self.types.check(program, self.items).unwrap_or(Type::Dyn)
    }

    fn is_optional(&self, body: &CompiledTemplate) -> bool {
        matches!(body, CompiledTemplate::Formula(program) if matches!(self.type_of(program), Type::Optional(_)))
    }

    /// kro takes only what is certainly a bool.
    pub(super) fn condition(&self, body: &CompiledTemplate) -> Result<String, Error> {
        self.settled(body, "false", " == true")
            .map_err(|error| error.about("in its condition"))
    }

    /// kro takes only what is certainly a list.
    pub(super) fn list(&self, body: &CompiledTemplate) -> Result<String, Error> {
        self.settled(body, "[]", ".map(item_, item_)")
            .map_err(|error| error.about("in its list"))
    }

    fn settled(
        &self,
        body: &CompiledTemplate,
        when_unset: &str,
        typing: &str,
    ) -> Result<String, Error> {
        let found = if let CompiledTemplate::Formula(program) = body {
            self.type_of(program)
        } else {
            Type::Null
        };
        let mut cel = if body.is_never() {
            when_unset.to_owned()
        } else {
            self.cel(body, &FieldPath::default())?
        };
        if matches!(found, Type::Optional(_)) {
            cel = format!("({cel}).orValue({when_unset})");
        }
        Ok(wrapped(&if matches!(content(found), Type::Dyn) {
            format!("({cel}){typing}")
        } else {
            cel
        }))
    }

    /// The fields of a status. One that reads a part that `is_dropped` would never get a value.
    pub(super) fn status(
        &self,
        fields: &BTreeMap<String, CompiledTemplate>,
        is_dropped: &dyn Fn(&str) -> bool,
        path: &FieldPath,
    ) -> Result<Map<String, Value>, Error> {
        let mut written = Map::new();
        for (key, body) in fields {
            let (path, formulas) = (path.join(key.as_str()), body.expressions());
            let mut variables = formulas
                .iter()
                .flat_map(|(_, program)| program.variables())
                .peekable();
            let value = match body {
                CompiledTemplate::Map(inner) => Some(self.status(inner, is_dropped, &path)?)
                    .filter(|it| !it.is_empty())
                    .map(Value::from),
                CompiledTemplate::Literal(Value::Null) => None,
                // kro refuses a field that reads nothing.
                _ if variables.peek().is_none() => {
                    let constant = self.cel(body, &path)?;
                    Some(
                        wrapped(&format!(
                            "[{INSTANCE}.metadata.name].map(item_, {constant})[0]"
                        ))
                        .into(),
                    )
                }
                _ if variables.any(is_dropped) => None,
                _ => Some(wrapped(&self.cel(body, &path)?).into()),
            };
            written.extend(value.map(|value| (key.clone(), value)));
        }
        Ok(written)
    }
}

fn escaped(value: &Value) -> Value {
    match value {
        Value::String(text) => escape(text).into(),
        Value::Array(items) => items.iter().map(escaped).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| (key.clone(), escaped(field)))
            .collect(),
        scalar => scalar.clone(),
    }
}
