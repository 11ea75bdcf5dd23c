//! Names for the fields, setters and values of one type.

use std::collections::{BTreeMap, HashSet};

use super::ident;
use crate::model::{Body, Field, Origin, Presence, Shape, Type};
use crate::record::Record;
use crate::{Error, core_types};

/// Above this many required fields, arguments are harder to read than setters.
const MAX_ARGUMENTS: usize = 3;

/// A setter or a getter of one of these names would hide a method that no program can do without.
const ALWAYS_RESERVED: [&str; 5] = ["build", "validate", "validate_with", "clone", "into"];

/// A field that joins a recorded type must not take over a call that meant a trait's method.
const RESERVED_LATER: &str = "set in_namespace with_label with_labels with_annotation with_annotations untyped is_set unwrap_or";

/// A field that a factory sets, which for a root may be one of `spec`.
pub(crate) struct Setter<'a, 'k> {
    pub(crate) path: Vec<&'k str>,
    pub(crate) field: &'a Field<'k>,
    /// What a record calls it.
    pub(crate) key: String,
}

pub(crate) fn setters<'a, 'k>(one: &'a Type<'k>, types: &'a [Type<'k>]) -> Vec<Setter<'a, 'k>> {
    let own = one.fields().map(|(name, field)| {
        // A root's field called `spec.a` is not the `a` of its `spec`.
        let mark = if one.origin == Origin::Root && name.contains('.') {
            "."
        } else {
            ""
        };
        Setter {
            path: vec![name],
            field,
            key: format!("{mark}{name}"),
        }
    });
    let of_spec = spec_of(one, types).into_iter().flat_map(Type::fields);
    own.chain(of_spec.map(|(name, field)| Setter {
        path: vec!["spec", name],
        field,
        key: format!("spec.{name}"),
    }))
    .collect()
}

/// The struct of a root's `spec`.
pub(crate) fn spec_of<'a, 'k>(one: &Type<'k>, types: &'a [Type<'k>]) -> Option<&'a Type<'k>> {
    let shape = &one
        .field("spec")
        .filter(|_| one.origin == Origin::Root)?
        .shape;
    let is_collection = shape
        .layers()
        .any(|layer| matches!(layer, Shape::List(_) | Shape::Map(_)));
    types
        .get(shape.named().filter(|_| !is_collection)?)
        .filter(|spec| spec.is_struct())
}

/// The name of a field's setter and getter.
pub(crate) fn method(member: &str) -> String {
    if ALWAYS_RESERVED.contains(&member) {
        format!("{member}_")
    } else {
        member.to_owned()
    }
}

/// Fills in everything of a type's record but its name and paths.
pub(crate) fn describe(
    one: &Type<'_>,
    types: &[Type<'_>],
    recorded: Option<&Record>,
) -> Result<Record, Error> {
    let later = RESERVED_LATER.split(' ').filter(|_| recorded.is_some());
    let fields = match &one.body {
        Body::Struct(fields) => fields,
        Body::Enum { values, .. } => {
            let wishes = values.iter().map(|value| variant_wish(value)).collect();
            return Ok(Record {
                members: assign(
                    wishes,
                    recorded.map(|record| &record.members),
                    ["Unlisted"],
                    [],
                )?,
                ..Record::default()
            });
        }
    };
    let wishes = fields
        .iter()
        .map(|(name, field)| field_wish((*name).to_owned(), name, field))
        .collect();
    let ours = ["unknown_fields"]
        .into_iter()
        .chain((one.origin == Origin::Root).then_some("metadata"));
    let members = assign(
        wishes,
        recorded.map(|record| &record.members),
        ours,
        later.clone(),
    )?;

    let setters = setters(one, types);
    let wish = |setter: &Setter<'_, '_>| {
        let mut wish = field_wish(
            setter.key.clone(),
            setter.path.last().unwrap_or(&""),
            setter.field,
        );
        wish.names.insert(
            1,
            format!(
                "{}_{}",
                if setter.path.len() > 1 {
                    "spec"
                } else {
                    "root"
                },
                wish.names[0]
            ),
        );
        wish
    };
    let root_wishes = setters
        .iter()
        .filter(|_| one.origin == Origin::Root)
        .map(wish)
        .collect();
    let names: Vec<&str> = fields.keys().copied().collect();
    let mut accepts = recorded
        .map(|record| record.accepts.clone())
        .unwrap_or_default();
    if one.origin == Origin::Inline {
        accepts.extend(
            core_types::lookalikes(&names)
                .iter()
                .map(|core| core.name.to_owned()),
        );
    }
    accepts.sort();
    accepts.dedup();
    let named = |test: fn(&Field<'_>) -> bool| {
        fields
            .iter()
            .filter(|(_, field)| test(field))
            .map(|(name, _)| (*name).to_owned())
            .collect()
    };
    Ok(Record {
        members,
        setters: assign(
            root_wishes,
            recorded.map(|record| &record.setters),
            [],
            later,
        )?,
        arguments: arguments(&setters, spec_of(one, types).is_some(), recorded),
        accepts,
        defaults: named(|field| field.default().is_some()),
        mixed: named(|field| field.is_mixed),
        ..Record::default()
    })
}

fn arguments(
    setters: &[Setter<'_, '_>],
    spec_is_spread: bool,
    recorded: Option<&Record>,
) -> Vec<String> {
    if let Some(recorded) = recorded {
        let exists = |key: &&String| setters.iter().any(|setter| setter.key == **key);
        return recorded.arguments.iter().filter(exists).cloned().collect();
    }
    let is_argument = |setter: &&Setter<'_, '_>| {
        setter.field.presence == Presence::Required && !(spec_is_spread && setter.path == ["spec"])
    };
    let mut required: Vec<String> = setters
        .iter()
        .filter(is_argument)
        .map(|setter| setter.key.clone())
        .collect();
    required.sort_by_key(|key| key != "name");
    if required.len() > MAX_ARGUMENTS {
        Vec::new()
    } else {
        required
    }
}

/// A member, and the names that would do for it.
struct Wish {
    key: String,
    chosen: Option<String>,
    /// Best first; never empty.
    names: Vec<String>,
    /// Of two with one name, the one that is spelt just so gets it.
    is_exact: bool,
}

fn field_wish(key: String, name: &str, field: &Field<'_>) -> Wish {
    let plain = ident::snake(name);
    let is_exact = key == plain;
    Wish {
        key,
        chosen: field.rename.map(str::to_owned),
        names: vec![plain.clone(), format!("{}_", plain.trim_end_matches('_'))],
        is_exact,
    }
}

fn variant_wish(value: &str) -> Wish {
    let plain = ident::variant(value);
    let case = match (
        value.contains(char::is_lowercase),
        value.contains(char::is_uppercase),
    ) {
        (true, false) => "Lower",
        (false, true) => "Upper",
        _ => "Value",
    };
    Wish {
        key: value.to_owned(),
        chosen: None,
        is_exact: plain == value,
        names: vec![plain.clone(), format!("{plain}{case}")],
    }
}

/// The user's choices go first, then the lock's, then the rest in an order that their place in the schema has no part in.
fn assign<'a>(
    mut wishes: Vec<Wish>,
    recorded: Option<&BTreeMap<String, String>>,
    ours: impl IntoIterator<Item = &'a str>,
    closed_to_newcomers: impl IntoIterator<Item = &'a str>,
) -> Result<BTreeMap<String, String>, Error> {
    let mut taken: HashSet<String> = ours.into_iter().map(str::to_owned).collect();
    let mut names = BTreeMap::new();
    for (key, name) in wishes
        .iter()
        .filter_map(|wish| Some((&wish.key, wish.chosen.as_ref()?)))
    {
        if !taken.insert(method(name)) {
            return Err(Error::new(
                format!("`{key}` cannot be renamed to `{name}`, which is taken"),
                "choose another name",
            ));
        }
        names.insert(key.clone(), name.clone());
    }
    for wish in wishes.iter().filter(|wish| wish.chosen.is_none()) {
        let kept = recorded
            .and_then(|recorded| recorded.get(&wish.key))
            .filter(|name| ident::is_plain(name) && taken.insert(method(name)));
        names.extend(kept.map(|name| (wish.key.clone(), name.clone())));
    }
    taken.extend(closed_to_newcomers.into_iter().map(str::to_owned));
    wishes.retain(|wish| !names.contains_key(&wish.key));
    wishes.sort_by(|a, b| (!a.is_exact, &a.key).cmp(&(!b.is_exact, &b.key)));
    // Everyone's first choice comes before anyone's second.
    wishes.retain(|wish| {
        !(taken.insert(method(&wish.names[0]))
            && names
                .insert(wish.key.clone(), wish.names[0].clone())
                .is_none())
    });
    for (position, wish) in wishes.into_iter().enumerate() {
        let numbered = (position + 2..)
            .map(|number| format!("{}_{number}", wish.names[0].trim_end_matches('_')));
        let name = wish
            .names
            .iter()
            .cloned()
            .chain(numbered)
            .find(|name| taken.insert(method(name)));
        names.insert(wish.key, name.unwrap_or_default());
    }
    Ok(names)
}
