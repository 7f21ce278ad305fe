//! Parsing HTML 4, by `xmloxide`.

use std::cell::LazyCell;
use std::collections::HashSet;

use encoding_rs::Encoding;
use xmloxide::html::HtmlParseOptions;

use super::{LIBXML_HTML_NODEFDTD, LIBXML_HTML_NOIMPLIED, LIBXML_NOBLANKS, Problem};
use crate::tree::{self, Kind, Node, on_large_stack};

/// The encoding that a page names. One that names none is in windows-1252, unless it is plain ASCII.
fn encoding_of(source: &[u8]) -> String {
    let head = crate::text(&source[..source.len().min(4096)]);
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

fn drop_blanks(element: &Node) {
    let texts: Vec<_> = element.children().filter(|child| child.kind() == Kind::Text).collect();
    if element.children().nth(1).is_some() && texts.iter().all(|text| text.data().value.trim_ascii().is_empty()) {
        texts.iter().for_each(Node::detach);
    }
}

/// The words that the source has on both sides of an `=`, as in `id="id"`, in lower case.
fn self_named(source: &str) -> HashSet<String> {
    let ends_word = |character: char| character.is_ascii_whitespace() || "\"'</>".contains(character);
    let sides = source.split('=').zip(source.split('=').skip(1));
    let words = sides.filter_map(|(before, after)| {
        let name = before.trim_ascii_end().rsplit(ends_word).next()?;
        let value = after.trim_ascii_start().trim_start_matches(['"', '\'']).split(ends_word).next()?;
        name.eq_ignore_ascii_case(value).then(|| name.to_ascii_lowercase())
    });
    words.collect()
}

/// `xmloxide` takes `hidden` for `hidden="hidden"`, which libxml2 does only with the boolean attributes of HTML 4. Where the
/// source has the long form of a name, all of its uses keep that.
fn clear_implied_values(document: &Node, source: &str) {
    let written = LazyCell::new(|| self_named(source));
    let is_implied = |attribute: &Node| {
        let data = attribute.data();
        data.value == data.name.local && !tree::is_boolean(attribute) && !written.contains(&data.value)
    };
    for attribute in document.subtree().flat_map(|node| node.attributes()).filter(is_implied) {
        let mut data = attribute.edit();
        (data.value, data.lacks_value) = (String::new(), true);
    }
}

/// The document, unless it is too broken, and all that is wrong with it.
pub fn parse(source: &[u8], file: &str, options: i64) -> (Option<Node>, Vec<Problem>) {
    let encoding = encoding_of(source);
    let text = Encoding::for_label(encoding.as_bytes()).unwrap_or(encoding_rs::WINDOWS_1252).decode(source).0;
    let problem = |message: &str, at: xmloxide::error::SourceLocation| Problem {
        line: at.line,
        column: at.column,
        file: file.into(),
        ..Problem::error(message)
    };
    let settings = HtmlParseOptions::default().no_implied(options & LIBXML_HTML_NOIMPLIED != 0);
    let parsed = match on_large_stack(|| xmloxide::html::parse_html_with_options(&text, &settings)) {
        Ok(Ok(parsed)) => parsed,
        Err(lack) => return (None, vec![Problem::error(lack.to_string())]),
        Ok(Err(error)) => return (None, vec![problem(&error.message, error.location)]),
    };
    let document = tree::import(&parsed);
    clear_implied_values(&document, &text);
    {
        let mut details = document.details();
        (details.is_html, details.standalone, details.encoding, details.uri) =
            (true, Some(true), encoding, file.into());
    }
    if options & LIBXML_HTML_NODEFDTD != 0 && !text.trim_start().starts_with("<!") {
        document.children().filter(|node| node.kind() == Kind::Doctype).for_each(|doctype| doctype.detach());
    }
    if options & LIBXML_NOBLANKS != 0 {
        document.subtree().filter(Node::is_element).collect::<Vec<_>>().iter().for_each(drop_blanks);
    }
    // HTML may leave end tags out.
    let is_omission =
        |message: &str| message.starts_with("unclosed element") || message.starts_with("implicitly closing");
    let faults = parsed.diagnostics.iter().filter(|fault| !is_omission(&fault.message));
    (Some(document), faults.map(|fault| problem(&fault.message, fault.location)).collect())
}
