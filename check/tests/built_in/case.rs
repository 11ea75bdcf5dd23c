//! A request with the server's verdict, and files of them.

use std::fmt;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{clipped, is_wanted};

/// A line of the corpus, which has only some of these fields, or of a saved run.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Case {
    /// `KIND/NAME`.
    pub(crate) id: String,
    pub(crate) release: String,
    pub(crate) edit: String,
    /// The field that each edit went to, as `TYPE.FIELD`.
    pub(crate) edited: Vec<String>,
    pub(crate) valid: bool,
    /// The HTTP status of a refusal.
    pub(crate) code: u16,
    pub(crate) message: String,
    pub(crate) object: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) old: Option<Value>,
}

impl Case {
    pub(crate) fn kind(&self) -> &str {
        self.id.split('/').next().unwrap()
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {} {}",
            self.id,
            self.release,
            clipped(&self.edit, 300)
        )
    }
}

/// The cases of the wanted kinds.
pub(crate) fn read(file: &Path) -> Vec<Case> {
    let text = fs::read_to_string(file).unwrap();
    // Every line starts with `{"id":"KIND/`, and parsing the rest takes most of a replay's time.
    let lines = text.lines();
    let wanted = lines.filter(|line| is_wanted(line.split(['"', '/']).nth(3).unwrap()));
    wanted
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Writes JSON lines.
pub(crate) fn write(file: &Path, cases: impl IntoIterator<Item = impl Serialize>) {
    let mut file = BufWriter::new(File::create(file).unwrap());
    for case in cases {
        writeln!(file, "{}", serde_json::to_string(&case).unwrap()).unwrap();
    }
    file.flush().unwrap();
}
