//! Asking about resources.

use hathi_vm::prelude::*;

#[php_function(pure)]
fn get_resource_type(resource: &Resource) -> &'static str {
    resource.kind()
}

#[php_function(pure)]
fn get_resource_id(resource: &Resource) -> i64 {
    resource.id()
}

#[php_function]
fn get_resources(#[default(null)] r#type: Option<&Str>) -> Result<Array> {
    let is_wanted = |resource: &Resource| r#type.is_none_or(|wanted| *wanted == resource.kind());
    let found: Array =
        Resource::all().into_iter().filter(is_wanted).map(|resource| (resource.id(), resource)).collect();
    let is_known = |name: &Str| ["stream", "stream-context", "Unknown"].iter().any(|known| name == known);
    if found.is_empty() && !r#type.is_none_or(is_known) {
        Err(Error::argument(1, "must be a valid resource type"))
    } else {
        Ok(found)
    }
}

php_exports! {
    functions: get_resource_type, get_resource_id, get_resources;
}
