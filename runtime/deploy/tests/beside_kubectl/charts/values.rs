//! The values of a chart. Each is drawn when a template first reads it, and an edit draws one of
//! them again.

use std::cell::RefCell;
use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

/// Stands for a field that a template does not render at all.
pub(super) const OMIT: &str = "(omitted)";

#[derive(Clone)]
struct Choice {
    /// Positions among the options: one, or for a list any number.
    picked: Vec<usize>,
    options: usize,
    /// For a list, the fewest items that it may have.
    least: Option<usize>,
}

#[derive(Clone)]
pub(crate) struct Store {
    rng: Rng,
    choices: BTreeMap<String, Choice>,
    /// The values that the last rendering read.
    read: Vec<String>,
}

impl Store {
    pub(crate) fn new(rng: Rng) -> Self {
        Self {
            rng,
            choices: BTreeMap::new(),
            read: Vec::new(),
        }
    }

    pub(super) fn render(&mut self, template: impl FnOnce(&Values<'_>) -> Value) -> Value {
        self.read.clear();
        let store = RefCell::new(self);
        let mut manifest = template(&Values {
            store: &store,
            scope: String::new(),
        });
        remove_omitted(&mut manifest);
        manifest
    }

    /// Changes one value, or adds, drops or moves one item of a list.
    pub(crate) fn edit(&mut self, rng: &mut Rng) {
        // Otherwise nearly all edits would go to the many values deep inside the containers.
        let depth = |key: &&String| key.matches('/').count();
        let candidates = [(); 2].map(|()| rng.choice(&self.read).unwrap());
        let key = candidates.into_iter().min_by_key(depth).unwrap();
        let Choice {
            picked,
            options,
            least,
        } = self.choices.get_mut(key).unwrap();
        let unused: Vec<usize> = (0..*options)
            .filter(|option| !picked.contains(option))
            .collect();
        let Some(least) = least else {
            picked[0] = rng.choice(unused).unwrap();
            return;
        };
        match rng.usize(..3) {
            0 if picked.len() > *least => drop(picked.remove(rng.usize(..picked.len()))),
            1 => rng.shuffle(picked),
            _ => {
                if let Some(item) = rng.choice(unused) {
                    picked.insert(rng.usize(..=picked.len()), item);
                }
            }
        }
    }

    fn read(&mut self, key: String, options: usize, least: Option<usize>) -> Vec<usize> {
        let rng = &mut self.rng;
        let choice = self.choices.entry(key.clone()).or_insert_with(|| {
            let mut picked: Vec<usize> = (0..options).collect();
            rng.shuffle(&mut picked);
            picked.truncate(least.map_or(1, |least| rng.usize(least..=options.min(least + 2))));
            Choice {
                picked,
                options,
                least,
            }
        });
        self.read.push(key);
        choice.picked.clone()
    }
}

/// The values under one prefix.
pub(super) struct Values<'a> {
    store: &'a RefCell<&'a mut Store>,
    scope: String,
}

impl Values<'_> {
    pub(super) fn within(&self, name: &str) -> Self {
        Self {
            store: self.store,
            scope: format!("{}/{name}", self.scope),
        }
    }

    fn read(&self, key: &str, options: usize, least: Option<usize>) -> Vec<usize> {
        self.store
            .borrow_mut()
            .read(format!("{}/{key}", self.scope), options, least)
    }

    pub(super) fn index(&self, key: &str, options: usize) -> usize {
        self.read(key, options, None)[0]
    }

    /// One item of a JSON array.
    pub(super) fn pick(&self, key: &str, options: Value) -> Value {
        options[self.index(key, options.as_array().unwrap().len())].clone()
    }

    /// One item of a JSON array, a null, or nothing.
    pub(super) fn optional(&self, key: &str, mut options: Value) -> Value {
        options
            .as_array_mut()
            .unwrap()
            .extend([Value::Null, OMIT.into(), OMIT.into()]);
        self.pick(key, options)
    }

    /// A block that the chart may render empty, or not at all.
    pub(super) fn block(&self, key: &str, template: impl FnOnce(&Self) -> Value) -> Value {
        match self.index(key, 6) {
            0 => Value::Null,
            1 | 2 => OMIT.into(),
            _ => template(&self.within(key)),
        }
    }

    /// At least `least` of these names, in some order.
    pub(super) fn names<'n>(&self, key: &str, least: usize, names: &[&'n str]) -> Vec<&'n str> {
        self.read(key, names.len(), Some(least))
            .into_iter()
            .map(|index| names[index])
            .collect()
    }

    pub(super) fn list(
        &self,
        key: &str,
        least: usize,
        names: &[&str],
        item: impl Fn(&Self, &str) -> Value,
    ) -> Value {
        let items = self
            .names(key, least, names)
            .into_iter()
            .map(|name| item(&self.within(key).within(name), name));
        self.or_blank(key, items.collect())
    }

    /// A map from some of these names to one of the options each.
    pub(super) fn map(&self, key: &str, names: &[&str], options: Value) -> Value {
        let entry = |name| (name, self.within(key).pick(name, options.clone()));
        self.or_blank(
            key,
            self.names(key, 0, names).into_iter().map(entry).collect(),
        )
    }

    /// Templates render a collection with nothing in it in three ways.
    pub(super) fn or_blank(&self, key: &str, collection: Value) -> Value {
        if collection == json!([]) || collection == json!({}) {
            return self.optional(&format!("{key}/blank"), json!([collection]));
        }
        collection
    }
}

fn remove_omitted(value: &mut Value) {
    match value {
        Value::Object(entries) => {
            entries.retain(|_, value| value != OMIT);
            entries.values_mut().for_each(remove_omitted);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_omitted),
        _ => {}
    }
}
