//! The `xml_*` functions: a document as calls to handlers.

pub mod events;

use hathi_vm::classes::HeldCallable;
use hathi_vm::prelude::*;

use crate::tree::{Name, Node};

const XML_OPTION_CASE_FOLDING: i64 = 1;
const XML_OPTION_TARGET_ENCODING: i64 = 2;
const XML_OPTION_SKIP_TAGSTART: i64 = 3;
const XML_OPTION_SKIP_WHITE: i64 = 4;
const XML_OPTION_PARSE_HUGE: i64 = 5;

#[derive(Clone, Copy)]
enum Event {
    Start,
    End,
    Text,
    Instruction,
    StartNamespace,
    /// Never announced, as with libxml2.
    EndNamespace,
    ExternalEntity,
    Notation,
    UnparsedEntity,
    Other,
}

#[derive(Clone, Default)]
struct Settings {
    keeps_case: bool,
    skips_white: bool,
    is_huge: bool,
    skipped_bytes: usize,
    /// `None` for UTF-8; else the name, and the last character that it has.
    target: Option<(&'static str, u8)>,
    /// What stands between a namespace and a name, if namespaces count.
    separator: Option<String>,
}

#[derive(Default, Trace)]
struct Parser {
    /// By [`Event`].
    handlers: Vec<HeldCallable>,
    /// Whose methods handlers are named after.
    object: Slot,
    #[trace(skip)]
    settings: Settings,
    /// `None` before the first input. It loads nothing external, so it runs no PHP code.
    #[trace(skip)]
    syntax: Option<Box<crate::syntax::Parser>>,
    is_parsing: bool,
    /// The code of the first fatal error.
    error: i64,
    /// The line and the column of that error.
    #[trace(skip)]
    error_place: Option<(u32, u32)>,
}

impl Settings {
    fn encode(&self, text: &str) -> Value {
        let Some((_, last)) = self.target else { return text.into() };
        text.chars()
            .map(|character| u8::try_from(character).ok().filter(|&byte| byte <= last).unwrap_or(b'?'))
            .collect::<Vec<_>>()
            .into()
    }

    fn name(&self, name: &Name, skipped_bytes: usize) -> Str {
        let name = match &self.separator {
            Some(separator) if !name.uri.is_empty() => format!("{}{separator}{}", name.uri, name.local),
            _ => name.to_string(),
        };
        let name = if self.keeps_case { name } else { name.to_ascii_uppercase() };
        self.encode(name.get(skipped_bytes..).unwrap_or_default()).into_str().unwrap_or_default()
    }

    fn tag(&self, element: &Node) -> Value {
        self.name(&element.data().name, self.skipped_bytes).into()
    }

    fn attributes(&self, element: &Node) -> Array {
        let declarations = element.data().declarations.clone().into_iter().filter(|_| self.separator.is_none());
        let declarations =
            declarations.map(|(prefix, uri)| (Name::plain(format!("xmlns:{prefix}").trim_end_matches(':')), uri));
        let attributes =
            element.attributes().into_iter().map(|attribute| (attribute.data().name.clone(), attribute.text()));
        declarations
            .chain(attributes)
            .map(|(name, value)| (Key::normalized(self.name(&name, 0)), self.encode(&value)))
            .collect()
    }

    fn set_target(&mut self, encoding: &[u8]) -> Option<()> {
        self.target = match &*encoding.to_ascii_uppercase() {
            b"" | b"UTF-8" => None,
            b"ISO-8859-1" => Some(("ISO-8859-1", 0xff)),
            b"US-ASCII" => Some(("US-ASCII", 0x7f)),
            _ => return None,
        };
        Some(())
    }
}

#[php_class(name = "XMLParser", final, state = Parser, uncloneable, not_serializable, strict_properties)]
impl Parser {
    #[php(hook)]
    fn refuses_new() -> String {
        "Cannot directly construct XMLParser, use xml_parser_create() or xml_parser_create_ns() instead".into()
    }
}

#[php_function(returns = "XMLParser")]
fn xml_parser_create(vm: &mut Vm, #[default(null)] encoding: Option<&[u8]>) -> Result<Object> {
    let class = vm.builtin_class("XMLParser");
    let parser = vm.instantiate(class)?;
    let is_known = parser.state_mut::<Parser>().settings.set_target(encoding.unwrap_or_default());
    is_known.map(|()| parser).ok_or_else(|| Error::argument(1, "is not a supported source encoding"))
}

#[php_function(returns = "XMLParser")]
fn xml_parser_create_ns(
    vm: &mut Vm,
    #[default(null)] encoding: Option<&[u8]>,
    #[default(":")] separator: &[u8],
) -> Result<Object> {
    xml_parser_create(vm, encoding)
        .inspect(|parser| parser.state_mut::<Parser>().settings.separator = Some(crate::text(separator)))
}

#[php_function(deprecated(since = "8.5", note = "as it has no effect since PHP 8.0"))]
fn xml_parser_free(#[ty("XMLParser")] _parser: &Object) -> bool {
    true
}

#[php_function(
    returns = "true",
    deprecated(since = "8.4", note = "provide a proper method callable to xml_set_*_handler() functions")
)]
fn xml_set_object(#[ty("XMLParser")] parser: &Object, object: &Object) -> bool {
    parser.state_mut::<Parser>().object.set(object.clone());
    true
}

fn set_handler(vm: &mut Vm, parser: &Object, event: Event, position: usize, handler: &Value) -> Result<bool> {
    let mut callable = vm.callable(handler)?.ok();
    if let (None, Some(name)) = (&callable, handler.as_str()) {
        vm.deprecated("Passing non-callable strings is deprecated since 8.4")?;
        if !name.is_empty() {
            let object = parser.state::<Parser>().object.get().into_object();
            let object = object.ok_or_else(|| {
                Error::argument(position, "an object must be set via xml_set_object() to be able to lookup method")
            })?;
            let class = vm.class_of(&object);
            let method = class
                .method(name)
                .ok_or_else(|| Error::argument(position, format!("method {class}::{name}() does not exist")))?;
            callable = Some(vm.bind_method(method, &object));
        }
    } else if callable.is_none() && !handler.is_null() {
        return Err(Error::argument_type(position, "must be of type callable|string|null"));
    }
    let handlers = &mut parser.state_mut::<Parser>().handlers;
    handlers.resize_with(Event::Other as usize + 1, HeldCallable::default);
    handlers[event as usize] = callable.map(HeldCallable::from).unwrap_or_default();
    Ok(true)
}

#[php_function(returns = "true")]
fn xml_set_element_handler(
    vm: &mut Vm,
    #[ty("XMLParser")] parser: &Object,
    start_handler: &Value,
    end_handler: &Value,
) -> Result<bool> {
    set_handler(vm, parser, Event::Start, 2, start_handler)?;
    set_handler(vm, parser, Event::End, 3, end_handler)
}

macro_rules! handler_setters {
    ($($function:ident = $event:ident),*) => {$(
        #[php_function(returns = "true")]
        fn $function(vm: &mut Vm, #[ty("XMLParser")] parser: &Object, handler: &Value) -> Result<bool> {
            set_handler(vm, parser, Event::$event, 2, handler)
        }
    )*};
}

handler_setters!(
    xml_set_character_data_handler = Text,
    xml_set_processing_instruction_handler = Instruction,
    xml_set_start_namespace_decl_handler = StartNamespace,
    xml_set_end_namespace_decl_handler = EndNamespace,
    xml_set_external_entity_ref_handler = ExternalEntity,
    xml_set_notation_decl_handler = Notation,
    xml_set_unparsed_entity_decl_handler = UnparsedEntity,
    xml_set_default_handler = Other
);

#[php_function]
fn xml_get_error_code(#[ty("XMLParser")] parser: &Object) -> i64 {
    parser.state::<Parser>().error
}

#[php_function]
fn xml_error_string(error_code: i64) -> Option<&'static str> {
    let line = usize::try_from(error_code).ok().and_then(|code| include_str!("errors.txt").lines().nth(code));
    line.or(Some("Unknown"))
}

#[php_function]
fn xml_get_current_line_number(#[ty("XMLParser")] parser: &Object) -> i64 {
    let parser = &mut *parser.state_mut::<Parser>();
    parser
        .error_place
        .map(|place| place.0)
        .or(parser.syntax.as_mut().map(|syntax| syntax.input.line()))
        .unwrap_or(1)
        .into()
}

#[php_function]
fn xml_get_current_column_number(#[ty("XMLParser")] parser: &Object) -> i64 {
    let parser = parser.state::<Parser>();
    parser.error_place.map(|place| place.1).or_else(|| Some(parser.syntax.as_ref()?.input.column())).unwrap_or(1).into()
}

#[php_function]
fn xml_get_current_byte_index(#[ty("XMLParser")] parser: &Object) -> usize {
    parser.state::<Parser>().syntax.as_ref().map_or(0, |syntax| syntax.input.offset())
}

fn unknown_option() -> Error {
    Error::argument(2, "must be a XML_OPTION_* constant")
}

#[php_function]
fn xml_parser_set_option(
    vm: &mut Vm,
    #[ty("XMLParser")] parser: &Object,
    option: i64,
    #[ty("")] value: &Value,
) -> Result<bool> {
    let mut settings = parser.state::<Parser>().settings.clone();
    if value.as_array().is_some() || value.as_object().is_some() {
        vm.warning(format!("Argument #3 ($value) must be of type string|int|bool, {} given", vm.type_name(value)))?;
    }
    match option {
        XML_OPTION_PARSE_HUGE if parser.state::<Parser>().is_parsing => {
            return Err(Error::error("Cannot change option XML_OPTION_PARSE_HUGE while parsing"));
        }
        XML_OPTION_PARSE_HUGE => settings.is_huge = hathi_ops::to_bool(value),
        XML_OPTION_CASE_FOLDING => settings.keeps_case = !hathi_ops::to_bool(value),
        XML_OPTION_SKIP_WHITE => settings.skips_white = hathi_ops::to_bool(value),
        XML_OPTION_SKIP_TAGSTART => match i32::try_from(vm.to_int(value)?) {
            Ok(count @ 0..) => settings.skipped_bytes = count as usize,
            _ => {
                return vm
                    .warning(
                        "Argument #3 ($value) must be between 0 and 2147483647 for option XML_OPTION_SKIP_TAGSTART",
                    )
                    .map(|()| false);
            }
        },
        XML_OPTION_TARGET_ENCODING => settings
            .set_target(&vm.to_str(value)?)
            .ok_or_else(|| Error::argument(3, "is not a supported target encoding"))?,
        _ => return Err(unknown_option()),
    }
    parser.state_mut::<Parser>().settings = settings;
    Ok(true)
}

#[php_function(returns = "string|int|bool")]
fn xml_parser_get_option(#[ty("XMLParser")] parser: &Object, option: i64) -> Result<Value> {
    let settings = &parser.state::<Parser>().settings;
    Ok(match option {
        XML_OPTION_CASE_FOLDING => (!settings.keeps_case).into(),
        XML_OPTION_SKIP_WHITE => settings.skips_white.into(),
        XML_OPTION_PARSE_HUGE => settings.is_huge.into(),
        XML_OPTION_SKIP_TAGSTART => (settings.skipped_bytes as i64).into(),
        XML_OPTION_TARGET_ENCODING => settings.target.map_or("UTF-8", |(name, _)| name).into(),
        _ => return Err(unknown_option()),
    })
}

php_exports! {
    functions:
        xml_parser_create, xml_parser_create_ns, xml_set_object, xml_set_element_handler, xml_set_character_data_handler,
        xml_set_processing_instruction_handler, xml_set_default_handler, xml_set_start_namespace_decl_handler,
        xml_set_end_namespace_decl_handler,
        xml_get_current_byte_index, xml_set_external_entity_ref_handler,
        xml_set_notation_decl_handler, xml_set_unparsed_entity_decl_handler, xml_get_error_code, xml_error_string, xml_get_current_line_number,
        xml_get_current_column_number, xml_parser_free, xml_parser_set_option, xml_parser_get_option;
    classes: Parser;
    constants:
        XML_OPTION_CASE_FOLDING, XML_OPTION_TARGET_ENCODING, XML_OPTION_SKIP_TAGSTART, XML_OPTION_SKIP_WHITE, XML_OPTION_PARSE_HUGE, XML_SAX_IMPL = "libxml", XML_ERROR_NONE = 0, XML_ERROR_INVALID_TOKEN = 4,
        XML_ERROR_NO_MEMORY = 1, XML_ERROR_SYNTAX = 2, XML_ERROR_NO_ELEMENTS = 3,
        XML_ERROR_UNCLOSED_TOKEN = 5, XML_ERROR_PARTIAL_CHAR = 6, XML_ERROR_TAG_MISMATCH = 7,
        XML_ERROR_DUPLICATE_ATTRIBUTE = 8, XML_ERROR_JUNK_AFTER_DOC_ELEMENT = 9, XML_ERROR_PARAM_ENTITY_REF = 10,
        XML_ERROR_UNDEFINED_ENTITY = 11, XML_ERROR_RECURSIVE_ENTITY_REF = 12, XML_ERROR_ASYNC_ENTITY = 13,
        XML_ERROR_BAD_CHAR_REF = 14, XML_ERROR_BINARY_ENTITY_REF = 15, XML_ERROR_ATTRIBUTE_EXTERNAL_ENTITY_REF = 16,
        XML_ERROR_MISPLACED_XML_PI = 17, XML_ERROR_UNKNOWN_ENCODING = 18, XML_ERROR_INCORRECT_ENCODING = 19,
        XML_ERROR_UNCLOSED_CDATA_SECTION = 20, XML_ERROR_EXTERNAL_ENTITY_HANDLING = 21;
}
