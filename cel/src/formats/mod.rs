//! Text formats, read as the API server's Go libraries read them.

pub(crate) mod duration;
mod names;
pub(crate) mod number;
pub(crate) mod quantity;
pub(crate) mod time;
pub(crate) mod url;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use self::quantity::Quantity;

/// A format of strings that Kubernetes checks, quirks included.
///
/// ```
/// use crdsmith_cel::Format;
/// assert!(Format::Duration.accepts("1d"));
/// assert_eq!(Format::Dns1123Label.problems("a.b"), ["must not contain dots"]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// The name of a namespace.
    Dns1123Label,
    /// The name of most objects.
    Dns1123Subdomain,
    /// The name of a Service: a label that starts with a letter.
    Dns1035Label,
    /// A `generateName` for a [`Dns1123Label`](Self::Dns1123Label).
    Dns1123LabelPrefix,
    /// A `generateName` for a [`Dns1123Subdomain`](Self::Dns1123Subdomain).
    Dns1123SubdomainPrefix,
    /// A `generateName` for a [`Dns1035Label`](Self::Dns1035Label).
    Dns1035LabelPrefix,
    /// The key of a label, a finalizer, or in lower case the key of an annotation.
    QualifiedName,
    /// The value of a label.
    LabelValue,
    /// `format: uri`.
    Uri,
    /// `format: uuid`.
    Uuid,
    /// `format: byte`.
    Byte,
    /// `format: date`.
    Date,
    /// `format: date-time`.
    DateTime,
    /// `format: duration`.
    Duration,
    /// A resource quantity, such as `500m` or `2Gi`.
    Quantity,
    /// A duration as Go reads one, such as `1h30m`.
    GoDuration,
    /// A URL with `https` and a host, and without a user, a query or a fragment.
    WebhookUrl,
}

impl Format {
    /// Whether the text has this format.
    pub fn accepts(self, text: &str) -> bool {
        self.problems(text).is_empty()
    }

    /// What is wrong with the text, if anything. The messages never quote it.
    pub fn problems(self, text: &str) -> Vec<String> {
        let (accepted, problem) = match self {
            Self::Dns1123Label => return names::dns1123_label(text),
            Self::Dns1123Subdomain => return names::dns1123_subdomain(text),
            Self::Dns1035Label => return names::dns1035_label(text),
            Self::Dns1123LabelPrefix => return names::dns1123_label(&names::complete(text)),
            Self::Dns1123SubdomainPrefix => {
                return names::dns1123_subdomain(&names::complete(text));
            }
            Self::Dns1035LabelPrefix => return names::dns1035_label(&names::complete(text)),
            Self::QualifiedName => return names::qualified_name(text),
            Self::LabelValue => return names::label_value(text),
            Self::Uri => (url::is_request_uri(text), "invalid URI"),
            Self::Uuid => (is_uuid(text), "does not match the UUID format"),
            Self::Byte => (is_base64(text), "invalid base64"),
            Self::Date => (time::parse_date(text).is_some(), "invalid date"),
            Self::DateTime => (time::is_date_time(text), "invalid datetime"),
            Self::Duration => (duration::parse_field(text).is_some(), "invalid duration"),
            Self::Quantity => (Quantity::parse(text).is_some(), "invalid quantity"),
            Self::GoDuration => (duration::parse_go(text).is_some(), "invalid duration"),
            Self::WebhookUrl => (
                url::is_webhook(text),
                "must start with `https://` and a host, and have no user, query or fragment",
            ),
        };
        if accepted {
            Vec::new()
        } else {
            vec![problem.to_owned()]
        }
    }
}

/// Each dash is optional.
fn is_uuid(text: &str) -> bool {
    let mut rest = text;
    for length in [8, 4, 4, 4, 12] {
        if length != 8 {
            rest = rest.strip_prefix('-').unwrap_or(rest);
        }
        let digits = rest.bytes().take_while(u8::is_ascii_hexdigit);
        if digits.take(length).count() < length {
            return false;
        }
        rest = &rest[length..];
    }
    rest.is_empty()
}

fn is_base64(text: &str) -> bool {
    let digits = text.trim_end_matches('=');
    !text.is_empty()
        && text.len().is_multiple_of(4)
        && text.len() - digits.len() <= 2
        && digits
            .bytes()
            .all(|digit| digit.is_ascii_alphanumeric() || digit == b'+' || digit == b'/')
}

/// The server decodes a `byte` field with the URL alphabet, although it validates it with the
/// standard one.
pub(crate) fn decode_byte_field(text: &str) -> Option<Vec<u8>> {
    const URL_SAFE: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::URL_SAFE,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    URL_SAFE.decode(text.replace(['\r', '\n'], "")).ok()
}

/// Splits off the ASCII digits at the start.
fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// Splits off a sign, and tells whether it is a minus.
fn split_sign(text: &str) -> (bool, &str) {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    (text.starts_with('-'), unsigned)
}

/// Splits before the first character that passes the test, or at the end.
fn split_before(text: &str, test: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(test).unwrap_or(text.len()))
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}
