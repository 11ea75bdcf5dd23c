//! Real repositories.

use crdsmith_testkit::{GITOPS_REPOSITORIES, in_gitops_repository};

#[test]
#[ignore = "needs the corpora, kustomize and helm"]
fn real_repositories_pass_with_no_flag() {
    for repository in GITOPS_REPOSITORIES {
        let cli = in_gitops_repository(env!("CARGO_BIN_EXE_crdsmith"), repository);
        let printed = cli.run(["validate", "."]).exits(0).stdout;
        let count = printed.lines().last().unwrap().split(' ').next().unwrap();
        assert!(count.parse::<usize>().unwrap() > 20, "{printed}");
    }
}
