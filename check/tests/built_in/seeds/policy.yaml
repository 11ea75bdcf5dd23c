apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: available}
spec: {minAvailable: 1, selector: {matchLabels: {app: web}}, unhealthyPodEvictionPolicy: AlwaysAllow}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: unavailable}
spec: {maxUnavailable: 25%, selector: {matchExpressions: [{key: app, operator: In, values: [web]}]}}
