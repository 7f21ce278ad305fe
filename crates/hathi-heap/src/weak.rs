//! Weak references and weak maps, kept in a side table by object.
//!
//! Any object can serve as a weak reference or a weak map; the VM's classes give them their methods.
//! A weak map's entry is an *ephemeron*: it keeps its value alive only while both the map and the key
//! are alive.

use std::collections::BTreeMap;

use crate::cell::CellPtr;
use crate::collector::barrier;
use crate::object::WEAKLY_KNOWN;
use crate::table::{Table, heap_local, new_table};
use crate::{Object, Slot, Value};

#[derive(Default)]
struct Record {
    /// The object that this weak reference points to.
    target: Option<CellPtr>,
    /// The weak reference that points to this object.
    reference: Option<CellPtr>,
    /// The maps that have this object as a key, and its position in each. A fiber-local variable is a key in a map of each fiber.
    keyed_in: Table<CellPtr, u64>,
    /// This map's keys and values, by position.
    entries: BTreeMap<u64, (CellPtr, Slot)>,
    handle: WeakHandle,
}

heap_local! {
    static RECORDS: Table<CellPtr, Record> = new_table();
}

thread_local! {
    /// All maps share one sequence of positions, so those also tell in which order a key entered its maps.
    static LAST_POSITION: std::cell::Cell<u64> = const { std::cell::Cell::new(0) };
}

/// Uses an object's record, creating it if need be. No value may be dropped meanwhile.
fn with_record<T>(cell: CellPtr, use_it: impl FnOnce(&mut Record) -> T) -> T {
    cell.set_flag(WEAKLY_KNOWN, true);
    RECORDS.with(|records| use_it(records.borrow_mut().entry(cell).or_default()))
}

fn if_known<T>(cell: CellPtr, use_it: impl FnOnce(&mut Record) -> Option<T>) -> Option<T> {
    cell.has_flag(WEAKLY_KNOWN).then(|| RECORDS.with(|records| use_it(records.borrow_mut().get_mut(&cell)?)))?
}

/// A handle to an object that is only weakly held, unless it is being freed.
fn upgrade(cell: CellPtr) -> Option<Object> {
    // SAFETY: records name only objects, and are removed before those are freed.
    barrier::revive(cell).then(|| unsafe { Object::lend(&cell) }.clone())
}

/// Makes `reference` the weak reference to `target`.
pub fn point(reference: &Object, target: &Object) {
    with_record(reference.cell(), |record| record.target = Some(target.cell()));
    if let Some(earlier) = with_record(target.cell(), |record| record.reference.replace(reference.cell())) {
        with_record(earlier, |record| record.target = None);
    }
}

/// What a weak reference points to, while that lives.
pub fn target(reference: &Object) -> Option<Object> {
    upgrade(if_known(reference.cell(), |record| record.target)?)
}

/// The weak reference that points to an object, if one lives.
pub fn reference_to(target: &Object) -> Option<Object> {
    upgrade(if_known(target.cell(), |record| record.reference)?)
}

/// Native code's weak reference to an object. By default it points to none.
#[derive(Clone, Default)]
pub struct WeakHandle(Option<std::rc::Rc<std::cell::Cell<Option<CellPtr>>>>);

impl WeakHandle {
    pub fn new(target: &Object) -> WeakHandle {
        let shared = || std::cell::Cell::new(Some(target.cell())).into();
        with_record(target.cell(), |record| WeakHandle(Some(record.handle.0.get_or_insert_with(shared).clone())))
    }

    pub fn target(&self) -> Option<Object> {
        upgrade(self.0.as_ref()?.get()?)
    }
}

/// An object, seen as a weak map. Entries keep their insertion order.
#[derive(Clone, Copy)]
pub struct WeakMap<'a>(pub &'a Object);

impl WeakMap<'_> {
    fn position(self, key: &Object) -> Option<u64> {
        if_known(key.cell(), |record| record.keyed_in.get(&self.0.cell()).copied())
    }

    pub fn len(self) -> usize {
        if_known(self.0.cell(), |record| Some(record.entries.len())).unwrap_or(0)
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    pub fn get(self, key: &Object) -> Option<Value> {
        let position = self.position(key)?;
        if_known(self.0.cell(), |record| Some(record.entries.get(&position)?.1.get()))
    }

    pub fn set(self, key: &Object, value: Value) {
        let position = self.position(key).unwrap_or_else(|| {
            let position = LAST_POSITION.get() + 1;
            LAST_POSITION.set(position);
            with_record(key.cell(), |record| record.keyed_in.insert(self.0.cell(), position));
            position
        });
        drop(with_record(self.0.cell(), |record| record.entries.insert(position, (key.cell(), Slot::new(value)))));
    }

    pub fn remove(self, key: &Object) -> Option<Value> {
        let position = if_known(key.cell(), |record| record.keyed_in.remove(&self.0.cell()))?;
        Some(with_record(self.0.cell(), |record| record.entries.remove(&position))?.1.into_value())
    }

    /// The first entry at or after a position, with its own position. Positions start at 0, and
    /// survive changes to the map.
    pub fn entry_from(self, position: u64) -> Option<(u64, Object, Value)> {
        if_known(self.0.cell(), |record| {
            let mut entries = record.entries.range(position..);
            entries.find_map(|(&position, (key, value))| Some((position, upgrade(*key)?, value.get())))
        })
    }
}

/// Shows the entries of an object that is a weak map, without counting them.
pub(crate) fn for_each_entry(map: &Object, mut visit: impl FnMut(&Object, &Value)) {
    if map.cell().has_flag(WEAKLY_KNOWN) {
        RECORDS.with(|records| {
            for (key, value) in records.borrow().get(&map.cell()).into_iter().flat_map(|record| record.entries.values())
            {
                // SAFETY: records name only objects, and are removed before those are freed.
                visit(unsafe { Object::lend(key) }, &value.peek());
            }
        });
    }
}

/// Removes every trace of an object that is being freed.
pub(crate) fn forget(cell: CellPtr) {
    cell.set_flag(WEAKLY_KNOWN, false);
    let Some(record) = RECORDS.with(|records| records.borrow_mut().remove(&cell)) else { return };
    if let Some(handle) = &record.handle.0 {
        handle.set(None);
    }
    if let Some(target) = record.target {
        with_record(target, |record| record.reference = None);
    }
    if let Some(reference) = record.reference {
        with_record(reference, |record| record.target = None);
    }
    for (key, _) in record.entries.values().filter(|(key, _)| *key != cell) {
        with_record(*key, |record| record.keyed_in.remove(&cell));
    }
    let other_maps = record.keyed_in.iter().filter(|(map, _)| **map != cell);
    // Values are dropped only once the tables agree again.
    let mut orphans: Vec<_> =
        other_maps.map(|(map, at)| (at, with_record(*map, |record| record.entries.remove(at)))).collect();
    orphans.sort_unstable_by_key(|&(position, _)| position);
    drop(orphans);
}

/// One entry of a weak map whose value is a container.
#[derive(Clone, Copy)]
pub(crate) struct Ephemeron {
    pub map: CellPtr,
    pub key: CellPtr,
    pub value: CellPtr,
}

impl Ephemeron {
    fn new(map: CellPtr, (key, value): &(CellPtr, Slot)) -> Option<Ephemeron> {
        Some(Ephemeron { map, key: *key, value: value.counted_cell().filter(|_| value.tag().is_container())? })
    }
}

/// The ephemerons that an object is the key of.
pub(crate) fn ephemerons_keyed_by(key: CellPtr) -> Vec<Ephemeron> {
    RECORDS.with(|records| {
        let records = records.borrow();
        let entries = records.get(&key).into_iter().flat_map(|record| &record.keyed_in);
        entries.filter_map(|(map, position)| Ephemeron::new(*map, &records[map].entries[position])).collect()
    })
}

/// The ephemerons that an object is the key or the map of, each once.
pub(crate) fn ephemerons_of(cell: CellPtr) -> Vec<Ephemeron> {
    let mut ephemerons = ephemerons_keyed_by(cell);
    RECORDS.with(|records| {
        let records = records.borrow();
        let entries = records.get(&cell).into_iter().flat_map(|record| record.entries.values());
        ephemerons.extend(entries.filter(|(key, _)| *key != cell).filter_map(|entry| Ephemeron::new(cell, entry)));
    });
    ephemerons
}
