//! Compares the recording with a real server. With `CRDSMITH_RECORD` set, it records that server's
//! release instead.

use crdsmith_schema::json::{items, text};
use crdsmith_schema::{Kind, KubernetesVersion, Source};
use crdsmith_testkit::{ControlPlane, Rest};

use crate::rows::{self, Rows};

#[test]
#[ignore = "needs a control plane"]
fn the_recording_of_the_servers_release_is_current() {
    let plane = ControlPlane::start();
    let rest = plane.admin().rest();
    let version = rest.get("/version").unwrap();
    let release = text(&version["gitVersion"]).parse().unwrap();
    let kinds = served_kinds(&plane, &rest);
    let served = rows::of_kinds(&kinds);
    compare("kinds", release, &served);
    compare("types", release, &rows::of_types(&kinds));
    drop(plane);

    let mut optional = all_kinds();
    optional.retain(|key, _| !served.contains_key(key));
    compare("optional", release, &optional);
}

/// The names of the kinds of a server that has everything turned on.
fn all_kinds() -> Rows {
    let plane = ControlPlane::start_with_flags(&[
        "--runtime-config=api/all=true",
        "--feature-gates=AllAlpha=true,AllBeta=true",
    ]);
    let rest = plane.admin().rest();
    let mut rows = Rows::new();
    for path in group_versions(&rest) {
        let discovery = rest.get(&path).unwrap();
        let api_version = text(&discovery["groupVersion"]);
        for resource in items(&discovery["resources"]) {
            if !text(&resource["name"]).contains('/') {
                let key = format!("{api_version} {}", text(&resource["kind"]));
                rows.insert(key, "{}".to_owned());
            }
        }
    }
    rows
}

fn compare(file: &str, release: KubernetesVersion, live: &Rows) {
    if std::env::var_os("CRDSMITH_RECORD").is_some() {
        rows::write(file, release, live);
    }
    let recorded = rows::read(file, release);
    let mut differing: Vec<&String> = live.keys().chain(recorded.keys()).collect();
    differing.retain(|key| live.get(*key) != recorded.get(*key));
    assert!(
        differing.is_empty(),
        "run scripts/record-kubernetes, as {file} of {release} differ: {differing:#?}"
    );
}

/// The paths of the group versions in discovery, such as `/apis/apps/v1`.
fn group_versions(rest: &Rest) -> Vec<String> {
    let mut paths = vec!["/api/v1".to_owned()];
    for group in items(&rest.get("/apis").unwrap()["groups"]) {
        for version in items(&group["versions"]) {
            paths.push(format!("/apis/{}", text(&version["groupVersion"])));
        }
    }
    paths
}

fn served_kinds(plane: &ControlPlane, rest: &Rest) -> Vec<Kind> {
    let mut kinds = Vec::new();
    for path in group_versions(rest) {
        let discovery = rest.get(&path).unwrap();
        let document = rest.get(&format!("/openapi/v3{path}")).unwrap();
        let source = Source::new(&path, document.to_string()).unwrap();
        for mut kind in source.kinds().unwrap() {
            kind.strip_text();
            let mut resources = items(&discovery["resources"]).iter();
            let resource = resources.find(|one| one["name"] == *kind.plural).unwrap();
            let short_names = items(&resource["shortNames"]).iter();
            kind.short_names = short_names.map(|name| text(name).to_owned()).collect();
            let warning = deprecation(plane, &path, &kind);
            kind.versions[0].deprecated = warning.is_some();
            kind.versions[0].deprecation_warning = warning;
            kinds.push(kind);
        }
    }
    kinds
}

/// The server warns of a deprecated kind even when the object that is asked for does not exist.
fn deprecation(plane: &ControlPlane, path: &str, kind: &Kind) -> Option<String> {
    let scope = if kind.namespaced {
        "/namespaces/default"
    } else {
        ""
    };
    let url = format!("{path}{scope}/{}/absent", kind.plural);
    let output = plane.kubectl().args(["get", "--raw", &url]).output();
    let printed = String::from_utf8(output.unwrap().stderr).unwrap();
    let warning = printed.lines().find(|line| line.contains(" is deprecated"));
    warning.map(str::to_owned)
}
