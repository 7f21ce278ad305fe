//! Running the parser, and handing its events to handlers or to `xml_parse_into_struct`.

use hathi_vm::classes::HeldCallable;
use hathi_vm::prelude::*;

use super::{Event as Handler, Parser, Settings};
use crate::libxml::{LIBXML_ERR_FATAL, LIBXML_NOENT, LIBXML_PARSEHUGE};
use crate::syntax::{self, Event, Step};
use crate::tree::{Kind, Node, Style};

const RECURSION: &str = "Parser must not be called recursively";
const EXTERNAL_ENTITY_HANDLING: i64 = 21;
/// `xml_parse_into_struct` lists nothing deeper.
const DEEPEST: usize = 255;

fn handler(parser: &Object, handler: Handler) -> Option<Callable> {
    parser.state::<Parser>().handlers.get(handler as usize).and_then(HeldCallable::get)
}

/// Calls a handler, and gives its answer if there is one.
fn notify(
    vm: &mut Vm,
    parser: &Object,
    kind: Handler,
    arguments: impl IntoIterator<Item = Value>,
) -> Result<Option<Value>> {
    handler(parser, kind)
        .map(|handler| vm.call(&handler, [parser.clone().into()].into_iter().chain(arguments)))
        .transpose()
}

fn or_false(text: &str) -> Value {
    if text.is_empty() { Value::FALSE } else { text.into() }
}

/// The base, the system id and the public id of an entity or a notation, after its name.
fn identifiers(node: &Node) -> [Value; 4] {
    let details = node.details().clone();
    [node.data().name.to_string().into(), Value::FALSE, or_false(&details.system_id), or_false(&details.public_id)]
}

fn announce_leaf(vm: &mut Vm, parser: &Object, node: &Node, settings: &Settings) -> Result<bool> {
    let name = node.data().name.to_string();
    let entity = || {
        parser
            .state::<Parser>()
            .syntax
            .as_ref()?
            .grammar
            .entities
            .get(&name)
            .filter(|entity| !entity.details().system_id.is_empty())
            .cloned()
    };
    Ok(match node.kind() {
        Kind::Text | Kind::CData => notify(vm, parser, Handler::Text, [settings.encode(&node.text())])?.is_some(),
        Kind::Instruction => {
            notify(vm, parser, Handler::Instruction, [&name, &node.text()].map(|text| settings.encode(text)))?.is_some()
        }
        Kind::EntityReference if let Some(entity) = entity() => {
            let [name, _, system_id, public_id] = identifiers(&entity);
            let answer = notify(vm, parser, Handler::ExternalEntity, [name, "".into(), system_id, public_id])?;
            if answer.map(|answer| vm.to_int(&answer)).transpose()? == Some(0) {
                parser.state_mut::<Parser>().error = EXTERNAL_ENTITY_HANDLING;
            }
            true
        }
        Kind::Doctype => {
            let all = node.details().declared.clone();
            for declared in all {
                let arguments = identifiers(&declared);
                let notation = declared.details().notation.clone();
                if declared.kind() == Kind::Notation {
                    notify(vm, parser, Handler::Notation, arguments)?;
                } else if !notation.is_empty() {
                    notify(vm, parser, Handler::UnparsedEntity, arguments.into_iter().chain([notation.into()]))?;
                }
            }
            true
        }
        _ => false,
    })
}

fn announce(vm: &mut Vm, parser: &Object, event: &Event) -> Result<()> {
    let settings = parser.state::<Parser>().settings.clone();
    let unhandled = match event {
        Event::Start(element) => {
            let declarations = element.data().declarations.clone();
            for (prefix, uri) in declarations.iter().filter(|_| settings.separator.is_some()) {
                notify(vm, parser, Handler::StartNamespace, [or_false(prefix), uri.as_str().into()])?;
            }
            let answer =
                notify(vm, parser, Handler::Start, [settings.tag(element), settings.attributes(element).into()])?;
            answer
                .is_none()
                .then(|| element.to_xml(Style::default()))
                .map(|tag| [&tag[..tag.len() - "/>".len()], b">"].concat())
        }
        Event::End(element) => notify(vm, parser, Handler::End, [settings.tag(element)])?
            .is_none()
            .then(|| format!("</{}>", element.data().name).into()),
        Event::Leaf(node) | Event::Blank(node) => (!announce_leaf(vm, parser, node, &settings)?)
            .then(|| if node.is_text() { node.text().into() } else { node.to_xml(Style::default()) }),
    };
    unhandled.map_or(Ok(()), |text| notify(vm, parser, Handler::Other, [text.into()]).map(drop))
}

/// Parses what has arrived, and says whether all is well so far.
fn run(
    vm: &mut Vm,
    parser: &Object,
    data: &[u8],
    is_final: bool,
    mut listen: impl FnMut(&mut Vm, &Event) -> Result<()>,
) -> Result<bool> {
    let (mut input, mut outcome) = (Some(data), Ok(()));
    parser.state_mut::<Parser>().is_parsing = true;
    while outcome.is_ok() && parser.state::<Parser>().error == 0 {
        // With a default handler, references are passed to it and not replaced.
        let replaces = if handler(parser, Handler::Other).is_some() { 0 } else { LIBXML_NOENT };
        let mut guard = parser.state_mut::<Parser>();
        let state = &mut *guard;
        let syntax = state.syntax.get_or_insert_with(|| Box::new(syntax::Parser::new("", 0)));
        (syntax.options, syntax.reports_external) =
            (replaces | if state.settings.is_huge { LIBXML_PARSEHUGE } else { 0 }, true);
        input.take().into_iter().for_each(|data| syntax.feed(data, is_final));
        let step = syntax.next(vm);
        if let Some(problem) = syntax.take_problems().into_iter().rfind(|problem| problem.level == LIBXML_ERR_FATAL) {
            (state.error, state.error_place) = (problem.code, Some((problem.line, problem.column)));
            break;
        }
        drop(guard);
        outcome = match step {
            Ok(Step::Event(event)) => announce(vm, parser, &event).and_then(|()| listen(vm, &event)),
            Ok(_) => break,
            Err(error) => Err(error),
        };
    }
    parser.state_mut::<Parser>().is_parsing = false;
    outcome.map(|()| parser.state::<Parser>().error == 0)
}

#[php_function]
fn xml_parse(
    vm: &mut Vm,
    #[ty("XMLParser")] parser: &Object,
    data: &[u8],
    #[default(false)] is_final: bool,
) -> Result<i64> {
    if parser.state::<Parser>().is_parsing {
        return Err(Error::error(RECURSION));
    }
    run(vm, parser, data, is_final, |_, _| Ok(())).map(i64::from)
}

/// What `xml_parse_into_struct` builds.
#[derive(Default)]
struct Listing {
    entries: Vec<Array>,
    positions: Array,
    /// The tags of the open elements.
    open: Vec<Value>,
    /// The text since the latest tag.
    text: String,
    is_after_start: bool,
}

impl Listing {
    fn push(&mut self, vm: &mut Vm, fields: impl IntoIterator<Item = (&'static str, Value)>) -> Result<()> {
        let Some(tag) = self.open.last().filter(|_| self.open.len() <= DEEPEST) else { return Ok(()) };
        self.positions.update(vm.to_key(tag)?, |known| {
            let mut list = known.take().into_array().unwrap_or_default();
            list.push(self.entries.len() as i64);
            *known = list.into();
        });
        self.entries.push([("tag", tag.clone())].into_iter().chain(fields).collect());
        Ok(())
    }

    fn settle_text(&mut self, vm: &mut Vm, settings: &Settings) -> Result<()> {
        let (text, level) = (std::mem::take(&mut self.text), self.open.len());
        match self.entries.last_mut() {
            _ if text.is_empty() || level > DEEPEST || settings.skips_white && text.trim_ascii().is_empty() => {}
            Some(entry) if self.is_after_start => entry.set("value", settings.encode(&text)),
            _ => {
                self.push(vm, [("value", settings.encode(&text)), ("type", "cdata".into()), ("level", level.into())])?
            }
        }
        Ok(())
    }

    fn add(&mut self, vm: &mut Vm, event: &Event, settings: &Settings) -> Result<()> {
        if let Event::Leaf(node) | Event::Blank(node) = event {
            self.text.extend(node.is_text().then(|| node.text()));
            return Ok(());
        }
        self.settle_text(vm, settings)?;
        let level = self.open.len();
        match (event, self.entries.last_mut()) {
            (Event::Start(element), _) => {
                if level == DEEPEST {
                    vm.warning("Maximum depth exceeded - Results truncated")?;
                }
                self.open.push(settings.tag(element));
                let attributes = Some(settings.attributes(element))
                    .filter(|all| !all.is_empty())
                    .map(|all| ("attributes", all.into()));
                self.push(vm, [("type", "open".into()), ("level", (level + 1).into())].into_iter().chain(attributes))?;
                self.is_after_start = level < DEEPEST;
                return Ok(());
            }
            (_, Some(entry)) if self.is_after_start => entry.set("type", "complete"),
            _ => self.push(vm, [("type", "close".into()), ("level", level.into())])?,
        }
        self.open.pop();
        self.is_after_start = false;
        Ok(())
    }
}

#[php_function(returns = "int|false")]
fn xml_parse_into_struct(
    vm: &mut Vm,
    #[ty("XMLParser")] parser: &Object,
    data: &[u8],
    values: &Ref,
    #[default(null)] index: Option<&Ref>,
) -> Result<Value> {
    if parser.state::<Parser>().is_parsing {
        return vm.warning(RECURSION).map(|()| Value::FALSE);
    }
    let (mut listing, settings) = (Listing::default(), parser.state::<Parser>().settings.clone());
    let is_well_formed = run(vm, parser, data, true, |vm, event| listing.add(vm, event, &settings))?;
    listing.settle_text(vm, &settings)?;
    vm.assign(values, listing.entries.into_iter().map(Value::from).collect::<Array>())?;
    index.map_or(Ok(()), |index| vm.assign(index, listing.positions))?;
    Ok(Value::int(is_well_formed.into()))
}

php_exports! {
    functions: xml_parse, xml_parse_into_struct;
}
