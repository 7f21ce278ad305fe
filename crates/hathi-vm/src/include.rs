//! `include` and `eval`: finding, compiling and starting a script.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hathi_bytecode::{CompileWarning, Include, Script};
use hathi_heap::{Str, Value};

use crate::calls::Arguments;
use crate::frame::{Frame, FrameFlags};
use crate::interpreter::Next;
use crate::stack::FrameId;
use crate::{Error, Function, FunctionRef, Level, Result, Table, Vm};

/// What the VM needs from the crates above it.
pub trait Host {
    /// Compiles. If that fails, the warnings up to there are raised on `vm`. A syntax error is a `ParseError`.
    fn compile(&self, vm: &mut Vm, source: &[u8], file: &Str, kind: SourceKind) -> Result<Script>;

    /// The one name of a script that is not a plain file, if `path` means such a script.
    fn locate(&self, vm: &mut Vm, path: &[u8]) -> Option<Str>;

    /// Whether [`Host::read`] would just read this path from the file system.
    fn is_plain_file(&self, vm: &mut Vm, path: &Str) -> bool;

    /// The contents of a file or URL, or why it could not be opened.
    fn read(&self, vm: &mut Vm, path: &Str) -> Result<Result<Vec<u8>, String>>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SourceKind {
    /// A file that has not been compiled before. Its literals need not be counted.
    File,
    ChangedFile,
    /// Code that starts with no opening tag.
    Eval,
    /// The same, but compiled only once, as that of `-r` is. Its literals need not be counted.
    Command,
}

/// A file that has been included, by its resolved path.
#[derive(Clone)]
pub struct IncludedFile {
    digest: u64,
    script: Option<Rc<Script>>,
}

pub type IncludedFiles = Table<IncludedFile>;

/// What a running script's frame keeps.
pub(crate) struct Running {
    /// Keeps the frame's function alive.
    _function: FunctionRef,
    /// The classes that were declared before it started.
    pub hoisted: Vec<u32>,
    /// What `Vm::global_frame` was before, if this script shares the global variables.
    pub outer_global: Option<Option<FrameId>>,
}

fn is_url(path: &[u8]) -> bool {
    let scheme = path.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte)).count();
    scheme > 1 && (path[scheme..].starts_with(b"://") || path.starts_with(b"data:"))
}

impl Vm {
    /// The real path of a file, looked for in `include_path` and beside the running script.
    pub fn resolve_include(&self, path: &[u8]) -> Option<Str> {
        let path = path.strip_prefix(b"file://").unwrap_or(path);
        if is_url(path) {
            return None;
        }
        let as_path = |bytes: &[u8]| PathBuf::from(OsStr::from_bytes(bytes));
        let real = |directory: &Path| {
            Some(Str::new(
                self.symbols.real_paths.borrow_mut().resolve(&directory.join(as_path(path)))?.as_os_str().as_bytes(),
            ))
        };
        if [&b"/"[..], b"./", b"../"].iter().any(|start| path.starts_with(start)) {
            return real(Path::new(""));
        }
        let search = self.ini("include_path").unwrap_or_else(Str::empty);
        let beside_script = || real(as_path(&self.location()?.0).parent()?);
        search.split(|&byte| byte == b':').find_map(|directory| real(&as_path(directory))).or_else(beside_script)
    }

    /// Runs an `include` or `eval` from native code. The script gets variables of its own.
    pub fn include(&mut self, kind: Include, operand: &Str) -> Result<Value> {
        self.deeper(|vm| match vm.start_include(kind, operand, FrameFlags::ENTRY)? {
            Some(result) => Ok(result),
            None => vm.run_nested(Ok(Next::Resume)),
        })
    }

    /// Pushes the script's frame, or gives the result if there is nothing to run.
    pub(crate) fn start_include(&mut self, kind: Include, operand: &Str, flags: FrameFlags) -> Result<Option<Value>> {
        let host = self.host.clone();
        if kind == Include::Eval {
            let (file, line) = self.location().unwrap_or_else(crate::diagnostics::nowhere);
            let name = Str::new(&[&file[..], format!("({line}) : eval()'d code").as_bytes()].concat());
            let script = self.compile_eval(&name, operand)?;
            return self.start_script(&script, SourceKind::Eval, flags).map(|()| None);
        }
        if operand.is_empty() {
            return Err(Error::value_error("Path must not be empty"));
        }
        let is_once = matches!(kind, Include::IncludeOnce | Include::RequireOnce);
        if is_once && self.included.get_str(operand).is_some() {
            return Ok(Some(Value::TRUE));
        }
        let (path, unchanged) = match self.unchanged_file(operand) {
            Some((path, file)) => (path, Some(file)),
            None => {
                let found = host.locate(self, operand).or_else(|| self.resolve_include(operand));
                let unchanged = found.as_ref().and_then(|path| self.unchanged_file(path)).map(|(_, file)| file);
                (found.unwrap_or_else(|| operand.clone()), unchanged)
            }
        };
        if is_once && self.included.get_str(&path).is_some() {
            return Ok(Some(Value::TRUE));
        }
        if let Some(file) = unchanged
            && let Some(script) = file.script.clone()
        {
            self.included.insert(path, file);
            return self.start_script(&script, SourceKind::File, flags).map(|()| None);
        }
        let stamp = self.stamp(&path);
        let source = if operand.contains(&0) { Err(None) } else { host.read(self, &path)?.map_err(Some) };
        match source {
            Ok(source) => {
                let script = self.compile_file(&path, &source)?;
                stamp.into_iter().for_each(|stamp| self.keep_file(operand, &path, stamp));
                self.start_script(&script, SourceKind::File, flags).map(|()| None)
            }
            Err(reason) => self.report_unopened(kind, operand, reason).map(|()| Some(Value::FALSE)),
        }
    }

    fn report_unopened(&mut self, kind: Include, path: &[u8], reason: Option<String>) -> Result<()> {
        let (name, search) = (kind.keyword(), self.ini("include_path").unwrap_or_else(Str::empty));
        let path = hathi_heap::Shown(hathi_ops::up_to_nul(path));
        if let Some(reason) = reason {
            self.raise(Level::WARNING, format!("{name}({path}): Failed to open stream: {reason}"))?;
        }
        if matches!(kind, Include::Require | Include::RequireOnce) {
            return Err(Error::error(format!("Failed opening required '{path}' (include_path='{search}')")));
        }
        self.raise(Level::WARNING, format!("{name}(): Failed opening '{path}' for inclusion (include_path='{search}')"))
    }

    /// The file's code, which is reused for as long as the file does not change.
    pub(crate) fn compile_file(&mut self, path: &Str, source: &[u8]) -> Result<Rc<Script>> {
        let digest = std::hash::BuildHasher::hash_one(&foldhash::quality::FixedState::default(), source);
        let earlier = self.included.get_str(path).or(self.precompiled.get_str(path)).cloned();
        let script = earlier.as_ref().filter(|file| file.digest == digest).and_then(|file| file.script.clone());
        self.included.insert(path.clone(), IncludedFile { digest, script: script.clone() });
        if let Some(script) = script {
            return Ok(script);
        }
        let kind = if earlier.is_some() { SourceKind::ChangedFile } else { SourceKind::File };
        let script = Rc::new(self.host.clone().compile(self, source, path, kind)?);
        let file = IncludedFile { digest, script: Some(script.clone()) };
        if let Some(kept) = &mut self.kept {
            kept.compiled.insert(path.clone(), ());
            self.precompiled.insert(path.clone(), file.clone());
        }
        self.included.insert(path.clone(), file);
        Ok(script)
    }

    /// Compiles a file without including it, so that including it later costs less. Its faults are reported only then.
    pub fn precompile(&mut self, path: &Str, source: &[u8]) {
        let (reporting, last) = (std::mem::take(&mut self.errors.reporting), self.errors.last.take());
        let included = std::mem::take(&mut self.included);
        if self.compile_file(path, source).is_ok()
            && let Some(file) = self.included.get_str(path)
        {
            self.precompiled.insert(path.clone(), file.clone());
        }
        (self.errors.reporting, self.errors.last, self.included) = (reporting, last, included);
    }

    /// The files that have been compiled since [`Vm::keep_code`].
    pub fn newly_compiled_files(&self) -> impl Iterator<Item = &Str> {
        self.kept.iter().flat_map(|kept| kept.compiled.iter()).map(|(path, ())| path)
    }

    /// `__COMPILER_HALT_OFFSET__` for the running file.
    pub(crate) fn halt_offset(&self) -> Option<i64> {
        Some(self.included.get_str(&self.location()?.0)?.script.as_ref()?.halt_offset? as i64)
    }

    /// Declares the functions and classes that exist before a script starts, and gives the classes' indexes.
    fn hoist(&mut self, script: &Script) -> Result<Vec<u32>> {
        let code = &script.main.code;
        for &index in &script.hoisted_functions {
            self.declare_function(&code.functions[index as usize])?;
        }
        let mut hoisted = Vec::new();
        for &index in &script.hoisted_classes {
            let decl = &code.classes[index as usize];
            if self.link_class_early(decl)?.is_some() {
                hoisted.push(index);
            }
        }

        Ok(hoisted)
    }

    /// Raises what the compiler had to say about a script.
    pub fn raise_compile_warnings(&mut self, warnings: &[CompileWarning], file: &Str) -> Result<()> {
        warnings.iter().try_for_each(|warning| {
            self.raise_at(Level::from_bits_retain(warning.level), warning.message.to_string(), file, warning.line)
        })
    }

    /// Declares what is hoisted, and pushes the script's frame. It shares its includer's variables, scope and `$this`.
    pub(crate) fn start_script(&mut self, script: &Script, kind: SourceKind, flags: FrameFlags) -> Result<()> {
        // An error handler may need the very class that a warning is about, so that comes first.
        let hoisted = self.hoist(script);
        self.raise_compile_warnings(&script.warnings, &script.main.source.file)?;
        let hoisted = hoisted?;
        let includer = self.stack.ids().next().map(|id| self.stack.at(id)).filter(|frame| frame.is_user_code());
        let scope = includer.and_then(|frame| frame.function().scope);
        let (this, called) = (includer.and_then(Frame::this).cloned(), includer.and_then(Frame::static_class));
        // A script has new `static` variables each time that it runs.
        let function = match kind == SourceKind::File && script.main.code.statics.is_empty() {
            true => self.lasting_function(&script.main, scope),
            false => Rc::new(Function::new(script.main.clone(), scope)),
        };
        let mut header = Frame::new(Rc::as_ptr(&function), this, called, flags);
        let is_global = self.fibers.is_on_main() && self.stack.ids().next() == self.global_frame;
        let outer_global = is_global.then_some(self.global_frame);
        header.extras_mut().script = Some(Running { _function: function.clone(), hoisted, outer_global });
        self.push_frame(header, &function, Arguments::default())?;
        if is_global {
            self.global_frame = Some(self.stack.id());
        }
        self.attach_script();
        Ok(())
    }
}
