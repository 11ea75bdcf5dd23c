//! From source text to a tree in which every name and function is resolved.

mod lower;
mod macros;
mod tokens;

use std::sync::OnceLock;

use cel::parser::{Expression, PrattParser};

use crate::error::{Error, Result};
use crate::library::Function;
use crate::names::unescape_property;
use crate::value::Value;
use crate::{Dialect, Pattern, Program};
pub(crate) use tokens::{ends_in_comment, is_primary, name_spans};

#[derive(Debug)]
pub(crate) enum Node {
    Constant(Value<'static>),
    /// An index into the program's variables.
    Variable(usize),
    /// A variable of a macro, counted outwards from the innermost.
    Local(usize),
    Access(Box<Access>),
    List(Vec<Item>),
    Map(Vec<(Node, Item)>),
    /// `||` if `decisive` is true, else `&&`.
    Logic {
        decisive: bool,
        terms: Vec<Node>,
    },
    Not(Box<Node>),
    Conditional(Box<[Node; 3]>),
    Equal {
        negated: bool,
        operands: Box<[Node; 2]>,
    },
    /// `orValue` if `unwrap` is true, else `or`.
    Fallback {
        unwrap: bool,
        operands: Box<[Node; 2]>,
    },
    Call(Box<Call>),
    Loop(Box<Loop>),
    /// A value, and a body that sees it as a local.
    Bind(Binder, Box<[Node; 2]>),
}

/// An item of a list literal or a value of a map literal. An optional one is left out when it is empty.
#[derive(Debug)]
pub(crate) struct Item {
    pub(crate) node: Node,
    pub(crate) optional: bool,
}

#[derive(Debug)]
pub(crate) struct Access {
    pub(crate) operand: Node,
    pub(crate) selector: Selector,
    pub(crate) mode: Mode,
}

#[derive(Debug)]
pub(crate) enum Selector {
    Field(Field),
    Index(Node),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mode {
    Required,
    Optional,
    Presence,
}

#[derive(Debug)]
pub(crate) struct Field {
    pub(crate) written: String,
    /// The property that it names in an object.
    pub(crate) unescaped: Option<String>,
}

impl Field {
    fn new(written: &str) -> Self {
        Self {
            written: written.to_owned(),
            unescaped: unescape_property(written).map(Into::into),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Call {
    pub(crate) name: &'static str,
    /// The functions of this name and number of arguments; the arguments' types pick one.
    pub(crate) candidates: Vec<&'static Function>,
    /// The receiver, if any, comes first.
    pub(crate) arguments: Vec<Node>,
    /// Present if the call takes a pattern and that is a literal. It is built when first needed.
    pub(crate) pattern: Option<OnceLock<Result<Pattern>>>,
}

#[derive(Debug)]
pub(crate) struct Loop {
    pub(crate) fold: Fold,
    /// Whether it binds an index or key and a value, instead of an item or key alone.
    pub(crate) pairs: bool,
    pub(crate) range: Node,
    pub(crate) filter: Option<Node>,
    pub(crate) body: Node,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fold {
    All,
    Exists,
    ExistsOne,
    List,
    Map,
    MapEntries,
    SortBy,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Binder {
    Bind,
    OptMap,
    OptFlatMap,
}

/// What a bare name in the source stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Name {
    /// An index into the program's variables.
    Variable(usize),
    /// A macro's variable, declared or used.
    Local,
    /// A type, or the namespace of a function.
    Builtin,
}

pub(crate) fn compile(
    source: &str,
    dialect: Dialect,
    declared: Option<&[&str]>,
) -> Result<Program> {
    let expression = parse(source)?;
    let mut lowering = lower::Lowering::new(dialect, declared);
    let root = lowering.lower(&expression)?;
    Ok(Program {
        source: source.to_owned(),
        dialect,
        root,
        variables: lowering.variables,
        names: lowering.names,
    })
}

pub(crate) fn parse(source: &str) -> Result<Expression> {
    tokens::check_limits(source)?;
    let parser = PrattParser::new()
        .enable_optional_syntax(true)
        .enable_variadic_operator_asts(true)
        // Recovering from an error could nest deeper than the limits foresaw.
        .error_recovery_limit(1);
    parser.parse(source).map_err(|failure| {
        match failure.errors.iter().find(|error| error.pos.0 > 0) {
            Some(error) => {
                let (line, column) = error.pos;
                let cause = error.msg.trim_start_matches("Syntax error: ");
                Error::syntax(format!("syntax error at {line}:{column}: {cause}"))
            }
            None => Error::syntax("syntax error"),
        }
    })
}
