//! The index against real projects: repositories that are built from their releases, and the
//! groups of their CRDs.

use std::fs;

use crdsmith_sources::Index;
use crdsmith_testkit::{GitRepository, crd_catalog};

use crate::support::World;

/// `OWNER/REPOSITORY`.
fn repository(index: &Index, name: &str) -> String {
    let git = index.named(name).unwrap()[0].source.git.as_ref().unwrap();
    git.url.replace("https://github.com/", "")
}

fn publish(world: &World, index: &Index, name: &str) {
    GitRepository::of_project(&world.path("mirror"), &repository(index, name));
}

#[test]
#[ignore = "needs the corpora"]
fn the_index_has_the_groups_that_the_catalog_of_crds_has_for_a_repository() {
    // These are other projects' CRDs, which the entry's paths leave out.
    let foreign = [
        ("calico", "policy.networking.k8s.io"),
        ("gateway-api", "gateway.networking.x-k8s.io"),
        ("gateway-api-experimental", "gateway.networking.k8s.io"),
        ("karpenter-aws", "karpenter.sh"),
    ];
    let index = Index::load().unwrap();
    let mut compared = 0;
    for entry in &index.projects {
        let folder = crd_catalog().join(repository(&index, &entry.name));
        for group in fs::read_dir(folder).into_iter().flatten() {
            let group = group.unwrap().file_name().into_string().unwrap();
            let is_listed = entry.groups.contains(&group) || entry.kinds.contains_key(&group);
            let is_foreign = foreign.contains(&(&entry.name, &group));
            assert!(is_listed || is_foreign, "{}: {group}", entry.name);
            compared += 1;
        }
    }
    assert!(compared > 50, "{compared}");
}

/// helm comes with the control plane.
mod cluster {
    use std::collections::BTreeSet;
    use std::fs;

    use crdsmith_sources::Index;

    use super::publish;
    use crate::support::{SOURCES, World, assert_holds};

    /// Each project, with its releases from the oldest and the number of kinds that each has.
    const RELEASES: &[(&str, &[(&str, usize)])] = &[
        ("argo-cd", &[("v2.14.0", 3), ("v3.5.1", 3)]),
        ("cert-manager", &[("v1.17.0", 6), ("v1.21.1", 6)]),
        ("cloudnative-pg", &[("v1.26.0", 9), ("v1.30.0", 11)]),
        ("external-secrets", &[("v0.16.2", 20), ("v2.9.0", 25)]),
        ("istio", &[("1.30.3", 15)]),
        ("linkerd", &[("edge-26.8.3", 10)]),
        ("prometheus-operator", &[("v0.82.0", 10), ("v0.93.0", 10)]),
        ("traefik", &[("v41.3.0", 25)]),
    ];

    #[test]
    #[ignore = "needs the corpora and helm"]
    fn each_release_is_added_by_name_and_has_only_its_own_kinds() {
        let index = Index::load().unwrap();
        for (name, releases) in RELEASES {
            let world = World(World::new().0.with_helm());
            publish(&world, &index, name);
            for (number, (tag, count)) in releases.iter().enumerate() {
                let mut command = format!("add {name} -o json");
                if number + 1 < releases.len() {
                    command += &format!(" --version {tag}");
                }
                let mut kinds = BTreeSet::new();
                for line in world.run(&command).exits(0).json_lines() {
                    let [group, kind] = ["group", "kind"].map(|key| line[key].as_str().unwrap());
                    let owner = index.owner(group, kind).map(|entry| entry.name.as_str());
                    assert_eq!(owner, Some(*name), "{kind} in {group}");
                    kinds.insert(format!("{kind}.{group}"));
                }
                assert_eq!(kinds.len(), *count, "{name} {tag}: {kinds:?}");
                assert_holds(&world.read(SOURCES), &[tag]);
                fs::remove_dir_all(world.path("crd-sources")).unwrap();
            }
        }
    }
}
