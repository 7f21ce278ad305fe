//! Arrays against a model, through every layout.

mod random;

use hathi_heap::{Array, Cursor, Key, Ref, ShapeId, Str, Value, memory};
use random::Random;

/// PHP's array, in the plainest way.
#[derive(Clone, Default)]
struct Model {
    entries: Vec<(Key, i64)>,
    next_index: Option<i64>,
}

impl Model {
    fn set(&mut self, key: Key, value: i64) {
        self.next_index = self.next_index.max(key.as_int().map(|int| int + 1));
        match self.entries.iter_mut().find(|(other, _)| *other == key) {
            Some(entry) => entry.1 = value,
            None => self.entries.push((key, value)),
        }
    }

    fn remove(&mut self, key: &Key) -> Option<i64> {
        Some(self.entries.remove(self.entries.iter().position(|(other, _)| other == key)?).1)
    }

    fn pop(&mut self) -> Option<i64> {
        let (key, value) = self.entries.pop()?;
        if key.as_int().is_some_and(|int| Some(int + 1) == self.next_index) {
            self.next_index = key.as_int();
        }
        Some(value)
    }

    fn shift(&mut self) -> Option<i64> {
        let first = self.entries.first()?.1;
        for (key, value) in std::mem::take(self).entries.into_iter().skip(1) {
            self.set(if key.as_int().is_some() { Key::Int(self.next_index.unwrap_or(0)) } else { key }, value);
        }
        Some(first)
    }
}

/// Elements are counted strings, so that a wrong count shows up as a leak or a wrong value.
fn boxed(number: i64) -> Value {
    format!("#{number}").into()
}

fn unboxed(value: &Value) -> i64 {
    value.as_str().unwrap().to_string()[1..].parse().unwrap()
}

fn assert_same(array: &Array, model: &Model) {
    assert_eq!(array.len(), model.entries.len());
    assert!(array.iter().map(|(key, value)| (key, unboxed(&value))).eq(model.entries.iter().cloned()));
    assert!(array.keys().rev().eq(model.entries.iter().rev().map(|(key, _)| key.clone())));
    assert!(model.entries.iter().all(|(key, value)| array.get(key).is_some_and(|found| unboxed(&found) == *value)));
}

#[test]
fn random_operations_match_the_model() {
    for seed in 0..300 {
        let mut random = Random::new(seed);
        let mut pairs = vec![(Array::new(), Model::default()); 3];
        let (key_kinds, spread) = (1 + random.below(3), 4 << random.below(7));
        for step in 0..400 {
            let other = pairs[random.below(3)].clone();
            let (array, model) = &mut pairs[random.below(3)];
            let name = format!("key{}", random.below(spread));
            let key = match (seed as usize + random.below(key_kinds)) % 3 {
                0 => Key::Int(random.below(spread.min(model.entries.len() + 1 + seed as usize % 2)) as i64),
                1 => Key::Str(Str::intern(name.as_bytes())),
                _ => Key::Str(name.into()),
            };
            match random.below(40) {
                0 => (*array, *model) = other,
                1 | 2 => assert_eq!(array.pop().as_ref().map(unboxed), model.pop()),
                3 | 4 => assert_eq!(array.shift().as_ref().map(unboxed), model.shift()),
                5..12 if seed % 4 != 0 => assert_eq!(array.remove(&key).as_ref().map(unboxed), model.remove(&key)),
                12..20 if seed % 3 == 0 => {
                    assert!(array.push(boxed(step)));
                    model.set(Key::Int(model.next_index.unwrap_or(0)), step);
                }
                _ => {
                    array.set(&key, boxed(step));
                    model.set(key, step);
                }
            }
            assert_same(array, model);
        }
        pairs.iter().for_each(|(array, model)| assert_same(array, model));
    }
    assert_eq!(memory::usage(), 0);
}

#[test]
fn a_cursor_meets_each_element_once_while_the_array_churns() {
    let mut array: Array = (0..10).map(Value::int).collect();
    let (cursor, mut seen) = (Cursor::new(&mut array), Vec::new());
    while let Some(position) = cursor.advance(&mut array) {
        let (key, value) = array.entry_from(position).map(|(key, value)| (key, value.as_int().unwrap())).unwrap();
        seen.push(value);
        let _shared = array.clone();
        array.remove(key);
        if value < 490 {
            array.push(value + 10);
        }
    }
    assert!(seen.into_iter().eq(0..500));
}

#[test]
fn copying_frees_references_that_nothing_else_holds() {
    let held = Ref::new(1);
    let original = Array::from_iter([Value::from(&held), Ref::new(2).into()]);
    let mut copy = original.clone();
    copy.separate();
    assert_eq!(copy.get(0).unwrap().as_reference(), Some(&held));
    assert_eq!(copy.get(1).unwrap().as_int(), Some(2));
}

#[test]
fn cached_fields_and_transitions_apply_only_to_their_shape() {
    let [id, name] = [b"id" as &[u8], b"name"].map(Str::intern);
    let mut row = Array::record(ShapeId::for_keys([&id]).unwrap(), |_| 7.into());
    let (field, transition) = (row.locate(&id).unwrap(), row.transition(&name).unwrap());
    assert_eq!(row.get_field(field).unwrap().as_int(), Some(7));
    row.add_field(transition, 8.into()).unwrap();
    assert!(row.get_field(field).is_none() && row.add_field(transition, 9.into()).is_err());
    assert_eq!(row.get("name").unwrap().as_int(), Some(8));
}

#[test]
fn static_arrays_are_copied_when_written() {
    let entries = (0..100).map(|index| (Key::Str(format!("k{index}").into()), boxed(index)));
    let literal = entries.collect::<Array>().make_static();
    assert!(literal.is_static() && memory::usage() == 0);
    let mut copy = literal.clone();
    copy.set("k5", 0);
    assert_eq!(unboxed(&literal.get("k5").unwrap()), 5);
}

#[test]
fn long_lists_cost_nine_bytes_an_element_and_shrink_as_they_drain() {
    let mut list = Array::list(100_000, Value::from);
    assert!(memory::usage() < 905_000);
    assert!((0..99_990).all(|index| list.shift().unwrap().as_int() == Some(index)));
    assert!(memory::usage() < 10_000);
}
