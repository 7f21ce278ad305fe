//! Reading and writing HTML as libxml2 does: HTML5's tokens, from `html5gum`, in a tree by older rules.

mod build;
mod elements;
mod write;

use std::convert::Infallible;

use encoding_rs::Encoding;
use html5gum::emitters::callback::{Callback, CallbackEmitter, CallbackEvent};
use html5gum::{Emitter, ForwardingEmitter, Span, State, Tokenizer};

use crate::libxml::{LIBXML_HTML_NODEFDTD, Problem};
use crate::text;
use crate::tree::{Kind, Name, Node};
use build::{Builder, StartTag};

/// The encoding that a page names. One that names none is in windows-1252, unless it is plain ASCII.
fn encoding_of(source: &[u8]) -> String {
    let head = text(&source[..source.len().min(4096)]);
    let after =
        |word: &str| Some(head[head.to_ascii_lowercase().find(word)? + word.len()..].trim_start_matches(['"', '\'']));
    let label = after("charset=")
        .or_else(|| after("encoding="))
        .and_then(|rest| rest.split(['"', '\'', ' ', '>', ';', '?', '/']).next());
    match label.filter(|label| Encoding::for_label(label.as_bytes()).is_some()) {
        Some(label) => label.into(),
        None if Encoding::for_bom(source).is_some() => "UTF-8".into(),
        None => if source.is_ascii() { "" } else { "windows-1252" }.into(),
    }
}

/// Hands tokens to the builder.
struct Tokens<'a> {
    source: &'a str,
    builder: &'a mut Builder,
    tag: StartTag,
    /// Whether a document type may still come.
    is_in_prolog: bool,
    /// How to read on after the tag that has just ended.
    next_state: Option<State>,
    /// How much of the source has had its lines counted, and where the last of those starts.
    counted: usize,
    line_start: usize,
}

impl Tokens<'_> {
    fn move_to(&mut self, end: usize) {
        for at in memchr::memchr_iter(b'\n', self.source.as_bytes().get(self.counted..end).unwrap_or_default()) {
            (self.builder.line, self.line_start) = (self.builder.line + 1, self.counted + at + 1);
        }
        self.counted = self.counted.max(end);
        self.builder.column = (self.counted - self.line_start + 1) as u32;
    }

    fn doctype(&mut self, written: &str, name: &[u8], ids: [Option<&[u8]>; 2]) {
        // The tokenizer has put the name in lower case.
        let name = written.get("<!doctype".len()..).and_then(|rest| rest.trim_ascii_start().get(..name.len()));
        add_doctype(&self.builder.document, name.unwrap_or_default(), ids.map(|id| text(id.unwrap_or_default())));
    }
}

fn add_doctype(document: &Node, name: &str, ids: [String; 2]) {
    let doctype = Node::new(Kind::Doctype, Name::plain(name), String::new(), Some(document));
    {
        let details = &mut *doctype.details();
        [details.public_id, details.system_id] = ids;
    }
    document.insert(&doctype, document.first_child().as_ref());
}

impl Callback<Infallible, usize> for Tokens<'_> {
    fn handle_event(&mut self, event: CallbackEvent<'_>, span: Span<usize>) -> Option<Infallible> {
        (!self.builder.has_stopped).then(|| self.move_to(span.end))?;
        let written = self.source.get(span.start..span.end).unwrap_or_default();
        let is_in_prolog = self.is_in_prolog;
        self.is_in_prolog &= match event {
            CallbackEvent::String { value } => value.trim_ascii().is_empty(),
            _ => matches!(event, CallbackEvent::Comment { .. } | CallbackEvent::ProcessingInstruction { .. }),
        };
        match event {
            CallbackEvent::OpenStartTag { name } => self.tag = StartTag { name: text(name), attributes: Vec::new() },
            CallbackEvent::AttributeName { name } => {
                let has_value = self.source.as_bytes().get(span.end..)?.trim_ascii_start().starts_with(b"=");
                self.tag.attributes.push((text(name), has_value.then(String::new)));
            }
            CallbackEvent::AttributeValue { value } => self.tag.attributes.last_mut()?.1 = Some(text(value)),
            CallbackEvent::CloseStartTag { self_closing } => {
                let opened = self.builder.start(std::mem::take(&mut self.tag), self_closing)?;
                self.next_state = elements::text_state(&opened.data().name.local);
            }
            CallbackEvent::EndTag { name } => self.builder.end(&String::from_utf8_lossy(name)),
            CallbackEvent::String { value } => {
                String::from_utf8_lossy(value).split('\0').for_each(|part| self.builder.text(part))
            }
            CallbackEvent::Comment { value } => self.builder.comment(text(value)),
            CallbackEvent::ProcessingInstruction { .. } => {
                let comment = written.strip_prefix('<')?;
                self.builder.comment(comment.strip_suffix('>').unwrap_or(comment).into());
            }
            CallbackEvent::Doctype { name, public_identifier, system_identifier, .. } if is_in_prolog => {
                self.doctype(written, name, [public_identifier, system_identifier])
            }
            _ => {}
        }
        None
    }
}

/// Lets the builder say how an element's content is read.
struct Steered<'a>(CallbackEmitter<Tokens<'a>, Infallible, usize>);

impl ForwardingEmitter for Steered<'_> {
    type Token = Infallible;

    fn inner(&mut self) -> &mut impl Emitter<Token = Infallible> {
        &mut self.0
    }

    fn should_emit_errors(&mut self) -> bool {
        false
    }

    fn emit_current_tag(&mut self) -> Option<State> {
        Emitter::emit_current_tag(&mut self.0).or(self.0.callback_mut().next_state.take())
    }
}

/// The document, and all that is wrong with it.
pub fn parse(source: &[u8], file: &str, options: i64) -> (Node, Vec<Problem>) {
    let encoding = encoding_of(source);
    let source = &Encoding::for_label(encoding.as_bytes()).unwrap_or(encoding_rs::WINDOWS_1252).decode(source).0;
    let document = Node::new_document("1.0", &encoding);
    {
        let mut details = document.details();
        (details.is_html, details.standalone, details.uri) = (true, Some(true), file.into());
    }
    let mut builder = Builder::new(document.clone(), options);
    let tokens = Tokens {
        source,
        builder: &mut builder,
        tag: StartTag::default(),
        is_in_prolog: true,
        next_state: None,
        counted: 0,
        line_start: 0,
    };
    let Ok(()) = Tokenizer::new_with_emitter(&**source, Steered(CallbackEmitter::new(tokens))).finish();
    if options & LIBXML_HTML_NODEFDTD == 0 && document.children().all(|node| node.kind() != Kind::Doctype) {
        let ids = ["-//W3C//DTD HTML 4.0 Transitional//EN", "http://www.w3.org/TR/REC-html40/loose.dtd"];
        add_doctype(&document, "html", ids.map(String::from));
    }
    (document, builder.problems)
}
