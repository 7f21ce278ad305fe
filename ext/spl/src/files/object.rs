//! `SplFileObject`: an open stream that can be iterated over by lines.

use std::cell::RefMut;

use hathi_vm::prelude::*;

use super::as_path;
use super::info::{FileInfo, SplFileInfo, not_initialized};
use crate::delegate::overrides;
use crate::exceptions::runtime;

const DROP_NEW_LINE: i64 = 1;
const READ_AHEAD: i64 = 2;
const SKIP_EMPTY: i64 = 4;
const READ_CSV: i64 = 8;

const USE_PATH: i64 = 1;
const DEFAULT_MAX_MEMORY: i64 = 2 << 20;

#[derive(Trace)]
pub(super) struct OpenFile {
    stream: Slot,
    pub mode: Str,
    /// The line or row that was read last, if it has not been passed.
    current: Option<Slot>,
    line_number: i64,
    flags: i64,
    max_length: i64,
    /// The separator, the enclosure and the escape character.
    pub csv: Vec<Str>,
    is_escape_given: bool,
}

#[inline(always)]
fn file(object: &Object) -> Result<RefMut<'_, OpenFile>> {
    RefMut::filter_map(object.state_mut::<FileInfo>(), |info| info.file.as_deref_mut()).map_err(|_| not_initialized())
}

fn stream_of(object: &Object) -> Result<Resource> {
    file(object)?.stream.get().into_resource().ok_or_else(not_initialized)
}

/// Calls a function with the stream as its first argument.
fn on_stream(
    vm: &mut Vm,
    object: &Object,
    function: &str,
    arguments: impl IntoIterator<Item = Value>,
) -> Result<Value> {
    let stream = file(object)?.stream.get();
    vm.call_function(function, [stream].into_iter().chain(arguments))
}

fn has_flag(object: &Object, flag: i64) -> Result<bool> {
    Ok(file(object)?.flags & flag != 0)
}

fn set_current(object: &Object, value: Value) -> Result<()> {
    let mut file = file(object)?;
    file.line_number += i64::from(file.current.replace(Slot::new(value)).is_some());
    Ok(())
}

fn read_text(vm: &mut Vm, object: &Object) -> Result<Str> {
    let limit = Some(file(object)?.max_length).filter(|&length| length > 0).map(|length| length.saturating_add(1));
    let line = hathi_ext_files::fgets(vm, &stream_of(object)?, limit)?.unwrap_or_default();
    let ending = ["\r\n", "\n"].into_iter().find(|ending| line.ends_with(ending.as_bytes())).unwrap_or_default();
    Ok(if has_flag(object, DROP_NEW_LINE)? { line.slice(0..line.len() - ending.len()) } else { line })
}

/// The CSV characters from argument `first` on, or else those that were set.
fn csv_control(vm: &mut Vm, object: &Object, call: &Call, first: usize) -> Result<Vec<Str>> {
    let mut control = file(object)?.csv.clone();
    for (index, character) in control.iter_mut().enumerate() {
        *character = call.argument(first + index).as_str().unwrap_or(character).clone();
        match (index, character.len()) {
            (_, 1) | (2, 0) => {}
            (2, _) => return Err(Error::argument(first + 3, "must be empty or a single character")),
            _ => return Err(Error::argument(first + index + 1, "must be a single character")),
        }
    }
    if call.argument(first + 2).is_undef() && !file(object)?.is_escape_given {
        let is_setting = vm.running_function().is_some_and(|method| method.name == "setCsvControl");
        vm.deprecated(if is_setting {
            "the $escape parameter must be provided as its default value will change"
        } else {
            "the $escape parameter must be provided, as its default value will change, \
             either explicitly or via SplFileObject::setCsvControl()"
        })?;
    }
    Ok(control)
}

/// Reads a row as the current one, and tells whether there was any.
fn read_row(vm: &mut Vm, object: &Object, control: &[Str]) -> Result<bool> {
    while !SplFileObject::eof(vm, object)? {
        let row = on_stream(
            vm,
            object,
            "fgetcsv",
            [Value::NULL].into_iter().chain(control.iter().cloned().map(Value::from)),
        )?;
        let at_end = row.as_array().is_none();
        let row = row.into_array().unwrap_or_else(|| Array::from_iter([Value::NULL]));
        let is_blank = row.len() == 1 && row.get(0).is_some_and(|field| field.is_null());
        set_current(object, row.into())?;
        if !(is_blank && has_flag(object, SKIP_EMPTY)? && (at_end || has_flag(object, DROP_NEW_LINE)?)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Reads the next line or row as the flags say, and tells whether there was any.
fn read_next(vm: &mut Vm, object: &Object) -> Result<bool> {
    if has_flag(object, READ_CSV)? {
        let control = file(object)?.csv.clone();
        if read_row(vm, object, &control)? {
            return Ok(true);
        }
    }
    while !SplFileObject::eof(vm, object)? {
        let is_overridden = overrides(vm.class_of(object), "getcurrentline");
        let line =
            if is_overridden { vm.call_method(object, "getCurrentLine", [])? } else { read_text(vm, object)?.into() };
        let is_skipped =
            has_flag(object, SKIP_EMPTY)? && (line.is_null() || line.as_str().is_some_and(|line| line.is_empty()));
        set_current(object, line)?;
        if !is_skipped {
            return Ok(true);
        }
        file(object)?.current = None;
    }
    file(object)?.current = None;
    Ok(false)
}

fn pass_line(object: &Object) -> Result<()> {
    let mut file = file(object)?;
    (file.current, file.line_number) = (None, file.line_number + 1);
    Ok(())
}

struct SplFileObject;

#[php_class(
    stateless,
    extends = "SplFileInfo",
    implements = "RecursiveIterator, SeekableIterator",
    uncloneable,
    tentative
)]
impl SplFileObject {
    const DROP_NEW_LINE: i64 = DROP_NEW_LINE;
    const READ_AHEAD: i64 = READ_AHEAD;
    const SKIP_EMPTY: i64 = SKIP_EMPTY;
    const READ_CSV: i64 = READ_CSV;

    fn __construct(
        vm: &mut Vm,
        this: &Object,
        filename: &Str,
        #[default("r")] mode: &Str,
        #[default(false)] use_include_path: bool,
        #[default(null)] context: Option<&Resource>,
    ) -> Result<()> {
        if file(this).is_ok() {
            return Err(Error::error("Cannot call constructor twice"));
        }
        SplFileInfo::__construct(this, filename)?;
        if as_path(filename).is_dir() {
            return Err(Error::exception("LogicException", "Cannot use SplFileObject with directories"));
        }
        let opened =
            hathi_ext_files::try_open(vm, filename, mode, if use_include_path { USE_PATH } else { 0 }, context)?;
        let stream = opened.map_err(|reason| {
            runtime(format!("SplFileObject::__construct({filename}): Failed to open stream: {reason}"))
        })?;
        let csv = [b',', b'"', b'\\'].map(Str::byte).into();
        let file = OpenFile {
            stream: Slot::new(stream),
            mode: mode.clone(),
            current: None,
            line_number: 0,
            flags: 0,
            max_length: 0,
            csv,
            is_escape_given: false,
        };
        this.state_mut::<FileInfo>().file = Some(Box::new(file));
        Ok(())
    }

    fn rewind(vm: &mut Vm, this: &Object) -> Result<()> {
        if on_stream(vm, this, "rewind", [])?.as_bool() != Some(true) {
            return Err(runtime(format!("Cannot rewind file {}", SplFileInfo::get_pathname(this))));
        }
        (file(this)?.current, file(this)?.line_number) = (None, 0);
        if has_flag(this, READ_AHEAD)? { read_next(vm, this).map(drop) } else { Ok(()) }
    }

    fn eof(vm: &mut Vm, this: &Object) -> Result<bool> {
        hathi_ext_files::feof(vm, &stream_of(this)?)
    }

    fn valid(vm: &mut Vm, this: &Object) -> Result<bool> {
        if has_flag(this, READ_AHEAD)? { Ok(file(this)?.current.is_some()) } else { Ok(!Self::eof(vm, this)?) }
    }

    #[php(alias = "getCurrentLine")]
    fn fgets(vm: &mut Vm, this: &Object) -> Result<Str> {
        if Self::eof(vm, this)? {
            return Err(runtime(format!("Cannot read from file {}", SplFileInfo::get_pathname(this))));
        }
        let line = read_text(vm, this)?;
        pass_line(this)?;
        set_current(this, line.clone().into()).map(|()| line)
    }

    #[php(returns = "string|false")]
    fn fread(vm: &mut Vm, this: &Object, length: i64) -> Result<Value> {
        if length <= 0 {
            Err(Error::argument(1, "must be greater than 0"))
        } else {
            on_stream(vm, this, "fread", [length.into()])
        }
    }

    #[php(returns = "array|false")]
    fn fgetcsv(
        vm: &mut Vm,
        call: &Call,
        this: &Object,
        #[default(",")] _separator: &[u8],
        #[default("\"")] _enclosure: &[u8],
        #[default("\\")] _escape: &[u8],
    ) -> Result<Value> {
        let control = csv_control(vm, this, call, 0)?;
        if read_row(vm, this, &control)? { Self::current(vm, this) } else { Ok(Value::FALSE) }
    }

    #[php(returns = "int|false")]
    #[allow(clippy::too_many_arguments, reason = "PHP's signature")]
    fn fputcsv(
        vm: &mut Vm,
        call: &Call,
        this: &Object,
        fields: &Array,
        #[default(",")] _separator: &[u8],
        #[default("\"")] _enclosure: &[u8],
        #[default("\\")] _escape: &[u8],
        #[default("\n")] eol: &[u8],
    ) -> Result<Value> {
        let control = csv_control(vm, this, call, 1)?.into_iter().map(Value::from);
        on_stream(vm, this, "fputcsv", [fields.clone().into()].into_iter().chain(control).chain([eol.into()]))
    }

    fn set_csv_control(
        vm: &mut Vm,
        call: &Call,
        this: &Object,
        #[default(",")] separator: &Str,
        #[default("\"")] enclosure: &Str,
        #[default("\\")] _escape: &[u8],
    ) -> Result<()> {
        let escape = csv_control(vm, this, call, 0)?.pop().unwrap_or_default();
        let mut file = file(this)?;
        file.csv = vec![separator.clone(), enclosure.clone(), escape];
        file.is_escape_given |= !call.argument(2).is_undef();
        Ok(())
    }

    fn get_csv_control(this: &Object) -> Result<Array> {
        Ok(file(this)?.csv.iter().cloned().map(Value::from).collect())
    }

    #[php(returns = "bool")]
    fn flock(vm: &mut Vm, this: &Object, operation: i64, #[default(null)] would_block: Option<&Ref>) -> Result<Value> {
        on_stream(vm, this, "flock", [operation.into()].into_iter().chain(would_block.cloned().map(Value::from)))
    }

    #[php(returns = "bool")]
    fn fflush(vm: &mut Vm, this: &Object) -> Result<Value> {
        on_stream(vm, this, "fflush", [])
    }

    #[php(returns = "int|false")]
    fn ftell(vm: &mut Vm, this: &Object) -> Result<Value> {
        on_stream(vm, this, "ftell", [])
    }

    #[php(returns = "int")]
    fn fseek(vm: &mut Vm, this: &Object, offset: i64, #[default(0, "SEEK_SET")] whence: i64) -> Result<Value> {
        file(this)?.current = None;
        on_stream(vm, this, "fseek", [offset.into(), whence.into()])
    }

    #[php(returns = "string|false")]
    fn fgetc(vm: &mut Vm, this: &Object) -> Result<Value> {
        let character = on_stream(vm, this, "fgetc", [])?;
        let mut file = file(this)?;
        file.current = None;
        file.line_number += i64::from(character.as_str().is_some_and(|character| *character == "\n"));
        Ok(character)
    }

    #[php(returns = "int")]
    fn fpassthru(vm: &mut Vm, this: &Object) -> Result<Value> {
        on_stream(vm, this, "fpassthru", [])
    }

    #[php(returns = "array|int|null")]
    fn fscanf(vm: &mut Vm, this: &Object, format: &Str, #[by_ref] vars: &[Value]) -> Result<Value> {
        let line = Self::fgets(vm, this)?;
        vm.call_function("sscanf", [line.into(), format.clone().into()].into_iter().chain(vars.iter().cloned()))
    }

    #[php(returns = "int|false")]
    fn fwrite(vm: &mut Vm, this: &Object, data: &Str, #[default(null)] length: Option<i64>) -> Result<Value> {
        on_stream(vm, this, "fwrite", [data.clone().into(), length.into()])
    }

    #[php(returns = "array")]
    fn fstat(vm: &mut Vm, this: &Object) -> Result<Value> {
        on_stream(vm, this, "fstat", [])
    }

    #[php(returns = "bool")]
    fn ftruncate(vm: &mut Vm, this: &Object, size: i64) -> Result<Value> {
        if size < 0 {
            Err(Error::argument(1, "must be greater than or equal to 0"))
        } else {
            on_stream(vm, this, "ftruncate", [size.into()])
        }
    }

    #[php(returns = "array|string|false")]
    fn current(vm: &mut Vm, this: &Object) -> Result<Value> {
        if file(this)?.current.is_none() {
            read_next(vm, this)?;
        }
        Ok(file(this)?.current.as_ref().map_or(Value::FALSE, Slot::get))
    }

    fn key(this: &Object) -> Result<i64> {
        Ok(file(this)?.line_number)
    }

    fn next(vm: &mut Vm, this: &Object) -> Result<()> {
        pass_line(this)?;
        if has_flag(this, READ_AHEAD)? { read_next(vm, this).map(drop) } else { Ok(()) }
    }

    fn set_flags(this: &Object, flags: i64) -> Result<()> {
        file(this).map(|mut file| file.flags = flags)
    }

    fn get_flags(this: &Object) -> Result<i64> {
        Ok(file(this)?.flags & (DROP_NEW_LINE | READ_AHEAD | SKIP_EMPTY | READ_CSV))
    }

    fn set_max_line_len(this: &Object, max_length: i64) -> Result<()> {
        if max_length < 0 {
            return Err(Error::argument(1, "must be greater than or equal to 0"));
        }
        file(this).map(|mut file| file.max_length = max_length)
    }

    fn get_max_line_len(this: &Object) -> Result<i64> {
        Ok(file(this)?.max_length)
    }

    #[php(returns = "false")]
    fn has_children(_this: &Object) -> bool {
        false
    }

    #[php(returns = "null")]
    fn get_children(_this: &Object) {}

    fn seek(vm: &mut Vm, this: &Object, line: i64) -> Result<()> {
        if line < 0 {
            return Err(Error::argument(1, "must be greater than or equal to 0"));
        }
        Self::rewind(vm, this)?;
        for _ in 0..line {
            if !read_next(vm, this)? {
                return Ok(());
            }
        }
        if line > 0 && !has_flag(this, READ_AHEAD)? { pass_line(this) } else { Ok(()) }
    }

    #[php(name = "__toString", firm)]
    fn to_string(vm: &mut Vm, this: &Object) -> Result<Str> {
        if let Some(line) = file(this)?.current.as_ref().and_then(|current| current.get().into_str()) {
            return Ok(line);
        }
        let line = Self::fgets(vm, this)?;
        file(this)?.line_number -= 1;
        Ok(line)
    }
}

struct SplTempFileObject;

#[php_class(stateless, extends = "SplFileObject")]
impl SplTempFileObject {
    fn __construct(
        vm: &mut Vm,
        call: &Call,
        this: &Object,
        #[default(DEFAULT_MAX_MEMORY, "2 * 1024 * 1024")] max_memory: i64,
    ) -> Result<()> {
        let name = match max_memory {
            ..0 => "php://memory".into(),
            _ if call.args.is_empty() => "php://temp".into(),
            _ => format!("php://temp/maxmemory:{max_memory}"),
        };
        SplFileObject::__construct(vm, this, &Str::new(name.as_bytes()), &Str::new(b"wb"), false, None)?;
        this.state_mut::<FileInfo>().directory = Str::empty();
        Ok(())
    }
}

php_exports! {
    classes: SplFileObject, SplTempFileObject;
}
