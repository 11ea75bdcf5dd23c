# What a mutation may set, and the values that it picks from. A null removes the field.
crd:
  /metadata/name: [other.example.com]
  /metadata/annotations: [null, {api-approved.kubernetes.io: unapproved}, {api-approved.kubernetes.io: "https://example.com/1"}, {api-approved.kubernetes.io: soon}]
  /spec/group: [null, example, Example.com]
  /spec/scope: [Cluster, Namespaced, cluster, null]
  /spec/names/kind: [Other, other-kind, 2Fast, My.Kind, null]
  /spec/names/plural: [others, null]
  /spec/names/singular: [other, Other, null]
  /spec/names/listKind: [Others, Other_List, null]
  /spec/names/shortNames: [[zz], [zz, zz], [Zz], [""], null]
  /spec/names/categories: [[all], [all.things], null]
  /spec/preserveUnknownFields: [true, false]
  /spec/conversion:
    - {strategy: None}
    - {strategy: webhook}
    - {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "https://convert.invalid/a"}}}
    - {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: a, namespace: b}}}}
# These apply to a sound webhook.
webhook:
  /conversionReviewVersions: [[v1beta1], [v2, v1], [v2], [v1, v1], [v1, V2], [], null]
  /clientConfig: [null, {}, {url: "https://convert.invalid"}, {url: "http://convert.invalid"}, {url: "https://convert.invalid?a"}, {url: convert.invalid}]
  /clientConfig/url: ["https://convert.invalid"]
  /clientConfig/caBundle: [Cg==, "", not base64]
  /clientConfig/service/name: ["", other]
  /clientConfig/service/port: [0, 1, 8443, 65535, 65536]
  /clientConfig/service/path: [/, /convert, /a/b/, convert, /a//b, /Convert, /a_b]
version:
  /name: [v2, v1alpha9, V1, 1v, null]
  /served: [true, false, null]
  /storage: [true, false]
  /deprecated: [true, false]
  /deprecationWarning: [use v2, "", "two\nlines"]
  /schema: [null, {}, {openAPIV3Schema: {type: object}}, {openAPIV3Schema: {x-kubernetes-preserve-unknown-fields: true}}]
  /subresources: [null, {}, {status: {}}]
  /subresources/scale:
    - {specReplicasPath: .spec.size, statusReplicasPath: .status.size}
    - {specReplicasPath: .spec.size, statusReplicasPath: .status.size, labelSelectorPath: .status.selector}
    - {specReplicasPath: .spec.size, statusReplicasPath: .status.size, labelSelectorPath: .selector}
    - {specReplicasPath: .status.size, statusReplicasPath: .status.size}
    - {specReplicasPath: .spec.size}
  /additionalPrinterColumns:
    - [{name: Age, type: date, jsonPath: .metadata.creationTimestamp, priority: 1}]
    - [{name: Size, type: integer, format: int32, jsonPath: ".spec.a[0]"}]
    - [{name: Size, type: int, jsonPath: .spec.size}]
    - [{name: Size, type: string, format: uri, jsonPath: .spec.size}]
    - [{name: Size, type: string, jsonPath: spec.size}]
    - [{type: string, jsonPath: .spec.size}]
schema:
  /type: [string, integer, number, boolean, array, object, "null", int, null]
  /format: [int32, float, date, date-time, duration, byte, k8s-short-name, uuid, nope, null]
  /description: [words, null]
  /title: [words]
  /example: [1]
  /nullable: [true, false]
  /enum: [[a, b], [1], [], null]
  /pattern: ["^[a-z]+$", "^\\p{L}*$", "(?!a)", "[", "a{1001}", null]
  /minimum: [0, 0.5, 4294967296, one]
  /maximum: [0, 10, 4294967295]
  /multipleOf: [2, 0.1]
  /minLength: [1, 100]
  /maxLength: [0, 63, 100000, 1.5, null]
  /minItems: [1]
  /maxItems: [1, 16, 100000, null]
  /maxProperties: [0, 16, null]
  /required: [[], [nope], null]
  /uniqueItems: [true, false]
  /items: [null, {}, {type: string}, [{type: string}]]
  /properties: [null, {}]
  /properties/extra: [{}, {type: string}, {x-kubernetes-int-or-string: true}, {x-kubernetes-preserve-unknown-fields: true}]
  /properties/metadata: [{type: object}, {type: string}, {type: object, description: words}, {type: object, properties: {name: {type: string, maxLength: 40}}}, {type: object, properties: {labels: {type: object, default: {}}}}]
  /properties/kind: [{type: string, default: Pod}, {type: integer}]
  /additionalProperties: [true, false, {}, {type: string}, null]
  /anyOf: [[{type: integer}, {type: string}], [{required: [a]}, {required: [b]}], [{properties: {nope: {minLength: 1}}}], [{description: words}], null]
  /allOf: [[{minLength: 1}], [{anyOf: [{type: integer}, {type: string}]}], [{default: 1}], [{items: {maxLength: 3}}]]
  /oneOf: [[{format: ipv4}, {format: ipv6}], [{nullable: true}], [{x-kubernetes-validations: [{rule: "true"}]}], null]
  /not: [{enum: [a]}, {type: string}, {additionalProperties: true}]
  /default: [a, 1, 1.5, true, {}, [], {nope: 1}, [a], null]
  /$ref: ["#/definitions/a"]
  /$schema: ["http://json-schema.org/draft-04/schema#"]
  /definitions: [{a: {type: string}}]
  /patternProperties: [{"^a": {type: string}}]
  /const: [a]
  /x-kubernetes-preserve-unknown-fields: [true, false, null]
  /x-kubernetes-embedded-resource: [true, false, null]
  /x-kubernetes-int-or-string: [true, false, null]
  /x-kubernetes-list-type: [atomic, set, map, list, null]
  /x-kubernetes-list-map-keys: [[name], [], null]
  /x-kubernetes-map-type: [atomic, granular, Atomic, null]
rule:
  /rule: ["", "true", "self ==", "1", "self.nope", "true &&\ntrue", "oldSelf.hasValue()", "nope(self)"]
  /message: [words, " ", "two\nlines", null]
  /messageExpression: ["'words'", "'is %s'.format([string(self)])", "'is ' + string(self)", "'is ' + self", "1", " "]
  /reason: [FieldValueForbidden, FieldValueRequired, Forbidden]
  /fieldPath: [.name, "['name']", name, ".a[0]"]
  /optionalOldSelf: [true, false]
