//! Extensions, and looking names up in them.

use super::{ClassDef, Deprecation, FunctionDef, Literal};
use crate::{Result, Vm};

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
    pub check: Option<SettingCheck>,
    pub admit: Option<SettingGate>,
    /// Puts a new value into effect.
    pub then: Option<fn(&mut Vm) -> Result<()>>,
}

/// Gives the warning for a value that a setting refuses.
type SettingCheck = fn(&[u8]) -> Option<String>;

/// Says whether a setting, by name, may take a value now, and raises whatever there is to say about it.
type SettingGate = fn(&mut Vm, &str, &[u8]) -> Result<bool>;

/// A hash of a name's length and its two ends that ignores case.
pub const fn name_hash(name: &[u8]) -> u32 {
    const LOWER: u64 = u64::from_le_bytes([0x20; 8]);
    const MIX: u64 = 0x9e37_79b9_7f4a_7c15;
    let (head, tail) = match (name.first_chunk(), name.last_chunk()) {
        (Some(head), Some(tail)) => (*head, *tail),
        _ => {
            let mut all = [0; 8];
            all.split_at_mut(name.len()).0.copy_from_slice(name);
            (all, all)
        }
    };
    let mixed = (u64::from_le_bytes(head) | LOWER).wrapping_mul(MIX).rotate_left(29)
        ^ (u64::from_le_bytes(tail) | LOWER)
        ^ name.len() as u64;
    (mixed.wrapping_mul(MIX) >> 32) as u32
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
}
