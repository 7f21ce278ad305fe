//! Strings against a model, across size classes and mappings.

mod random;

use hathi_heap::{Shown, Str, StrBuf, attention, memory, message_bytes};
use random::Random;

#[test]
fn random_writes_match_the_model() {
    let mut random = Random::new(1);
    let mut pairs = vec![(Str::empty(), Vec::new()); 8];
    for step in 0..4000 {
        let other = pairs[random.below(8)].clone();
        let (string, model) = &mut pairs[random.below(8)];
        let scale = random.below(18);
        let size = random.below(1 << scale);
        match random.below(8) {
            0 => (*string, *model) = other,
            1 => (*string, *model) = Default::default(),
            2 => {
                string.set_byte(size, step as u8).unwrap();
                model.resize(model.len().max(size + 1), b' ');
                model[size] = step as u8;
            }
            3 => {
                let mut buffer = StrBuf::new();
                buffer.extend_from_slice(string);
                buffer.truncate(size);
                *string = buffer.finish();
                model.truncate(size);
            }
            _ => {
                let bytes = vec![step as u8; size];
                string.append(&bytes).unwrap();
                model.extend_from_slice(&bytes);
            }
        }
        assert!(**string == **model);
    }
    drop(pairs);
    assert_eq!(memory::usage(), 0);
}

#[test]
fn big_requests_are_refused_and_small_ones_raise_attention() {
    memory::set_limit(Some(1 << 20));
    assert!(Str::byte(b'x').repeat(2 << 20).is_err() && !attention());
    let strings: Vec<_> = (0..20_000).map(|_| Str::new(&[0; 64])).collect();
    assert!(memory::take_limit_passed() && memory::over_limit().is_some());
    drop(strings);
    assert!(memory::over_limit().is_none() && memory::trim() > 1 << 20);
}

#[test]
fn any_bytes_survive_a_message() {
    let bytes = b"a\xFF\xC3\xA9\xF4\x8F\xBF\xBF\x80";
    assert_eq!(message_bytes(&Shown(bytes).to_string()), bytes);
}
