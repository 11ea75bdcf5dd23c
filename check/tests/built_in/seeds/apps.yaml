apiVersion: apps/v1
kind: Deployment
metadata: {name: plain}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: app}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: rolling}
spec:
  replicas: 3
  minReadySeconds: 10
  progressDeadlineSeconds: 600
  revisionHistoryLimit: 5
  paused: true
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
  selector: {matchLabels: {app: web}, matchExpressions: [{key: tier, operator: In, values: [front]}]}
  template:
    metadata: {labels: {app: web, tier: front}, annotations: {example.com/note: text}}
    spec:
      restartPolicy: Always
      serviceAccountName: web
      securityContext: {runAsNonRoot: true}
      containers:
        - name: app
          image: app:1
          ports: [{name: http, containerPort: 80}]
          env: [{name: MODE, value: fast}]
          resources: {requests: {cpu: 100m}, limits: {cpu: "1", memory: 128Mi}}
          readinessProbe: {httpGet: {path: /ready, port: http}}
          volumeMounts: [{name: data, mountPath: /data}]
      volumes: [{name: data, configMap: {name: settings}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: recreate}
spec:
  strategy: {type: Recreate}
  selector: {matchExpressions: [{key: app, operator: Exists}]}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: app, image: app}]
      volumes: [{name: data, gcePersistentDisk: {pdName: disk}}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: full}
spec:
  replicas: 2
  minReadySeconds: 5
  selector: {matchLabels: {app: web}, matchExpressions: [{key: tier, operator: NotIn, values: [data]}]}
  template:
    metadata: {labels: {app: web}}
    spec:
      restartPolicy: Always
      tolerations: [{key: spot, operator: Exists}]
      containers: [{name: app, image: app, ports: [{containerPort: 80}], env: [{name: MODE, value: fast}]}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: plain}
spec:
  selector: {matchLabels: {app: db}}
  updateStrategy: {type: OnDelete}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: app, image: db}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: full}
spec:
  replicas: 3
  serviceName: db
  minReadySeconds: 5
  revisionHistoryLimit: 5
  ordinals: {start: 1}
  podManagementPolicy: Parallel
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Retain}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1, maxUnavailable: 2}}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      restartPolicy: Always
      containers:
        - name: app
          image: db:1
          ports: [{name: db, containerPort: 5432}]
          livenessProbe: {exec: {command: [check]}}
          volumeMounts: [{name: data, mountPath: /data}, {name: settings, mountPath: /etc/db}]
      volumes: [{name: settings, secret: {secretName: db}}]
  volumeClaimTemplates:
    - metadata: {name: data, labels: {app: db}}
      spec: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: block}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: app, image: db, volumeDevices: [{name: disk, devicePath: /dev/disk}]}]}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: disk}
      spec: {accessModes: [ReadWriteOnce], volumeMode: Block, resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: rolling}
spec:
  minReadySeconds: 5
  revisionHistoryLimit: 5
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 10%, maxSurge: 0}}
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      restartPolicy: Always
      tolerations: [{operator: Exists}]
      containers:
        - name: app
          image: agent
          ports: [{containerPort: 9100, hostPort: 9100}]
          securityContext: {privileged: true}
          volumeMounts: [{name: data, mountPath: /host}]
      volumes: [{name: data, hostPath: {path: /var/log}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: surge}
spec:
  updateStrategy: {rollingUpdate: {maxUnavailable: 0, maxSurge: 1}}
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {containers: [{name: app, image: agent}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: on-delete}
spec:
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {containers: [{name: app, image: agent}]}
