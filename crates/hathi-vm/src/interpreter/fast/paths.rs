//! Nested writes that need no PHP code on the way. `data` points at the [`FastPath`].

use hathi_bytecode::Fetch;
use hathi_heap::{Array, Place, Tag, Value};
use hathi_ops::{BinaryOp, Number};

use super::arrays::{assignable, lookup, plain_key};
use super::strings::append_to;
use super::{Handled, Machine, lend, through_reference};
use crate::Storage;
use crate::interpreter::instruction::{Src, Store};
use crate::interpreter::sites::{Access, Change, FastPath, FastStart, FastStep};
use crate::type_check::Tags;

/// Whether a walk creates the elements that are missing.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Missing {
    Create,
    GiveUp,
}

/// How far a walk has got.
struct Reached<'a> {
    place: Place<'a>,
    /// What may be stored there with no further look.
    tags: Tags,
}

/// A dynamic property that the object has. No magic method is asked about that.
#[inline(never)]
fn existing_dynamic<'a>(object: &hathi_heap::Object, name: &hathi_heap::Str) -> Option<Reached<'a>> {
    (!object.flag(crate::lazy::LAZY) && object.with_dynamic(name, |found| found.is_some())).then_some(())?;
    // SAFETY: see `Machine::walk`.
    let mut place = unsafe { Place::dynamic_properties(object) };
    place.existing_element(name).then_some(Reached { place, tags: Tags::VALUES })
}

impl Machine {
    /// The register that the path starts in, or else its static property.
    #[inline(always)]
    fn start(&self, path: &FastPath) -> Option<Result<Src, &'static crate::Property>> {
        Some(match path.start {
            FastStart::Register(src) => Ok(src),
            FastStart::Static(property) => Err(property),
            FastStart::Late(ref site) => Err(self.late_property(site)?),
        })
    }

    /// Giving up on the way is harmless: the general executor would separate and create the same arrays.
    #[inline(always)]
    fn walk<'a>(&self, path: &FastPath, steps: &[FastStep], missing: Missing) -> Option<Reached<'a>> {
        // SAFETY: no PHP code runs, and nothing is dropped, until the caller has used the place.
        let mut reached = unsafe {
            match self.start(path)? {
                Ok(src) => Reached { place: Place::register(self.register(src.offset())), tags: Tags::VALUES },
                Err(property) => {
                    let Storage::Static(value) = &property.storage else { return None };
                    Reached {
                        place: Place::register(&mut *value.as_ptr()),
                        tags: property.ty.as_ref().map_or(Tags::VALUES, |check| check.tags),
                    }
                }
            }
        };
        for step in steps {
            reached = self.descend(reached, step, missing)?;
        }
        Some(reached)
    }

    #[inline(always)]
    fn descend<'a>(
        &self,
        Reached { mut place, tags }: Reached<'a>,
        step: &FastStep,
        missing: Missing,
    ) -> Option<Reached<'a>> {
        // The commonest steps first: into a list that is not shared, and into a property that the site has seen.
        match (step, place.tag()) {
            (FastStep::Index(key), Tag::Array)
                if let Some(index) = self.raw(*key).as_int()
                    && place.own_list_element(index) =>
            {
                return Some(Reached { place, tags: Tags::VALUES });
            }
            (FastStep::Property(site, None), Tag::Object)
                if let Some((slot, tags)) = site.changeable(place.peek().as_object()?.class_id()) =>
            {
                // SAFETY: the slot was learnt for the object's class; see `walk`.
                let place = unsafe { Place::property(place.peek().as_object()?, slot) };
                return (!place.peek().is_undef()).then_some(Reached { place, tags });
            }
            _ => {}
        }
        let is_plain = !place.follow_reference();
        if let FastStep::Property(..) = step {
            let base = lend(&place.peek());
            let (object, access, name) = self.step_access(&base, step)?;
            if access.slot == Access::DYNAMIC {
                return existing_dynamic(object, name);
            }
            if let FastStep::Property(site, None) = step
                && access.change == Change::Freely
                && access.has_slot()
            {
                site.changeable.set((object.class_id().0, access.slot, access.tags));
            }
            // SAFETY: the access was learnt for the object's class; see `walk`.
            let place = access.has_slot().then(|| unsafe { Place::property(object, access.slot) })?;
            return match access.change {
                _ if place.peek().is_undef() => None,
                Change::Freely => Some(Reached { place, tags: access.tags }),
                _ => (place.tag() == Tag::Object).then_some(Reached { place, tags: Tags::default() }),
            };
        }
        if !place.tag().is_array() {
            let is_blank = is_plain && place.tag() == Tag::Null && tags.contains(Tag::Array);
            (is_blank && missing == Missing::Create).then(|| place.replace(Array::new().into()))?;
        }
        let is_there = match (step, missing) {
            (FastStep::Index(key), Missing::Create) => place.element(plain_key(&self.peek(*key))?).is_some(),
            (FastStep::Index(key), Missing::GiveUp) => place.existing_element(plain_key(&self.peek(*key))?),
            (FastStep::Field(field), _) => field.enter(&mut place, missing == Missing::Create),
            (_, missing) => missing == Missing::Create && place.push(),
        };
        is_there.then_some(Reached { place, tags: Tags::VALUES })
    }

    /// The object that a property step starts from, how the property is reached, and its name.
    #[inline(always)]
    fn step_access<'a>(
        &self,
        base: &'a Value,
        step: &'a FastStep,
    ) -> Option<(&'a hathi_heap::Object, Access, &'a hathi_heap::Str)> {
        let (FastStep::Property(site, computed), Some(object)) = (step, base.as_object()) else { return None };
        let Some(src) = *computed else { return Some((object, site.access(self.vm(), object), &site.name)) };
        let name = self.register(src.offset()).as_str()?;
        Some((object, self.named_access(site, object, name), name))
    }

    #[inline(always)]
    fn release_path(&self, path: &FastPath) {
        for &src in &path.consumed {
            self.release(src);
        }
    }

    /// `path = b`
    #[inline(always)]
    pub(super) fn assign_path(&mut self) -> Handled {
        let (path, src) = (self.site::<FastPath>(), self.b());
        // The value may be an array on the path, which this count makes the walk copy.
        let held = Value::clone(&*self.defined(src)?);
        let (mut place, value) = match path.steps.split_last() {
            Some((last @ FastStep::Property(..), steps)) => {
                let base = through_reference(lend(&self.walk(path, steps, Missing::GiveUp)?.place.peek()));
                let (object, access, name) = self.step_access(&base, last)?;
                let (place, value) = self.property_for_assignment(object, name, access, src)?;
                (place, if value.tag() == held.tag() { held } else { Value::clone(&value) })
            }
            _ => {
                let reached = self
                    .walk(path, &path.steps, Missing::Create)
                    .filter(|reached| reached.tags.contains(held.tag()))?;
                (assignable(reached.place)?, held)
            }
        };
        let result = if self.op().store == Store::Discard { Value::NULL } else { value.clone() };
        let old = place.replace(value);
        self.release(src);
        self.release_path(path);
        drop(old);
        self.finish(result, true)
    }

    /// As [`Machine::update_path`], for `+=` or `-=` on a number in the local list `a`, under the index `c`, and
    /// then under `jump` unless that is zero.
    #[inline(always)]
    pub(super) fn update_in_lists(&mut self) -> Handled {
        let op = self.op();
        // SAFETY: the place is used at once.
        let mut place = unsafe { Place::register(self.register(self.a().offset())) };
        let mut enter =
            |index: u32| self.raw(Src::from_bits(index)).as_int().is_some_and(|index| place.own_list_element(index));
        if enter(op.c) && (op.jump == 0 || enter(op.jump as u32)) {
            let (old, operand, adds) =
                (lend(&place.peek()), self.raw(self.b()), *self.cached::<BinaryOp>() == BinaryOp::Add);
            if let (Some(old), Some(operand)) = (old.as_float(), operand.as_float()) {
                std::mem::forget(place.replace(if adds { old + operand } else { old - operand }.into()));
                return self.next();
            }
            if let Some(new) = old
                .as_int()
                .zip(operand.as_int())
                .and_then(|(old, operand)| if adds { old.checked_add(operand) } else { old.checked_sub(operand) })
            {
                std::mem::forget(place.replace(new.into()));
                return self.next();
            }
        }
        self.aside(Machine::update_path)
    }

    /// `path op= b`; `cache` points at the operator.
    #[inline(always)]
    pub(super) fn update_path(&mut self) -> Handled {
        let (path, op, src) = (self.site::<FastPath>(), *self.cached::<BinaryOp>(), self.b());
        let operand = self.defined(src)?;
        let Reached { place, tags } = self.walk(path, &path.steps, Missing::GiveUp)?;
        let mut place = assignable(place)?;
        let (old, new) = (Number::of(&place.peek()), Number::of(&operand));
        match (op, old, new) {
            (BinaryOp::Concat, ..) => append_to(&mut place, &operand)?,
            (_, Some(old), Some(operand)) => {
                let result = if op == BinaryOp::Add { old + operand } else { op.on_numbers(old, operand)? };
                place.replace(Some(Value::from(result)).filter(|result| tags.contains(result.tag()))?);
            }
            _ => return None,
        }
        let result = if self.op().store == Store::Discard { Value::NULL } else { place.peek().to_value() };
        self.release(src);
        self.release_path(path);
        self.finish(result, true)
    }

    /// Adds the low half of `cache` to the path, and gives the old value plus the high half.
    #[inline(always)]
    pub(super) fn increment_path(&mut self) -> Handled {
        let (path, amounts) = (self.site::<FastPath>(), self.op().cache);
        let mut place = self.walk(path, &path.steps, Missing::GiveUp)?.place;
        place.follow_reference();
        let old = place.peek().as_int()?;
        place.replace(old.checked_add((amounts.low() as i32).into())?.into());
        self.release_path(path);
        self.finish((old + i64::from(amounts.high() as i32)).into(), true)
    }

    #[inline(always)]
    pub(super) fn unset_path(&mut self) -> Handled {
        let path = self.site::<FastPath>();
        let Some((last, steps)) = path.steps.split_last() else {
            drop(self.register(self.start(path)?.ok()?.offset()).take());
            return self.advance(true);
        };
        let mut place = self.walk(path, steps, Missing::GiveUp)?.place;
        place.follow_reference();
        let old = match last {
            _ if !place.tag().is_array() => return None,
            FastStep::Index(key) => place.remove(plain_key(&self.peek(*key))?),
            FastStep::Field(field) => place.remove(&field.key),
            _ => return None,
        };
        self.release_path(path);
        drop(old);
        self.advance(true)
    }

    #[inline(always)]
    pub(super) fn reference_path(&mut self) -> Handled {
        let path = self.site::<FastPath>();
        let Reached { mut place, tags } = self.walk(path, &path.steps, Missing::Create)?;
        // A typed property has to be entered in a new reference, which the general executor does.
        let is_typed = tags.bits() != Tags::VALUES.bits()
            || matches!(path.steps.last(), Some(FastStep::Property(..))) && place.tag() == Tag::Object;
        let reference = (!is_typed || place.tag() == Tag::Ref).then(|| place.make_reference())?;
        self.release_path(path);
        self.finish(reference.into(), true)
    }

    #[inline(always)]
    pub(super) fn path_argument(&mut self) -> Handled {
        if self.by_value().is_none() {
            return self.reference_path();
        }
        let path = self.site::<FastPath>();
        let mut value = match self.start(path)? {
            Ok(src) => self.raw_register(src),
            Err(property) => lend(&property.static_value()),
        };
        for step in &path.steps {
            let base = through_reference(value);
            value = match step {
                FastStep::Property(..) => self
                    .step_access(&base, step)
                    .and_then(|(object, access, name)| access.read(self.vm(), object, name))??,
                FastStep::Index(key) => lookup(&base, &self.peek(*key))??,
                FastStep::Field(field) => lend(&*base.as_array()?.get(&field.key)?),
                FastStep::Append => return None,
            };
        }
        self.fetched(Some(value).filter(|value| !value.is_undef()), Fetch::Read, &path.consumed)
    }
}
