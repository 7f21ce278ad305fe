//! XPath 1.0 expressions, and their parser.

use hathi_vm::Vm;

use crate::tree::{continues_name, starts_name};

/// How deeply parentheses, predicates and calls may nest.
const DEEPEST: u32 = 500;
const INVALID: &str = "Invalid expression";

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Or,
    And,
    Equal,
    Unequal,
    AtMost,
    AtLeast,
    Less,
    Greater,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Union,
}

/// From the loosest to the tightest.
const LEVELS: [&[(&str, Operator)]; 7] = [
    &[("or", Operator::Or)],
    &[("and", Operator::And)],
    &[("=", Operator::Equal), ("!=", Operator::Unequal)],
    &[("<=", Operator::AtMost), (">=", Operator::AtLeast), ("<", Operator::Less), (">", Operator::Greater)],
    &[("+", Operator::Add), ("-", Operator::Subtract)],
    &[("*", Operator::Multiply), ("div", Operator::Divide), ("mod", Operator::Modulo)],
    &[("|", Operator::Union)],
];

#[derive(Clone, Copy, PartialEq)]
pub enum Axis {
    Ancestor,
    AncestorOrSelf,
    Attribute,
    Child,
    Descendant,
    DescendantOrSelf,
    Following,
    FollowingSibling,
    Namespace,
    Parent,
    Preceding,
    PrecedingSibling,
    Own,
}

const AXES: [(&str, Axis); 13] = [
    ("ancestor", Axis::Ancestor),
    ("ancestor-or-self", Axis::AncestorOrSelf),
    ("attribute", Axis::Attribute),
    ("child", Axis::Child),
    ("descendant", Axis::Descendant),
    ("descendant-or-self", Axis::DescendantOrSelf),
    ("following", Axis::Following),
    ("following-sibling", Axis::FollowingSibling),
    ("namespace", Axis::Namespace),
    ("parent", Axis::Parent),
    ("preceding", Axis::Preceding),
    ("preceding-sibling", Axis::PrecedingSibling),
    ("self", Axis::Own),
];

pub enum Test {
    Any,
    Text,
    Comment,
    Instruction(Option<String>),
    /// The local name may be `*`.
    Name {
        prefix: Option<String>,
        local: String,
    },
}

pub struct Step {
    pub axis: Axis,
    pub test: Test,
    pub predicates: Vec<Expression>,
}

pub enum Expression {
    Number(f64),
    Text(String),
    Variable(String),
    Call {
        prefix: Option<String>,
        name: String,
        arguments: Vec<Expression>,
    },
    /// Operators of one level, from left to right.
    Chain(Box<Expression>, Vec<(Operator, Expression)>),
    /// With the number of minus signs.
    Negation(usize, Box<Expression>),
    Filter(Box<Expression>, Vec<Expression>),
    Path(Box<Expression>, Vec<Step>),
    Root,
    Context,
}

type Parsed<T> = Result<T, &'static str>;

struct Reader<'a, 'v> {
    vm: &'v mut Vm,
    rest: &'a str,
    depth: u32,
}

pub fn parse(vm: &mut Vm, text: &str) -> Parsed<Expression> {
    let mut reader = Reader { vm, rest: text.trim_start(), depth: 0 };
    let expression = reader.expression()?;
    if reader.rest.is_empty() { Ok(expression) } else { Err(INVALID) }
}

fn any(axis: Axis) -> Step {
    Step { axis, test: Test::Any, predicates: Vec::new() }
}

impl<'a> Reader<'a, '_> {
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.starts_with(token) && !self.take(token.len()).is_empty()
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(INVALID) }
    }

    /// The prefix and the local part of the name that comes next, and its length.
    fn peek_name(&self) -> Option<(Option<&'a str>, &'a str, usize)> {
        let part = |text: &'a str| match text.find(|next| next == ':' || !continues_name(next)).unwrap_or(text.len()) {
            _ if text.starts_with('*') => Some("*"),
            length => Some(&text[..length]).filter(|name| name.starts_with(starts_name)),
        };
        let first = part(self.rest)?;
        Some(match self.rest[first.len()..].strip_prefix(':').and_then(part).filter(|_| first != "*") {
            Some(local) => (Some(first), local, first.len() + 1 + local.len()),
            None => (None, first, first.len()),
        })
    }

    fn expression(&mut self) -> Parsed<Expression> {
        const TOO_DEEP: &str = "Recursion limit exceeded";
        let (rest, depth) = (self.rest, Some(self.depth + 1).filter(|&depth| depth <= DEEPEST).ok_or(TOO_DEEP)?);
        let read = |vm: &mut Vm| {
            let mut inner = Reader { vm, rest, depth };
            Ok((inner.level(0), inner.rest))
        };
        let expression;
        (expression, self.rest) = self.vm.deeper(read).map_err(|_| TOO_DEEP)?;
        expression
    }

    fn level(&mut self, level: usize) -> Parsed<Expression> {
        let Some(operators) = LEVELS.get(level) else { return self.path() };
        let signs =
            if level == LEVELS.len() - 1 { std::iter::from_fn(|| self.eat("-").then_some(())).count() } else { 0 };
        let (first, mut others) = (self.level(level + 1)?, Vec::new());
        while let Some(&(_, operator)) = operators.iter().find(|(token, _)| self.eat(token)) {
            others.push((operator, self.level(level + 1)?));
        }
        let chain = if others.is_empty() { first } else { Expression::Chain(first.into(), others) };
        Ok(if signs == 0 { chain } else { Expression::Negation(signs, chain.into()) })
    }

    fn literal(&mut self) -> Parsed<Option<String>> {
        let Some(quote) = self.rest.chars().next().filter(|first| matches!(first, '"' | '\'')) else { return Ok(None) };
        let length = self.rest[1..].find(quote).ok_or("Unfinished literal")?;
        Ok(Some(self.take(length + 2)[1..=length].into()))
    }

    fn primary(&mut self) -> Parsed<Option<Expression>> {
        if let Some(text) = self.literal()? {
            return Ok(Some(Expression::Text(text)));
        } else if self.eat("(") {
            return self.expression().and_then(|inner| self.expect(")").map(|()| Some(inner)));
        } else if self.eat("$") {
            let (_, _, length) = self.peek_name().ok_or("Expected $ for variable reference")?;
            return Ok(Some(Expression::Variable(self.take(length).into())));
        } else if self.rest.strip_prefix('.').unwrap_or(self.rest).starts_with(|first: char| first.is_ascii_digit()) {
            let digits = self
                .take(self.rest.find(|next: char| !next.is_ascii_digit() && next != '.').unwrap_or(self.rest.len()));
            return digits.parse().map(|number| Some(Expression::Number(number))).map_err(|_| INVALID);
        }
        let is_call = |&(prefix, name, length): &(Option<&str>, &str, usize)| {
            self.rest[length..].trim_start().starts_with('(')
                && (prefix.is_some() || !["*", "node", "text", "comment", "processing-instruction"].contains(&name))
        };
        let Some((prefix, name, length)) = self.peek_name().filter(is_call) else { return Ok(None) };
        self.take(length);
        self.expect("(")?;
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() {
                self.expect(",")?;
            }
            arguments.push(self.expression()?);
        }
        Ok(Some(Expression::Call { prefix: prefix.map(Into::into), name: name.into(), arguments }))
    }

    fn predicates(&mut self) -> Parsed<Vec<Expression>> {
        let mut predicates = Vec::new();
        while self.eat("[") {
            predicates.push(self.expression()?);
            self.expect("]").map_err(|_| "Invalid predicate")?;
        }
        Ok(predicates)
    }

    fn step(&mut self) -> Parsed<Step> {
        if self.eat("..") {
            return Ok(any(Axis::Parent));
        } else if self.eat(".") {
            return Ok(any(Axis::Own));
        }
        let named = AXES
            .iter()
            .find(|(name, _)| self.rest.strip_prefix(name).is_some_and(|rest| rest.trim_start().starts_with("::")));
        let axis = match named {
            Some(&(name, axis)) if self.eat(name) && self.eat("::") => axis,
            _ if self.eat("@") => Axis::Attribute,
            _ => Axis::Child,
        };
        let (prefix, local, length) = self.peek_name().ok_or(INVALID)?;
        self.take(length);
        let is_kind = self.eat("(");
        let test = match local {
            _ if !is_kind => Test::Name { prefix: prefix.map(Into::into), local: local.into() },
            "node" => Test::Any,
            "text" => Test::Text,
            "comment" => Test::Comment,
            "processing-instruction" => Test::Instruction(self.literal()?),
            _ => return Err(INVALID),
        };
        if is_kind {
            self.expect(")")?;
        }
        Ok(Step { axis, test, predicates: self.predicates()? })
    }

    fn path(&mut self) -> Parsed<Expression> {
        let mut steps = Vec::new();
        let start = match self.primary()? {
            Some(primary) => match self.predicates()? {
                predicates if predicates.is_empty() => primary,
                predicates => Expression::Filter(primary.into(), predicates),
            },
            None if !self.rest.starts_with('/') => {
                steps.push(self.step()?);
                Expression::Context
            }
            None if self.rest[1..].trim_start().starts_with(|next| starts_name(next) || "/.@*".contains(next)) => {
                Expression::Root
            }
            None => return self.expect("/").map(|()| Expression::Root),
        };
        while self.rest.starts_with('/') {
            let is_deep = self.eat("//") || !self.eat("/");
            match self.step()? {
                // Without positions to count, `//a` needs no list of all nodes.
                step if is_deep && step.axis == Axis::Child && step.predicates.is_empty() => {
                    steps.push(Step { axis: Axis::Descendant, ..step })
                }
                step => steps.extend(is_deep.then(|| any(Axis::DescendantOrSelf)).into_iter().chain([step])),
            }
        }
        Ok(if steps.is_empty() { start } else { Expression::Path(start.into(), steps) })
    }
}
