//! An open stream whose work an object does. The stream is never borrowed while that object runs.

use hathi_streams::{Mode, Origin, Source, Stream};
use hathi_vm::prelude::*;

use super::{ask, is_yes, require};
use crate::handle::borrow;
use crate::open::{Open, STREAM, new_resource};
use crate::status::Status;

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
    pub wrapper: Object,
}

/// Opens `path` through `wrapper`, or says why not.
pub fn open(vm: &mut Vm, wrapper: Object, path: &[u8], mode: &[u8], options: i64) -> Result<Result<Resource, String>> {
    let arguments = [path.into(), mode.into(), options.into(), Ref::new(Value::NULL).into()];
    match vm.deeper(|vm| ask(vm, &wrapper, "stream_open", arguments))? {
        None => return Ok(Err(format!("\"{}::stream_open\" is not implemented", vm.class_of(&wrapper)))),
        Some(ref answer)
            if let Some(reason) = answer.as_str()
                && vm.class_of(&wrapper).builtin.is_some() =>
        {
            return Ok(Err(reason.to_string()));
        }
        Some(answer) if !hathi_ops::to_bool(&answer) => {
            return Ok(Err(format!("\"{}::stream_open\" call failed", vm.class_of(&wrapper))));
        }
        Some(_) => {}
    }
    let origin = Origin { wrapper: "user-space", kind: "user-space", mode: mode.into(), uri: path.into() };
    let open = delegated(vm, &wrapper, Mode::parse(mode).unwrap_or(Mode::READ), origin)?;
    Ok(Ok(new_resource(vm, STREAM, open)))
}

fn delegated(vm: &mut Vm, wrapper: &Object, mode: Mode, origin: Origin) -> Result<Open> {
    let class = vm.builtin_class("Hathi\\UserStream");
    let holder = vm.instantiate(class)?;
    holder.state_mut::<Holder>().wrapper.set(wrapper);
    Ok(Open { holder: Slot::new(holder), ..Stream::new(Source::Delegated, mode, origin).into() })
}

/// Makes `wrapper` serve an open resource, and returns a new resource for the stream that it had.
pub fn interpose(vm: &mut Vm, resource: &Resource, wrapper: &Object) -> Result<Resource> {
    let (mode, origin, position) =
        borrow(resource).map(|stream| (stream.mode(), stream.origin.clone(), stream.position()))?;
    let mut open = delegated(vm, wrapper, mode, origin)?;
    open.stream.moved_to(position);
    resource.state_mut::<Open>().iter_mut().for_each(|current| std::mem::swap(&mut **current, &mut open));
    Ok(new_resource(vm, STREAM, open))
}

impl<'a> UserStream<'a> {
    #[inline]
    pub fn of(resource: &'a Resource) -> Option<Self> {
        let holder = resource.state::<Open>()?.holder.get().into_object()?;
        let wrapper = holder.state::<Holder>().wrapper.get().into_object()?;
        Some(Self { resource, holder, wrapper })
    }

    /// Reads one chunk into the stream's buffer, and says whether that worked.
    pub fn pull(&self, vm: &mut Vm) -> Result<bool> {
        let size = borrow(self.resource)?.chunk_size;
        let answer = require(vm, &self.wrapper, "stream_read", [size.into()], "")?;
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
        let answer = require(vm, &self.wrapper, "stream_eof", [], " Assuming EOF")?;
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
            let answer = require(
                vm,
                &self.wrapper,
                "stream_write",
                [bytes[written..bytes.len().min(written + chunk_size)].into()],
                "",
            )?;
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
        if !is_yes(ask(vm, &self.wrapper, "stream_seek", [offset.into(), whence.into()])?) {
            return Ok(false);
        }
        let position = require(vm, &self.wrapper, "stream_tell", [], "")?.and_then(|position| position.as_int());
        borrow(self.resource)?.moved_to(position.unwrap_or(0) as u64);
        Ok(position.is_some())
    }

    pub fn flush(&self, vm: &mut Vm) -> Result<bool> {
        self.holder.state_mut::<Holder>().was_written = false;
        ask(vm, &self.wrapper, "stream_flush", []).map(is_yes)
    }

    /// Calls a method that answers with a boolean.
    pub fn perform<const N: usize>(&self, vm: &mut Vm, method: &str, arguments: [Value; N]) -> Result<bool> {
        require(vm, &self.wrapper, method, arguments, "").map(is_yes)
    }

    pub fn status(&self, vm: &mut Vm) -> Result<Option<Status>> {
        let answer = require(vm, &self.wrapper, "stream_stat", [], "")?;
        answer.and_then(Value::into_array).map(|fields| Status::from_array(vm, &fields)).transpose()
    }

    /// Asks for the status, as reading a whole stream does, if the wrapper has one to give.
    pub fn announce_reading_all(&self, vm: &mut Vm) -> Result<()> {
        ask(vm, &self.wrapper, "stream_stat", []).map(drop)
    }

    /// Offers an option that the wrapper need not know.
    pub fn set_option(&self, vm: &mut Vm, option: i64, arguments: [Value; 2]) -> Result<bool> {
        let [first, second] = arguments;
        ask(vm, &self.wrapper, "stream_set_option", [option.into(), first, second]).map(is_yes)
    }

    pub fn close(self, vm: &mut Vm) -> Result<()> {
        Holder::destroy(vm, &self.holder)
    }
}

php_exports! {
    classes: Holder;
}
