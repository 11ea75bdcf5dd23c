//! Random CEL rules for a schema. Most have the right types.

use crdsmith_cel::escape_property;
use crdsmith_schema::json::{entries, text};
use fastrand::Rng;
use serde_json::{Value, json};

// In a template `$` is the value and `#` a fresh variable. `«a»` is a test of `a` as an element of
// the value, `‹a›` of `a` as a value of the same type, and `⟨a⟩` of `a` as a string.
#[rustfmt::skip]
const ON_TEXT: &[&str] = &[
    "$ != ''", "$.size() < 64", "$ == $", "$ < 'm'", "$ in ['a', 'b']", "$.startsWith('a')", "$.endsWith($)",
    "$.contains('/')", "$.contains($)", "$.matches('^[a-z][-a-z0-9]*$$')", "matches($, '^a+')", "$.indexOf('.') < 0",
    "‹$.lowerAscii()›", "‹$.trim()›", "‹$.substring(1)›", "‹$.replace('-', '__')›", "‹($ + '.local')›", "‹string($)›",
    "‹$.split('/')[0]›", "$.split(',').all(#, ‹#›)", "$.split('.', 3).size() == 3", "‹$.find('[0-9]+')›", "‹'%s'.format([$])›",
    "isURL($) && url($).getScheme() == 'https'", "isIP($) || isCIDR($)", "cidr('10.0.0.0/8').containsIP($)",
    "isQuantity($) && quantity($).isLessThan(quantity('1Gi'))", "isSemver($)", "duration($) > duration('1s')",
    "!format.dns1123Label().validate($).hasValue()", "int($) > 0", "$ == null", "$.reverse() == $",
];
#[rustfmt::skip]
const ON_NUMBER: &[&str] = &[
    "$ > 0", "$ <= 1.5", "$ == 1", "$ != 0.5", "$ % 2 == 0", "$ in [1, 2]", "‹($ + $)›", "‹-$›", "⟨string($)⟩", "double($) < 1e3",
];
const ON_FLAG: &[&str] = &["$", "!$", "$ == true", "($ ? 1 : 0) < 1"];
const ON_TIME: &[&str] = &[
    "$ == $",
    "$ > duration('1s')",
    "$ < timestamp('2030-01-01T00:00:00Z')",
    "$.getHours() < 9",
    "$ != null",
];
#[rustfmt::skip]
const ON_ANY: &[&str] = &["type($) == string ? ⟨$⟩ : $ > 0", "$ == 1 || $ == 'a'", "⟨string($)⟩", "⟨$⟩", "$ != null", "$"];
#[rustfmt::skip]
const ON_LIST: &[&str] = &[
    "$.all(#, «#»)", "$.all(#, «#»)", "$.exists(#, «#»)", "$.exists_one(#, «#»)", "$.all(i#, #, «#»)", "$.size() > 0", "«$[0]»",
    "$.filter(#, «#»).size() < 2", "$.all(#, $.exists_one(y#, # == y#))", "$.all(#, # in $)", "$ == $", "$ != []",
    "‹$.filter(#, true)›", "‹$.map(#, #)›", "‹($ + $)›", "‹$.distinct()›", "‹$.slice(0, 2)›", "‹$.transformList(i#, #, #)›",
    "$.all(#, «#» && «#»)", "$.isSorted()", "sets.contains($, $)", "⟨$.join(',')⟩", "$.indexOf($[0]) == 0", "$[?0].optMap(#, «#»).orValue(true)",
];
#[rustfmt::skip]
const ON_MAP: &[&str] = &[
    "$.all(#, «$[#]»)", "$.all(#, ⟨#⟩)", "$.exists(k#, #, «#»)", "'a' in $", "$.size() < 9", "«$['a']»", "«$.a»", "$ == $",
    "has($.a)", "‹$.transformMap(k#, #, #)›", "$.map(#, $[#]).all(#, «#»)",
];
/// `@` is one of its fields, and `%%` another.
#[rustfmt::skip]
const ON_OBJECT: &[&str] = &[
    "«$.@»", "«$.@»", "«$.@»", "!has($.@) || «$.@»", "has($.@) ? «$.@» : ‹$›", "has($.@)", "$.@.all(#, # != $.%%)", "$.?@.hasValue()", "‹$› && ‹$›",
    "$.?@.optMap(#, «#»).orValue(true)", "«$.?@.value()»", "[has($.@), true].exists_one(#, #)", "$ == $",
];

pub(super) fn rule(schema: &Value, rng: &mut Rng) -> String {
    let mut writer = Writer { rng, variables: 0 };
    match writer.rng.u8(..16) {
        0 => "self == oldSelf".to_owned(),
        1 => writer.test("oldSelf", schema),
        _ => writer.test("self", schema),
    }
}

struct Writer<'a> {
    rng: &'a mut Rng,
    variables: usize,
}

impl Writer<'_> {
    fn test(&mut self, value: &str, schema: &Value) -> String {
        self.variables += 1;
        if self.variables > 12 {
            return format!("{value} == {value}");
        }
        let mut field = "nope".to_owned();
        let mut element = schema
            .get("items")
            .unwrap_or(&schema["additionalProperties"]);
        let properties: Vec<_> = entries(&schema["properties"]).collect();
        if let Some((name, property)) = self.rng.choice(properties.iter().copied()) {
            (field, element) = (escape_property(name).unwrap_or(field), property);
        }
        let templates = self.templates(schema);
        let template = self.rng.choice(templates).unwrap();
        let variable = format!("v{}", self.variables);
        let other = self
            .rng
            .choice(&properties)
            .and_then(|(name, _)| escape_property(name));
        let filled = template
            .replace("%%", &other.unwrap_or_default())
            .replace('@', &field)
            .replace('#', &variable);
        let pieces: Vec<_> = filled
            .split("$$")
            .map(|piece| piece.replace('$', value))
            .collect();

        let (filled, string) = (pieces.join("$"), json!({"type": "string"}));
        let (mut written, mut rest) = (String::new(), filled.as_str());
        while let Some(start) = rest.find(['«', '‹', '⟨']) {
            written += &rest[..start];
            let mut inner = rest[start..].chars();
            let of_inner = match inner.next() {
                Some('«') => element,
                Some('‹') => schema,
                _ => &string,
            };
            let subject;
            (subject, rest) = inner.as_str().split_once(['»', '›', '⟩']).unwrap();
            written += &format!("({})", self.test(subject, of_inner));
        }
        written + rest
    }

    fn templates(&mut self, schema: &Value) -> &'static [&'static str] {
        if self.rng.u8(..30) == 0 {
            return self
                .rng
                .choice([ON_TEXT, ON_NUMBER, ON_FLAG, ON_LIST, ON_MAP, ON_OBJECT])
                .unwrap();
        }
        match text(&schema["type"]) {
            "string" if matches!(text(&schema["format"]), "date" | "date-time" | "duration") => {
                ON_TIME
            }
            "string" => ON_TEXT,
            "integer" | "number" => ON_NUMBER,
            "boolean" => ON_FLAG,
            "array" => ON_LIST,
            "object" if schema["additionalProperties"].is_object() => ON_MAP,
            "object" => ON_OBJECT,
            _ => ON_ANY,
        }
    }
}
