//! The encodings by name.

use encoding_rs as legacy;

use super::{Armor, Encoding, Escaped, Flavor, Kind, Order};

macro_rules! encodings {
    ($($name:literal $(| $alias:literal)* => $kind:expr,)*) => {
        &[$(Encoding { name: $name, aliases: &[$($alias),*], kind: $kind }),*]
    };
}

pub static ENCODINGS: &[Encoding] = encodings! {
    "UTF-8" | "utf8" => Kind::Utf8,
    "ASCII" | "ANSI_X3.4-1968" | "iso-ir-6" | "ANSI_X3.4-1986" | "ISO_646.irv:1991" | "US-ASCII" | "ISO646-US" | "us"
        | "IBM367" | "IBM-367" | "cp367" | "csASCII" => Kind::Bytes(0x7f),
    "8bit" | "binary" => Kind::Bytes(0xff),
    "7bit" => Kind::Bytes(0x7f),
    "ISO-8859-1" | "ISO8859-1" | "latin1" => Kind::Bytes(0xff),
    "UCS-4" | "ISO-10646-UCS-4" | "UCS4" => Kind::Utf32(Order::Marked),
    "UCS-4BE" | "byte4be" => Kind::Utf32(Order::Big),
    "UCS-4LE" | "byte4le" => Kind::Utf32(Order::Little),
    "UCS-2" | "ISO-10646-UCS-2" | "UCS2" | "UNICODE" => Kind::Ucs2(Order::Marked),
    "UCS-2BE" | "byte2be" => Kind::Ucs2(Order::Big),
    "UCS-2LE" | "byte2le" => Kind::Ucs2(Order::Little),
    "UTF-32" | "utf32" => Kind::Utf32(Order::Marked),
    "UTF-32BE" => Kind::Utf32(Order::Big),
    "UTF-32LE" => Kind::Utf32(Order::Little),
    "UTF-16" | "utf16" => Kind::Utf16(Order::Marked),
    "UTF-16BE" => Kind::Utf16(Order::Big),
    "UTF-16LE" => Kind::Utf16(Order::Little),
    "UTF-7" | "utf7" => Kind::Utf7(Flavor::Standard),
    "UTF7-IMAP" | "mUTF-7" => Kind::Utf7(Flavor::Imap),
    "EUC-JP" | "EUC" | "EUC_JP" | "eucJP" | "X-EUC-JP" => Kind::Legacy(&legacy::EUC_JP_INIT),
    "eucJP-win" | "eucJP-open" | "eucJP-ms" => Kind::Legacy(&legacy::EUC_JP_INIT),
    "CP51932" => Kind::Legacy(&legacy::EUC_JP_INIT),
    "JIS" => Kind::Iso2022Jp(Escaped::Jis),
    "ISO-2022-JP" => Kind::Iso2022Jp(Escaped::Strict),
    "ISO-2022-JP-MS" | "ISO2022JPMS" => Kind::Iso2022Jp(Escaped::Windows),
    "CP50220" | "cp50220raw" | "cp50220-raw" | "JIS-ms" => Kind::Iso2022Jp(Escaped::Windows),
    "CP50221" => Kind::Iso2022Jp(Escaped::Windows),
    "CP50222" => Kind::Iso2022Jp(Escaped::Windows),
    "HZ" => Kind::Hz,
    "BASE64" => Kind::Armor(Armor::Base64),
    "UUENCODE" => Kind::Armor(Armor::Uuencode),
    "HTML-ENTITIES" | "HTML" | "html" => Kind::Armor(Armor::Entities),
    "Quoted-Printable" | "qprint" => Kind::Armor(Armor::QuotedPrintable),
    "EUC-JP-2004" | "EUC_JP-2004" => Kind::System("EUC-JISX0213"),
    "SJIS-2004" | "SJIS2004" | "Shift_JIS-2004" => Kind::System("SHIFT_JISX0213"),
    "ISO-2022-JP-2004" => Kind::System("ISO-2022-JP-3"),
    "ISO-2022-KR" => Kind::System("ISO-2022-KR"),
    "EUC-TW" | "EUC_TW" | "eucTW" | "x-euc-tw" => Kind::System("EUC-TW"),
    "ArmSCII-8" | "ArmSCII8" => Kind::System("ARMSCII-8"),
    "CP850" | "CP-850" | "IBM850" | "IBM-850" => Kind::System("CP850"),
    "SJIS-win" | "SJIS-ms" | "SJIS-open" => Kind::Legacy(&legacy::SHIFT_JIS_INIT),
    "EUC-CN" | "CN-GB" | "EUC_CN" | "eucCN" | "x-euc-cn" | "GB2312" => Kind::Legacy(&legacy::GBK_INIT),
    "CP950" => Kind::Legacy(&legacy::BIG5_INIT),
    "ISO-8859-9" | "ISO8859-9" | "latin5" => Kind::Legacy(&legacy::WINDOWS_1254_INIT),
    "Windows-1250" | "CP1250" => Kind::Legacy(&legacy::WINDOWS_1250_INIT),
    "SJIS" | "x-sjis" | "SHIFT-JIS" | "Shift_JIS" => Kind::Legacy(&legacy::SHIFT_JIS_INIT),
    "CP932" | "MS932" | "Windows-31J" | "MS_Kanji" => Kind::Legacy(&legacy::SHIFT_JIS_INIT),
    "GB18030" | "gb-18030" => Kind::Legacy(&legacy::GB18030_INIT),
    "CP936" | "CP-936" | "GBK" => Kind::Legacy(&legacy::GBK_INIT),
    "BIG-5" | "BIG5" | "CN-BIG5" | "BIG-FIVE" | "BIGFIVE" => Kind::Legacy(&legacy::BIG5_INIT),
    "EUC-KR" | "EUC_KR" | "eucKR" | "x-euc-kr" => Kind::Legacy(&legacy::EUC_KR_INIT),
    "UHC" | "CP949" => Kind::Legacy(&legacy::EUC_KR_INIT),
    "Windows-1251" | "CP1251" | "CP-1251" => Kind::Legacy(&legacy::WINDOWS_1251_INIT),
    "Windows-1252" | "cp1252" => Kind::Legacy(&legacy::WINDOWS_1252_INIT),
    "Windows-1254" | "CP1254" | "CP-1254" => Kind::Legacy(&legacy::WINDOWS_1254_INIT),
    "ISO-8859-2" | "ISO8859-2" | "latin2" => Kind::Legacy(&legacy::ISO_8859_2_INIT),
    "ISO-8859-3" | "ISO8859-3" | "latin3" => Kind::Legacy(&legacy::ISO_8859_3_INIT),
    "ISO-8859-4" | "ISO8859-4" | "latin4" => Kind::Legacy(&legacy::ISO_8859_4_INIT),
    "ISO-8859-5" | "ISO8859-5" | "cyrillic" => Kind::Legacy(&legacy::ISO_8859_5_INIT),
    "ISO-8859-6" | "ISO8859-6" | "arabic" => Kind::Legacy(&legacy::ISO_8859_6_INIT),
    "ISO-8859-7" | "ISO8859-7" | "greek" => Kind::Legacy(&legacy::ISO_8859_7_INIT),
    "ISO-8859-8" | "ISO8859-8" | "hebrew" => Kind::Legacy(&legacy::ISO_8859_8_INIT),
    "ISO-8859-10" | "ISO8859-10" | "latin6" => Kind::Legacy(&legacy::ISO_8859_10_INIT),
    "ISO-8859-13" | "ISO8859-13" => Kind::Legacy(&legacy::ISO_8859_13_INIT),
    "ISO-8859-14" | "ISO8859-14" | "latin8" => Kind::Legacy(&legacy::ISO_8859_14_INIT),
    "ISO-8859-15" | "ISO8859-15" | "LATIN9" => Kind::Legacy(&legacy::ISO_8859_15_INIT),
    "ISO-8859-16" | "ISO8859-16" => Kind::Legacy(&legacy::ISO_8859_16_INIT),
    "CP866" | "CP-866" | "IBM866" | "IBM-866" => Kind::Legacy(&legacy::IBM866_INIT),
    "KOI8-R" | "KOI8R" => Kind::Legacy(&legacy::KOI8_R_INIT),
    "KOI8-U" | "KOI8U" => Kind::Legacy(&legacy::KOI8_U_INIT),
};

pub static UTF8: &Encoding = &ENCODINGS[0];
pub static ASCII: &Encoding = &ENCODINGS[1];
pub static BINARY: &Encoding = &ENCODINGS[2];
