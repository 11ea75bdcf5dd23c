//! `crdsmith status`.

mod instance;
mod report;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::bail;
use crdsmith_check::{Evaluator, State, Verdict};
use crdsmith_schema::{Document, Error, FieldPath, Part, Source, split_api_version};
use serde_json::Value;

use self::report::Row;
use super::validate::manifests;
use crate::Answer;
use crate::deploying::ConnectionArgs;
use crate::kinds::{KindArgs, KnownKinds, defined_kinds, may_define_kinds};
use crate::output::{self, OutputArgs};
use crate::rules::{RuleArgs, RuleSet};

const CLOSED_GROUPS: [&str; 5] = ["", "apps", "autoscaling", "batch", "policy"];

/// Say whether objects are ready, and why not
///
/// It judges a deployed instance's live objects, or with -f what `kubectl get -o yaml` or `-o json` prints. It exits
/// with 1 unless every object is ready.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A deployed instance, which is judged by the rules that it was applied with
    #[arg(conflicts_with_all = ["files", "crds", "rules"])]
    name: Option<String>,
    /// A file or folder of objects, or - for standard input; repeatable
    #[arg(short, long = "filename", value_name = "PATH", required_unless_present = "name", num_args = 1..)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    kinds: KindArgs,
    #[command(flatten)]
    rules: RuleArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    connection: ConnectionArgs,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Answer> {
        if let Some(name) = &self.name {
            return instance::run(name, &self.connection, self.output.format);
        }
        let mut kinds = self.kinds.load()?;
        let sources: Vec<_> = self
            .files
            .iter()
            .flat_map(|path| manifests(path))
            .map(|path| Source::read(&path?))
            .collect();
        // A CRD may come after its objects. What is broken is reported below.
        for source in sources
            .iter()
            .flatten()
            .filter(|source| may_define_kinds(source.text()))
        {
            let parsed = source
                .parts()
                .filter(|part| may_define_kinds(part.text()))
                .map(Part::parse);
            let readable = parsed
                .take_while(|it| !it.as_ref().is_err_and(Error::is_past_limit))
                .flatten();
            let documents = readable.flat_map(|parsed| parsed.documents);
            documents
                .flat_map(|document| defined_kinds(&document))
                .for_each(|kind| kinds.add(kind));
        }
        let mut evaluators = Evaluators {
            rules: self.rules.load(&kinds)?,
            kinds,
            chosen: HashMap::new(),
        };
        let (mut rows, mut unreadable) = (Vec::new(), 0);
        let mut refuse = |error: Error| {
            output::note(format_args!("error: {error}"));
            unreadable += 1;
        };
        for source in sources {
            let Ok(source) = source.map_err(&mut refuse) else {
                continue;
            };
            for document in source.documents() {
                match document.and_then(identified) {
                    Ok(document) => rows.push(evaluators.judge(&document.value)?),
                    Err(error) if error.is_past_limit() => {
                        refuse(error);
                        break;
                    }
                    Err(error) => refuse(error),
                }
            }
        }
        let used = evaluators.chosen.keys().cloned().collect();
        evaluators
            .rules
            .warn_of_unmatched(&used, &BTreeSet::new(), &evaluators.kinds)?;
        let answer = report::print(&rows, self.output.format)?;
        match (unreadable, rows.len()) {
            // A failed `kubectl get` leaves its pipe empty, which must not pass for success.
            (0, 0) => bail!(
                "the input holds no object\n  help: check the path, or the command that fills the pipe"
            ),
            (0, _) => Ok(answer),
            (unreadable, _) => bail!("{unreadable} of the inputs could not be read"),
        }
    }
}

fn identified(document: Document) -> Result<Document, Error> {
    let remedy = "give whole objects, as `kubectl get -o yaml` prints them";
    if !document.value.is_object() {
        return Err(
            document.place(Error::new("this is not a Kubernetes object").with_remedy(remedy))
        );
    }
    match ["apiVersion", "kind"]
        .into_iter()
        .find(|key| document.value[key].as_str().is_none_or(str::is_empty))
    {
        Some(key) => {
            let error = Error::new("is missing, or is not a string").with_remedy(remedy);
            Err(document.place(error.with_path(FieldPath::default().join(key))))
        }
        None => Ok(document),
    }
}

struct Evaluators {
    rules: RuleSet,
    kinds: KnownKinds,
    /// By `apiVersion` and kind. A kind that cannot exist has none.
    chosen: HashMap<(String, String), Option<Evaluator>>,
}

impl Evaluators {
    fn judge(&mut self, object: &Value) -> anyhow::Result<Row> {
        let key: (String, String) = ["apiVersion", "kind"]
            .map(|key| object[key].as_str().unwrap_or_default().to_owned())
            .into();
        if !self.chosen.contains_key(&key) {
            self.chosen
                .insert(key.clone(), self.choose(&key.0, &key.1)?);
        }
        let verdict = match &self.chosen[&key] {
            Some(evaluator) => evaluator.evaluate(object),
            None => Verdict::new(
                State::Failed,
                "UnknownKind",
                format!("{} has no kind {}", key.0, key.1),
            ),
        };
        Ok(Row::of(object, verdict))
    }

    fn choose(&self, api_version: &str, kind: &str) -> anyhow::Result<Option<Evaluator>> {
        if let Some(evaluator) = self.rules.find(api_version, kind) {
            return Ok(Some(evaluator.clone()));
        }
        let (group, version) = split_api_version(api_version);
        let known = self.kinds.find(api_version, kind)?;
        // No CRD can join these groups, and a misspelt kind would be ready once it exists.
        if known.is_none() && CLOSED_GROUPS.contains(&group) && kind != "Status" {
            return Ok(None);
        }
        Ok(Some(
            known
                .and_then(|kind| Some(Evaluator::for_kind(&kind, kind.version(version)?)))
                .unwrap_or_default(),
        ))
    }
}
