//! The rules of the `batch` group.

use crdsmith_schema::json::text;

use crate::validate::validator::Request;
use crate::validate::{Cause, Findings};

pub(super) fn check(request: Request<'_>, findings: &mut Findings) {
    let Request { object, root, .. } = request;
    // A Job's name becomes a label's value, and a CronJob's gains eleven characters on its way
    // there.
    let longest = match request.kind.name.as_str() {
        "CronJob" => 52,
        "Job" if object["spec"]["manualSelector"] != true => 63,
        _ => return,
    };
    if request.old.is_none() && text(&object["metadata"]["name"]).len() > longest {
        let message = format!("is not a valid name: must be no more than {longest} characters");
        findings.error(Cause::Metadata, root.key("metadata").key("name"), message);
    }
}
