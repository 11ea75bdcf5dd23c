//! The index of projects is sound.

use std::collections::HashSet;

use crdsmith_sources::{Error, Index};

use crate::support::Workspace;

#[test]
fn each_name_and_each_kind_has_one_meaning() -> Result<(), Error> {
    let index = Index::load()?;
    assert!(index.projects.is_sorted_by_key(|entry| &entry.name));
    let (mut names, mut groups, mut kinds) = (HashSet::new(), HashSet::new(), HashSet::new());
    for entry in &index.projects {
        for name in entry.aliases.iter().chain([&entry.name]) {
            assert!(names.insert(name), "{name}");
        }
        for group in &entry.groups {
            assert!(groups.insert(group), "{group}");
        }
        for (group, own) in &entry.kinds {
            for kind in own {
                assert!(kinds.insert((group, kind)), "{kind} in {group}");
            }
        }
        assert!(entry.groups.len() + entry.kinds.len() > 0, "{}", entry.name);
    }
    for (group, _) in kinds {
        assert!(!groups.contains(group), "{group} is shared");
    }
    for family in &index.families {
        for name in family.aliases.iter().chain([&family.name]) {
            assert!(names.insert(name), "{name}");
        }
        assert_eq!(index.named(&family.name)?.len(), family.projects.len());
    }
    Ok(())
}

#[test]
fn a_shared_group_is_divided_by_kind() -> Result<(), Error> {
    let index = Index::load()?;
    for (group, kind, expected) in [
        ("argoproj.io", "Application", Some("argo-cd")),
        ("argoproj.io", "Workflow", Some("argo-workflows")),
        ("argoproj.io", "ArgoCD", None),
        ("keda.sh", "AnyKind", Some("keda")),
        ("http.keda.sh", "HTTPScaledObject", None),
    ] {
        let owner = index.owner(group, kind).map(|entry| entry.name.as_str());
        assert_eq!(owner, expected);
    }
    Ok(())
}

/// With a version, a source is checked and written before its repository is asked for anything.
#[test]
fn each_source_can_be_written_to_sources_yaml_and_read_again() -> Result<(), Error> {
    let workspace = Workspace::new();
    for entry in Index::load()?.projects {
        let mut project = workspace.open()?;
        let added = project.add_named(&entry.name, Some("v1.0.0"), true, &workspace.downloader());
        let message = added.unwrap_err().to_string();
        assert!(message.contains("mirror"), "{}: {message}", entry.name);
    }
    Ok(())
}
