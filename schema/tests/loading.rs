//! CRDs and OpenAPI documents load into one model, and come back out of it.
#![allow(clippy::unwrap_used)]

use crdsmith_schema::{Kind, Source, Type, diff, embed, version_priority};
use serde_json::{Value, json};

const CRD: &str = r#"apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: lamps.example.com, labels: {team: light}}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Lamp, plural: lamps, categories: [all]}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          watts: {type: integer, description: Power drawn., example: 40, maximum: 9007199254740993}
          shade: {type: Colour}
        x-kubernetes-validations: [{rule: self.watts > 0, message: too dim}]
"#;

fn kinds(text: &str) -> Result<Vec<Kind>, String> {
    Source::new("lamp.yaml", text)
        .unwrap()
        .kinds()
        .map_err(|error| error.to_string())
}

#[test]
fn a_crd_is_written_back_unchanged() {
    let original = Source::new("lamp.yaml", CRD)
        .unwrap()
        .documents()
        .next()
        .unwrap()
        .unwrap()
        .value;
    let loaded = kinds(&format!("kind: Other\n---\n{CRD}")).unwrap();
    let stored = embed::decode(&embed::encode(&loaded)).unwrap();
    assert_eq!(stored[0].to_crd(), Some(original));
    assert!(
        stored[0].versions[0].schema.properties["shade"]
            .unsupported
            .as_ref()
            .unwrap()
            .contains("`Colour`")
    );
}

#[test]
fn stripping_keeps_the_facts_and_counts_the_rules() {
    let mut loaded = kinds(CRD).unwrap();
    loaded[0].strip_text();
    let text = embed::encode(&loaded);
    assert!(!text.contains("Power") && !text.contains("dim") && !text.contains("self.watts"));
    let stored = embed::decode(&text).unwrap().remove(0);
    assert_eq!(
        (stored.versions[0].schema.withheld_rules, stored.to_crd()),
        (1, None)
    );
    assert!(
        stored.versions[0].schema.properties["watts"]
            .maximum
            .is_some()
    );
}

#[test]
fn a_broken_crd_gets_a_line_a_path_and_a_remedy() {
    for (from, to, expected) in [
        (
            "example: 40",
            "minimum: low",
            "lamp.yaml:17:61: spec.versions[0].schema.openAPIV3Schema.properties.watts.minimum: is text",
        ),
        (
            "  scope: Cluster\n",
            "",
            "lamp.yaml:4:1: spec.scope: is missing",
        ),
        ("k8s.io/v1", "k8s.io/v1beta1", "this is a v1beta1 CRD"),
        (
            "name: v1",
            "name: ../v1",
            "spec.versions[0].name: is not a name",
        ),
    ] {
        let error = kinds(&CRD.replace(from, to)).unwrap_err();
        assert!(
            error.contains(expected) && error.contains("help: "),
            "{error}"
        );
    }
}

fn openapi(schemas: Value) -> String {
    let identity = json!({"group": "example.com", "version": "v1", "kind": "Tree"});
    let operation = json!({"get": {"responses": {}, "x-kubernetes-group-version-kind": identity}});
    let mut document = json!({
        "openapi": "3.0.0",
        "paths": {
            "/apis/example.com/v1/namespaces/{namespace}/trees": operation,
            "/apis/example.com/v1/namespaces/{namespace}/trees/{name}/status": operation,
        },
        "components": {"schemas": schemas},
    });
    document["components"]["schemas"]["Tree"] = json!({
        "type": "object",
        "x-kubernetes-group-version-kind": [identity],
        "properties": {"root": {"allOf": [{"$ref": "#/components/schemas/Alias"}], "description": "The top."}},
    });
    document.to_string()
}

#[test]
fn openapi_references_may_form_chains_and_cycles() {
    let branch = json!({"$ref": "#/components/schemas/Branch"});
    let text = openapi(
        json!({"Alias": branch, "Branch": {"type": "object", "properties": {"next": branch}}}),
    );
    let tree = embed::decode(&embed::encode(&kinds(&text).unwrap()))
        .unwrap()
        .remove(0);
    assert_eq!(
        (
            tree.plural.as_str(),
            tree.namespaced,
            tree.versions[0].status_subresource
        ),
        ("trees", true, true)
    );
    let root = tree
        .definitions
        .resolve(&tree.versions[0].schema.properties["root"]);
    assert_eq!(
        tree.definitions
            .resolve(&root.properties["next"])
            .value_type,
        Some(Type::Object)
    );
    assert_eq!(tree.to_crd(), None);
}

#[test]
fn openapi_references_must_lead_somewhere() {
    assert!(
        kinds(&openapi(json!({})))
            .unwrap_err()
            .contains("refers to `Alias`, which is not defined")
    );
    let circular = openapi(json!({"Alias": {"$ref": "#/components/schemas/Alias"}}));
    assert!(
        kinds(&circular)
            .unwrap_err()
            .contains("reference to itself")
    );
}

#[test]
fn a_long_chain_that_leads_nowhere_is_refused() {
    let link = |n: usize| {
        (
            format!("d{n}"),
            json!({"$ref": format!("#/components/schemas/d{}", n + 1)}),
        )
    };
    let mut schemas: Value = (0..10_000).map(link).collect();
    schemas["Alias"] = json!({"type": "string"});
    assert!(
        kinds(&openapi(schemas))
            .unwrap_err()
            .contains("refers to `d1`, which is not defined")
    );
}

#[test]
fn definitions_nested_far_down_are_compared_on_a_test_thread() {
    let holder = |n: usize| json!({"type": "object", "properties": {"a": {"$ref": format!("#/components/schemas/d{n}")}}});
    let ending_in = |last: &str| {
        let mut schemas: Value = (0..2000)
            .map(|n| (format!("d{n}"), holder(n + 1)))
            .collect();
        schemas["Alias"] = holder(0);
        schemas["d2000"] = json!({"type": last});
        kinds(&openapi(schemas)).unwrap()
    };
    let changes = diff(&ending_in("string"), &ending_in("boolean"));
    assert_eq!(changes.len(), 1);
    assert_eq!(changes[0].path, format!("root{}", ".a".repeat(2001)));
}

#[test]
fn a_change_below_a_very_long_path_is_still_breaking() {
    let holding = |inner: &str| {
        let field = format!(
            "? {}\n          : {{properties: {{a: {{type: {inner}}}}}}}",
            "k".repeat(5000)
        );
        kinds(&CRD.replace("shade: {type: Colour}", &field)).unwrap()
    };
    assert!(diff(&holding("string"), &holding("string")).is_empty());
    assert!(diff(&holding("string"), &holding("boolean"))[0].breaks_code);
}

#[test]
fn requiring_a_status_field_breaks_no_code_whatever_its_name() {
    let requiring = |names: &str| {
        let status = format!(
            "status: {{type: object, required: [{names}], properties: {{a.b: {{type: string}}}}}}"
        );
        kinds(&CRD.replace("shade: {type: Colour}", &status)).unwrap()
    };
    let changes = diff(&requiring(""), &requiring("a.b"));
    assert_eq!(
        (changes.len(), changes[0].change, changes[0].breaks_code),
        (1, "field-required", false)
    );
}

#[test]
fn the_deepest_schema_fits_a_test_thread() {
    let deep = format!(
        "{}{{type: string}}{}",
        "{type: array, items: ".repeat(188),
        "}".repeat(188)
    );
    let loaded = kinds(&CRD.replace("{type: Colour}", &deep)).unwrap();
    assert_eq!(
        embed::decode(&embed::encode(&loaded)).unwrap()[0].versions[0].schema,
        loaded[0].versions[0].schema
    );
}

#[test]
fn versions_sort_as_kubernetes_prefers_them() {
    let mut names = ["v1alpha1", "odd", "v1", "v2beta1", "v10", "v1beta2"];
    names.sort_by_key(|name| version_priority(name));
    assert_eq!(
        names,
        ["v10", "v1", "v2beta1", "v1beta2", "v1alpha1", "odd"]
    );
}

#[test]
fn a_template_that_parses_is_no_crd() {
    let webhook = "  conversion: {webhook: {clientConfig: {url: '{{ .Values.url }}'}}}\n  scope:";
    let annotation = "annotations: {ca: '{{ .Release.Namespace }}/ca'}, labels:";
    for (from, to, place) in [
        ("light", "'{{ .Release.Name }}'", "3:37: metadata.labels"),
        ("labels:", annotation, "3:51: metadata.annotations.ca"),
        ("  scope:", webhook, "6:3: spec.conversion"),
        ("spec:", "# {{- if .Values.crds }}\nspec:", "1:1"),
    ] {
        let error = kinds(&CRD.replacen(from, to, 1)).unwrap_err();
        let expected = format!("lamp.yaml:{place}: this looks like a Helm template");
        assert!(error.starts_with(&expected), "{error}");
    }
}

#[test]
fn a_schema_and_an_annotation_may_speak_of_templates() {
    let description = "'Such as {{- .Values.watts }}.', default: '{{ .Name }}'";
    let annotation = "annotations: {note: 'Write {{name}}'}, labels:";
    let text = CRD.replace("Power drawn.", description);
    kinds(&text.replace("labels:", annotation)).unwrap();
}
