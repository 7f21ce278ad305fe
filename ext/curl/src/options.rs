//! `curl_setopt`.

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;

use curl_sys as sys;
use hathi_vm::prelude::*;

use crate::callbacks::{BEFORE_REQUEST_FUNCTION, PROGRESS_FUNCTION};
use crate::easy::Easy;
use crate::files;
use crate::handle::{Channel, CurlHandle, Settings, easy_of};
use crate::library::{Kind, List, c_string, kind_of};
use crate::share::CurlShareHandle;

/// Options that are PHP's own.
const RETURN_TRANSFER: u32 = 19913;
const BINARY_TRANSFER: u32 = 19914;
const SAFE_UPLOAD: u32 = u32::MAX;
pub(crate) const HEADER_OUT: u32 = 2;

const PROTOCOL_NAMES: u32 = 10318;
const PROTOCOL_OPTIONS: [u32; 4] = [sys::CURLOPT_PROTOCOLS, sys::CURLOPT_REDIR_PROTOCOLS, PROTOCOL_NAMES, 10319];
/// The options that name a file which libcurl reads or writes: cookies, a certificate, `.netrc`, and two caches.
const PATH_OPTIONS: [u32; 6] =
    [sys::CURLOPT_COOKIEFILE, sys::CURLOPT_COOKIEJAR, sys::CURLOPT_SSLCERT, sys::CURLOPT_NETRC_FILE, 10287, 10300];

fn is_confined(vm: &Vm) -> bool {
    vm.ini("open_basedir").is_some_and(|allowed| !allowed.is_empty())
}

pub(crate) fn set_defaults(vm: &mut Vm, easy: &Easy) -> Result<()> {
    thread_local! {
        static SYSTEM: openssl_probe::ProbeResult = openssl_probe::probe();
    }
    let configured =
        ["openssl.cafile", "curl.cainfo"].into_iter().filter_map(|name| vm.ini(name)).find(|path| !path.is_empty());
    let [file, directory] = SYSTEM.with(|found| {
        [&found.cert_file, &found.cert_dir].map(|path| path.as_ref().map(|path| Str::new(path.as_os_str().as_bytes())))
    });
    for (option, path) in [(sys::CURLOPT_CAINFO, configured.or(file)), (sys::CURLOPT_CAPATH, directory)] {
        easy.set_text(option.into(), path.map(|path| c_string(vm, &path)).transpose()?.as_deref());
    }
    easy.set_number(sys::CURLOPT_MAXREDIRS.into(), 20);
    easy.set_number(sys::CURLOPT_DNS_CACHE_TIMEOUT.into(), 120);
    if is_confined(vm) {
        easy.set_text(PROTOCOL_NAMES.into(), Some(c"ftp,ftps,http,https"));
    }
    Ok(())
}

fn change(handle: &Object, change: impl FnOnce(&mut Settings)) -> Result<bool> {
    change(&mut handle.state_mut::<CurlHandle>().settings);
    Ok(true)
}

type Pick = fn(&mut Settings) -> &mut Channel;

fn set_callback(vm: &mut Vm, handle: &Object, pick: Pick, name: &str, value: &Value, position: usize) -> Result<bool> {
    let refusal = |cause| {
        Error::argument_type(position, format!("must be a valid callback for option CURLOPT_{name}FUNCTION, {cause}"))
    };
    let callback = if value.is_null() { None } else { Some(vm.callable(value)?.map_err(refusal)?) };
    change(handle, |settings| {
        let channel = pick(settings);
        (channel.prefers_callback, channel.callback) = (true, callback.map(Into::into).unwrap_or_default());
    })
}

fn set_stream(vm: &Vm, handle: &Object, option: u32, pick: Pick, value: &Value) -> Result<bool> {
    if !value.is_null() {
        let stream = value.as_resource().and_then(|stream| hathi_ext_files::borrow(stream).ok());
        let what = if value.as_resource().is_some() { "resource" } else { "argument" };
        let stream = stream.ok_or_else(|| {
            Error::type_error(format!("{}(): supplied {what} is not a valid File-Handle resource", vm.running_name()))
        })?;
        if option != sys::CURLOPT_READDATA && !stream.mode().writes() {
            return Err(Error::value_error(format!(
                "{}(): The provided file handle must be writable",
                vm.running_name()
            )));
        }
    }
    change(handle, |settings| {
        settings.returns_content &= option != sys::CURLOPT_WRITEDATA;
        pick(settings).stream.set(value.clone());
        pick(settings).prefers_callback &= [sys::CURLOPT_READDATA, sys::CURLOPT_STDERR].contains(&option);
    })
}

fn strings(vm: &mut Vm, value: &Value, position: usize) -> Result<Vec<CString>> {
    let items = value.as_array().ok_or_else(|| Error::argument_type(position, "must be an array for this option"))?;
    items.values().map(|item| vm.to_str(&item.deref_value()).and_then(|item| c_string(vm, &item))).collect()
}

/// An option that goes straight to libcurl. `position` is that of the value.
fn set_plain(vm: &mut Vm, easy: &Easy, option: u32, value: &Value, position: usize) -> Result<bool> {
    let id = option.into();
    Ok(match kind_of(id) {
        _ if PROTOCOL_OPTIONS.contains(&option) && is_confined(vm) && files::allows_file_protocol(vm, value)? => {
            return vm.warning("The FILE protocol cannot be activated when an open_basedir is set").map(|()| false);
        }
        Some(Kind::Number) if option == sys::CURLOPT_SSL_VERIFYHOST && vm.to_int(value)? == 1 => {
            vm.notice("CURLOPT_SSL_VERIFYHOST no longer accepts the value 1, value 2 will be used instead")?;
            easy.set_number(id, 2)
        }
        Some(Kind::Number) => easy.set_number(id, vm.to_int(value)?),
        Some(Kind::Text) if value.is_null() => easy.set_text(id, None),
        Some(Kind::Text) => {
            let text = vm.to_str(value)?;
            let is_allowed = text.is_empty() || !PATH_OPTIONS.contains(&option) || hathi_ext_files::allows(vm, &text)?;
            is_allowed && easy.set_text(id, Some(&c_string(vm, &text)?))
        }
        Some(Kind::List) => easy.set_list(id, List::new(&strings(vm, value, position)?)),
        Some(Kind::Blob) => easy.set_blob(id, &vm.to_str(value)?),
        None => return Err(invalid(position)),
    })
}

fn invalid(position: usize) -> Error {
    Error::argument(
        2,
        if position == 2 { "must contain only valid cURL options" } else { "is not a valid cURL option" },
    )
}

pub(crate) fn set(vm: &mut Vm, handle: &Object, option: i64, value: &Value, position: usize) -> Result<bool> {
    let (easy, option) = (easy_of(handle)?, i32::try_from(option).map_err(|_| invalid(position))? as u32);
    match option {
        sys::CURLOPT_WRITEFUNCTION => {
            change(handle, |settings| settings.returns_content &= value.is_null())?;
            set_callback(vm, handle, |settings| &mut settings.body, "WRITE", value, position)
        }
        sys::CURLOPT_HEADERFUNCTION => {
            set_callback(vm, handle, |settings| &mut settings.header, "HEADER", value, position)
        }
        sys::CURLOPT_READFUNCTION => set_callback(vm, handle, |settings| &mut settings.upload, "READ", value, position),
        sys::CURLOPT_DEBUGFUNCTION => {
            set_callback(vm, handle, |settings| &mut settings.debug, "DEBUG", value, position)
        }
        sys::CURLOPT_PROGRESSFUNCTION => {
            set_callback(vm, handle, |settings| &mut settings.progress, "PROGRESS", value, position)
        }
        PROGRESS_FUNCTION => set_callback(vm, handle, |settings| &mut settings.progress, "XFERINFO", value, position),
        BEFORE_REQUEST_FUNCTION => {
            set_callback(vm, handle, |settings| &mut settings.before_request, "PREREQ", value, position)
        }
        sys::CURLOPT_WRITEDATA => set_stream(vm, handle, option, |settings| &mut settings.body, value),
        sys::CURLOPT_HEADERDATA => set_stream(vm, handle, option, |settings| &mut settings.header, value),
        sys::CURLOPT_READDATA => set_stream(vm, handle, option, |settings| &mut settings.upload, value),
        sys::CURLOPT_STDERR => set_stream(vm, handle, option, |settings| &mut settings.debug, value),
        sys::CURLOPT_PRIVATE => change(handle, |settings| settings.private = Array::from_iter([value.clone()])),
        RETURN_TRANSFER => {
            let returns = vm.to_int(value)? != 0;
            change(handle, |settings| (settings.returns_content, settings.body) = (returns, Channel::default()))
        }
        BINARY_TRANSFER => Ok(true),
        SAFE_UPLOAD if hathi_ops::to_bool(value) => Ok(true),
        SAFE_UPLOAD => {
            Err(Error::value_error(format!("{}(): Disabling safe uploads is no longer supported", vm.running_name())))
        }
        HEADER_OUT => {
            let keeps = vm.to_int(value)? == 1;
            change(handle, |settings| settings.keeps_sent_header = keeps)?;
            Ok(easy.set_number(sys::CURLOPT_VERBOSE.into(), keeps.into()))
        }
        sys::CURLOPT_POSTFIELDS => match value.view() {
            View::Array(fields) if fields.is_empty() => Ok(easy.set_body(Str::empty())),
            View::Array(_) | View::Object(_) => Ok(files::form(vm, value)?.is_some_and(|parts| easy.set_form(&parts))),
            _ => Ok(easy.set_body(vm.to_str(value)?)),
        },
        sys::CURLOPT_SHARE => Ok(CurlShareHandle::share_of(value).is_some_and(|share| easy.set_share(share))),
        _ => {
            change(handle, |settings| settings.has_cookie_jar |= option == sys::CURLOPT_COOKIEJAR)?;
            set_plain(vm, &easy, option, value, position)
        }
    }
}

#[php_function]
fn curl_setopt(vm: &mut Vm, #[ty("CurlHandle")] handle: &Object, option: i64, value: &Value) -> Result<bool> {
    set(vm, handle, option, value, 3)
}

#[php_function]
fn curl_setopt_array(vm: &mut Vm, #[ty("CurlHandle")] handle: &Object, options: &Array) -> Result<bool> {
    for (option, value) in options.iter() {
        let option = option.as_int().ok_or_else(|| Error::argument(2, "contains an invalid cURL option"))?;
        if !set(vm, handle, option, &value.deref_value(), 2)? {
            return Ok(false);
        }
    }
    Ok(true)
}

php_exports! {
    functions: curl_setopt, curl_setopt_array;
    settings: #[system] "curl.cainfo" = "";
}
