//! The lock's hashes, the saved copies and the cache.

use std::error::Error;
use std::{fs, io};

use crdsmith_sources::{Changes, Lock};
use serde_json::json;

use crate::support::*;

const SAVED: &str = "crd-sources/lamps/lamps.yaml";

#[test]
fn a_wrong_checksum_changes_nothing() {
    let workspace = Workspace::with_lamps(&simple_lamp());
    fs::remove_file(workspace.path(SAVED)).unwrap();
    fs::remove_dir_all(workspace.path("cache")).unwrap();
    workspace.publish("v1.0.0", &lamp(json!({"type": "object"})));
    let before = contents(&workspace.path("crd-sources"));
    assert_fails(workspace.pin(), &["wrong checksum"]);
    assert_eq!(contents(&workspace.path("crd-sources")), before);

    let error = workspace.open().unwrap().kinds("lamps").unwrap_err();
    assert_eq!(error.help(), Some("run `crdsmith sync`"));
    assert!(error.source().unwrap().is::<io::Error>());
    workspace.publish("v1.0.0", &simple_lamp());
    workspace.pin().unwrap();
    workspace.open().unwrap().kinds("lamps").unwrap();
}

#[test]
fn a_saved_file_may_get_crlf_but_no_edit() {
    let workspace = Workspace::with_lamps(&simple_lamp());
    workspace.replace(SAVED, "\n", "\r\n");
    workspace.replace(LOCK, "\n", "\r\n");
    let mut project = workspace.open().unwrap();
    project.kinds("lamps").unwrap();
    project.pin(&workspace.downloader()).unwrap();
    assert_eq!(project.changes.paths().count(), 0);

    workspace.replace(SAVED, "watts", "volts");
    let expected = ["does not have the SHA-256"];
    assert_fails(workspace.open().unwrap().kinds("lamps"), &expected);
    assert_fails(workspace.pin(), &expected);
    assert_holds(&workspace.read(SAVED), &["volts"]);
}

#[test]
fn a_file_with_crlf_may_lose_them() {
    let workspace = Workspace::new();
    let url = workspace.publish("v1", &simple_lamp());
    workspace.replace("mirror/example.com/v1/lamps.yaml", "\n", "\r\n");
    workspace.add("lamps", &[url], None).unwrap();
    workspace.replace(SAVED, "\r", "");
    workspace.open().unwrap().kinds("lamps").unwrap();
}

#[test]
fn copies_are_told_apart_and_go_with_their_source() {
    let workspace = Workspace::new();
    let urls = ["a", "b"].map(|folder| workspace.publish(folder, &simple_lamp()));
    workspace.add("lamps", &urls, None).unwrap();
    let saved = ["saved: a-lamps.yaml", "saved: b-lamps.yaml"];
    assert_holds(&workspace.read(LOCK), &saved);
    workspace.write(SOURCES, "format: 1");
    workspace.pin().unwrap();
    assert!(!workspace.path("crd-sources/lamps").exists());
    assert!(!workspace.read(LOCK).contains("lamps"));
}

#[test]
fn a_failed_write_leaves_no_file() {
    let workspace = Workspace::new();
    let obstacle = workspace.write("out/obstacle", "");
    let mut changes = Changes::default();
    changes.write(workspace.path("out/first"), Vec::new());
    changes.write(obstacle.join("second"), Vec::new());
    assert_fails(changes.commit(), &["obstacle: cannot be created"]);
    assert_eq!(contents(&workspace.path("out")).len(), 1);
}

#[test]
fn the_pins_are_read_alone_wherever_the_names_stand() {
    let workspace = Workspace::with_lamps(&simple_lamp());
    let path = workspace.path("crd-sources/sources.lock");
    let written = fs::read_to_string(&path).unwrap();
    let pins = written.strip_suffix("types: []\n").unwrap();
    let unread_names = format!("{pins}types: [\n");
    for text in [&written, &unread_names, &format!("\ntypes: []\n{pins}")] {
        assert!(Lock::parse_pins(text, &path).unwrap().keys().eq(["lamps"]));
    }
}

#[test]
fn a_template_is_refused_unless_the_lock_already_pins_it() {
    let mut template = simple_lamp();
    template["metadata"]["labels"] = json!({"app": "{{ .Release.Name }}"});
    let workspace = Workspace::new();
    let url = workspace.publish("v1.0.0", &template);
    let added = workspace.add("lamps", std::slice::from_ref(&url), None);
    assert_fails(added, &["looks like a Helm template"]);

    let text = workspace.read("mirror/example.com/v1.0.0/lamps.yaml");
    let hash = hmac_sha256::Hash::hash(text.as_bytes()).map(|byte| format!("{byte:02x}"));
    let file = json!({"url": url, "sha256": hash.concat()});
    let lock = json!({"format": 1, "sources": {"lamps": {"files": [file]}}});
    workspace.write(LOCK, lock.to_string());
    let sources = json!({"format": 1, "sources": {"lamps": {"urls": [url]}}});
    workspace.write(SOURCES, sources.to_string());
    workspace.pin().unwrap();
    let kinds = workspace.open().unwrap().kinds("lamps").unwrap();
    assert!(!kinds[0].to_crd().unwrap().to_string().contains("{{"));
}
