//! Real projects, installed and upgraded unedited.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use crdsmith_testkit::projects;
use walkdir::WalkDir;

use crate::containers::generated;
use crate::install::{Install, Release, succeed};
use crate::objects::Objects;
use crate::{items, text};

/// The objects of a release on a cluster that has seen nothing else.
fn fresh(name: &'static str, release: &Release) -> Objects {
    let install = Install::start(name);
    install.deploy(release, &[]);
    install.objects()
}

/// The CRDs, which are persistent, and the namespace that holds the record of them.
fn crds_and_home(objects: &Objects) -> Vec<&str> {
    let is_retained = |name: &&str| {
        name.starts_with("CustomResourceDefinition/") || name.starts_with("Namespace/")
    };
    objects
        .keys()
        .map(String::as_str)
        .filter(is_retained)
        .collect()
}

fn assert_ca_bundles_are_filled(objects: &Objects, count: usize) {
    let webhooks = objects
        .values()
        .flat_map(|object| items(&object["webhooks"]));
    let bundles: Vec<&str> = webhooks
        .map(|webhook| text(&webhook["clientConfig"]["caBundle"]))
        .collect();
    assert_eq!(bundles, vec![generated(); count]);
}

/// Each CRD that changes takes a few lines of the plan, however large its schema is.
fn assert_crds_are_summed_up(plan: &str) {
    let crds: Vec<&str> = plan
        .split("~ update")
        .filter(|it| it.trim_start().starts_with("CustomResource"))
        .collect();
    assert!(!crds.is_empty(), "{plan}");
    for crd in crds {
        let details = crd.lines().skip(1).take_while(|line| line.starts_with(' '));
        assert!(details.count() <= 12, "{crd}");
    }
}

#[test]
#[ignore = "needs the corpora and the control plane"]
fn kube_prometheus_is_installed_and_upgraded() {
    let folder = projects().join("prometheus-operator/kube-prometheus");
    let [old, new] = ["v0.15.0", "v0.18.0"]
        .map(|version| Release::Manifests(folder.join(version).join("manifests")));
    let fresh = fresh("monitoring", &new);

    let install = Install::start("monitoring");
    install.deploy(&old, &[]);
    assert_crds_are_summed_up(&install.deploy(&new, &[]));
    install.assert_equals(&fresh);
    install.delete(&crds_and_home(&fresh), &[]);
}

fn ingress_nginx(version: &str) -> Release {
    let chart = format!("kubernetes/ingress-nginx/helm-chart-{version}/charts/ingress-nginx");
    Release::Chart(projects().join(chart), Vec::new())
}

static FRESH_INGRESS_NGINX: LazyLock<Objects> =
    LazyLock::new(|| fresh("ingress-nginx", &ingress_nginx("4.15.1")));

/// The chart's first hook makes it.
const ADMISSION_SECRET: &str = "Secret/ingress-nginx/ingress-nginx-admission";

#[test]
#[ignore = "needs the corpora and the control plane"]
fn ingress_nginx_is_installed_and_upgraded() {
    let install = Install::start("ingress-nginx");
    install.deploy(&ingress_nginx("4.11.0"), &[]);
    assert_ca_bundles_are_filled(&install.objects(), 1);

    install.deploy(&ingress_nginx("4.15.1"), &[]);
    assert_ca_bundles_are_filled(&install.objects(), 1);
    install.assert_equals(&FRESH_INGRESS_NGINX);
    install.delete(&["Namespace/ingress-nginx"], &[ADMISSION_SECRET]);
}

#[test]
#[ignore = "needs the corpora and the control plane"]
fn ingress_nginx_is_taken_over_from_helm() {
    let old = ingress_nginx("4.11.0");
    let install = Install::start("ingress-nginx");
    install.helm(&["install", "--create-namespace", "--wait"], Some(&old));
    let by_helm = install.objects();

    install.deploy(&old, &["--adopt"]);
    install.deploy(&ingress_nginx("4.15.1"), &[]);
    let upgraded = install.objects();
    assert_are_the_same_objects(&by_helm, &upgraded);

    install.helm(&["uninstall", "--wait"], None);
    assert_are_the_same_objects(&upgraded, &install.objects());
    install.crdsmith(&["plan", "--check"], Some(&ingress_nginx("4.15.1")));

    install.assert_equals_in_namespace_of(&by_helm, &FRESH_INGRESS_NGINX);
    install.delete(&[], &["Namespace/ingress-nginx", ADMISSION_SECRET]);
}

/// Nothing that had been deployed was deleted, or deleted and made again.
fn assert_are_the_same_objects(before: &Objects, after: &Objects) {
    for (name, object) in before {
        let is_owned = object["metadata"]["ownerReferences"].is_array();
        if !is_owned && object["type"] != "helm.sh/release.v1" {
            assert_eq!(
                after.get(name).map(|it| &it["metadata"]["uid"]),
                Some(&object["metadata"]["uid"]),
                "{name}"
            );
        }
    }
}

#[test]
#[ignore = "needs the corpora and the control plane"]
fn podinfo_is_installed_and_upgraded_to_its_production_values() {
    let chart = projects().join("stefanprodan/podinfo/6.14.1/charts/podinfo");
    let values = format!("--values={}", chart.join("values-prod.yaml").display());
    // The autoscaler has no metrics here, so it takes a minimum to make it act.
    let production = Release::Chart(
        chart.clone(),
        vec![values, "--set=replicaCount=2".to_owned()],
    );
    let plain = Release::Chart(chart, Vec::new());
    let scaled_up = |install: &Install| {
        install.kubectl(&[
            "wait",
            "deployment/podinfo",
            "--for=jsonpath={.spec.replicas}=2",
            "--timeout=2m",
        ]);
        install.objects()
    };
    let fresh = Install::start("podinfo");
    fresh.deploy(&production, &[]);
    let fresh_production = scaled_up(&fresh);
    fresh.delete(&[], &[]);
    drop(fresh);

    let install = Install::start("podinfo");
    install.deploy(&plain, &[]);
    let fresh_plain = install.objects();
    install.deploy(&production, &[]);
    scaled_up(&install);
    install.crdsmith(&["plan", "--check"], Some(&production));
    install.assert_equals(&fresh_production);

    // On the way back the autoscaler and the cache are pruned, and the chart sets the replicas
    // again.
    install.deploy(&plain, &[]);
    install.assert_equals(&fresh_plain);
    install.delete(&[], &[]);
}

/// The corpus holds the chart's sources, so this packs them as a release of cert-manager does.
fn cert_manager(install: &Install, version: &str, folder: &Path) -> Release {
    let sources = projects()
        .join("cert-manager/cert-manager")
        .join(version)
        .join("deploy");
    let chart = folder.join(version);
    copy(&sources.join("charts/cert-manager"), &chart);
    if chart.join("Chart.template.yaml").exists() {
        fs::rename(chart.join("Chart.template.yaml"), chart.join("Chart.yaml")).unwrap();
        copy(&sources.join("crds"), &chart.join("templates"));
    }
    let versions = ["--version", version, "--app-version", version];
    succeed(
        install
            .plane
            .helm()
            .arg("package")
            .arg(&chart)
            .args(versions)
            .current_dir(folder),
    );
    let package = folder.join(format!("cert-manager-{version}.tgz"));
    Release::Chart(package, vec!["--set=crds.enabled=true".to_owned()])
}

fn copy(from: &Path, to: &Path) {
    for entry in WalkDir::new(from)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
    {
        let target = to.join(entry.path().strip_prefix(from).unwrap());
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::copy(entry.path(), target).unwrap();
    }
}

#[test]
#[ignore = "needs the corpora and the control plane"]
fn cert_manager_is_installed_and_upgraded() {
    let install = Install::start("cert-manager");
    let folder = tempfile::tempdir().unwrap();
    let [old, new] =
        ["v1.17.0", "v1.21.1"].map(|version| cert_manager(&install, version, folder.path()));
    let fresh = fresh("cert-manager", &new);

    install.deploy(&old, &[]);
    assert_ca_bundles_are_filled(&install.objects(), 2);
    assert_crds_are_summed_up(&install.deploy(&new, &[]));
    install.assert_equals(&fresh);
    install.delete(&crds_and_home(&fresh), &[]);
}

#[test]
#[ignore = "needs the corpora and the control plane"]
fn argo_cd_is_taken_over_from_kubectl() {
    let file = |version: &str| {
        projects()
            .join("argoproj/argo-cd")
            .join(version)
            .join("manifests/install.yaml")
    };
    let [old, new] = ["v2.14.0", "v3.5.1"].map(|version| Release::Manifests(file(version)));
    let fresh = fresh("argocd", &new);

    let install = Install::start("argocd");
    install.kubectl(&["create", "namespace", "argocd"]);
    install.kubectl(&["apply", "-f", file("v2.14.0").to_str().unwrap()]);
    install.kubectl(&[
        "wait",
        "deployments",
        "--all",
        "--for=condition=Available",
        "--timeout=2m",
    ]);
    let by_kubectl = install.objects();

    install.deploy(&old, &["--adopt"]);
    install.deploy(&new, &[]);
    let upgraded = install.objects();
    assert_are_the_same_objects(&by_kubectl, &upgraded);
    let key = |objects: &Objects| {
        objects["Secret/argocd/argocd-secret"]["data"]["server.secretkey"].clone()
    };
    assert!(key(&by_kubectl).is_string());
    assert_eq!(
        key(&upgraded),
        key(&by_kubectl),
        "a new key would end every session"
    );

    install.assert_equals_in_namespace_of(&by_kubectl, &fresh);
    let crds: Vec<&str> = crds_and_home(&fresh)
        .into_iter()
        .filter(|name| *name != "Namespace/argocd")
        .collect();
    install.delete(&crds, &["Namespace/argocd", "Secret/argocd/argocd-redis"]);
}
