//! `hathi heap`.

use std::ffi::OsStr;
use std::path::Path;

use hathi_inspect::remote::Request;
use hathi_inspect::reports::{Diff, Report, Summary, Why};
use hathi_inspect::{Snapshot, Strings, pages};

use super::{Options, Progress, ask, misuse, print, write_page};
use crate::Result;

pub fn run(mut parser: lexopt::Parser) -> Result {
    let name =
        parser.raw_args().ok().and_then(|mut words| words.next_if(|word| !word.as_encoded_bytes().starts_with(b"-")));
    match name.as_deref().and_then(OsStr::to_str) {
        Some("snapshot") => snapshot(&Options::parse(parser, &["pid", "output", "strings", "wait"])?),
        Some("report") => report(&Options::parse(parser, &["output"])?),
        Some(question @ ("summary" | "why" | "diff")) => {
            let text = answer(question, &Options::parse(parser, &["json", "top"])?)?;
            print(text.as_bytes())
        }
        _ => Options::parse(parser, &[]).and(Err(misuse("expected summary, why, diff, report or snapshot"))),
    }
}

fn read(path: &OsStr, progress: &Progress) -> Result<Snapshot> {
    progress.show(&format!("reading {}", path.display()));
    Snapshot::read(Path::new(path)).map_err(|error| format!("{}: {error}", path.display()))
}

fn answer(question: &str, options: &Options) -> Result<String> {
    let progress = &Progress::start();
    let stage = &|stage: &str| progress.show(stage);
    let (text, json) = match (question, &*options.words) {
        ("summary", [path]) => {
            let summary = Summary::of(&read(path, progress)?, options.top, stage);
            (summary.to_string(), serde_json::to_string_pretty(&summary))
        }
        ("why", [class, path]) => {
            let answers = Why::of(&read(path, progress)?, &class.to_string_lossy(), options.top, stage);
            if answers.is_empty() {
                return Err(format!("{} has no cell of the class or type {}", path.display(), class.display()));
            }
            (answers.iter().map(Why::to_string).collect::<Vec<_>>().join("\n"), serde_json::to_string_pretty(&answers))
        }
        ("diff", [before, after]) => {
            let diff = Diff::of(&read(before, progress)?, &read(after, progress)?, options.top, stage);
            (diff.to_string(), serde_json::to_string_pretty(&diff))
        }
        _ => return Err(misuse(format!("wrong number of arguments for `heap {question}`"))),
    };
    if options.is_json { json.map(|json| json + "\n").map_err(|error| error.to_string()) } else { Ok(text) }
}

fn report(options: &Options) -> Result {
    let (before, path) = match &*options.words {
        [path] => (None, Path::new(path)),
        [before, path] => (Some(before), Path::new(path)),
        _ => return Err(misuse("`heap report` takes one snapshot or two")),
    };
    let progress = Progress::start();
    let before = before.map(|before| read(before, &progress)).transpose()?;
    let (snapshot, title) = (read(path.as_os_str(), &progress)?, path.file_name().unwrap_or_default());
    let report = Report::of(&title.to_string_lossy(), before.as_ref(), &snapshot, &|stage| progress.show(stage));
    drop(progress);
    write_page(
        &options.output.clone().unwrap_or_else(|| Path::new(title).with_added_extension("html")),
        &pages::report(&report),
    )
}

fn snapshot(options: &Options) -> Result {
    let pid = options.process()?;
    let unused = || {
        (1..)
            .map(|number| format!("hathi-{pid}-{number}.heapsnapshot").into())
            .find(|path: &std::path::PathBuf| !path.exists())
    };
    let path = options.output.clone().or_else(unused).unwrap_or_default();
    let request = Request::Snapshot(Strings::kept_if(options.keeps_strings));
    hathi_inspect::write_private_file(&path, |file| ask(options, pid, request, file))
        .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    print(format!("Wrote {}\n", path.display()).as_bytes())
}
