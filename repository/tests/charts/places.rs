//! Where each rendered field is said to be written.

mod cluster {
    use std::time::Instant;

    use crdsmith_repository::Aim;

    use crate::fixture::{DESCRIPTION, Shop, object, with_helm};

    const VALUES: &str = "count: 3
other: 3
policy: ''
resources:
  limits: {cpu: 1}
probe:
  httpGet:
    path: /
env:
- {name: A, value: x}
- {name: B, value: x}
ports:
  web: {number: 80, protocol: TCP}
  admin: {number: 81, protocol: TCP}
notes:
  team: 7
args: [one, two]
affinity: |
  nodeAffinity:
    zone: {{ .Release.Name }}
";

    const HELPERS: &str = r#"{{/* Not {{ an action }}, and not: a key. */}}
{{- define "labels" -}}
app: shop
{{- end }}
{{- define "port" -}}
port: {{ .number }}
protocol: {{ .protocol }}
{{- end }}
{{- define "mode" }}{{ if .Values.policy }}Fast{{ else }}Slow{{ end }}{{ end }}"#;

    const SPEC: &str = r#"  labels:
    {{- include "labels" . | nindent 4 }}
  annotations:
    random: {{ randAlpha 8 | quote }}
    {{- range $key, $value := .Values.notes }}
    {{ $key }}: {{ $value | quote }}
    {{- end }}
spec:
  replicas: {{ .Values.count }}
  quoted: {{ .Values.count | quote }}
  {{- if .Values.policy }}
  policy: First
  {{- else }}
  policy: {{ .Values.policy | default "Second" }}
  {{- end }}
  mode: {{ include "mode" . }}
  resources: {{- toYaml .Values.resources | nindent 4 }}
  {{- with .Values.probe }}
  probe:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  env:
  - name: OWN
    value: x
  {{- toYaml .Values.env | nindent 2 }}
  ports:
  {{- range $name, $port := .Values.ports }}
  - name: {{ $name }}
    {{- include "port" $port | nindent 4 }}
  {{- end }}
  args:
  - zero
  {{- range .Values.args }}
  - {{ . }}
  {{- end }}
  flow: {a: [1, two], b: {{ index .Values "other" }} }
  long: [
    first,
    second ]
  affinity:
    {{- tpl .Values.affinity . | nindent 4 }}
  twice: 1
  twice: 2
"#;

    #[test]
    #[ignore = "needs helm"]
    fn fields_are_placed_in_templates_helpers_and_values() {
        with_helm(|| {
            let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
            for save in [str::to_owned, windows] {
                let view = Shop::new(&[
                    ("values.yaml", &save(VALUES)),
                    ("templates/_h.tpl", &save(HELPERS)),
                    ("templates/a.yaml", &save(&object("a", SPEC))),
                ])
                .render();
                for (path, expected) in [
                    ("metadata.labels.app", "templates/_h.tpl:3 app"),
                    ("metadata.annotations.team", "values.yaml:16 team"),
                    ("spec.replicas", "templates/a.yaml:13 replicas"),
                    ("spec.resources", "templates/a.yaml:21 resources"),
                    ("spec.resources.limits.cpu", "values.yaml:5 cpu"),
                    ("spec.env[0].value", "templates/a.yaml:28 value"),
                    ("spec.env[2].value", "values.yaml:11 value"),
                    ("spec.ports[1].protocol", "templates/_h.tpl:7 protocol"),
                    ("spec.flow.b", "templates/a.yaml:40 b"),
                    ("spec.affinity.nodeAffinity.zone", "values.yaml:20 zone:"),
                    ("spec.twice", "templates/a.yaml:47 twice"),
                    ("spec.missing", "templates/a.yaml:12 spec"),
                    ("spec.probe.missing", "values.yaml:6 probe"),
                    ("spec.probe.httpGet.port", "values.yaml:7 httpGet"),
                    ("spec.env[1].missing", "values.yaml:10 {name: A, value: x}"),
                    ("spec.ports[1].missing", "templates/a.yaml:32 name"),
                    ("missing", "templates/a.yaml:1 apiVersion"),
                ] {
                    assert_eq!(view.key("a", path), expected, "{path}");
                }
                for (path, expected) in [
                    (
                        "metadata.annotations.random",
                        "templates/a.yaml:8 {{ randAlpha 8 | quote }}",
                    ),
                    ("spec.replicas", "values.yaml:1 3"),
                    (
                        "spec.quoted",
                        "templates/a.yaml:14 {{ .Values.count | quote }}",
                    ),
                    ("spec.policy", "templates/a.yaml:18 Second"),
                    ("spec.mode", "templates/_h.tpl:9 Slow"),
                    ("spec.env[2].value", "values.yaml:11 x"),
                    ("spec.ports[0].name", "values.yaml:14 admin"),
                    ("spec.ports[0].protocol", "values.yaml:14 TCP"),
                    ("spec.ports[1].protocol", "values.yaml:13 TCP"),
                    ("spec.args[0]", "templates/a.yaml:36 zero"),
                    ("spec.args[2]", "values.yaml:17 two"),
                    ("spec.flow.a[1]", "templates/a.yaml:40 two"),
                    ("spec.flow.b", "values.yaml:2 3"),
                    ("spec.long[1]", "templates/a.yaml:43 second"),
                ] {
                    assert_eq!(view.value("a", path), expected, "{path}");
                }
            }
        });
    }

    #[test]
    #[ignore = "needs helm"]
    fn a_value_is_placed_in_the_last_file_that_sets_it() {
        with_helm(|| {
            let data =
                "data: {{- toYaml .Values.data | nindent 2 }}\nzone: {{ .Values.global.zone }}";
            let template = object("{{ .Chart.Name }}", data);
            let (cache, queue) = (
                DESCRIPTION.replace("shop", "cache"),
                DESCRIPTION.replace("shop", "queue"),
            );
            let dependencies = "dependencies:
- {name: cache, version: 1.0.0, alias: hot}
- {name: queue, version: 1.0.0}";
            let values = "global: {zone: x}\nhot:\n  data: {b: x, c: x}\nqueue:\n  data: {b: x}";
            let mut shop = Shop::new(&[
                ("Chart.yaml", &format!("{DESCRIPTION}{dependencies}")),
                ("values.yaml", values),
                ("charts/cache/Chart.yaml", &cache),
                ("charts/cache/values.yaml", "data: {a: x, b: x}"),
                ("charts/cache/templates/a.yaml", &template),
            ]);
            let packed = [
                ("Chart.yaml", &*queue),
                ("values.yaml", "data: {a: x}"),
                ("templates/a.yaml", &template),
            ];
            shop.pack("queue", &packed);
            shop.give("mine.yaml", "\nhot: {data: {c: x}}");
            let view = shop.render();
            assert_eq!(view.key("hot", "data.a"), "charts/cache/values.yaml:1 a");
            assert_eq!(view.key("hot", "data.b"), "values.yaml:3 b");
            assert_eq!(view.key("hot", "data.c"), "mine.yaml:2 c");
            assert_eq!(view.value("hot", "zone"), "values.yaml:1 x");
            assert_eq!(view.key("queue", "data.a"), "Chart.yaml:6 queue");
            assert_eq!(view.key("queue", "data.b"), "values.yaml:5 b");
        });
    }

    #[test]
    #[ignore = "needs helm"]
    fn a_value_that_is_no_word_is_placed_among_the_values() {
        with_helm(|| {
            let fields = "blank: {{ .Values.web.blank }}
list: {{ .Values.web.list }}
lost: {{ .Values.web.name }}
again: {{ .Values.web.name }}
misspelt: {{ .Values.web.blnak }}
block: {{- toYaml .Values.web.list | nindent 2 }}";
            let view = Shop::new(&[
                ("values.yaml", "web:\n  blank: ''\n  list: [7]"),
                ("templates/a.yaml", &object("a", fields)),
            ])
            .render();
            assert_eq!(view.key("a", "blank"), "values.yaml:2 blank");
            assert_eq!(view.key("a", "list"), "values.yaml:3 list");
            assert_eq!(view.key("a", "lost"), "values.yaml:1 web");
            assert_eq!(view.key("a", "misspelt"), "templates/a.yaml:9 misspelt");
            assert_eq!(view.key("a", "block"), "templates/a.yaml:10 block");
            assert_eq!(view.value("a", "block"), "values.yaml:3 list");
        });
    }

    #[test]
    #[ignore = "needs helm"]
    fn each_object_of_a_template_has_its_own_lines() {
        with_helm(|| {
            let secret = object("s", "").replace("ConfigMap", "Secret");
            let template = format!(
                "{{{{- range until 2 }}}}\n---\n{}{{{{- end }}}}\n---\n{secret}{}",
                object("n{{ . }}", ""),
                "---\napiVersion: v1\nkind: List\nitems:\n- kind: Pod\n  metadata: {name: item}\n",
            );
            let view = Shop::new(&[("templates/a.yaml", &template)]).render();
            let start = |name| view.show(&view.object(name).origin.start());
            assert_eq!(start("n1"), "templates/a.yaml:3 apiVersion: v1");
            assert_eq!(start("s"), "templates/a.yaml:9 apiVersion: v1");
            assert_eq!(view.key("n1", "metadata.name"), "templates/a.yaml:6 name");
            assert_eq!(view.key("s", "metadata.name"), "templates/a.yaml:12 name");
            assert_eq!(view.key("item", "metadata"), "templates/a.yaml:18 metadata");
        });
    }

    #[test]
    #[ignore = "needs helm"]
    fn fields_are_placed_where_a_chart_takes_its_own_output_apart() {
        with_helm(|| {
            let helpers = r#"{{- define "pod" -}}
env:
- value: a
  name: FIRST
- value: {{ .Values.second }}
  name: SECOND
resources: {{- toYaml .Values.resources | nindent 2 }}
{{- end }}"#;
            let parsed = r#"spec: {{- include "pod" . | fromYaml | toYaml | nindent 2 }}"#;
            // This one fails if the named template is marked.
            let compared =
                r#"{{ if not (hasPrefix "env" (include "pod" .)) }}{{ fail "" }}{{ end }}"#;
            for notes in ["", compared] {
                let view = Shop::new(&[
                    ("values.yaml", "second: b\nresources: {cpu: 1}"),
                    ("templates/_h.tpl", helpers),
                    ("templates/NOTES.txt", notes),
                    ("templates/a.yaml", &object("a", parsed)),
                ])
                .render();
                assert_eq!(
                    view.key("a", "spec.env[1].value"),
                    "templates/_h.tpl:5 value"
                );
                assert_eq!(
                    view.key("a", "spec.env[1].missing"),
                    "templates/_h.tpl:5 value"
                );
                assert_eq!(view.value("a", "spec.env[0].value"), "templates/_h.tpl:3 a");
                assert_eq!(view.value("a", "spec.env[1].value"), "values.yaml:1 b");
                assert_eq!(view.key("a", "spec.resources.cpu"), "values.yaml:2 cpu");
            }
        });
    }

    #[test]
    #[ignore = "needs helm"]
    fn many_findings_are_placed_exactly_in_linear_time() {
        let seconds = |count: usize| {
            let items = (0..count).map(|it| format!("- {{name: n{it}, kind: same}}\n"));
            let spec = "copied: {{- toYaml .Values.items | nindent 0 }}
ranged:
{{- range .Values.items }}
- type: {{ .kind }}
  id: {{ .name }}
{{- end }}";
            let view = Shop::new(&[
                (
                    "values.yaml",
                    &format!("items:\n{}", String::from_iter(items)),
                ),
                ("templates/a.yaml", &object("a", spec)),
            ])
            .render();
            let origin = &view.object("a").origin;
            let start = Instant::now();
            for index in 0..count {
                for path in [
                    format!("copied[{index}].kind"),
                    format!("ranged[{index}].type"),
                ] {
                    let place = origin.place(&path.parse().unwrap(), Aim::Value);
                    assert_eq!(place.position.line, index + 2, "{path}");
                }
            }
            start.elapsed().as_secs_f64()
        };
        with_helm(|| {
            let (few, many) = (seconds(200), seconds(1600));
            assert!(many < 24.0 * few, "{few} s and {many} s");
        });
    }
}
