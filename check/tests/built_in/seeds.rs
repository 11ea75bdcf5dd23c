//! The valid objects that the mutator starts from.

use crdsmith_schema::{KubernetesVersion, files};
use serde_json::{Value, json};

use crate::{documents_in, path};

/// Every seed, also with the kinds and fields that a release may lack.
pub(crate) fn seeds() -> Vec<Value> {
    let mut seeds = Vec::new();
    for file in files(&path("seeds")) {
        for seed in documents_in(&file.unwrap()) {
            // A template has other defaults than a Pod, and may be changed.
            if seed["kind"] == "Pod" {
                seeds.push(as_template(&seed));
            }
            seeds.push(seed);
        }
    }
    seeds
}

/// A seed that needs a feature gate names the first release that has it on. Older ones may refuse
/// it.
pub(crate) fn is_meant_for(seed: &Value, release: KubernetesVersion) -> bool {
    let seed = seed.get("template").unwrap_or(seed);
    let since = seed["metadata"]["annotations"]["example.com/since"].as_str();
    since.is_none_or(|since| release >= since.parse().unwrap())
}

fn as_template(pod: &Value) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "PodTemplate",
        "metadata": {"name": pod["metadata"]["name"]},
        "template": {"metadata": pod["metadata"], "spec": pod["spec"]},
    })
}
