//! Which types of one shape can share a name that is true at all their paths.

use std::collections::{BTreeMap, BTreeSet};

use super::{shapes, words};
use crate::ident;
use crate::model::{Site, Type, TypeId};

/// Fewer types than this read better apart, each named after its field, than under a made-up name.
const MANY: usize = 4;

/// A type that needs a name, and the stem of the struct that has it as a field.
pub(crate) struct Place<'a, 'k> {
    pub(crate) id: TypeId,
    pub(crate) ty: &'a Type<'k>,
    pub(crate) holder: &'a str,
}

/// Types that may become one, and a name that is true of each.
pub(crate) struct Family {
    pub(crate) stem: String,
    pub(crate) members: Vec<TypeId>,
}

/// The field's name. If that is vague, the parent's or the kind's goes before it.
pub(super) fn label(sites: &[Site<'_>]) -> Option<String> {
    if sites.iter().all(|site| site.path.steps.is_empty()) {
        return words::shared_kind(sites);
    }
    let field = words::shared_field(sites, 0)?;
    if words::says_enough(&field) {
        return Some(field);
    }
    let is_top = |site| words::shared_field(std::slice::from_ref(site), 1).is_none();
    let parent = if sites.iter().all(is_top) {
        words::shared_kind(sites)
    } else {
        words::shared_field(sites, 1).filter(|parent| parent != "Spec")
    };
    Some(words::join(&parent?, &field))
}

impl Place<'_, '_> {
    fn label(&self) -> String {
        let sites = &self.ty.sites;
        if let Some(label) = label(sites) {
            return label;
        }
        match words::shared_field(sites, 0) {
            Some(field) => words::inside(self.holder, &field),
            // Only a part of a recorded type that has split stands under unrelated fields, and only
            // a field such as `_` has no word.
            None => shapes::spelt_out(self.ty).unwrap_or_else(|| "Unnamed".to_owned()),
        }
    }

    /// A kind's `spec` and `status` are named after the kind, whatever they look like.
    fn is_section(&self) -> bool {
        words::section_name(self.ty.site()).is_some()
    }

    /// Whether a name that was given elsewhere is true here too.
    pub(crate) fn fits(&self, name: &str) -> bool {
        let label = self.label();
        let name = self.without_suffix(name);
        let core = shapes::core(self.ty);
        let by_shape = [
            core.and_then(|core| shapes::core_at(core, &label, self.holder).map(str::to_owned)),
            shapes::well_known(self.ty, &label).map(str::to_owned),
            shapes::spelt_out(self.ty),
            shapes::common(self.ty, &label),
        ];
        let last_word = ident::split(&label).pop().map(str::to_owned);
        let as_reference = last_word.as_ref().filter(|_| shapes::is_reference(self.ty));
        let by_field = [
            as_reference.map(|word| format!("{word}Ref")),
            last_word.as_ref().map(|word| format!("{word}Spec")),
            last_word,
        ];
        let mut endings = by_shape.into_iter().chain(by_field).flatten();
        endings.any(|ending| {
            let qualifier = name.strip_suffix(&ending);
            qualifier.is_some_and(|qualifier| self.is_on_every_path(qualifier))
        })
    }

    /// A name without what told it from a namesake: a number, or a member that this type has too.
    fn without_suffix<'n>(&self, name: &'n str) -> &'n str {
        if let Some((stem, member)) = name.rsplit_once("With")
            && shapes::member_words(self.ty)
                .iter()
                .any(|own| own == member)
        {
            return stem;
        }
        if self.label().ends_with(|c: char| c.is_ascii_digit()) {
            return name;
        }
        name.trim_end_matches(|c: char| c.is_ascii_digit())
    }

    fn is_on_every_path(&self, qualifier: &str) -> bool {
        let of_holder = words::lower_words(self.holder);
        let mut needed = words::lower_words(qualifier);
        needed.retain(|word| !of_holder.contains(word));
        self.ty.sites.iter().all(|site| {
            let words = words::all_words(site);
            needed.iter().all(|word| words.contains(word))
        })
    }
}

/// Sorts types of one shape into families. A Kubernetes type goes by its own name, and the others
/// by the words in which their fields end.
pub(crate) fn families(places: &[Place<'_, '_>]) -> Vec<Family> {
    let Some(ty) = places.first().map(|place| place.ty) else {
        return Vec::new();
    };
    let core = shapes::core(ty);
    let mut by_core = BTreeMap::<&str, Vec<TypeId>>::new();
    let mut by_head = BTreeMap::<Vec<String>, (Vec<String>, Vec<TypeId>)>::new();
    for (place, label) in places.iter().zip(labels(places)) {
        let core = core.and_then(|core| shapes::core_at(core, &label, place.holder));
        if let Some(core) = core.filter(|_| !place.is_section()) {
            by_core.entry(core).or_default().push(place.id);
        } else {
            let (labels, members) = by_head
                .entry(words::lower_words(&words::head(&label)))
                .or_default();
            labels.push(label);
            members.push(place.id);
        }
    }
    let mut families = Vec::new();
    for (labels, members) in by_head.into_values() {
        let mut stem = words::common_suffix(&labels).unwrap_or_default();
        // What `caSecret` and `superuserSecret` hold is no Secret.
        let is_cut = labels.iter().any(|label| *label != stem);
        if is_cut && matches!(stem.as_str(), "Secret" | "ConfigMap") && shapes::is_reference(ty) {
            stem += "Ref";
        }
        families.push(Family { stem, members });
    }
    let well_known = |stem: &str| shapes::well_known(ty, stem).map(str::to_owned);
    families = gather(families, 2, well_known);
    families = gather(families, MANY, |stem| shapes::common(ty, stem));
    families = gather(families, MANY, |stem| {
        shapes::spelt_out(ty).filter(|_| well_known(stem).is_none())
    });
    for (core, members) in by_core {
        let stem = core.to_owned();
        families.push(Family { stem, members });
    }
    families
}

/// A field that is called after a kind, and has the shape of its `spec`, is labelled as that.
fn labels(places: &[Place<'_, '_>]) -> Vec<String> {
    let mut labels: Vec<String> = places.iter().map(Place::label).collect();
    let mut specs = BTreeMap::new();
    for label in &labels {
        if let Some(kind) = label.strip_suffix("Spec") {
            specs.insert(kind.to_ascii_lowercase(), label.clone());
        }
    }
    for label in &mut labels {
        if let Some(spec) = specs.get(&label.to_ascii_lowercase()) {
            label.clone_from(spec);
        }
    }
    labels
}

/// Makes one of the families to whose stems `neutral` gives one name, if there are `least` of them.
fn gather(
    families: Vec<Family>,
    least: usize,
    neutral: impl Fn(&str) -> Option<String>,
) -> Vec<Family> {
    let mut groups = BTreeMap::<Option<String>, Vec<Family>>::new();
    for family in families {
        let name = neutral(&family.stem);
        groups.entry(name).or_default().push(family);
    }
    let mut gathered = Vec::new();
    for (name, mut group) in groups {
        match name {
            Some(stem) if group.len() >= least => {
                let members = group.into_iter().flat_map(|family| family.members);
                let members = Vec::from_iter(members.collect::<BTreeSet<_>>());
                gathered.push(Family { stem, members });
            }
            _ => gathered.append(&mut group),
        }
    }
    gathered
}
