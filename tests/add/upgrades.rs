//! Real projects are added and updated as a user would, and their bindings compile.

mod corpus {
    /// helm comes with the control plane.
    mod cluster {
        use std::collections::BTreeSet;
        use std::fs;

        use crdsmith_testkit::{Consumer, GitRepository};

        use crate::support::World;

        /// Each project's name, repository and older release, and kinds that the newer one adds.
        const UPGRADES: [(&str, &str, &str, &[&str]); 5] = [
            ("argo-cd", "argoproj/argo-cd", "v2.14.0", &[]),
            ("cert-manager", "cert-manager/cert-manager", "v1.17.0", &[]),
            (
                "cloudnative-pg",
                "cloudnative-pg/cloudnative-pg",
                "v1.26.0",
                &["FailoverQuorum"],
            ),
            (
                "external-secrets",
                "external-secrets/external-secrets",
                "v0.16.2",
                &["MFA", "SSHKey"],
            ),
            (
                "prometheus-operator",
                "prometheus-operator/prometheus-operator",
                "v0.82.0",
                &[],
            ),
        ];

        /// Builds the project's bindings in a build script, and gives their kinds.
        fn compile(world: &World, name: &str) -> BTreeSet<String> {
            let dependencies = "crdsmith-runtime = { path = \"CHECKOUT/runtime\" }\n\
                [build-dependencies]\ncrdsmith-codegen = { path = \"CHECKOUT/codegen\" }";
            let consumer = Consumer::new(name, dependencies);
            let input = world.path("crd-sources");
            let script = format!("crdsmith_codegen::Config::new().input({input:?}).compile()");
            consumer.write("build.rs", format!("fn main() {{ {script}.unwrap() }}"));
            let library = "#![deny(warnings)]\ncrdsmith_runtime::include_crds!();";
            consumer.write("src/lib.rs", library);
            consumer.cargo("check").exits(0);
            let lines = world.run("generate --check -o json").exits(0).json_lines();
            let kinds = lines.iter().map(|line| line["kind"].as_str().unwrap());
            kinds.map(str::to_owned).collect()
        }

        #[test]
        #[ignore = "needs the corpora and helm"]
        fn five_operators_are_updated_by_name_with_a_short_review() {
            let world = World(World::new().0.with_helm());
            for (name, repository, old, _) in UPGRADES {
                GitRepository::of_project(&world.path("mirror"), repository);
                world.run(&format!("add {name} --version {old}")).exits(0);
            }
            let before = compile(&world, "operators");
            let outdated = world.run("outdated -o json").exits(1).json_lines();
            assert!(outdated.iter().all(|line| line["status"] == "outdated"));

            for (name, ..) in UPGRADES {
                let review = world.run(&format!("update {name}")).exits(0);
                let lines = review.stdout.lines().count() + review.stderr.lines().count();
                println!("{name}: {lines} lines");
                assert!((5..=60).contains(&lines), "{}", review.stdout);
            }
            world.run("outdated").exits(0);
            let after = compile(&world, "operators");
            for kind in UPGRADES.iter().flat_map(|(.., new)| *new) {
                assert!(after.contains(*kind) && !before.contains(*kind), "{kind}");
            }
        }

        mod registry {
            use crdsmith_testkit::{Registry, WebServer, projects};

            use super::*;
            use crate::support::contents;

            #[test]
            #[ignore = "needs the corpora, helm and a registry"]
            fn linkerd_and_traefik_are_added_as_charts() {
                let world = World(World::new().0.with_helm().without_env("CRDSMITH_MIRROR"));
                let linkerd = projects().join("linkerd/linkerd2/edge-26.8.3/charts");
                let traefik = projects().join("traefik/traefik-helm-chart/v41.3.0");
                for (path, bytes) in contents(&linkerd).into_iter().chain(contents(&traefik)) {
                    world.0.write(path, bytes);
                }
                let helm = |line: &str| world.0.helm(line.split(' '));
                let registry = Registry::default();
                let site = world.path("site");
                let server = WebServer::new(move |request| WebServer::file(&site, request));
                let publish = |linkerd: &str, traefik: &str| {
                    helm(&format!(
                        "package -u linkerd-crds --version {linkerd} -d site"
                    ));
                    helm("repo index site");
                    helm(&format!("package traefik --version {traefik}"));
                    let address = &registry.address;
                    helm(&format!(
                        "push --plain-http traefik-{traefik}.tgz oci://{address}/helm"
                    ));
                };

                // The corpus has one release of each, so an earlier one is made with a kind less.
                let later = [
                    "linkerd-crds/templates/serviceprofile.yaml",
                    "traefik/crds/traefik.io_tlsstores.yaml",
                ];
                let held_back = later.map(|path| {
                    let text = world.read(path);
                    fs::remove_file(world.path(path)).unwrap();
                    (path, text)
                });
                publish("2026.8.2", "41.2.0");
                let oci = format!("oci://{}/helm/traefik", registry.address);
                world.run(&format!("add traefik --chart {oci}")).exits(0);
                let http = server.url("linkerd-crds");
                world.run(&format!("add linkerd --chart {http}")).exits(0);

                for (path, text) in held_back {
                    world.0.write(path, text);
                }
                publish("2026.8.3", "41.3.0");
                for (name, kind) in [("linkerd", "ServiceProfile"), ("traefik", "TLSStore")] {
                    let changes = world.run(&format!("update {name} -o json")).exits(0);
                    let is_new = |line: &serde_json::Value| {
                        line["change"] == "kind-added" && line["kind"] == kind
                    };
                    assert!(
                        changes.json_lines().iter().any(is_new),
                        "{}",
                        changes.stdout
                    );
                }
                let kinds = compile(&world, "charts");
                assert!(kinds.contains("Server") && kinds.contains("IngressRoute"));
            }
        }
    }
}
