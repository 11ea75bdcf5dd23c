//! Validation before the first write, in which the cluster outranks every schema that came with the program.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crdsmith_check::{Cause, Outcome, Report};
use crdsmith_schema::{Step, value_at};
use futures::future::join_all;

use super::{Prepared, Served, is_object, kind_of, unknown_kind};
use crate::blueprint::{Known, Part};
use crate::cluster::{Call, Resource};
use crate::desired::identify;
use crate::dropped;
use crate::progress::Subject;
use crate::{Error, GraphReport};

struct Doubt<'a> {
    part: &'a Part,
    object: Known,
    label: String,
    report: Report,
}

pub(super) async fn validate(
    prepared: &Prepared,
    included: &[usize],
    served: &Served,
) -> Result<(), Error> {
    let Prepared {
        session,
        blueprint,
        kinds,
        ..
    } = prepared;
    let follows = &prepared.follows_installer;
    let parts = || {
        included
            .iter()
            .map(|&index| (&blueprint.parts[index], follows[index]))
            .filter(|it| is_object(it.0))
    };
    let by_kind: HashMap<_, _> = blueprint.parts.iter().map(kind_of).zip(served).collect();
    let resource_of = |part| {
        by_kind
            .get(&kind_of(part))
            .and_then(|served| served.as_ref())
    };

    // A CRD that this run may upgrade proves nothing yet.
    let mut settled: HashSet<_> = parts()
        .filter(|(_, follows)| *follows)
        .map(|(part, _)| kind_of(part))
        .collect();
    let mut validator = session.settings.validator.clone();
    let unsettled: Vec<&Part> = parts()
        .map(|(part, _)| part)
        .filter(|part| settled.insert(kind_of(part)))
        .collect();
    for part in unsettled {
        if let Some(resource) = resource_of(part).filter(|_| !kinds.is_own(part))
            && let Some(kind) = kinds.in_cluster(session, part, resource).await?
        {
            validator.add(kind);
        }
    }

    let wanted: HashSet<&str> = parts().map(|(part, _)| &*part.id).collect();
    let mut doubts = Vec::new();
    blueprint.validate_each(
        prepared.values.clone(),
        &validator,
        |part, object, label, report| {
            if report.outcome() == Outcome::Invalid && wanted.contains(&*part.id) {
                doubts.push(Doubt {
                    part,
                    object: object.clone(),
                    label,
                    report,
                });
            }
        },
    )?;
    let appeals: Vec<_> = doubts
        .iter()
        .map(|doubt| is_accepted(prepared, doubt, resource_of(doubt.part)))
        .collect();
    let accepted = join_all(appeals).await;
    let mut objects = Vec::new();
    for (
        Doubt {
            part,
            label,
            report,
            ..
        },
        is_accepted,
    ) in doubts.into_iter().zip(accepted)
    {
        match report.errors().first().filter(|_| is_accepted) {
            Some(error) => {
                let warning = format!(
                    "the cluster accepts it, although the schema known here does not: {error}"
                );
                session
                    .reporter
                    .warn(&Subject::node(&part.id, &label), warning);
            }
            None => objects.push((label, report)),
        }
    }
    GraphReport::new(objects).into_result()?;

    let is_missing = |part| {
        resource_of(part).is_none() && part.implied.iter().all(|&it| !is_crd(&blueprint.parts[it]))
    };
    parts()
        .find(|(part, follows)| !follows && is_missing(part))
        .map_or(Ok(()), |(part, _)| Err(unknown_kind(part)))
}

fn is_crd(part: &Part) -> bool {
    part.kind == "CustomResourceDefinition"
}

/// Asks the server, by a dry run, about an object that is invalid by the schema at hand.
async fn is_accepted(
    prepared: &Prepared,
    doubt: &Doubt<'_>,
    resource: Option<&Arc<Resource>>,
) -> bool {
    let session = &prepared.session;
    // The server has not seen the graph's own CRD yet.
    let Some(resource) = resource.filter(|_| !prepared.kinds.is_own(doubt.part)) else {
        return false;
    };
    let mut id = match identify(
        doubt.part,
        &doubt.object,
        resource.namespaced,
        &session.owner,
    ) {
        Ok(Some(id)) => id,
        Ok(None) => resource.object(&session.owner.namespace, "dry-run").id,
        Err(_) => return false,
    };
    let is_newer_field = |cause| matches!(cause, Cause::UnknownField | Cause::Version);
    let only_newer_fields = doubt
        .report
        .errors()
        .iter()
        .all(|error| is_newer_field(error.cause()));
    let unknown_fields = || {
        doubt
            .report
            .errors()
            .iter()
            .filter(|error| error.cause() == Cause::UnknownField)
    };
    let mut has_moved = false;
    loop {
        let Ok(mut desired) = prepared
            .desired(doubt.part, doubt.object.clone(), &id, Some(resource))
            .await
        else {
            return false;
        };
        desired.fill_unknown(
            &serde_json::json!({"metadata": {"name": id.name, "namespace": id.namespace}}),
        );
        let call = Call::apply(
            &resource.at(&id),
            &desired.object,
            &session.owner.manager,
            true,
        )
        .dry_run();
        match session.api.send_unless_refused(&call).await {
            // The server's yes counts only if it keeps the fields.
            Ok(reply) if id.is_custom() => {
                let is_dropped = |path: &[Step]| {
                    value_at(&reply.body, path).is_null()
                        && !value_at(&desired.object, path).is_null()
                };
                return !unknown_fields().any(|error| is_dropped(error.path().steps()));
            }
            Ok(reply) => return dropped::check(&desired, &reply.body).is_ok(),
            Err(failure) if failure.is_namespace_missing() && !has_moved => {
                id.namespace = Some("default".to_owned());
                has_moved = true;
            }
            // The server looks for undeclared fields first, so these answers mean that it found none.
            Err(failure) if only_newer_fields && failure.code() == 422 => {
                return !desired.unknown.is_empty();
            }
            Err(failure) => return only_newer_fields && has_moved && !failure.is_about_content(),
        }
    }
}
