//! HZ: GB 2312 between `~{` and `~}`.

use encoding_rs::GBK;

use crate::utf8;

pub fn decode(mut bytes: &[u8], out: &mut Vec<u8>) {
    let mut is_chinese = false;
    while let Some(&byte) = bytes.split_off_first() {
        let second =
            (byte == b'~' || is_chinese && matches!(byte, 0x21..0x78)).then(|| bytes.split_off_first()).flatten();
        match (byte, second) {
            (b'~', Some(b'\n') | None) => {}
            (b'~', Some(&mark @ (b'{' | b'}'))) if is_chinese == (mark == b'}') => is_chinese = !is_chinese,
            (b'~', Some(b'~')) if !is_chinese => out.push(b'~'),
            (..b'~', Some(&second @ 0x21..0x7f)) => {
                let pair = [byte | 0x80, second | 0x80];
                utf8::push(
                    out,
                    GBK.decode_without_bom_handling_and_without_replacement(&pair).and_then(|text| text.chars().next()),
                );
            }
            (..0x80, None) if !is_chinese || byte <= b' ' => out.push(byte),
            _ => utf8::push(out, None),
        }
    }
}

pub fn code(character: char) -> Option<[u8; 2]> {
    match *GBK.encode(character.encode_utf8(&mut [0; 4])).0 {
        [row @ 0xa1..0xf8, cell @ 0xa1..=0xff] => Some([row & 0x7f, cell & 0x7f]),
        _ => None,
    }
}

pub fn encode(text: &str) -> Vec<u8> {
    let run = |run: &[u8]| match run.is_ascii() {
        true => String::from_utf8_lossy(run).replace('~', "~~").into_bytes(),
        false => {
            [&b"~{"[..], &String::from_utf8_lossy(run).chars().filter_map(code).flatten().collect::<Vec<_>>(), b"~}"]
                .concat()
        }
    };
    text.as_bytes().chunk_by(|a, b| a.is_ascii() == b.is_ascii()).flat_map(run).collect()
}
