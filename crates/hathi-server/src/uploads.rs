//! `multipart/form-data`, and the files that come in it.

use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;

use hathi_ext_files::as_path;
use hathi_ext_strings::set_input_variable;
use hathi_vm::prelude::*;
use memchr::memmem;
use tempfile::TempPath;

use crate::variables::split_at_first;

const UPLOAD_ERR_OK: i64 = 0;
const UPLOAD_ERR_INI_SIZE: i64 = 1;
const UPLOAD_ERR_FORM_SIZE: i64 = 2;
const UPLOAD_ERR_PARTIAL: i64 = 3;
const UPLOAD_ERR_NO_FILE: i64 = 4;
const UPLOAD_ERR_NO_TMP_DIR: i64 = 6;
const UPLOAD_ERR_CANT_WRITE: i64 = 7;

/// The files that are removed when the request ends.
#[derive(Default)]
struct Uploads(Vec<TempPath>);

struct Part<'a> {
    name: Vec<u8>,
    file_name: Option<Vec<u8>>,
    kind: &'a [u8],
    content: &'a [u8],
    is_whole: bool,
}

/// The value of `name` in a header such as `form-data; name="a;b"`.
fn parameter(header: &[u8], name: &str) -> Option<Vec<u8>> {
    let mut rest = split_at_first(header, b';').1;
    while !rest.is_empty() {
        let (key, after) = split_at_first(rest, b'=');
        let mut value = Vec::new();
        rest = after.trim_ascii_start();
        if let Some(quoted) = rest.strip_prefix(b"\"") {
            rest = quoted;
            while let [b'\\', byte @ (b'\\' | b'"'), after @ ..] | [byte @ (..=b'!' | b'#'..), after @ ..] = rest {
                value.push(*byte);
                rest = after;
            }
        } else {
            value.extend(split_at_first(rest, b';').0.trim_ascii_end());
        }
        if key.trim_ascii().eq_ignore_ascii_case(name.as_bytes()) {
            return Some(value);
        }
        rest = split_at_first(rest, b';').1;
    }
    None
}

impl<'a> Part<'a> {
    /// `text` follows a boundary.
    fn parse(text: &'a [u8], is_whole: bool) -> Option<Self> {
        let text = text.strip_prefix(b"\r\n")?;
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let httparse::Status::Complete((length, headers)) = httparse::parse_headers(text, &mut headers).ok()? else {
            return None;
        };
        let header =
            |name| headers.iter().find(|header| header.name.eq_ignore_ascii_case(name)).map(|header| header.value);
        let (disposition, kind) =
            (header("content-disposition")?, split_at_first(header("content-type").unwrap_or_default(), b';').0);
        let (name, file_name) = (parameter(disposition, "name")?, parameter(disposition, "filename"));
        Some(Part { name, file_name, kind, content: &text[length..], is_whole })
    }

    /// Writes the content to a temporary file, and gives its path or an `UPLOAD_ERR_` code.
    fn store(&self, vm: &mut Vm, form_limit: i64) -> Result<Str, i64> {
        let exceeds = |limit: i64| limit > 0 && self.content.len() as i64 > limit;
        let faults = [
            (self.file_name.as_ref().is_none_or(Vec::is_empty), UPLOAD_ERR_NO_FILE),
            (exceeds(vm.ini_quantity("upload_max_filesize")), UPLOAD_ERR_INI_SIZE),
            (exceeds(form_limit), UPLOAD_ERR_FORM_SIZE),
            (!self.is_whole, UPLOAD_ERR_PARTIAL),
        ];
        faults.into_iter().try_for_each(|(applies, code)| if applies { Err(code) } else { Ok(()) })?;
        let chosen = vm.ini("upload_tmp_dir").map(|path| as_path(&path).to_owned()).filter(|path| path.is_dir());
        let file = tempfile::NamedTempFile::with_prefix_in("php", chosen.unwrap_or_else(std::env::temp_dir));
        let mut file = file.map_err(|_| UPLOAD_ERR_NO_TMP_DIR)?;
        file.write_all(self.content).map_err(|_| UPLOAD_ERR_CANT_WRITE)?;
        let path = Str::new(file.path().as_os_str().as_bytes());
        vm.state::<Uploads>().0.push(file.into_temp_path());
        Ok(path)
    }

    /// A file named `a[b]` is described by `a[name][b]`, `a[size][b]` and so on.
    fn describe(&self, vm: &mut Vm, files: &mut Array, stored: Result<Str, i64>) -> Result<()> {
        let (base, indexes) = self.name.split_at(memchr::memchr(b'[', &self.name).unwrap_or(self.name.len()));
        let full_path = self.file_name.as_deref().unwrap_or_default();
        let (kind, size) = if stored.is_ok() { (self.kind, self.content.len()) } else { (&b""[..], 0) };
        let facts: [(&str, Value); 6] = [
            ("name", full_path.rsplit(|byte| b"/\\".contains(byte)).next().unwrap_or_default().into()),
            ("full_path", full_path.into()),
            ("type", kind.into()),
            ("tmp_name", stored.clone().unwrap_or_default().into()),
            ("error", stored.err().unwrap_or(UPLOAD_ERR_OK).into()),
            ("size", (size as i64).into()),
        ];
        facts.into_iter().try_for_each(|(fact, value)| {
            set_input_variable(vm, files, &[base, b"[", fact.as_bytes(), b"]", indexes].concat(), value)
        })
    }

    /// Unbalanced brackets could make one file's facts overwrite another's.
    fn has_sound_name(&self) -> bool {
        let mut indexes = self.name.split(|&byte| byte == b'[');
        indexes.next().is_some_and(|base| !base.is_empty() && !base.contains(&b']'))
            && indexes.all(|index| memchr::memchr(b']', index).is_some_and(|end| end + 1 == index.len()))
    }
}

/// Gives `$_POST` and `$_FILES`.
pub fn receive(vm: &mut Vm, content_type: &[u8], body: &[u8]) -> Result<(Array, Array)> {
    let warn = |vm: &mut Vm, message: &str| vm.raise(Level::WARNING, format!("PHP Request Startup: {message}"));
    let Some(boundary) = parameter(content_type, "boundary") else {
        return warn(vm, "Missing boundary in multipart/form-data POST data").map(|()| Default::default());
    };
    vm.lifecycle.finishers.push(|vm| {
        vm.state::<Uploads>().0.clear();
        Ok(())
    });
    let delimiter = [b"\r\n--", &boundary[..]].concat();
    let mut rest = memmem::find(body, &delimiter[2..]).map(|start| &body[start + delimiter.len() - 2..]);
    let (mut fields, mut files, mut form_limit) = (Array::new(), Array::new(), 0);
    let [most_fields, most_files] = ["max_input_vars", "max_file_uploads"].map(|name| vm.ini_int(name));
    let most_parts = Some(vm.ini_int("max_multipart_body_parts"))
        .filter(|&most| most >= 0)
        .unwrap_or(most_fields.saturating_add(most_files));
    let (mut part_count, mut field_count, mut file_count) = (0, 0, 0);
    while let Some(text) = rest {
        let end = memmem::find(text, &delimiter);
        rest = end.map(|end| &text[end + delimiter.len()..]);
        let Some(part) = Part::parse(&text[..end.unwrap_or(text.len())], end.is_some()) else { continue };
        part_count += 1;
        if part_count > most_parts {
            warn(
                vm,
                &format!(
                    "Multipart body parts limit exceeded {most_parts}. To increase the limit change max_multipart_body_parts in php.ini."
                ),
            )?;
            break;
        } else if part.file_name.is_none() {
            field_count += 1;
            if part.name.eq_ignore_ascii_case(b"MAX_FILE_SIZE") {
                form_limit = hathi_ops::str_to_int(part.content);
            }
            if field_count <= most_fields {
                set_input_variable(vm, &mut fields, &part.name, part.content.into())?;
            } else if field_count - 1 == most_fields {
                warn(
                    vm,
                    &format!(
                        "Input variables exceeded {most_fields}. To increase the limit change max_input_vars in php.ini."
                    ),
                )?;
            }
        } else if vm.ini_flag("file_uploads") && part.has_sound_name() {
            file_count += i64::from(part.file_name.as_ref().is_some_and(|name| !name.is_empty()));
            if file_count <= most_files {
                let stored = part.store(vm, form_limit);
                part.describe(vm, &mut files, stored)?;
            } else if file_count - 1 == most_files {
                warn(vm, "Maximum number of allowable file uploads has been exceeded")?;
            }
        }
    }
    Ok((fields, files))
}

fn position(vm: &mut Vm, path: &[u8]) -> Option<usize> {
    vm.state::<Uploads>().0.iter().position(|upload| upload.as_os_str().as_bytes() == path)
}

#[php_function]
fn is_uploaded_file(vm: &mut Vm, filename: &[u8]) -> bool {
    position(vm, filename).is_some()
}

#[php_function]
fn move_uploaded_file(vm: &mut Vm, from: &Str, to: &Str) -> Result<bool> {
    if to.contains(&0) {
        return Err(Error::argument(2, "must not contain any null bytes"));
    } else if position(vm, from).is_none() || !hathi_ext_files::allows(vm, to)? {
        return Ok(false);
    }
    if std::fs::rename(as_path(from), as_path(to)).is_ok() {
        let mask = vm.call_function("umask", [])?.as_int().unwrap_or(0o077) as u32;
        let _ = std::fs::set_permissions(as_path(to), PermissionsExt::from_mode(0o666 & !mask));
    } else if vm.call_function("copy", [from.into(), to.into()])?.as_bool() != Some(true) {
        return vm.warning(format!("Unable to move \"{from}\" to \"{to}\"")).map(|()| false);
    }
    vm.state::<Uploads>().0.retain(|upload| *upload.as_os_str().as_bytes() != **from);
    Ok(true)
}

php_exports! {
    constants: UPLOAD_ERR_OK, UPLOAD_ERR_INI_SIZE, UPLOAD_ERR_FORM_SIZE, UPLOAD_ERR_PARTIAL, UPLOAD_ERR_NO_FILE,
        UPLOAD_ERR_NO_TMP_DIR, UPLOAD_ERR_CANT_WRITE, UPLOAD_ERR_EXTENSION = 8;
    functions: is_uploaded_file, move_uploaded_file;
}
