//! Cranelift's instructions, in the few forms that the translation needs. Every integer is 64 bits wide.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{self, AbiParam, Block, BlockArg, InstBuilder, MemFlagsData, Signature, StackSlot};
use smallvec::SmallVec;

pub use cranelift_codegen::ir::Value as Word;

/// The answer to a test.
#[derive(Clone, Copy, PartialEq)]
pub enum Cond {
    Always(bool),
    /// Holds if the word's being other than zero is as the flag says.
    When(Word, bool),
}

impl std::ops::Not for Cond {
    type Output = Cond;

    fn not(self) -> Cond {
        match self {
            Cond::Always(answer) => Cond::Always(!answer),
            Cond::When(word, nonzero) => Cond::When(word, !nonzero),
        }
    }
}

impl From<Word> for Cond {
    fn from(word: Word) -> Cond {
        Cond::When(word, true)
    }
}

/// Memory in the native frame, as large as its largest use.
#[derive(Clone, Copy)]
pub struct Scratch(StackSlot);

pub struct Emitter<'f> {
    cursor: FuncCursor<'f>,
    signatures: Vec<((usize, usize), ir::SigRef)>,
}

pub const UNALIGNED: MemFlagsData = MemFlagsData::new().with_notrap();

fn block_arguments(words: &[Word]) -> SmallVec<[BlockArg; 4]> {
    words.iter().map(|&word| word.into()).collect()
}

pub fn signature(convention: cranelift_codegen::isa::CallConv, parameters: usize, results: usize) -> Signature {
    let words = |count| vec![AbiParam::new(I64); count];
    Signature { params: words(parameters), returns: words(results), call_conv: convention }
}

impl<'f> Emitter<'f> {
    pub fn new(function: &'f mut ir::Function) -> Self {
        Emitter { cursor: FuncCursor::new(function), signatures: Vec::new() }
    }

    pub fn ins(&mut self) -> ir::InsertBuilder<'_, &mut FuncCursor<'f>> {
        self.cursor.ins()
    }

    pub fn instructions(&self) -> usize {
        self.cursor.func.dfg.num_insts()
    }

    pub fn block(&mut self) -> Block {
        self.cursor.func.dfg.make_block()
    }

    pub fn cold_block(&mut self) -> Block {
        let block = self.block();
        self.cursor.func.layout.set_cold(block);
        block
    }

    pub fn make_cold(&mut self) {
        let block = self.current();
        self.cursor.func.layout.set_cold(block);
    }

    pub fn parameter(&mut self, block: Block) -> Word {
        self.cursor.func.dfg.append_block_param(block, I64)
    }

    pub fn float_parameter(&mut self, block: Block) -> Word {
        self.cursor.func.dfg.append_block_param(block, F64)
    }

    pub fn current(&self) -> Block {
        self.cursor.current_block().expect("code goes into a block")
    }

    /// Goes on at the end of this block.
    pub fn switch(&mut self, block: Block) {
        if !self.cursor.func.layout.is_block_inserted(block) {
            self.cursor.func.layout.append_block(block);
        }
        self.cursor.goto_bottom(block);
    }

    pub fn jump(&mut self, block: Block, arguments: &[Word]) {
        self.ins().jump(block, &block_arguments(arguments));
    }

    /// Ends the block. Only the first of its successors can take arguments.
    pub fn fork(&mut self, cond: impl Into<Cond>, then: Block, arguments: &[Word], otherwise: Block) {
        let (word, nonzero) = self.test(cond.into());
        let arguments = block_arguments(arguments);
        if nonzero {
            self.ins().brif(word, then, &arguments, otherwise, &[]);
        } else {
            self.ins().brif(word, otherwise, &[], then, &arguments);
        }
    }

    /// Goes to `block` if the test holds, and else on in a new block.
    pub fn leave_if(&mut self, cond: impl Into<Cond>, block: Block, arguments: &[Word]) {
        let next = if self.cursor.func.layout.is_cold(self.current()) { self.cold_block() } else { self.block() };
        self.fork(cond, block, arguments, next);
        self.switch(next);
    }

    /// Ends the block with a jump to one of `targets`, or past their end to `otherwise`.
    pub fn jump_by_index(&mut self, index: Word, targets: &[Block], otherwise: Block) {
        let past_end = self.int(targets.len() as i64);
        let index = self.ins().umin(index, past_end);
        let index = self.ins().ireduce(I32, index);
        let dfg = &mut self.cursor.func.dfg;
        let targets: Vec<_> = targets.iter().map(|&target| dfg.block_call(target, &[])).collect();
        let table = ir::JumpTableData::new(dfg.block_call(otherwise, &[]), &targets);
        let table = dfg.jump_tables.push(table);
        self.ins().br_table(index, table);
    }

    fn test(&mut self, cond: Cond) -> (Word, bool) {
        match cond {
            Cond::Always(answer) => (self.int(answer.into()), true),
            Cond::When(word, nonzero) => (word, nonzero),
        }
    }

    pub fn int(&mut self, int: i64) -> Word {
        self.ins().iconst(I64, int)
    }

    pub fn address<T>(&mut self, pointer: *const T) -> Word {
        self.int(pointer.expose_provenance() as i64)
    }

    pub fn offset(&mut self, word: Word, offset: impl Into<i64>) -> Word {
        match offset.into() {
            0 => word,
            offset => self.ins().iadd_imm_s(word, offset),
        }
    }

    /// `base + index * stride + offset`
    pub fn element(&mut self, base: Word, index: Word, stride: i32, offset: i32) -> Word {
        // Nine is an addition and a shift, where a multiplication would be slower.
        let distance = if stride == 9 {
            let eightfold = self.ins().ishl_imm_u(index, 3);
            self.ins().iadd(index, eightfold)
        } else {
            self.ins().imul_imm_s(index, i64::from(stride))
        };
        let address = self.ins().iadd(base, distance);
        self.offset(address, offset)
    }

    pub fn compare(&mut self, test: IntCC, word: Word, constant: impl Into<i64>) -> Cond {
        self.ins().icmp_imm_s(test, word, constant.into()).into()
    }

    pub fn equals(&mut self, word: Word, constant: impl Into<i64>) -> Cond {
        self.compare(IntCC::Equal, word, constant)
    }

    pub fn has_bits(&mut self, word: Word, bits: impl Into<i64>) -> Cond {
        self.ins().band_imm_s(word, bits.into()).into()
    }

    pub fn select(&mut self, cond: Cond, then: Word, otherwise: Word) -> Word {
        match cond {
            Cond::Always(true) => then,
            Cond::Always(false) => otherwise,
            Cond::When(word, true) => self.ins().select(word, then, otherwise),
            Cond::When(word, false) => self.ins().select(word, otherwise, then),
        }
    }

    /// One or zero.
    pub fn as_int(&mut self, cond: Cond) -> Word {
        let (one, zero) = (self.int(1), self.int(0));
        self.select(cond, one, zero)
    }

    pub fn both(&mut self, first: Cond, second: Cond) -> Cond {
        match (first, second) {
            (Cond::Always(true), cond) | (cond, Cond::Always(true)) => cond,
            (Cond::Always(false), _) | (_, Cond::Always(false)) => Cond::Always(false),
            _ => {
                let (first, second) = (self.as_int(first), self.as_int(second));
                self.ins().band(first, second).into()
            }
        }
    }

    pub fn load(&mut self, address: Word, offset: i32) -> Word {
        self.ins().load(I64, UNALIGNED, address, offset)
    }

    pub fn load8(&mut self, address: Word, offset: i32) -> Word {
        self.ins().uload8(I64, UNALIGNED, address, offset)
    }

    pub fn load16(&mut self, address: Word, offset: i32) -> Word {
        self.ins().uload16(I64, UNALIGNED, address, offset)
    }

    pub fn load32(&mut self, address: Word, offset: i32) -> Word {
        self.ins().uload32(UNALIGNED, address, offset)
    }

    /// Whether the 32 bits at an address are these.
    pub fn holds32(&mut self, address: Word, offset: i32, constant: u32) -> Cond {
        let word = self.ins().load(I32, UNALIGNED, address, offset);
        self.ins().icmp_imm_u(IntCC::Equal, word, i64::from(constant)).into()
    }

    /// Adds to the 32 bits at an address, and says whether the sum is above zero.
    pub fn add32(&mut self, address: Word, offset: i32, amount: i32) -> impl FnOnce(&mut Self) -> Cond + use<'f> {
        let old = self.ins().load(I32, UNALIGNED, address, offset);
        let sum = self.ins().iadd_imm_s(old, i64::from(amount));
        self.store(sum, address, offset);
        move |emitter| emitter.compare(IntCC::SignedGreaterThan, sum, 0)
    }

    /// Stores an integer or a float.
    pub fn store(&mut self, word: Word, address: Word, offset: i32) {
        self.ins().store(UNALIGNED, word, address, offset);
    }

    pub fn store8(&mut self, word: Word, address: Word, offset: i32) {
        self.ins().istore8(UNALIGNED, word, address, offset);
    }

    pub fn store16(&mut self, word: Word, address: Word, offset: i32) {
        self.ins().istore16(UNALIGNED, word, address, offset);
    }

    pub fn store32(&mut self, word: Word, address: Word, offset: i32) {
        self.ins().istore32(UNALIGNED, word, address, offset);
    }

    pub fn bits_of(&mut self, float: Word) -> Word {
        self.ins().bitcast(I64, MemFlagsData::new(), float)
    }

    pub fn float_of(&mut self, bits: Word) -> Word {
        self.ins().bitcast(F64, MemFlagsData::new(), bits)
    }

    pub fn scratch(&mut self) -> Scratch {
        Scratch(self.cursor.func.create_sized_stack_slot(ir::StackSlotData::new(ir::StackSlotKind::ExplicitSlot, 0, 3)))
    }

    /// The address of at least so many bytes.
    pub fn room(&mut self, scratch: Scratch, bytes: usize) -> Word {
        let size = &mut self.cursor.func.sized_stack_slots[scratch.0].size;
        *size = (*size).max(bytes.max(8) as u32);
        self.ins().stack_addr(I64, scratch.0, 0)
    }

    /// Calls what is at an address, which takes and gives words by the C convention.
    pub fn call_address<const RESULTS: usize>(&mut self, address: Word, arguments: &[Word]) -> [Word; RESULTS] {
        let counts = (arguments.len(), RESULTS);
        let known = self.signatures.iter().find(|(known, _)| *known == counts).map(|(_, signature)| *signature);
        let signature = known.unwrap_or_else(|| {
            let convention = self.cursor.func.signature.call_conv;
            let signature = self.cursor.func.import_signature(signature(convention, counts.0, counts.1));
            self.signatures.push((counts, signature));
            signature
        });
        let call = self.ins().call_indirect(signature, address, arguments);
        std::array::from_fn(|index| self.cursor.func.dfg.inst_results(call)[index])
    }

    /// Calls an `extern "C"` function.
    pub fn call<const RESULTS: usize>(&mut self, function: *const (), arguments: &[Word]) -> [Word; RESULTS] {
        let address = self.address(function);
        self.call_address(address, arguments)
    }

    pub fn return_pair(&mut self, pair: [Word; 2]) {
        self.ins().return_(&pair);
    }
}
