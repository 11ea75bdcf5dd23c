//! Several CRDs for one kind.

use crdsmith_check::Report;
use crdsmith_manifests::KnownKinds;
use crdsmith_schema::Source;
use crdsmith_testkit::Folder;

use crate::{crd, judge, load, summary};

const WIDE: &str = "{type: object, properties: {size: {type: integer}, colour: {type: string}}}";
const NARROW: &str = "{type: object, properties: {size: {type: integer}}}";

fn lamp(spec: &str) -> String {
    crd("Lamp", &["v1"], spec)
}

fn judge_lamp(kinds: KnownKinds, spec: &str) -> Report {
    judge(kinds, "a.io/v1", "Lamp", spec)
}

fn define(kinds: &mut KnownKinds, file: &str, text: &str) {
    kinds.add_defined_in(&Source::new(file, text).unwrap());
}

fn assert_names_both(report: &Report) {
    let text = report.to_string();
    assert!(
        text.contains("wide.yaml") && text.contains("narrow.yaml"),
        "{text}"
    );
}

#[test]
fn crds_of_one_rank_must_agree_in_any_order() {
    let folder = Folder::default();
    let texts = [("wide.yaml", lamp(WIDE)), ("narrow.yaml", lamp(NARROW))];
    for (name, text) in &texts {
        folder.write(name, text);
    }
    let project = Folder::default();
    project.write("project/wide.yaml", lamp(WIDE));
    project.write("project/narrow.yaml", lamp(NARROW));
    let sources = "format: 1\nsources: {a: {paths: [wide.yaml]}, b: {paths: [narrow.yaml]}}";
    project.write("project/sources.yaml", sources);
    let among_manifests = |order: &[usize]| {
        let mut kinds = KnownKinds::default();
        for &index in order {
            define(&mut kinds, texts[index].0, &texts[index].1);
        }
        kinds
    };

    for (spec, expected) in [
        ("{size: 1}", "valid"),
        ("{colour: red}", "unchecked conflicting-crds"),
        ("{size: a, colour: red}", "invalid type"),
    ] {
        let given = judge_lamp(load(&folder, &["wide.yaml", "narrow.yaml"]), spec);
        let reversed = judge_lamp(load(&folder, &["narrow.yaml", "wide.yaml"]), spec);
        assert_eq!(given, reversed);
        let defined = judge_lamp(among_manifests(&[0, 1]), spec);
        assert_eq!(defined, judge_lamp(among_manifests(&[1, 0, 1, 0]), spec));
        for report in [given, defined, judge_lamp(load(&project, &[]), spec)] {
            assert_eq!(summary(&report), expected);
            if !report.unchecked().is_empty() {
                assert_names_both(&report);
            }
        }
    }
}

#[test]
fn a_rank_decides_and_says_so_where_it_matters() {
    let folder = Folder::default();
    folder.write("wide.yaml", lamp(WIDE));
    folder.write("project/narrow.yaml", lamp(NARROW));
    let over_project = || load(&folder, &["wide.yaml"]);
    assert_eq!(summary(&judge_lamp(over_project(), "{size: 1}")), "valid");
    let report = judge_lamp(over_project(), "{colour: red}");
    assert_eq!(summary(&report), "valid conflicting-crds");
    assert_names_both(&report);

    let mut kinds = over_project();
    define(&mut kinds, "narrow.yaml", &lamp(NARROW));
    let report = judge_lamp(kinds, "{colour: red}");
    assert_eq!(summary(&report), "invalid unknown-field conflicting-crds");
    assert_names_both(&report);
}

#[test]
fn a_dropped_version_is_a_disagreement_but_a_file_for_each_version_is_not() {
    let folder = Folder::default();
    folder.write("both.yaml", crd("Lamp", &["v1", "v2"], WIDE));
    folder.write("v1.yaml", crd("Lamp", &["v1"], WIDE));
    folder.write("v2.yaml", crd("Lamp", &["v2"], NARROW));
    folder.write("project/v1.yaml", crd("Lamp", &["v1"], WIDE));
    for (given, expected) in [
        (&["both.yaml", "v2.yaml"][..], "unchecked conflicting-crds"),
        (&["v1.yaml", "v2.yaml"], "valid"),
        // It does not fall back on the project's.
        (&["v2.yaml"], "invalid version conflicting-crds"),
    ] {
        assert_eq!(summary(&judge_lamp(load(&folder, given), "{}")), expected);
    }
}

#[test]
fn copies_may_differ_in_what_cannot_change_a_verdict() {
    let one = "{type: object, required: [a, b], x-kubernetes-validations: [{rule: 'true', message: A}], \
               properties: {a: {type: string, enum: [p, q]}, b: {type: array, items: {type: string}}}}";
    let kept = |other: &str| {
        let mut kinds = KnownKinds::default();
        define(&mut kinds, "2.yaml", &lamp(other));
        define(&mut kinds, "1.yaml", &lamp(one));
        let mut all = kinds.all().unwrap();
        all.retain(|kind| kind.name == "Lamp");
        assert_eq!(all[0].origin.as_ref().unwrap().file, "1.yaml");
        summary(&judge_lamp(kinds, "{a: p, b: []}"))
    };
    for (from, to, expected) in [
        ("[a, b]", "[b, a], description: B", "valid"),
        ("message: A", "message: B", "valid"),
        ("array", "array, x-kubernetes-list-type: atomic", "valid"),
        ("'true'", "'false'", "unchecked conflicting-crds"),
        ("[p, q]", "[q]", "unchecked conflicting-crds"),
        ("array", "array, minItems: 1", "unchecked conflicting-crds"),
        // A field may be called like a keyword.
        (
            "{a: {",
            "{title: {type: integer, default: x}, a: {",
            "unchecked conflicting-crds",
        ),
    ] {
        assert_eq!(kept(&one.replace(from, to)), expected, "{to}");
    }
}

#[test]
fn all_lists_each_version_once_with_the_definition_that_counts() {
    let folder = Folder::default();
    folder.write("old.yaml", crd("Lamp", &["v1", "v2"], WIDE));
    folder.write("project/lamp.yaml", crd("Lamp", &["v3"], WIDE));
    folder.write("project/torch.yaml", crd("Torch", &["v1"], WIDE));
    let mut kinds = load(&folder, &["old.yaml"]);
    define(&mut kinds, "new.yaml", &crd("Lamp", &["v2"], NARROW));
    let all = kinds.all().unwrap();
    assert!(all.iter().any(|kind| kind.is("apps", "Deployment")));
    let mut listed = Vec::new();
    for kind in all.iter().filter(|kind| kind.group == "a.io") {
        let file = kind
            .origin
            .as_ref()
            .unwrap()
            .file
            .rsplit('/')
            .next()
            .unwrap();
        listed.extend(kind.versions.iter().map(|it| format!("{} {file}", it.name)));
    }
    assert_eq!(listed, ["v1 old.yaml", "v2 new.yaml", "v1 torch.yaml"]);
}

#[test]
fn file_names_do_not_decide_which_files_are_pieces() {
    for names in ["abc", "acb", "bac", "bca", "cab", "cba"] {
        let folder = Folder::default();
        for (name, versions) in names.chars().zip([&["v1"][..], &["v1", "v2"], &["v2"]]) {
            folder.write(format!("crds/{name}.yaml"), crd("Lamp", versions, WIDE));
        }
        let report = judge_lamp(load(&folder, &["crds"]), "{}");
        assert_eq!(summary(&report), "unchecked conflicting-crds", "{names}");
    }
}

#[test]
fn one_dissenter_is_heard_among_many_rivals() {
    let mut kinds = KnownKinds::default();
    for limit in 1..=300 {
        let spec = format!("{{type: integer, maximum: {limit}}}");
        define(&mut kinds, &format!("{limit}.yaml"), &lamp(&spec));
    }
    assert_eq!(
        summary(&judge_lamp(kinds, "2")),
        "unchecked conflicting-crds"
    );
}
