//! A workload's Service, and what leads to it.

use crdsmith_gateway_api::v1::{http_backend_ref, http_route, http_route_rule};
use crdsmith_kubernetes::core::v1::refs::Service;
use crdsmith_kubernetes::core::v1::{service, service_port};
use crdsmith_kubernetes::networking::v1::{
    http_ingress_path, http_ingress_rule_value, ingress, ingress_backend, ingress_rule,
    ingress_service_backend, service_backend_port,
};
use crdsmith_runtime::prelude::*;
use crdsmith_runtime::{Expr, Node, Template};

use super::{Exposure, Workload};

impl Workload {
    /// Gives the Service and the endpoint.
    pub(super) fn add_network(&self, graph: &mut Graph) -> (Option<Node<Service>>, Expr<String>) {
        let ports = self.ports.iter().map(|port| {
            service_port(&port.number)
                .name(&port.name)
                .protocol(port.protocol)
        });
        let ports = match (self.ports.is_empty(), &self.exposure) {
            (true, Exposure::Internal) => {
                return (
                    None,
                    Template::<String>::error("the workload has no port").to_ref(),
                );
            }
            (true, _) => Template::error("a workload that is exposed needs a port"),
            (false, _) => Template::new(ports.collect::<Vec<_>>()),
        };
        let type_ = matches!(self.exposure, Exposure::LoadBalancer).then_some("LoadBalancer");
        let object = service(&self.name)
            .with_labels(self.labels())
            .selector(self.labels())
            .ports(ports)
            .type_(type_);
        let service = self.named(graph.add(object), "Service");

        let first_tcp = self
            .ports
            .iter()
            .find(|port| port.protocol == "TCP")
            .map(|port| Template::new(&port.number));
        let first_tcp = first_tcp.unwrap_or_else(|| {
            Template::error("a workload that is exposed by HTTP needs a TCP port")
        });
        let endpoint = match &self.exposure {
            Exposure::Internal => {
                text!("{}:{}", service.name(), service.spec().ports().at(0).port())
            }
            Exposure::LoadBalancer => {
                let address = service.status().load_balancer().ingress().at(0);
                address
                    .hostname()
                    .is_set()
                    .then_else::<String>(address.hostname(), address.ip())
                    .to_ref()
            }
            Exposure::Ingress { host, class } => {
                let backend = ingress_service_backend(service.name())
                    .port(service_backend_port().number(first_tcp));
                let path =
                    http_ingress_path(ingress_backend().service(backend), "Prefix").path("/");
                let rule = ingress_rule()
                    .host(host)
                    .http(http_ingress_rule_value([path]));
                let object = ingress(&self.name)
                    .with_labels(self.labels())
                    .ingress_class_name(class)
                    .rules([rule]);
                text!(
                    "https://{}",
                    self.named(graph.add(object), "Ingress")
                        .spec()
                        .rules()
                        .at(0)
                        .host()
                )
            }
            Exposure::Route { host, parent } => {
                let rule = http_route_rule()
                    .backend_refs([http_backend_ref(service.name()).port(first_tcp)]);
                let object = http_route(&self.name)
                    .with_labels(self.labels())
                    .parent_refs([parent])
                    .hostnames([host]);
                text!(
                    "http://{}",
                    self.named(graph.add(object.rules([rule])), "Route")
                        .spec()
                        .hostnames()
                        .at(0)
                )
            }
        };
        (Some(service), endpoint)
    }
}
