//! The object that stands between a filtered stream's resource and its real stream.

use hathi_vm::prelude::*;

use super::End;
use crate::handle::{self, borrow, read_with};
use crate::user::stream::{UserStream, interpose};

const READ: usize = 0;
pub const WRITE: usize = 1;

#[derive(Default, Trace)]
pub struct Layer {
    inner: Slot,
    /// The filter resources for reading and for writing. Removed ones are closed, and pass bytes on.
    chains: Vec<Vec<Slot>>,
    /// Filtered bytes that have not been read.
    ready: Vec<u8>,
    has_ended: bool,
}

/// The layer that has a filter, and the filter's chain and place in it.
fn layer_of(filter: &Resource) -> Option<(Object, usize, usize)> {
    Resource::all().iter().filter_map(|stream| Some(UserStream::of(stream)?.wrapper)).find_map(|layer| {
        let is_filter = |slot: &Slot| slot.peek().as_resource().is_some_and(|other| other.id() == filter.id());
        let place = |chain: usize| {
            Some((chain, layer.state_cell::<Layer>()?.borrow().chains[chain].iter().position(is_filter)?))
        };
        place(READ).or(place(WRITE)).map(|(chain, index)| (layer, chain, index))
    })
}

#[php_class(name = "Hathi\\FilterLayer", final, uncloneable, not_serializable, strict_properties)]
impl Layer {
    #[php(skip)]
    pub fn add(vm: &mut Vm, stream: &Resource, chain: usize, filter: &Resource, end: End) -> Result<()> {
        let existing =
            UserStream::of(stream).map(|user| user.wrapper).filter(|wrapper| wrapper.state_cell::<Self>().is_some());
        let layer = match existing {
            Some(layer) => layer,
            None => {
                let class = vm.builtin_class("Hathi\\FilterLayer");
                let layer = vm.instantiate(class)?;
                let inner = Slot::new(interpose(vm, stream, &layer)?);
                *layer.state_mut() = Self { inner, chains: vec![Vec::new(), Vec::new()], ..Self::default() };
                layer
            }
        };
        let filters = &mut layer.state_mut::<Self>().chains[chain];
        filters.insert(if let End::First = end { 0 } else { filters.len() }, Slot::new(filter));
        Ok(())
    }

    /// Gets out what a filter holds back, before it is removed.
    #[php(skip)]
    pub fn drain(vm: &mut Vm, filter: &Resource) -> Result<()> {
        let Some((layer, chain, index)) = layer_of(filter) else { return Ok(()) };
        let rest = super::run(vm, filter, &Self::inner(&layer)?.into(), b"", true)?.unwrap_or_default();
        Self::pass(vm, &layer, chain, index + 1, rest, false).map(drop)
    }

    #[php(skip)]
    fn inner(this: &Object) -> Result<Resource> {
        this.state::<Self>().inner.get().into_resource().ok_or_else(|| Error::error("The layer has no stream"))
    }

    #[php(skip)]
    fn filters(this: &Object, chain: usize) -> Vec<Resource> {
        this.state::<Self>()
            .chains
            .get(chain)
            .into_iter()
            .flatten()
            .filter_map(|slot| slot.get().into_resource())
            .collect()
    }

    /// Sends bytes along a chain from its filter number `first`, and says whether all went well.
    #[php(skip)]
    fn pass(
        vm: &mut Vm,
        this: &Object,
        chain: usize,
        first: usize,
        mut bytes: Vec<u8>,
        is_closing: bool,
    ) -> Result<bool> {
        let inner = Self::inner(this)?;
        for filter in Self::filters(this, chain).iter().skip(first) {
            if !bytes.is_empty() || is_closing {
                let Some(filtered) = super::run(vm, filter, &Value::from(&inner), &bytes, is_closing)? else {
                    return Ok(false);
                };
                bytes = filtered;
            }
        }
        if chain == WRITE {
            return Ok(handle::write(vm, &inner, &bytes)?.is_some());
        }
        this.state_mut::<Self>().ready.append(&mut bytes);
        Ok(true)
    }

    #[php(name = "stream_read", or_false)]
    fn read(vm: &mut Vm, this: &Object, count: i64) -> Result<Option<Vec<u8>>> {
        let inner = Self::inner(this)?;
        while this.state::<Self>().ready.is_empty() && !this.state::<Self>().has_ended {
            let Some(bytes) = read_with(vm, &inner, |stream| stream.read(stream.chunk_size))? else { return Ok(None) };
            let has_ended = borrow(&inner)?.is_at_end();
            this.state_mut::<Self>().has_ended = has_ended;
            if !Self::pass(vm, this, READ, 0, bytes.to_vec(), has_ended)? {
                this.state_mut::<Self>().has_ended = true;
                return Ok(None);
            } else if bytes.is_empty() {
                break;
            }
        }
        let ready = &mut this.state_mut::<Self>().ready;
        Ok(Some(ready.drain(..ready.len().min(count as usize)).collect()))
    }

    #[php(name = "stream_eof")]
    fn eof(this: &Object) -> bool {
        this.state::<Self>().has_ended && this.state::<Self>().ready.is_empty()
    }

    #[php(name = "stream_write", or_false)]
    fn write(vm: &mut Vm, this: &Object, data: &[u8]) -> Result<Option<usize>> {
        Ok(Self::pass(vm, this, WRITE, 0, data.to_vec(), false)?.then_some(data.len()))
    }

    #[php(name = "stream_seek")]
    fn seek(vm: &mut Vm, this: &Object, offset: i64, whence: i64) -> Result<bool> {
        let has_moved = handle::fseek(vm, &Self::inner(this)?, offset, whence)? == 0;
        if has_moved {
            let mut layer = this.state_mut::<Self>();
            (layer.ready, layer.has_ended) = (Vec::new(), false);
        }
        Ok(has_moved)
    }

    #[php(name = "stream_tell")]
    fn tell(this: &Object) -> Result<i64> {
        Ok(borrow(&Self::inner(this)?)?.position() as i64)
    }

    #[php(name = "stream_flush")]
    fn flush(vm: &mut Vm, this: &Object) -> Result<bool> {
        handle::fflush(vm, &Self::inner(this)?)
    }

    #[php(name = "stream_truncate")]
    fn truncate(vm: &mut Vm, this: &Object, size: i64) -> Result<bool> {
        handle::ftruncate(vm, &Self::inner(this)?, size)
    }

    #[php(name = "stream_lock")]
    fn lock(vm: &mut Vm, this: &Object, operation: i64) -> Result<bool> {
        crate::stream_options::flock(vm, &Self::inner(this)?, operation, None)
    }

    #[php(name = "stream_stat", or_false)]
    fn stat(vm: &mut Vm, this: &Object) -> Result<Option<Array>> {
        crate::status::fstat(vm, &Self::inner(this)?)
    }

    #[php(name = "stream_close")]
    fn close(vm: &mut Vm, this: &Object) -> Result<()> {
        Self::pass(vm, this, WRITE, 0, Vec::new(), true)?;
        [READ, WRITE]
            .into_iter()
            .flat_map(|chain| Self::filters(this, chain))
            .try_for_each(|filter| super::close(vm, &filter))?;
        handle::fclose(vm, &Self::inner(this)?).map(drop)
    }
}

php_exports! {
    classes: Layer;
}
