//! HTML: entities and tags.

mod entities;
pub(crate) mod escape;
pub(crate) mod tags;

/// The entities of HTML 4, each after its character.
pub fn html4_entities() -> impl Iterator<Item = (char, &'static str)> {
    entities::Doctype::Html4
        .names()
        .into_iter()
        .flatten()
        .filter_map(|(text, name)| Some((text.chars().next()?, *name)))
        .chain([('&', "amp"), ('<', "lt"), ('>', "gt"), ('"', "quot")])
}
