//! Setters and getters, written as text. They have one shape and are most of the output, so parsing them only to
//! print them would take a quarter of the generator's time.

use std::fmt::{self, Display};

use proc_macro2::{Ident, Literal, TokenStream};

use super::docs::Docs;

pub(super) enum Method<'a> {
    Setter {
        name: Ident,
        docs: Docs,
        path: &'a [&'a str],
        input: TokenStream,
    },
    Getter {
        name: Ident,
        docs: Docs,
        field: &'a str,
        output: TokenStream,
    },
}

pub(super) fn block<'a>(owner: &Ident, methods: impl IntoIterator<Item = Method<'a>>) -> String {
    let methods: String = methods
        .into_iter()
        .map(|method| method.to_string())
        .collect();
    if methods.is_empty() {
        methods
    } else {
        format!("impl {owner} {{\n{methods}}}\n")
    }
}

impl Display for Method<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Setter { docs, .. } | Self::Getter { docs, .. }) = self;
        docs.lines()
            .try_for_each(|line| writeln!(out, "    ///{line}"))?;
        match self {
            Self::Setter {
                name, path, input, ..
            } => {
                let path: Vec<_> = path
                    .iter()
                    .map(|field| Literal::string(field).to_string())
                    .collect();
                writeln!(
                    out,
                    "    pub fn {name}(self, value: impl rt::Input<{}>) -> Self {{",
                    spelt(input)
                )?;
                writeln!(
                    out,
                    "        Self(self.0.put(&[{}], value))",
                    path.join(", ")
                )?;
            }
            Self::Getter {
                name,
                field,
                output,
                ..
            } => {
                writeln!(
                    out,
                    "    #[inline]\n    pub fn {name}(&self) -> {} {{",
                    spelt(output)
                )?;
                writeln!(
                    out,
                    "        rt::field(&self.0, {})",
                    Literal::string(field)
                )?;
            }
        }
        writeln!(out, "    }}")
    }
}

/// These types are only paths with arguments, so no space in them means anything.
fn spelt(rust_type: &TokenStream) -> String {
    rust_type.to_string().replace(' ', "").replace(',', ", ")
}
