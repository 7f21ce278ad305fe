--TEST--
Seeded engines give PHP's sequences
--FILE--
<?php
foreach ([new Random\Engine\Mt19937(1), new Random\Engine\Xoshiro256StarStar(1), new Random\Engine\PcgOneseq128XslRr64(1)] as $engine) {
    $random = new Random\Randomizer($engine);
    echo json_encode([$random->getInt(1, 1000), $random->nextFloat(), $random->getFloat(-1, 5), $random->shuffleBytes('abcdef'), $random->getBytesFromString('xyz', 5)]), "\n";
}
--EXPECT--
[846,0.7203244895202072,3.125976819773249,"dacefb","xxyxz"]
[198,0.5204366199388569,0.8522108768654375,"abecdf","yzyyz"]
[195,0.752923140778109,0.00573005483471789,"bdcafe","zyzyz"]
