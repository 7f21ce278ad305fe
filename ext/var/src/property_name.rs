//! The names of properties as arrays have them: `\0Class\0name` if private, `\0*\0name` if protected.

#[derive(Clone, Copy)]
pub enum Access<'a> {
    Public,
    Protected,
    /// With its class's name, up to any NUL byte.
    Private(&'a [u8]),
}

/// Splits a mangled name. One that is malformed counts as public.
pub fn unmangle(mangled: &[u8]) -> (Access<'_>, &[u8]) {
    let Some(rest) = mangled.strip_prefix(b"\0") else { return (Access::Public, mangled) };
    let parts: Vec<_> = rest.splitn(3, |&byte| byte == 0).collect();
    match parts[..] {
        [b"*", ..] if parts.len() > 1 => (Access::Protected, &rest[2..]),
        // The name of an anonymous class has a NUL byte of its own.
        [class @ [_, ..], name] | [class @ [_, ..], _, name] => (Access::Private(class), name),
        _ => (Access::Public, mangled),
    }
}
