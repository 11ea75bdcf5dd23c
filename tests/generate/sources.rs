//! `add`, `sync` and `update`, and the lock that they keep.

use std::fs;

use crdsmith_testkit::Cli;
use serde_json::json;

use crate::support::*;

fn added() -> Cli {
    let cli = cli();
    cli.run(["add", "lamps", &publish(&cli, "v1.0.0", &simple_lamp())])
        .exits(0);
    cli
}

fn sources(cli: &Cli) -> impl PartialEq + std::fmt::Debug + use<> {
    contents(&cli.folder().join("crd-sources"))
}

#[test]
fn add_pins_saves_and_records() {
    let cli = added();
    let expected = "format: 1\nsources:\n  lamps:\n    version: v1.0.0\n    urls:\n      - https://example.com/{version}/lamps.yaml\n";
    assert_eq!(read(&cli, "crd-sources/sources.yaml"), expected);
    assert_eq!(
        read(&cli, "crd-sources/lamps/lamps.yaml"),
        read(&cli, "mirror/example.com/v1.0.0/lamps.yaml")
    );
    assert_holds(
        &read(&cli, "crd-sources/sources.lock"),
        &["format: 1", "sha256: ", "name: LampSpec"],
    );
    cli.run(words("generate --check")).exits(0);
    assert_holds(
        &cli.run(words("add lamps https://example.com/other.yaml"))
            .exits(2)
            .stderr,
        &["already has a source"],
    );
}

#[test]
fn edits_keep_comments_indentation_and_line_ends() {
    let cli = cli();
    cli.write(
        "crd-sources/own/lamp.json",
        simple_lamp()
            .to_string()
            .replace("example.com", "example.org"),
    );
    cli.write(
        "crd-sources/sources.yaml",
        "\u{feff}---\r\nformat: 1 # one\r\nsources: # all\r\n    own: {paths: [own]}\r\n---\r\n",
    );
    cli.run(["add", "lamps", &publish(&cli, "1.10", &simple_lamp())])
        .exits(0);
    publish(&cli, "1.20", &simple_lamp());
    cli.run(words("update lamps 1.20")).exits(0);
    let text = read(&cli, "crd-sources/sources.yaml");
    assert_holds(
        &text,
        &[
            "format: 1 # one\r\nsources: # all\r\n    lamps:\r\n      version: \"1.20\"\r\n",
            "    own: {paths: [own]}\r\n",
        ],
    );
}

#[test]
fn update_prints_what_changed() {
    let cli = added();
    publish(
        &cli,
        "v2.0.0",
        &lamp(object(json!({"lumens": {"type": "integer"}}))),
    );
    let changes = cli
        .run(words("update lamps v2.0.0 -o json"))
        .exits(0)
        .json_lines();
    assert_eq!(
        changes
            .iter()
            .map(|change| &change["change"])
            .collect::<Vec<_>>(),
        ["field-added", "field-removed"]
    );
    assert_holds(&read(&cli, "crd-sources/lamps/lamps.yaml"), &["lumens"]);
    cli.run(words("generate --check")).exits(0);
}

#[test]
fn a_failed_update_changes_nothing() {
    let cli = added();
    cli.write(
        "crd-sources/sources.yaml",
        read(&cli, "crd-sources/sources.yaml") + "    rename: {Lamp.spec.watts: power}\n",
    );
    publish(
        &cli,
        "v2.0.0",
        &lamp(json!({"type": "object", "required": true})),
    );
    publish(&cli, "v3.0.0", &lamp(json!({"type": "object"})));
    let before = sources(&cli);
    for (version, expected) in [
        ("v9.0.0", "not in the mirror"),
        ("v2.0.0", "must be a list"),
        ("v3.0.0", "matches nothing"),
        ("../v1.0.0", "not a tag"),
    ] {
        assert_holds(
            &cli.run(["update", "lamps", version]).exits(2).stderr,
            &[expected],
        );
        assert_eq!(sources(&cli), before);
    }
}

#[test]
fn a_wrong_checksum_changes_nothing() {
    let cli = added();
    fs::remove_file(cli.folder().join("crd-sources/lamps/lamps.yaml")).unwrap();
    publish(&cli, "v1.0.0", &lamp(json!({"type": "object"})));
    let (before, cache) = (sources(&cli), cli.folder().join("empty-cache"));
    let cli = cli.env("CRDSMITH_CACHE", cache);
    assert_holds(&cli.run(["sync"]).exits(2).stderr, &["wrong checksum"]);
    assert_eq!(sources(&cli), before);

    publish(&cli, "v1.0.0", &simple_lamp());
    assert_holds(
        &cli.run(["generate"]).exits(2).stderr,
        &["run `crdsmith sync`"],
    );
    cli.run(["sync"]).exits(0);
    cli.run(words("generate --check")).exits(0);
}

#[test]
fn a_saved_file_may_get_crlf_but_no_edit() {
    let (cli, saved) = (added(), "crd-sources/lamps/lamps.yaml");
    for file in [saved, "crd-sources/sources.lock"] {
        cli.write(file, read(&cli, file).replace('\n', "\r\n"));
    }
    cli.run(words("generate --check")).exits(0);
    cli.write(saved, read(&cli, saved).replace("watts", "volts"));
    for command in ["generate", "sync"] {
        assert_holds(
            &cli.run([command]).exits(2).stderr,
            &["does not have the SHA-256"],
        );
    }
    assert_holds(&read(&cli, saved), &["volts"]);
}

#[test]
fn a_newer_format_is_refused_untouched() {
    for file in ["crd-sources/sources.yaml", "crd-sources/sources.lock"] {
        let cli = added();
        cli.write(
            file,
            read(&cli, file).replace("format: 1", "format: 2\nnovelty: true"),
        );
        let before = sources(&cli);
        for command in [
            "generate",
            "sync",
            "update lamps v1.0.0",
            "add more https://example.com/v1.0.0/lamps.yaml",
        ] {
            assert_holds(
                &cli.run(words(command)).exits(2).stderr,
                &["has format 2", "update crdsmith"],
            );
        }
        assert_eq!(sources(&cli), before);
    }
}

#[test]
fn validate_and_status_know_the_project() {
    let cli = added();
    let rule =
        "    readiness: [{apiVersion: example.com/v1, kind: Lamp, current: spec.watts > 10}]\n";
    cli.write(
        "crd-sources/sources.yaml",
        read(&cli, "crd-sources/sources.yaml") + rule,
    );
    let object = |watts| {
        json!({"apiVersion": "example.com/v1", "kind": "Lamp", "metadata": {"name": "a"}, "spec": {"watts": watts}})
            .to_string()
    };
    cli.run_with_stdin(words("validate -"), object(json!(5)))
        .exits(0);
    cli.run_with_stdin(words("validate -"), object(json!("five")))
        .exits(1);
    cli.run_with_stdin(words("status -f -"), object(json!(5)))
        .exits(1);
    cli.run_with_stdin(words("status -f -"), object(json!(50)))
        .exits(0);
}

#[test]
fn update_fetches_a_branch_again() {
    let cli = cli();
    cli.run([
        "add",
        "lamps",
        "--version=main",
        &publish(&cli, "main", &simple_lamp()),
    ])
    .exits(0);
    publish(
        &cli,
        "main",
        &lamp(object(
            json!({"watts": {"type": "integer"}, "volts": {"type": "integer"}}),
        )),
    );
    assert_holds(
        &cli.run(words("update lamps main")).exits(0).stdout,
        &["spec.volts: is new"],
    );
}

#[test]
fn sources_that_share_a_version_move_together() {
    let cli = cli();
    for (version, field) in [("v1", "watts"), ("v2", "volts")] {
        publish(&cli, version, &simple_lamp());
        let torch = simple_lamp()
            .to_string()
            .replace("Lamp", "Torch")
            .replace("watts", field);
        cli.write(format!("mirror/example.com/{version}/torches.yaml"), torch);
    }
    let text = "format: 1\nsources:\n  lamps: &shared\n    version: v1\n    urls: ['https://example.com/{version}/lamps.yaml']\n  \
        torches:\n    <<: *shared\n    urls: ['https://example.com/{version}/torches.yaml']\n";
    cli.write("crd-sources/sources.yaml", text);
    assert_holds(
        &cli.run(words("update lamps v2")).exits(0).stdout,
        &["Torch", "spec.watts: is gone"],
    );
}

#[test]
fn a_file_with_crlf_may_lose_them() {
    let cli = cli();
    cli.write(
        "mirror/example.com/lamps.yaml",
        format!("{:#}\n", simple_lamp()).replace('\n', "\r\n"),
    );
    cli.run(words("add lamps https://example.com/lamps.yaml"))
        .exits(0);
    cli.write(
        "crd-sources/lamps/lamps.yaml",
        read(&cli, "crd-sources/lamps/lamps.yaml").replace('\r', ""),
    );
    cli.run(words("generate --check")).exits(0);
}

#[test]
fn a_token_in_a_url_is_not_printed() {
    let cli = cli();
    let url =
        publish(&cli, "v1.0.0", &simple_lamp()).replace("://", "://me:hunter2@") + "?token=hunter2";
    let notes = cli.run(["add", "lamps", &url]).exits(0).stderr
        + &cli.run(words("update lamps v9")).exits(2).stderr;
    assert!(
        notes.contains("do not commit a token") && !notes.contains("hunter2"),
        "{notes}"
    );
}

#[test]
#[cfg(unix)]
fn an_edit_keeps_a_link_and_its_rights() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let cli = cli();
    let real = cli.write("real.yaml", "format: 1\n");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    fs::create_dir(cli.folder().join("crd-sources")).unwrap();
    symlink(&real, cli.folder().join("crd-sources/sources.yaml")).unwrap();
    cli.run(["add", "lamps", &publish(&cli, "v1.0.0", &simple_lamp())])
        .exits(0);
    assert_holds(&read(&cli, "real.yaml"), &["lamps:"]);
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn settings_that_would_give_a_broken_output_are_refused() {
    let cli = cli();
    cli.write("lamp.json", simple_lamp().to_string());
    cli.write(
        "torch.json",
        simple_lamp().to_string().replace("Lamp", "Torch"),
    );
    for (settings, expected) in [
        (
            "crate: {name: a, path: a, feature: validate}",
            "has a feature of that name",
        ),
        (
            "crate: {name: a, path: a}, modules: {example.com: lib}",
            "would share the module `lib`",
        ),
        (
            "without: [factories]",
            "sources.yaml:4:3: sources.b: Lamp and Torch share their types",
        ),
    ] {
        let text = format!(
            "format: 1\nsources:\n  a: {{paths: [../lamp.json]}}\n  b: {{paths: [../torch.json], {settings}}}"
        );
        cli.write("crd-sources/sources.yaml", text);
        assert_holds(&cli.run(["generate"]).exits(2).stderr, &[expected]);
    }
}
