//! What a path stands for when it is deployed.
//!
//! Whatever is missing from a deployment gets pruned, so this refuses what validation only reports.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crdsmith_schema::{Document, Error, FieldPath, Input, Objects, Source};

use crate::account::Reason;
use crate::built::Problem;
use crate::kustomize::{self, Kustomization, Library, Plan, complaint};
use crate::listing::{Listing, real};
use crate::program::Failure;
use crate::recognise::{Content, is_object};
use crate::settings::Settings;
use crate::sops;
use crate::survey::{Member, Survey};

/// The objects of a file, a folder or a kustomization.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Deployable {
    /// What to deploy.
    pub objects: Objects,
    /// The files in a folder that hold no object.
    pub passed_over: Vec<PathBuf>,
    /// The objects in the files that git ignores. They are not deployed.
    pub ignored: Vec<Document>,
}

impl Deployable {
    /// Reads a file, a folder or `-`. A kustomization is built, and stands for its whole folder.
    ///
    /// # Errors
    /// [`Problem::Unchecked`] if something cannot be read or run, and [`Problem::Broken`] if the
    /// input is refused.
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let (paths, settings) = ([path.to_owned()], Settings::default());
        let listing = Listing::new(&paths, &settings);
        if let Some(error) = listing.errors.first() {
            return Err(Problem::Unchecked(error.clone()));
        }
        let library = Library::new(&listing);
        let survey = Survey::new(&library);
        let folder = real(path);
        let mut deployable = Self::default();
        let mut sources = Vec::new();
        let own = match listing.has_folders() {
            true => library.kustomization(&folder),
            false => survey.kustomizations.values().next().cloned(),
        };
        if let Some(own) = own {
            sources.push(build(&library, &own)?);
        } else if !listing.has_folders() {
            sources.push(Source::read(path).map_err(Problem::Unchecked)?);
        } else {
            refuse_charts(&listing, &survey)?;
            for member in survey.members(&folder) {
                sources.extend(deployable.read_member(&library, &survey, &member)?);
            }
            deployable.ignored = ignored_objects(&listing);
        }
        let name = match sources.as_slice() {
            [source] if !listing.has_folders() => source.name().to_owned(),
            _ => path.display().to_string(),
        };
        deployable.objects = Input::new(name, sources)
            .objects()
            .map_err(Problem::Broken)?;
        for document in &deployable.objects.documents {
            refuse_ciphertext(document)?;
        }
        Ok(deployable)
    }

    fn read_member(
        &mut self,
        library: &Library<'_>,
        survey: &Survey,
        member: &Member<'_>,
    ) -> Result<Option<Source>, Problem> {
        match *member {
            Member::Kustomization(base) if survey.included.contains(&base.folder) => Ok(None),
            Member::Kustomization(root) => build(library, root).map(Some),
            Member::File(path, _) if survey.used.contains(path) => Ok(None),
            Member::File(path, Content::Other) if !may_be_garbled(library, path) => {
                self.passed_over.push(library.listing.name(path));
                Ok(None)
            }
            Member::File(path, _) => {
                let source = Source::read(&library.listing.name(path));
                source.map(Some).map_err(Problem::Unchecked)
            }
        }
    }
}

/// What is left of a manifest that was cut short must not pass for the settings of some tool.
fn may_be_garbled(library: &Library<'_>, path: &Path) -> bool {
    let written = library.file(path);
    let mut values = written.documents.iter().map(|built| &built.document.value);
    written.error.is_some()
        || values.any(|it| it.is_string() || (it["apiVersion"].is_string() && it["kind"].is_null()))
}

fn refuse_charts(listing: &Listing<'_>, survey: &Survey) -> Result<(), Problem> {
    let is_in_kustomization = |chart: &Path| {
        let mut around = chart.ancestors();
        around.any(|folder| survey.kustomizations.contains_key(folder))
    };
    let Some(chart) = survey.charts.iter().find(|it| !is_in_kustomization(it)) else {
        return Ok(());
    };
    let error = Error::new("is a chart, whose release name and values are not known here");
    let error = error.with_remedy("give the output of `helm template` in its place");
    let name = listing.name(chart).display().to_string();
    Err(Problem::Broken(error.in_file(name, None)))
}

fn refuse_ciphertext(document: &Document) -> Result<(), Problem> {
    let object = &document.value;
    let path = match sops::encrypted_files(object).next() {
        _ if sops::is_encrypted(object) => FieldPath::from_iter(["sops"]),
        Some(key) => FieldPath::from_iter(["data", key]),
        None => return Ok(()),
    };
    let error = Error::new("this is encrypted with SOPS, and would be deployed as ciphertext");
    let error = error.with_remedy("give the output of `sops decrypt` in its place");
    Err(Problem::Broken(document.place(error.with_path(path))))
}

/// What is deployed comes from the user's own files, just as kustomize builds them by hand.
fn build(library: &Library<'_>, root: &Arc<Kustomization>) -> Result<Source, Problem> {
    let plan = Plan::new(library, root.clone());
    let folder = library.listing.name(&root.folder).display().to_string();
    if let Some(error) = plan.errors().next() {
        return Err(Problem::Broken(error.clone()));
    }
    match plan
        .steps
        .iter()
        .find_map(|planned| planned.problem.clone())
    {
        Some(Problem::Unchecked(error)) => {
            let refusal =
                Error::new("this is remote or needs a plugin, so it cannot be built offline")
                    .with_remedy("build it yourself, and give the output in its place")
                    .in_file(error.file().unwrap_or(&folder), error.position().cloned());
            return Err(Problem::Broken(refusal));
        }
        Some(problem) => return Err(problem),
        None => {}
    }
    match kustomize::build_in_place(&root.folder) {
        Ok(output) => {
            Source::new(format!("kustomize build {folder}"), output).map_err(Problem::Broken)
        }
        Err(Failure::Refused(said)) => {
            let placed = kustomize::build(library, root.clone()).problems;
            let unplaced = || complaint::explain(library, &plan, &said).in_file(folder, None);
            Err(placed
                .into_iter()
                .next()
                .unwrap_or_else(|| Problem::Broken(unplaced())))
        }
        Err(failure) => {
            let error = complaint::not_run(&failure).in_file(folder, None);
            Err(Problem::Unchecked(error))
        }
    }
}

fn ignored_objects(listing: &Listing<'_>) -> Vec<Document> {
    let ignored = listing
        .files
        .iter()
        .filter(|it| it.left_out == Some(Reason::Ignored));
    let files = ignored
        .flat_map(|it| crdsmith_schema::files(&it.name))
        .flatten();
    let files = files.filter(|file| crdsmith_schema::has_manifest_extension(file));
    let documents = files
        .flat_map(|file| Source::read(&file))
        .flat_map(|it| it.documents());
    documents
        .flatten()
        .filter(|it| is_object(&it.value))
        .collect()
}
