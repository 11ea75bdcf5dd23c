//! Chooses which seed to change, and which of its fields.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use serde_json::Value;

use crate::case::Case;
use crate::edits::Editor;
use crate::go_types::{GoTypes, Place};
use crate::{clipped, is_wanted};

/// Each kind has rules of its own for some of these. The repeated ones get more turns.
const METADATA: [&str; 11] = [
    "name",
    "name",
    "name",
    "name",
    "generateName",
    "namespace",
    "labels",
    "annotations",
    "annotations",
    "finalizers",
    "ownerReferences",
];

/// These say which stored object an update is for.
const IDENTITY: [&str; 4] = ["name", "namespace", "uid", "resourceVersion"];

/// A struct within a seed. The numbers are hashes, for [`draw`].
struct Site<'a> {
    seed: &'a Value,
    value: &'a Value,
    place: Place,
    is_wanted: bool,
    kind: u64,
    holder: u64,
    own: u64,
}

pub(crate) struct Mutator<'a> {
    types: &'a GoTypes,
    /// Whether the seeds are stored objects, which the cases update.
    updates: bool,
    /// By Go type.
    sites: BTreeMap<String, Vec<Site<'a>>>,
    /// The wanted seeds, with the hashes of their kinds and names.
    seeds: Vec<(&'a Value, [u64; 2])>,
    /// The types and fields that the wanted seeds have room for, with their hashes.
    fields: Vec<(&'a str, &'a str, u64)>,
}

impl<'a> Mutator<'a> {
    pub(crate) fn new(types: &'a GoTypes, all: &'a [Value], updates: bool) -> Self {
        let (mut sites, mut seeds) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for seed in all {
            let is_wanted = is_wanted(seed["kind"].as_str().unwrap());
            let kind = hash(types.of(seed));
            let name = hash((kind, &seed["metadata"]["name"]));
            if is_wanted {
                seeds.push((seed, [kind, name]));
            }
            for place in types.places(seed) {
                sites.entry(place.go_type.clone()).or_default().push(Site {
                    seed,
                    value: seed.pointer(&place.pointer).unwrap(),
                    is_wanted,
                    kind,
                    holder: hash(&place.holder),
                    own: hash((name, &place.pointer)),
                    place,
                });
            }
        }
        let mut fields = Vec::new();
        for (go_type, field) in types.reachable_fields(all) {
            let mut its_sites = sites.get(go_type).into_iter().flatten();
            if its_sites.any(|site| site.is_wanted) {
                fields.push((go_type, field, hash((go_type, field))));
            }
        }
        Self {
            types,
            updates,
            sites,
            seeds,
            fields,
        }
    }

    /// A case that has no verdict yet. It depends on nothing but the seeds and the two numbers.
    pub(crate) fn case(&self, run: u64, number: usize) -> Case {
        let rng = &mut Rng::with_seed(hash((run, number, self.updates)));
        let mut case = loop {
            if let Some(case) = self.attempt(rng) {
                break case;
            }
        };
        let kind = case.object["kind"].as_str().unwrap();
        let verb = if self.updates { "update" } else { "create" };
        case.id = format!("{kind}/{verb}-{run}-{number}");
        case
    }

    fn attempt(&self, rng: &mut Rng) -> Option<Case> {
        // Most types are parts of a Pod, so an even choice among fields alone would starve the
        // small kinds. Rules for updates belong to kinds more than to fields.
        let by_field = if self.updates { 30 } else { 60 };
        let (seed, pointer, go_type, field) = if rng.u8(..100) < by_field {
            let &(go_type, field, _) = draw(rng, &self.fields, |it| [it.2])?;
            let site = self.site_for(rng, go_type, field)?;
            let pointer = site.place.pointer.clone();
            (site.seed, pointer, go_type.to_owned(), field)
        } else {
            let &(seed, _) = draw(rng, &self.seeds, |it| it.1)?;
            let (place, field) = self.field_in(rng, seed, "")?;
            (seed, place.pointer, place.go_type, field)
        };
        let mut case = Case {
            object: seed.clone(),
            old: self.updates.then(|| seed.clone()),
            ..Case::default()
        };
        self.edit(rng, &mut case, &pointer, &go_type, field)?;

        // Fields that must agree are mostly neighbours.
        let parent = pointer.rsplit_once('/').map_or("", |(parent, _)| parent);
        while case.edited.len() < 3 && rng.u8(..5) == 0 {
            let within = rng.choice([&pointer, &pointer, parent, ""])?;
            if let Some((place, field)) = self.field_in(rng, &case.object, within) {
                self.edit(rng, &mut case, &place.pointer, &place.go_type, field);
            }
        }
        case.edit = changes("", Some(seed), Some(&case.object)).join("; ");
        (!case.edit.is_empty()).then_some(case)
    }

    /// Each field that can hold the type gets an even share, and within that each kind.
    fn site_for(&self, rng: &mut Rng, go_type: &str, field: &str) -> Option<&Site<'a>> {
        let must_be_set = rng.u8(..3) > 0;
        let sites = self.sites[go_type].iter().filter(|site| site.is_wanted);
        let sites = sites.filter(|site| !must_be_set || site.value.get(field).is_some());
        draw(rng, sites, |site| [site.holder, site.kind, site.own])
    }

    /// Some field of a struct at or below the pointer `within`.
    fn field_in(&self, rng: &mut Rng, object: &Value, within: &str) -> Option<(Place, &'a str)> {
        let mut places = self.types.places(object);
        if within.is_empty() && rng.u8(..6) == 0 {
            let metadata = places.into_iter().find(|it| it.pointer == "/metadata")?;
            return Some((metadata, rng.choice(METADATA)?));
        }
        places.retain(|it| it.pointer.starts_with(within) && !it.pointer.starts_with("/metadata"));
        let must_be_set = rng.u8(..3) > 0;
        let mut choices = Vec::new();
        for (index, place) in places.iter().enumerate() {
            let value = object.pointer(&place.pointer)?;
            for field in self.types.fields(&place.go_type).keys() {
                let is_whole = place.pointer.is_empty() && field == "metadata";
                if !is_whole && (!must_be_set || value.get(field).is_some()) {
                    let own = hash((&place.pointer, field));
                    // The fields of a kind's own spec, which are few, get half of the turns.
                    let is_deep = place.pointer.contains("emplate/spec");
                    choices.push((index, field, [hash(is_deep), own]));
                }
            }
        }
        let (index, field, _) = draw(rng, choices, |it| it.2)?;
        Some((places.swap_remove(index), field))
    }

    fn edit(
        &self,
        rng: &mut Rng,
        case: &mut Case,
        pointer: &str,
        go_type: &str,
        field: &str,
    ) -> Option<()> {
        let before = case.object.clone();
        let borrow = |rng: &mut Rng, go_type: &str, field: &str, is_near: bool| {
            let kind = hash(self.types.of(&before));
            let sites = self.sites.get(go_type)?.iter();
            let sites = sites.filter(|site| !is_near || site.kind == kind);
            let sites = sites.filter(|site| site.value.get(field).is_some());
            Some(draw(rng, sites, |site| [site.own])?.value[field].clone())
        };
        let mut editor = Editor {
            rng,
            types: self.types,
            object: &before,
            borrow: &borrow,
            go_type,
            field,
        };
        let fields = case.object.pointer_mut(pointer)?.as_object_mut()?;
        editor.edit(fields);

        // A dry run, unlike a real create, accepts a `resourceVersion`.
        let fixed = if self.updates {
            &IDENTITY[..]
        } else {
            &["resourceVersion"]
        };
        let is_same = |field: &&str| case.object["metadata"][field] == before["metadata"][field];
        if case.object == before || !fixed.iter().all(is_same) {
            case.object = before;
            return None;
        }
        case.edited.push(format!("{go_type}.{field}"));
        Some(())
    }
}

/// Says what differs, as far down as the two values can be paired.
fn changes(pointer: &str, before: Option<&Value>, after: Option<&Value>) -> Vec<String> {
    let brief = |value: &Value| match value.as_str() {
        Some(text) if text.len() > 40 => format!("{:?} ({} bytes)", clipped(text, 40), text.len()),
        _ => clipped(&value.to_string(), 200),
    };
    match (before, after) {
        _ if before == after => Vec::new(),
        (Some(Value::Object(old)), Some(Value::Object(new))) if !new.is_empty() => {
            let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
            let inner = |key: &String| {
                let pointer = format!("{pointer}/{}", clipped(key, 80));
                changes(&pointer, old.get(key), new.get(key))
            };
            keys.into_iter().flat_map(inner).collect()
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) if old.len() == new.len() => {
            let inner = |at| changes(&format!("{pointer}/{at}"), old.get(at), new.get(at));
            (0..old.len()).flat_map(inner).collect()
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) if new.starts_with(old) => {
            let last = brief(&new[new.len() - 1]);
            vec![format!("{pointer} grown to {}, the last {last}", new.len())]
        }
        (_, Some(value)) => vec![format!("{pointer} = {}", brief(value))],
        (_, None) => vec![format!("{pointer} removed")],
    }
}

/// An even choice among the first hashes of the items, then among the second, and so on.
///
/// Unlike a random index, it gives the same item when others come or go. So servers of different
/// releases, which have different fields, still get nearly the same cases.
fn draw<T, const N: usize>(
    rng: &mut Rng,
    items: impl IntoIterator<Item = T>,
    hashes: impl Fn(&T) -> [u64; N],
) -> Option<T> {
    let salt = rng.u64(..);
    let rank = |hash: u64| (hash ^ salt).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    items.into_iter().min_by_key(|item| hashes(item).map(rank))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
