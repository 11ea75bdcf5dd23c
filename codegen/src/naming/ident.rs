//! Foreign text to Rust identifiers.

use std::collections::HashSet;
use std::sync::LazyLock;

use heck::{ToSnakeCase, ToUpperCamelCase};

const KEYWORDS: &str = "Self _ abstract as async await become box break const continue crate do dyn else enum extern \
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct \
    super trait true try type typeof unsafe unsized use virtual where while yield";

static KEYWORD_SET: LazyLock<HashSet<&str>> = LazyLock::new(|| KEYWORDS.split(' ').collect());

/// Whether text is an ASCII identifier as it stands.
pub(crate) fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !KEYWORD_SET.contains(name)
}

/// Keeps the ASCII words of a name, and respells those that heck would cut in the wrong place.
fn words(name: &str) -> String {
    let run_together = [
        ("IPv", "Ipv"),
        ("HTTPURL", "HTTP URL"),
        ("HTTPCORS", "HTTP CORS"),
    ];
    let found = run_together.iter().filter(|(from, _)| name.contains(from));
    let respelt = found.fold(name.to_owned(), |name, (from, to)| name.replace(from, to));
    let chars: Vec<char> = respelt
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { ' ' })
        .collect();
    let is_upper = |index: Option<usize>| {
        index
            .and_then(|index| chars.get(index))
            .is_some_and(char::is_ascii_uppercase)
    };
    let mut respelt = String::with_capacity(chars.len());
    for (index, &c) in chars.iter().enumerate() {
        // The plural of an acronym, as in `podIPs`.
        let ends_word = chars
            .get(index + 1)
            .is_none_or(|next| !next.is_ascii_lowercase());
        if c == 's' && ends_word && is_upper(index.checked_sub(1)) && is_upper(index.checked_sub(2))
        {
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
    let spelt = symbols
        .iter()
        .fold(value.to_owned(), |text, (symbol, word)| {
            text.replace(symbol, &format!(" {word} "))
        });
    // Digits on both sides of a dot must not run together, or 1.12 would be 11.2.
    let mut name = String::new();
    for word in words(&spelt)
        .split_whitespace()
        .map(ToUpperCamelCase::to_upper_camel_case)
    {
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
    let starts_word = |&index: &usize| {
        let before_lower = bytes.get(index + 1).is_some_and(u8::is_ascii_lowercase);
        index == 0
            || (bytes[index].is_ascii_uppercase()
                && (!bytes[index - 1].is_ascii_uppercase() || before_lower))
    };
    let starts: Vec<usize> = (0..bytes.len())
        .filter(starts_word)
        .chain([bytes.len()])
        .collect();
    starts
        .windows(2)
        .filter_map(|pair| name.get(pair[0]..pair[1]))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(convert: impl Fn(&str) -> String, cases: &str) {
        for (from, to) in cases.split(' ').filter_map(|case| case.rsplit_once(':')) {
            assert_eq!(convert(from), to);
        }
    }

    #[test]
    fn fields() {
        check(
            snake,
            "podIPs:pod_ips clusterIPsOnly:cluster_ips_only IPv6Address:ipv6_address type:type_ self:self_ gen:gen_",
        );
        check(
            snake,
            "2fa:_2fa $id:id vm.swappiness:vm_swappiness _:unnamed größe:gr_e HTTPRoute:http_route",
        );
    }

    #[test]
    fn variants() {
        check(
            variant,
            ":Empty >=:GreaterOrEqual 1h:V1h Self:Self_ TLS1.2:Tls1_2 text/plain:TextPlain /:Symbol GET:Get",
        );
    }

    #[test]
    fn list_items() {
        check(
            singular,
            "Policies:Policy Addresses:Address Matches:Match Status:Status Env:Env HostAliases:HostAlias",
        );
        check(
            singular,
            "Databases:Database AllowList:Allow List:List Tls:Tls",
        );
    }
}
