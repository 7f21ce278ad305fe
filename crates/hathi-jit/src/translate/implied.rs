//! Calls that other instructions stand for: `ArrayAccess`, `__toString`, hooks, `__get` and `__set`.

use hathi_bytecode::{Fetch, FunctionKind, Operand, Place, Root, Step, Temp, TypeMask, Wants};
use hathi_vm::tier::{self, FrameFlags, Probe};
use hathi_vm::{ClassRef, Found, Function};

use super::Translator;
use super::calls::Pending;
use super::emit::Word;
use super::escape::Escape;
use super::places::probe_at;
use super::value::{Hold, Val, tags};
use crate::deopt::Role;

impl Translator<'_> {
    /// An operand that samples have shown to be an object of one class.
    fn receiver(&mut self, src: Operand) -> Option<ClassRef> {
        self.seen(Probe::Operand(src)).filter(|seen| seen.tags == tags::OBJECT)?;
        self.object_of_one_class(src).map(|(_, class)| class)
    }

    /// Ends the instruction by calling a method of its first operand with the others.
    fn call_implied(&mut self, method: &'static Function, operands: &[Operand]) -> Option<()> {
        let (object, _) = self.object_of_one_class(operands[0])?;
        self.call_implied_on((Some(operands[0]), object), method, &operands[1..])
    }

    /// The same for a borrowed object, which need not be an operand. The method's frame comes after the current one.
    fn call_implied_on(
        &mut self,
        object: (Option<Operand>, Val),
        method: &'static Function,
        operands: &[Operand],
    ) -> Option<()> {
        let count = operands.len();
        (method.takes_plainly(count)
            && !method.decl.returns_reference
            && !(0..count).any(|index| method.takes_reference(index)))
        .then_some(())?;
        let arguments = operands.iter().map(|&operand| Some((Some(operand), self.lazy_operand(operand)?)));
        let mut given = std::iter::once(Some(object)).chain(arguments).collect::<Option<Vec<_>>>()?;
        // All that changes a count or a cell comes before the exit is pinned.
        if method.builtin.is_some() {
            given.iter_mut().for_each(|(_, view)| *view = self.real(*view, Escape::Call(Some(method))));
            self.give_back_ids();
        }
        let temp = |operand| if let Some(Operand::Temp(temp)) = operand { Some(self.temp(temp)) } else { None };
        let temps: Vec<_> = given.iter().filter_map(|&(operand, _)| temp(operand)).collect();
        let needs_frame = method.builtin.is_some()
            && given
                .iter()
                .any(|&(operand, view)| view.is_borrowed() && view.hold == Hold::Heap && temp(operand).is_none());
        self.settle(|val| {
            temps.iter().any(|&temp| val.hold == Hold::Register(temp))
                || method.builtin.is_some() && val.hold == Hold::Heap
        });
        self.pin_exit();

        let callee = Temp(self.code().temps);
        let call = Pending { callee, header: self.temp(callee), count, wants: Wants::Value };
        self.make_room_for(call);
        for (index, (operand, view)) in given.into_iter().enumerate() {
            let val = operand.map_or(view, |operand| self.take(operand, view));
            match index {
                0 => self.define_header(callee, val, super::callees::address_of(method), FrameFlags::empty()),
                _ => self.define(call.argument(index - 1), Role::Value, val),
            }
        }
        if needs_frame {
            self.call_directly(call)
        } else {
            self.call_known(call, method)
        }
        self.refusal = None;
        Some(())
    }

    /// `$object[$key]`, or `isset` of that.
    pub fn read_offset(&mut self, base: Operand, key: Operand, mode: Fetch) -> Option<()> {
        (!self.indexes_fixed_items(Probe::Operand(base), key)).then_some(())?;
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

    /// An assignment with no result whose last step calls a method: `offsetSet`, a hook or `__set`.
    pub fn write_overloaded(&mut self, place: &Place, value: Operand) -> Option<()> {
        let (&last, steps) = place.steps.split_last().filter(|_| self.assigned_fixed_key(place).is_none())?;
        let base = match (place.root, steps) {
            (Root::Local(local), [] | [Step::Property(Operand::Const(_))]) => Operand::Local(local),
            (Root::Value(Operand::This), [] | [Step::Property(Operand::Const(_))]) => Operand::This,
            _ => return None,
        };
        let (probe, function) = (probe_at(place, steps.len()), self.frame().function);
        let classes = self.classes(self.seen(probe).filter(|seen| seen.tags == tags::OBJECT))?;
        let (method, operands) = match (last, &*classes) {
            (Step::Dim(key), [class]) => (class.offset_methods()?.1, vec![key, value]),
            (Step::Property(name), [class])
                if let Some(Found::Declared(property)) =
                    self.name(name).map(|name| class.find_property(name, function.scope))
                    && let Some(hook) = &property.set =>
            {
                let is_open = property.is_settable_from(function.scope) && !is_hook(function);
                (is_open.then_some(hook)?, vec![value])
            }
            (Step::Property(name), _) if steps.is_empty() && classes.iter().all(|class| class.magic.set.is_some()) => {
                let value = self.has_been_missing(Probe::Level(1)).then(|| Some((value, self.operand(value)?)))??;
                return self.call_magic_accessor(base, name, Some(value), &Fetch::Read);
            }
            _ => return None,
        };
        let object = self.read_place(place, steps.len(), Fetch::Read).and_then(|val| self.object(val, probe))?;
        let object = self.expect_sampled_class(object, probe);
        (object.exact_class() == Some(classes[0])).then_some(())?;
        self.call_implied_on((None, object), method, &operands)
    }

    pub fn object_to_string(&mut self, src: Operand) -> Option<()> {
        let method = self.receiver(src).and_then(|class| class.magic.to_string.as_ref());
        match method.filter(|method| method.builtin.is_none()) {
            Some(method) => self.call_implied(method, &[src]),
            None => self.join_converted(&[src]),
        }
    }

    /// `left . right`. That keeps a temporary object until both have been converted, so only one of the two may run PHP code.
    pub fn concat_converted(&mut self, left: Operand, right: Operand) -> Option<()> {
        if matches!(left, Operand::Temp(_)) && [left, right].into_iter().any(|src| self.has_been_converted(src)) {
            let plain = [left, right]
                .into_iter()
                .find(|&src| self.has_held_only(Probe::Operand(src), tags::TEXT | tags::FLOAT));
            let plain = plain.or(matches!(right, Operand::Const(_)).then_some(right))?;
            self.lazy_operand(plain).and_then(|val| self.expect(val, tags::TEXT | tags::FLOAT))?;
        }
        self.join_converted(&[left, right])
    }

    /// Whether samples have shown a value that only the VM can turn into a string.
    fn has_been_converted(&self, src: Operand) -> bool {
        self.seen(Probe::Operand(src)).is_some_and(|seen| seen.tags & (tags::OBJECT | tags::FLOAT) != 0)
    }

    /// Has the VM join operands of which some need converting. They are read first, so the PHP code that this may run must be
    /// unable to change them.
    pub fn join_converted(&mut self, parts: &[Operand]) -> Option<()> {
        let is_shared = |&part: &Operand| {
            matches!(part, Operand::Local(_))
                && (self.frame().is_open || self.seen(Probe::Operand(part)).is_none_or(|seen| seen.was_reference))
        };
        let first = parts.iter().position(|&part| self.has_been_converted(part))?;
        (!parts[first + 1..].iter().any(is_shared)).then_some(())?;
        let mut views = Vec::new();
        for (index, &part) in parts.iter().enumerate() {
            let view = self.operand(part)?;
            views.push(if index < first { self.expect(view, tags::TEXT)? } else { view });
        }
        let owned: Vec<_> = parts.iter().zip(views).map(|(&part, view)| self.take_owned(part, view)).collect();
        self.complete_in_vm(tier::join_converted as _, tags::STR, |this| {
            vec![this.lend_all(&owned), this.ir.int(owned.len() as i64)]
        });
        Some(())
    }

    /// Ends the instruction by one of the VM's operations, which takes the frame, the VM and further arguments.
    fn complete_in_vm(&mut self, operation: *const (), result: u32, arguments: impl FnOnce(&mut Self) -> Vec<Word>) {
        self.flush(Escape::Operation);
        let register = self.frame().base;
        let arguments = [vec![self.register_address(register), self.vm_address()], arguments(self)].concat();
        let returned = self.ir.call(operation, &arguments);
        self.state.result = Some(self.returned(returned, register, result));
        self.store_result();
    }

    /// Reads a property that has a hook, or that samples have found missing in an object.
    pub fn read_overloaded(&mut self, base: Operand, name: Operand, mode: &'static Fetch) -> Option<()> {
        let (known_name, probe, function) = (self.name(name), Probe::Operand(base), self.frame().function);
        let hook = |class: &ClassRef| {
            if let Found::Declared(property) = class.find_property(known_name?, function.scope) {
                property.get.as_ref()
            } else {
                None
            }
        };
        let classes = self.classes(self.seen(probe)).unwrap_or_default();
        if let ([class], Fetch::Read) = (&*classes, mode)
            && let Some(hook) = hook(class).filter(|_| !is_hook(function))
        {
            return self
                .receiver(base)
                .filter(|receiver| receiver == class)
                .and_then(|_| self.call_implied(hook, &[base]));
        }
        (self.has_been_missing(Probe::Level(1))
            && classes.iter().all(|class| class.magic.get.is_some() || class.hooks.claims_property.is_some())
            && (!classes.is_empty() || *mode == Fetch::Read && self.name(name).is_some()))
        .then_some(())?;
        self.call_magic_accessor(base, name, None, mode)
    }

    /// Has the VM read a property, or assign it this operand.
    fn call_magic_accessor(
        &mut self,
        base: Operand,
        name: Operand,
        value: Option<(Operand, Val)>,
        mode: &'static Fetch,
    ) -> Option<()> {
        let object =
            self.operand(base).and_then(|val| self.expect_if_likely(val, Probe::Operand(base), tags::OBJECT))?;
        let text = self.operand(name).and_then(|val| self.expect_if_likely(val, Probe::Operand(name), tags::STR))?;
        let (object, name) = (self.take_owned(base, object), self.take_owned(name, text));
        let (value, scope) = (value.map(|(src, view)| self.take_owned(src, view)), self.frame().function.scope);
        let (accessor, result) = if value.is_some() {
            (tier::write_magic as *const (), tags::NULL)
        } else {
            (tier::read_magic as _, tags::VALUES)
        };
        self.complete_in_vm(accessor, result, |this| {
            let last = if let Some(value) = value { this.lend_all(&[value]) } else { this.ir.address(mode) };
            vec![this.word(object), this.word(name), this.keep(tier::PropertySite::new(scope)), last]
        });
        Some(())
    }
}

/// Inside a hook, its property is the one behind it.
fn is_hook(function: &Function) -> bool {
    matches!(function.decl.kind, FunctionKind::Hook(_))
}
