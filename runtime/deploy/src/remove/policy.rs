//! Which objects are kept although their instance is done with them.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::Retention;
use super::cascade::Cascade;
use super::fate::Fate;
use crate::inventory::{Inventory, Record};
use crate::manifests::ObjectName;
use crate::marks::Marks;
use crate::object::Live;
use crate::session::Session;
use crate::{Error, ErrorKind};
use crate::{ObjectId, group_of};

const NAMED_CLAIMS: usize = 10;

/// Why the user's settings keep an object, and how to delete it after all.
pub(super) fn retention(session: &Session, record: &Record) -> Option<Fate> {
    let settings = &session.settings;
    let is_named = settings.only_scopes.is_some()
        || record.scopes.is_empty()
        || !settings.scopes.is_disjoint(&record.scopes);
    if !settings.selects(&record.scopes) {
        Some(Fate::Retained(
            Retention::Scope,
            "it is outside the scopes that were chosen".to_owned(),
        ))
    } else if !is_named {
        let scope = record.scopes.first().map_or("", String::as_str);
        let message =
            format!("it is in the scope {scope}; name that to delete it (--scope {scope})");
        Some(Fate::Retained(Retention::Scope, message))
    } else if record.persistent {
        persistent(session, &record.object, "it is persistent")
    } else {
        None
    }
}

/// Keeps an object that someone has marked so in the cluster.
pub(super) fn marked(session: &Session, id: &ObjectId, live: &Value) -> Option<Fate> {
    let mark = Marks::of_object(live).keeper()?;
    persistent(session, id, &format!("its mark {mark} asks to keep it"))
}

/// Keeps an object whose deletion would take others with it that are not `going` anyway.
pub(super) fn holds_data(
    session: &Session,
    cascade: &Cascade,
    live: Live<'_>,
    going: &HashSet<String>,
    is_recorded: impl Fn(&ObjectId) -> bool,
) -> Option<Fate> {
    if let Some(error) = cascade.failure(live) {
        return Some(Fate::unreadable(error));
    }
    let taken = cascade
        .taken_by(live)
        .iter()
        .filter(|(id, uid)| !going.contains(uid) && !is_confirmed(session, id));
    let taken: Vec<&ObjectId> = taken.map(|(id, _)| id).collect();
    let mut names: Vec<String> = taken
        .iter()
        .take(NAMED_CLAIMS)
        .map(ToString::to_string)
        .collect();
    if taken.len() > NAMED_CLAIMS {
        names.push(format!("and {} more", taken.len() - NAMED_CLAIMS));
    }
    let cause = if taken.is_empty() {
        format!("it may hold claims, and {}", cascade.doubt(live)?)
    } else {
        format!("deleting it would delete {}", names.join(", "))
    };
    if !is_confirmed(session, live.id) && !Marks::of_object(live.object).is_expendable {
        return persistent(session, live.id, &cause);
    }
    // The instance's own objects go only when each is confirmed itself.
    let own = taken.into_iter().find(|id| is_recorded(id))?;
    Some(Fate::Retained(
        Retention::InUse,
        format!("deleting it would delete {own}"),
    ))
}

fn persistent(session: &Session, id: &ObjectId, cause: &str) -> Option<Fate> {
    if is_confirmed(session, id) {
        return None;
    }
    Some(Fate::Retained(
        Retention::Persistent,
        until_confirmed(session, id, cause),
    ))
}

pub(super) fn until_confirmed(session: &Session, id: &ObjectId, cause: &str) -> String {
    format!(
        "{cause}; confirm it to delete it (--confirm {})",
        spelling(session, id)
    )
}

pub(super) fn spelling(session: &Session, id: &ObjectId) -> String {
    let elsewhere = id
        .namespace
        .as_ref()
        .filter(|namespace| **namespace != session.owner.namespace);
    format!(
        "{}/{}{}",
        id.kind,
        elsewhere
            .map(|namespace| format!("{namespace}/"))
            .unwrap_or_default(),
        id.name
    )
}

pub(super) fn is_confirmed(session: &Session, id: &ObjectId) -> bool {
    session
        .settings
        .confirmed
        .iter()
        .any(|confirmation| confirms(session, confirmation, id))
}

pub(super) fn confirms(session: &Session, confirmation: &str, id: &ObjectId) -> bool {
    ObjectName::parse(confirmation).is_some_and(|named| {
        named.name == id.name
            && named.kind.eq_ignore_ascii_case(&id.kind)
            && named
                .group
                .is_none_or(|group| group == group_of(&id.api_version))
            && id
                .namespace
                .as_deref()
                .is_none_or(|own| own == named.namespace.unwrap_or(&session.owner.namespace))
    })
}

/// Refuses a confirmation that does not pick one object, and a limit to a scope that nothing has.
pub(crate) fn check_settings<'a>(
    session: &Session,
    inventory: &Inventory,
    graph_scopes: impl IntoIterator<Item = &'a String>,
) -> Result<(), Error> {
    let mut unknown: BTreeSet<&String> = session.settings.only_scopes.iter().flatten().collect();
    graph_scopes
        .into_iter()
        .for_each(|scope| _ = unknown.remove(scope));
    inventory.read(|contents| {
        let records = contents.records();
        unknown.retain(|scope| !records.iter().any(|record| record.scopes.contains(*scope)));
        if let Some(scope) = unknown.first() {
            let cause = format!("no object has the scope {scope}\n  help: check the spelling");
            return Err(Error::new(ErrorKind::NotFound, cause));
        }
        for text in &session.settings.confirmed {
            let refuse = |cause: String| {
                Err(Error::definition(format!(
                    "the confirmation {text} {cause}"
                )))
            };
            if ObjectName::parse(text).is_none() {
                return refuse(format!(
                    "is not an object's name\n  help: {}",
                    ObjectName::HELP
                ));
            }
            let fitting = records
                .iter()
                .filter(|it| it.is_managed() && confirms(session, text, &it.object));
            let kinds: Vec<_> = fitting
                .map(|it| format!("{}.{}", it.object.kind, group_of(&it.object.api_version)))
                .collect();
            if kinds.len() > 1 {
                return refuse(format!(
                    "fits several objects\n  help: write its kind as `{}`",
                    kinds.join("` or `")
                ));
            }
        }
        Ok(())
    })
}
