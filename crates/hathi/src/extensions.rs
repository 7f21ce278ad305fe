//! The extensions that Hathi is built with.

use hathi_vm::prelude::Extension;

pub static EXTENSIONS: &[&Extension] =
    &[&hathi_vm::EXTENSION, &hathi_ext_var::EXTENSION, &hathi_ext_json::EXTENSION, &hathi_ext_tokenizer::EXTENSION];
