//! Tests of the kit itself.
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod cluster;
mod commands;

mod corpus {
    #[test]
    #[ignore = "needs the corpus"]
    fn the_catalog_is_unpacked() {
        let entries = walkdir::WalkDir::new(crdsmith_testkit::crd_catalog())
            .into_iter()
            .map(Result::unwrap);
        assert!(entries.filter(|entry| entry.file_type().is_file()).count() > 1000);
    }
}
