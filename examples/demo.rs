//! Uses the types that `build.rs` generated from `crd-sources/demo/websites.yaml`. It needs no cluster.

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
    println!(
        "With two replicas it is {}:\n{:#}\n",
        blog.validate()?,
        json!(blog.clone().build()?)
    );

    // Readiness comes from the schema too.
    let mut live = json!(blog.clone().build()?);
    for status in ["False", "True"] {
        live["status"] =
            json!({"conditions": [{"type": "Ready", "status": status, "reason": "Rollout"}]});
        println!(
            "With Ready={status} it is {}",
            serde_json::from_value::<Website>(live.clone())?.readiness()
        );
    }

    // A reference is an edge: the ConfigMap would be applied once the site is ready, with its real URL.
    let mut graph = Graph::new("blog");
    let site = graph.add(blog);
    graph.add(config_map("links").data([("feed", text!("{}/rss", site.status().url()))]));
    println!(
        "\nThe graph has no error, and leaves this aside:\n{}",
        graph.validate()?
    );
    Ok(())
}
