//! Which entities and characters each kind of document has.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

#[derive(Clone, Copy, PartialEq)]
pub enum Doctype {
    Html4,
    Xml,
    Xhtml,
    Html5,
}

/// HTML 4's entities beyond those of XML. Their characters are HTML 5's, but for the angle brackets.
const HTML4_NAMES: &str = "\
    nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 sup3 acute \
    micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc Atilde Auml Aring AElig \
    Ccedil Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times Oslash \
    Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring aelig ccedil egrave eacute \
    ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute ocirc otilde ouml divide oslash ugrave uacute ucirc \
    uuml yacute thorn yuml OElig oelig Scaron scaron Yuml fnof circ tilde Alpha Beta Gamma Delta Epsilon Zeta Eta \
    Theta Iota Kappa Lambda Mu Nu Xi Omicron Pi Rho Sigma Tau Upsilon Phi Chi Psi Omega alpha beta gamma delta \
    epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigmaf sigma tau upsilon phi chi psi omega \
    thetasym upsih piv ensp emsp thinsp zwnj zwj lrm rlm ndash mdash lsquo rsquo sbquo ldquo rdquo bdquo dagger \
    Dagger bull hellip permil prime Prime lsaquo rsaquo oline frasl euro image weierp real trade alefsym larr uarr \
    rarr darr harr crarr lArr uArr rArr dArr hArr forall part exist empty nabla isin notin ni prod sum minus lowast \
    radic prop infin ang and or cap cup int there4 sim cong asymp ne equiv le ge sub sup nsub sube supe oplus otimes \
    perp sdot lceil rceil lfloor rfloor loz spades clubs hearts diams";

type Texts = HashMap<&'static str, &'static str>;
pub type Names = BTreeMap<&'static str, &'static str>;

static HTML5: LazyLock<Texts> = LazyLock::new(|| {
    let terminated = |entity: &entities::Entity| Some((entity.entity[1..].strip_suffix(';')?, entity.characters));
    entities::ENTITIES.iter().filter_map(terminated).collect()
});

static HTML4: LazyLock<Texts> = LazyLock::new(|| {
    HTML4_NAMES.split(' ').map(|name| (name, HTML5[name])).chain([("lang", "\u{2329}"), ("rang", "\u{232a}")]).collect()
});

/// Of several names for one text, HTML 4's is preferred, and then the shortest in lower case.
fn inverted(texts: &Texts) -> Names {
    let mut entries: Vec<_> = texts.iter().map(|(&name, &text)| (text, name)).collect();
    entries.sort_by_key(|&(_, name)| (HTML4.contains_key(name), usize::MAX - name.len(), name));
    entries.into_iter().collect()
}

impl Doctype {
    /// The text of one of the entities that `htmlspecialchars` writes.
    pub fn special(self, name: &str) -> Option<&'static str> {
        match name {
            "amp" => Some("&"),
            "lt" => Some("<"),
            "gt" => Some(">"),
            "quot" => Some("\""),
            "apos" if self != Self::Html4 => Some("'"),
            _ => None,
        }
    }

    pub fn text_of(self, name: &str) -> Option<&'static str> {
        self.special(name).or_else(|| match self {
            Self::Xml => None,
            Self::Html4 | Self::Xhtml => HTML4.get(name).copied(),
            Self::Html5 => HTML5.get(name).copied(),
        })
    }

    /// The entity's name for each text that has one.
    pub fn names(self) -> Option<&'static Names> {
        static NAMES4: LazyLock<Names> = LazyLock::new(|| inverted(&HTML4));
        static NAMES5: LazyLock<Names> = LazyLock::new(|| inverted(&HTML5));
        match self {
            Self::Xml => None,
            Self::Html4 | Self::Xhtml => Some(&NAMES4),
            Self::Html5 => Some(&NAMES5),
        }
    }

    /// Whether a document may contain the character.
    pub fn allows(self, character: char) -> bool {
        let code = u32::from(character);
        match (self, code) {
            (_, 0x09 | 0x0a | 0x0d | 0x20..=0x7e) | (Self::Html5, 0x0c) => true,
            (Self::Html4, _) => code >= 0xa0,
            (Self::Html5, _) => code >= 0xa0 && code & 0xffff < 0xfffe && !(0xfdd0..=0xfdef).contains(&code),
            (Self::Xml | Self::Xhtml, _) => code >= 0x20 && !matches!(code, 0xfffe | 0xffff),
        }
    }
}
