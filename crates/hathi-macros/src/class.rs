//! Classes, interfaces and enums.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, ImplItem, ImplItemConst, Item, Result, Signature, Token, TraitItemFn};

use crate::function::{Role, declare};
use crate::options::{Options, literal, optional, take_attribute};
use crate::types::{name_of, php_type};

/// The table entries for what an `impl` block holds.
#[derive(Default)]
struct Members {
    tentative: bool,
    constants: Vec<TokenStream>,
    methods: Vec<TokenStream>,
    hooks: Vec<TokenStream>,
    wrappers: TokenStream,
}

impl Members {
    /// Takes note of `item`, and says whether it stays in the Rust block.
    fn add(&mut self, item: &mut ImplItem) -> Result<bool> {
        match item {
            ImplItem::Const(constant) => self.add_constant(constant)?,
            ImplItem::Fn(function) if function.sig.receiver().is_none() => {
                self.add_method(&mut function.attrs, &mut function.sig, Role::Method)?;
            }
            ImplItem::Verbatim(tokens) => {
                let mut function: TraitItemFn = syn::parse2(tokens.clone())?;
                self.add_method(&mut function.attrs, &mut function.sig, Role::AbstractMethod)?;
                return Ok(false);
            }
            _ => {}
        }
        Ok(true)
    }

    fn add_constant(&mut self, constant: &mut ImplItemConst) -> Result<()> {
        let mut options = member_options(&mut constant.attrs)?;
        if !options.flag("skip") {
            let ident = &constant.ident;
            let name = options.text("name")?.unwrap_or_else(|| ident.to_string());
            let (ty, deprecated) = (php_type(&name_of(&constant.ty)), options.deprecation()?);
            let value = literal(&quote!(Self::#ident));
            self.constants.push(quote!(__php::ConstantDef::new(#name, #value, #deprecated).typed(#ty)));
        }
        options.finish()
    }

    fn add_method(&mut self, attributes: &mut Vec<Attribute>, signature: &mut Signature, role: Role) -> Result<()> {
        let mut options = member_options(attributes)?;
        if options.flag("skip") {
            return options.finish();
        }
        if options.flag("hook") {
            let ident = &signature.ident;
            self.hooks.push(quote!(hooks.#ident = Some(Self::#ident);));
            return options.finish();
        }
        let aliases = options.names("alias")?;
        let declared = declare(signature, options, role, self.tentative)?;
        let entry = &declared.entry;
        self.methods.push(entry.clone());
        self.methods.extend(aliases.iter().map(|alias| quote!(#entry.alias(#alias))));
        self.wrappers.extend(declared.wrapper);
        Ok(())
    }
}

fn member_options(attributes: &mut Vec<Attribute>) -> Result<Options> {
    syn::parse2(take_attribute(attributes, "php").unwrap_or_default())
}

pub fn expand(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let mut options: Options = syn::parse2(options)?;
    let mut item: Item = syn::parse2(item)?;
    let mut members = Members { tentative: options.flag("tentative"), ..Members::default() };
    let mut stateless = options.flag("stateless");
    let (ty, rust_name, attributes) = match &mut item {
        Item::Impl(block) => {
            for mut member in std::mem::take(&mut block.items) {
                if members.add(&mut member)? {
                    block.items.push(member);
                }
            }
            (block.self_ty.to_token_stream(), name_of(&block.self_ty), &mut block.attrs)
        }
        Item::Struct(declared) => {
            stateless |= declared.fields.is_empty();
            (declared.ident.to_token_stream(), declared.ident.to_string(), &mut declared.attrs)
        }
        other => return Err(Error::new_spanned(other, "expected an impl block or a struct")),
    };
    let properties = take_all(attributes, "property", property)?;
    let attributes = take_all(attributes, "attribute", attribute)?;

    let (is_interface, is_enum) = (options.flag("interface"), options.flag("enum"));
    let kind = match (is_interface, is_enum) {
        (true, _) => quote!(Interface),
        (_, true) => quote!(Enum),
        _ => quote!(Class),
    };
    let state = options.take("state").or_else(|| (!stateless && !is_interface && !is_enum).then(|| quote!(Self)));
    let state = optional(state.map(|state| quote!(__php::state_of::<#state>())));
    let cases = syn::parse2::<Options>(options.take("cases").unwrap_or_default())?.into_entries();
    let cases = cases.iter().map(|(name, value)| {
        let (name, value) = (name.to_string(), optional((!value.is_empty()).then(|| literal(value))));
        quote!(__php::CaseDef { name: #name, value: #value })
    });
    let name = options.text("name")?.unwrap_or(rust_name);
    let parent = optional(options.text("extends")?);
    let interfaces = options.names("implements")?;
    let [is_abstract, is_final, is_readonly, uncloneable, not_serializable, strict_properties] =
        ["abstract", "final", "readonly", "uncloneable", "not_serializable", "strict_properties"]
            .map(|flag| options.flag(flag));
    options.finish()?;

    let Members { constants, methods, hooks, wrappers, .. } = members;
    Ok(quote! {
        #[allow(clippy::too_many_arguments, reason = "the signatures are PHP's")]
        #item
        const _: () = {
            use hathi_vm::builtin as __php;
            impl #ty {
                #wrappers
                #[allow(unused_mut)]
                pub(crate) const PHP_CLASS: __php::ClassDef = __php::ClassDef {
                    name: #name, hash: __php::name_hash(#name.as_bytes()), kind: __php::ClassKind::#kind,
                    parent: #parent, interfaces: &[#(#interfaces),*],
                    is_abstract: #is_abstract, is_final: #is_final, is_readonly: #is_readonly,
                    uncloneable: #uncloneable, not_serializable: #not_serializable,
                    strict_properties: #strict_properties,
                    attributes: &[#(#attributes),*], constants: &[#(#constants),*], cases: &[#(#cases),*],
                    properties: &[#(#properties),*], methods: &[#(#methods),*], state: #state,
                    hooks: { let mut hooks = __php::Hooks::NONE; #(#hooks)* hooks },
                };
            }
        };
    })
}

fn take_all(
    attributes: &mut Vec<Attribute>,
    name: &str,
    entry: fn(TokenStream) -> Result<TokenStream>,
) -> Result<Vec<TokenStream>> {
    std::iter::from_fn(|| take_attribute(attributes, name)).map(entry).collect()
}

fn property(arguments: TokenStream) -> Result<TokenStream> {
    let mut options: Options = syn::parse2(arguments.clone())?;
    let name = options.subject.take().ok_or_else(|| Error::new_spanned(arguments, "expected a name"))?;
    let ty = options.text("ty")?.unwrap_or_default();
    let default = optional(options.take("default").map(|value| literal(&value)));
    let (visibility, is_readonly, is_static) = (options.visibility(), options.flag("readonly"), options.flag("static"));
    let is_virtual = options.flag("virtual");
    options.finish()?;
    Ok(quote!(__php::PropertyDef {
        name: #name, ty: #ty, default: #default, visibility: #visibility,
        is_readonly: #is_readonly, is_static: #is_static, is_virtual: #is_virtual,
    }))
}

fn attribute(arguments: TokenStream) -> Result<TokenStream> {
    let mut parts = Punctuated::<Expr, Token![,]>::parse_terminated.parse2(arguments)?.into_iter();
    let name = parts.next();
    let arguments = parts.map(|argument| literal(&argument));
    Ok(quote!(__php::AttributeDef { name: #name, arguments: &[#(#arguments),*] }))
}
