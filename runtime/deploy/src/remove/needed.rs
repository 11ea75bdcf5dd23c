//! What a retained object needs in order to keep its data, and to be deleted later.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::inventory::Record;
use crate::object::Live;
use crate::{items, operators, text};

/// For each of the `doomed` that one of the `users` needs, directly or not, that user. All are given by record.
pub(super) fn find(
    records: &[Record],
    doomed: &[(usize, Live<'_>)],
    users: Vec<(usize, Live<'_>)>,
) -> HashMap<usize, usize> {
    let lives: HashMap<usize, Live<'_>> = doomed.iter().copied().collect();
    let (mut by_node, mut by_name) = (
        HashMap::<&str, Vec<usize>>::new(),
        HashMap::<&str, Vec<usize>>::new(),
    );
    for &(index, Live { id, .. }) in doomed {
        by_node.entry(&records[index].node).or_default().push(index);
        if id.is_custom()
            || id.is("", "ConfigMap")
            || id.is("", "Secret")
            || id.is("", "ServiceAccount")
        {
            by_name.entry(&id.name).or_default().push(index);
        }
    }
    let (mut needed, mut operated_kinds) = (HashMap::new(), HashSet::new());
    let mut pending: Vec<_> = users
        .into_iter()
        .map(|(index, live)| (index, live, index))
        .collect();
    while let Some((index, live, user)) = pending.pop() {
        let mut found: Vec<usize> = records[index]
            .needs
            .iter()
            .filter_map(|node| by_node.remove(&**node))
            .flatten()
            .collect();
        if live.id.is_custom() {
            // No schema says which fields are references. A release that loses its values may well drop its claims.
            for_each_text(&live.object["spec"], &mut |name| {
                found.extend(by_name.remove(name).into_iter().flatten())
            });
        }
        if awaits_operator(live) && operated_kinds.insert((live.id.group(), &live.id.kind)) {
            found.extend(operators::of_group(doomed, live.id.group()));
            found.extend(
                doomed
                    .iter()
                    .filter(|(_, other)| defines(*other, live))
                    .map(|(index, _)| index),
            );
        }
        for next in found {
            if let Some(&live) = lives.get(&next)
                && !needed.contains_key(&next)
            {
                needed.insert(next, user);
                pending.push((next, live, user));
            }
        }
    }
    needed
}

/// Whether deleting it would hang if its operator had gone.
pub(super) fn awaits_operator(live: Live<'_>) -> bool {
    live.id.is_custom() && !items(&live.object["metadata"]["finalizers"]).is_empty()
}

/// Whether it is the definition under which kro runs an instance.
fn defines(definition: Live<'_>, instance: Live<'_>) -> bool {
    let schema = &definition.object["spec"]["schema"];
    definition.id.is("kro.run", "ResourceGraphDefinition")
        && instance.id.is(
            schema["group"].as_str().unwrap_or("kro.run"),
            text(&schema["kind"]),
        )
}

fn for_each_text(value: &Value, visit: &mut dyn FnMut(&str)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(list) => list.iter().for_each(|item| for_each_text(item, visit)),
        Value::Object(entries) => entries
            .values()
            .for_each(|value| for_each_text(value, visit)),
        _ => {}
    }
}
