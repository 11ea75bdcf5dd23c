//! A large `List` is read item by item, and reads as a small one does.
#![allow(clippy::unwrap_used)]

use crdsmith_schema::{FieldPath, Source};

/// Each has two items. `PAD` stands for a text that makes the list small or large.
const LISTS: [&str; 7] = [
    "apiVersion: v1\nitems:\n- a: PAD\n  b: |+\n    c\n\n# note\n- {a: 1, a: 2}\nkind: PodList\nmetadata: {}\n",
    "  kind: List\n  apiVersion: v1\n  items:\n    - # - note\n      # - note\n      a: PAD\n    - kind: A\n      kind: B\n      b: |+\n        c\n  metadata:",
    "apiVersion: v1\r\nkind: List\r\nitems:\r\n- a: \"PAD\r\n- b: c\"\r\n- &x\r\n  a: [&y 1,\r\n*y]\r\n",
    "apiVersion: v1\nkind: List\nitems: [{a: PAD}, # note\n  {b: é, a: 1, a: 2},]\n",
    "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: List, items: [a]}\n- a: PAD",
    r#"{"apiVersion":"v1","items":[{"b":"é}","c":"PAD"},{"a":1,"a":2}],"kind":"PodList"}"#,
    "{\n \"kind\": \"List\",\n \"metadata\": 1,\n \"apiVersion\": \"v1\",\n \"items\": [\n  {\"a\": \"PAD\"} ,\n  {\n   \"a\": 1.0\n  }\n ]\n}",
];

fn source(text: &str, pad: &str) -> Source {
    Source::new("list", text.replace("PAD", pad)).unwrap()
}

fn large() -> String {
    "x".repeat(300_000)
}

/// All that can be seen of each document, apart from the padding.
fn seen(source: &Source, pad: &str) -> Vec<String> {
    let mut all = Vec::new();
    for document in source.documents() {
        let document = document.unwrap();
        let key = document.locate_key(&FieldPath::from_iter(["a"]));
        let places = [document.position(), &key].map(|position| {
            let before = &source.text()[..position.bytes.start];
            let line = before.rsplit('\n').next().unwrap();
            assert_eq!(position.column, line.chars().count() + 1);
            (position.line, line.replace(pad, ""))
        });
        all.push(format!(
            "{} {places:?} {:?} {:?} {:?}",
            document.value.to_string().replace(pad, ""),
            document.duplicate_keys(),
            document.run_together().map(|error| error.to_string()),
            document.text(),
        ));
    }
    all
}

#[test]
fn each_item_is_a_part_that_reads_as_in_a_small_list() {
    for list in LISTS {
        let next = if list.starts_with('{') { "" } else { "---\n" };
        let text = format!("{list}\n{next}{{\"a\": \"after\"}}");
        let (whole, cut) = (source(&text, "xx"), source(&text, &large()));
        assert_eq!(
            (whole.parts().count(), cut.parts().count()),
            (2, 3),
            "{list}"
        );
        assert_eq!(seen(&cut, &large()), seen(&whole, "xx"), "{list}");
    }
}

#[test]
fn what_cannot_be_cut_is_parsed_whole() {
    for rest in [
        "kind: List\nitems:\n- &x {a: PAD}\n- *x\n",
        "kind: List\nitems:\n- a: &x PAD\n- a: *x\n",
        "kind: List\nitems:\n- a: PAD\n- b\n",
        "kind: List\nitems: [a: PAD, b: c]\n",
        "kind: List\nitems:\n- a: PAD\nitems:\n- a: 1\n",
        "kind: List\nitems:\n- a: PAD\n...\nb: 1\n",
        "items:\n- a: PAD\n- a: 1\nkind: Widget\n",
    ] {
        let text = format!("apiVersion: v1\n{rest}");
        let [small, large] = ["xx", &large()].map(|pad| {
            let parts = Vec::from_iter(source(&text, pad).parts());
            assert_eq!(parts.len(), 1, "{rest}");
            let parsed = parts[0].clone().parse().unwrap();
            let stray_text = parsed.list_run_together.or(parsed.passed_over);
            (parsed.documents.len(), stray_text.is_some())
        });
        assert_eq!(small, large, "{rest}");
    }
}

#[test]
fn a_mistake_in_a_large_list_names_its_line() {
    for mistake in ["a: [b", "a: b: c", "a: .inf", "a: *b"] {
        let text = format!("apiVersion: v1\nkind: List\nitems:\n- a: PAD\n- {mistake}\n");
        let [small, large] = ["xx", &large()].map(|pad| {
            let error = source(&text, pad).documents().find_map(Result::err);
            error.unwrap().to_string()
        });
        assert!(large.starts_with("list:5:"), "{large}");
        assert_eq!(small, large);
    }
}

#[test]
fn a_mistake_in_a_large_list_s_own_metadata_is_refused() {
    for text in [
        "apiVersion: v1\nkind: List\nitems:\n- a: PAD\nmetadata: {a: .inf}\n",
        "apiVersion: v1\nkind: List\nitems:\n- a: PAD\nmetadata: {a: x?y}\n",
        "metadata: {<<: 1}\napiVersion: v1\nkind: List\nitems: [{a: PAD}]\n",
        r#"{"metadata":{"a":"\ud800"},"apiVersion":"v1","kind":"List","items":[{"a":"PAD"}]}"#,
    ] {
        let [small, large] = ["xx", &large()].map(|pad| {
            let error = source(text, pad).documents().find_map(Result::err);
            error.map(|error| error.to_string())
        });
        assert!(small.is_some() || text.starts_with('{'), "{text}");
        assert_eq!(small, large, "{text}");
    }
}
