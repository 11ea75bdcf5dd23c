//! Which source of kinds wins.
#![cfg(feature = "read")]
#![allow(clippy::unwrap_used, reason = "helpers fail a test by panicking")]

use std::sync::Arc;

use crdsmith_schema::{Catalog, Error, Kind, KindSource, LazyKinds, Source};
use serde_json::{Value, json};

/// The plural tells the definitions apart.
fn crd(plural: &str, version: &str) -> Value {
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": {
        "group": "example.com", "scope": "Cluster", "names": {"kind": "Widget", "plural": plural},
        "versions": [{"name": version, "served": true, "schema": {"openAPIV3Schema": {"type": "object"}}}],
    }})
}

fn file(text: impl ToString) -> LazyKinds {
    LazyKinds::new([Source::new("crds.yaml", text.to_string()).unwrap()])
}

fn winner(catalog: &Catalog, version: &str) -> String {
    let found = catalog.find(&format!("example.com/{version}"), "Widget");
    found.unwrap().unwrap().plural.clone()
}

#[test]
fn the_first_source_that_has_a_kind_decides_its_versions() {
    let mut catalog = Catalog::default();
    catalog.add_fallback(file(crd("first", "v2")));
    catalog.add_fallback(file(crd("second", "v1")));
    assert_eq!(winner(&catalog, "v1"), "first");
    catalog.add(Kind::from_crd(&crd("added", "v3")).unwrap());
    catalog.add(Kind::from_crd(&crd("later", "v4")).unwrap());
    assert_eq!(
        ["v2", "v3", "v4"].map(|version| winner(&catalog, version)),
        ["later", "added", "later"]
    );
    assert!(catalog.find("other.com/v3", "Widget").unwrap().is_none());
}

#[test]
fn a_built_in_kind_s_other_versions_come_from_later_sources() {
    struct Fixed;
    impl KindSource for Fixed {
        fn find(&self, _: &str, _: &str) -> Result<Vec<Arc<Kind>>, Error> {
            Ok(vec![Kind::from_crd(&crd("fallback", "v2"))?.into()])
        }
    }
    let mut kind = Kind::from_crd(&crd("added", "v1")).unwrap();
    kind.built_in = true;
    let mut catalog = Catalog::default();
    catalog.add(kind);
    catalog.add_fallback(Fixed);
    assert_eq!(
        ["v1", "v2"].map(|version| winner(&catalog, version)),
        ["added", "fallback"]
    );
}

#[test]
fn a_file_is_parsed_only_for_a_kind_that_it_mentions() {
    let mut catalog = Catalog::default();
    catalog.add_fallback(file("example.com: [Widget"));
    assert!(catalog.find("example.com/v1", "Gadget").unwrap().is_none());
    assert!(catalog.find("example.com/v1", "Widget").is_err());
}
