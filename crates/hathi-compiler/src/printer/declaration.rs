//! Functions and classes.

use hathi_syntax::tree::{
    Arguments, AttributeGroups, Body, Class, ClassKind, Constant, Function, Member, Modifiers, Parameter, TraitRule,
    Type,
};

use super::Printer;

const MODIFIERS: [(Modifiers, &str); 10] = [
    (Modifiers::PUBLIC, "public"),
    (Modifiers::PROTECTED, "protected"),
    (Modifiers::PRIVATE, "private"),
    (Modifiers::PUBLIC_SET, "public(set)"),
    (Modifiers::PROTECTED_SET, "protected(set)"),
    (Modifiers::PRIVATE_SET, "private(set)"),
    (Modifiers::STATIC, "static"),
    (Modifiers::ABSTRACT, "abstract"),
    (Modifiers::FINAL, "final"),
    (Modifiers::READONLY, "readonly"),
];

fn words(modifiers: Modifiers) -> impl Iterator<Item = &'static str> {
    MODIFIERS.into_iter().filter(move |&(modifier, _)| modifiers.contains(modifier)).map(|(_, word)| word)
}

/// Where what follows an attribute goes.
#[derive(Clone, Copy)]
enum Then {
    SameLine,
    NextLine,
}

impl<'a> Printer<'_, 'a> {
    fn attributes(&mut self, groups: AttributeGroups<'a>, then: Then) -> &mut Self {
        self.each(groups, "", |printer, group| {
            printer.put("#[").each(*group, ", ", |printer, attribute| {
                printer.name(attribute.name).each(attribute.arguments, "", Self::arguments)
            });
            match then {
                Then::SameLine => printer.put("] "),
                Then::NextLine => printer.put("]\n").margin(),
            }
        })
    }

    fn modifiers(&mut self, modifiers: Modifiers) -> &mut Self {
        self.each(words(modifiers), "", |printer, word| printer.put(word).put(" "))
    }

    fn member_modifiers(&mut self, modifiers: Modifiers) -> &mut Self {
        self.put_if(!modifiers.intersects(Modifiers::VISIBILITY), "public ").modifiers(modifiers)
    }

    fn ty(&mut self, ty: Type<'a>) -> &mut Self {
        match ty {
            Type::Named(name) => self.name(name),
            Type::Nullable(name) => self.put("?").name(name),
            Type::Union(members) => self.each(members, "|", |printer, &member| printer.ty(member)),
            Type::Intersection(names) => self.names(names, "&"),
        }
    }

    fn leading_type(&mut self, ty: Option<Type<'a>>) -> &mut Self {
        self.each(ty, "", |printer, ty| printer.ty(ty).put(" "))
    }

    fn trailing_type(&mut self, ty: Option<Type<'a>>) -> &mut Self {
        self.each(ty, "", |printer, ty| printer.put(": ").ty(ty))
    }

    fn parameters(&mut self, parameters: &[Parameter<'a>]) -> &mut Self {
        self.put("(").each(parameters, ", ", |printer, parameter| {
            printer
                .attributes(parameter.attributes, Then::SameLine)
                .modifiers(parameter.modifiers)
                .leading_type(parameter.ty);
            printer.put_if(parameter.by_reference, "&").put_if(parameter.variadic, "...").put("$").put(parameter.name);
            printer.optional(" = ", parameter.default).each(parameter.hooks, "", Self::hooks)
        });
        self.put(")")
    }

    /// From the name on.
    fn signature_and_body(&mut self, function: &Function<'a>) -> &mut Self {
        self.put_if(function.returns_reference, "&").put(function.name).each(function.parameters, "", Self::parameters);
        if !function.captures.is_empty() {
            self.put(" use(").each(function.captures, ", ", |printer, capture| {
                printer.put_if(capture.by_reference, "&").put("$").put(capture.name)
            });
            self.put(")");
        }
        self.trailing_type(function.return_type);
        match function.body {
            Body::None => self.put(";"),
            Body::Block(statements) => self.block(statements),
            Body::Expression(value) => self.put(" => ").expression(value),
        }
    }

    pub(super) fn closure(&mut self, closure: &Function<'a>) -> &mut Self {
        let keyword = if matches!(closure.body, Body::Expression(_)) { "fn" } else { "function " };
        self.attributes(closure.attributes, Then::SameLine)
            .modifiers(closure.modifiers)
            .put(keyword)
            .signature_and_body(closure)
    }

    pub(super) fn function(&mut self, function: &Function<'a>) -> &mut Self {
        self.attributes(function.attributes, Then::NextLine).put("function ").signature_and_body(function).put("\n")
    }

    fn hooks(&mut self, hooks: &[Function<'a>]) -> &mut Self {
        self.braces(|printer| {
            printer.each(hooks, "", |printer, hook| {
                printer
                    .margin()
                    .modifiers(hook.modifiers)
                    .signature_and_body(hook)
                    .put_if(matches!(hook.body, Body::Expression(_)), ";")
                    .put("\n")
            })
        })
    }

    pub(super) fn constants(&mut self, constants: &[Constant<'a>]) -> &mut Self {
        self.each(constants, ", ", |printer, constant| printer.put(constant.name).put(" = ").expression(constant.value))
    }

    pub(super) fn class(&mut self, class: &Class<'a>) -> &mut Self {
        self.attributes(class.attributes, Then::NextLine)
            .modifiers(class.modifiers)
            .put(format!("{:?} ", class.kind).to_lowercase());
        self.put(class.name.unwrap_or_default()).trailing_type(class.backing_type).class_body(class).put("\n")
    }

    pub(super) fn anonymous_class(&mut self, class: &Class<'a>, arguments: &Arguments<'a>) -> &mut Self {
        self.attributes(class.attributes, Then::SameLine).put("class");
        self.each((!arguments.list.is_empty()).then_some(arguments), "", Self::arguments).class_body(class)
    }

    fn class_body(&mut self, class: &Class<'a>) -> &mut Self {
        let relation = if class.kind == ClassKind::Interface { " extends " } else { " implements " };
        self.each(class.parent, "", |printer, parent| printer.put(" extends ").name(parent));
        self.put_if(!class.interfaces.is_empty(), relation).names(class.interfaces, ", ");
        self.braces(|printer| {
            printer.each(class.members, "", |printer, member| printer.margin().class_member(member).put("\n"))
        })
    }

    fn class_member(&mut self, member: &Member<'a>) -> &mut Self {
        match *member {
            Member::Method(method) => self
                .attributes(method.attributes, Then::NextLine)
                .member_modifiers(method.modifiers)
                .put("function ")
                .signature_and_body(method)
                .put("\n"),
            Member::Properties(group) => {
                self.attributes(group.attributes, Then::NextLine)
                    .member_modifiers(group.modifiers)
                    .leading_type(group.ty);
                self.each(group.items, ", ", |printer, property| {
                    printer.put("$").put(property.name).optional(" = ", property.default).each(
                        property.hooks,
                        "",
                        Self::hooks,
                    )
                });
                self.put_if(group.items.iter().all(|property| property.hooks.is_none()), ";")
            }
            Member::Constants(group) => {
                self.attributes(group.attributes, Then::NextLine).member_modifiers(group.modifiers).put("const ");
                self.leading_type(group.ty).constants(group.items).put(";")
            }
            Member::Case(case) => self
                .attributes(case.attributes, Then::NextLine)
                .put("case ")
                .put(case.name)
                .optional(" = ", case.value)
                .put(";"),
            Member::Traits { names, rules: [], .. } => self.put("use ").names(names, ", ").put(";"),
            Member::Traits { names, rules, .. } => self.put("use ").names(names, ", ").braces(|printer| {
                printer.each(rules, "", |printer, rule| printer.margin().trait_rule(rule).put(";\n"))
            }),
        }
    }

    fn trait_rule(&mut self, rule: &TraitRule<'a>) -> &mut Self {
        match *rule {
            TraitRule::Precedence { class, method, instead_of } => {
                self.name(class).put("::").put(method).put(" insteadof ").names(instead_of, ", ")
            }
            TraitRule::Alias { class, method, modifiers, alias } => {
                self.each(class, "", |printer, class| printer.name(class).put("::")).put(method).put(" as");
                self.each(
                    words(modifiers).map(|word| -> &[u8] { word.as_bytes() }).chain(alias),
                    "",
                    |printer, word| printer.put(" ").put(word),
                )
            }
        }
    }
}
