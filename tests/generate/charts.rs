//! Helm charts as sources, through the real helm and real repositories.

use crate::support::*;

#[test]
fn a_missing_program_is_named() {
    let cli = cli().without_env("CRDSMITH_MIRROR").env("PATH", "");
    let closed = crdsmith_testkit::ClosedPort::default();
    let url = format!("http://{}/lamps", closed.address());
    for (flag, program) in [("--git", "`git`"), ("--chart", "`helm`")] {
        let error = cli.run(["add", "lamps", flag, &url]).exits(2).stderr;
        assert_holds(&error, &[program, "is not on PATH", "install"]);
    }
}

mod cluster {
    use std::fs;

    use crdsmith_testkit::{Cli, GitRepository, WebServer};

    use crate::support::*;

    /// Writes a chart with a template for each of these kinds, which a value turns on.
    fn write_chart(cli: &Cli, version: &str, templated: &[&str]) {
        let write = |path: &str, text: &str| cli.write(format!("tree/lamps/{path}"), text);
        let shared = "[{name: shared, version: 1.0.0, repository: 'file://../shared'}]";
        let chart = format!(
            "{{apiVersion: v2, name: lamps, version: {version}, kubeVersion: <1.0.0, dependencies: {shared}}}"
        );
        write("Chart.yaml", &chart);
        write("values.yaml", "crds: {enabled: false}\nunit: watts\n");
        write(
            "../shared/Chart.yaml",
            "{apiVersion: v2, name: shared, version: 1.0.0, type: library}",
        );
        let unit = r#"{{ define "unit" }}{{ .Values.unit }}{{ end }}"#;
        write("../shared/templates/_unit.tpl", unit);
        let secret =
            "apiVersion: v1\nkind: Secret\nstringData: {a: {{ required \"a\" .Values.a }} }";
        write("templates/secret.yaml", secret);
        for kind in templated {
            let crd = crd_of(kind).replace("watts", r#"{{ include "unit" . }}"#);
            let template = format!("{{{{ if .Values.crds.enabled }}}}\n{crd}{{{{ end }}}}");
            write(&format!("templates/{kind}.yaml"), &template);
        }
    }

    fn package(cli: &Cli, version: &str, templated: &[&str], folder: &str) {
        write_chart(cli, version, templated);
        cli.helm(["package", "--dependency-update", "tree/lamps", "-d", folder]);
    }

    fn kinds(cli: &Cli, line: &str) -> Vec<String> {
        cli.run(words(line)).exits(0);
        let lines = cli.run(words("generate -o json")).exits(0).json_lines();
        let mut kinds: Vec<String> = lines
            .iter()
            .map(|line| line["kind"].as_str().unwrap().into())
            .collect();
        kinds.sort();
        kinds
    }

    /// Adds the chart at 1.0.0, and updates it to its newest release, which has another kind.
    fn add_and_update(cli: &Cli, reference: &str) {
        let add = format!("add lamps --chart {reference} --version 1.0.0 --set unit=volts");
        assert_eq!(kinds(cli, &add), ["Lamp"]);
        assert_holds(
            &read(cli, "crd-sources/lamps/lamps.example.com.yaml"),
            &["volts"],
        );
        assert_holds(&read(cli, LOCK), &["kind: chart", "revision: sha256:"]);
        let outdated = cli.run(words("outdated -o json")).exits(1).json_lines();
        assert_eq!(outdated[0]["newest"], "1.1.0");
        assert_eq!(kinds(cli, "update lamps"), ["Lamp", "Torch"]);
        cli.run(["outdated"]).exits(0);

        // A machine that has only sources.yaml and its lock gets the same files.
        let project = cli.folder().join("crd-sources");
        let before = contents(&project);
        fs::remove_dir_all(project.join("lamps")).unwrap();
        fs::remove_dir_all(cli.folder().with_file_name("cache")).unwrap();
        let closed = crdsmith_testkit::ClosedPort::default();
        let mut sync = cli.command();
        // `sync` also asks for the bundled CRDs, which must not leave this machine.
        sync.env("HTTPS_PROXY", format!("http://{}", closed.address()));
        assert!(sync.arg("sync").output().unwrap().status.success());
        assert!(contents(&project) == before);
    }

    fn package_releases(cli: &Cli, folder: &str) {
        package(cli, "1.0.0", &["Lamp"], folder);
        package(cli, "1.1.0", &["Torch"], folder);
        package(cli, "2.0.0-rc.1", &["Fan"], folder);
    }

    #[test]
    #[ignore = "needs helm"]
    fn a_chart_comes_from_a_repository_with_the_users_credentials() {
        let cli = cli().with_helm().without_env("CRDSMITH_MIRROR");
        package_releases(&cli, "site/charts");
        cli.helm(words("repo index site/charts"));
        let site = cli.folder().join("site");
        let server = WebServer::new(move |request| {
            if request.contains("Basic bWU6aHVudGVyMg==") {
                return WebServer::file(&site, request);
            }
            WebServer::response("401 Unauthorized", "")
        });
        let url = server.url("charts");
        let refused = cli.run(["add", "lamps", "--chart", &format!("{url}/lamps")]);
        assert_holds(&refused.exits(2).stderr, &["helm says", "401"]);

        cli.helm([
            "repo",
            "add",
            "acme",
            &url,
            "--username=me",
            "--password=hunter2",
        ]);
        add_and_update(&cli, "acme/lamps");
        let stored = read(&cli, SOURCES) + &read(&cli, LOCK);
        assert!(stored.contains(&format!("url: {url}/lamps")) && !stored.contains("hunter2"));
    }

    #[test]
    #[ignore = "needs helm"]
    fn the_mirror_serves_charts() {
        for (reference, has_index) in [
            ("https://example.com/charts/lamps", true),
            ("oci://example.com/charts/lamps", false),
        ] {
            let cli = cli().with_helm();
            package_releases(&cli, "mirror/example.com/charts");
            if has_index {
                cli.helm(words("repo index mirror/example.com/charts"));
            }
            add_and_update(&cli, reference);
        }
    }

    #[test]
    #[ignore = "needs helm"]
    fn a_chart_in_git_is_rendered_whole_or_in_part() {
        for (path, expected) in [
            ("lamps --set crds.enabled=false", &["Fan", "Kettle"][..]),
            (".", &["Fan", "Kettle", "Lamp", "Torch"]),
            ("lamps/templates/Lamp.yaml", &["Lamp"]),
        ] {
            let cli = cli().with_helm();
            write_chart(&cli, "1.0.0", &["Lamp", "Torch"]);
            cli.write("tree/lamps/crds/fans.yaml", crd_of("Fan"));
            cli.write("tree/lamps/files/kettles.yaml", crd_of("Kettle"));
            let loader = r#"{{ define "more" }}{{ .Files.Get "files/kettles.yaml" }}{{ end }}"#;
            cli.write("tree/lamps/templates/_more.tpl", loader);
            cli.write(
                "tree/lamps/templates/more.yaml",
                r#"{{ include "more" . }}"#,
            );
            let repository = GitRepository::new(cli.folder().join("mirror/example.com/lamps"));
            repository.release("v1.0.0", &cli.folder().join("tree"));
            let add = format!("add lamps --git https://example.com/lamps --path {path}");
            assert_eq!(kinds(&cli, &add), expected);
        }
    }

    mod registry {
        use crdsmith_testkit::Registry;

        use super::*;

        #[test]
        #[ignore = "needs helm and a registry"]
        fn a_chart_comes_from_an_oci_registry() {
            let cli = cli().with_helm().without_env("CRDSMITH_MIRROR");
            let registry = Registry::default();
            let repository = format!("oci://{}/charts", registry.address);
            package_releases(&cli, "packages");
            for package in fs::read_dir(cli.folder().join("packages")).unwrap() {
                let package = package.unwrap().path();
                cli.helm([
                    "push",
                    "--plain-http",
                    package.to_str().unwrap(),
                    &repository,
                ]);
            }
            add_and_update(&cli, &format!("{repository}/lamps"));
        }
    }
}
