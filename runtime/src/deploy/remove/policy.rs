//! Which objects are kept although their instance is done with them.

use super::Retention;
use crate::deploy::ObjectId;
use crate::deploy::inventory::Record;
use crate::deploy::session::Session;

/// Why the user's settings keep an object, and how to delete it after all.
pub(super) fn retention(session: &Session, record: &Record) -> Option<(Retention, String)> {
    let settings = &session.settings;
    let is_named =
        settings.only_scopes.is_some() || record.scopes.is_empty() || !settings.scopes.is_disjoint(&record.scopes);
    if !settings.selects(&record.scopes) {
        Some((Retention::Scope, "it is outside the scopes that were chosen".to_owned()))
    } else if !is_named {
        let scope = record.scopes.first().map_or("", String::as_str);
        Some((Retention::Scope, format!("it is in the scope {scope}; name that to delete it (--scope {scope})")))
    } else if record.persistent && !is_confirmed(session, &record.object) {
        let name = spelling(session, &record.object);
        Some((Retention::Persistent, format!("it is persistent; confirm it to delete it (--confirm {name})")))
    } else {
        None
    }
}

fn spelling(session: &Session, id: &ObjectId) -> String {
    let elsewhere = id.namespace.as_ref().filter(|namespace| **namespace != session.owner.namespace);
    format!("{}/{}{}", id.kind, elsewhere.map(|namespace| format!("{namespace}/")).unwrap_or_default(), id.name)
}

pub(crate) fn is_confirmed(session: &Session, id: &ObjectId) -> bool {
    session.settings.confirmed.iter().any(|confirmation| confirms(session, confirmation, id))
}

pub(super) fn confirms(session: &Session, confirmation: &str, id: &ObjectId) -> bool {
    let Some((kind, rest)) = confirmation.split_once('/') else { return false };
    let (namespace, name) = rest.split_once('/').unwrap_or((&session.owner.namespace, rest));
    let is_kind = kind.eq_ignore_ascii_case(&id.kind)
        || (kind.eq_ignore_ascii_case("pvc") && id.is_claim())
        || (kind.eq_ignore_ascii_case("crd") && id.is_crd());
    is_kind && name == id.name && id.namespace.as_ref().is_none_or(|own| own == namespace)
}
