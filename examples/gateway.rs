//! Deploys a Gateway and a route to the current cluster, and stores the Gateway's live address in a
//! ConfigMap.
//!
//! The cluster needs the Gateway API CRDs and Traefik; `cargo run -p crdsmith-testkit -- up
//! --traefik` starts one. The arguments are the port of Traefik's entry point and, to see a
//! failure, the name of a Service that is not there.

use crdsmith_gateway_api::v1::*;
use crdsmith_kubernetes::core::v1::{config_map, service, service_port};
use crdsmith_runtime::prelude::*;
use crdsmith_runtime::{Deployer, Template};

pub(crate) fn shop(port: i32, other_backend: Option<String>) -> Graph {
    let mut shop = Graph::new("shop");
    let class = shop.add(gateway_class("shop", "traefik.io/gateway-controller"));
    let http = listener("http", port, "HTTP");
    let edge = shop.add(gateway("edge", class.name(), [http]));
    let web = service("web").selector([("app", "web")]);
    let web = shop.add(web.ports([service_port(80)]));

    let backend = other_backend.map_or_else(|| Template::new(web.name()), Template::new);
    let backend = http_backend_ref(backend).port(web.spec().ports().at(0).port());
    let to_web = http_route_rule().backend_refs([backend]);
    let redirect = http_route_filter(HTTPRouteFilterType::RequestRedirect)
        .request_redirect(http_request_redirect_filter().hostname("docs.example.com"));
    let to_docs = http_route_rule()
        .matches([http_route_match().path(http_path_match().value("/docs"))])
        .filters([redirect]);
    let route = http_route("web").parent_refs([parent_reference(edge.name())]);
    let route = shop.add(route.rules([to_web, to_docs]));

    let address = edge.status().addresses().at(0).value();
    let links = config_map("links").data([("home", text!("http://{}:{}", address, port))]);
    shop.add(links).after(&route);
    shop
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let port = arguments.next().map_or(Ok(8000), |port| port.parse())?;
    let shop = shop(port, arguments.next());
    let deployer = Deployer::new(kube::Client::try_default().await?).namespace("shop");
    println!("{}", deployer.plan(&shop).await?);
    deployer.apply(&shop).await?;
    println!("All is ready.");
    Ok(())
}
