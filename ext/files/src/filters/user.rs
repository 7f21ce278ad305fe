//! Filters written in PHP, and the buckets in which they get their bytes.

use std::collections::VecDeque;

use hathi_vm::prelude::*;

use super::End;
use crate::open::new_resource;
use crate::user::ask;

const PSFS_ERR_FATAL: i64 = 0;
const PSFS_FEED_ME: i64 = 1;
const PSFS_PASS_ON: i64 = 2;

/// Class names by filter name.
#[derive(Default)]
struct Registry(Array);

/// Each bucket has the id of its resource, or zero before it has one.
#[derive(Default, Trace)]
struct Brigade(VecDeque<(i64, Str)>);

struct UserFilter;

#[php_class(name = "php_user_filter", stateless, tentative)]
#[property("filtername", ty = "string", default = "")]
#[property("params", ty = "mixed", default = "")]
#[property("stream", default = null)]
impl UserFilter {
    fn filter(_this: &Object, _in: &Resource, _out: &Resource, _consumed: &Ref, _closing: bool) -> i64 {
        PSFS_ERR_FATAL
    }

    fn on_create(_this: &Object) -> bool {
        true
    }

    fn on_close(_this: &Object) {}
}

#[php_class(final)]
#[property("bucket", default = null)]
#[property("data", ty = "string")]
#[property("datalen", ty = "int")]
#[property("dataLength", ty = "int")]
struct StreamBucket;

pub fn registered(vm: &mut Vm) -> &mut Array {
    &mut vm.state::<Registry>().0
}

/// Makes the filter that was registered as `name`, or under a wildcard such as `prefix.*`.
pub fn create(vm: &mut Vm, name: &Str, params: Option<&Value>) -> Result<Option<Object>> {
    let wildcards = (0..name.len()).rev().filter(|&at| name[at] == b'.').map(|dot| [&name[..=dot], b"*"].concat());
    let found =
        std::iter::once(name.to_vec()).chain(wildcards).find_map(|key| registered(vm).get(&key[..])?.as_str().cloned());
    let Some(class_name) = found else { return Ok(None) };
    let Some(class) = vm.load_class(&class_name)? else {
        let message = format!("User-filter \"{name}\" requires class \"{class_name}\", but that class is not defined");
        return vm.warning(message).map(|()| None);
    };
    let filter = vm.instantiate(class)?;
    vm.set_property(&filter, &Str::intern(b"filtername"), name.into())?;
    vm.set_property(&filter, &Str::intern(b"params"), params.cloned().unwrap_or_else(|| "".into()))?;
    Ok(ask(vm, &filter, "oncreate", [])?.is_none_or(|answer| answer.as_bool() != Some(false)).then_some(filter))
}

pub fn run(vm: &mut Vm, filter: &Object, stream: &Resource, bytes: &[u8], is_closing: bool) -> Result<Option<Vec<u8>>> {
    let incoming = Brigade((!bytes.is_empty()).then(|| (0, Str::new(bytes))).into_iter().collect());
    let [input, output] =
        [incoming, Brigade::default()].map(|brigade| new_resource(vm, "userfilter.bucket brigade", brigade));
    let is_declared = vm.class_of(filter).properties.get(b"stream").is_some();
    let property = (is_declared || vm.stored_properties(filter).contains_key("stream")).then(|| Str::intern(b"stream"));
    let scope = Some(vm.class_of(filter));
    let show_stream = |vm: &mut Vm, stream| {
        property.as_ref().map_or(Ok(()), |name| vm.write_property(filter, name, stream, scope).map(drop))
    };

    let arguments = [Value::from(&input), Value::from(&output), Ref::new(0).into(), is_closing.into()];
    let status = show_stream(vm, stream.into())
        .and_then(|()| vm.call_method(filter, "filter", arguments))
        .and_then(|status| vm.to_int(&status));
    if !brigade(&input)?.0.is_empty() {
        vm.warning("Unprocessed filter buckets remaining on input brigade")?;
    }
    let status = status?;
    show_stream(vm, Value::NULL)?;
    let passed = brigade(&output)?
        .0
        .iter()
        .filter(|_| status == PSFS_PASS_ON)
        .flat_map(|(_, data)| data.iter().copied())
        .collect();
    Ok((status != PSFS_ERR_FATAL).then_some(passed))
}

fn brigade(resource: &Resource) -> Result<std::cell::RefMut<'_, Brigade>> {
    resource.state_mut().ok_or_else(|| Error::argument_type(1, "must be a bucket brigade"))
}

#[php_function]
fn stream_filter_register(vm: &mut Vm, filter_name: &Str, class: &Str) -> Result<bool> {
    match [filter_name, class].iter().position(|text| text.is_empty()) {
        Some(index) => Err(Error::argument(index + 1, "must be a non-empty string")),
        None => {
            Ok(super::codecs::NAMES.iter().all(|name| filter_name != name) && registered(vm).add(filter_name, class))
        }
    }
}

fn new_bucket(vm: &mut Vm, data: &Str) -> Result<Object> {
    let class = vm.builtin_class("StreamBucket");
    let bucket = vm.instantiate(class)?;
    let values: [Value; 4] =
        [new_resource(vm, "userfilter.bucket", ()).into(), data.into(), data.len().into(), data.len().into()];
    (0..).zip(values).for_each(|(slot, value)| bucket.set(slot, value));
    Ok(bucket)
}

#[php_function(returns = "StreamBucket")]
fn stream_bucket_new(vm: &mut Vm, stream: &Resource, buffer: &Str) -> Result<Object> {
    crate::handle::borrow(stream)?;
    new_bucket(vm, buffer)
}

#[php_function(returns = "?StreamBucket")]
fn stream_bucket_make_writeable(vm: &mut Vm, #[name("brigade")] from: &Resource) -> Result<Option<Object>> {
    let data = brigade(from)?.0.pop_front();
    data.map(|(_, data)| new_bucket(vm, &data)).transpose()
}

fn put(to: &Resource, bucket: &Object, end: End) -> Result<()> {
    let (buckets, data) = (&mut brigade(to)?.0, bucket.get(1).unref().into_str().unwrap_or_default());
    let id = bucket.get(0).into_resource().ok_or_else(|| Error::argument(2, "must have a \"bucket\" property"))?.id();
    buckets.retain(|(other, _)| *other != id);
    buckets.insert(if let End::First = end { 0 } else { buckets.len() }, (id, data));
    Ok(())
}

#[php_function]
fn stream_bucket_append(brigade: &Resource, #[ty("StreamBucket")] bucket: &Object) -> Result<()> {
    put(brigade, bucket, End::Last)
}

#[php_function]
fn stream_bucket_prepend(brigade: &Resource, #[ty("StreamBucket")] bucket: &Object) -> Result<()> {
    put(brigade, bucket, End::First)
}

php_exports! {
    functions: stream_filter_register, stream_bucket_new, stream_bucket_make_writeable, stream_bucket_append, stream_bucket_prepend;
    classes: UserFilter, StreamBucket;
    constants: PSFS_PASS_ON, PSFS_FEED_ME, PSFS_ERR_FATAL, PSFS_FLAG_NORMAL = 0, PSFS_FLAG_FLUSH_INC = 1, PSFS_FLAG_FLUSH_CLOSE = 2;
}
