//! The C library's `iconv`, which the `iconv` extension is, and which has the encodings that `encoding_rs` lacks.
#![allow(unsafe_code)]

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    Illegal,
    /// The input ends inside a character.
    Incomplete,
}

pub struct Converter {
    handle: libc::iconv_t,
    /// `//IGNORE`
    ignores: bool,
}

impl Converter {
    pub fn new(from: &[u8], to: &[u8]) -> Option<Self> {
        let ignores = to.split(|&byte| byte == b'/').skip(1).any(|option| option.eq_ignore_ascii_case(b"IGNORE"));
        let (from, to) = (hathi_ops::c_string(from), hathi_ops::c_string(to));
        // SAFETY: both names are C strings.
        let handle = unsafe { libc::iconv_open(to.as_ptr(), from.as_ptr()) };
        (handle as isize != -1).then(|| Self { handle, ignores })
    }

    /// Converts from the front of `input` for as long as it can. `None` returns the output to its first state.
    fn step(&mut self, mut input: Option<&mut &[u8]>, out: &mut Vec<u8>) -> Result<(), Stop> {
        loop {
            let rest = input.as_deref().copied().unwrap_or_default();
            out.reserve(rest.len() + 32);
            let (mut source, mut left) =
                (if input.is_some() { rest.as_ptr().cast_mut().cast() } else { std::ptr::null_mut() }, rest.len());
            let (mut target, mut room) = (out.spare_capacity_mut().as_mut_ptr().cast(), out.capacity() - out.len());
            // SAFETY: both buffers come with their lengths, the input is only read, and the output has been written up to `room`.
            let status = unsafe {
                let status = libc::iconv(self.handle, &mut source, &mut left, &mut target, &mut room);
                out.set_len(out.capacity() - room);
                status
            };
            input.iter_mut().for_each(|input| **input = &rest[rest.len() - left..]);
            match std::io::Error::last_os_error().raw_os_error().filter(|_| status == usize::MAX) {
                None => return Ok(()),
                Some(libc::E2BIG) => {}
                Some(libc::EINVAL) => return Err(Stop::Incomplete),
                Some(_) => return Err(Stop::Illegal),
            }
        }
    }

    pub fn feed(&mut self, input: &mut &[u8], out: &mut Vec<u8>) -> Result<(), Stop> {
        loop {
            let before = input.len();
            match self.step(Some(input), out) {
                // The library reports what it has skipped, and may stop there.
                Err(Stop::Illegal) if self.ignores && input.is_empty() => return Ok(()),
                Err(Stop::Illegal) if self.ignores => *input = &input[usize::from(input.len() == before)..],
                outcome => return outcome,
            }
        }
    }

    pub fn finish(&mut self, out: &mut Vec<u8>) -> Result<(), Stop> {
        self.step(None, out)
    }

    pub fn convert(&mut self, mut input: &[u8]) -> Result<Vec<u8>, Stop> {
        let mut out = Vec::new();
        self.feed(&mut input, &mut out).and(self.finish(&mut out)).map(|()| out)
    }
}

impl Drop for Converter {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and is closed once.
        unsafe { libc::iconv_close(self.handle) };
    }
}
