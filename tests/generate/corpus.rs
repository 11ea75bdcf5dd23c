//! A fixed sample of the CRD catalog. `cargo bench --bench catalog` does all of it.

use crdsmith_testkit::{crd_catalog, round_trip};

use crate::support::CRDSMITH;

#[test]
#[ignore = "needs the corpus"]
fn every_fortieth_file_compiles_and_round_trips() {
    let sample: Vec<_> = crdsmith_schema::files(&crd_catalog())
        .into_iter()
        .map(Result::unwrap)
        .step_by(40)
        .collect();
    assert!(round_trip(CRDSMITH.as_ref(), "sample", &sample) > 400);
}
