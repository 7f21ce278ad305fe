//! Properties, class constants and `instanceof`.

use hathi_bytecode::Fetch;
use hathi_heap::{Object, Place, Str, Tag, Value};

use super::arrays::{assignable, lookup};
use super::{Handled, Lent, Machine, aside_in_mode, lend, through_reference};
use crate::interpreter::instruction::{Src, Store, Word};
use crate::interpreter::sites::{Access, Change, Site, named_key};
use crate::type_check::Tags;
use crate::{Class, ClassRef, Vm};

impl Site<Access> {
    /// How the site's own name is reached on this object.
    #[inline(always)]
    pub(super) fn access(&self, vm: &Vm, object: &Object) -> Access {
        let key = object.class_id().0.into();
        self.cache.get(key).unwrap_or_else(|| self.learn(vm, object, &self.name, key))
    }

    #[inline(always)]
    fn named_access(&self, vm: &Vm, object: &Object, name: &Str) -> Access {
        match named_key(object.class_id(), name) {
            Some(key) => self.cache.get(key).unwrap_or_else(|| self.learn(vm, object, name, key)),
            None => self.computed_access(vm, object, name),
        }
    }

    /// For a name that is not interned. Only a declared property has a name to check it against.
    #[inline(never)]
    fn computed_access(&self, vm: &Vm, object: &Object, name: &Str) -> Access {
        let is_named = |access: &Access| access.property.is_some_and(|property| property.name == *name);
        let find = || Access::of(vm.class_of(object), name, self.scope);
        self.by_name(object.class_id(), name, is_named, || Some(find())).unwrap_or_else(find)
    }

    /// Whether the value surely fits the type of the property that the twin has in its own cache.
    #[inline(always)]
    fn first_admits(&self, value: &Value) -> bool {
        self.first.get().and_then(|access| access.property?.ty.as_ref()).is_some_and(|check| check.surely_fits(value))
    }

    #[cold]
    fn learn(&self, vm: &Vm, object: &Object, name: &Str, key: u64) -> Access {
        self.cache.insert(key, Access::of(vm.class_of(object), name, self.scope))
    }
}

/// A cache for reading properties of any name, for compiled code.
pub struct PropertySite(Site<Access>);

impl PropertySite {
    pub fn new(scope: Option<ClassRef>) -> PropertySite {
        PropertySite(Site::new(Str::empty(), scope))
    }

    #[inline(always)]
    pub fn access(&self, vm: &Vm, object: &Object, name: &Str) -> Access {
        self.0.named_access(vm, object, name)
    }

    /// What the object holds, if finding that takes no PHP code: `None` inside if it has no such property.
    #[inline(always)]
    pub fn read(&self, vm: &Vm, object: &Object, name: &Str) -> Option<Option<Lent>> {
        self.0.named_access(vm, object, name).read(vm, object, name)
    }
}

impl crate::Class {
    /// Whether a magic method or a built-in class may answer for a property that the object lacks.
    #[inline]
    pub fn supplies_missing_properties(&self) -> bool {
        self.magic.get.is_some() || self.magic.isset.is_some() || self.hooks.claims_property.is_some()
    }
}

impl Access {
    /// What the object holds: `None` inside if it has no such property, and no magic method could give one.
    #[inline(always)]
    pub(super) fn read(self, vm: &Vm, object: &Object, name: &Str) -> Option<Option<Lent>> {
        let found = match self.slot {
            Access::INDIRECT => return None,
            // The object keeps the value alive once this count is gone.
            Access::DYNAMIC => object.get_dynamic(name).map(|value| lend(&value)),
            // SAFETY: the access was learnt for the object's class.
            slot => Some(lend(&*unsafe { object.peek_unchecked(slot) })).filter(|value| !value.is_undef()),
        };
        (found.is_some() || !(vm.class_of(object).supplies_missing_properties() || object.flag(crate::lazy::LAZY)))
            .then_some(found)
    }

    /// The value as the property takes it, if that needs no PHP code.
    #[inline(always)]
    pub(super) fn admit(self, value: Lent) -> Option<Lent> {
        if self.tags.contains(value.tag()) || self.property?.ty.as_ref()?.surely_fits(&value) {
            return Some(value);
        }
        value.as_int().filter(|_| self.tags.contains(Tag::Float)).map(|int| lend(&Value::float(int as f64)))
    }
}

impl Machine {
    /// The property of `a`, if its class is the first one seen. That is `c`, and `cache` is its slot.
    #[inline(always)]
    fn cached_property(&self) -> Option<Lent> {
        let op = self.op();
        let base = self.raw_register(self.a());
        let object = base.as_object().filter(|object| object.class_id().0 == op.c)?;
        // SAFETY: the slot was learnt for this class.
        Some(lend(&*unsafe { object.peek_unchecked(op.cache.low()) })).filter(|value| !value.is_undef())
    }

    /// The property of `a` that the site in `data` names.
    #[inline(always)]
    pub(super) fn property(&mut self, mode: Fetch) -> Handled {
        match self.cached_property() {
            found @ Some(_) => self.fetched(found, mode, &[self.a()]),
            None => aside_in_mode!(self.other_property(mode)),
        }
    }

    #[inline(always)]
    fn other_property(&mut self, mode: Fetch) -> Handled {
        let (src, site) = (self.a(), self.site::<Site<Access>>());
        let base = through_reference(self.raw_register(src));
        let Some(object) = base.as_object() else {
            return base.is_null().then_some(()).and_then(|()| self.fetched(None, mode, &[src]));
        };
        let access = site.access(self.vm(), object);
        if self.op().c == u32::MAX && access.has_slot() {
            (self.op_mut().c, self.op_mut().cache) = (object.class_id().0, Word::pair(access.slot, 0));
        }
        self.fetched(access.read(self.vm(), object, &site.name)?, mode, &[src])
    }

    /// `a->name[b]`, where `a` is not consumed: this instruction and the next, without counting the array.
    #[inline(always)]
    pub(super) fn property_element(&mut self) -> Handled {
        if let Some(base) = self.cached_property()
            && let Some(index) = self.raw(self.b()).as_int()
            && let Some(element) = base.as_array().and_then(|array| array.get_in_list(index))
        {
            self.move_to(self.pc.wrapping_add(1));
            return self.fetched(Some(lend(&element)), Fetch::Read, &[]);
        }
        self.aside(Machine::other_property_element)
    }

    #[inline(always)]
    fn other_property_element(&mut self) -> Handled {
        let Some(base) = self.cached_property().map(through_reference) else { return self.other_property(Fetch::Read) };
        let key = self.b();
        let Some(found @ Some(_)) = lookup(&base, &self.peek(key)) else {
            return self.finish(Value::clone(&base), false);
        };
        self.move_to(self.pc.wrapping_add(1));
        self.fetched(found, Fetch::Read, &[key])
    }

    /// `a->{b}`
    #[inline(always)]
    pub(super) fn named_property(&mut self, mode: Fetch) -> Handled {
        let (base, name) = (self.peek(self.a()), self.peek(self.b()));
        let (object, name) = (base.as_object()?, name.as_str()?);
        let found = self.named_access(self.site(), object, name).read(self.vm(), object, name)?;
        self.fetched(found, mode, &[self.a(), self.b()])
    }

    #[inline(always)]
    pub(super) fn named_access(&self, site: &Site<Access>, object: &Object, name: &Str) -> Access {
        site.named_access(self.vm(), object, name)
    }

    /// `a->name = b`, with a site in `data`. `c` is the first class seen, `cache` its slot and the tags that it
    /// takes, and `jump` the tags that may be overwritten.
    #[inline(always)]
    pub(super) fn set_property(&mut self) -> Handled {
        let op = self.op();
        let (base, value) = (self.raw_register(self.a()), self.raw(self.b()));
        if let Some(object) = base.as_object().filter(|object| object.class_id().0 == op.c) {
            // SAFETY: the slot was learnt for this class, and is stored to at once.
            let old = lend(&*unsafe { object.peek_unchecked(op.cache.low()) });
            let fits = Tags::from_bits(op.cache.high()).contains(value.tag())
                || self.site::<Site<Access>>().first_admits(&value);
            if fits
                && Tags::from_bits(op.jump as u32).contains(old.tag())
                && old.drops_cheaply()
                && op.store == Store::Discard
            {
                // SAFETY: the slot was learnt for this class, and its old value drops cheaply.
                unsafe { object.replace_unchecked(op.cache.low(), self.own(self.b(), value)).drop_cheaply() };
                return self.next();
            }
        }
        self.aside(Machine::set_other_property)
    }

    #[inline(always)]
    fn set_other_property(&mut self) -> Handled {
        let op = self.op();
        let base = self.peek(self.a());
        let (object, site) = (base.as_object()?, self.site::<Site<Access>>());
        let access = site.access(self.vm(), object);
        if op.c == u32::MAX && access.has_slot() && access.change != Change::Never {
            let overwritten = Tag::Uninit.bit() | if access.change == Change::Freely { Tags::VALUES.bits() } else { 0 };
            site.first.set(Some(access));
            let op = self.op_mut();
            (op.c, op.cache, op.jump) =
                (object.class_id().0, Word::pair(access.slot, access.tags.bits()), overwritten as i32);
        }
        let (place, value) = self.property_for_assignment(object, &site.name, access, self.b())?;
        self.assigned(place, self.own(self.b(), value), true)
    }

    /// Where an assignment of `src` goes, and the value as it is taken there.
    #[inline(always)]
    pub(super) fn property_for_assignment<'a>(
        &self,
        object: &Object,
        name: &Str,
        access: Access,
        src: Src,
    ) -> Option<(Place<'a>, Lent)> {
        let value = self.defined(src)?;
        if access.slot == Access::DYNAMIC {
            let class = self.vm().class_of(object);
            (class.flags.contains(crate::ClassFlags::ALLOWS_DYNAMIC)
                && class.magic.set.is_none()
                && !object.flag(crate::lazy::LAZY)
                && object
                    .dynamic_properties()
                    .is_none_or(|properties| properties.identity() as u64 != value.payload()))
            .then_some(())?;
            // SAFETY: the caller stores at once.
            let mut place = unsafe { Place::dynamic_properties(object) };
            place.element(name)?;
            return Some((assignable(place)?, value));
        }
        // SAFETY: the access was learnt for the object's class, and the caller stores at once.
        let place = access.has_slot().then(|| unsafe { Place::property(object, access.slot) })?;
        match (access.change, place.tag()) {
            (Change::Never, _) | (_, Tag::Undef) => None,
            (Change::Freely, _) | (Change::Once, Tag::Uninit) => Some((assignable(place)?, access.admit(value)?)),
            (Change::Once, _) => None,
        }
    }

    /// `data` points at the static property's value.
    #[inline(always)]
    pub(super) fn static_property(&mut self) -> Handled {
        let value = self.site::<Value>();
        if value.is_undef() { None } else { self.finish(value.deref_value(), false) }
    }

    /// What `static` means.
    #[inline(always)]
    pub(super) fn called_class(&self) -> Option<ClassRef> {
        self.vm().class_called_by(self.frame())
    }

    /// `static::NAME`, with a site in `data`.
    #[inline(always)]
    pub(super) fn late_constant(&mut self) -> Handled {
        let (site, class) = (self.site::<Site<&'static Value>>(), self.called_class()?);
        let learn = || {
            Some(self.learn_for_now(
                site,
                class.id.0.into(),
                self.vm().settled_class_constant(class, &site.name, site.scope)?,
            ))
        };
        let value = site.cache.get(class.id.0.into()).or_else(learn)?;
        self.finish(value.clone(), false)
    }

    /// `instanceof` with a name that no class had when there were `c` of them.
    #[inline(always)]
    pub(super) fn instance_of_nothing(&mut self) -> Handled {
        if self.vm().symbols.classes.len() != self.op().c as usize {
            return self.save().specialize().then_some(super::Flow::Go);
        }
        self.defined(self.a())?;
        self.answer(false, self.release(self.a()))
    }

    /// `data` points at the class.
    #[inline(always)]
    pub(super) fn instance_of(&mut self) -> Handled {
        let src = self.a();
        let value = self.peek(src);
        let answer = match value.as_object() {
            Some(object) => self.site::<Class>().state.admits(object.class_id())?,
            None if value.is_undef() => return None,
            None => false,
        };
        self.answer(answer, self.release(src))
    }
}
