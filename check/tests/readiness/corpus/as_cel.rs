//! The CEL form against the evaluators, and against kro's check of types.

use crdsmith_check::{Evaluator, ReadinessSource, Rules};
use crdsmith_schema::{Kind, Schema, Type};
use crdsmith_testkit::Project;
use fastrand::Rng;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::CATALOG;
use crate::cases::compare;
use crate::support::{CelForm, argo_cases, assert_kro_admits, contract_cases, kinds_in};

#[test]
#[ignore = "needs the corpora"]
fn inference_as_cel_is_never_laxer_and_mostly_agrees_even_with_no_schema() {
    let mut cases = argo_cases();
    // Live objects always have one, and the CEL form counts on it.
    for case in cases
        .iter_mut()
        .filter(|case| case["object"]["metadata"].get("generation").is_none())
    {
        case["object"]["metadata"]["generation"] = json!(1);
    }
    let ready = cases
        .iter()
        .filter(|case| Evaluator::default().evaluate(&case["object"]).is_ready())
        .count();
    let missed = compare(&cases, 12);
    assert!(
        missed.len() * 4 <= ready,
        "of {ready} ready cases CEL misses {missed:?}"
    );
}

#[test]
#[ignore = "needs the corpora and the upstream files"]
fn kro_admits_each_contract_for_the_pinned_schemas() {
    use Project::{GatewayApi, HelmController, Kro, Kubernetes, SourceController, Valkey};
    let mut kinds: Vec<Kind> = [
        GatewayApi,
        HelmController,
        SourceController,
        Valkey,
        Kro,
        Kubernetes,
    ]
    .iter()
    .flat_map(|project| kinds_in(&project.crds()))
    .collect();
    kinds.extend(kinds_in(
        &GatewayApi.pinned().join("config/crd/experimental"),
    ));
    let cases = contract_cases();
    let mut compared = 0;
    for (kind, version) in kinds
        .iter()
        .flat_map(|kind| kind.versions.iter().map(move |version| (kind, version)))
    {
        if !version.schema.properties.contains_key("metadata") {
            continue;
        }
        let evaluator = Evaluator::for_kind(kind, version);
        let exact = evaluator.to_cel("it", Some((kind, version))).unwrap();
        assert_kro_admits(&exact, kind, version);
        assert_kro_admits(&evaluator.to_cel("it", None).unwrap(), kind, version);
        let is_own = |case: &&Value| {
            case["object"]["kind"] == kind.name
                && case["object"]["apiVersion"] == kind.api_version(version)
        };
        for case in cases.iter().filter(is_own) {
            assert_eq!(
                CelForm::new(&exact).holds(&case["object"]),
                case["expect"] == "ready",
                "{}",
                case["id"]
            );
            compared += 1;
        }
        if kind.name == "Deployment" {
            let error = Rules::new("apps/v1", "Deployment", "status.readyReplica > 0")
                .check(kind, version)
                .unwrap_err();
            assert_eq!(error.remedy(), Some("did you mean `readyReplicas`?"));
        }
    }
    assert!(compared > 150, "{compared}");
}

#[test]
#[ignore = "needs the corpora"]
fn kro_admits_each_contract_for_the_catalog_and_it_is_never_laxer() {
    let mut checked = 0;
    for (kind, version) in CATALOG
        .iter()
        .flat_map(|kind| kind.versions.iter().map(move |version| (kind, version)))
    {
        let evaluator = Evaluator::for_kind(kind, version);
        if evaluator.source() != ReadinessSource::Contract {
            continue;
        }
        let expression = evaluator.to_cel("it", Some((kind, version))).unwrap();
        assert_kro_admits(&expression, kind, version);
        let Some(status) = version.schema.properties.get("status") else {
            continue;
        };
        let (form, mut rng) = (CelForm::new(&expression), Rng::with_seed(7));
        for _ in 0..40 {
            let object =
                json!({"metadata": {"generation": 2}, "status": hopeful(&mut rng, "", status, 0)});
            assert!(
                evaluator.evaluate(&object).is_ready() || !form.holds(&object),
                "{}: {object}",
                kind.name
            );
        }
        checked += 1;
    }
    assert!(checked > 80, "{checked}");
}

/// A value that fits the schema, with words that make readiness likely.
fn hopeful(rng: &mut Rng, name: &str, schema: &Schema, depth: usize) -> Value {
    let words: &[&str] = match name {
        "type" => &[
            "Ready",
            "Ready",
            "Available",
            "Synced",
            "Accepted",
            "DiskReady",
            "Degraded",
            "Progressing",
            "Other",
            "Upgraded",
            "ErrorFree",
        ],
        "status" if depth > 1 => &["True", "True", "True", "False", "Unknown", "Ready"],
        "reason" => &["", "", "Succeeded", "Failed", "NewReplicaSetAvailable"],
        _ => &[
            "",
            "Ready",
            "Ready",
            "Running",
            "Completed",
            "Created",
            "Failed",
            "Not ready",
            "Mauve",
            "true",
            "false",
        ],
    };
    match schema.value_type {
        _ if !schema.enum_values.is_empty() => rng.choice(&schema.enum_values).unwrap().clone(),
        Some(Type::Boolean) => (rng.u8(..4) > 0).into(),
        Some(Type::Integer | Type::Number) => [2, 2, 2, 2, 1, 0][rng.usize(..6)].into(),
        Some(Type::Array) => {
            let items =
                schema
                    .items
                    .iter()
                    .cycle()
                    .take(if depth < 4 { rng.usize(..3) } else { 0 });
            items
                .map(|items| hopeful(rng, name, items, depth + 1))
                .collect()
        }
        Some(Type::Object) => {
            let share = if depth == 0 { rng.u8(3..11) } else { 9 };
            let values = schema.map_values().map(|values| ("key", values));
            let fields = schema
                .properties
                .iter()
                .map(|(name, field)| (name.as_str(), field))
                .chain(values);
            let chosen: Vec<_> = fields
                .filter(|_| depth < 5 && rng.u8(..10) < share)
                .collect();
            chosen
                .into_iter()
                .map(|(name, field)| (name, hopeful(rng, name, field, depth + 1)))
                .collect()
        }
        _ => (*rng.choice(words).unwrap()).into(),
    }
}

#[test]
#[ignore = "needs the corpora"]
fn inference_as_cel_fits_the_catalog_and_is_never_laxer() {
    // `CRDSMITH_READINESS_STEP=1` takes every kind.
    let step = std::env::var("CRDSMITH_READINESS_STEP").map_or(12, |step| step.parse().unwrap());
    let counts = CATALOG.par_iter().step_by(step).map(|kind| {
        let (version, mut rng) = (&kind.versions[0], Rng::with_seed(7));
        let evaluator = Evaluator::for_kind(kind, version);
        let status = version.schema.properties.get("status");
        let (Some(status), ReadinessSource::Inference) = (status, evaluator.source()) else {
            return (0, 0);
        };
        let expression = evaluator
            .to_cel("it", Some((kind, version)))
            .unwrap_or_else(|error| panic!("{} {}: {error}", kind.group, kind.name));
        assert_kro_admits(&expression, kind, version);
        let (form, mut ready, mut agreed) = (CelForm::new(&expression), 0, 0);
        for _ in 0..40 {
            let object =
                json!({"metadata": {"generation": 2}, "status": hopeful(&mut rng, "", status, 0)});
            let (verdict, holds) = (evaluator.evaluate(&object), form.holds(&object));
            assert!(
                verdict.is_ready() || !holds,
                "{} {}: {verdict}, but CEL holds on {object}",
                kind.group,
                kind.name
            );
            ready += usize::from(verdict.is_ready());
            agreed += usize::from(holds);
        }
        (ready, agreed)
    });
    let (ready, agreed) = counts.reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
    eprintln!("CEL holds on {agreed} of {ready} ready objects");
    assert!(
        ready > 100 && agreed * 4 >= ready * 3,
        "{agreed} of {ready}"
    );
}
