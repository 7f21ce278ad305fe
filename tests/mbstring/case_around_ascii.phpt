--TEST--
Case changes beside ASCII letters, also where the length changes
--FILE--
<?php
echo mb_strtoupper('straße éǆ ﬁn abc'), ' ', mb_strtolower('İX ÉCOLE ΟΔΟΣ Σ'), ' ', mb_strtolower('İX ÉCOLE'), ' ', mb_convert_case("it's A.B c-d", MB_CASE_TITLE), "\n";
echo mb_strlen(str_repeat('é€a', 100)), ' ', mb_strwidth('aé'), ' ', mb_strwidth('aé日'), "\n";
--EXPECT--
STRASSE ÉǄ FIN ABC i̇x école οδος σ i̇x école It's A.b C-D
300 2 4
