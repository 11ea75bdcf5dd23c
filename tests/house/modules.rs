//! Within each crate, the top-level modules depend one way.
//!
//! A module depends on another if one of its files has a path that leads there from the crate's
//! root, directly or through a name that the root imports. Unit tests count too.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use crdsmith_testkit::Folder;
use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::layers::crates;

/// A file's tokens, with brackets as tokens of their own.
fn words(stream: TokenStream) -> Vec<String> {
    let mut all = Vec::new();
    for token in stream {
        let TokenTree::Group(group) = token else {
            all.push(token.to_string());
            continue;
        };
        let [open, close] = match group.delimiter() {
            Delimiter::Brace => ["{", "}"],
            _ => ["(", ")"],
        };
        all.push(open.to_owned());
        all.extend(words(group.stream()));
        all.push(close.to_owned());
    }
    all
}

fn read(file: &Path) -> Vec<String> {
    words(fs::read_to_string(file).unwrap().parse().unwrap())
}

/// The module of each name in the crate's root.
fn homes(root: &[String]) -> BTreeMap<&str, &str> {
    let mut homes = BTreeMap::new();
    for three in root.windows(3) {
        if three[0] == "mod" && three[2] == ";" {
            homes.insert(three[1].as_str(), three[1].as_str());
        }
    }
    let modules = homes.clone();
    for statement in root.split(|word| word == ";") {
        let mut home = None;
        for word in statement.iter().skip_while(|word| *word != "use") {
            if let Some(module) = modules.get(word.as_str()) {
                home = Some(*module);
            } else if let Some(home) = home {
                homes.entry(word).or_insert(home);
            }
        }
    }
    homes
}

/// The first name of a path, or of each path in braces.
fn first_names(words: &[String]) -> Vec<&str> {
    if words[0] != "{" {
        return vec![&words[0]];
    }
    let mut names = Vec::new();
    let mut depth = 0;
    for pair in words.windows(2) {
        match pair[0].as_str() {
            "{" => depth += 1,
            "}" if depth == 1 => break,
            "}" => depth -= 1,
            _ => {}
        }
        if depth == 1 && (pair[0] == "{" || pair[0] == ",") && pair[1] != "}" {
            names.push(pair[1].as_str());
        }
    }
    names
}

/// The names of the crate's root that a file uses, if it is `depth` modules below the root.
fn root_names(words: &[String], depth: usize) -> Vec<&str> {
    let climb = ["super", ":", ":"].repeat(depth);
    let mut names = Vec::new();
    for start in 1..words.len() {
        // A macro's `$crate` is for the crate that calls it.
        if words[start - 1] == "$" {
            continue;
        }
        for prefix in [&["crate", ":", ":"], &climb[..]] {
            let end = start + prefix.len();
            if words.get(start..end).is_some_and(|found| found == prefix) {
                names.extend(first_names(&words[end..]));
            }
        }
    }
    names
}

/// Each set of top-level modules in `src` that depend on each other.
fn cycles(src: &Path) -> Vec<BTreeSet<String>> {
    let roots = ["lib.rs", "main.rs"].map(|name| src.join(name));
    let root = read(roots.iter().find(|file| file.exists()).unwrap());
    let homes = homes(&root);
    let mut graph = DiGraph::<&str, ()>::new();
    let mut nodes = BTreeMap::new();
    for module in homes.values() {
        nodes
            .entry(*module)
            .or_insert_with(|| graph.add_node(module));
    }
    for entry in walkdir::WalkDir::new(src) {
        let file = entry.unwrap().into_path();
        let Some(path) = file
            .strip_prefix(src)
            .unwrap()
            .to_str()
            .unwrap()
            .strip_suffix(".rs")
        else {
            continue;
        };
        let modules: Vec<_> = path.trim_end_matches("/mod").split('/').collect();
        let Some(&from) = nodes.get(modules[0]) else {
            continue;
        };
        for name in root_names(&read(&file), modules.len()) {
            if let Some(home) = homes.get(name) {
                graph.update_edge(from, nodes[home], ());
            }
        }
    }
    let mut found = Vec::new();
    for component in tarjan_scc(&graph) {
        if component.len() > 1 {
            found.push(
                component
                    .iter()
                    .map(|&node| graph[node].to_owned())
                    .collect(),
            );
        }
    }
    found
}

#[test]
fn no_top_level_modules_form_a_cycle() {
    let mut found = BTreeMap::new();
    for (name, package) in crates() {
        found.insert(name, cycles(&package.folder.join("src")));
    }
    found.retain(|_, cycles| !cycles.is_empty());
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn a_cycle_is_found_however_its_paths_are_written() {
    let src = Folder::default();
    src.write(
        "lib.rs",
        "mod a; mod b; mod c; mod d; pub use c::{Other, Thing};",
    );
    src.write("a.rs", "use super::{b::{x, y}, d};");
    src.write("b/inner.rs", "fn f() { m!(super::super::Thing); }");
    src.write("d.rs", "// crate::a\nuse std::a;");
    src.write("c/mod.rs", "use super::d;");
    assert!(cycles(src.path()).is_empty());

    src.write("c/mod.rs", "use crate::a::Item;");
    assert_eq!(
        cycles(src.path()),
        [["a", "b", "c"].map(String::from).into()]
    );
}
