//! The rules that random edits seldom reach, each at its boundary and with the place of its error.

use crdsmith_check::Validator;
use crdsmith_schema::KubernetesVersion;
use crdsmith_schema::json::{entries, items, text};
use serde_json::{Value, json};

use crate::{documents_in, path};

/// A line of `rules.yaml`.
struct Case {
    base: Value,
    line: Value,
}

fn cases(release: KubernetesVersion) -> Vec<Case> {
    let mut cases = Vec::new();
    for document in documents_in(&path("rules.yaml")) {
        for line in items(&document["cases"]) {
            if line["since"].as_u64() <= Some(release.minor().into()) {
                let (base, line) = (document["base"].clone(), line.clone());
                cases.push(Case { base, line });
            }
        }
    }
    cases
}

/// A merge patch, in which a mapping patches the first item of a list.
fn patched(value: &Value, patch: &Value) -> Value {
    let mut result = value.clone();
    if !patch.is_object() {
        return patch.clone();
    } else if let Some(first) = result.get_mut(0) {
        *first = patched(first, patch);
        return result;
    }
    if !result.is_object() {
        result = json!({});
    }
    for (key, patch) in entries(patch) {
        result[key] = patched(&value[key], patch);
    }
    result
}

impl Case {
    fn old(&self) -> Option<Value> {
        Some(patched(&self.base, self.line.get("old")?))
    }

    fn assert_finding(&self, release: KubernetesVersion, old: Option<&Value>) -> Value {
        let validator = Validator::default().for_kubernetes(release);
        let object = patched(old.unwrap_or(&self.base), &self.line["set"]);
        let report = match old {
            Some(old) => validator.validate_update(&object, old),
            None => validator.validate(&object),
        };
        let found = report.errors().iter().chain(report.unchecked());
        let found = Vec::from_iter(found.map(|one| format!("{} {}", one.path(), one.cause())));
        let expected = text(&self.line["error"]);
        assert_eq!(found.join(", "), expected, "{release}: {}", self.line);
        object
    }
}

#[test]
fn each_rule_points_at_its_field() {
    for &release in KubernetesVersion::ALL {
        for case in cases(release) {
            case.assert_finding(release, case.old().as_ref());
        }
    }
}

mod cluster {
    use crate::server::Server;

    #[test]
    #[ignore = "needs a control plane"]
    fn the_server_has_each_rule() {
        let server = Server::start();
        let mut misses = Vec::new();
        for (index, case) in super::cases(server.release).iter().enumerate() {
            let stored = case.old().map(|mut old| {
                old["metadata"]["name"] = format!("rule-{index}").into();
                server.store(&old).unwrap()
            });
            let object = case.assert_finding(server.release, stored.as_ref());
            let verdict = server.judge(&object, stored.as_ref());
            if verdict.is_ok() != case.line["error"].is_null() {
                misses.push(format!("{}\n    {verdict:?}", case.line));
            }
        }
        assert!(misses.is_empty(), "{}", misses.join("\n"));
    }
}
