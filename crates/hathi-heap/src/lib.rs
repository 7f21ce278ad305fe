//! Hathi's memory: the allocator, PHP's values, and the cycle collector.
//!
//! The heap belongs to the thread. It needs no set-up, and no value in it is `Send`.
//!
//! | To learn about | Read |
//! |---|---|
//! | The 16-byte value and the 9-byte slot | [`Value`], [`Slot`] |
//! | Counted cells | [`Str`], [`Array`], [`Object`], [`Ref`], [`Resource`] |
//! | Nested writes | [`Place`] |
//! | Destructors, and other work that the heap leaves to the VM | [`attention`], [`Paused`] |
//! | Usage, the limit and raw blocks | [`memory`], [`Block`] |
//! | Cycles | [`collector`], [`Trace`], [`weak`] |
//! | Snapshots and profiles | [`survey`], [`sampling`] |

// The body of an `unsafe fn` here is covered by its `# Safety` contract as a whole.
#![allow(unsafe_code, unsafe_op_in_unsafe_fn)]

extern crate self as hathi_heap;

mod alloc;
mod ancestors;
mod array;
mod attention;
mod cell;
pub mod collector;
pub mod machine;
pub mod memory;
mod object;
mod place;
mod reference;
mod release;
mod resource;
mod slot;
mod string;
pub mod survey;
mod table;
mod trace;
mod value;
pub mod weak;

pub use alloc::{Block, sampling};
pub use ancestors::Ancestors;
pub use array::{
    Array, Cursor, Field, IntoKey, Iter, Key, KeyRef, MapBuilder, ShapeId, Transition, Values, integer_key,
};
pub use attention::{Interrupt, Interrupter, attention};
pub use hathi_trace_derive::Trace;
pub use memory::OutOfMemory;
pub use object::{ClassId, Layout, NativeType, Object, Template, live_objects};
pub use place::Place;
pub use reference::{Ref, TypedProperty};
pub use release::{Paused, take_paused};
pub use resource::Resource;
pub use slot::{Peek, Slot};
pub use string::{Shown, Str, StrBuf, hash_bytes, message_bytes, same_bytes};
pub use trace::{Trace, Tracer};
pub use value::{Tag, Value, View};
