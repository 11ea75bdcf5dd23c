//! Names for the fields, setters and values of one type.

use std::collections::{BTreeMap, HashSet};

use crdsmith_sources::TypeRecord;

use crate::model::{Body, Field, Origin, Presence, Shape, Type};
use crate::{Error, core_types, ident};

/// Above this many required fields, arguments are harder to read than setters.
const MAX_ARGUMENTS: usize = 3;

/// A setter or a getter of one of these names would hide a method that no program can do without.
const ALWAYS_RESERVED: [&str; 5] = ["build", "validate", "validate_with", "clone", "into"];

/// A field that joins a recorded type must not take over a call that meant a trait's method.
const RESERVED_LATER: &[&str] = &[
    "set",
    "in_namespace",
    "with_label",
    "with_labels",
    "with_annotation",
    "with_annotations",
    "untyped",
    "is_set",
    "unwrap_or",
];

/// A field that a factory sets, which for a root may be one of `spec`.
pub(crate) struct Setter<'a, 'k> {
    pub(crate) path: Vec<&'k str>,
    pub(crate) field: &'a Field<'k>,
    /// What a record calls it.
    pub(crate) key: String,
    /// The field is required, and is not a `spec` whose own fields have setters.
    pub(crate) is_required: bool,
}

pub(crate) fn setters<'a, 'k>(ty: &'a Type<'k>, types: &'a [Type<'k>]) -> Vec<Setter<'a, 'k>> {
    let spec = spec_of(ty, types);
    let mut setters = Vec::new();
    for (name, field) in ty.fields() {
        // A root's field called `spec.a` is not the `a` of its `spec`.
        let is_ambiguous = ty.origin == Origin::Root && name.contains('.');
        let is_spread = name == "spec" && spec.is_some();
        setters.push(Setter {
            path: vec![name],
            field,
            key: format!("{}{name}", if is_ambiguous { "." } else { "" }),
            is_required: field.presence == Presence::Required && !is_spread,
        });
    }
    for (name, field) in spec.into_iter().flat_map(Type::fields) {
        setters.push(Setter {
            path: vec!["spec", name],
            field,
            key: format!("spec.{name}"),
            is_required: field.presence == Presence::Required,
        });
    }
    setters
}

/// The struct of a root's `spec`.
pub(crate) fn spec_of<'a, 'k>(ty: &Type<'k>, types: &'a [Type<'k>]) -> Option<&'a Type<'k>> {
    let shape = &ty.field("spec")?.shape;
    let is_collection = |layer| matches!(layer, &Shape::List(_) | &Shape::Map(_));
    if ty.origin != Origin::Root || shape.layers().any(is_collection) {
        return None;
    }
    types.get(shape.named()?).filter(|spec| spec.is_struct())
}

/// The name of a field's setter and getter.
pub(crate) fn method(member: &str) -> String {
    if ALWAYS_RESERVED.contains(&member) {
        format!("{member}_")
    } else {
        member.to_owned()
    }
}

/// The name of the setter that appends to a list, unless a field has taken it.
pub(crate) fn appender(setter: &str) -> String {
    format!("add_{}", setter.trim_end_matches('_'))
}

/// Fills in everything of a type's record but its name and paths.
pub(crate) fn describe(
    ty: &Type<'_>,
    types: &[Type<'_>],
    recorded: Option<&TypeRecord>,
) -> Result<TypeRecord, Error> {
    let mut record = TypeRecord::default();
    let old_members = recorded.map(|old| &old.members);
    if let Body::Enum { values, .. } = &ty.body {
        let variants = values.iter().map(|value| Member::variant(value)).collect();
        record.members = assign(variants, old_members, &["Unlisted"], &[])?;
        return Ok(record);
    }

    let mut fields = Vec::new();
    for (name, field) in ty.fields() {
        fields.push(Member::field(name, name, field));
        if field.default().is_some() {
            record.defaults.push(name.to_owned());
        }
        if field.is_mixed {
            record.mixed.push(name.to_owned());
        }
    }
    let reserved: &[&str] = match ty.origin {
        Origin::Root => &["unknown_fields", "metadata"],
        _ => &["unknown_fields"],
    };
    let reserved_later = if recorded.is_some() {
        RESERVED_LATER
    } else {
        &[]
    };
    record.members = assign(fields, old_members, reserved, reserved_later)?;

    let setters = setters(ty, types);
    record.arguments = arguments(&setters, recorded);
    record.accepts = recorded.map(|old| old.accepts.clone()).unwrap_or_default();
    if ty.origin == Origin::Root {
        let members = setters.iter().map(Member::root_setter).collect();
        record.setters = assign(
            members,
            recorded.map(|old| &old.setters),
            &[],
            reserved_later,
        )?;
    } else if ty.origin == Origin::Inline {
        let names: Vec<&str> = ty.fields().map(|(name, _)| name).collect();
        let lookalikes = core_types::lookalikes(&names);
        record.accepts.extend(lookalikes.map(str::to_owned));
    }
    record.accepts.sort();
    record.accepts.dedup();
    Ok(record)
}

fn arguments(setters: &[Setter<'_, '_>], recorded: Option<&TypeRecord>) -> Vec<String> {
    if let Some(recorded) = recorded {
        let exists = |key: &&String| setters.iter().any(|setter| setter.key == **key);
        return recorded.arguments.iter().filter(exists).cloned().collect();
    }
    let required = setters.iter().filter(|setter| setter.is_required);
    let mut keys: Vec<String> = required.map(|setter| setter.key.clone()).collect();
    if keys.len() > MAX_ARGUMENTS {
        return Vec::new();
    }
    if let Some(name) = keys.iter().position(|key| key == "name") {
        keys[..=name].rotate_right(1);
    }
    keys
}

/// A field, a setter or a variant that needs a name.
struct Member {
    key: String,
    /// The name that the user chose.
    rename: Option<String>,
    /// Best first; never empty.
    candidates: Vec<String>,
    is_list: bool,
}

impl Member {
    fn field(key: &str, name: &str, field: &Field<'_>) -> Self {
        let plain = ident::snake(name);
        let escaped = format!("{}_", plain.trim_end_matches('_'));
        Self {
            key: key.to_owned(),
            rename: field.rename.map(str::to_owned),
            candidates: vec![plain, escaped],
            is_list: field.shape.item().is_some(),
        }
    }

    fn root_setter(setter: &Setter<'_, '_>) -> Self {
        let name = setter.path[setter.path.len() - 1];
        let prefix = if setter.path.len() > 1 {
            "spec"
        } else {
            "root"
        };
        let mut member = Self::field(&setter.key, name, setter.field);
        let qualified = format!("{prefix}_{}", member.candidates[0]);
        member.candidates.insert(1, qualified);
        member
    }

    fn variant(value: &str) -> Self {
        let plain = ident::variant(value);
        let has_lower = value.contains(char::is_lowercase);
        let case = match (has_lower, value.contains(char::is_uppercase)) {
            (true, false) => "Lower",
            (false, true) => "Upper",
            _ => "Value",
        };
        Self {
            key: value.to_owned(),
            rename: None,
            candidates: vec![plain.clone(), plain + case],
            is_list: false,
        }
    }

    /// Of two with one candidate, the one that is spelt just so gets it.
    fn rank(&self) -> (bool, &str) {
        (self.key != self.candidates[0], &self.key)
    }
}

/// The user's names go first, then the lock's, then the rest in an order that does not depend on
/// the schema's. Only the rest must keep clear of `reserved_later`.
fn assign(
    mut members: Vec<Member>,
    recorded: Option<&BTreeMap<String, String>>,
    reserved: &[&str],
    reserved_later: &[&str],
) -> Result<BTreeMap<String, String>, Error> {
    let mut taken: HashSet<String> = reserved.iter().map(ToString::to_string).collect();
    let mut names = BTreeMap::new();
    for Member { key, rename, .. } in &members {
        let Some(name) = rename else { continue };
        if !taken.insert(method(name)) {
            let message = format!("`{key}` cannot be renamed to `{name}`, which is taken");
            return Err(Error::new(message, "choose another name"));
        }
        names.insert(key.clone(), name.clone());
    }
    for member in &members {
        if member.rename.is_none()
            && let Some(name) = recorded.and_then(|recorded| recorded.get(&member.key))
            && ident::is_plain(name)
            && taken.insert(method(name))
        {
            names.insert(member.key.clone(), name.clone());
        }
    }
    taken.extend(reserved_later.iter().map(ToString::to_string));
    // Nor may a newcomer take over a call that appends to a recorded list.
    for member in members.iter().filter(|member| member.is_list) {
        if recorded.is_some_and(|recorded| recorded.contains_key(&member.key))
            && let Some(name) = names.get(&member.key)
        {
            let mut name = appender(name);
            while !taken.insert(name.clone()) {
                name.push('_');
            }
        }
    }
    members.retain(|member| !names.contains_key(&member.key));
    members.sort_by(|a, b| a.rank().cmp(&b.rank()));
    // Every first candidate comes before any second one.
    let mut clashing = Vec::new();
    for mut member in members {
        if taken.insert(method(&member.candidates[0])) {
            names.insert(member.key, member.candidates.swap_remove(0));
        } else {
            clashing.push(member);
        }
    }
    for (position, member) in clashing.into_iter().enumerate() {
        let stem = member.candidates[0].trim_end_matches('_');
        let numbered = (position + 2..).map(|number| format!("{stem}_{number}"));
        let mut candidates = member.candidates.iter().cloned().chain(numbered);
        let name = candidates.find(|name| taken.insert(method(name)));
        names.insert(member.key, name.unwrap_or_default());
    }
    Ok(names)
}
