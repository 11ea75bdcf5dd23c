//! Walks a program's tree, charging what cel-go charges for each step under the API server's
//! settings.
//!
//! Each kind of node has a function of its own, the rarer ones not inlined, to keep the recursion's
//! frames small.

mod binding;
mod loops;

pub use self::binding::Binding;
use crate::budget::Meter;
use crate::error::{Error, ErrorKind, Result};
use crate::syntax::{Access, Binder, Call, Item, Mode, Node, Selector, Tree};
use crate::value::{Map, Value, comparison_cost, locate};

const LIST_COST: u64 = 10;
const MAP_COST: u64 = 30;

pub(crate) struct Evaluator<'a, 'b> {
    pub(crate) tree: &'a Tree,
    pub(crate) bindings: &'b dyn Fn(&str) -> Option<Binding<'a>>,
    pub(crate) meter: Meter,
}

/// A macro's variable. If it is an error, that matters only once it is read.
pub(crate) struct Local<'a, 's> {
    value: Result<Value<'a>>,
    outer: Scope<'a, 's>,
}

type Scope<'a, 's> = Option<&'s Local<'a, 's>>;

impl<'a> Evaluator<'a, '_> {
    pub(crate) fn eval(&mut self, node: &'a Node, scope: Scope<'a, '_>) -> Result<Value<'a>> {
        match node {
            Node::Constant(value) => Ok(value.borrowed()),
            Node::Variable(index) => self.variable(*index),
            Node::Local(distance) => self.local(*distance, scope),
            Node::Access(access) => self.access(access, scope),
            Node::List(items) => self.list(items, scope),
            Node::Map(entries) => self.map(entries, scope),
            Node::Logic { .. } | Node::Equal { .. } | Node::Not(_) => {
                self.condition(node, scope).map(Value::Bool)
            }
            Node::Conditional(operands) => self.conditional(operands, scope),
            Node::Fallback { unwrap, operands } => self.fallback(*unwrap, operands, scope),
            Node::Call(call) => self.call(call, scope),
            Node::Loop(comprehension) => self.comprehension(comprehension, scope),
            Node::Message(message) => {
                Err(Error::unknown_function(&message.name, message.fields.len()))
            }
            Node::Bind(binder, operands) => self.bind(*binder, operands, scope),
        }
    }

    /// Most of a rule is conditions, and this way their results are never wrapped in values.
    fn condition(&mut self, node: &'a Node, scope: Scope<'a, '_>) -> Result<bool> {
        match node {
            Node::Logic { decisive, terms } => self.logic(*decisive, terms, scope),
            Node::Equal { negated, operands } => self.equal(*negated, operands, scope),
            Node::Not(operand) => {
                let holds = self.condition(operand, scope)?;
                self.meter.charge(1)?;
                Ok(!holds)
            }
            _ => match self.eval(node, scope) {
                Ok(Value::Bool(holds)) => Ok(holds),
                other => Err(expected("bool", &other?)),
            },
        }
    }

    fn variable(&mut self, index: usize) -> Result<Value<'a>> {
        self.meter.charge(1)?;
        let name = &self.tree.variables[index];
        let Some(binding) = (self.bindings)(name) else {
            let message = format!("`{name}` has no value");
            return Err(Error::new(ErrorKind::Missing, message).named(name));
        };
        match binding.value {
            Some(json) if !binding.optional => Value::view(json, binding.schema),
            Some(json) => Value::optional(Some(Value::view(json, binding.schema)?)),
            None => Ok(Value::Optional(None)),
        }
    }

    fn local(&mut self, distance: usize, scope: Scope<'a, '_>) -> Result<Value<'a>> {
        self.meter.charge(1)?;
        match std::iter::successors(scope, |local| local.outer).nth(distance) {
            Some(local) => local.value.clone(),
            None => Err(Error::other("a macro's variable is out of scope")),
        }
    }

    fn access(&mut self, access: &'a Access, scope: Scope<'a, '_>) -> Result<Value<'a>> {
        let operand = self.eval(&access.operand, scope)?;
        // A field of an object in the input needs nothing but the look-up.
        if let (Value::Map(Map::Json(fields, schema)), Selector::Field(field)) =
            (&operand, &access.selector)
            && access.mode != Mode::Optional
            && is_attribute(&access.operand)
        {
            let unescaped = field.unescaped.as_deref();
            let undeclared = self.tree.dialect.reads_undeclared();
            let found = locate(fields, *schema, &field.written, unescaped, undeclared);
            if access.mode == Mode::Presence {
                if let Some((json, schema)) = found {
                    Value::view(json, schema)?;
                }
                return Ok(Value::Bool(found.is_some()));
            }
            self.meter.charge(1)?;
            return match found {
                Some((json, schema)) => Value::view(json, schema),
                None => Err(missing(&access.selector, &operand)),
            };
        }
        self.select(access, operand, scope)
    }

    #[inline(never)]
    fn select(
        &mut self,
        access: &'a Access,
        operand: Value<'a>,
        scope: Scope<'a, '_>,
    ) -> Result<Value<'a>> {
        let (container, chained) = match &operand {
            Value::Optional(None) if access.mode == Mode::Presence => {
                return Ok(Value::Bool(false));
            }
            Value::Optional(None) => return Ok(operand),
            Value::Optional(Some(content)) => (&**content, true),
            plain => (plain, false),
        };
        let undeclared = self.tree.dialect.reads_undeclared();
        let found = match (&access.selector, container) {
            (Selector::Field(field), Value::Map(map)) => {
                map.field(&field.written, field.unescaped.as_deref(), undeclared)
            }
            (Selector::Field(field), other) => {
                element(other, &Value::str(&field.written), undeclared)
            }
            (Selector::Index(index), _) => element(container, &self.key(index, scope)?, undeclared),
        }?;
        let start = u64::from(!is_attribute(&access.operand));
        match access.mode {
            Mode::Presence => {
                self.meter.charge(start)?;
                Ok(Value::Bool(found.is_some()))
            }
            Mode::Required if !chained => {
                self.meter.charge(start + 1)?;
                found.ok_or_else(|| missing(&access.selector, container))
            }
            _ => {
                self.meter.charge(start + u64::from(found.is_some()))?;
                Value::optional(found)
            }
        }
    }

    fn key(&mut self, index: &'a Node, scope: Scope<'a, '_>) -> Result<Value<'a>> {
        let key = self.unpriced(index, scope)?;
        self.meter.touch_bytes(key.size())?;
        Ok(key)
    }

    /// Evaluates a node in a place where cel-go resolves a variable without counting it.
    fn unpriced(&mut self, node: &'a Node, scope: Scope<'a, '_>) -> Result<Value<'a>> {
        let value = self.eval(node, scope);
        if value.is_ok() && is_attribute(node) && !matches!(node, Node::Conditional(_)) {
            self.meter.refund(1);
        }
        value
    }

    fn item(&mut self, item: &'a Item, scope: Scope<'a, '_>) -> Result<Option<Value<'a>>> {
        match self.eval(&item.node, scope)? {
            value if !item.optional => Ok(Some(value)),
            Value::Optional(content) => Ok(content.as_deref().cloned()),
            other => Err(expected("optional", &other)),
        }
    }

    #[inline(never)]
    fn list(&mut self, items: &'a [Item], scope: Scope<'a, '_>) -> Result<Value<'a>> {
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            values.extend(self.item(item, scope)?);
        }
        self.meter.charge(LIST_COST)?;
        self.meter.touch_values(items.len())?;
        Value::list(values)
    }

    #[inline(never)]
    fn map(&mut self, entries: &'a [(Node, Item)], scope: Scope<'a, '_>) -> Result<Value<'a>> {
        let mut values = Vec::with_capacity(entries.len());
        for (key, item) in entries {
            let key = self.eval(key, scope)?;
            values.extend(self.item(item, scope)?.map(|value| (key, value)));
        }
        self.meter.charge(MAP_COST)?;
        self.meter.touch_values(2 * entries.len())?;
        Value::map(values)
    }

    fn logic(&mut self, decisive: bool, terms: &'a [Node], scope: Scope<'a, '_>) -> Result<bool> {
        self.meter.touch_bytes(terms.len())?;
        let mut failure = None;
        for term in terms {
            match self.condition(term, scope) {
                Ok(holds) if holds == decisive => return Ok(decisive),
                Ok(_) => {}
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        failure.map_or(Ok(!decisive), Err)
    }

    fn conditional(
        &mut self,
        [test, then, otherwise]: &'a [Node; 3],
        scope: Scope<'a, '_>,
    ) -> Result<Value<'a>> {
        let holds = self.condition(test, scope)?;
        self.unpriced(if holds { then } else { otherwise }, scope)
    }

    fn equal(
        &mut self,
        negated: bool,
        operands: &'a [Node; 2],
        scope: Scope<'a, '_>,
    ) -> Result<bool> {
        let left = self.eval(&operands[0], scope)?;
        // The commonest comparison of all.
        if let (Value::String(text), Node::Constant(literal @ Value::String(wanted))) =
            (&left, &operands[1])
        {
            self.meter.charge(comparison_cost(&left, literal))?;
            return Ok((**text == **wanted) != negated);
        }
        let mut values = [left, self.eval(&operands[1], scope)?];
        type_empty_sum(operands, &mut values);
        self.meter.charge(comparison_cost(&values[0], &values[1]))?;
        let equal = values[0].equals(&values[1], &mut self.meter);
        // To cel-go, operands that cannot be compared are an error for `==` but differ for `!=`.
        if negated {
            Ok(!matches!(equal, Ok(true)))
        } else {
            equal
        }
    }

    #[inline(never)]
    fn fallback(
        &mut self,
        unwrap: bool,
        [first, second]: &'a [Node; 2],
        scope: Scope<'a, '_>,
    ) -> Result<Value<'a>> {
        match self.eval(first, scope)? {
            Value::Optional(None) => self.eval(second, scope),
            Value::Optional(Some(content)) if unwrap => Ok(Value::clone(&content)),
            present => Ok(present),
        }
    }

    fn call(&mut self, call: &'a Call, scope: Scope<'a, '_>) -> Result<Value<'a>> {
        match &*call.arguments {
            [only] => {
                let values = [self.eval(only, scope)?];
                self.apply(call, &values)
            }
            [first, second] => {
                let mut values = [self.eval(first, scope)?, self.eval(second, scope)?];
                type_empty_sum(&call.arguments, &mut values);
                self.apply(call, &values)
            }
            more => {
                let values = more.iter().map(|argument| self.eval(argument, scope));
                let values = values.collect::<Result<Vec<_>>>()?;
                self.apply(call, &values)
            }
        }
    }

    fn apply(&mut self, call: &Call, values: &[Value<'a>]) -> Result<Value<'a>> {
        call.callee.call(values, self.tree.dialect, &mut self.meter)
    }

    #[inline(never)]
    fn bind(
        &mut self,
        binder: Binder,
        [value, body]: &'a [Node; 2],
        scope: Scope<'a, '_>,
    ) -> Result<Value<'a>> {
        let value = match self.eval(value, scope) {
            value if binder == Binder::Bind => value,
            Ok(Value::Optional(Some(content))) => Ok(Value::clone(&content)),
            empty @ (Ok(Value::Optional(None)) | Err(_)) => return self.meter.charge(2).and(empty),
            Ok(other) => return Err(expected("optional", &other)),
        };
        let outer = scope;
        let result = self.eval(body, Some(&Local { value, outer }))?;
        match binder {
            Binder::Bind => Ok(result),
            Binder::OptFlatMap => {
                self.meter.charge(3)?;
                Ok(result)
            }
            Binder::OptMap => {
                self.meter.charge(4)?;
                Value::optional(Some(result))
            }
        }
    }
}

/// The server gives the sum of an empty list the static type of its items. With no schema to tell
/// that, we take the type of the other operand.
#[inline]
fn type_empty_sum(operands: &[Node], values: &mut [Value<'_>; 2]) {
    for (sum, other) in [(0, 1), (1, 0)] {
        if let (Value::Int(0), Node::Call(call)) = (&values[sum], &operands[sum])
            && call.callee.name == "sum"
        {
            values[sum] = match values[other] {
                Value::Uint(_) => Value::Uint(0),
                Value::Double(_) => Value::Double(0.0),
                Value::Duration(_) | Value::Timestamp(_) => Value::Duration(0),
                _ => Value::Int(0),
            };
        }
    }
}

/// Whether cel-go plans the node as a variable with selections, which further selections extend.
fn is_attribute(node: &Node) -> bool {
    matches!(
        node,
        Node::Variable(_) | Node::Local(_) | Node::Access(_) | Node::Conditional(_)
    )
}

/// What a container holds under a key or index. To cel-go, anything else holds nothing.
fn element<'a>(
    container: &Value<'a>,
    key: &Value<'_>,
    undeclared: bool,
) -> Result<Option<Value<'a>>> {
    match container {
        Value::Map(map) => map.get(key, undeclared),
        Value::List(list) => {
            // The server's own lists take only an int.
            let takes_type = matches!(key, Value::Int(_)) || !container.is_kubernetes_type();
            let index = match key.whole() {
                Some(index) if takes_type => index,
                _ => return Err(Error::no_overload("[]", ["list", key.type_name()])),
            };
            match usize::try_from(index) {
                Ok(index) if index < list.len() => list.get(index).map(Some),
                _ => Ok(None),
            }
        }
        _ => Ok(None),
    }
}

#[cold]
fn missing(selector: &Selector, container: &Value<'_>) -> Error {
    let name = match (selector, container) {
        (_, Value::List(_)) => return Error::new(ErrorKind::Missing, "index out of bounds"),
        (Selector::Field(field), _) => field.written.as_str(),
        (Selector::Index(Node::Constant(Value::String(key))), _) => key,
        // A computed key is a value, and may be secret.
        _ => return Error::new(ErrorKind::Missing, "no such key"),
    };
    Error::new(ErrorKind::Missing, format!("no such key: {name}")).named(name)
}

#[cold]
fn expected(wanted: &str, found: &Value<'_>) -> Error {
    let found = found.type_name();
    Error::wrong_type(format!(
        "no such overload: expected {wanted}, found {found}"
    ))
}
