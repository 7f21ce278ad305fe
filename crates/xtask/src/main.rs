//! Tasks for working on Hathi, run as `cargo xtask <task>`.

mod bench;
mod dist;
mod executable;
mod measure;
mod programs;
#[cfg(test)]
mod tidy;
mod train;

use std::path::Path;

use anyhow::{Result, bail};
use lexopt::prelude::*;

const USAGE: &str = "\
Usage: cargo xtask bench [options] [groups or files]
       cargo xtask dist [--hathi PATH] [--out DIRECTORY]
       cargo xtask train

bench runs the programs in bench/ on Hathi and on PHP, checks that they print the same, and shows how many
times better Hathi is than PHP's best mode. The groups are kernels, apps, libraries, unseen, memory,
fibers, gc and breadth. apps, libraries and unseen load Debian's PHP libraries from /usr/share/php; breadth
times each common built-in, in nanoseconds.

  --php PATH     PHP 8.5 to compare with [default: php]
  --hathi PATH   an executable to measure instead of building one
  --interpreter  turn both JIT compilers off
  --scale N      make each program N times as long
  --runs N       how many runs to take the best of [default: 3]

dist writes a tarball of the executable, its manual page, completions and stubs.

  --hathi PATH     an executable to pack instead of building one
  --out DIRECTORY  where to write the tarball [default: target/dist]

train records the profile that guides the release build, .cargo/hathi.profdata. It needs Debian's PHP
libraries, and `rustup component add llvm-tools`.";

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is in crates/")
}

fn main() -> Result<()> {
    let mut arguments = lexopt::Parser::from_env();
    match arguments.next()? {
        Some(Value(task)) if task == "bench" => bench::run(&mut arguments),
        Some(Value(task)) if task == "dist" => dist::run(&mut arguments),
        Some(Value(task)) if task == "train" => train::run(),
        Some(Short('h') | Long("help")) => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!("expected a task\n\n{USAGE}"),
    }
}
