//! One module for each command.

pub(crate) mod completions;
pub(crate) mod status;
pub(crate) mod validate;
