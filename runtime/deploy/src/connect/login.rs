//! Where a user's credentials come from.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use crdsmith_schema::Source;
use http::HeaderValue;
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::credentials::{BAD_TOKEN, ClientCertificate, Credentials, bearer, secret_header};
use super::kubeconfig::{AuthProvider, Cluster, Entry, Pem, User, unusable};
use super::plugin::Plugin;
use super::url::UserInfo;
use crate::{ErrorExt, Result};

/// The kubelet and certificate managers replace the files while a program runs.
const REREAD_AFTER: SignedDuration = SignedDuration::from_mins(1);

/// The default is anonymous.
#[derive(Default)]
pub(super) struct Login {
    /// From the server's URL. It outranks a token, as it does in kubectl.
    pub(super) url_user: Option<UserInfo>,
    basic: Option<UserInfo>,
    /// Outranks `token` for as long as it can be read.
    token_file: Option<PathBuf>,
    token: String,
    certificate_and_key: Option<(Pem, Pem)>,
    plugin: Option<Plugin>,
}

impl Login {
    pub(super) fn of_token_file(token_file: Option<PathBuf>) -> Self {
        Self {
            token_file,
            ..Self::default()
        }
    }

    pub(super) fn of_user(
        user: &Entry<User>,
        cluster: &Cluster,
        authority: Option<&Pem>,
    ) -> Result<Self> {
        let mut login = Self {
            token: user.token.clone(),
            ..Self::default()
        };
        if !user.token_file.is_empty() {
            let path = user.resolve(&user.token_file);
            if login.token.is_empty() {
                login.token = read_token(&path).map_err(|cause| user.error("tokenFile", cause))?;
            }
            login.token_file = Some(path);
        }
        if HeaderValue::from_str(&login.token).is_err() {
            let field = match user.token.as_str() {
                "" => "tokenFile",
                _ => "token",
            };
            return Err(user.error(field, BAD_TOKEN));
        }
        if !user.username.is_empty() {
            if !login.token.is_empty() {
                return Err(user.conflict("username", "a token"));
            }
            login.basic = Some(UserInfo {
                name: user.username.clone(),
                password: user.password.clone(),
            });
        }
        let (file, data) = (&user.client_certificate, &user.client_certificate_data);
        if let Some(chain) = user.pem("client-certificate", file, data)? {
            let Some(key) = user.pem("client-key", &user.client_key, &user.client_key_data)? else {
                return Err(user.error("client-key", "must be set for the client certificate"));
            };
            login.certificate_and_key = Some((chain, key));
        }

        let has_header = !login.token.is_empty() || login.basic.is_some();
        match (&user.auth_provider, &user.exec) {
            (Some(_), Some(_)) => return Err(user.conflict("auth-provider", "`exec`")),
            (Some(provider), None) if !has_header => login.token = id_token(user, provider)?,
            (None, Some(exec)) if !has_header && login.certificate_and_key.is_none() => {
                login.plugin = Some(Plugin::new(user, exec, cluster, authority)?);
            }
            _ => {}
        }
        Ok(login)
    }

    /// Runs the plugin, or reads the files, anew.
    pub(super) async fn credentials(&mut self) -> Result<Credentials> {
        let mut credentials = match &self.plugin {
            Some(plugin) => plugin.run().await?,
            None => self.read_files()?,
        };
        if let Some(user) = self.url_user.as_ref().or(self.basic.as_ref()) {
            credentials.authorization = Some(secret_header(&user.basic())?);
        }
        Ok(credentials)
    }

    fn read_files(&mut self) -> Result<Credentials> {
        if let Some(path) = &self.token_file {
            match read_token(path) {
                Ok(token) => self.token = token,
                Err(cause) if self.token.is_empty() => {
                    return Err(unusable(cause).about(path.display()));
                }
                // Some programs remove the file once it has been read.
                Err(_) => {}
            }
        }
        let pair = self.certificate_and_key.as_ref();
        Ok(Credentials {
            authorization: bearer(&self.token)?,
            certificate: pair.map(|(chain, key)| ClientCertificate {
                chain: chain.latest(),
                key: key.latest(),
            }),
            expiry: Timestamp::now().checked_add(REREAD_AFTER).ok(),
        })
    }
}

/// The error leaves out the path, which may be a token that was pasted into the wrong field.
fn read_token(path: &Path) -> Result<String, String> {
    let source = Source::read(path).map_err(|error| format!("this file {}", error.cause()))?;
    match source.text().trim() {
        "" => Err("this file is empty".to_owned()),
        token => Ok(token.to_owned()),
    }
}

/// The token that kubectl's `oidc` provider last stored. Renewing it here could void the one that
/// kubectl renews with.
fn id_token(user: &Entry<User>, provider: &AuthProvider) -> Result<String> {
    if provider.name != "oidc" {
        let cause = format!("kubectl no longer has the provider `{}`", provider.name);
        return Err(user
            .error("auth-provider", cause)
            .with_help("use an exec plugin"));
    }
    match provider.config.get("id-token") {
        Some(token) if !token.is_empty() && !has_expired(token) => Ok(token.clone()),
        _ => {
            let error = user.error("auth-provider", "the id-token is missing or has expired");
            Err(error.with_help("run `kubectl version` to renew it"))
        }
    }
}

fn has_expired(token: &str) -> bool {
    let payload = token.split('.').nth(1).unwrap_or_default();
    let payload = URL_SAFE_NO_PAD.decode(payload).unwrap_or_default();
    let claims: Value = serde_json::from_slice(&payload).unwrap_or_default();
    let now = Timestamp::now().as_second();
    claims["exp"].as_i64().is_some_and(|expiry| expiry <= now)
}
