//! Real releases: whatever `update` does not call broken still compiles.
//!
//! The program is written from the first release's schemas. It calls each setter and getter, names
//! each type and enum value, and reads each field, on a line of its own that says which path it
//! stands for.

use std::collections::BTreeMap;
use std::fmt::Write;

use crdsmith_schema::files;
use crdsmith_sources::TypeRecord;
use crdsmith_testkit::{Consumer, Project, upstream};

use crate::support::*;

/// A line of the program, and each path that it uses, as `version/Kind.field`.
struct Use {
    code: String,
    paths: Vec<String>,
}

/// The uses of a type that stands at these paths of the module `at`.
fn uses_of(record: &TypeRecord, at: &str, paths: &[&String]) -> Vec<Use> {
    let mut uses = Vec::new();
    let mut add = |code: String, field: &str| {
        let paths = paths.iter().map(|path| format!("{path}{field}")).collect();
        uses.push(Use { code, paths });
    };
    let name = &record.name;
    add(format!("let _: {at}::{name};"), "");
    let mut is_struct = true;
    for (json, member) in &record.members {
        if member.starts_with(char::is_uppercase) {
            is_struct = false;
            add(format!("let _ = {at}::{name}::{member};"), "");
            continue;
        }
        let field = format!(".{json}");
        let getter = format!("|r: {at}::refs::{name}| r.{member}()");
        let setter = format!("|f: {at}::factories::{name}, r| f.{member}(({getter})(r))");
        add(format!("let _ = {setter};"), &field);
        add(format!("let _ = |d: {at}::{name}| d.{member};"), &field);
    }
    if is_struct {
        let is_root = !paths[0].contains('.');
        let arguments = vec!["Unset"; record.arguments.len() + usize::from(is_root)].join(", ");
        let words = name
            .replace("HTTPURL", "HttpUrl")
            .replace("HTTPCORS", "HttpCors");
        let constructor = heck::AsSnakeCase(words);
        let inner = if record.yields_name {
            "::factories"
        } else {
            ""
        };
        add(
            format!("let _ = {at}{inner}::{constructor}({arguments});"),
            "",
        );
    }
    uses
}

fn uses(workspace: &Workspace, module: &str) -> Vec<Use> {
    let mut uses = Vec::new();
    let units = workspace.open().unwrap().lock.types;
    for record in units.iter().flat_map(|unit| &unit.types) {
        let mut by_version = BTreeMap::<&str, Vec<&String>>::new();
        for path in &record.at {
            let (version, _) = path.split_once('/').unwrap();
            by_version.entry(version).or_default().push(path);
        }
        for (version, paths) in by_version {
            uses.extend(uses_of(
                record,
                &format!("crds::{module}::{version}"),
                &paths,
            ));
        }
    }
    uses
}

fn is_within(path: &str, outer: &str) -> bool {
    let rest = path.strip_prefix(outer);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

fn update_through(project: Project, module: &str, folder: &str, releases: &[&str]) {
    let mut workspace = Workspace::new();
    workspace.mirror = Some(upstream());
    let mut urls = Vec::new();
    for file in files(&project.at(releases[0]).join(folder)) {
        let file = file.unwrap();
        let location = file.strip_prefix(upstream()).unwrap().display();
        urls.push(format!("https://{location}"));
    }
    workspace.add("lamps", &urls, None).unwrap();
    workspace.generate().unwrap();

    let consumer = Consumer::with_runtime(module);
    let check = |uses: &[Use]| {
        let mut program =
            String::from("#![allow(warnings)]\nmod crds;\nuse crdsmith_runtime::Unset;\n");
        for (index, Use { code, .. }) in uses.iter().enumerate() {
            writeln!(program, "fn use_{index}() {{ {code} }}").unwrap();
        }
        consumer.write("src/lib.rs", program);
        write_to(&consumer.path().join("src/crds"), &mut workspace.modules()).unwrap();
        consumer.cargo("build").exits(0);
    };
    let mut program = uses(&workspace, module);
    check(&program);
    for release in &releases[1..] {
        let total = program.len();
        for change in workspace.upgrade(release) {
            if change.breaks_code {
                program.retain(|line| !line.paths.iter().any(|path| is_within(path, &change.path)));
            }
        }
        check(&program);
        println!(
            "{release}: {} of {total} lines were promised to compile, and do",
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
