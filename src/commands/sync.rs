//! `crdsmith sync`.

use crdsmith_codegen::__cli::{Changes, Project};

use crate::kinds::Bundled;
use crate::sources::{DEFAULT_FOLDER, Downloader, ProjectArgs, pin_all};
use crate::{Answer, output};

/// Download what sources.yaml lists and the bundled CRDs, and check them against their pins
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    project: ProjectArgs,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Answer> {
        let downloader = Downloader::new();
        let fetch_bundled = || {
            Bundled::pins()?
                .iter()
                .try_for_each(|file| downloader.fetch(file).map(drop))
        };
        if self.project.folder.as_os_str() == DEFAULT_FOLDER
            && Project::at(&self.project.folder)?.is_none()
        {
            fetch_bundled()?;
            output::note(
                "The bundled CRDs are cached, so `crdsmith validate` has all their rules.",
            );
            return Ok(Answer::Yes);
        }
        let (mut project, mut changes) = (self.project.open()?, Changes::default());
        pin_all(&mut project, &[], &downloader, &mut changes)?;
        // A build script reads the names in the lock, and cannot write them.
        for warning in project.record_names()? {
            output::note(format_args!(
                "warning: {}",
                crdsmith_schema::printable(&warning)
            ));
        }
        project.write_lock(&mut changes)?;
        changes.commit()?;
        output::note(format_args!("{} is in sync.", project.folder.display()));
        // A project's own mirror need not hold these.
        if let Err(error) = fetch_bundled() {
            output::note(format_args!(
                "warning: `crdsmith validate` will lack rules of the bundled kinds: {error:#}"
            ));
        }
        Ok(Answer::Yes)
    }
}
