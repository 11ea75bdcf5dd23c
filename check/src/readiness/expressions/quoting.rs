//! To be removed once the runtime calls `Program::to_double_quoted`.

use crdsmith_cel::{Dialect, Error, Program};

/// As [`Program::to_double_quoted`].
pub fn double_quoted(source: &str) -> Result<String, Error> {
    let program = Program::compile_open(source, Dialect::Kro)
        .or_else(|_| Program::compile_open(source, Dialect::Flux))?;
    Ok(program.to_double_quoted())
}
