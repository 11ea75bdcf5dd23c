apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: sites
spec:
  schema:
    apiVersion: v1alpha1
    kind: Site
    group: example.com
    types:
      Port:
        number: integer | required=true minimum=1
    spec:
      port: Port | required=true
      regions: '[]string | default=["eu"]'
      expose: boolean | default=true
      tuning:
        ratio: float | default=1
    status:
      address: ${web.spec.clusterIP}
      regions: ${size(regional)}
  resources:
    - id: settings
      externalRef:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: settings
    - id: web
      includeWhen:
        - ${schema.spec.expose}
      readyWhen:
        - ${web.spec.clusterIP != ""}
      template:
        apiVersion: v1
        kind: Service
        metadata:
          name: ${schema.metadata.name}
        spec:
          ports:
            - port: ${schema.spec.port.number}
    - id: regional
      forEach:
        - region: ${schema.spec.regions}
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: ${schema.metadata.name}-${region}
        data:
          tier: ${settings.data.tier}
          weight: ${string(schema.spec.tuning.ratio * 1.5)}
          run: echo ${"${HOME}"} $USER
