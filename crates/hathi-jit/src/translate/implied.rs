//! Calls that other instructions stand for: `ArrayAccess`, `__toString`, hooks and `__get`.

use hathi_bytecode::{Dst, FRAME_HEADER, Fetch, FunctionKind, Operand, Place, Root, Step, Temp, TypeMask, Wants};
use hathi_vm::tier::{self, FrameFlags, Probe};
use hathi_vm::{ClassRef, Found, Function};

use super::Translator;
use super::calls::Pending;
use super::escape::Escape;
use super::state::Register;
use super::value::{Hold, Val, tags};
use crate::deopt::Role;

impl Translator<'_> {
    /// An operand that samples have shown to be an object of one class.
    fn receiver(&mut self, src: Operand) -> Option<ClassRef> {
        self.seen(Probe::Operand(src)).filter(|seen| seen.tags == tags::OBJECT)?;
        self.object_of_one_class(src).map(|(_, class)| class)
    }

    /// Ends the instruction by calling a method of its first operand with the others. Its frame comes after the current one.
    fn call_implied(&mut self, method: &'static Function, operands: &[Operand]) -> Option<()> {
        let count = operands.len() - 1;
        (method.takes_plainly(count)
            && !method.decl.returns_reference
            && !(0..count).any(|index| method.takes_reference(index)))
        .then_some(())?;
        let mut views = operands.iter().map(|&operand| self.lazy_operand(operand)).collect::<Option<Vec<_>>>()?;
        views[0] = self.object_of_one_class(operands[0])?.0;
        // All that changes a count or a cell comes before the exit is pinned.
        if method.builtin.is_some() {
            views.iter_mut().for_each(|view| *view = self.real(*view, Escape::Call(Some(method))));
            self.give_back_ids();
        }
        let temps: Vec<_> = operands
            .iter()
            .filter_map(|&operand| if let Operand::Temp(temp) = operand { Some(self.temp(temp)) } else { None })
            .collect();
        self.settle(|val| {
            temps.iter().any(|&temp| val.hold == Hold::Register(temp))
                || method.builtin.is_some() && val.hold == Hold::Heap
        });
        let is_unsettled = |(&operand, view): (&Operand, &Val)| {
            view.is_borrowed() && view.hold == Hold::Heap && !matches!(operand, Operand::Temp(_))
        };
        (method.builtin.is_none() || !operands.iter().zip(&views).any(is_unsettled)).then_some(())?;
        self.pin_exit();

        let callee = Temp(self.code().temps);
        let call = Pending { callee, header: self.temp(callee), count, wants: Wants::Value };
        self.most_registers = self.most_registers.max(call.argument(count));
        self.state.registers.resize(call.argument(count).max(self.state.registers.len()), Register::EMPTY);
        for (index, (&operand, view)) in operands.iter().zip(views).enumerate() {
            let val = self.take(operand, view);
            match index {
                0 => self.define_header(callee, val, super::callees::address_of(method), FrameFlags::empty()),
                _ => self.define(call.header + FRAME_HEADER as usize + index - 1, Role::Value, val),
            }
        }
        self.call_known(call, method);
        self.refusal = None;
        Some(())
    }

    /// `$object[$key]`, or `isset` of that.
    pub fn read_offset(&mut self, base: Operand, key: Operand, mode: Fetch) -> Option<()> {
        let (get, _, exists) = self.receiver(base)?.offset_methods()?;
        let gives_bool = |exists: &&hathi_vm::FunctionRef| {
            exists.decl.return_type.as_ref().is_some_and(|ty| ty.mask == TypeMask::BOOL && ty.classes.is_empty())
        };
        let method = match mode {
            Fetch::Read | Fetch::List => get,
            Fetch::Isset => exists.filter(gives_bool)?,
            Fetch::Quiet | Fetch::Empty => return None,
        };
        self.call_implied(method, &[base, key])
    }

    /// `$object[$key] = $value`
    pub fn write_offset(&mut self, place: &Place, value: Operand, dst: Dst) -> Option<()> {
        let (base, key) = match (place.root, &*place.steps, dst) {
            (Root::Local(local), &[Step::Dim(key)], Dst::Discard) => (Operand::Local(local), key),
            (Root::Value(Operand::This), &[Step::Dim(key)], Dst::Discard) => (Operand::This, key),
            _ => return None,
        };
        let (_, set, _) = self.receiver(base)?.offset_methods()?;
        self.call_implied(set, &[base, key, value])
    }

    pub fn object_to_string(&mut self, src: Operand) -> Option<()> {
        let method = self.receiver(src)?.magic.to_string.as_ref().filter(|method| method.builtin.is_none())?;
        self.call_implied(method, &[src])
    }

    /// Reads a property that has a hook, or that samples have found missing in an object.
    pub fn read_overloaded(&mut self, base: Operand, name: Operand, mode: &'static Fetch) -> Option<()> {
        let (name, probe, function) = (self.name(name)?, Probe::Operand(base), self.frame().function);
        let hook = |class: &ClassRef| {
            if let Found::Declared(property) = class.find_property(name, function.scope) {
                property.get.as_ref()
            } else {
                None
            }
        };
        let classes = self.classes(self.seen(probe)).unwrap_or_default();
        // Inside a hook, its property is the one behind it.
        if let ([class], Fetch::Read) = (&*classes, mode)
            && let Some(hook) = hook(class).filter(|_| !matches!(function.decl.kind, FunctionKind::Hook(_)))
        {
            return self
                .receiver(base)
                .filter(|receiver| receiver == class)
                .and_then(|_| self.call_implied(hook, &[base]));
        }
        (self.has_been_missing(Probe::Level(1))
            && classes.iter().all(|class| class.magic.get.is_some())
            && (!classes.is_empty() || *mode == Fetch::Read))
            .then_some(())?;
        let object = self.operand(base).and_then(|val| self.expect_if_likely(val, probe, tags::OBJECT))?;
        let (object, register) = (self.take_owned(base, object), self.frame().base);
        self.flush(Escape::Operation);
        let name = self.constant(&name.as_value());
        let arguments = [
            self.register_address(register),
            self.vm_address(),
            self.word(object),
            self.word(name),
            self.ir.address(mode),
        ];
        let returned = self.ir.call(tier::read_magic as _, &arguments);
        self.state.result = Some(self.returned(returned, register, tags::VALUES));
        self.store_result();
        Some(())
    }
}
