//! A CRD that is loaded on need is the one that the full reader gives, however it is written.

use crdsmith_schema::Source;
use crdsmith_testkit::Folder;
use serde_json::{Value, json};

use crate::{crd, load, try_load};

const SPEC: &str = "{type: string}";

fn as_json(yaml: &str) -> Value {
    let source = Source::new("", yaml).unwrap();
    source.documents().next().unwrap().unwrap().value
}

fn as_item(yaml: &str) -> String {
    format!("- {}\n", yaml.trim_end().replace('\n', "\n  "))
}

#[test]
fn every_way_to_write_crds_gives_the_same_kinds() {
    let (lamp, torch) = (
        crd("Lamp", &["v1", "v2"], SPEC),
        crd("Torch", &["v1"], SPEC),
    );
    let both = format!(
        "# Two CRDs\n---\n{lamp}\n--- # next\nkind: Other\nspec:\n  versions:\n  - a\n---\n{torch}"
    );
    let edited = |from: &str, to: &str| both.replace(from, to).into_bytes();
    let (items, json_items) = (
        as_item(&lamp) + &as_item(&torch),
        [as_json(&lamp), as_json(&torch)],
    );
    let scope_last = |crd: &str| crd.replace("  scope: Namespaced\n", "") + "  scope: Cluster\n";
    let utf16 = format!("\u{feff}{both}");
    let padding = format!("    served: true\n{}", "    # padding\n".repeat(9000));
    let texts = [
        both.clone().into_bytes(),
        both.trim_end().into(),
        format!("\u{feff}{both}").into(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        edited("\n", "\r\n"),
        edited("    served: true\n", &padding),
        edited("  versions:\n", "  versions: # all\n\n# A comment\n"),
        edited("  versions:\n", "  \"versions\":\n"),
        edited("  - name:", "  -\n    name:"),
        format!("{}---\n{}", scope_last(&lamp), scope_last(&torch)).into(),
        edited(
            "  name: ",
            "  annotations:\n    note: |\n      versions:\n        - a\n  name: ",
        ),
        edited(
            "served: true",
            "served: true\n    deprecationWarning: \"a\n  b\"",
        ),
        both.replace("group: a.io", "group: &group a.io")
            .replace(SPEC, "{type: string, default: *group}")
            .into(),
        format!("apiVersion: v1\nitems:\n{items}kind: List\n").into(),
        format!(
            "{:#}",
            json!({"apiVersion": "v1", "kind": "List", "items": json_items, "a": 1})
        )
        .into(),
        json!({"apiVersion": "v1", "kind": "CustomResourceDefinitionList", "items": json_items})
            .to_string()
            .into(),
        format!("{:#}\n\n{:#}", json_items[0], json_items[1]).into(),
        format!("{}\n---\n{}", json_items[0], json_items[1]).into(),
        json!({"apiVersion": "v1", "kind": "List", "items": json_items})
            .to_string()
            .into(),
    ];
    for (index, text) in texts.into_iter().enumerate() {
        let folder = Folder::default();
        let path = folder.write("crds.yaml", text);
        let expected = Source::read(&path).unwrap().kinds().unwrap();
        assert_eq!(expected.len(), 2, "{index}");
        let kinds = load(&folder, &["crds.yaml"]);
        for kind in expected {
            let found = kinds.find("a.io/v1", &kind.name).unwrap();
            assert_eq!(found.as_deref(), Some(&kind), "{index}");
        }
    }
}

#[test]
fn a_broken_file_is_reported_at_once_unless_the_fault_is_in_its_versions() {
    let torch = crd("Torch", &["v1"], SPEC);
    let json = format!("{:#}", as_json(&torch));
    for broken in [
        "a: [".to_owned(),
        "a: \0".to_owned(),
        torch.replace("  scope: Namespaced\n", ""),
        torch.replace("k8s.io/v1", "k8s.io/v1beta1"),
        torch.replace("    served: true\n", "{{- if .Values.served }}\n"),
        torch.replace("    served: true\n", "# {{- if .Values.served }}\n"),
        torch.replace("name: torchs.a.io", "name: '{{ .Values.name }}'"),
        json.replace("k8s.io/v1", "k8s.io/v1beta1"),
        json[..json.len() - 20].to_owned(),
    ] {
        let folder = Folder::default();
        folder.write("crds/lamp.yaml", crd("Lamp", &["v1"], SPEC));
        let path = folder.write("crds/torch.yaml", &broken);
        let expected = Source::read(&path).and_then(|source| source.kinds());
        let error = try_load(&folder, &["crds"]).unwrap_err();
        assert_eq!(error.to_string(), expected.unwrap_err().to_string());
    }
}

#[test]
fn a_fault_in_the_versions_is_reported_with_its_line_when_the_kind_is_needed() {
    for spec in ["{type: [", "{minLength: a}"] {
        let folder = Folder::default();
        let text = format!(
            "{}---\n{}",
            crd("Lamp", &["v1"], SPEC),
            crd("Torch", &["v1"], spec)
        );
        let path = folder.write("crds.yaml", text);
        let expected = Source::read(&path).unwrap().kinds().unwrap_err();
        let kinds = load(&folder, &["crds.yaml"]);
        assert!(kinds.find("a.io/v1", "Lamp").unwrap().is_some());
        let error = kinds.find("a.io/v1", "Torch").unwrap_err();
        assert_eq!(error.to_string(), expected.to_string());
    }
}

#[test]
fn a_project_s_broken_file_matters_only_to_a_kind_that_it_mentions() {
    let folder = Folder::default();
    folder.write("project/crds.yaml", "a.io: [Lamp");
    let kinds = load(&folder, &[]);
    assert!(kinds.find("a.io/v1", "Torch").unwrap().is_none());
    assert!(kinds.find("a.io/v1", "Lamp").is_err());
}

#[test]
fn a_file_whose_crds_need_the_full_reader_is_read_once() {
    let aliased = |kind| {
        crd(kind, &["v1"], "{type: string, default: *group}")
            .replace("group: a.io", "group: &group a.io")
    };
    let folder = Folder::default();
    folder.write("crds.yaml", ["Lamp", "Torch"].map(aliased).join("---\n"));
    let kinds = load(&folder, &["crds.yaml"]);
    assert!(kinds.find("a.io/v1", "Lamp").unwrap().is_some());
    folder.write("crds.yaml", "");
    assert!(kinds.find("a.io/v1", "Torch").unwrap().is_some());
}
