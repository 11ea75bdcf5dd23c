//! The bundled crates, against upstream's files.

use crdsmith_testkit::{Cli, checkout, upstream};
use serde_json::json;

use crate::support::*;

fn mirrored() -> Cli {
    Cli::new(CRDSMITH).mirror(upstream())
}

#[test]
#[ignore = "needs the upstream files"]
fn the_bundled_crates_and_the_lock_are_fresh() {
    let (cli, sources) = (mirrored(), checkout().join("crd-sources"));
    let before = contents(&sources);
    cli.run(["sync".as_ref(), "--sources".as_ref(), sources.as_os_str()])
        .exits(0);
    assert!(
        contents(&sources) == before,
        "`crdsmith sync` changed crd-sources"
    );
    cli.run([
        "generate".as_ref(),
        "--check".as_ref(),
        "--sources".as_ref(),
        sources.as_os_str(),
    ])
    .exits(0);
}

#[test]
#[ignore = "needs the upstream files"]
fn sync_gives_validate_the_bundled_rules_in_any_folder() {
    let cli = mirrored();
    let listener =
        json!({"name": "http", "port": 80, "protocol": "HTTP", "tls": {"mode": "Passthrough"}});
    let spec = json!({"gatewayClassName": "any", "listeners": [listener]});
    cli.write("edge.json", json!({"apiVersion": "gateway.networking.k8s.io/v1", "kind": "Gateway", "metadata": {"name": "edge"}, "spec": spec}).to_string());
    let result = || {
        cli.run(words("validate edge.json -o json"))
            .exits(1)
            .json_lines()[0]["result"]
            .clone()
    };
    assert_eq!(result(), "unchecked");
    assert_holds(
        &cli.run(words("validate edge.json")).stdout,
        &["crdsmith sync"],
    );
    cli.run(["sync"]).exits(0);
    assert_eq!(result(), "invalid");
}
