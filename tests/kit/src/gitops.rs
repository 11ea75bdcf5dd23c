//! The corpus's four GitOps repositories, as their users have them.

use std::path::Path;

use crate::{Cli, GitRepository, projects, upstream};

/// Each as `OWNER/PROJECT/VERSION`.
pub const GITOPS_REPOSITORIES: [&str; 4] = [
    "fluxcd/flux2-kustomize-helm-example/4f1a5b1",
    "stefanprodan/podinfo/6.14.1",
    "GoogleCloudPlatform/microservices-demo/v0.10.6",
    "prometheus-operator/kube-prometheus/v0.18.0",
];

/// The corpus has no shell scripts, but podinfo's kustomizations put these into ConfigMaps.
const LEFT_OUT: [&str; 4] = [
    "deploy/bases/frontend/scripts/warm-cache.sh",
    "deploy/bases/frontend/scripts/warm-cache-init.sh",
    "deploy/bases/database/scripts/rollup.sh",
    "deploy/bases/database/scripts/backup.sh",
];

/// The command, in a copy of one of them, after `sync` and `add --for .`.
pub fn in_gitops_repository(program: impl AsRef<Path>, repository: &str) -> Cli {
    let cli = Cli::new(program).with_helm().with_kustomize();
    cli.copy_from(&projects().join(repository));
    if repository.contains("podinfo") {
        for script in LEFT_OUT {
            cli.write(script, "");
        }
    }
    let own_mirror = cli.folder().with_file_name("mirror");
    for project in ["cert-manager/cert-manager", "istio/api"] {
        GitRepository::of_project(&own_mirror, project);
    }
    let cli = cli.mirror(upstream());
    cli.run(["sync"]).exits(0);
    let cli = cli.mirror(own_mirror);
    cli.run(["add", "--for", "."]).exits(0);
    cli
}
