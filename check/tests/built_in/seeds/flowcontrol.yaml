apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: resources}
spec:
  matchingPrecedence: 500
  priorityLevelConfiguration: {name: queued}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - {kind: ServiceAccount, serviceAccount: {name: web, namespace: shop}}
        - {kind: User, user: {name: ada}}
      resourceRules:
        - {verbs: [get, list], apiGroups: [apps], resources: [deployments], namespaces: [shop]}
        - {verbs: ["*"], apiGroups: ["*"], resources: ["*"], clusterScope: true}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: paths}
spec:
  priorityLevelConfiguration: {name: rejecting}
  rules:
    - subjects: [{kind: Group, group: {name: staff}}]
      nonResourceRules: [{verbs: [get], nonResourceURLs: [/healthz, /metrics/*]}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: queued}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 10
    lendablePercent: 20
    borrowingLimitPercent: 50
    limitResponse: {type: Queue, queuing: {queues: 16, handSize: 4, queueLengthLimit: 50}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: rejecting}
spec: {type: Limited, limited: {limitResponse: {type: Reject}}}
---
# The one name that may be exempt. The server has this object already.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: exempt}
spec: {type: Exempt, exempt: {nominalConcurrencyShares: 0, lendablePercent: 0}}
