//! Generates the demo CRD, which the manual's snippets use.

fn main() -> Result<(), crdsmith_codegen::Error> {
    crdsmith_codegen::Config::new()
        .input("crds")
        .module("demo.crdsmith.dev", "demo")
        .compile()
}
