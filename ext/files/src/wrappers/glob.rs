//! `glob://`: the matches of a pattern, as a directory.

use hathi_vm::prelude::*;

use super::{Opening, Wrapper};
use crate::open::Opened;
use crate::paths::basename;

pub struct Glob;

impl Wrapper for Glob {
    fn label(&self) -> &'static str {
        "glob"
    }

    fn open(&self, _: &mut Vm, _: Opening) -> Result<Opened> {
        Ok(Err("wrapper does not support stream open".into()))
    }

    fn list(&self, vm: &mut Vm, url: &[u8]) -> Result<Result<Vec<Str>, String>> {
        let paths = crate::wildcards::glob(vm, &url["glob://".len()..], 0)?.unwrap_or_default();
        Ok(Ok(paths.values().filter_map(|path| Some(basename(path.as_str()?, b""))).collect()))
    }
}
