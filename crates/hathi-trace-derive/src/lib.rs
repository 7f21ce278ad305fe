//! `#[derive(Trace)]`, which reports every field of a struct or enum to the collector.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Attribute, Data, DeriveInput, Fields, Ident, parse_macro_input, parse_quote};

/// Derives `Trace`. The expansion names `Trace` and `Tracer` through the crate `hathi_heap`.
///
/// `#[trace(skip)]` on a field leaves it out. `#[trace(finalizer = method)]` on the type makes that
/// method its `needs_finalizer`.
#[proc_macro_derive(Trace, attributes(trace))]
pub fn derive_trace(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(parse_macro_input!(input)).unwrap_or_else(syn::Error::into_compile_error).into()
}

fn expand(mut input: DeriveInput) -> syn::Result<TokenStream> {
    let arms = match &input.data {
        Data::Struct(data) => vec![arm(quote!(Self), &data.fields)?],
        Data::Enum(data) => {
            let arms = data.variants.iter().map(|syn::Variant { ident, fields, .. }| arm(quote!(Self::#ident), fields));
            arms.collect::<syn::Result<_>>()?
        }
        Data::Union(_) => return Err(syn::Error::new_spanned(&input.ident, "a union cannot derive Trace")),
    };
    let finalizer = Options::parse(&input.attrs)?.finalizer.map(|method| {
        quote! {
            fn needs_finalizer(&self) -> bool {
                self.#method()
            }
        }
    });
    for parameter in input.generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(hathi_heap::Trace));
    }
    let name = &input.ident;
    let (parameters, arguments, conditions) = input.generics.split_for_impl();
    Ok(quote! {
        impl #parameters hathi_heap::Trace for #name #arguments #conditions {
            fn trace(&self, _tracer: &mut hathi_heap::Tracer<'_>) {
                match self { #(#arms)* }
            }
            #finalizer
        }
    })
}

/// The match arm that traces the fields of one struct or variant.
fn arm(path: TokenStream, fields: &Fields) -> syn::Result<TokenStream> {
    let (mut members, mut bindings, mut namings) = (Vec::new(), Vec::new(), Vec::new());
    for (member, field) in fields.members().zip(fields) {
        if !Options::parse(&field.attrs)?.skip {
            bindings.push(format_ident!("field{}", members.len()));
            members.push(member);
            namings.push(field.ident.as_ref().map(|name| name.to_string()).map(|name| quote!(_tracer.field(#name);)));
        }
    }
    Ok(quote!(#path { #(#members: #bindings,)* .. } => { #(#namings hathi_heap::Trace::trace(#bindings, _tracer);)* }))
}

#[derive(Default)]
struct Options {
    skip: bool,
    finalizer: Option<Ident>,
}

impl Options {
    fn parse(attributes: &[Attribute]) -> syn::Result<Options> {
        let mut options = Options::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("trace")) {
            attribute.parse_nested_meta(|option| {
                if option.path.is_ident("skip") {
                    options.skip = true;
                } else if option.path.is_ident("finalizer") {
                    options.finalizer = Some(option.value()?.parse()?);
                } else {
                    return Err(option.error("expected `skip` or `finalizer = method`"));
                }
                Ok(())
            })?;
        }
        Ok(options)
    }
}
