//! Every field of real charts.

mod corpus {
    use crdsmith_repository::chart::{Settings, is_chart, render};
    use crdsmith_repository::{Aim, Built};
    use crdsmith_schema::FieldPath;
    use serde_json::Value;
    use walkdir::WalkDir;

    use crate::fixture::with_projects;

    /// Deeper than this lie only the schemas of CRDs.
    const MAX_DEPTH: usize = 9;

    /// Counts the keys, and notes each that is placed at some other text.
    fn check(object: &Built, value: &Value, path: &FieldPath, wrong: &mut Vec<String>) -> usize {
        let mut count = 0;
        match value {
            _ if path.len() == MAX_DEPTH => {}
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    count += check(object, item, &path.join(index), wrong);
                }
            }
            Value::Object(fields) => {
                for (key, field) in fields {
                    let path = path.join(key.as_str());
                    let place = object.origin.place(&path, Aim::Key);
                    let written = &place.source.text()[place.position.bytes.clone()];
                    if written.trim_matches(['"', '\'']) != key {
                        let (file, line) = (place.source.name(), place.position.line);
                        wrong.push(format!("{file}:{line}: {path}"));
                    }
                    count += 1 + check(object, field, &path, wrong);
                }
            }
            _ => {}
        }
        count
    }

    #[test]
    #[ignore = "needs the corpus, and helm"]
    fn each_chart_renders_and_its_keys_are_placed_at_their_names() {
        with_projects(
            |cli| cli,
            |projects| {
                let (mut count, mut wrong) = (0, Vec::new());
                let entries = WalkDir::new(projects).into_iter().flatten();
                for chart in entries.filter(|entry| is_chart(entry.path())) {
                    let rendered = render(chart.path(), &Settings::default());
                    assert!(rendered.problems.is_empty(), "{:?}", rendered.problems);
                    for object in &rendered.objects {
                        let root = FieldPath::default();
                        count += check(object, &object.document.value, &root, &mut wrong);
                    }
                }
                eprintln!("{} of {count} keys: {wrong:#?}", wrong.len());
                assert!(count > 5000 && wrong.len() * 100 < count);
            },
        );
    }
}
