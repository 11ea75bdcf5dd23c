# The sources of the crates in ../generated, and a CRD of our own that the root build script generates.
# Upstream's files are pinned and cached, never saved here, and the crates hold their facts but none of their text.
format: 1
sources:
  demo:
    paths: [demo]
    modules: {demo.crdsmith.dev: demo}

  gateway-api:
    version: v1.6.1
    urls:
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/standard/gateway.networking.k8s.io_backendtlspolicies.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/standard/gateway.networking.k8s.io_gatewayclasses.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/standard/gateway.networking.k8s.io_gateways.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/standard/gateway.networking.k8s.io_grpcroutes.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/standard/gateway.networking.k8s.io_httproutes.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/standard/gateway.networking.k8s.io_listenersets.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/standard/gateway.networking.k8s.io_referencegrants.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/standard/gateway.networking.k8s.io_tcproutes.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/standard/gateway.networking.k8s.io_tlsroutes.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/standard/gateway.networking.k8s.io_udproutes.yaml
    save: false
    upstream-text: false
    keep-dropped: true
    reference: https://gateway-api.sigs.k8s.io/reference/spec/
    crate:
      name: crdsmith-gateway-api
      path: ../generated/gateway-api
      runtime: ../runtime
      package: {description: "Types, factories and readiness for the Kubernetes Gateway API", license: Apache-2.0, rust-version: "1.95", readme: ../../README.md}
    attributes: {"*.**": ["#[non_exhaustive]"]}
    modules: {gateway.networking.k8s.io: self}
    known-values: {"*.spec.listeners[].protocol": [HTTP, HTTPS, TCP, TLS, UDP]}
    # Upstream's names. Where it has several for one shape, there is one type here.
    rename: &gateway-names
      "BackendTLSPolicy.spec.targetRefs[]": LocalPolicyTargetReferenceWithSectionName
      "BackendTLSPolicy.spec.validation": BackendTLSPolicyValidation
      "BackendTLSPolicy.status.ancestors[]": PolicyAncestorStatus
      "Gateway.spec.addresses[]": GatewaySpecAddress
      "Gateway.spec.allowedListeners.namespaces": ListenerNamespaces
      "Gateway.spec.allowedListeners.namespaces.from": ListenersFromNamespaces
      "Gateway.spec.infrastructure": GatewayInfrastructure
      "Gateway.spec.listeners[]": Listener
      "Gateway.spec.listeners[].allowedRoutes.kinds[]": RouteGroupKind
      "Gateway.spec.listeners[].allowedRoutes.namespaces": RouteNamespaces
      "Gateway.spec.listeners[].allowedRoutes.namespaces.from": FromNamespaces
      "Gateway.spec.listeners[].protocol": ProtocolType
      "Gateway.spec.listeners[].tls": ListenerTLSConfig
      "Gateway.spec.listeners[].tls.certificateRefs[]": SecretObjectReference
      "Gateway.spec.listeners[].tls.mode": TLSModeType
      "Gateway.spec.tls": GatewayTLSConfig
      "Gateway.spec.tls.backend": GatewayBackendTLS
      "Gateway.spec.tls.frontend": FrontendTLSConfig
      "Gateway.spec.tls.frontend.default": TLSConfig
      "Gateway.spec.tls.frontend.default.validation": FrontendTLSValidation
      "Gateway.spec.tls.frontend.default.validation.caCertificateRefs[]": ObjectReference
      "Gateway.spec.tls.frontend.default.validation.mode": FrontendValidationModeType
      "Gateway.spec.tls.frontend.perPort[]": TLSPortConfig
      "Gateway.status.addresses[]": GatewayStatusAddress
      "Gateway.status.listeners[]": ListenerStatus
      "GRPCRoute.spec.rules[].backendRefs[]": GRPCBackendRef
      "GRPCRoute.spec.rules[].filters[].type": GRPCRouteFilterType
      "GRPCRoute.spec.rules[].matches[].method": GRPCMethodMatch
      "HTTPRoute.spec.parentRefs[]": ParentReference
      "HTTPRoute.spec.rules[].backendRefs[]": HTTPBackendRef
      "HTTPRoute.spec.rules[].filters[].cors": HTTPCORSFilter
      "HTTPRoute.spec.rules[].filters[].cors.allowMethods[]": HTTPMethodWithWildcard
      "HTTPRoute.spec.rules[].filters[].extensionRef": LocalObjectReference
      "HTTPRoute.spec.rules[].filters[].requestHeaderModifier": HTTPHeaderFilter
      "HTTPRoute.spec.rules[].filters[].requestHeaderModifier.add[]": HTTPHeader
      "HTTPRoute.spec.rules[].filters[].requestMirror": HTTPRequestMirrorFilter
      "HTTPRoute.spec.rules[].filters[].requestMirror.backendRef": BackendObjectReference
      "HTTPRoute.spec.rules[].filters[].requestRedirect": HTTPRequestRedirectFilter
      "HTTPRoute.spec.rules[].filters[].requestRedirect.path": HTTPPathModifier
      "HTTPRoute.spec.rules[].filters[].requestRedirect.path.type": HTTPPathModifierType
      "HTTPRoute.spec.rules[].filters[].type": HTTPRouteFilterType
      "HTTPRoute.spec.rules[].filters[].urlRewrite": HTTPURLRewriteFilter
      "HTTPRoute.spec.rules[].matches[].headers[]": HTTPHeaderMatch
      "HTTPRoute.spec.rules[].matches[].headers[].type": HeaderMatchType
      "HTTPRoute.spec.rules[].matches[].method": HTTPMethod
      "HTTPRoute.spec.rules[].matches[].path": HTTPPathMatch
      "HTTPRoute.spec.rules[].matches[].path.type": PathMatchType
      "HTTPRoute.spec.rules[].timeouts": HTTPRouteTimeouts
      "HTTPRoute.status.parents[]": RouteParentStatus
      "ListenerSet.spec.parentRef": ParentGatewayReference
      "TCPRoute.spec.rules[].backendRefs[]": BackendRef

  gateway-api-experimental:
    version: v1.6.1
    urls:
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/experimental/gateway.networking.k8s.io_backendtlspolicies.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/experimental/gateway.networking.k8s.io_gatewayclasses.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/experimental/gateway.networking.k8s.io_gateways.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/experimental/gateway.networking.k8s.io_grpcroutes.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/experimental/gateway.networking.k8s.io_httproutes.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/experimental/gateway.networking.k8s.io_listenersets.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/experimental/gateway.networking.k8s.io_referencegrants.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/experimental/gateway.networking.k8s.io_tcproutes.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/experimental/gateway.networking.k8s.io_tlsroutes.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/experimental/gateway.networking.k8s.io_udproutes.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/experimental/gateway.networking.x-k8s.io_xbackends.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/experimental/gateway.networking.x-k8s.io_xbackendtrafficpolicies.yaml
      - https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/{version}/config/crd/experimental/gateway.networking.x-k8s.io_xmeshes.yaml
    save: false
    upstream-text: false
    keep-dropped: true
    reference: https://gateway-api.sigs.k8s.io/reference/spec/
    crate:
      name: crdsmith-gateway-api
      path: ../generated/gateway-api
      feature: experimental
    attributes: {"*.**": ["#[non_exhaustive]"]}
    modules: {gateway.networking.k8s.io: experimental, gateway.networking.x-k8s.io: "experimental::x"}
    known-values: {"*.spec.listeners[].protocol": [HTTP, HTTPS, TCP, TLS, UDP]}
    rename: *gateway-names

  helm-controller:
    version: v1.6.3
    urls:
      - https://raw.githubusercontent.com/fluxcd/helm-controller/{version}/config/crd/bases/helm.toolkit.fluxcd.io_helmreleases.yaml
    save: false
    upstream-text: false
    keep-dropped: true
    reference: https://fluxcd.io/flux/components/helm/api/v2/
    crate:
      name: crdsmith-flux
      path: ../generated/flux
      runtime: ../runtime
      package: {description: "Types, factories and readiness for Flux's HelmRelease and sources", license: Apache-2.0, rust-version: "1.95", readme: ../../README.md}
    attributes: {"*.**": ["#[non_exhaustive]"]}
    modules: {helm.toolkit.fluxcd.io: helm}
    rename:
      "HelmRelease.spec.chart": HelmChartTemplate
      "HelmRelease.spec.chart.spec": HelmChartTemplateSpec
      "HelmRelease.spec.chart.spec.sourceRef": CrossNamespaceObjectReference
      "HelmRelease.spec.chart.spec.verify": HelmChartTemplateVerification
      "HelmRelease.spec.chartRef": CrossNamespaceSourceReference
      "HelmRelease.spec.dependsOn[]": DependencyReference
      "HelmRelease.spec.driftDetection.ignore[]": IgnoreRule
      "HelmRelease.spec.driftDetection.ignore[].target": Selector
      "HelmRelease.spec.healthCheckExprs[]": CustomHealthCheck
      "HelmRelease.spec.install.crds": CrdsPolicy
      "HelmRelease.spec.kubeConfig": KubeConfigReference
      "HelmRelease.spec.kubeConfig.secretRef": SecretKeyReference
      "HelmRelease.spec.valuesFrom[]": ValuesReference
      "HelmRelease.status.history[]": Snapshot
      "HelmRelease.status.history[].testHooks[]": TestHookStatus
      "HelmRelease.status.inventory": ResourceInventory
      "HelmRelease.status.inventory.entries[]": ResourceRef
      "HelmRelease.status.lastAttemptedReleaseAction": ReleaseAction

  source-controller:
    version: v1.9.1
    urls:
      - https://raw.githubusercontent.com/fluxcd/source-controller/{version}/config/crd/bases/source.toolkit.fluxcd.io_buckets.yaml
      - https://raw.githubusercontent.com/fluxcd/source-controller/{version}/config/crd/bases/source.toolkit.fluxcd.io_externalartifacts.yaml
      - https://raw.githubusercontent.com/fluxcd/source-controller/{version}/config/crd/bases/source.toolkit.fluxcd.io_gitrepositories.yaml
      - https://raw.githubusercontent.com/fluxcd/source-controller/{version}/config/crd/bases/source.toolkit.fluxcd.io_helmcharts.yaml
      - https://raw.githubusercontent.com/fluxcd/source-controller/{version}/config/crd/bases/source.toolkit.fluxcd.io_helmrepositories.yaml
      - https://raw.githubusercontent.com/fluxcd/source-controller/{version}/config/crd/bases/source.toolkit.fluxcd.io_ocirepositories.yaml
    save: false
    upstream-text: false
    keep-dropped: true
    reference: https://fluxcd.io/flux/components/source/api/v1/
    crate:
      name: crdsmith-flux
      path: ../generated/flux
    attributes: {"*.**": ["#[non_exhaustive]"]}
    modules: {source.toolkit.fluxcd.io: source}
    rename:
      "Bucket.spec.provider": CloudProvider
      "Bucket.spec.sts": BucketSTSSpec
      "ExternalArtifact.spec.sourceRef": NamespacedObjectKindReference
      "GitRepository.spec.include[]": GitRepositoryInclude
      "GitRepository.spec.verify": GitRepositoryVerification
      "GitRepository.spec.verify.mode": GitVerificationMode
      "HelmChart.spec.sourceRef": LocalHelmChartSourceReference
      "HelmChart.spec.verify": HelmChartVerification
      "OCIRepository.spec.layerSelector": OCILayerSelector
      "OCIRepository.spec.layerSelector.operation": OCILayerOperation
      "OCIRepository.spec.verify": OCIRepositoryVerification
      "OCIRepository.spec.verify.matchOIDCIdentity[]": OIDCIdentityMatch

  valkey-operator:
    version: v0.0.61
    urls:
      - https://raw.githubusercontent.com/hyperspike/valkey-operator/{version}/config/crd/bases/hyperspike.io_valkeys.yaml
    save: false
    upstream-text: false
    keep-dropped: true
    reference: https://github.com/hyperspike/valkey-operator/blob/{version}/api/v1/valkey_types.go
    crate:
      name: crdsmith-valkey
      path: ../generated/valkey
      runtime: ../runtime
      package: {description: "Types, factories and readiness for the hyperspike Valkey operator", license: Apache-2.0, rust-version: "1.95", readme: ../../README.md}
    attributes: {"*.**": ["#[non_exhaustive]"]}
    modules: {hyperspike.io: self}
    rename:
      "Valkey.spec.externalAccess.loadBalancer": LoadBalancerSettings
      "Valkey.spec.externalAccess.proxy": ProxySettings
      "Valkey.spec.resources.claims[]": ResourceClaim
      "Valkey.spec.servicePassword": SecretKeySelector
      "Valkey.spec.storage.spec.dataSourceRef": TypedObjectReference
      "Valkey.spec.storage.spec.resources": VolumeResourceRequirements

  kro:
    version: v0.9.3
    urls:
      - https://raw.githubusercontent.com/kubernetes-sigs/kro/{version}/helm/crds/kro.run_resourcegraphdefinitions.yaml
    save: false
    upstream-text: false
    keep-dropped: true
    reference: https://kro.run/api/crds/resourcegraphdefinition
    crate:
      name: crdsmith-kro
      path: ../generated/kro
      runtime: ../runtime
      package: {description: "Types, factories and readiness for kro's ResourceGraphDefinition", license: Apache-2.0, rust-version: "1.95", readme: ../../README.md}
    attributes: {"*.**": ["#[non_exhaustive]"]}
    modules: {kro.run: self}
    rename:
      "ResourceGraphDefinition.spec.resources[]": GraphResource
      "ResourceGraphDefinition.status.resources[]": ResourceInformation

  kubernetes:
    version: a97ccfaca20b164819afdae780392496f6ed6bbd
    urls:
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/api/v1.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/admissionregistration.k8s.io/v1.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/apiextensions.k8s.io/v1.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/apiregistration.k8s.io/v1.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/apps/v1.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/authentication.k8s.io/v1.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/authorization.k8s.io/v1.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/autoscaling/v1.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/autoscaling/v2.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/batch/v1.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/certificates.k8s.io/v1.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/coordination.k8s.io/v1.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/discovery.k8s.io/v1.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/events.k8s.io/v1.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/flowcontrol.apiserver.k8s.io/v1.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/networking.k8s.io/v1.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/node.k8s.io/v1.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/policy/v1.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/rbac.authorization.k8s.io/v1.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/resource.k8s.io/v1.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/scheduling.k8s.io/v1.json
      - https://raw.githubusercontent.com/kubernetes-sigs/kubectl-validate/{version}/pkg/openapiclient/builtins/1.35/apis/storage.k8s.io/v1.json
    save: false
    upstream-text: false
    keep-dropped: true
    reference: https://kubernetes.io/docs/reference/kubernetes-api/
    crate:
      name: crdsmith-kubernetes
      path: ../generated/kubernetes
      runtime: ../runtime
      package: {description: "Factories and references for the common built-in Kubernetes kinds", license: Apache-2.0, rust-version: "1.95", readme: ../../README.md}
    k8s-openapi-types: true
    # The command validates every built-in kind by this crate's schemas.
    all-schemas: true
    include:
      [ConfigMap, Namespace, PersistentVolumeClaim, Pod, Secret, Service, ServiceAccount, DaemonSet, Deployment, ReplicaSet,
       StatefulSet, CronJob, Job, v2/HorizontalPodAutoscaler, Ingress, IngressClass, NetworkPolicy, PodDisruptionBudget,
       rbac.authorization.k8s.io/*, StorageClass]
    modules: {networking.k8s.io: networking, rbac.authorization.k8s.io: rbac, storage.k8s.io: storage}
    # Some versions of k8s-openapi lack these, so their factories build JSON.
    extern:
      ContainerExtendedResourceRequest: serde_json::Value
      ContainerRestartRule: serde_json::Value
      ContainerRestartRuleOnExitCodes: serde_json::Value
      FileKeySelector: serde_json::Value
      PodCertificateProjection: serde_json::Value
      PodExtendedResourceClaimStatus: serde_json::Value
      WorkloadReference: serde_json::Value
