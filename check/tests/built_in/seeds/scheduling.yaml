apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
description: For the shop.
globalDefault: false
preemptionPolicy: Never
