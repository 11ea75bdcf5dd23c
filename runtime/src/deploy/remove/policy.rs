//! Which objects are kept although their instance is done with them.

use std::collections::BTreeSet;

use super::Retention;
use crate::deploy::inventory::{Inventory, Record};
use crate::deploy::session::Session;
use crate::deploy::{ObjectId, group_of};
use crate::manifests::ObjectName;
use crate::{Error, ErrorKind};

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

pub(super) fn is_confirmed(session: &Session, id: &ObjectId) -> bool {
    session.settings.confirmed.iter().any(|confirmation| confirms(session, confirmation, id))
}

pub(super) fn confirms(session: &Session, confirmation: &str, id: &ObjectId) -> bool {
    ObjectName::parse(confirmation).is_some_and(|named| {
        named.name == id.name
            && named.kind.eq_ignore_ascii_case(&id.kind)
            && named.group.is_none_or(|group| group == group_of(&id.api_version))
            && id.namespace.as_deref().is_none_or(|own| own == named.namespace.unwrap_or(&session.owner.namespace))
    })
}

/// Refuses a confirmation that does not pick one object, and a limit to a scope that nothing has.
pub(crate) fn check_settings<'a>(
    session: &Session,
    inventory: &Inventory,
    graph_scopes: impl IntoIterator<Item = &'a String>,
) -> Result<(), Error> {
    let mut unknown: BTreeSet<&String> = session.settings.only_scopes.iter().flatten().collect();
    graph_scopes.into_iter().for_each(|scope| _ = unknown.remove(scope));
    inventory.read(|contents| {
        let records = contents.records();
        unknown.retain(|scope| !records.iter().any(|record| record.scopes.contains(*scope)));
        if let Some(scope) = unknown.first() {
            let cause = format!("no object has the scope {scope}\n  help: check the spelling");
            return Err(Error::new(ErrorKind::NotFound, cause));
        }
        for text in &session.settings.confirmed {
            let refuse = |cause: String| Err(Error::definition(format!("the confirmation {text} {cause}")));
            if ObjectName::parse(text).is_none() {
                return refuse(format!("is not an object's name\n  help: {}", ObjectName::HELP));
            }
            let fitting =
                records.iter().filter(|it| it.persistent && it.is_managed() && confirms(session, text, &it.object));
            let kinds: Vec<_> =
                fitting.map(|it| format!("{}.{}", it.object.kind, group_of(&it.object.api_version))).collect();
            if kinds.len() > 1 {
                return refuse(format!("fits several objects\n  help: write its kind as `{}`", kinds.join("` or `")));
            }
        }
        Ok(())
    })
}
