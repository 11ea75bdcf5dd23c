//! The contracts as CEL.

use crdsmith_schema::Type;

use super::term::{FALSE, TRUE, Term, list, quote};
use super::{Conditions, Field, gateway, is_false, is_fresh, is_fresh_and_true, is_true};
use crate::readiness::contracts::built_in::{
    DAEMON_SET_COUNTS, DEPLOYMENT_COUNTS, REPLICA_SET_COUNTS, STATEFUL_SET_COUNTS, STUCK,
};
use crate::readiness::contracts::configuration::ISTIO_CONDITIONS;
use crate::readiness::contracts::{Contract, flux, kro};

pub(super) fn ready(contract: Contract, object: &Field<'_>, controller: Option<&str>) -> Term {
    let (spec, status) = (object.at("spec"), object.at("status"));
    let conditions = Conditions::of(&status);
    let observed =
        || status.at("observedGeneration").is_set() & status.at("observedGeneration").is_current();
    let replicas = spec.at("replicas").or(Type::Integer, "1");
    let counts = |names: &[&str], operator: &str, wanted: &str| {
        Term::all(names.iter().map(|name| {
            Term::comparison(format!("{} {operator} {wanted}", status.at(name).count()))
        }))
    };
    let on_delete = || spec.at("updateStrategy.type").is("OnDelete");
    let has_address = || !status.at("loadBalancer.ingress").is_empty();
    let own_steps = match contract {
        Contract::HelmRelease => helm_release(&status),
        Contract::HelmRepository | Contract::Flux => flux_ready(&status),
        Contract::ArtifactGenerator => artifact_generator(object),
        Contract::ExternalArtifact => {
            status.at("artifact").is_set()
                & (conditions.0.is_empty() | flux_ready(&status.uncertain()))
        }
        // The older releases of these kinds have no status, or another one.
        Contract::PrometheusConfig => prometheus_config(&status.uncertain()),
        Contract::IstioConfig => istio_config(&status.uncertain()),
        Contract::VictoriaMetricsConfig => victoria_metrics_config(&status.uncertain()),
        Contract::Valkey => status.at("ready").is_flag(true),
        Contract::GatewayClass => gateway::class(&status),
        Contract::Gateway => gateway::gateway(object),
        Contract::Route => gateway::route(object, controller),
        Contract::Policy => gateway::policy(object, controller),
        Contract::ResourceGraphDefinition => {
            conditions.require("Ready", is_fresh_and_true)
                & !conditions.any(|c| is_false(c) & is_fresh(c))
        }
        Contract::KroInstance => kro_instance(object),
        Contract::Deployment => {
            observed()
                & counts(&DEPLOYMENT_COUNTS, "==", &replicas)
                & conditions.require("Available", is_true)
                & conditions.if_listed(&["Progressing"], |c| {
                    c.at("reason").is("NewReplicaSetAvailable")
                })
        }
        Contract::StatefulSet => {
            let to_update = format!(
                "{replicas} - {}",
                spec.at("updateStrategy.rollingUpdate.partition").count()
            );
            let updated = on_delete() | counts(&["updatedReplicas"], ">=", &to_update);
            observed() & counts(&STATEFUL_SET_COUNTS, "==", &replicas) & updated
        }
        Contract::DaemonSet => {
            let wanted = status.at("desiredNumberScheduled").count();
            let updated = on_delete() | counts(&["updatedNumberScheduled"], ">=", &wanted);
            observed() & counts(&DAEMON_SET_COUNTS, ">=", &wanted) & updated
        }
        Contract::ReplicaSet => {
            observed()
                & counts(&REPLICA_SET_COUNTS, "==", &replicas)
                & conditions.never_true(&["ReplicaFailure"])
        }
        Contract::Job => {
            conditions.require("Complete", is_true)
                & conditions.never_true(&["Failed", "FailureTarget"])
        }
        Contract::Pod => {
            let starts = |list| {
                status.at(list).all("s", |container| {
                    !container.at("state.waiting.reason").is_one_of(STUCK)
                })
            };
            let serves = status.at("phase").is("Running") & conditions.require("Ready", is_true);
            starts("initContainerStatuses")
                & starts("containerStatuses")
                & (status.at("phase").is("Succeeded") | serves)
        }
        Contract::PersistentVolumeClaim => status.at("phase").is("Bound"),
        Contract::Service => !spec.at("type").is("LoadBalancer") | has_address(),
        Contract::Ingress => has_address(),
        Contract::PodDisruptionBudget => {
            observed()
                & conditions.if_listed(&["DisruptionAllowed"], |c| {
                    !(is_false(c) & c.at("reason").is("SyncFailed"))
                })
        }
        Contract::Namespace => status.at("phase").is("Active"),
        Contract::CustomResourceDefinition => {
            conditions.require("Established", is_true)
                & conditions.if_listed(&["NamesAccepted"], |c| !is_false(c))
        }
        Contract::ApiService => conditions.require("Available", is_fresh_and_true),
        Contract::PersistentVolume => status.at("phase").is_one_of(["Available", "Bound"]),
        Contract::Node => conditions.require("Ready", is_fresh_and_true),
        Contract::Status => FALSE,
        Contract::CronJob | Contract::FluxNotification | Contract::Present => TRUE,
    };
    // An ExternalArtifact honours a switch that its schema does not have.
    let holder = if contract == Contract::ExternalArtifact {
        object.uncertain()
    } else {
        object.clone()
    };
    let ready = contract
        .switch()
        .map_or(TRUE, |path| !holder.at(path).is_flag(true))
        & own_steps;
    if contract == Contract::HelmRepository {
        spec.at("type").is("oci") | ready
    } else {
        ready
    }
}

fn flux_ready(status: &Field<'_>) -> Term {
    let (conditions, observed) = (Conditions::of(status), status.at("observedGeneration"));
    observed.is_current()
        & conditions.require("Ready", |c| {
            is_fresh_and_true(c) & (observed.is_set() | c.at("observedGeneration").is_set())
        })
        & conditions.never_true(&["Reconciling", "Stalled"])
}

fn artifact_generator(object: &Field<'_>) -> Term {
    let switch = object
        .metadata("annotations")
        .index(&quote(flux::GENERATOR_SWITCH))
        .text();
    // Its status has no `observedGeneration`.
    Term::comparison(format!("{switch}.lowerAscii() != \"disabled\""))
        & flux_ready(&object.at("status").uncertain())
}

/// Stricter than the contract: no served version has the legacy `status.phase`.
fn helm_release(status: &Field<'_>) -> Term {
    let attempted = status.at("lastAttemptedRevision");
    let released_is =
        |text: &str| Term::comparison(format!("{} == {text}", released_version(status)));
    let is_released = released_is("\"\"") | released_is(&attempted.text());
    flux_ready(status)
        & (attempted.is("") | is_released)
        & Conditions::of(status).if_listed(&["Released"], is_true)
}

fn released_version(status: &Field<'_>) -> String {
    let (latest, legacy) = (
        latest_release(status).at("chartVersion").text(),
        status.uncertain().at("lastAppliedRevision"),
    );
    match legacy.may_be(Type::String) {
        true => format!("({latest} != \"\" ? {latest} : {})", legacy.text()),
        false => latest,
    }
}

fn latest_release<'a>(status: &Field<'a>) -> Field<'a> {
    status.at("history").index("0")
}

pub(super) fn helm_revision(object: &Field<'_>, revision: u32) -> Term {
    let version = latest_release(&object.at("status")).at("version");
    version.is_set() & Term::comparison(format!("{} == {revision}", version.count()))
}

pub(super) fn chart_version(object: &Field<'_>, version: &str) -> Term {
    let released = released_version(&object.at("status"));
    let compared = if version.contains('+') {
        released
    } else {
        format!("{released}.split(\"+\")[0]")
    };
    Term::Constant(!version.is_empty())
        & Term::comparison(format!("{compared} == {}", quote(version)))
}

fn prometheus_config(status: &Field<'_>) -> Term {
    status.at("bindings").all("b", |binding| {
        Conditions::of(binding).never_false(&["Accepted"])
    })
}

fn istio_config(status: &Field<'_>) -> Term {
    let has_error = status
        .at("validationMessages")
        .any("m", |finding| finding.at("level").is("ERROR"));
    Conditions::of(status).never_false(&ISTIO_CONDITIONS)
        & !(has_error & status.at("observedGeneration").is_current())
}

fn victoria_metrics_config(status: &Field<'_>) -> Term {
    !(status.at("updateStatus").is("failed") & status.at("observedGeneration").is_current())
}

fn kro_instance(object: &Field<'_>) -> Term {
    let switch = object
        .metadata("annotations")
        .index(&quote(kro::SWITCH))
        .text();
    let (state, conditions) = (
        object.at("status.state"),
        Conditions::of(&object.at("status")),
    );
    let is_active = state.is("ACTIVE") & (conditions.0.is_empty() | conditions.any(is_fresh));
    !Term::comparison(format!(
        "{switch}.lowerAscii() in {}",
        list(kro::SWITCHED_OFF)
    )) & !state.is_one_of(["ERROR", "FAILED", "DELETING"])
        & conditions.if_listed(&["Ready"], is_fresh_and_true)
        & (conditions.lists("Ready") | is_active)
}
