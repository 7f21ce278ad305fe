//! Reads Rust types as PHP types.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{GenericArgument, PathArguments, ReturnType, Type};

/// The last name in a type, seen through references: `Str` for `&heap::Str`, `[u8]` for `&[u8]`.
pub fn name_of(ty: &Type) -> String {
    match ty {
        Type::Reference(reference) => name_of(&reference.elem),
        Type::Group(group) => name_of(&group.elem),
        Type::Slice(slice) => format!("[{}]", name_of(&slice.elem)),
        Type::Path(path) => path.path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default(),
        Type::Tuple(_) => "()".to_owned(),
        _ => String::new(),
    }
}

/// `T`, if `ty` is `wrapper<T>`.
pub fn inside<'a>(ty: &'a Type, wrapper: &str) -> Option<&'a Type> {
    let Type::Path(path) = ty else { return None };
    let segment = path.path.segments.last().filter(|segment| segment.ident == wrapper)?;
    match &segment.arguments {
        PathArguments::AngleBracketed(arguments) => match arguments.args.first()? {
            GenericArgument::Type(inner) => Some(inner),
            _ => None,
        },
        _ => None,
    }
}

/// The PHP type for the result of [`name_of`].
pub fn php_type(name: &str) -> &'static str {
    match name {
        "i64" | "usize" => "int",
        "f64" => "float",
        "bool" => "bool",
        "Number" => "int|float",
        "Str" | "[u8]" | "str" | "String" | "Vec" => "string",
        "Array" => "array",
        "Object" => "object",
        "Callable" => "callable",
        "Value" | "[Value]" => "mixed",
        "()" => "void",
        _ => "",
    }
}

pub fn nullable(ty: &str) -> String {
    match ty {
        "" | "mixed" => ty.to_owned(),
        _ if ty.contains('|') => format!("{ty}|null"),
        _ => format!("?{ty}"),
    }
}

/// What `None` stands for in a result.
#[derive(Clone, Copy, PartialEq)]
pub enum Absent {
    Null,
    False,
}

/// The PHP type of a function's result, and an expression that makes a `Result<Value>` of `call`.
pub fn result(output: &ReturnType, absent: Absent, call: TokenStream) -> (String, TokenStream) {
    let unit = syn::parse_quote!(());
    let ty = match output {
        ReturnType::Default => &unit,
        ReturnType::Type(_, ty) => &**ty,
    };
    match inside(ty, "Result") {
        Some(inner) if name_of(inner) == "Value" => ("mixed".to_owned(), call),
        Some(inner) => {
            let (php, value) = value(inner, absent, quote!(result));
            (php, quote!(match #call { Ok(result) => Ok(#value), Err(error) => Err(error.into()) }))
        }
        None => {
            let (php, value) = value(ty, absent, call);
            (php, quote!(Ok(#value)))
        }
    }
}

fn value(ty: &Type, absent: Absent, expression: TokenStream) -> (String, TokenStream) {
    if let Some(inner) = inside(ty, "Option") {
        let (php, some) = value(inner, absent, quote!(result));
        let (php, none) = match absent {
            Absent::Null => (nullable(&php), quote!(NULL)),
            Absent::False if php.is_empty() || php == "mixed" => (php, quote!(FALSE)),
            Absent::False => (format!("{php}|false"), quote!(FALSE)),
        };
        return (php, quote!(match #expression { Some(result) => #some, None => __php::Value::#none }));
    }
    let name = name_of(ty);
    let value = match name.as_str() {
        "()" => quote!({ let () = #expression; __php::Value::NULL }),
        "usize" => quote!(__php::Value::from(#expression as i64)),
        _ => quote!(__php::Value::from(#expression)),
    };
    (php_type(&name).to_owned(), value)
}
