//! Adds a source to a project, or moves one to another version.

use crate::source::parse_sources;
use crate::{Downloader, Error, Project, SourceSpec, edit};

/// What [`Project::update`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Update {
    /// The sources that have moved: the one that was named, and those that share its version.
    pub moved: Vec<String>,
    /// The project at its old versions, whose generated names the new ones should keep.
    pub before: Project,
}

impl Project {
    /// Adds a source such as [`SourceSpec::from_urls`] gives, and pins it. Of its other keys, only
    /// `save` may be set.
    pub fn add(
        &mut self,
        name: &str,
        source: SourceSpec,
        downloader: &Downloader,
    ) -> Result<(), Error> {
        let file = self.file();
        if self.sources.contains_key(name) {
            let message = format!("{} already has a source called {name}", file.display());
            let help = "use `crdsmith update`, or edit its URLs and run `crdsmith sync`";
            return Err(Error::new(message, help));
        }
        // Checked alone first, so that a bad name or URL is not blamed on the file's layout.
        let checked = source.check(name);
        checked.map_err(|error| error.in_source(&file, name))?;
        let text = edit::add_source(&self.text, name, &source).unwrap_or_default();
        self.sources.insert(name.to_owned(), source);
        if !parse_sources(&text, &file).is_ok_and(|edited| edited.sources == self.sources) {
            return Err(self.cannot_edit("add the source"));
        }
        self.set_text(text);
        self.pin(downloader)
    }

    /// Moves a source to another version, and pins that. Sources that share the version through a
    /// YAML anchor move with it.
    pub fn update(
        &mut self,
        name: &str,
        version: Option<&str>,
        downloader: &Downloader,
    ) -> Result<Update, Error> {
        self.check_updatable(name)?;
        let Some(version) = version else {
            return Err(Error::new(
                format!("{name} lists no releases"),
                "name a version",
            ));
        };
        let mut before = self.clone();
        let Some(text) = edit::set_version(&self.text, name, version) else {
            return Err(self.cannot_edit("change the version"));
        };
        self.sources = parse_sources(&text, &self.file())?.sources;
        if self.version(name) != Some(version) {
            return Err(self.cannot_edit("change the version"));
        }
        self.set_text(text);

        let mut moved: Vec<String> = before.sources.keys().cloned().collect();
        moved.retain(|other| other == name || before.version(other) != self.version(other));
        // A URL that was added for the new version need not exist in the old one.
        for (name, source) in &mut before.sources {
            if moved.contains(name)
                && let Some(pin) = before.lock.sources.get(name)
                && let Some(pinned) = source.remote().map(|remote| remote.as_pinned(pin))
            {
                *source = pinned;
            }
        }
        before.pin(downloader)?;
        self.pin_refreshing(&moved, downloader)?;
        Ok(Update { moved, before })
    }

    fn check_updatable(&self, name: &str) -> Result<(), Error> {
        let file = self.file();
        let Some(source) = self.sources.get(name) else {
            let known: Vec<&str> = self.sources.keys().map(String::as_str).collect();
            let message = format!("{} has no source called {name}", file.display());
            return Err(Error::new(message, format!("it has {}", known.join(", "))));
        };
        if source
            .remote()
            .is_some_and(|remote| remote.follows_version())
        {
            return Ok(());
        }
        let message = format!("no URL of {name} holds `{{version}}`");
        let help = format!("put that in place of the version in {}", file.display());
        Err(Error::new(message, help))
    }

    fn version(&self, name: &str) -> Option<&str> {
        self.sources.get(name)?.version.as_deref()
    }

    fn set_text(&mut self, text: String) {
        self.changes.write(self.file(), text.clone().into());
        self.text = text;
    }

    fn cannot_edit(&self, what: &str) -> Error {
        let help = format!("{what} by hand, and run `crdsmith sync`");
        Error::new("its layout cannot be edited", help).in_file(&self.file())
    }
}
