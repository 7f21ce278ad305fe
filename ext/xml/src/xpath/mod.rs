//! XPath 1.0, evaluated on the tree itself.

mod axes;
mod functions;
mod syntax;

use std::collections::HashMap;
use std::rc::Rc;

use hathi_vm::prelude::{Error, Result, Vm};

use self::syntax::{Axis, Expression, Operator, Step, Test};
use crate::libxml::{self, Problem};
use crate::tree::{Kind, Node, same};

#[derive(Clone)]
pub enum Answer {
    /// In document order.
    Nodes(Vec<Node>),
    Boolean(bool),
    Number(f64),
    Text(String),
}

pub enum Failure {
    Invalid(String),
    Thrown(Error),
}

type Outcome<T> = std::result::Result<T, Failure>;

impl Failure {
    fn wrong_type() -> Self {
        Self::Invalid("Invalid type".into())
    }

    fn unregistered(name: &str) -> Self {
        Self::Invalid(format!("Unregistered function: {name}"))
    }
}

impl Answer {
    pub fn text(&self) -> String {
        match self {
            Self::Nodes(nodes) => nodes.first().map(Node::text).unwrap_or_default(),
            Self::Boolean(boolean) => boolean.to_string(),
            Self::Number(number) if number.is_infinite() => if *number < 0.0 { "-Infinity" } else { "Infinity" }.into(),
            Self::Number(number) => {
                format!("{number:.14e}").parse::<f64>().map_or(*number, |rounded| rounded + 0.0).to_string()
            }
            Self::Text(text) => text.clone(),
        }
    }

    fn number(&self) -> f64 {
        let parse = |text: &str| {
            text.trim_ascii()
                .parse()
                .ok()
                .filter(|_| !text.contains(['i', 'I', 'N', 'n']) && !text.trim_ascii().starts_with('+'))
        };
        match self {
            Self::Number(number) => *number,
            Self::Boolean(boolean) => f64::from(u8::from(*boolean)),
            other => parse(&other.text()).unwrap_or(f64::NAN),
        }
    }

    fn is_true(&self) -> bool {
        match self {
            Self::Nodes(nodes) => !nodes.is_empty(),
            Self::Boolean(boolean) => *boolean,
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::Text(text) => !text.is_empty(),
        }
    }

    fn into_nodes(self) -> Outcome<Vec<Node>> {
        if let Self::Nodes(nodes) = self { Ok(nodes) } else { Err(Failure::wrong_type()) }
    }
}

fn compare(operator: Operator, left: &Answer, right: &Answer) -> bool {
    let texts = |nodes: &[Node]| nodes.iter().map(|node| Answer::Text(node.text())).collect::<Vec<_>>();
    let is_equal = match (left, right) {
        (Answer::Nodes(_), Answer::Boolean(_)) => return compare(operator, &Answer::Boolean(left.is_true()), right),
        (Answer::Boolean(_), Answer::Nodes(_)) => return compare(operator, left, &Answer::Boolean(right.is_true())),
        (Answer::Nodes(nodes), _) => return texts(nodes).iter().any(|text| compare(operator, text, right)),
        (_, Answer::Nodes(nodes)) => return texts(nodes).iter().any(|text| compare(operator, left, text)),
        (Answer::Boolean(_), _) | (_, Answer::Boolean(_)) => left.is_true() == right.is_true(),
        (Answer::Text(left), Answer::Text(right)) => same(left, right),
        _ => left.number() == right.number(),
    };
    match operator {
        Operator::AtMost => left.number() <= right.number(),
        Operator::AtLeast => left.number() >= right.number(),
        Operator::Less => left.number() < right.number(),
        Operator::Greater => left.number() > right.number(),
        _ => is_equal == (operator == Operator::Equal),
    }
}

fn in_document_order(mut nodes: Vec<Node>) -> Vec<Node> {
    if let [first, _, ..] = &nodes[..] {
        first.root().number_nodes();
        nodes.sort_by_cached_key(Node::order);
        nodes.dedup_by(|a, b| {
            a == b
                || (a.kind() == Kind::Namespace
                    && a.kind() == b.kind()
                    && a.parent() == b.parent()
                    && a.data().name == b.data().name)
        });
    }
    nodes
}

struct Focus<'a> {
    node: &'a Node,
    position: usize,
    size: usize,
}

/// Calls a function of a namespace, given the two names; `None` if there is no such function.
pub type Extra<'a> = &'a dyn Fn(&mut Vm, &str, &str, Vec<Answer>) -> Result<Option<Answer>>;

struct Evaluator<'a> {
    vm: &'a mut Vm,
    namespaces: &'a [(String, String)],
    extra: Extra<'a>,
}

impl<'a> Evaluator<'a> {
    fn namespace(&self, prefix: &str) -> Outcome<&'a str> {
        let found = self.namespaces.iter().rev().find(|(own, _)| own == prefix).map(|(_, uri)| &**uri);
        found
            .or((prefix == "xml").then_some(crate::tree::XML_NAMESPACE))
            .ok_or_else(|| Failure::Invalid(format!("Undefined namespace prefix: {prefix}")))
    }

    fn evaluate(&mut self, expression: &Expression, focus: &Focus) -> Outcome<Answer> {
        let Self { namespaces, extra, .. } = *self;
        let outcome = self.vm.deeper(|vm| Ok(Evaluator { vm, namespaces, extra }.evaluate_here(expression, focus)));
        outcome.map_err(Failure::Thrown)?
    }

    fn evaluate_here(&mut self, expression: &Expression, focus: &Focus) -> Outcome<Answer> {
        Ok(match expression {
            Expression::Number(number) => Answer::Number(*number),
            Expression::Text(text) => Answer::Text(text.clone()),
            Expression::Variable(name) => return Err(Failure::Invalid(format!("Undefined variable: {name}"))),
            Expression::Root => Answer::Nodes(vec![focus.node.document().unwrap_or_else(|| focus.node.root())]),
            Expression::Context => Answer::Nodes(vec![focus.node.clone()]),
            Expression::Negation(signs, inner) => {
                Answer::Number(self.evaluate(inner, focus)?.number() * if signs % 2 == 0 { 1.0 } else { -1.0 })
            }
            Expression::Call { prefix, name, arguments } => {
                let uri = prefix.as_ref().map(|prefix| self.namespace(prefix)).transpose()?;
                let arguments =
                    arguments.iter().map(|argument| self.evaluate(argument, focus)).collect::<Outcome<Vec<_>>>()?;
                match uri {
                    None => functions::call(name, &arguments, focus)?,
                    Some(uri) => (self.extra)(self.vm, uri, name, arguments)
                        .map_err(Failure::Thrown)?
                        .ok_or_else(|| Failure::unregistered(name))?,
                }
            }
            Expression::Chain(first, others) => {
                let first = self.evaluate(first, focus)?;
                others.iter().try_fold(first, |left, (operator, right)| self.apply(*operator, left, right, focus))?
            }
            Expression::Filter(inner, predicates) => {
                let nodes = self.evaluate(inner, focus)?.into_nodes()?;
                Answer::Nodes(self.filter(nodes, predicates)?)
            }
            Expression::Path(start, steps) => {
                let nodes = self.evaluate(start, focus)?.into_nodes()?;
                Answer::Nodes(steps.iter().try_fold(nodes, |nodes, step| self.step(&nodes, step))?)
            }
        })
    }

    fn apply(&mut self, operator: Operator, left: Answer, right: &Expression, focus: &Focus) -> Outcome<Answer> {
        if matches!(operator, Operator::Or | Operator::And) && left.is_true() == (operator == Operator::Or) {
            return Ok(Answer::Boolean(left.is_true()));
        }
        let right = self.evaluate(right, focus)?;
        Ok(match operator {
            Operator::Or | Operator::And => Answer::Boolean(right.is_true()),
            Operator::Add => Answer::Number(left.number() + right.number()),
            Operator::Subtract => Answer::Number(left.number() - right.number()),
            Operator::Multiply => Answer::Number(left.number() * right.number()),
            Operator::Divide => Answer::Number(left.number() / right.number()),
            Operator::Modulo => Answer::Number(left.number() % right.number()),
            Operator::Union => Answer::Nodes(in_document_order([left.into_nodes()?, right.into_nodes()?].concat())),
            _ => Answer::Boolean(compare(operator, &left, &right)),
        })
    }

    fn filter(&mut self, mut nodes: Vec<Node>, predicates: &[Expression]) -> Outcome<Vec<Node>> {
        for predicate in predicates {
            let (size, mut kept) = (nodes.len(), Vec::new());
            for (node, position) in nodes.into_iter().zip(1..) {
                let fits = match self.evaluate(predicate, &Focus { node: &node, position, size })? {
                    Answer::Number(wanted) => wanted == position as f64,
                    answer => answer.is_true(),
                };
                kept.extend(fits.then_some(node));
            }
            nodes = kept;
        }
        Ok(nodes)
    }

    fn step(&mut self, starts: &[Node], Step { axis, test, predicates }: &Step) -> Outcome<Vec<Node>> {
        let uri = if let Test::Name { prefix: Some(prefix), .. } = test { Some(self.namespace(prefix)?) } else { None };
        let fits = |node: &Node| {
            let data = node.data();
            match test {
                Test::Any => data.kind != Kind::Doctype,
                Test::Text => node.is_text(),
                Test::Comment => data.kind == Kind::Comment,
                Test::Instruction(target) => {
                    data.kind == Kind::Instruction && target.as_ref().is_none_or(|target| *target == data.name.local)
                }
                Test::Name { .. } if data.kind != axis.principal() => false,
                Test::Name { local, .. } if local == "*" => uri.is_none_or(|uri| uri == data.name.uri),
                Test::Name { local, .. } => data.name.is(uri.unwrap_or_default(), local),
            }
        };
        let needed =
            if let Some(&Expression::Number(position)) = predicates.first() { position as usize } else { usize::MAX };
        let (mut found, mut settled) = (Vec::new(), 1 << 16);
        for start in starts {
            let mut nodes = self.filter(axes::along(*axis, start).filter(fits).take(needed).collect(), predicates)?;
            if axis.is_reverse() {
                nodes.reverse();
            }
            found.append(&mut nodes);
            // Axes that overlap would otherwise pile up repeats without bound.
            if found.len() > 2 * settled {
                found = in_document_order(found);
                settled = settled.max(found.len());
            }
        }
        Ok(if starts.len() == 1 || matches!(axis, Axis::Own | Axis::Attribute | Axis::Namespace) {
            found
        } else {
            in_document_order(found)
        })
    }
}

/// The short expressions that were parsed lately, since programs ask the same of many nodes.
#[derive(Default)]
struct Recent(HashMap<Vec<u8>, Rc<Expression>>);

impl Recent {
    const MOST: usize = 64;
    const LONGEST: usize = 512;

    fn parse(vm: &mut Vm, text: &[u8]) -> std::result::Result<Rc<Expression>, &'static str> {
        if let Some(known) = vm.state::<Recent>().0.get(text) {
            return Ok(known.clone());
        }
        let parsed = Rc::new(syntax::parse(vm, &crate::text(text))?);
        let Recent(known) = vm.state();
        if known.len() == Recent::MOST {
            known.clear();
        }
        known.extend((text.len() <= Recent::LONGEST).then(|| (text.into(), parsed.clone())));
        Ok(parsed)
    }
}

/// The value of an expression, or `None` after a report. Of two namespaces for a prefix, the later counts.
pub fn query(
    vm: &mut Vm,
    expression: &[u8],
    context: &Node,
    namespaces: &[(String, String)],
    extra: Extra,
) -> Result<Option<Answer>> {
    let parsed = Recent::parse(vm, expression).map_err(|fault| Failure::Invalid(fault.into()));
    let focus = Focus { node: context, position: 1, size: 1 };
    match parsed.and_then(|parsed| Evaluator { vm, namespaces, extra }.evaluate(&parsed, &focus)) {
        Ok(answer) => Ok(Some(answer)),
        Err(Failure::Thrown(error)) => Err(error),
        Err(Failure::Invalid(message)) => {
            libxml::report(vm, Problem { code: 1207, ..Problem::error(message) }).map(|()| None)
        }
    }
}

/// For queries that have only the core functions.
pub const NO_EXTRA: Extra = &|_, _, _, _| Ok(None);
