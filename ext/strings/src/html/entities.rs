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

/// The names that PHP writes in HTML 5, where they are not those that `inverted` would choose.
const PREFERRED_NAMES: &str = "\
    Because Breve CapitalDifferentialD Cedilla CenterDot CircleDot CirclePlus CircleTimes Congruent ContourIntegral \
    Coproduct DiacriticalAcute DiacriticalDoubleAcute DiacriticalTilde DifferentialD DoubleContourIntegral DoubleDot \
    DoubleLeftArrow DoubleLongRightArrow DoubleRightTee DoubleUpArrow DownArrowUpArrow DownTee DownTeeArrow Downarrow \
    Exists Fouriertrf GreaterTilde Hacek HilbertSpace HorizontalLine HumpEqual Ifr ImaginaryI Implies Integral \
    InvisibleTimes LeftArrowBar LeftDoubleBracket LeftFloor LeftTeeArrow LeftTriangleEqual LessTilde \
    LongLeftRightArrow LongRightArrow LowerRightArrow Lsh Mellintrf MinusPlus NotCongruent NotEqual \
    NotGreaterFullEqual NotGreaterGreater NotGreaterLess NotLess NotLessEqual NotPrecedesEqual NotPrecedesSlantEqual \
    NotRightTriangleEqual NotSquareSubsetEqual NotSquareSupersetEqual NotSubsetEqual NotSucceeds NotSucceedsEqual \
    NotSucceedsSlantEqual NotSupersetEqual NotTilde OpenCurlyDoubleQuote OpenCurlyQuote OverBracket \
    PrecedesSlantEqual ReverseElement ReverseUpEquilibrium Rfr RightAngleBracket RightArrowBar RightCeiling \
    RightDoubleBracket RightDownVector RightFloor RightTriangleEqual RightUpVector Sqrt Square SquareSubsetEqual \
    SquareSupersetEqual SubsetEqual SucceedsEqual SucceedsTilde Supset ThinSpace TildeFullEqual TripleDot UnionPlus \
    UpDownArrow UpTeeArrow Updownarrow UpperRightArrow Verbar aleph angle approx backepsilon backprime backsimeq \
    between bigcap bigcirc bigcup bigoplus bigotimes bigsqcup bigtriangledown bigtriangleup biguplus bkarow \
    blacktriangle blacktriangledown blacktriangleleft blacktriangleright boxminus boxplus circeq coloneq complexes \
    curlyeqprec curlyvee curlywedge curvearrowleft dbkarow ddotseq diamond diamondsuit doteqdot doublebarwedge \
    downdownarrows drbkarow epsi eqcolon expectation exponentiale fallingdotseq geqq gneqq gtrdot gtreqless gvertneqq \
    half hyphen iiiint imagline inodot isinv lagran langle lbrace lbrack leftharpoondown leftharpoonup \
    leftrightharpoons leq lessdot lesseqgtr lesseqqgtr lessgtr llcorner lneqq longleftarrow looparrowright lozenge \
    lvertneqq maltese nLeftarrow napprox naturals ngeq ngtr nleftarrow nleftrightarrow notniva nparallel nshortmid \
    nsupset nsupseteqq ntriangleright nwarrow orderof pitchfork planck prec precapprox preceq precnapprox precneqq \
    precnsim precsim primes rationals realine rightleftarrows rightleftharpoons risingdotseq seswar shortparallel \
    sigmav simeq spadesuit sqsupset squarf srarr ssetmn straightepsilon straightphi subsetneq subsetneqq succ \
    succapprox succcurlyeq succnapprox supseteqq supsetneq triangle triangledown triangleq twoheadrightarrow ulcorner \
    upsi upuparrows urcorner varkappa varsupsetneqq vartriangleleft wp xvee xwedge";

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
        static NAMES5: LazyLock<Names> = LazyLock::new(|| {
            let mut names = inverted(&HTML5);
            names.extend(PREFERRED_NAMES.split(' ').map(|name| (HTML5[name], name)));
            names
        });
        match self {
            Self::Xml => None,
            Self::Html4 | Self::Xhtml => Some(&NAMES4),
            Self::Html5 => Some(&NAMES5),
        }
    }

    /// Whether a numeric reference to this code may stand in a document.
    pub fn allows_reference(self, code: u32) -> bool {
        match self {
            Self::Html4 => true,
            Self::Html5 => {
                matches!(code, 0xd800..=0xdfff)
                    || code != 0x0d && char::from_u32(code).is_some_and(|it| self.allows(it))
            }
            Self::Xml | Self::Xhtml => char::from_u32(code).is_some_and(|character| self.allows(character)),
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
