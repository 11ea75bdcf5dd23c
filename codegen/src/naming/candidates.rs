//! The names that a person might give a type, shortest first. Each is true at all its paths.

use super::{families, shapes, words};
use crate::ident;
use crate::model::{Origin, Presence, Type};

/// A name takes in no more parents than this.
const MAX_PARENTS: usize = 3;

/// A longer word, such as `RequiredDuringSchedulingIgnoredDuringExecution`, is left out if it can be.
const MAX_WORD: usize = 40;

pub(super) fn candidates(ty: &Type<'_>) -> Vec<String> {
    let path = &ty.site().path;
    let head = ident::kind(path.head);
    match ty.origin {
        Origin::Root => vec![head],
        Origin::Definition => {
            let qualified = ident::type_name(ident::camel_word(path.group) + &head);
            let is_kind = ty.field("apiVersion").is_some() && ty.field("metadata").is_some();
            let prefix = if is_kind { "Embedded" } else { "" };
            vec![format!("{prefix}{head}"), qualified]
        }
        Origin::Inline => inline_candidates(ty),
    }
}

/// The stem and the field's name, then that with more and more of its parents, each also after the
/// kind.
fn inline_candidates(ty: &Type<'_>) -> Vec<String> {
    let sites = &ty.sites;
    let kind = words::shared_kind(sites);
    let label = families::label(sites).filter(|label| words::says_enough(label));
    let field = words::shared_field(sites, 0);
    // The label of a vague field holds the nearest parent already.
    let level = if label.is_some() && label != field {
        2
    } else {
        1
    };
    let label = label.filter(|label| label.len() <= MAX_WORD);
    let mut name = label.unwrap_or_else(|| ty.stem.clone());
    let mut names = vec![ty.stem.clone(), name.clone()];
    let own = name.clone();
    let is_plural = |parent: &String| *parent != own && ident::singular(parent) == own;
    let parents = words::shared_parents(sites, level);
    let parents = parents.filter(|parent| parent.len() <= MAX_WORD && !is_plural(parent));
    for parent in parents.take(MAX_PARENTS + 1 - level) {
        let is_nested = parent == name;
        let longer = words::join(if is_nested { "Nested" } else { &parent }, &name);
        names.push(longer.clone());
        names.extend(kind.iter().map(|kind| words::join(kind, &name)));
        name = longer;
    }
    names.extend(kind.iter().map(|kind| words::join(kind, &name)));

    let mut distinct = Vec::new();
    for name in names {
        let name = spelt_as_kind(ident::type_name(name), ty);
        if !distinct.contains(&name) {
            distinct.push(name);
        }
    }
    distinct
}

/// `SSHKeySpec` for `SshKeySpec`, if the type is that kind's `spec`.
fn spelt_as_kind(name: String, ty: &Type<'_>) -> String {
    let mut aliases = ty.sites.iter().filter_map(words::section_name);
    let alias = aliases.find(|alias| alias.eq_ignore_ascii_case(&name));
    alias.unwrap_or(name)
}

/// For a type whose paths give it no free name. `holder` is the name of the only struct that holds
/// it, and `rival` is the type that has the name `wanted`.
pub(super) fn last_resorts(
    ty: &Type<'_>,
    holder: Option<&str>,
    wanted: &str,
    rival: &Type<'_>,
) -> Vec<String> {
    let mut names = Vec::new();
    if rival.origin == Origin::Root && shapes::is_reference(ty) {
        names.extend(["Ref", "Reference"].map(|ending| format!("{wanted}{ending}")));
    }
    if let Some((holder, field)) = holder.zip(words::shared_field(&ty.sites, 0)) {
        names.push(words::inside(holder, &field));
    }
    let theirs = shapes::member_words(rival);
    let mut differences = shapes::member_words(ty);
    differences.retain(|member| !theirs.contains(member));
    differences.sort_by_key(String::len);
    for (name, field) in ty.fields() {
        let is_required = field.presence == Presence::Required;
        let other = rival.field(name).map(|other| other.presence);
        if other.is_some_and(|other| (other == Presence::Required) != is_required) {
            let presence = if is_required { "Required" } else { "Optional" };
            differences.push(format!("{presence}{}", ident::camel_word(name)));
        }
    }
    names.extend(differences.iter().map(|word| format!("{wanted}With{word}")));
    names.into_iter().map(ident::type_name).collect()
}
