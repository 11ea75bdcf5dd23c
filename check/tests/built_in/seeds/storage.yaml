apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: full}
provisioner: csi.example.com
parameters: {type: ssd}
reclaimPolicy: Retain
allowVolumeExpansion: true
mountOptions: [noatime]
volumeBindingMode: WaitForFirstConsumer
allowedTopologies:
  - matchLabelExpressions: [{key: zone, values: [a, b]}, {key: rack, values: [a]}]
  - matchLabelExpressions: [{key: zone, values: [c]}]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: plain}
provisioner: kubernetes.io/no-provisioner
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttributesClass
metadata: {name: gold}
driverName: csi.example.com
parameters: {iops: "3000"}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: full.example.com}
spec:
  attachRequired: false
  fsGroupPolicy: File
  nodeAllocatableUpdatePeriodSeconds: 60
  podInfoOnMount: true
  preventPodSchedulingIfMissing: true
  requiresRepublish: true
  seLinuxMount: true
  serviceAccountTokenInSecrets: true
  storageCapacity: true
  tokenRequests: [{audience: vault, expirationSeconds: 3600}, {audience: ""}]
  volumeLifecycleModes: [Persistent, Ephemeral]
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: plain.example.com}
spec: {}
