//! `cargo xtask dist`: a tarball that unpacks into a prefix such as `/usr/local`.

mod completions;
mod help;
mod manual;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use lexopt::prelude::*;

use crate::{executable, repository};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const DOCUMENTS: [&str; 5] = ["README.md", "ARCHITECTURE.md", "LICENSE-APACHE", "LICENSE-MIT", "docs"];

pub fn run(arguments: &mut lexopt::Parser) -> Result<()> {
    let (mut hathi, mut out) = (None, repository().join("target/dist"));
    while let Some(argument) = arguments.next()? {
        match argument {
            Long("hathi") => hathi = Some(PathBuf::from(arguments.value()?)),
            Long("out") => out = arguments.value()?.into(),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let hathi = std::path::absolute(hathi.map_or_else(executable::build, Ok)?)?;
    let name = format!("hathi-{VERSION}-{}-{}", std::env::consts::ARCH, std::env::consts::OS);
    let stage = tempfile::tempdir()?;
    lay_out(&hathi, &stage.path().join(&name))?;

    fs::create_dir_all(&out)?;
    let tarball = std::path::absolute(out.join(format!("{name}.tar.gz")))?;
    let mut tar = Command::new("tar");
    tar.args(["--sort=name", "--owner=0", "--group=0", "--mode=u+rw,go=u-w", "-czf"]).arg(&tarball).arg(name);
    output(tar.current_dir(&stage))?;
    println!("{}", tarball.display());
    Ok(())
}

fn lay_out(hathi: &Path, root: &Path) -> Result<()> {
    let help = help::Help::of_command();
    let stubs = output(Command::new(hathi).arg("-n").arg(repository().join("tools/stubs.php")))?;
    let place = |path: &str| {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap_or(root)).map(|()| path)
    };
    for (path, text) in [
        ("share/man/man1/hathi.1", manual::page(&help)),
        ("share/bash-completion/completions/hathi", completions::bash(&help)),
        ("share/zsh/site-functions/_hathi", completions::zsh(&help)),
        ("share/fish/vendor_completions.d/hathi.fish", completions::fish(&help)),
        ("share/hathi/stubs/Hathi.php", stubs),
    ] {
        fs::write(place(path)?, text)?;
    }
    fs::copy(hathi, place("bin/hathi")?)?;
    let documents = root.join("share/doc/hathi");
    fs::create_dir_all(&documents)?;
    output(Command::new("cp").arg("-R").args(DOCUMENTS).arg(documents).current_dir(repository())).map(drop)
}

/// What a command prints, if it succeeds.
fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {command:?}"))?;
    let printed = String::from_utf8(output.stdout)?;
    ensure!(output.status.success(), "{command:?} failed\n{printed}");
    Ok(printed)
}
