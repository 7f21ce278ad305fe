//! Calls to built-ins that need no frame: small ones in line, and pure ones directly.

use std::mem::offset_of;

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use hathi_bytecode::Fetch;
use hathi_heap::machine::STRING_BYTES;
use hathi_heap::{Array, Str, Tag, Value};
use hathi_vm::Function;
use hathi_vm::builtin::Call;
use hathi_vm::tier::{self, FrameFlags, Probe, offsets};

use super::Translator;
use super::arrays::Subscript;
use super::calls::Pending;
use super::emit::{Cond, Word};
use super::escape::Escape;
use super::value::{Hold, Val, tags};
use crate::runtime::{arrays, calls};

impl Translator<'_> {
    /// Gives the result. The call's registers are the caller's to release.
    pub fn call_builtin(&mut self, call: Pending, function: &'static Function) -> Option<Val> {
        let is_direct =
            function.takes_plainly(call.count) && self.header_flags(call.header) == Some(FrameFlags::empty());
        (is_direct || self.is_pure_call(call, function)).then_some(())?;
        let name = function.builtin.filter(|_| function.scope.is_none()).map_or("", |def| def.name);
        let result = self.intrinsic(call, name);
        result.inspect(|_| self.remark(|| format!("{name}() is inlined"))).or_else(|| self.call_pure(call, function))
    }

    /// Whether the callee is a pure built-in that does the same however it was named.
    pub fn is_pure_call(&self, call: Pending, function: &Function) -> bool {
        self.header_flags(call.header).is_some_and(|flags| FrameFlags::DYNAMIC.contains(flags))
            && function.pure_native().is_some()
            && function.takes_plainly(call.count)
            && function.builtin.is_some_and(|def| !matches!(def.name, "assert" | "func_num_args"))
    }

    /// An argument, if samples agree that it has one of these tags.
    fn argument_among(&mut self, call: Pending, index: usize, wanted: u32) -> Option<Val> {
        let given = self.view(call.argument(index));
        self.expect_if_likely(given, call.probe(index), wanted)
    }

    fn int_argument(&mut self, call: Pending, index: usize) -> Option<Word> {
        self.argument_among(call, index, tags::INT).map(|int| self.word(int))
    }

    /// How many arguments the current frame has, where it has none without a register.
    fn argument_count(&mut self) -> Val {
        let base = self.frame().base;
        match self.state.registers[base].role {
            crate::deopt::Role::This(word) => {
                Val::constant_int(((word >> (8 * (offsets::FRAME_ARGUMENTS - offsets::FRAME_THIS_TAG))) as u16).into())
            }
            _ => Val::int(self.ir.load16(self.state.frame, super::state::offset_of(base) + offsets::FRAME_ARGUMENTS)),
        }
    }

    fn intrinsic(&mut self, call: Pending, name: &str) -> Option<Val> {
        Some(match (name, call.count) {
            ("count", 1) => self.argument_among(call, 0, tags::ARRAY).map(|array| self.length(array))?,
            ("assert", 1 | 2) => {
                let description = (call.count == 2).then(|| self.view(call.argument(1)));
                description.is_none_or(|description| description.is(tags::STR)).then_some(())?;
                self.argument_among(call, 0, tags::BOOL).and_then(|holds| self.expect(holds, tags::TRUE))?
            }
            ("func_num_args", 0)
                if (self.frames.len() > 1 || self.unit.start == tier::Start::Call)
                    && !self.frame().function.is_variadic() =>
            {
                self.argument_count()
            }
            ("strlen", 1) => self.argument_among(call, 0, tags::STR).map(|string| self.string_length(string))?,
            ("ord", 1) => {
                let string = self.argument_among(call, 0, tags::STR)?;
                let length = self.string_length(string);
                let (length, address) = (self.word(length), self.word(string));
                let is_one_byte = self.ir.equals(length, 1);
                self.guard(is_one_byte);
                Val::int(self.ir.load8(address, STRING_BYTES))
            }
            ("chr", 1) => {
                let byte = self.int_argument(call, 0)?;
                let is_byte = self.ir.compare(IntCC::UnsignedLessThanOrEqual, byte, u8::MAX);
                self.guard(is_byte);
                self.string_of_byte(byte)
            }
            ("abs", 1) if let Some(int) = self.int_argument(call, 0) => {
                let is_least = self.ir.equals(int, i64::MIN);
                self.guard(!is_least);
                Val::int(self.ir.ins().iabs(int))
            }
            ("abs", 1) => self
                .argument_among(call, 0, tags::FLOAT)
                .map(|float| self.float(float))
                .map(|float| Val::float(self.ir.ins().fabs(float)))?,
            ("sqrt", 1) => self
                .argument_among(call, 0, tags::NUMBER)
                .map(|number| self.float(number))
                .map(|float| Val::float(self.ir.ins().sqrt(float)))?,
            ("min" | "max", 2..) => {
                let ints = (0..call.count).map(|index| self.int_argument(call, index)).collect::<Option<Vec<_>>>()?;
                let choose = |one, other| {
                    if name == "min" { self.ir.ins().smin(one, other) } else { self.ir.ins().smax(one, other) }
                };
                Val::int(ints.into_iter().reduce(choose)?)
            }
            ("intdiv", 2) => {
                let dividend = self.int_argument(call, 0)?;
                let divisor = self.argument_among(call, 1, tags::INT).and_then(|divisor| self.divisor(divisor))?;
                Val::int(self.ir.ins().sdiv(dividend, divisor))
            }
            ("array_key_exists", 2) => {
                let (key, array) =
                    (self.argument_among(call, 0, tags::INT | tags::STR)?, self.argument_among(call, 1, tags::ARRAY)?);
                let key = self.expect(key, self.likely(key, call.probe(0)))?;
                let field = key
                    .known()
                    .and_then(|known| known.as_str().filter(|name| hathi_heap::integer_key(name).is_none()).cloned());
                let found = self.look_up(
                    array,
                    call.probe(1),
                    field.map_or(Subscript::Computed(key), Subscript::Field),
                    Fetch::Isset,
                    Probe::Result,
                )?;
                Val::boolean(self.has_tags(found, !tags::MISSING))
            }
            ("in_array", 2 | 3) => self.is_among_constants(call)?,
            (_, 1) if name.starts_with("ctype_") => self.classify_byte(call)?,
            (_, 1) => {
                let (tested, given) = (tier::type_tested_by(name)?, self.view(call.argument(0)));
                let given = self.expect(given, tags::VALUES)?;
                Val::boolean(self.has_tags(given, tested.bits()))
            }
            _ => return None,
        })
    }

    /// `in_array` on a constant array of integers, or of strings that are not numeric. Loose or strict, only the same value matches.
    fn is_among_constants(&mut self, call: Pending) -> Option<Val> {
        const FEW: usize = 4;
        const MOST: usize = 4096;
        (call.count == 2 || self.view(call.argument(2)).is(tags::BOOL)).then_some(())?;
        let known = self.view(call.argument(1)).known()?;
        let choices: Vec<_> =
            known.as_array().filter(|array| array.len() <= MOST)?.values().map(|one| one.to_value()).collect();
        let is_word =
            |one: &Value| one.as_str().is_some_and(|text| text.is_interned() && hathi_ops::numeric(text).is_none());
        let (kind, find) = match () {
            () if choices.iter().all(is_word) => (tags::STR, arrays::find_field as *const ()),
            () if choices.iter().all(|one| one.as_int().is_some()) => (tags::INT, arrays::find_int as _),
            () => return None,
        };
        let needle = self.argument_among(call, 0, kind)?;
        let word = self.word(needle);
        if choices.len() > FEW {
            let set: Array =
                choices.iter().filter_map(|one| Some((tier::plain_key(one)?.to_key(), Value::TRUE))).collect();
            let set = Value::from(set);
            let address = self.ir.int(set.payload() as i64);
            self.generation.keep(set);
            let [slot] = self.ir.call(find, &[address, word]);
            return Some(Val::boolean(!self.ir.equals(slot, arrays::MISSING.as_ptr().addr() as i64)));
        }
        let mut is_absent = Cond::Always(true);
        for one in &choices {
            let is_that = match one.as_int() {
                Some(int) => self.ir.equals(word, int),
                None => self.same_strings(self.constant(one), needle),
            };
            is_absent = self.ir.both(is_absent, !is_that);
        }
        Some(Val::boolean(!is_absent))
    }

    /// A test of a string that has just been cut out as one byte. The built-in's answers for ASCII become a mask.
    fn classify_byte(&mut self, call: Pending) -> Option<Val> {
        let (string, native) = (self.view(call.argument(0)), self.known_callee(call.header)?.pure_native()?);
        let (address, length) =
            (string.tags == Tag::StaticStr.bit()).then(|| (self.word(string), self.string_length(string)))?;
        let mut mask = 0u128;
        for byte in 0..128 {
            let call = Call { args: &[Str::byte(byte).into()], this: &Value::UNDEF, class: None, named: None };
            mask |= u128::from(self.vm.try_frameless(native, &call)?.as_bool()?) << byte;
        }
        let length = self.word(length);
        let is_one_byte = self.ir.equals(length, 1);
        self.guard(is_one_byte);
        let byte = self.ir.load8(address, STRING_BYTES);
        let [is_ascii, is_low] = [128, 64].map(|bound| self.ir.compare(IntCC::UnsignedLessThan, byte, bound));
        self.guard(is_ascii);
        let [low, high] = [mask, mask >> 64].map(|half| self.ir.int(half as i64));
        let half = self.ir.select(is_low, low, high);
        let shifted = self.ir.ins().ushr(half, byte);
        Some(Val::boolean(self.ir.has_bits(shifted, 1)))
    }

    /// Calls a built-in, and leaves the code if it fails or looks for a frame.
    fn call_frameless(&mut self, native: *const (), [vm, call]: [Word; 2], reaches_vm: bool) -> [Word; 2] {
        let [no, yes] = [0, 1].map(|flag| self.ir.int(flag));
        self.ir.store8(yes, vm, offsets::VM_IS_FRAMELESS);
        if reaches_vm {
            self.ir.store(no, vm, offsets::VM_CURRENT_FRAME);
            self.ir.store8(no, vm, offsets::VM_WAS_WALKED);
        }
        let outcome = self.ir.call(native, &[vm, call]);
        self.ir.store8(no, vm, offsets::VM_IS_FRAMELESS);
        let (failed, has_failed) = (self.ir.cold_block(), self.ir.equals(outcome[1], crate::runtime::MISS as i64));
        self.ir.leave_if(has_failed, failed, &[]);
        if reaches_vm {
            let was_walked = self.ir.load8(vm, offsets::VM_WAS_WALKED);
            self.ir.leave_if(was_walked, failed, &[]);
        }
        let resume = self.ir.current();
        self.ir.switch(failed);
        let [] = self.ir.call(calls::discard as _, &outcome);
        let stub = self.stub();
        self.ir.jump(stub, &[]);
        self.ir.switch(resume);
        outcome
    }

    fn call_pure(&mut self, call: Pending, function: &'static Function) -> Option<Val> {
        let (native, is_method) = (function.pure_native()?, function.scope.is_some() && !function.is_static());
        for index in 0..call.count {
            if function.takes_reference(index) {
                let reference = self.load(call.argument(index));
                self.admit_reference(reference, function.parameter_check(index))?;
            } else {
                self.admit_argument(call, index, Some(function))?;
            }
        }
        let changes_heap = is_method || (0..call.count).any(|index| function.takes_reference(index));
        let registers: Vec<_> =
            (0..call.count).map(|index| call.argument(index)).chain(is_method.then_some(call.header)).collect();
        for &register in &registers {
            self.real(self.state.registers[register].value, Escape::Call(Some(function)));
        }
        if changes_heap {
            self.settle_heap(tags::COUNTED);
        }
        self.give_back_ids();
        let mut site = calls::PureCall::new(call.count);
        let address = self.ir.address(site.get());
        for (register, index) in registers.into_iter().zip(0..) {
            let (lent, offset) =
                (self.load(register), offset_of!(calls::PureCall, values) as i32 + super::state::offset_of(index));
            // What is the same at each call is written once, now.
            match lent.single_tag() {
                _ if let Some(known) = lent.known() => site.get_mut().values[index] = known,
                Some(tag) => {
                    // SAFETY: nothing looks at the value before the code has stored its payload.
                    site.get_mut().values[index] = unsafe { crate::runtime::lent(0, tag.into()) };
                    self.store_payload(lent, address, offset);
                }
                None => self.store_value(lent, address, offset),
            }
        }
        self.generation.charge(size_of::<calls::PureCall>());
        self.generation.keep(site);
        if function.scope.is_some() {
            let this = self.load(call.header);
            let class = if is_method { self.class_word(this) } else { self.word(this) };
            self.ir.store(class, address, offset_of!(calls::PureCall, call.class) as i32);
        }
        let arguments = [self.vm_address(), self.ir.offset(address, offset_of!(calls::PureCall, call) as i64)];
        let pair = self.call_frameless(native as _, arguments, function.builtin?.reaches_vm);
        let result = Val::pair(pair, tags::VALUES, Hold::Owned);
        self.state.has_released |= changes_heap;
        // These types are those of the Rust function's result.
        let is_certain = function.builtin.is_some_and(|def| {
            matches!(def.returns, "bool" | "int" | "float" | "string" | "int|false" | "string|false")
        });
        Some(self.typed(result, function.return_check().filter(|_| is_certain)))
    }
}
