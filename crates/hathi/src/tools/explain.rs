//! `hathi explain`.

use std::path::Path;

use hathi_inspect::pages;

use super::{Options, misuse, print, write_page};
use crate::arguments::Command;
use crate::{Result, run};

pub fn run(parser: lexopt::Parser) -> Result {
    let Options { words, output: page, steps, .. } = Options::parse(parser, &["output", "steps", "script"])?;
    let (script, arguments) = words.split_first().ok_or_else(|| misuse("name the script to explain"))?;
    let page = page
        .unwrap_or_else(|| Path::new(Path::new(script).file_name().unwrap_or_default()).with_added_extension("html"));
    // The program may change its directory.
    let page = std::path::absolute(&page)
        .and_then(|page| hathi_inspect::check_writable(&page).map(|()| page))
        .map_err(|error| format!("cannot write {}: {error}", page.display()))?;

    let vm = Box::leak(hathi::new_vm());
    hathi_ext_inspect::record_steps(vm, steps, move |recording| {
        let note = if recording.is_cut {
            format!("Stopped the program after {steps} steps; --steps allows more.\n")
        } else {
            String::new()
        };
        let outcome = print(note.as_bytes()).and_then(|()| write_page(&page, &pages::explorer(recording)));
        std::process::exit(outcome.inspect_err(|message| eprintln!("hathi: {message}")).is_err().into());
    });
    run::script(vm, &Command { script: Some(script.clone()), arguments: arguments.into(), ..Command::default() })?;
    vm.shut_down();
    Ok(())
}
