//! Data source names of the form `name=value;name=value`.

pub struct Dsn(Vec<(String, String)>);

impl Dsn {
    /// Two semicolons stand for one in a value.
    pub fn parse(source: &[u8]) -> Dsn {
        let escaped = String::from_utf8_lossy(source).replace('\0', "").replace(";;", "\0");
        let pairs = escaped.split(';').filter_map(|pair| pair.split_once('='));
        Dsn(pairs.map(|(name, value)| (name.trim_start().into(), value.replace('\0', ";"))).collect())
    }

    /// The last value of this name.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|(known, _)| known == name).map(|(_, value)| &**value)
    }
}
