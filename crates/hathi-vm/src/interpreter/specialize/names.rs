//! Special forms of instructions that name a class, a constant or a property.

use hathi_bytecode::{ClassExpr, ClassKind, ConstId, Dst, Fetch, Op, Operand};
use hathi_heap::{Str, Value};

use super::{Chosen, Refusal, Specializer};
use crate::interpreter::fast::Kind;
use crate::interpreter::instruction::{Instruction, Word};
use crate::interpreter::sites::{Access, Site};
use crate::{ClassRef, Property, Storage, Vm};

impl Vm {
    /// A class constant's value, if it has been computed and reading it has no side effect.
    pub fn settled_class_constant(
        &mut self,
        class: ClassRef,
        name: &Str,
        scope: Option<ClassRef>,
    ) -> Option<&'static Value> {
        let constant = self.find_class_constant(class, name, scope).ok()?;
        self.ready_value(constant).filter(|_| {
            self.is_checked_enum(class)
                && crate::calls::find_attribute(&constant.decl.attributes, "Deprecated").is_none()
                && constant.builtin_deprecation().is_none()
        })
    }
}

impl<'a> Specializer<'a> {
    /// The class, if it is the same each time.
    pub(super) fn class(&mut self, class: ClassExpr) -> Result<ClassRef, Refusal> {
        let scope = self.function.scope;
        match class {
            ClassExpr::Named(name) => self.vm.find_class(self.name(Operand::Const(name))?).ok_or(Refusal::NotYet),
            ClassExpr::Anonymous(index) => {
                self.vm.find_class(&self.code.classes[index as usize].name).ok_or(Refusal::NotYet)
            }
            ClassExpr::Static | ClassExpr::Dynamic(_) => self.called.ok_or(Refusal::Never),
            ClassExpr::SelfClass => scope.ok_or(Refusal::Never),
            ClassExpr::Parent => scope.and_then(|scope| scope.parent).ok_or(Refusal::Never),
        }
    }

    pub(super) fn name(&self, name: Operand) -> Result<&'a Str, Refusal> {
        self.constant(name).and_then(Value::as_str).ok_or(Refusal::Never)
    }

    pub(super) fn site<T: Copy + 'static>(&self, name: &Str) -> Word {
        self.prepared.keep(Site::<T>::new(name.clone(), self.function.scope))
    }

    /// A twin for a property of an operand in a register, which has yet to see a class.
    pub(super) fn on_property(&self, kind: Kind, base: Operand, name: Operand) -> Chosen {
        self.constant(base).map_or(Ok(()), |_| Err(Refusal::Never))?;
        Ok(Instruction { c: u32::MAX, data: self.site::<Access>(self.name(name)?), ..self.unary(kind, base) })
    }

    pub(super) fn static_property(&mut self, class: ClassExpr, name: Operand) -> Result<&'static Property, Refusal> {
        let (class, scope) = (self.class(class)?, self.function.scope);
        let is_plain = |property: &&&Property| {
            property.is_static() && property.is_visible_from(scope) && class.kind() != ClassKind::Trait
        };
        let property = class.properties.get_str(self.name(name)?).filter(is_plain).ok_or(Refusal::Never)?;
        self.vm.ready_template(class).map(|_| *property).ok_or(Refusal::NotYet)
    }

    /// A global constant's value, if reading it has no side effect.
    pub(super) fn plain_constant(&mut self, name: ConstId, fallback: Option<ConstId>) -> Result<Value, Refusal> {
        let mut names = [name]
            .into_iter()
            .chain(fallback)
            .map(|name| self.name(Operand::Const(name)))
            .collect::<Result<Vec<_>, _>>()?
            .into_iter();
        let constant = names.find_map(|name| self.vm.find_constant(name).ok().flatten()).ok_or(Refusal::NotYet)?;
        if !constant.attributes.is_empty() || constant.builtin.is_some_and(|def| def.deprecated.is_some()) {
            return Err(Refusal::Never);
        }
        Some(constant.value.clone()).filter(|value| self.vm.may_keep(value)).ok_or(Refusal::Never)
    }

    pub(super) fn class_constant(&mut self, class: ClassExpr, name: Operand) -> Result<&'static Value, Refusal> {
        let (class, name) = (self.class(class)?, self.name(name)?);
        self.vm.settled_class_constant(class, name, self.function.scope).ok_or(Refusal::NotYet)
    }

    fn shared(&self, value: &Value) -> Instruction {
        Instruction { data: Word::pointing_at(value), ..self.twin(Kind::Shared) }
    }

    pub(super) fn choose_named(&mut self, op: &'a Op) -> Chosen {
        Ok(match *op {
            Op::InstanceOf { src, class, .. } => {
                let twin = match self.class(class) {
                    Ok(class) => Instruction { data: Word::pointing_at(class), ..self.unary(Kind::InstanceOf, src) },
                    Err(Refusal::NotYet) => Instruction {
                        c: self.vm.symbols.classes.len() as u32,
                        ..self.unary(Kind::InstanceOfNothing, src)
                    },
                    Err(refusal) => return Err(refusal),
                };
                self.testing(twin)
            }
            Op::GetProperty { mode: Fetch::Read, base, name, .. } if self.constant(name).is_none() => {
                Instruction { data: self.site::<Access>(&Str::empty()), ..self.binary(Kind::NamedProperty, base, name) }
            }
            Op::GetProperty { mode: Fetch::Isset, base, name, .. } if self.constant(name).is_none() => {
                self.testing(Instruction {
                    data: self.site::<Access>(&Str::empty()),
                    ..self.binary(Kind::IssetNamedProperty, base, name)
                })
            }
            Op::GetProperty { mode, dst, base, name } => match (mode, dst, self.op(1)) {
                (Fetch::Read, Dst::Temp(array), Some(&Op::GetDim { mode: Fetch::Read, base: indexed, key, .. }))
                    if indexed == Operand::Temp(array)
                        && !matches!(base, Operand::Temp(_))
                        && self.field_name(key).is_none() =>
                {
                    Instruction { b: self.src(key), ..self.on_property(Kind::PropertyElement, base, name)? }
                }
                (Fetch::Read | Fetch::List, ..) => self.on_property(Kind::Property, base, name)?,
                (Fetch::Quiet, ..) => self.on_property(Kind::QuietProperty, base, name)?,
                (Fetch::Isset, ..) => self.testing(self.on_property(Kind::IssetProperty, base, name)?),
                (Fetch::Empty, ..) => self.testing(self.on_property(Kind::EmptyProperty, base, name)?),
            },
            Op::GetStatic { mode: Fetch::Read | Fetch::Quiet, class: ClassExpr::Static, name, .. } => {
                Instruction { data: self.site::<&'static Property>(self.name(name)?), ..self.twin(Kind::LateStatic) }
            }
            Op::GetClassName { class: ClassExpr::Static, .. } => Instruction { c: 1, ..self.twin(Kind::ClassName) },
            Op::GetClassName { class: ClassExpr::Dynamic(object), .. } => self.unary(Kind::ClassName, object),
            Op::GetStatic { mode: Fetch::Read | Fetch::Quiet, class, name, .. } => {
                let Storage::Static(value) = &self.static_property(class, name)?.storage else {
                    return Err(Refusal::Never);
                };
                Instruction { data: Word(value.as_ptr().expose_provenance() as u64), ..self.twin(Kind::Static) }
            }
            Op::GetConstant { name, fallback, .. } => Instruction {
                data: self.prepared.keep(self.plain_constant(name, fallback)?),
                ..self.twin(Kind::Shared)
            },
            Op::GetClassConstant { class: ClassExpr::Static, name, .. } => {
                Instruction { data: self.site::<&'static Value>(self.name(name)?), ..self.twin(Kind::LateConstant) }
            }
            Op::GetClassConstant { class, name, .. } => {
                let value = self.class_constant(class, name)?;
                self.shared(value)
            }
            Op::BindStatic { local, index, target } if !self.function.is_closure() => {
                let reference = self.vm.ready_static(self.function, index).ok_or(Refusal::NotYet)?;
                Instruction {
                    data: self.prepared.keep(reference),
                    jump: self.distance(target),
                    ..self.unary(Kind::BindStatic, Operand::Local(local))
                }
            }
            _ => self.choose_write(op)?,
        })
    }
}
