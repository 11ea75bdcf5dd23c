# The projects that can be added by name, in alphabetical order.
#
# aliases  Other names that people type.
# groups   The API groups that are the project's alone.
# kinds    Its kinds in the groups that it shares with others.
# source   Its entry in sources.yaml, without a version. `paths` also lists where earlier releases
#          kept their CRDs. `releases` is for projects whose tags are not plain versions.

# Names that stand for several projects.
families:
  - name: flux
    aliases: [flux2, fluxcd]
    projects:
      - helm-controller
      - image-automation-controller
      - image-reflector-controller
      - kustomize-controller
      - notification-controller
      - source-controller
      - source-watcher

projects:
  - name: actions-runner-controller
    aliases: [arc, gha-runner-scale-set]
    groups: [actions.github.com, actions.summerwind.dev]
    source:
      releases: "gha-runner-scale-set-*"
      git:
        url: https://github.com/actions/actions-runner-controller
        paths: [config/crd/bases]

  - name: argo-cd
    aliases: [argocd]
    kinds:
      argoproj.io: [Application, ApplicationSet, AppProject]
    source:
      git:
        url: https://github.com/argoproj/argo-cd
        paths: [manifests/crds]

  - name: argo-events
    kinds:
      argoproj.io: [EventBus, EventSource, Sensor]
    source:
      git:
        url: https://github.com/argoproj/argo-events
        paths: [manifests/base/crds]

  - name: argo-rollouts
    kinds:
      argoproj.io: [AnalysisRun, AnalysisTemplate, ClusterAnalysisTemplate, Experiment, Rollout]
    source:
      git:
        url: https://github.com/argoproj/argo-rollouts
        paths: [manifests/crds]

  - name: argo-workflows
    kinds:
      argoproj.io:
        - ClusterWorkflowTemplate
        - CronWorkflow
        - Workflow
        - WorkflowArtifactGCTask
        - WorkflowEventBinding
        - WorkflowTaskResult
        - WorkflowTaskSet
        - WorkflowTemplate
    source:
      git:
        url: https://github.com/argoproj/argo-workflows
        paths: [manifests/base/crds/full]

  - name: aws-load-balancer-controller
    aliases: [aws-lbc]
    groups: [elbv2.k8s.aws, gateway.k8s.aws]
    source:
      git:
        url: https://github.com/kubernetes-sigs/aws-load-balancer-controller
        paths: [helm/aws-load-balancer-controller/crds]

  - name: barman-cloud
    aliases: [plugin-barman-cloud]
    groups: [barmancloud.cnpg.io]
    source:
      git:
        url: https://github.com/cloudnative-pg/plugin-barman-cloud
        paths: [config/crd/bases]

  - name: calico
    groups: [crd.projectcalico.org]
    # The folder also holds the CRDs of policy.networking.k8s.io.
    source:
      git:
        url: https://github.com/projectcalico/calico
        paths: ["libcalico-go/config/crd/crd.projectcalico.org_*.yaml"]

  - name: cert-manager
    groups: [acme.cert-manager.io, cert-manager.io]
    # In older releases, such as v1.17, the files are templates of the chart.
    source:
      git:
        url: https://github.com/cert-manager/cert-manager
        paths: [deploy/crds]
        chart: deploy/charts/cert-manager
        values: {crds.enabled: true}

  - name: chaos-mesh
    groups: [chaos-mesh.org]
    source:
      git:
        url: https://github.com/chaos-mesh/chaos-mesh
        paths: [config/crd/bases]

  - name: cilium
    groups: [cilium.io]
    source:
      git:
        url: https://github.com/cilium/cilium
        paths: [pkg/k8s/apis/cilium.io/client/crds]

  - name: cloudnative-pg
    aliases: [cnpg]
    groups: [postgresql.cnpg.io]
    source:
      git:
        url: https://github.com/cloudnative-pg/cloudnative-pg
        paths: [config/crd/bases]

  - name: cluster-api
    aliases: [capi]
    groups: [addons.cluster.x-k8s.io, cluster.x-k8s.io, ipam.cluster.x-k8s.io, runtime.cluster.x-k8s.io]
    kinds:
      bootstrap.cluster.x-k8s.io: [KubeadmConfig, KubeadmConfigTemplate]
      controlplane.cluster.x-k8s.io: [KubeadmControlPlane, KubeadmControlPlaneTemplate]
    source:
      git:
        url: https://github.com/kubernetes-sigs/cluster-api
        paths:
          - core/config/crd/bases
          - config/crd/bases
          - bootstrap/kubeadm/config/crd/bases
          - controlplane/kubeadm/config/crd/bases

  - name: contour
    groups: [projectcontour.io]
    source:
      git:
        url: https://github.com/projectcontour/contour
        paths: [examples/contour/01-crds.yaml]

  - name: crossplane
    groups:
      - apiextensions.crossplane.io
      - ops.crossplane.io
      - pkg.crossplane.io
      - protection.crossplane.io
      - secrets.crossplane.io
    source:
      git:
        url: https://github.com/crossplane/crossplane
        paths: [cluster/crds]

  - name: dragonfly
    aliases: [dragonfly-operator]
    groups: [dragonflydb.io]
    source:
      git:
        url: https://github.com/dragonflydb/dragonfly-operator
        paths: [config/crd/bases]

  - name: elastic
    aliases: [cloud-on-k8s, eck, eck-operator, elasticsearch]
    groups:
      - agent.k8s.elastic.co
      - apm.k8s.elastic.co
      - autoops.k8s.elastic.co
      - autoscaling.k8s.elastic.co
      - beat.k8s.elastic.co
      - elasticsearch.k8s.elastic.co
      - enterprisesearch.k8s.elastic.co
      - kibana.k8s.elastic.co
      - logstash.k8s.elastic.co
      - maps.k8s.elastic.co
      - packageregistry.k8s.elastic.co
      - stackconfigpolicy.k8s.elastic.co
    source:
      git:
        url: https://github.com/elastic/cloud-on-k8s
        paths: [config/crds/v1/all-crds.yaml]

  - name: envoy-gateway
    groups: [gateway.envoyproxy.io]
    # Gateway API's CRDs lie one folder up.
    source:
      git:
        url: https://github.com/envoyproxy/gateway
        paths: [charts/gateway-helm/charts/crds/crds/generated, charts/gateway-helm/crds/generated]

  - name: external-dns
    groups: [externaldns.k8s.io]
    source:
      git:
        url: https://github.com/kubernetes-sigs/external-dns
        paths:
          - config/crd/standard
          - docs/sources/crd/crd-manifest.yaml
          - docs/contributing/crd-source/crd-manifest.yaml

  - name: external-secrets
    aliases: [eso, external-secrets-operator]
    groups: [external-secrets.io, generators.external-secrets.io]
    source:
      git:
        url: https://github.com/external-secrets/external-secrets
        paths: [deploy/crds/bundle.yaml]

  - name: external-snapshotter
    aliases: [snapshot-controller, volume-snapshots]
    groups: [groupsnapshot.storage.k8s.io, snapshot.storage.k8s.io]
    source:
      git:
        url: https://github.com/kubernetes-csi/external-snapshotter
        paths: [client/config/crd]

  - name: flagger
    groups: [flagger.app]
    source:
      git:
        url: https://github.com/fluxcd/flagger
        paths: [artifacts/flagger/crd.yaml]

  - name: flux-operator
    groups: [fluxcd.controlplane.io]
    source:
      git:
        url: https://github.com/controlplaneio-fluxcd/flux-operator
        paths: [config/crd/bases]

  - name: gatekeeper
    aliases: [opa-gatekeeper]
    groups:
      - config.gatekeeper.sh
      - connection.gatekeeper.sh
      - expansion.gatekeeper.sh
      - externaldata.gatekeeper.sh
      - mutations.gatekeeper.sh
      - status.gatekeeper.sh
      - syncset.gatekeeper.sh
      - templates.gatekeeper.sh
    source:
      git:
        url: https://github.com/open-policy-agent/gatekeeper
        paths: [charts/gatekeeper/crds]

  - name: gateway-api
    groups: [gateway.networking.k8s.io]
    source:
      git:
        url: https://github.com/kubernetes-sigs/gateway-api
        paths: [config/crd/standard]

  - name: gateway-api-experimental
    groups: [gateway.networking.x-k8s.io]
    # It has the kinds of gateway-api too, with their experimental fields.
    source:
      git:
        url: https://github.com/kubernetes-sigs/gateway-api
        paths: [config/crd/experimental]

  - name: grafana-operator
    aliases: [grafana]
    groups: [grafana.integreatly.org]
    source:
      git:
        url: https://github.com/grafana/grafana-operator
        paths: [config/crd/bases]

  - name: helm-controller
    aliases: [flux-helm-controller]
    groups: [helm.toolkit.fluxcd.io]
    source:
      git:
        url: https://github.com/fluxcd/helm-controller
        paths: [config/crd/bases]

  - name: image-automation-controller
    aliases: [flux-image-automation-controller]
    kinds:
      image.toolkit.fluxcd.io: [ImageUpdateAutomation]
    source:
      git:
        url: https://github.com/fluxcd/image-automation-controller
        paths: [config/crd/bases]

  - name: image-reflector-controller
    aliases: [flux-image-reflector-controller]
    kinds:
      image.toolkit.fluxcd.io: [ImagePolicy, ImageRepository]
    source:
      git:
        url: https://github.com/fluxcd/image-reflector-controller
        paths: [config/crd/bases]

  - name: istio
    groups: [extensions.istio.io, networking.istio.io, security.istio.io, telemetry.istio.io]
    source:
      git:
        url: https://github.com/istio/api
        paths: [kubernetes/customresourcedefinitions.gen.yaml]

  - name: jobset
    groups: [jobset.x-k8s.io]
    source:
      git:
        url: https://github.com/kubernetes-sigs/jobset
        paths: [config/components/crd/bases]

  - name: karpenter
    groups: [karpenter.sh]
    # The folder also holds a CRD of autoscaling.x-k8s.io.
    source:
      git:
        url: https://github.com/kubernetes-sigs/karpenter
        paths: ["pkg/apis/crds/karpenter.sh_*.yaml"]

  - name: karpenter-aws
    aliases: [karpenter-provider-aws]
    groups: [karpenter.k8s.aws]
    # The folder also holds copies of karpenter's CRDs.
    source:
      git:
        url: https://github.com/aws/karpenter-provider-aws
        paths: ["pkg/apis/crds/karpenter.k8s.aws_*.yaml"]

  - name: keda
    groups: [eventing.keda.sh, keda.sh]
    source:
      git:
        url: https://github.com/kedacore/keda
        paths: [config/crd/bases]

  - name: keycloak
    aliases: [keycloak-operator]
    groups: [k8s.keycloak.org]
    source:
      git:
        url: https://github.com/keycloak/keycloak-k8s-resources
        paths: ["kubernetes/*.k8s.keycloak.org-v1.yml"]

  - name: knative-serving
    groups: [serving.knative.dev]
    # The other files of the folder are internal kinds, some of them links into vendor/.
    source:
      releases: "knative-v*"
      git:
        url: https://github.com/knative/serving
        paths:
          - config/core/300-resources/configuration.yaml
          - config/core/300-resources/domain-mapping.yaml
          - config/core/300-resources/revision.yaml
          - config/core/300-resources/route.yaml
          - config/core/300-resources/service.yaml

  - name: kro
    groups: [internal.kro.run]
    kinds:
      kro.run: [ResourceGraphDefinition]
    # The kinds that users' definitions create are in kro.run too.
    source:
      git:
        url: https://github.com/kubernetes-sigs/kro
        paths: [helm/crds]

  - name: kuberay
    aliases: [ray]
    groups: [ray.io]
    source:
      git:
        url: https://github.com/ray-project/kuberay
        paths: [ray-operator/config/crd/bases]

  - name: kueue
    groups: [kueue.x-k8s.io]
    source:
      git:
        url: https://github.com/kubernetes-sigs/kueue
        paths: [config/components/crd/bases]

  - name: kustomize-controller
    aliases: [flux-kustomize-controller]
    groups: [kustomize.toolkit.fluxcd.io]
    source:
      git:
        url: https://github.com/fluxcd/kustomize-controller
        paths: [config/crd/bases]

  - name: kyverno
    groups: [kyverno.io, policies.kyverno.io, reports.kyverno.io]
    # The folder also holds the CRDs of wgpolicyk8s.io.
    source:
      git:
        url: https://github.com/kyverno/kyverno
        paths: ["config/crds/**/*kyverno.io_*.yaml"]

  - name: linkerd
    aliases: [linkerd2, linkerd-crds]
    groups: [linkerd.io, policy.linkerd.io, workload.linkerd.io]
    # The values keep Gateway API's CRDs out.
    source:
      releases: "edge-*"
      git:
        url: https://github.com/linkerd/linkerd2
        paths: [charts/linkerd-crds]
        values: {enableHttpRoutes: false, enableTcpRoutes: false, enableTlsRoutes: false}

  - name: longhorn
    groups: [longhorn.io]
    # The CRDs in longhorn/longhorn-manager are templates, whose chart is not beside them.
    source:
      git:
        url: https://github.com/longhorn/longhorn
        paths: [deploy/longhorn.yaml]

  - name: mariadb-operator
    aliases: [mariadb]
    groups: [k8s.mariadb.com]
    source:
      git:
        url: https://github.com/mariadb-operator/mariadb-operator
        paths: [config/crd/bases]

  - name: metallb
    groups: [metallb.io]
    source:
      git:
        url: https://github.com/metallb/metallb
        paths: [config/crd/bases]

  - name: minio-operator
    aliases: [minio]
    groups: [minio.min.io, sts.min.io]
    source:
      git:
        url: https://github.com/minio/operator
        paths: [resources/base/crds]

  - name: nats
    aliases: [nack, jetstream]
    groups: [jetstream.nats.io]
    source:
      git:
        url: https://github.com/nats-io/nack
        paths: [deploy/crds.yml]

  - name: notification-controller
    aliases: [flux-notification-controller]
    groups: [notification.toolkit.fluxcd.io]
    source:
      git:
        url: https://github.com/fluxcd/notification-controller
        paths: [config/crd/bases]

  - name: opentelemetry
    aliases: [opentelemetry-operator, otel]
    groups: [opentelemetry.io]
    source:
      git:
        url: https://github.com/open-telemetry/opentelemetry-operator
        paths: [config/crd/bases]

  - name: prometheus-operator
    aliases: [prometheus]
    groups: [monitoring.coreos.com]
    source:
      git:
        url: https://github.com/prometheus-operator/prometheus-operator
        paths: [example/prometheus-operator-crd]

  - name: rabbitmq
    aliases: [rabbitmq-cluster-operator]
    kinds:
      rabbitmq.com: [RabbitmqCluster]
    source:
      git:
        url: https://github.com/rabbitmq/cluster-operator
        paths: [config/crd/bases]

  - name: rabbitmq-topology
    aliases: [messaging-topology-operator]
    kinds:
      rabbitmq.com:
        - Binding
        - Exchange
        - Federation
        - OperatorPolicy
        - Permission
        - Policy
        - Queue
        - SchemaReplication
        - Shovel
        - SuperStream
        - TopicPermission
        - User
        - Vhost
    source:
      git:
        url: https://github.com/rabbitmq/messaging-topology-operator
        paths: [config/crd/bases]

  - name: rook
    aliases: [rook-ceph]
    groups: [ceph.rook.io, objectbucket.io]
    source:
      git:
        url: https://github.com/rook/rook
        paths: [deploy/examples/crds.yaml]

  - name: sealed-secrets
    kinds:
      bitnami.com: [SealedSecret]
    source:
      git:
        url: https://github.com/bitnami-labs/sealed-secrets
        paths: [helm/sealed-secrets/crds]

  - name: secrets-store-csi-driver
    groups: [secrets-store.csi.x-k8s.io]
    source:
      git:
        url: https://github.com/kubernetes-sigs/secrets-store-csi-driver
        paths: [config/crd/bases]

  - name: source-controller
    aliases: [flux-source-controller]
    groups: [source.toolkit.fluxcd.io]
    source:
      git:
        url: https://github.com/fluxcd/source-controller
        paths: [config/crd/bases]

  - name: source-watcher
    aliases: [flux-source-watcher]
    groups: [source.extensions.fluxcd.io]
    source:
      git:
        url: https://github.com/fluxcd/source-watcher
        paths: [config/crd/bases]

  - name: spark-operator
    groups: [sparkoperator.k8s.io]
    source:
      git:
        url: https://github.com/kubeflow/spark-operator
        paths: [config/crd/bases]

  - name: strimzi
    aliases: [strimzi-kafka-operator]
    groups: [core.strimzi.io, kafka.strimzi.io]
    source:
      git:
        url: https://github.com/strimzi/strimzi-kafka-operator
        paths: ["install/cluster-operator/*-Crd-*.yaml"]

  - name: system-upgrade-controller
    kinds:
      upgrade.cattle.io: [Plan]
    source:
      git:
        url: https://github.com/rancher/system-upgrade-controller
        paths: [pkg/crds/yaml/generated]

  - name: tekton-pipelines
    aliases: [tekton]
    groups: [resolution.tekton.dev, tekton.dev]
    source:
      git:
        url: https://github.com/tektoncd/pipeline
        paths: [config/300-crds]

  - name: traefik
    groups: [hub.traefik.io, traefik.io]
    # The versions are the chart's. In some of them the folder also holds Gateway API's CRDs.
    source:
      git:
        url: https://github.com/traefik/traefik-helm-chart
        paths: ["traefik/crds/*traefik.io_*.yaml"]

  - name: trust-manager
    groups: [trust-manager.io, trust.cert-manager.io]
    source:
      git:
        url: https://github.com/cert-manager/trust-manager
        paths: [deploy/crds]

  - name: valkey
    aliases: [valkey-operator]
    groups: [hyperspike.io]
    source:
      git:
        url: https://github.com/hyperspike/valkey-operator
        paths: [config/crd/bases]

  - name: vault-secrets-operator
    aliases: [vso]
    groups: [secrets.hashicorp.com]
    source:
      git:
        url: https://github.com/hashicorp/vault-secrets-operator
        paths: [config/crd/bases]

  - name: velero
    groups: [velero.io]
    source:
      git:
        url: https://github.com/vmware-tanzu/velero
        paths: [config/crd/v1/bases, config/crd/v2alpha1/bases]

  - name: vertical-pod-autoscaler
    aliases: [vpa]
    kinds:
      autoscaling.k8s.io: [VerticalPodAutoscaler, VerticalPodAutoscalerCheckpoint]
    source:
      releases: "vertical-pod-autoscaler-[0-9]*"
      git:
        url: https://github.com/kubernetes/autoscaler
        paths: [vertical-pod-autoscaler/deploy/vpa-v1-crd-gen.yaml]

  - name: victoria-metrics
    aliases: [victoria-metrics-operator]
    groups: [operator.victoriametrics.com]
    source:
      git:
        url: https://github.com/VictoriaMetrics/operator
        paths: [config/crd/overlay/crd.yaml]

  - name: volsync
    groups: [volsync.backube]
    source:
      git:
        url: https://github.com/backube/volsync
        paths: [config/crd/bases]
