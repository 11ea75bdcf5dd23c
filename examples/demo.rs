//! Uses the types that `build.rs` generated from `crd-sources/demo/websites.yaml`. It needs no
//! cluster.

use crdsmith_kubernetes::core::v1::config_map;
use crdsmith_runtime::prelude::*;
use demo::v1::{Tier, Website, redirect, website};
use serde_json::json;

crdsmith_runtime::include_crds!();

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Required fields are arguments, and the rest are setters.
    let blog = website("blog", "blog.example.com", "pages:1.4")
        .tier(Tier::Production)
        .redirects([redirect("/feed", "/rss")]);

    // The CRD's own rules run offline.
    if let Err(error) = blog.validate() {
        println!("{error}\n");
    }
    let blog = blog.replicas(2);
    let mut live = json!(blog.clone().build()?);
    println!("With two replicas it is {}:\n{live:#}\n", blog.validate()?);

    // Readiness comes from the schema too.
    for status in ["False", "True"] {
        let condition = json!({"type": "Ready", "status": status, "reason": "Rollout"});
        live["status"] = json!({"conditions": [condition]});
        let site: Website = serde_json::from_value(live.clone())?;
        println!("With Ready={status} it is {}", site.readiness());
    }

    // A reference is an edge: the ConfigMap would be applied once the site is ready, with its real
    // URL.
    let mut graph = Graph::new("blog");
    let site = graph.add(blog);
    graph.add(config_map("links").data([("feed", text!("{}/rss", site.status().url()))]));
    let report = graph.validate()?;
    println!("\nThe graph has no error, and leaves this aside:\n{report}");
    Ok(())
}
