//! A shared type has a name that is true at each of its paths.

mod corpus;

use std::collections::BTreeMap;
use std::path::Path;

use crdsmith_codegen::record_names;
use crdsmith_sources::UnitRecord;
use serde_json::{Value, json};

use crate::support::*;

/// What the lock records for the CRDs in a file or a folder.
fn records_of(path: &Path) -> Vec<UnitRecord> {
    let workspace = Workspace::new();
    let sources = json!({"format": 1, "sources": {"all": {"paths": [path]}}});
    workspace.write(SOURCES, sources.to_string());
    let mut project = workspace.open().unwrap();
    record_names(&mut project).unwrap();
    project.lock.types
}

fn assert_named(units: &[UnitRecord], expected: &[(&str, &str)]) {
    let mut names = BTreeMap::new();
    for ty in units.iter().flat_map(|unit| &unit.types) {
        names.extend(ty.at.iter().map(|path| (path.as_str(), ty.name.as_str())));
    }
    for (path, name) in expected {
        assert_eq!(names.get(path), Some(name), "at {path}");
    }
}

fn records_of_crds(crds: &[Value]) -> Vec<UnitRecord> {
    let workspace = Workspace::new();
    let documents: Vec<String> = crds.iter().map(Value::to_string).collect();
    records_of(&workspace.write("crds.yaml", documents.join("\n---\n")))
}

/// Asserts the names of the types at paths below the `spec` of a Lamp.
fn assert_in_spec(units: &[UnitRecord], expected: &[(&str, &str)]) {
    for (path, name) in expected {
        assert_named(units, &[(&format!("v1/Lamp.spec.{path}"), name)]);
    }
}

fn check(fields: Value, expected: &[(&str, &str)]) {
    assert_in_spec(&records_of_crds(&[lamp(object(fields))]), expected);
}

/// An object with these strings.
fn strings(names: &[&str]) -> Value {
    let fields = names.iter().map(|name| (*name, json!({"type": "string"})));
    object(fields.collect())
}

fn list(items: &Value) -> Value {
    json!({"type": "array", "items": items})
}

#[test]
fn fields_share_the_words_in_which_they_end() {
    let (bulb, reference) = (strings(&["watts"]), strings(&["id"]));
    check(
        json!({"frontBulb": bulb, "spareBulbs": list(&bulb), "caSecretRef": reference, "tlsSecretRef": reference}),
        &[
            ("frontBulb", "Bulb"),
            ("spareBulbs[]", "Bulb"),
            ("caSecretRef", "SecretRef"),
            ("tlsSecretRef", "SecretRef"),
        ],
    );
}

#[test]
fn unrelated_fields_stay_apart_but_share_what_they_hold() {
    let hosts = object(json!({"range": strings(&["from", "to"])}));
    check(
        json!({"permitted": hosts, "excluded": hosts}),
        &[
            ("permitted", "Permitted"),
            ("excluded", "Excluded"),
            ("permitted.range", "Range"),
            ("excluded.range", "Range"),
        ],
    );
}

#[test]
fn a_well_known_shape_has_its_own_name() {
    let (key, name) = (strings(&["name", "key", "optional"]), strings(&["name"]));
    let kind = strings(&["group", "kind"]);
    check(
        json!({
            "password": key, "configMap": key,
            "blacklist": list(&kind), "whitelist": list(&kind),
            "adminSecret": name, "issuerRef": name, "cluster": name,
        }),
        &[
            ("password", "KeySelector"),
            ("configMap", "KeySelector"),
            ("whitelist[]", "GroupKind"),
            ("adminSecret", "LocalObjectReference"),
            ("issuerRef", "LocalObjectReference"),
            ("cluster", "Cluster"),
        ],
    );
}

#[test]
fn a_small_shape_under_many_fields_is_spelt_out() {
    let span = strings(&["end", "start"]);
    let switch = json!({"type": "string", "enum": ["off", "on"]});
    check(
        json!({
            "dawn": span, "noon": span, "dusk": span, "night": span,
            "fan": switch, "heat": switch, "light": switch, "sound": switch,
        }),
        &[("dusk", "StartAndEnd"), ("heat", "OnOrOff")],
    );
}

#[test]
fn a_parent_s_name_is_used_only_if_every_path_has_it() {
    let mode = json!({"type": "string", "enum": ["dim", "bright"]});
    let part = |own: &str, wire: &[&str]| {
        object(json!({own: {"type": "string"}, "mode": mode, "wire": strings(wire)}))
    };
    let (thin, thick) = (["length"], ["length", "gauge"]);
    check(
        json!({"arm": part("a", &thin), "base": part("b", &thin), "head": part("c", &thick)}),
        &[
            ("arm.mode", "ArmMode"),
            ("base.mode", "BaseMode"),
            ("arm.wire", "LampWire"),
            ("base.wire", "LampWire"),
            ("head.wire", "HeadWire"),
        ],
    );
}

#[test]
fn a_kubernetes_name_is_not_given_to_a_lookalike() {
    let terms = strings(&[
        "preferredDuringSchedulingIgnoredDuringExecution",
        "requiredDuringSchedulingIgnoredDuringExecution",
    ]);
    let variable = list(&strings(&["name", "value", "valueFrom"]));
    check(
        json!({"podAntiAffinity": terms, "env": variable, "headers": variable}),
        &[
            ("podAntiAffinity", "PodAntiAffinity"),
            ("env[]", "EnvVar"),
            ("headers[]", "Header"),
        ],
    );
}

#[test]
fn no_kind_has_the_spec_of_another() {
    let kinds = ["Lamp", "DeskLamp", "Torch"].map(|kind| {
        let crd = lamp_with("Lamp", kind).replace("lamps", &kind.to_lowercase());
        serde_json::from_str(&crd).unwrap()
    });
    let expected = [
        ("v1/Lamp.spec", "LampSpec"),
        ("v1/DeskLamp.spec", "LampSpec"),
        ("v1/Torch.spec", "TorchSpec"),
    ];
    assert_named(&records_of_crds(&kinds), &expected);
}

impl Workspace {
    fn records_after(&self, crd: &Value) -> Vec<UnitRecord> {
        self.publish("next", crd);
        let changes = self.upgrade("next");
        assert!(changes.iter().all(|one| !one.breaks_code), "{changes:?}");
        self.open().unwrap().lock.types
    }
}

#[test]
fn a_new_path_joins_a_recorded_type_only_under_a_true_name() {
    let key = strings(&["name", "key"]);
    let mut fields = json!({"secret": key});
    let workspace = Workspace::with_lamps(&lamp(object(fields.clone())));
    workspace.generate().unwrap();
    fields["clientSecret"] = key.clone();
    fields["configMap"] = key;
    let expected = [
        ("secret", "Secret"),
        ("clientSecret", "Secret"),
        ("configMap", "ConfigMap"),
    ];
    assert_in_spec(&workspace.records_after(&lamp(object(fields))), &expected);
}

#[test]
fn a_new_path_does_not_bring_a_false_name_to_its_fields() {
    let holder = |own: &str| object(json!({"wire": strings(&[own])}));
    let mut fields = json!({"armPart": holder("length"), "base": holder("gauge")});
    let workspace = Workspace::with_lamps(&lamp(object(fields.clone())));
    workspace.generate().unwrap();
    workspace.replace(LOCK, "name: ArmPart\n", "name: Part\n");
    fields["headPart"] = holder("length");
    let expected = [
        ("armPart", "Part"),
        ("armPart.wire", "ArmPartWire"),
        ("headPart", "HeadPart"),
        ("headPart.wire", "Wire"),
    ];
    assert_in_spec(&workspace.records_after(&lamp(object(fields))), &expected);
}

#[test]
fn a_recorded_name_stays_even_where_it_is_false() {
    let hosts = strings(&["hosts"]);
    let mut fields = json!({"excludedSet": hosts, "permittedSet": hosts});
    let workspace = Workspace::with_lamps(&lamp(object(fields.clone())));
    let sources = workspace.read(SOURCES);
    let rename = "    rename: {Lamp.spec.excludedSet: ExcludedSet}\n";
    workspace.write(SOURCES, format!("{sources}{rename}"));
    workspace.generate().unwrap();
    workspace.write(SOURCES, sources);

    fields["auditedSet"] = hosts;
    let mut crd = lamp(object(fields));
    let mut next = crd["spec"]["versions"][0].clone();
    next["name"] = json!("v2");
    next["storage"] = json!(false);
    crd["spec"]["versions"].as_array_mut().unwrap().push(next);
    let expected = [
        ("v1/Lamp.spec.permittedSet", "ExcludedSet"),
        ("v2/Lamp.spec.permittedSet", "ExcludedSet"),
        ("v1/Lamp.spec.auditedSet", "AuditedSet"),
        ("v2/Lamp.spec.auditedSet", "AuditedSet"),
    ];
    assert_named(&workspace.records_after(&crd), &expected);
}
