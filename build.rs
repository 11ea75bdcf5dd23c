//! Generates the demo CRD for the examples and the tests, just as a user's build script would.

fn main() -> Result<(), crdsmith_codegen::Error> {
    crdsmith_codegen::Config::new()
        .input("crd-sources")
        .compile()
}
