//! Running one program once, and reading its figures.

use std::collections::BTreeMap;
use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

/// Lower is better for each.
pub type Figures = BTreeMap<String, f64>;

/// What the program printed, and its figures: the `figure NAME VALUE` lines on its standard error,
/// or else its wall time and peak resident memory.
pub fn run_once(command: &mut Command) -> Result<(Vec<u8>, Figures)> {
    let files = [tempfile::tempfile()?, tempfile::tempfile()?];
    command.stdin(Stdio::null()).stdout(files[0].try_clone()?).stderr(files[1].try_clone()?);
    let start = Instant::now();
    let usage = command.spawn().with_context(|| format!("cannot run {}", command.get_program().display()))?.wait4()?;
    let seconds = start.elapsed().as_secs_f64();

    let mut contents = [Vec::new(), Vec::new()];
    for (mut file, bytes) in files.into_iter().zip(&mut contents) {
        file.rewind()?;
        file.read_to_end(bytes)?;
    }
    let [printed, log] = contents;
    let log = String::from_utf8_lossy(&log);
    ensure!(usage.status.success(), "{}: {}{log}", usage.status, String::from_utf8_lossy(&printed));

    let reported = log.lines().filter_map(|line| line.strip_prefix("figure ")?.split_once(' '));
    let mut figures =
        reported.map(|(name, value)| Ok((name.to_owned(), value.parse()?))).collect::<Result<Figures>>()?;
    if figures.is_empty() {
        figures.extend([("seconds".into(), seconds), ("peak_mb".into(), usage.rusage.maxrss as f64 / 1e6)]);
    }
    Ok((printed, figures))
}
