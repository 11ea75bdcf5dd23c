//! Loading on need, on the catalog of CRDs.

use std::path::Path;

use crdsmith_manifests::KnownKinds;
use crdsmith_schema::{Source, files};
use crdsmith_testkit::crd_catalog;

use crate::NothingBundled;

#[test]
#[ignore = "needs the corpus"]
fn a_skimmed_crd_is_the_one_that_the_full_reader_gives() {
    let files = files(&crd_catalog());
    assert!(files.len() > 1000);
    for file in files.into_iter().step_by(10) {
        let file = [file.unwrap()];
        let known = KnownKinds::load(NothingBundled, Path::new("none"), Vec::new(), &file).unwrap();
        for kind in Source::read(&file[0]).unwrap().kinds().unwrap() {
            let found = known.find(&kind.api_version(&kind.versions[0]), &kind.name);
            assert!(found.unwrap().as_deref() == Some(&kind), "{file:?}");
        }
    }
}
