//! `DOMXPath`.

use hathi_vm::prelude::*;

use super::lists::{Source, new_list};
use super::{Held, node_of};
use crate::libxml::{self, Problem};
use crate::text;
use crate::tree::{Answer, Node, Querier};

const DOCUMENT: u32 = 0;
const REGISTERS_NAMESPACES: u32 = 1;

#[derive(Default)]
struct Evaluator {
    document: Option<Node>,
    namespaces: Vec<(String, String)>,
    querier: Querier,
}

impl Trace for Evaluator {
    fn trace(&self, _: &mut Tracer) {}
}

fn ask(
    vm: &mut Vm,
    xpath: &Object,
    expression: &[u8],
    context: Option<&Object>,
    registers: Option<bool>,
) -> Result<Option<Answer>> {
    let mut evaluator = xpath.state_mut::<Evaluator>();
    let document = evaluator.document.clone().ok_or_else(|| Error::error("Invalid XPath Context"))?;
    let context = match context {
        Some(context) => node_of(vm, context)?,
        None => document.children().find(Node::is_element).unwrap_or_else(|| document.clone()),
    };
    if context.document() != Some(document) {
        return Err(Error::error("Node from wrong document"));
    }
    let mut namespaces = evaluator.namespaces.clone();
    if registers.unwrap_or_else(|| hathi_ops::to_bool(&xpath.get(REGISTERS_NAMESPACES))) {
        namespaces.extend(context.namespaces().collect::<Vec<_>>().into_iter().rev());
    }
    let answer = evaluator.querier.query(&text(expression), &context, &namespaces);
    drop(evaluator);
    if answer.is_none() {
        libxml::report(vm, Problem::error("Invalid expression"))?;
    }
    Ok(answer)
}

fn to_value(vm: &mut Vm, answer: Option<Answer>) -> Result<Value> {
    Ok(match answer {
        None => Value::FALSE,
        Some(Answer::Nodes(nodes)) => new_list(vm, Source::Fixed(nodes.into_iter().map(Held::from).collect()))?.into(),
        Some(Answer::Boolean(boolean)) => boolean.into(),
        Some(Answer::Number(number)) => number.into(),
        Some(Answer::Text(text)) => text.into(),
    })
}

struct XPath;

#[php_class(name = "DOMXPath", state = Evaluator, uncloneable, not_serializable, tentative)]
#[property("document", ty = "DOMDocument")]
#[property("registerNodeNamespaces", ty = "bool")]
impl XPath {
    fn __construct(
        vm: &mut Vm,
        this: &Object,
        #[ty("DOMDocument")] document: &Object,
        #[name("registerNodeNS")]
        #[default(true)]
        registers: bool,
    ) -> Result<()> {
        *this.state_mut() = Evaluator { document: Some(node_of(vm, document)?), ..Evaluator::default() };
        this.set(DOCUMENT, document.clone());
        this.set(REGISTERS_NAMESPACES, registers);
        Ok(())
    }

    fn evaluate(
        vm: &mut Vm,
        this: &Object,
        expression: &[u8],
        #[ty("?DOMNode")]
        #[default(null)]
        context_node: Option<&Object>,
        #[name("registerNodeNS")]
        #[optional]
        registers: Option<bool>,
    ) -> Result<Value> {
        let answer = ask(vm, this, expression, context_node, registers)?;
        to_value(vm, answer)
    }

    fn query(
        vm: &mut Vm,
        this: &Object,
        expression: &[u8],
        #[ty("?DOMNode")]
        #[default(null)]
        context_node: Option<&Object>,
        #[name("registerNodeNS")]
        #[optional]
        registers: Option<bool>,
    ) -> Result<Value> {
        let answer = ask(vm, this, expression, context_node, registers)?;
        to_value(
            vm,
            answer.map(|answer| if matches!(answer, Answer::Nodes(_)) { answer } else { Answer::Nodes(Vec::new()) }),
        )
    }

    fn register_namespace(this: &Object, prefix: &[u8], namespace: &[u8]) -> bool {
        this.state_mut::<Evaluator>().namespaces.push((text(prefix), text(namespace)));
        !prefix.is_empty()
    }

    #[php(firm)]
    fn quote(str: &[u8]) -> Result<String> {
        if str.contains(&0) {
            return Err(Error::argument(1, "must not contain any null bytes"));
        }
        let (text, mut literals) = (text(str), Vec::new());
        let mut rest = text.as_str();
        while !rest.is_empty() || literals.is_empty() {
            let [double, single] = ['"', '\''].map(|quote| (rest.find(quote).unwrap_or(rest.len()), quote));
            let (length, quote) = if double.0 > single.0 { double } else { single };
            literals.push(format!("{quote}{}{quote}", &rest[..length]));
            rest = &rest[length..];
        }
        Ok(if let [only] = &*literals { only.clone() } else { format!("concat({})", literals.join(",")) })
    }
}

php_exports! {
    classes: XPath;
}
