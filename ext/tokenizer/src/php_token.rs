//! Tokens as objects.

use hathi_vm::prelude::*;

use crate::constants::name_of;
use crate::tokens::{is_ignorable, tokenize};

const ID: u32 = 0;
const TEXT: u32 = 1;
const LINE: u32 = 2;
const POSITION: u32 = 3;

#[inline(always)]
fn fill(token: &Object, id: i64, text: Value, line: i64, position: i64) {
    token.set(ID, id);
    token.set(TEXT, text);
    token.set(LINE, line);
    token.set(POSITION, position);
}

fn uninitialized(property: &str) -> Error {
    Error::error(format!("Typed property PhpToken::${property} must not be accessed before initialization"))
}

fn id_of(token: &Object) -> Result<i64> {
    token.get(ID).unref().as_int().ok_or_else(|| uninitialized("id"))
}

fn text_of(token: &Object) -> Result<Str> {
    token.get(TEXT).unref().into_str().ok_or_else(|| uninitialized("text"))
}

/// Whether a token has this id or text; `None` for any other value.
fn is_kind(token: &Object, kind: &Value) -> Result<Option<bool>> {
    Ok(match kind.view() {
        View::Int(id) => Some(id_of(token)? == id),
        View::Str(text) => Some(text_of(token)? == *text),
        _ => None,
    })
}

struct PhpToken;

#[php_class(stateless, implements = "Stringable")]
#[property("id", ty = "int")]
#[property("text", ty = "string")]
#[property("line", ty = "int")]
#[property("pos", ty = "int")]
impl PhpToken {
    fn tokenize(vm: &mut Vm, class: ClassRef, code: &Str, #[default(0)] flags: i64) -> Result<Array> {
        let mut tokens = Array::new();
        tokenize(vm, code, flags, |vm, token| {
            let object = vm.instantiate(class)?;
            fill(&object, token.kind as i64, token.text(code).into(), token.line.into(), token.start.into());
            tokens.push(object);
            Ok(())
        })?;
        Ok(tokens)
    }

    #[php(final)]
    fn __construct(this: &Object, id: i64, text: &Str, #[default(-1)] line: i64, #[default(-1)] pos: i64) {
        fill(this, id, text.clone().into(), line, pos);
    }

    #[php(pure)]
    fn is(vm: &mut Vm, this: &Object, #[ty("")] kind: &Value) -> Result<bool> {
        let Some(kinds) = kind.as_array() else {
            return is_kind(this, kind)?.ok_or_else(|| {
                Error::argument_type(1, format!("must be of type string|int|array, {} given", vm.value_name(kind)))
            });
        };
        for kind in kinds.values() {
            if is_kind(this, &kind.deref_value())?.ok_or_else(|| {
                Error::argument_type(
                    1,
                    format!("must only have elements of type string|int, {} given", vm.value_name(&kind)),
                )
            })? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[php(pure)]
    fn is_ignorable(this: &Object) -> Result<bool> {
        id_of(this).map(is_ignorable)
    }

    fn get_token_name(this: &Object) -> Result<Option<Str>> {
        let id = id_of(this)?;
        Ok(if id < 256 { Some(Str::byte(id as u8)) } else { name_of(id).map(|name| Str::new(name.as_bytes())) })
    }

    #[php(name = "__toString")]
    fn to_string(this: &Object) -> Result<Str> {
        text_of(this)
    }
}

php_exports! {
    classes: PhpToken;
}
