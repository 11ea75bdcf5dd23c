//! `crdsmith status`.

mod instance;
pub(crate) mod report;
pub(crate) mod rules;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use anyhow::bail;
use crdsmith_check::Evaluator;
use crdsmith_schema::{Document, Error, FieldPath, Source, files, group_of, split_api_version};
use serde_json::Value;

use self::report::Row;
use self::rules::{RuleArgs, RuleSet};
use crate::Answer;
use crate::deploying::ConnectionArgs;
use crate::kinds::{KindArgs, KnownKinds};
use crate::output::{self, OutputArgs};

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
        let kinds = self.kinds.load()?;
        let mut evaluators = Evaluators { rules: self.rules.load(&kinds)?, kinds, chosen: HashMap::new() };
        let (mut rows, mut unreadable) = (Vec::new(), 0);
        let mut refuse = |error: Error| {
            output::note(format_args!("error: {error}"));
            unreadable += 1;
        };
        for path in self.files.iter().flat_map(|path| files(path)) {
            let Ok(source) = path.and_then(|path| Source::read(&path)).map_err(&mut refuse) else { continue };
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
        evaluators.warn_of_unmatched_rules()?;
        let answer = report::print(&rows, self.output.format)?;
        match (unreadable, rows.len()) {
            // A failed `kubectl get` leaves its pipe empty, which must not pass for success.
            (0, 0) => bail!("the input holds no object\n  help: check the path, or the command that fills the pipe"),
            (0, _) => Ok(answer),
            (unreadable, _) => bail!("{unreadable} of the inputs could not be read"),
        }
    }
}

fn identified(document: Document) -> Result<Document, Error> {
    let remedy = "give whole objects, as `kubectl get -o yaml` prints them";
    if !document.value.is_object() {
        return Err(document.place(Error::new("this is not a Kubernetes object").with_remedy(remedy)));
    }
    match ["apiVersion", "kind"].into_iter().find(|key| document.value[key].as_str().is_none_or(str::is_empty)) {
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
    /// By `apiVersion` and kind.
    chosen: HashMap<(String, String), Evaluator>,
}

impl Evaluators {
    fn judge(&mut self, object: &Value) -> anyhow::Result<Row> {
        let key = ["apiVersion", "kind"].map(|key| object[key].as_str().unwrap_or_default().to_owned()).into();
        if let Some(evaluator) = self.chosen.get(&key) {
            return Ok(Row::of(object, evaluator.evaluate(object)));
        }
        let evaluator = self.choose(&key.0, &key.1)?;
        Ok(Row::of(object, self.chosen.entry(key).or_insert(evaluator).evaluate(object)))
    }

    /// A misspelt kind would otherwise leave its objects to inference without a word.
    fn warn_of_unmatched_rules(&self) -> anyhow::Result<()> {
        let seen: HashSet<_> =
            self.chosen.keys().map(|(api_version, kind)| (group_of(api_version), kind.as_str())).collect();
        let groups: HashSet<_> = seen.iter().map(|(group, _)| *group).collect();
        let unmatched: BTreeSet<_> =
            self.rules.kinds().filter(|key| groups.contains(key.0) && !seen.contains(key)).collect();
        for (group, kind) in unmatched {
            if self.kinds.find(&format!("{group}/v1"), kind)?.is_none() {
                output::note(format_args!("warning: there are rules for the kind `{kind}`, but no such object or CRD"));
            }
        }
        Ok(())
    }

    fn choose(&self, api_version: &str, kind: &str) -> anyhow::Result<Evaluator> {
        if let Some(evaluator) = self.rules.find(api_version, kind) {
            return Ok(evaluator.clone());
        }
        let version = split_api_version(api_version).1;
        let known = self.kinds.find(api_version, kind)?;
        Ok(known.and_then(|kind| Some(Evaluator::for_kind(&kind, kind.version(version)?))).unwrap_or_default())
    }
}
