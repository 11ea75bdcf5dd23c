apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                mode: {type: string, enum: [Fast, Safe]}
                note: {type: string}
                size:
                  type: integer
                  maximum: 5
                  x-kubernetes-validations:
                    - rule: self >= oldSelf
                      message: cannot shrink
