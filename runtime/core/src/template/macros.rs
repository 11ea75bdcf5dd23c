//! Literals that hold references.

/// Text with references in it. Each `{}` takes a string, a number or a boolean; `{{` and `}}` are
/// braces.
///
/// ```
/// # use crdsmith_runtime_core::{Expr, text};
/// fn url(host: Expr<String>, port: Expr<i32>) -> Expr<String> {
///     text!("http://{}:{}/", host, port)
/// }
/// ```
#[macro_export]
macro_rules! text {
    (@blank $part:expr) => { "" };
    ($format:literal $(, $part:expr)* $(,)?) => {{
        // Has the compiler count the placeholders. `concat!` keeps it from capturing variables by
        // name.
        let _ = ::core::format_args!(::core::concat!($format) $(, $crate::text!(@blank $part))*);
        $crate::__private::internal::text($format, ::std::vec![$(<$crate::Template>::new($part)),*])
    }};
}

/// A list whose items are of different Rust types, such as a literal beside a reference.
///
/// ```
/// # use crdsmith_runtime_core::{Expr, Template, list};
/// fn arguments(host: Expr<String>) -> Template<Vec<String>> {
///     list!["--host", host]
/// }
/// ```
#[macro_export]
macro_rules! list {
    ($($item:expr),* $(,)?) => {
        $crate::__private::internal::list(::std::vec![$($crate::Template::new($item)),*])
    };
}

/// A map whose values are of different Rust types, such as a literal beside a reference.
///
/// ```
/// # use std::collections::BTreeMap;
/// # use crdsmith_runtime_core::{Expr, Template, map};
/// fn settings(host: Expr<String>) -> Template<BTreeMap<String, String>> {
///     map! { "mode" => "live", "host" => host }
/// }
/// ```
#[macro_export]
macro_rules! map {
    ($($key:expr => $value:expr),* $(,)?) => {
        $crate::__private::internal::map(::std::vec![$((::std::string::String::from($key), $crate::Template::new($value))),*])
    };
}

/// A value for a free-form field such as Helm's `values`: JSON, with references at any depth.
///
/// ```
/// # use crdsmith_runtime_core::{Expr, Template, template};
/// fn values(host: Expr<String>) -> Template {
///     template!({"replicas": 2, "cache": {"hosts": [host, "fallback"], "tls": null}})
/// }
/// ```
#[macro_export]
macro_rules! template {
    (@items [$($done:expr,)*]) => { ::std::vec![$($done),*] };
    (@items [$($done:expr,)*] $item:tt $(, $($rest:tt)*)?) => {
        $crate::template!(@items [$($done,)* $crate::template!($item),] $($($rest)*)?)
    };
    (@items [$($done:expr,)*] $item:expr $(, $($rest:tt)*)?) => {
        $crate::template!(@items [$($done,)* $crate::template!($item),] $($($rest)*)?)
    };
    (@entries [$($done:expr,)*]) => { ::std::vec![$($done),*] };
    (@entries [$($done:expr,)*] $key:tt: $value:tt $(, $($rest:tt)*)?) => {
        $crate::template!(@entries [$($done,)* (::std::string::String::from($key), $crate::template!($value)),] $($($rest)*)?)
    };
    (@entries [$($done:expr,)*] $key:tt: $value:expr $(, $($rest:tt)*)?) => {
        $crate::template!(@entries [$($done,)* (::std::string::String::from($key), $crate::template!($value)),] $($($rest)*)?)
    };
    (null) => { <$crate::Template>::new($crate::Null) };
    ([$($items:tt)*]) => {
        $crate::__private::internal::list::<$crate::serde_json::Value>($crate::template!(@items [] $($items)*)).untyped()
    };
    ({$($entries:tt)*}) => {
        $crate::__private::internal::map::<$crate::serde_json::Value>($crate::template!(@entries [] $($entries)*)).untyped()
    };
    ($value:expr) => { <$crate::Template>::new($value) };
}
