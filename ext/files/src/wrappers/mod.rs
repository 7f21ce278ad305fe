//! Which code stands behind a URL's scheme: the file system, a built-in wrapper, or a class of the program.

pub mod data;
pub mod ftp;
pub mod glob;
pub mod http;
pub mod php;

use hathi_vm::Table;
use hathi_vm::prelude::*;

use crate::confinement::allows;
use crate::open::Opened;
use crate::status::Status;
use crate::user;

pub const STREAM_USE_PATH: i64 = 1;
pub const STREAM_REPORT_ERRORS: i64 = 8;
pub const STREAM_IS_URL: i64 = 1;
pub const FOR_INCLUDE: i64 = 128;

/// A request for a stream.
#[derive(Clone, Copy)]
pub struct Opening<'a> {
    pub url: &'a [u8],
    pub mode: &'a [u8],
    /// `STREAM_*` flags.
    pub options: i64,
    pub context: Option<&'a Resource>,
}

/// What can be done to a path.
pub enum Change<'a> {
    Unlink,
    Rename(&'a [u8]),
    MakeDirectory {
        permissions: i64,
        recursive: bool,
    },
    RemoveDirectory,
    /// A `STREAM_META_*` option, with its value.
    Metadata(i64, Value),
}

/// A built-in wrapper.
pub trait Wrapper: Sync {
    /// Its `wrapper_type`.
    fn label(&self) -> &'static str;

    /// Whether `allow_url_fopen` and `allow_url_include` apply.
    fn is_remote(&self) -> bool {
        false
    }

    fn open(&self, vm: &mut Vm, opening: Opening) -> Result<Opened>;

    fn status(&self, _vm: &mut Vm, _url: &[u8]) -> Result<Option<Status>> {
        Ok(None)
    }

    /// The names in a directory, or why there are none.
    fn list(&self, _vm: &mut Vm, _url: &[u8]) -> Result<Result<Vec<Str>, String>> {
        Ok(Err("not implemented".into()))
    }

    /// Says whether the change was made; `None` if the wrapper does not make such changes.
    fn change(&self, _vm: &mut Vm, _url: &[u8], _change: &Change) -> Result<Option<bool>> {
        Ok(None)
    }
}

/// Starts encrypting a connected socket as a `STREAM_CRYPTO_METHOD_*` says, and tells whether that worked.
pub type Encrypt = fn(&mut Vm, &Resource, i64) -> Result<bool>;

/// What extensions above this one add to streams.
#[derive(Clone, Copy, Default)]
pub struct Additions {
    pub wrappers: &'static [(&'static str, &'static dyn Wrapper)],
    pub encrypt: Option<Encrypt>,
}

#[derive(Clone, Copy)]
pub enum Handler {
    Files,
    BuiltIn(&'static dyn Wrapper),
    User { class: ClassRef, is_remote: bool },
}

impl Handler {
    pub fn is_remote(self) -> bool {
        match self {
            Self::Files => false,
            Self::BuiltIn(wrapper) => wrapper.is_remote(),
            Self::User { is_remote, .. } => is_remote,
        }
    }
}

#[derive(Default)]
pub struct Registry {
    pub additions: Additions,
    /// The schemes that differ from the start; `None` is one that was unregistered.
    changed: Table<Option<Handler>>,
    /// A local wrapper is opening a script, so the streams that it opens count as included too.
    pub is_including: bool,
}

impl Registry {
    fn built_in(&self) -> impl Iterator<Item = (&'static str, Handler)> + use<> {
        let secure = self.additions.encrypt.map(|_| ("https", Handler::BuiltIn(&http::Http)));
        let own = [
            ("compress.zlib", Handler::BuiltIn(&crate::gzip::Gzip)),
            ("php", Handler::BuiltIn(&php::Php)),
            ("file", Handler::Files),
            ("glob", Handler::BuiltIn(&glob::Glob)),
            ("data", Handler::BuiltIn(&data::Data)),
            ("http", Handler::BuiltIn(&http::Http)),
            ("ftp", Handler::BuiltIn(&ftp::Ftp)),
        ];
        let added = self.additions.wrappers.iter().map(|&(scheme, wrapper)| (scheme, Handler::BuiltIn(wrapper)));
        secure.into_iter().chain(own).chain(added)
    }

    fn original(&self, scheme: &[u8]) -> Option<Handler> {
        self.built_in().find(|(name, _)| name.as_bytes() == scheme).map(|found| found.1)
    }

    fn get(&self, scheme: &[u8]) -> Option<Handler> {
        self.changed.get(scheme).copied().unwrap_or_else(|| self.original(scheme))
    }
}

/// Gives a new VM the wrappers and the encryption of other extensions.
pub fn install(vm: &mut Vm, additions: Additions) {
    vm.state::<Registry>().additions = additions;
    vm.keep_state::<Registry>(|registry| *registry = Registry { additions: registry.additions, ..Registry::default() });
}

/// The `http` of `http://host`.
pub fn scheme(name: &[u8]) -> Option<&[u8]> {
    let (scheme, rest) = name.split_at(name.iter().take_while(|&&byte| is_in_scheme(byte)).count());
    (scheme.len() > 1 && (rest.starts_with(b"://") || name.starts_with(b"data:"))).then_some(scheme)
}

fn is_in_scheme(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+-.".contains(&byte)
}

/// The handler of a path or URL, if its scheme has one.
pub fn registered(vm: &mut Vm, url: &[u8]) -> Option<Handler> {
    let registry = vm.state::<Registry>();
    match scheme(url) {
        None if registry.changed.is_empty() => Some(Handler::Files),
        None => registry.get(b"file"),
        Some(scheme) => registry.get(scheme).or_else(|| registry.get(&scheme.to_ascii_lowercase())),
    }
}

/// The handler of a path or URL, unless the settings forbid it. A URL of an unknown scheme is a file's name.
pub fn locate(vm: &mut Vm, url: &[u8], options: i64) -> Result<Option<Handler>> {
    let mut handler = registered(vm, url);
    let name = Shown(scheme(url).unwrap_or_default());
    if handler.is_none() && !name.0.is_empty() {
        vm.warning(format!(
            "Unable to find the wrapper \"{name}\" - did you forget to enable it when you configured PHP?"
        ))?;
        handler = registered(vm, b"");
    }
    let is_included = |vm: &mut Vm| options & FOR_INCLUDE != 0 || vm.state::<Registry>().is_including;
    let disabled = |setting| format!("{name}:// wrapper is disabled in the server configuration by {setting}=0");
    let complaint = match handler {
        None => "file:// wrapper is disabled in the server configuration".into(),
        Some(Handler::Files) if name.0.eq_ignore_ascii_case(b"file") && is_elsewhere(url) => {
            format!("Remote host file access not supported, {}", Shown(url))
        }
        Some(found) if found.is_remote() && !vm.ini_flag("allow_url_fopen") => disabled("allow_url_fopen"),
        Some(found) if found.is_remote() && is_included(vm) && !vm.ini_flag("allow_url_include") => {
            disabled("allow_url_include")
        }
        found => return Ok(found),
    };
    if options & STREAM_REPORT_ERRORS != 0 {
        vm.warning(complaint)?;
    }
    Ok(None)
}

/// Whether a `file://` URL names another host.
fn is_elsewhere(url: &[u8]) -> bool {
    crate::system::as_path(url).is_relative() && url.len() > "file://".len()
}

/// Has the wrapper of `url` make a change, and says whether it did; `None` leaves it to the file system.
pub fn delegate(vm: &mut Vm, url: &[u8], context: Option<&Resource>, change: Change) -> Result<Option<bool>> {
    crate::status::forget_tree(vm);
    let handler = locate(vm, url, 0)?;
    if let Change::Rename(target) = change
        && !matches!(handler, Some(Handler::BuiltIn(wrapper)) if wrapper.label() != "phar")
        && scheme(url).unwrap_or(b"file") != scheme(target).unwrap_or(b"file")
        && registered(vm, target).is_some()
    {
        return vm.warning("Cannot rename a file across wrapper types").map(|()| Some(false));
    }
    let label = match handler {
        Some(Handler::Files) => {
            let target = if let Change::Rename(target) = change { target } else { url };
            return Ok((!allows(vm, url)? || !allows(vm, target)?).then_some(false));
        }
        Some(Handler::User { class, .. }) => return user::paths::change(vm, class, url, context, change).map(Some),
        Some(Handler::BuiltIn(wrapper)) => match wrapper.change(vm, url, &change)? {
            None => wrapper.label(),
            done => return Ok(done),
        },
        None => return vm.warning("Unable to locate stream wrapper").map(|()| Some(false)),
    };
    match change {
        Change::Unlink => vm.warning(format!("{label} does not allow unlinking"))?,
        Change::Rename(_) => vm.warning(format!("{label} wrapper does not support renaming"))?,
        Change::Metadata(..) => {
            let function = vm.running_name();
            vm.warning(format!("Cannot call {function}() for a non-standard stream"))?;
        }
        Change::MakeDirectory { .. } | Change::RemoveDirectory => {}
    }
    Ok(Some(false))
}

#[php_function]
fn stream_wrapper_register(vm: &mut Vm, protocol: &Str, class: &Str, #[default(0)] flags: i64) -> Result<bool> {
    let class = vm
        .load_class(class)?
        .ok_or_else(|| Error::argument_type(2, format!("must be a valid class name, {class} given")))?;
    let registry = vm.state::<Registry>();
    let complaint = if registry.get(protocol).is_some() {
        format!("Protocol {protocol}:// is already defined.")
    } else if protocol.iter().copied().all(is_in_scheme) {
        registry.changed.insert(protocol.clone(), Some(Handler::User { class, is_remote: flags & STREAM_IS_URL != 0 }));
        return Ok(true);
    } else {
        format!("Invalid protocol scheme specified. Unable to register wrapper class {class} to {protocol}://")
    };
    vm.warning(complaint).map(|()| false)
}

#[php_function]
fn stream_wrapper_unregister(vm: &mut Vm, protocol: &Str) -> Result<bool> {
    let registry = vm.state::<Registry>();
    if registry.get(protocol).is_none() {
        return vm.warning(format!("Unable to unregister {protocol}://")).map(|()| false);
    }
    registry.changed.insert(protocol.clone(), None);
    Ok(true)
}

#[php_function]
fn stream_wrapper_restore(vm: &mut Vm, protocol: &Str) -> Result<bool> {
    let registry = vm.state::<Registry>();
    if registry.original(protocol).is_none() {
        return vm.warning(format!("{protocol}:// never existed, nothing to restore")).map(|()| false);
    }
    if registry.changed.remove(protocol).is_none() {
        vm.notice(format!("{protocol}:// was never changed, nothing to restore"))?;
    }
    Ok(true)
}

#[php_function]
fn stream_get_wrappers(vm: &mut Vm) -> Array {
    let registry = vm.state::<Registry>();
    let kept = registry.built_in().map(|found| found.0).filter(|name| registry.changed.get(name.as_bytes()).is_none());
    let added = registry.changed.iter().filter(|(_, handler)| handler.is_some()).map(|(name, _)| name.into());
    kept.map(Value::from).chain(added).collect()
}

#[php_function]
fn stream_is_local(vm: &mut Vm, #[ty("")] stream: &Value) -> Result<bool> {
    let url = match stream.as_resource() {
        Some(stream) => Str::new(&crate::handle::borrow(stream)?.origin.uri),
        None => vm.to_str(stream)?,
    };
    Ok(!registered(vm, &url).map_or(matches!(scheme(&url), Some(b"https" | b"ftp" | b"ftps")), Handler::is_remote))
}

php_exports! {
    functions: stream_wrapper_register, stream_register_wrapper = stream_wrapper_register, stream_wrapper_unregister,
        stream_wrapper_restore, stream_get_wrappers, stream_is_local;
    constants: STREAM_USE_PATH, STREAM_IGNORE_URL = 2, STREAM_REPORT_ERRORS, STREAM_MUST_SEEK = 16, STREAM_IS_URL,
        STREAM_MKDIR_RECURSIVE = 1;
    settings: #[system] "allow_url_fopen" = "1", #[system] #[deprecated] "allow_url_include" = "0";
}
