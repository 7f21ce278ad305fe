//! One PHP parameter: its table entry, and the code that unpacks its argument.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Error, Expr, ExprLit, Lit, LitStr, PatType, Result, Token};

use crate::options::{Options, literal, optional, take_attribute};
use crate::types::{inside, name_of, nullable, php_type};

pub struct Parameter {
    index: usize,
    name: String,
    /// The Rust type's name, inside any `Option`.
    rust: String,
    is_option: bool,
    /// The declared PHP type.
    ty: String,
    /// The Rust type does not imply `ty`, so the wrapper tests for it.
    narrowed: bool,
    unchecked: bool,
    /// The value and its PHP source.
    default: Option<(Expr, String)>,
    /// May be left out although it has no default.
    omissible: bool,
    passing: Ident,
    sensitive: bool,
}

impl Parameter {
    /// Reads a parameter, and strips the attributes that it understands.
    pub fn parse(index: usize, name: String, input: &mut PatType) -> Result<Self> {
        let mut attribute = |name| take_attribute(&mut input.attrs, name);
        let inner = inside(&input.ty, "Option");
        let rust = name_of(inner.unwrap_or(&input.ty));
        let omissible = attribute("optional").is_some();
        let mut declared: Options = syn::parse2(attribute("ty").unwrap_or_default())?;
        let passing = if rust == "Ref" || attribute("by_ref").is_some() {
            "ByReference"
        } else if attribute("prefer_ref").is_some() {
            "PreferReference"
        } else {
            "ByValue"
        };
        let unchecked = declared.flag("unchecked") || (passing != "ByValue" && rust != "Ref");
        let implied = match php_type(&rust) {
            "" if rust != "Ref" && rust != "Resource" => return Err(Error::new_spanned(&input.ty, "not a PHP type")),
            ty if inner.is_some() && !omissible => nullable(ty),
            ty => ty.to_owned(),
        };
        let ty = declared.subject.take().unwrap_or_else(|| implied.clone());
        declared.finish()?;
        Ok(Self {
            index,
            name: attribute("name").map(syn::parse2::<LitStr>).transpose()?.map_or(name, |name| name.value()),
            is_option: inner.is_some(),
            narrowed: !unchecked && ty != implied && !matches!(ty.as_str(), "" | "mixed"),
            default: attribute("default").map(parse_default).transpose()?,
            sensitive: attribute("sensitive").is_some(),
            passing: format_ident!("{passing}"),
            rust,
            ty,
            unchecked,
            omissible,
        })
    }

    fn is_variadic(&self) -> bool {
        self.rust == "[Value]"
    }

    pub fn is_required(&self) -> bool {
        self.default.is_none() && !self.omissible && !self.is_variadic()
    }

    /// The wrapper's local that holds the argument.
    pub fn local(&self) -> Ident {
        format_ident!("argument{}", self.index)
    }

    /// The `ParamDef`.
    pub fn entry(&self) -> TokenStream {
        let Self { name, ty, passing, sensitive, .. } = self;
        let variadic = self.is_variadic();
        let default = optional(self.default.as_ref().map(|(value, source)| {
            let value = literal(value);
            quote!(&__php::DefaultValue { value: #value, source: #source })
        }));
        let check = match self.rust.as_str() {
            "Callable" if self.is_option && !self.omissible => quote!(CallableOrNull),
            "Callable" => quote!(Callable),
            "Resource" if self.is_option && !self.omissible => quote!(ResourceOrNull),
            "Resource" => quote!(Resource),
            _ if self.unchecked || matches!(ty.as_str(), "" | "mixed") => quote!(None),
            _ => quote!(Declared),
        };
        quote!(__php::ParamDef {
            name: #name, ty: #ty, default: #default, passing: __php::Passing::#passing,
            variadic: #variadic, sensitive: #sensitive, check: __php::Check::#check,
        })
    }

    /// Statements that bind the local if the argument has its exact type, and else leave `'exact`.
    pub fn unpack(&self) -> TokenStream {
        let (index, local) = (self.index, self.local());
        if self.rust == "Callable" {
            return TokenStream::new();
        }
        let test = self.narrowed.then(|| self.type_test());
        if self.is_variadic() {
            let test = test.map(|test| quote!(for value in #local { #test }));
            return quote!(let #local = call.rest(#index); #test);
        }
        let exact = quote!({
            #test
            match __php::FromArgument::exact(value) { Some(exact) => exact, None => break 'exact }
        });
        let null_default = self.default.as_ref().is_some_and(|(_, source)| source == "null");
        // A `match` compiles to branches, after which a default is a constant.
        let or = |absent, given| quote!(match call.args.get(#index) { Some(value) if !value.is_undef() => #given, _ => #absent });
        let (storage, bound) = if self.omissible || (self.is_option && self.rust == "Ref") {
            (None, or(quote!(None), quote!(Some(#exact))))
        } else if self.is_option {
            let given = quote!(if value.is_null() { None } else { Some(#exact) });
            match &self.default {
                Some((default, _)) if !null_default => {
                    let (storage, default) = self.default_value(default);
                    (storage, or(quote!(Some(#default)), given))
                }
                _ => (None, or(quote!(None), given)),
            }
        } else if let Some((default, _)) = &self.default {
            let (storage, default) = self.default_value(default);
            (storage, or(default, exact))
        } else {
            (None, quote!(match call.args.get(#index) { Some(value) => #exact, None => break 'exact }))
        };
        quote!(#storage let #local = #bound;)
    }

    /// Resolves a callable. This can run autoloaders, so it waits until all other types are exact.
    pub fn resolve(&self) -> Option<TokenStream> {
        let (index, local) = (self.index, self.local());
        let method = if self.is_option { quote!(callable_or_null) } else { quote!(callable) };
        (self.rust == "Callable").then(|| quote!(let #local = call.#method(vm, #index)?;))
    }

    /// The default as the Rust type, and the declaration of a local that it borrows from.
    fn default_value(&self, default: &Expr) -> (Option<TokenStream>, TokenStream) {
        let owned = match self.rust.as_str() {
            "[u8]" => return (None, quote!(__php::default_bytes(#default))),
            "f64" => return (None, quote!((#default) as f64)),
            "Number" => return (None, quote!(__php::Number::Int(#default))),
            "Str" => quote!(hathi_vm::name!(#default)),
            "Array" => quote!(__php::Array::new()),
            "Value" => {
                let literal = literal(default);
                quote!(#literal.to_value(vm)?)
            }
            _ => return (None, default.to_token_stream()),
        };
        let storage = format_ident!("default{}", self.index);
        (Some(quote!(let #storage;)), quote!({ #storage = #owned; &#storage }))
    }

    /// Leaves `'exact` unless `value` has one of the declared types.
    fn type_test(&self) -> TokenStream {
        let members = self.ty.replace('?', "null|");
        let tests = members.split('|').map(|member| match member {
            "null" => quote!(value.is_null()),
            "bool" => quote!(value.as_bool().is_some()),
            "false" => quote!(value.as_bool() == Some(false)),
            "true" => quote!(value.as_bool() == Some(true)),
            "int" => quote!(value.as_int().is_some()),
            "float" => quote!(value.as_float().is_some()),
            "string" => quote!(value.as_str().is_some()),
            "array" => quote!(value.as_array().is_some()),
            "object" => quote!(value.as_object().is_some()),
            "iterable" => quote!(value.as_array().is_some() || __php::is_instance(vm, value, "Traversable")),
            class => quote!(__php::is_instance(vm, value, #class)),
        });
        let mut tests: Vec<_> = tests.collect();
        tests.sort_by_key(|test| test.to_string().contains("is_instance"));
        let through = (self.rust == "Ref").then(|| quote!(let value = &value.deref_value();));
        quote!({ #through if !(#(#tests)||*) { break 'exact } })
    }
}

fn parse_default(arguments: TokenStream) -> Result<(Expr, String)> {
    let parts: Vec<Expr> =
        Punctuated::<Expr, Token![,]>::parse_terminated.parse2(arguments.clone())?.into_iter().collect();
    match parts.as_slice() {
        [value, Expr::Lit(ExprLit { lit: Lit::Str(source), .. })] => Ok((value.clone(), source.value())),
        [value] => {
            let source = value.to_token_stream().to_string();
            let source = if source.starts_with('"') { source } else { source.replace("- ", "-").replace(" :: ", "::") };
            Ok((value.clone(), source))
        }
        _ => Err(Error::new_spanned(arguments, "expected a value, and perhaps its PHP source")),
    }
}
