//! Where secrets flow in a blueprint, as far as its expressions tell.

mod inputs;
pub use inputs::SecretInputs;

use std::collections::HashMap;

use crdsmith_cel::{Program, Reference};
use crdsmith_check::__private::slipped_keys;
use crdsmith_schema::FieldPath;

use super::{Blueprint, CompiledNode, CompiledTemplate, PartialValue, overlap, steps};
use crate::graph::Role;
use crate::{Error, GraphReport, secret};

impl CompiledNode {
    fn is_secret(&self) -> bool {
        self.api_version == "v1" && self.kind == "Secret"
    }

    /// Refuses a Secret with a key that may be a piece of a value. A plan or the server's answer would show that key.
    pub(super) fn check_secret_keys(&self, objects: &[PartialValue]) -> Result<(), Error> {
        if !self.is_secret() || !matches!(self.role, Role::Managed) {
            return Ok(());
        }
        for object in objects {
            let unknown: Vec<FieldPath> = object
                .unknown
                .iter()
                .map(|(path, _)| path.clone())
                .collect();
            GraphReport::new(vec![(
                self.label.clone(),
                slipped_keys(&object.value, &unknown),
            )])
            .into_result()?;
        }
        Ok(())
    }
}

/// For each variable, the secret places in one of its objects, and whether it is a list of those.
#[derive(Default)]
struct SecretPlaces(HashMap<String, (Vec<FieldPath>, bool)>);

impl SecretPlaces {
    fn is_reached(&self, read: &Reference) -> bool {
        self.0.get(&read.variable).is_some_and(|(places, is_list)| {
            let path = steps(read);
            places.iter().any(|place| {
                overlap(
                    place.steps(),
                    path.get(usize::from(*is_list)..).unwrap_or_default(),
                )
            })
        })
    }

    fn within(&self, body: &CompiledTemplate) -> Vec<FieldPath> {
        let is_secret = |program: &Program| {
            program
                .references()
                .iter()
                .any(|read| self.is_reached(read))
        };
        body.expressions()
            .into_iter()
            .filter(|(_, program)| is_secret(program))
            .map(|(path, _)| path)
            .collect()
    }

    fn add(&mut self, part: &CompiledNode) {
        let whole = |places: Vec<FieldPath>| {
            places
                .first()
                .map(|_| FieldPath::default())
                .into_iter()
                .collect()
        };
        for (item, list) in &part.loops {
            self.0
                .insert(item.clone(), (whole(self.within(list)), false));
        }
        let mut places = self.within(&part.template);
        places.extend(part.is_secret().then(|| FieldPath::from_iter(["data"])));
        let places = if matches!(part.role, Role::Step(_)) {
            whole(places)
        } else {
            places
        };
        self.0
            .insert(part.id.clone(), (places, !part.loops.is_empty()));
    }
}

impl Blueprint {
    /// Any process may read a status, so it cannot be made of secrets. And no server gives `stringData` back.
    pub(super) fn check_secrecy(&self) -> Result<(), Error> {
        for part in &self.parts {
            let secrets: Vec<_> = part
                .needs
                .iter()
                .map(|&it| &self.parts[it])
                .filter(|it| it.is_secret())
                .collect();
            let is_string_data = |read: Reference| {
                let is_read = |it: &&CompiledNode| {
                    it.id == read.variable
                        && steps(&read).get(usize::from(!it.loops.is_empty()))
                            == Some(&"stringData".into())
                };
                secrets.iter().any(is_read)
            };
            if !secrets.is_empty()
                && part
                    .programs()
                    .flat_map(Program::references)
                    .any(is_string_data)
            {
                let cause = "reads a Secret's `stringData`, which the server never gives back\n  help: read its `data`";
                return Err(Error::definition(cause).about(&part.label));
            }
        }
        let Some(status) = &self.status else {
            return Ok(());
        };
        let resolved = (0..self.secrets.len())
            .map(|index| (secret::variable(index), (vec![FieldPath::default()], false)));
        let mut places = SecretPlaces(resolved.collect());
        self.parts.iter().for_each(|part| places.add(part));
        match places.within(status).first() {
            Some(path) => Err(Error::definition(format!(
                "the status field {path} is made from a secret\n  help: give the name of the Secret instead"
            ))),
            None => Ok(()),
        }
    }
}
