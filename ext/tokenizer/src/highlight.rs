//! The functions of the `standard` extension that print source: highlighted, or stripped.

use hathi_syntax::Kind;
use hathi_vm::prelude::*;

use crate::tokens::tokenize;

/// The setting that has a token's colour.
fn colour_setting(kind: Kind) -> &'static str {
    match kind {
        Kind::InlineHtml => "highlight.html",
        Kind::Comment | Kind::DocComment => "highlight.comment",
        Kind::Quote | Kind::StringContent | Kind::QuotedString => "highlight.string",
        Kind::OpenTag | Kind::EchoTag | Kind::CloseTag => "highlight.default",
        _ if (Kind::Integer..=Kind::OffsetNumber).contains(&kind) => "highlight.default",
        _ if (Kind::MagicLine..=Kind::MagicNamespace).contains(&kind) => "highlight.default",
        _ => "highlight.keyword",
    }
}

/// The source as HTML.
pub fn highlighted(vm: &mut Vm, code: &[u8]) -> Result<Str> {
    let text_setting = colour_setting(Kind::InlineHtml);
    let styled =
        |vm: &Vm, tag: &str, setting| format!("<{tag} style=\"color: {}\">", vm.ini(setting).unwrap_or_default());
    let (mut html, mut current) = (StrBuf::new(), text_setting);
    html.push_str(&format!("<pre>{}", styled(vm, "code", current)));
    tokenize(vm, code, 0, |vm, token| {
        let setting = colour_setting(token.kind);
        if token.kind != Kind::Whitespace && setting != current {
            html.push_str(if current == text_setting { "" } else { "</span>" });
            html.push_str(&if setting == text_setting { String::new() } else { styled(vm, "span", setting) });
            current = setting;
        }
        token.text(code).iter().try_for_each(|byte| {
            Ok(html.append(match byte {
                b'<' => b"&lt;",
                b'>' => b"&gt;",
                b'&' => b"&amp;",
                b'\t' => b"    ",
                other => std::slice::from_ref(other),
            })?)
        })
    })?;
    html.push_str(if current == text_setting { "</code></pre>" } else { "</span></code></pre>" });
    Ok(html.finish())
}

fn highlight(vm: &mut Vm, code: &[u8], returns: bool) -> Result<Value> {
    let html = highlighted(vm, code)?;
    if returns { Ok(html.into()) } else { vm.echo(&html).map(|()| Value::TRUE) }
}

#[php_function(returns = "string|true")]
fn highlight_string(vm: &mut Vm, string: &Str, #[default(false)] r#return: bool) -> Result<Value> {
    highlight(vm, string, r#return)
}

#[php_function(returns = "string|bool")]
fn highlight_file(vm: &mut Vm, filename: &Str, #[default(false)] r#return: bool) -> Result<Value> {
    match hathi_ext_files::read_file(vm, 1, filename)? {
        Some(code) => highlight(vm, &code, r#return),
        None => vm.warning(format!("Failed opening '{filename}' for highlighting")).map(|()| Value::FALSE),
    }
}

#[php_function]
fn php_strip_whitespace(vm: &mut Vm, filename: &Str) -> Result<Str> {
    let code = hathi_ext_files::read_file(vm, 1, filename)?.unwrap_or_default();
    stripped(vm, &code)
}

/// The source without comments, and with each run of white space as one space.
pub fn stripped(vm: &mut Vm, code: &[u8]) -> Result<Str> {
    let (mut stripped, mut after_space, mut after_heredoc) = (StrBuf::new(), false, false);
    tokenize(vm, code, 0, |_, token| {
        let (is_space, text) = (token.kind == Kind::Whitespace, token.text(code));
        // A heredoc's closing line ends after the next token.
        if std::mem::replace(&mut after_heredoc, token.kind == Kind::HeredocEnd) {
            stripped.append(&[if is_space { b"" } else { text }, b"\n"].concat())?;
            after_space = true;
        } else if !matches!(token.kind, Kind::Comment | Kind::DocComment) {
            let repeats_space = std::mem::replace(&mut after_space, is_space) && is_space;
            stripped.append(if repeats_space {
                b""
            } else if is_space {
                b" "
            } else {
                text
            })?;
        }
        Ok(())
    })?;
    Ok(stripped.finish())
}

php_exports! {
    functions: highlight_string, highlight_file, show_source = highlight_file, php_strip_whitespace;
    settings:
        "highlight.comment" = "#FF8000", "highlight.default" = "#0000BB", "highlight.html" = "#000000",
        "highlight.keyword" = "#007700", "highlight.string" = "#DD0000";
}
