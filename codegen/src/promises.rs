//! Tells the user where the new names differ from what the lock promised, or where it promises nothing yet.

use crate::job::{BrokenPromise, Generated};
use crate::model::{Origin, Site, Type, Unit};
use crate::naming::ident;
use crate::record::{self, Record};

/// `is_unkept` when the lock is not written after this run.
pub(crate) fn review(
    unit: &Unit<'_>,
    types: &[Type<'_>],
    records: &[Record],
    recorded: &[Record],
    is_unkept: bool,
    generated: &mut Generated,
) {
    let earlier = record::by_path(recorded);
    let mut unrecorded = None;
    for (one, now) in types.iter().zip(records) {
        for site in &one.sites {
            let place = || format!("{}/{}", site.place.version, site.place);
            let Some(before) = earlier
                .get(record::path(unit, site, one.origin).as_str())
                .map(|&index| &recorded[index])
            else {
                if one.origin == Origin::Root
                    && one.rename.is_none()
                    && now.name != ident::kind(site.place.head)
                {
                    let (place, name) = (place(), &now.name);
                    generated.warnings.push(format!(
                        "{place} is called {name}, since its own name is taken; `rename` can choose another"
                    ));
                }
                unrecorded = unrecorded.or_else(|| one.is_struct().then(place));
                continue;
            };
            if before.name != now.name && one.rename.is_none() {
                let message = format!(
                    "no longer fits the type {}, and is now a {}",
                    before.name, now.name
                );
                broke(unit, site, "type-split", message, generated);
            }
            let has_default = |name: &&String| {
                site.schema
                    .properties
                    .get(*name)
                    .is_some_and(|field| field.default.is_some())
            };
            for name in before
                .defaults
                .iter()
                .filter(|name| !now.defaults.contains(name))
                .filter(has_default)
            {
                let message = format!(
                    "`{name}` has another default elsewhere in the type {}, so its getter is gone",
                    now.name
                );
                broke(unit, site, "getter-removed", message, generated);
            }
        }
        let is_new = |name: &&String| {
            one.record
                .is_some_and(|index| !recorded[index].mixed.contains(name))
        };
        for name in now.mixed.iter().filter(is_new) {
            generated.warnings.push(format!(
                "the paths of the type {} gained `{name}` with different types, so it is left as JSON; `rename` one to split them",
                now.name
            ));
        }
    }
    if let Some(place) = unrecorded.filter(|_| is_unkept) {
        generated.warnings.push(format!(
            "sources.lock has no record of {place}, so names can change by themselves; run `crdsmith generate`"
        ));
    }
}

fn broke(
    unit: &Unit<'_>,
    site: &Site<'_>,
    change: &'static str,
    message: String,
    generated: &mut Generated,
) {
    let (root, place) = (&unit.roots[site.root], site.place.to_string());
    generated
        .warnings
        .push(format!("{}/{place}: {message}", site.place.version));
    generated.broken.push(BrokenPromise {
        group: root.kind.group.clone(),
        version: root.version.name.clone(),
        kind: root.kind.name.clone(),
        path: place
            .strip_prefix(&format!("{}.", root.kind.name))
            .unwrap_or(&place)
            .to_owned(),
        change,
        message,
    });
}
