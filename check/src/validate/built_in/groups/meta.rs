//! Label selectors, and the metadata of templates.

use crdsmith_schema_model::TextFormat;

use crate::validate::built_in::field::Field;
use crate::validate::built_in::rule::Rule::Check;
use crate::validate::built_in::rule::Rules;
use crate::validate::metadata::MAX_ANNOTATION_BYTES;

pub(super) const RULES: Rules = &[(
    "meta.v1.LabelSelectorRequirement",
    &[Check(operator_and_values)],
)];

/// For every sort of selector requirement.
pub(super) fn operator_and_values(requirement: Field<'_>) {
    let values = requirement.get("values");
    match requirement.get("operator").text() {
        "In" | "NotIn" => values.require("when the operator is `In` or `NotIn`"),
        "Exists" | "DoesNotExist" => {
            values.forbid("when the operator is `Exists` or `DoesNotExist`")
        }
        "Gt" | "Lt" if values.items().len() != 1 => {
            values.refuse("must have one item when the operator is `Gt` or `Lt`");
        }
        _ => {}
    }
}

/// The first part of a label selector that these labels do not meet.
pub(super) fn unmet<'a>(
    selector: Field<'a>,
    label: impl Fn(&'a str) -> Option<&'a str>,
) -> Option<Field<'a>> {
    for (key, wanted) in selector.get("matchLabels").entries() {
        if label(key) != Some(wanted.text()) {
            return Some(wanted);
        }
    }
    selector
        .get("matchExpressions")
        .items()
        .find(|requirement| {
            let value = label(requirement.get("key").text());
            let is_listed = value.is_some_and(|value| requirement.get("values").holds(value));
            match requirement.get("operator").text() {
                "In" => !is_listed,
                "NotIn" => is_listed,
                "Exists" => value.is_none(),
                "DoesNotExist" => value.is_some(),
                _ => false,
            }
        })
}

/// A controller must select the pods that it makes.
pub(super) fn selector_matches_template(spec: Field<'_>) {
    let labels = spec.at("template.metadata.labels");
    let label = |key| labels.has(key).then(|| labels.get(key).text());
    if let Some(part) = unmet(spec.get("selector"), label) {
        part.refuse(NO_MATCH);
    }
}

pub(super) const NO_MATCH: &str = "does not match the labels in `template.metadata.labels`";

/// Of a template's metadata the server checks no more than this.
pub(super) fn labels_and_annotations(template: Field<'_>) {
    let metadata = template.get("metadata");
    if !metadata.is_known() {
        return;
    }
    let [labels, annotations] = ["labels", "annotations"].map(|key| metadata.get(key));
    for (key, value) in labels.entries() {
        value.check_key(key, TextFormat::QualifiedName);
        value.check_format(TextFormat::LabelValue);
    }
    for (key, value) in annotations.entries() {
        value.check_key(key, TextFormat::AnnotationKey);
    }
    if byte_count(annotations) > MAX_ANNOTATION_BYTES {
        annotations.refuse(format!(
            "must hold at most {MAX_ANNOTATION_BYTES} bytes in all"
        ));
    }
}

/// The template of a claim may have no other metadata.
pub(super) fn claim_template_metadata(template: Field<'_>) {
    for (key, field) in template.get("metadata").entries() {
        if !matches!(key, "annotations" | "labels") {
            field.forbid("in the template of a claim");
        }
    }
    labels_and_annotations(template);
}

/// The size of a map's keys and values.
pub(super) fn byte_count(map: Field<'_>) -> usize {
    let entries = map.entries();
    entries
        .map(|(key, value)| key.len() + value.text().len())
        .sum()
}
