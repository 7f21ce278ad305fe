//! `data:` URLs, from RFC 2397.

use hathi_streams::{Mode, Origin, Source, Stream};
use hathi_vm::prelude::*;

use super::{Opening, Wrapper};
use crate::open::{Open, Opened, STREAM, new_resource};

pub struct Data;

/// The media type and the parameters, as `stream_get_meta_data` lists them.
fn describe(header: &[u8]) -> Result<Array, &'static str> {
    let mut parts = header.strip_suffix(b";base64").unwrap_or(header).split(|&byte| byte == b';');
    let mut fields = Array::new();
    match parts.next().unwrap_or_default() {
        kind if kind.contains(&b'/') => fields.set("mediatype", kind),
        _ if matches!(header, b"" | b";base64") => {}
        _ => return Err("illegal media type"),
    }
    for parameter in parts {
        let (name, value) =
            parameter.split_at(parameter.iter().position(|&byte| byte == b'=').ok_or("illegal parameter")?);
        if name != b"mediatype" {
            fields.set(name, &value[1..]);
        }
    }
    fields.set("base64", header.ends_with(b";base64"));
    Ok(fields)
}

impl Wrapper for Data {
    fn label(&self) -> &'static str {
        "RFC2397"
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn open(&self, vm: &mut Vm, Opening { url, mode, .. }: Opening) -> Result<Opened> {
        let refusal = |reason| Ok(Err(format!("rfc2397: {reason}")));
        let rest = &url["data:".len()..];
        let rest = rest.strip_prefix(b"//").unwrap_or(rest);
        let Some(comma) = rest.iter().position(|&byte| byte == b',') else { return refusal("no comma in URL") };
        let (header, text) = (&rest[..comma], &rest[comma + 1..]);
        let fields = match describe(header) {
            Ok(fields) => fields,
            Err(reason) => return refusal(reason),
        };
        let contents = match header.ends_with(b";base64") {
            true => hathi_ext_strings::base64_decode(text, true),
            false => Some(
                hathi_ext_strings::rawurldecode(
                    &text.iter().map(|&byte| if byte == b'+' { b' ' } else { byte }).collect::<Vec<_>>(),
                )?
                .to_vec(),
            ),
        };
        let Some(contents) = contents else { return refusal("unable to decode") };
        let origin = Origin { wrapper: "RFC2397", kind: "RFC2397", mode: mode.into(), uri: url.into() };
        let mut open = Open::from(Stream::new(Source::memory(contents), Mode::READ, origin));
        open.details.set(fields);
        Ok(Ok(new_resource(vm, STREAM, open)))
    }
}
