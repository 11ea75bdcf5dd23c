//! Skims JSON for CRDs and JSON Schemas. The syntax of all of it is checked, but only a few keys
//! are kept.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

use super::text::Text;
use super::{Found, Skimmed};
use crate::kinds::json_schema::{Clues, SchemaFile};

pub(super) enum Skim {
    Found(Vec<Found>),
    /// It may be YAML.
    NotJson,
    /// It needs the full reader, as a `List` and an OpenAPI document do.
    Unsure,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Head {
    api_version: Option<String>,
    kind: Option<String>,
    spec: Spec,
    openapi: Option<IgnoredAny>,
    swagger: Option<IgnoredAny>,
    #[serde(rename = "type")]
    value_type: Value,
    properties: Option<Properties>,
    #[serde(rename = "x-kubernetes-group-version-kind")]
    identities: Value,
    #[serde(rename = "x-kubernetes-preserve-unknown-fields")]
    preserves_unknown_fields: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    group: Value,
    names: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Properties {
    api_version: Value,
    kind: Value,
}

pub(super) fn skim(text: &Text) -> Skim {
    if !text.starts_with_brace() {
        return Skim::NotJson;
    }
    let Ok(source) = text.whole() else {
        return Skim::Unsure;
    };
    if source.is_lossy() {
        return Skim::Unsure;
    }
    let json = source.text();
    let mut heads = Deserializer::from_str(json).into_iter::<Head>();
    let (mut found, mut end, mut line, mut counted) = (Vec::new(), 0, 1, 0);
    while let Some(head) = heads.next() {
        let head = match head {
            Ok(head) => head,
            Err(error) if error.is_syntax() => return Skim::NotJson,
            Err(_) => return Skim::Unsure,
        };
        let start = json.len() - json[end..].trim_start().len();
        end = heads.byte_offset();
        line += memchr::memchr_iter(b'\n', &json.as_bytes()[counted..start]).count();
        counted = start;
        match head.kind.as_deref() {
            Some("CustomResourceDefinition") => {
                let Some((group, name)) = head.crd_name() else {
                    return Skim::Unsure;
                };
                found.push(Found::Crd(Skimmed {
                    group: group.to_owned(),
                    name: name.to_owned(),
                    line,
                    head: None,
                    bytes: start as u64..end as u64,
                }));
            }
            Some(kind) if kind.ends_with("List") => return Skim::Unsure,
            Some(_) => {}
            None if head.openapi.is_some() || head.swagger.is_some() => return Skim::Unsure,
            None => found.extend(head.schema_file(text).map(Found::Schema)),
        }
    }
    Skim::Found(found)
}

impl Head {
    fn crd_name(&self) -> Option<(&str, &str)> {
        if self.api_version.as_deref() != Some("apiextensions.k8s.io/v1") {
            return None;
        }
        let group = self.spec.group.as_str()?;
        let name = self.spec.names["kind"].as_str()?;
        // Helm's actions start with a brace.
        (!group.contains('{') && !name.contains('{')).then_some((group, name))
    }

    fn schema_file(self, text: &Text) -> Option<SchemaFile> {
        let is_schema = self.properties.is_some()
            || self.value_type == "object"
            || self.preserves_unknown_fields == true;
        if !is_schema {
            return None;
        }
        let properties = self.properties.unwrap_or_default();
        let clues = Clues {
            identities: &self.identities,
            api_version: &properties.api_version,
            kind: &properties.kind,
        };
        let held = match text {
            Text::Held(source) => Some(source.clone()),
            Text::OnDisk { .. } => None,
        };
        SchemaFile::new(text.path(), held, &clues)
    }
}
