//! What proves who the user is. None of it has a `Debug`.

use http::HeaderValue;
use k8s_openapi::jiff::Timestamp;

use crate::{Error, ErrorKind, Result};

pub(super) const BAD_TOKEN: &str = "the token holds a line break or another control character";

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

pub(super) fn bearer(token: &str) -> Result<Option<HeaderValue>> {
    if token.is_empty() {
        return Ok(None);
    }
    secret_header(&format!("Bearer {token}")).map(Some)
}

pub(super) fn secret_header(value: &str) -> Result<HeaderValue> {
    let header = HeaderValue::from_str(value);
    let mut header = header.map_err(|_| Error::new(ErrorKind::Forbidden, BAD_TOKEN))?;
    header.set_sensitive(true);
    Ok(header)
}
