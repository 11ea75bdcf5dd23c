//! The objects that are validated, each made from its number.

use fastrand::Rng;

pub(crate) fn route(number: usize) -> String {
    format!(
        "---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: route-{number}
  labels:
    app.kubernetes.io/name: shop-{number}
spec:
  parentRefs:
    - name: edge
      sectionName: https
  hostnames:
    - shop-{number}.example.com
  rules:
    - matches:
        - path:
            type: PathPrefix
            value: /api/v{number}
          headers:
            - name: x-tenant
              value: tenant-{number}
      filters:
        - type: RequestHeaderModifier
          requestHeaderModifier:
            set:
              - name: x-route
                value: route-{number}
      backendRefs:
        - name: api-{number}
          port: 8080
    - backendRefs:
        - name: web-{number}
          port: 80
"
    )
}

pub(crate) fn deployment(number: usize) -> String {
    format!(
        "---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-{number}
  labels:
    app.kubernetes.io/name: shop-{number}
spec:
  replicas: 3
  selector:
    matchLabels:
      app.kubernetes.io/name: shop-{number}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: shop-{number}
    spec:
      serviceAccountName: shop
      containers:
        - name: web
          image: registry.example.com/shop:1.{number}
          ports:
            - name: http
              containerPort: 8080
          env:
            - name: TENANT
              value: tenant-{number}
            - name: TOKEN
              valueFrom:
                secretKeyRef:
                  name: shop-{number}
                  key: token
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
            limits:
              memory: 256Mi
          readinessProbe:
            httpGet:
              path: /ready
              port: http
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
          volumeMounts:
            - name: settings
              mountPath: /etc/shop
      volumes:
        - name: settings
          configMap:
            name: shop-{number}
"
    )
}

/// A route whose shape is drawn at random, and whose names are its own.
pub(crate) fn varied_route(number: usize) -> String {
    let random = &mut Rng::with_seed(number as u64);
    let [name, team, note] = [(); 3].map(|()| word(random));
    let mut text = format!(
        "---
# {note}
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: {name}
  namespace: {team}
  annotations:
    example.com/owner: \"{team}@example.com\"
spec:
  hostnames: ['*.{name}.example.com']
  parentRefs:
"
    );
    for _ in 0..random.usize(1..=2) {
        text += &format!("  - name: {}\n", word(random));
        text += &maybe_field("    namespace", random);
        text += &maybe_field("    sectionName", random);
    }
    text += "  rules:\n";
    for _ in 0..random.usize(1..=3) {
        text += &varied_rule(random);
    }
    text
}

fn varied_rule(random: &mut Rng) -> String {
    let mut text = "  - matches:\n".to_owned();
    for _ in 0..random.usize(1..=2) {
        let kind = ["PathPrefix", "Exact", "RegularExpression"][random.usize(..3)];
        let [path, key, value] = [(); 3].map(|()| word(random));
        text += &format!("    - path:\n        type: {kind}\n        value: /{path}\n");
        if let Some(list) = ["headers", "queryParams"].get(random.usize(..4)) {
            text += &format!("      {list}:\n      - {{name: {key}, value: {value}}}\n");
        }
    }
    let [first, second] = [(); 2].map(|()| word(random));
    let port = random.u16(1..);
    let filters = [
        format!(
            "RequestHeaderModifier\n      requestHeaderModifier:\n        remove: [{first}, {second}]"
        ),
        format!(
            "URLRewrite\n      urlRewrite:\n        path: {{type: ReplaceFullPath, replaceFullPath: /{first}}}"
        ),
        format!(
            "RequestMirror\n      requestMirror:\n        backendRef: {{name: {first}, port: {port}}}"
        ),
    ];
    if let Some(filter) = filters.get(random.usize(..6)) {
        text += &format!("    filters:\n    - type: {filter}\n");
    }
    if random.bool() {
        text += &format!("    timeouts:\n      request: {}s\n", random.u16(1..));
    }
    text += "    backendRefs:\n";
    for _ in 0..random.usize(1..=3) {
        let (name, port) = (word(random), random.u16(1..));
        text += &format!("    - name: {name}\n      port: {port}\n");
        text += &maybe_field("      namespace", random);
    }
    text
}

fn maybe_field(key: &str, random: &mut Rng) -> String {
    if random.bool() {
        format!("{key}: {}\n", word(random))
    } else {
        String::new()
    }
}

/// It is longer than any word that YAML reads as a boolean.
fn word(random: &mut Rng) -> String {
    let length = random.usize(6..14);
    (0..length).map(|_| random.lowercase()).collect()
}
