--TEST--
Words that sound alike
--FILE--
<?php
foreach (['Thompson', 'Knight', 'Wright', 'Xavier', 'laughter', 'school', 'nation', 'edge', 'Philip', ''] as $word) {
    echo $word, ' ', metaphone($word), ' ', metaphone($word, 2), "\n";
}
--EXPECT--
Thompson 0MPSN 0M
Knight NFT NF
Wright RFT RF
Xavier SFR SF
laughter LFTR LF
school SXL SX
nation NXN NX
edge EJ EJ
Philip FLP FL
