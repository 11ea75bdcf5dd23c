//! What a program gets from a connection that it keeps.

use std::time::Duration;

use crdsmith_runtime::ErrorKind;
use crdsmith_runtime::connect::{Connection, Options};
use futures::future::join_all;
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::cases::{answer, exec};
use crate::server::{Server, empty_cluster, status};
use crate::{Program, Trial, assert_says, pem};

/// In a plugin's script, how often it has run.
const RUNS: &str = "$(grep -c . ${0%/*}/../runs)";

async fn connect(trial: &Trial) -> Connection {
    Options::new()
        .kubeconfig(trial.save())
        .connect()
        .await
        .unwrap()
}

async fn get(connection: &Connection) -> kube::Result<String> {
    connection
        .client()
        .request_text(http::Request::get("/api").body(Vec::new()).unwrap())
        .await
}

fn tokens(trial: &Trial) -> Vec<String> {
    trial
        .server
        .take()
        .iter()
        .map(|request| request.headers["authorization"].replace("Bearer ", ""))
        .collect()
}

#[tokio::test]
async fn a_connection_names_its_cluster_and_no_credential() {
    let trial = Trial::new(&Program::Crdsmith).cluster(
        "server",
        "https://me:hunter2@127.0.0.1:{port}/a/?key=hunter2",
    );
    let connection = Options::new()
        .kubeconfig(trial.save())
        .namespace("shop")
        .connect()
        .await
        .unwrap();
    let server = format!("https://127.0.0.1:{}/a", trial.server.port);
    assert_eq!(
        (
            connection.context(),
            connection.server(),
            connection.namespace()
        ),
        (Some("main"), &*server, "shop")
    );
    assert_eq!(connection.to_string(), format!("context main ({server})"));
    assert_says(&format!("{connection:?}"), &[&server]);
    assert!(trial.server.take().is_empty());
}

#[tokio::test]
async fn a_failed_login_and_a_wrong_setting_are_different_kinds_of_error() {
    let trial = Trial::new(&Program::Crdsmith)
        .user(exec(json!({})))
        .plugin("exit 1");
    let options = Options::new().kubeconfig(trial.save());
    // Spawning shows that the future can move between threads.
    let failure =
        |options: Options| tokio::spawn(async move { options.connect().await.unwrap_err().kind() });
    assert_eq!(
        failure(options.clone()).await.unwrap(),
        ErrorKind::Forbidden
    );
    assert_eq!(
        failure(options.context("gone")).await.unwrap(),
        ErrorKind::File
    );
}

#[tokio::test]
async fn no_request_is_repeated_below_the_caller() {
    for code in [401, 429, 503, 504] {
        let trial = Trial::on(
            &Program::Crdsmith,
            Server::start(Some("server"), move |_| status(code, "no")),
        );
        assert!(
            matches!(get(&connect(&trial).await).await, Err(kube::Error::Api(status)) if status.code == code)
        );
        assert_eq!(trial.server.take().len(), 1);
    }
}

#[tokio::test]
async fn expired_credentials_are_renewed_once_for_all_requests() {
    let with = |name: &str, expiry: Timestamp| {
        let (chain, key) = (pem(&format!("{name}.crt")), pem(&format!("{name}.key")));
        answer(
            json!({"token": RUNS, "clientCertificateData": chain, "clientKeyData": key, "expirationTimestamp": expiry}),
        )
    };
    let now = Timestamp::now();
    let (first, second) = (
        with("alice", now),
        with("version-1", now + SignedDuration::from_hours(1)),
    );
    let script = format!("if [ {RUNS} = 1 ]; then\n{first}\nelse\n{second}\nfi");
    let trial = Trial::new(&Program::Crdsmith)
        .user(exec(json!({})))
        .plugin(&script);
    let connection = connect(&trial).await;

    tokio::time::sleep(Duration::from_millis(1100)).await;
    assert!(
        join_all((0..8).map(|_| get(&connection)))
            .await
            .iter()
            .all(Result::is_ok)
    );
    for request in trial.server.take() {
        assert_eq!(
            (&*request.headers["authorization"], request.certificate),
            ("Bearer 2", Some("version-1"))
        );
    }
    assert_eq!(trial.plugin_runs().len(), 2);
}

fn refusing_the_first_token() -> Trial {
    let server = Server::start(
        Some("server"),
        |request| match &*request.headers["authorization"] {
            "Bearer 1" => status(401, "Unauthorized"),
            _ => empty_cluster(request),
        },
    );
    Trial::on(&Program::Crdsmith, server)
}

#[tokio::test]
async fn a_refused_token_is_replaced_for_the_next_request() {
    let from_plugin = refusing_the_first_token()
        .user(exec(json!({})))
        .plugin(&answer(json!({"token": RUNS})));
    let from_file = refusing_the_first_token()
        .user(json!({"tokenFile": "token"}))
        .file("kube/token", "1\n");
    for trial in [from_plugin, from_file] {
        let connection = connect(&trial).await;
        get(&connection).await.unwrap_err();
        trial.cli.write("kube/token", "2\n");
        get(&connection).await.unwrap();
        get(&connection).await.unwrap();
        assert_eq!(tokens(&trial), ["1", "2", "2"]);
    }
}

#[tokio::test]
async fn a_failed_renewal_asks_once_and_is_an_error_of_logging_in() {
    let script = format!(
        "[ {RUNS} = 1 ] || exit 1\n{}",
        answer(json!({"token": "1"}))
    );
    let trial = refusing_the_first_token()
        .user(exec(json!({})))
        .plugin(&script);
    let connection = connect(&trial).await;
    get(&connection).await.unwrap_err();
    for outcome in join_all((0..8).map(|_| get(&connection))).await {
        assert!(matches!(outcome, Err(kube::Error::Auth(_))), "{outcome:?}");
    }
    assert_eq!(trial.plugin_runs().len(), 2);
}
