--TEST--
Syntax errors have PHP's text and line
--FILE--
<?php
$sources = [
    'echo 1 2;', 'f(1, ;', "\n\n\$a = [1 2];", 'function f($a $b) {}', 'class A { public int 1 }', '$a->1;',
    'unset($a 2);', 'use A\{B, 1};', '"$a[ ]";', '1 == 2 == 3;', "{\n(\n}", '089;', '"\u{110000}";', '/* open',
    "<<<A\n\tx\n A;", '1 "a long string, of which only the start is shown";', 'class A { final abstract function f(); }',
];
foreach ($sources as $source) {
    try {
        eval($source);
    } catch (CompileError $error) {
        echo $error::class, ' ', $error->getLine(), ': ', $error->getMessage(), "\n";
    }
}
--EXPECT--
ParseError 1: syntax error, unexpected integer "2", expecting "," or ";"
ParseError 1: syntax error, unexpected token ";", expecting ")"
ParseError 3: syntax error, unexpected integer "2", expecting "]"
ParseError 1: syntax error, unexpected variable "$b", expecting ")"
ParseError 1: syntax error, unexpected integer "1", expecting variable
ParseError 1: syntax error, unexpected integer "1", expecting identifier or variable or "{" or "$"
ParseError 1: syntax error, unexpected integer "2", expecting "->" or "?->" or "["
ParseError 1: syntax error, unexpected integer "1", expecting "}"
ParseError 1: syntax error, unexpected string content "", expecting "-" or identifier or variable or number
ParseError 1: syntax error, unexpected token "=="
ParseError 3: Unclosed '(' on line 2 does not match '}'
ParseError 1: Invalid numeric literal
ParseError 1: Invalid UTF-8 codepoint escape sequence: Codepoint too large
ParseError 1: Unterminated comment starting line 1
ParseError 2: Invalid indentation - tabs and spaces cannot be mixed
ParseError 1: syntax error, unexpected double-quoted string "a long string, of which only t..."
CompileError 1: Cannot use the final modifier on an abstract method
