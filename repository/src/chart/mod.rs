//! Renders a Helm chart with the user's `helm`, and traces each object back to the templates and
//! values that made it.

mod contents;
mod disk;
mod helm;
mod spot;
mod values_schema;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crdsmith_schema::{Error, FieldPath, KubernetesVersion, Source};

use self::contents::{Chart, Role};
use self::helm::{Edits, Helm};
use crate::program::Failure;
use crate::{Aim, Built, Origin, Place, Problem};

/// What a chart is rendered with.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Values files. As with helm, a later one overrides an earlier one.
    pub values: Vec<PathBuf>,
    /// The release that `.Capabilities.KubeVersion` gives.
    pub kubernetes: KubernetesVersion,
    /// What `.Capabilities.APIVersions` has beyond helm's own list, each as `GROUP/VERSION` or
    /// `GROUP/VERSION/KIND`.
    pub api_versions: Vec<String>,
}

/// What came of a chart.
#[derive(Default)]
pub struct Rendered {
    /// Its CRDs, hooks, tests and other objects. If there are problems, some may be missing.
    pub objects: Vec<Built>,
    /// What kept all or some of it from being rendered.
    pub problems: Vec<Problem>,
    /// The files that went into it.
    pub files: Vec<PathBuf>,
}

/// Whether the folder has a `Chart.yaml` that is Helm's.
pub fn is_chart(folder: &Path) -> bool {
    let file = folder.join("Chart.yaml");
    if !file.is_file() {
        return false;
    }
    let source = Source::read(&file).ok();
    let Some(Ok(first)) = source.and_then(|source| source.documents().next()) else {
        return folder.join("templates").is_dir();
    };
    let is_object = first.value.get("kind").is_some() && first.value.get("metadata").is_some();
    let has = |key| first.value.get(key).is_some();
    !is_object && (has("name") && has("version") || folder.join("templates").is_dir())
}

struct At(Place);

impl Origin for At {
    fn start(&self) -> Place {
        self.0.clone()
    }

    fn place(&self, _: &FieldPath, _: Aim) -> Place {
        self.0.clone()
    }
}

/// Renders the chart in a folder. It opens no connection, and writes only to a temporary folder.
pub fn render(folder: &Path, settings: &Settings) -> Rendered {
    let mut rendered = Rendered::default();
    let chart = match Chart::load(folder, &settings.values, &mut rendered.problems) {
        Ok(chart) => chart,
        Err(error) => {
            rendered.problems.push(Problem::Broken(error));
            return rendered;
        }
    };
    let used = chart.members.iter().filter(|it| it.role != Role::Other);
    rendered.files = used.map(|it| it.file.path.clone()).collect();
    if chart.description.value["type"] == "library" {
        return rendered;
    }
    let helm = Helm {
        chart,
        kubernetes: settings.kubernetes,
        api_versions: settings.api_versions.clone(),
    };
    let output = match helm.render(&Edits::new()) {
        Ok(output) => output,
        Err(failure) => {
            let cause = match failure {
                Failure::Missing => "helm is not on PATH",
                _ => "helm cannot render this chart",
            };
            let error = spot::error_at(&helm.chart.place_of("name"), Error::new(cause));
            rendered.problems.push(Problem::Unchecked(error));
            return rendered;
        }
    };
    for (name, bytes) in output {
        let Some(used) = helm.chart.uses.get(&name) else {
            continue;
        };
        let origin: Arc<dyn Origin> = Arc::new(At(helm.chart.line_of(used.member, 1)));
        for source in Source::new(name, bytes).iter() {
            for document in source.documents().flatten() {
                let origin = origin.clone();
                rendered.objects.push(Built { document, origin });
            }
        }
    }
    rendered
}
