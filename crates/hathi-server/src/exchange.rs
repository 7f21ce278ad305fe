//! One request and its response.

use std::cell::Cell;
use std::io::{self, BufWriter, Write};
use std::net::{Shutdown, TcpStream};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::rc::Rc;

use hathi_bytecode::Include;
use hathi_ext_core::{PHP_VERSION, Response};
use hathi_vm::prelude::*;
use rustix::net::SendFlags;

use crate::request::Request;
use crate::response::{self, is_named};
use crate::route::Route;
use crate::{Site, log, variables};

#[derive(Default)]
pub struct Exchange {
    pub request: Request,
    /// Taken when the response starts.
    outlet: Option<Outlet>,
}

struct Client {
    socket: TcpStream,
    /// The last bytes are held back, to travel in one packet with the end of the stream.
    is_ending: Cell<bool>,
}

struct Outlet(Rc<Client>);

impl Write for Outlet {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let more = if self.0.is_ending.get() { SendFlags::MORE } else { SendFlags::empty() };
        Ok(rustix::net::send(&self.0.socket, bytes, more | SendFlags::NOSIGNAL)?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn with_charset(header: &Str, charset: &Str) -> Str {
    let lower = header.to_ascii_lowercase();
    let is_text = lower.strip_prefix(b"content-type:").is_some_and(|kind| kind.trim_ascii().starts_with(b"text/"));
    if is_text && !charset.is_empty() && memchr::memmem::find(&lower, b"charset=").is_none() {
        return Str::new(&[&header[..], b"; charset=", charset].concat());
    }
    header.clone()
}

/// Sends the head, and lets the script's output follow it.
fn start_response(vm: &mut Vm) -> Result<()> {
    let Some(outlet) = vm.state::<Exchange>().outlet.take() else { return Ok(()) };
    let [kind, charset] = ["default_mimetype", "default_charset"].map(|name| vm.ini(name).unwrap_or_default());
    let has_failed_silently = vm.lifecycle.exit_status == 255 && !vm.ini_flag("display_errors");
    let Response { status, headers, .. } = vm.state();
    if has_failed_silently && *status == 200 {
        *status = 500;
    }
    if *status != 304 && !kind.is_empty() && !headers.iter().any(|header| is_named(header, "content-type")) {
        headers.push(format!("Content-type: {kind}").into());
    }
    let (status, headers) =
        (*status, headers.iter().map(|header| with_charset(header, &charset).to_vec()).collect::<Vec<_>>());
    let request = &vm.state::<Exchange>().request;
    let mut writer = BufWriter::with_capacity(32 << 10, outlet);
    let _ = writer.write_all(&response::head(request, status, &headers));
    let sink: Box<dyn Write> = if request.method == "HEAD" { Box::new(io::sink()) } else { Box::new(writer) };
    vm.output.redirect(sink);
    Ok(())
}

fn require(vm: &mut Vm, path: &[u8]) -> Result<Value> {
    vm.include(Include::Require, &Str::new(path))
}

fn run_script(vm: &mut Vm, script: &Path) -> Result<()> {
    let _ = script.parent().map(std::env::set_current_dir);
    let [before, after] = ["auto_prepend_file", "auto_append_file"].map(|name| vm.ini(name).unwrap_or_default());
    let files = [&before, script.as_os_str().as_bytes(), &after];
    files.into_iter().filter(|file| !file.is_empty()).try_for_each(|file| require(vm, file).map(drop))
}

/// Runs the router and then the route's script, and says whether either took the request.
fn run_scripts(vm: &mut Vm, site: &Site, route: &Route, client: &Rc<Client>) -> bool {
    let mut is_declined = false;
    let banner = vm.ini_flag("expose_php").then(|| Str::from(format!("X-Powered-By: PHP/{PHP_VERSION}")));
    *vm.state() = Response { status: 200, headers: banner.into_iter().collect(), is_served: true, connection: 0 };
    vm.state::<Exchange>().outlet = Some(Outlet(client.clone()));
    vm.output.on_start = Some(start_response);
    vm.run_step(|vm| {
        hathi_ext_core::start_request(vm)?;
        variables::define(vm, site, route, &client.socket)?;
        hathi_ext_session::start_automatically(vm)?;
        if let Some(router) = &site.router
            && require(vm, router.as_os_str().as_bytes())?.as_bool() != Some(false)
        {
            return Ok(());
        }
        is_declined = route.script().is_none();
        route.script().map_or(Ok(()), |script| run_script(vm, script))
    });
    let is_declined = is_declined && vm.state::<Exchange>().outlet.take().is_some();
    vm.shut_down();
    client.is_ending.set(true);
    let _ = vm.flush_output();
    !is_declined
}

pub fn run(vm: &mut Vm, site: &Site, socket: TcpStream, request: Request) {
    let client = Rc::new(Client { socket, is_ending: Cell::new(false) });
    let socket = &client.socket;
    let path = hathi_ext_strings::rawurldecode(request.path_and_query().0.as_bytes()).unwrap_or_default();
    let (route, peer) = (Route::find(&site.root, &path), site.logs_requests.then(|| socket.peer_addr()));
    vm.state::<Exchange>().request = request;
    let status = if (site.router.is_some() || route.script().is_some()) && run_scripts(vm, site, &route, &client) {
        vm.state::<Response>().status
    } else {
        // A symbolic link may lead out of the root.
        let is_inside = |file: &&Path| file.canonicalize().is_ok_and(|real| real.starts_with(&site.root));
        response::static_file(socket, &vm.state::<Exchange>().request, route.file.as_deref().filter(is_inside))
            .as_u16()
            .into()
    };
    let _ = socket.shutdown(Shutdown::Write);
    let Request { method, target, .. } = &vm.state::<Exchange>().request;
    if let Some(Ok(peer)) = peer {
        log(format_args!("{peer} [{status}]: {method} {target}"));
    }
}
