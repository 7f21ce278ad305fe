//! Leaving compiled code for the interpreter.
//!
//! Compiled code assumes what its samples showed, and checks each assumption with a *guard*. Meanwhile the VM's frames are
//! out of date: values are in machine registers, or borrowed without a count; inlined calls have no header; objects that have
//! not escaped do not exist. Each place where the code can leave has an [`Exit`] that says how to put all that right.
//!
//! ```text
//!   guard fails --> its stub saves the machine registers that matter --> leave(exit)
//!
//!   saved words    Exit                                     VM stack
//!   | 7    |       register 4: Int, saved[0]        -->     | header | .. 7 .. | header | .. o .. |
//!   | 0.5  |       register 9: removed[0]           -->                          ^ of an inlined call
//!   | id   |       removed[0]: Point, id saved[2], fields: Float saved[1]  -->  o, a new object
//! ```
//!
//! An instruction makes all of its checks before it changes anything, so the interpreter simply runs it. It also samples it,
//! and once a unit has failed often enough it is compiled again with what was learnt. An instruction that keeps failing
//! though its samples show nothing new is left to the interpreter's own handler from then on.

use std::cell::Cell;
use std::rc::Rc;

use hathi_bytecode::{Dst, Label};
use hathi_heap::machine::{OBJECT_SLOTS, TAG, give_back_id, new_unfilled_array, new_unfilled_object, slots_of_form};
use hathi_heap::{Slot, Template, Value};
use hathi_vm::tier::{self, Departure, Frame, Instruction, Policy, Probe, Returned, offsets};
use hathi_vm::{Function, Vm};

use crate::generation::Unit;
use crate::report::Named;
use crate::runtime::calls::ClosureSite;
use crate::runtime::lent;

/// Why code leaves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    /// The instruction's operands are not as assumed.
    Guard,
    /// The locals at the start of a loop are not.
    Locals,
    /// The variable that the result goes to is not. The instruction has done the rest.
    Overwritten(Dst),
    /// The instruction had never run.
    Unreached,
    /// The instruction has freed something with a destructor. It is done, and this one is next.
    Destructor(Label),
    /// The same, but its result has yet to be stored.
    DestructorBeforeResult,
    /// The heap wants attention before the instruction.
    Attention,
    /// `hathi.stress=deopt`
    Stress,
}

/// Where a word comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Constant(u64),
    Saved(u16),
    /// The address of one of the exit's removed cells.
    Removed(u16),
}

/// How to make one value.
#[derive(Clone, Copy, PartialEq)]
pub struct Recipe {
    pub payload: Source,
    /// A tag, or with the top bit set the number of a saved word.
    pub tag: u16,
    /// The value has no count of its own yet.
    pub is_borrowed: bool,
}

impl Recipe {
    pub const SAVED_TAG: u16 = 1 << 15;
}

/// What a register is to its frame.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    /// A temporary that is not live.
    Empty,
    Value,
    /// The start of a header: `$this`, and the rest of the word that holds its tag.
    This(u64),
    /// The start of a header that the interpreter wrote.
    Header,
    /// A header's function or closure, which have no tag.
    Word,
}

/// What a cell that escape analysis has removed would have been.
#[derive(Clone, Copy)]
pub enum Removed {
    Object(&'static Template),
    /// With its form.
    Array(u32),
    /// The generation keeps the site.
    Closure(&'static ClosureSite),
}

impl Removed {
    /// Makes the cell, and leaves the fields undefined.
    ///
    /// # Safety
    /// The fields are those of such a cell, and an object's id has been taken for it.
    pub unsafe fn make(self, vm: &Vm, id: u32, fields: &mut [Value]) -> Value {
        // SAFETY: the function's contract.
        unsafe {
            let (cell, slots): (Value, i32) = match self {
                Removed::Object(template) => (new_unfilled_object(template, id).into(), OBJECT_SLOTS),
                Removed::Array(form) => (new_unfilled_array(fields.len() as u32, form).into(), slots_of_form(form)),
                Removed::Closure(site) => return site.make(vm, id, |index| fields[index].take()).into(),
            };
            let slots = std::ptr::with_exposed_provenance_mut::<Slot>(cell.payload() as usize + slots as usize);
            fields.iter_mut().enumerate().for_each(|(index, field)| slots.add(index).write(Slot::new(field.take())));
            cell
        }
    }
}

/// Makes a removed cell only to release it, so that what it holds goes in the same order as if it had existed.
///
/// # Safety
/// As for [`Removed::make`], with the id and then so many fields at `parts`.
pub unsafe extern "C" fn release_whole(removed: &Removed, vm: &Vm, parts: *mut Value, fields: usize) {
    // SAFETY: the function's contract.
    drop(unsafe { removed.make(vm, (*parts).payload() as u32, std::slice::from_raw_parts_mut(parts.add(1), fields)) });
}

impl PartialEq for Removed {
    fn eq(&self, other: &Removed) -> bool {
        match (self, other) {
            (Removed::Object(one), Removed::Object(other)) => std::ptr::eq(*one, *other),
            (Removed::Array(one), Removed::Array(other)) => one == other,
            (Removed::Closure(one), Removed::Closure(other)) => Rc::ptr_eq(&one.function, &other.function),
            _ => false,
        }
    }
}

/// A removed cell with its id, and then its fields.
pub type RemovedCell = (Removed, Box<[Recipe]>);

/// What is out of date in the frames at an exit. Registers count from the start of the unit's own frame.
#[derive(Default, PartialEq)]
pub struct Repairs {
    pub registers: Box<[(u32, Role, Recipe)]>,
    pub removed: Box<[Option<RemovedCell>]>,
    pub result: Option<Recipe>,
    /// The ids of removed objects that have died, oldest first.
    pub freed_ids: Box<[Source]>,
    /// The frames around the innermost, each with its first register and its call.
    pub callers: Box<[(u32, *mut Instruction)]>,
}

pub struct Exit {
    pub repairs: Rc<Repairs>,
    /// The innermost frame: its first register, its function, which the generation keeps, and its instruction.
    pub base: u32,
    pub function: *const Function,
    pub label: Label,
    pub reason: Reason,
    /// Of the instruction's samples, when the code was made.
    pub revision: u16,
    pub taken: Cell<u8>,
}

struct Repairing<'a> {
    vm: &'a Vm,
    repairs: &'a Repairs,
    saved: *const u64,
    /// The removed cells that exist by now.
    made: Vec<Option<Value>>,
}

impl Repairing<'_> {
    fn word(&self, source: Source) -> u64 {
        match source {
            Source::Constant(word) => word,
            // SAFETY: the exit's stub has saved each word that it names.
            Source::Saved(index) => unsafe { self.saved.add(index.into()).read() },
            Source::Removed(_) => unreachable!("a removed cell is made, not read"),
        }
    }

    fn value(&mut self, recipe: Recipe) -> Value {
        if let Source::Removed(index) = recipe.payload {
            return self.cell(index.into());
        }
        let is_saved = recipe.tag & Recipe::SAVED_TAG != 0;
        let tag = if is_saved { self.word(Source::Saved(recipe.tag & !Recipe::SAVED_TAG)) } else { recipe.tag.into() };
        // SAFETY: the parts are a live value's, with a count unless the recipe says otherwise.
        let value = unsafe { lent(self.word(recipe.payload), tag) };
        if recipe.is_borrowed { Value::clone(&value) } else { std::mem::ManuallyDrop::into_inner(value) }
    }

    /// Removed cells form no cycle, and nest only as deep as one unit's code does.
    fn cell(&mut self, index: usize) -> Value {
        if let Some(made) = &self.made[index] {
            return made.clone();
        }
        let (removed, recipes) = self.repairs.removed[index].as_ref().expect("what a recipe names is listed");
        let mut fields: Vec<Value> = recipes[1..].iter().map(|&field| self.value(field)).collect();
        // SAFETY: the recipes are those of the cell's fields.
        let cell = unsafe { removed.make(self.vm, self.word(recipes[0].payload) as u32, &mut fields) };
        self.made[index].insert(cell).clone()
    }
}

/// Where every exit of a unit leads.
///
/// # Safety
/// `frame` is the unit's, and the stub of that exit has just filled `saved`.
pub unsafe extern "C" fn leave(
    frame: *mut Frame,
    vm: &mut Vm,
    unit: &Unit,
    exit: usize,
    saved: *const u64,
) -> Returned {
    let exit = &unit.translation().exits[exit];
    let (repairs, register) = (&*exit.repairs, |index: u32| frame.cast::<Value>().wrapping_add(index as usize));
    let mut repairing = Repairing { vm, repairs, saved, made: vec![None; repairs.removed.len()] };
    // SAFETY: the unit has made sure of room for all of its registers, and those that it lists hold nothing.
    unsafe {
        for &(index, role, recipe) in &repairs.registers {
            let (payload, tag) = repairing.value(recipe).into_raw();
            register(index).cast::<u64>().write(payload);
            match role {
                Role::This(rest) => register(index).byte_offset(TAG as isize).cast::<u64>().write(rest | tag as u64),
                Role::Word => {}
                _ => register(index).byte_offset(TAG as isize).cast::<u8>().write(tag as u8),
            }
        }
        for &(base, pc) in repairs.callers.iter().chain([&(exit.base, (*exit.function).pc(exit.label))]) {
            register(base).byte_offset(offsets::FRAME_PC as isize).cast::<*mut Instruction>().write(pc);
        }
    }
    let result = repairs.result.map(|recipe| repairing.value(recipe));
    repairs.freed_ids.iter().for_each(|&id| give_back_id(repairing.word(id) as u32));
    drop(repairing);
    // SAFETY: the frames are exact now.
    unsafe {
        if let Reason::Overwritten(dst @ Dst::Local(local)) = exit.reason {
            let old = &*register(exit.base + hathi_bytecode::FRAME_HEADER + local.0);
            (*exit.function).site_mut(exit.label).record(Probe::Overwritten(dst), old);
        }
        learn(vm, unit, exit, &*exit.function);
        let departure = match (result, exit.reason) {
            (Some(result), _) => Departure::Completing(result),
            (None, Reason::Destructor(next)) => Departure::Then(next),
            (None, Reason::Attention) => Departure::Then(exit.label),
            (None, _) => Departure::Here,
        };
        tier::depart(
            vm,
            register(exit.base).cast(),
            (unit.start == tier::Start::Call).then_some(frame),
            unit.epoch,
            departure,
        )
    }
}

/// How often an exit is taken before its samples are thought to have shown all that they can.
const PATIENCE: u8 = 4;

/// Has the instruction sampled, and the unit compiled again if it fails often.
fn learn(vm: &mut Vm, unit: &Unit, exit: &Exit, function: &Function) {
    let is_stressed = vm.policy() != Policy::WhenHot;
    match exit.reason {
        Reason::Attention => return,
        Reason::Stress => function.sample_all(2),
        Reason::Guard | Reason::Locals | Reason::Unreached => function.sample(exit.label, 1),
        _ => {}
    }
    exit.taken.set(exit.taken.get().saturating_add(1));
    let mut site = function.site_mut(exit.label);
    if exit.taken.get() >= PATIENCE && site.revision == exit.revision {
        match exit.reason {
            Reason::Locals => site.has_changing_locals = true,
            Reason::Unreached | Reason::Stress => {}
            _ => site.is_general = true,
        }
    }
    drop(site);
    if exit.taken.get() == 1 {
        let line = function.decl.code.lines[exit.label.0 as usize];
        unit.reports
            .say(|| format!("{unit} deoptimised at line {line} of {}: {}", Named(function), exit.reason.describe()));
    }
    let failures = unit.failures.get().saturating_add(1);
    unit.failures.set(failures);
    // A larger unit costs more to compile, and one that has been compiled before is likely to fail again.
    let version = unit.version.min(Unit::LAST_VERSION);
    let tolerated =
        if is_stressed { u32::from(PATIENCE) << (2 * version) } else { (30 + unit.translation().size / 4) << version };
    match vm.compiler() {
        Some(compiler) if unit.version < Unit::LAST_VERSION && failures == tolerated => {
            compiler.request(vm, &unit.function, unit.start)
        }
        Some(compiler) if failures > tolerated && failures.is_multiple_of(8) => compiler.poll(vm),
        _ => {}
    }
}

impl Reason {
    pub fn describe(self) -> &'static str {
        match self {
            Reason::Guard => "an operand is not of the type, class or shape seen so far, or the operation is unusual",
            Reason::Locals => "a variable has another type at the start of the loop",
            Reason::Overwritten(_) => "the variable that is assigned has another type, or is a reference",
            Reason::Unreached => "this code had not run before",
            Reason::Destructor(_) | Reason::DestructorBeforeResult => "a destructor is due",
            Reason::Attention => "the heap wants attention",
            Reason::Stress => "hathi.stress=deopt",
        }
    }
}
