//! Where a user's credentials come from.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use crdsmith_schema::Source;
use http::HeaderValue;
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::kubeconfig::{AuthProvider, Cluster, Entry, Pem, User};
use super::plugin::Plugin;
use super::url::UserInfo;
use crate::{Error, ErrorKind};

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

/// What proves who the user is.
pub(super) struct Credentials {
    pub(super) authorization: Option<HeaderValue>,
    pub(super) certificate: Option<ClientCertificate>,
    pub(super) expiry: Option<Timestamp>,
}

/// Both in PEM format.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct ClientCertificate {
    pub(super) chain: Vec<u8>,
    pub(super) key: Vec<u8>,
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
    ) -> Result<Self, Error> {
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
            let field = if user.token.is_empty() {
                "tokenFile"
            } else {
                "token"
            };
            return Err(user.error(
                field,
                "the token holds a line break or another control character",
            ));
        }
        if !user.username.is_empty() {
            if !login.token.is_empty() {
                return Err(
                    user.error("username", "a token is set too\n  help: remove one of them")
                );
            }
            login.basic = Some(UserInfo {
                name: user.username.clone(),
                password: user.password.clone(),
            });
        }
        if let Some(chain) = user.pem(
            "client-certificate",
            &user.client_certificate,
            &user.client_certificate_data,
        )? {
            let key = user.pem("client-key", &user.client_key, &user.client_key_data)?;
            let key = key.ok_or_else(|| {
                user.error("client-key", "must be set for the client certificate")
            })?;
            login.certificate_and_key = Some((chain, key));
        }

        let has_header = !login.token.is_empty() || login.basic.is_some();
        match (&user.auth_provider, &user.exec) {
            (Some(_), Some(_)) => {
                return Err(user.error("auth-provider", "`exec` is set too\n  help: remove one"));
            }
            (Some(provider), None) if !has_header => {
                login.token =
                    id_token(provider).map_err(|cause| user.error("auth-provider", cause))?;
            }
            (None, Some(exec)) if !has_header && login.certificate_and_key.is_none() => {
                login.plugin = Some(Plugin::new(user, exec, cluster, authority)?);
            }
            _ => {}
        }
        Ok(login)
    }

    /// Runs the plugin, or reads the files, anew.
    pub(super) async fn credentials(&mut self) -> Result<Credentials, Error> {
        let mut credentials = match &self.plugin {
            Some(plugin) => plugin.run().await?,
            None => self.read_files()?,
        };
        if let Some(user) = self.url_user.as_ref().or(self.basic.as_ref()) {
            credentials.authorization = Some(secret_header(&user.basic())?);
        }
        Ok(credentials)
    }

    fn read_files(&mut self) -> Result<Credentials, Error> {
        if let Some(path) = &self.token_file {
            match read_token(path) {
                Ok(token) => self.token = token,
                Err(cause) if self.token.is_empty() => {
                    return Err(Error::new(ErrorKind::File, cause).about(path.display()));
                }
                // Some programs remove the file once it has been read.
                Err(_) => {}
            }
        }
        let certificate = self
            .certificate_and_key
            .as_ref()
            .map(|(chain, key)| ClientCertificate {
                chain: chain.latest(),
                key: key.latest(),
            });
        let expiry = Timestamp::now().checked_add(REREAD_AFTER).ok();
        Ok(Credentials {
            authorization: bearer(&self.token)?,
            certificate,
            expiry,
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

/// The token that kubectl's `oidc` provider last stored. Renewing it here could void the one that kubectl renews with.
fn id_token(provider: &AuthProvider) -> Result<String, String> {
    if provider.name != "oidc" {
        return Err(format!(
            "kubectl no longer has the provider `{}`\n  help: use an exec plugin",
            provider.name
        ));
    }
    match provider.config.get("id-token") {
        Some(token) if !token.is_empty() && !has_expired(token) => Ok(token.clone()),
        _ => Err(
            "the id-token is missing or has expired\n  help: run `kubectl version` to renew it"
                .to_owned(),
        ),
    }
}

fn has_expired(token: &str) -> bool {
    let payload = token
        .split('.')
        .nth(1)
        .and_then(|payload| URL_SAFE_NO_PAD.decode(payload).ok());
    let claims: Value = serde_json::from_slice(&payload.unwrap_or_default()).unwrap_or_default();
    claims["exp"]
        .as_i64()
        .is_some_and(|expiry| expiry <= Timestamp::now().as_second())
}

pub(super) fn bearer(token: &str) -> Result<Option<HeaderValue>, Error> {
    if token.is_empty() {
        Ok(None)
    } else {
        secret_header(&format!("Bearer {token}")).map(Some)
    }
}

pub(super) fn secret_header(value: &str) -> Result<HeaderValue, Error> {
    let mut header = HeaderValue::from_str(value).map_err(|_| {
        Error::new(
            ErrorKind::Forbidden,
            "the token holds a line break or another control character",
        )
    })?;
    header.set_sensitive(true);
    Ok(header)
}
