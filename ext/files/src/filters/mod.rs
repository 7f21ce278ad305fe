//! Stream filters.
//!
//! The first filter on a stream moves the real stream into a [`layer`], which then serves the resource.

pub mod codecs;
pub mod layer;
pub mod user;

use hathi_vm::prelude::*;

use self::codecs::Codec;
use self::layer::Filtered;
use crate::handle::borrow;
use crate::open::new_resource;

pub const STREAM_FILTER_READ: i64 = 1;
pub const STREAM_FILTER_WRITE: i64 = 2;
pub const STREAM_FILTER_ALL: i64 = 3;

/// The state of a filter resource.
#[derive(Trace)]
struct Filter {
    /// A `php_user_filter`, or null.
    object: Slot,
    name: Str,
    /// What a built-in one does, and the bytes that it holds back.
    #[trace(skip)]
    codec: Option<Codec>,
    held: Vec<u8>,
}

/// Passes bytes through one filter; `None` if it fails.
fn run(vm: &mut Vm, filter: &Resource, stream: &Resource, bytes: &[u8], pass: Pass) -> Result<Option<Vec<u8>>> {
    let Some(mut filter) = filter.state_mut::<Filter>() else { return Ok(Some(bytes.to_vec())) };
    if let Some(object) = filter.object.get().into_object() {
        drop(filter);
        return user::run(vm, &object, stream, bytes, pass == Pass::Closing);
    }
    let Filter { name, codec, held, .. } = &mut *filter;
    held.extend_from_slice(bytes);
    let outcome = codec.as_mut().map_or(Ok(Vec::new()), |codec| codec(held, pass));
    let name = name.clone();
    drop(filter);
    match outcome {
        Ok(bytes) => Ok(Some(bytes)),
        Err(complaint) if name.starts_with(b"zlib") => vm.notice(format!("zlib: {complaint}")).map(|()| None),
        Err(complaint) => {
            let pair =
                name.to_string().strip_prefix("convert.iconv.").map(|pair| pair.replacen(['/', '.'], "\"=>\"", 1));
            let filter = pair
                .map_or_else(|| format!("Stream filter ({name})"), |pair| format!("iconv stream filter (\"{pair}\")"));
            vm.warning(format!("{filter}: {complaint}")).map(|()| None)
        }
    }
}

fn close(vm: &mut Vm, filter: &Resource) -> Result<()> {
    let object = filter.state::<Filter>().and_then(|filter| filter.object.get().into_object());
    filter.close();
    object.map_or(Ok(()), |object| crate::user::ask(vm, &object, "onclose", []).map(drop))
}

fn create(vm: &mut Vm, name: &Str, params: Option<&Value>) -> Result<Option<Resource>> {
    let codec = codecs::named(vm, name, &params.into())?;
    let object = if codec.is_none() { user::create(vm, name, params) } else { Ok(None) };
    if codec.is_none() && !matches!(object, Ok(Some(_))) {
        return vm.warning(format!("Unable to create or locate filter \"{name}\"")).and(object.map(|_| None));
    }
    let filter = Filter { object: Slot::new(object?), name: name.clone(), codec, held: Vec::new() };
    Ok(Some(new_resource(vm, "stream filter", filter)))
}

pub fn attach_for_writing(vm: &mut Vm, stream: &Resource, codec: Codec) -> Result<()> {
    let filter = Filter { object: Slot::default(), name: Str::empty(), codec: Some(codec), held: Vec::new() };
    let filter = new_resource(vm, "stream filter", filter);
    Filtered::add(vm, stream, layer::WRITE, &filter, End::Last).map(drop)
}

/// Why bytes are sent through a filter.
#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    Normal,
    Flushing,
    Closing,
}

#[derive(Clone, Copy, PartialEq)]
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
            if !Filtered::add(vm, stream, chain, &filter, end)? {
                return close(vm, &filter).map(|()| None);
            }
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
    if !Filtered::drain(vm, stream_filter)? {
        return vm.warning("Unable to flush filter, not removing").map(|()| false);
    }
    close(vm, stream_filter).map(|()| true)
}

#[php_function]
fn stream_get_filters(vm: &mut Vm) -> Array {
    codecs::NAMES.into_iter().map(Value::from).chain(user::registered(vm).keys().map(Value::from)).collect()
}

php_exports! {
    functions: stream_filter_append, stream_filter_prepend, stream_filter_remove, stream_get_filters;
    constants: STREAM_FILTER_READ, STREAM_FILTER_WRITE, STREAM_FILTER_ALL;
}
