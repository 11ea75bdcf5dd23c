# Values for the mutator, good and bad ones mixed. A pool serves the subjects that end with one of its
# patterns, or contain one that ends in `*`. Narrow pools come first. The subjects are:
#
#   core.v1.Volume.name           a text field, or an item of a list
#   core.v1.Probe.periodSeconds#  the same for numbers and quantities
#   core.v1.ConfigMap.data{}      a key of a map
#   core.v1.ConfigMap.data[KEY]   a value of a map
#   <quantity>                    any value of a type

# Types
- for: [<json>]
  values: [text, "7", 7, 2.5, true, [], [a], [7], {}, {a: b}, {a: [1]}]
- for: [<integer>]
  values: [-1, -1, -1, -2, 0, 0, 0, 1, 1, 2, 3, 10, 30, 31, 100, 101, 255, 256, 600, 1000, 1001, 3601, 10000, 10001, 65535, 65536,
    100001, 2147483647, 2147483648, -2147483648, 4294967297, 9223372036854775807]
- for: [<quantity>]
  values: ["0", 0, "-1", -1, "-1m", "1", 1, 2, 0.5, "1.5", 1m, 1n, 100m, 999m, 1000m, 1500m, "0.0001", 1k, 1Ki, 1Mi, 2Mi, 3Mi, 64Mi, 1Gi,
    1.5Gi, 100Gi, 1Ti, 1Ei, 8Ei, 1e3, "1e3", "+1", ".5", "1.", 1K, 1gb, "1 Gi", ""]
- for: [<int-or-string>]
  values: [-1, 0, 0, 1, 2, 100, 101, 65535, 65536, 0%, 0%, 1%, 50%, 100%, 101%, -1%, 1.5%, "%", 007%, "1", "0", "", http, "5 %", 99999999999%]
- for: [<time>]
  values: ["2030-01-31T12:00:00Z", "2030-01-31T12:00:00.000000Z", "2030-01-31T12:00:00.5Z", "2030-01-31T12:00:00.250000+02:00",
    "2001-01-01T00:00:00-07:00", "0001-01-01T00:00:00Z", "2030-02-30T12:00:00Z", "2030-01-31", ""]
- for: [<bytes>]
  values: [YQ==, YWJj, e30=, W10=, bnVsbA==, eyJhIjoxfQ==, ew==, IA==, /w==, "YW\nJj", YQ, _w==, not base64, ""]
- for: [<text>]
  values: [" ", a, other, A, "1", a-b, a.b, a_b, a/b, "a b", " a", "a ", "a:b", "*", ., .., /, /a, a/../b, -a, a-, é, 10.0.0.1,
    example.com/a, None, Always, default, "%", "a\n"]

# Numbers
- for: [odePort#]
  values: [-1, 0, 30001, 30002, 30070, 30071, 30072, 32767, 65536]
- for: [Action.port#, NetworkPolicyPort.port#, targetPort#]
  values: [-1, 0, 1, 80, 65535, 65536, http, HTTP, "80", "", a, 1a, a-b, a--b, -a, a-, a.b, a_b, 1-2, abcdefghijklmno, abcdefghijklmnop]
- for: [port#, Port#, .number#]
  values: [-1, 0, 1, 53, 80, 443, 8080, 65535, 65536]
- for: [mode#, Mode#]
  values: [-1, 0, 256, 511, 512, 644, 1023, 1024]
- for: [User#, user#, Group#, Groups#]
  values: [-1, 0, 1, 65536, 2147483647, 2147483648]
- for: [weight#, Percent#, Percentage#, Utilization#]
  values: [-1, 0, 1, 100, 101]
- for: [xpirationSeconds#]
  values: [0, 599, 600, 3599, 3600, 86400, 86401, 7862400, 7862401, 4294967296, 4294967297]
- for: [Seconds#]
  values: [-1, 0, 1, 9, 10, 30, 31, 600, 601, 1800, 1801, 3600, 3601, 86400, 86401, 2147483647, 2147483648]
- for: [.lun#, Source.partition#, .values#]
  values: [-1, 0, 1, 42, 255, 256]
- for: [PriorityClass.value#]
  values: [-2147483648, 1000000000, 1000000001, 2000000000, 2000001000]
- for: [Precedence#, Priority#, PriorityMinimum#]
  values: [-1, 0, 1, 2, 1000, 1001, 10000, 10001, 20000, 20001]
- for: [completions#, parallelism#, maxFailedIndexes#, succeededCount#]
  values: [-1, 0, 1, 5, 6, 10, 11, 10000, 10001, 100000, 100001]
- for: [queues#, handSize#]
  values: [0, 1, 8, 10, 11, 16, 64, 65, 1024, 10000000, 10000001]
- for: [divisor#]
  values: ["0", "1", 1m, 1000m, 2m, 1k, 1M, 1G, 1E, 1Ki, "1024", 1Mi, 2Mi, 1Ei, "1e3", "-1"]

# Annotations
- for: ["annotations{}"]
  values: [kubernetes.io/config.mirror, scheduler.alpha.kubernetes.io/tolerations, controller.kubernetes.io/pod-deletion-cost,
    seccomp.security.alpha.kubernetes.io/pod, container.seccomp.security.alpha.kubernetes.io/app,
    container.apparmor.security.beta.kubernetes.io/app, container.apparmor.security.beta.kubernetes.io/nobody,
    service.beta.kubernetes.io/load-balancer-source-ranges, service.kubernetes.io/topology-mode,
    service.kubernetes.io/topology-aware-hints, kubernetes.io/ingress.class, kubernetes.io/service-account.name,
    volume.beta.kubernetes.io/storage-class, volume.beta.kubernetes.io/mount-options, deprecated.daemonset.template.generation,
    deprecated.deployment.rollback.to, autoscaling.alpha.kubernetes.io/metrics, autoscaling.alpha.kubernetes.io/behavior,
    Example.COM/Upper, a/b/c, "a b", ""]
- for: ["deletion-cost]", "generation]", "rollback.to]"]
  values: ["0", "1", "-1", "+1", "01", "-01", "2147483647", "2147483648", "-2147483649", "1.5", high, ""]
- for: ["[container.apparmor*", "[container.seccomp*", "[seccomp.*"]
  values: [runtime/default, docker/default, unconfined, localhost/profile, localhost/other, localhost/, localhost/../a, localhost//a, default, ""]
- for: ["/tolerations]"]
  values: ['[]', '{}', '[', 'null', '', '[{"operator":"Exists"}]', '[{"key":"a","operator":"Exists","value":"b"}]', '[{"key":"a b"}]',
    '[{"key":"a","effect":"Never"}]', '[{"key":"a","unknown":1}]', '[{"key":1}]']
- for: ["/metrics]"]
  values: ['[]', '[', '[{}]', '[{"type":"Pods"}]', '[{"type":"Resource","resource":{"name":"memory","targetAverageUtilization":0}}]',
    '[{"type":"Pods","pods":{"metricName":"a","targetAverageValue":"2"}}]']
- for: ["/behavior]"]
  values: ['{}', '[', '{"ScaleUp":{"StabilizationWindowSeconds":-1}}', '{"ScaleUp":{"Policies":[{"Type":"Pods","Value":1,"PeriodSeconds":15}]}}']
- for: ["source-ranges]"]
  values: ["", " ", 10.0.0.0/8, "10.0.0.0/8, 192.0.2.0/24", "10.0.0.0/8,", 10.0.0.1, 10.0.0.1/8, 010.0.0.0/8, all]
- for: ["topology-mode]", "aware-hints]"]
  values: [Auto, auto, Disabled, ""]
- for: ["[.docker*"]
  values: ['{}', '[]', 'null', '{', '', '{"auths":1}', '"a"']

# Enums that the documents do not list
- for: [Container.restartPolicy, ResizePolicy.restartPolicy]
  values: [Always, Never, OnFailure, NotRequired, RestartContainer]
- for: [RestartRule.action]
  values: [Restart, RestartAllContainers, Ignore]
- for: [.operator]
  values: [In, NotIn, Exists, DoesNotExist, Gt, Lt, Equal]
- for: [recursiveReadOnly]
  values: [Disabled, IfPossible, Enabled]
- for: [seLinuxChangePolicy]
  values: [Recursive, MountOption]
- for: [PodOS.name]
  values: [linux, windows, darwin]
- for: [.medium]
  values: [Memory, HugePages, HugePages-2Mi, HugePages-x, Disk]
- for: [.keyType]
  values: [RSA2048, RSA3072, RSA4096, ECDSAP256, ECDSAP384, ECDSAP521, ED25519]
- for: [whenDeleted, whenScaled]
  values: [Retain, Delete]
- for: [Pattern.status]
  values: ["True", "False", Unknown]
- for: [trafficDistribution]
  values: [PreferClose, PreferSameZone, PreferSameNode, example.com/near]
- for: [.scope]
  values: [Cluster, Namespace, Namespaced]
- for: [Secret.type]
  values: [Opaque, kubernetes.io/tls, kubernetes.io/basic-auth, kubernetes.io/ssh-auth, kubernetes.io/dockercfg,
    kubernetes.io/dockerconfigjson, kubernetes.io/service-account-token, bootstrap.kubernetes.io/token, kubernetes.io/other]
- for: [fsGroupPolicy]
  values: [None, File, ReadWriteOnceWithFSType]
- for: [volumeLifecycleModes]
  values: [Persistent, Ephemeral]
- for: [selectPolicy]
  values: [Max, Min, Disabled]
- for: [ScalingPolicy.type, MetricSpec.type]
  values: [Pods, Percent, Object, Resource, ContainerResource, External]
- for: [MetricTarget.type]
  values: [Utilization, Value, AverageValue]
- for: [LimitRangeItem.type]
  values: [Pod, Container, PersistentVolumeClaim, Node, example.com/Thing, a/b/c]
- for: [LeaseSpec.strategy]
  values: [OldestEmulationVersion, Newest, example.com/newest, a/b/c]
- for: [Method.type, LimitResponse.type, ConfigurationSpec.type]
  values: [ByUser, ByNamespace, Queue, Reject, Limited, Exempt]
- for: [.reason]
  values: [Unauthorized, Forbidden, Invalid, RequestEntityTooLarge, NotFound]
- for: [NotFoundAction]
  values: [Allow, Deny]
- for: [.add, .drop]
  values: [ALL, SYS_ADMIN, CAP_SYS_ADMIN, net_admin]
- for: [.kind]
  values: [User, Group, ServiceAccount, Role, ClusterRole, PersistentVolumeClaim, VolumeSnapshot, Deployment, ReplicationController, Event,
    a/b, "a%", .., 1a, My-Kind]

# Addresses
- for: [clusterIP, clusterIPs]
  values: [None, none, "", 10.96.0.200, 10.96.0.201, "fd00:96::c8", "FD00:96::C9", "fd00:96:0::ca", 10.96.0.020, "::ffff:10.96.0.202", 10.96.0, 10.96.0.0/24]
- for: [.ip, IP, IPs, .addresses, nameservers]
  values: [192.0.2.77, 10.0.0.1, 0.0.0.0, 127.0.0.1, 169.254.1.1, 224.0.0.1, 224.0.1.1, 255.255.255.255, 010.0.0.1, 256.0.0.1, 10.0.0,
    10.0.0.1/32, " 10.0.0.1", "10.0.0.1:80", "2001:db8::7", "2001:DB8::7", "2001:db8:0:0::7", "2001:0db8::7", "::", "::1", "fe80::1",
    "fe80::1%eth0", "ff02::1", "::ffff:192.0.2.1", "[::1]", example.com, example.com., localhost]
- for: [.cidr, .cidrs, .except, Ranges]
  values: [0.0.0.0/0, 10.0.0.0/8, 10.1.0.0/16, 10.1.2.0/24, 10.1.2.3/32, 10.1.2.3/24, 192.0.2.0/24, 10.0.0.0/33, 010.0.0.0/8, 10.0.0.0/08,
    10.0.0.0, " 10.0.0.0/8 ", "::/0", "2001:db8::/32", "2001:db8:1::/64", "2001:DB8::/64", "2001:db8::1/64", "2001:db8:0::/64", "::/129",
    "::ffff:10.0.0.0/104"]
- for: [.url, URI]
  values: ["https://hook.invalid", "https://hook.invalid:8443/a/b", "http://hook.invalid", "HTTPS://hook.invalid", "https://", "https:///a",
    "https://user@hook.invalid", "https://hook.invalid/?a=b", "https://hook.invalid/?", "https://hook.invalid/#a", "https://hook.invalid:port",
    "https://a b.invalid", "https://hook.invalid/%zz", "https://[2001:db8::1]/", hook.invalid, /subscriptions/a]
- for: [.host, .hosts, externalName, searches, hostnames, hostnameOverride]
  values: [example.com, example.com., "*.example.com", "*", "*.*.com", "a.*.com", "*a.com", Example.com, _srv.example.com, a_b.example.com, .,
    a..b, 192.0.2.1, 010.0.0.1, "2001:db8::1", "example.com:80", localhost, "https://example.com"]
- for: [.registry, targetPortal, .portals]
  values: ["a.invalid:1", "a.invalid:1,b.invalid:2", a.invalid, "a.invalid:1,b", ":", "[::1]:1", "a:b:c"]
- for: [.iqn, initiatorName]
  values: ["iqn.2030-01.com.example:disk", iqn.2030-01.com.example, iqn.bad, eui.0123456789ABCDEF, eui.0123, naa.0123456789ABCDEF0123456789ABCDEF,
    naa.0123456789ABCDEF, disk]

# Syntaxes
- for: [.schedule]
  values: ["* * * * *", "*/5 * * * *", "*/0 * * * *", "0 0 1 1 0", "59 23 31 12 6", "60 * * * *", "0 24 * * *", "0 0 0 * *", "0 0 32 * *",
    "0 0 * 13 *", "0 0 * * 7", "0 0 30 2 *", "0 0 * JAN-mar mon,FRI", "0 0 * * MONDAY", "5-1 * * * *", "1-5/2 * * * *", "1/2/3 * * * *",
    "1-2-3 * * * *", "5/10 * * * *", "1,,2 * * * *", "+1 * * * *", "? * ? * ?", "0 0 L * *", "* * * *", "* * * * * *", " 0  0 * * * ",
    "@hourly", "@daily", "@midnight", "@weekly", "@annually", "@reboot", "@Daily", "@every 1h30m", "@every 1d", "@every", "@every -1s",
    "TZ=UTC 0 0 * * *", "CRON_TZ=Europe/Paris 0 0 * * *", "TZ=UTC"]
- for: [timeZone]
  values: [UTC, utc, Local, local, Etc/UTC, Etc/GMT+5, America/New_York, America/Argentina/Salta, america/new_york, Europe/Atlantis, Europe, CET,
    PST, "+02:00", ../UTC, Europe//Paris, " UTC"]
- for: [succeededIndexes]
  values: ["0", "0-4", "0,2-3", "9", "10", "0-10", "3-1", "1-1", "2,1", "1,1", "1-3,3", "1-2-3", "-1", "1,", " 1", "+1", "01", a]
- for: [ObjectFieldSelector.fieldPath]
  values: [metadata.name, metadata.namespace, metadata.uid, metadata.labels, metadata.annotations, "metadata.labels['a']",
    "metadata.labels['a b']", "metadata.labels['Example.com/a']", "metadata.annotations['Example.com/a']", "metadata.annotations['']",
    "metadata.name['a']", "metadata.labels[a]", spec.nodeName, spec.host, spec.serviceAccountName, spec.restartPolicy, spec.schedulerName,
    status.phase, status.hostIP, status.hostIPs, status.podIP, status.podIPs]
- for: [ResourceFieldSelector.resource]
  values: [limits.cpu, limits.memory, limits.ephemeral-storage, requests.cpu, requests.memory, requests.ephemeral-storage, limits.hugepages-2Mi,
    requests.hugepages-, limits.storage, cpu]
- for: [Sysctl.name]
  values: [kernel.shm_rmid_forced, kernel.msgmax, kernel.sem, fs.mqueue.msg_max, net.core.somaxconn, net/ipv4/ip_forward, vm.swappiness, a, Net.core,
    a..b, a., _a, "net.*"]
- for: [runAsUserName]
  values: [user, 'domain\user', 'a.example.com\user', 'a\b\c', '\user', 'domain\', 'NT AUTHORITY\SYSTEM', '.a\user', "a:b", a@b, ". .", "a\tb",
    'a_very_long_netbios_name\user']
- for: [.image, .reference]
  values: [app, "app:latest", "app:2", " app", "app ", "UPPER/case", "a b", "app@sha256:0"]
- for: [CELDeviceSelector.expression, DerivedAttribute.expression]
  values: ["true", "1", "'a'", "device.driver", "device.driver == 'a'", "device.driver ==", "device.nothing", "object.a", "device.driver == 1",
    "device.attributes['a.example.com'].b", "device.attributes['a.example.com'].b > 1", "device.allowMultipleAllocations",
    "device.capacity['a.example.com'].b.isGreaterThan(quantity('1'))", "cel.bind(a, device.driver, a != '')",
    "device.attributes.all(a, device.attributes.all(b, device.attributes.all(c, device.attributes.all(d, a + b == c + d))))"]
- for: [xpression]
  values: ["true", "1", "'a'", "null", " ", "object.a", "object.a == 1", "object.a ==", "oldObject == null", "params.a == 1", "variables.replicas > 1",
    "variables.nothing", "request.operation == 'CREATE'", "request.nothing == 1", "request.name", "namespaceObject.metadata.name == 'a'",
    "authorizer.path('/a').check('get').allowed()", "self.a", "nothing(1)", "1 + 'a' == 2", "string(object.a)", "has(object)",
    "[1, 'a'].size() == 2", "'a'.matches('(')", "Object{}", "Object{spec: Object.spec{a: 1}}", "[JSONPatch{op: 'remove', path: '/a'}]", "[]"]
- for: [.message]
  values: [" ", "two\nlines", "ends\n", fine]

# Names
- for: ["limits{}", "requests{}", "hard{}", "overhead{}", "podFixed{}", "capacity{}", "max{}", "min{}", "default{}", "Request{}", "Ratio{}",
    esourceName, MetricSource.name]
  values: [cpu, memory, storage, ephemeral-storage, pods, services, gpu, CPU, hugepages-2Mi, hugepages-1Gi, hugepages-x, hugepages-0,
    example.com/gpu, example.com/other, kubernetes.io/a, a.kubernetes.io/b, requests.cpu, limits.memory, requests.storage, limits.storage,
    requests.hugepages-2Mi, limits.hugepages-2Mi, requests.example.com/gpu, count/pods, services.nodeports, attachable-volumes-a,
    deviceclass.resource.kubernetes.io/gpu, a/b/c, "a b"]
- for: ["ata{}", KeySelector.key, KeyToPath.key]
  values: [a, A_b-c.d, .a, ., .., ..a, a..b, a/b, "a b", "a:b", "", é, tls.crt, tls.key, username, logo.png, .dockerconfigjson]
- for: [EnvVar.name, .prefix, HTTPHeader.name, Variable.name]
  values: [A, a_b, _a, 1a, a-b, a.b, ., .., "a b", a=b, "a:b", é, "a\t", in, namespace]
- for: [finalizers]
  values: [kubernetes, orphan, foregroundDeletion, mine, example.com/mine, kubernetes.io/pv-protection, a/b/c, Example.com/a]
- for: [Attribute, Attribute.name]
  values: [example.com/numa, numa, example.com/a-b, example.com/1a, example.com/, /a, a/b/c, Example.com/a, example.com/a23456789012345678901234567890123]
- for: [DeviceConstraint.requests, Configuration.requests]
  values: [gpu, nic, any, any/large, any/none, gpu/large, a/b/c, nobody]
- for: [signerName, managedBy, .controller, Responder.name]
  values: [example.com/a, example.com/a.b, example.com/a/b, example.com/A_b, "example.com/a b", example/a, example.com, example.com/, /a, Example.com/a,
    kubernetes.io/job-controller, kubernetes.io/a]
- for: [.resources]
  values: ["*", "*/*", "*/status", pods, pods/*, pods/log, Pods, "", /, a/b/c]
- for: [.verbs, apiGroups, apiVersions, .namespaces, ReviewVersions]
  values: ["*", "", get, GET, escalate, apps, v1, v1beta1, v2, 1v, a_b]
- for: [URLs]
  values: ["*", /, /*, /a/*, /a*, /*/a, /a/, //a, a, "/a b", ""]
- for: [apiVersion, .version]
  values: [v1, v2, apps/v1, apps/, /v1, /, a/b/c, apps, Apps/v1, a_b/v1, apps/V1, 1v]
- for: [apiGroup, .group]
  values: ["", apps, rbac.authorization.k8s.io, snapshot.storage.k8s.io, example.com, Example.com, a_b, a/v1]
- for: [path, Path, PathExpr, directory, Profile]
  values: [/, /a, /a/, /data, a, a/b, ., ./a, .., ../a, a/.., a/../b, /a/../b, /a/.., /a/./b, /a/., ..a, a/..b, a..b, //a, /a//b, /a%2fb, /a%2Fb, "/a b",
    "a:b", 'C:\a', 'a\..\b', /A_b, "/a/*", "/a(", " a", $(A)]
- for: [key, Key, Keys, "{}", conditionType, Gate.name, Pattern.type, Condition.name, provisioner, Class, appProtocol, driverName]
  values: [a, app, tier, A_b.c-D, example.com/a, Example.com/a, example.com/A, kubernetes.io/hostname, metadata.name, a/b/c, /a, a/, -a, a-, _a, "a b", "",
    a_b/c, é, example.com/a23456789012345678901234567890123456789012345678901234567890123, example.com/a234567890123456789012345678901234567890123456789012345678901234]
- for: ["abels[*", "elector[*", .value, .values]
  values: ["", a, web, A_b.c-D, "1", "-1", "1.5", "007", -a, a-, a/b, "a b", é, "*"]
- for: [Port.name]
  values: [http, https, HTTP, "80", 1a, a--b, -a, a.b, a_b, abcdefghijklmno, abcdefghijklmnop, ""]
- for: [name, Name, Names, amespace, amespaces, subdomain, .driver, .handler, .request, .zone]
  values: [a, other, app, data, 1a, 1-a, "1", a-, -a, a--b, a.b, a.b.c, a..b, .a, a., A, My-Name, a_b, "a:b", a/b, "a%b", "a b", ., .., é, "*", system-a,
    system-node-critical, "system:a", kube-a, default, 10.0.0.1, v1.example.com]
