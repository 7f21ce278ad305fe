//! Random graphs, changed between the slices of trials by every operation that has a barrier.
//!
//! Looking at the graph would itself trip barriers, so the operations count as little as the
//! interpreter does. A wrongly condemned cell shows later: it has lost its label or its elements.

mod random;

use std::collections::BTreeSet;

use hathi_heap::collector::{self, Budget, Scope};
use hathi_heap::*;
use random::Random;

const LABEL: u32 = 0;
const EDGE: u32 = 1;
/// Holds an array whose elements are objects and, at least once, an integer.
const LIST: u32 = 2;
const REGISTERS: usize = 4;
/// Long enough for an array to be scanned in several slices.
const LONG: usize = 4000;

#[derive(Default, Trace)]
struct State {
    held: Array,
}

struct Program {
    random: Random,
    plain: Template,
    with_destructor: Template,
    registers: Vec<Object>,
    /// An array that is out of its object for the moment.
    loose: Array,
    weak_reference: Object,
    weak_map: Object,
    made: i64,
}

fn template(has_destructor: bool) -> Template {
    let layout =
        Layout { typed: vec![false; 3], has_destructor, native: Some(NativeType::of::<State>()), ..Layout::default() };
    Template::new(layout.register(), [Value::int(0), Value::NULL, Value::NULL])
}

fn label(object: &Object) -> i64 {
    object.get(LABEL).as_int().expect("a live object was emptied")
}

/// Changes an object's array where it is.
#[expect(unsafe_code, reason = "this is how the interpreter writes")]
fn with_list<T>(object: &Object, change: impl FnOnce(&mut Array) -> T) -> Option<T> {
    // SAFETY: the slot exists, and `change` touches nothing but the array.
    unsafe { Place::property(object, LIST) }.with_array(change)
}

impl Program {
    fn new(seed: u64) -> Program {
        let (plain, with_destructor) = (template(false), template(true));
        let [weak_reference, weak_map] = [(); 2].map(|()| Object::new(&plain));
        let (random, registers, loose) = (Random::new(seed), Vec::new(), Array::new());
        let mut program =
            Program { random, plain, with_destructor, registers, loose, weak_reference, weak_map, made: 0 };
        program.registers = (0..REGISTERS).map(|_| program.object()).collect();
        program
    }

    fn object(&mut self) -> Object {
        let object = Object::new(if self.random.below(8) == 0 { &self.with_destructor } else { &self.plain });
        self.made += 1;
        object.set(LABEL, self.made);
        let len = if self.random.below(24) == 0 { LONG } else { 1 };
        let mut list = Array::list(len, Value::from);
        list.set(self.random.below(len) as i64, Object::new(&self.plain));
        list.push(0);
        object.set(LIST, list);
        object
    }

    #[allow(clippy::unit_arg, reason = "an operation without a result loads null")]
    fn operate(&mut self) {
        let [to, from] = [(); 2].map(|()| self.random.below(REGISTERS));
        let (source, other) = (&self.registers[from], &self.registers[to]);
        let loaded = match self.random.below(22) {
            0..3 => self.object().into(),
            3 => source.replace(EDGE, other),
            4 => source.replace(EDGE, Ref::new(other)),
            5 => source.replace(EDGE, Value::NULL),
            6 | 7 => source.get(EDGE),
            8 | 9 => with_list(source, |list| list.push(other)).into(),
            10 => with_list(source, |list| list.pop().inspect(|_| assert!(list.push(0)))).flatten().into(),
            11 => with_list(source, |list| list.shift().inspect(|_| assert!(list.push(0)))).flatten().into(),
            12 => with_list(source, |list| list.set("key", other)).into(),
            13 => with_list(source, |list| list.splice_list(0..0, LONG / 2).map(drop)).into(),
            14 => with_list(source, |list| list.extend((0..list.len().min(LONG)).map(Value::from))).into(),
            15 => source.state_mut::<State>().held.push(other).into(),
            16 => return std::mem::swap(&mut source.state_mut::<State>().held, &mut self.loose),
            17 => return source.with_dynamic_properties(|properties| properties.set("name", other)),
            18 => return weak::point(&self.weak_reference, source),
            19 => weak::target(&self.weak_reference).into(),
            20 => return weak::WeakMap(&self.weak_map).set(source, other.into()),
            _ => weak::WeakMap(&self.weak_map).get(source).into(),
        };
        let loaded = match loaded.as_reference() {
            Some(reference) => reference.get(),
            None => loaded,
        };
        if let Some(object) = loaded.into_object() {
            self.registers[to] = object;
        }
    }

    fn run_destructors(&mut self) {
        for object in take_paused().into_iter().flatten().chain(std::iter::from_fn(collector::next_finalizable)) {
            self.check(vec![object.clone().into()]);
            if self.random.below(4) == 0 {
                self.registers[0] = object;
            }
        }
    }

    /// Checks all that the values reach, and returns the ids of the objects among that.
    fn check(&self, mut pending: Vec<Value>) -> BTreeSet<u32> {
        let mut ids = BTreeSet::new();
        while let Some(value) = pending.pop() {
            match value.view() {
                View::Object(object) if ids.insert(object.id()) => {
                    let list = object.get(LIST);
                    assert!(
                        label(object) == 0 || list.as_array().is_some_and(|list| !list.is_empty()),
                        "a live array was emptied"
                    );
                    let (held, mapped) =
                        (object.state::<State>().held.clone(), weak::WeakMap(&self.weak_map).get(object));
                    pending.extend([
                        object.get(EDGE),
                        list,
                        held.into(),
                        object.dynamic_properties().into(),
                        mapped.into(),
                    ]);
                }
                View::Array(array) => {
                    pending.extend(array.values().filter(|value| value.is_counted()).map(Value::from))
                }
                View::Ref(reference) => {
                    pending.push(reference.get().into_object().expect("a live reference was emptied").into())
                }
                _ => {}
            }
        }
        ids
    }

    fn check_roots(&self) -> BTreeSet<u32> {
        let objects = self.registers.iter().chain([&self.weak_reference, &self.weak_map]).map(Value::from);
        self.check(objects.chain([Value::from(&self.loose)]).collect())
    }

    fn collect_everything(&mut self) {
        while collector::collect() > 0 || collector::has_finalizable() || attention() {
            self.run_destructors();
            collector::take_due();
        }
    }
}

#[test]
fn sliced_trials_free_only_garbage_and_collect_finds_the_rest() {
    for seed in 0..400 {
        let mut program = Program::new(seed);
        for _ in 0..600 {
            program.operate();
            program.run_destructors();
            collector::begin(
                [Scope::Young, Scope::Aged, Scope::Old, Scope::Old, Scope::Rehearsal][program.random.below(5)],
            );
            if collector::advance(Budget::work(1 + program.random.below(1 + seed as usize % 24))).is_some() {
                program.check_roots();
            }
            if program.random.below(300) == 0 {
                program.collect_everything();
                assert_eq!(live_objects().iter().map(Object::id).collect::<BTreeSet<_>>(), program.check_roots());
            }
        }
        drop(program);
        while collector::collect() > 0
            || collector::has_finalizable()
            || take_paused().is_some_and(|paused| paused.count() > 0)
        {
            while collector::next_finalizable().is_some() {}
        }
        assert_eq!(memory::usage(), 0);
    }
}

/// Runs `interrupt` after each possible number of slices of a trial of what `build` makes, then lets the
/// trial end. Whatever `interrupt` returns must have stayed whole.
fn at_every_slice<T>(build: impl Fn(&Template) -> T, interrupt: impl Fn(&T) -> Option<Array>) {
    let class = template(false);
    for slices in 0.. {
        let graph = build(&class);
        collector::begin(Scope::Old);
        let has_ended = (0..slices).any(|_| collector::advance(Budget::work(1)).is_some());
        let kept = interrupt(&graph).unwrap_or_default();
        collector::finish();
        kept.values().filter_map(|value| value.as_object().map(label)).for_each(|label| assert_eq!(label, 0));
        drop((kept, graph));
        collector::collect();
        if has_ended {
            return;
        }
    }
}

#[test]
fn a_cycle_that_is_read_through_a_weak_reference_stays_whole() {
    let build = |class: &Template| {
        let (reference, cycle) = (Object::new(class), Object::new(class));
        cycle.set(EDGE, &cycle);
        weak::point(&reference, &cycle);
        reference
    };
    at_every_slice(build, |reference| Some(Array::from_iter([Value::from(weak::target(reference)?)])));
}

#[test]
fn an_element_that_is_moved_back_past_the_scan_stays_whole() {
    let build = |class: &Template| {
        let (owner, mut list) = (Object::new(class), Array::with_capacity(4 * LONG));
        list.push(Object::new(class));
        list.extend((0..LONG).map(Value::from));
        owner.set(LIST, list);
        owner
    };
    at_every_slice(build, |owner| {
        with_list(owner, |list| list.splice_list(0..0, 2 * LONG));
        owner.get(LIST).into_array()
    });
}
