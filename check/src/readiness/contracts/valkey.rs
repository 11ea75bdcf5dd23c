//! The Valkey operator.

use super::steps::*;
use crate::readiness::object::no_status;

const READY: &str = "status.ready";

pub(super) const CONTRACTS: &[Contract] = &[Contract {
    name: "Valkey",
    kinds: &[("hyperspike.io", &["Valkey"])],
    description: "Ready when status.ready is true. The operator never clears that flag, so it means only that the \
        server has answered once.",
    steps: &[
        If(
            IsTrue(READY),
            Ready,
            InField(READY, "Ready", "the server has answered"),
        ),
        when("Ready", &Not(&TRUE), Progressing),
        otherwise(Progressing, Computed(|object, _| unanswered(object))),
    ],
    // To its ConfigMaps, Services, Secrets and StatefulSets.
    copies_labels: &[("hyperspike.io/v1", "Valkey")],
    ..Contract::DEFAULT
}];

fn unanswered(object: Object<'_>) -> Verdict {
    if object.status.is_null() {
        return no_status();
    }
    Verdict::progressing("NotReady", "the server has not answered yet").in_field(READY)
}
