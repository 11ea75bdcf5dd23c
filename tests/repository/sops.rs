//! Files that SOPS has encrypted.

use crdsmith_testkit::world::assert_says;

use crate::Repository;

fn repository(files: &str) -> Repository {
    let files = files.replace("ENC[", "ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:");
    Repository::new(&files.replace("SOPS", "sops: {version: 3.9.0}"))
}

const SOUND: &str = "
== secret.yaml
apiVersion: v1
kind: Secret
type: kubernetes.io/dockerconfigjson
metadata: {name: a}
data:
  .dockerconfigjson: ENC[str]
SOPS
== whole.yaml
apiVersion: ENC[str]
kind: ENC[str]
metadata:
  name: ENC[str]
spec:
  replicas: ENC[int]
SOPS
== talsecret.yaml
cluster:
  id: ENC[str]
SOPS";

#[test]
fn encrypted_values_are_left_aside_and_counted() {
    let repository = repository(SOUND);
    repository.assert_marks(".").exits(0);
    let summary = repository.summary(".");
    assert_eq!(
        summary[1],
        "2 objects: 1 valid, 1 skipped; 1 value left aside"
    );
    repository.validate("secret.yaml").exits(0);
}

#[test]
fn what_is_not_encrypted_is_judged_and_so_is_the_type_of_what_is() {
    repository(
        "
== secret.yaml
apiVersion: v1
kind: Secret
metadata:
  name: Not_A_Name # <- metadata
stringData:
  word: ENC[str]
  port: ENC[int] # <- type
SOPS
---
apiVersion: v1
kind: Secret
metadata: {name: b}
strinData: # <- unknown-field
  word: ENC[str]
SOPS",
    )
    .assert_marks(".")
    .exits(1);
}

#[test]
fn ciphertext_is_never_deployed() {
    let refused = repository(SOUND).run("apply app -f secret.yaml").exits(1);
    assert_says(refused.stderr, &["secret.yaml:7:", "SOPS"]);
}
