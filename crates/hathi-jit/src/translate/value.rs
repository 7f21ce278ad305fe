//! What the translation knows of one PHP value.

use std::mem::ManuallyDrop;

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::F64;
use hathi_heap::machine::{self, Form, TAG};
use hathi_heap::{Tag, Value};
use hathi_vm::ClassRef;

use super::Translator;
use super::emit::{Cond, Word};

/// Sets of tags.
pub mod tags {
    use hathi_heap::Tag;

    pub const UNDEF: u32 = Tag::Undef.bit();
    pub const UNINIT: u32 = Tag::Uninit.bit();
    pub const NULL: u32 = Tag::Null.bit();
    pub const TRUE: u32 = Tag::True.bit();
    pub const BOOL: u32 = Tag::False.bit() | TRUE;
    pub const INT: u32 = Tag::Int.bit();
    pub const FLOAT: u32 = Tag::Float.bit();
    pub const STR: u32 = Tag::Str.bit() | Tag::StaticStr.bit();
    pub const ARRAY: u32 = Tag::Array.bit() | Tag::StaticArray.bit();
    pub const OBJECT: u32 = Tag::Object.bit();
    pub const REF: u32 = Tag::Ref.bit();
    /// What the runtime gives for a case that is not its own.
    pub const MISS: u32 = 1 << crate::runtime::MISS;

    pub const MISSING: u32 = UNDEF | UNINIT;
    pub const NUMBER: u32 = INT | FLOAT;
    pub const VALUES: u32 = hathi_vm::tier::Tags::VALUES.bits();
    /// What a variable may hold.
    pub const ANY: u32 = VALUES | UNDEF | REF;
    /// Those that say all that there is to say.
    pub const BARE: u32 = MISSING | NULL | BOOL;
    /// What turns into a string with no setting and no PHP code.
    pub const TEXT: u32 = STR | INT | NULL | BOOL;
    pub const CONTAINERS: u32 = Tag::Array.bit() | OBJECT | REF | Tag::Resource.bit();
    pub const COUNTED: u32 = CONTAINERS | Tag::Str.bit();

    /// With the other tags of the same PHP types.
    pub fn widen(tags: u32) -> u32 {
        [BOOL, STR, ARRAY].into_iter().filter(|kind| tags & kind != 0).fold(tags, |tags, kind| tags | kind)
    }

    pub fn within(tags: u32, set: u32) -> bool {
        tags & !set == 0
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Payload {
    /// It is only in its register.
    Unloaded,
    Constant(u64),
    Word(Word),
    Float(Word),
    /// It is one of the state's removed cells.
    Removed(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum TagBits {
    /// Only one tag is possible, or else the tag is only in the value's register.
    Implied,
    Word(Word),
    /// It is a boolean.
    Truth(Cond),
}

/// What keeps a counted value alive.
#[derive(Clone, Copy, PartialEq)]
pub enum Hold {
    /// A count of its own.
    Owned,
    /// This register's value, which is the same or an unchanging part of it.
    Register(usize),
    /// Some slot in the heap.
    Heap,
    /// The code.
    Constant,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Val {
    pub payload: Payload,
    pub tag: TagBits,
    /// The tags that it may have.
    pub tags: u32,
    /// If it is an object: its class if `is_exact`, or else a supertype.
    pub class: Option<ClassRef>,
    pub is_exact: bool,
    /// If it is an array.
    pub form: Option<Form>,
    pub hold: Hold,
}

impl Val {
    pub const UNDEF: Val = Val::bare(Tag::Undef);
    pub const NULL: Val = Val::bare(Tag::Null);

    pub const fn new(payload: Payload, tags: u32) -> Val {
        Val { payload, tag: TagBits::Implied, tags, class: None, is_exact: false, form: None, hold: Hold::Owned }
    }

    pub const fn bare(tag: Tag) -> Val {
        Val::new(Payload::Constant(0), tag.bit())
    }

    pub const fn unloaded(tags: u32) -> Val {
        Val::new(Payload::Unloaded, tags)
    }

    pub fn int(word: Word) -> Val {
        Val::new(Payload::Word(word), tags::INT)
    }

    pub fn constant_int(int: i64) -> Val {
        Val::new(Payload::Constant(int as u64), tags::INT)
    }

    pub fn float(word: Word) -> Val {
        Val::new(Payload::Float(word), tags::FLOAT)
    }

    pub fn boolean(cond: Cond) -> Val {
        match cond {
            Cond::Always(answer) => Val::bare(if answer { Tag::True } else { Tag::False }),
            cond => Val { tag: TagBits::Truth(cond), ..Val::new(Payload::Constant(0), tags::BOOL) },
        }
    }

    pub fn pair([payload, tag]: [Word; 2], tags: u32, hold: Hold) -> Val {
        Val { tag: TagBits::Word(tag), hold, ..Val::new(Payload::Word(payload), tags | tags::MISS) }.only(tags)
    }

    /// The same value, known to have one of these tags.
    pub fn only(self, tags: u32) -> Val {
        let tags = self.tags & tags;
        Val { tags, tag: if tags.is_power_of_two() { TagBits::Implied } else { self.tag }, ..self }
    }

    pub fn of_class(self, class: ClassRef) -> Val {
        Val { class: Some(class), is_exact: true, ..self }
    }

    /// What is known of it, without its words.
    pub fn facts(self) -> Val {
        Val { payload: Payload::Unloaded, tag: TagBits::Implied, hold: Hold::Owned, ..self }
    }

    pub fn is(self, tags: u32) -> bool {
        tags::within(self.tags, tags)
    }

    pub fn may_be(self, tags: u32) -> bool {
        self.tags & tags != 0
    }

    pub fn is_borrowed(self) -> bool {
        self.hold != Hold::Owned && self.may_be(tags::COUNTED)
    }

    pub fn exact_class(self) -> Option<ClassRef> {
        self.class.filter(|_| self.is_exact)
    }

    pub fn removed(self) -> Option<usize> {
        if let Payload::Removed(cell) = self.payload { Some(cell) } else { None }
    }

    pub fn single_tag(self) -> Option<u32> {
        self.tags.is_power_of_two().then(|| self.tags.trailing_zeros())
    }

    /// The value itself, if it is a constant.
    pub fn known(self) -> Option<ManuallyDrop<Value>> {
        let payload = match self.payload {
            Payload::Constant(payload) => payload,
            _ => self.is(tags::BARE).then_some(0)?,
        };
        // SAFETY: the code keeps its constants alive.
        self.single_tag().map(|tag| unsafe { crate::runtime::lent(payload, tag.into()) })
    }

    pub fn known_int(self) -> Option<i64> {
        self.known()?.as_int()
    }
}

impl Translator<'_> {
    /// A value that outlives the code.
    pub fn constant(&self, value: &Value) -> Val {
        let val = Val { hold: Hold::Constant, ..Val::new(Payload::Constant(value.payload()), value.tag().bit()) };
        match value.as_object() {
            Some(object) => val.of_class(self.vm.class_of(object)),
            None => Val { form: value.as_array().and_then(|array| Form::of(machine::form_of(array))), ..val },
        }
    }

    pub fn word(&mut self, val: Val) -> Word {
        match val.payload {
            Payload::Constant(word) => self.ir.int(word as i64),
            Payload::Word(word) => word,
            Payload::Float(float) => self.ir.bits_of(float),
            Payload::Unloaded | Payload::Removed(_) => unreachable!("the value is loaded, and real"),
        }
    }

    pub fn tag(&mut self, val: Val) -> Word {
        match (val.single_tag(), val.tag) {
            (Some(tag), _) => self.ir.int(tag.into()),
            (_, TagBits::Word(tag)) => tag,
            (_, TagBits::Truth(cond)) => {
                let [yes, no] = [Tag::True, Tag::False].map(|tag| self.ir.int(tag as i64));
                self.ir.select(cond, yes, no)
            }
            (_, TagBits::Implied) => unreachable!("the value is loaded"),
        }
    }

    pub fn words(&mut self, val: Val) -> [Word; 2] {
        [self.word(val), self.tag(val)]
    }

    /// A number as a float.
    pub fn float(&mut self, number: Val) -> Word {
        if let Payload::Float(float) = number.payload {
            return float;
        }
        if let Some(known) = number.known().and_then(|known| hathi_ops::Number::of(&known)) {
            return self.ir.ins().f64const(known.to_float());
        }
        let word = self.word(number);
        match self.has_tags(number, tags::FLOAT) {
            Cond::Always(true) => self.ir.float_of(word),
            Cond::Always(false) => self.ir.ins().fcvt_from_sint(F64, word),
            is_float => {
                let (same, converted) = (self.ir.float_of(word), self.ir.ins().fcvt_from_sint(F64, word));
                self.ir.select(is_float, same, converted)
            }
        }
    }

    /// Whether the value has one of these tags, by the cheapest test that tells them from its others.
    pub fn has_tags(&mut self, val: Val, wanted: u32) -> Cond {
        let (passes, fails) = (val.tags & wanted, val.tags & !wanted);
        let tag = match val.tag {
            _ if passes == 0 || fails == 0 => return Cond::Always(passes != 0),
            TagBits::Truth(cond) => return if passes == tags::TRUE { cond } else { !cond },
            _ => self.tag(val),
        };
        let below = |low: u32, high: u32| low.ilog2() < high.trailing_zeros();
        match passes {
            _ if passes.is_power_of_two() => self.ir.equals(tag, passes.ilog2()),
            _ if fails.is_power_of_two() => !self.ir.equals(tag, fails.ilog2()),
            _ if below(passes, fails) => self.ir.compare(IntCC::UnsignedLessThanOrEqual, tag, passes.ilog2()),
            _ if below(fails, passes) => self.ir.compare(IntCC::UnsignedGreaterThan, tag, fails.ilog2()),
            tags::STR | tags::ARRAY => {
                let uncounted = self.ir.ins().band_imm_u(tag, 15);
                self.ir.equals(uncounted, passes.trailing_zeros())
            }
            _ => {
                let mask = self.ir.int(passes.into());
                let shifted = self.ir.ins().ushr(mask, tag);
                self.ir.has_bits(shifted, 1)
            }
        }
    }

    /// The value in a slot or a register, as it is.
    pub fn load_value(&mut self, address: Word, offset: i32, tags: u32, hold: Hold) -> Val {
        let payload = self.ir.load(address, offset);
        if tags.is_power_of_two() {
            return Val { hold, ..Val::new(Payload::Word(payload), tags) };
        }
        let tag = self.ir.load8(address, offset + TAG);
        Val::pair([payload, tag], tags, hold)
    }

    pub fn store_payload(&mut self, val: Val, address: Word, offset: i32) {
        let payload = if let Payload::Float(float) = val.payload { float } else { self.word(val) };
        self.ir.store(payload, address, offset);
    }

    /// Writes the value's words over whatever is there.
    pub fn store_value(&mut self, val: Val, address: Word, offset: i32) {
        if !val.is(tags::MISSING) {
            self.store_payload(val, address, offset);
        }
        let tag = self.tag(val);
        self.ir.store8(tag, address, offset + TAG);
    }

    /// Lends the values to the runtime, in a row.
    pub fn lend_all(&mut self, values: &[Val]) -> Word {
        let row = self.ir.room(self.scratch, values.len() * size_of::<Value>());
        for (index, &val) in values.iter().enumerate() {
            self.store_value(val, row, (index * size_of::<Value>()) as i32);
        }
        row
    }
}
