//! Linking: from a class's declaration to a [`Class`].
//!
//! 1. Load its traits, parent and interfaces.
//! 2. Gather its members, in PHP's order: its own, its traits', its parent's, its interfaces'. A
//!    fault that shows in the declarations alone is reported at once. A question about types, which may
//!    name classes that are not loaded, becomes an [`Obligation`].
//! 3. Settle the obligations, autoloading what they need. Meanwhile the class can be extended and
//!    named in types, but the program cannot see it.
//! 4. Register it.

mod builtin;
mod constants;
mod enums;
mod hierarchy;
mod methods;
mod obligations;
mod properties;
mod reuse;
mod signature;
mod traits;
mod variance;
mod verify;

use std::collections::VecDeque;
use std::rc::Rc;

use hathi_bytecode::{Attribute, ClassDecl, ClassKind, Modifiers};
use hathi_heap::{Layout, Str};

use self::hierarchy::Supertypes;
use self::obligations::Obligation;
pub(crate) use self::reuse::Linked;
use self::traits::SameValue;
use crate::builtin::Hooks;
use crate::class::{Class, ClassConstant, ClassFlags, Magic, Members, Property};
use crate::{ClassRef, Error, FunctionRef, Level, Result, Table, Vm};

/// The classes that are on their way, which autoloading can nest to any depth.
#[derive(Default)]
struct Linking {
    /// Those at any step, which types may name already.
    declared: Vec<Rc<ClassDecl>>,
    /// Those at step 3, and what each has yet to settle.
    unsettled: Vec<(ClassRef, Vec<Obligation>)>,
    /// The classes that their obligations need.
    wanted: VecDeque<Str>,
    /// What an error handler has thrown, which waits until the class is linked.
    thrown: Option<Error>,
}

/// A class while its members are gathered.
struct Draft {
    class: ClassRef,
    constants: Table<&'static ClassConstant>,
    properties: Table<&'static Property>,
    methods: Table<FunctionRef>,
    slots: Vec<&'static Property>,
    obligations: Vec<Obligation>,
    same_values: Vec<SameValue>,
}

#[derive(Clone, Copy, PartialEq)]
enum Timing {
    /// Before the file runs: nothing is autoloaded.
    Early,
    AtDeclaration,
}

impl Vm {
    /// Links and registers a class whose name is free.
    pub(crate) fn link_class(&mut self, decl: &Rc<ClassDecl>) -> Result<ClassRef> {
        Ok(self.link(decl, Timing::AtDeclaration)?.expect("only early linking gives up"))
    }

    /// Links a class before its file runs, if PHP would.
    pub(crate) fn link_class_early(&mut self, decl: &Rc<ClassDecl>) -> Result<Option<ClassRef>> {
        let stands_alone = decl.interfaces.is_empty()
            && decl.traits.is_empty()
            && hierarchy::implied_interfaces(decl).next().is_none();
        if !stands_alone
            || self.find_class(&decl.name).is_some()
            || decl.parent.as_ref().is_some_and(|parent| self.find_class(parent).is_none())
        {
            return Ok(None);
        }
        self.link(decl, Timing::Early)
    }

    fn link(&mut self, decl: &Rc<ClassDecl>, timing: Timing) -> Result<Option<ClassRef>> {
        self.state::<Linking>().declared.push(decl.clone());
        let linked = self.link_declared(decl, timing);
        let linking = self.state::<Linking>();
        linking.declared.retain(|other| !Rc::ptr_eq(other, decl));
        linking.unsettled.retain(|(class, _)| !Rc::ptr_eq(&class.decl, decl));
        let thrown = linking.thrown.take();
        linked.and_then(|linked| thrown.map_or(Ok(linked), Err))
    }

    fn link_declared(&mut self, decl: &Rc<ClassDecl>, timing: Timing) -> Result<Option<ClassRef>> {
        let supertypes = self.load_supertypes(decl)?;
        if let Some(earlier) = self.find_class(&decl.name) {
            return Err(fatal_in(decl, Vm::redeclaration(earlier, &earlier.name)));
        }
        let earlier = self.linked_before(decl, &supertypes);
        let is_new = earlier.is_none();
        let linked = earlier.map_or_else(|| self.gather(decl, &supertypes), Ok)?;
        let (class, must_wait) =
            (linked.class, |vm: &mut Vm| linked.obligations.iter().any(|other| other.is_undecided(vm)));
        let gives_up = timing == Timing::Early && must_wait(self);
        if is_new {
            // A class that fails verification ends the VM.
            self.keep_linked(&linked, !gives_up);
        }
        if gives_up {
            return Ok(None);
        }
        let undecided = self.settle_without_loading(linked.obligations)?;
        if linked.must_verify {
            self.verify(class)?;
        }
        self.settle_and_register(class, undecided)?;
        linked.same_values.iter().try_for_each(|same| same.check(self, class))?;
        Ok(Some(class))
    }

    fn gather(&mut self, decl: &Rc<ClassDecl>, supertypes: &Supertypes) -> Result<Linked> {
        let Supertypes { parent, interfaces, traits } = supertypes;
        let all_interfaces = supertypes.all_interfaces(decl)?;
        let class = Class::new(decl.clone(), None, *parent, all_interfaces, traits.as_slice().into());

        let mut draft = Draft::new(class);
        draft.declare_methods()?;
        let abstract_in_traits = draft.use_trait_methods(self)?;
        draft.declare_constants()?;
        draft.declare_properties()?;
        draft.inherit()?;
        draft.require_trait_methods(abstract_in_traits)?;
        interfaces.iter().try_for_each(|interface| draft.implement(interface))?;

        let (obligations, same_values) =
            (std::mem::take(&mut draft.obligations), std::mem::take(&mut draft.same_values));
        self.finish(draft);
        Ok(Linked { class, obligations, same_values, must_verify: true })
    }

    fn deprecate_while_linking(&mut self, message: String, file: &Str, line: u32) -> Result<()> {
        if self.state::<Linking>().thrown.is_none() {
            match self.raise_at(Level::DEPRECATED, message, file, line) {
                Err(error) if error.is_exception() => self.state::<Linking>().thrown = Some(error),
                outcome => outcome?,
            }
        }
        Ok(())
    }

    /// Gives a class its members, and the heap its layout.
    fn finish(&mut self, draft: Draft) {
        let Draft { class, constants, properties, methods, slots, .. } = draft;
        let (magic, flags) = (Magic::of(&methods), flags_of(class));
        let inherited_hooks = class.parent.map_or(Hooks::NONE, |parent| parent.hooks);
        let layout = Layout {
            typed: slots.iter().map(|property| property.ty.is_some()).collect(),
            has_destructor: magic.destruct.is_some(),
            expects_dynamic_properties: flags.contains(ClassFlags::ALLOWS_DYNAMIC),
            native: class.lineage().find_map(|class| class.builtin?.state).map(|describe| describe()),
        };
        let hooks = class.builtin.map_or(inherited_hooks, |def| def.hooks.or(inherited_hooks));
        let (id, slots) = (layout.register(), slots.into());
        self.complete_class(class, Members { id, constants, properties, methods, slots, magic, flags, hooks });
    }
}

impl Draft {
    fn new(class: ClassRef) -> Draft {
        let (decl, parent) = (&class.decl, class.parent);
        Draft {
            class,
            constants: Table::with_capacity(decl.constants.len() + parent.map_or(0, |parent| parent.constants.len())),
            properties: Table::with_capacity(
                decl.properties.len() + parent.map_or(0, |parent| parent.properties.len()),
            ),
            methods: Table::with_capacity(decl.methods.len() + parent.map_or(0, |parent| parent.methods.len())),
            slots: class.parent.map_or_else(Vec::new, |parent| parent.slots.to_vec()),
            obligations: Vec::new(),
            same_values: Vec::new(),
        }
    }

    fn inherit(&mut self) -> Result<()> {
        let Some(parent) = self.class.parent else { return Ok(()) };
        self.inherit_properties(parent);
        self.inherit_constants(parent)?;
        self.inherit_methods(parent)
    }

    fn implement(&mut self, interface: ClassRef) -> Result<()> {
        self.inherit_constants(interface)?;
        if self.class.parent.is_some_and(|parent| parent.is_a(interface)) {
            return Ok(());
        }
        self.inherit_methods(interface)?;
        self.implement_properties(interface)
    }

    fn fatal(&self, message: String) -> Error {
        fatal_in(&self.class.decl, message)
    }
}

fn flags_of(class: ClassRef) -> ClassFlags {
    let mut flags = class.parent.map_or(ClassFlags::empty(), |parent| parent.flags);
    let mut add = |flag, applies: bool| flags |= if applies { flag } else { ClassFlags::empty() };
    let (is_enum, builtin) = (class.kind() == ClassKind::Enum, class.builtin);
    let is_strict =
        class.decl.modifiers.contains(Modifiers::READONLY) || builtin.is_some_and(|def| def.strict_properties);
    add(ClassFlags::ALLOWS_DYNAMIC, find_attribute(&class.decl.attributes, "AllowDynamicProperties").is_some());
    add(ClassFlags::INCOMPLETE, class.name == crate::INCOMPLETE_CLASS);
    add(ClassFlags::FORBIDS_DYNAMIC, is_enum || is_strict);
    add(ClassFlags::UNCLONEABLE, is_enum || builtin.is_some_and(|def| def.uncloneable));
    add(
        ClassFlags::NOT_SERIALIZABLE,
        is_enum || class.decl.is_anonymous || builtin.is_some_and(|def| def.not_serializable),
    );
    flags
}

fn fatal_in(decl: &ClassDecl, message: String) -> Error {
    Error::fatal(message).at(&decl.source.file, decl.source.first_line)
}

fn find_attribute<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    attributes.iter().find(|attribute| attribute.name.eq_ignore_ascii_case(name.as_bytes()))
}

/// The key of a method in its table.
fn folded(name: &Str) -> Str {
    if name.iter().any(u8::is_ascii_uppercase) { Str::intern(&name.to_ascii_lowercase()) } else { name.clone() }
}

/// "Class", "Interface", "Trait" or "Enum".
fn title(kind: ClassKind) -> &'static str {
    match kind {
        ClassKind::Class => "Class",
        ClassKind::Interface => "Interface",
        ClassKind::Trait => "Trait",
        ClassKind::Enum => "Enum",
    }
}

const VISIBILITY: Modifiers = Modifiers::PUBLIC.union(Modifiers::PROTECTED).union(Modifiers::PRIVATE);

/// The end of PHP's complaint, if a member is less visible than the one it overrides in `owner`.
fn narrowed_access(member: Modifiers, overridden: Modifiers, owner: impl FnOnce() -> String) -> Option<String> {
    ((member & VISIBILITY).bits() > (overridden & VISIBILITY).bits()).then(|| {
        let weaker = if overridden.contains(Modifiers::PUBLIC) { "" } else { " or weaker" };
        format!("must be {} (as in {}){weaker}", overridden.visibility_name(), owner())
    })
}
