//! The language in which rules and keywords are compared. It has CEL's meaning: a term has a value
//! or is an error, and only `&&`, `||`, `?:` and loops can get past an error.

use serde_json::Value;

pub(super) const TRUE: Term = Term::Constant(Value::Bool(true));
pub(super) const FALSE: Term = Term::Constant(Value::Bool(false));

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Term {
    Constant(Value),
    Error,
    Variable(Variable),
    Field(Box<Term>, String),
    Has(Box<Term>, String),
    Not(Box<Term>),
    And(Vec<Term>),
    Or(Vec<Term>),
    If(Box<[Term; 3]>),
    Loop(Box<Loop>),
    /// It is an error if an argument is.
    Call(Function, Vec<Term>),
    /// Nothing is known of it, but that it depends on these terms alone and equals itself.
    Opaque(String, Vec<Term>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Variable {
    This,
    Old,
    /// That of a loop, by the number of loops around it, so that its name does not count.
    Item(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Loop {
    pub(super) fold: Fold,
    pub(super) variable: Variable,
    pub(super) range: Term,
    pub(super) body: Term,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fold {
    All,
    ExistsOne,
    Filter,
    Map,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Function {
    Equal,
    Less,
    Add,
    List,
    /// Of a string, a list or a map.
    Size,
    /// How many fields an object has in JSON.
    Count,
    /// A string, and a pattern that is a constant.
    Matches(String),
    /// The JSON string of a value to which CEL gives another type.
    Text,
    /// A test that cannot be an error, and of which no more is known.
    Test(String),
    Other(String),
}

impl Term {
    pub(super) fn this() -> Self {
        Self::Variable(Variable::This)
    }

    pub(super) fn constant(value: impl Into<Value>) -> Self {
        Self::Constant(value.into())
    }

    pub(super) fn field(&self, name: &str) -> Self {
        Self::Field(Box::new(self.clone()), name.to_owned())
    }

    pub(super) fn has(&self, name: &str) -> Self {
        Self::Has(Box::new(self.clone()), name.to_owned())
    }

    pub(super) fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    pub(super) fn choose(self, then: Self, otherwise: Self) -> Self {
        Self::If(Box::new([self, then, otherwise]))
    }

    pub(super) fn apply(self, function: Function) -> Self {
        Self::Call(function, vec![self])
    }

    pub(super) fn less(self, other: Self) -> Self {
        Self::Call(Function::Less, vec![self, other])
    }

    /// Between lists or objects the left one decides how they are compared, so their order stays.
    pub(super) fn equals(self, other: Self) -> Self {
        if self.is_scalar() || other.is_scalar() {
            return self.equals_scalar(other);
        }
        Self::Call(Function::Equal, vec![self, other])
    }

    /// If one of the two is a scalar, their order does not count. A constant comes last.
    pub(super) fn equals_scalar(self, other: Self) -> Self {
        let mut operands = vec![self, other];
        operands
            .sort_by_cached_key(|term| (matches!(term, Self::Constant(_)), format!("{term:?}")));
        Self::Call(Function::Equal, operands)
    }

    pub(super) fn is_among(&self, values: &[Value]) -> Self {
        let is = |value: &Value| self.clone().equals(Self::Constant(value.clone()));
        Self::Or(values.iter().map(is).collect())
    }

    /// Its value, if it is a number that a float holds exactly.
    pub(super) fn number(&self) -> Option<f64> {
        match self {
            Self::Constant(value) => value.as_f64().filter(|number| number.abs() < 9e15),
            _ => None,
        }
    }

    /// Whether it is certain to be no list, map or object, whatever the schema.
    fn is_scalar(&self) -> bool {
        match self {
            Self::Constant(value) => !value.is_array() && !value.is_object(),
            Self::Call(Function::Size | Function::Count, _) => true,
            _ => self.is_condition(),
        }
    }

    pub(super) fn is_condition(&self) -> bool {
        use Function::{Equal, Less, Matches, Test};

        match self {
            Self::Has(..) | Self::Not(_) | Self::And(_) | Self::Or(_) => true,
            Self::Call(function, _) => matches!(function, Equal | Less | Matches(_) | Test(_)),
            Self::Loop(inner) => matches!(inner.fold, Fold::All | Fold::ExistsOne),
            _ => false,
        }
    }
}
