//! An archive as a site: `Phar::webPhar` answers a web request with one of its entries.

use hathi_vm::hathi_bytecode::{Include, Scope};
use hathi_vm::prelude::*;

use super::failure;
use crate::archive::Shared;
use crate::names::{is_magic, normalized};

const MUNGED: [&str; 4] = ["PHP_SELF", "REQUEST_URI", "SCRIPT_FILENAME", "SCRIPT_NAME"];
/// The values of `Phar::PHP` and `Phar::PHPS`.
pub const RUN: i64 = 0;
pub const HIGHLIGHT: i64 = 1;

/// The keys of `$_SERVER` that are made to speak of the entry.
#[derive(Default)]
struct Munged(Vec<Str>);

pub fn mung_server(vm: &mut Vm, variables: &Array) -> Result<()> {
    let names: Option<Vec<Str>> = variables.values().map(|name| name.deref_value().into_str()).collect();
    let fault = match names {
        _ if variables.is_empty() => "No values",
        _ if variables.len() > MUNGED.len() => "Too many values",
        None => "Non-string value",
        Some(names) => {
            vm.state::<Munged>().0.extend(names);
            return Ok(());
        }
    };
    Err(failure(format!(
        "{fault} passed to Phar::mungServer(), expecting an array of any of these strings: {}",
        MUNGED.join(", ")
    )))
}

pub struct Site<'a> {
    pub archive: Shared,
    pub index: &'a [u8],
    pub not_found: Option<&'a Str>,
    pub types: &'a Array,
    pub rewrite: Option<Callable>,
}

fn header(vm: &mut Vm, line: String) -> Result<()> {
    vm.call_function("header", [line.into()]).map(drop)
}

fn refuse(vm: &mut Vm, status: &str) -> Result<()> {
    header(vm, format!("HTTP/1.1 {status}"))?;
    vm.echo(
        format!(
            "<html>\n <head>\n  <title>{status}</title>\n </head>\n <body>\n  <h1>{status}</h1>\n </body>\n</html>"
        )
        .as_bytes(),
    )
}

impl Site<'_> {
    /// Answers and ends the program. It does nothing outside a web request.
    pub fn serve(&self, vm: &mut Vm) -> Result<()> {
        let server = vm
            .variable(Scope::Global, &Str::intern(b"_SERVER"))
            .and_then(|server| server.unref().into_array())
            .unwrap_or_default();
        if server.contains_key("REQUEST_METHOD") && server.contains_key("SERVER_SOFTWARE") {
            self.answer(vm, server).and(Err(Error::exit(0)))
        } else {
            Ok(())
        }
    }

    fn answer(&self, vm: &mut Vm, mut server: Array) -> Result<()> {
        let text =
            |server: &Array, key: &str| server.get(key).and_then(|value| value.as_str().cloned()).unwrap_or_default();
        let (script, mut path) = (text(&server, "SCRIPT_NAME"), text(&server, "PATH_INFO"));
        if let Some(rewrite) = &self.rewrite {
            path = match vm.call(rewrite, [path.into()])? {
                answer if answer.as_bool() == Some(false) => return refuse(vm, "403 Access Denied"),
                answer => answer
                    .into_str()
                    .ok_or_else(|| failure("phar error: rewrite callback must return a string or false"))?,
            };
        }
        let mut name = normalized(&path);
        if name.is_empty() && self.archive.borrow().has(&normalized(self.index)) {
            header(vm, "HTTP/1.1 301 Moved Permanently".into())?;
            return header(vm, format!("Location: {script}/{}", Shown(&normalized(self.index))));
        }
        let is_file = |name: &[u8]| {
            !is_magic(name) && self.archive.borrow().follow(name).is_some_and(|entry| !entry.is_directory())
        };
        if !is_file(&name) {
            let Some(fallback) = self.not_found.map(|name| normalized(name)).filter(|name| is_file(name)) else {
                return refuse(vm, "404 Not Found");
            };
            name = fallback;
        }
        let (url, extension) =
            (self.archive.borrow().url(&name), name.rsplit(|&byte| byte == b'.').next().unwrap_or_default());
        let kind = self.types.get(extension).map_or_else(
            || match extension {
                b"php" | b"inc" => RUN.into(),
                b"phps" => HIGHLIGHT.into(),
                _ => mime_guess::from_ext(&Shown(extension).to_string())
                    .first_raw()
                    .unwrap_or("application/octet-stream")
                    .into(),
            },
            |kind| kind.deref_value(),
        );
        match kind.view() {
            View::Int(RUN) => {
                for key in vm.state::<Munged>().0.iter().map(Str::to_string).filter(|key| MUNGED.contains(&&**key)) {
                    let old = text(&server, &key);
                    server.set(format!("PHAR_{key}").as_str(), old.clone());
                    server.set(
                        key.as_str(),
                        match &*key {
                            "SCRIPT_FILENAME" => url.clone(),
                            "SCRIPT_NAME" => Str::concat(&[b"/", &name])?,
                            _ => old.strip_prefix(&script[..]).unwrap_or(&old).into(),
                        },
                    );
                }
                vm.set_variable(Scope::Global, &Str::intern(b"_SERVER"), server.into())?;
                vm.include(Include::Require, &url).map(drop)
            }
            View::Int(HIGHLIGHT) => vm.call_function("highlight_file", [url.into()]).map(drop),
            View::Str(kind) => {
                let contents = self.archive.borrow().contents(&name).map_err(failure)?;
                header(vm, format!("Content-type: {kind}"))?;
                vm.echo(&contents)
            }
            _ => Err(failure(
                "Unknown mime type specifier used, only Phar::PHP, Phar::PHPS and a mime type string are allowed",
            )),
        }
    }
}
