---
# Source: shop/templates/account.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop
  annotations:
  labels:
    app.kubernetes.io/version: "1.20"
automountServiceAccountToken: yes
---
# Source: shop/templates/disabled.yaml
---
apiVersion: v1
kind: Secret
metadata: {name: shop}
data:
  empty: ""
  wrapped: |
    c2Ft
    cGxl
stringData:
---
apiVersion: v1
kind: ConfigMap
metadata: {name: shop.settings, creationTimestamp: null}
data: {unset: null, port: "80"}
binaryData: {}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "shop:Reader", namespace: default}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: "shop:Reader"}
roleRef: {kind: ClusterRole, name: "shop:Reader"}
subjects:
  - {kind: ServiceAccount, name: shop}
---
apiVersion: v1
kind: Service
metadata: {name: shop}
spec:
  clusterIP: None
  ports:
    - {name: http, port: 53, targetPort: http, nodePort: null}
    - {name: dns, port: 53, targetPort: 5353, protocol: UDP}
status: {loadBalancer: {}, conditions: [{type: Ready}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: 2.0
  strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
  selector:
    matchLabels: {app: shop}
    matchExpressions: [{key: app, operator: Exists}]
  template:
    metadata: {labels: {app: shop}, annotations: {checksum/config: 12e4567}, creationTimestamp: null}
    spec:
      securityContext: {sysctls: [{name: kernel.shm_rmid_forced, value: "0"}], seccompProfile: {type: RuntimeDefault}}
      nodeSelector:
      tolerations: []
      hostAliases: [{ip: 192.0.2.1, hostnames: [db]}]
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 1, preference: {matchExpressions: [{key: disk, operator: In, values: [ssd]}]}}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 1, podAffinityTerm: {topologyKey: zone, labelSelector: {}}}
      containers:
        - name: web
          image: example.com/shop:1
          imagePullPolicy: ""
          ports: [{name: http, containerPort: 8080}]
          env:
            - {name: MODE, value: }
            - {name: TOKEN, valueFrom: {secretKeyRef: {name: shop, key: wrapped}}}
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          resources: {limits: {cpu: 1, memory: 1Gi}, requests: {cpu: 0.25, memory: 1e6}}
          readinessProbe: {httpGet: {port: http, httpHeaders: [{name: Accept}]}}
          livenessProbe: {grpc: {port: 9000}}
          lifecycle: {preStop: {sleep: {seconds: 5}}}
          volumeMounts: [{name: settings, mountPath: /etc/shop}]
      volumes:
        - {name: settings, configMap: {name: shop.settings, defaultMode: 0644, items: [{key: port, path: port}]}}
        - {name: scratch, emptyDir: }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: example.com/db:1}]}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 8Gi}}}
      status: {conditions: [{}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {generateName: tidy-}
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        spec: {restartPolicy: Never, containers: [{name: tidy, image: example.com/tidy:1}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  maxReplicas: 5
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop}
spec:
  rules:
    - http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: shop, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: shop}
spec:
  podSelector:
  ingress: [{from: [{ipBlock: {cidr: 192.0.2.0/24}}]}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: Shop_Budget}
spec: {minAvailable: 50%}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: shop}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: shop}
spec: {renewTime: 2030-01-31T12:00:00.000000Z}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: disks.example.com}
