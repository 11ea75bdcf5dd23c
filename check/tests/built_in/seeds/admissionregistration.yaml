# The server under test runs no admission plugin, so it calls none of these.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: service}
webhooks:
  - name: check.shop.example.com
    admissionReviewVersions: [v1, v1beta1]
    clientConfig: {caBundle: YWJj, service: {name: missing, namespace: nowhere, path: /check, port: 8443}}
    failurePolicy: Ignore
    matchPolicy: Exact
    sideEffects: None
    timeoutSeconds: 5
    namespaceSelector: {matchLabels: {team: shop}}
    objectSelector: {matchExpressions: [{key: skip, operator: DoesNotExist}]}
    matchConditions: [{name: creates, expression: "request.operation == 'CREATE'"}]
    rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [widgets, widgets/status], scope: Namespaced}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: url}
webhooks:
  - {name: a.shop.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "https://hook.invalid/a"}}
  - {name: b.shop.example.com, admissionReviewVersions: [v1], sideEffects: NoneOnDryRun, clientConfig: {url: "https://hook.invalid/b"}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: url}
webhooks:
  - name: fill.shop.example.com
    admissionReviewVersions: [v1]
    clientConfig: {url: "https://hook.invalid/fill"}
    failurePolicy: Fail
    matchPolicy: Equivalent
    reinvocationPolicy: IfNeeded
    sideEffects: NoneOnDryRun
    timeoutSeconds: 30
    namespaceSelector: {matchExpressions: [{key: team, operator: In, values: [shop]}]}
    objectSelector: {matchLabels: {fill: "true"}}
    matchConditions: [{name: example.com/named, expression: "has(object.metadata.name)"}]
    rules: [{apiGroups: [example.com], apiVersions: ["*"], operations: ["*"], resources: ["*"], scope: "*"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: service}
webhooks:
  - {name: fill.shop.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {name: missing, namespace: nowhere}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: full}
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: example.com/v1, kind: Limits}
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {matchLabels: {team: shop}}
    objectSelector: {}
    resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets], resourceNames: [a], scope: Namespaced}]
    excludeResourceRules: [{apiGroups: [example.com], apiVersions: ["*"], operations: ["*"], resources: [widgets/status]}]
  matchConditions: [{name: people, expression: "request.userInfo.username != 'robot'"}]
  variables: [{name: replicas, expression: object.spec.replicas}]
  validations:
    - {expression: "variables.replicas <= params.most", message: too many, messageExpression: "'at most ' + string(params.most)", reason: Invalid}
  auditAnnotations: [{key: replicas, valueExpression: string(object.spec.replicas)}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: plain}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [UPDATE], resources: [widgets]}]}
  validations: [{expression: object.spec == oldObject.spec}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: named}
spec:
  policyName: full
  validationActions: [Deny, Audit]
  paramRef: {name: limits, namespace: shop, parameterNotFoundAction: Deny}
  matchResources: {namespaceSelector: {matchLabels: {team: shop}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: selected}
spec:
  policyName: full
  validationActions: [Warn]
  paramRef: {selector: {matchLabels: {team: shop}}, parameterNotFoundAction: Allow}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: full}
spec:
  failurePolicy: Ignore
  reinvocationPolicy: IfNeeded
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]}
  matchConditions: [{name: empty, expression: "!has(object.spec.replicas)"}]
  variables: [{name: replicas, expression: "2"}]
  mutations:
    - {patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{spec: Object.spec{replicas: variables.replicas}}"}}
    - {patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/spec/filled', value: true}]"}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: {name: named}
spec:
  policyName: full
  paramRef: {name: limits, namespace: shop, parameterNotFoundAction: Allow}
  matchResources: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]}
