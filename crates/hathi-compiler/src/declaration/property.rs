//! Properties and their hooks.

use std::rc::Rc;

use hathi_bytecode::{
    Dst, FunctionDecl, FunctionKind, HookKind, Modifiers, Op, Parameter, PropertyDecl, Type, TypeMask,
};
use hathi_heap::{Shown, Str};
use hathi_syntax::tree::{self, Body, ClassKind, ExprRef, Group};

use super::types::fit;
use super::{Context, Target, member_modifiers};
use crate::Result;
use crate::compiler::{Compiler, FunctionContext};
use crate::names::is_named;

const SET_VISIBILITY: Modifiers = Modifiers::PUBLIC_SET.union(Modifiers::PROTECTED_SET).union(Modifiers::PRIVATE_SET);

type Hooks<'a> = Option<&'a [tree::Function<'a>]>;

impl<'a> Compiler<'a> {
    pub(super) fn property(&mut self, group: &Group<'a, tree::Property<'a>>, property: &tree::Property<'a>) -> Result {
        self.line = property.line;
        let modifiers = self.property_modifiers(group.modifiers, property.hooks)?;
        let ty = self.optional_type(group.ty)?;
        let name = self.check_new_property(property.name, ty.as_ref())?;

        self.function.property = Some(property.name);
        let mut default = property.default.map(|value| self.initializer(value, Context::Member)).transpose()?;

        if let (Some(Err(given)), Some(ty)) = (default.as_mut().map(|default| fit(default, ty.as_ref())), &ty) {
            if given == "null" && !matches!(group.ty, Some(tree::Type::Intersection(_))) {
                let nullable = Type { mask: ty.mask | TypeMask::NULL, ..ty.clone() };
                fail!(
                    self,
                    "Default value for property of type {ty} may not be null. Use the nullable type {nullable} to allow null default value"
                );
            }
            fail!(self, "Cannot use {given} as default value for property {name} of type {ty}");
        }
        let declaration = PropertyDecl {
            name: self.string(property.name),
            modifiers,
            ty,
            default,
            get: None,
            set: None,
            is_promoted: false,
            attributes: self.attributes(group.attributes, Target::PROPERTY)?,
            doc_comment: property.doc_comment.map(Str::new),
            line: property.line,
        };
        self.function.property = None;
        self.add_property(declaration, &name, group.ty, property.hooks)
    }

    pub(super) fn promoted_property(&mut self, written: &tree::Parameter<'a>, parameter: &Parameter) -> Result {
        let name = self.check_new_property(written.name, parameter.ty.as_ref())?;
        // A built-in attribute that is not for properties stays with the parameter.
        let fits = |name: &Str| Target::of_builtin(name).is_none_or(|(_, allowed)| allowed.contains(Target::PROPERTY));
        let declaration = PropertyDecl {
            name: parameter.name.clone(),
            modifiers: self.property_modifiers(written.modifiers, written.hooks)?,
            ty: parameter.ty.clone(),
            default: None,
            get: None,
            set: None,
            is_promoted: true,
            attributes: parameter.attributes.iter().filter(|attribute| fits(&attribute.name)).cloned().collect(),
            doc_comment: written.doc_comment.map(Str::new),
            line: written.line,
        };
        self.add_property(declaration, &name, written.ty, written.hooks)
    }

    fn property_modifiers(&mut self, written: tree::Modifiers, hooks: Hooks) -> Result<Modifiers> {
        let context = self.current_class();
        let (class, owner) = (context.tree, context.shown());
        let mut modifiers = member_modifiers(written);
        if class.kind == ClassKind::Enum {
            fail!(self, "Enum {owner} cannot include properties");
        }
        if modifiers.contains(Modifiers::FINAL | Modifiers::PRIVATE) {
            fail!(self, "Property cannot be both final and private");
        }
        if class.kind == ClassKind::Interface {
            match modifiers {
                _ if modifiers.contains(Modifiers::FINAL) => fail!(self, "Property in interface cannot be final"),
                _ if !modifiers.contains(Modifiers::PUBLIC) => {
                    fail!(self, "Property in interface cannot be protected or private")
                }
                _ if modifiers.contains(Modifiers::ABSTRACT) => {
                    fail!(
                        self,
                        "Property in interface cannot be explicitly abstract. All interface members are implicitly abstract"
                    )
                }
                _ if hooks.is_none() => fail!(self, "Interfaces may only include hooked properties"),
                _ => modifiers |= Modifiers::ABSTRACT,
            }
        }
        if modifiers.contains(Modifiers::ABSTRACT) && hooks.is_none() {
            fail!(self, "Only hooked properties may be declared abstract");
        }
        if class.modifiers.contains(tree::Modifiers::READONLY) {
            modifiers |= Modifiers::READONLY;
        }
        Ok(modifiers)
    }

    /// Gives the property's name in messages.
    fn check_new_property(&mut self, name: &'a [u8], ty: Option<&Type>) -> Result<String> {
        let shown = format!("{}::${}", self.current_class().shown(), Shown(name));
        if let Some(ty) = ty.filter(|ty| ty.mask.intersects(TypeMask::VOID | TypeMask::NEVER | TypeMask::CALLABLE)) {
            fail!(self, "Property {shown} cannot have type {ty}");
        }
        if !self.current_class().property_names.insert(name) {
            fail!(self, "Cannot redeclare {shown}");
        }
        Ok(shown)
    }

    fn add_property(
        &mut self,
        mut property: PropertyDecl,
        name: &str,
        written_type: Option<tree::Type<'a>>,
        hooks: Hooks<'a>,
    ) -> Result {
        if property.modifiers.contains(Modifiers::READONLY) {
            match () {
                () if property.ty.is_none() => fail!(self, "Readonly property {name} must have type"),
                () if property.default.is_some() => fail!(self, "Readonly property {name} cannot have default value"),
                () if property.modifiers.contains(Modifiers::STATIC) => {
                    fail!(self, "Static property {name} cannot be readonly")
                }
                () if hooks.is_some() => fail!(self, "Hooked properties cannot be readonly"),
                () => {}
            }
        }
        property.modifiers = self.with_set_visibility(&property, name)?;
        if let Some(hooks) = hooks {
            self.hooks(&mut property, name, written_type, hooks)?;
        }
        self.current_class().properties.push(property);
        Ok(())
    }

    /// Keeps a set visibility only where it is narrower than the property's own.
    fn with_set_visibility(&self, property: &PropertyDecl, name: &str) -> Result<Modifiers> {
        let mut modifiers = property.modifiers;
        if !modifiers.intersects(SET_VISIBILITY) {
            let is_implied = modifiers.contains(Modifiers::PUBLIC | Modifiers::READONLY);
            return Ok(if is_implied { modifiers | Modifiers::PROTECTED_SET } else { modifiers });
        }
        let rank = |levels: [Modifiers; 3]| levels.iter().position(|&level| property.modifiers.contains(level));
        let get = rank([Modifiers::PUBLIC, Modifiers::PROTECTED, Modifiers::PRIVATE]);
        let set = rank([Modifiers::PUBLIC_SET, Modifiers::PROTECTED_SET, Modifiers::PRIVATE_SET]);
        if property.ty.is_none() {
            fail!(self, "Property with asymmetric visibility {name} must have type");
        }
        if get > set {
            fail!(self, "Visibility of property {name} must not be weaker than set visibility");
        }
        if get == set {
            modifiers -= SET_VISIBILITY;
        }
        Ok(if modifiers.contains(Modifiers::PRIVATE_SET) { modifiers | Modifiers::FINAL } else { modifiers })
    }

    fn hooks(
        &mut self,
        property: &mut PropertyDecl,
        name: &str,
        written_type: Option<tree::Type<'a>>,
        hooks: &[tree::Function<'a>],
    ) -> Result {
        if hooks.is_empty() {
            fail!(self, "Property hook list must not be empty");
        }
        property.modifiers |= Modifiers::VIRTUAL;
        for tree in hooks {
            self.line = tree.line;
            let modifiers = self.hook_modifiers(property.modifiers, tree)?;
            let kind = match tree.name {
                word if is_named(word, "get") => HookKind::Get,
                word if is_named(word, "set") => HookKind::Set,
                word => {
                    fail!(self, "Unknown hook \"{}\" for property {name}, expected \"get\" or \"set\"", Shown(word))
                }
            };
            let parameters = Some(self.hook_parameters(tree, kind, name, written_type)?);
            let function = FunctionContext {
                modifiers,
                property: Some(self.join(&[&property.name])),
                return_type: if kind == HookKind::Get { property.ty.clone() } else { Some(TypeMask::VOID.into()) },
                ..FunctionContext::new(FunctionKind::Hook(kind), self.join(&[b"$", &property.name, b"::", tree.name]))
            };
            let (hook, function) = self.function_declaration(&tree::Function { parameters, ..*tree }, function)?;
            if function.uses_property {
                property.modifiers -= Modifiers::VIRTUAL;
            }
            if let [value] = &*hook.parameters
                && value.ty.is_some() != property.ty.is_some()
            {
                fail!(
                    self,
                    "Type of parameter ${} of hook {name}::set must be compatible with property type",
                    value.name
                );
            }
            let slot: &mut Option<Rc<FunctionDecl>> =
                if kind == HookKind::Get { &mut property.get } else { &mut property.set };
            if slot.replace(Rc::new(hook)).is_some() {
                fail!(self, "Cannot redeclare property hook \"{}\"", Shown(tree.name));
            }
        }
        Ok(())
    }

    fn hook_modifiers(&mut self, property: Modifiers, hook: &tree::Function<'a>) -> Result<Modifiers> {
        let (is_final, is_private) =
            (hook.modifiers.contains(tree::Modifiers::FINAL), property.contains(Modifiers::PRIVATE));
        let has_body = !matches!(hook.body, Body::None);
        let is_abstract = self.current_class().tree.kind == ClassKind::Interface
            || property.contains(Modifiers::ABSTRACT) && !has_body;
        match () {
            () if property.contains(Modifiers::STATIC) => fail!(self, "Cannot declare hooks for static property"),
            () if is_final && is_private => fail!(self, "Property hook cannot be both final and private"),
            () if is_abstract && has_body => fail!(self, "Abstract property hook cannot have body"),
            () if is_abstract && is_private => fail!(self, "Property hook cannot be both abstract and private"),
            () if is_abstract && is_final => fail!(self, "Property hook cannot be both abstract and final"),
            () if !is_abstract && !has_body => fail!(self, "Non-abstract property hook must have a body"),
            () => {}
        }
        let mut modifiers = property & (Modifiers::PUBLIC | Modifiers::PROTECTED | Modifiers::PRIVATE);
        modifiers.set(Modifiers::FINAL, is_final);
        modifiers.set(Modifiers::ABSTRACT, is_abstract);
        Ok(modifiers)
    }

    fn hook_parameters(
        &self,
        hook: &tree::Function<'a>,
        kind: HookKind,
        name: &str,
        ty: Option<tree::Type<'a>>,
    ) -> Result<&'a [tree::Parameter<'a>]> {
        let parameters = match (kind, hook.parameters) {
            (HookKind::Get, None) => return Ok(&[]),
            (HookKind::Get, Some(_)) => fail!(self, "get hook of property {name} must not have a parameter list"),
            (HookKind::Set, Some(parameters @ [_])) => parameters,
            (HookKind::Set, Some(_)) => fail!(self, "set hook of property {name} must accept exactly one parameters"),
            (HookKind::Set, None) => self.arena.alloc([tree::Parameter {
                name: b"value",
                attributes: &[],
                doc_comment: None,
                modifiers: tree::Modifiers::empty(),
                ty,
                by_reference: false,
                variadic: false,
                default: None,
                hooks: None,
                line: hook.line,
            }]),
        };
        let fault = match parameters[0] {
            tree::Parameter { by_reference: true, .. } => "be pass-by-reference",
            tree::Parameter { variadic: true, .. } => "be variadic",
            tree::Parameter { default: Some(_), .. } => "have a default value",
            _ => return Ok(parameters),
        };
        fail!(self, "Parameter ${} of set hook {name} must not {fault}", Shown(parameters[0].name))
    }

    /// `set => value;` assigns the property.
    pub(super) fn short_set_hook(&mut self, value: ExprRef<'a>) -> Result {
        self.function.uses_property = true;
        let (place, value) = (self.own_property(self.function.property.unwrap_or_default()), self.operand(value)?);
        self.emit(Op::Assign { dst: Dst::Discard, place, value });
        Ok(())
    }
}
