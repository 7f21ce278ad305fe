//! The built-in attribute classes.

use crate::prelude::*;

fn initialize(vm: &mut Vm, this: &Object, name: &str, value: impl Into<Value>) -> Result<()> {
    vm.set_property(this, &Str::intern(name.as_bytes()), value.into())
}

struct Attribute;

#[php_class(final, stateless)]
#[attribute("Attribute", 1)]
#[property("flags", ty = "int")]
impl Attribute {
    const TARGET_CLASS: i64 = 1;
    const TARGET_FUNCTION: i64 = 2;
    const TARGET_METHOD: i64 = 4;
    const TARGET_PROPERTY: i64 = 8;
    const TARGET_CLASS_CONSTANT: i64 = 16;
    const TARGET_PARAMETER: i64 = 32;
    const TARGET_CONSTANT: i64 = 64;
    const TARGET_ALL: i64 = 127;
    const IS_REPEATABLE: i64 = 128;

    fn __construct(
        vm: &mut Vm,
        this: &Object,
        #[default(Self::TARGET_ALL, "Attribute::TARGET_ALL")] flags: i64,
    ) -> Result<()> {
        initialize(vm, this, "flags", flags)
    }
}

/// Declares attributes that take no arguments, each with its targets.
macro_rules! markers {
    ($($name:ident = $targets:literal),*) => {$(
        struct $name;

        #[php_class(final, stateless, strict_properties)]
        #[attribute("Attribute", $targets)]
        impl $name {
            fn __construct(this: &Object) {
                let _ = this;
            }
        }
    )*};
}

markers!(ReturnTypeWillChange = 4, AllowDynamicProperties = 1, SensitiveParameter = 32, Override = 12);

#[php_class(final, stateless)]
#[attribute("Attribute", 127)]
struct DelayedTargetValidation;

struct Deprecated;

#[php_class(final, stateless, strict_properties)]
#[attribute("Attribute", 87)]
#[property("message", readonly, ty = "?string")]
#[property("since", readonly, ty = "?string")]
impl Deprecated {
    fn __construct(
        vm: &mut Vm,
        this: &Object,
        #[default(null)] message: Option<&Str>,
        #[default(null)] since: Option<&Str>,
    ) -> Result<()> {
        initialize(vm, this, "message", message.cloned())?;
        initialize(vm, this, "since", since.cloned())
    }
}

struct NoDiscard;

#[php_class(final, stateless, strict_properties)]
#[attribute("Attribute", 6)]
#[property("message", readonly, ty = "?string")]
impl NoDiscard {
    fn __construct(vm: &mut Vm, this: &Object, #[default(null)] message: Option<&Str>) -> Result<()> {
        initialize(vm, this, "message", message.cloned())
    }
}

struct SensitiveParameterValue;

#[php_class(final, stateless, strict_properties, not_serializable)]
#[property("value", private, readonly, ty = "mixed")]
impl SensitiveParameterValue {
    fn __construct(vm: &mut Vm, this: &Object, value: &Value) -> Result<()> {
        initialize(vm, this, "value", value.clone())
    }

    fn get_value(vm: &mut Vm, this: &Object) -> Result<Value> {
        vm.get_property(this, &Str::intern(b"value"))
    }

    #[php(name = "__debugInfo")]
    fn debug_info(this: &Object) -> Array {
        let _ = this;
        Array::new()
    }

    #[php(hook)]
    fn properties(_: &mut Vm, _: &Object, _: Purpose, _: Array) -> Result<Array> {
        Ok(Array::new())
    }
}

php_exports! {
    classes: Attribute, ReturnTypeWillChange, AllowDynamicProperties, SensitiveParameter, SensitiveParameterValue, Override,
        Deprecated, NoDiscard, DelayedTargetValidation;
}
