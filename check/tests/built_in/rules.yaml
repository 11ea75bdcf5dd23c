# Each case sets some fields of its document's base, and gives the path and the code of the error, if there is one.
# With `old` it is an update of the base with those fields. `since` is the first minor release that it holds for.
base:
  apiVersion: v1
  kind: Pod
  metadata: {name: a}
  spec: {containers: [{name: a, image: a}]}
cases:
- set: {spec: {containers: {imagePullPolicy: always}}}
  error: spec.containers[0].imagePullPolicy enum
- set: {spec: {containers: {imagePullPolicy: "", image: null}}}
  error: spec.containers[0].image required
- set: {spec: {nodeName: a, schedulingGates: [{name: a}]}}
  error: spec.nodeName rule
- set: {spec: {hostPID: true, shareProcessNamespace: true}}
  error: spec.shareProcessNamespace rule
- set: {spec: {hostnameOverride: a, setHostnameAsFQDN: true}}
  error: spec.setHostnameAsFQDN rule
  since: 35
- set: {spec: {hostnameOverride: a, hostNetwork: true}}
  error: spec.hostNetwork rule
  since: 35
- set: {spec: {hostUsers: false, hostNetwork: true}}
  error: spec.hostNetwork rule
- set: {spec: {dnsConfig: {searches: [., _a.b_c.example.com.]}}}
- set: {spec: {dnsConfig: {searches: [a_]}}}
  error: spec.dnsConfig.searches[0] format
- set: {spec: {securityContext: {windowsOptions: {runAsUserName: 'NT AUTHORITY\SYSTEM'}}}}
- set: {spec: {securityContext: {windowsOptions: {runAsUserName: 'a\b\c'}}}}
  error: spec.securityContext.windowsOptions.runAsUserName format
- set: {spec: {hostIPC: true, securityContext: {sysctls: [{name: kernel/shmmax, value: "1"}]}}}
  error: spec.securityContext.sysctls[0].name rule
- set: {spec: {hostIPC: true, securityContext: {sysctls: [{name: kernel.shm_next_id, value: "1"}]}}}
- set: {spec: {hostNetwork: true, containers: {ports: [{containerPort: 80}, {containerPort: 80, name: b}]}}}
  error: spec.containers[0].ports[1].hostPort duplicate
- set: {metadata: {annotations: {controller.kubernetes.io/pod-deletion-cost: "-07"}}}
- set: {metadata: {annotations: {controller.kubernetes.io/pod-deletion-cost: "07"}}}
  error: metadata.annotations["controller.kubernetes.io/pod-deletion-cost"] format
- set: {metadata: {annotations: {seccomp.security.alpha.kubernetes.io/pod: localhost/../a}}}
  error: metadata.annotations["seccomp.security.alpha.kubernetes.io/pod"] format
- set: {metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/b: unconfined}}}
  error: metadata.annotations["container.apparmor.security.beta.kubernetes.io/b"] rule
- set: {metadata: {annotations: {scheduler.alpha.kubernetes.io/tolerations: '[{"value": "a"}]'}}}
  error: metadata.annotations["scheduler.alpha.kubernetes.io/tolerations"] format
- set:
    spec:
      volumes: [{name: v, persistentVolumeClaim: {claimName: a}}]
      containers: {volumeMounts: [{name: v, mountPath: /a}], volumeDevices: [{name: v, devicePath: /b}]}
  error: spec.containers[0].volumeDevices[0].name rule
- set:
    spec:
      volumes:
      - {name: v, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}}}}}
      - {name: w, persistentVolumeClaim: {claimName: a-v}}
  error: spec.volumes[1].persistentVolumeClaim.claimName rule
- set: {spec: {containers: {env: [{name: a, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1000}}}]}}}
- set: {spec: {containers: {env: [{name: a, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1024}}}]}}}
  error: spec.containers[0].env[0].valueFrom.resourceFieldRef.divisor enum
- set: {spec: {containers: {resources: {requests: {cpu: 0.5, memory: 1024Mi}, limits: {cpu: 500m, memory: 1Gi}}}}}
- set: {spec: {containers: {resources: {requests: {memory: 1Gi}, limits: {memory: 1G}}}}}
  error: spec.containers[0].resources.requests.memory rule
- set: {spec: {resources: {limits: {cpu: 1}}, containers: {resources: {limits: {cpu: 2}, requests: {cpu: 1}}}}}
  error: spec.resources.limits.cpu rule
  since: 34
- set: {spec: {resources: {limits: {cpu: 1}}, containers: {resources: {requests: {cpu: 2}}}}}
  error: spec.resources.limits.cpu rule
  since: 34
- set: {spec: {resources: {requests: {hugepages-2Mi: 2Mi, cpu: 1}}}}
  error: spec.resources.requests.hugepages-2Mi rule
  since: 34
- set: {spec: {resources: {requests: {hugepages-2Mi: 2Mi, cpu: 1}}, containers: {resources: {limits: {hugepages-2Mi: 2Mi, cpu: 1}}}}}
  since: 37
- set: {spec: {containers: {resources: {limits: {memroy: 1Gi}}}}}
  error: spec.containers[0].resources.limits.memroy format
- set:
    spec:
      resources: {limits: {hugepages-2Mi: 2Mi, cpu: 2}}
      containers:
      - {name: a, image: a, resources: {limits: {hugepages-2Mi: 2Mi, cpu: 1}}}
      - {name: b, image: a, resources: {limits: {hugepages-2Mi: 2Mi, cpu: 1}}}
  error: spec.resources.limits.hugepages-2Mi rule
  since: 34
- set: {spec: {resources: {limits: {hugepages-2Mi: 2Mi}}, containers: {resources: {requests: {cpu: 1}}}}}
  since: 34
- old: {spec: {containers: {resources: {limits: {cpu: 500m}}}}}
  set: {spec: {hostNetwork: false, containers: {resources: {limits: {cpu: 0.5}}}}}
- old: {}
  set: {spec: {containers: {securityContext: {runAsUser: 0}}}}
  error: spec.containers[0].securityContext immutable
- old: {spec: {activeDeadlineSeconds: 10}}
  set: {spec: {activeDeadlineSeconds: 9}}
- old: {spec: {activeDeadlineSeconds: 10}}
  set: {spec: {activeDeadlineSeconds: 11}}
  error: spec.activeDeadlineSeconds immutable
- old: {spec: {tolerations: [{key: a, effect: NoExecute}]}}
  set: {spec: {tolerations: [{key: b}, {key: a, effect: NoExecute, tolerationSeconds: 1}]}}
- old: {spec: {tolerations: [{key: a}]}}
  set: {spec: {tolerations: [{key: b}]}}
  error: spec.tolerations immutable
- old: {spec: {schedulingGates: [{name: a}], nodeSelector: {a: b}}}
  set: {spec: {schedulingGates: [], nodeSelector: {c: d}}}
- old: {spec: {schedulingGates: [{name: a}], nodeSelector: {a: b}}}
  set: {spec: {schedulingGates: [{name: b}], nodeSelector: {a: c}}}
  error: spec.nodeSelector.a immutable, spec.schedulingGates[0] immutable
---
base:
  apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: a}
  spec:
    selector: {matchLabels: {a: b}}
    template:
      metadata: {labels: {a: b}}
      spec: {containers: [{name: a, image: a, volumeMounts: [{name: data, mountPath: /a}]}]}
    volumeClaimTemplates:
    - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
cases:
- set: {spec: {selector: {matchLabels: {a: c}}}}
  error: spec.selector.matchLabels.a rule
- set: {spec: {volumeClaimTemplates: {metadata: {name: date}}}}
  error: spec.template.spec.containers[0].volumeMounts[0].name rule
  since: 34
- set: {spec: {template: {spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: ""}}]}}}}
- old: {}
  set:
    spec:
      replicas: 3
      volumeClaimTemplates:
      - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}
- old: {}
  set: {spec: {volumeClaimTemplates: {spec: {resources: {requests: {storage: 2Gi}}}}}}
  error: spec.volumeClaimTemplates[0].spec.resources.requests.storage immutable
---
base:
  apiVersion: batch/v1
  kind: Job
  metadata: {name: a}
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}
cases:
- set: {spec: {template: {spec: {restartPolicy: null}}}}
  error: spec.template.spec.restartPolicy rule
- set: {spec: {template: {metadata: {labels: {job-name: a}}}}}
- set: {spec: {template: {metadata: {labels: {job-name: b}}}}}
  error: spec.template.metadata.labels.job-name rule
- set: {metadata: {name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}
- set: {metadata: {name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}
  error: metadata.name metadata
- set: {metadata: {name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}, spec: {completionMode: Indexed, completions: 100}}
- set: {metadata: {name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}, spec: {completionMode: Indexed, completions: 101}}
  error: metadata.name metadata
- set: {spec: {completionMode: Indexed, completions: 100001, backoffLimitPerIndex: 1}}
  error: spec.maxFailedIndexes required
- old: {spec: {completionMode: Indexed, completions: 2, parallelism: 2}}
  set: {spec: {completions: 3, parallelism: 3}}
- old: {spec: {completionMode: Indexed, completions: 2, parallelism: 2}}
  set: {spec: {completions: 3}}
  error: spec.completions immutable
- old: {spec: {template: {spec: {containers: {image: "a:1"}}}}}
  set: {spec: {template: {spec: {containers: {image: "a:2"}}}}}
  error: spec.template.spec.containers[0].image immutable
---
base:
  apiVersion: batch/v1
  kind: CronJob
  metadata: {name: a}
  spec:
    schedule: "@daily"
    jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}
cases:
- set: {metadata: {name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}
- set: {metadata: {name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}
  error: metadata.name metadata
- set: {spec: {schedule: "0,30 1-5/2 ? JAN-mar sun"}}
- set: {spec: {schedule: "@every 1h30m", timeZone: Etc/GMT+1}}
- set: {spec: {schedule: "0 0 * * 7"}}
  error: spec.schedule format
- set: {spec: {schedule: "0 0 L * *"}}
  error: spec.schedule format
- set: {spec: {schedule: "0 0 0 * * *"}}
  error: spec.schedule format
- set: {spec: {schedule: "TZ=UTC 0 0 * * *"}}
  error: spec.schedule rule
- set: {spec: {timeZone: europe/berlin}}
  error: spec.timeZone format
---
base:
  apiVersion: v1
  kind: Service
  metadata: {name: a}
  spec: {type: LoadBalancer, ports: [{name: a, port: 80}]}
cases:
- set: {spec: {ports: [{name: a, port: 80, nodePort: 30500}, {name: b, port: 81, nodePort: 30500}]}}
  error: spec.ports[1].nodePort rule
- set: {spec: {ports: [{name: a, port: 53, nodePort: 30500}, {name: b, port: 54, nodePort: 30500, protocol: UDP}]}}
  error: spec.ports[1].nodePort rule
- set: {spec: {ports: {port: 70000}}}
  error: spec.ports[0].port bounds
- set: {spec: {type: Loadbalancer, loadBalancerClass: a, externalTrafficPolicy: Local}}
  error: spec.type enum
- set: {spec: {ports: [{name: a, port: 53, nodePort: 30500}, {name: b, port: 53, nodePort: 30500, protocol: UDP}]}}
- set: {metadata: {annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: "10.0.0.0/8, a"}}}
  error: metadata.annotations["service.beta.kubernetes.io/load-balancer-source-ranges"] format
- old: {spec: {externalTrafficPolicy: Local, loadBalancerClass: a}}
  set: {spec: {type: ClusterIP}}
- old: {}
  set: {spec: {loadBalancerClass: a}}
  error: spec.loadBalancerClass immutable
- old: {spec: {type: ClusterIP}}
  set: {spec: {clusterIP: None, clusterIPs: null}}
  error: spec.clusterIP immutable
---
base:
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: a}
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
cases:
- set: {spec: {resources: null}}
  error: spec.resources.requests required
- old: {}
  set: {spec: {storageClassName: a, volumeName: a}}
- old: {spec: {storageClassName: a}}
  set: {spec: {storageClassName: b}}
  error: spec.storageClassName immutable
- old: {metadata: {annotations: {volume.beta.kubernetes.io/storage-class: a}}}
  set: {metadata: {annotations: null}, spec: {storageClassName: a}}
- old: {metadata: {annotations: {volume.beta.kubernetes.io/storage-class: a}}}
  set: {spec: {storageClassName: b}}
  error: spec.storageClassName immutable
---
base: {apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: Yg==}}
cases:
- set: {type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: "{}"}}
- set: {type: kubernetes.io/tls, stringData: {tls.crt: ""}}
  error: data rule
- set: {type: kubernetes.io/dockerconfigjson, data: {.dockerconfigjson: e31=}}
- set: {type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: a}}
  error: stringData[".dockerconfigjson"] rule
- old: {immutable: true}
  set: {data: {a: "Yg\n==\n"}}
- old: {immutable: true}
  set: {data: null, stringData: {a: b}}
- old: {immutable: true}
  set: {stringData: {a: c}}
  error: data immutable
---
base: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: a}, value: 1000000000}
cases:
- set: {}
- set: {value: 1000000001}
  error: value bounds
- set: {metadata: {name: system-a}}
  error: metadata.name metadata
- set: {metadata: {name: system-node-critical}}
  error: metadata.name rule
---
base:
  apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: {name: a}
  webhooks:
  - name: a.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: a, namespace: a}}
    rules: [{apiGroups: [a], apiVersions: [v1], operations: [CREATE], resources: [a]}]
cases:
- set: {webhooks: {rules: {resources: [a/b, a/*, a]}}}
- set: {webhooks: {rules: {resources: [a/*, a/b]}}}
  error: webhooks[0].rules[0].resources[1] rule
- set: {webhooks: {rules: {resources: [a, "*"]}}}
- set: {webhooks: {rules: {resources: ["*", a]}}}
  error: webhooks[0].rules[0].resources rule
---
base: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: a}, addressType: IPv6}
cases:
- set: {endpoints: [{addresses: ["2001:db8::7"]}]}
- set: {endpoints: [{addresses: ["2001:db8:0::7"]}]}
  error: endpoints[0].addresses[0] format
- set: {metadata: {generateName: "a%-"}}
  error: metadata.generateName metadata
---
base:
  apiVersion: v1
  kind: PersistentVolume
  metadata: {name: a, annotations: {volume.beta.kubernetes.io/mount-options: ro}}
  spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1}}
cases:
- set: {spec: {nfs: {server: a, path: /a}}}
- set: {spec: {hostPath: {path: /a}}}
  error: metadata.annotations["volume.beta.kubernetes.io/mount-options"] rule
