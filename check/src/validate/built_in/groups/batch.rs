//! Jobs and CronJobs.

use crdsmith_cel::Format;
use crdsmith_schema_model::KubernetesVersion;
use serde_json::Value;

use super::meta::{selector_matches_template, unmet};
use crate::validate::Cause;
use crate::validate::built_in::edit::{copy, fill, fill_from, items_mut, mapping};
use crate::validate::built_in::field::Field;
use crate::validate::built_in::rule::Rule::{Check, Default, Keep, Update};
use crate::validate::built_in::rule::Rules;

#[rustfmt::skip]
pub(super) const RULES: Rules = &[
    ("batch.v1.CronJob", &[Check(cron_job_name), Check(zone_is_not_in_schedule)]),
    ("batch.v1.Job", &[
        Keep(keep_generated_selector), Default(default_job), Check(job_selector), Check(job_name), Update(job_update),
    ]),
    ("batch.v1.JobSpec", &[
        Check(pods_end), Check(indexed), Check(failure_policy), Check(failure_policy_containers), Check(success_policy),
    ]),
    ("batch.v1.JobTemplateSpec", &[Check(template_has_no_selector)]),
    ("batch.v1.PodFailurePolicyOnExitCodesRequirement", &[Check(exit_codes)]),
    ("batch.v1.PodFailurePolicyRule", &[Check(|rule| rule.exactly_one_of(&["onExitCodes", "onPodConditions"]))]),
    ("batch.v1.SuccessPolicyRule", &[Check(|rule| rule.at_least_one_of(&["succeededCount", "succeededIndexes"]))]),
];

/// The labels that the server gives a Job's pods, unless it has a manual selector.
const NAME_LABELS: [&str; 2] = ["batch.kubernetes.io/job-name", "job-name"];
const UID_LABELS: [&str; 2] = ["batch.kubernetes.io/controller-uid", "controller-uid"];

const MAX_INDEXED: i64 = 100_000;

fn keep_generated_selector(job: &mut Value, stored: &Value) {
    let stored = &stored["spec"];
    if stored["manualSelector"] != true
        && let Some(spec) = job.get_mut("spec")
    {
        fill_from(spec, stored, &["selector"]);
        if let Some(template) = spec.get_mut("template")
            && let Some(metadata) = mapping(template, "metadata")
            && let Some(labels) = mapping(metadata, "labels")
        {
            let stored = &stored["template"]["metadata"]["labels"];
            fill_from(labels, stored, &[NAME_LABELS, UID_LABELS].concat());
        }
    }
}

/// A CronJob's template gets only the last of these, and only from 1.34.
fn default_job(job: &mut Value) {
    let Some(spec) = job.get_mut("spec") else {
        return;
    };
    if spec.get("parallelism").is_none() {
        fill(spec, "completions", 1);
    }
    fill(spec, "completionMode", "NonIndexed");
    if let Some(policy) = spec.get_mut("podFailurePolicy") {
        for rule in items_mut(policy, "rules") {
            for pattern in items_mut(rule, "onPodConditions") {
                fill(pattern, "status", "True");
            }
        }
    }
}

fn job_selector(job: Field<'_>) {
    let spec = job.get("spec");
    let selector = spec.get("selector");
    if spec.get("manualSelector").is_true() {
        selector.require("when `manualSelector` is true");
        return selector_matches_template(spec);
    }
    if job.is_update() {
        return selector_matches_template(spec);
    }
    // A new Job has no UID yet, and no manifest can guess it.
    let generated = |key| {
        if NAME_LABELS.contains(&key) {
            Some(job.at("metadata.name").text())
        } else if UID_LABELS.contains(&key) {
            Some("not known yet")
        } else {
            None
        }
    };
    if let Some(part) = unmet(selector, generated) {
        part.refuse("needs `manualSelector: true`, since the server makes a Job's selector itself");
    }
    for key in NAME_LABELS.into_iter().chain(UID_LABELS) {
        let label = spec.at("template.metadata.labels").get(key);
        if label.is_set() && Some(label.text()) != generated(key) {
            label.refuse("is set by the server, unless `manualSelector` is true");
        }
    }
}

fn job_name(job: Field<'_>) {
    if job.is_update() {
        return;
    }
    let (name, spec) = (job.at("metadata.name"), job.get("spec"));
    if name.text().len() > 63 && !spec.get("manualSelector").is_true() {
        name.must(
            Cause::Metadata,
            "be at most 63 characters, since it becomes a label",
        );
    }
    if spec.get("completionMode").is("Indexed")
        && let Some(completions @ 1..) = spec.get("completions").int()
        && name.is_set()
        && !Format::Dns1123Label.accepts(&format!("{}-{}", name.text(), completions - 1))
    {
        let demand =
            "be a DNS label even with a dash and an index, since that is a pod's host name";
        name.must(Cause::Metadata, demand);
    }
}

fn cron_job_name(cron_job: Field<'_>) {
    let name = cron_job.at("metadata.name");
    if !cron_job.is_update() && name.text().len() > 52 {
        let demand = "be at most 52 characters, since the names of its Jobs add 11";
        name.must(Cause::Metadata, demand);
    }
}

fn zone_is_not_in_schedule(cron_job: Field<'_>) {
    let schedule = cron_job.at("spec.schedule");
    if schedule.text().contains("TZ") {
        schedule.refuse("cannot hold `TZ` or `CRON_TZ`; use `timeZone`");
    }
}

fn template_has_no_selector(template: Field<'_>) {
    let when = "in a CronJob, whose Jobs each get their own selector";
    template.at("spec.selector").forbid(when);
    let manual = template.at("spec.manualSelector");
    if manual.is_true() {
        manual.forbid(when);
    }
}

fn pods_end(spec: Field<'_>) {
    let policy = spec.at("template.spec.restartPolicy");
    if policy.is("Always") {
        policy.refuse("must be `Never` or `OnFailure` in a Job, and is `Always` by default");
    }
}

fn indexed(spec: Field<'_>) {
    let [completions, parallelism, per_index, max_failed] = [
        "completions",
        "parallelism",
        "backoffLimitPerIndex",
        "maxFailedIndexes",
    ]
    .map(|key| spec.get(key));
    if !spec.get("completionMode").is("Indexed") {
        for field in [per_index, max_failed, spec.get("successPolicy")] {
            field.forbid("unless `completionMode` is `Indexed`");
        }
        return;
    }
    completions.require("when `completionMode` is `Indexed`");
    if max_failed.is_set() {
        per_index.require("with `maxFailedIndexes`");
    }
    parallelism.at_most(MAX_INDEXED, "in an indexed Job");
    let Some(completions) = completions.int() else {
        return;
    };
    if max_failed.int() > Some(completions) {
        max_failed.must(Cause::Rule, "be at most `completions`");
    }
    if completions > MAX_INDEXED && per_index.is_set() {
        let when = "with `backoffLimitPerIndex` and more than 100000 completions";
        max_failed.require(when);
        max_failed.at_most(10_000, when);
        parallelism.at_most(10_000, when);
    }
}

fn failure_policy(spec: Field<'_>) {
    let policy = spec.get("podFailurePolicy");
    if !policy.is_set() {
        return;
    }
    let restart = spec.at("template.spec.restartPolicy");
    if restart.is("OnFailure") {
        restart.refuse("must be `Never` with a `podFailurePolicy`");
    }
    let replacement = spec.get("podReplacementPolicy");
    if replacement.is("TerminatingOrFailed") {
        replacement.refuse("must be `Failed` with a `podFailurePolicy`");
    }
    for rule in policy.get("rules").items() {
        let action = rule.get("action");
        if action.is("FailIndex") && !spec.has("backoffLimitPerIndex") {
            action.refuse("can be `FailIndex` only with `backoffLimitPerIndex`");
        }
    }
}

fn failure_policy_containers(spec: Field<'_>) {
    for rule in spec.at("podFailurePolicy.rules").items().take(20) {
        let name = rule.at("onExitCodes.containerName");
        let names =
            super::core::containers(spec.at("template.spec")).map(|one| one.get("name").text());
        if name.is_set() && !names.clone().any(|known| name.is(known)) {
            name.must_be_among(Cause::Rule, "name a container of the pod", names);
        }
    }
}

fn exit_codes(requirement: Field<'_>) {
    let values = requirement.get("values");
    if !values.items().map(Field::int).is_sorted() {
        values.refuse("must be in ascending order");
    }
    for value in values.items() {
        if value.int() == Some(0) && requirement.get("operator").is("In") {
            value.refuse("cannot be 0 when the operator is `In`");
        }
    }
}

fn success_policy(spec: Field<'_>) {
    let rules = spec.at("successPolicy.rules");
    if !rules.is_set() {
        return;
    }
    let Some(completions) = spec.get("completions").int() else {
        return;
    };
    for rule in rules.items() {
        let indexes = rule.get("succeededIndexes");
        let mut available = completions;
        if indexes.is_set() {
            let Some(count) = count_indexes(indexes.text(), completions) else {
                let demand = "list indexes below `completions` in ascending order, as in `0,2-4`";
                indexes.must(Cause::Format, demand);
                continue;
            };
            available = count;
        }
        let count = rule.get("succeededCount");
        if count.int() > Some(available) {
            count.must(
                Cause::Rule,
                "be at most `completions`, and the number of `succeededIndexes`",
            );
        }
    }
}

fn count_indexes(text: &str, completions: i64) -> Option<i64> {
    if text.is_empty() {
        return Some(0);
    }
    let (mut count, mut previous) = (0, -1);
    for interval in text.split(',') {
        let (start, end) = match interval.split_once('-') {
            Some((start, end)) => (start.parse::<i64>().ok()?, Some(end.parse::<i64>().ok()?)),
            None => (interval.parse().ok()?, None),
        };
        let last = end.unwrap_or(start);
        if start <= previous || end.is_some_and(|end| end <= start) || last >= completions {
            return None;
        }
        count += last - start + 1;
        previous = last;
    }
    Some(count)
}

fn job_update(job: Field<'_>, old_job: Field<'_>) {
    let (spec, old) = (job.get("spec"), old_job.get("spec"));
    for key in [
        "backoffLimitPerIndex",
        "completionMode",
        "managedBy",
        "podFailurePolicy",
        "selector",
        "successPolicy",
    ] {
        spec.get(key).keep(old.get(key));
    }
    if old.get("manualSelector").is_true() && !job.since(KubernetesVersion::V1_37) {
        spec.get("manualSelector").keep(old.get("manualSelector"));
    }
    let completions = spec.get("completions");
    let parallelism = spec.get("parallelism").int().or(Some(1));
    if !(spec.get("completionMode").is("Indexed") && completions.int() == parallelism) {
        let except = ", except in an indexed Job and to the value of `parallelism`";
        completions.keep_except(old.get("completions"), except);
    }
    let (template, stored) = (spec.get("template"), old.get("template").value());
    let mut comparable = template.value().clone();
    if old.get("suspend").is_true() && is_at_rest(old_job) {
        take_scheduling(&mut comparable, stored, job.since(KubernetesVersion::V1_36));
    }
    template.keep_as(&comparable, stored, " in a Job");
}

/// Before 1.36 only a Job that has never started counts.
fn is_at_rest(job: Field<'_>) -> bool {
    let status = job.get("status");
    if !job.since(KubernetesVersion::V1_36) {
        return !status.has("startTime");
    }
    let mut conditions = status.get("conditions").items();
    let is_suspended =
        conditions.any(|one| one.get("type").is("Suspended") && one.get("status").is("True"));
    status.get("active").int() <= Some(0) && (is_suspended || !status.has("startTime"))
}

/// What a queue may still change in the template of a suspended Job.
fn take_scheduling(template: &mut Value, stored: &Value, is_since_1_36: bool) {
    if is_since_1_36 {
        copy(template, stored, &["metadata"]);
    } else if let Some(metadata) = template.get_mut("metadata") {
        copy(metadata, &stored["metadata"], &["annotations", "labels"]);
    }
    let (Some(pod), stored) = (template.get_mut("spec"), &stored["spec"]) else {
        return;
    };
    copy(
        pod,
        stored,
        &["nodeSelector", "schedulingGates", "tolerations"],
    );
    super::core::take_node_affinity(pod, stored);
    if is_since_1_36 {
        for key in ["containers", "initContainers"] {
            for (index, container) in items_mut(pod, key).iter_mut().enumerate() {
                copy(container, &stored[key][index], &["resources"]);
            }
        }
    }
}
