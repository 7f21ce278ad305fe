//! Source code in another encoding than the internal one, for `zend.multibyte`.

use std::borrow::Cow;

use hathi_vm::prelude::*;
use memchr::memmem;

use crate::convert::detect;
use crate::encoding::Encoding;
use crate::settings::{chosen, chosen_list, encoded};

pub fn is_encoding(name: &[u8]) -> bool {
    Encoding::named(name).is_some()
}

/// What a `declare(encoding=...)` names.
fn declared(source: &[u8]) -> Option<&'static Encoding> {
    memmem::find_iter(source, b"declare").find_map(|at| {
        let rest = source[at + "declare".len()..]
            .trim_ascii_start()
            .strip_prefix(b"(")?
            .trim_ascii_start()
            .strip_prefix(b"encoding")?;
        Encoding::named(rest.split(|byte| b"'\"".contains(byte)).nth(1)?)
    })
}

/// `source` in the internal encoding.
pub fn convert_script<'a>(vm: &mut Vm, source: &'a [u8]) -> Result<Cow<'a, [u8]>> {
    let (internal, configured) =
        (chosen(vm, 1, None)?, vm.ini("zend.script_encoding").and_then(|names| chosen_list(vm, 1, &names.into()).ok()));
    let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
    let from =
        declared(source).or_else(|| detect(source, &configured?, false)).filter(|from| from.name != internal.name);
    Ok(from.map_or(source.into(), |from| encoded(vm, internal, &from.decode(source)).to_vec().into()))
}

php_exports! {
    settings: "zend.script_encoding";
}
