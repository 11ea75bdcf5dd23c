//! The names of real CRDs, judged by what the lock records of them.

use std::collections::BTreeSet;

use crdsmith_sources::TypeRecord;
use heck::ToSnakeCase;

use super::{assert_named, records_of};

/// In lower case, and cut so that a plural equals its singular.
fn words(text: &str) -> Vec<String> {
    let snake = text.to_snake_case();
    let stems = snake
        .split('_')
        .map(|word| word.trim_end_matches(['e', 'i', 's', 'y']));
    stems
        .filter(|stem| !stem.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Whether the name is that of a Kubernetes type with most of the same fields. `preference` is a
/// `NodeSelectorTerm` there too, and not for the sake of the field `nodeSelectorTerms`.
fn is_kubernetes_name(ty: &TypeRecord) -> bool {
    include_str!("../../../src/core_types.txt")
        .lines()
        .any(|line| {
            let (name, fields) = line.split_once(' ').unwrap();
            let fields = fields.split([' ', '!', '=']);
            ty.name.ends_with(name.split_once('.').unwrap().1)
                && 2 * fields
                    .filter(|field| ty.members.contains_key(*field))
                    .count()
                    > ty.members.len()
        })
}

/// Whether each word of the name is one of the type's own fields or values, or joins two of them.
fn is_spelt_out(ty: &TypeRecord) -> bool {
    let mut own = words("and or");
    own.extend(ty.members.keys().flat_map(|member| words(member)));
    ty.members.len() > 1 && words(&ty.name).iter().all(|word| own.contains(word))
}

/// The fields that share no word with their type's name, though it ends in another field's.
fn misnamed_fields(ty: &TypeRecord) -> Vec<&str> {
    let name = words(&ty.name);
    let fields = ty.at.iter().filter_map(|path| path.rsplit_once('.'));
    let fields: BTreeSet<&str> = fields.map(|(_, field)| field).collect();
    let (named_after, mut others): (Vec<&str>, Vec<&str>) = fields
        .into_iter()
        .partition(|field| name.ends_with(&words(field)));
    others.retain(|field| words(field).iter().all(|word| !name.contains(word)));
    if named_after.is_empty() {
        others.clear();
    }
    others
}

#[test]
#[ignore = "needs the corpus"]
fn no_type_of_the_catalog_is_named_after_another_field() {
    let units = records_of(&crdsmith_testkit::crd_catalog());
    let (mut misnamed, mut shared) = (Vec::new(), 0);
    for unit in &units {
        for ty in unit.types.iter().filter(|ty| ty.at.len() > 1) {
            shared += 1;
            for field in misnamed_fields(ty) {
                if !is_kubernetes_name(ty) && !is_spelt_out(ty) {
                    misnamed.push(format!("{}: {field} is a {}", unit.group, ty.name));
                }
            }
        }
    }
    assert!(shared > 5000, "only {shared} types are shared");
    assert!(misnamed.is_empty(), "{}: {misnamed:#?}", misnamed.len());
}

#[test]
#[ignore = "needs the corpus"]
fn well_known_projects_read_well() {
    let check = |folder: &str, expected: &[(&str, &str)]| {
        let crds = crdsmith_testkit::projects().join(folder);
        assert_named(&records_of(&crds), expected);
    };
    check(
        "argoproj/argo-cd/v2.14.0/manifests/crds",
        &[(
            "v1alpha1/AppProject.spec.clusterResourceWhitelist[]",
            "GroupKind",
        )],
    );
    check(
        "cert-manager/cert-manager/v1.21.1/deploy/crds",
        &[
            ("v1/Certificate.spec.nameConstraints.permitted", "Permitted"),
            ("v1/ClusterIssuer.spec", "IssuerSpec"),
        ],
    );
    check(
        "cloudnative-pg/cloudnative-pg/v1.30.0/config/crd/bases",
        &[
            ("v1/Cluster.spec.superuserSecret", "SecretRef"),
            ("v1/Backup.spec.cluster", "ClusterRef"),
        ],
    );
    check(
        "prometheus-operator/prometheus-operator/v0.93.0/example/prometheus-operator-crd",
        &[
            (
                "v1/ServiceMonitor.spec.endpoints[].basicAuth.password",
                "KeySelector",
            ),
            (
                "v1/Prometheus.spec.remoteWrite[].writeRelabelConfigs[]",
                "RelabelConfig",
            ),
        ],
    );
}
