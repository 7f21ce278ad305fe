--TEST--
The schemes of crypt()
--FILE--
<?php
foreach (['rl', '_J9..rasm', '$1$saltsalt$', '$2y$04$abcdefghijklmnopqrstuu', '$5$rounds=1000$salt$', '$6$rounds=1000$salt$', '*0', '$2y$99$'] as $salt) {
    echo crypt('secret', $salt), "\n";
}
--EXPECT--
rlcg0.fZequS.
_J9..rasmz0.F/jqjWck
$1$saltsalt$9xy1btjgzLYfb7hivXtC//
$2y$04$abcdefghijklmnopqrstuu2r9OfJnfCsdneAXAGHnS4UpFFP8WIrW
$5$rounds=1000$salt$CCvcOM6b7TEJDPb37Aec/9UpOg4QhPNAxPpL9ZzjTB7
$6$rounds=1000$salt$HNxBeBnDfSfUrTj6KiLnmd7tGCvHEmcExh8kl/S0cZ5WrCciNZgfhbpkeFQ4JfkHX.8vPq45lY0iINnCx1Lkm.
*1
*0
