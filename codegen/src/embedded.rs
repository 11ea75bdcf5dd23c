//! Finds the types of a CRD that are copies of core types.
//!
//! A copy is as old as its author's Kubernetes release, and is often cut down or added to, so its
//! fields need only be much the same. The fewer it has, the more the name of its field must say.

use std::collections::BTreeSet;

use crdsmith_sources::TypeRecord;

use crate::core_types::{self, CoreType};
use crate::ident;
use crate::model::{Origin, Shape, Type, TypeId, Unit};

/// Words that are in the names of too many types to point to one.
#[rustfmt::skip]
const COMMON_WORDS: &[&str] = &[
    "Action", "Config", "Key", "Local", "Object", "Pod", "Port", "Reference", "Source", "Spec",
    "Typed",
];

/// Adds to each type's record which core types it copies. What the lock has recorded stays.
pub(crate) fn record(
    unit: &Unit<'_>,
    types: &[Type<'_>],
    recorded: &[TypeRecord],
    records: &mut [TypeRecord],
) {
    let copies = copies(types);
    let mut copied = copies.iter().flatten();
    let has_workloads = copied.any(|name| matches!(*name, "Container" | "EnvVar"));
    for ((ty, record), found) in types.iter().zip(records).zip(copies) {
        let old = ty.record.map(|index| &recorded[index]);
        let mut embeds: BTreeSet<&str> = found;
        let in_every_release = embeds.iter().filter(|name| core_types::is_common(name));
        record
            .accepts
            .extend(in_every_release.map(ToString::to_string));
        record.accepts.sort();
        record.accepts.dedup();
        embeds.extend(old.iter().flat_map(|old| &old.embeds).map(String::as_str));
        record.embeds = embeds.into_iter().map(str::to_owned).collect();

        // Without a lock, nothing tells whether a program already calls the constructor. It is
        // then moved only in groups that are used beside the core workloads.
        let has_lock = unit.roots[ty.site().root].settings.source.is_some();
        let may_yield = old.map_or(has_lock || has_workloads, |old| old.yields_name);
        record.yields_name = may_yield && has_core_name(ty, record);
    }
}

/// Whether it is a copy whose constructor has the name of a core type's.
pub(crate) fn has_core_name(ty: &Type<'_>, record: &TypeRecord) -> bool {
    ty.rename.is_none()
        && !record.embeds.is_empty()
        && core_types::is_constructor(&ident::snake(&record.name))
}

/// For each type, the names of the core types that it copies.
fn copies(types: &[Type<'_>]) -> Vec<BTreeSet<&'static str>> {
    let mut copies = vec![BTreeSet::new(); types.len()];
    let mut rare = Vec::new();
    for (id, ty) in types.iter().enumerate() {
        if ty.origin != Origin::Inline {
            continue;
        }
        let (common, others): (Vec<_>, Vec<_>) = matches(ty, types)
            .into_iter()
            .partition(|one| core_types::is_common(one.core.name));
        for core in choose_common(ty, &common) {
            add(id, core, types, &mut copies);
        }
        rare.extend(choose_rare(&others).map(|core| (id, core)));
    }
    // The rarer types look much like each other, so they only explain what nothing else does.
    rare.retain(|&(id, _)| copies[id].is_empty());
    for (id, core) in rare {
        add(id, core, types, &mut copies);
    }
    copies
}

/// What a copy holds is a copy too, however little its own fields say.
fn add(id: TypeId, core: &CoreType, types: &[Type<'_>], copies: &mut [BTreeSet<&'static str>]) {
    if !copies[id].insert(core.name) {
        return;
    }
    for (name, field) in types[id].fields() {
        if let Some((child, held)) = field.shape.named().zip(core.held_by(name))
            && types[child].origin == Origin::Inline
            && is_mostly(&types[child], held)
            && has_required(&types[child], held)
        {
            add(child, held, types, copies);
        }
    }
}

/// A core type that a type may be a copy of.
struct Match {
    core: &'static CoreType,
    /// How many fields both have.
    shared: usize,
    /// The same as a share of all their fields, in percent.
    likeness: usize,
    is_named: bool,
    /// Its fields are those of many unrelated types.
    is_vague: bool,
}

fn matches(ty: &Type<'_>, types: &[Type<'_>]) -> Vec<Match> {
    let fields: Vec<&str> = ty.fields().map(|(name, _)| name).collect();
    let has_free_spec = ty
        .field("spec")
        .is_some_and(|spec| spec.shape.named().is_none());
    let mut matches = Vec::new();
    for (core, shared) in core_types::sharing(&fields) {
        let likeness = 100 * shared / (fields.len() + core.field_count() - shared);
        let is_cut_down = shared == fields.len() && (shared > 1 || is_compound(fields[0]));
        let is_alike = likeness == 100 || (likeness >= 50 && shared > 1);
        if (is_alike || is_cut_down) && has_required(ty, core) && agrees(ty, core, types) {
            matches.push(Match {
                core,
                shared,
                likeness,
                is_named: is_named_after(ty, core),
                is_vague: has_free_spec || core.name == "SecretReference",
            });
        }
    }
    matches
}

/// Those that a field is named after, and those whose fields match best.
fn choose_common(ty: &Type<'_>, matches: &[Match]) -> Vec<&'static CoreType> {
    let best = matches.iter().map(|one| one.likeness).max();
    let is_called = |one: &Match| {
        let mut fields = ty.sites.iter().filter_map(|site| site.path.field());
        one.likeness == 100 && fields.any(|field| field.eq_ignore_ascii_case(one.core.name))
    };
    let has_namesake = matches.iter().any(is_called);
    let mut chosen = Vec::new();
    for one in matches {
        // `PodAffinity` has the fields of `podAntiAffinity`, and means the opposite.
        if has_namesake && one.likeness == 100 && !is_called(one) {
            continue;
        }
        // The field `containers` does not mean `EphemeralContainer`.
        let is_outdone = matches
            .iter()
            .any(|other| other.likeness > one.likeness && one.core.name.ends_with(other.core.name));
        let is_close = one.shared > 2 && one.likeness >= 60 && Some(one.likeness) == best;
        let fields_tell = !one.is_vague && (one.likeness == 100 || is_close);
        if fields_tell || (one.is_named && !is_outdone) {
            chosen.push(one.core);
        }
    }
    chosen
}

fn choose_rare(matches: &[Match]) -> Option<&'static CoreType> {
    let likely = matches
        .iter()
        .filter(|one| one.likeness >= 75 && (one.is_named || one.shared > 3));
    let best = likely.max_by_key(|one| (one.likeness, one.is_named));
    best.map(|one| one.core)
}

/// `matchLabels` says what it belongs to, and `name` does not.
fn is_compound(field: &str) -> bool {
    field.contains(char::is_uppercase)
}

/// Whether it has each field that the core type's factory always sets.
fn has_required(ty: &Type<'_>, core: &CoreType) -> bool {
    core.always_set().all(|name| ty.field(name).is_some())
}

/// Whether the core type has at least half of its fields.
fn is_mostly(ty: &Type<'_>, core: &CoreType) -> bool {
    let shared = ty.fields().filter(|(name, _)| core.has(name)).count();
    shared > 0 && 2 * shared >= ty.fields().count()
}

/// Whether the fields that both have hold the same sort of thing.
fn agrees(ty: &Type<'_>, core: &CoreType, types: &[Type<'_>]) -> bool {
    let mut shared = ty.fields().filter(|(name, _)| core.has(name));
    shared.all(|(name, field)| {
        let child = field.shape.named().map(|id| &types[id]);
        match (child.filter(|child| child.is_struct()), core.held_by(name)) {
            (Some(child), Some(held)) => is_mostly(child, held),
            (Some(_), None) => false,
            (None, Some(_)) => field.shape.layers().any(|layer| *layer == Shape::Json),
            (None, None) => true,
        }
    })
}

/// Whether a field that holds the type shares a word with the core type's name.
fn is_named_after(ty: &Type<'_>, core: &CoreType) -> bool {
    let mut words = ident::split(core.name);
    words.retain(|word| !COMMON_WORDS.contains(word));
    let words: Vec<String> = words.iter().map(|word| word.to_lowercase()).collect();
    let fields: BTreeSet<&str> = ty
        .sites
        .iter()
        .filter_map(|site| site.path.field())
        .collect();
    fields.into_iter().any(|field| {
        let field = field.to_lowercase();
        // The singular, so that `resources` and `Resource` meet, and `metadata` holds `Meta`.
        words
            .iter()
            .any(|word| field.contains(word.trim_end_matches('s')))
    })
}
