//! The list of what one file declares.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Expr, LitStr, Path, Result, Token};

use crate::function::entry_name;
use crate::options::{deprecation, literal, optional, take_attribute};

#[derive(Default)]
pub struct Exports {
    functions: Vec<TokenStream>,
    classes: Vec<TokenStream>,
    constants: Vec<TokenStream>,
    settings: Vec<TokenStream>,
}

impl Parse for Exports {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut exports = Self::default();
        while !input.is_empty() {
            let section: Ident = input.parse()?;
            input.parse::<Token![:]>()?;
            let (list, entry): (_, fn(ParseStream) -> Result<TokenStream>) = match section.to_string().as_str() {
                "functions" => (&mut exports.functions, function),
                "classes" => (&mut exports.classes, class),
                "constants" => (&mut exports.constants, constant),
                "settings" => (&mut exports.settings, setting),
                _ => return Err(Error::new(section.span(), "unknown section")),
            };
            while input.parse::<Option<Token![;]>>()?.is_none() {
                list.push(entry(input)?);
                input.parse::<Option<Token![,]>>()?;
            }
        }
        Ok(exports)
    }
}

impl Exports {
    pub fn expand(self) -> TokenStream {
        let Self { functions, classes, constants, settings } = self;
        quote! {
            pub(crate) const EXPORTS: hathi_vm::builtin::Exports = {
                use hathi_vm::builtin as __php;
                __php::Exports {
                    functions: &[#(#functions),*], classes: &[#(#classes),*],
                    constants: &[#(#constants),*], settings: &[#(#settings),*],
                }
            };
        }
    }
}

fn assigned<T: Parse>(input: ParseStream) -> Result<Option<T>> {
    input.parse::<Option<Token![=]>>()?.map(|_| input.parse()).transpose()
}

fn function(input: ParseStream) -> Result<TokenStream> {
    let name = Ident::parse_any(input)?;
    Ok(match assigned::<Path>(input)? {
        Some(mut entry) => {
            let alias = name.unraw().to_string();
            entry.segments.last_mut().into_iter().for_each(|last| last.ident = entry_name(&last.ident));
            quote!(#entry.alias(#alias))
        }
        None => entry_name(&name).into_token_stream(),
    })
}

fn class(input: ParseStream) -> Result<TokenStream> {
    let path: Path = input.parse()?;
    Ok(quote!(#path::PHP_CLASS))
}

fn constant(input: ParseStream) -> Result<TokenStream> {
    let deprecated = deprecation(take_attribute(&mut Attribute::parse_outer(input)?, "deprecated"))?;
    let ident: Ident = input.parse()?;
    let value = assigned::<Expr>(input)?.map_or_else(|| literal(&ident), |value| literal(&value));
    let name = ident.to_string();
    Ok(quote!(__php::ConstantDef::new(#name, #value, #deprecated)))
}

fn setting(input: ParseStream) -> Result<TokenStream> {
    let mut attributes = Attribute::parse_outer(input)?;
    let [system, deprecated, non_empty] =
        ["system", "deprecated", "non_empty"].map(|name| take_attribute(&mut attributes, name).is_some());
    let check = optional(take_attribute(&mut attributes, "check"));
    let then = optional(take_attribute(&mut attributes, "then"));
    let admit = optional(take_attribute(&mut attributes, "admit"));
    let name: LitStr = input.parse()?;
    let default = optional(assigned::<Expr>(input)?);
    Ok(
        quote!(__php::SettingDef { name: #name, default: #default, system: #system, deprecated: #deprecated, non_empty: #non_empty, check: #check, admit: #admit, then: #then }),
    )
}
