//! A source's tokens, as programs see them.

use hathi_syntax::{Arena, Kind, Lexer, Options, Severity, Start, Token};
use hathi_vm::prelude::*;

use crate::constants::name_of;

const TOKEN_PARSE: i64 = 1;

/// `__halt_compiler` is followed by `(`, `)` and `;`, and then by data.
const TOKENS_AFTER_HALT: u32 = 3;

pub(crate) fn is_ignorable(id: i64) -> bool {
    [Kind::Whitespace, Kind::Comment, Kind::DocComment, Kind::OpenTag].iter().any(|&kind| kind as i64 == id)
}

/// Gives each token to `visit`. With `TOKEN_PARSE` the source must parse, and reserved words that are used as names
/// become identifiers.
pub(crate) fn tokenize(
    vm: &mut Vm,
    code: &[u8],
    flags: i64,
    mut visit: impl FnMut(&mut Vm, Token) -> Result<()>,
) -> Result<()> {
    let options = Options { start: Start::Text, short_open_tag: vm.ini_flag("short_open_tag") };
    let names = if flags & TOKEN_PARSE == 0 { Vec::new() } else { reserved_names(code, options)? };

    let mut until_data = None;
    for mut token in Lexer::new(code, options) {
        if until_data == Some(0) {
            return visit(vm, Token { kind: Kind::InlineHtml, end: code.len() as u32, ..token });
        }
        if names.binary_search(&token.start).is_ok() {
            token.kind = Kind::Identifier;
        }
        match &mut until_data {
            Some(left) => *left -= u32::from(!is_ignorable(token.kind as i64)),
            None => until_data = (token.kind == Kind::HaltCompiler).then_some(TOKENS_AFTER_HALT),
        }
        visit(vm, token)?;
    }
    Ok(())
}

fn reserved_names(code: &[u8], options: Options) -> Result<Vec<u32>> {
    let arena = Arena::new();
    let parsed = hathi_syntax::parse(&arena, code, options, &mut Vec::new());
    parsed.map(|parsed| parsed.reserved_names).map_err(|error| {
        let class = if error.severity == Severity::ParseError { "ParseError" } else { "CompileError" };
        Error::exception(class, Shown(&error.message).to_string()).at(&Str::empty(), error.line)
    })
}

#[php_function]
fn token_get_all(vm: &mut Vm, code: &Str, #[default(0)] flags: i64) -> Result<Array> {
    let mut tokens = Array::with_capacity((code.len() / 4).min(4096));
    tokenize(
        vm,
        code,
        flags,
        #[inline(always)]
        |_, token| {
            let (id, text) = (token.kind as i64, Value::from(token.text(code)));
            tokens.push(if name_of(id).is_some() {
                Array::list_of(3, [id.into(), text, i64::from(token.line).into()].into_iter()).into()
            } else {
                text
            });
            Ok(())
        },
    )?;
    Ok(tokens)
}

#[php_function(pure)]
fn token_name(id: i64) -> Str {
    Str::new(name_of(id).unwrap_or("UNKNOWN").as_bytes())
}

php_exports! {
    functions: token_get_all, token_name;
    constants: TOKEN_PARSE;
}
