//! The subcommands' options.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use lexopt::Arg::{Long, Short, Value};
use lexopt::ValueExt;

use super::{USAGE, misuse};
use crate::Result;

pub struct Options {
    pub words: Vec<OsString>,
    pub is_json: bool,
    pub keeps_strings: bool,
    pub output: Option<PathBuf>,
    pub top: usize,
    pub steps: usize,
    pub wait: Duration,
    pid: Option<i32>,
}

impl Options {
    /// Takes only the options that `allowed` names. With `"script"` among them, options end at the first other word.
    pub fn parse(parser: lexopt::Parser, allowed: &[&str]) -> Result<Options> {
        let mut options = Options {
            words: Vec::new(),
            is_json: false,
            keeps_strings: false,
            output: None,
            top: 15,
            steps: 1000,
            wait: Duration::from_secs(30),
            pid: None,
        };
        options.read(parser, allowed).map_err(misuse)?;
        Ok(options)
    }

    fn read(&mut self, mut parser: lexopt::Parser, allowed: &[&str]) -> std::result::Result<(), lexopt::Error> {
        while let Some(argument) = parser.next()? {
            match if argument == Short('o') { Long("output") } else { argument } {
                Short('h') | Long("help") => {
                    println!("{USAGE}");
                    std::process::exit(0);
                }
                Value(word) if allowed.contains(&"script") => {
                    self.words = [word].into_iter().chain(parser.raw_args()?).collect()
                }
                Value(word) => self.words.push(word),
                Long(name) if !allowed.contains(&name) => return Err(Long(name).unexpected()),
                Long("json") => self.is_json = true,
                Long("strings") => self.keeps_strings = true,
                Long("output") => self.output = Some(parser.value()?.into()),
                Long("top") => self.top = parser.value()?.parse()?,
                Long("steps") => self.steps = parser.value()?.parse()?,
                Long("wait") => self.wait = Duration::from_secs(parser.value()?.parse()?),
                Long("pid") => self.pid = Some(parser.value()?.parse()?),
                other => return Err(other.unexpected()),
            }
        }
        Ok(())
    }

    /// The process of a subcommand that takes no other word.
    pub fn process(&self) -> Result<i32> {
        self.pid.filter(|_| self.words.is_empty()).ok_or_else(|| misuse("name the process with --pid"))
    }
}
