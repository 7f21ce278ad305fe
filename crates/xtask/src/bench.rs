//! `cargo xtask bench`: Hathi beside each of PHP's modes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use lexopt::prelude::*;

use crate::executable::build;
use crate::measure::{Figures, run_once};
use crate::programs::programs;

const GROUPS: [&str; 8] = ["kernels", "apps", "libraries", "unseen", "memory", "fibers", "gc", "breadth"];
const OPCACHE: &[&str] = &["-d", "opcache.enable_cli=1", "-d", "opcache.file_update_protection=0"];
const JIT: &[&str] = &["-d", "opcache.jit=tracing", "-d", "opcache.jit_buffer_size=128M"];

struct Runtime<'a> {
    name: &'static str,
    executable: &'a Path,
    flags: Vec<&'static str>,
}

pub fn run(arguments: &mut lexopt::Parser) -> Result<()> {
    let (mut php, mut hathi, mut runs, mut chosen) = (PathBuf::from("php"), None, 3, Vec::new());
    let (mut scale, mut compiles) = (None::<u64>, true);
    while let Some(argument) = arguments.next()? {
        match argument {
            Long("php") => php = arguments.value()?.into(),
            Long("hathi") => hathi = Some(PathBuf::from(arguments.value()?)),
            Long("runs") => runs = arguments.value()?.parse()?,
            Long("scale") => scale = Some(arguments.value()?.parse()?),
            Long("interpreter") => compiles = false,
            Value(name) => chosen.push(PathBuf::from(name)),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let programs = programs(if chosen.is_empty() { GROUPS.map(PathBuf::from).into() } else { chosen })?;
    let hathi = hathi.map_or_else(build, Ok)?;
    let mut runtimes = vec![
        Runtime { name: "php", executable: &php, flags: vec![] },
        Runtime { name: "php+opcache", executable: &php, flags: OPCACHE.into() },
    ];
    runtimes.extend(compiles.then(|| Runtime { name: "php+jit", executable: &php, flags: [OPCACHE, JIT].concat() }));
    let flags = if compiles { vec![] } else { vec!["-d", "hathi.jit=0"] };
    runtimes.push(Runtime { name: "hathi", executable: &hathi, flags });

    let names: String = runtimes.iter().map(|runtime| format!("{:>13}", runtime.name)).collect();
    println!("{:24}{:36}{names}{:>9}", "program", "figure", "ahead");
    let mut speeds: BTreeMap<String, Vec<f64>> = BTreeMap::new();
    for program in programs {
        let group = program.parent().and_then(Path::file_name).unwrap_or_default().display().to_string();
        let label = format!("{group}/{}", program.file_stem().unwrap_or_default().display());
        let size =
            scale.map(|scale| default_size(&program).map(|size| size * scale)).transpose().context(label.clone())?;
        let best = best_figures(&program, size, &runtimes, runs).context(label.clone())?;
        for figure in best[0].keys() {
            let row: Vec<f64> = best.iter().map(|figures| figures.get(figure).copied().unwrap_or(f64::NAN)).collect();
            let (ours, theirs) = row.split_last().expect("Hathi is the last runtime");
            let ahead = theirs.iter().copied().fold(f64::INFINITY, f64::min) / ours.max(1e-3);
            let cells: String = row.iter().map(|value| format!(" {value:12.3}")).collect();
            println!("{label:24}{figure:36}{cells}{ahead:8.2}x");
            if figure == "seconds" || group == "breadth" {
                speeds.entry(group.clone()).or_default().push(ahead);
            }
        }
    }
    for (group, speeds) in speeds {
        let mean = speeds.iter().product::<f64>().powf(1.0 / speeds.len() as f64);
        println!("{group}: geometric mean {mean:.2}x, worst {:.2}x", speeds.into_iter().fold(f64::INFINITY, f64::min));
    }
    Ok(())
}

/// What a program takes for its size when it has no argument.
fn default_size(program: &Path) -> Result<u64> {
    let source = std::fs::read_to_string(program)?;
    let size = source.split("$argv[1] ?? ").nth(1).and_then(|rest| rest.split(')').next());
    Ok(size.context("it has no size to scale")?.replace('_', "").parse()?)
}

/// Each runtime's lowest figures. The runtimes take turns, and all must print what the first did.
fn best_figures(program: &Path, size: Option<u64>, runtimes: &[Runtime], runs: usize) -> Result<Vec<Figures>> {
    let mut best = vec![Figures::new(); runtimes.len()];
    let mut expected = None;
    for _ in 0..runs {
        for (runtime, best) in runtimes.iter().zip(&mut best) {
            let mut command = Command::new(runtime.executable);
            command
                .args(["-n", "-d", "memory_limit=6G"])
                .args(&runtime.flags)
                .arg(program)
                .args(size.map(|size| size.to_string()));
            let (printed, figures) = run_once(&mut command).context(runtime.name)?;
            let expected = expected.get_or_insert_with(|| printed.clone());
            ensure!(
                printed == *expected,
                "{} printed {}, PHP {}",
                runtime.name,
                printed.escape_ascii(),
                expected.escape_ascii()
            );
            for (name, value) in figures {
                best.entry(name).and_modify(|lowest| *lowest = lowest.min(value)).or_insert(value);
            }
        }
    }
    Ok(best)
}
