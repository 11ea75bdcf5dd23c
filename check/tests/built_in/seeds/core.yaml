# Pods. Each is also a seed as a PodTemplate.
apiVersion: v1
kind: Pod
metadata: {name: plain}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata:
  name: settings
  namespace: default
  labels: {app: web}
  annotations:
    controller.kubernetes.io/pod-deletion-cost: "10"
    scheduler.alpha.kubernetes.io/tolerations: '[{"key":"a","operator":"Exists"}]'
spec:
  activeDeadlineSeconds: 600
  automountServiceAccountToken: false
  enableServiceLinks: false
  hostname: web
  subdomain: shop
  setHostnameAsFQDN: true
  shareProcessNamespace: true
  imagePullSecrets: [{name: registry}]
  overhead: {cpu: 100m, memory: 16Mi}
  preemptionPolicy: Never
  priority: 10
  priorityClassName: high
  readinessGates: [{conditionType: example.com/ready}]
  restartPolicy: OnFailure
  runtimeClassName: sandbox
  schedulerName: packer
  serviceAccount: web
  serviceAccountName: web
  terminationGracePeriodSeconds: 20
  containers:
    - name: app
      image: registry.example.com/app:1
      imagePullPolicy: IfNotPresent
      command: [app]
      args: [--verbose]
      workingDir: /srv
      stdin: true
      stdinOnce: true
      tty: true
      terminationMessagePath: /tmp/end
      terminationMessagePolicy: FallbackToLogsOnError
---
apiVersion: v1
kind: Pod
metadata: {name: mirror, annotations: {kubernetes.io/config.mirror: abc}}
spec:
  nodeName: node-1
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: dns}
spec:
  dnsPolicy: None
  dnsConfig:
    nameservers: [192.0.2.53]
    searches: [example.com]
    options: [{name: ndots, value: "2"}]
  hostAliases: [{ip: 192.0.2.1, hostnames: [db.example.com]}]
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: hostname-override}
spec:
  hostnameOverride: web.example.com
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: ports}
spec:
  initContainers: [{name: init, image: app, ports: [{containerPort: 80, hostPort: 8080}]}]
  containers:
    - name: app
      image: app
      ports:
        - {name: http, containerPort: 80, hostPort: 8080, hostIP: 192.0.2.1, protocol: TCP}
        - {name: dns, containerPort: 53, hostPort: 53, protocol: UDP}
    - {name: proxy, image: proxy, ports: [{name: https, containerPort: 443, hostPort: 443}]}
---
apiVersion: v1
kind: Pod
metadata: {name: host}
spec:
  hostNetwork: true
  hostPID: true
  hostIPC: true
  dnsPolicy: ClusterFirstWithHostNet
  securityContext: {sysctls: [{name: vm.swappiness, value: "1"}]}
  initContainers: [{name: init, image: app, ports: [{containerPort: 81}]}]
  containers:
    - name: app
      image: app
      ports: [{containerPort: 80, hostPort: 80}, {containerPort: 443}]
      securityContext: {privileged: true, allowPrivilegeEscalation: true, capabilities: {add: [CAP_SYS_ADMIN]}}
      volumeMounts: [{name: data, mountPath: /host, mountPropagation: Bidirectional}]
  volumes: [{name: data, hostPath: {path: /var/lib, type: Directory}}]
---
apiVersion: v1
kind: Pod
metadata: {name: user-namespace}
spec:
  hostUsers: false
  containers: [{name: app, image: app, securityContext: {procMount: Unmasked}}]
  volumes: [{name: disk, persistentVolumeClaim: {claimName: disk}}]
---
apiVersion: v1
kind: Pod
metadata: {name: linux}
spec:
  os: {name: linux}
  securityContext:
    appArmorProfile: {type: RuntimeDefault}
    fsGroup: 2000
    fsGroupChangePolicy: OnRootMismatch
    runAsGroup: 3000
    runAsNonRoot: true
    runAsUser: 1000
    seLinuxChangePolicy: Recursive
    seLinuxOptions: {level: "s0:c1", role: object_r, type: container_t, user: system_u}
    seccompProfile: {type: RuntimeDefault}
    supplementalGroups: [4000]
    supplementalGroupsPolicy: Strict
    sysctls: [{name: net.core.somaxconn, value: "1024"}, {name: kernel.shm_rmid_forced, value: "1"}]
  containers:
    - name: app
      image: app
      lifecycle: {stopSignal: SIGUSR1}
      securityContext:
        allowPrivilegeEscalation: false
        appArmorProfile: {type: Localhost, localhostProfile: profile}
        capabilities: {add: [NET_BIND_SERVICE], drop: [ALL]}
        privileged: false
        procMount: Default
        readOnlyRootFilesystem: true
        runAsGroup: 3000
        runAsNonRoot: true
        runAsUser: 1000
        seLinuxOptions: {level: "s0:c2"}
        seccompProfile: {type: Localhost, localhostProfile: profiles/app.json}
---
apiVersion: v1
kind: Pod
metadata:
  name: profile-annotations
  annotations:
    container.apparmor.security.beta.kubernetes.io/app: localhost/profile
    container.seccomp.security.alpha.kubernetes.io/app: localhost/profile
    seccomp.security.alpha.kubernetes.io/pod: runtime/default
spec:
  securityContext: {seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: app
      image: app
      securityContext:
        appArmorProfile: {type: Localhost, localhostProfile: profile}
        seccompProfile: {type: Localhost, localhostProfile: profile}
---
apiVersion: v1
kind: Pod
metadata: {name: windows}
spec:
  os: {name: windows}
  securityContext:
    runAsNonRoot: true
    windowsOptions: {gmsaCredentialSpec: "{}", gmsaCredentialSpecName: web, runAsUserName: 'domain\user'}
  containers: [{name: app, image: app, securityContext: {windowsOptions: {runAsUserName: user, hostProcess: false}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: host-process}
spec:
  hostNetwork: true
  securityContext: {windowsOptions: {hostProcess: true}}
  initContainers: [{name: init, image: app}]
  containers: [{name: app, image: app, securityContext: {windowsOptions: {hostProcess: true}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: env}
spec:
  containers:
    - name: app
      image: app
      env:
        - {name: PLAIN, value: text}
        - {name: POD, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
        - {name: CPU, valueFrom: {resourceFieldRef: {containerName: app, resource: limits.cpu, divisor: 1m}}}
        - {name: MODE, valueFrom: {configMapKeyRef: {name: settings, key: mode, optional: true}}}
        - {name: TOKEN, valueFrom: {secretKeyRef: {name: keys, key: token, optional: false}}}
      envFrom:
        - {prefix: APP_, configMapRef: {name: settings, optional: true}}
        - {secretRef: {name: keys, optional: true}}
---
apiVersion: v1
kind: Pod
metadata: {name: env-file, annotations: {example.com/since: "1.35"}}
spec:
  containers:
    - name: app
      image: app
      env: [{name: MODE, valueFrom: {fileKeyRef: {volumeName: data, path: app.env, key: MODE, optional: true}}}]
  volumes: [{name: data, emptyDir: {}}, {name: other, configMap: {name: settings}}]
---
apiVersion: v1
kind: Pod
metadata: {name: probes}
spec:
  containers:
    - name: app
      image: app
      livenessProbe:
        httpGet: {host: web, path: /live, port: http, scheme: HTTP, protocol: HTTP1, httpHeaders: [{name: X-Probe, value: live}]}
        initialDelaySeconds: 5
        timeoutSeconds: 2
        periodSeconds: 10
        successThreshold: 1
        failureThreshold: 3
        terminationGracePeriodSeconds: 10
      readinessProbe: {tcpSocket: {host: web, port: 80}, successThreshold: 2}
      startupProbe: {grpc: {port: 9000, service: health, mode: Plaintext}}
    - {name: worker, image: app, livenessProbe: {exec: {command: [check]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: hooks}
spec:
  terminationGracePeriodSeconds: 30
  containers:
    - {name: app, image: app, lifecycle: {postStart: {exec: {command: [warm]}}, preStop: {sleep: {seconds: 10}}}}
    - {name: proxy, image: app, lifecycle: {postStart: {tcpSocket: {port: 80}}, preStop: {httpGet: {port: 80}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: sidecar}
spec:
  initContainers:
    - {name: init, image: app, resources: {limits: {cpu: "1"}}}
    - name: proxy
      image: proxy
      restartPolicy: Always
      resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]
      lifecycle: {preStop: {exec: {command: [drain]}}}
      startupProbe: {tcpSocket: {port: 80}}
      readinessProbe: {httpGet: {port: 80}}
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: restart-rules, annotations: {example.com/since: "1.35"}}
spec:
  restartPolicy: Never
  initContainers:
    - {name: init, image: app, restartPolicy: OnFailure}
  containers:
    - name: app
      image: app
      restartPolicy: Never
      restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [42]}}]
---
apiVersion: v1
kind: Pod
metadata: {name: sidecar-restart-rules, annotations: {example.com/since: "1.36"}}
spec:
  initContainers:
    - name: proxy
      image: app
      restartPolicy: Always
      restartPolicyRules: [{action: RestartAllContainers, exitCodes: {operator: NotIn, values: [0]}}]
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: resources}
spec:
  restartPolicy: Never
  containers:
    - name: app
      image: app
      resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}, {resourceName: memory, restartPolicy: NotRequired}]
      resources:
        requests: {cpu: 100m, memory: 64Mi, ephemeral-storage: 1Gi}
        limits: {cpu: "1", memory: 128Mi}
    - name: trainer
      image: app
      resources:
        requests: {example.com/gpu: 1, hugepages-2Mi: 4Mi, memory: 1Gi}
        limits: {example.com/gpu: 1, hugepages-2Mi: 4Mi}
---
apiVersion: v1
kind: Pod
metadata: {name: pod-resources}
spec:
  resources: {requests: {cpu: "1", memory: 256Mi}, limits: {cpu: "2", memory: 1Gi}}
  initContainers: [{name: proxy, image: app, restartPolicy: Always, resources: {requests: {cpu: 250m}}}]
  containers: [{name: app, image: app, resources: {requests: {cpu: 500m, memory: 64Mi}, limits: {cpu: "1"}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: claims}
spec:
  resourceClaims: [{name: gpu, resourceClaimName: shared}, {name: nic, resourceClaimTemplateName: fast}]
  containers: [{name: app, image: app, resources: {claims: [{name: gpu, request: large}, {name: nic}]}}]
---
apiVersion: v1
kind: Pod
metadata: {name: groups}
spec:
  schedulingGroup: {podGroupName: trainers}
  workloadRef: {name: trainers, podGroup: workers, podGroupReplicaKey: a}
  evictionResponders: [{name: example.com/drain, priority: 100}]
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: gated}
spec:
  schedulingGates: [{name: example.com/quota}, {name: review}]
  nodeSelector: {disk: ssd}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: zone, operator: In, values: [a, b]}, {key: cores, operator: Gt, values: ["4"]}]
            matchFields: [{key: metadata.name, operator: NotIn, values: [node-1]}]
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 10, preference: {matchExpressions: [{key: spot, operator: DoesNotExist}, {key: rack, operator: In, values: [a]}]}}
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: affinity, labels: {app: web, version: v1, tenant: a}}
spec:
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: zone
          labelSelector: {matchLabels: {app: db}, matchExpressions: [{key: tier, operator: In, values: [data]}]}
          namespaceSelector: {matchLabels: {team: shop}}
          namespaces: [shop]
          matchLabelKeys: [version]
          mismatchLabelKeys: [tenant]
      preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: {topologyKey: rack}}]
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {}}]
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 100, podAffinityTerm: {topologyKey: zone, labelSelector: {matchExpressions: [{key: app, operator: Exists}]}}}
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: spread, labels: {app: web, version: v1}}
spec:
  tolerations:
    - {key: dedicated, operator: Equal, value: web, effect: NoSchedule}
    - {key: example.com/lost, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
    - {operator: Exists}
  topologySpreadConstraints:
    - maxSkew: 1
      minDomains: 2
      topologyKey: zone
      whenUnsatisfiable: DoNotSchedule
      labelSelector: {matchLabels: {app: web}}
      matchLabelKeys: [version]
      nodeAffinityPolicy: Honor
      nodeTaintsPolicy: Ignore
    - {maxSkew: 2, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: mounts}
spec:
  containers:
    - name: app
      image: app
      volumeMounts:
        - {name: data, mountPath: /data, subPath: app, readOnly: true, recursiveReadOnly: Enabled, mountPropagation: None}
        - {name: data, mountPath: /logs, subPathExpr: $(POD), mountPropagation: HostToContainer, bindMountOptions: [noexec]}
      volumeDevices: [{name: disk, devicePath: /dev/disk}]
  volumes:
    - {name: data, emptyDir: {medium: Memory, sizeLimit: 1Gi, mode: 511}}
    - {name: disk, persistentVolumeClaim: {claimName: disk, readOnly: true}}
---
apiVersion: v1
kind: Pod
metadata: {name: files}
spec:
  containers: [{name: app, image: app}]
  volumes:
    - name: settings
      configMap: {name: settings, optional: true, defaultMode: 420, defaultUser: 1000, items: [{key: a, path: etc/a, mode: 256, user: 1000}]}
    - name: keys
      secret: {secretName: keys, optional: true, defaultMode: 256, defaultUser: 1000, items: [{key: a, path: a}]}
    - name: info
      downwardAPI:
        defaultMode: 420
        defaultUser: 1000
        items:
          - {path: labels, mode: 256, user: 1000, fieldRef: {fieldPath: metadata.labels}}
          - {path: memory, resourceFieldRef: {containerName: app, resource: limits.memory, divisor: 1Mi}}
---
apiVersion: v1
kind: Pod
metadata: {name: projected}
spec:
  serviceAccountName: web
  containers: [{name: app, image: app}]
  volumes:
    - name: data
      projected:
        defaultMode: 420
        defaultUser: 1000
        sources:
          - configMap: {name: settings, optional: true, items: [{key: a, path: a}]}
          - secret: {name: keys, optional: true, items: [{key: b, path: b}]}
          - downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}
          - serviceAccountToken: {audience: vault, expirationSeconds: 3600, path: token, user: 1000}
---
apiVersion: v1
kind: Pod
metadata: {name: certificates}
spec:
  serviceAccountName: web
  containers: [{name: app, image: app}]
  volumes:
    - name: data
      projected:
        sources:
          - clusterTrustBundle: {name: roots, optional: true, path: roots.pem, user: 1000}
          - clusterTrustBundle: {signerName: example.com/ca, labelSelector: {matchLabels: {live: "true"}}, path: ca.pem}
          - podCertificate:
              signerName: example.com/ca
              keyType: ED25519
              credentialBundlePath: bundle.pem
              maxExpirationSeconds: 86400
              user: 1000
              userAnnotations: {example.com/purpose: web}
          - podCertificate: {signerName: example.com/ca, keyType: RSA4096, keyPath: key.pem, certificateChainPath: chain.pem}
---
apiVersion: v1
kind: Pod
metadata: {name: inline-volumes}
spec:
  containers:
    - name: app
      image: app
      volumeMounts: [{name: model, mountPath: /model}]
      volumeDevices: [{name: scratch, devicePath: /dev/scratch}]
  volumes:
    - {name: model, image: {reference: "model:1", pullPolicy: Always}}
    - {name: disk, persistentVolumeClaim: {claimName: disk}}
    - name: vault
      csi: {driver: csi.example.com, fsType: ext4, readOnly: true, nodePublishSecretRef: {name: keys}, volumeAttributes: {role: web}}
    - name: scratch
      ephemeral:
        volumeClaimTemplate:
          metadata: {labels: {app: web}, annotations: {note: scratch}}
          spec: {accessModes: [ReadWriteOnce], volumeMode: Block, resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: cloud-volumes}
spec:
  containers: [{name: app, image: app}]
  volumes:
    - {name: aws, awsElasticBlockStore: {volumeID: vol-1, fsType: ext4, partition: 1, readOnly: true}}
    - name: azure
      azureDisk: {diskName: a, diskURI: "https://disks.invalid/a.vhd", cachingMode: ReadOnly, fsType: ext4, kind: Shared, readOnly: true}
    - {name: share, azureFile: {secretName: keys, shareName: files, readOnly: true}}
    - {name: cinder, cinder: {volumeID: vol-1, fsType: ext4, readOnly: true, secretRef: {name: keys}}}
    - {name: gce, gcePersistentDisk: {pdName: disk, fsType: ext4, partition: 1, readOnly: true}}
    - {name: photon, photonPersistentDisk: {pdID: disk, fsType: ext4}}
    - {name: vsphere, vsphereVolume: {volumePath: disk.vmdk, fsType: ext4, storagePolicyID: "1", storagePolicyName: gold}}
---
apiVersion: v1
kind: Pod
metadata: {name: network-volumes}
spec:
  containers: [{name: app, image: app}]
  volumes:
    - {name: ceph, cephfs: {monitors: [ceph.invalid], path: /a, readOnly: true, secretFile: /key, secretRef: {name: keys}, user: admin}}
    - {name: git, gitRepo: {repository: "https://git.invalid/a", revision: main, directory: a}}
    - {name: gluster, glusterfs: {endpoints: gluster, path: a, readOnly: true}}
    - {name: nfs, nfs: {server: nfs.invalid, path: /a, readOnly: true}}
    - {name: quobyte, quobyte: {registry: "quobyte.invalid:7861", volume: a, group: staff, user: web, tenant: shop, readOnly: true}}
    - name: rbd
      rbd: {monitors: [ceph.invalid], image: a, pool: rbd, fsType: ext4, keyring: /key, readOnly: true, secretRef: {name: keys}, user: admin}
---
apiVersion: v1
kind: Pod
metadata: {name: block-volumes}
spec:
  containers: [{name: app, image: app}]
  volumes:
    - {name: fc, fc: {targetWWNs: ["500a"], lun: 1, fsType: ext4, readOnly: true}}
    - {name: wwid, fc: {wwids: ["3600"]}}
    - name: iscsi
      iscsi:
        targetPortal: "iscsi.invalid:3260"
        portals: ["other.invalid:3260"]
        iqn: "iqn.2030-01.com.example:disk"
        initiatorName: "iqn.2030-01.com.example:node"
        iscsiInterface: default
        lun: 1
        chapAuthDiscovery: true
        chapAuthSession: true
        secretRef: {name: keys}
        fsType: ext4
        readOnly: true
---
apiVersion: v1
kind: Pod
metadata: {name: vendor-volumes}
spec:
  containers: [{name: app, image: app}]
  volumes:
    - {name: flex, flexVolume: {driver: example.com/flex, fsType: ext4, options: {size: "1"}, readOnly: true, secretRef: {name: keys}}}
    - {name: flocker, flocker: {datasetName: a}}
    - {name: flocker-id, flocker: {datasetUUID: "1"}}
    - {name: portworx, portworxVolume: {volumeID: a, fsType: ext4, readOnly: true}}
    - {name: storageos, storageos: {volumeName: a, volumeNamespace: shop, fsType: ext4, readOnly: true, secretRef: {name: keys}}}
    - name: scaleio
      scaleIO: {gateway: gateway.invalid, system: a, volumeName: a, secretRef: {name: keys}, fsType: xfs, protectionDomain: a,
        readOnly: true, sslEnabled: true, storageMode: ThinProvisioned, storagePool: a}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: full}
spec:
  replicas: 2
  minReadySeconds: 5
  selector: {app: web}
  template:
    metadata: {labels: {app: web, tier: front}}
    spec:
      restartPolicy: Always
      containers: [{name: app, image: app, ports: [{containerPort: 80}], volumeMounts: [{name: data, mountPath: /data}]}]
      volumes: [{name: data, gcePersistentDisk: {pdName: disk, readOnly: true}}]
---
apiVersion: v1
kind: ReplicationController
metadata: {name: plain}
spec:
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: app}]}
---
# Services. Fixed addresses and node ports lie in the bands that the server allocates last.
apiVersion: v1
kind: Service
metadata: {name: plain}
spec: {selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata:
  name: cluster-ip
  annotations: {service.kubernetes.io/topology-mode: Auto, service.kubernetes.io/topology-aware-hints: Auto}
spec:
  type: ClusterIP
  clusterIP: 10.96.0.10
  clusterIPs: [10.96.0.10]
  ipFamilies: [IPv4]
  ipFamilyPolicy: SingleStack
  internalTrafficPolicy: Local
  publishNotReadyAddresses: true
  trafficDistribution: PreferClose
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 600}}
  selector: {app: web}
  ports:
    - {name: http, port: 80, targetPort: http, protocol: TCP, appProtocol: kubernetes.io/h2c}
    - {name: quic, port: 80, targetPort: 8080, protocol: UDP}
---
apiVersion: v1
kind: Service
metadata: {name: external-ips}
spec: {externalIPs: [192.0.2.1], externalTrafficPolicy: Local, sessionAffinity: None, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: headless}
spec: {clusterIP: None, selector: {app: db}, ports: [{name: db, port: 5432}]}
---
apiVersion: v1
kind: Service
metadata: {name: headless-alone}
spec: {clusterIP: None, clusterIPs: [None]}
---
apiVersion: v1
kind: Service
metadata: {name: dual}
spec:
  clusterIP: 10.96.0.11
  clusterIPs: [10.96.0.11, "fd00:96::b"]
  ipFamilies: [IPv4, IPv6]
  ipFamilyPolicy: RequireDualStack
  ports: [{port: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: prefer-dual}
spec: {ipFamilies: [IPv6], ipFamilyPolicy: PreferDualStack, selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: node-port}
spec:
  type: NodePort
  externalTrafficPolicy: Cluster
  selector: {app: web}
  ports: [{name: http, port: 80, nodePort: 30001}, {name: dns, port: 53, nodePort: 30002, protocol: UDP}, {name: https, port: 443}]
---
apiVersion: v1
kind: Service
metadata: {name: load-balancer}
spec:
  type: LoadBalancer
  allocateLoadBalancerNodePorts: false
  externalTrafficPolicy: Local
  healthCheckNodePort: 30010
  loadBalancerClass: example.com/internal
  loadBalancerIP: 192.0.2.10
  loadBalancerSourceRanges: [10.0.0.0/8]
  selector: {app: web}
  ports: [{name: http, port: 80, nodePort: 30011}, {name: https, port: 443}]
---
apiVersion: v1
kind: Service
metadata: {name: annotated-balancer, annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: 10.0.0.0/8}}
spec: {type: LoadBalancer, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: external-name}
spec: {type: ExternalName, externalName: db.example.com}
---
apiVersion: v1
kind: Endpoints
metadata: {name: full}
subsets:
  - addresses:
      - ip: 192.0.2.1
        hostname: web-0
        nodeName: node-1
        targetRef: {apiVersion: v1, kind: Pod, name: web-0, namespace: default, uid: "1", resourceVersion: "1", fieldPath: spec}
    notReadyAddresses: [{ip: "2001:db8::2"}]
    ports: [{name: http, port: 80, protocol: TCP, appProtocol: http}, {name: dns, port: 53, protocol: UDP}]
---
apiVersion: v1
kind: Endpoints
metadata: {name: plain}
subsets: [{addresses: [{ip: 192.0.2.1}], ports: [{port: 80}]}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: plain}
data: {mode: fast, app.properties: "a=b"}
binaryData: {logo.png: AAEC}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: immutable}
immutable: true
data: {mode: fast}
binaryData: {logo.png: AAEC}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: metadata
  generateName: metadata-
  namespace: default
  labels: {app: web, example.com/tier: front}
  annotations: {example.com/note: any text}
  finalizers: [example.com/keep]
  ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: web, uid: "1", controller: true, blockOwnerDeletion: true}
    - {apiVersion: v1, kind: Service, name: web, uid: "2"}
---
# What the server writes, and ignores on a create.
apiVersion: v1
kind: ConfigMap
metadata:
  name: exported
  uid: 01234567-89ab-4def-8123-456789abcdef
  resourceVersion: ""
  generation: 2
  selfLink: /exported
  creationTimestamp: "2030-01-31T12:00:00Z"
  deletionTimestamp: "2030-01-31T13:00:00Z"
  deletionGracePeriodSeconds: 30
  managedFields:
    - {manager: editor, operation: Update, apiVersion: v1, time: "2030-01-31T12:00:00Z", subresource: status, fieldsType: FieldsV1,
      fieldsV1: {"f:data": {}}}
---
apiVersion: v1
kind: Secret
metadata: {name: opaque}
type: Opaque
data: {token: YWJj}
stringData: {note: text}
---
apiVersion: v1
kind: Secret
metadata: {name: immutable}
immutable: true
data: {token: YWJj}
---
apiVersion: v1
kind: Secret
metadata: {name: tls}
type: kubernetes.io/tls
data: {tls.crt: YWJj, tls.key: YWJj}
---
apiVersion: v1
kind: Secret
metadata: {name: basic-auth}
type: kubernetes.io/basic-auth
stringData: {username: web}
---
apiVersion: v1
kind: Secret
metadata: {name: ssh-auth}
type: kubernetes.io/ssh-auth
data: {ssh-privatekey: YWJj}
---
apiVersion: v1
kind: Secret
metadata: {name: dockercfg}
type: kubernetes.io/dockercfg
data: {.dockercfg: e30=}
---
apiVersion: v1
kind: Secret
metadata: {name: dockerconfigjson}
type: kubernetes.io/dockerconfigjson
stringData: {.dockerconfigjson: '{"auths": {}}'}
---
apiVersion: v1
kind: Secret
metadata: {name: account-token, annotations: {kubernetes.io/service-account.name: web}}
type: kubernetes.io/service-account-token
---
apiVersion: v1
kind: Secret
metadata: {name: bootstrap-token-abcdef}
type: bootstrap.kubernetes.io/token
stringData: {token-id: abcdef}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {team: shop}}
spec: {finalizers: [kubernetes, example.com/keep]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web}
automountServiceAccountToken: false
imagePullSecrets: [{name: registry}]
secrets: [{name: token}]
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: plain}
spec:
  hard: {pods: "10", requests.cpu: "4", limits.memory: 8Gi, count/jobs.batch: 5, requests.example.com/gpu: 2, services.nodeports: 0}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: scopes}
spec: {hard: {pods: "10", cpu: "4"}, scopes: [NotTerminating, NotBestEffort]}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: scope-selector}
spec:
  hard: {pods: "10"}
  scopeSelector:
    matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}, {scopeName: BestEffort, operator: Exists}]
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: volume-scope}
spec:
  hard: {requests.storage: 10Gi}
  scopeSelector: {matchExpressions: [{scopeName: VolumeAttributesClass, operator: NotIn, values: [gold]}]}
---
apiVersion: v1
kind: LimitRange
metadata: {name: containers}
spec:
  limits:
    - type: Container
      min: {cpu: 100m, memory: 16Mi}
      defaultRequest: {cpu: 200m, example.com/gpu: 1}
      default: {cpu: 500m, example.com/gpu: 1}
      max: {cpu: "2", memory: 1Gi}
      maxLimitRequestRatio: {cpu: "4"}
---
apiVersion: v1
kind: LimitRange
metadata: {name: others}
spec:
  limits:
    - {type: Pod, min: {cpu: 100m}, max: {cpu: "4"}}
    - {type: PersistentVolumeClaim, min: {storage: 1Gi}, max: {storage: 10Gi}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: plain, annotations: {volume.beta.kubernetes.io/storage-class: fast}}
spec: {accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: full}
spec:
  accessModes: [ReadWriteOnce, ReadOnlyMany]
  resources: {requests: {storage: 1Gi}, limits: {storage: 2Gi}}
  selector: {matchLabels: {disk: ssd}}
  storageClassName: fast
  volumeAttributesClassName: gold
  volumeMode: Filesystem
  volumeName: disk
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: snapshot}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}
  dataSourceRef: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: clone}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
  dataSource: {kind: PersistentVolumeClaim, name: plain}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: populated}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
  dataSourceRef: {apiGroup: example.com, kind: Backup, name: nightly, namespace: shop}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: csi}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce, ReadOnlyMany]
  claimRef: {name: full, namespace: default}
  mountOptions: [noatime]
  persistentVolumeReclaimPolicy: Delete
  storageClassName: fast
  volumeAttributesClassName: gold
  volumeMode: Block
  csi:
    driver: csi.example.com
    volumeHandle: disk-1
    fsType: ext4
    readOnly: true
    volumeAttributes: {tier: gold}
    controllerExpandSecretRef: {name: keys, namespace: shop}
    controllerPublishSecretRef: {name: keys, namespace: shop}
    nodeExpandSecretRef: {name: keys, namespace: shop}
    nodePublishSecretRef: {name: keys, namespace: shop}
    nodeStageSecretRef: {name: keys, namespace: shop}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOncePod]
  local: {path: /mnt/disk, fsType: ext4}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-1]}]}]}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: host-path}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Recycle
  hostPath: {path: /data, type: DirectoryOrCreate}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: aws}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  awsElasticBlockStore: {volumeID: vol-1}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: azure-disk}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  azureDisk: {diskName: a, diskURI: /subscriptions/a/disks/a, kind: Managed}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: azure-file}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  azureFile: {secretName: keys, secretNamespace: shop, shareName: files, readOnly: true}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: cephfs}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  cephfs: {monitors: [ceph.invalid], path: /a, readOnly: true, secretFile: /key, secretRef: {name: keys, namespace: shop}, user: admin}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: cinder}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  cinder: {volumeID: vol-1, fsType: ext4, readOnly: true, secretRef: {name: keys, namespace: shop}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: fc}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  fc: {targetWWNs: ["500a"], lun: 0}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: flex}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  flexVolume: {driver: example.com/flex, fsType: ext4, options: {size: "1"}, readOnly: true, secretRef: {name: keys, namespace: shop}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: flocker}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  flocker: {datasetName: a}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: gce}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  gcePersistentDisk: {pdName: disk}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: glusterfs}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  glusterfs: {endpoints: gluster, endpointsNamespace: shop, path: a, readOnly: true}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: iscsi}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  iscsi: {targetPortal: "iscsi.invalid:3260", portals: ["other.invalid:3260"], iqn: "iqn.2030-01.com.example:disk", lun: 1,
    initiatorName: "iqn.2030-01.com.example:node", iscsiInterface: default, chapAuthDiscovery: true, chapAuthSession: true,
    secretRef: {name: keys, namespace: shop}, fsType: ext4, readOnly: true}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: nfs}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  nfs: {server: nfs.invalid, path: /a}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: photon}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  photonPersistentDisk: {pdID: disk}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: portworx}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  portworxVolume: {volumeID: a}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: quobyte}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  quobyte: {registry: "quobyte.invalid:7861", volume: a}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: rbd}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  rbd: {monitors: [ceph.invalid], image: a, pool: rbd, fsType: ext4, keyring: /key, readOnly: true, user: admin,
    secretRef: {name: keys, namespace: shop}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: scaleio}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  scaleIO: {gateway: gateway.invalid, system: a, volumeName: a, secretRef: {name: keys, namespace: shop}, fsType: xfs,
    protectionDomain: a, readOnly: true, sslEnabled: true, storageMode: ThinProvisioned, storagePool: a}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: storageos}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  storageos: {volumeName: a, volumeNamespace: shop, fsType: ext4, readOnly: true, secretRef: {name: keys, namespace: shop}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: vsphere}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  vsphereVolume: {volumePath: disk.vmdk}
