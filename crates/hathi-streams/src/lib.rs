//! Streams as PHP programs see them: a read buffer, a position and an end-of-file flag over a
//! file or a block of memory.

mod mode;
mod source;
mod stream;

pub use mode::Mode;
pub use source::Source;
pub use stream::{NEEDS_INPUT, Origin, Stream};
