//! Which release of Kubernetes a cluster runs.

use crdsmith_schema::json::text;
use serde_json::Value;

use super::{Api, Call};

/// The number after `1.`, or `None` if the cluster does not tell.
pub(crate) async fn minor_version(api: &Api) -> Option<u32> {
    let reply = api.send_unless_refused(&Call::get("/version")).await;
    minor_in(&reply.ok()?.body)
}

/// A server that emulates an older release behaves as that one. Some providers write `34+`.
fn minor_in(version: &Value) -> Option<u32> {
    let of_build = text(&version["gitVersion"]).split('.').nth(1);
    let stated = [text(&version["emulationMinor"]), text(&version["minor"])];
    let mut minors = stated.into_iter().chain(of_build);
    minors.find_map(|minor| minor.trim_end_matches('+').parse().ok())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn the_emulated_release_comes_first() {
        for (version, minor) in [
            (json!({"minor": "36", "emulationMinor": "35"}), Some(35)),
            (json!({"minor": "31+"}), Some(31)),
            (json!({"minor": "", "gitVersion": "v1.30.2+k3s1"}), Some(30)),
            (json!({}), None),
        ] {
            assert_eq!(super::minor_in(&version), minor, "{version}");
        }
    }
}
