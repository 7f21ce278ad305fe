--TEST--
Tokens cover the source
--FILE--
<?php
foreach (token_get_all("a<?php \$b->class(\"x{\$y}\$z[0]\"); // c ?>\nd") as $token) {
    echo is_array($token) ? token_name($token[0]) . " $token[2] " . json_encode($token[1]) : $token, "\n";
}
foreach (PhpToken::tokenize('<?php A::list;', TOKEN_PARSE) as $token) {
    echo $token->getTokenName(), " $token->pos ", (int) $token->is([T_STRING, ';']), "\n";
}
--EXPECT--
T_INLINE_HTML 1 "a"
T_OPEN_TAG 1 "<?php "
T_VARIABLE 1 "$b"
T_OBJECT_OPERATOR 1 "->"
T_STRING 1 "class"
(
"
T_ENCAPSED_AND_WHITESPACE 1 "x"
T_CURLY_OPEN 1 "{"
T_VARIABLE 1 "$y"
}
T_VARIABLE 1 "$z"
[
T_NUM_STRING 1 "0"
]
"
)
;
T_WHITESPACE 1 " "
T_COMMENT 1 "\/\/ c "
T_CLOSE_TAG 1 "?>\n"
T_INLINE_HTML 2 "d"
T_OPEN_TAG 0 0
T_STRING 6 1
T_DOUBLE_COLON 7 0
T_STRING 9 1
; 13 1
