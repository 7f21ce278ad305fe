//! What an instruction names, for a compiler.

use hathi_bytecode::{ClassExpr, ClassKind, Label, Op, Operand, Root};
use hathi_heap::{ShapeId, Str, Template, Value};

use super::{Refusal, Specializer};
use crate::{ClassRef, Function, FunctionRef, Property, Vm};

/// What an instruction finds each time that it runs.
pub enum Resolved {
    Value(Value),
    Class(ClassRef),
    /// A class that is not loaded yet.
    Unloaded,
    /// A function, or a static method with its called class.
    Callee(FunctionRef, Option<ClassRef>),
    /// `__callStatic`, with its called class, unless `$this` is an instance of that and it has `__call`.
    Magic(&'static FunctionRef, ClassRef),
    /// A method that is called on the caller's `$this`, or on its called class.
    Forwarded(FunctionRef),
    /// A template, and the constructor or its stand-in.
    Construction(&'static Template, &'static Function),
    Template(&'static Template),
    Static(&'static Property),
    Shape(ShapeId),
}

impl Vm {
    /// `None` if what the instruction names varies, or running it has yet to load that. `called` is what `static` or a computed class means.
    pub fn resolve(&mut self, function: &Function, label: Label, called: Option<ClassRef>) -> Option<Resolved> {
        let resolved = Specializer { called, ..Specializer::new(self, function, label) }.resolve().ok()?;
        let lasts = match &resolved {
            // A `static` variable's reference is the same in each program.
            Resolved::Value(value) => value.as_reference().is_some() || self.may_keep(value),
            Resolved::Construction(template, _) => self.may_keep_defaults(template),
            _ => true,
        };
        lasts.then_some(resolved)
    }

    /// A constant string that is a key and not numeric, in the form that caches work best with.
    pub fn field_key(&mut self, function: &Function, key: Operand) -> Option<Str> {
        let specializer = Specializer::new(self, function, Label(0));
        specializer.field_name(key).map(|name| specializer.hot_key(name))
    }
}

impl Specializer<'_> {
    /// The class and its `__callStatic`, if that takes a call from code whose `$this` is not of the class.
    fn static_magic(&mut self, class: ClassExpr, name: Operand) -> Option<(ClassRef, &'static FunctionRef)> {
        let (class, name) = (self.class(class).ok()?, self.name(name).ok()?);
        let is_missing = class.method(name).is_none() && !name.eq_ignore_ascii_case(b"__construct");
        let is_plain = class.kind() == ClassKind::Class && class.hooks.implied_object.is_none();
        let magic = class.magic.call_static.as_ref();
        magic.filter(|magic| is_missing && is_plain && !magic.is_abstract()).map(|magic| (class, magic))
    }

    fn resolve(&mut self) -> Result<Resolved, Refusal> {
        let op = self.op(0).ok_or(Refusal::Never)?;
        // Until the instruction has run, the name in its namespace may still be declared.
        let has_run = self.function.site(self.label).is_some_and(|site| site.has_run);
        Ok(match *op {
            Op::GetConstant { name, fallback, .. } => {
                Resolved::Value(self.plain_constant(name, fallback.filter(|_| has_run))?)
            }
            Op::GetClassConstant { class, name, .. } => Resolved::Value(self.class_constant(class, name)?.clone()),
            Op::InstanceOf { class, .. } => match self.class(class) {
                Err(Refusal::NotYet) => Resolved::Unloaded,
                class => Resolved::Class(class?),
            },
            Op::InitFunction { name, fallback, .. } => {
                Resolved::Callee(self.named_function(name, fallback.filter(|_| has_run))?, None)
            }
            Op::InitStaticMethod { class: class @ ClassExpr::Named(_), name, .. }
                if let Some((class, magic)) = self.static_magic(class, name) =>
            {
                Resolved::Magic(magic, class)
            }
            Op::InitStaticMethod { class, name, .. } => match (class, self.static_callee(class, name)?) {
                (ClassExpr::Named(_) | ClassExpr::Dynamic(_) | ClassExpr::Anonymous(_), (class, method)) => {
                    Resolved::Callee(method.clone(), Some(class))
                }
                (ClassExpr::Static, (_, method))
                    if !method.is_static() && method.modifiers.contains(hathi_bytecode::Modifiers::PRIVATE) =>
                {
                    return Err(Refusal::Never);
                }
                (_, (_, method)) => Resolved::Forwarded(method.clone()),
            },
            Op::InitNew { class, .. } => {
                let class = self.class(class)?;
                let (template, constructor) =
                    self.vm.plain_construction(class, self.function.scope).ok_or(Refusal::Never)?;
                Resolved::Construction(template, constructor)
            }
            Op::BindStatic { index, .. } if !self.function.is_closure() => {
                Resolved::Value(self.vm.ready_static(self.function, index).ok_or(Refusal::NotYet)?)
            }
            Op::GetClassName { class, .. } => Resolved::Value(Value::from(&self.class(class)?.name)),
            Op::MakeClosure { .. } => Resolved::Template(self.closure_template()?),
            Op::NewArray { ref items, .. } => Resolved::Shape(self.shape_of(items).ok_or(Refusal::Never)?),
            Op::GetStatic { class, name, .. } => Resolved::Static(self.static_property(class, name)?),
            _ => match op.place().map(|place| place.root) {
                Some(Root::Static { class, name }) => Resolved::Static(self.static_property(class, name)?),
                _ => return Err(Refusal::Never),
            },
        })
    }
}
