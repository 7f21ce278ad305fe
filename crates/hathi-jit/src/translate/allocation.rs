//! Allocating in line.

use hathi_heap::Template;
use hathi_heap::machine::{self, Allocator, ID_COUNT, ID_HIGHEST, ID_LIST, OBJECT_ID, PAGE_FREE, PAGE_USED};

use super::Translator;
use super::emit::{Cond, Word};
use super::value::Val;

impl Translator<'_> {
    /// A cell whose slots have yet to be filled. `slowly` makes it when its page is full.
    fn allocate(&mut self, allocator: Allocator, slowly: impl FnOnce(&mut Self) -> [Word; 1]) -> Word {
        let (slow, done, page) = (self.ir.cold_block(), self.ir.block(), self.ir.int(allocator.page as i64));
        let page = self.ir.load(page, 0);
        let block = self.ir.load(page, PAGE_FREE);
        self.ir.leave_if(!Cond::from(block), slow, &[]);
        let (next, usage) = (self.ir.load(block, 0), self.ir.int(allocator.usage as i64));
        self.ir.store(next, page, PAGE_FREE);
        let _ = self.ir.add32(page, PAGE_USED, 1);
        let bytes = self.ir.load(usage, 0);
        let bytes = self.ir.offset(bytes, allocator.bytes as i64);
        self.ir.store(bytes, usage, 0);
        for (word, offset) in allocator.words.into_iter().zip((0..).step_by(size_of::<u64>())) {
            let word = self.ir.int(word as i64);
            self.ir.store(word, block, offset);
        }
        self.ir.jump(done, &[block]);
        self.ir.switch(slow);
        let cell = slowly(self);
        self.ir.jump(done, &cell);
        self.ir.switch(done);
        self.ir.parameter(done)
    }

    pub fn allocate_object(&mut self, template: &'static Template, id: Val) -> Word {
        let id = self.word(id);
        let object = self.allocate(machine::object_allocator(template), |this| {
            let template = this.ir.address(template);
            this.ir.call(machine::new_unfilled_object as _, &[template, id])
        });
        self.ir.store32(id, object, OBJECT_ID);
        object
    }

    pub fn allocate_array(&mut self, length: u32, form: u32) -> Word {
        self.allocate(machine::array_allocator(length, form), |this| {
            let arguments = [length, form].map(|number| this.ir.int(number.into()));
            this.ir.call(machine::new_unfilled_array as _, &arguments)
        })
    }

    /// The id that the next object gets.
    pub fn take_id(&mut self) -> Word {
        let (ids, fresh, done) = (self.ir.int(machine::ids_address() as i64), self.ir.block(), self.ir.block());
        let count = self.ir.load(ids, ID_COUNT);
        self.ir.leave_if(!Cond::from(count), fresh, &[]);
        let (list, count) = (self.ir.load(ids, ID_LIST), self.ir.offset(count, -1));
        self.ir.store(count, ids, ID_COUNT);
        let last = self.ir.element(list, count, size_of::<u32>() as i32, 0);
        let freed = self.ir.load32(last, 0);
        self.ir.jump(done, &[freed]);
        self.ir.switch(fresh);
        let highest = self.ir.load32(ids, ID_HIGHEST);
        let highest = self.ir.offset(highest, 1);
        self.ir.store32(highest, ids, ID_HIGHEST);
        self.ir.jump(done, &[highest]);
        self.ir.switch(done);
        self.ir.parameter(done)
    }
}
