//! The functions, classes and constants that a program can name. Built-in ones enter on first use.

use std::borrow::Cow;
use std::rc::Rc;

use hathi_bytecode::{Attribute, ClassDecl, FunctionDecl};
use hathi_heap::{Object, Shown, Str, Value};

use crate::builtin::ConstantDef;
use crate::renewal::Need;
use crate::{Callable, ClassRef, Error, Function, FunctionRef, Level, Result, Table, Vm};

const RECENT_CLASSES: usize = 256;

#[derive(Default)]
pub struct Symbols {
    /// By lower-cased name.
    pub functions: Table<FunctionRef>,
    /// By lower-cased name or alias.
    pub classes: Table<ClassRef>,
    /// Some classes, by the low bits of the hash of a name as it was written.
    recent_classes: Vec<Option<(Str, ClassRef)>>,
    /// By name, with the namespace lower-cased.
    pub constants: Table<Rc<Constant>>,
    pub(crate) builtins: crate::builtin_index::BuiltinIndex,
    pub(crate) real_paths: std::cell::RefCell<crate::real_path::RealPaths>,
    pub autoloaders: Vec<Callable>,
    /// The lower-cased names that are being autoloaded.
    loading: Vec<Vec<u8>>,
    /// Some, by the low bits of the address of the name that [`Vm::builtin_class`] was given.
    builtin_classes: Vec<Option<(&'static str, ClassRef)>>,
    /// `Closure`, which is made too often to be looked up.
    pub(crate) closure_class: Option<ClassRef>,
    /// By [`hathi_heap::ClassId`].
    pub(crate) by_id: Vec<Option<ClassRef>>,
    /// What look-ups have found, during [`Vm::noting`].
    pub(crate) needs: Option<std::cell::RefCell<Vec<Need>>>,
}

impl Symbols {
    /// Leaves only built-in functions and classes.
    pub(crate) fn forget_program(&mut self) {
        fn built_in<T: Clone>(table: &Table<T>, is_builtin: impl Fn(&Str, &T) -> bool) -> Table<T> {
            let mut rest = Table::with_capacity(table.len());
            for (name, symbol) in table.iter().filter(|(name, symbol)| is_builtin(name, symbol)) {
                rest.insert(name.clone(), symbol.clone());
            }
            rest
        }
        self.functions = built_in(&self.functions, |_, function| function.builtin.is_some());
        self.classes =
            built_in(&self.classes, |name, class| class.builtin.is_some() && name.eq_ignore_ascii_case(&class.name));
        self.recent_classes.clear();
        (self.constants, self.autoloaders, self.loading) = Default::default();
    }
}

/// The key of a class or function.
fn lower_cased(name: &Str) -> Str {
    if name.is_interned() { crate::table::lower_cased(name) } else { Str::new(&name.to_ascii_lowercase()) }
}

/// A global constant.
pub struct Constant {
    pub name: Str,
    pub value: Value,
    pub builtin: Option<&'static ConstantDef>,
    pub attributes: Box<[Attribute]>,
    pub file: Option<Str>,
}

/// A name without its leading backslash.
pub(crate) fn unqualified(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"\\").unwrap_or(name)
}

fn constant_key(name: &[u8]) -> Cow<'_, [u8]> {
    let mut key = Cow::Borrowed(name);
    if let Some(end) = name.iter().rposition(|&byte| byte == b'\\') {
        key.to_mut()[..end].make_ascii_lowercase();
    }
    key
}

impl Vm {
    /// The function with this name, in any case.
    pub fn find_function(&mut self, name: &[u8]) -> Option<FunctionRef> {
        let name = unqualified(name);
        if let Some(function) = self.symbols.functions.get_folded(name) {
            self.note(|| {
                function.builtin.is_none().then(|| Need::Function(lower_cased(&function.name), function.clone()))
            });
            return Some(function.clone());
        }
        let Some(def) = self.function_def(name) else { return self.note_absent(name) };
        let function = Rc::new(Function::from_builtin(def, None));
        self.symbols.functions.insert(Str::intern(&name.to_ascii_lowercase()), function.clone());
        Some(function)
    }

    fn note_absent<T>(&self, name: &[u8]) -> Option<T> {
        self.note(|| Some(Need::Absent(Str::new(&name.to_ascii_lowercase()))));
        None
    }

    /// As [`Vm::find_function`], and quicker for a literal.
    #[inline]
    pub fn function_named(&mut self, name: &Str) -> Option<FunctionRef> {
        self.symbols
            .functions
            .get_folded_str(name)
            .filter(|_| !self.is_noting())
            .cloned()
            .or_else(|| self.find_function(name))
    }

    pub(crate) fn declare_function(&mut self, decl: &Rc<FunctionDecl>) -> Result<()> {
        let key = lower_cased(&decl.name);
        let earlier = if self.is_kept_function(decl) {
            self.symbols.functions.get_str(&key).cloned()
        } else {
            self.find_function(&key)
        };
        if let Some(earlier) = earlier {
            let source = &earlier.decl.source;
            let mut message = format!("Cannot redeclare function {}()", decl.name);
            if earlier.builtin.is_none() {
                message += &format!(" (previously declared in {}:{})", source.file, source.first_line);
            }
            return Err(Error::fatal(message).at(&decl.source.file, decl.source.first_line));
        }
        let function = self.lasting_function(decl, None);
        self.note_declared(&key);
        // Like a class it is never freed, since a suspended frame may outlive the VM.
        std::mem::forget(function.clone());
        self.symbols.functions.insert(key, function);
        Ok(())
    }

    /// The class with this name, in any case, without autoloading.
    pub fn find_class(&mut self, name: &[u8]) -> Option<ClassRef> {
        let name = unqualified(name);
        if let Some(&class) = self.symbols.classes.get_folded(name) {
            let is_lasting = || class.builtin.is_some() && name.eq_ignore_ascii_case(&class.name);
            self.note(|| (!is_lasting()).then(|| Need::Class(Str::new(&name.to_ascii_lowercase()), class)));
            return Some(class);
        }
        let def = self.class_def(name);
        self.note(|| def.is_none().then_some(Need::NoClass));
        Some(self.link_builtin_class(def?))
    }

    /// As [`Vm::load_class`] or, without `autoload`, [`Vm::find_class`], and quicker for a name that was asked for lately.
    #[inline(always)]
    pub fn class_named(&mut self, name: &Str, autoload: bool) -> Result<Option<ClassRef>> {
        match self.symbols.recent_classes.get(name.hash_code() as usize % RECENT_CLASSES) {
            Some(Some((known, class))) if known == name && !self.is_noting() => Ok(Some(class)),
            _ => self.remember_class(name, autoload),
        }
    }

    #[inline(never)]
    fn remember_class(&mut self, name: &Str, autoload: bool) -> Result<Option<ClassRef>> {
        let class = if autoload { self.load_class(name)? } else { self.find_class(name) };
        self.symbols.recent_classes.resize(RECENT_CLASSES, None);
        self.symbols.recent_classes[name.hash_code() as usize % RECENT_CLASSES] =
            class.map(|class| (name.clone(), class));
        Ok(class)
    }

    /// A class that one of this VM's extensions declares.
    #[inline]
    pub fn builtin_class(&mut self, name: &'static str) -> ClassRef {
        match self.symbols.builtin_classes.get(name.as_ptr() as usize % RECENT_CLASSES) {
            Some(&Some((known, class))) if std::ptr::eq(known, name) => class,
            _ => self.remember_builtin_class(name),
        }
    }

    fn remember_builtin_class(&mut self, name: &'static str) -> ClassRef {
        let class = self.find_class(name.as_bytes()).unwrap_or_else(|| panic!("no extension declares {name}"));
        self.symbols.builtin_classes.resize(RECENT_CLASSES, None);
        self.symbols.builtin_classes[name.as_ptr() as usize % RECENT_CLASSES] = Some((name, class));
        class
    }

    /// The class with this name, autoloaded if need be.
    pub fn load_class(&mut self, name: &[u8]) -> Result<Option<ClassRef>> {
        if let Some(class) = self.find_class(name) {
            return Ok(Some(class));
        }
        let name = unqualified(name);
        let key = name.to_ascii_lowercase();
        let is_valid = name.iter().all(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'\\' | 0x80..));
        if name.is_empty() || !is_valid || self.symbols.loading.contains(&key) {
            return Ok(None);
        }
        self.symbols.loading.push(key);
        let loaded = self.run_autoloaders(name);
        self.symbols.loading.retain(|loading| !loading.eq_ignore_ascii_case(name));
        loaded
    }

    /// Calls each autoloader until one declares the class.
    pub fn run_autoloaders(&mut self, name: &[u8]) -> Result<Option<ClassRef>> {
        let mut next = 0;
        while let Some(loader) = self.symbols.autoloaders.get(next).cloned() {
            self.call(&loader, [Value::from(name)])?;
            if let Some(class) = self.find_class(name) {
                return Ok(Some(class));
            }
            // The loader may have added others before itself, or removed itself.
            next = self.symbols.autoloaders.iter().position(|other| *other == loader).map_or(next, |at| at + 1);
        }
        Ok(None)
    }

    /// As [`Vm::load_class`], with PHP's error if there is none.
    pub fn require_class(&mut self, name: &[u8]) -> Result<ClassRef> {
        self.load_class(name)?.ok_or_else(|| Error::error(format!("Class \"{}\" not found", Shown(name))))
    }

    /// Gives a class a name, or an alias.
    pub fn register_class(&mut self, name: &[u8], class: ClassRef) {
        let key = if *class.name == *name { lower_cased(&class.name) } else { Str::new(&name.to_ascii_lowercase()) };
        self.symbols.classes.insert(key, class);
        self.check_name(name, class);
    }

    /// The complaint about declaring a name that `earlier` has.
    pub fn redeclaration(earlier: ClassRef, name: &[u8]) -> String {
        let (kind, source) = (earlier.kind_name(), &earlier.decl.source);
        match earlier.builtin {
            Some(_) => format!("Cannot redeclare {kind} {}", Shown(name)),
            None => format!(
                "Cannot redeclare {kind} {} (previously declared in {}:{})",
                Shown(name),
                source.file,
                source.first_line
            ),
        }
    }

    pub(crate) fn declare_class(&mut self, decl: &Rc<ClassDecl>) -> Result<ClassRef> {
        match self.find_class(&decl.name) {
            Some(earlier) if decl.is_anonymous => Ok(earlier),
            Some(earlier) => {
                Err(Error::fatal(Vm::redeclaration(earlier, &earlier.name))
                    .at(&decl.source.file, decl.source.first_line))
            }
            None => self.link_class(decl),
        }
    }

    #[inline]
    pub fn class_of(&self, object: &Object) -> ClassRef {
        self.class_with_id(object.class_id())
    }

    #[inline]
    pub fn class_with_id(&self, id: hathi_heap::ClassId) -> ClassRef {
        self.symbols.by_id[id.index()].expect("an object's class belongs to this VM")
    }

    /// Gives a constant that an extension defines while the program runs its latest value.
    pub fn redefine_constant(&mut self, def: &'static ConstantDef, value: Value) {
        let name = Str::intern(def.name.as_bytes());
        let builtin = self.symbols.constants.get_str(&name).map_or(Some(def), |earlier| earlier.builtin);
        let constant = Constant { name: name.clone(), value, builtin, attributes: Box::default(), file: None };
        self.symbols.constants.insert(name, Rc::new(constant));
    }

    /// The global constant with this fully qualified name.
    pub fn find_constant(&mut self, name: &[u8]) -> Result<Option<Rc<Constant>>> {
        let name = unqualified(name);
        let key = constant_key(name);
        if let Some(constant) = self.symbols.constants.get(&key) {
            if self.is_noting() && self.constant_def(name).is_none_or(|def| def.value.constant().is_none()) {
                self.note_constant(&key, &constant.value);
            }
            return Ok(Some(constant.clone()));
        }
        let plain = |value| {
            Some(Rc::new(Constant {
                name: Str::new(name),
                value,
                builtin: None,
                attributes: Box::default(),
                file: None,
            }))
        };
        match name {
            _ if name.eq_ignore_ascii_case(b"true") => return Ok(plain(Value::TRUE)),
            _ if name.eq_ignore_ascii_case(b"false") => return Ok(plain(Value::FALSE)),
            _ if name.eq_ignore_ascii_case(b"null") => return Ok(plain(Value::NULL)),
            b"__COMPILER_HALT_OFFSET__" => {
                return Ok(self.halt_offset().and_then(|offset| plain(offset.into())));
            }
            _ => {}
        }
        let Some(def) = self.constant_def(name) else {
            return Ok(self.note_absent(name));
        };
        let value = def.value.to_value(self)?;
        let constant = Rc::new(Constant {
            name: Str::intern(name),
            value,
            builtin: Some(def),
            attributes: Box::default(),
            file: None,
        });
        self.symbols.constants.insert(Str::intern(&key), constant.clone());
        Ok(Some(constant))
    }

    /// Defines a constant as `define` does, and returns whether the name was free.
    pub fn define_constant(&mut self, name: &Str, value: Value, attributes: Box<[Attribute]>) -> Result<bool> {
        let key = constant_key(name);
        if **name == *b"__COMPILER_HALT_OFFSET__" || (!name.starts_with(b"\\") && self.find_constant(name)?.is_some()) {
            self.raise(
                Level::WARNING,
                format!("Constant {} already defined, this will be an error in PHP 9", Shown(&key)),
            )?;
            return Ok(false);
        }
        if self.kept.is_some() {
            self.note_declared(&lower_cased(name));
        }
        let file = self.location().map(|(file, _)| file);
        let constant = Constant { name: name.clone(), value, builtin: None, attributes, file };
        self.symbols.constants.insert(Str::new(&key), Rc::new(constant));
        Ok(true)
    }
}
