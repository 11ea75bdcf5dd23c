//! What each release promised. A release's folder holds what users wrote and stored with it, so a
//! later change may add a folder or a file, and never edits or removes one.
#![allow(
    clippy::panic,
    clippy::unwrap_used,
    reason = "helpers fail a test by panicking"
)]

mod command;
mod project;

#[rustfmt::skip]
mod v0_1 {
    mod bindings;
    mod generated;
    mod program;

    #[test]
    fn its_generated_code_builds_and_works() {
        bindings::check();
    }
}

const CRDSMITH: &str = env!("CARGO_BIN_EXE_crdsmith");

fn stored(path: &str) -> std::path::PathBuf {
    crdsmith_testkit::checkout()
        .join("tests/compatibility/v0_1")
        .join(path)
}
