//! The string functions of the `standard` extension.

mod byte_set;
mod characters;
mod compare;
pub mod csv;
mod digests;
mod encodings;
mod html;
mod layout;
mod locale;
mod metaphone;
mod pack;
mod printf;
mod query;
mod replace;
mod scanf;
mod search;
mod slashes;
mod slice;
mod split;
mod url;
mod version;

pub use byte_set::ByteSet;
pub use characters::str_rot13;
pub use compare::difference;
pub use digests::{digest_text, md5, sha1};
pub use encodings::{base64_decode, base64_encode, bin2hex, quoted_printable_decode};
use hathi_vm::prelude::*;
pub use html::escape::{ENT_QUOTES, htmlentities, htmlspecialchars};
pub use html::html4_entities;
pub use html::tags::strip_tags;
pub use layout::left_share;
pub use printf::{Source, format_values, vsprintf};
pub use query::{parse_str, set_input_variable};
pub use scanf::sscanf;
pub use search::{find, find_last_byte};
pub use slashes::{addslashes, escape_bytes};
pub use slice::clamp_range;
pub use url::{Url, rawurldecode, rawurlencode, urldecode, urlencode};

pub static EXTENSION: Extension = Extension {
    name: "standard",
    parts: &[
        search::EXPORTS,
        slice::EXPORTS,
        split::EXPORTS,
        replace::EXPORTS,
        characters::EXPORTS,
        printf::EXPORTS,
        layout::EXPORTS,
        compare::EXPORTS,
        slashes::EXPORTS,
        encodings::EXPORTS,
        digests::EXPORTS,
        html::escape::EXPORTS,
        html::tags::EXPORTS,
        url::EXPORTS,
        query::EXPORTS,
        version::EXPORTS,
        pack::EXPORTS,
        scanf::EXPORTS,
        csv::EXPORTS,
        locale::EXPORTS,
        metaphone::EXPORTS,
    ],
};
