//! The kinds to generate, held so that a whole catalog fits in memory.

use std::rc::Rc;

use crdsmith_schema::{Kind, Origin, embed};

use crate::Error;
use crate::overrides::Overrides;

#[derive(Default)]
pub(crate) struct Inputs {
    pub(crate) custom: Vec<Packed>,
    pub(crate) built_in: Vec<(Kind, Rc<Settings>)>,
}

/// What applies to all kinds of one source.
#[derive(Default)]
pub(crate) struct Settings {
    /// Its name in `sources.yaml`.
    pub(crate) source: Option<String>,
    /// The source's own, and the job's.
    pub(crate) overrides: Vec<Rc<Overrides>>,
    /// The Cargo feature that its modules are behind.
    pub(crate) feature: Option<String>,
}

impl Settings {
    pub(crate) fn any(&self, test: impl Fn(&crate::options::Options) -> bool) -> bool {
        self.overrides
            .iter()
            .any(|overrides| test(&overrides.options))
    }

    /// The module that holds a group's versions, unless it is left to us.
    pub(crate) fn module(&self, group: &str) -> Option<Vec<String>> {
        self.overrides
            .iter()
            .fold(None, |found, overrides| overrides.module(group).or(found))
            .map(<[String]>::to_vec)
    }
}

/// A kind as the text that generated code embeds, a tenth of the size of its model. It is read back with its group.
pub(crate) struct Packed {
    pub(crate) group: String,
    pub(crate) text: String,
    origin: Option<Origin>,
    pub(crate) settings: Rc<Settings>,
}

impl Packed {
    pub(crate) fn new(kind: Kind, settings: Rc<Settings>) -> Self {
        let mut text = embed::encode([&kind]);
        text.shrink_to_fit();
        Self {
            text,
            group: kind.group,
            origin: kind.origin,
            settings,
        }
    }

    pub(crate) fn unpack(&self) -> Result<Vec<Kind>, Error> {
        let mut kinds = embed::decode(&self.text)?;
        kinds
            .iter_mut()
            .for_each(|kind| kind.origin.clone_from(&self.origin));
        Ok(kinds)
    }
}
