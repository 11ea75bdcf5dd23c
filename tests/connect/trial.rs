//! One run of a command, on a kubeconfig that a case has edited.

use std::ffi::OsStr;
use std::path::PathBuf;

use crdsmith_testkit::{Cli, Outcome};
use serde_json::Value;

use crate::CRDSMITH;
use crate::mock::{self, Request, Server, assert_says, empty_cluster};
use crate::proxy::Proxy;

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
            Program::Crdsmith => (Cli::new(CRDSMITH), &["list"][..]),
            Program::Kubectl(path) => (Cli::new(path), &["get", "configmaps"][..]),
        };
        Self {
            proxy: Proxy::start(server.port),
            server,
            cli: cli.kubeconfig("kube/config"),
            is_kubectl: matches!(program, Program::Kubectl(_)),
            config: mock::kubeconfig("https://127.0.0.1:{port}"),
            path: "kube/config",
            encode: String::into_bytes,
            arguments: arguments.iter().map(ToString::to_string).collect(),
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

    pub(crate) fn plugin(self, script: &str) -> Self {
        mock::install_plugin(&self.cli.folder(), script);
        self
    }

    pub(crate) fn plugin_runs(&self) -> Vec<Value> {
        mock::plugin_runs(&self.cli.folder())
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
        let mut text = String::new();
        for (key, value) in self.config.as_object().unwrap() {
            text += &format!("{key}: {value}\n");
        }
        self.cli.write(self.path, (self.encode)(self.fill(&text)))
    }

    pub(crate) fn run(&self) -> Outcome {
        self.save();
        self.cli.run(&self.arguments)
    }

    /// Asserts what the server and the proxy have seen of the request for a list.
    #[track_caller]
    pub(crate) fn sees(&self, expected: &str) -> Outcome {
        let outcome = self.run().exits(0);
        let is_list = |request: &Request| request.target.contains("/namespaces/");
        let mut seen = describe(&self.server.take().into_iter().rfind(is_list).unwrap());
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
    if let Some(name) = request.certificate {
        parts.push(format!("certificate {name}"));
    }
    for (name, value) in &request.headers {
        if let Some(name) = name.strip_prefix("impersonate-") {
            parts.push(format!("{name}={value}"));
        }
    }
    parts.join(", ")
}
