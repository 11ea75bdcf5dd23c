//! Calls of the runtime's macros, written as text, since `prettyplease` runs their arguments
//! together.

use std::fmt::Display;

/// rustfmt's.
const WIDTH: usize = 100;

/// `rt::name!(a, b);`, with a line for each argument if one line would be too long.
pub(super) fn call(name: &str, arguments: &[&dyn Display]) -> String {
    let arguments: Vec<String> = arguments.iter().map(ToString::to_string).collect();
    let line = format!("rt::{name}!({});\n", arguments.join(", "));
    if line.len() <= WIDTH && line.lines().count() == 1 {
        return line;
    }
    let lines = arguments.join(",\n").replace('\n', "\n    ");
    format!("rt::{name}!(\n    {lines}\n);\n")
}

/// `rt::name!(head { .. });`, with a line for each row.
pub(super) fn table(name: &str, head: &str, rows: &[String]) -> String {
    if rows.is_empty() {
        return format!("rt::{name}!({head} {{}});\n");
    }
    format!(
        "rt::{name}!({head} {{\n    {},\n}});\n",
        rows.join(",\n    ")
    )
}
