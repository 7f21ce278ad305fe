--TEST--
Normal forms and grapheme clusters
--FILE--
<?php
$text = "Cafe\u{301} ﬁn 🇳🇴";
foreach ([Normalizer::NFC, Normalizer::NFD, Normalizer::NFKC, Normalizer::NFKD] as $form) {
    echo json_encode([Normalizer::normalize($text, $form), normalizer_is_normalized($text, $form)]), "\n";
}
echo json_encode([
    grapheme_strlen($text), grapheme_strlen("\xff"), grapheme_substr($text, 3, -2), grapheme_substr($text, 20),
    grapheme_strpos($text, 'é'), grapheme_strpos($text, 'e'), grapheme_stripos($text, 'CAFÉ'), grapheme_strrpos('abab', 'ab', -3),
    grapheme_str_split($text, 4), grapheme_extract($text, 4, GRAPHEME_EXTR_MAXBYTES, 0, $next), $next, normalizer_normalize("\xff"),
]), "\n";
--EXPECT--
["Caf\u00e9 \ufb01n \ud83c\uddf3\ud83c\uddf4",false]
["Cafe\u0301 \ufb01n \ud83c\uddf3\ud83c\uddf4",true]
["Caf\u00e9 fin \ud83c\uddf3\ud83c\uddf4",false]
["Cafe\u0301 fin \ud83c\uddf3\ud83c\uddf4",false]
[9,null,"e\u0301 \ufb01n","",3,false,0,0,["Cafe\u0301"," \ufb01n ","\ud83c\uddf3\ud83c\uddf4"],"Caf",3,false]
