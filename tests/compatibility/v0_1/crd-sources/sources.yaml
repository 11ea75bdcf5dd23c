format: 1
sources:
  kettles:
    version: v2.0.0
    urls: ["https://example.com/{version}/kettles.yaml"]
    save: true
    keep-dropped: true
    reference: https://example.com/{version}/reference
    rename: {"Kettle.spec.alarms[]": Timer, v1/Kettle.spec.degrees: celsius}
    extern: {Kettle.spec.address: "::std::net::IpAddr"}
    derive: {Kettle.spec.secretRef: [Eq]}
    attributes: {Kettle.spec.secretRef: ["#[must_use]"]}
    known-values: {Kettle.spec.plug: [C, G]}
  cups:
    paths: [own/cups.yaml]
    exclude: [v2/Cup]
    modules: {example.org: "table::cups"}
    upstream-text: false
    readiness: [{apiVersion: example.org/v1, kind: Cup, current: full, inProgress: "!has(metadata.name)", failed: "false"}]
  core:
    paths: [own/core.json]
    k8s-openapi-types: true
  packaged:
    paths: [own/cups.yaml]
    include: [v2/Cup]
    without: [factories, readiness, schema, docs]
    crate: {name: cups, path: ../cups, feature: cups, runtime: registry, package: {license: MIT}}
