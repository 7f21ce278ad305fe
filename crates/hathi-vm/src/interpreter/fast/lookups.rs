//! Instructions that find something by a name or a class that is known only as they run.

use hathi_bytecode::{ClassKind, Scope};
use hathi_heap::{Array, Str, Value};

use super::arrays::plain_key;
use super::{Handled, Machine};
use crate::Property;
use crate::interpreter::instruction::Src;
use crate::interpreter::sites::Site;

impl Machine {
    /// Caches what a name means, or what a class's initialisation has made: neither outlasts the program.
    pub(super) fn learn_for_now<T: Copy + 'static>(&self, site: &Site<T>, key: u64, value: T) -> T {
        self.vm().learn_for_now(|| self.frame().function_ref(), &site.cache, (key, value))
    }

    /// `static::$name`, if its class is initialised and this scope may change it.
    #[inline(always)]
    pub(super) fn late_property(&self, site: &Site<&'static Property>) -> Option<&'static Property> {
        let class = self.called_class()?;
        site.cache.get(class.id.0.into()).or_else(|| {
            let property = *class.properties.get_str(&site.name)?;
            let is_open =
                property.is_static() && property.is_visible_from(site.scope) && property.is_settable_from(site.scope);
            let is_ready = class.kind() != ClassKind::Trait && class.state.template.get().is_some();
            (is_open && is_ready).then(|| self.learn_for_now(site, class.id.0.into(), property))
        })
    }

    /// Reads `static::$name`, with a site in `data`.
    #[inline(always)]
    pub(super) fn late_static(&mut self) -> Handled {
        let value = Some(self.late_property(self.site())?.static_value()).filter(|value| !value.is_undef())?;
        self.finish(value.unref(), false)
    }

    /// `static::class` if `c` is set, else `a::class`.
    #[inline(always)]
    pub(super) fn class_name(&mut self) -> Handled {
        let class =
            if self.op().c != 0 { self.called_class()? } else { self.vm().class_of(self.peek(self.a()).as_object()?) };
        self.finish(Value::from(&class.name), self.release(self.a()))
    }

    /// A reference to the global variable whose name `data` points at, if it is one already.
    #[inline(always)]
    pub(super) fn global_reference(&mut self) -> Handled {
        let vm = self.save();
        let home = vm.home(Scope::Global, self.site::<Str>());
        self.finish(vm.peek_variable(&home).into_reference()?.into(), false)
    }

    /// An array literal whose keys are computed. `data` points at each key and its value in turn.
    #[inline(always)]
    pub(super) fn new_keyed(&mut self) -> Handled {
        let (items, _) = self.site::<Box<[Src]>>().as_chunks::<2>();
        let is_plain = |&[key, value]: &[Src; 2]| plain_key(&self.peek(key)).is_some() && !self.raw(value).is_undef();
        items.iter().all(is_plain).then_some(())?;
        let mut array = Array::new();
        for &[key, value] in items {
            plain_key(&self.peek(key)).inspect(|&key| array.set(key, self.item(value)));
            self.release(key);
        }
        self.finish(array.into(), true)
    }
}
