//! The command on Gateway API's examples and the pinned OpenAPI documents.

use std::collections::BTreeSet;

use crdsmith_schema::files;
use crdsmith_testkit::Project;

use crate::secrets::assert_hidden;
use crate::{cli, column};

#[test]
#[ignore = "needs the upstream files"]
fn gateway_api_examples_get_their_verdicts() {
    let (cli, root) = (cli(), Project::GatewayApi.pinned());
    for channel in ["standard", "experimental"] {
        let run = |folder: &str| -> crdsmith_testkit::Outcome {
            let mut command = cli.command();
            command
                .args(["validate", "--output", "json", "--crds"])
                .arg(root.join("config/crd").join(channel));
            command
                .arg("--crds")
                .arg(Project::Kubernetes.crds().join("api"));
            command
                .arg(root.join(folder).join(channel))
                .output()
                .unwrap()
                .into()
        };
        assert!(run("examples").exits(0).json_lines().len() > 10);
        let outcome = run("hack/invalid-examples").exits(1);
        let verdicts = column(&outcome, "file")
            .into_iter()
            .zip(column(&outcome, "result"));
        let refused: BTreeSet<_> = verdicts
            .filter(|(_, result)| result == "invalid")
            .map(|(file, _)| file)
            .collect();
        assert_eq!(
            refused.len(),
            files(&root.join("hack/invalid-examples").join(channel)).len()
        );
    }
}

#[test]
#[ignore = "needs the upstream files"]
fn a_secret_s_own_errors_show_its_keys_but_no_value() {
    let core = Project::Kubernetes.crds().join("api");
    let applied = r#"annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"data":{"a":"hunter2"}}'}"#;
    let text = format!(
        "apiVersion: v1\nkind: Secret\nmetadata: {{name: A, {applied}}}\ndata:\n  token: hunter2\n\
         stringData: {{a: 1, b: hunter2, b: [hunter2]}}\npassword: hunter2\n"
    );
    let printed = assert_hidden(&cli(), &["--crds", core.to_str().unwrap()], &text);
    assert!(
        printed.contains("<stdin>:5:10") && printed.contains("5 |   token: <hidden>"),
        "{printed}"
    );
}
