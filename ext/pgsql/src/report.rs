//! The server's errors and notices, as libpq shows them.

use hathi_ext_pdo::Fault;
use hathi_vm::prelude::Shown;

use crate::messages::Body;

/// The code that PDO gives every error of this driver.
pub(crate) const FATAL_ERROR: i64 = 7;
/// How much of a long line of SQL is shown, and the least of it that follows the place of the error.
const SHOWN_CHARACTERS: usize = 60;
const LEAST_AFTER: usize = 10;

/// The line of `sql` in which a character lies, counted from one, with a mark under it.
fn marked_line(sql: &[u8], position: usize) -> Option<String> {
    let (text, place): (Vec<char>, _) =
        (String::from_utf8_lossy(sql).replace('\t', " ").chars().collect(), position.checked_sub(1)?);
    let is_break = |char: &char| matches!(char, '\n' | '\r');
    let before = text.get(..place)?;
    let number = 1 + String::from_iter(before).replace("\r\n", "\n").matches(['\n', '\r']).count();
    let line = before.iter().rposition(is_break).map_or(0, |at| at + 1)
        ..place + text[place..].iter().take_while(|char| !is_break(char)).count();
    let end = line.end.min((line.start + SHOWN_CHARACTERS).max(place + LEAST_AFTER));
    let start = line.start.max(end.saturating_sub(SHOWN_CHARACTERS));
    let prefix = format!("LINE {number}: {}", if start > line.start { "..." } else { "" });
    let (shown, cut) = (String::from_iter(&text[start..end]), if end < line.end { "..." } else { "" });
    Some(format!("\n{prefix}{shown}{cut}\n{}^", " ".repeat(prefix.len() + place - start)))
}

/// `sql` is what the server was running.
pub(crate) fn read(body: &[u8], sql: &[u8]) -> Fault {
    let mut body = Body(body);
    let fields: Vec<_> = std::iter::from_fn(|| body.string().split_first()).collect();
    let field = |letter: u8| fields.iter().find(|(known, _)| **known == letter).map(|(_, value)| *value);
    let mut text = format!("{}:  {}", Shown(field(b'S').unwrap_or_default()), Shown(field(b'M').unwrap_or_default()));
    let place = field(b'P').map(|position| (sql, position)).or(field(b'q').zip(field(b'p')));
    text.extend(place.and_then(|(sql, position)| marked_line(sql, hathi_ops::str_to_int(position) as usize)));
    let is_error = matches!(field(b'V'), Some(b"ERROR" | b"FATAL" | b"PANIC"));
    for (letter, label) in [(b'D', "DETAIL"), (b'H', "HINT"), (b'q', "QUERY"), (b'W', "CONTEXT")] {
        text.extend(
            field(letter).filter(|_| is_error || letter != b'W').map(|value| format!("\n{label}:  {}", Shown(value))),
        );
    }
    Fault::new(&String::from_utf8_lossy(field(b'C').unwrap_or(b"HY000")), FATAL_ERROR, text)
}
