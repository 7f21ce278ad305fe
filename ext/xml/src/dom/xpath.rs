//! `DOMXPath`.

use hathi_vm::prelude::*;

use super::callbacks::{self, Callbacks};
use super::lists::{Source, new_list};
use super::{Held, node_of};
use crate::text;
use crate::tree::{Node, is_name};
use crate::xpath::{self, Answer};

const DOCUMENT: u32 = 0;
const REGISTERS_NAMESPACES: u32 = 1;

#[derive(Default, Trace)]
struct Evaluator {
    #[trace(skip)]
    document: Option<Node>,
    #[trace(skip)]
    namespaces: Vec<(String, String)>,
    callbacks: Callbacks,
}

fn ask(
    vm: &mut Vm,
    object: &Object,
    expression: &[u8],
    context: Option<&Object>,
    registers: Option<bool>,
) -> Result<Option<Answer>> {
    let document = object.state::<Evaluator>().document.clone().ok_or_else(|| Error::error("Invalid XPath Context"))?;
    let context = match context {
        Some(context) => node_of(vm, context)?,
        None => document.children().find(Node::is_element).unwrap_or_else(|| document.clone()),
    };
    if context.document() != Some(document) {
        return Err(Error::error("Node from wrong document"));
    }
    let mut namespaces = object.state::<Evaluator>().namespaces.clone();
    if registers.unwrap_or_else(|| hathi_ops::to_bool(&object.get(REGISTERS_NAMESPACES))) {
        namespaces.extend(context.namespaces().rev());
    }
    let (kept, callbacks) = (std::cell::RefCell::new(Vec::new()), object.state::<Evaluator>().callbacks.clone());
    let call = |vm: &mut Vm, uri: &str, name: &str, arguments| {
        callbacks.call(vm, (uri, name), arguments, &mut kept.borrow_mut())
    };
    xpath::query(vm, expression, &context, &namespaces, &call)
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

    fn register_php_functions(
        vm: &mut Vm,
        this: &Object,
        #[ty("array|string|null")]
        #[default(null)]
        restrict: &Value,
    ) -> Result<()> {
        let (entries, callbacks) = (callbacks::entries(vm, restrict)?, &mut this.state_mut::<Evaluator>().callbacks);
        callbacks.allows_all = restrict.is_null();
        entries.iter().for_each(|(name, callback)| callbacks.named.set(name, Value::from(callback)));
        Ok(())
    }

    #[php(name = "registerPhpFunctionNS", firm)]
    fn register_php_function_ns(
        call: &Call,
        this: &Object,
        #[name("namespaceURI")] uri: &[u8],
        name: &[u8],
        #[name("callable")] _checked: Callable,
    ) -> Result<()> {
        hathi_ext_files::path_argument(1, uri).and(hathi_ext_files::path_argument(2, name))?;
        let (uri, name) = (text(uri), text(name));
        if uri == callbacks::NAMESPACE {
            return Err(Error::argument(1, format!("must not be \"{uri}\" because it is reserved by PHP")));
        } else if !is_name(&name) || name.contains(':') {
            return Err(Error::argument(2, "must be a valid callback name"));
        }
        this.state_mut::<Evaluator>()
            .callbacks
            .in_namespaces
            .set(&*format!("{{{uri}}}{name}"), call.argument(2).clone());
        Ok(())
    }

    #[php(hook)]
    fn properties(_: &mut Vm, _: &Object, purpose: Purpose, mut shown: Array) -> Result<Array> {
        if purpose == Purpose::Debug && shown.contains_key("document") {
            shown.set("document", "(object value omitted)");
        }
        Ok(shown)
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
