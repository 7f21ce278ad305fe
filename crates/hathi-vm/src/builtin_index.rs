//! Finding a built-in by name. Each index is made when it is first asked, so start-up does no work for it.

use std::cell::OnceCell;

use hashbrown::HashTable;

use crate::Vm;
use crate::builtin::{ClassDef, ConstantDef, FunctionDef, SettingDef, name_hash};

struct Index<T: 'static>(OnceCell<HashTable<(u32, &'static T)>>);

impl<T> Default for Index<T> {
    fn default() -> Self {
        Self(OnceCell::new())
    }
}

/// The table picks a bucket by the low bits and a tag by the high ones.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<T> Index<T> {
    fn find<I: Iterator<Item = (u32, &'static T)> + Clone>(
        &self,
        all: I,
        name: &[u8],
        fits: impl Fn(&T) -> bool,
    ) -> Option<&'static T> {
        let table = self.0.get_or_init(|| {
            let mut table = HashTable::with_capacity(all.clone().count());
            for entry in all {
                table.insert_unique(widen(entry.0), entry, |entry| widen(entry.0));
            }
            table
        });
        let hash = name_hash(name);
        table.find(widen(hash), |entry| entry.0 == hash && fits(entry.1)).map(|entry| entry.1)
    }
}

#[derive(Default)]
pub(crate) struct BuiltinIndex {
    functions: Index<FunctionDef>,
    classes: Index<ClassDef>,
    constants: Index<ConstantDef>,
    settings: Index<SettingDef>,
}

impl Vm {
    fn exports(&self) -> impl Iterator<Item = &'static crate::builtin::Exports> + Clone + use<> {
        self.extensions.iter().flat_map(|extension| extension.parts)
    }

    /// The built-in function with this name, in any case, unless `disable_functions` lists it.
    pub fn function_def(&self, name: &[u8]) -> Option<&'static FunctionDef> {
        let all = self.exports().flat_map(|part| part.functions).map(|def| (def.hash, def));
        let def =
            self.symbols.builtins.functions.find(all, name, |def| name.eq_ignore_ascii_case(def.name.as_bytes()))?;
        let disabled =
            self.settings.configured.get(b"disable_functions").filter(|_| !matches!(def.name, "exit" | "die"));
        let is_listed =
            |list: &hathi_heap::Str| list.split(|byte| b", ".contains(byte)).any(|entry| entry == def.name.as_bytes());
        (!disabled.is_some_and(is_listed)).then_some(def)
    }

    /// The built-in class with this name, in any case.
    pub fn class_def(&self, name: &[u8]) -> Option<&'static ClassDef> {
        let all = self.exports().flat_map(|part| part.classes).map(|def| (def.hash, def));
        self.symbols.builtins.classes.find(all, name, |def| name.eq_ignore_ascii_case(def.name.as_bytes()))
    }

    pub fn setting(&self, name: &[u8]) -> Option<&'static SettingDef> {
        let all = self.exports().flat_map(|part| part.settings).map(|def| (name_hash(def.name.as_bytes()), def));
        self.symbols.builtins.settings.find(all, name, |def| name == def.name.as_bytes())
    }

    pub fn constant_def(&self, name: &[u8]) -> Option<&'static ConstantDef> {
        let all = self.exports().flat_map(|part| part.constants).map(|def| (def.hash, def));
        self.symbols.builtins.constants.find(all, name, |def| name == def.name.as_bytes())
    }
}
