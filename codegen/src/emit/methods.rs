//! Setters and getters, written as text. They have one shape and are most of the output, so parsing
//! them only to print them would take a quarter of the generator's time.

use proc_macro2::{Ident, TokenStream};

use super::docs::Docs;
use super::syntax::{literal, text};

/// The methods of one `impl` block.
#[derive(Default)]
pub(super) struct Methods(String);

impl Methods {
    pub(super) fn setter(&mut self, docs: &Docs, name: &str, path: &[&str], input: &TokenStream) {
        self.writer(docs, name, "put", path, input);
    }

    pub(super) fn appender(&mut self, docs: &Docs, name: &str, path: &[&str], item: &TokenStream) {
        self.writer(docs, name, "append", path, item);
    }

    fn writer(&mut self, docs: &Docs, name: &str, verb: &str, path: &[&str], input: &TokenStream) {
        let input = text(input);
        let path: Vec<_> = path.iter().map(|field| literal(field)).collect();
        let signature = format!("pub fn {name}(self, value: impl rt::Input<{input}>) -> Self");
        let body = format!("Self(self.0.{verb}(&[{}], value))", path.join(", "));
        self.push(docs, &signature, &body);
    }

    pub(super) fn getter(&mut self, docs: &Docs, name: &str, field: &str, output: &TokenStream) {
        let output = text(output);
        let signature = format!("#[inline]\n    pub fn {name}(&self) -> {output}");
        let body = format!("rt::field(&self.0, {})", literal(field));
        self.push(docs, &signature, &body);
    }

    fn push(&mut self, docs: &Docs, signature: &str, body: &str) {
        for line in &docs.0 {
            self.0.extend(["    ///", line, "\n"]);
        }
        self.0 += &format!("    {signature} {{\n        {body}\n    }}\n");
    }

    pub(super) fn block(self, owner: &Ident) -> String {
        if self.0.is_empty() {
            return String::new();
        }
        format!("impl {owner} {{\n{}}}\n", self.0)
    }
}
