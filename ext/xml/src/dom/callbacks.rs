//! The PHP functions that a `DOMXPath` lets expressions call.

use hathi_vm::prelude::*;

use super::{Held, node_in, wrap};
use crate::text;
use crate::xpath::Answer;

pub const NAMESPACE: &str = "http://php.net/xpath";

#[derive(Clone, Default, Trace)]
pub struct Callbacks {
    /// Any function may be called through `php:function`.
    pub allows_all: bool,
    /// Callables by name, for `php:function`.
    pub named: Array,
    /// Callables by `{namespace}name`.
    pub in_namespaces: Array,
}

/// The entries that `registerPhpFunctions` adds for one name or a list.
pub fn entries(vm: &mut Vm, restrict: &Value) -> Result<Array> {
    let mut entries = Array::new();
    for (key, callback) in &vm.to_array(restrict)? {
        let (callback, is_list) = (callback.deref_value(), restrict.as_array().is_some());
        let expected = if is_list { "must be an array with valid callbacks as values" } else { "must be a callable" };
        vm.callable(&callback)?.map_err(|reason| Error::argument_type(1, format!("{expected}, {reason}")))?;
        let name = if let Key::Str(name) = key { name } else { vm.to_str(&callback)? };
        if name.is_empty() || name.contains(&0) {
            return Err(Error::argument(
                1,
                if is_list {
                    "must be an array containing valid callback names"
                } else {
                    "must be a valid callback name"
                },
            ));
        }
        entries.set(name, callback);
    }
    Ok(entries)
}

fn to_value(vm: &mut Vm, argument: Answer, as_text: bool) -> Result<Value> {
    Ok(match argument {
        Answer::Nodes(nodes) if !as_text => {
            nodes.into_iter().map(|node| wrap(vm, node).map(Value::from)).collect::<Result<Array>>()?.into()
        }
        Answer::Boolean(boolean) => boolean.into(),
        Answer::Number(number) => number.into(),
        other => other.text().into(),
    })
}

impl Callbacks {
    /// Calls a function for an expression. The nodes that it returns are added to `kept`, with their documents.
    pub fn call(
        &self,
        vm: &mut Vm,
        (uri, name): (&str, &str),
        mut arguments: Vec<Answer>,
        kept: &mut Vec<Held>,
    ) -> Result<Option<Answer>> {
        let callback = if uri == NAMESPACE && matches!(name, "function" | "functionString") {
            let handler = match arguments.first() {
                None => return Err(Error::error("Function name must be passed as the first argument")),
                Some(Answer::Text(_)) => arguments.remove(0).text(),
                Some(_) => return Err(Error::type_error("Handler name must be a string")),
            };
            if !self.allows_all && self.named.is_empty() {
                return Err(Error::error("No callbacks were registered"));
            }
            let chosen =
                self.named.get(&*handler).map(Value::from).or_else(|| self.allows_all.then(|| handler.as_str().into()));
            chosen.ok_or_else(|| Error::error(format!("No callback handler \"{handler}\" registered")))?
        } else {
            let Some(callback) = self.in_namespaces.get(&*format!("{{{uri}}}{name}")).map(Value::from) else {
                return Ok(None);
            };
            callback
        };
        let shown = vm.callable_name(&callback)?;
        let callable =
            vm.callable(&callback)?.map_err(|reason| Error::error(format!("Invalid callback {shown}, {reason}")))?;
        let arguments = arguments
            .into_iter()
            .map(|argument| to_value(vm, argument, uri == NAMESPACE && name == "functionString"))
            .collect::<Result<Vec<_>>>()?;
        let answer = vm.call(&callable, arguments)?;
        Ok(Some(match answer.as_object().map(node_in) {
            Some(None) => {
                return Err(Error::type_error(
                    "Only objects that are instances of DOM nodes can be converted to an XPath expression",
                ));
            }
            Some(Some(node)) => {
                kept.push(node.clone().into());
                Answer::Nodes(vec![node])
            }
            None if let Some(boolean) = answer.as_bool() => Answer::Boolean(boolean),
            None => Answer::Text(text(&vm.to_str(&answer)?)),
        }))
    }
}
