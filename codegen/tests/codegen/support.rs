//! Generating a workspace's project.

use std::path::{Path, PathBuf};

use crdsmith_codegen::{Config, Error, Generated, Runtime, generate_project, inherit_names};
use crdsmith_schema::Source;
use crdsmith_sources::Changes;

pub(crate) use crate::sources::*;

pub(crate) fn fixture(name: &str) -> PathBuf {
    Path::new("tests/fixtures").join(name)
}

/// Generates from the text of a CRD.
pub(crate) fn generate(crd: impl ToString) -> Generated {
    let kinds = Source::new("crd", crd.to_string()).unwrap().kinds();
    Config::new().kinds(kinds.unwrap()).generate().unwrap()
}

pub(crate) fn write_to(folder: &Path, generated: &mut Generated) -> Result<(), Error> {
    let mut changes = Changes::default();
    generated.stage(folder, &mut changes)?;
    changes.commit()
}

/// A change that `update` reports.
#[derive(Debug)]
pub(crate) struct Reported {
    /// As `version/Kind.field`.
    pub(crate) path: String,
    pub(crate) change: &'static str,
    pub(crate) breaks_code: bool,
    pub(crate) is_breaking: bool,
}

impl Workspace {
    /// What a build script would generate.
    pub(crate) fn modules(&self) -> Generated {
        let config = Config::new().input(self.path("crd-sources"));
        config.generate().unwrap()
    }

    /// Writes the crates and the lock.
    pub(crate) fn generate(&self) -> Result<Vec<Generated>, Error> {
        self.change(|project| generate_project(project, &Runtime::Registry))
    }

    /// Moves the source `lamps` to a version, and generates.
    pub(crate) fn upgrade(&self, version: &str) -> Vec<Reported> {
        let mut project = self.open().unwrap();
        let update = project
            .update("lamps", Some(version), &self.downloader())
            .unwrap();
        let [old, new] = [&update.before, &project].map(|side| side.kinds("lamps").unwrap());
        inherit_names(&mut project, update.before);
        let outputs = generate_project(&mut project, &Runtime::Registry).unwrap();
        project.changes.commit().unwrap();

        let path = |version: &str, kind: &str, field: &str| {
            let path = format!("{version}/{kind}.{field}");
            path.trim_end_matches('.').to_owned()
        };
        let changes = crdsmith_schema::diff(&old, &new);
        let of_schemas = changes.iter().map(|change| Reported {
            path: path(&change.version, &change.kind, &change.path),
            change: change.change,
            breaks_code: change.breaks_code,
            is_breaking: change.is_breaking(),
        });
        let of_code = outputs[0].breaking_changes.iter().map(|change| Reported {
            path: path(&change.version, &change.kind, &change.path),
            change: change.change,
            breaks_code: true,
            is_breaking: true,
        });
        of_schemas.chain(of_code).collect()
    }
}
