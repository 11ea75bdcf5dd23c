//! Security contexts, the host's namespaces, and what each operating system lacks.

use crdsmith_schema_model::KubernetesVersion;

use super::pod::containers;
use crate::validate::Cause;
use crate::validate::built_in::field::Field;
use crate::validate::built_in::rule::Rule::Check;
use crate::validate::built_in::rule::Rules;
use crate::validate::formats::is_match;

#[rustfmt::skip]
pub(super) const RULES: Rules = &[
    ("core.v1.AppArmorProfile", &[Check(localhost_profile), Check(app_armor_name)]),
    ("core.v1.PodSpec", &[
        Check(shared_processes), Check(user_namespace), Check(sysctls), Check(host_processes), Check(operating_system),
    ]),
    ("core.v1.SeccompProfile", &[Check(localhost_profile)]),
    ("core.v1.SecurityContext", &[Check(privilege_escalation)]),
    ("core.v1.WindowsSecurityContextOptions", &[Check(windows_options)]),
];

fn localhost_profile(profile: Field<'_>) {
    let name = profile.get("localhostProfile");
    if !profile.get("type").is("Localhost") {
        name.forbid("unless `type` is `Localhost`");
    } else if !name.is_set() {
        name.require("when `type` is `Localhost`");
    }
}

fn app_armor_name(profile: Field<'_>) {
    let name = profile.get("localhostProfile");
    if name.is("") || name.text().trim() != name.text() {
        name.must(Cause::Format, "be a name with no space at its start or end");
    }
}

fn privilege_escalation(context: Field<'_>) {
    let escalation = context.get("allowPrivilegeEscalation");
    if !escalation.is_false() {
        return;
    }
    if context.get("privileged").is_true() {
        escalation.refuse("cannot be false in a privileged container");
    }
    if context.at("capabilities.add").holds("CAP_SYS_ADMIN") {
        escalation.refuse("cannot be false in a container that adds `CAP_SYS_ADMIN`");
    }
}

fn shared_processes(spec: Field<'_>) {
    let shared = spec.get("shareProcessNamespace");
    if shared.is_true() && spec.get("hostPID").is_true() {
        shared.refuse("cannot be true together with `hostPID`");
    }
}

fn user_namespace(spec: Field<'_>) {
    if !spec.get("hostUsers").is_false() {
        for mount in containers(spec).map(|container| container.at("securityContext.procMount")) {
            if mount.is("Unmasked") {
                mount.refuse("can be `Unmasked` only when the pod's `hostUsers` is false");
            }
        }
        return;
    }
    let when = "when `hostUsers` is false";
    for key in ["hostIPC", "hostNetwork", "hostPID"] {
        if spec.get(key).is_true() {
            spec.get(key).forbid(when);
        }
    }
    if spec.since(KubernetesVersion::V1_34) {
        for container in containers(spec) {
            container.get("volumeDevices").forbid(when);
        }
    }
}

/// A pod cannot tune a namespace that it shares with its node.
fn sysctls(spec: Field<'_>) {
    let sysctls = spec.at("securityContext.sysctls");
    sysctls.unique_by("name");
    for name in sysctls.items().map(|sysctl| sysctl.get("name")) {
        let dotted = name.text().replace('/', ".");
        let shared = if dotted.starts_with("net.") {
            "hostNetwork"
        } else if is_match!(
            &dotted,
            r"fs\.mqueue\..*|kernel\.(sem|shm|shmall|shmmax|shmmni|shm_rmid_forced|msg|msgmax|msgmnb|msgmni)"
        ) {
            "hostIPC"
        } else {
            continue;
        };
        if spec.get(shared).is_true() {
            name.refuse(format!("cannot be tuned when `{shared}` is true"));
        }
    }
}

fn windows_options(options: Field<'_>) {
    let credentials = options.get("gmsaCredentialSpec");
    if credentials.is_set() {
        credentials.require("");
    }
    let account = options.get("runAsUserName");
    if account.is_set() && !is_windows_account(account.text()) {
        account.must(
            Cause::Format,
            "be a Windows user, as `USER` or `DOMAIN\\USER`",
        );
    }
}

fn is_windows_account(text: &str) -> bool {
    const NET_BIOS: &str = r#"[^\\/:*?"<>|.][^\\/:*?"<>|]{0,14}"#;
    const LABEL: &str = "[a-zA-Z0-9]([a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?";
    let (domain, user) = text.split_once('\\').unwrap_or(("a", text));
    !text.contains(char::is_control)
        && domain.len() < 256
        && is_match!(domain, format!(r"{NET_BIOS}|{LABEL}(\.{LABEL})*"))
        && user.len() <= 104
        && !user.trim_matches(['.', ' ']).is_empty()
        && !user.contains(|sign| r#""/\:;|=,+*?<>@[]"#.contains(sign))
}

/// Either all of a pod's containers are host processes, or none is.
fn host_processes(spec: Field<'_>) {
    const PATH: &str = "securityContext.windowsOptions.hostProcess";
    let of_pod = spec.at(PATH);
    let is_host_process = |container: Field<'_>| container.at(PATH).is_true() || of_pod.is_true();
    for own in containers(spec).map(|container| container.at(PATH)) {
        if own.is_set() && of_pod.is_set() && own.is_true() != of_pod.is_true() {
            own.refuse("must be the same as the pod's");
        }
    }
    if !containers(spec).any(is_host_process) {
        return;
    }
    if let Some(other) = containers(spec).find(|container| !is_host_process(*container)) {
        other
            .at(PATH)
            .refuse("must set `hostProcess`, since another container does");
    }
    if !spec.get("hostNetwork").is_true() {
        spec.get("hostNetwork")
            .refuse("must be true in a pod of host processes");
    }
}

#[rustfmt::skip]
const LINUX_ONLY: &[&str] = &[
    "allowPrivilegeEscalation", "appArmorProfile", "capabilities", "fsGroup", "fsGroupChangePolicy", "privileged",
    "procMount", "readOnlyRootFilesystem", "runAsGroup", "runAsUser", "seLinuxChangePolicy", "seLinuxOptions",
    "seccompProfile", "supplementalGroups", "supplementalGroupsPolicy", "sysctls",
];

fn operating_system(spec: Field<'_>) {
    let (foreign, when) = match spec.at("os.name").text() {
        "linux" => (&["windowsOptions"][..], "in a pod for Linux"),
        "windows" => (LINUX_ONLY, "in a pod for Windows"),
        _ => return,
    };
    for owner in containers(spec).chain([spec]) {
        for key in foreign {
            owner.get("securityContext").get(key).forbid(when);
        }
    }
    if spec.at("os.name").is("windows") {
        for key in [
            "hostIPC",
            "hostPID",
            "hostUsers",
            "resources",
            "shareProcessNamespace",
        ] {
            spec.get(key).forbid(when);
        }
    }
}
