//! `Phar` and `PharData`, which have the same methods.

use hathi_ext_files::{as_path, path_argument};
use hathi_vm::prelude::*;

use super::conversion::{self, Target, UNKNOWN_COMPRESSION};
use super::{
    WRITES_DISABLED, archive_of, bad_call, building, call_inherited, editing, extraction, failure, is_in_use, save,
    serialize, unexpected, unserialize, url_of, web, writable,
};
use crate::archive::Shared;
use crate::compression::Compression;
use crate::formats::{self, Format};
use crate::loaded::{self, is_protected, is_read_only, lend_alias, load};
use crate::names::{self, SCHEME, is_magic, normalized};
use crate::scripts;
use crate::signature::{ALGORITHMS, Signature};

/// `SKIP_DOTS | UNIX_PATHS`
pub const DEFAULT_FLAGS: i64 = 12_288;

fn open(
    vm: &mut Vm,
    this: &Object,
    filename: &Str,
    flags: i64,
    alias: Option<&Str>,
    data_format: Option<i64>,
) -> Result<()> {
    path_argument(1, filename)?;
    if !url_of(vm, this, "getPath")?.is_empty() {
        return Err(bad_call("Cannot call constructor twice"));
    }
    let inside = filename.starts_with(SCHEME).then(|| loaded::split(vm, filename)).flatten();
    let (file, directory) = inside.unwrap_or_else(|| (filename.strip_prefix(SCHEME).unwrap_or(filename), Vec::new()));
    let known = loaded::known(vm, file).filter(|_| filename.starts_with(SCHEME));
    let archive =
        known.map_or_else(|| loaded::load_or_create(vm, file, data_format.is_some()), Ok).map_err(unexpected)?;
    let (is_data, is_new) = (archive.borrow().is_data, archive.borrow().is_new);
    if data_format.is_some() && !is_data {
        return Err(unexpected("PharData class can only be used for non-executable tar and zip archives"));
    } else if data_format.is_none() && is_data {
        return Err(unexpected("Phar class can only be used for executable tar and zip archives"));
    } else if is_new && data_format == Some(Format::Zip as i64) {
        archive.borrow_mut().format = Format::Zip;
    }
    if let Some(alias) = alias.filter(|alias| !is_data && !alias.is_empty()) {
        lend_alias(vm, &archive, alias).map_err(unexpected)?;
        if is_new {
            archive.borrow_mut().alias = alias.clone();
        }
    }
    let url = archive.borrow().url(&directory);
    call_inherited(vm, this, "RecursiveDirectoryIterator", "__construct", [url.into(), flags.into()])?;
    call_inherited(vm, this, "SplFileInfo", "setInfoClass", ["PharFileInfo".into()]).map(drop)
}

fn load_as(vm: &mut Vm, file: &[u8], alias: Option<&Str>) -> Result<Shared> {
    let archive = load(vm, file).map_err(failure)?;
    alias.filter(|alias| !alias.is_empty()).map_or(Ok(()), |alias| lend_alias(vm, &archive, alias)).map_err(failure)?;
    Ok(archive)
}

/// Loads the archive whose stub is running.
fn map_running(vm: &mut Vm, alias: Option<&Str>) -> Result<Shared> {
    let (file, _) = vm.location().unwrap_or_default();
    let file = if file.starts_with(SCHEME) {
        scripts::running(vm).map_or(file, |(archive, _)| archive.borrow().path.clone())
    } else {
        file
    };
    if loaded::known(vm, &file).is_none()
        && vm.find_constant(b"__COMPILER_HALT_OFFSET__")?.is_none()
        && load(vm, &file).is_err_and(|reason| reason.ends_with("not found)"))
    {
        return Err(failure("__HALT_COMPILER(); must be declared in a phar"));
    }
    load_as(vm, &file, alias)
}

fn mount(vm: &mut Vm, inside: &Str, outside: &Str) -> Result<()> {
    path_argument(1, inside).and(path_argument(2, outside))?;
    let (file, _) = vm.location().unwrap_or_default();
    let (archive, name) = match scripts::running(vm).map(|(archive, _)| archive).or_else(|| loaded::known(vm, &file)) {
        Some(_) if inside.starts_with(SCHEME) => {
            return Err(failure(format!(
                "Can only mount internal paths within a phar archive, use a relative path instead of \"{inside}\""
            )));
        }
        Some(archive) => (archive, inside.clone()),
        None => {
            let found = inside.starts_with(SCHEME).then(|| loaded::locate(vm, inside).ok()).flatten();
            let (archive, name) = found.ok_or_else(|| failure(format!("Mounting of {inside} to {outside} failed")))?;
            (archive, Str::concat(&[b"/", &name])?)
        }
    };
    let real = if outside.starts_with(SCHEME) { None } else { names::absolute(outside) };
    let is_mounted = archive.borrow_mut().mount(&name, real.unwrap_or_else(|| outside.clone()));
    if is_mounted {
        Ok(())
    } else {
        Err(failure(format!("Mounting of {name} to {outside} within phar {} failed", archive.borrow().path)))
    }
}

fn unlink_archive(vm: &mut Vm, filename: &Str) -> Result<()> {
    if path_argument(1, filename)?.as_os_str().is_empty() {
        return Err(failure("Unknown phar archive \"\""));
    }
    let archive =
        load(vm, filename).map_err(|reason| failure(format!("Unknown phar archive \"{filename}\": {reason}")))?;
    if scripts::running(vm).is_some_and(|(running, _)| std::rc::Rc::ptr_eq(&running, &archive)) {
        return Err(failure(format!("phar archive \"{filename}\" cannot be unlinked from within itself")));
    } else if is_in_use(vm, &archive, None) {
        let advice = "fclose() all file handles, and unset() all objects prior to calling unlinkArchive()";
        return Err(failure(format!("phar archive \"{filename}\" has open file handles or objects.  {advice}")));
    }
    loaded::forget(vm, &archive);
    // As in PHP, a file that has gone already is no failure.
    std::fs::remove_file(as_path(&archive.borrow().path)).ok();
    Ok(())
}

/// An entry's name from an offset, which may be an `SplFileInfo`.
fn offset_name(vm: &mut Vm, offset: &Value) -> Result<Str> {
    let name = match offset.view() {
        View::Array(_) | View::Resource(_) => {
            return Err(Error::argument_type(1, format!("must be of type string, {} given", vm.value_name(offset))));
        }
        _ => vm.to_str(offset)?,
    };
    path_argument(1, &name)?;
    Ok(name)
}

fn recompress_whole(
    vm: &mut Vm,
    this: &Object,
    verb: &str,
    compression: Option<Compression>,
    extension: Option<&Str>,
) -> Result<Object> {
    let archive = writable(vm, this, unexpected, &format!("Cannot {verb} phar archive, phar is read-only"))?;
    let (is_data, format) = (archive.borrow().is_data, archive.borrow().format);
    if format == Format::Zip {
        return Err(unexpected(format!("Cannot {verb} zip-based archives with whole-archive compression")));
    }
    conversion::convert(
        vm,
        &archive,
        Target { is_data, format, compression: compression.ok_or_else(|| bad_call(UNKNOWN_COMPRESSION))? },
        extension,
    )
}

macro_rules! archive_class {
    ($class:ident as $own:literal { $($members:tt)* }) => {
        pub struct $class;

        #[php_class(extends = "RecursiveDirectoryIterator", implements = "Countable, ArrayAccess", stateless, uncloneable, tentative)]
        impl $class {
            $($members)*

            /// An archive that never got an entry is forgotten with its last object.
            #[php(name = "__destruct", returns = "")]
            fn destruct(vm: &mut Vm, this: &Object) {
                if let Ok(archive) = archive_of(vm, this) && archive.borrow().entries.is_empty() && !is_in_use(vm, &archive, Some(this)) {
                    loaded::forget(vm, &archive);
                }
            }

            fn add_empty_dir(vm: &mut Vm, this: &Object, directory: &[u8]) -> Result<()> {
                let archive = archive_of(vm, this)?;
                editing::add_directory(vm, &archive, directory)
            }

            fn add_file(vm: &mut Vm, this: &Object, filename: &[u8], #[default(null)] local_name: Option<&[u8]>) -> Result<()> {
                let archive = archive_of(vm, this)?;
                editing::add_file(vm, &archive, filename, local_name)
            }

            fn add_from_string(vm: &mut Vm, this: &Object, local_name: &[u8], contents: &[u8]) -> Result<()> {
                path_argument(1, local_name)?;
                let (archive, permissions) = (archive_of(vm, this)?, editing::masked(vm, 0o666)?);
                editing::add(vm, &archive, local_name, (contents.into(), permissions))
            }

            fn build_from_directory(vm: &mut Vm, this: &Object, directory: &Str, #[default("")] pattern: &Str) -> Result<Array> {
                let archive = writable(vm, this, unexpected, "Cannot write to archive - write operations restricted by INI setting")?;
                building::from_directory(vm, &archive, directory, pattern)
            }

            fn build_from_iterator(vm: &mut Vm, this: &Object, #[ty("Traversable")] iterator: &Object, #[default(null)] base_directory: Option<&Str>) -> Result<Array> {
                let archive = writable(vm, this, unexpected, "Cannot write out phar archive, phar is read-only")?;
                building::from_iterator(vm, &archive, iterator, base_directory)
            }

            fn compress_files(vm: &mut Vm, this: &Object, compression: i64) -> Result<()> {
                let archive = writable(vm, this, bad_call, "Phar is readonly, cannot change compression")?;
                let compression = Compression::from_number(compression).filter(|_| compression != 0).ok_or_else(|| bad_call(UNKNOWN_COMPRESSION))?;
                if archive.borrow().format == Format::Tar {
                    return Err(bad_call("Cannot compress with Gzip compression, tar archives cannot compress individual files, use compress() to compress the whole archive"));
                }
                conversion::recompress_all(&archive, compression)
            }

            #[php(returns = "true")]
            fn decompress_files(vm: &mut Vm, this: &Object) -> Result<bool> {
                let archive = writable(vm, this, bad_call, "Phar is readonly, cannot change compression")?;
                conversion::recompress_all(&archive, Compression::None).map(|()| true)
            }

            #[php(returns = $own)]
            fn compress(vm: &mut Vm, this: &Object, compression: i64, #[default(null)] extension: Option<&Str>) -> Result<Object> {
                recompress_whole(vm, this, "compress", Compression::from_number(compression), extension)
            }

            #[php(returns = $own)]
            fn decompress(vm: &mut Vm, this: &Object, #[default(null)] extension: Option<&Str>) -> Result<Object> {
                recompress_whole(vm, this, "decompress", Some(Compression::None), extension)
            }

            #[php(returns = "?Phar")]
            fn convert_to_executable(
                vm: &mut Vm,
                this: &Object,
                #[default(null)] format: Option<i64>,
                #[default(null)] compression: Option<i64>,
                #[default(null)] extension: Option<&Str>,
            ) -> Result<Object> {
                let archive = archive_of(vm, this)?;
                if is_read_only(vm) {
                    return Err(unexpected("Cannot write out executable phar archive, phar is read-only"));
                }
                let target = Target::from_arguments(&archive.borrow(), false, format, compression)?;
                conversion::convert(vm, &archive, target, extension)
            }

            #[php(returns = "?PharData")]
            fn convert_to_data(
                vm: &mut Vm,
                this: &Object,
                #[default(null)] format: Option<i64>,
                #[default(null)] compression: Option<i64>,
                #[default(null)] extension: Option<&Str>,
            ) -> Result<Object> {
                let archive = archive_of(vm, this)?;
                let target = Target::from_arguments(&archive.borrow(), true, format, compression)?;
                conversion::convert(vm, &archive, target, extension)
            }

            #[php(returns = "true")]
            fn copy(vm: &mut Vm, this: &Object, from: &Str, to: &Str) -> Result<bool> {
                let archive = writable(vm, this, unexpected, &format!("Cannot copy \"{from}\" to \"{to}\", phar is read-only"))?;
                editing::copy(&archive, from, to).map(|()| true)
            }

            fn count(vm: &mut Vm, this: &Object, #[default(0, "COUNT_NORMAL")] _mode: i64) -> Result<usize> {
                Ok(archive_of(vm, this)?.borrow().entries.keys().filter(|name| !is_magic(name)).count())
            }

            #[php(returns = "true")]
            fn delete(vm: &mut Vm, this: &Object, local_name: &Str) -> Result<bool> {
                path_argument(1, local_name)?;
                let archive = writable(vm, this, bad_call, "Cannot write out phar archive, phar is read-only")?;
                let removed = archive.borrow_mut().entries.remove(&local_name[..]);
                removed.ok_or_else(|| bad_call(format!("Entry {local_name} does not exist and cannot be deleted")))?;
                save(&archive).map(|()| true)
            }

            #[php(returns = "true")]
            fn del_metadata(vm: &mut Vm, this: &Object) -> Result<bool> {
                let archive = writable(vm, this, bad_call, WRITES_DISABLED)?;
                archive.borrow_mut().metadata = Str::empty();
                save(&archive).map(|()| true)
            }

            fn extract_to(
                vm: &mut Vm,
                this: &Object,
                directory: &[u8],
                #[ty("array|string|null")] #[default(null)] files: &Value,
                #[default(false)] overwrite: bool,
            ) -> Result<bool> {
                extraction::extract(&archive_of(vm, this)?.borrow(), directory, files, overwrite)
            }

            fn get_alias(vm: &mut Vm, this: &Object) -> Result<Option<Str>> {
                let archive = archive_of(vm, this)?;
                let archive = archive.borrow();
                Ok([&archive.alias, &archive.temporary_alias, &archive.path].into_iter().find(|alias| !alias.is_empty() && !archive.is_data).cloned())
            }

            fn get_path(vm: &mut Vm, this: &Object) -> Result<Str> {
                Ok(archive_of(vm, this)?.borrow().path.clone())
            }

            fn get_metadata(vm: &mut Vm, this: &Object, #[default([])] unserialize_options: &Array) -> Result<Value> {
                let metadata = archive_of(vm, this)?.borrow().metadata.clone();
                unserialize(vm, metadata, unserialize_options)
            }

            fn get_modified(vm: &mut Vm, this: &Object) -> Result<bool> {
                Ok(archive_of(vm, this)?.borrow().is_modified)
            }

            #[php(or_false)]
            fn get_signature(vm: &mut Vm, this: &Object) -> Result<Option<Array>> {
                Ok(archive_of(vm, this)?.borrow().signature.as_ref().map(|signature| {
                    let hash: String = signature.bytes.iter().map(|byte| format!("{byte:02X}")).collect();
                    Array::from_iter([("hash", &*hash), ("hash_type", signature.algorithm.name)])
                }))
            }

            fn get_stub(vm: &mut Vm, this: &Object) -> Result<Vec<u8>> {
                Ok(archive_of(vm, this)?.borrow().stub.clone())
            }

            fn get_version(vm: &mut Vm, this: &Object) -> Result<String> {
                Ok(formats::version_text(archive_of(vm, this)?.borrow().version))
            }

            fn has_metadata(vm: &mut Vm, this: &Object) -> Result<bool> {
                Ok(!archive_of(vm, this)?.borrow().metadata.is_empty())
            }

            fn is_buffering(vm: &mut Vm, this: &Object) -> Result<bool> {
                Ok(archive_of(vm, this)?.borrow().is_buffering)
            }

            #[php(or_false)]
            fn is_compressed(vm: &mut Vm, this: &Object) -> Result<Option<i64>> {
                Ok(Some(archive_of(vm, this)?.borrow().compression as i64).filter(|&number| number != 0))
            }

            fn is_file_format(vm: &mut Vm, this: &Object, format: i64) -> Result<bool> {
                Ok(archive_of(vm, this)?.borrow().format == Format::from_number(format).ok_or_else(|| failure("Unknown file format specified"))?)
            }

            fn is_writable(vm: &mut Vm, this: &Object) -> Result<bool> {
                let archive = archive_of(vm, this)?;
                let status = as_path(&archive.borrow().path).metadata();
                Ok(!is_protected(vm, &archive) && status.map_or(archive.borrow().is_new, |status| !status.permissions().readonly()))
            }

            fn offset_exists(vm: &mut Vm, this: &Object, #[ty("")] local_name: &Value) -> Result<bool> {
                let name = offset_name(vm, local_name)?;
                Ok(!name.is_empty() && !is_magic(&name) && archive_of(vm, this)?.borrow().has(&name))
            }

            #[php(returns = "SplFileInfo")]
            fn offset_get(vm: &mut Vm, this: &Object, #[ty("")] local_name: &Value) -> Result<Value> {
                let (given, archive) = (offset_name(vm, local_name)?, archive_of(vm, this)?);
                let name = normalized(&given);
                if name.is_empty() || is_magic(&name) || !archive.borrow().has(&name) {
                    return Err(bad_call(format!("Entry {given} does not exist")));
                }
                let url = archive.borrow().url(&name);
                hathi_ext_spl::new_info(vm, this, url, None).map(Value::from)
            }

            fn offset_set(vm: &mut Vm, this: &Object, #[ty("")] local_name: &Value, #[ty("")] value: &Value) -> Result<()> {
                let name = offset_name(vm, local_name)?;
                let archive = writable(vm, this, bad_call, WRITES_DISABLED)?;
                editing::refuse_magic(&archive, &name)?;
                let contents = match value.view() {
                    View::Resource(stream) => editing::drain(vm, stream)?,
                    View::Array(_) => return Err(Error::argument_type(2, "must be of type string, array given")),
                    _ => (vm.to_str(value)?.to_vec(), editing::masked(vm, 0o666)?),
                };
                editing::add(vm, &archive, &name, contents)
            }

            fn offset_unset(vm: &mut Vm, this: &Object, #[ty("")] local_name: &Value) -> Result<()> {
                let name = offset_name(vm, local_name)?;
                let archive = writable(vm, this, bad_call, WRITES_DISABLED)?;
                let removed = archive.borrow_mut().entries.remove(&name[..]);
                removed.map_or(Ok(()), |_| save(&archive))
            }

            #[php(returns = "true")]
            fn set_alias(vm: &mut Vm, this: &Object, alias: &Str) -> Result<bool> {
                let archive = writable(vm, this, unexpected, "Cannot write out phar archive, phar is read-only")?;
                editing::set_alias(vm, &archive, alias).map(|()| true)
            }

            #[php(returns = "true")]
            fn set_default_stub(vm: &mut Vm, this: &Object, #[default(null)] index: Option<&[u8]>, #[default(null)] web_index: Option<&[u8]>) -> Result<bool> {
                let archive = archive_of(vm, this)?;
                editing::require_executable(&archive, "stub")?;
                let format = archive.borrow().format;
                if format != Format::Phar && index.or(web_index).is_some() {
                    return Err(Error::argument(if index.is_some() { 1 } else { 2 }, "must be null for a tar- or zip-based phar stub, string given"));
                }
                writable(vm, this, unexpected, "Cannot change stub: phar.readonly=1")?;
                archive.borrow_mut().stub = if format == Format::Phar { editing::starting_stub(index, web_index).map_err(unexpected)? } else { format.default_stub() };
                save(&archive).map(|()| true)
            }

            fn set_metadata(vm: &mut Vm, this: &Object, metadata: &Value) -> Result<()> {
                let archive = writable(vm, this, bad_call, WRITES_DISABLED)?;
                let text = serialize(vm, metadata)?;
                archive.borrow_mut().metadata = text;
                save(&archive)
            }

            fn set_signature_algorithm(vm: &mut Vm, this: &Object, algo: i64, #[default(null)] private_key: Option<&Str>) -> Result<()> {
                let archive = writable(vm, this, unexpected, "Cannot set signature algorithm, phar is read-only")?;
                let signature = u32::try_from(algo).ok().and_then(|number| Signature::new(number, b""));
                let signature = signature.ok_or_else(|| unexpected("Unknown signature algorithm specified"))?;
                archive.borrow_mut().signature = Some(Signature { private_key: private_key.cloned(), ..signature });
                save(&archive)
            }

            #[php(returns = "true")]
            fn set_stub(vm: &mut Vm, this: &Object, #[ty("")] stub: &Value, #[optional] length: Option<i64>) -> Result<bool> {
                let archive = writable(vm, this, unexpected, "Cannot change stub, phar is read-only")?;
                editing::require_executable(&archive, "stub")?;
                let text = match stub.view() {
                    View::Resource(stream) => {
                        vm.raise(Level::DEPRECATED, format!("Calling {}::setStub(resource $stub, int $length) is deprecated", stringify!($class)))?;
                        let limit = length.filter(|&length| length > 0).map_or(usize::MAX, |length| length as usize);
                        hathi_ext_files::read_all(vm, stream, limit)?.unwrap_or_default()
                    }
                    View::Array(_) => return Err(Error::argument_type(1, "must be of type string, array given")),
                    _ => vm.to_str(stub)?,
                };
                editing::set_stub(&archive, &text).map(|()| true)
            }

            fn start_buffering(vm: &mut Vm, this: &Object) -> Result<()> {
                archive_of(vm, this).map(|archive| archive.borrow_mut().is_buffering = true)
            }

            fn stop_buffering(vm: &mut Vm, this: &Object) -> Result<()> {
                let archive = writable(vm, this, unexpected, "Cannot write out phar archive, phar is read-only")?;
                archive.borrow_mut().is_buffering = false;
                save(&archive)
            }

            #[php(firm, final)]
            fn api_version() -> &'static str {
                "1.1.1"
            }

            #[php(firm, final)]
            fn can_compress(#[default(0)] _compression: i64) -> bool {
                true
            }

            #[php(firm, final)]
            fn can_write(vm: &mut Vm) -> bool {
                !is_read_only(vm)
            }

            #[php(firm, final)]
            fn create_default_stub(#[default(null)] index: Option<&[u8]>, #[default(null)] web_index: Option<&[u8]>) -> Result<Vec<u8>> {
                editing::starting_stub(index, web_index).map_err(failure)
            }

            #[php(firm, final)]
            fn get_supported_compression() -> Array {
                ["GZ", "BZIP2"].into_iter().map(Value::from).collect()
            }

            #[php(firm, final)]
            fn get_supported_signatures() -> Array {
                ALGORITHMS.iter().map(|algorithm| Value::from(algorithm.name)).collect()
            }

            #[php(firm, final)]
            fn intercept_file_funcs(vm: &mut Vm) {
                hathi_ext_files::redirect_relative_paths(vm, scripts::find_inside);
            }

            #[php(firm, final)]
            fn is_valid_phar_filename(filename: &[u8], #[default(true)] executable: bool) -> Result<bool> {
                path_argument(1, filename).map(|_| names::is_fit(filename, !executable))
            }

            #[php(firm, final)]
            fn load_phar(vm: &mut Vm, filename: &[u8], #[default(null)] alias: Option<&Str>) -> Result<bool> {
                path_argument(1, filename)?;
                load_as(vm, filename, alias).map(|_| true)
            }

            /// `$offset` is unused in PHP too.
            #[php(firm, final)]
            fn map_phar(vm: &mut Vm, #[default(null)] alias: Option<&Str>, #[default(0)] _offset: i64) -> Result<bool> {
                map_running(vm, alias).map(|_| true)
            }

            #[php(firm, final)]
            fn running(vm: &mut Vm, #[default(true)] return_phar: bool) -> Vec<u8> {
                scripts::running(vm).map_or_else(Vec::new, |(archive, _)| [if return_phar { SCHEME } else { b"" }, &archive.borrow().path].concat())
            }

            #[php(firm, final)]
            fn mount(vm: &mut Vm, phar_path: &Str, external_path: &Str) -> Result<()> {
                mount(vm, phar_path, external_path)
            }

            #[php(firm, final)]
            fn mung_server(vm: &mut Vm, variables: &Array) -> Result<()> {
                web::mung_server(vm, variables)
            }

            #[php(firm, final, returns = "true")]
            fn unlink_archive(vm: &mut Vm, filename: &Str) -> Result<bool> {
                unlink_archive(vm, filename).map(|()| true)
            }

            #[php(firm, final)]
            fn web_phar(
                vm: &mut Vm,
                #[default(null)] alias: Option<&Str>,
                #[default(null)] index: Option<&[u8]>,
                #[default(null)] file_not_found_script: Option<&Str>,
                #[default([])] mime_types: &Array,
                #[default(null)] rewrite: Option<Callable>,
            ) -> Result<()> {
                let (archive, index) = (map_running(vm, alias)?, index.unwrap_or(b"index.php"));
                web::Site { archive, index, not_found: file_not_found_script, types: mime_types, rewrite }.serve(vm)
            }
        }
    };
}

archive_class!(Phar as "?Phar" {
    const BZ2: i64 = Compression::Bzip2 as i64;
    const GZ: i64 = Compression::Gzip as i64;
    const NONE: i64 = 0;
    const PHAR: i64 = Format::Phar as i64;
    const TAR: i64 = Format::Tar as i64;
    const ZIP: i64 = Format::Zip as i64;
    const COMPRESSED: i64 = 0xf000;
    const PHP: i64 = web::RUN;
    const PHPS: i64 = web::HIGHLIGHT;
    const MD5: i64 = 1;
    const OPENSSL: i64 = 16;
    const OPENSSL_SHA256: i64 = 17;
    const OPENSSL_SHA512: i64 = 18;
    const SHA1: i64 = 2;
    const SHA256: i64 = 3;
    const SHA512: i64 = 4;

    fn __construct(
        vm: &mut Vm,
        this: &Object,
        filename: &Str,
        #[default(DEFAULT_FLAGS, "FilesystemIterator::SKIP_DOTS | FilesystemIterator::UNIX_PATHS")] flags: i64,
        #[default(null)] alias: Option<&Str>,
    ) -> Result<()> {
        open(vm, this, filename, flags, alias, None)
    }
});

archive_class!(PharData as "?PharData" {
    fn __construct(
        vm: &mut Vm,
        this: &Object,
        filename: &Str,
        #[default(DEFAULT_FLAGS, "FilesystemIterator::SKIP_DOTS | FilesystemIterator::UNIX_PATHS")] flags: i64,
        #[default(null)] alias: Option<&Str>,
        #[default(0)] format: i64,
    ) -> Result<()> {
        open(vm, this, filename, flags, alias, Some(format))
    }
});
