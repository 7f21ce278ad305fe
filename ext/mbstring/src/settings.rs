//! The internal encoding, the detection order and the substitute character.

use hathi_vm::prelude::*;

use crate::encoding::{ASCII, ENCODINGS, Encoding, UTF8};

#[derive(Clone, Copy)]
enum Substitute {
    Character(char),
    None,
    Long,
    Entity,
}

pub struct Language {
    name: &'static str,
    short: &'static str,
    pub mail_charset: &'static str,
    /// What `auto` stands for, after ASCII.
    likely: &'static [&'static str],
}

static LANGUAGES: [Language; 9] = {
    const fn language(
        name: &'static str,
        short: &'static str,
        mail_charset: &'static str,
        likely: &'static [&'static str],
    ) -> Language {
        Language { name, short, mail_charset, likely }
    }
    [
        language("neutral", "neutral", "UTF-8", &["UTF-8"]),
        language("uni", "universal", "UTF-8", &["UTF-8"]),
        language("English", "en", "ISO-8859-1", &["UTF-8"]),
        language("German", "de", "ISO-8859-15", &["UTF-8"]),
        language("Japanese", "ja", "ISO-2022-JP", &["JIS", "UTF-8", "EUC-JP", "SJIS"]),
        language("Korean", "ko", "ISO-2022-KR", &["UTF-8", "EUC-KR", "UHC"]),
        language("Russian", "ru", "KOI8-R", &["UTF-8", "KOI8-R", "Windows-1251", "CP866"]),
        language("Turkish", "tr", "ISO-8859-9", &["UTF-8", "ISO-8859-9", "Windows-1254"]),
        language("Ukrainian", "ua", "KOI8-U", &["UTF-8", "KOI8-U"]),
    ]
};

impl Language {
    fn named(name: &[u8]) -> Option<&'static Self> {
        LANGUAGES.iter().find(|language| {
            [language.name, language.short].iter().any(|known| known.as_bytes().eq_ignore_ascii_case(name))
        })
    }

    pub fn current(vm: &Vm) -> &'static Self {
        vm.ini("mbstring.language").and_then(|name| Self::named(&name)).unwrap_or(&LANGUAGES[0])
    }

    /// The transfer encodings of a mail's headers and of its body.
    pub fn mail_encodings(&self) -> [&'static str; 2] {
        match self.mail_charset {
            "UTF-8" => ["BASE64"; 2],
            "ISO-2022-JP" | "ISO-2022-KR" => ["BASE64", "7bit"],
            _ => ["Quoted-Printable", "8bit"],
        }
    }

    fn likely(&self) -> impl Iterator<Item = &'static Encoding> {
        [ASCII].into_iter().chain(self.likely.iter().filter_map(|name| Encoding::named(name.as_bytes())))
    }
}

/// What the functions have set. Where one is `None`, the ini settings decide.
#[derive(Default)]
pub struct Settings {
    internal: Option<&'static Encoding>,
    /// How many characters have been substituted.
    pub illegal_count: i64,
    /// The encoding that the latest `mb_parse_str` found.
    pub input: Option<&'static Encoding>,
    /// The name that a function was given last, whose deprecation is not repeated.
    last_armor: Vec<u8>,
    detect_order: Option<Vec<&'static Encoding>>,
    substitute: Option<Substitute>,
    pub output: Option<Option<&'static Encoding>>,
    /// The internal encoding by the ini settings, and their generation.
    configured: Option<(u64, &'static Encoding)>,
}

#[inline(always)]
fn internal(vm: &mut Vm) -> &'static Encoding {
    let generation = vm.settings.generation;
    match *vm.state() {
        Settings { internal: Some(encoding), .. } => encoding,
        Settings { configured: Some((known, encoding)), .. } if known == generation => encoding,
        _ => {
            std::hint::cold_path();
            let name =
                vm.ini("mbstring.internal_encoding").filter(|name| !name.is_empty()).or_else(|| vm.default_charset());
            let encoding = name.and_then(|name| Encoding::named(&name)).unwrap_or(UTF8);
            vm.state::<Settings>().configured.insert((generation, encoding)).1
        }
    }
}

pub fn detect_order(vm: &mut Vm) -> Vec<&'static Encoding> {
    let chosen = vm.state::<Settings>().detect_order.clone();
    chosen
        .or_else(|| chosen_list(vm, 1, &vm.ini("mbstring.detect_order")?.into()).ok())
        .unwrap_or_else(|| Language::current(vm).likely().collect())
}

impl Substitute {
    fn from_value(value: &Value) -> Option<Self> {
        match value.as_str().map(|name| name.to_ascii_lowercase()).as_deref() {
            None => Some(Self::Character(char::from_u32(value.as_int()?.try_into().ok()?)?)),
            Some(b"none") => Some(Self::None),
            Some(b"long") => Some(Self::Long),
            Some(b"entity") => Some(Self::Entity),
            Some(_) => None,
        }
    }

    fn current(vm: &mut Vm) -> Self {
        let configured = |text: Str| Self::from_value(&hathi_ops::numeric(&text).map_or(text.into(), Value::from));
        let chosen = vm.state::<Settings>().substitute;
        chosen.or_else(|| vm.ini("mbstring.substitute_character").and_then(configured)).unwrap_or(Self::Character('?'))
    }

    fn counted(vm: &mut Vm) -> Self {
        vm.state::<Settings>().illegal_count += 1;
        Self::current(vm)
    }

    fn to_value(self) -> Value {
        match self {
            Self::Character(character) => u32::from(character).into(),
            Self::None => "none".into(),
            Self::Long => "long".into(),
            Self::Entity => "entity".into(),
        }
    }
}

/// The encoding that argument number `position` names, or the internal one.
#[inline(always)]
pub fn chosen(vm: &mut Vm, position: usize, name: Option<&[u8]>) -> Result<&'static Encoding> {
    match name {
        None => Ok(internal(vm)),
        Some(name) => chosen_by_name(vm, position, name),
    }
}

fn chosen_by_name(vm: &mut Vm, position: usize, name: &[u8]) -> Result<&'static Encoding> {
    let encoding = Encoding::named(name)
        .ok_or_else(|| Error::argument(position, format!("must be a valid encoding, \"{}\" given", Shown(name))))?;
    if let Some(armor) = encoding.armor().filter(|_| !vm.state::<Settings>().last_armor.eq_ignore_ascii_case(name)) {
        vm.deprecated(format!("Handling {} instead", armor.advice()))?;
    }
    if encoding.armor().is_some() || !vm.state::<Settings>().last_armor.is_empty() {
        vm.state::<Settings>().last_armor = if encoding.armor().is_some() { name.into() } else { Vec::new() };
    }
    Ok(encoding)
}

/// The encodings in an array or a comma-separated string.
pub fn chosen_list(vm: &mut Vm, position: usize, names: &Value) -> Result<Vec<&'static Encoding>> {
    let names: Vec<Str> = match names.as_array() {
        Some(names) => names.values().map(|name| vm.to_str(&name.deref_value())).collect::<Result<_>>()?,
        None => {
            let text = vm.to_str(names)?;
            text.split(|&byte| byte == b',')
                .filter(|_| !text.is_empty())
                .map(|name| Str::new(name.trim_ascii()))
                .collect()
        }
    };
    let mut list = Vec::new();
    for name in &names {
        match Encoding::named(name) {
            Some(encoding) => list.push(encoding),
            None if name.eq_ignore_ascii_case(b"auto") => list.extend(Language::current(vm).likely()),
            None => return Err(Error::argument(position, format!("contains invalid encoding \"{name}\""))),
        }
    }
    if list.is_empty() { Err(Error::argument(position, "must specify at least one encoding")) } else { Ok(list) }
}

/// UTF-8 `text` in `encoding`, with substitutes for what is malformed or missing there.
pub fn encoded(vm: &mut Vm, encoding: &Encoding, text: &[u8]) -> Str {
    Str::new(&encoding.encode(text, |character| match (Substitute::counted(vm), character) {
        (Substitute::Character(substitute), _) => substitute.into(),
        (Substitute::None, _) => String::new(),
        (_, None) => "?".into(),
        (Substitute::Long, Some(character)) => format!("U+{:X}", u32::from(character)),
        (Substitute::Entity, Some(character)) => format!("&#x{:X};", u32::from(character)),
    }))
}

fn names<'a>(encodings: impl IntoIterator<Item = &'a Encoding>) -> Array {
    encodings.into_iter().map(|encoding| Value::from(encoding.name)).collect()
}

#[php_function(returns = "string|bool")]
fn mb_internal_encoding(vm: &mut Vm, #[default(null)] encoding: Option<&[u8]>) -> Result<Value> {
    let internal = encoding.and_then(Encoding::named).map_or_else(|| chosen(vm, 1, encoding), Ok)?;
    if encoding.is_none() {
        return Ok(internal.name.into());
    }
    vm.state::<Settings>().internal = Some(internal);
    Ok(Value::TRUE)
}

#[php_function(returns = "array|bool")]
fn mb_detect_order(
    vm: &mut Vm,
    #[ty("array|string|null")]
    #[default(null)]
    encoding: &Value,
) -> Result<Value> {
    if encoding.is_null() {
        return Ok(names(detect_order(vm)).into());
    }
    vm.state::<Settings>().detect_order = Some(chosen_list(vm, 1, encoding)?);
    Ok(Value::TRUE)
}

#[php_function(returns = "string|int|bool")]
fn mb_substitute_character(
    vm: &mut Vm,
    #[ty("string|int|null")]
    #[default(null)]
    substitute_character: &Value,
) -> Result<Value> {
    let complaint = match substitute_character.view() {
        View::Null => return Ok(Substitute::current(vm).to_value()),
        View::Int(_) => "is not a valid codepoint",
        _ => r#"must be "none", "long", "entity" or a valid codepoint"#,
    };
    vm.state::<Settings>().substitute =
        Some(Substitute::from_value(substitute_character).ok_or_else(|| Error::argument(1, complaint))?);
    Ok(Value::TRUE)
}

#[php_function(returns = "string|bool")]
fn mb_language(vm: &mut Vm, #[default(null)] language: Option<&Str>) -> Result<Value> {
    let Some(name) = language else { return Ok(Language::current(vm).name.into()) };
    vm.set_ini(b"mbstring.language", Some(Language::named(name).map_or("neutral".into(), |_| name.clone())))?;
    Language::named(name)
        .map(|_| Value::TRUE)
        .ok_or_else(|| Error::argument(1, format!("must be a valid language, \"{name}\" given")))
}

#[php_function(returns = "string|false")]
fn mb_preferred_mime_name(vm: &mut Vm, encoding: &[u8]) -> Result<&'static str> {
    Ok(chosen(vm, 1, Some(encoding))?.mime_name())
}

#[php_function(returns = "array|string|int|false|null")]
fn mb_get_info(vm: &mut Vm, #[default("all")] r#type: &[u8]) -> Result<Value> {
    let language = Language::current(vm);
    let all = Array::from_iter([
        ("internal_encoding", Value::from(internal(vm).name)),
        ("http_input", vm.state::<Settings>().input.map(|encoding| encoding.name).into()),
        ("http_output", crate::transfer::output_encoding(vm).map_or("pass", |encoding| encoding.name).into()),
        ("http_output_conv_mimetypes", vm.ini("mbstring.http_output_conv_mimetypes").into()),
        ("mail_charset", language.mail_charset.into()),
        ("mail_header_encoding", language.mail_encodings()[0].into()),
        ("mail_body_encoding", language.mail_encodings()[1].into()),
        ("illegal_chars", vm.state::<Settings>().illegal_count.into()),
        ("encoding_translation", if vm.ini_flag("mbstring.encoding_translation") { "On" } else { "Off" }.into()),
        ("language", language.name.into()),
        ("detect_order", names(detect_order(vm)).into()),
        ("substitute_character", Substitute::current(vm).to_value()),
        ("strict_detection", if vm.ini_flag("mbstring.strict_detection") { "On" } else { "Off" }.into()),
    ]);
    match &*r#type.to_ascii_lowercase() {
        b"all" => Ok(all
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, Value::from(value)))
            .collect::<Array>()
            .into()),
        name => all.get(name).map_or_else(
            || vm.warning("argument #1 ($type) must be a valid type").map(|()| Value::FALSE),
            |value| Ok(value.into()),
        ),
    }
}

#[php_function(pure)]
fn mb_list_encodings() -> Array {
    names(ENCODINGS)
}

#[php_function]
fn mb_encoding_aliases(vm: &mut Vm, encoding: &[u8]) -> Result<Array> {
    Ok(chosen(vm, 1, Some(encoding))?.aliases.iter().map(|&alias| Value::from(alias)).collect())
}

/// Warns of the first name in a setting's list that is no encoding.
pub fn check_list(vm: &mut Vm, setting: &str) -> Result<()> {
    let list = vm.ini(setting).unwrap_or_default();
    let is_unknown = |name: &&[u8]| !matches!(*name, b"" | b"auto" | b"pass") && Encoding::named(name).is_none();
    let unknown = list.split(|&byte| byte == b',').map(<[u8]>::trim_ascii).find(is_unknown);
    unknown.map_or(Ok(()), |name| {
        complain(vm, Level::WARNING, format!("INI setting contains invalid encoding \"{}\"", Shown(name)))
    })
}

fn complain(vm: &mut Vm, level: Level, message: String) -> Result<()> {
    let place = if vm.location().is_some() { vm.running_name() + "()" } else { "PHP Startup".into() };
    vm.raise(level, format!("{place}: {message}"))
}

fn check_order(vm: &mut Vm) -> Result<()> {
    check_list(vm, "mbstring.detect_order")
}

fn take_internal(vm: &mut Vm) -> Result<()> {
    complain(vm, Level::DEPRECATED, "Use of mbstring.internal_encoding is deprecated".into())?;
    vm.state::<Settings>().internal = None;
    let unknown =
        vm.ini("mbstring.internal_encoding").filter(|name| !name.is_empty() && Encoding::named(name).is_none());
    unknown.map_or(Ok(()), |name| complain(vm, Level::WARNING, format!("Unknown encoding \"{name}\" in ini setting")))
}

php_exports! {
    functions: mb_internal_encoding, mb_detect_order, mb_substitute_character, mb_list_encodings, mb_encoding_aliases,
        mb_language, mb_preferred_mime_name, mb_get_info;
    settings: "mbstring.language" = "neutral", #[then(check_order)] "mbstring.detect_order", "mbstring.substitute_character",
        "mbstring.strict_detection" = "0", #[then(take_internal)] "mbstring.internal_encoding";
}
