//! An open stream whose work an object does. The stream is never borrowed while that object runs.

use hathi_streams::{Mode, Origin, Source, Stream};
use hathi_vm::prelude::*;

use super::{ask, instantiate, is_yes, require};
use crate::handle::borrow;
use crate::open::{Open, Opened, STREAM, new_resource, pinned};
use crate::status::Status;
use crate::wrappers::{FOR_INCLUDE, Opening, Registry};

pub const STREAM_CAST_FOR_SELECT: i64 = 3;

/// Holds the wrapper for a stream. Being an object, it can run `stream_close` when the stream is freed.
#[derive(Default, Trace)]
#[trace(finalizer = is_open)]
struct Holder {
    wrapper: Slot,
    was_written: bool,
}

#[php_class(name = "Hathi\\UserStream", final, uncloneable, not_serializable, strict_properties)]
impl Holder {
    fn is_open(&self) -> bool {
        self.wrapper.peek().is_set()
    }

    #[php(hook)]
    fn destroy(vm: &mut Vm, this: &Object) -> Result<()> {
        let Some(wrapper) = this.state_mut::<Self>().wrapper.take().into_object() else { return Ok(()) };
        if this.state::<Self>().was_written {
            ask(vm, &wrapper, "stream_flush", [])?;
        }
        ask(vm, &wrapper, "stream_close", []).map(drop)
    }
}

pub struct UserStream<'a> {
    resource: &'a Resource,
    holder: Object,
    wrapper: Object,
}

/// Opens a stream through an object of `class`.
pub fn open(
    vm: &mut Vm,
    class: ClassRef,
    is_remote: bool,
    Opening { url, mode, options, context }: Opening,
) -> Result<Opened> {
    let Some(wrapper) = instantiate(vm, class, context)? else { return Ok(Err("operation failed".into())) };
    let arguments = [url.into(), mode.into(), options.into(), Ref::new(Value::NULL).into()];
    let was_including = vm.state::<Registry>().is_including;
    vm.state::<Registry>().is_including |= !is_remote && options & FOR_INCLUDE != 0;
    let answer = vm.deeper(|vm| ask(vm, &wrapper, "stream_open", arguments));
    vm.state::<Registry>().is_including = was_including;
    match answer? {
        None => return Ok(Err(format!("\"{class}::stream_open\" is not implemented"))),
        Some(answer) if !hathi_ops::to_bool(&answer) => {
            return Ok(Err(format!("\"{class}::stream_open\" call failed")));
        }
        Some(_) => {}
    }
    let holding = vm.builtin_class("Hathi\\UserStream");
    let holder = vm.instantiate(holding)?;
    holder.state_mut::<Holder>().wrapper.set(&wrapper);
    let origin = Origin { wrapper: "user-space", kind: "user-space", mode: mode.into(), uri: url.into() };
    let stream = Stream::new(Source::Delegated, Mode::parse(mode).unwrap_or(Mode::READ), origin);
    Ok(Ok(new_resource(
        vm,
        STREAM,
        Open { holder: Slot::new(holder), wrapper_data: Slot::new(wrapper), ..stream.into() },
    )))
}

impl<'a> UserStream<'a> {
    #[inline]
    pub fn of(resource: &'a Resource) -> Option<Self> {
        let holder = resource.state::<Open>()?.holder.get().into_object()?;
        let wrapper = holder.state_cell::<Holder>()?.borrow().wrapper.get().into_object()?;
        Some(Self { resource, holder, wrapper })
    }

    fn ask<const N: usize>(&self, vm: &mut Vm, method: &str, arguments: [Value; N]) -> Result<Option<Value>> {
        pinned(self.resource, || ask(vm, &self.wrapper, method, arguments))
    }

    fn require<const N: usize>(
        &self,
        vm: &mut Vm,
        method: &str,
        arguments: [Value; N],
        consequence: &str,
    ) -> Result<Option<Value>> {
        pinned(self.resource, || require(vm, &self.wrapper, method, arguments, consequence))
    }

    /// The stream that the wrapper offers in its own place.
    pub fn cast(&self, vm: &mut Vm, purpose: i64) -> Result<Option<Resource>> {
        let Some(answer) = self.require(vm, "stream_cast", [purpose.into()], "")?.filter(hathi_ops::to_bool) else {
            return Ok(None);
        };
        let complaint = match answer.into_resource().filter(|other| borrow(other).is_ok()) {
            Some(other) if other != *self.resource => return Ok(Some(other)),
            Some(_) => "must not return itself",
            None => "must return a stream resource",
        };
        vm.warning(format!("{}::stream_cast {complaint}", vm.class_of(&self.wrapper))).map(|()| None)
    }

    /// `None` if the wrapper cannot truncate.
    pub fn truncate(&self, vm: &mut Vm, size: i64) -> Result<Option<bool>> {
        let Some(answer) = self.ask(vm, "stream_truncate", [size.into()])? else { return Ok(None) };
        if answer.as_bool().is_none() {
            let (class, given) = (vm.class_of(&self.wrapper), vm.value_name(&answer));
            vm.warning(format!("{class}::stream_truncate value must be of type bool, {given} given"))?;
        }
        Ok(Some(answer.as_bool() == Some(true)))
    }

    /// Asks for no buffering, as reading a script does, if the wrapper takes options.
    pub fn announce_script(&self, vm: &mut Vm) -> Result<()> {
        self.ask(vm, "stream_set_option", [2, 0, 8192].map(Value::int)).map(drop)
    }

    /// Reads one chunk into the stream's buffer, and says whether that worked.
    pub fn pull(&self, vm: &mut Vm) -> Result<bool> {
        let size = borrow(self.resource)?.wanted;
        let answer = self.require(vm, "stream_read", [size.into()], "")?;
        let Some(answer) = answer.filter(|answer| answer.as_bool() != Some(false)) else { return Ok(false) };
        let bytes = vm.to_str(&answer)?;
        if let Some(excess @ 1..) = bytes.len().checked_sub(size) {
            let (class, count) = (vm.class_of(&self.wrapper), bytes.len());
            vm.warning(format!(
                "{class}::stream_read - read {excess} bytes more data than requested ({count} read, {size} max) - excess data will be lost"
            ))?;
        }
        let at_end = self.is_at_end(vm)?;
        borrow(self.resource)?.supply(&bytes[..bytes.len().min(size)], at_end);
        Ok(true)
    }

    pub fn is_at_end(&self, vm: &mut Vm) -> Result<bool> {
        let answer = self.require(vm, "stream_eof", [], " Assuming EOF")?;
        Ok(answer.is_none() || is_yes(answer))
    }

    pub fn write(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Option<usize>> {
        let (position, has_read_ahead, chunk_size) =
            borrow(self.resource).map(|stream| (stream.position(), !stream.unread().is_empty(), stream.chunk_size))?;
        if has_read_ahead {
            self.seek(vm, position as i64, 0)?;
        }
        self.holder.state_mut::<Holder>().was_written = true;
        let mut written = 0;
        while written < bytes.len() {
            let answer =
                self.require(vm, "stream_write", [bytes[written..bytes.len().min(written + chunk_size)].into()], "")?;
            match answer
                .filter(|answer| answer.as_bool() != Some(false))
                .map(|answer| vm.to_int(&answer))
                .transpose()?
            {
                Some(count @ 1..) => written += (count as usize).min(bytes.len() - written),
                None if written == 0 => return Ok(None),
                _ => break,
            }
        }
        borrow(self.resource)?.moved_to(position.wrapping_add(written as u64));
        Ok(Some(written))
    }

    pub fn seek(&self, vm: &mut Vm, offset: i64, whence: i64) -> Result<bool> {
        let position = borrow(self.resource)?.position() as i64;
        let (offset, whence) = if whence == 1 { (position.wrapping_add(offset), 0) } else { (offset, whence) };
        if !is_yes(self.ask(vm, "stream_seek", [offset.into(), whence.into()])?) {
            return Ok(false);
        }
        let position = self.require(vm, "stream_tell", [], "")?.and_then(|position| position.as_int());
        borrow(self.resource)?.moved_to(position.unwrap_or(0) as u64);
        Ok(position.is_some())
    }

    pub fn flush(&self, vm: &mut Vm) -> Result<bool> {
        self.holder.state_mut::<Holder>().was_written = false;
        self.ask(vm, "stream_flush", []).map(is_yes)
    }

    /// Calls a method that answers with a boolean.
    pub fn perform<const N: usize>(&self, vm: &mut Vm, method: &str, arguments: [Value; N]) -> Result<bool> {
        self.require(vm, method, arguments, "").map(is_yes)
    }

    pub fn status(&self, vm: &mut Vm) -> Result<Option<Status>> {
        let answer = self.require(vm, "stream_stat", [], "")?;
        answer.and_then(Value::into_array).map(|fields| Status::from_array(vm, &fields)).transpose()
    }

    /// Asks for the status, as reading a whole stream does, if the wrapper has one to give.
    pub fn announce_reading_all(&self, vm: &mut Vm) -> Result<()> {
        self.ask(vm, "stream_stat", []).map(drop)
    }

    pub fn set_option(&self, vm: &mut Vm, option: i64, arguments: [Value; 2]) -> Result<bool> {
        let [first, second] = arguments;
        self.require(vm, "stream_set_option", [option.into(), first, second], "").map(is_yes)
    }

    pub fn close(self, vm: &mut Vm) -> Result<()> {
        Holder::destroy(vm, &self.holder)
    }
}

php_exports! {
    classes: Holder;
    constants: STREAM_CAST_AS_STREAM = 0, STREAM_CAST_FOR_SELECT;
}
