//! A program on the API of every crate. What needs a cluster or a build script is only compiled.

use std::error::Error;
use std::time::Duration;

use crdsmith_flux::helm::v2::{HelmRelease, helm_release};
use crdsmith_flux::source::v1::helm_repository;
use crdsmith_gateway_api::v1::*;
use crdsmith_kubernetes::apps::v1::deployment;
use crdsmith_kubernetes::core::v1::{config_map, refs, secret, service, service_port};
use crdsmith_recipes::helm::{self, HelmInstallSpec};
use crdsmith_recipes::valkey::{self, ValkeyClusterSpec};
use crdsmith_recipes::workload::{Port, Probe, Volume, Workload};
use crdsmith_runtime::deploy::{Action, Blocker, FieldValue, MemberRole, Phase, Progress, Retention};
use crdsmith_runtime::prelude::*;
use crdsmith_runtime::{Cause, Deployer, ErrorKind, Evaluator, Outcome, ReadyCheck, Rules, State, Unset, Validator};
use crdsmith_runtime::{Verdict, cel, is_ready, is_ready_by, kro};
use crdsmith_schema::{FieldPath, Source, Type, diff};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

type Fallible = Result<(), Box<dyn Error>>;

const KETTLES: &str = include_str!("crd-sources/kettles/kettles.yaml");

#[derive(kube::CustomResource, JsonSchema, Referable, Serialize, Deserialize, Clone, Debug)]
#[kube(group = "example.com", version = "v1", kind = "Site", namespaced, status = "SiteStatus")]
struct SiteSpec {
    port: u16,
    banner: Option<String>,
    pages: Vec<String>,
}

#[derive(JsonSchema, Referable, Serialize, Deserialize, Clone, Debug)]
struct SiteStatus {
    address: String,
}

fn site() -> Composition<Site> {
    Composition::<Site>::new(|graph, site| {
        let (spec, is_secure) = (site.spec(), site.spec().port().eq(443));
        let web = graph.add(service(site.name()).ports([service_port(spec.port() + 1)])).id("web");
        graph.add(config_map(site.name()).data([("banner", spec.banner().value())])).when(spec.banner().is_set());
        graph.add_each(spec.pages(), |page| {
            let title = cel::<String>("page.upperAscii()", [("page", page.untyped())]);
            config_map(page).data(map! {"title" => title, "scheme" => is_secure.then_else("https", Unset)})
        });
        SiteStatus::factory().address(text!("{}:{}", web.spec().cluster_ip(), spec.port()))
    })
}

fn spec() -> SiteSpec {
    SiteSpec { port: 80, banner: None, pages: vec!["home".into()] }
}

#[test]
fn schemas_and_validation() -> Fallible {
    let source = Source::new("kettles.yaml", KETTLES)?;
    let document = source.documents().next().unwrap()?;
    assert_eq!(document.locate(&"spec.group".parse::<FieldPath>()?).line, 5);
    let kinds = source.kinds()?;
    let (kind, version) = (&kinds[0], kinds[0].version("v1").unwrap());
    assert_eq!((kind.api_version(version).as_str(), version.schema.value_type), ("example.com/v1", Some(Type::Object)));
    assert!(kind.to_crd().is_some() && diff(&kinds, &[])[0].is_breaking());

    let validator: Validator = kinds.iter().cloned().collect();
    let kettle = |litres| json!({"apiVersion": "example.com/v1", "kind": "Kettle", "metadata": {"name": "a"}, "spec": {"litres": litres}});
    let report = validator.validate(&kettle(9));
    let error = &report.errors()[0];
    assert_eq!(
        (error.cause(), error.path().to_string().as_str(), error.message()),
        (Cause::Rule, "spec", "is too large")
    );
    assert_eq!(validator.validate_update(&kettle(9), &kettle(9)).outcome(), Outcome::Valid);

    let rules = Rules::new("example.com/v1", "Kettle", "spec.litres > 1.0").failed("false").in_progress("false");
    rules.check(kind, version)?;
    let evaluator = Evaluator::from_rules(&rules)?.and(Evaluator::exists()).with_timeout(Duration::from_secs(9));
    assert!(evaluator.evaluate(&kettle(2)).is_ready());
    assert_eq!(evaluator.evaluate_after(&kettle(1), Duration::from_secs(10)).state, State::Failed);
    assert!(Evaluator::for_kind(kind, version).to_cel("kettle", Some((kind, version)))?.contains("kettle"));
    Ok(())
}

#[test]
fn expressions() -> Fallible {
    use crdsmith_cel::{Binding, Budget, Dialect, Program};

    let (program, list) = (Program::compile("self.sum()", Dialect::Kubernetes, &["self"])?, json!([1, 2]));
    assert_eq!(program.evaluate(|_| Some(Binding::json(&list)), &mut Budget::default())?, 3);
    Ok(())
}

#[test]
fn graphs() -> Fallible {
    let mut graph = Graph::new("shop");
    let edge = graph.add(gateway("edge", "traefik", [listener("http", 8000, "HTTP")])).scope("shared").persistent(true);
    let rule = http_route_rule().backend_refs([http_backend_ref("web").port(80)]);
    graph.add(http_route("web").parent_refs([parent_reference(edge.name())]).rules([rule])).no_wait();
    let charts = graph.add(helm_repository("charts", "https://example.com")).create_only();
    let release =
        graph.add(helm_release("cache", "5m").values(template!({"ip": edge.status().addresses().at(0).value()})));
    release.after(&charts).ready_when(HelmRelease::evaluator().with_test_success()).recreate_if_immutable();
    release.also_ready_when(release.status().history().len().ge(1));
    release.also_ready_when(ReadyCheck::from_verdict_fn(|_: &HelmRelease| Verdict::new(State::Ready, "Fine", "")));
    graph.add(crdsmith_valkey::v1::valkey("cache").nodes(3));
    let theirs = graph.external::<refs::Secret>("theirs").in_namespace("vault");
    let password = crdsmith_runtime::secret::from_cluster(&theirs, "password");
    graph.add(
        secret("login").string_data([("password", password), ("user", crdsmith_runtime::secret::from_env("USER"))]),
    );
    let step = graph.step("count", edge.name(), |name| async move { Ok::<_, std::io::Error>(name.to_string().len()) });
    graph.add_yaml("{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}")?[0].after(&step);
    graph.overlay(&Overlay::all().kind("ConfigMap").single().merge("metadata.labels", template!({"team": "web"})))?;
    assert_eq!(graph.validate()?.outcome(), Outcome::Unchecked);
    assert_eq!(graph.to_yaml().unwrap_err().kind(), ErrorKind::Definition);
    assert_eq!(deployment("web", Unset, Unset).validate().unwrap_err().kind(), ErrorKind::Invalid);
    Ok(())
}

#[test]
fn compositions_and_recipes() -> Fallible {
    let labelled = site().with_overlay(Overlay::all().id("web").set("metadata.labels.tier", "front"));
    assert!(labelled.instance("blue", spec())?.to_yaml()?.contains("title: HOME"));
    let definition = kro::Definition::from_yaml(&site().to_kro()?.to_yaml()?)?;
    assert_eq!(definition.crd()["spec"]["names"]["kind"], "Site");
    assert!(kro::validate(definition.resource_graph_definition(), &Validator::default()).errors().is_empty());
    definition.instance("blue", &json!(Site::new("blue", spec())))?;

    let mut graph = Graph::new("shop");
    let operator = graph.singleton(&valkey::operator(), "operator", Default::default());
    let cache = graph.nest(&valkey::cluster(), "cache", ValkeyClusterSpec::factory().shards(1)).after(&operator);
    graph.nest(&helm::chart(), "chart", HelmInstallSpec::new("https://example.com", "chart")).id("chart");
    let web = Workload::new("web", "pages:1").replicas(2).port(Port::tcp("http", 8080).published(80));
    let web =
        web.health(Probe::http("/", 8080).interval_seconds(5)).volume(Volume::new("data", "/data", "1Gi").disposable());
    let web = web.env("CACHE", cache.status().host()).file("/etc/a.conf", "a").ingress("example.com", "traefik");
    assert!(web.add_to(&mut graph).service().is_some());
    graph.validate()?;
    Ok(())
}

#[expect(dead_code, reason = "only compiled")]
async fn deploying(client: kube::Client, graph: Graph) -> Fallible {
    let releases = kube::Api::<HelmRelease>::default_namespaced(client.clone());
    kube::runtime::wait::await_condition(releases.clone(), "cache", is_ready()).await?;
    kube::runtime::wait::await_condition(releases, "cache", is_ready_by(Evaluator::exists())).await?;

    let deployer =
        Deployer::new(client).namespace("shop").timeout(Duration::MAX).grace_period(Duration::ZERO).concurrency(4);
    let deployer =
        deployer.wait(true).adopt(true).force_conflicts(true).rollback(true).allow_empty(true).normal_events(true);
    let deployer = deployer.scopes(["a"]).only_scopes(["a"]).confirm(["pvc/data"]).validator(Validator::default());
    let mut deployer =
        deployer.ready_when("example.com", "Kettle", Evaluator::exists()).cancel_on(std::future::pending());
    if let Some(event) = deployer.events().recv().await
        && let Progress::Waiting { message, .. } | Progress::Failed { message, .. } = event.progress
    {
        println!("{} {}: {message}", event.instance, event.subject);
    }
    let plan = deployer.plan(&graph).await?;
    let change = &plan.changes[0];
    assert!(
        plan.has_changes() && !plan.is_refused() && change.action == Action::Update && change.interruption.is_none()
    );
    assert!(change.fields[0].after == FieldValue::Secret && change.object.namespace.is_some());
    match deployer.apply(&graph).await {
        Ok(applied) => assert!(applied.objects[0].verdict.is_some() && applied.warnings.is_empty()),
        Err(error) => assert!(error.applied().is_some() || error.report().is_some()),
    }
    assert!(
        deployer.status("shop").await?.is_ready() && deployer.members("shop").await?[0].role == MemberRole::Managed
    );
    assert!(deployer.list().await?[0].phase == Phase::Applied && deployer.list_everywhere().await?.len() > 1);
    let deletion = deployer.delete("shop").await?;
    assert!(
        deletion.retained[0].reason == Retention::Persistent && deletion.remaining[0].blocker == Blocker::Finalizers
    );
    assert!(deletion.retry_is_safe() && deletion.into_result()?.is_complete());

    for sites in [deployer.directly(&site()), deployer.through_kro(&site())] {
        let address: String = sites.deploy("blue", spec()).await?.address;
        assert_eq!(sites.status("blue").await?.status.map(|status| status.address), Some(address));
        assert_eq!(sites.health().await?.count(State::Ready), sites.list().await?.len());
        sites.delete_all().await?.into_result()?;
        sites.delete_definition().await?;
    }
    Ok(())
}

#[expect(dead_code, reason = "only compiled")]
fn build_script() -> Result<(), crdsmith_codegen::Error> {
    crdsmith_codegen::Config::new()
        .input("crds")
        .include("v1/Kettle")
        .exclude("Cup")
        .module("example.com", "example")
        .rename("Kettle.spec.alarms[]", "Timer")
        .extern_type("Kettle.spec.address", "::std::net::IpAddr")
        .derive("Kettle.spec.secretRef", "Eq")
        .attribute("Kettle.spec", "#[must_use]")
        .known_values("Kettle.spec.plug", ["C", "G"])
        .readiness(crdsmith_codegen::Rules::new("example.com/v1", "Kettle", "true"))
        .without(crdsmith_codegen::Part::Docs)
        .upstream_text(false)
        .rerun_if_changed(false)
        .compile()
}
