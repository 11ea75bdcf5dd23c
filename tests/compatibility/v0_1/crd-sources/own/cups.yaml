apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: cups.example.org}
spec:
  group: example.org
  scope: Cluster
  names: {kind: Cup, plural: cups}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, properties: {full: {type: boolean}}}}
    - name: v2
      served: true
      storage: false
      schema: {openAPIV3Schema: {type: object}}
