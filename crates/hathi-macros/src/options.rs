//! The comma-separated options inside an attribute, and the literals among them.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Expr, LitStr, Meta, Result, Token, parenthesized, token};

/// `flag`, `key = expression` and `key(tokens)` entries. Reading one removes it, so that
/// [`Options::finish`] can refuse those that nobody knew.
#[derive(Default)]
pub struct Options {
    /// A string that comes before the entries.
    pub subject: Option<String>,
    entries: Vec<(Ident, TokenStream)>,
}

impl Parse for Options {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut options = Self::default();
        while !input.is_empty() {
            if input.peek(LitStr) {
                options.subject = Some(input.parse::<LitStr>()?.value());
            } else {
                let key = Ident::parse_any(input)?;
                let value = if input.parse::<Option<Token![=]>>()?.is_some() {
                    input.parse::<Expr>()?.into_token_stream()
                } else if input.peek(token::Paren) {
                    let inner;
                    parenthesized!(inner in input);
                    inner.parse()?
                } else {
                    TokenStream::new()
                };
                options.entries.push((key, value));
            }
            input.parse::<Option<Token![,]>>()?;
        }
        Ok(options)
    }
}

impl Options {
    pub fn take(&mut self, key: &str) -> Option<TokenStream> {
        let at = self.entries.iter().position(|(name, _)| name == key)?;
        Some(self.entries.remove(at).1)
    }

    pub fn flag(&mut self, key: &str) -> bool {
        self.take(key).is_some()
    }

    pub fn text(&mut self, key: &str) -> Result<Option<String>> {
        self.take(key).map(|value| Ok(syn::parse2::<LitStr>(value)?.value())).transpose()
    }

    /// A string of comma-separated names.
    pub fn names(&mut self, key: &str) -> Result<Vec<String>> {
        Ok(self.text(key)?.iter().flat_map(|names| names.split(',')).map(|name| name.trim().to_owned()).collect())
    }

    pub fn visibility(&mut self) -> TokenStream {
        if self.flag("private") {
            quote!(__php::Visibility::Private)
        } else if self.flag("protected") {
            quote!(__php::Visibility::Protected)
        } else {
            quote!(__php::Visibility::Public)
        }
    }

    /// The `deprecated` entry as an `Option<&Deprecation>`.
    pub fn deprecation(&mut self) -> Result<TokenStream> {
        deprecation(self.take("deprecated"))
    }

    pub fn into_entries(self) -> Vec<(Ident, TokenStream)> {
        self.entries
    }

    pub fn finish(self) -> Result<()> {
        self.entries.first().map_or(Ok(()), |(key, _)| Err(Error::new(key.span(), "unknown option")))
    }
}

/// `since = "…", note = "…"` as an `Option<&Deprecation>`.
pub fn deprecation(arguments: Option<TokenStream>) -> Result<TokenStream> {
    let Some(arguments) = arguments else { return Ok(quote!(None)) };
    let mut options: Options = syn::parse2(arguments)?;
    let since = options.text("since")?.unwrap_or_default();
    let note = options.take("note").unwrap_or_else(|| quote!(""));
    options.finish()?;
    Ok(quote!(Some(&__php::Deprecation { since: #since, note: #note })))
}

/// Removes the first attribute called `name`, and returns its arguments.
pub fn take_attribute(attributes: &mut Vec<Attribute>, name: &str) -> Option<TokenStream> {
    let at = attributes.iter().position(|attribute| attribute.path().is_ident(name))?;
    Some(match attributes.remove(at).meta {
        Meta::List(list) => list.tokens,
        _ => TokenStream::new(),
    })
}

/// `null`, `[]` or a constant expression as a `Literal`.
pub fn literal(expression: &impl ToTokens) -> TokenStream {
    match expression.to_token_stream().to_string().as_str() {
        "null" => quote!(__php::Literal::Null),
        "[]" => quote!(__php::Literal::EmptyArray),
        _ => quote!(__php::Constant(#expression).literal()),
    }
}

pub fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(None), |value| quote!(Some(#value)))
}

/// `offset_get` as `offsetGet`, and `__to_string` as `__toString`.
pub fn camel_case(name: &str) -> String {
    let body = name.trim_start_matches('_');
    let mut words = body.split('_');
    let mut result = format!("{}{}", &name[..name.len() - body.len()], words.next().unwrap_or_default());
    for word in words.filter(|word| !word.is_empty()) {
        result += &word[..1].to_uppercase();
        result += &word[1..];
    }
    result
}
