//! EndpointSlices.

use crdsmith_schema_model::TextFormat;

use crate::validate::Cause;
use crate::validate::built_in::field::Field;
use crate::validate::built_in::rule::Rule::Check;
use crate::validate::built_in::rule::Rules;
use crate::validate::built_in::{address, formats};

pub(super) const RULES: Rules = &[
    ("discovery.v1.Endpoint", &[Check(addresses_fit_type)]),
    ("discovery.v1.EndpointPort", &[Check(port_name)]),
    (
        "discovery.v1.EndpointSlice",
        &[Check(|slice| slice.get("ports").unique_by("name"))],
    ),
];

fn addresses_fit_type(endpoint: Field<'_>) {
    let address_type = endpoint.root().get("addressType").text();
    for address in endpoint.get("addresses").items() {
        if address_type == "FQDN" {
            let name = address.text();
            if !formats::is_domain(name.strip_suffix('.').unwrap_or(name)) {
                address.must(Cause::Format, "be a domain name of two or more parts");
            }
        } else if let Some(ip) = address::ip(address)
            && address::family(ip) == address_type
        {
            if ip.is_ipv6() && !address.is(&ip.to_string()) {
                address.must(Cause::Format, "be in its shortest form, and in lower case");
            }
            address.check_format(TextFormat::Ip);
            address::check_routable(address);
        } else if matches!(address_type, "IPv4" | "IPv6") {
            address.must(Cause::Format, "be an address of the slice's `addressType`");
        }
    }
}

fn port_name(port: Field<'_>) {
    let name = port.get("name");
    if !name.is("") {
        name.check_format(TextFormat::DnsLabel);
    }
}
