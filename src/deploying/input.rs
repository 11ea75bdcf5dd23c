//! The graph that `plan` and `apply` work on, and the settings that they have in common.

use std::path::PathBuf;

use super::ignored::IgnoredObjects;
use crate::output;
use crdsmith_check::{RuleSet, Validator};
use crdsmith_repository::{Deployable, Problem};
use crdsmith_runtime::{Deployer, Graph};
use crdsmith_runtime_graph::manifests;
use crdsmith_schema::printable;

use super::{RemovalArgs, definition, refuse};
use crate::kinds::KindArgs;
use crate::rules::RuleArgs;

#[derive(clap::Args)]
pub(crate) struct InputArgs {
    /// The instance's name. Applying under the same name again updates it
    name: String,
    /// A file or folder of manifests, a kustomization, or - for standard input; repeatable
    #[arg(short, long = "filename", value_name = "PATH", required = true)]
    files: Vec<PathBuf>,
    /// A kro ResourceGraphDefinition to run with no controller. -f then gives one instance of it
    #[arg(long, value_name = "RGD")]
    graph: Option<PathBuf>,
    /// Take over objects that exist and are not this instance's
    #[arg(long)]
    adopt: bool,
    /// Overwrite fields that someone else has set to another value
    #[arg(long)]
    force_conflicts: bool,
    /// Accept input with no object, and prune what it used to hold, even the whole instance
    #[arg(long)]
    allow_empty: bool,
    /// Delete nothing. What has left the manifests stays on record, for a later apply to prune
    #[arg(long)]
    no_prune: bool,
    #[command(flatten)]
    kinds: KindArgs,
    #[command(flatten)]
    rules: RuleArgs,
    #[command(flatten)]
    removal: RemovalArgs,
}

/// All that is read from files.
pub(crate) struct Input {
    pub(crate) graph: Graph,
    validator: Validator,
    rules: RuleSet,
    pub(crate) ignored: IgnoredObjects,
}

impl InputArgs {
    /// `None` once it has said why the input is invalid.
    pub(crate) fn read(&self) -> anyhow::Result<Option<Input>> {
        let known = self.kinds.load()?;
        let mut ignored = IgnoredObjects::default();
        let graph = match &self.graph {
            Some(path) => {
                definition::graph(&self.name, path, &self.files, self.allow_empty, &known)?
            }
            None => self.manifests(&mut ignored)?,
        };
        let Some(graph) = graph else { return Ok(None) };
        let rules = self.rules.load(&known)?;
        let used = manifests::used_kinds(&graph);
        rules.warn_of_unmatched(&used, &manifests::defined_kinds(&graph), &known)?;
        let names = used.iter().map(|(version, kind)| (&**version, &**kind));
        Ok(Some(Input {
            graph,
            validator: known.validator(names)?,
            rules: rules.0,
            ignored,
        }))
    }

    fn manifests(&self, ignored: &mut IgnoredObjects) -> anyhow::Result<Option<Graph>> {
        let mut inputs = Vec::new();
        for path in &self.files {
            let deployable = match Deployable::read(path) {
                Ok(deployable) => deployable,
                Err(Problem::Broken(error)) => return Ok(refuse(error)),
                Err(Problem::Unchecked(error)) => return Err(error.into()),
            };
            for file in &deployable.passed_over {
                let file = printable(&file.to_string_lossy()).into_owned();
                output::note(format_args!(
                    "note: {file} holds no object, and is passed over"
                ));
            }
            ignored.add(deployable.ignored);
            inputs.push(deployable.objects);
        }
        ignored.warn(&self.files);
        let mut graph = Graph::new(&self.name);
        if let Err(error) = manifests::add_objects(&mut graph, inputs) {
            super::answer(error)?;
            return Ok(None);
        }
        // The deployer would refuse it too, but only after the login, and with no word of the flag.
        if !self.allow_empty
            && let Err(error) = manifests::check_inputs(&graph)
        {
            return Ok(refuse(format_args!("{error} (--allow-empty)")));
        }
        Ok(Some(graph))
    }

    pub(crate) fn configure(&self, deployer: Deployer, input: &Input) -> Deployer {
        let deployer = deployer
            .adopt(self.adopt)
            .force_conflicts(self.force_conflicts)
            .allow_empty(self.allow_empty)
            .prune(!self.no_prune)
            .validator(input.validator.clone())
            .rules(input.rules.clone());
        self.removal.configure(deployer)
    }
}
