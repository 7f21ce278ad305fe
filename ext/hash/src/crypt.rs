//! `crypt`. The library does the DES and bcrypt forms; those over MD5 and SHA-2 take salts that it refuses.

use hathi_vm::prelude::*;
use purecrypto::hash::{Digest, Md5, Sha256, Sha512};

const ALPHABET: &[u8; 64] = b"./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

fn digest<'a, D: Digest>(parts: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut hasher = D::new();
    parts.into_iter().for_each(|part| hasher.update(part));
    hasher.finalize().as_ref().into()
}

fn cycled(bytes: &[u8], length: usize) -> Vec<u8> {
    bytes.iter().copied().cycle().take(length).collect()
}

/// Lowest first.
fn bits(number: usize) -> impl Iterator<Item = bool> {
    (0..usize::BITS - number.leading_zeros()).map(move |bit| number >> bit & 1 == 1)
}

fn stretch<D: Digest>(start: Vec<u8>, password: &[u8], salt: &[u8], rounds: u32) -> Vec<u8> {
    (0..rounds).fold(start, |last, round| {
        let (first, end) = if round % 2 == 1 { (password, &last[..]) } else { (&last[..], password) };
        digest::<D>([first, if round % 3 == 0 { b"" } else { salt }, if round % 7 == 0 { b"" } else { password }, end])
    })
}

/// Writes bytes three at a time, in the order that the scheme shuffles them to.
fn encode(hash: &[u8], order: impl Iterator<Item = usize>) -> Vec<u8> {
    let shuffled: Vec<u8> = order.map(|at| hash[at]).collect();
    let letters = |group: &[u8]| {
        let number = group.iter().fold(0, |number, &byte| number << 8 | usize::from(byte));
        (0..=group.len()).map(move |place| ALPHABET[number >> (6 * place) & 63])
    };
    shuffled.chunks(3).flat_map(letters).collect()
}

fn salt_of(setting: &[u8], longest: usize) -> &[u8] {
    &setting[..setting.iter().take(longest).take_while(|&&byte| byte != b'$').count()]
}

fn md5_crypt(password: &[u8], setting: &[u8]) -> Vec<u8> {
    let salt = salt_of(setting, 8);
    let mixed = cycled(&digest::<Md5>([password, salt, password]), password.len());
    let marks = bits(password.len()).map(|is_set| if is_set { b"\0" } else { &password[..1] });
    let hash =
        stretch::<Md5>(digest::<Md5>([password, b"$1$", salt, &mixed].into_iter().chain(marks)), password, salt, 1000);
    let order = [0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 4, 10, 5, 11];
    [b"$1$", salt, b"$", &encode(&hash, order.into_iter())].concat()
}

/// Ulrich Drepper's scheme. `setting` has its three-byte prefix.
fn sha_crypt<D: Digest>(password: &[u8], setting: &[u8]) -> Option<Vec<u8>> {
    let stated = setting[3..].strip_prefix(b"rounds=").and_then(|rest| {
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        Some((hathi_ops::str_to_int(&rest[..digits]), rest[digits..].strip_prefix(b"$")?))
    });
    let (rounds, rest) = stated.unwrap_or((5000, &setting[3..]));
    let (rounds, salt) = (Some(rounds).filter(|rounds| (1000..1_000_000_000).contains(rounds))?, salt_of(rest, 16));
    let mixed = digest::<D>([password, salt, password]);
    let marks = bits(password.len()).map(|is_set| if is_set { &mixed[..] } else { password });
    let start = digest::<D>([password, salt, &cycled(&mixed, password.len())].into_iter().chain(marks));
    let spread = |text: &[u8], times| cycled(&digest::<D>(std::iter::repeat_n(text, times)), text.len());
    let (stirred_password, stirred_salt) = (spread(password, password.len()), spread(salt, 16 + usize::from(start[0])));
    let hash = stretch::<D>(start, &stirred_password, &stirred_salt, rounds as u32);
    // Each group has a byte from each third, and they take turns to lead.
    let (third, turn) = (hash.len() / 3, if hash.len() == 32 { 2 } else { 1 });
    let order =
        (0..third * 3).map(|at| at / 3 + (at % 3 + at / 3 * turn) % 3 * third).chain((third * 3..hash.len()).rev());
    let rounds = stated.map(|_| format!("rounds={rounds}$")).unwrap_or_default();
    Some([&setting[..3], rounds.as_bytes(), salt, b"$", &encode(&hash, order)].concat())
}

pub fn hash_with_setting(password: &[u8], setting: &[u8]) -> Option<Vec<u8>> {
    let [password, setting] = [password, setting].map(hathi_ops::up_to_nul);
    match setting {
        [b'$', b'1', b'$', rest @ ..] => Some(md5_crypt(password, rest)),
        [b'$', b'5', b'$', ..] => sha_crypt::<Sha256>(password, setting),
        [b'$', b'6', b'$', ..] => sha_crypt::<Sha512>(password, setting),
        [b'$', kind, ..] if *kind != b'2' => None,
        _ => pwhash::unix::crypt(password, str::from_utf8(setting).ok().filter(|setting| setting.is_ascii())?)
            .ok()
            .map(String::into_bytes),
    }
}

#[php_function(pure)]
fn crypt(#[sensitive] string: &[u8], salt: &[u8]) -> Vec<u8> {
    hash_with_setting(string, salt).unwrap_or_else(|| if salt.starts_with(b"*0") { "*1" } else { "*0" }.into())
}

php_exports! {
    functions: crypt;
    constants: CRYPT_SALT_LENGTH = 123, CRYPT_STD_DES = 1, CRYPT_EXT_DES = 1, CRYPT_MD5 = 1, CRYPT_BLOWFISH = 1,
        CRYPT_SHA256 = 1, CRYPT_SHA512 = 1;
}
