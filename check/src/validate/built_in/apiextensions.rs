//! What the server asks of a CustomResourceDefinition. Only the mistakes that are certain are
//! reported.

use crdsmith_cel::{self as cel, ErrorKind};
use crdsmith_schema::{Kind, Type};
use serde_json::Value;

use crate::validate::node::CompiledRule;
use crate::validate::validator::Request;
use crate::validate::wording::Wanted;
use crate::validate::{Cause, Findings, Location, Node, constraints};

pub(super) fn check(request: Request<'_>, findings: &mut Findings) {
    let is_sound = findings.errors().is_empty() && !request.root.holds_unresolved();
    if request.kind.name != "CustomResourceDefinition" || !is_sound {
        return;
    }
    match Kind::from_crd(request.object) {
        Ok(kind) => check_kind(&kind, request.object, request.root, findings),
        Err(error) => {
            let finding = findings.error(Cause::Crd, error.path().clone(), error.cause());
            finding.help = error.remedy().map(str::to_owned);
        }
    }
    let show_values = findings.show_values;
    for error in findings.errors_mut() {
        error.cause = Cause::Crd;
        // These messages quote names, patterns and rules, which here are the object's values.
        if !show_values {
            error.message = "is not valid in a CRD".to_owned();
        }
    }
}

fn check_kind(kind: &Kind, crd: &Value, root: Location<'_>, findings: &mut Findings) {
    let name = format!("{}.{}", kind.plural, kind.group);
    if crd["metadata"]["name"] != name {
        let message = format!("must be `{name}`: the plural and the group");
        findings.error(Cause::Crd, root.key("metadata").key("name"), message);
    }
    let spec = root.key("spec");
    let versions = spec.key("versions");
    let stored = kind.versions.iter().filter(|version| version.storage);
    if stored.count() != 1 {
        let message = "must have exactly one version with `storage: true`";
        findings.error(Cause::Crd, versions, message);
    }
    for (index, version) in kind.versions.iter().enumerate() {
        let (node, at) = (Node::of_root(&version.schema), versions.index(index));
        visit(
            &node,
            true,
            at.key("schema").key("openAPIV3Schema"),
            findings,
        );
    }
}

/// The nodes inside `allOf`, `anyOf`, `oneOf` and `not` only restrict values, and so need no type.
fn visit(node: &Node, needs_type: bool, at: Location<'_>, findings: &mut Findings) {
    check_keywords(node, needs_type, at, findings);
    let properties = at.key("properties");
    for (name, property) in &node.properties {
        visit(property, needs_type, properties.key(name), findings);
    }
    if let Some(items) = &node.items {
        visit(items, needs_type, at.key("items"), findings);
    }
    if let Some(values) = &node.map_values {
        visit(values, needs_type, at.key("additionalProperties"), findings);
    }
    let Some(alternatives) = &node.alternatives else {
        return;
    };
    let lists = [
        ("allOf", &alternatives.all_of),
        ("anyOf", &alternatives.any_of),
        ("oneOf", &alternatives.one_of),
    ];
    for (key, nodes) in lists {
        for (index, node) in nodes.iter().enumerate() {
            visit(node, false, at.key(key).index(index), findings);
        }
    }
    if let Some(not) = &alternatives.not {
        visit(not, false, at.key("not"), findings);
    }
}

fn check_keywords(node: &Node, needs_type: bool, at: Location<'_>, findings: &mut Findings) {
    if let Some(why) = &node.unsupported {
        findings.error(Cause::Crd, at, why);
    } else if needs_type && node.wanted.is_none() && !node.preserves_unknown {
        findings.missing(at.key("type"));
    } else if needs_type && node.wanted == Some(Wanted::Type(Type::Array)) && node.items.is_none() {
        findings.missing(at.key("items"));
    }
    if let Some(pattern) = &node.pattern
        && let Err(error) = pattern.get()
    {
        findings.error(Cause::Crd, at.key("pattern"), error.to_string());
    }
    if let Some(default) = &node.default {
        constraints::check(default, None, node, at.key("default"), findings);
    }
    let rules = at.key("x-kubernetes-validations");
    for (index, rule) in node.rules.iter().enumerate() {
        check_rule(rule, node, rules.index(index), findings);
    }
}

fn check_rule(rule: &CompiledRule, node: &Node, at: Location<'_>, findings: &mut Findings) {
    let type_of = |variable: &str| match variable {
        "oldSelf" if rule.written.optional_old_self => {
            cel::Type::Optional(Box::new(cel::Type::of(node)))
        }
        _ => cel::Type::of(node),
    };
    let programs = [
        ("rule", Some(&rule.program), cel::Type::Bool),
        (
            "messageExpression",
            rule.message.as_ref(),
            cel::Type::String,
        ),
    ];
    for (key, program, wanted) in programs {
        let at = at.key(key);
        let checked = match program.map(|program| program.get()) {
            Some(Ok(program)) => program.check(type_of),
            Some(Err(error)) => Err(vec![error.clone()]),
            None => continue,
        };
        if let Ok(result) = &checked
            && !result.fits(&wanted)
        {
            let message = format!("must give a {wanted}, but gives {result}");
            findings.error(Cause::Crd, at, message);
        }
        for error in checked.err().unwrap_or_default() {
            if error.kind() == ErrorKind::UnknownFunction {
                findings.unchecked(Cause::UnknownFunction, at, error.to_string());
            } else {
                findings.error(Cause::Crd, at, error.to_string());
            }
        }
    }
}
