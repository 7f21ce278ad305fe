//! XPath's core functions.

use super::{Answer, Failure, Focus, Outcome, in_document_order};
use crate::tree::{Kind, Node, XML_NAMESPACE};

fn round(number: f64) -> f64 {
    if (-0.5..0.0).contains(&number) { -0.0 } else { (number + 0.5).floor() }
}

fn substring(text: &str, start: f64, length: f64) -> String {
    let (first, end) = (round(start), round(start) + round(length));
    text.chars()
        .zip(1..)
        .filter(|&(_, at)| f64::from(at) >= first && f64::from(at) < end)
        .map(|(character, _)| character)
        .collect()
}

fn translate(text: &str, from: &str, to: &str) -> String {
    let replacement =
        |character| from.chars().position(|known| known == character).map_or(Some(character), |at| to.chars().nth(at));
    text.chars().filter_map(replacement).collect()
}

fn has_language(node: &Node, wanted: &str) -> bool {
    let stated = node.lineage().find_map(|node| node.attribute(|name| name.is(XML_NAMESPACE, "lang")));
    stated.is_some_and(|stated| {
        format!("{}-", stated.text().to_lowercase()).starts_with(&format!("{}-", wanted.to_lowercase()))
    })
}

fn by_id(context: &Node, given: &Answer) -> Vec<Node> {
    let list = if let Answer::Nodes(nodes) = given {
        nodes.iter().map(|node| node.text() + " ").collect()
    } else {
        given.text()
    };
    in_document_order(list.split_ascii_whitespace().filter_map(|id| context.root().element_by_id(id)).collect())
}

fn name_part(function: &str, node: &Node) -> String {
    let name = &node.data().name;
    match function {
        "namespace-uri" => name.uri.clone(),
        "name" if node.kind() != Kind::Namespace => name.to_string(),
        _ => name.local.clone(),
    }
}

const NAMES: [&str; 27] = [
    "last",
    "position",
    "count",
    "id",
    "local-name",
    "namespace-uri",
    "name",
    "string",
    "concat",
    "starts-with",
    "contains",
    "substring-before",
    "substring-after",
    "substring",
    "string-length",
    "normalize-space",
    "translate",
    "boolean",
    "not",
    "true",
    "false",
    "lang",
    "number",
    "sum",
    "floor",
    "ceiling",
    "round",
];

pub fn call(name: &str, arguments: &[Answer], focus: &Focus) -> Outcome<Answer> {
    use Answer::{Boolean, Nodes, Number, Text};
    Ok(match (name, arguments) {
        ("local-name" | "namespace-uri" | "name" | "string" | "string-length" | "normalize-space" | "number", []) => {
            return call(name, &[Nodes(vec![focus.node.clone()])], focus);
        }
        ("last", []) => Number(focus.size as f64),
        ("position", []) => Number(focus.position as f64),
        ("count", [Nodes(nodes)]) => Number(nodes.len() as f64),
        ("sum", [Nodes(nodes)]) => Number(nodes.iter().fold(0.0, |sum, node| sum + Text(node.text()).number())),
        ("local-name" | "namespace-uri" | "name", [Nodes(nodes)]) => {
            Text(nodes.first().map(|node| name_part(name, node)).unwrap_or_default())
        }
        ("count" | "sum" | "local-name" | "namespace-uri" | "name", [_]) => return Err(Failure::wrong_type()),
        ("id", [given]) => Nodes(by_id(focus.node, given)),
        ("string", [value]) => Text(value.text()),
        ("concat", [_, _, ..]) => Text(arguments.iter().map(Answer::text).collect()),
        ("starts-with", [text, start]) => Boolean(text.text().starts_with(&start.text())),
        ("contains", [text, part]) => Boolean(text.text().contains(&part.text())),
        ("substring-before", [text, mark]) => Text(text.text().split_once(&mark.text()).unwrap_or_default().0.into()),
        ("substring-after", [text, mark]) => Text(text.text().split_once(&mark.text()).unwrap_or_default().1.into()),
        ("substring", [text, start]) => Text(substring(&text.text(), start.number(), f64::INFINITY)),
        ("substring", [text, start, length]) => Text(substring(&text.text(), start.number(), length.number())),
        ("string-length", [text]) => Number(text.text().chars().count() as f64),
        ("normalize-space", [text]) => Text(text.text().split_ascii_whitespace().collect::<Vec<_>>().join(" ")),
        ("translate", [text, from, to]) => Text(translate(&text.text(), &from.text(), &to.text())),
        ("boolean", [value]) => Boolean(value.is_true()),
        ("not", [value]) => Boolean(!value.is_true()),
        ("true" | "false", []) => Boolean(name == "true"),
        ("lang", [wanted]) => Boolean(has_language(focus.node, &wanted.text())),
        ("number", [value]) => Number(value.number()),
        ("floor", [value]) => Number(value.number().floor()),
        ("ceiling", [value]) => Number(value.number().ceil()),
        ("round", [value]) => Number(round(value.number())),
        _ if NAMES.contains(&name) => return Err(Failure::Invalid("Invalid number of arguments".into())),
        _ => return Err(Failure::unregistered(name)),
    })
}
