//! Updates that server-side apply refuses for what the object has been, and not for what it is to
//! be.

use crdsmith_schema::json::entries;
use crdsmith_schema::{FieldPath, Step, value_at};
use serde_json::Value;

use super::{Managers, Update, merge};
use crate::cluster::{Api, Call, Failure};

impl<'a> Update<'a> {
    /// The object as the server would store it if the update were applied under these managers.
    pub(crate) async fn simulate(
        &self,
        api: &Api,
        desired: &Value,
        managers: &Managers<'_>,
    ) -> Result<Value, Failure> {
        let before = managers.patched(self.live);
        let after = merge::merged(before, desired, managers.ours(), &managers.of_others());
        let request = Call::patch(self.target, &merge::patch_between(self.live, &after));
        Ok(api.send_unless_refused(&request.dry_run()).await?.body)
    }

    /// The managers under which a refused apply would pass, if there are any, and what it would
    /// then give.
    pub(crate) async fn find_remedy(
        &self,
        api: &Api,
        failure: &Failure,
    ) -> Option<(Managers<'a>, Value)> {
        let (desired, live) = (&self.desired.object, self.live);
        let mut candidates = Vec::new();
        if failure.is_stuck_in_other_version() {
            let mut managers = self.managers.clone();
            if managers.move_to_current_version() {
                candidates.push(managers);
            }
        }
        // A default has no manager, so it outlives the value that it was the default for. Claiming
        // it lets the apply drop it, and the server then puts back whichever default still holds.
        for suspects in suspects(failure, live) {
            let mut managers = self.managers.clone();
            let mut has_claimed = false;
            for path in suspects {
                if value_at(desired, &path).is_null() && !value_at(live, &path).is_null() {
                    has_claimed |= managers.claim_if_unowned(&path, desired);
                }
            }
            if has_claimed {
                candidates.push(managers);
            }
        }
        for managers in candidates {
            if let Ok(after) = self.simulate(api, desired, &managers).await {
                return Some((managers, after));
            }
        }
        None
    }
}

/// The fields that the server has named, then those inside them, then those beside them.
fn suspects(failure: &Failure, live: &Value) -> [Vec<FieldPath>; 3] {
    let [mut named, mut inside, mut beside] = [const { Vec::new() }; 3];
    for field in failure.invalid_fields() {
        if let Ok(path) = field.parse::<FieldPath>()
            && path.starts_with(&["spec".into()])
        {
            inside.extend(children(live, &path));
            if path.len() > 1 {
                beside.extend(children(live, &path[..path.len() - 1]));
            }
            named.push(path);
        }
    }
    [named, inside, beside]
}

fn children(live: &Value, parent: &[Step]) -> impl Iterator<Item = FieldPath> {
    entries(value_at(live, parent)).map(move |(key, _)| FieldPath::from(parent).join(key.as_str()))
}
