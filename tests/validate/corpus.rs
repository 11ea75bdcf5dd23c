//! The recorded verdicts on other projects' CRDs.

use crdsmith_testkit::{Project, corpus};

use crate::recorded::{assert_verdicts, recorded};

#[test]
#[ignore = "needs the corpus and the upstream files"]
fn the_command_gives_every_recorded_verdict() {
    let projects = [
        Project::GatewayApi,
        Project::HelmController,
        Project::SourceController,
        Project::Valkey,
    ];
    let crds = [&projects.map(Project::crds)[..], &[recorded("crds")]].concat();
    assert_verdicts(&crds, &corpus().join("verdicts/cases.jsonl"));
}
