//! Counting in UTF-8 that may be malformed. A character begins at each byte that is not a continuation.

use std::ops::Range;

use hathi_ext_strings::clamp_range;

#[inline]
pub fn is_start(byte: u8) -> bool {
    byte as i8 >= -0x40
}

#[inline]
fn starts_in(word: [u8; 8]) -> usize {
    let bits = u64::from_ne_bytes(word);
    let flags = (!bits >> 7 | bits >> 6) & 0x0101_0101_0101_0101;
    (flags.wrapping_mul(0x0101_0101_0101_0101) >> 56) as usize
}

#[inline]
pub fn length(text: &[u8]) -> usize {
    let (blocks, rest) = text.as_chunks::<128>();
    let (words, rest) = rest.as_chunks();
    let in_block =
        |block: &[u8; 128]| usize::from(block.iter().fold(0_u8, |count, &byte| count + u8::from(is_start(byte))));
    blocks.iter().map(in_block).sum::<usize>()
        + words.iter().copied().map(starts_in).sum::<usize>()
        + rest.iter().filter(|&&byte| is_start(byte)).count()
}

/// Where character number `index` begins, or the end.
#[inline]
pub fn offset(text: &[u8], mut index: usize) -> usize {
    if index == 0 {
        return 0;
    }
    let mut at = 0;
    for &word in text.as_chunks().0 {
        let Some(left) = index.checked_sub(starts_in(word)) else { break };
        (index, at) = (left, at + 8);
    }
    (at..text.len()).filter(|&at| is_start(text[at])).nth(index).unwrap_or(text.len())
}

/// The bytes of the characters that an offset and a length select, as in `substr`.
#[inline]
pub fn range(text: &[u8], start: i64, count: Option<i64>) -> Range<usize> {
    let from_end = start < 0 || count.is_some_and(|count| count < 0);
    let characters = clamp_range(if from_end { length(text) } else { text.len() }, start, count);
    let first = offset(text, characters.start);
    first..if count.is_some() { first + offset(&text[first..], characters.len()) } else { text.len() }
}

/// The bytes of each character.
pub fn split(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> + Clone {
    text.chunk_by(|_, &next| !is_start(next))
}

/// The characters, with `None` for each malformed sequence.
pub fn decode(text: &[u8]) -> impl Iterator<Item = Option<char>> {
    text.utf8_chunks()
        .flat_map(|chunk| chunk.valid().chars().map(Some).chain((!chunk.invalid().is_empty()).then_some(None)))
}

pub fn push(out: &mut Vec<u8>, character: Option<char>) {
    match character {
        Some(character) => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        None => out.push(0xff),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_agree_with_the_standard_library() {
        let text = "añb€c𝄞".repeat(5);
        assert_eq!(length(text.as_bytes()), text.chars().count());
        for (index, (at, _)) in text.char_indices().enumerate() {
            assert_eq!(offset(text.as_bytes(), index), at);
        }
    }
}
