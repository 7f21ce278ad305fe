//! Releasing and collecting.

use hathi_heap::collector::{self, collect};
use hathi_heap::weak::{self, WeakMap};
use hathi_heap::*;

/// Slot 0 is a label; slots 1 and 2 are edges.
fn class(layout: Layout) -> Template {
    Template::new(Layout { typed: vec![false; 3], ..layout }.register(), [Value::NULL; 3])
}

fn labelled(class: &Template, label: i64) -> Object {
    let object = Object::new(class);
    object.set(0, label);
    object
}

fn label(object: &Object) -> i64 {
    object.get(0).as_int().expect("a live object keeps its slots")
}

fn destructed() -> Vec<i64> {
    take_paused().into_iter().flatten().map(|object| label(&object)).collect()
}

#[derive(Default, Trace)]
struct Holder {
    held: Vec<Slot>,
}

#[test]
fn long_chains_are_freed_without_recursion() {
    let class = class(Layout { native: Some(NativeType::of::<Holder>()), ..Layout::default() });
    let mut head = Value::NULL;
    for _ in 0..100_000 {
        let object = Object::new(&class);
        object.state_mut::<Holder>().held.push(Slot::new(Array::from_iter([Ref::new(head).into()] as [Value; 1])));
        head = object.into();
    }
    drop(head);
    assert_eq!(memory::usage(), 0);
}

#[test]
fn destructors_run_depth_first_in_the_order_dropped() {
    let class = class(Layout { has_destructor: true, ..Layout::default() });
    let [one, two, three, four, five] = [1, 2, 3, 4, 5].map(|label| labelled(&class, label));
    two.set(1, three);
    one.set(1, two);
    one.set(2, four);
    drop((one, five));
    assert!(attention());
    assert_eq!(destructed(), [1, 2, 3, 4, 5]);
    assert!(!attention() && memory::usage() == 0);
}

#[test]
fn a_resurrected_object_is_destructed_once() {
    let class = class(Layout { has_destructor: true, ..Layout::default() });
    drop(labelled(&class, 1));
    let kept: Vec<Object> = take_paused().unwrap().collect();
    assert_eq!(label(&kept[0]), 1);
    drop(kept);
    assert!(destructed().is_empty() && memory::usage() == 0);
}

#[test]
fn a_parents_id_is_reused_before_its_childs() {
    let class = class(Layout::default());
    let parent = Object::new(&class);
    parent.set(1, Object::new(&class));
    let _later = Object::new(&class);
    drop(parent);
    assert_eq!([(); 3].map(|()| Object::new(&class)).each_ref().map(Object::id), [1, 2, 4]);
}

#[test]
fn cycles_are_destructed_before_they_are_freed() {
    let class = class(Layout { has_destructor: true, ..Layout::default() });
    let object = labelled(&class, 1);
    object.set(1, &object);
    drop(object);
    assert_eq!(collect(), 0);
    assert_eq!(std::iter::from_fn(collector::next_finalizable).map(|object| label(&object)).collect::<Vec<_>>(), [1]);
    assert_eq!((collect(), memory::usage()), (1, 0));
}

#[test]
fn a_weak_map_entry_does_not_keep_its_own_key_alive() {
    let class = class(Layout::default());
    let [map, reference, kept, lost] = [0, 1, 2, 3].map(|label| labelled(&class, label));
    for key in [&kept, &lost] {
        WeakMap(&map).set(key, Array::from_iter([Value::from(key)]).into());
    }
    weak::point(&reference, &lost);
    assert_eq!(collect(), 0);
    drop(lost);
    assert_eq!((collect(), WeakMap(&map).len()), (2, 1));
    assert!(weak::target(&reference).is_none() && WeakMap(&map).get(&kept).is_some());
}
