//! Parsing HTML 4, by `xmloxide`.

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
