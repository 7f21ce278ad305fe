//! The methods of `ArrayObject`, `ArrayIterator` and `RecursiveArrayIterator`.

use std::cmp::Ordering;

use hathi_vm::Found;
use hathi_vm::builtin::{Member, Touch};
use hathi_vm::prelude::*;

use super::backing::{self, Backing, Elements, wrap};
use crate::exceptions::out_of_bounds;
use crate::structures::{debug_info, field, ill_typed_data, restore_members, serial};

const STD_PROP_LIST: i64 = 1;
const ARRAY_AS_PROPS: i64 = 2;
const CHILD_ARRAYS_ONLY: i64 = 4;
/// In serialized data: the object's own properties are its elements.
const IS_OWN_STORAGE: i64 = 1 << 24;
const PUBLIC_FLAGS: i64 = 0xffff;

#[inline(always)]
fn key_of(vm: &mut Vm, key: &Value, context: &str) -> Result<Key> {
    match key.view() {
        View::Int(int) => Ok(Key::Int(int)),
        View::Str(text) => Ok(Key::normalized(text.clone())),
        View::Array(_) | View::Object(_) => Err(Error::type_error(context.replace("{}", &vm.type_name(key)))),
        _ => vm.to_key(key),
    }
}

const TEST: &str = "Cannot access offset of type {} in isset or empty";
const ACCESS: &str = "Cannot access offset of type {} on ArrayObject";

fn sort_with(vm: &mut Vm, wrapper: &Object, function: &str, argument: Option<Value>) -> Result<bool> {
    if vm.find_function(function.as_bytes()).is_none() {
        return Err(Error::error(format!("Cannot call method {function} when function {function} is disabled")));
    }
    Elements::of(wrapper).sort(vm, |vm, array| vm.call_function(function, [array].into_iter().chain(argument)))
}

/// What `wrapper` was given: its array, or the object that it stands for.
fn storage(wrapper: &Object) -> Value {
    let backing = wrapper.state::<Backing>();
    if backing.source.peek().is_null() { backing.array.clone().into() } else { backing.source.get() }
}

/// Given nothing but another array object, a new one takes over its flags.
fn initial_flags(call: &Call, given: i64) -> i64 {
    let other =
        call.args.first().filter(|_| call.args.len() == 1).and_then(|other| other.as_object()?.state_cell::<Backing>());
    other.map_or(given, |other| other.borrow().flags)
}

fn has_property(vm: &Vm, object: &Object, name: &Str, scope: Option<ClassRef>) -> bool {
    match vm.class_of(object).find_property(name, scope) {
        Found::Declared(property) => property.slot().is_none_or(|slot| !object.get(slot).is_undef()),
        Found::Hidden(_) => false,
        Found::Static | Found::Dynamic => object.get_dynamic(name).is_some(),
    }
}

fn touch_as_element(vm: &mut Vm, object: &Object, member: Member, touch: Touch) -> Result<Value> {
    let key = match member {
        Member::Property(name) => Value::from(name),
        Member::Element(key) => key.cloned().into(),
    };
    match touch {
        Touch::Fetch(mode) => vm.read_dim(&object.as_value(), &key, mode),
        Touch::Enter => vm.overloaded_element(object, Some(&key)),
        Touch::Write(value) => vm.call_method(object, "offsetSet", [key, value.clone()]),
        Touch::Unset => vm.call_method(object, "offsetUnset", [key]),
    }
}

/// Wraps what a program has passed.
fn wrap_argument(vm: &mut Vm, wrapper: &Object, class: &str, input: &Value) -> Result<()> {
    if input.as_object().is_some() {
        vm.deprecated(format!("Using an object as a backing array for {class} is deprecated, as it allows violating class constraints and invariants"))?;
    }
    wrap(vm, wrapper, input)
}

fn set_iterator_class(vm: &mut Vm, wrapper: &Object, name: &Str, position: usize) -> Result<()> {
    let base = vm.builtin_class("ArrayIterator");
    let class = vm.load_class(name)?.filter(|class| class.is_a(base));
    let class = class.ok_or_else(|| {
        Error::argument_type(position, format!("must be a class name derived from ArrayIterator, {name} given"))
    })?;
    wrapper.state_mut::<Backing>().iterator_class = (class != base).then(|| class.name.clone());
    Ok(())
}

/// Declares a class with the methods that array objects and array iterators share.
macro_rules! array_class {
    ($name:ident, $implements:literal, { $($own:tt)* }) => {
        struct $name;

        #[php_class(state = Backing, implements = $implements, tentative)]
        impl $name {
            const STD_PROP_LIST: i64 = STD_PROP_LIST;
            const ARRAY_AS_PROPS: i64 = ARRAY_AS_PROPS;

            $($own)*

            #[php(pure)]
            fn offset_exists(vm: &mut Vm, this: &Object, key: &Value) -> Result<bool> {
                let key = key_of(vm, key, TEST)?;
                Ok(Elements::of(this).get(vm, &key).is_some())
            }

            #[php(pure)]
            fn offset_get(vm: &mut Vm, this: &Object, key: &Value) -> Result<Value> {
                let key = key_of(vm, key, ACCESS)?;
                let value = Elements::of(this).get(vm, &key);
                if value.is_none() {
                    vm.warn_undefined_key(&key)?;
                }
                Ok(value.into())
            }

            #[php(pure)]
            fn offset_set(vm: &mut Vm, this: &Object, key: &Value, value: &Value) -> Result<()> {
                if key.is_null() {
                    let pushed = Elements::of(this).change(|array| array.push(value.clone()))?;
                    return pushed.then_some(()).ok_or_else(hathi_vm::builtin::index_occupied);
                }
                let key = key_of(vm, key, ACCESS)?;
                Elements::of(this).set(vm, key, Some(value.clone()))
            }

            fn offset_unset(vm: &mut Vm, this: &Object, key: &Value) -> Result<()> {
                let key = key_of(vm, key, "Cannot unset offset of type {} on ArrayObject")?;
                Elements::of(this).set(vm, key, None)
            }

            fn append(vm: &mut Vm, this: &Object, value: &Value) -> Result<()> {
                if Elements::of(this).is_object() {
                    return Err(Error::error(concat!("Cannot append properties to objects, use ", stringify!($name), "::offsetSet() instead")));
                }
                vm.call_method(this, "offsetSet", [Value::NULL, value.clone()]).map(drop)
            }

            #[php(pure)]
            fn get_array_copy(vm: &mut Vm, this: &Object) -> Result<Array> {
                Elements::of(this).all(vm)
            }

            #[php(pure)]
            fn count(vm: &mut Vm, this: &Object) -> Result<usize> {
                Ok(Elements::of(this).visible(vm)?.len())
            }

            fn get_flags(this: &Object) -> i64 {
                this.state::<Backing>().flags
            }

            fn set_flags(this: &Object, flags: i64) {
                this.state_mut::<Backing>().flags = flags & PUBLIC_FLAGS;
            }

            #[php(returns = "true")]
            fn asort(vm: &mut Vm, this: &Object, #[default(0, "SORT_REGULAR")] flags: i64) -> Result<bool> {
                sort_with(vm, this, "asort", Some(flags.into()))
            }

            #[php(returns = "true")]
            fn ksort(vm: &mut Vm, this: &Object, #[default(0, "SORT_REGULAR")] flags: i64) -> Result<bool> {
                sort_with(vm, this, "ksort", Some(flags.into()))
            }

            #[php(returns = "true")]
            fn uasort(vm: &mut Vm, this: &Object, #[ty("callable", unchecked)] callback: &Value) -> Result<bool> {
                sort_with(vm, this, "uasort", Some(callback.clone()))
            }

            #[php(returns = "true")]
            fn uksort(vm: &mut Vm, this: &Object, #[ty("callable", unchecked)] callback: &Value) -> Result<bool> {
                sort_with(vm, this, "uksort", Some(callback.clone()))
            }

            #[php(returns = "true")]
            fn natsort(vm: &mut Vm, this: &Object) -> Result<bool> {
                sort_with(vm, this, "natsort", None)
            }

            #[php(returns = "true")]
            fn natcasesort(vm: &mut Vm, this: &Object) -> Result<bool> {
                sort_with(vm, this, "natcasesort", None)
            }

            fn unserialize(vm: &mut Vm, this: &Object, data: &Str) -> Result<()> {
                Elements::of(this).change(|_| ())?;
                serial::read(vm, data, |vm, reader| {
                    Self::set_flags(this, reader.after(vm, "x:", |flags| flags.as_int())?);
                    let storage = reader.after(vm, "", |value| (value.as_array().is_some() || value.as_object().is_some()).then_some(value))?;
                    wrap_argument(vm, this, stringify!($name), &storage)?;
                    let members = reader.after(vm, ";m:", Value::into_array)?;
                    restore_members(vm, this, &members)
                })
            }

            fn serialize(vm: &mut Vm, this: &Object) -> Result<Str> {
                let members = vm.stored_properties(this).into();
                serial::write(vm, [("x:", Self::get_flags(this).into()), ("", storage(this)), (";m:", members)])
            }

            fn __serialize(vm: &mut Vm, this: &Object) -> Result<Array> {
                let iterator_class = this.state::<Backing>().iterator_class.clone();
                let (flags, storage) = match storage(this) {
    storage if storage.as_object() == Some(this) => (Self::get_flags(this) | IS_OWN_STORAGE, Value::NULL),
    storage => (Self::get_flags(this), storage),
};
Ok(Array::from_iter([flags.into(), storage, vm.stored_properties(this).into(), iterator_class.into()]))
            }

            fn __unserialize(vm: &mut Vm, this: &Object, data: &Array) -> Result<()> {
                let fields = (field(data, 0, |flags| flags.as_int()), field(data, 1, Some), field(data, 2, Value::into_array));
                let (Some(flags), Some(storage), Some(members)) = fields else { return Err(ill_typed_data()) };
                if field(data, 3, Some).is_some_and(|name| !name.is_null() && name.as_str().is_none()) {
                    return Err(ill_typed_data());
                }
                Self::set_flags(this, flags);
                if flags & IS_OWN_STORAGE != 0 {
                    wrap(vm, this, &this.into())?;
                } else if storage.as_array().is_none() && storage.as_object().is_none() {
                    return Err(Error::exception("InvalidArgumentException", "Passed variable is not an array or object"));
                } else {
                    wrap_argument(vm, this, stringify!($name), &storage)?;
                }
                restore_members(vm, this, &members)?;
                let Some(name) = field(data, 3, Value::into_str) else { return Ok(()) };
                let fault = match vm.load_class(&name)? {
                    None => "no such class exists",
                    Some(class) if !class.is_a(vm.builtin_class("Iterator")) => "this class does not implement the Iterator interface",
                    Some(_) => return set_iterator_class(vm, this, &name, 1),
                };
                let message = format!("Cannot deserialize ArrayObject with iterator class '{name}'; {fault}");
                Err(Error::exception("InvalidArgumentException", message))
            }

            #[php(name = "__debugInfo")]
            fn debug_info(vm: &mut Vm, this: &Object) -> Result<Array> {
                match storage(this) {
                    storage if storage.as_object() == Some(this) => Ok(vm.stored_properties(this)),
                    storage => debug_info(vm, this, stringify!($name), [("storage", storage)]),
                }
            }

            #[php(hook)]
            fn claims_property(vm: &Vm, this: &Object, name: &Str, scope: Option<ClassRef>) -> bool {
                Self::get_flags(this) & ARRAY_AS_PROPS != 0 && !has_property(vm, this, name, scope)
            }

            #[php(hook)]
            fn access(vm: &mut Vm, this: &Object, member: Member, touch: Touch) -> Result<Value> {
                touch_as_element(vm, this, member, touch)
            }

            #[php(hook)]
            fn has_element(vm: &mut Vm, this: &Object, key: &Value) -> Result<bool> {
                let key = key_of(vm, key, TEST)?;
                Ok(Elements::of(this).get(vm, &key).is_some_and(|value| !value.is_null()))
            }

            #[php(hook)]
            fn element(vm: &mut Vm, this: &Object, key: Option<&Value>) -> Result<Ref> {
                let key = key.map(|key| key_of(vm, key, ACCESS)).transpose()?;
                Elements::of(this).reference(vm, key)
            }

            #[php(hook)]
            fn bind_element(vm: &mut Vm, this: &Object, key: Option<&Value>, reference: Ref) -> Result<()> {
                let key = key.ok_or_else(|| Error::error("Cannot assign by reference to an array dimension of an object"))?;
                let key = key_of(vm, key, ACCESS)?;
                Elements::of(this).set(vm, key, Some(reference.into()))
            }

            #[php(hook)]
            fn properties(vm: &mut Vm, this: &Object, purpose: Purpose, properties: Array) -> Result<Array> {
                let shows_elements = Self::get_flags(this) & STD_PROP_LIST == 0 && !matches!(purpose, Purpose::Debug | Purpose::Serialize);
                if shows_elements { Elements::of(this).all(vm) } else { Ok(properties) }
            }

            #[php(hook)]
            fn clone(vm: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
                // An iterator's clone goes over the same elements.
                let is_iterator = stringify!($name) == "ArrayIterator";
                let is_own_storage = storage(original).as_object() == Some(original);
let input = if is_own_storage { copy.clone().into() } else if is_iterator { original.clone().into() } else { Elements::of(original).all(vm)?.into() };
                wrap(vm, copy, &input)?;
                let (original, mut copy) = (original.state::<Backing>(), copy.state_mut::<Backing>());
                (copy.flags, copy.iterator_class) = (original.flags, original.iterator_class.clone());
                Ok(())
            }

            #[php(hook)]
            fn compare(vm: &mut Vm, left: &Object, right: &Object) -> Result<Option<Ordering>> {
                if right.state_cell::<Backing>().is_none() {
                    return Ok(None);
                }
                let (left, right) = (Elements::of(left).all(vm)?, Elements::of(right).all(vm)?);
                Ok(Some(vm.deeper(|vm| vm.compare(&left.into(), &right.into()))?).filter(|order| order.is_ne()))
            }
        }
    };
}

array_class!(ArrayObject, "IteratorAggregate, ArrayAccess, Serializable, Countable", {
    fn __construct(
        vm: &mut Vm,
        call: &Call,
        this: &Object,
        #[ty("object|array")]
        #[default([])]
        array: &Value,
        #[default(0)] flags: i64,
        #[default("ArrayIterator", "ArrayIterator::class")] iterator_class: &Str,
    ) -> Result<()> {
        if call.args.len() > 2 {
            set_iterator_class(vm, this, iterator_class, 3)?;
        }
        Self::set_flags(this, initial_flags(call, flags));
        wrap_argument(vm, this, "ArrayObject", array)
    }

    #[php(returns = "Iterator")]
    fn get_iterator(vm: &mut Vm, this: &Object) -> Result<Object> {
        let chosen = this.state::<Backing>().iterator_class.clone();
        let class = match chosen {
            Some(name) => vm.require_class(&name)?,
            None => vm.builtin_class("ArrayIterator"),
        };
        let iterator = vm.instantiate(class)?;
        Self::set_flags(&iterator, Self::get_flags(this));
        wrap(vm, &iterator, &this.clone().into()).map(|()| iterator)
    }

    fn exchange_array(vm: &mut Vm, this: &Object, #[ty("object|array")] array: &Value) -> Result<Array> {
        let elements = Elements::of(this);
        elements.change(|_| ())?;
        let old = elements.all(vm)?;
        wrap_argument(vm, this, "ArrayObject", array).map(|()| old)
    }

    fn set_iterator_class(vm: &mut Vm, this: &Object, iterator_class: &Str) -> Result<()> {
        set_iterator_class(vm, this, iterator_class, 1)
    }

    fn get_iterator_class(this: &Object) -> Str {
        this.state::<Backing>().iterator_class.clone().unwrap_or_else(|| Str::intern(b"ArrayIterator"))
    }
});

array_class!(ArrayIterator, "SeekableIterator, ArrayAccess, Serializable, Countable", {
    fn __construct(
        vm: &mut Vm,
        call: &Call,
        this: &Object,
        #[ty("object|array")]
        #[default([])]
        array: &Value,
        #[default(0)] flags: i64,
    ) -> Result<()> {
        Self::set_flags(this, initial_flags(call, flags));
        wrap_argument(vm, this, "ArrayIterator", array)
    }

    #[php(hook)]
    fn step(vm: &mut Vm, this: &Object, position: &mut usize) -> Result<Option<(Value, Value)>> {
        let is_first = std::mem::replace(position, 1) == 0;
        let stepped = backing::with_position(
            this,
            #[inline(always)]
            |array, position| {
                *position = if is_first { 0 } else { backing::after(array, *position) };
                backing::entry_from(array, *position)
            },
        );
        if let Some(entry) = stepped {
            return Ok(entry);
        }
        if is_first {
            backing::rewind(this)
        } else {
            backing::advance(vm, this)?
        }
        backing::look(vm, this, backing::entry_from)
    }

    fn rewind(this: &Object) {
        backing::rewind(this);
    }

    #[php(pure)]
    #[inline(always)]
    fn current(vm: &mut Vm, this: &Object) -> Result<Value> {
        backing::look(vm, this, backing::value_from)
    }

    #[php(pure, returns = "string|int|null")]
    #[inline(always)]
    fn key(vm: &mut Vm, this: &Object) -> Result<Value> {
        backing::look(vm, this, backing::key_from)
    }

    #[php(pure)]
    #[inline(always)]
    fn next(vm: &mut Vm, this: &Object) -> Result<()> {
        backing::advance(vm, this)
    }

    #[php(pure)]
    #[inline(always)]
    fn valid(vm: &mut Vm, this: &Object) -> Result<bool> {
        backing::look(vm, this, |array, position| array.seek(position).is_some())
    }

    fn seek(vm: &mut Vm, this: &Object, offset: i64) -> Result<()> {
        if !(0..Self::count(vm, this)? as i64).contains(&offset) {
            return Err(out_of_bounds(format!("Seek position {offset} is out of range")));
        }
        backing::rewind(this);
        (0..offset).try_for_each(|_| backing::advance(vm, this))
    }
});

struct RecursiveArrayIterator;

#[php_class(stateless, extends = "ArrayIterator", implements = "RecursiveIterator", tentative)]
impl RecursiveArrayIterator {
    const CHILD_ARRAYS_ONLY: i64 = CHILD_ARRAYS_ONLY;

    #[php(pure)]
    #[inline(always)]
    fn has_children(vm: &mut Vm, this: &Object) -> Result<bool> {
        let current = ArrayIterator::current(vm, this)?;
        Ok(current.as_array().is_some()
            || current.as_object().is_some() && ArrayIterator::get_flags(this) & CHILD_ARRAYS_ONLY == 0)
    }

    #[php(returns = "?RecursiveArrayIterator")]
    fn get_children(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        let Some((_, current)) = backing::look(vm, this, backing::entry_from)? else { return Ok(None) };
        let (class, flags) = (vm.class_of(this), ArrayIterator::get_flags(this));
        match current.as_object() {
            Some(_) if flags & CHILD_ARRAYS_ONLY != 0 => Ok(None),
            Some(child) if vm.class_of(child).is_a(class) => Ok(Some(child.clone())),
            None if class.builtin.is_some() && current.as_array().is_some() => {
                let child = vm.instantiate(class)?;
                ArrayIterator::set_flags(&child, flags);
                wrap(vm, &child, &current).map(|()| Some(child))
            }
            _ => vm.construct(class, [current, flags.into()]).map(Some),
        }
    }
}

/// What a step of iteration gives, with no call, if the object is an array iterator of a built-in class.
#[inline(always)]
pub(crate) fn step_directly(vm: &mut Vm, object: &Object, method: &str) -> Option<Value> {
    let class = vm.class_of(object);
    (class.builtin.is_some() && class.hooks.step.is_some()).then_some(())?;
    backing::with_position(
        object,
        #[inline(always)]
        |array, position| {
            Some(match method {
                "valid" => array.seek(*position).is_some().into(),
                "current" => backing::value_from(array, *position),
                "key" => backing::key_from(array, *position),
                "next" | "rewind" => {
                    *position = if method == "next" { backing::after(array, *position) } else { 0 };
                    Value::NULL
                }
                // An object's answer depends on the flags.
                "hasChildren" if class.parent.is_some() => {
                    let current = backing::value_from(array, *position);
                    current.as_object().is_none().then(|| current.as_array().is_some())?.into()
                }
                _ => return None,
            })
        },
    )?
}

php_exports! {
    classes: ArrayObject, ArrayIterator, RecursiveArrayIterator;
}
