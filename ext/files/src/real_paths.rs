//! `realpath`. As in PHP, an answer is kept for `realpath_cache_ttl` seconds, or until the program changes the tree.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use hathi_vm::prelude::*;

use crate::system::{path_argument, path_bytes};

/// What an entry counts for besides its two paths.
const ENTRY_BYTES: usize = 64;

#[derive(Default)]
struct Known {
    /// By absolute path as it was written, each with the end of its life.
    paths: HashMap<Str, (Str, Instant)>,
    bytes: usize,
}

pub fn forget(vm: &mut Vm) {
    if vm.state::<Known>().bytes != 0 {
        *vm.state() = Known::default();
    }
}

fn remember(vm: &mut Vm, path: &Str, real: &Str) {
    vm.keep_state::<Known>(|_| {});
    let (life, room) = (vm.ini_int("realpath_cache_ttl").clamp(0, 1 << 30), vm.ini_quantity("realpath_cache_size"));
    let size = path.len() + real.len() + ENTRY_BYTES;
    if (vm.state::<Known>().bytes + size) as i64 > room {
        return forget(vm);
    }
    let known = vm.state::<Known>();
    known.bytes += size;
    known.paths.insert(path.clone(), (real.clone(), Instant::now() + Duration::from_secs(life as u64)));
}

#[php_function(or_false)]
fn realpath(vm: &mut Vm, path: &Str) -> Result<Option<Str>> {
    let is_refused = path.starts_with(b"file://") || !crate::confinement::allows(vm, path)?;
    let given = path_argument(1, if path.is_empty() { b"." } else { path })?;
    if is_refused {
        return Ok(None);
    }
    if let Some((real, _)) = vm.state::<Known>().paths.get(path).filter(|(_, end)| Instant::now() < *end) {
        return Ok(Some(real.clone()));
    }
    let real = given.canonicalize().ok().map(|real| Str::from(path_bytes(real)));
    Ok(real.inspect(|real| {
        if path.starts_with(b"/") {
            remember(vm, path, real);
        }
    }))
}

php_exports! {
    functions: realpath;
    settings: #[system] "realpath_cache_size" = "4096K", #[system] "realpath_cache_ttl" = "120";
}
