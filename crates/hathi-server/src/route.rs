//! Which file a request's path means.

use std::path::{Path, PathBuf};

use hathi_ext_files::as_path;

pub struct Route {
    /// The file's path from the root, or the whole path if there is no file.
    pub name: Vec<u8>,
    pub file: Option<PathBuf>,
    /// The rest of the path, after the file or its directory.
    pub extra: Vec<u8>,
}

/// The segments of a decoded path, none of which leads upwards.
fn segments(path: &[u8]) -> Vec<&[u8]> {
    let mut segments = Vec::new();
    for segment in path.split(|&byte| byte == b'/') {
        match segment {
            b"" | b"." => {}
            b".." => _ = segments.pop(),
            _ => segments.push(segment),
        }
    }
    segments
}

fn joined(segments: &[&[u8]]) -> Vec<u8> {
    segments.iter().flat_map(|segment| [b"/", *segment].concat()).collect()
}

impl Route {
    /// Takes the longest start of `path` that exists: a file, or a directory and its index.
    pub fn find(root: &Path, path: &[u8]) -> Route {
        let segments = segments(path);
        let slash: &[u8] = if path.ends_with(b"/") { b"/" } else { b"" };
        let on_disk = |name: &[u8]| root.join(as_path(name.get(1..).unwrap_or_default()));
        let existing = (1..=segments.len()).take_while(|&count| on_disk(&joined(&segments[..count])).exists()).count();
        let (start, rest) = (joined(&segments[..existing]), &segments[existing..]);
        let is_directory = on_disk(&start).is_dir();
        let names: &[&[u8]] = if is_directory { &[b"/index.php", b"/index.html"] } else { &[b""] };
        let found = names.iter().map(|name| [&start, *name].concat()).find(|name| on_disk(name).is_file());
        match found {
            Some(name) => {
                let extra = [&joined(rest)[..], if rest.is_empty() && is_directory { b"" } else { slash }].concat();
                Route { file: Some(on_disk(&name)), name, extra }
            }
            None => Route { name: [&joined(&segments), slash].concat(), file: None, extra: Vec::new() },
        }
    }

    pub fn script(&self) -> Option<&Path> {
        self.file
            .as_deref()
            .filter(|file| file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("php")))
    }
}
