apiVersion: batch/v1
kind: Job
metadata: {name: plain}
spec:
  template:
    spec: {restartPolicy: OnFailure, containers: [{name: app, image: app}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: suspended}
spec:
  suspend: true
  completions: 4
  parallelism: 2
  completionMode: NonIndexed
  activeDeadlineSeconds: 600
  backoffLimit: 3
  ttlSecondsAfterFinished: 60
  managedBy: example.com/queue
  podReplacementPolicy: TerminatingOrFailed
  template:
    metadata: {labels: {app: report}, annotations: {example.com/note: text}}
    spec:
      restartPolicy: Never
      nodeSelector: {disk: ssd}
      tolerations: [{key: spot, operator: Exists}]
      schedulingGates: [{name: review}]
      containers: [{name: app, image: app, command: [report], resources: {requests: {cpu: 100m}, limits: {cpu: "1"}}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: manual-selector}
spec:
  manualSelector: true
  selector: {matchLabels: {app: report}}
  template:
    metadata: {labels: {app: report}}
    spec: {restartPolicy: Never, containers: [{name: app, image: app}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: failure-policy}
spec:
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      - {action: FailJob, onExitCodes: {containerName: app, operator: In, values: [1, 42]}}
      - {action: Count, onExitCodes: {operator: NotIn, values: [0, 3]}}
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
  template:
    spec: {restartPolicy: Never, initContainers: [{name: init, image: app}], containers: [{name: app, image: app}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: indexed}
spec:
  completionMode: Indexed
  completions: 10
  parallelism: 10
  backoffLimitPerIndex: 1
  maxFailedIndexes: 5
  podFailurePolicy: {rules: [{action: FailIndex, onExitCodes: {operator: In, values: [42]}}]}
  successPolicy: {rules: [{succeededIndexes: "0,2-4", succeededCount: 2}, {succeededCount: 5}]}
  template:
    spec: {restartPolicy: Never, containers: [{name: app, image: app}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: elastic}
spec:
  completionMode: Indexed
  completions: 5
  parallelism: 5
  template:
    spec: {restartPolicy: OnFailure, containers: [{name: app, image: app}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: gang}
spec:
  parallelism: 4
  scheduling:
    disruptionMode: {all: {}}
    schedulingPolicy: {gang: {minCount: 4}}
    schedulingConstraints: {topology: [{key: rack}]}
    resourceClaims: [{name: gpu, resourceClaimName: shared}, {name: nic, resourceClaimTemplateName: fast}]
  template:
    spec: {restartPolicy: Never, containers: [{name: app, image: app}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: plain}
spec:
  schedule: "@hourly"
  jobTemplate:
    spec:
      scheduling: {disruptionMode: {single: {}}, schedulingPolicy: {basic: {}}}
      template:
        spec: {restartPolicy: OnFailure, containers: [{name: app, image: app}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: full}
spec:
  schedule: "*/15 1-5 * * MON"
  timeZone: Europe/Paris
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 1
  suspend: true
  jobTemplate:
    metadata: {labels: {app: report}}
    spec:
      completionMode: Indexed
      completions: 5
      parallelism: 2
      backoffLimit: 2
      successPolicy: {rules: [{succeededCount: 1}]}
      podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}]}
      template:
        metadata: {labels: {app: report}}
        spec:
          restartPolicy: Never
          containers: [{name: app, image: app, args: [report], envFrom: [{secretRef: {name: keys}}]}]
