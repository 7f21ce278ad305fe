//! Calls with no arguments to methods that only return a property or a constant, which need no frame.

use hathi_bytecode::{Dst, Fetch, Op, Operand};
use hathi_heap::Value;

use super::{Handled, Machine, lend};
use crate::interpreter::sites::{Access, Site};
use crate::type_check::Tags;
use crate::{ClassRef, Function, TypeCheck};

/// What a method does on objects of one class.
#[derive(Clone, Copy)]
pub(in crate::interpreter) enum Accessor {
    /// Returns this slot, if it has one of the tags or fits the type.
    Slot(u32, Tags, Option<&'static TypeCheck>),
    Constant(&'static Value),
    /// Anything else.
    Method(&'static Function),
}

impl Accessor {
    pub fn of(method: &'static Function, class: ClassRef) -> Accessor {
        let code = &method.decl.code;
        let constant =
            |operand| if let Operand::Const(id) = operand { Some(&code.constants[id.0 as usize]) } else { None };
        let simple = || match code.ops[..] {
            [Op::Return { src }, ..] => constant(src).map(Accessor::Constant),
            [Op::GetProperty { mode: Fetch::Read, dst: Dst::Temp(read), base: Operand::This, name }, ref rest @ ..] => {
                let check = match *rest {
                    [Op::Return { src }, ..] if src == Operand::Temp(read) => None,
                    [Op::CheckReturn { dst: Dst::Temp(checked), src }, Op::Return { src: returned }, ..]
                        if (src, returned) == (Operand::Temp(read), Operand::Temp(checked)) =>
                    {
                        method.prepared().returns.as_ref()
                    }
                    _ => return None,
                };
                let access = Some(Access::of(class, constant(name)?.as_str()?, method.scope))
                    .filter(|access| access.has_slot())?;
                Some(Accessor::Slot(access.slot, check.map_or(Tags::VALUES, |check| check.tags), check))
            }
            _ => None,
        };
        Some(())
            .filter(|()| method.decl.parameters.is_empty() && !method.is_marked())
            .and_then(|()| simple())
            .unwrap_or(Accessor::Method(method))
    }
}

impl Machine {
    /// `a->name()`, with a site in `data`: this instruction, and if the method is an accessor the call after it.
    #[inline(always)]
    pub(super) fn call_accessor(&mut self) -> Handled {
        let (src, site) = (self.a(), self.site::<Site<Accessor>>());
        let base = self.peek(src);
        let object = base.as_object()?;
        let value = match site.cache.get(object.class_id().0.into()) {
            Some(Accessor::Slot(slot, tags, check)) => {
                // SAFETY: the slot was learnt for this class.
                let value = lend(&*unsafe { object.peek_unchecked(slot) });
                if !tags.contains(value.tag()) && !check?.surely_admits(value.as_object()?.class_id()) {
                    return None;
                }
                value
            }
            Some(Accessor::Constant(value)) => lend(value),
            Some(Accessor::Method(method)) => {
                self.write_header(method, self.own(src, base).into_raw(), crate::frame::FrameFlags::empty());
                return self.next();
            }
            None => return self.aside(Machine::learn_accessor),
        };
        // An object that the call would free is left to the real call.
        self.drops_cheaply(src).then_some(())?;
        self.frees_nothing = true;
        let value = Value::clone(&value);
        self.release(src);
        self.move_to(self.pc.wrapping_add(1));
        self.finish(value, false)
    }

    #[inline(always)]
    fn learn_accessor(&mut self) -> Handled {
        let (base, site) = (self.peek(self.a()), self.site::<Site<Accessor>>());
        let (object, vm) = (base.as_object()?, self.vm());
        let (method, _) = super::callees::plain_method(vm.find_method(object, &site.name, site.scope).ok()?)
            .filter(|(_, is_static)| !is_static)?;
        site.cache.insert(object.class_id().0.into(), Accessor::of(method, vm.class_of(object)));
        Some(super::Flow::Go)
    }
}
