//! One run of a command, on a kubeconfig that a case has edited.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crdsmith_testkit::{Cli, Outcome};
use serde_json::{Value, json};

use crate::proxy::Proxy;
use crate::server::{Request, Server, empty_cluster};
use crate::{CRDSMITH, assert_says, certificate};

/// No message may show it.
pub(crate) const SECRET: &str = "hunter2";

pub(crate) enum Program {
    Crdsmith,
    Kubectl(PathBuf),
}

/// In its settings `{port}` stands for the server's port, and `{proxy}` for the proxy's address.
pub(crate) struct Trial {
    pub(crate) server: Server,
    pub(crate) proxy: Proxy,
    pub(crate) cli: Cli,
    is_kubectl: bool,
    config: Value,
    path: &'static str,
    encode: fn(String) -> Vec<u8>,
    arguments: Vec<String>,
}

impl Trial {
    pub(crate) fn new(program: &Program) -> Self {
        Self::on(program, Server::start(Some("server"), empty_cluster))
    }

    pub(crate) fn on(program: &Program, server: Server) -> Self {
        let (cli, arguments) = match program {
            Program::Crdsmith => (Cli::new(CRDSMITH), "list"),
            Program::Kubectl(path) => (Cli::new(path), "get configmaps"),
        };
        let cluster = json!({"server": "https://127.0.0.1:{port}", "certificate-authority": certificate("ca.crt")});
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "main",
            "contexts": [{"name": "main", "context": {"cluster": "mock", "user": "me"}}],
            "clusters": [{"name": "mock", "cluster": cluster}],
            "users": [{"name": "me", "user": {"token": SECRET}}],
        });
        Self {
            proxy: Proxy::start(server.port),
            server,
            cli: cli.kubeconfig("kube/config"),
            is_kubectl: matches!(program, Program::Kubectl(_)),
            config,
            path: "kube/config",
            encode: String::into_bytes,
            arguments: arguments.split(' ').map(str::to_owned).collect(),
        }
    }

    pub(crate) fn top(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.config[key] = value.into();
        self
    }

    pub(crate) fn context(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.config["contexts"][0]["context"][key] = value.into();
        self
    }

    pub(crate) fn cluster(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.config["clusters"][0]["cluster"][key] = value.into();
        self
    }

    pub(crate) fn user(mut self, user: Value) -> Self {
        self.config["users"][0]["user"] = user;
        self
    }

    /// Saves the kubeconfig as this makes it from its YAML.
    pub(crate) fn saved_as(self, encode: fn(String) -> Vec<u8>) -> Self {
        Self { encode, ..self }
    }

    /// Puts the kubeconfig at `~/.kube/config`.
    pub(crate) fn at_home(self) -> Self {
        Self {
            path: "../home/.kube/config",
            ..self
        }
        .env("KUBECONFIG", "")
    }

    pub(crate) fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.cli.write(path, content);
        self
    }

    /// Makes `kube/login` a plugin that notes what it is told in the file `runs`, and then runs this script.
    pub(crate) fn plugin(self, script: &str) -> Self {
        let runs = self.cli.folder().join("runs");
        let script = format!(
            "#!/bin/sh\necho \"$KUBERNETES_EXEC_INFO\" >> '{}'\n{script}\n",
            runs.display()
        );
        let source = self.cli.write("login.txt", script);
        fs::set_permissions(&source, Permissions::from_mode(0o755)).unwrap();
        // A file that this process has written may still be open in another test's child, and so could not be run.
        fs::create_dir_all(self.cli.folder().join("kube")).unwrap();
        let copy = std::process::Command::new("cp")
            .arg(source)
            .arg(self.cli.folder().join("kube/login"))
            .status();
        assert!(copy.unwrap().success());
        self
    }

    /// What the plugin was told, each time that it ran.
    pub(crate) fn plugin_runs(&self) -> Vec<Value> {
        let runs = fs::read_to_string(self.cli.folder().join("runs")).unwrap_or_default();
        serde_json::Deserializer::from_str(&runs)
            .into_iter()
            .map(Result::unwrap)
            .collect()
    }

    pub(crate) fn env(self, name: &str, value: impl AsRef<OsStr>) -> Self {
        let value = self.fill(value.as_ref().to_str().unwrap());
        Self {
            cli: self.cli.env(name, value),
            ..self
        }
    }

    pub(crate) fn arguments(mut self, line: &str) -> Self {
        self.arguments.extend(line.split(' ').map(str::to_owned));
        self
    }

    fn fill(&self, text: &str) -> String {
        let proxy = format!("127.0.0.1:{}", self.proxy.port);
        text.replace("{port}", &self.server.port.to_string())
            .replace("{proxy}", &proxy)
    }

    /// Writes the kubeconfig, with one top-level key on each line.
    pub(crate) fn save(&self) -> PathBuf {
        let lines = self
            .config
            .as_object()
            .unwrap()
            .iter()
            .map(|(key, value)| format!("{key}: {value}\n"));
        self.cli.write(
            self.path,
            (self.encode)(self.fill(&lines.collect::<String>())),
        )
    }

    pub(crate) fn run(&self) -> Outcome {
        self.save();
        self.cli.run(&self.arguments)
    }

    /// Asserts what the server and the proxy have seen of the request for a list.
    #[track_caller]
    pub(crate) fn sees(&self, expected: &str) -> Outcome {
        let outcome = self.run().exits(0);
        let requests = self.server.take();
        let mut seen = describe(
            requests
                .iter()
                .rfind(|it| it.target.contains("/namespaces/"))
                .unwrap(),
        );
        if let Some(request) = self.proxy.last_request() {
            seen += &format!(", by {request}");
        }
        assert_eq!(seen, expected);
        outcome
    }

    /// Asserts that no request reaches the server, and that crdsmith says why in these words.
    #[track_caller]
    pub(crate) fn fails(&self, words: &[&str]) {
        let outcome = self.run().exits(if self.is_kubectl { 1 } else { 2 });
        assert!(self.server.take().is_empty(), "{}", outcome.stderr);
        if !self.is_kubectl {
            assert_says(&outcome.stderr, words);
        }
    }
}

/// The namespace, any prefix of the path, and then whatever says who the user is.
fn describe(request: &Request) -> String {
    let (before, after) = request.path().split_once("/namespaces/").unwrap();
    let mut parts = vec![after.split('/').next().unwrap().to_owned()];
    if before.starts_with("/prefix/api") {
        parts.push("under /prefix".to_owned());
    }
    parts.extend(request.headers.get("authorization").cloned());
    parts.extend(
        request
            .certificate
            .map(|name| format!("certificate {name}")),
    );
    for (name, value) in &request.headers {
        parts.extend(
            name.strip_prefix("impersonate-")
                .map(|name| format!("{name}={value}")),
        );
    }
    parts.join(", ")
}
