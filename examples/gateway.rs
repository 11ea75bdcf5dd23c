//! Deploys a Gateway and a route to the current cluster, and stores the Gateway's live address in a ConfigMap.
//!
//! The cluster needs the Gateway API CRDs and Traefik; `cargo run -p crdsmith-testkit -- up --traefik` starts one.
//! The arguments are the port of Traefik's entry point and, to see a failure, the name of a Service that is not there.

use crdsmith_gateway_api::v1::*;
use crdsmith_kubernetes::core::v1::{config_map, service, service_port};
use crdsmith_runtime::prelude::*;
use crdsmith_runtime::{Deployer, Template};

pub(crate) fn shop(port: i32, other_backend: Option<String>) -> Graph {
    let mut shop = Graph::new("shop");
    let class = shop.add(gateway_class("shop", "traefik.io/gateway-controller"));
    let edge = shop.add(gateway(
        "edge",
        class.name(),
        [listener("http", port, "HTTP")],
    ));
    let web = shop.add(
        service("web")
            .selector([("app", "web")])
            .ports([service_port(80)]),
    );

    let backend = other_backend.map_or_else(|| Template::new(web.name()), Template::new);
    let to_web = http_route_rule()
        .backend_refs([http_backend_ref(backend).port(web.spec().ports().at(0).port())]);
    let redirect = http_request_redirect_filter().hostname("docs.example.com");
    let to_docs = http_route_rule()
        .matches([http_route_match().path(http_path_match().value("/docs"))])
        .filters([
            http_route_filter(HTTPRouteFilterType::RequestRedirect).request_redirect(redirect)
        ]);
    let route = shop.add(
        http_route("web")
            .parent_refs([parent_reference(edge.name())])
            .rules([to_web, to_docs]),
    );

    let home = text!(
        "http://{}:{}",
        edge.status().addresses().at(0).value(),
        port
    );
    shop.add(config_map("links").data([("home", home)]))
        .after(&route);
    shop
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let shop = shop(
        arguments.next().map_or(Ok(8000), |port| port.parse())?,
        arguments.next(),
    );
    let deployer = Deployer::new(kube::Client::try_default().await?).namespace("shop");
    println!("{}", deployer.plan(&shop).await?);
    deployer.apply(&shop).await?;
    println!("All is ready.");
    Ok(())
}
