//! House rules, as tests.

use std::path::PathBuf;

use crate::repository;

fn sources() -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = ["crates", "ext"].map(|name| repository().join(name)).into();
    let mut files = Vec::new();
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                files.push(path);
            }
        }
    }
    files
}

#[test]
fn files_are_named_for_what_they_hold() {
    const VAGUE: [&str; 6] = ["util", "utils", "misc", "helpers", "extra", "common"];
    let mut sources = sources();
    assert!(!sources.is_empty());
    sources.retain(|path| VAGUE.iter().any(|name| path.file_stem().unwrap() == *name));
    assert_eq!(sources, Vec::<PathBuf>::new());
}
