//! Input past the stated limits.

use std::fs::File;

use crdsmith_testkit::measure;

use crate::{cli, column, validate, widget};

fn alias_bomb() -> String {
    let levels = (1..40).map(|level| {
        format!(
            "l{level}: &l{level} [{}]\n",
            format!("*l{},", level - 1).repeat(9)
        )
    });
    format!("l0: &l0 {{a: b}}\n{}", levels.collect::<String>())
}

#[test]
fn a_file_is_left_at_its_first_excess_and_the_next_is_read() {
    let cli = cli();
    cli.write("b.yaml", widget("next", "{}"));
    for excess in [
        alias_bomb(),
        "[".repeat(100_000),
        format!("a: {}", "{a: ".repeat(201)),
    ] {
        cli.write(
            "a.yaml",
            widget("before", "{}")
                + &format!("{excess}\n---\n{}", widget("after", "{}")).repeat(40),
        );
        let outcome = validate(&cli, "--output json a.yaml b.yaml").exits(2);
        assert_eq!(column(&outcome, "name"), ["before", "-", "next"]);
    }
}

#[test]
fn a_refusal_takes_little_memory() {
    let cli = cli();
    File::create(cli.folder().join("large.yaml"))
        .unwrap()
        .set_len(1 << 30)
        .unwrap();
    cli.write(
        "bomb.yaml",
        format!("# {}\n{}", "padding ".repeat(10_000), alias_bomb()),
    );
    let dense = format!(r#"{{"a":[{}0]}}"#, r#"{"a":1},"#.repeat(600_000));
    cli.write("dense.yaml", format!("---\n{dense}"));
    cli.write("dense.json", dense);
    for (file, cause) in [
        ("large.yaml", "larger than 128 MiB"),
        ("bomb.yaml", "aliases expand"),
        ("dense.yaml", "over 80 MiB"),
        ("dense.json", "over 80 MiB"),
    ] {
        let (usage, outcome) = measure(cli.command().args(["validate", file]));
        assert!(outcome.exits(2).stderr.contains(cause));
        assert!(usage.peak_rss < 200_000_000, "{file}: {usage:?}");
    }
}

#[test]
fn a_large_list_is_never_all_in_memory() {
    let cli = cli();
    // Together the items would take over 400 MB.
    let mappings = r#"{"a": 1}, "#.repeat(999) + "{}";
    let item = format!(
        r#"{{"apiVersion": "a.b/v1", "kind": "C", "metadata": {{"name": "a"}}, "spec": [{mappings}]}}"#
    );
    let items = vec![item; 600];
    let yaml = format!(
        "apiVersion: v1\nitems:\n- {}\nkind: List\n",
        items.join("\n- ")
    );
    cli.write("list.yaml", yaml);
    let json = format!(
        r#"{{"apiVersion": "v1", "items": [{}], "kind": "List"}}"#,
        items.join(",")
    );
    cli.write("list.json", json);
    for file in ["list.yaml", "list.json"] {
        let arguments = ["validate", "--allow-unchecked", "--output", "json", file];
        let (usage, outcome) = measure(cli.command().args(arguments));
        assert_eq!(outcome.exits(0).json_lines().len(), 600);
        assert!(usage.peak_rss < 200_000_000, "{file}: {usage:?}");
    }
}
