//! `SplFileInfo`, whose state all its subclasses share.

use hathi_ext_files::Status;
use std::os::unix::ffi::OsStringExt;

use hathi_vm::prelude::*;

use super::directory::Listing;
use super::object::OpenFile;
use super::{as_path, describe};
use crate::exceptions::runtime;
use crate::structures::debug_info;

#[derive(Default, Trace)]
pub(super) struct FileInfo {
    /// The whole name; `None` until the constructor has run. In a directory iterator, the current entry's.
    pub pathname: Option<Str>,
    /// The part of it that names the directory.
    pub directory: Str,
    #[trace(skip)]
    pub info_class: Option<ClassRef>,
    #[trace(skip)]
    pub listing: Option<Box<Listing>>,
    #[trace(skip)]
    file_class: Option<ClassRef>,
    pub file: Option<Box<OpenFile>>,
}

pub(super) fn not_initialized() -> Error {
    Error::error("Object not initialized")
}

fn pathname(info: &Object) -> Result<Str> {
    info.state::<FileInfo>().pathname.clone().ok_or_else(not_initialized)
}

fn on_path(vm: &mut Vm, info: &Object, function: &str) -> Result<Value> {
    vm.call_function(function, [pathname(info)?.into()])
}

fn status(vm: &mut Vm, info: &Object, method: &str, field: &str) -> Result<Option<i64>> {
    let name = pathname(info)?;
    let status = Status::quietly(vm, &name)?
        .ok_or_else(|| runtime(format!("SplFileInfo::{method}(): stat failed for {name}")))?;
    Ok(Some(status.field(field)))
}

/// The class that an argument names, which must be `base` or extend it.
fn derived_class(vm: &mut Vm, name: &Str, base: &'static str, alternative: &str) -> Result<ClassRef> {
    let base = vm.builtin_class(base);
    let refusal =
        || Error::argument_type(1, format!("must be a class name derived from {base}{alternative}, {name} given"));
    vm.load_class(name)?.filter(|class| class.is_a(base)).ok_or_else(refusal)
}

/// An object for `name`, of the class that is named or else that `source` has been told to use.
pub fn new_info(vm: &mut Vm, source: &Object, name: Str, class: Option<&Str>) -> Result<Object> {
    let preferred = source.state::<FileInfo>().info_class;
    let class = match class {
        Some(class) => derived_class(vm, class, "SplFileInfo", " or null")?,
        None => preferred.unwrap_or_else(|| vm.builtin_class("SplFileInfo")),
    };
    let info = vm.construct(class, [name.into()])?;
    info.state_mut::<FileInfo>().info_class = preferred;
    Ok(info)
}

pub(super) struct SplFileInfo;

#[php_class(state = FileInfo, implements = "Stringable", not_serializable, tentative)]
impl SplFileInfo {
    pub(super) fn __construct(this: &Object, filename: &Str) -> Result<()> {
        if filename.contains(&0) {
            return Err(Error::argument(1, "must not contain any null bytes"));
        }
        let length = filename.iter().rposition(|&byte| byte != b'/').map_or(filename.len().min(1), |last| last + 1);
        let mut info = this.state_mut::<FileInfo>();
        info.directory = filename.slice(0..filename[..length].iter().rposition(|&byte| byte == b'/').unwrap_or(0));
        info.pathname = Some(filename.slice(0..length));
        Ok(())
    }

    pub(super) fn get_path(this: &Object) -> Str {
        this.state::<FileInfo>().directory.clone()
    }

    pub(super) fn get_filename(this: &Object) -> Result<Str> {
        let (name, directory) = (pathname(this)?, Self::get_path(this).len());
        Ok(if directory > 0 && directory < name.len() { name.slice(directory + 1..name.len()) } else { name })
    }

    #[php(pure)]
    fn get_extension(this: &Object) -> Result<Str> {
        let name = Self::get_basename(this, &Str::empty())?;
        Ok(name.slice(name.iter().rposition(|&byte| byte == b'.').map_or(name.len(), |dot| dot + 1)..name.len()))
    }

    #[php(pure)]
    fn get_basename(this: &Object, #[default("")] suffix: &Str) -> Result<Str> {
        Ok(hathi_ext_files::basename(&Self::get_filename(this)?, suffix))
    }

    pub(super) fn get_pathname(this: &Object) -> Str {
        pathname(this).unwrap_or_default()
    }

    #[php(or_false)]
    fn get_perms(vm: &mut Vm, this: &Object) -> Result<Option<i64>> {
        status(vm, this, "getPerms", "mode")
    }

    #[php(or_false)]
    fn get_inode(vm: &mut Vm, this: &Object) -> Result<Option<i64>> {
        status(vm, this, "getInode", "ino")
    }

    #[php(or_false)]
    fn get_size(vm: &mut Vm, this: &Object) -> Result<Option<i64>> {
        status(vm, this, "getSize", "size")
    }

    #[php(or_false)]
    fn get_owner(vm: &mut Vm, this: &Object) -> Result<Option<i64>> {
        status(vm, this, "getOwner", "uid")
    }

    #[php(or_false)]
    fn get_group(vm: &mut Vm, this: &Object) -> Result<Option<i64>> {
        status(vm, this, "getGroup", "gid")
    }

    #[php(or_false)]
    fn get_a_time(vm: &mut Vm, this: &Object) -> Result<Option<i64>> {
        status(vm, this, "getATime", "atime")
    }

    #[php(or_false)]
    fn get_m_time(vm: &mut Vm, this: &Object) -> Result<Option<i64>> {
        status(vm, this, "getMTime", "mtime")
    }

    #[php(or_false)]
    fn get_c_time(vm: &mut Vm, this: &Object) -> Result<Option<i64>> {
        status(vm, this, "getCTime", "ctime")
    }

    #[php(returns = "string|false")]
    fn get_type(vm: &mut Vm, this: &Object) -> Result<Value> {
        let name = pathname(this)?;
        as_path(&name)
            .symlink_metadata()
            .map_err(|_| runtime(format!("SplFileInfo::getType(): Lstat failed for {name}")))?;
        on_path(vm, this, "filetype")
    }

    #[php(returns = "bool")]
    fn is_writable(vm: &mut Vm, this: &Object) -> Result<Value> {
        on_path(vm, this, "is_writable")
    }

    #[php(returns = "bool")]
    fn is_readable(vm: &mut Vm, this: &Object) -> Result<Value> {
        on_path(vm, this, "is_readable")
    }

    #[php(returns = "bool")]
    fn is_executable(vm: &mut Vm, this: &Object) -> Result<Value> {
        on_path(vm, this, "is_executable")
    }

    fn is_file(vm: &mut Vm, this: &Object) -> Result<bool> {
        Ok(Status::quietly(vm, &pathname(this)?)?.is_some_and(|status| status.is_file()))
    }

    pub(super) fn is_dir(vm: &mut Vm, this: &Object) -> Result<bool> {
        Ok(Status::quietly(vm, &pathname(this)?)?.is_some_and(|status| status.is_directory()))
    }

    pub(super) fn is_link(this: &Object) -> Result<bool> {
        Ok(as_path(&pathname(this)?).is_symlink())
    }

    #[php(returns = "string|false")]
    fn get_link_target(this: &Object) -> Result<Vec<u8>> {
        let name = pathname(this)?;
        let target = as_path(&name)
            .read_link()
            .map_err(|error| runtime(format!("Unable to read link {name}, error: {}", describe(&error))))?;
        Ok(target.into_os_string().into_vec())
    }

    #[php(returns = "string|false")]
    fn get_real_path(vm: &mut Vm, this: &Object) -> Result<Value> {
        on_path(vm, this, "realpath")
    }

    #[php(returns = "SplFileInfo")]
    fn get_file_info(vm: &mut Vm, this: &Object, #[default(null)] class: Option<&Str>) -> Result<Object> {
        new_info(vm, this, pathname(this)?, class)
    }

    #[php(returns = "?SplFileInfo")]
    fn get_path_info(vm: &mut Vm, this: &Object, #[default(null)] class: Option<&Str>) -> Result<Option<Object>> {
        let parent = vm
            .call_function("dirname", [Self::get_pathname(this).into()])?
            .into_str()
            .filter(|parent| !parent.is_empty());
        parent.map(|parent| new_info(vm, this, parent, class)).transpose()
    }

    #[php(returns = "SplFileObject")]
    fn open_file(
        vm: &mut Vm,
        this: &Object,
        #[default("r")] mode: &Str,
        #[default(false)] use_include_path: bool,
        #[default(null)] context: Option<&Resource>,
    ) -> Result<Object> {
        let class = this.state::<FileInfo>().file_class.unwrap_or_else(|| vm.builtin_class("SplFileObject"));
        vm.construct(
            class,
            [pathname(this)?.into(), mode.clone().into(), use_include_path.into(), context.cloned().into()],
        )
    }

    fn set_file_class(
        vm: &mut Vm,
        this: &Object,
        #[default("SplFileObject", "SplFileObject::class")] class: &Str,
    ) -> Result<()> {
        let class = derived_class(vm, class, "SplFileObject", "")?;
        this.state_mut::<FileInfo>().file_class = Some(class);
        Ok(())
    }

    fn set_info_class(
        vm: &mut Vm,
        this: &Object,
        #[default("SplFileInfo", "SplFileInfo::class")] class: &Str,
    ) -> Result<()> {
        let class = derived_class(vm, class, "SplFileInfo", "")?;
        this.state_mut::<FileInfo>().info_class = Some(class);
        Ok(())
    }

    #[php(name = "__toString", firm)]
    fn to_string(this: &Object) -> Str {
        Self::get_pathname(this)
    }

    #[php(name = "__debugInfo")]
    fn debug_info(vm: &mut Vm, this: &Object) -> Result<Array> {
        let names = [("pathName", Self::get_pathname(this).into()), ("fileName", Self::get_filename(this).ok().into())];
        let mut info = debug_info(vm, this, "SplFileInfo", names)?;
        if let Some(file) = &this.state::<FileInfo>().file {
            for (name, value) in [("openMode", &file.mode), ("delimiter", &file.csv[0]), ("enclosure", &file.csv[1])] {
                info.set(format!("\0SplFileObject\0{name}").as_str(), value.clone());
            }
        }
        Ok(info)
    }

    #[php(hook)]
    fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
        let original = original.state::<FileInfo>();
        let (pathname, directory, listing) =
            (original.pathname.clone(), original.directory.clone(), original.listing.clone());
        *copy.state_mut::<FileInfo>() = FileInfo { pathname, directory, listing, file: None, ..*original };
        Ok(())
    }
}

php_exports! {
    classes: SplFileInfo;
}
