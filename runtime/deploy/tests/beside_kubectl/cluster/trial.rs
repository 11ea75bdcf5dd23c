//! Taking sequences through their steps, with kubectl in one namespace and crdsmith in two others.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crdsmith_runtime::Deployer;
use crdsmith_testkit::ControlPlane;
use futures::{StreamExt, stream};
use serde_json::Value;

use super::kubectl::kubectl;
use super::twin::{Twin, comparable};
use crate::classes::{Class, Opinions, explain};
use crate::difference::differences;
use crate::sequence::{ORIGINS, Origin, Sequence};

const CRDS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/beside_kubectl/fixtures/gadgets.yaml"
);
const CLASS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/beside_kubectl/fixtures/default-class.yaml"
);
const AT_ONCE: usize = 6;

#[derive(Default)]
pub(super) struct Tally {
    pub(super) sequences: usize,
    pub(super) edits: usize,
    /// Each is one apply by crdsmith, beside kubectl's of the same manifest.
    pub(super) comparisons: usize,
    pub(super) adoptions: usize,
    pub(super) same_objects: usize,
    pub(super) same_refusals: usize,
    /// For each class, the sequence of each comparison that shows it.
    pub(super) classes: BTreeMap<Class, Vec<String>>,
    pub(super) faults: Vec<String>,
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            sequences,
            edits,
            adoptions,
            comparisons,
            ..
        } = self;
        writeln!(
            f,
            "{sequences} sequences, {edits} edits, {adoptions} adoptions, {comparisons} comparisons"
        )?;
        writeln!(f, "{:6} end in the same object", self.same_objects)?;
        writeln!(f, "{:6} are refused by both", self.same_refusals)?;
        for (class, names) in &self.classes {
            let sequences = names.iter().collect::<BTreeSet<_>>().len();
            writeln!(
                f,
                "{:6} in {sequences} sequences, such as {}: {class:?}",
                names.len(),
                names[0]
            )?;
        }
        write!(f, "{:6} are not explained", self.faults.len())
    }
}

/// The state of one sequence.
struct Run<'a> {
    sequence: &'a Sequence,
    by_kubectl: Twin,
    from_start: Twin,
    adopted: Twin,
    /// The last manifest that was not refused.
    in_force: &'a Value,
    /// The object as kubectl left it, once crdsmith has adopted it.
    inherited: Option<Value>,
    /// kubectl's twin has gone wrong, and would hide what the next steps do.
    needs_reset: bool,
    has_failed: bool,
}

/// What one apply by crdsmith has shown.
struct Finding {
    is_refused: bool,
    has_adopted: bool,
    classes: BTreeSet<Class>,
    faults: Vec<String>,
}

pub(super) async fn run(sequences: &[Sequence], tally: &mut Tally) {
    let plane = ControlPlane::shared();
    plane.install_crds([CRDS]);
    assert!(
        plane
            .kubectl()
            .args(["apply", "--server-side", "--filename", CLASS])
            .output()
            .unwrap()
            .status
            .success()
    );
    let client = plane.client().await;
    let [by_kubectl, from_start, adopted, fresh] =
        ["kubectl", "start", "adopted", "fresh"].map(|it| plane.namespace(it));
    let deployer = Deployer::new(client.clone()).wait(false);
    let deployers = [&from_start, &adopted].map(|namespace| deployer.clone().namespace(namespace));

    let mut runs = Vec::new();
    for sequence in sequences {
        let in_force = &sequence.manifests[0];
        let [by_kubectl, from_start, adopted] = [&by_kubectl, &from_start, &adopted]
            .map(|namespace| Twin::new(&client, namespace, in_force));
        let (inherited, needs_reset, has_failed) = (None, false, false);
        runs.push(Run {
            sequence,
            by_kubectl,
            from_start,
            adopted,
            in_force,
            inherited,
            needs_reset,
            has_failed,
        });
        tally.sequences += 1;
        tally.edits += sequence.edits;
    }
    for step in 0.. {
        runs.retain(|run| step < run.sequence.manifests.len() && !run.has_failed);
        if runs.is_empty() {
            break;
        }
        let manifests: Vec<&Value> = runs
            .iter()
            .map(|run| &run.sequence.manifests[step])
            .collect();
        let created = kubectl("create --dry-run=server", &fresh, &manifests);
        let applied = kubectl("apply", &by_kubectl, &manifests);
        let steps = stream::iter(&mut runs).map(|run| {
            let name = &run.sequence.name;
            let (created, applied, deployers) = (&created[name], &applied[name], &deployers);
            async move {
                (
                    run.sequence,
                    run.take_step(step, deployers, applied, created).await,
                )
            }
        });
        for (sequence, findings) in steps.buffered(AT_ONCE).collect::<Vec<_>>().await {
            for finding in findings {
                tally.count(sequence, step, finding);
            }
        }
        reset(&mut runs, &by_kubectl).await;
        deploy_as_before_adoption(&runs, step, &adopted);
    }
}

impl Run<'_> {
    async fn take_step(
        &mut self,
        step: usize,
        [from_start, adopter]: &[Deployer; 2],
        applied: &Result<Value, String>,
        created: &Result<Value, String>,
    ) -> Vec<Finding> {
        let (manifest, earlier) = (&self.sequence.manifests[step], self.in_force);
        self.by_kubectl.read().await;
        let kubectl = applied
            .clone()
            .map(|_| comparable(&self.by_kubectl.live, &self.by_kubectl.before));
        let fresh = created
            .clone()
            .map(|object| comparable(&object, &Value::Null));
        let judge =
            async |twin: &mut Twin, deployer: &Deployer, inherited: Option<(Origin, &Value)>| {
                let mut faults = Vec::new();
                let outcome = twin.deploy(deployer, manifest, &mut faults).await;
                let crdsmith = outcome.map(|()| comparable(&twin.live, &twin.before));
                let opinions = Opinions {
                    manifest,
                    earlier,
                    crdsmith: &crdsmith,
                    kubectl: &kubectl,
                    fresh: &fresh,
                    ours_before: &twin.before,
                    kubectls_before: &self.by_kubectl.before,
                    inherited,
                };
                let classes = explain(&opinions, &mut faults);
                if let Some((origin, _)) = inherited {
                    faults.iter_mut().for_each(|fault| {
                        fault.insert_str(0, &format!("adopted from {origin:?}: "))
                    });
                }
                Finding {
                    is_refused: crdsmith.is_err(),
                    has_adopted: false,
                    classes,
                    faults,
                }
            };

        let first = judge(&mut self.from_start, from_start, None).await;
        if !first.is_refused {
            self.in_force = manifest;
        }
        self.needs_reset = first.classes.iter().any(|class| class.spoils_twin());
        let mut findings = vec![first];
        if step >= self.sequence.adoption {
            let is_adopting = self.inherited.is_none();
            if is_adopting {
                self.adopted.read().await;
            }
            let inherited = self
                .inherited
                .take()
                .unwrap_or_else(|| self.adopted.live.clone());
            let deployer = adopter.clone().adopt(is_adopting);
            let mut finding = judge(
                &mut self.adopted,
                &deployer,
                Some((self.sequence.origin, &inherited)),
            )
            .await;
            // There is nothing to adopt if kubectl has refused every manifest.
            finding.has_adopted = is_adopting && !finding.is_refused && !inherited.is_null();
            if !(is_adopting && finding.is_refused) {
                self.inherited = Some(inherited);
            }
            findings.push(finding);
        }
        self.has_failed = findings.iter().any(|finding| !finding.faults.is_empty());
        findings
    }
}

async fn reset(runs: &mut [Run<'_>], namespace: &str) {
    let mut runs: Vec<&mut Run<'_>> = runs.iter_mut().filter(|run| run.needs_reset).collect();
    for run in &runs {
        run.by_kubectl.delete().await;
    }
    let answers = kubectl(
        "apply",
        namespace,
        &runs.iter().map(|run| run.in_force).collect::<Vec<_>>(),
    );
    for run in &mut runs {
        answers[&run.sequence.name].as_ref().unwrap();
        run.by_kubectl.read().await;
    }
}

/// What kubectl refuses here stays as it was, which leaves more for the adoption to do.
fn deploy_as_before_adoption(runs: &[Run<'_>], step: usize, namespace: &str) {
    for origin in ORIGINS {
        let is_due = |sequence: &Sequence| match origin {
            Origin::Create => step + 1 == sequence.adoption,
            _ => step < sequence.adoption,
        };
        let due = runs
            .iter()
            .filter(|run| run.sequence.origin == origin && is_due(run.sequence));
        let command = match origin {
            Origin::Apply => "apply",
            Origin::ServerSideApply => "apply --server-side",
            Origin::Create => "create",
        };
        kubectl(
            command,
            namespace,
            &due.map(|run| run.in_force).collect::<Vec<_>>(),
        );
    }
}

impl Tally {
    fn count(&mut self, sequence: &Sequence, step: usize, finding: Finding) {
        self.comparisons += 1;
        self.adoptions += usize::from(finding.has_adopted);
        if !finding.faults.is_empty() {
            let (manifest, earlier) = (
                &sequence.manifests[step],
                &sequence.manifests[step.saturating_sub(1)],
            );
            let edits = differences(earlier, manifest)
                .into_iter()
                .map(|edit| format!("edit {edit}"));
            let lines: Vec<String> = finding.faults.into_iter().chain(edits).collect();
            self.faults.push(format!(
                "{} {}, step {step}:\n  {}",
                manifest["kind"],
                sequence.name,
                lines.join("\n  ")
            ));
        } else if finding.classes.is_empty() && finding.is_refused {
            self.same_refusals += 1;
        } else if finding.classes.is_empty() {
            self.same_objects += 1;
        }
        for class in finding.classes {
            self.classes
                .entry(class)
                .or_default()
                .push(sequence.name.clone());
        }
    }
}
