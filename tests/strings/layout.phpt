--TEST--
Padding, wrapping and case
--FILE--
<?php
echo json_encode([str_pad('a', 6, 'xy', STR_PAD_BOTH), str_repeat('ab', 3), wordwrap('A very long woooooooooooord.', 8, "\n", true), wordwrap('one two three', 5, '<>')]), "\n";
echo json_encode([nl2br("a\r\nb\n"), ucwords('hello big-world', '-'), lcfirst('ABC'), strrev('abc'), str_rot13('Hello'), str_increment('Az'), str_decrement('Ba')]), "\n";
--EXPECT--
["xyaxyx","ababab","A very\nlong\nwooooooo\nooooord.","one<>two<>three"]
["a<br \/>\r\nb<br \/>\n","Hello big-World","aBC","cba","Uryyb","Ba","Az"]
