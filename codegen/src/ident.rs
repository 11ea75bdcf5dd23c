//! Foreign text to Rust identifiers.

use heck::{ToSnakeCase, ToUpperCamelCase};

/// Sorted.
const KEYWORDS: &[&str] = &[
    "Self", "_", "abstract", "as", "async", "await", "become", "box", "break", "const", "continue",
    "crate", "do", "dyn", "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if",
    "impl", "in", "let", "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub",
    "ref", "return", "self", "static", "struct", "super", "trait", "true", "try", "type", "typeof",
    "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];

/// Whether text is an ASCII identifier as it stands.
pub(crate) fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && KEYWORDS.binary_search(&name).is_err()
}

/// Keeps the ASCII words of a name, and respells those that heck would cut in the wrong place.
fn words(name: &str) -> String {
    let mut text = name.replace(|c: char| !c.is_ascii_alphanumeric(), " ");
    for (from, to) in [
        ("IPv", "Ipv"),
        ("HTTPURL", "HTTP URL"),
        ("HTTPCORS", "HTTP CORS"),
    ] {
        if text.contains(from) {
            text = text.replace(from, to);
        }
    }
    let bytes = text.as_bytes();
    let mut respelt = String::with_capacity(text.len());
    for (index, c) in text.char_indices() {
        // The plural of an acronym, as in `podIPs`.
        let is_plural = matches!(bytes[..=index], [.., b'A'..=b'Z', b'A'..=b'Z', b's'])
            && !bytes.get(index + 1).is_some_and(u8::is_ascii_lowercase);
        if is_plural {
            respelt.push_str("S ");
        } else {
            respelt.push(c);
        }
    }
    respelt
}

fn legal(mut name: String, before_digit: &str, when_empty: &str) -> String {
    if name.is_empty() {
        return when_empty.to_owned();
    }
    if name.starts_with(|c: char| c.is_ascii_digit()) {
        name.insert_str(0, before_digit);
    }
    if !is_plain(&name) {
        name.push('_');
    }
    name
}

/// For fields, functions and modules.
pub(crate) fn snake(name: &str) -> String {
    legal(words(name).to_snake_case(), "_", "unnamed")
}

/// A word of a type's name; it may be empty or start with a digit.
pub(crate) fn camel_word(name: &str) -> String {
    words(name).to_upper_camel_case()
}

pub(crate) fn type_name(word: String) -> String {
    legal(word, "Type", "Unnamed")
}

/// A kind keeps its own spelling, such as `HTTPRoute`.
pub(crate) fn kind(name: &str) -> String {
    if is_plain(name) && name.starts_with(|c: char| c.is_ascii_uppercase()) {
        name.to_owned()
    } else {
        type_name(camel_word(name))
    }
}

pub(crate) fn variant(value: &str) -> String {
    let symbols = [
        ("<=", "LessOrEqual"),
        (">=", "GreaterOrEqual"),
        ("!=", "NotEqual"),
        ("==", "Equal"),
        ("=~", "Matches"),
        ("!~", "NotMatches"),
        ("<", "Less"),
        (">", "Greater"),
        ("=", "Equal"),
        ("*", "Star"),
        ("+", "Plus"),
        ("!", "Not"),
        ("~", "Tilde"),
        ("%", "Percent"),
    ];
    let mut spelt = value.to_owned();
    for (symbol, word) in symbols {
        spelt = spelt.replace(symbol, &format!(" {word} "));
    }
    let mut name = String::new();
    for word in words(&spelt).split_whitespace() {
        let word = word.to_upper_camel_case();
        // Digits on both sides of a dot must not run together, or 1.12 would be 11.2.
        if name.ends_with(|c: char| c.is_ascii_digit())
            && word.starts_with(|c: char| c.is_ascii_digit())
        {
            name.push('_');
        }
        name.push_str(&word);
    }
    legal(name, "V", if value.is_empty() { "Empty" } else { "Symbol" })
}

/// The name of one item of a list with this name.
pub(crate) fn singular(word: &str) -> String {
    let endings = [
        ("Series", "Series"),
        ("Aliases", "Alias"),
        ("Statuses", "Status"),
        ("Caches", "Cache"),
        ("Indices", "Index"),
        ("Cookies", "Cookie"),
        ("Analyses", "Analysis"),
        ("Dns", "Dns"),
        ("Tls", "Tls"),
        ("Aws", "Aws"),
        ("Nfs", "Nfs"),
        ("Uris", "Uri"),
        ("Apis", "Api"),
        ("Cpus", "Cpu"),
        ("Gpus", "Gpu"),
        ("Alias", "Alias"),
        ("List", ""),
        ("ies", "y"),
        ("sses", "ss"),
        ("ches", "ch"),
        ("shes", "sh"),
        ("xes", "x"),
        ("ss", "ss"),
        ("us", "us"),
        ("is", "is"),
        ("s", ""),
    ];
    let found = endings
        .iter()
        .find_map(|(plural, one)| Some(format!("{}{one}", word.strip_suffix(plural)?)));
    found
        .filter(|one| one.len() > 1)
        .unwrap_or_else(|| word.to_owned())
}

/// The words of a type's name: `HTTPRouteRule` has three.
pub(crate) fn split(name: &str) -> Vec<&str> {
    let bytes = name.as_bytes();
    let mut words = Vec::new();
    let mut start = 0;
    for index in 1..bytes.len() {
        let before_lower = bytes.get(index + 1).is_some_and(u8::is_ascii_lowercase);
        let after_upper = bytes[index - 1].is_ascii_uppercase();
        if bytes[index].is_ascii_uppercase() && (before_lower || !after_upper) {
            words.push(&name[start..index]);
            start = index;
        }
    }
    if !name.is_empty() {
        words.push(&name[start..]);
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keywords_are_sorted() {
        assert!(KEYWORDS.is_sorted());
    }

    #[test]
    fn fields() {
        for (from, to) in [
            ("podIPs", "pod_ips"),
            ("clusterIPsOnly", "cluster_ips_only"),
            ("IPv6Address", "ipv6_address"),
            ("type", "type_"),
            ("self", "self_"),
            ("gen", "gen_"),
            ("2fa", "_2fa"),
            ("$id", "id"),
            ("vm.swappiness", "vm_swappiness"),
            ("_", "unnamed"),
            ("größe", "gr_e"),
            ("HTTPRoute", "http_route"),
        ] {
            assert_eq!(snake(from), to);
        }
    }

    #[test]
    fn variants() {
        for (from, to) in [
            ("", "Empty"),
            (">=", "GreaterOrEqual"),
            ("1h", "V1h"),
            ("Self", "Self_"),
            ("TLS1.2", "Tls1_2"),
            ("text/plain", "TextPlain"),
            ("/", "Symbol"),
            ("GET", "Get"),
        ] {
            assert_eq!(variant(from), to);
        }
    }

    #[test]
    fn list_items() {
        for (from, to) in [
            ("Policies", "Policy"),
            ("Addresses", "Address"),
            ("Matches", "Match"),
            ("Status", "Status"),
            ("Env", "Env"),
            ("HostAliases", "HostAlias"),
            ("Databases", "Database"),
            ("AllowList", "Allow"),
            ("List", "List"),
            ("Tls", "Tls"),
        ] {
            assert_eq!(singular(from), to);
        }
    }
}
