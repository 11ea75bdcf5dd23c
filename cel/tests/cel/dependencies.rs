//! An exact requirement would keep users from depending on any other compatible version of that
//! crate.

use std::process::Command;

use serde_json::Value;

#[test]
fn no_published_crate_pins_a_third_party_dependency() {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    for package in packages.iter().filter(|each| each["publish"].is_null()) {
        for dependency in package["dependencies"].as_array().unwrap() {
            let is_ours = dependency["name"].as_str().unwrap().starts_with("crdsmith");
            let is_pinned = dependency["req"].as_str().unwrap().starts_with('=');
            assert!(is_ours || !is_pinned, "{}: {dependency}", package["name"]);
        }
    }
}
