//! Which servers bypass the proxy of the environment, by the rules of Go's `net/http`.

use std::net::IpAddr;

use ipnet::IpNet;

use super::url::Url;

pub(super) fn bypasses(server: &Url, no_proxy: &str) -> bool {
    let is_loopback =
        server.host == "localhost" || ip(&server.host).is_some_and(|ip| ip.is_loopback());
    let entries = no_proxy.to_lowercase();
    is_loopback
        || entries
            .split(',')
            .any(|entry| matches(entry.trim(), server))
}

/// An entry that cannot be understood matches nothing.
fn matches(entry: &str, server: &Url) -> bool {
    if entry == "*" {
        return true;
    }
    let address = ip(&server.host);
    if let Ok(network) = entry.parse::<IpNet>() {
        return address.is_some_and(|address| network.contains(&address));
    }
    let (host, port) = match entry.rsplit_once(':') {
        Some((host, port)) if host.ends_with(']') || !host.contains(':') => (host, port),
        _ => (entry, ""),
    };
    // Go takes the brackets off an IPv6 address only before a port.
    if host == entry && entry.starts_with('[') {
        return false;
    }
    if host.is_empty() || !(port.is_empty() || port == server.port.to_string()) {
        return false;
    }
    if address.is_some() {
        return ip(host) == address;
    }
    // With a leading dot it stands for the subdomains alone.
    match host.strip_prefix("*.").or(host.strip_prefix('.')) {
        Some(domain) => server.host.ends_with(&format!(".{domain}")),
        None => server.host == host || server.host.ends_with(&format!(".{host}")),
    }
}

fn ip(host: &str) -> Option<IpAddr> {
    let address: IpAddr = host.trim_matches(['[', ']']).parse().ok()?;
    Some(address.to_canonical())
}

#[cfg(test)]
mod tests {
    use super::{Url, bypasses};

    #[test]
    fn entries_match_as_in_go() {
        for (server, no_proxy, expected) in [
            ("localhost:6443", "", true),
            ("127.8.0.1", "", true),
            ("[::1]", "", true),
            ("[::ffff:127.0.0.1]", "", true),
            ("api.example.com", "", false),
            ("api.example.com.", ",", false),
            ("api.example.com", "a, *", true),
            ("api.example.com", "example.com", true),
            ("API.example.com", " <local>,, Api.Example.COM ,", true),
            ("api.example.com", "ample.com", false),
            ("api.example.com", ".example.com", true),
            ("api.example.com", "*.example.com", true),
            ("api.example.com", "*example.com", false),
            ("example.com", ".example.com,*.example.com", false),
            ("example.com", "example.com:443", true),
            ("example.com", "example.com:", true),
            ("example.com:6443", "example.com:443,:6443", false),
            ("example.com", "https://example.com", false),
            ("example.com", "a example.com,a;example.com", false),
            ("example.com", "0.0.0.0/0", false),
            ("10.1.2.3", "10.1.2.3", true),
            ("10.1.2.3", "10.9.9.9/8", true),
            ("10.1.2.3", "10.0.0.0/16,10.0.0.0/33,10.*,.3,2.3", false),
            ("10.1.2.3:6443", "10.1.2.3:6443", true),
            ("10.1.2.3:6443", "10.1.2.3:443", false),
            ("[fd00::1]", "fd00:0::1", true),
            ("[fd00::1]", "[fd00::1]:443", true),
            ("[fd00::1]", "[fd00::1]", false),
            ("[fd00::1]", "fd00::/8", true),
        ] {
            let url = Url::parse(&format!("https://{server}")).unwrap();
            assert_eq!(bypasses(&url, no_proxy), expected, "{url} with {no_proxy}");
        }
    }
}
