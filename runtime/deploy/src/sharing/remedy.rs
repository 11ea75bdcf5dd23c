//! Updates that server-side apply refuses for what the object has been, and not for what it is to be.

use crdsmith_schema::{FieldPath, Step, value_at};
use serde_json::Value;

use super::{Managers, Request, merge};
use crate::cluster::{Api, Call, Failure, Target};

/// The object as the server would store it if `desired` were applied under these managers. It writes nothing.
pub(crate) async fn rehearse(
    api: &Api,
    target: &Target,
    live: &Value,
    desired: &Value,
    managers: &Managers<'_>,
) -> Result<Value, Failure> {
    let after = merge::merged(
        managers.patched(live),
        desired,
        managers.ours(),
        &managers.of_others(),
    );
    let call = Call::patch(target, &merge::patch_between(live, &after)).dry_run();
    Ok(api.send_unless_refused(&call).await?.body)
}

/// The managers under which a refused apply would pass, if there are any, and what it would then give.
pub(crate) async fn find_remedy<'a>(
    api: &Api,
    target: &Target,
    live: &Value,
    request: &Request<'a>,
    failure: &Failure,
) -> Option<(Managers<'a>, Value)> {
    let desired = &request.desired.object;
    let mut candidates = Vec::new();
    if failure.is_stuck_in_other_version() {
        let mut managers = request.managers.clone();
        if managers.move_to_current_version() {
            candidates.push(managers);
        }
    }
    // A default has no manager, so it outlives the value that it was the default for. Claiming it lets the apply drop
    // it, and the server then puts back whichever default still holds.
    for suspects in suspects(failure, live) {
        let (mut managers, mut has_claimed) = (request.managers.clone(), false);
        for path in suspects {
            let is_dropped = value_at(desired, &path).is_null() && !value_at(live, &path).is_null();
            has_claimed |= is_dropped && managers.claim_if_unowned(&path, desired);
        }
        if has_claimed {
            candidates.push(managers);
        }
    }
    for managers in candidates {
        if let Ok(after) = rehearse(api, target, live, desired, &managers).await {
            return Some((managers, after));
        }
    }
    None
}

/// The fields that the server has named, then those inside them, then those beside them.
fn suspects(failure: &Failure, live: &Value) -> [Vec<Vec<Step>>; 3] {
    let children = |parent: &[Step]| {
        let keys = value_at(live, parent)
            .as_object()
            .into_iter()
            .flat_map(|entries| entries.keys());
        keys.map(|key| [parent, &[key.as_str().into()]].concat())
            .collect::<Vec<_>>()
    };
    let (mut named, mut inside, mut beside) = (Vec::new(), Vec::new(), Vec::new());
    for path in failure
        .invalid_fields()
        .into_iter()
        .filter_map(|field| field.parse::<FieldPath>().ok())
    {
        let path = path.steps();
        if path.first() != Some(&"spec".into()) {
            continue;
        }
        named.push(path.to_vec());
        inside.extend(children(path));
        if let [parent @ .., _] = path
            && !parent.is_empty()
        {
            beside.extend(children(parent));
        }
    }
    [named, inside, beside]
}
