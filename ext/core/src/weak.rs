//! `WeakReference` and `WeakMap`.

use hathi_heap::weak;
use hathi_vm::classes::{InternalIterator, Walk};
use hathi_vm::prelude::*;

struct WeakReference;

#[php_class(final, stateless, uncloneable, not_serializable, strict_properties)]
impl WeakReference {
    #[php(name = "__construct", returns = "")]
    fn construct(this: &Object) -> Result<()> {
        this.mark_destructed();
        Err(Error::error("Direct instantiation of WeakReference is not allowed, use WeakReference::create instead"))
    }

    #[php(returns = "WeakReference")]
    fn create(vm: &mut Vm, class: ClassRef, object: &Object) -> Result<Object> {
        weak::reference_to(object)
            .map_or_else(|| vm.instantiate(class).inspect(|reference| weak::point(reference, object)), Ok)
    }

    fn get(this: &Object) -> Option<Object> {
        weak::target(this)
    }

    #[php(hook)]
    fn properties(_: &mut Vm, this: &Object, purpose: Purpose, _: Array) -> Result<Array> {
        Ok((purpose == Purpose::Debug).then(|| ("object", weak::target(this))).into_iter().collect())
    }
}

struct WeakMap;

fn key_object(key: &Value) -> Result<&Object> {
    key.as_object().ok_or_else(|| Error::type_error("WeakMap key must be an object"))
}

fn written_key(key: Option<&Value>) -> Result<&Object> {
    key_object(key.ok_or_else(|| Error::error("Cannot append to WeakMap"))?)
}

fn stored(vm: &Vm, map: &Object, key: &Object) -> Result<Value> {
    let missing = || Error::error(format!("Object {}#{} not contained in WeakMap", vm.class_of(key), key.id()));
    weak::WeakMap(map).get(key).ok_or_else(missing)
}

fn entries(map: &Object) -> impl Iterator<Item = (Object, Value)> {
    let map = weak::WeakMap(map);
    std::iter::successors(map.entry_from(0), move |(position, ..)| map.entry_from(position + 1))
        .map(|(_, key, value)| (key, value))
}

#[php_class(
    final,
    stateless,
    not_serializable,
    strict_properties,
    implements = "ArrayAccess, Countable, IteratorAggregate"
)]
impl WeakMap {
    #[php(pure)]
    fn offset_get(vm: &mut Vm, this: &Object, #[ty("")] object: &Value) -> Result<Value> {
        stored(vm, this, key_object(object)?).map(Value::unref)
    }

    #[php(pure)]
    fn offset_set(this: &Object, #[ty("")] object: &Value, value: &Value) -> Result<()> {
        weak::WeakMap(this).set(key_object(object)?, value.clone());
        Ok(())
    }

    #[php(pure)]
    fn offset_exists(this: &Object, #[ty("")] object: &Value) -> Result<bool> {
        Ok(weak::WeakMap(this).get(key_object(object)?).is_some_and(|value| value.unref().is_set()))
    }

    fn offset_unset(this: &Object, #[ty("")] object: &Value) -> Result<()> {
        weak::WeakMap(this).remove(key_object(object)?);
        Ok(())
    }

    fn count(this: &Object) -> usize {
        weak::WeakMap(this).len()
    }

    #[php(returns = "Iterator")]
    fn get_iterator(vm: &mut Vm, this: &Object) -> Result<Object> {
        InternalIterator::over(vm, this, &WALK)
    }

    #[php(hook)]
    fn element(vm: &mut Vm, this: &Object, key: Option<&Value>) -> Result<Ref> {
        let key = written_key(key)?;
        let value = stored(vm, this, key)?;
        let reference = value.as_reference().cloned().unwrap_or_else(|| Ref::new(value));
        weak::WeakMap(this).set(key, (&reference).into());
        Ok(reference)
    }

    #[php(hook)]
    fn bind_element(_: &mut Vm, this: &Object, key: Option<&Value>, reference: Ref) -> Result<()> {
        weak::WeakMap(this).set(written_key(key)?, reference.into());
        Ok(())
    }

    #[php(hook)]
    fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
        entries(original).for_each(|(key, value)| weak::WeakMap(copy).set(&key, value.unref()));
        Ok(())
    }

    #[php(hook)]
    fn properties(_: &mut Vm, this: &Object, purpose: Purpose, _: Array) -> Result<Array> {
        let pair = |(key, value): (Object, Value)| {
            Value::from(Array::from_iter([("key", key.into()), ("value", value.unref())]))
        };
        Ok(entries(this).filter(|_| purpose == Purpose::Debug).map(pair).collect())
    }
}

fn entry(map: &Object, position: u64) -> Option<(u64, Object, Value)> {
    weak::WeakMap(map).entry_from(position)
}

static WALK: Walk = Walk {
    rewind: |_, _| Ok(0),
    next: |_, map, position| Ok(entry(map, position).map_or(position, |(position, ..)| position + 1)),
    key: |map, position| entry(map, position).map(|(_, key, _)| key.into()),
    current: |_, map, position| Ok(entry(map, position).map(|(.., value)| value.unref()).into()),
};

php_exports! {
    classes: WeakReference, WeakMap;
}
