//! What libxml2 knows of HTML's elements and attributes. Names are in lower case.

use html5gum::State;

fn is_heading(name: &str) -> bool {
    matches!(name.as_bytes(), [b'h', b'1'..=b'6'])
}

pub fn is_void(name: &str) -> bool {
    matches!(
        name,
        "area"
            | "base"
            | "basefont"
            | "bgsound"
            | "br"
            | "col"
            | "embed"
            | "frame"
            | "hr"
            | "img"
            | "input"
            | "isindex"
            | "keygen"
            | "link"
            | "meta"
            | "param"
            | "source"
            | "track"
            | "wbr"
    )
}

/// How the content is read, if it has no tags.
pub fn text_state(name: &str) -> Option<State> {
    match name {
        "textarea" | "title" => Some(State::RcData),
        "iframe" | "noembed" | "noframes" | "style" | "xmp" => Some(State::RawText),
        "script" => Some(State::ScriptData),
        "plaintext" => Some(State::PlainText),
        _ => None,
    }
}

/// Whether the content has no character references either.
pub fn is_raw(name: &str) -> bool {
    text_state(name).is_some_and(|state| state != State::RcData)
}

/// Whether formatting puts it on a line of its own.
pub fn is_block(name: &str) -> bool {
    is_heading(name)
        || matches!(
            name,
            "address"
                | "area"
                | "base"
                | "blockquote"
                | "body"
                | "caption"
                | "center"
                | "col"
                | "colgroup"
                | "dd"
                | "dir"
                | "div"
                | "dl"
                | "dt"
                | "fieldset"
                | "form"
                | "frame"
                | "frameset"
                | "head"
                | "hr"
                | "html"
                | "isindex"
                | "legend"
                | "li"
                | "link"
                | "menu"
                | "meta"
                | "noframes"
                | "noscript"
                | "ol"
                | "optgroup"
                | "option"
                | "p"
                | "param"
                | "pre"
                | "source"
                | "style"
                | "table"
                | "tbody"
                | "td"
                | "tfoot"
                | "th"
                | "thead"
                | "title"
                | "tr"
                | "ul"
                | "wbr"
        )
}

/// Whether it implies a `head` at the start of a page.
pub fn is_metadata(name: &str) -> bool {
    matches!(name, "base" | "link" | "meta" | "script" | "style" | "title")
}

/// Whether leaving out its end tag is reported.
pub fn needs_end_tag(name: &str) -> bool {
    matches!(
        name,
        "b" | "big" | "center" | "em" | "font" | "i" | "s" | "small" | "strike" | "strong" | "sub" | "sup" | "tt" | "u"
    )
}

/// Whether blanks at its start and after it count even under `LIBXML_NOBLANKS`.
pub fn keeps_blanks(name: &str) -> bool {
    is_heading(name)
        || needs_end_tag(name) && !matches!(name, "sub" | "sup")
        || matches!(
            name,
            "a" | "abbr"
                | "acronym"
                | "address"
                | "applet"
                | "bdo"
                | "blockquote"
                | "body"
                | "button"
                | "caption"
                | "cite"
                | "code"
                | "dd"
                | "del"
                | "dfn"
                | "div"
                | "dt"
                | "form"
                | "iframe"
                | "ins"
                | "kbd"
                | "label"
                | "legend"
                | "li"
                | "noframes"
                | "noscript"
                | "object"
                | "p"
                | "pre"
                | "q"
                | "samp"
                | "span"
                | "td"
                | "th"
                | "var"
        )
}

/// An end tag closes no element that ranks higher than its own.
pub fn rank(name: &str) -> u8 {
    match name {
        "div" => 1,
        "td" | "th" => 2,
        "tr" => 3,
        "tbody" | "tfoot" | "thead" => 4,
        "table" => 5,
        "body" | "head" => 6,
        "html" => 7,
        _ => 0,
    }
}

/// Whether the innermost open element ends where another starts.
pub fn is_closed_by(open: &str, new: &str) -> bool {
    match open {
        "a" => matches!(new, "a" | "fieldset" | "table" | "td" | "th"),
        "address" => matches!(new, "dd" | "dl" | "dt" | "form" | "li" | "ul"),
        "b" | "i" => matches!(new, "center" | "p" | "td" | "th"),
        "big" | "s" | "small" | "strike" | "tt" => new == "p",
        "caption" => matches!(new, "col" | "colgroup" | "tbody" | "tfoot" | "thead" | "tr"),
        "colgroup" => matches!(new, "colgroup" | "tbody" | "tfoot" | "thead" | "tr"),
        "dd" => new == "dt",
        "dir" | "menu" => matches!(new, "dd" | "dl" | "dt" | "form" | "ul"),
        "dl" => matches!(new, "form" | "li"),
        "dt" => matches!(new, "dd" | "dl"),
        "font" => matches!(new, "center" | "td" | "th"),
        "form" | "ol" => new == "form",
        "head" => {
            is_heading(new)
                || needs_end_tag(new)
                || matches!(
                    new,
                    "a" | "abbr"
                        | "acronym"
                        | "address"
                        | "bdo"
                        | "blockquote"
                        | "body"
                        | "br"
                        | "cite"
                        | "code"
                        | "dd"
                        | "dfn"
                        | "dir"
                        | "div"
                        | "dl"
                        | "dt"
                        | "fieldset"
                        | "form"
                        | "frameset"
                        | "hr"
                        | "iframe"
                        | "img"
                        | "kbd"
                        | "li"
                        | "listing"
                        | "map"
                        | "menu"
                        | "ol"
                        | "p"
                        | "pre"
                        | "q"
                        | "samp"
                        | "span"
                        | "table"
                        | "ul"
                        | "var"
                        | "xmp"
                )
        }
        "legend" => new == "fieldset",
        "li" => new == "li",
        "listing" | "pre" => matches!(new, "dd" | "dl" | "dt" | "fieldset" | "form" | "li" | "table" | "ul"),
        "option" => matches!(new, "optgroup" | "option"),
        "p" => {
            is_heading(new)
                || matches!(
                    new,
                    "address"
                        | "blockquote"
                        | "body"
                        | "caption"
                        | "center"
                        | "col"
                        | "colgroup"
                        | "dd"
                        | "dir"
                        | "div"
                        | "dl"
                        | "dt"
                        | "fieldset"
                        | "form"
                        | "frameset"
                        | "head"
                        | "hr"
                        | "li"
                        | "listing"
                        | "menu"
                        | "ol"
                        | "p"
                        | "pre"
                        | "table"
                        | "tbody"
                        | "td"
                        | "tfoot"
                        | "th"
                        | "title"
                        | "tr"
                        | "ul"
                        | "xmp"
                )
        }
        "span" => matches!(new, "td" | "th"),
        "tbody" | "thead" => matches!(new, "tbody" | "tfoot"),
        "td" | "th" => matches!(new, "tbody" | "td" | "tfoot" | "th" | "tr"),
        "tfoot" => new == "tbody",
        "tr" => matches!(new, "tbody" | "tfoot" | "tr"),
        "u" => matches!(new, "p" | "td" | "th"),
        "ul" => matches!(new, "address" | "form" | "menu" | "pre"),
        _ => is_heading(open) && matches!(new, "fieldset" | "form" | "li" | "p" | "table"),
    }
}

/// Whether the attribute has its name for its value when it is written without one.
pub fn is_boolean(attribute: &str) -> bool {
    matches!(
        attribute,
        "checked"
            | "compact"
            | "declare"
            | "defer"
            | "disabled"
            | "ismap"
            | "multiple"
            | "nohref"
            | "noresize"
            | "noshade"
            | "nowrap"
            | "readonly"
            | "selected"
    )
}
