apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: ipv4}
addressType: IPv4
endpoints:
  - addresses: [192.0.2.1]
    conditions: {ready: true, serving: true, terminating: false}
    deprecatedTopology: {rack: a}
    hints: {forZones: [{name: a}], forNodes: [{name: node-1}]}
    hostname: web-0
    nodeName: node-1
    targetRef: {kind: Pod, name: web-0}
    zone: a
ports: [{name: http, port: 80, protocol: TCP, appProtocol: http}, {name: dns, port: 53, protocol: UDP}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: ipv6}
addressType: IPv6
endpoints: [{addresses: ["2001:db8::1"]}]
ports: [{port: 80}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: fqdn}
addressType: FQDN
endpoints: [{addresses: [db.example.com]}]
