//! Whatever the quick reader takes, it reads as the full parser does.

use serde_json::Value;

use crate::read::yaml;

const SEEDS: [&str; 8] = [
    "# note\napiVersion: v1\nmetadata:\n  name: a-b # note\n  labels:\n    a.io/b: c:d#e\n\nspec:\n",
    "a:\n- b: 1\n  c:\n  - - 0644\n    - yes\n  -\n  -\n    d: ~\n- -1.50\ne:\n    - é ü\n",
    "a: one\n  two - [three]\n\n  'four'\nb:\n  five\n six\n443: no\n'c d': x\n\"e\": y\n",
    "a: 'it''s\n\n   so '\nb: \"\\u00e9\\n\\\"\\\\ \n  c\\ \"\nc:\n- \"d\" # e\n- 'f': ''\n",
    "a: |\n  one\n\n    two\n  # three\n \n # note\nb: |+ # note\n c\n\n\nd: |-\n  e\n   \n",
    "- >\n  one\n  two\n\n  three\n    four\n  five\n- a: >-\n    b\n    c\n- >+\n d\n",
    "a: [b, 'c', {d: [1, -2, ], \"e\":f, g h: {}}, [], http://i/j]\nk: { l: m } # note\n",
    "  a:\n    [x]\n  b:\n    |\n    c\n  d:   \n  - {e: f}\n",
];

#[rustfmt::skip]
const PIECES: [&str; 44] = [
    " ", "  ", "\n", "\n\n", "\n ", "\n  ", "\n    ", "-", "- ", ":", ": ", ":\n", "#", " #", "'", "\"", "\\", "\\/",
    "[", "]", "{", "}", ",", "?", "? ", "|", ">", "+", "2", "a", "a: ", "&a ", "*a", "!", "<<: ", "%", "\n---", "\n...",
    "\t", "\r", "\u{85}", "\u{a0}", "\u{feff}", ".inf",
];

/// Whether the quick reader took the text.
#[track_caller]
fn agrees(text: &str) -> bool {
    let Some((value, span)) = super::parse(text) else {
        return false;
    };
    let full = yaml::parse::<Value>(text).ok();
    let full = full.filter(|full| full.rest.is_none() && full.budget.duplicate_keys.is_empty());
    assert_eq!(
        Some((value, span)),
        full.and_then(|full| full.root),
        "{text:?}"
    );
    true
}

#[test]
fn the_common_forms_are_taken() {
    for seed in SEEDS {
        assert!(agrees(seed) && agrees(seed.trim_end()), "{seed:?}");
    }
}

#[test]
fn a_key_is_no_longer_than_yaml_allows() {
    for length in [900, 1020, 1030] {
        let key = "k".repeat(length);
        for text in [
            format!("{key}: 1"),
            format!("- '{key}': 1"),
            format!("a: {{{key}: 1}}"),
        ] {
            assert_eq!(agrees(&text), length == 900);
        }
    }
}

#[test]
fn edited_texts_are_read_alike_or_left_alone() {
    let mut random = fastrand::Rng::with_seed(1);
    let (rounds, mut taken) = (40_000, 0);
    for round in 0..rounds {
        let mut text = SEEDS[round % SEEDS.len()].to_owned();
        for _ in 0..random.usize(1..4) {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.usize(..3));
            let piece = PIECES.get(random.usize(..PIECES.len() + 8));
            text.replace_range(start..end, piece.unwrap_or(&""));
        }
        taken += usize::from(agrees(&text));
    }
    assert!(taken > rounds / 5, "{taken}");
}

mod corpus {
    use crate::{Source, files};

    #[test]
    #[ignore = "needs the corpora"]
    fn real_files_are_read_alike() {
        let (mut documents, mut taken) = (0, 0);
        for folder in [
            crdsmith_testkit::projects(),
            crdsmith_testkit::crd_catalog(),
        ] {
            let paths = files(&folder).into_iter().flatten();
            let sources = paths.flat_map(|path| Source::read(&path));
            // The full parser is slow in a debug build, and large CRDs are much like small ones.
            for source in sources.filter(|source| source.text().len() < 30_000) {
                for part in source.parts() {
                    documents += 1;
                    taken += usize::from(super::agrees(part.text()));
                }
            }
        }
        assert!(taken > documents * 3 / 4, "{taken} of {documents}");
    }
}
