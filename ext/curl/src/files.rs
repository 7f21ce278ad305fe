//! Files to upload, and the forms that they go in.

use hathi_vm::prelude::*;

use crate::easy::{Content, Part};
use crate::library::c_string;

const UNKNOWN_TYPE: &str = "application/octet-stream";
/// The slots of both classes: the path or the data, and then the other two in the class's own order.
const SOURCE: u32 = 0;

struct File;

#[php_class(name = "CURLFile", stateless, not_serializable, tentative)]
#[property("name", ty = "string", default = "")]
#[property("mime", ty = "string", default = "")]
#[property("postname", ty = "string", default = "")]
impl File {
    #[php(skip)]
    const MIME: u32 = 1;
    #[php(skip)]
    const POSTED_NAME: u32 = 2;

    fn __construct(
        this: &Object,
        filename: &Str,
        #[name("mime_type")]
        #[default(null)]
        mime: Option<&Str>,
        #[name("posted_filename")]
        #[default(null)]
        posted: Option<&Str>,
    ) -> Result<()> {
        hathi_ext_files::path_argument(1, filename)?;
        (0..)
            .zip([Some(filename), mime, posted])
            .for_each(|(slot, text)| this.set(slot, text.cloned().unwrap_or_default()));
        Ok(())
    }

    #[php(returns = "string")]
    fn get_filename(this: &Object) -> Value {
        this.get(SOURCE).unref()
    }

    #[php(returns = "string")]
    fn get_mime_type(this: &Object) -> Value {
        this.get(Self::MIME).unref()
    }

    #[php(returns = "string")]
    fn get_post_filename(this: &Object) -> Value {
        this.get(Self::POSTED_NAME).unref()
    }

    fn set_mime_type(this: &Object, #[name("mime_type")] mime: &Str) {
        this.set(Self::MIME, mime);
    }

    fn set_post_filename(this: &Object, #[name("posted_filename")] posted: &Str) {
        this.set(Self::POSTED_NAME, posted);
    }
}

struct StringFile;

#[php_class(name = "CURLStringFile", stateless)]
#[property("data", ty = "string")]
#[property("postname", ty = "string")]
#[property("mime", ty = "string")]
impl StringFile {
    fn __construct(this: &Object, data: &Str, postname: &Str, #[default("application/octet-stream")] mime: &Str) {
        (SOURCE..).zip([data, postname, mime]).for_each(|(slot, text)| this.set(slot, text));
    }
}

#[php_function(returns = "CURLFile")]
fn curl_file_create(
    vm: &mut Vm,
    filename: &Str,
    #[default(null)] mime_type: Option<&Str>,
    #[default(null)] posted_filename: Option<&Str>,
) -> Result<Object> {
    let class = vm.builtin_class("CURLFile");
    let file = vm.instantiate(class)?;
    File::__construct(&file, filename, mime_type, posted_filename).map(|()| file)
}

/// `None` for a file that is out of reach.
fn file_part(vm: &mut Vm, name: &Str, file: &Object, is_on_disk: bool) -> Result<Option<Part>> {
    let mut text = |property: &str| vm.get_property(file, &property.into()).and_then(|value| vm.to_str(&value));
    let (source, posted, mime) = (text(if is_on_disk { "name" } else { "data" })?, text("postname")?, text("mime")?);
    let posted = if posted.is_empty() && is_on_disk { source.clone() } else { posted };
    // libcurl reads a plain file as it sends it. Any other stream is read now.
    let content = match is_on_disk {
        true if source.windows(3).any(|part| part == b"://") => {
            hathi_ext_files::read_file(vm, 3, &source)?.map(Content::Bytes)
        }
        true => hathi_ext_files::allows(vm, &source)?.then_some(Content::Path(c_string(vm, &source)?)),
        false => Some(Content::Bytes(source)),
    };
    let (name, file) = (
        c_string(vm, name)?,
        Some([c_string(vm, &posted)?, c_string(vm, if mime.is_empty() { UNKNOWN_TYPE.as_bytes() } else { &mime })?]),
    );
    Ok(content.map(|content| Part { name, content, file }))
}

/// The parts of a form whose fields are an array's elements or an object's properties.
pub(crate) fn form(vm: &mut Vm, fields: &Value) -> Result<Option<Vec<Part>>> {
    let mut parts = Vec::new();
    for (name, value) in vm.to_array(fields)?.iter().map(|(name, value)| (name.into_str(), value.deref_value())) {
        let is_on_disk = is_instance(vm, &value, "CURLFile");
        if let Some(file) = value.as_object().filter(|_| is_on_disk || is_instance(vm, &value, "CURLStringFile")) {
            let Some(part) = file_part(vm, &name, file, is_on_disk)? else { return Ok(None) };
            parts.push(part);
            continue;
        }
        for item in value.as_array().cloned().unwrap_or_else(|| Array::from_iter([value.clone()])).values() {
            parts.push(Part {
                name: c_string(vm, &name)?,
                content: Content::Bytes(vm.to_str(&item.deref_value())?),
                file: None,
            });
        }
    }
    Ok(Some(parts))
}

/// Whether a set of protocols, as bits or as names, has `file` in it.
pub(crate) fn allows_file_protocol(vm: &mut Vm, protocols: &Value) -> Result<bool> {
    const FILE: i64 = 1 << 10;
    let names = vm.to_str(protocols)?.to_ascii_lowercase();
    Ok(vm.to_int(protocols)? & FILE != 0
        || names.is_empty()
        || names.split(|&byte| byte == b',').any(|name| matches!(name.trim_ascii(), b"file" | b"all")))
}

php_exports! {
    functions: curl_file_create;
    classes: File, StringFile;
}
