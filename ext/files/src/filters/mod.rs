//! Stream filters.
//!
//! The first filter on a stream moves the real stream into a [`layer::Layer`], which then serves
//! the resource as a wrapper written in PHP would.

pub mod layer;
pub mod user;

use hathi_ext_strings::{base64_decode, base64_encode, str_rot13};
use hathi_vm::prelude::*;

use self::layer::Layer;
use crate::handle::borrow;
use crate::open::new_resource;

pub const STREAM_FILTER_READ: i64 = 1;
pub const STREAM_FILTER_WRITE: i64 = 2;
pub const STREAM_FILTER_ALL: i64 = 3;

/// Converts what it can of the bytes, and leaves the rest for later unless the stream is closing.
type Convert = fn(&mut Vec<u8>, bool) -> Result<Option<Vec<u8>>>;

/// Takes the whole groups of `size` bytes, or all if closing.
fn take_groups(held: &mut Vec<u8>, size: usize, is_closing: bool) -> Vec<u8> {
    held.drain(..held.len() - if is_closing { 0 } else { held.len() % size }).collect()
}

const BUILT_IN: [(&str, Convert); 5] = [
    ("string.rot13", |held, _| Ok(Some(str_rot13(&std::mem::take(held))?.to_vec()))),
    ("string.toupper", |held, _| Ok(Some(std::mem::take(held).to_ascii_uppercase()))),
    ("string.tolower", |held, _| Ok(Some(std::mem::take(held).to_ascii_lowercase()))),
    ("convert.base64-encode", |held, is_closing| Ok(Some(base64_encode(&take_groups(held, 3, is_closing)).into()))),
    ("convert.base64-decode", |held, is_closing| {
        held.retain(|byte| !byte.is_ascii_whitespace());
        Ok(base64_decode(&take_groups(held, 4, is_closing), true))
    }),
];

/// The state of a filter resource.
#[derive(Trace)]
struct Filter {
    /// A `php_user_filter`, or null.
    object: Slot,
    /// Which built-in one it is otherwise, and the bytes that it holds back.
    built_in: usize,
    held: Vec<u8>,
}

/// Passes bytes through one filter; `None` if it fails.
fn run(vm: &mut Vm, filter: &Resource, stream: &Value, bytes: &[u8], is_closing: bool) -> Result<Option<Vec<u8>>> {
    let Some(mut filter) = filter.state_mut::<Filter>() else { return Ok(Some(bytes.to_vec())) };
    if let Some(object) = filter.object.get().into_object() {
        drop(filter);
        return user::run(vm, &object, stream, bytes, is_closing);
    }
    filter.held.extend_from_slice(bytes);
    BUILT_IN[filter.built_in].1(&mut filter.held, is_closing)
}

fn close(vm: &mut Vm, filter: &Resource) -> Result<()> {
    let object = filter.state::<Filter>().and_then(|filter| filter.object.get().into_object());
    filter.close();
    object.map_or(Ok(()), |object| crate::user::ask(vm, &object, "onclose", []).map(drop))
}

fn create(vm: &mut Vm, name: &Str, params: Option<&Value>) -> Result<Option<Resource>> {
    let built_in = BUILT_IN.iter().position(|(known, _)| *name == *known);
    let object = if built_in.is_none() { user::create(vm, name, params)? } else { None };
    if built_in.is_none() && object.is_none() {
        return vm.warning(format!("Unable to create or locate filter \"{name}\"")).map(|()| None);
    }
    let filter = Filter { object: Slot::new(object), built_in: built_in.unwrap_or(0), held: Vec::new() };
    Ok(Some(new_resource(vm, "stream filter", filter)))
}

#[derive(Clone, Copy)]
pub enum End {
    First,
    Last,
}

pub fn attach(
    vm: &mut Vm,
    stream: &Resource,
    name: &Str,
    mode: i64,
    params: Option<&Value>,
    end: End,
) -> Result<Option<Resource>> {
    let usable = borrow(stream).map(|stream| [stream.mode().reads(), stream.mode().writes()])?;
    let mut attached = None;
    for (chain, flag) in [STREAM_FILTER_READ, STREAM_FILTER_WRITE].into_iter().enumerate() {
        if mode & flag != 0 || (mode & STREAM_FILTER_ALL == 0 && usable[chain]) {
            let Some(filter) = create(vm, name, params)? else { return Ok(None) };
            Layer::add(vm, stream, chain, &filter, end)?;
            attached = Some(filter);
        }
    }
    Ok(attached)
}

#[php_function(or_false)]
fn stream_filter_append(
    vm: &mut Vm,
    stream: &Resource,
    filter_name: &Str,
    #[default(0)] mode: i64,
    #[optional] params: Option<&Value>,
) -> Result<Option<Resource>> {
    attach(vm, stream, filter_name, mode, params, End::Last)
}

#[php_function(or_false)]
fn stream_filter_prepend(
    vm: &mut Vm,
    stream: &Resource,
    filter_name: &Str,
    #[default(0)] mode: i64,
    #[optional] params: Option<&Value>,
) -> Result<Option<Resource>> {
    attach(vm, stream, filter_name, mode, params, End::First)
}

#[php_function]
fn stream_filter_remove(vm: &mut Vm, stream_filter: &Resource) -> Result<bool> {
    if stream_filter.state::<Filter>().is_none() {
        return Err(Error::type_error(
            "stream_filter_remove(): supplied resource is not a valid stream filter resource",
        ));
    }
    Layer::drain(vm, stream_filter)?;
    close(vm, stream_filter).map(|()| true)
}

#[php_function]
fn stream_get_filters(vm: &mut Vm) -> Array {
    BUILT_IN.iter().map(|(name, _)| Value::from(*name)).chain(user::registered(vm).keys().map(Value::from)).collect()
}

php_exports! {
    functions: stream_filter_append, stream_filter_prepend, stream_filter_remove, stream_get_filters;
    constants: STREAM_FILTER_READ, STREAM_FILTER_WRITE, STREAM_FILTER_ALL;
}
