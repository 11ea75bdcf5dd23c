apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: leader}
spec:
  holderIdentity: web-0
  leaseDurationSeconds: 15
  leaseTransitions: 1
  acquireTime: "2030-01-31T12:00:00.000000Z"
  renewTime: "2030-01-31T12:00:10.000000Z"
  preferredHolder: web-1
  strategy: OldestEmulationVersion
