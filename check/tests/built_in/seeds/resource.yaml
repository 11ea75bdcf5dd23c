apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.example.com}
spec:
  extendedResourceName: example.com/gpu
  selectors: [{cel: {expression: "device.driver == 'gpu.example.com'"}}]
  config: [{opaque: {driver: gpu.example.com, parameters: {sharing: time}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: exact}
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu.example.com
          allocationMode: ExactCount
          count: 2
          capacity: {requests: {memory: 1Gi}}
          selectors: [{cel: {expression: "device.attributes['gpu.example.com'].model == 'large'"}}]
          tolerations: [{key: example.com/hot, operator: Equal, value: "true", effect: NoExecute, tolerationSeconds: 60}]
          derivedAttributes: [{name: derived/numa, expression: "1"}]
      - {name: nic, exactly: {deviceClassName: nic.example.com, allocationMode: All, adminAccess: true}}
    constraints: [{requests: [gpu, nic], matchAttribute: example.com/numa}]
    config: [{requests: [gpu], opaque: {driver: gpu.example.com, parameters: {sharing: time}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: alternatives}
spec:
  devices:
    requests:
      - name: any
        firstAvailable:
          - name: large
            deviceClassName: gpu.example.com
            allocationMode: ExactCount
            count: 1
            capacity: {requests: {memory: 1Gi}}
            selectors: [{cel: {expression: "true"}}]
            tolerations: [{key: hot, operator: Exists}]
            derivedAttributes: [{name: derived/numa, expression: "1"}]
          - {name: small, deviceClassName: gpu.example.com}
    config: [{requests: [any/large], opaque: {driver: gpu.example.com, parameters: {}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: distinct, annotations: {example.com/since: "1.36"}}
spec:
  devices:
    requests: [{name: gpu, exactly: {deviceClassName: gpu.example.com, count: 2}}]
    constraints: [{distinctAttribute: example.com/numa}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: fast}
spec:
  metadata: {labels: {app: web}, annotations: {example.com/note: text}}
  spec:
    devices:
      requests: [{name: nic, exactly: {deviceClassName: nic.example.com}}]
      constraints: [{requests: [nic], matchAttribute: example.com/numa}]
