//! Functions and methods: the table entry and the wrapper.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Error, FnArg, ItemFn, Pat, Result, Signature};

use crate::options::{Options, camel_case};
use crate::parameter::Parameter;
use crate::types::{self, Absent, name_of};

/// Where a function is declared.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Function,
    Method,
    AbstractMethod,
}

pub struct Declared {
    /// The `FunctionDef`.
    pub entry: TokenStream,
    /// The item that `entry` points to.
    pub wrapper: TokenStream,
}

/// The name of the constant that holds a function's `FunctionDef`.
pub fn entry_name(function: &Ident) -> Ident {
    format_ident!("PHP_FUNCTION_{}", function.unraw().to_string().to_uppercase(), span = function.span())
}

pub fn expand(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let mut function: ItemFn = syn::parse2(item)?;
    let Declared { entry, wrapper } = declare(&mut function.sig, syn::parse2(options)?, Role::Function, false)?;
    let (name, visibility) = (entry_name(&function.sig.ident), &function.vis);
    Ok(quote! {
        #[allow(clippy::too_many_arguments, reason = "the signature is PHP's")]
        #function
        #visibility const #name: hathi_vm::builtin::FunctionDef = {
            use hathi_vm::builtin as __php;
            #wrapper
            #entry
        };
    })
}

/// Reads `signature`, stripping its parameters' attributes.
pub fn declare(signature: &mut Signature, mut options: Options, role: Role, tentative: bool) -> Result<Declared> {
    let php_name = |name: &str| if role == Role::Function { name.to_owned() } else { camel_case(name) };
    let mut parameters = Vec::new();
    let mut arguments = Vec::new();
    let mut reaches_vm = false;
    let mut is_static = role != Role::Function;
    for input in &mut signature.inputs {
        let FnArg::Typed(input) = input else { return Err(Error::new_spanned(input, "expected `this: &Object`")) };
        let Pat::Ident(pattern) = &*input.pat else { return Err(Error::new_spanned(input, "expected a name")) };
        let name = pattern.ident.unraw().to_string();
        arguments.push(match (name.trim_matches('_'), name_of(&input.ty).as_str()) {
            (_, "Vm") => {
                reaches_vm = true;
                quote!(vm)
            }
            (_, "Call") => quote!(call),
            (_, "ClassRef") => quote!(call.called_class()),
            ("this", _) => {
                is_static = false;
                quote!(call.object())
            }
            (name, _) => {
                let parameter = Parameter::parse(parameters.len(), php_name(name), input)?;
                let local = parameter.local();
                parameters.push(parameter);
                quote!(#local)
            }
        });
    }

    let ident = &signature.ident;
    let name = options.text("name")?.unwrap_or_else(|| php_name(ident.unraw().to_string().trim_end_matches('_')));
    let scope = (role != Role::Function).then(|| quote!(Self::));
    let absent = if options.flag("or_false") { Absent::False } else { Absent::Null };
    let (inferred, result) = types::result(&signature.output, absent, quote!(#scope #ident(#(#arguments),*)));
    let untyped = matches!(name.as_str(), "__construct" | "__destruct");
    let returns = options.text("returns")?.unwrap_or(if untyped { String::new() } else { inferred });
    let firm = options.flag("firm") || returns.is_empty() || name == "__toString";
    let tentative = options.flag("tentative") || (tentative && !firm);

    let wrapper_name = format_ident!("__call_{}", ident.unraw());
    let entries = parameters.iter().map(Parameter::entry);
    let unpack = parameters.iter().map(Parameter::unpack);
    let resolve = parameters.iter().filter_map(Parameter::resolve);
    let params_name = format_ident!("__PARAMS_{}", ident.unraw().to_string().to_uppercase());
    let mut wrapper = quote!(const #params_name: &'static [__php::ParamDef] = &[#(#entries),*];);
    let mut native = quote!(None);
    if role != Role::AbstractMethod {
        native = quote!(Some(#scope #wrapper_name));
        wrapper.extend(quote! {
            #[allow(unused, non_snake_case, clippy::all)]
            extern "C" fn #wrapper_name(vm: &mut __php::Vm, call: &__php::Call) -> __php::Outcome {
                __php::Outcome::of(move || {
                    'exact: {
                        #(#unpack)*
                        #(#resolve)*
                        return #result;
                    }
                    call.coerce_and_retry(vm, #scope #params_name, #scope #wrapper_name)
                })
            }
        });
    }

    let required = parameters.iter().rposition(Parameter::is_required).map_or(0, |last| last as u8 + 1);
    let can_fail = matches!(&signature.output, syn::ReturnType::Type(_, ty) if name_of(ty) == "Result");
    let (takes_named, is_final) = (options.flag("named"), options.flag("final"));
    let pure = options.flag("pure") || !(reaches_vm || can_fail || takes_named || role == Role::AbstractMethod);
    let (visibility, deprecated) = (options.visibility(), options.deprecation()?);
    let no_discard = options.take("no_discard").unwrap_or_else(|| quote!(""));
    options.finish()?;
    let entry = quote!(__php::FunctionDef {
        name: #name, hash: __php::name_hash(#name.as_bytes()), native: #native,
        params: #scope #params_name, required: #required, returns: #returns, tentative: #tentative,
        pure: #pure, reaches_vm: #reaches_vm, takes_named: #takes_named, visibility: #visibility, is_static: #is_static,
        is_final: #is_final, deprecated: #deprecated, no_discard: #no_discard,
    });
    Ok(Declared { entry, wrapper })
}
