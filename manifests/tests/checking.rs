//! A library user gets the verdict on the text, and not only on its objects.

use crdsmith_check::StoredObjects;
use crdsmith_manifests::{Checker, KnownKinds, Quoting};
use crdsmith_schema::{Error, Source};

const LAMP: &str = "apiVersion: a.io/v1\nkind: Lamp\nmetadata: {name: a}\n";
const CRD: &str = "---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: lamps.a.io}
spec:
  group: a.io
  scope: Namespaced
  names: {kind: Lamp, plural: lamps}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: string}}}}
";

#[test]
fn the_report_covers_the_text_and_uses_a_crd_that_follows() -> Result<(), Error> {
    for (rest, codes, quoting) in [
        (&b"spec: a\n"[..], "", Quoting::Allowed),
        (b"spec: 1\n", "type", Quoting::Allowed),
        (b"spec: a\nspec: b\n", "duplicate-key", Quoting::Allowed),
        (b"spec: a\xff\n", "encoding", Quoting::Allowed),
        (LAMP.as_bytes(), "run-together", Quoting::Allowed),
        (b"stringData: {}\n", "unknown-field", Quoting::Masked),
    ] {
        let source = Source::new("a.yaml", [LAMP.as_bytes(), rest, CRD.as_bytes()].concat())?;
        let mut kinds = KnownKinds::default();
        kinds.add_defined_in(&source);
        let checker = Checker::new(kinds, StoredObjects::new(None));
        let part = checker.check_source(&source)?.remove(0);
        let judged = part.objects?.remove(0);
        let found = judged
            .findings
            .iter()
            .map(|one| one.finding.cause().to_string());
        assert_eq!((&*String::from_iter(found), part.quoting), (codes, quoting));
    }
    Ok(())
}
