//! Listing directories, and the working directory.

use std::cell::RefMut;
use std::collections::VecDeque;
use std::io;
use std::os::unix::ffi::OsStringExt;

use hathi_streams::{Fixed, Mode, Origin, Source, Stream};
use hathi_vm::prelude::*;

use crate::confinement::allows;
use crate::context;
use crate::open::{Open, STREAM, new_resource, redirected};
use crate::system::{as_path, describe, path_argument, warn_about};
use crate::user::{ask, paths};
use crate::wrappers::{self, Handler, STREAM_REPORT_ERRORS};

const SCANDIR_SORT_ASCENDING: i64 = 0;
const SCANDIR_SORT_NONE: i64 = 2;

#[derive(Trace)]
pub struct Listing {
    path: Str,
    #[trace(skip)]
    label: &'static str,
    /// A wrapper written in PHP is asked for one name at a time. Other directories are read at once.
    wrapper: Slot,
    names: VecDeque<Str>,
}

impl Listing {
    fn open(vm: &mut Vm, directory: &[u8], context: Option<&Resource>) -> Result<io::Result<Self>> {
        let redirected = redirected(vm, directory);
        let (directory, mut wrapper, mut label) = (redirected.as_deref().unwrap_or(directory), None, "plainfile");
        let names = match wrappers::locate(vm, directory, STREAM_REPORT_ERRORS)? {
            None => Err(io::Error::other("no suitable wrapper could be found")),
            Some(Handler::User { class, .. }) => {
                let context = context::given_or_default(vm, context)?;
                (wrapper, label) = (paths::open_directory(vm, class, directory, Some(&context))?, "user-space");
                wrapper
                    .as_ref()
                    .map(|_| Vec::new())
                    .ok_or_else(|| io::Error::other(format!("\"{class}::dir_opendir\" call failed")))
            }
            Some(Handler::BuiltIn(built_in)) => {
                label = built_in.label();
                built_in.list(vm, directory)?.map_err(io::Error::other)
            }
            Some(Handler::Files) if !allows(vm, directory)? => Err(rustix::io::Errno::PERM.into()),
            Some(Handler::Files) => as_path(directory).read_dir().and_then(|entries| {
                let names = entries.map(|entry| Ok(entry?.file_name().into_vec().into()));
                [Ok(".".into()), Ok("..".into())].into_iter().chain(names).collect()
            }),
        };
        Ok(names.map(|names| Self { path: directory.into(), label, wrapper: Slot::new(wrapper), names: names.into() }))
    }

    fn into_names(mut self, vm: &mut Vm) -> Result<Vec<Str>> {
        if let Some(wrapper) = self.wrapper.get().into_object() {
            while let Some(name) = paths::read_directory(vm, &wrapper)? {
                self.names.push_back(name);
            }
            ask(vm, &wrapper, "dir_closedir", [])?;
        }
        Ok(self.names.into())
    }
}

/// The handle that the directory functions use when given none.
#[derive(Default)]
struct LastOpened(Option<Resource>);

/// All the names in a directory, which may be a URL.
pub fn names_in(vm: &mut Vm, directory: &[u8]) -> Result<io::Result<Vec<Str>>> {
    match Listing::open(vm, directory, None)? {
        Ok(listing) => listing.into_names(vm).map(Ok),
        Err(error) => Ok(Err(error)),
    }
}

fn open_or_warn(vm: &mut Vm, directory: &[u8], context: Option<&Resource>) -> Result<io::Result<Listing>> {
    context::check(vm, context)?;
    path_argument(1, directory)?;
    let inside = redirected(vm, directory);
    let directory = inside.as_deref().unwrap_or(directory);
    let listing = Listing::open(vm, directory, context)?;
    if let Err(error) = &listing {
        warn_about(vm, directory, format!("Failed to open directory: {}", describe(error)))?;
    }
    Ok(listing)
}

fn wrapper_of(handle: &Resource) -> Result<Option<Object>> {
    Ok(borrow(handle)?.wrapper.get().into_object())
}

fn given_or_last(vm: &mut Vm, handle: Option<&Resource>) -> Result<Resource> {
    if handle.is_none() {
        vm.deprecated("Passing null is deprecated, instead the last opened directory stream should be provided")?;
    }
    handle.or(vm.state::<LastOpened>().0.as_ref()).cloned().ok_or_else(|| Error::type_error("No resource supplied"))
}

fn borrow(handle: &Resource) -> Result<RefMut<'_, Listing>> {
    handle
        .state_mut::<Open>()
        .and_then(|open| RefMut::filter_map(open, |open| open.listing.as_deref_mut()).ok())
        .ok_or_else(|| {
            Error::argument_type(
                1,
                if handle.is_closed() {
                    "must be an open stream resource"
                } else {
                    "must be a valid Directory resource"
                },
            )
        })
}

#[php_function(or_false)]
fn opendir(vm: &mut Vm, directory: &[u8], #[default(null)] context: Option<&Resource>) -> Result<Option<Resource>> {
    let Ok(listing) = open_or_warn(vm, directory, context)? else { return Ok(None) };
    let origin = Origin { wrapper: listing.label, kind: "dir", mode: "r".into(), uri: Vec::new() };
    let stream = Stream::new(Source::Device(Box::new(Fixed(io::Cursor::default()))), Mode::READ, origin);
    let handle = new_resource(vm, STREAM, Open { listing: Some(Box::new(listing)), pins: 1, ..stream.into() });
    Ok(Some(vm.state::<LastOpened>().0.insert(handle).clone()))
}

#[php_function(or_false)]
fn readdir(vm: &mut Vm, #[default(null)] dir_handle: Option<&Resource>) -> Result<Option<Str>> {
    let handle = given_or_last(vm, dir_handle)?;
    wrapper_of(&handle)?
        .map_or_else(|| Ok(borrow(&handle)?.names.pop_front()), |wrapper| paths::read_directory(vm, &wrapper))
}

#[php_function]
pub fn rewinddir(vm: &mut Vm, #[default(null)] dir_handle: Option<&Resource>) -> Result<()> {
    let handle = given_or_last(vm, dir_handle)?;
    if let Some(wrapper) = wrapper_of(&handle)? {
        return ask(vm, &wrapper, "dir_rewinddir", []).map(drop);
    }
    let path = borrow(&handle)?.path.clone();
    let names = names_in(vm, &path)?.unwrap_or_default();
    borrow(&handle)?.names = names.into();
    Ok(())
}

#[php_function]
fn closedir(vm: &mut Vm, #[default(null)] dir_handle: Option<&Resource>) -> Result<()> {
    let handle = given_or_last(vm, dir_handle)?;
    wrapper_of(&handle)?.map(|wrapper| ask(vm, &wrapper, "dir_closedir", [])).transpose()?;
    handle.close();
    vm.state::<LastOpened>().0.take_if(|last| last.id() == handle.id());
    Ok(())
}

#[php_function(or_false)]
fn scandir(
    vm: &mut Vm,
    directory: &[u8],
    #[default(SCANDIR_SORT_ASCENDING)] sorting_order: i64,
    #[default(null)] context: Option<&Resource>,
) -> Result<Option<Array>> {
    if directory.is_empty() {
        return Err(Error::argument(1, "must not be empty"));
    }
    let mut names = match open_or_warn(vm, directory, context)? {
        Ok(listing) => listing.into_names(vm)?,
        Err(error) => {
            return vm
                .warning(format!("(errno {}): {}", error.raw_os_error().unwrap_or(0), describe(&error)))
                .map(|()| None);
        }
    };
    match sorting_order {
        SCANDIR_SORT_NONE => {}
        SCANDIR_SORT_ASCENDING => names.sort_unstable(),
        _ => names.sort_unstable_by(|a, b| b.cmp(a)),
    }
    Ok(Some(names.into_iter().map(Value::from).collect()))
}

struct Directory;

#[php_class(final, stateless, uncloneable, not_serializable, strict_properties)]
#[property("path", readonly, ty = "string")]
#[property("handle", readonly, ty = "mixed")]
impl Directory {
    #[php(skip)]
    fn handle(vm: &Vm, this: &Object) -> Result<Resource> {
        match this.get(1).into_resource() {
            Some(handle) if handle.is_closed() => Err(Error::type_error(format!(
                "{}(): cannot use Directory resource after it has been closed",
                vm.running_name()
            ))),
            handle => handle.ok_or_else(|| Error::error("Internal directory stream has been altered")),
        }
    }

    fn close(vm: &mut Vm, this: &Object) -> Result<()> {
        closedir(vm, Some(&Self::handle(vm, this)?))
    }

    fn rewind(vm: &mut Vm, this: &Object) -> Result<()> {
        rewinddir(vm, Some(&Self::handle(vm, this)?))
    }

    #[php(or_false)]
    fn read(vm: &mut Vm, this: &Object) -> Result<Option<Str>> {
        readdir(vm, Some(&Self::handle(vm, this)?))
    }
}

#[php_function(or_false, returns = "Directory|false")]
fn dir(vm: &mut Vm, directory: &Str, #[default(null)] context: Option<&Resource>) -> Result<Option<Object>> {
    let Some(handle) = opendir(vm, directory, context)? else { return Ok(None) };
    let class = vm.builtin_class("Directory");
    let object = vm.instantiate(class)?;
    object.set(0, directory);
    object.set(1, handle);
    Ok(Some(object))
}

#[php_function(or_false)]
fn getcwd() -> Option<Str> {
    let path = rustix::process::getcwd(Vec::with_capacity(256)).ok()?;
    // The kernel has words of its own for a directory outside the root.
    path.as_bytes().starts_with(b"/").then(|| path.as_bytes().into())
}

#[php_function]
fn chdir(vm: &mut Vm, directory: &[u8]) -> Result<bool> {
    if !allows(vm, directory)? {
        return Ok(false);
    }
    crate::status::forget_tree(vm);
    let Err(error) = std::env::set_current_dir(path_argument(1, directory)?) else { return Ok(true) };
    vm.warning(format!("{} (errno {})", describe(&error), error.raw_os_error().unwrap_or(0))).map(|()| false)
}

php_exports! {
    functions: opendir, readdir, rewinddir, closedir, scandir, dir, getcwd, chdir;
    classes: Directory;
    constants: SCANDIR_SORT_ASCENDING, SCANDIR_SORT_DESCENDING = 1, SCANDIR_SORT_NONE;
}
