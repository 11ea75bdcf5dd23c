//! Workflow commands, which GitHub Actions shows beside the lines of a pull request.

use std::io::{self, Write};

use crdsmith_schema::printable;

use super::annotation::Annotation;
use super::files::Place;

pub(super) fn write(
    annotation: &Annotation,
    place: &Place,
    out: &mut impl Write,
) -> io::Result<()> {
    let (mut properties, mut message) = (String::new(), annotation.message.clone());
    let name = printable(place.name());
    match (place.file(), annotation.start) {
        (Some(_), Some((line, column))) => {
            properties = format!("file={},line={line},col={column},", property(&name));
        }
        (Some(_), None) => properties = format!("file={},", property(&name)),
        (None, Some((line, _))) => message = format!("{name}, line {line}: {message}"),
        (None, None) => message = format!("{name}: {message}"),
    }
    let (severity, code) = (annotation.severity, &annotation.code);
    let message = message.replace('%', "%25");
    writeln!(out, "::{severity} {properties}title={code}::{message}")
}

fn property(text: &str) -> String {
    text.replace('%', "%25")
        .replace(':', "%3A")
        .replace(',', "%2C")
}
