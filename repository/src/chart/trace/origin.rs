//! Gives each rendered object its origin.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use crdsmith_schema::json::text;
use crdsmith_schema::{Document, FieldPath, Source, try_value_at, value_at};
use serde_json::Value;

use super::Trace;
use super::field::Field;
use super::values::for_each_digest;
use crate::chart::contents::Use;
use crate::chart::spot::Lines;
use crate::{Aim, Built, Origin, Place};

/// One object that a template gave.
pub(super) struct Object {
    pub(super) trace: Arc<Trace>,
    /// Helm's name for the template.
    pub(super) name: String,
    pub(super) used: Use,
    /// Which of the template's objects it is.
    pub(super) index: usize,
    output: Arc<Output>,
    start: Place,
    digests: OnceLock<HashMap<FieldPath, u64>>,
}

/// What a template gave. It is parsed again for a finding, so that no object is held twice.
struct Output {
    source: Source,
    values: OnceLock<Vec<Value>>,
}

impl Object {
    pub(super) fn value(&self) -> &Value {
        let Output { source, values } = &*self.output;
        let parse = || source.documents().flatten().map(|it| it.value).collect();
        values
            .get_or_init(parse)
            .get(self.index)
            .unwrap_or(&Value::Null)
    }

    pub(super) fn digests(&self) -> &HashMap<FieldPath, u64> {
        self.digests.get_or_init(|| {
            let mut digests = HashMap::new();
            for_each_digest(self.value(), &mut |path, digest| {
                digests.insert(path.clone(), digest);
            });
            digests
        })
    }
}

impl Origin for Object {
    /// Values in flow style, such as `db: {port: 1, password: a}`, do.
    fn shares_line(&self, place: &Place) -> bool {
        let line = place.line();
        place.source.name() != self.start.source.name()
            && line.contains(',')
            && line.matches(':').count() > 1
    }

    fn start(&self) -> Place {
        self.start.clone()
    }

    fn place(&self, path: &FieldPath, aim: Aim) -> Place {
        let mut written = path.clone();
        while try_value_at(self.value(), &written).is_none() {
            written.pop();
        }
        let field = |path| Field { object: self, path };
        let own = field(&written);
        let exact = match (value_at(self.value(), &written), aim) {
            _ if written != *path => own.whole(),
            (Value::Array(_) | Value::Object(_), Aim::Value) => own.whole(),
            (Value::Null | Value::Array(_) | Value::Object(_), _) => {
                own.unprintable().or_else(|| own.place(aim))
            }
            _ => own.place(aim),
        };
        let mut parents = (0..written.len()).rev().map(|length| &written[..length]);
        exact
            .or_else(|| parents.find_map(|parent| field(parent).place(Aim::Key)))
            .unwrap_or_else(|| self.start())
    }
}

/// The objects of one use of a template.
pub(in crate::chart) fn objects(
    trace: &Arc<Trace>,
    name: &str,
    used: &Use,
    documents: Vec<Document>,
) -> Vec<Built> {
    let Some(first) = documents.first() else {
        return Vec::new();
    };
    let output = Arc::new(Output {
        source: first.source().clone(),
        values: OnceLock::new(),
    });
    let chart = &trace.helm.chart;
    let file = &chart.members[used.member].file;
    let source = file.source().ok().filter(|_| file.packed.is_none());
    let starts = source.map(starts).unwrap_or_default();
    let first_line = chart.line_of(used.member, 1);
    let mut seen = HashMap::<String, usize>::new();
    let mut objects = Vec::new();
    for (index, document) in documents.into_iter().enumerate() {
        let kind = text(&document.value["kind"]);
        let count = seen.entry(kind.to_owned()).or_default();
        // Which branches ran is not known without the second render, so the order must do.
        let start = match starts.get(kind).or(starts.get("")) {
            Some(places) => &places[*count % places.len()],
            None => &first_line,
        };
        *count += 1;
        let origin = Arc::new(Object {
            trace: Arc::clone(trace),
            name: name.to_owned(),
            used: used.clone(),
            index,
            output: Arc::clone(&output),
            start: start.clone(),
            digests: OnceLock::new(),
        });
        objects.push(Built { document, origin });
    }
    objects
}

/// Where a template starts each kind. The empty kind has the first that is not written out.
fn starts(source: &Source) -> HashMap<&str, Vec<Place>> {
    let lines = Lines::new(source);
    let mut starts = HashMap::<_, Vec<_>>::new();
    let mut api_version = None;
    for (number, line) in (1..).zip(source.text().lines()) {
        if line.starts_with("---") {
            api_version = None;
        } else if line.starts_with("apiVersion:") {
            api_version = Some(number);
        } else if let Some(kind) = line.strip_prefix("kind:") {
            let kind = kind.trim().trim_matches(['"', '\'']);
            let kind = if kind.contains("{{") { "" } else { kind };
            let start = lines.line(api_version.take().unwrap_or(number));
            starts.entry(kind).or_default().push(lines.place(start));
        }
    }
    starts
}
