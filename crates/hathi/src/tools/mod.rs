//! The subcommands that look at memory: `heap`, `stacks` and `explain`.

mod explain;
mod heap;
mod options;
mod progress;

use std::io::{self, Write};
use std::path::Path;

use hathi_inspect::remote::{self, Request};

use self::options::Options;
use self::progress::Progress;
use crate::Result;

const USAGE: &str = include_str!("help.txt").trim_ascii_end();

/// Runs the subcommand that the first argument names, if it names one and no script has that name.
pub fn run() -> Option<Result> {
    let mut parser = lexopt::Parser::from_env();
    let name = parser.raw_args().ok()?.next()?;
    let tool = match name.to_str()? {
        "heap" => heap::run,
        "stacks" => stacks,
        "explain" => explain::run,
        _ => return None,
    };
    (!Path::new(&name).is_file()).then(|| tool(parser).map_err(|message| format!("hathi: {message}")))
}

fn misuse(problem: impl std::fmt::Display) -> String {
    format!("{problem}\n\n{USAGE}")
}

/// A reader that has had enough is no error.
fn print(text: &[u8]) -> Result {
    match io::stdout().write_all(text).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.to_string()),
        _ => Ok(()),
    }
}

fn write_page(path: &Path, page: &str) -> Result {
    hathi_inspect::write_private_file(path, |file| file.write_all(page.as_bytes()))
        .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    print(format!("Wrote {}\n", path.display()).as_bytes())
}

fn ask(options: &Options, pid: i32, request: Request, out: &mut dyn Write) -> io::Result<()> {
    let progress = Progress::start();
    progress.show(&format!("waiting for process {pid}"));
    remote::ask(pid, request, options.wait, out).map_err(|error| io::Error::other(format!("process {pid}: {error}")))
}

fn stacks(parser: lexopt::Parser) -> Result {
    let options = Options::parse(parser, &["pid", "wait"])?;
    let (pid, mut traces) = (options.process()?, Vec::new());
    ask(&options, pid, Request::Stacks, &mut traces).map_err(|error| error.to_string())?;
    print(&traces)
}
