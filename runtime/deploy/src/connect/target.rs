//! Chooses the cluster, the user and the namespace.

use std::env;
use std::path::PathBuf;

use kube::Config;

use super::Options;
use super::files::Files;
use super::kubeconfig::{Cluster, Context, Entry, Kubeconfig, Pem, User, unusable};
use super::login::Login;
use super::proxy::Proxy;
use super::transport::Route;
use super::url::Url;
use crate::{Error, ErrorExt, ErrorKind, Result};

pub(super) struct Target {
    /// `None` for a Pod's own cluster.
    pub(super) context: Option<String>,
    pub(super) route: Route,
    pub(super) login: Login,
}

impl Target {
    pub(super) fn choose(options: &Options) -> Result<Self> {
        let files = Files::choose(&options.kubeconfig);
        let kubeconfig = files.read()?;
        let name = if options.context.is_empty() {
            &kubeconfig.current_context
        } else {
            &options.context
        };
        let context = kubeconfig.contexts.get(name);

        // kubectl turns to the Pod's cluster whenever it finds no other, so a slip in a path would
        // deploy there.
        let names_no_cluster =
            context.map_or(name.is_empty(), |context| context.cluster.is_empty());
        let is_unconfigured =
            matches!(files, Files::Home(_)) && kubeconfig.clusters.is_empty() && names_no_cluster;
        let is_in_pod = env::var_os("KUBERNETES_SERVICE_HOST").is_some_and(|host| !host.is_empty());
        let mut target = if is_unconfigured && is_in_pod {
            Self::of_pod()?
        } else if let Some(context) = context {
            Self::of_context(name, context, &kubeconfig)?
        } else {
            return Err(files.missing_context(name, &kubeconfig));
        };

        let namespace = match context {
            Some(context) if options.namespace.is_empty() => &context.namespace,
            _ => &options.namespace,
        };
        if !namespace.is_empty() {
            target.route.config.default_namespace = namespace.clone();
        }
        Ok(target)
    }

    fn of_pod() -> Result<Self> {
        let explain = |error: Error| {
            error
                .about("found no kubeconfig, and this Pod's cluster cannot be used")
                .with_help("mount the ServiceAccount's token, or set KUBECONFIG")
        };
        let mut config = Config::incluster()
            .map_err(|error| explain(Error::from_source(ErrorKind::File, error)))?;
        let server = Url::parse(&config.cluster_url.to_string())
            .ok_or_else(|| explain(unusable("KUBERNETES_SERVICE_HOST is not a host")))?;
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

    fn of_context(name: &str, context: &Entry<Context>, kubeconfig: &Kubeconfig) -> Result<Self> {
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

fn server(cluster: &Entry<Cluster>) -> Result<Url> {
    if let Some(url) = Url::parse(&cluster.server)
        && (url.is_https() || url.scheme == "http")
    {
        return Ok(url);
    }
    let cause = match cluster.server.as_str() {
        "" => "is not set",
        _ => "is not an http or https URL",
    };
    let help = "write it like https://example.com:6443";
    Err(cluster.error("server", cause).with_help(help))
}

/// Says how the server's certificate is verified, and returns the authority for that.
fn trust(cluster: &Entry<Cluster>, config: &mut Config) -> Result<Option<Pem>> {
    const FIELD: &str = "certificate-authority";
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify;
    if !cluster.tls_server_name.is_empty() {
        config.tls_server_name = Some(cluster.tls_server_name.clone());
    }
    let (file, data) = (
        &cluster.certificate_authority,
        &cluster.certificate_authority_data,
    );
    let Some(authority) = cluster.pem(FIELD, file, data)? else {
        return Ok(None);
    };
    if cluster.insecure_skip_tls_verify {
        return Err(cluster.conflict("insecure-skip-tls-verify", "a certificate authority"));
    }
    let blocks = pem::parse_many(&authority.bytes).unwrap_or_default();
    let certificates: Vec<_> = blocks
        .into_iter()
        .filter(|block| block.tag() == "CERTIFICATE")
        .map(pem::Pem::into_contents)
        .collect();
    if certificates.is_empty() {
        let field = format!("{FIELD}{}", if file.is_empty() { "-data" } else { "" });
        return Err(cluster.error(&field, "holds no certificate in PEM format"));
    }
    config.root_cert = Some(certificates);
    Ok(Some(authority))
}

fn impersonate(user: &Entry<User>, config: &mut Config) -> Result<()> {
    if user.as_user.is_empty() {
        if user.as_uid.is_empty() && user.as_groups.is_empty() && user.as_user_extra.is_empty() {
            return Ok(());
        }
        let cause = "must be set for `as-uid`, `as-groups` and `as-user-extra`";
        return Err(user.error("as", cause));
    }
    let identity = &mut config.auth_info;
    identity.impersonate = Some(user.as_user.clone());
    if !user.as_uid.is_empty() {
        identity.impersonate_uid = Some(user.as_uid.clone());
    }
    identity.impersonate_groups = Some(user.as_groups.clone());
    identity.impersonate_user_extra = Some(user.as_user_extra.clone().into_iter().collect());
    Ok(())
}
