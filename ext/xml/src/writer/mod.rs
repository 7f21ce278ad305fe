//! `XMLWriter`, and the `xmlwriter_*` functions that do the same.

mod markup;

use hathi_vm::prelude::*;

use crate::text;
use markup::{Open, Writer, valid};

/// A stream is written to once this much has gathered.
const CHUNK_BYTES: usize = 4000;

fn opened(object: &Object) -> Result<std::cell::RefMut<'_, Writer>> {
    Some(object.state_mut::<Writer>())
        .filter(|writer| writer.is_open)
        .ok_or_else(|| Error::error("Invalid or uninitialized XMLWriter object"))
}

fn write(vm: &mut Vm, object: &Object, step: impl FnOnce(&mut Writer) -> Result<bool>) -> Result<bool> {
    let succeeded = step(&mut *opened(object)?)?;
    if object.state::<Writer>().needs_finalizer() && opened(object)?.xml.len() >= CHUNK_BYTES {
        xmlwriter_flush(vm, object, true)?;
    }
    Ok(succeeded)
}

fn open(object: Object, stream: Value) -> Object {
    *object.state_mut() = Writer::to(stream);
    object
}

fn open_file(vm: &mut Vm, uri: &[u8]) -> Result<Option<Resource>> {
    if uri.is_empty() || uri.contains(&0) {
        return Err(Error::argument(
            1,
            if uri.is_empty() { "must not be empty" } else { "must not contain any null bytes" },
        ));
    }
    Ok(hathi_ext_files::try_open(vm, uri, b"wb", 0, None)?.ok())
}

#[php_function(returns = "XMLWriter|false")]
fn xmlwriter_open_memory(vm: &mut Vm) -> Result<Object> {
    let class = vm.builtin_class("XMLWriter");
    XmlWriter::to_memory(vm, class)
}

#[php_function(or_false, returns = "XMLWriter|false")]
fn xmlwriter_open_uri(vm: &mut Vm, uri: &[u8]) -> Result<Option<Object>> {
    let writer = xmlwriter_open_memory(vm)?;
    Ok(XmlWriter::open_uri(vm, &writer, uri)?.then_some(writer))
}

#[php_function]
fn xmlwriter_output_memory(#[ty("XMLWriter")] writer: &Object, #[default(true)] flush: bool) -> Result<Vec<u8>> {
    opened(writer).map(|mut writer| if writer.needs_finalizer() { Vec::new() } else { writer.output(flush) })
}

#[php_function(returns = "string|int")]
fn xmlwriter_flush(vm: &mut Vm, #[ty("XMLWriter")] writer: &Object, #[default(true)] empty: bool) -> Result<Value> {
    let stream = opened(writer)?.stream.get();
    let output = opened(writer)?.output(empty || !stream.is_null());
    match stream.as_resource() {
        None => Ok(output.into()),
        Some(stream) if stream.is_closed() => Ok(Value::int(-1)),
        Some(stream) => Ok(hathi_ext_files::write(vm, stream, &output)?.map_or(Value::int(-1), Value::from)),
    }
}

/// Declares each step as a method and as a function.
macro_rules! steps {
    ($writer:ident; $($method:ident $function:ident ($($parameters:tt)*) [$($name:ident),*] => $step:expr;)*) => {
        $(
            #[php_function]
            fn $function(vm: &mut Vm, #[ty("XMLWriter")] writer: &Object, $($parameters)*) -> Result<bool> {
                write(vm, writer, |$writer| Ok($step))
            }
        )*

        struct XmlWriter;

        #[php_class(name = "XMLWriter", state = Writer, uncloneable, not_serializable, tentative)]
        impl XmlWriter {
            fn open_uri(vm: &mut Vm, this: &Object, uri: &[u8]) -> Result<bool> {
                match open_file(vm, uri)? {
                    Some(stream) => Ok(open(this.clone(), stream.into()) == *this),
                    None => vm.warning("Unable to resolve file path").map(|()| false),
                }
            }

            #[php(firm, returns = "static")]
            fn to_uri(vm: &mut Vm, class: ClassRef, uri: &[u8]) -> Result<Object> {
                let stream = open_file(vm, uri)?.ok_or_else(|| Error::argument(1, "must resolve to a valid file path"))?;
                Self::to_stream(vm, class, &stream)
            }

            fn open_memory(this: &Object) -> bool {
                open(this.clone(), Value::NULL) == *this
            }

            #[php(firm, returns = "static")]
            fn to_memory(vm: &mut Vm, class: ClassRef) -> Result<Object> {
                Ok(open(vm.construct(class, [])?, Value::NULL))
            }

            #[php(firm, returns = "static")]
            fn to_stream(vm: &mut Vm, class: ClassRef, stream: &Resource) -> Result<Object> {
                Ok(open(vm.construct(class, [])?, stream.clone().into()))
            }

            $(
                fn $method(vm: &mut Vm, this: &Object, $($parameters)*) -> Result<bool> {
                    $function(vm, this $(, $name)*)
                }
            )*

            fn output_memory(this: &Object, #[default(true)] flush: bool) -> Result<Vec<u8>> {
                xmlwriter_output_memory(this, flush)
            }

            #[php(returns = "string|int")]
            fn flush(vm: &mut Vm, this: &Object, #[default(true)] empty: bool) -> Result<Value> {
                xmlwriter_flush(vm, this, empty)
            }

            #[php(hook)]
            fn destroy(vm: &mut Vm, this: &Object) -> Result<()> {
                if this.state::<Writer>().needs_finalizer() { xmlwriter_flush(vm, this, true).map(drop) } else { Ok(()) }
            }
        }

        php_exports! {
            functions: xmlwriter_open_uri, xmlwriter_open_memory, xmlwriter_output_memory, xmlwriter_flush $(, $function)*;
            classes: XmlWriter;
        }
    };
}

steps! { w;
    set_indent xmlwriter_set_indent(enable: bool) [enable]
        => { w.indents = enable; true };
    set_indent_string xmlwriter_set_indent_string(indentation: &[u8]) [indentation]
        => { w.indentation = Some(text(indentation)); true };
    start_comment xmlwriter_start_comment() []
        => w.start(Open::Comment, "<!--", String::new());
    end_comment xmlwriter_end_comment() []
        => w.end(Open::Comment);
    write_comment xmlwriter_write_comment(content: &[u8]) [content]
        => w.start(Open::Comment, "<!--", String::new()) && w.text(content) && w.end(Open::Comment);
    start_attribute xmlwriter_start_attribute(name: &[u8]) [name]
        => w.start_attribute(None, valid(name, "attribute name")?, None);
    end_attribute xmlwriter_end_attribute() []
        => w.end(Open::Attribute);
    write_attribute xmlwriter_write_attribute(name: &[u8], value: &[u8]) [name, value]
        => w.start_attribute(None, valid(name, "attribute name")?, None) && w.text(value) && w.end(Open::Attribute);
    start_attribute_ns xmlwriter_start_attribute_ns(prefix: Option<&[u8]>, name: &[u8], namespace: Option<&[u8]>) [prefix, name, namespace]
        => w.start_attribute(prefix, valid(name, "attribute name")?, namespace);
    write_attribute_ns xmlwriter_write_attribute_ns(prefix: Option<&[u8]>, name: &[u8], namespace: Option<&[u8]>, value: &[u8]) [prefix, name, namespace, value]
        => w.start_attribute(prefix, valid(name, "attribute name")?, namespace) && w.text(value) && w.end(Open::Attribute);
    start_element xmlwriter_start_element(name: &[u8]) [name]
        => w.start_element(None, valid(name, "element name")?, None);
    end_element xmlwriter_end_element() []
        => w.end_element(true);
    full_end_element xmlwriter_full_end_element() []
        => w.end_element(false);
    start_element_ns xmlwriter_start_element_ns(prefix: Option<&[u8]>, name: &[u8], namespace: Option<&[u8]>) [prefix, name, namespace]
        => w.start_element(prefix, valid(name, "element name")?, namespace);
    write_element xmlwriter_write_element(name: &[u8], #[default(null)] content: Option<&[u8]>) [name, content]
        => w.start_element(None, valid(name, "element name")?, None) && w.element_content(content);
    write_element_ns xmlwriter_write_element_ns(prefix: Option<&[u8]>, name: &[u8], namespace: Option<&[u8]>, #[default(null)] content: Option<&[u8]>) [prefix, name, namespace, content]
        => w.start_element(prefix, valid(name, "element name")?, namespace) && w.element_content(content);
    start_pi xmlwriter_start_pi(target: &[u8]) [target]
        => w.start_instruction(target)?;
    end_pi xmlwriter_end_pi() []
        => w.end(Open::Instruction);
    write_pi xmlwriter_write_pi(target: &[u8], content: &[u8]) [target, content]
        => w.start_instruction(target)? && w.text(content) && w.end(Open::Instruction);
    start_cdata xmlwriter_start_cdata() []
        => w.start(Open::CData, "<![CDATA[", String::new());
    end_cdata xmlwriter_end_cdata() []
        => w.end(Open::CData);
    write_cdata xmlwriter_write_cdata(content: &[u8]) [content]
        => w.start(Open::CData, "<![CDATA[", String::new()) && w.text(content) && w.end(Open::CData);
    text xmlwriter_text(content: &[u8]) [content]
        => w.text(content);
    write_raw xmlwriter_write_raw(content: &[u8]) [content]
        => w.raw(&text(content));
    start_document xmlwriter_start_document(#[default("1.0")] version: Option<&Str>, #[default(null)] encoding: Option<&[u8]>, #[default(null)] standalone: Option<&[u8]>) [version, encoding, standalone]
        => w.start_document([version.map(|version| &**version), encoding, standalone]);
    end_document xmlwriter_end_document() []
        => w.end_document();
    start_dtd xmlwriter_start_dtd(qualified_name: &[u8], #[default(null)] public_id: Option<&[u8]>, #[default(null)] system_id: Option<&[u8]>) [qualified_name, public_id, system_id]
        => w.start_doctype(qualified_name, public_id, system_id);
    end_dtd xmlwriter_end_dtd() []
        => w.end_doctype();
    write_dtd xmlwriter_write_dtd(name: &[u8], #[default(null)] public_id: Option<&[u8]>, #[default(null)] system_id: Option<&[u8]>, #[default(null)] content: Option<&[u8]>) [name, public_id, system_id, content]
        => w.start_doctype(name, public_id, system_id) && content.is_none_or(|content| w.text(content)) && w.end_doctype();
    start_dtd_element xmlwriter_start_dtd_element(name: &[u8]) [name]
        => w.start_declaration("ELEMENT", name)?;
    end_dtd_element xmlwriter_end_dtd_element() []
        => w.end(Open::Declaration);
    write_dtd_element xmlwriter_write_dtd_element(name: &[u8], content: &[u8]) [name, content]
        => w.start_declaration("ELEMENT", name)? && w.text(content) && w.end(Open::Declaration);
    start_dtd_attlist xmlwriter_start_dtd_attlist(name: &[u8]) [name]
        => w.start_declaration("ATTLIST", name)?;
    end_dtd_attlist xmlwriter_end_dtd_attlist() []
        => w.end(Open::Declaration);
    write_dtd_attlist xmlwriter_write_dtd_attlist(name: &[u8], content: &[u8]) [name, content]
        => w.start_declaration("ATTLIST", name)? && w.text(content) && w.end(Open::Declaration);
    start_dtd_entity xmlwriter_start_dtd_entity(name: &[u8], is_param: bool) [name, is_param]
        => w.start_entity(name, is_param)?;
    end_dtd_entity xmlwriter_end_dtd_entity() []
        => w.end(Open::Entity);
    write_dtd_entity xmlwriter_write_dtd_entity(name: &[u8], content: &[u8], #[default(false)] is_param: bool,
        #[default(null)] public_id: Option<&[u8]>, #[default(null)] system_id: Option<&[u8]>, #[default(null)] notation_data: Option<&[u8]>)
        [name, content, is_param, public_id, system_id, notation_data]
        => w.start_entity(name, is_param)?
            && if public_id.or(system_id).is_some() { w.external_entity(public_id, system_id, notation_data) } else { w.text(content) }
            && w.end(Open::Entity);
}
