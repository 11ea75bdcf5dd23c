//! The prices of operators and functions, and the sizes of their results.
//!
//! A `dyn` operand may meet several overloads, and the dearest one counts.

use super::operand::Operand;
use super::path::{Origin, Path, Step};
use super::size::{Contents, Size, scaled, sum};
use super::{Estimator, NEW_LIST, scalar_size};
use crate::library::Style;
use crate::syntax::{Call, Node};
use crate::types::Type;
use crate::value::{Special, Value};

/// The price of passing over one byte.
const PASS: f64 = 0.1;

/// The first release that prices `matches(text, pattern)` like `text.matches(pattern)`.
const PRICES_GLOBAL_MATCHES: u32 = 37;

/// The price of comparing every item of a list with every other.
pub(super) fn sorting(items: u64, key: &Type<'_>) -> u64 {
    let factor = if is_text(key) { 2.0 + PASS } else { 2.0 };
    scaled(items.saturating_mul(items), factor).saturating_add(NEW_LIST + 1)
}

fn is_text(of: &Type<'_>) -> bool {
    matches!(of, Type::String | Type::Bytes)
}

fn may_be_text(of: &Type<'_>) -> bool {
    is_text(of) || matches!(of, Type::Dyn)
}

/// A literal count. A negative one wraps around, as on the server.
fn literal(node: Option<&Node>) -> Option<u64> {
    match node? {
        Node::Constant(Value::Int(count)) => Some(count.cast_unsigned()),
        _ => None,
    }
}

fn giving<'a>(price: u64, most: u64) -> Operand<'a> {
    Operand::costing(price).sized(Size::up_to(most))
}

/// A call whose arguments have been estimated. The receiver comes first.
struct Priced<'a, 'c> {
    name: &'static str,
    nodes: &'c [Node],
    operands: &'c [Operand<'a>],
    types: &'c [&'c Type<'a>],
}

impl<'a> Estimator<'a, '_> {
    pub(super) fn equal(&mut self, negated: bool, nodes: &[Node; 2]) -> Operand<'a> {
        let [left, right] = nodes.each_ref().map(|node| self.visit(node));
        let named = match nodes.each_ref().map(|node| self.types.of(node)) {
            [Type::Named(name), Type::Named(_)] if !negated => *name,
            _ => "",
        };
        let price = match named {
            Special::IP | Special::CIDR | Special::QUANTITY | Special::SEMVER => 1,
            Special::FORMAT => 7,
            Special::URL => scaled(right.size.map_or(1, |size| size.most), PASS),
            _ => self.comparison(&left, &right),
        };
        Operand::costing(sum([left.cost, right.cost, price]))
    }

    pub(super) fn call(&mut self, Call { callee, arguments }: &Call) -> Operand<'a> {
        let types: Vec<_> = arguments.iter().map(|node| self.types.of(node)).collect();
        let is_global = callee
            .candidates
            .iter()
            .any(|each| each.style == Style::Global);
        // A receiver is estimated last, which matters to shared paths.
        let (receiver, others) = arguments.split_at(usize::from(!is_global));
        let mut operands: Vec<_> = others
            .iter()
            .chain(receiver)
            .map(|node| self.visit(node))
            .collect();
        operands.rotate_right(receiver.len());
        let call = Priced {
            name: callee.name,
            nodes: arguments,
            operands: &operands,
            types: &types,
        };
        let priced = match callee.name {
            "matches" if is_global && self.minor < PRICES_GLOBAL_MATCHES => None,
            _ => (self.operator(&call))
                .or_else(|| self.on_text(&call))
                .or_else(|| self.on_list(&call))
                .or_else(|| self.on_special(&call)),
        };
        let mut result = priced.unwrap_or_else(|| Operand {
            label: format!("{}(...)", callee.name),
            ..Operand::costing(1)
        });
        let costs = operands.iter().map(|operand| operand.cost);
        result.cost = sum(costs.chain([result.cost]));
        result
    }

    fn pass(&mut self, operand: &Operand<'_>) -> u64 {
        scaled(self.weigh(operand), PASS)
    }

    /// A comparison ends with the shorter side.
    fn comparison(&mut self, left: &Operand<'_>, right: &Operand<'_>) -> u64 {
        let is_left_shorter = left.size().most <= right.size().most;
        self.pass(if is_left_shorter { left } else { right })
    }

    fn operator(&mut self, call: &Priced<'a, '_>) -> Option<Operand<'a>> {
        let may_be_text = call.types.iter().all(|of| may_be_text(of));
        let least = u64::from(call.types.iter().all(|of| matches!(of, Type::Dyn)));
        Some(match (call.name, call.operands, call.types) {
            ("<" | "<=" | ">" | ">=", [left, right], _) if may_be_text => {
                Operand::costing(self.comparison(left, right).max(least))
            }
            ("+", [left, right], _) if may_be_text => {
                let bytes = self.weigh(left).saturating_add(self.weigh(right));
                Operand::costing(scaled(bytes, PASS).max(least))
                    .sized(left.size().plus(right.size()))
            }
            ("+", [left, right], [Type::List(_), _] | [_, Type::List(_)]) => Operand {
                contents: Contents::union(left.contents, right.contents),
                ..giving(1, self.weigh(left).saturating_add(self.weigh(right)))
            },
            ("in", [_, list], [_, Type::List(_)]) => Operand::costing(self.weigh(list)),
            ("in", [_, list], [_, Type::Dyn]) => Operand::costing(self.weigh(list).max(1)),
            ("dyn", [value], _) => Operand {
                cost: 1,
                path: Path::default(),
                origin: Origin::Computed,
                ..value.clone()
            },
            ("string", [bytes], [Type::Bytes | Type::Dyn]) => {
                giving(self.pass(bytes).max(least), bytes.size().most)
            }
            ("bytes", [text], [Type::String | Type::Dyn]) => giving(
                self.pass(text).max(least),
                text.size().most.saturating_mul(4),
            ),
            _ => return None,
        })
    }

    fn on_text(&mut self, call: &Priced<'a, '_>) -> Option<Operand<'a>> {
        let (text, rest) = call.operands.split_first()?;
        let bytes = text.size().most;
        Some(match (call.name, rest) {
            ("startsWith" | "endsWith", [part]) => Operand::costing(self.pass(part)),
            ("contains", [part]) => {
                Operand::costing(self.pass(text).saturating_mul(self.pass(part)))
            }
            ("matches", [pattern]) => Operand::costing(self.search(text, pattern)),
            ("find" | "findAll", [pattern, ..]) => giving(self.search(text, pattern), bytes),
            ("lowerAscii" | "upperAscii" | "trim" | "substring" | "url", _) => {
                Operand::costing(self.pass(text)).sized(text.size())
            }
            ("strings.quote", _) => giving(self.pass(text), sum([bytes, bytes, 2])),
            ("format", _) => Operand {
                label: "format(...)".to_owned(),
                ..Operand::costing(self.pass(text))
            },
            ("split", _) => {
                let pieces = literal(call.nodes.get(2)).unwrap_or(bytes);
                giving(scaled(self.weigh(text), 2.0 * PASS), pieces)
            }
            ("replace", [old, new, ..]) => {
                let (old, new) = (old.size().least, self.weigh(new));
                let most = match old {
                    0 => sum([bytes.saturating_add(1).saturating_mul(new), bytes]),
                    _ if new <= old => bytes,
                    _ => bytes.div_ceil(old).saturating_mul(new),
                };
                giving(scaled(self.weigh(text), 2.0 * PASS), most)
            }
            _ => return None,
        })
    }

    fn search(&mut self, text: &Operand<'_>, pattern: &Operand<'_>) -> u64 {
        let pass = scaled(self.weigh(text).saturating_add(1), PASS);
        pass.saturating_mul(scaled(self.weigh(pattern), 0.25))
    }

    /// The size of a list's items. Only the schema tells it here, even for a literal.
    fn item_size(&mut self, list: &Operand<'a>, of_type: &Type<'_>) -> u64 {
        let origin = list.origin.step(&Step::Element);
        let item = Operand {
            size: origin.size().or(scalar_size(of_type)),
            origin,
            label: match list.origin {
                Origin::Computed => "an item of a computed list".to_owned(),
                _ => format!("{}[]", list.label),
            },
            ..Operand::default()
        };
        self.weigh(&item)
    }

    fn on_list(&mut self, call: &Priced<'a, '_>) -> Option<Operand<'a>> {
        let (list, rest) = call.operands.split_first()?;
        let items = match call.types.first()? {
            Type::List(items) => Some(&**items),
            _ => None,
        };
        let new_list = |work: u64, most| giving(work.saturating_add(NEW_LIST + 1), most);
        let count = list.size().most;
        Some(match (call.name, rest) {
            ("isSorted" | "sum" | "min" | "max" | "indexOf" | "lastIndexOf", _) => {
                let price = match items {
                    Some(items) if is_text(items) => {
                        let each = scaled(self.item_size(list, items), PASS).saturating_add(1);
                        self.weigh(list).saturating_mul(each)
                    }
                    Some(_) => self.weigh(list),
                    None => self.pass(list),
                };
                Operand {
                    label: format!("{}(...)", call.name),
                    ..Operand::costing(price)
                }
            }
            ("join", _) => {
                let each = items.map_or(0, |items| self.item_size(list, items));
                let separator = rest.first().map_or(0, |separator| self.weigh(separator));
                let separators = separator.saturating_mul(count.saturating_sub(1));
                let bytes = sum([self.weigh(list).saturating_mul(each), separators]);
                giving(scaled(bytes, PASS), bytes)
            }
            ("sets.contains" | "sets.intersects" | "sets.equivalent", [other]) => {
                let pairs = self.weigh(list).saturating_mul(self.weigh(other));
                let ways = if call.name == "sets.equivalent" {
                    2.0
                } else {
                    1.0
                };
                Operand::costing(scaled(pairs, ways).saturating_add(1))
            }
            // The server takes the number of comparisons for the size of the result.
            ("distinct" | "sort", _) => {
                let key = items.filter(|_| call.name == "sort").unwrap_or(&Type::Dyn);
                giving(sorting(self.weigh(list), key), count.saturating_mul(count))
            }
            ("reverse", _) => new_list(self.weigh(list), count),
            ("flatten", []) => new_list(self.weigh(list), count),
            ("flatten", _) => {
                let depth = literal(call.nodes.get(1)).unwrap_or(u64::MAX);
                new_list(self.weigh(list).saturating_mul(depth), count)
            }
            ("slice", _) => {
                let start = literal(call.nodes.get(1)).unwrap_or(0);
                let end = literal(call.nodes.get(2)).unwrap_or_else(|| self.weigh(list));
                new_list(end.wrapping_sub(start), end.wrapping_sub(start))
            }
            ("lists.range", _) => {
                let count = literal(call.nodes.first()).unwrap_or(u64::MAX);
                new_list(count, count)
            }
            _ => return None,
        })
    }

    /// Addresses, quantities, versions and formats.
    fn on_special(&mut self, call: &Priced<'a, '_>) -> Option<Operand<'a>> {
        let price = match (call.name, call.operands, call.types) {
            ("ip", _, [Type::Named(_)]) => 1,
            ("ip" | "isIP" | "cidr" | "isCIDR", [text], _)
            | ("quantity" | "isQuantity" | "semver" | "isSemver", [text, ..], _) => self.pass(text),
            ("ip.isCanonical", [text], _) => scaled(self.weigh(text), 2.0 * PASS),
            ("containsIP" | "containsCIDR", [_, other], [_, of_type]) => {
                let comparing = if call.name == "containsIP" { 4 } else { 7 };
                let parsing = if may_be_text(of_type) {
                    self.pass(other)
                } else {
                    0
                };
                parsing.saturating_add(comparing)
            }
            ("validate", [_, text], _) => self.pass(text).saturating_mul(32),
            _ => return None,
        };
        Some(Operand {
            label: format!("{}(...)", call.name),
            ..Operand::costing(price)
        })
    }
}
