//! Where zones are, from the system's `zone.tab`. The bundled database has only their rules.

use std::sync::LazyLock;

pub struct Place {
    pub zone: &'static str,
    pub country: &'static str,
    pub latitude: f64,
    pub longitude: f64,
    pub comments: &'static str,
}

/// Empty on a system without the table.
pub static PLACES: LazyLock<Vec<Place>> = LazyLock::new(|| {
    let table = std::fs::read_to_string("/usr/share/zoneinfo/zone.tab").unwrap_or_default();
    table.leak().lines().filter(|line| !line.starts_with('#')).filter_map(place).collect()
});

fn place(line: &'static str) -> Option<Place> {
    let mut fields = line.split('\t');
    let (country, position, zone) = (fields.next()?, fields.next()?, fields.next()?);
    let (latitude, longitude) = position.split_at(position.rfind(['+', '-'])?);
    let (latitude, longitude) = (degrees(latitude, 2, 90.0)?, degrees(longitude, 3, 180.0)?);
    Some(Place { zone, country, latitude, longitude, comments: fields.next().unwrap_or_default() })
}

/// Reads `+DDMMSS` and its like. PHP keeps five decimals of the distance from `-bound`.
fn degrees(text: &str, width: usize, bound: f64) -> Option<f64> {
    let part = |start: usize, width: usize| text.get(start..start + width).and_then(|part| part.parse::<f64>().ok());
    let size = part(1, width)? + part(1 + width, 2)? / 60.0 + part(3 + width, 2).unwrap_or(0.0) / 3600.0;
    let signed = if text.starts_with('-') { -size } else { size };
    Some(((signed + bound) * 1e5).floor() / 1e5 - bound)
}
