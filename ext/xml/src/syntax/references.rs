//! Character references and entity references.

use hathi_vm::prelude::*;

use super::input::is_blank;
use super::{Parser, Stage, decoding};
use crate::libxml::{self, LIBXML_DTDVALID, LIBXML_NO_XXE, LIBXML_NOENT};
use crate::tree::{Kind, Name, Node};

/// Entities may add this many bytes, and five more for each byte of the document.
const FREE_EXPANSION: usize = 1_000_000;
const DEEPEST_ENTITY: usize = 40;

pub fn is_allowed(character: char) -> bool {
    matches!(character, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..)
}

pub fn predefined(name: &str) -> Option<char> {
    [("lt", '<'), ("gt", '>'), ("amp", '&'), ("quot", '"'), ("apos", '\'')]
        .iter()
        .find(|known| known.0 == name)
        .map(|known| known.1)
}

pub(super) enum Reference {
    Character(char),
    Entity(String),
}

impl Parser {
    /// Reads what follows an `&`.
    pub(super) fn reference(&mut self) -> Option<Reference> {
        let input = &mut self.input;
        input.eat("&");
        if input.eat("#") {
            let (radix, code, kind) = if input.eat("x") { (16, 6, "hexadecimal") } else { (10, 7, "decimal") };
            let mut number = u32::from_str_radix(input.take_while(|digit| digit.is_digit(radix)), radix).unwrap_or(0);
            if !input.eat(";") {
                input.fail(code, format!("CharRef: invalid {kind} value"));
                number = 0;
            }
            let character = char::from_u32(number).filter(|&character| is_allowed(character));
            if character.is_none() {
                input.fail(9, format!("xmlParseCharRef: invalid xmlChar value {number}"));
            }
            return character.map(Reference::Character);
        }
        match input.name() {
            None => input.fail(68, "xmlParseEntityRef: no name"),
            Some(_) if !input.eat(";") => input.fail(23, "EntityRef: expecting ';'"),
            Some(name) => return Some(predefined(&name).map_or(Reference::Entity(name), Reference::Character)),
        }
        None
    }

    fn entity(&mut self, name: &str) -> Option<Node> {
        let entity = self.grammar.entities.get(name).cloned();
        let message = || format!("Entity '{name}' not defined");
        match entity {
            None if self.grammar.is_partial && self.document.details().standalone != Some(true) => {
                self.input.object(27, message())
            }
            None => self.input.fail(26, message()),
            Some(_) => {}
        }
        entity
    }

    /// Starts reading an entity's text, unless that is a loop or too much.
    pub(super) fn enter(&mut self, name: &str, text: String) -> bool {
        self.expanded += text.len() + 20;
        if self.input.suspended.len() >= DEEPEST_ENTITY || self.input.suspended.iter().any(|outer| outer.entity == name)
        {
            self.halt(89, "Detected an entity reference loop");
        } else if self.expanded > FREE_EXPANSION + 5 * (self.input.offset() + self.grammar.loaded) {
            self.halt(114, "Maximum entity amplification factor exceeded, see xmlCtxtSetMaxAmplification.");
        } else {
            self.input.enter(name, text, self.open.len());
        }
        self.stage != Stage::Done
    }

    /// An external entity's text, without its declaration.
    pub(super) fn load(&mut self, vm: &mut Vm, entity: &Node) -> Result<Option<String>> {
        if self.has(LIBXML_NO_XXE) || self.reports_external {
            return Ok(None);
        }
        let loaded = libxml::load_entity(vm, entity, &self.document, &self.grammar.origin, self.options)?;
        Ok(loaded.map(|bytes| {
            let text = decoding::decode(&bytes);
            self.grammar.loaded += text.len();
            let declaration = text
                .strip_prefix("<?xml")
                .filter(|rest| rest.starts_with(is_blank))
                .and_then(|rest| rest.split_once("?>"));
            declaration.map_or(&*text, |(_, rest)| rest).into()
        }))
    }

    /// Reads to the end of the current text with every reference replaced, passing other characters through `plain`.
    fn replace_all(&mut self, vm: &mut Vm, out: &mut String, plain: fn(&mut Self, &str, &mut String)) -> Result<()> {
        while !self.input.rest().is_empty() && self.stage != Stage::Done {
            let run = self.input.take_while(|character| character != '&').to_owned();
            plain(self, &run, out);
            match (!self.input.rest().is_empty()).then(|| self.reference()).flatten() {
                None => {}
                Some(Reference::Character(character)) => out.push(character),
                Some(Reference::Entity(name))
                    if self.entity(&name).is_some_and(|entity| self.enter(&name, entity.data().value.clone())) =>
                {
                    vm.deeper(|vm| self.replace_all(vm, out, plain))?
                }
                Some(Reference::Entity(_)) => {}
            }
        }
        self.input.leave();
        Ok(())
    }

    pub(super) fn attribute_value(&mut self, vm: &mut Vm, raw: String) -> Result<String> {
        if raw.bytes().all(|byte| (b' '..0xef).contains(&byte) && byte != b'&' && byte != b'<') {
            return Ok(raw);
        }
        let mut value = String::new();
        self.input.enter("", raw, 0);
        self.replace_all(vm, &mut value, |parser, run, out| {
            match run.chars().find(|&character| character == '<' || !is_allowed(character)) {
                Some('<') => parser.input.fail(38, "Unescaped '<' not allowed in attributes values"),
                Some(decoding::INVALID) => parser.input.fail(81, "Invalid bytes in character encoding"),
                Some(_) => parser.input.fail(9, "invalid character in attribute value"),
                None => {}
            }
            out.extend(run.chars().map(|character| if is_blank(character) { ' ' } else { character }));
        })?;
        Ok(value)
    }

    pub(super) fn reference_in_content(&mut self, vm: &mut Vm) -> Result<Option<Node>> {
        let name = match self.reference() {
            None => return Ok(None),
            Some(Reference::Character(character)) => {
                return Ok(Some(self.node(Kind::Text, Name::default(), character.into())));
            }
            Some(Reference::Entity(name)) => name,
        };
        let (entity, mut text) = (self.entity(&name), String::new());
        let is_external = entity.as_ref().is_some_and(|entity| !entity.details().system_id.is_empty());
        match entity {
            None => {}
            Some(entity) if !entity.details().notation.is_empty() => {
                self.input.fail(28, format!("Entity reference to unparsed entity {name}"))
            }
            Some(_) if is_external && (self.reports_external || !self.has(LIBXML_NOENT | LIBXML_DTDVALID)) => {}
            Some(entity) if is_external || self.has(LIBXML_NOENT) => {
                let replacement = if is_external { self.load(vm, &entity)? } else { Some(entity.data().value.clone()) };
                replacement.map(|replacement| self.enter(&name, replacement));
                return Ok(None);
            }
            Some(entity) if self.enter(&name, entity.data().value.clone()) => {
                // The reference stays, and knows the text without the tags.
                self.replace_all(vm, &mut text, |_, run, out| {
                    out.extend(run.split('<').enumerate().map(|(index, part)| {
                        if index == 0 { part } else { part.split_once('>').map_or("", |(_, after)| after) }
                    }))
                })?;
            }
            Some(_) => {}
        }
        Ok(Some(self.node(Kind::EntityReference, Name::plain(name), text)))
    }
}
