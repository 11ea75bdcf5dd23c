//! Real releases: whatever `update` does not call broken still compiles.
//!
//! The program is written from the first release's schemas. It calls each setter and getter, names each type and enum
//! value, and reads each field, on a line of its own that says which path it stands for.

use std::collections::BTreeMap;
use std::fmt::Write;

use crdsmith_schema::files;
use crdsmith_testkit::{Cli, Consumer, Project, upstream};
use serde_json::Value;

use super::mirrored;
use crate::support::*;

/// A line of the program, and the version, kind and path of each place that it uses.
struct Use {
    code: String,
    paths: Vec<String>,
}

fn uses(cli: &Cli, module: &str) -> Vec<Use> {
    let lock = crdsmith_schema::Source::new("lock", read(cli, "crd-sources/sources.lock"))
        .unwrap()
        .documents()
        .next()
        .unwrap()
        .unwrap()
        .value;
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut found = Vec::new();
    for record in lock["types"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|unit| unit["types"].as_array().unwrap())
    {
        let (name, places) = (
            text(&record["name"]),
            record["at"].as_array().unwrap().iter().map(text),
        );
        let mut by_version = BTreeMap::<String, Vec<String>>::new();
        places.for_each(|place| {
            by_version
                .entry(place.split('/').next().unwrap().to_owned())
                .or_default()
                .push(place)
        });
        for (version, places) in by_version {
            let (at, members) = (
                format!("crds::{module}::{version}"),
                record["members"].as_object().cloned().unwrap_or_default(),
            );
            let mut add = |code: String, field: Option<&str>| {
                let paths = places
                    .iter()
                    .map(|place| field.map_or(place.clone(), |field| format!("{place}.{field}")))
                    .collect();
                found.push(Use { code, paths });
            };
            add(format!("let _: {at}::{name};"), None);
            for (json, member) in members.iter().map(|(json, member)| (json, text(member))) {
                if member.starts_with(char::is_uppercase) {
                    add(format!("let _ = {at}::{name}::{member};"), None);
                } else {
                    let getter = format!("|r: {at}::refs::{name}| r.{member}()");
                    add(
                        format!(
                            "let _ = |f: {at}::factories::{name}, r| f.{member}(({getter})(r));"
                        ),
                        Some(json),
                    );
                    add(format!("let _ = |d: {at}::{name}| d.{member};"), Some(json));
                }
            }
            if !members
                .values()
                .any(|member| text(member).starts_with(char::is_uppercase))
            {
                let count = record["arguments"].as_array().map_or(0, Vec::len)
                    + usize::from(!places[0].contains('.'));
                let constructor = heck::AsSnakeCase(
                    name.replace("HTTPURL", "HttpUrl")
                        .replace("HTTPCORS", "HttpCors"),
                );
                add(
                    format!(
                        "let _ = {at}::{constructor}({});",
                        vec!["Unset"; count].join(", ")
                    ),
                    None,
                );
            }
        }
    }
    found
}

fn update_through(project: Project, module: &str, folder: &str, releases: &[&str]) {
    let (cli, consumer) = (mirrored(), Consumer::with_runtime(module));
    let urls = files(&project.at(releases[0]).join(folder))
        .into_iter()
        .map(|file| {
            format!(
                "https://{}",
                file.unwrap().strip_prefix(upstream()).unwrap().display()
            )
        });
    cli.run(
        ["add".to_owned(), "upstream".to_owned()]
            .into_iter()
            .chain(urls),
    )
    .exits(0);
    let check = |uses: &[Use]| {
        let mut program =
            String::from("#![allow(warnings)]\nmod crds;\nuse crdsmith_runtime::Unset;\n");
        uses.iter().enumerate().for_each(|(index, one)| {
            writeln!(program, "fn use_{index}() {{ {} }}", one.code).unwrap()
        });
        consumer.write("src/lib.rs", program);
        generate_into(&cli, &consumer);
        consumer.cargo("build").exits(0);
    };
    let mut program = uses(&cli, module);
    check(&program);
    for release in &releases[1..] {
        let changes = cli
            .run(["update", "upstream", release, "-o", "json"])
            .exits(0)
            .json_lines();
        let place = |change: &Value| {
            format!(
                "{}/{}.{}",
                change["version"], change["kind"], change["path"]
            )
            .replace('"', "")
            .trim_end_matches('.')
            .to_owned()
        };
        let broken: Vec<String> = changes
            .iter()
            .filter(|change| {
                change["breaks"]
                    .as_array()
                    .unwrap()
                    .contains(&"code".into())
            })
            .map(place)
            .collect();
        let is_broken = |path: &String| {
            broken.iter().any(|at| {
                path.strip_prefix(at)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
            })
        };
        let total = program.len();
        program.retain(|one| !one.paths.iter().any(is_broken));
        check(&program);
        println!(
            "{release}: {} changes, {} break code; {} of {total} lines were promised to compile, and do",
            changes.len(),
            broken.len(),
            program.len()
        );
        assert!(program.len() > 200);
    }
}

#[test]
#[ignore = "needs the upstream files"]
fn gateway_api() {
    update_through(
        Project::GatewayApi,
        "gateway_networking_k8s_io",
        "config/crd/standard",
        &["v1.2.1", "v1.5.1", "v1.6.1"],
    );
}

#[test]
#[ignore = "needs the upstream files"]
fn valkey() {
    update_through(
        Project::Valkey,
        "hyperspike_io",
        "config/crd/bases",
        &["v0.0.50", "v0.0.61"],
    );
}

#[test]
#[ignore = "needs the upstream files"]
fn helm_controller() {
    update_through(
        Project::HelmController,
        "helm_toolkit_fluxcd_io",
        "config/crd/bases",
        &["v1.0.1", "v1.6.3"],
    );
}
