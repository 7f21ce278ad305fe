//! Runs each `tests/**/*.phpt` through the command, as it is and in each stress mode.
//!
//! A test has `--TEST--`, `--FILE--`, and `--EXPECT--` or `--EXPECTF--`. It may have `--INI--`.
//! `HATHI_COMMAND` names another command to test, with its first arguments, such as `valgrind -q hathi`.

use std::collections::HashMap;
use std::path::Path;
use std::process::{Command, Stdio};

use libtest_mimic::{Arguments, Failed, Trial};
use regex::bytes::{Captures, Regex};

const MODES: &[(&str, &[&str])] = &[
    ("plain", &[]),
    ("stack", &["hathi.stress=stack"]),
    ("gc", &["hathi.stress=gc"]),
    ("jit", &["hathi.stress=jit"]),
    ("deopt", &["hathi.stress=deopt"]),
    ("hot", &["hathi.jit_threshold=60"]),
];

fn main() -> Result<(), walkdir::Error> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests");
    let mut trials = Vec::new();
    for entry in walkdir::WalkDir::new(&root).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "phpt") {
            for (mode, settings) in MODES {
                let (name, path) =
                    (format!("{} ({mode})", path.strip_prefix(&root).unwrap_or(&path).display()), path.clone());
                trials.push(Trial::test(name, move || run(&path, mode, settings)));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn run(path: &Path, mode: &str, settings: &[&str]) -> Result<(), Failed> {
    let text = std::fs::read(path)?;
    let heading = Regex::new(r"(?m)^--([A-Z]+)--\n")?;
    let names = heading.captures_iter(&text).map(|found| found.extract::<1>().1[0]);
    let sections: HashMap<&[u8], &[u8]> = names.zip(heading.split(&text).skip(1)).collect();
    let section = |name: &str| sections.get(name.as_bytes()).copied();

    // The script lies beside the test, where it finds its fixtures.
    let script = path.with_extension(format!("{mode}.php"));
    std::fs::write(&script, section("FILE").ok_or("the test has no FILE section")?)?;
    let own_settings = str::from_utf8(section("INI").unwrap_or_default())?.lines();
    let settings = ["fatal_error_backtraces=0"].into_iter().chain(settings.iter().copied()).chain(own_settings);
    let given = std::env::var("HATHI_COMMAND").unwrap_or_default();
    let mut words = given.split_whitespace();
    let output = Command::new(words.next().unwrap_or(env!("CARGO_BIN_EXE_hathi")))
        .args(words)
        .arg("-n")
        .args(settings.flat_map(|setting| ["-d", setting]))
        .arg(&script)
        .stdin(Stdio::null())
        .output();
    std::fs::remove_file(&script)?;
    let output = output?;

    let printed = [output.stdout, output.stderr].concat();
    let actual = printed.trim_ascii();
    let expected = section("EXPECT").or(section("EXPECTF")).ok_or("the test expects nothing")?.trim_ascii();
    let matches = if section("EXPECT").is_some() { actual == expected } else { pattern(expected)?.is_match(actual) };
    if matches && output.status.code().is_some() {
        return Ok(());
    }
    let [expected, actual] = [expected, actual].map(String::from_utf8_lossy);
    Err(format!("{}\n--- expected\n{expected}\n--- actual\n{actual}", output.status).into())
}

/// The regular expression for an `EXPECTF` section.
fn pattern(expected: &[u8]) -> Result<Regex, Failed> {
    let pieces = Regex::new(r"(?s-u)%[sSaAwidxfc0]|.")?.replace_all(expected, |piece: &Captures| match &piece[0] {
        b"%s" => r"[^\r\n]+".into(),
        b"%S" => r"[^\r\n]*".into(),
        b"%a" => ".+".into(),
        b"%A" => ".*".into(),
        b"%w" => r"\s*".into(),
        b"%i" => r"[+-]?\d+".into(),
        b"%d" => r"\d+".into(),
        b"%x" => "[0-9a-fA-F]+".into(),
        b"%f" => r"[+-]?\d*\.?\d+([Ee][+-]?\d+)?".into(),
        b"%c" => ".".into(),
        b"%0" => r"\x00".into(),
        other => format!(r"\x{:02x}", other[0]),
    });
    Ok(Regex::new(&format!("(?s-u)^{}$", str::from_utf8(&pieces)?))?)
}
