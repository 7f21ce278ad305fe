//! The object that stands between a filtered stream's resource and its real stream.

use hathi_streams::{Source, Stream};
use hathi_vm::prelude::*;

use super::{End, Pass};
use crate::handle::{self, borrow, read_with};
use crate::open::{Open, STREAM, new_resource, pinned};

pub const READ: usize = 0;
pub const WRITE: usize = 1;

/// Being an object, it can finish its filters when the stream is freed.
#[derive(Default, Trace)]
#[trace(finalizer = is_open)]
struct Layer {
    inner: Slot,
    /// The filter resources for reading and for writing. Removed ones are closed, and pass bytes on.
    chains: Vec<Vec<Slot>>,
}

#[php_class(name = "Hathi\\FilterLayer", final, uncloneable, not_serializable, strict_properties)]
impl Layer {
    fn is_open(&self) -> bool {
        self.inner.peek().is_set()
    }

    #[php(hook)]
    fn destroy(vm: &mut Vm, this: &Object) -> Result<()> {
        let Some(inner) = this.state::<Self>().inner.get().into_resource() else { return Ok(()) };
        Filtered { outer: inner.clone(), layer: this.clone(), inner }.close(vm)
    }
}

/// A stream with filters.
pub struct Filtered {
    outer: Resource,
    layer: Object,
    inner: Resource,
}

/// The stream under any filters, which is the one that has a descriptor, a status and options.
pub fn unfiltered(stream: &Resource) -> Resource {
    Filtered::of(stream).map_or_else(|| stream.clone(), |filtered| filtered.inner)
}

impl Filtered {
    #[inline]
    pub fn of(stream: &Resource) -> Option<Self> {
        let layer = stream.state::<Open>()?.holder.get().into_object()?;
        let inner = layer.state_cell::<Layer>()?.borrow().inner.get().into_resource()?;
        Some(Self { outer: stream.clone(), layer, inner })
    }

    /// Moves the real stream into a layer, unless it is in one.
    fn over(vm: &mut Vm, stream: &Resource) -> Result<Self> {
        if let Some(filtered) = Self::of(stream) {
            return Ok(filtered);
        }
        let class = vm.builtin_class("Hathi\\FilterLayer");
        let layer = vm.instantiate(class)?;
        let mut front = borrow(stream).map(|real| Stream::new(Source::Delegated, real.mode(), real.origin.clone()))?;
        borrow(stream).map(|mut real| front.take_over(&mut real))?;
        let mut moved = Open { holder: Slot::new(&layer), ..front.into() };
        if let Some(mut open) = stream.state_mut::<Open>() {
            std::mem::swap(&mut open.stream, &mut moved.stream);
            let holder = open.holder.replace(moved.holder.take());
            moved.holder.set(holder);
        }
        let inner = new_resource(vm, STREAM, moved);
        *layer.state_mut() = Layer { inner: Slot::new(&inner), chains: vec![Vec::new(), Vec::new()] };
        Ok(Self { outer: stream.clone(), layer, inner })
    }

    /// Adds a filter, and says whether it could take the bytes that were read ahead.
    pub fn add(vm: &mut Vm, stream: &Resource, chain: usize, filter: &Resource, end: End) -> Result<bool> {
        let this = Self::over(vm, stream)?;
        let ahead = Str::new(
            if chain == READ && end == End::Last { borrow(stream)?.unread().to_vec() } else { Vec::new() }.as_slice(),
        );
        if !ahead.is_empty() {
            let Some(filtered) = pinned(stream, || super::run(vm, filter, stream, &ahead, Pass::Normal))? else {
                return vm.warning("Filter failed to process pre-buffered data").map(|()| false);
            };
            borrow(stream)?.replace_unread(filtered);
        }
        let filters = &mut this.layer.state_mut::<Layer>().chains[chain];
        filters.insert(if end == End::First { 0 } else { filters.len() }, Slot::new(filter));
        Ok(true)
    }

    /// Gets out what a filter holds back, before it is removed, and says whether that worked.
    pub fn drain(vm: &mut Vm, filter: &Resource) -> Result<bool> {
        for this in Resource::all().iter().filter_map(Self::of) {
            for chain in [READ, WRITE] {
                let Some(index) = this.filters(chain).iter().position(|other| other == filter) else { continue };
                let Some(rest) = super::run(vm, filter, &this.outer, b"", Pass::Closing)? else { return Ok(false) };
                let Some(rest) = this.pass(vm, chain, index + 1, rest, Pass::Normal)? else { return Ok(false) };
                if chain == READ {
                    borrow(&this.outer)?.supply(&rest, false);
                } else {
                    handle::write(vm, &this.inner, &rest)?;
                }
            }
        }
        Ok(true)
    }

    pub fn has_filters(&self) -> bool {
        [READ, WRITE].into_iter().flat_map(|chain| self.filters(chain)).any(|filter| !filter.is_closed())
    }

    fn filters(&self, chain: usize) -> Vec<Resource> {
        self.layer.state::<Layer>().chains[chain].iter().filter_map(|slot| slot.get().into_resource()).collect()
    }

    /// Sends bytes along a chain from its filter number `first`; `None` if a filter fails.
    fn pass(&self, vm: &mut Vm, chain: usize, first: usize, mut bytes: Vec<u8>, pass: Pass) -> Result<Option<Vec<u8>>> {
        for filter in self.filters(chain).iter().skip(first) {
            if !bytes.is_empty() || pass != Pass::Normal {
                let Some(filtered) = pinned(&self.outer, || super::run(vm, filter, &self.outer, &bytes, pass))? else {
                    return Ok(None);
                };
                bytes = filtered;
            }
        }
        Ok(Some(bytes))
    }

    /// Reads until some bytes have come through the filters, and says whether that worked.
    pub fn pull(&self, vm: &mut Vm) -> Result<bool> {
        if borrow(&self.outer).is_ok_and(|outer| outer.origin.kind == "ZLIB" && !outer.mode().reads()) {
            return Ok(false);
        }
        loop {
            let Some(bytes) = read_with(vm, &self.inner, |stream| stream.read(stream.chunk_size))? else {
                return Ok(false);
            };
            let has_ended = borrow(&self.inner)?.is_at_end();
            let filtered =
                self.pass(vm, READ, 0, bytes.to_vec(), if has_ended { Pass::Closing } else { Pass::Normal })?;
            let Some(filtered) = filtered else {
                borrow(&self.outer)?.supply(b"", true);
                return Ok(false);
            };
            if has_ended || bytes.is_empty() || !filtered.is_empty() {
                borrow(&self.outer)?.supply(&filtered, has_ended);
                return Ok(true);
            }
        }
    }

    fn push(&self, vm: &mut Vm, bytes: &[u8], pass: Pass) -> Result<bool> {
        let Some(filtered) = self.pass(vm, WRITE, 0, bytes.to_vec(), pass)? else { return Ok(false) };
        Ok(handle::write(vm, &self.inner, &filtered)?.is_some())
    }

    pub fn write(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Option<usize>> {
        let (position, has_read_ahead) =
            borrow(&self.outer).map(|stream| (stream.position(), !stream.unread().is_empty()))?;
        if has_read_ahead && borrow(&self.inner)?.is_seekable() {
            self.seek(vm, position as i64, handle::SEEK_SET)?;
        }
        let is_written = self.push(vm, bytes, Pass::Normal)?;
        borrow(&self.outer)?.count_written(if is_written { bytes.len() } else { 0 });
        Ok(is_written.then_some(bytes.len()))
    }

    pub fn flush(&self, vm: &mut Vm) -> Result<bool> {
        Ok(self.push(vm, b"", Pass::Flushing)? && handle::fflush(vm, &self.inner)?)
    }

    pub fn seek(&self, vm: &mut Vm, offset: i64, whence: i64) -> Result<bool> {
        if !self.filters(WRITE).is_empty() {
            self.flush(vm)?;
        }
        let position = borrow(&self.outer)?.position() as i64;
        let (offset, whence) = if whence == handle::SEEK_CUR {
            (position.wrapping_add(offset), handle::SEEK_SET)
        } else {
            (offset, whence)
        };
        let has_moved = handle::fseek(vm, &self.inner, offset, whence)? == 0;
        if has_moved {
            let position = borrow(&self.inner)?.position();
            borrow(&self.outer)?.moved_to(position);
        }
        Ok(has_moved)
    }

    pub fn close(&self, vm: &mut Vm) -> Result<()> {
        self.layer.state_mut::<Layer>().inner.take();
        if self.inner.is_closed() {
            return Ok(());
        }
        let finished =
            if borrow(&self.inner)?.mode().writes() { self.push(vm, b"", Pass::Closing).map(drop) } else { Ok(()) };
        [READ, WRITE]
            .into_iter()
            .flat_map(|chain| self.filters(chain))
            .try_for_each(|filter| super::close(vm, &filter))?;
        finished.and(handle::close(vm, &self.inner))
    }
}

php_exports! {
    classes: Layer;
}
