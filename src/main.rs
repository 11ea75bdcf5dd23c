//! The `crdsmith` command.

fn main() {}
