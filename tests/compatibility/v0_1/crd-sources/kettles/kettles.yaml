apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kettles.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Kettle, plural: kettles, shortNames: [kt]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          description: Boils water.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [litres]
              x-kubernetes-validations: [{rule: self.litres < 5.0, message: is too large}]
              properties:
                litres: {type: number}
                degrees: {type: integer, format: int32, default: 100}
                whistle: {type: boolean, nullable: true}
                mode: {type: string, enum: [Boil, keep-warm], default: Boil}
                plug: {type: string}
                address: {type: string}
                port: {x-kubernetes-int-or-string: true}
                extras: {type: object, x-kubernetes-preserve-unknown-fields: true}
                stickers: {type: object, additionalProperties: {type: string}}
                secretRef: {type: object, properties: {name: {type: string}}}
                alarms:
                  type: array
                  items:
                    type: object
                    required: [day, hour, minute, tune]
                    properties: {day: {type: string}, hour: {type: integer}, minute: {type: integer}, tune: {type: string}}
            status:
              type: object
              properties:
                phase: {type: string, enum: [Heating, Ready, Failed]}
                url: {type: string}
