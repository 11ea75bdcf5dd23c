//! Mistakes planted in real charts, and where their findings are placed.

mod corpus {
    use std::collections::{BTreeMap, HashMap};
    use std::path::{Path, PathBuf};
    use std::{env, fs};

    use crdsmith_check::{Cause, Validator};
    use crdsmith_repository::chart::{Settings, render};
    use crdsmith_repository::{Aim, Problem};
    use crdsmith_schema::value_at;
    use crdsmith_testkit::Folder;
    use regex::Regex;
    use walkdir::WalkDir;

    use crate::fixture::with_projects;

    /// Each with the values that it is given, in which `POD` stands for the fields of a pod.
    const CHARTS: [(&str, &str); 6] = [
        ("stefanprodan/podinfo/6.14.1/charts/podinfo", ""),
        (
            "GoogleCloudPlatform/microservices-demo/v0.10.6/helm-chart",
            "",
        ),
        (
            "kubernetes/ingress-nginx/helm-chart-4.15.1/charts/ingress-nginx",
            "controller:\n  POD",
        ),
        ("traefik/traefik-helm-chart/v41.3.0/traefik", ""),
        ("traefik/traefik-helm-chart/v41.3.0/traefik", "POD"),
        (
            "cert-manager/cert-manager/v1.21.1/deploy/charts/cert-manager",
            "POD",
        ),
    ];

    /// `ENV` stands for the chart's name for more variables.
    const POD: &str = "tolerations:
  - key: edge
    operator: Exists
    effect: NoSchedule
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: zone
    whenUnsatisfiable: DoNotSchedule
resources:
  limits:
    memory: 1Gi
ENV:
  - name: ZONE
    value: north
  - name: NODE
    valueFrom:
      fieldRef:
        fieldPath: spec.nodeName
";

    fn given_values(chart: &str, outline: &str) -> String {
        let name = match chart.split('/').next() {
            Some("traefik") => "env",
            Some("cert-manager") => "extraEnv",
            _ => "extraEnvs",
        };
        let indentation = if outline.contains("  ") { "\n  " } else { "\n" };
        outline.replace("POD", &POD.replace("ENV", name).replace('\n', indentation))
    }

    /// Names how many mistakes each chart gets, for a longer run.
    const COUNT: &str = "CRDSMITH_TEST_MISTAKES";

    const ENUMS: [&str; 8] = [
        "protocol",
        "type",
        "imagePullPolicy",
        "pullPolicy",
        "restartPolicy",
        "scheme",
        "dnsPolicy",
        "failurePolicy",
    ];
    const REQUIRED: [&str; 7] = [
        "name",
        "port",
        "containerPort",
        "mountPath",
        "image",
        "verbs",
        "fieldPath",
    ];

    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    enum Mistake {
        Misspelt,
        WrongType,
        WrongEnum,
        Removed,
    }

    /// A line that has a key.
    struct Spot {
        file: PathBuf,
        index: usize,
        start: String,
        key: String,
        value: String,
    }

    impl Spot {
        /// The new line, if the mistake can be made here.
        fn with(&self, mistake: Mistake) -> Option<String> {
            let Self {
                start, key, value, ..
            } = self;
            let is_scalar =
                !value.is_empty() && !value.contains("indent") && !value.starts_with(['|', '>']);
            match mistake {
                Mistake::Misspelt => Some(format!("{start}{key}x: {value}")),
                Mistake::WrongType if is_scalar => Some(format!("{start}{key}: [7]")),
                Mistake::WrongEnum if is_scalar && ENUMS.contains(&key.as_str()) => {
                    Some(format!("{start}{key}: Bogus"))
                }
                Mistake::Removed if is_scalar && REQUIRED.contains(&key.as_str()) => {
                    Some(start.trim_end().to_owned())
                }
                _ => None,
            }
        }

        /// The line of the key or the item that holds it, from 1, if its file has that.
        fn parent(&self, lines: &[&str]) -> Option<usize> {
            let column = |line: &str| line.len() - line.trim_start_matches([' ', '-']).len();
            let is_yaml = |line: &str| {
                line.trim_start()
                    .starts_with(|c: char| c.is_alphabetic() || c == '-')
            };
            if self.start.contains('-') {
                return Some(
                    self.index + 2 + lines[self.index + 1..].iter().position(|it| is_yaml(it))?,
                );
            }
            let is_holder = |line: &&str| {
                let is_item =
                    line.trim_start().starts_with("- ") && column(line) == self.start.len();
                is_yaml(line) && (is_item || column(line) < self.start.len())
            };
            let index = lines[..self.index].iter().rposition(is_holder)?;
            let leaves_definition = lines[index..self.index]
                .iter()
                .any(|it| it.contains("define "));
            (!leaves_definition).then_some(index + 1)
        }
    }

    fn copy(from: &Path, to: &Folder) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for entry in WalkDir::new(from).sort_by_file_name() {
            let path = entry.unwrap().into_path();
            let within = path.strip_prefix(from).unwrap();
            // They are slow to read, and nothing is planted there.
            if path.is_file() && !within.starts_with("crds") {
                files.push(to.write(within, fs::read(&path).unwrap()));
            }
        }
        files
    }

    fn spots(files: &[PathBuf]) -> Vec<Spot> {
        let pattern = Regex::new(r"^( *(?:- )?)(\w+):(?: +(.*))?$").unwrap();
        let mut spots = Vec::new();
        for file in files {
            for (index, line) in fs::read_to_string(file).unwrap().lines().enumerate() {
                if let Some(found) = pattern.captures(line) {
                    spots.push(Spot {
                        file: file.clone(),
                        index,
                        start: found[1].to_owned(),
                        key: found[2].to_owned(),
                        value: found.get(3).map_or("", |it| it.as_str()).to_owned(),
                    });
                }
            }
        }
        spots
    }

    /// The file and the line of each error.
    fn errors(
        folder: &Path,
        settings: &Settings<'_>,
        validator: &Validator,
    ) -> Vec<(String, usize, String)> {
        let rendered = render(folder, settings);
        let mut errors = Vec::new();
        for problem in rendered.problems {
            if let Problem::Broken(error) = problem {
                let line = error.position().map_or(0, |it| it.line);
                errors.push((
                    error.file().unwrap().to_owned(),
                    line,
                    error.cause().to_owned(),
                ));
            }
        }
        for object in rendered.objects {
            for finding in validator.validate(&object.document.value).errors() {
                let value = value_at(&object.document.value, finding.path());
                let is_scalar = !(value.is_null() || value.is_array() || value.is_object());
                let is_about_value = is_scalar && finding.cause() != Cause::UnknownField;
                let aim = if is_about_value { Aim::Value } else { Aim::Key };
                let place = object.origin.place(finding.written_path(), aim);
                let words = format!("{}: {}", finding.path(), finding.message());
                errors.push((place.source.name().to_owned(), place.position.line, words));
            }
        }
        errors
    }

    /// How many mistakes were noticed, and how many had an error in their file, and on their line.
    type Tally = [usize; 3];

    fn plant(
        projects: &Path,
        chart: &str,
        given: &str,
        count: usize,
        tallies: &mut BTreeMap<String, Tally>,
    ) {
        let folder = Folder::default();
        let mut files = copy(&projects.join(chart), &folder);
        let mine = folder.write("mine.yaml", given_values(chart, given));
        files.push(mine.clone());
        let settings = Settings {
            values: vec![mine.clone()],
            ..Settings::default()
        };
        let validator = Validator::default();
        assert_eq!(errors(folder.path(), &settings, &validator), [], "{chart}");
        let objects = render(folder.path(), &settings).objects;
        let output = String::from_iter(objects.iter().map(|it| it.document.value.to_string()));
        let active = Vec::from_iter(
            objects
                .iter()
                .map(|it| PathBuf::from(it.origin.start().source.name())),
        );
        let values = match given {
            "" => folder.path().join("values.yaml"),
            _ => mine,
        };
        files.retain(|it| {
            *it == values || active.contains(it) || it.extension() == Some("tpl".as_ref())
        });
        let mut piles = HashMap::<_, Vec<_>>::new();
        let mut random = fastrand::Rng::with_seed(count as u64);
        let mut spots = spots(&files);
        random.shuffle(&mut spots);
        let mistakes = [
            Mistake::Misspelt,
            Mistake::WrongType,
            Mistake::WrongEnum,
            Mistake::Removed,
        ];
        for spot in &spots {
            let is_used = output
                .to_lowercase()
                .contains(&format!("{}\":", spot.key.to_lowercase()));
            for mistake in mistakes.into_iter().filter(|_| is_used) {
                let pile = piles.entry((mistake, spot.file == values)).or_default();
                pile.extend(spot.with(mistake).map(|line| (spot, line)));
            }
        }
        let mut noticed = 0;
        while noticed < count && piles.values().any(|pile| !pile.is_empty()) {
            let mistake = mistakes[random.usize(..4)];
            let is_in_values = random.bool();
            let Some((spot, new)) = piles.get_mut(&(mistake, is_in_values)).and_then(Vec::pop)
            else {
                continue;
            };
            let text = fs::read_to_string(&spot.file).unwrap();
            let mut lines = Vec::from_iter(text.lines());
            lines[spot.index] = &new;
            fs::write(&spot.file, lines.join("\n") + "\n").unwrap();
            let errors = errors(folder.path(), &settings, &validator);
            fs::write(&spot.file, &text).unwrap();
            if errors.is_empty() {
                continue;
            }
            noticed += 1;
            let line = match mistake {
                Mistake::Removed => spot.parent(&lines),
                _ => Some(spot.index + 1),
            };
            let in_file = || errors.iter().filter(|it| Path::new(&it.0) == spot.file);
            let is_exact = in_file().any(|it| Some(it.1) == line);
            if !is_exact {
                eprintln!(
                    "{chart} {}:{} {mistake:?} {}: {:?}",
                    spot.file.display(),
                    spot.index + 1,
                    spot.key,
                    &errors[0]
                );
            }
            let holder = match spot.file.extension() {
                _ if is_in_values => "values",
                Some(extension) if extension == "tpl" => "helpers",
                _ => "templates",
            };
            for group in ["all".to_owned(), holder.to_owned(), format!("{mistake:?}")] {
                let tally = tallies.entry(group).or_default();
                tally[0] += 1;
                tally[1] += usize::from(in_file().next().is_some());
                tally[2] += usize::from(is_exact);
            }
        }
    }

    #[test]
    #[ignore = "needs the corpus, and helm"]
    fn planted_mistakes_are_placed() {
        let count = env::var(COUNT).unwrap_or("4".to_owned());
        with_projects(
            |cli| cli.env(COUNT, &count),
            |projects| {
                let mut tallies = BTreeMap::new();
                for (chart, given) in CHARTS {
                    plant(projects, chart, given, count.parse().unwrap(), &mut tallies);
                }
                eprintln!("noticed, in their file, on their line: {tallies:?}");
                let [noticed, in_file, on_line] = tallies["all"];
                assert!(
                    noticed >= 20 && in_file * 10 >= noticed * 9 && on_line * 10 >= noticed * 8
                );
            },
        );
    }
}
