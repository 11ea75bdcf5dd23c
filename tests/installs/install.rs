//! A private cluster for one install, and the checks that every install has to pass.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use crdsmith_testkit::{Cli, ControlPlane, Outcome, Rest};
use serde_json::Value;

use crate::containers::StandIns;
use crate::objects::{self, Objects};
use crate::text;

pub(crate) enum Release {
    /// A file or a folder.
    Manifests(PathBuf),
    /// A chart, and the flags that give its values. It is rendered anew for each command, as in a
    /// pipe.
    Chart(PathBuf, Vec<String>),
}

pub(crate) struct Install {
    pub(crate) plane: ControlPlane,
    api: Rest,
    cli: Cli,
    /// The name of the instance, of the Helm release, and of their namespace.
    name: &'static str,
    built_in: BTreeSet<String>,
}

impl Install {
    pub(crate) fn start(name: &'static str) -> Self {
        let plane = ControlPlane::start_with_node(StandIns);
        let cli = Cli::new(env!("CARGO_BIN_EXE_crdsmith")).kubeconfig(plane.kubeconfig());
        let api = plane.admin().rest();
        let built_in = objects::read_all(&api).into_keys().collect();
        Self {
            plane,
            api,
            cli,
            name,
            built_in,
        }
    }

    #[track_caller]
    pub(crate) fn kubectl(&self, arguments: &[&str]) -> Outcome {
        succeed(self.plane.kubectl().args(arguments).args(["-n", self.name]))
    }

    #[track_caller]
    pub(crate) fn helm(&self, command: &[&str], release: Option<&Release>) -> Outcome {
        let mut helm = self.plane.helm();
        helm.args(command).args([self.name, "-n", self.name]);
        if let Some(Release::Chart(chart, values)) = release {
            helm.arg(chart).args(values);
        }
        succeed(&mut helm)
    }

    /// Runs `crdsmith`, and expects it to succeed.
    #[track_caller]
    pub(crate) fn crdsmith(&self, command: &[&str], release: Option<&Release>) -> Outcome {
        let mut arguments = [command, &[self.name, "-n", self.name]].concat();
        let mut input = String::new();
        match release {
            Some(Release::Manifests(path)) => arguments.extend(["-f", path.to_str().unwrap()]),
            Some(Release::Chart(..)) => {
                input = self.helm(&["template"], release).stdout;
                arguments.extend(["-f", "-"]);
            }
            None => {}
        }
        let start = Instant::now();
        let mut outcome = self.cli.run_with_stdin(&arguments, input);
        // A failed test, or `--nocapture`, shows the whole session.
        println!(
            "$ crdsmith {} # {:.1?}\n{}{}",
            arguments.join(" "),
            start.elapsed(),
            outcome.stderr,
            outcome.stdout
        );
        if outcome.code != Some(0) {
            let log = fs::read_to_string(self.plane.folder().join("kubelet.log")).unwrap();
            outcome.stderr += &format!("--- the node\n{:#?}", log.lines().collect::<BTreeSet<_>>());
        }
        outcome.exits(0)
    }

    /// Plans and applies a release. Afterwards all is ready, and a second plan is empty. Returns
    /// the first plan.
    #[track_caller]
    pub(crate) fn deploy(&self, release: &Release, flags: &[&str]) -> String {
        let plan = self.crdsmith(&[&["plan"], flags].concat(), Some(release));
        self.crdsmith(&[&["apply"], flags].concat(), Some(release));
        self.crdsmith(&["status"], None);
        self.crdsmith(&["plan", "--check"], Some(release));
        plan.stdout
    }

    /// The objects that the cluster did not start with.
    pub(crate) fn objects(&self) -> Objects {
        let mut objects = objects::read_all(&self.api);
        objects
            .retain(|name, object| !self.built_in.contains(name) && !is_control_planes_own(object));
        objects
    }

    #[track_caller]
    pub(crate) fn assert_equals(&self, fresh: &Objects) {
        settle("the objects differ from those of a fresh install", || {
            objects::differences(&self.objects(), fresh)
        });
    }

    /// The namespace is in no manifest, so one that kubectl or Helm has made is not taken over, and
    /// stays as it was.
    #[track_caller]
    pub(crate) fn assert_equals_in_namespace_of(&self, former: &Objects, fresh: &Objects) {
        let (mut expected, home) = (fresh.clone(), format!("Namespace/{}", self.name));
        expected.insert(home.clone(), former[&home].clone());
        self.assert_equals(&expected);
    }

    /// Deletes the instance. It must say that it retains `retained`, and leave only those and
    /// `of_others`.
    #[track_caller]
    pub(crate) fn delete(&self, retained: &[&str], of_others: &[&str]) {
        let mut said = BTreeSet::new();
        for line in self
            .crdsmith(&["delete", "--yes", "-o", "json"], None)
            .json_lines()
        {
            if line["result"] != "deleted" {
                assert_eq!(line["result"], "retained");
                said.insert(objects::name(&line["kind"], &line));
            }
        }
        assert_eq!(
            said,
            retained.iter().map(|name| (*name).to_owned()).collect()
        );

        let mut expected = said.clone();
        expected.extend(of_others.iter().map(|name| (*name).to_owned()));
        let home = self.name;
        if expected.contains(&format!("Namespace/{home}")) {
            // Kubernetes puts these in every namespace.
            expected.extend([
                format!("ServiceAccount/{home}/default"),
                format!("ConfigMap/{home}/kube-root-ca.crt"),
            ]);
        }
        if said.iter().any(|name| *name != format!("Namespace/{home}")) {
            // The inventory stays while it has objects to list.
            expected.insert(format!("ConfigMap/{home}/crdsmith-{home}"));
        }
        settle("delete has not left what it says", || {
            let left: BTreeSet<String> = self.objects().into_keys().collect();
            let gone = expected
                .difference(&left)
                .map(|name| format!("{name} is gone"));
            gone.chain(
                left.difference(&expected)
                    .map(|name| format!("{name} is left")),
            )
            .collect()
        });
    }
}

/// What the control plane adds by itself: the contents of its own namespaces, and an APIService for
/// each CRD's group.
fn is_control_planes_own(object: &Value) -> bool {
    let metadata = &object["metadata"];
    let is_in_built_in_namespace = ["default", "kube-system", "kube-public", "kube-node-lease"]
        .contains(&text(&metadata["namespace"]));
    let is_in_every_namespace = ["default", "kube-root-ca.crt"].contains(&text(&metadata["name"]));
    (is_in_built_in_namespace && is_in_every_namespace)
        || metadata["labels"]["kube-aggregator.kubernetes.io/automanaged"].is_string()
}

#[track_caller]
pub(crate) fn succeed(command: &mut Command) -> Outcome {
    Outcome::from(command.output().unwrap()).exits(0)
}

/// Gives the controllers time to put the complaints right.
#[track_caller]
fn settle(what: &str, complaints: impl Fn() -> Vec<String>) {
    let start = Instant::now();
    loop {
        let complaints = complaints();
        if complaints.is_empty() {
            return;
        }
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "{what}:\n{}",
            complaints.join("\n")
        );
        thread::sleep(Duration::from_secs(1));
    }
}
