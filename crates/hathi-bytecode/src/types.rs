//! Declared types.

use std::fmt;

use hathi_heap::Str;

bitflags::bitflags! {
    /// The parts of a type that are not class names.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct TypeMask: u16 {
        const NULL = 1;
        const FALSE = 1 << 1;
        const TRUE = 1 << 2;
        const INT = 1 << 3;
        const FLOAT = 1 << 4;
        const STRING = 1 << 5;
        const ARRAY = 1 << 6;
        const OBJECT = 1 << 7;
        /// Only as a part of `mixed`.
        const RESOURCE = 1 << 8;
        const CALLABLE = 1 << 9;
        const STATIC = 1 << 10;
        const VOID = 1 << 11;
        const NEVER = 1 << 12;
        /// Marks `Traversable|array` that was written `iterable`, which only Reflection shows.
        const WRITTEN_ITERABLE = 1 << 13;

        const BOOL = Self::FALSE.bits() | Self::TRUE.bits();
        const MIXED = (1 << 9) - 1;
    }
}

/// The keywords in the order that PHP prints them.
const KEYWORDS: [(&str, TypeMask); 14] = [
    ("mixed", TypeMask::MIXED),
    ("static", TypeMask::STATIC),
    ("callable", TypeMask::CALLABLE),
    ("object", TypeMask::OBJECT),
    ("array", TypeMask::ARRAY),
    ("string", TypeMask::STRING),
    ("int", TypeMask::INT),
    ("float", TypeMask::FLOAT),
    ("bool", TypeMask::BOOL),
    ("false", TypeMask::FALSE),
    ("true", TypeMask::TRUE),
    ("void", TypeMask::VOID),
    ("never", TypeMask::NEVER),
    ("null", TypeMask::NULL),
];

impl TypeMask {
    /// The mask for a keyword other than `iterable`, in any case.
    pub fn from_keyword(name: &[u8]) -> Option<TypeMask> {
        KEYWORDS.iter().find(|(keyword, _)| name.eq_ignore_ascii_case(keyword.as_bytes())).map(|&(_, mask)| mask)
    }

    /// The keywords that make up the mask, in PHP's order.
    pub fn keywords(mut self) -> impl Iterator<Item = &'static str> {
        let take = move |&&(_, mask): &&(&str, TypeMask)| {
            let is_present = self.contains(mask);
            if is_present {
                self.remove(mask);
            }
            is_present
        };
        KEYWORDS.iter().filter(take).map(|&(keyword, _)| keyword)
    }
}

/// A union of keywords and of intersections of classes.
#[derive(Clone, Debug, Default)]
pub struct Type {
    pub mask: TypeMask,
    /// Each entry is an intersection, most often of one name. `self` and `parent` may stand as names.
    pub classes: Box<[Box<[Str]>]>,
}

impl Type {
    /// Reads a built-in's type, such as `?int` or `Countable|array`.
    pub fn parse(text: &str) -> Type {
        let mut mask = if text.starts_with('?') { TypeMask::NULL } else { TypeMask::empty() };
        let mut classes = Vec::new();
        for mut name in text.trim_start_matches('?').split('|') {
            if name == "iterable" {
                mask |= TypeMask::ARRAY | TypeMask::WRITTEN_ITERABLE;
                name = "Traversable";
            }
            match TypeMask::from_keyword(name.as_bytes()) {
                Some(keyword) => mask |= keyword,
                None => classes.push(Box::from([Str::intern(name.as_bytes())])),
            }
        }
        Type { mask, classes: classes.into() }
    }

    pub fn allows_null(&self) -> bool {
        self.mask.contains(TypeMask::NULL)
    }

    /// The type as PHP prints it, with each class name passed through `name`.
    pub fn describe(&self, name: &dyn Fn(&Str) -> String) -> String {
        let is_union = self.classes.len() + self.mask.keywords().count() > 1;
        let intersection = |names: &[Str]| {
            let text = names.iter().map(name).collect::<Vec<_>>().join("&");
            if is_union && names.len() > 1 { format!("({text})") } else { text }
        };
        let classes = self.classes.iter().map(|names| intersection(names));
        let parts: Vec<String> = classes.chain(self.mask.keywords().map(String::from)).collect();
        match &parts[..] {
            [only, null] if null == "null" && !only.starts_with('(') => format!("?{only}"),
            _ => parts.join("|"),
        }
    }
}

impl From<TypeMask> for Type {
    fn from(mask: TypeMask) -> Type {
        Type { mask, classes: Box::default() }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(&Str::to_string))
    }
}
