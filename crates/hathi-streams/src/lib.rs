//! Streams as PHP programs see them: a read buffer, a position and an end-of-file flag over a
//! file, a socket or a block of memory.

mod device;
mod mode;
mod socket;
mod source;
mod stream;

pub use device::{Device, Fixed};
pub use mode::Mode;
pub use socket::{Cipher, Socket, Wire, poll, wait_for};
pub use source::Source;
pub use stream::{NEEDS_INPUT, Origin, Stream};
