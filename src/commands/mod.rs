//! One module for each command.

pub(crate) mod add;
pub(crate) mod completions;
pub(crate) mod diff;
pub(crate) mod generate;
pub(crate) mod status;
pub(crate) mod sync;
pub(crate) mod update;
pub(crate) mod validate;
