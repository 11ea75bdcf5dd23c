//! Chooses the cluster, the user and the namespace.

use std::env;
use std::path::PathBuf;

use kube::Config;

use super::Options;
use super::kubeconfig::{Cluster, Context, Entry, Kubeconfig, Pem, User};
use super::login::Login;
use super::proxy::Proxy;
use super::transport::Route;
use super::url::Url;
use crate::{Error, ErrorKind};

pub(super) struct Target {
    /// `None` for a Pod's own cluster.
    pub(super) context: Option<String>,
    pub(super) route: Route,
    pub(super) login: Login,
}

impl Target {
    pub(super) fn choose(options: &Options) -> Result<Self, Error> {
        let files = Files::choose(options);
        let kubeconfig = files.read()?;
        let name = if options.context.is_empty() {
            &kubeconfig.current_context
        } else {
            &options.context
        };
        let context = kubeconfig.contexts.get(name);

        // kubectl turns to the Pod's cluster whenever it finds no other, so a slip in a path would deploy there.
        let names_no_cluster =
            context.map_or(name.is_empty(), |context| context.cluster.is_empty());
        let is_unconfigured =
            matches!(files, Files::Home(_)) && kubeconfig.clusters.is_empty() && names_no_cluster;
        let is_in_pod = env::var_os("KUBERNETES_SERVICE_HOST").is_some_and(|host| !host.is_empty());
        let mut target = match context {
            _ if is_unconfigured && is_in_pod => Self::of_pod()?,
            Some(context) => Self::of_context(name, context, &kubeconfig)?,
            None => {
                return Err(Error::new(
                    ErrorKind::File,
                    files.explain_missing_context(name, &kubeconfig),
                ));
            }
        };

        if !options.namespace.is_empty() {
            options
                .namespace
                .clone_into(&mut target.route.config.default_namespace);
        } else if let Some(context) = context.filter(|context| !context.namespace.is_empty()) {
            context
                .namespace
                .clone_into(&mut target.route.config.default_namespace);
        }
        Ok(target)
    }

    fn of_pod() -> Result<Self, Error> {
        let unusable = |cause: String| {
            let remedy = "help: mount the ServiceAccount's token, or set KUBECONFIG";
            let message = format!(
                "found no kubeconfig, and this Pod's cluster cannot be used: {cause}\n  {remedy}"
            );
            Error::new(ErrorKind::File, message)
        };
        let mut config = Config::incluster().map_err(|error| unusable(error.to_string()))?;
        let server = Url::parse(&config.cluster_url.to_string())
            .ok_or_else(|| unusable("KUBERNETES_SERVICE_HOST is not a host".to_owned()))?;
        config.default_namespace = match env::var("POD_NAMESPACE") {
            Ok(namespace) if !namespace.is_empty() => namespace,
            _ => config.default_namespace.trim().to_owned(),
        };
        let login = Login::of_token_file(config.auth_info.token_file.take().map(PathBuf::from));
        Ok(Self {
            context: None,
            route: Route {
                proxy: Proxy::from_environment(&server)?,
                server,
                config,
            },
            login,
        })
    }

    fn of_context(
        name: &str,
        context: &Entry<Context>,
        kubeconfig: &Kubeconfig,
    ) -> Result<Self, Error> {
        let Some(cluster) = kubeconfig.clusters.get(&context.cluster) else {
            return Err(context.error("cluster", undefined("cluster", &context.cluster)));
        };
        let server = server(cluster)?;
        let mut route = Route {
            config: Config::new(server.uri.clone()),
            proxy: Proxy::of_cluster(cluster, &server)?,
            server,
        };
        let user = kubeconfig.users.get(&context.user);
        if let Some(user) = user {
            impersonate(user, &mut route.config)?;
        }

        let mut login = Login::default();
        // Like kubectl, this sends no user's credentials over plain HTTP.
        if route.server.is_https() {
            let authority = trust(cluster, &mut route.config)?;
            match user {
                Some(user) => login = Login::of_user(user, cluster, authority.as_ref())?,
                None if context.user.is_empty() => {}
                None => return Err(context.error("user", undefined("user", &context.user))),
            }
        }
        login.url_user.clone_from(&route.server.user);
        Ok(Self {
            context: Some(name.to_owned()),
            route,
            login,
        })
    }
}

fn undefined(noun: &str, name: &str) -> String {
    if name.is_empty() {
        format!("names no {noun}")
    } else {
        format!("no kubeconfig defines the {noun} `{name}`")
    }
}

fn server(cluster: &Entry<Cluster>) -> Result<Url, Error> {
    let cause = match Url::parse(&cluster.server) {
        Some(url) if url.is_https() || url.scheme == "http" => return Ok(url),
        _ if cluster.server.is_empty() => "is not set",
        _ => "is not an http or https URL",
    };
    Err(cluster.error(
        "server",
        format!("{cause}\n  help: write it like https://example.com:6443"),
    ))
}

/// Says how the server's certificate is verified, and returns the authority for that.
fn trust(cluster: &Entry<Cluster>, config: &mut Config) -> Result<Option<Pem>, Error> {
    const FIELD: &str = "certificate-authority";
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify;
    if !cluster.tls_server_name.is_empty() {
        config.tls_server_name = Some(cluster.tls_server_name.clone());
    }
    let Some(authority) = cluster.pem(
        FIELD,
        &cluster.certificate_authority,
        &cluster.certificate_authority_data,
    )?
    else {
        return Ok(None);
    };
    if cluster.insecure_skip_tls_verify {
        let cause = "a certificate authority is set too\n  help: remove one of them";
        return Err(cluster.error("insecure-skip-tls-verify", cause));
    }
    let blocks = pem::parse_many(&authority.bytes).unwrap_or_default();
    let certificates: Vec<_> = blocks
        .into_iter()
        .filter(|block| block.tag() == "CERTIFICATE")
        .map(pem::Pem::into_contents)
        .collect();
    if certificates.is_empty() {
        let field = if cluster.certificate_authority.is_empty() {
            "certificate-authority-data"
        } else {
            FIELD
        };
        return Err(cluster.error(field, "holds no certificate in PEM format"));
    }
    config.root_cert = Some(certificates);
    Ok(Some(authority))
}

fn impersonate(user: &Entry<User>, config: &mut Config) -> Result<(), Error> {
    if user.as_user.is_empty() {
        if user.as_uid.is_empty() && user.as_groups.is_empty() && user.as_user_extra.is_empty() {
            return Ok(());
        }
        return Err(user.error(
            "as",
            "must be set for `as-uid`, `as-groups` and `as-user-extra`",
        ));
    }
    let identity = &mut config.auth_info;
    identity.impersonate = Some(user.as_user.clone());
    identity.impersonate_uid = Some(user.as_uid.clone()).filter(|uid| !uid.is_empty());
    identity.impersonate_groups = Some(user.as_groups.clone());
    identity.impersonate_user_extra = Some(user.as_user_extra.clone().into_iter().collect());
    Ok(())
}

/// Where the kubeconfig is looked for.
enum Files {
    /// The one that the caller has named, which must exist.
    Named(PathBuf),
    /// Those of `KUBECONFIG`.
    Listed(Vec<PathBuf>),
    Home(Option<PathBuf>),
}

impl Files {
    fn choose(options: &Options) -> Self {
        if !options.kubeconfig.as_os_str().is_empty() {
            return Self::Named(options.kubeconfig.clone());
        }
        match env::var_os("KUBECONFIG") {
            Some(list) if !list.is_empty() => Self::Listed(env::split_paths(&list).collect()),
            _ => Self::Home(env::home_dir().map(|home| home.join(".kube").join("config"))),
        }
    }

    fn read(&self) -> Result<Kubeconfig, Error> {
        let paths = match self {
            Self::Named(path) => std::slice::from_ref(path),
            Self::Listed(paths) => paths.as_slice(),
            Self::Home(path) => path.as_slice(),
        };
        let mut kubeconfig = Kubeconfig::default();
        for path in paths {
            // A file that cannot be read is not passed over, since the next one may choose another cluster.
            let is_missing = matches!(path.try_exists(), Ok(false));
            if !is_missing || matches!(self, Self::Named(_)) {
                kubeconfig.add(path)?;
            }
        }
        Ok(kubeconfig)
    }

    fn explain_missing_context(&self, name: &str, kubeconfig: &Kubeconfig) -> String {
        let list = |paths: &[PathBuf]| {
            paths
                .iter()
                .map(|path| path.to_string_lossy())
                .collect::<Vec<_>>()
                .join(", ")
        };
        if kubeconfig.files.is_empty() {
            let cause = match self {
                // CI systems often put the file's content, and so its credentials, where its path belongs.
                Self::Listed(paths)
                    if paths
                        .iter()
                        .any(|path| looks_like_content(&path.to_string_lossy())) =>
                {
                    "KUBECONFIG holds text that is not a path".to_owned()
                }
                Self::Listed(paths) => {
                    format!("KUBECONFIG names no file that exists: {}", list(paths))
                }
                _ => "KUBECONFIG is not set, and there is no ~/.kube/config".to_owned(),
            };
            return format!(
                "found no cluster: {cause}\n  help: set KUBECONFIG to the path of a kubeconfig"
            );
        }
        let files = list(&kubeconfig.files);
        let names = kubeconfig
            .contexts
            .keys()
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join(", ");
        match name {
            _ if names.is_empty() => format!("found no cluster: no context is defined in {files}"),
            "" => format!("no current context is set in {files}\n  help: choose one of {names}"),
            _ => format!(
                "the context `{name}` is not defined in {files}\n  help: choose one of {names}"
            ),
        }
    }
}

fn looks_like_content(path: &str) -> bool {
    path.len() > 255 || path.contains(['\n', '{'])
}
