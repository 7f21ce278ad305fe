//! From bytecode to Cranelift's IR, in one pass.
//!
//! The translation runs through a function's instructions with a [`State`] in place of its frame. The state says of each
//! register which SSA words hold its value, what is known of its type, whether it has a count of its own, and whether the frame
//! has it yet. So a temporary costs nothing, an integer is unboxed, and a check that has been made is not made again.
//!
//! Each instruction is translated in one of three ways:
//!
//! | Its samples | Its code |
//! |---|---|
//! | None: it has never run | An exit |
//! | Show a case that has a fast path | Guards for that case, then the fast path. A guard that fails is an exit |
//! | Show anything else | The frames are written out, and the interpreter's own handler runs it (`general.rs`) |
//!
//! A method that translates an instruction gives `None` to choose the third way. It may have added guards by then, but
//! has changed nothing that a program could see.
//!
//! | File | Its job |
//! |---|---|
//! | `value.rs`, `state.rs` | What is known of a value, and of the frames |
//! | `counts.rs`, `escape.rs` | Leaving out counts, and allocations |
//! | `searches.rs` | Leaving out the second search for a key |
//! | `allocation.rs` | Making the cells that are left |
//! | `guards.rs` | Guards and exits |
//! | `flow.rs`, `loops.rs` | Branches, merges and loops |
//! | `entry.rs`, `callees.rs`, `arguments.rs`, `calls.rs`, `implied.rs`, `inline.rs`, `builtins.rs` | The unit's own start and end, and calls |
//! | the rest | Each a family of instructions |

mod allocation;
mod arguments;
mod arithmetic;
mod arrays;
mod builtins;
mod callees;
mod calls;
mod comparison;
mod counts;
mod emit;
mod entry;
mod escape;
mod fixed_items;
mod flow;
mod general;
mod guards;
mod implied;
mod inline;
mod instruction;
mod iteration;
mod literals;
mod loops;
mod objects;
mod operands;
mod places;
mod searches;
mod state;
mod strings;
mod types;
mod value;
mod writes;

use std::collections::{BTreeMap, HashMap};

use cranelift_codegen::ir::{self, Block};
use cranelift_codegen::isa::CallConv;
use hathi_bytecode::{Code, FunctionKind, Label, Op, Root, Scope};
use hathi_vm::tier::Policy;
use hathi_vm::{Function, FunctionRef, Vm};

use crate::deopt::{Exit, Reason};
use crate::generation::{Generation, Translation, Unit};
use crate::runtime::Dummy;
use emit::{Emitter, Scratch, Word};
use escape::Allocation;
use flow::Edge;
use loops::{Header, Hint};
use state::State;

/// The most IR instructions of a unit, and the most registers of its function.
const MOST_INSTRUCTIONS: usize = 150_000;
const MOST_REGISTERS: usize = 1000;
/// How often a unit is translated before its loops have to be settled.
const MOST_TRIES: usize = 8;

/// The unit's own frame, or that of a call that is inlined.
struct Frame {
    function: &'static Function,
    /// The register at which its header starts.
    base: usize,
    /// The instruction that is being translated.
    label: Label,
    /// Code elsewhere can change its variables.
    is_open: bool,
    /// The paths that wait at later instructions.
    waiting: BTreeMap<Label, Vec<Edge>>,
    loops: BTreeMap<Label, Label>,
    headers: Vec<Header>,
    returns: Vec<Edge>,
}

#[derive(Default)]
struct SharedBlocks {
    exit: Option<Block>,
    abandoned: Option<Block>,
    attend: Option<Block>,
}

struct Translator<'a> {
    vm: &'a mut Vm,
    generation: &'a Generation,
    unit: &'a Unit,
    policy: Policy,
    /// Code that has not run is compiled too, and loops assume nothing from samples.
    is_cautious: bool,
    ir: Emitter<'a>,
    scratch: Scratch,
    dummy: *const Dummy,
    shared: SharedBlocks,

    frames: Vec<Frame>,
    state: State,
    /// Whether any path reaches the point that `state` describes.
    is_live: bool,
    /// Where a guard leads, while the state stays as it is, and why.
    stub: Option<Block>,
    reason: Reason,
    /// Where a guard leads instead, while a call is being checked.
    refusal: Option<Block>,
    /// The cells that the instruction has allocated, for the values that still name them as removed.
    made: Vec<(usize, Word)>,

    hints: &'a mut HashMap<(*const Function, Label), Hint>,
    must_retry: bool,
    is_too_large: bool,
    exits: Vec<Exit>,
    exit_bytes: usize,
    allocations: Vec<Allocation>,
    remarks: Vec<String>,
    /// How many bytecode instructions have been translated, and how many of those are inlined.
    size: u32,
    inlined_size: u32,
    /// How many times the frames have been written out.
    flushes: usize,
    most_registers: usize,
}

/// Fills in the unit's [`Translation`], and gives its code. `None` if it is too large.
pub fn translate(vm: &mut Vm, generation: &Generation, unit: &Unit, convention: CallConv) -> Option<ir::Function> {
    let (mut hints, policy) = (HashMap::new(), vm.policy());
    let code = &unit.function.decl.code;
    for _ in (0..MOST_TRIES).filter(|_| code.locals.len() + code.temps as usize <= MOST_REGISTERS) {
        let mut function = ir::Function::with_name_signature(Default::default(), emit::signature(convention, 2, 2));
        let mut ir = Emitter::new(&mut function);
        let (entry, scratch) = (ir.block(), ir.scratch());
        let (frame, _) = (ir.parameter(entry), ir.parameter(entry));
        ir.switch(entry);
        let mut translator = Translator {
            vm,
            generation,
            unit,
            policy,
            is_cautious: unit.version >= Unit::LAST_VERSION || policy != Policy::WhenHot && unit.version == 0,
            ir,
            scratch,
            dummy: generation.dummy(),
            shared: SharedBlocks::default(),
            frames: Vec::new(),
            state: State {
                frame,
                registers: Vec::new(),
                result: None,
                cells: Vec::new(),
                freed_ids: Vec::new(),
                has_released: false,
                search: None,
            },
            is_live: true,
            stub: None,
            reason: Reason::Guard,
            refusal: None,
            made: Vec::new(),
            hints: &mut hints,
            must_retry: false,
            is_too_large: false,
            exits: Vec::new(),
            exit_bytes: 0,
            allocations: Vec::new(),
            remarks: Vec::new(),
            size: 0,
            inlined_size: 0,
            flushes: 0,
            most_registers: 0,
        };
        translator.translate_unit(entry)?;
        if !translator.must_retry {
            let translation = translator.into_translation();
            unit.translation.get_or_init(|| translation);
            return Some(function);
        }
    }
    None
}

/// Whether the variables of a frame of this function can be changed by name.
fn is_open(function: &Function) -> bool {
    let code = &function.decl.code;
    let is_extract = |name: &[u8]| {
        name.rsplit(|&byte| byte == b'\\').next().is_some_and(|name| name.eq_ignore_ascii_case(b"extract"))
    };
    let opens = |op: &Op| match op {
        Op::Include { .. } => true,
        Op::InitFunction { name, .. } => code.constants[name.0 as usize].as_str().is_some_and(|name| is_extract(name)),
        _ => op.place().is_some_and(|place| matches!(place.root, Root::Variable { scope: Scope::Current, .. })),
    };
    let is_set_by_streams = |local: &hathi_heap::Str| **local == *b"http_response_header";
    function.decl.kind == FunctionKind::Script
        || code.ops.iter().any(opens)
        || code.locals.iter().any(is_set_by_streams)
}

/// Whether a frame of this function may get extras as it runs: a table of variables, or a loop's cursor.
fn may_get_extras(function: &Function) -> bool {
    is_open(function) || function.decl.code.ops.iter().any(|op| matches!(op, Op::IterStart { by_reference: true, .. }))
}

impl Translator<'_> {
    fn frame(&self) -> &Frame {
        self.frames.last().expect("there is the unit's own")
    }

    fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("there is the unit's own")
    }

    fn code(&self) -> &'static Code {
        &self.frame().function.decl.code
    }

    fn line(&self) -> u32 {
        self.code().lines[self.frame().label.0 as usize]
    }

    fn vm_address(&mut self) -> Word {
        self.ir.address(&raw const *self.vm)
    }

    /// The function, which the code now keeps alive.
    fn keep_function(&self, function: &FunctionRef) -> &'static Function {
        // SAFETY: the generation outlives both the translation and the code.
        unsafe { &*self.generation.keep_function(function) }
    }

    /// The address of something that the code now keeps alive.
    fn keep<T: 'static>(&mut self, kept: T) -> Word {
        self.ir.address(self.generation.keep(kept))
    }

    fn remark(&mut self, remark: impl FnOnce() -> String) {
        let remark = self.unit.reports.explains.then(remark);
        self.remarks.extend(remark.filter(|remark| !self.remarks.contains(remark)));
    }

    /// Starts on a frame whose header is at `base`.
    fn push_frame(&mut self, function: &'static Function, base: usize) {
        let code = &function.decl.code;
        let end = base + (hathi_bytecode::FRAME_HEADER + code.temps) as usize + code.locals.len();
        self.state.registers.resize(end.max(self.state.registers.len()), state::Register::EMPTY);
        self.most_registers = self.most_registers.max(end);
        let (waiting, headers, returns) = Default::default();
        self.frames.push(Frame {
            function,
            base,
            label: Label(0),
            is_open: is_open(function),
            waiting,
            loops: loops::find_loops(code),
            headers,
            returns,
        });
    }

    fn translate_body(&mut self) -> Option<()> {
        self.translate_range(Label(0), Label(self.code().ops.len() as u32 - 1), None)
    }

    /// `inside` is the loop whose body this is.
    fn translate_range(&mut self, mut label: Label, last: Label, inside: Option<Label>) -> Option<()> {
        while label <= last {
            (self.ir.instructions() < MOST_INSTRUCTIONS && self.vm.has_native_stack()).then_some(())?;
            if let Some(&end) = self.frame().loops.get(&label).filter(|_| inside != Some(label)) {
                self.translate_loop(label, end)?;
                label = end;
            } else {
                self.arrive(label);
                if self.is_live {
                    self.translate_instruction();
                }
            }
            label.0 += 1;
        }
        Some(())
    }

    fn into_translation(mut self) -> Translation {
        for allocation in std::mem::take(&mut self.allocations) {
            self.remark(|| allocation.describe());
        }
        self.generation.charge(self.exit_bytes + self.exits.len() * size_of::<Exit>());
        Translation { reach: self.reach() as u32, exits: self.exits.into(), size: self.size, remarks: self.remarks }
    }
}
