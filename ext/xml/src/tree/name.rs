//! Names and namespaces.

use std::fmt;

use super::{Kind, Node};

pub(crate) const XML_NAMESPACE: &str = "http://www.w3.org/XML/1998/namespace";
pub(crate) const XMLNS_NAMESPACE: &str = "http://www.w3.org/2000/xmlns/";

/// `left == right`, for parts of names. Many are empty, and an empty string points at no memory, which makes the AVX-512
/// form of `memcmp` take a hundred times as long.
#[inline]
pub(crate) fn same(left: &str, right: &str) -> bool {
    hathi_vm::prelude::hathi_heap::same_bytes(left.as_bytes(), right.as_bytes())
}

/// A part that is absent is empty.
#[derive(Clone, Default)]
pub(crate) struct Name {
    pub prefix: String,
    pub local: String,
    pub uri: String,
}

impl Name {
    /// A name in no namespace, where a colon means nothing.
    pub fn plain(name: impl Into<String>) -> Name {
        Name { local: name.into(), ..Name::default() }
    }

    pub fn qualified(name: &str, uri: impl Into<String>) -> Name {
        let (prefix, local) = name.split_once(':').unwrap_or(("", name));
        Name { prefix: prefix.into(), local: local.into(), uri: uri.into() }
    }

    pub fn is(&self, uri: &str, local: &str) -> bool {
        same(&self.local, local) && same(&self.uri, uri)
    }

    pub fn is_written(&self, written: &str) -> bool {
        match self.prefix.as_str() {
            "" => self.local == written,
            prefix => written.split_once(':') == Some((prefix, &self.local)),
        }
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Name) -> bool {
        self.is(&other.uri, &other.local) && same(&self.prefix, &other.prefix)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.prefix, if self.prefix.is_empty() { "" } else { ":" }, self.local)
    }
}

pub(crate) fn starts_name(character: char) -> bool {
    character.is_ascii_alphabetic()
        || matches!(character, '_' | ':' | '\u{c0}'..='\u{fffc}' | '\u{10000}'..)
            && !matches!(character, '\u{d7}' | '\u{f7}' | '\u{2000}'..='\u{200b}' | '\u{200e}'..='\u{206f}' | '\u{2190}'..='\u{2bff}' | '\u{3000}')
}

pub(crate) fn continues_name(character: char) -> bool {
    starts_name(character) || matches!(character, '0'..='9' | '-' | '.' | '\u{b7}')
}

pub(crate) fn is_name(name: &str) -> bool {
    name.starts_with(starts_name) && name.chars().all(continues_name)
}

impl Node {
    /// The first answer for the prefixes in force at a node and their namespaces, innermost first.
    fn find_namespace<T>(&self, mut answer: impl FnMut(&str, &str) -> Option<T>) -> Option<T> {
        let start =
            if self.kind() == Kind::Document { self.children().find(Node::is_element) } else { Some(self.clone()) };
        let found = std::iter::successors(start, Node::parent).find_map(|node| {
            let super::Data { name, declarations, .. } = &*node.data();
            let used = (!name.uri.is_empty()).then_some((&name.prefix, &name.uri));
            declarations
                .iter()
                .map(|(prefix, uri)| (prefix, uri))
                .chain(used)
                .find_map(|(prefix, uri)| answer(prefix, uri))
        });
        found.or_else(|| answer("xml", XML_NAMESPACE))
    }

    /// The prefixes in force at a node and their namespaces, innermost first.
    pub fn namespaces(&self) -> std::vec::IntoIter<(String, String)> {
        let mut all: Vec<(String, String)> = Vec::new();
        self.find_namespace::<()>(|prefix, uri| {
            let is_repeat = all.last().is_some_and(|last| same(&last.0, prefix) && same(&last.1, uri));
            all.extend((!is_repeat).then(|| (prefix.into(), uri.into())));
            None
        });
        all.into_iter()
    }

    pub fn namespace_of(&self, prefix: &str) -> Option<String> {
        self.find_namespace(|own, uri| same(own, prefix).then(|| uri.to_owned())).filter(|uri| !uri.is_empty())
    }

    pub fn prefix_of(&self, uri: &str) -> Option<String> {
        self.find_namespace(|prefix, own| (own == uri && !prefix.is_empty()).then(|| prefix.into()))
    }

    pub fn declare(&self, prefix: &str, uri: &str) {
        let declarations = &mut self.edit().declarations;
        match declarations.iter_mut().find(|(own, _)| same(own, prefix)) {
            Some(declaration) => declaration.1 = uri.into(),
            None => declarations.push((prefix.into(), uri.into())),
        }
    }

    /// A name for an attribute of this element, whose prefix is declared or can be.
    pub fn attribute_name(&self, mut name: Name) -> Name {
        if name.uri.is_empty() || !name.prefix.is_empty() && self.namespace_of(&name.prefix).as_ref() == Some(&name.uri)
        {
            return name;
        }
        if name.prefix.is_empty() || self.namespace_of(&name.prefix).is_some() {
            let mut made_up =
                (0..).map(|number| if number == 0 { "default".into() } else { format!("default{number}") });
            name.prefix = self
                .prefix_of(&name.uri)
                .or_else(|| made_up.find(|prefix| self.namespace_of(prefix).is_none()))
                .unwrap_or_default();
        }
        if self.namespace_of(&name.prefix).is_none() {
            self.declare(&name.prefix, &name.uri);
        }
        name
    }

    /// Drops the declarations that its new parent makes already.
    pub fn drop_repeated_declarations(&self) {
        if let Some(parent) = self.parent().filter(|parent| parent.is_element() && !self.data().declarations.is_empty())
        {
            let kept = self
                .data()
                .declarations
                .iter()
                .filter(|(prefix, uri)| parent.namespace_of(prefix).as_ref() != Some(uri))
                .cloned()
                .collect();
            self.edit().declarations = kept;
        }
    }
}
