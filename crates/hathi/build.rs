//! Links PCRE2 and SQLite as `.cargo/config.toml` configures them, also where Cargo does not read that file: under
//! `cargo install --git`, and in a program that embeds Hathi.
//!
//! Their `-sys` crates take options only from the environment. Without them, one links the system's library and the other
//! leaves features out. So such a crate is built again, by a Cargo that starts inside the repository, and its archive is
//! linked whole, ahead of the other.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    bundle("pcre2-sys", "pcre2", "PCRE2_SYS_STATIC")?;
    if cfg!(feature = "sqlite") {
        bundle("libsqlite3-sys", "sqlite3", "LIBSQLITE3_FLAGS")?;
    }
    if reads_packed_relocations() {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    Ok(())
}

/// The built-ins' tables are full of pointers, and packing their relocations saves memory in every process.
fn reads_packed_relocations() -> bool {
    let version = || {
        let text = String::from_utf8(Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout).ok()?;
        text.trim().strip_prefix("glibc 2.")?.split('.').next()?.parse::<u32>().ok()
    };
    env::var("HOST") == env::var("TARGET") && version() >= Some(36)
}

fn bundle(package: &str, library: &str, variable: &str) -> Result {
    println!("cargo::rerun-if-env-changed={variable}");
    if env::var_os(variable).is_some() {
        return Ok(());
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let scratch = out.join(package);
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--locked", "--package", package, "--target", &env::var("TARGET")?])
        .args((env::var("PROFILE")? == "release").then_some("--release"))
        // The outer Cargo has locked its own directories.
        .envs([("CARGO_TARGET_DIR", &scratch), ("CARGO_BUILD_BUILD_DIR", &scratch)])
        .status()?;
    if !status.success() {
        return Err(format!("{package} could not be built").into());
    }
    let name = format!("lib{library}.a");
    let archive = walkdir::WalkDir::new(&scratch).into_iter().flatten().find(|entry| entry.file_name() == &*name);
    fs::rename(archive.ok_or(format!("{package} made no {name}"))?.path(), out.join(format!("libhathi_{library}.a")))?;
    fs::remove_dir_all(scratch)?;
    println!("cargo::rustc-link-search=native={}", out.display());
    println!("cargo::rustc-link-lib=static:+whole-archive=hathi_{library}");
    Ok(())
}
