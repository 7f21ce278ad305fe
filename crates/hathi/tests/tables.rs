//! The built-in tables, taken together.

use std::collections::HashSet;

use hathi::EXTENSIONS;

#[test]
fn no_name_is_declared_twice() {
    let mut seen = HashSet::new();
    for extension in EXTENSIONS {
        let functions = extension.functions().map(|def| ("function", def.name.to_ascii_lowercase()));
        let classes = extension.classes().map(|def| ("class", def.name.to_ascii_lowercase()));
        let constants = extension.constants().map(|def| ("constant", def.name.to_owned()));
        let settings = extension.settings().map(|def| ("setting", def.name.to_owned()));
        for entry in functions.chain(classes).chain(constants).chain(settings) {
            assert!(seen.insert(entry.clone()), "{entry:?} is declared twice");
        }
    }
}
