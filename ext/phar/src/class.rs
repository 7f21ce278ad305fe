//! `Phar`: the calls that stubs make, and a read-only view of an archive.

use std::rc::Rc;

use hathi_vm::prelude::*;

use crate::archive::{self, Archive};
use crate::location::{self, SCHEME, give_alias, load, locate, normalized};

#[php_class(extends = "Exception")]
struct PharException;

fn load_as(vm: &mut Vm, file: &[u8], alias: Option<&Str>) -> Result<Rc<Archive>, String> {
    let archive = load(vm, file)?;
    alias.map_or(Ok(()), |alias| give_alias(vm, &archive, alias)).map(|()| archive)
}

fn phar_exception(message: String) -> Error {
    Error::exception("PharException", message)
}

/// The archive that an object stands for.
fn archive_of(vm: &mut Vm, this: &Object) -> Result<Rc<Archive>> {
    let directory = vm.builtin_class("SplFileInfo").method(b"getPath").cloned();
    let url = directory
        .map(|method| vm.call_on(this, &method, []))
        .transpose()?
        .and_then(Value::into_str)
        .unwrap_or_default();
    let unusable = |_| Error::exception("BadMethodCallException", "Cannot call method on an uninitialized Phar object");
    Ok(locate(vm, &url).map_err(unusable)?.0)
}

struct Phar;

#[php_class(extends = "RecursiveDirectoryIterator", implements = "Countable", stateless, tentative)]
impl Phar {
    const BZ2: i64 = archive::BZ2 as i64;
    const GZ: i64 = archive::GZ as i64;
    const NONE: i64 = 0;
    const PHAR: i64 = 1;
    const TAR: i64 = 2;
    const ZIP: i64 = 3;
    const MD5: i64 = 1;
    const SHA1: i64 = 2;
    const SHA256: i64 = 3;
    const SHA512: i64 = 4;

    fn __construct(
        vm: &mut Vm,
        this: &Object,
        filename: &Str,
        #[default(12_288, "FilesystemIterator::SKIP_DOTS | FilesystemIterator::UNIX_PATHS")] flags: i64,
        #[default(null)] alias: Option<&Str>,
    ) -> Result<()> {
        let refusal = |reason| Error::exception("UnexpectedValueException", reason);
        let url = match filename.starts_with(SCHEME) {
            true => locate(vm, filename).map(|_| filename.clone()).map_err(refusal)?,
            false => Str::concat(&[SCHEME, &load_as(vm, filename, alias).map_err(refusal)?.path])?,
        };
        let parent = vm.builtin_class("RecursiveDirectoryIterator").magic.construct.clone();
        parent.map_or(Ok(()), |constructor| vm.call_on(this, &constructor, [url.into(), flags.into()]).map(drop))
    }

    /// `$offset` is unused in PHP too.
    #[php(firm, final)]
    fn map_phar(vm: &mut Vm, #[default(null)] alias: Option<&Str>, #[default(0)] _offset: i64) -> Result<bool> {
        let (file, _) = vm.location().unwrap_or_default();
        load_as(vm, &file, alias).map(|_| true).map_err(phar_exception)
    }

    #[php(firm, final)]
    fn load_phar(vm: &mut Vm, filename: &[u8], #[default(null)] alias: Option<&Str>) -> Result<bool> {
        load_as(vm, filename, alias).map(|_| true).map_err(phar_exception)
    }

    /// Outside a web server it only maps the archive.
    #[php(firm, final)]
    fn web_phar(
        vm: &mut Vm,
        #[default(null)] alias: Option<&Str>,
        #[default(null)] _index: Option<&Str>,
        #[default(null)] _file_not_found_script: Option<&Str>,
        #[default([])] _mime_types: &Array,
        #[default(null)] _rewrite: Option<Callable>,
    ) -> Result<()> {
        Self::map_phar(vm, alias, 0).map(drop)
    }

    #[php(firm, final)]
    fn intercept_file_funcs(vm: &mut Vm) {
        hathi_ext_files::redirect_relative_paths(vm, location::resolve_include);
    }

    #[php(firm, final)]
    fn running(vm: &mut Vm, #[default(true)] return_phar: bool) -> Vec<u8> {
        location::running(vm)
            .map_or_else(Vec::new, |(archive, _)| [if return_phar { SCHEME } else { b"" }, &archive.path].concat())
    }

    #[php(firm, final)]
    fn api_version() -> &'static str {
        "1.1.1"
    }

    #[php(firm, final)]
    fn can_write() -> bool {
        false
    }

    #[php(firm, final)]
    fn can_compress(#[default(0)] compression: i64) -> bool {
        compression != Self::BZ2
    }

    #[php(firm, final)]
    fn get_supported_compression() -> Array {
        Array::from_iter([Value::from("GZ")])
    }

    #[php(firm, final)]
    fn get_supported_signatures() -> Array {
        ["MD5", "SHA-1", "SHA-256", "SHA-512"].into_iter().map(Value::from).collect()
    }

    fn count(vm: &mut Vm, this: &Object, #[default(0, "COUNT_NORMAL")] _mode: i64) -> Result<usize> {
        Ok(archive_of(vm, this)?.entries.keys().filter(|name| !name.starts_with(b".phar")).count())
    }

    fn get_alias(vm: &mut Vm, this: &Object) -> Result<Option<Str>> {
        Ok(Some(archive_of(vm, this)?.alias.clone()).filter(|alias| !alias.is_empty()))
    }

    fn get_path(vm: &mut Vm, this: &Object) -> Result<Str> {
        Ok(archive_of(vm, this)?.path.clone())
    }

    fn get_stub(vm: &mut Vm, this: &Object) -> Result<Vec<u8>> {
        Ok(archive_of(vm, this)?.stub().into())
    }

    fn has_metadata(vm: &mut Vm, this: &Object) -> Result<bool> {
        Ok(!archive_of(vm, this)?.metadata.is_empty())
    }

    fn get_metadata(vm: &mut Vm, this: &Object, #[default([])] unserialize_options: &Array) -> Result<Value> {
        let metadata = archive_of(vm, this)?.metadata.clone();
        let Some(unserialize) = vm.find_function(b"unserialize").filter(|_| !metadata.is_empty()) else {
            return Ok(Value::NULL);
        };
        vm.call(&Callable::of_static(unserialize, None), [metadata.into(), unserialize_options.into()])
    }

    #[php(or_false)]
    fn get_signature(vm: &mut Vm, this: &Object) -> Result<Option<Array>> {
        let Some((kind, digest)) = archive_of(vm, this)?.signature.clone() else { return Ok(None) };
        Ok(Some(Array::from_iter([
            ("hash", hathi_ext_strings::bin2hex(&digest)?.to_ascii_uppercase()),
            ("hash_type", kind.into()),
        ])))
    }

    fn is_writable(_this: &Object) -> bool {
        false
    }

    fn extract_to(
        vm: &mut Vm,
        this: &Object,
        directory: &Str,
        #[ty("array|string|null")]
        #[default(null)]
        files: &Value,
        #[default(false)] overwrite: bool,
    ) -> Result<bool> {
        use std::os::unix::ffi::OsStrExt;
        let archive = archive_of(vm, this)?;
        let wanted =
            vm.to_array(files)?.values().map(|name| Ok(normalized(&vm.to_str(&name)?))).collect::<Result<Vec<_>>>()?;
        let is_wanted =
            |name: &[u8]| wanted.iter().any(|wanted| matches!(name.strip_prefix(&wanted[..]), Some([] | [b'/', ..])));
        for name in
            archive.entries.keys().filter(|name| !name.starts_with(b".phar") && (files.is_null() || is_wanted(name)))
        {
            // Normalising keeps a hostile name inside the directory.
            let target = Str::concat(&[directory, b"/", &normalized(name)])?;
            let path = std::path::Path::new(std::ffi::OsStr::from_bytes(&target));
            let failure = |why| {
                phar_exception(format!(
                    "Extraction from phar \"{}\" failed: Cannot extract \"{}\" to \"{target}\", {why}",
                    archive.path,
                    Shown(name)
                ))
            };
            if name.ends_with(b"/") {
                std::fs::create_dir_all(path).map_err(|_| failure("could not create directory"))?;
            } else if path.exists() && !overwrite {
                return Err(failure("path already exists"));
            } else {
                let contents = archive.contents(name).map_err(phar_exception)?;
                let written =
                    path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, contents));
                written.map_err(|_| failure("could not open for writing"))?;
            }
        }
        Ok(true)
    }
}

php_exports! {
    classes: Phar, PharException;
}
