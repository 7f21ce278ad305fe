//! Connection settings, in libpq's notation with semicolons for spaces, and from its environment variables.

use std::collections::HashMap;

/// Each setting that the driver has, with its variable.
const KNOWN: [(&str, &str); 16] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("client_encoding", "PGCLIENTENCODING"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("gssencmode", "PGGSSENCMODE"),
];

pub(crate) struct Settings(HashMap<&'static str, String>);

fn is_separator(char: char) -> bool {
    char == ';' || char.is_ascii_whitespace()
}

/// The value at the start of `text`, and what follows it.
fn value(text: &str) -> Result<(String, &str), String> {
    let (is_quoted, mut value) = (text.starts_with('\''), String::new());
    let mut chars = text[usize::from(is_quoted)..].chars();
    loop {
        match chars.next() {
            Some('\\') => value.extend(chars.next()),
            Some('\'') if is_quoted => break,
            Some(char) if is_quoted || !is_separator(char) => value.push(char),
            None if is_quoted => return Err("unterminated quoted string in connection info string".into()),
            _ => break,
        }
    }
    Ok((value, chars.as_str()))
}

impl Settings {
    pub fn parse(source: &str) -> Result<Settings, String> {
        let (mut settings, mut rest) = (HashMap::new(), source.trim_start_matches(is_separator));
        while !rest.is_empty() {
            let (name, after) =
                rest.split_at(rest.find(|char| char == '=' || is_separator(char)).unwrap_or(rest.len()));
            let after = after
                .trim_start()
                .strip_prefix('=')
                .ok_or_else(|| format!("missing \"=\" after \"{name}\" in connection info string"))?;
            let (name, _) = KNOWN
                .iter()
                .find(|(known, _)| *known == name)
                .ok_or_else(|| format!("invalid connection option \"{name}\""))?;
            let (value, after) = value(after.trim_start())?;
            settings.extend((!value.is_empty()).then_some((*name, value)));
            rest = after.trim_start_matches(is_separator);
        }
        Ok(Settings(settings))
    }

    pub fn default_to(&mut self, name: &'static str, value: Option<String>) {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            self.0.entry(name).or_insert(value);
        }
    }

    pub fn default_to_variables(&mut self, variable: impl Fn(&str) -> Option<String>) {
        KNOWN.iter().for_each(|(name, source)| self.default_to(name, variable(source)));
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| &**value)
    }

    /// A setting that is one of some words. The first is its default.
    pub fn choice(&self, name: &str, words: &[&'static str]) -> Result<&'static str, String> {
        let Some(given) = self.get(name) else { return Ok(words[0]) };
        words.iter().copied().find(|word| *word == given).ok_or_else(|| format!("invalid {name} value: \"{given}\""))
    }

    pub fn has_nul(&self) -> bool {
        self.0.values().any(|value| value.contains('\0'))
    }
}
