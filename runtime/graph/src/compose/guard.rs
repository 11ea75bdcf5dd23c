//! Checks on values that become no object: a nested composition's spec, and a status.

use std::sync::{Arc, Mutex};

use crdsmith_check::SchemaValidator;
use crdsmith_schema::Schema;

use crate::blueprint::Names;
use crate::blueprint::{CompiledTemplate, Variables};
use crate::graph::{Entry, lock};
use crate::tree::Tree;
use crate::{Error, GraphReport};

#[derive(Clone)]
pub(crate) struct Guard {
    label: String,
    /// The value, and the conditions under which it counts.
    pub(super) entry: Arc<Mutex<Entry>>,
    validator: SchemaValidator,
}

impl Guard {
    pub(super) fn new(label: String, value: Tree, schema: &Schema) -> Self {
        Self {
            label,
            entry: Arc::new(Mutex::new(Entry::new(value))),
            validator: SchemaValidator::new(schema),
        }
    }

    pub(super) fn hiding_values(self) -> Self {
        Self {
            validator: self.validator.hiding_values(),
            ..self
        }
    }

    /// Keeps an error until the graph is used, since nothing fails while one is put together.
    pub(super) fn failed(label: String, error: &Error) -> Self {
        Self::new(label, Tree::invalid(error.to_string()), &Schema::default())
    }

    /// Judges as much of the value as `values` lets it know.
    pub(crate) fn check(&self, values: &Variables, names: &mut dyn Names) -> Result<(), Error> {
        let entry = lock(&self.entry).clone();
        let about = |error: Error| error.about(&self.label);
        let conditions = entry
            .conditions
            .iter()
            .map(|tree| CompiledTemplate::compile(tree, names));
        let conditions = conditions.collect::<Result<Vec<_>, _>>().map_err(about)?;
        if conditions.iter().any(CompiledTemplate::is_never) {
            return Ok(());
        }
        let body = CompiledTemplate::compile(&entry.tree, names).map_err(about)?;
        let holds = |condition: &CompiledTemplate| {
            condition
                .render(values, &[])
                .is_ok_and(|known| known.value == true)
        };
        let nothing = Variables::default();
        let known = body
            .render(
                if conditions.iter().all(holds) {
                    values
                } else {
                    &nothing
                },
                &[],
            )
            .map_err(about)?;
        let unknown: Vec<_> = known.unknown.into_iter().map(|(path, _)| path).collect();
        let report = self.validator.validate_partial(&known.value, &unknown);
        GraphReport::new(vec![(self.label.clone(), report)])
            .into_result()
            .map(drop)
    }
}
