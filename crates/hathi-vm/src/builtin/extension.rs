//! Extensions, and looking names up in them.

use super::{ClassDef, Deprecation, FunctionDef, Literal};

/// A PHP extension, or a share of one: several crates are all called `standard`.
pub struct Extension {
    pub name: &'static str,
    pub parts: &'static [Exports],
}

/// What one source file declares.
pub struct Exports {
    pub functions: &'static [FunctionDef],
    pub classes: &'static [ClassDef],
    pub constants: &'static [ConstantDef],
    pub settings: &'static [SettingDef],
}

/// A global constant or a class constant.
pub struct ConstantDef {
    pub name: &'static str,
    /// The [`name_hash`] of `name`.
    pub hash: u32,
    pub value: Literal,
    /// The declared type of a class constant.
    pub ty: &'static str,
    pub deprecated: Option<&'static Deprecation>,
}

impl ConstantDef {
    pub const fn new(name: &'static str, value: Literal, deprecated: Option<&'static Deprecation>) -> Self {
        Self { name, hash: name_hash(name.as_bytes()), value, ty: "", deprecated }
    }

    pub const fn typed(self, ty: &'static str) -> Self {
        Self { ty, ..self }
    }
}

/// An ini setting.
pub struct SettingDef {
    pub name: &'static str,
    pub default: Option<&'static str>,
    /// Only the command line and ini files can set it.
    pub system: bool,
    /// Any value but the default is deprecated.
    pub deprecated: bool,
    pub non_empty: bool,
}

/// FNV-1a of the lower-cased name. A lookup scans a table for it before comparing any text.
pub const fn name_hash(name: &[u8]) -> u32 {
    let mut hash = 0x811c_9dc5_u32;
    let mut index = 0;
    while index < name.len() {
        hash = (hash ^ name[index].to_ascii_lowercase() as u32).wrapping_mul(0x0100_0193);
        index += 1;
    }
    hash
}

impl Extension {
    pub fn functions(&self) -> impl Iterator<Item = &'static FunctionDef> + use<> {
        self.parts.iter().flat_map(|part| part.functions)
    }

    pub fn classes(&self) -> impl Iterator<Item = &'static ClassDef> + use<> {
        self.parts.iter().flat_map(|part| part.classes)
    }

    pub fn constants(&self) -> impl Iterator<Item = &'static ConstantDef> + use<> {
        self.parts.iter().flat_map(|part| part.constants)
    }

    pub fn settings(&self) -> impl Iterator<Item = &'static SettingDef> + use<> {
        self.parts.iter().flat_map(|part| part.settings)
    }

    /// Finds a function by its name in any case, and that name's [`name_hash`].
    pub fn function(&self, name: &[u8], hash: u32) -> Option<&'static FunctionDef> {
        self.functions().find(|entry| entry.hash == hash && entry.name.as_bytes().eq_ignore_ascii_case(name))
    }

    /// Finds a class by its name in any case, and that name's [`name_hash`].
    pub fn class(&self, name: &[u8], hash: u32) -> Option<&'static ClassDef> {
        self.classes().find(|entry| entry.hash == hash && entry.name.as_bytes().eq_ignore_ascii_case(name))
    }

    /// Finds a constant by its exact name, and that name's [`name_hash`].
    pub fn constant(&self, name: &[u8], hash: u32) -> Option<&'static ConstantDef> {
        self.constants().find(|entry| entry.hash == hash && entry.name.as_bytes() == name)
    }

    pub fn setting(&self, name: &[u8]) -> Option<&'static SettingDef> {
        self.settings().find(|entry| entry.name.as_bytes() == name)
    }
}
