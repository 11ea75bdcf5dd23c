//! What was generated, and where each kind's readiness comes from.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};

use crdsmith_check::{ReadinessSource, Rules};
use crdsmith_codegen::__cli::{BrokenPromise, Generated, GeneratedKind};
use serde::Serialize;
use serde_json::Value;

use crate::output::{self, Format};

/// Each output, with the name of its crate if it is one of a project's.
pub(crate) struct Report(pub(super) Vec<(Option<String>, Generated)>);

#[derive(Serialize)]
struct Line<'a> {
    group: &'a str,
    version: &'a str,
    kind: &'a str,
    rust_path: &'a str,
    #[serde(rename = "crate", skip_serializing_if = "Option::is_none")]
    package: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    readiness: Option<ReadinessSource>,
    #[serde(skip_serializing_if = "Option::is_none")]
    suggested_rule: Option<&'a Rules>,
}

impl Report {
    fn kinds(&self) -> impl Iterator<Item = (Option<&str>, &GeneratedKind)> {
        self.0.iter().flat_map(|(package, generated)| {
            generated
                .kinds
                .iter()
                .map(move |kind| (package.as_deref(), kind))
        })
    }

    pub(crate) fn broken(&self) -> impl Iterator<Item = &BrokenPromise> {
        self.0.iter().flat_map(|(_, generated)| &generated.broken)
    }

    pub(crate) fn print_warnings(&self) {
        for warning in self.0.iter().flat_map(|(_, generated)| &generated.warnings) {
            output::note(format_args!(
                "warning: {}",
                crdsmith_schema::printable(warning)
            ));
        }
        let mut named = BTreeSet::new();
        let silent = self
            .kinds()
            .map(|(_, kind)| kind)
            .filter(|kind| kind.readiness == Some(ReadinessSource::NoSignal));
        for kind in silent.filter(|kind| named.insert((&kind.group, &kind.kind))) {
            output::note(format_args!(
                "note: the schema of {} gives no readiness signal",
                kind.kind
            ));
            if let Some(Rules {
                api_version,
                kind,
                current,
                ..
            }) = &kind.suggested_rules
            {
                let rule = format!(
                    "{{apiVersion: {api_version}, kind: {kind}, current: {}}}",
                    Value::from(current.as_str())
                );
                output::note(format_args!(
                    "  help: adapt this rule, for `readiness` in sources.yaml or for --rules:\n  - {rule}"
                ));
            }
        }
    }

    pub(crate) fn print(&self, format: Format) -> io::Result<()> {
        self.print_warnings();
        let mut out = BufWriter::new(io::stdout().lock());
        if format == Format::Json {
            for (
                package,
                GeneratedKind {
                    group,
                    version,
                    kind,
                    rust_path,
                    readiness,
                    suggested_rules,
                },
            ) in self.kinds()
            {
                let (readiness, suggested_rule) = (*readiness, suggested_rules.as_ref());
                output::json_line(
                    &mut out,
                    &Line {
                        group,
                        version,
                        kind,
                        rust_path,
                        package,
                        readiness,
                        suggested_rule,
                    },
                )?;
            }
            return out.flush();
        }
        let row = |(package, kind): (Option<&str>, &GeneratedKind)| {
            let prefix = package
                .map(|name| format!("{}::", name.replace('-', "_")))
                .unwrap_or_default();
            [
                kind.kind.clone(),
                format!("{}/{}", kind.group, kind.version)
                    .trim_start_matches('/')
                    .to_owned(),
                kind.readiness
                    .map_or_else(|| "-".to_owned(), |source| source.to_string()),
                format!("{prefix}{}", kind.rust_path),
            ]
        };
        output::table(
            &mut out,
            ["KIND", "API VERSION", "READINESS", "RUST"],
            &self.kinds().map(row).collect::<Vec<_>>(),
        )?;
        out.flush()
    }
}
