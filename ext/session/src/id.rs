//! Session IDs.

use hathi_vm::prelude::*;

use crate::number;

const DIGITS: &[u8; 64] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ,-";
pub const LONGEST: usize = 256;

pub fn random(bytes: &mut [u8]) -> Result<()> {
    getrandom::fill(bytes).map_err(|_| Error::exception("Random\\RandomException", "Failed to generate random bytes"))
}

pub fn generate(vm: &Vm) -> Result<Str> {
    let mut id = vec![0; number(vm, "sid_length") as usize];
    random(&mut id)?;
    let choices = 1 << number(vm, "sid_bits_per_character");
    id.iter_mut().for_each(|byte| *byte = DIGITS[usize::from(*byte) % choices]);
    Ok(Str::new(&id))
}

/// Whether an ID is safe as part of a file's name.
pub fn is_valid(id: &[u8]) -> bool {
    (1..=LONGEST).contains(&id.len()) && id.iter().all(|byte| DIGITS.contains(byte))
}
