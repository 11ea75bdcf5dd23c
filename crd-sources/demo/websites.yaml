apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: websites.demo.crdsmith.dev
spec:
  group: demo.crdsmith.dev
  scope: Namespaced
  names: {kind: Website, plural: websites, singular: website, shortNames: [site]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: URL, type: string, jsonPath: .status.url}
      schema:
        openAPIV3Schema:
          description: A site that an imaginary operator builds from an image and serves under a domain.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [domain, image, replicas]
              x-kubernetes-validations:
                - rule: self.tier != 'Production' || self.replicas >= 2
                  message: a production site needs at least 2 replicas
                  fieldPath: .replicas
              properties:
                domain:
                  description: The host name that visitors type.
                  type: string
                  maxLength: 253
                  pattern: '^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$'
                image:
                  description: The container image that serves the pages.
                  type: string
                  minLength: 1
                replicas:
                  description: How many servers run.
                  type: integer
                  format: int32
                  minimum: 0
                  maximum: 50
                  default: 1
                tier:
                  description: How much an outage matters.
                  type: string
                  enum: [Preview, Production]
                  default: Preview
                banner:
                  description: A notice above each page. Null turns off the one that the cluster would add.
                  type: string
                  nullable: true
                redirects:
                  description: Paths that lead elsewhere.
                  type: array
                  maxItems: 100
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [from]
                  items:
                    type: object
                    required: [from, to]
                    properties:
                      from: {type: string, pattern: '^/'}
                      to: {type: string}
                      code: {type: integer, format: int32, enum: [301, 302], default: 302}
                resources:
                  description: What each server may use.
                  type: object
                  properties:
                    limits: &quantities
                      type: object
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                        anyOf: [{type: integer}, {type: string}]
                    requests: *quantities
                settings:
                  description: Whatever the image wants to be told.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64}
                url:
                  description: Where the site answers.
                  type: string
                conditions:
                  type: array
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer, format: int64}
                      lastTransitionTime: {type: string, format: date-time}
