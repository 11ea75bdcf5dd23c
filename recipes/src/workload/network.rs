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
        if self.ports.is_empty() && matches!(self.exposure, Exposure::Internal) {
            let endpoint = Template::<String>::error("the workload has no port");
            return (None, endpoint.to_ref());
        }
        let service = self.add_service(graph);
        let http_port = match self.ports.iter().find(|port| port.protocol == "TCP") {
            Some(port) => Template::new(&port.number),
            None => Template::error("a workload that is exposed by HTTP needs a TCP port"),
        };
        let endpoint = match &self.exposure {
            Exposure::Internal => {
                text!("{}:{}", service.name(), service.spec().ports().at(0).port())
            }
            Exposure::LoadBalancer => {
                let address = service.status().load_balancer().ingress().at(0);
                let has_name = address.hostname().is_set();
                let host = has_name.then_else::<String>(address.hostname(), address.ip());
                host.to_ref()
            }
            Exposure::Ingress { host, class } => {
                let port = service_backend_port().number(http_port);
                let backend = ingress_service_backend(service.name()).port(port);
                let path = http_ingress_path(ingress_backend().service(backend), "Prefix");
                let paths = http_ingress_rule_value([path.path("/")]);
                let object = ingress(&self.name)
                    .with_labels(self.labels())
                    .ingress_class_name(class)
                    .rules([ingress_rule().host(host).http(paths)]);
                let ingress = self.named(graph.add(object), "Ingress");
                text!("https://{}", ingress.spec().rules().at(0).host())
            }
            Exposure::Route { host, parent } => {
                let backend = http_backend_ref(service.name()).port(http_port);
                let object = http_route(&self.name)
                    .with_labels(self.labels())
                    .parent_refs([parent])
                    .hostnames([host])
                    .rules([http_route_rule().backend_refs([backend])]);
                let route = self.named(graph.add(object), "Route");
                text!("http://{}", route.spec().hostnames().at(0))
            }
        };
        (Some(service), endpoint)
    }

    fn add_service(&self, graph: &mut Graph) -> Node<Service> {
        let mut ports = Vec::new();
        for port in &self.ports {
            let named = service_port(&port.number).name(&port.name);
            ports.push(named.protocol(port.protocol));
        }
        let ports = if ports.is_empty() {
            Template::error("a workload that is exposed needs a port")
        } else {
            Template::new(ports)
        };
        let object = service(&self.name)
            .with_labels(self.labels())
            .selector(self.labels())
            .ports(ports)
            .type_(matches!(self.exposure, Exposure::LoadBalancer).then_some("LoadBalancer"));
        self.named(graph.add(object), "Service")
    }
}
