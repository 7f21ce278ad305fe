//! What the source says of each element and the parser's tree does not: its line, and whether it has an end tag.

use super::Node;

/// The length of the markup at the start of `text`, up to the first of `ends` outside quotes.
fn markup_length(text: &str, ends: &[u8]) -> Option<usize> {
    let mut quote = None;
    text.bytes().position(|byte| {
        quote = match quote {
            None => b"\"'".contains(&byte).then_some(byte),
            Some(open) => (open != byte).then_some(open),
        };
        quote.is_none() && ends.contains(&byte)
    })
}

/// Where each start tag of a well-formed document ends.
fn start_tags(source: &str) -> Option<Vec<usize>> {
    const OPAQUE: [(&str, &str); 3] = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")];
    let (mut ends, mut at) = (Vec::new(), 0);
    while let Some(offset) = source[at..].find('<') {
        let markup = &source[at + offset..];
        at += offset;
        at += match OPAQUE.iter().find(|(start, _)| markup.starts_with(start)) {
            Some((_, end)) => markup.find(end)?,
            None => markup_length(markup, b">[")?,
        };
        if !markup.starts_with("</") && !markup.starts_with("<!") && !markup.starts_with("<?") {
            ends.push(at);
        }
    }
    Some(ends)
}

/// Does nothing if the elements are not those of the source, as when entities supplied some.
pub(crate) fn note_tags(document: &Node, source: &str) {
    let elements = || document.subtree().filter(Node::is_element);
    let Some(ends) = start_tags(source).filter(|ends| ends.len() == elements().count()) else { return };
    let (mut line, mut counted) = (1, 0);
    for (element, end) in elements().zip(ends) {
        line += source[std::mem::replace(&mut counted, end)..end].matches('\n').count() as u32;
        let mut data = element.edit();
        (data.line, data.has_end_tag) = (line, !source[..end].ends_with('/'));
    }
}
