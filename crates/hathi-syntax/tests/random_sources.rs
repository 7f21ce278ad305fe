//! Any bytes can be lexed and parsed: sources are made of fragments in random order.

use hathi_syntax::{Arena, Lexer, Options, parse};

const FRAGMENTS: &str = "<?php ¦?>¦<?=¦\"¦'¦`¦<<<A\n¦<<<'A'\n¦\nA¦\n A;¦$a¦${¦{$¦{¦}¦[¦]¦(¦)¦->¦?->¦::¦\\¦\\u{¦a¦b¦0¦0x¦1.¦e1¦_¦/*¦*/¦//¦#¦#[¦\
    \r¦\n¦ ¦;¦,¦&¦...¦=¦class ¦function ¦fn¦new ¦static ¦yield ¦from¦enum ¦list¦clone¦__halt_compiler();¦\0¦é¦-";

#[test]
fn tokens_cover_the_source_and_parsing_ends() {
    let fragments: Vec<_> = FRAGMENTS.split('¦').collect();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..50_000 {
        let tail: String = (0..rng.usize(1..12)).map(|_| fragments[rng.usize(..fragments.len())]).collect();
        let source = format!("<?php {tail}");
        let (bytes, options) = (source.as_bytes(), Options::default());
        let joined: Vec<u8> = Lexer::new(bytes, options).flat_map(|token| token.text(bytes)).copied().collect();
        assert_eq!(joined, bytes, "{source:?}");
        if let Err(error) = parse(&Arena::new(), bytes, options, &mut Vec::new()) {
            assert!(error.line as usize <= 1 + source.matches(['\r', '\n']).count(), "{source:?}");
        }
    }
}
