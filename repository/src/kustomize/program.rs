//! Writes some steps of a plan to a temporary folder, and runs kustomize on it.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::Plan;
use super::step::Role;
use crate::program::{Failure, run};

/// kubectl has a kustomize of its own, which may be older.
fn kustomize(folder: &Path, options: &[&str]) -> Result<Vec<u8>, Failure> {
    // kustomize could take a relative path for an option, or for a URL.
    let folder = std::path::absolute(folder).map_err(Failure::Io)?;
    let attempt = |program: &str, verb: &str| {
        let mut command = Command::new(program);
        // It stays in the current folder, by which version managers choose the program.
        command.arg(verb).arg(&folder).args(options);
        // The user's preferences for kubectl could turn on plugins or charts.
        command.env("KUBERC", "off").env("GIT_ALLOW_PROTOCOL", "");
        run(&mut command)
    };
    match attempt("kustomize", "build") {
        Err(Failure::Missing) => attempt("kubectl", "kustomize"),
        result => result,
    }
}

/// What the user would get by hand. The caller has made sure that nothing in it is remote.
pub(crate) fn build_in_place(folder: &Path) -> Result<Vec<u8>, Failure> {
    kustomize(folder, &[])
}

/// Builds the steps that are `kept`. Node 7 gets the folder `7`, which each object's origin names.
pub(super) fn build_steps(plan: &Plan, kept: &[usize]) -> Result<Vec<u8>, Failure> {
    let scratch = tempfile::tempdir().map_err(Failure::Io)?;
    for (index, file) in files(plan, kept).iter().enumerate() {
        let folder = scratch.path().join(index.to_string());
        fs::create_dir(&folder).map_err(Failure::Io)?;
        fs::write(folder.join("kustomization.yaml"), file.to_string()).map_err(Failure::Io)?;
    }
    for original in kept
        .iter()
        .flat_map(|&index| &plan.steps[index].step.copies)
    {
        let copy = scratch.path().join(copy_of(original));
        let made = copy.parent().map_or(Ok(()), fs::create_dir_all);
        made.and_then(|()| fs::write(copy, fs::read(original)?))
            .map_err(Failure::Io)?;
    }
    // The other files stay where they are, outside of the temporary folder.
    let options = ["--load-restrictor", "LoadRestrictionsNone"];
    kustomize(&scratch.path().join("0"), &options).map_err(|failure| match failure {
        Failure::Refused(words) => {
            let name = scratch.path().file_name().unwrap_or_default();
            let is_scratch = |word: &&str| word.contains(&*name.to_string_lossy());
            let words = words.split_inclusive(['\'', ' ']);
            Failure::Refused(words.map(|it| hide_if(is_scratch(&it), it)).collect())
        }
        other => other,
    })
}

/// Where in the temporary folder a file is copied to. A generator takes its name for a key.
pub(super) fn copy_of(file: &Path) -> String {
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(file);
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    format!("copies/{hash}/{name}")
}

/// Drops a temporary path, and keeps the character that ends it.
fn hide_if(is_hidden: bool, word: &str) -> &str {
    match word.rfind(['\'', ' ']) {
        Some(end) if is_hidden => word.get(end..).unwrap_or_default(),
        _ if is_hidden => "",
        _ => word,
    }
}

fn files(plan: &Plan, kept: &[usize]) -> Vec<Value> {
    // Those after the last step would be empty.
    let last = kept.last().copied().unwrap_or(0);
    let nodes = &plan.nodes[..plan.nodes.partition_point(|node| node.first_step <= last)];
    let mut files = Vec::from_iter(nodes.iter().map(|node| match &node.parent {
        Some((_, field)) if field == "components" => json!({"kind": "Component", "resources": []}),
        _ => json!({"resources": []}),
    }));
    // Each entry, after the index of the first step that it leads to.
    let mut entries = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        if let Some((parent, field)) = &node.parent {
            let folder = Value::from(format!("../{index}"));
            entries.push((node.first_step, *parent, field.as_str(), folder));
        }
    }
    for &index in kept {
        let planned = &plan.steps[index];
        let step = &planned.step;
        let is_config = step.role == Role::Plugin || step.field == "transformers";
        if !step.is_item {
            files[planned.node][&step.field] = step.value.clone();
        } else if is_config && step.value.is_object() {
            entries.push((
                index,
                planned.node,
                &step.field,
                step.value.to_string().into(),
            ));
        } else {
            entries.push((index, planned.node, &step.field, step.value.clone()));
        }
    }
    entries.sort_by_key(|entry| entry.0);
    for (_, node, field, value) in entries {
        match &mut files[node][field] {
            Value::Array(items) => items.push(value),
            empty => *empty = json!([value]),
        }
    }
    files[0]["buildMetadata"] = json!(["originAnnotations"]);
    files
}
