//! Whatever compiles must verify: programs are grown at random from templates of every construct.

use fastrand::Rng;
use hathi_bytecode::{FunctionDecl, Liveness};
use hathi_compiler::{NoBuiltins, Options, Severity, Start, compile};
use hathi_heap::Str;

/// `S` is a statement, `E` an expression and `V` a variable. The first three of each list end the recursion.
const STATEMENTS: &[&str] = &[
    ";",
    "break;",
    "goto end;",
    "continue;",
    "break 2;",
    "E;",
    "return E;",
    "echo E, E;",
    "unset(V);",
    "throw E;",
    "if (E) { S } elseif (E) { S } else { S }",
    "while (E) { S S }",
    "do { S } while (E);",
    "for (E; E, E; E) { S }",
    "foreach (E as V => V) { S S }",
    "foreach (V as &V) { S }",
    "foreach (E as [V, [, &V]]) { S }",
    "switch (E) { case 1: S case 2: case 3: S default: S }",
    "switch (E) { case E: S }",
    "global $$a;",
    "try { S S } catch (x|y $e) { S }",
    "try { S } finally { S }",
    "try { S } catch (x) { S } finally { S }",
    "static $s = E;",
    "(void) E;",
    "goto inside; try { S inside: S } catch (x) { S } finally { S }",
];
const EXPRESSIONS: &[&str] = &[
    "1",
    "$a",
    "null",
    "V",
    "'s'",
    "(E + E)",
    "(E . E . E)",
    "(E > E)",
    "(E && E)",
    "(E || E)",
    "(E xor E)",
    "(E ?? E)",
    "(E ?: E)",
    "(E ? E : E)",
    "!E",
    "@E",
    "(V = E)",
    "(V =& V)",
    "(V .= E)",
    "(V ??= E)",
    "V++",
    "f(E, E)",
    "f(E, ...E, n: E)",
    "V->m(E)",
    "V?->m(E)->p[E]",
    "V?->p?->q::m(E)",
    "isset(V?->p[E])",
    "empty(V)",
    "(V?->p ?? E)",
    "(new x(E))",
    "(new (E))",
    "[E, E => E, &V, ...$a, E]",
    "([V, [V]] = E)",
    "([V, V] = [E, E])",
    "(['k' => &V] = V)",
    "(E |> f(...))",
    "(E |> $a)",
    "match (E) { 1, 2, 3 => E, default => E }",
    "match (E) { E => E }",
    "(throw E)",
    "(yield E => E)",
    "(fn() => E)",
    "assert(E)",
    "\"a{$a[E]}b$b\"",
    "(E instanceof $a)",
    "(clone E)",
    "(print E)",
    "(E === null)",
    "x::{E}",
    "(function &() use (&$a) { S })",
];
const VARIABLES: &[&str] = &[
    "$a",
    "$b",
    "$this->p",
    "V[E]",
    "V->p",
    "V->{E}",
    "x::$p",
    "V::$p",
    "${E}",
    "$GLOBALS[E]",
    "$_GET",
    "f(E)[E]",
    "f()->p",
];

fn grow(template: &str, depth: u32, rng: &mut Rng, program: &mut String) {
    for (index, character) in template.char_indices() {
        let is_in_name = template[..index].ends_with(char::is_uppercase);
        let choices = match character {
            'S' if !is_in_name => STATEMENTS,
            'E' if !is_in_name => EXPRESSIONS,
            'V' if !is_in_name => VARIABLES,
            other => {
                program.push(other);
                continue;
            }
        };
        let count = if depth == 0 || rng.u8(..4) == 0 { 3 } else { choices.len() };
        grow(choices[rng.usize(..count)], depth.saturating_sub(1), rng, program);
    }
}

fn verify(function: &FunctionDecl, program: &str) {
    if let Err(fault) = Liveness::of(&function.code) {
        panic!("{fault}\n{program}\n{}", function.code);
    }
    function.code.functions.iter().for_each(|inner| verify(inner, program));
}

#[test]
fn random_programs_verify() {
    let options =
        Options { file: Str::empty(), start: Start::Code, short_open_tag: false, assertions: true, permanent: false };
    let (mut rng, mut compiled) = (Rng::with_seed(1), 0);
    for round in 0..6000 {
        let mut program = String::new();
        let frame = if round % 2 == 0 { "function g(): mixed" } else { "function &g()" };
        grow(
            &format!("{frame} {{ foreach ($a as $b) while ($a) {{ S }} end: }}"),
            1 + round % 4,
            &mut rng,
            &mut program,
        );
        match compile(program.as_bytes(), &options, &mut NoBuiltins::default(), &mut Vec::new()) {
            Ok(script) => {
                verify(&script.main, &program);
                compiled += 1;
            }
            Err(error) => assert_eq!(error.severity, Severity::Fatal, "{program}"),
        }
    }
    assert!(compiled > 3000, "only {compiled} programs compiled");
}
