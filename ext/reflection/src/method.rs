//! `ReflectionMethod`.

use hathi_bytecode::{Code, FunctionDecl, FunctionKind, Modifiers};
use hathi_vm::Function;
use hathi_vm::classes::{Closure, HeldCallable};
use hathi_vm::prelude::*;

use crate::function::{callable, function, function_given, spread};
use crate::reflector::{class_given, class_named, create, failure, initialize};
use crate::{class, text};

pub(crate) fn reflect_given(vm: &mut Vm, owner: &Value, name: &Str) -> Result<Object> {
    let class = vm.builtin_class("ReflectionMethod");
    let reflector = vm.instantiate(class)?;
    construct(vm, &reflector, owner, name).map(|()| reflector)
}

pub(crate) fn reflect(vm: &mut Vm, class: ClassRef, method: &FunctionRef) -> Result<Object> {
    let subject = HeldCallable::from(Callable::of_static(method.clone(), Some(class)));
    create(vm, "ReflectionMethod", subject, &[&method.name, &method.scope.unwrap_or(class).name])
}

/// A method of a class or an object. The `__invoke` of a closure has the closure's own signature.
pub(crate) fn method_given(vm: &mut Vm, owner: &Value, name: &Str) -> Result<Callable> {
    let class = class_given(vm, owner)?;
    if owner.as_object().is_some() && class.name == "Closure" && name.eq_ignore_ascii_case(b"__invoke") {
        let closure = function_given(vm, owner)?;
        let own = &closure.function.decl;
        let signature = FunctionDecl {
            name: Str::intern(b"__invoke"),
            parameters: own.parameters.clone(),
            return_type: own.return_type.clone(),
            returns_reference: own.returns_reference,
            attributes: own.attributes.clone(),
            ..FunctionDecl::plain(FunctionKind::Method, own.source.clone(), Code::default())
        };
        return Ok(Callable {
            function: Function::new(signature.into(), Some(class)).into(),
            called: Some(class),
            ..closure
        });
    }
    let method = class
        .methods
        .get_folded_str(name)
        .ok_or_else(|| failure(format!("Method {class}::{}() does not exist", Shown(name))))?;
    Ok(Callable::of_static(method.clone(), Some(class)))
}

fn construct(vm: &mut Vm, reflector: &Object, owner: &Value, name: &Str) -> Result<()> {
    let method = method_given(vm, owner, name)?;
    let name = method.function.name.clone();
    let class = declaring_class(&method);
    initialize(reflector, HeldCallable::from(method), &[&name, &class.name]);
    Ok(())
}

fn construct_from_name(vm: &mut Vm, reflector: &Object, name: &[u8]) -> Result<()> {
    let separator = name
        .windows(2)
        .position(|pair| pair == b"::")
        .ok_or_else(|| failure("must be a valid method name").about_argument(1))?;
    let class = class_named(vm, &Str::new(&name[..separator]))?;
    construct(vm, reflector, &class.name.clone().into(), &Str::new(&name[separator + 2..]))
}

fn declaring_class(method: &Callable) -> ClassRef {
    method.function.scope.expect("a method is in a class")
}

fn has(reflector: &Object, modifier: Modifiers) -> Result<bool> {
    Ok(function(reflector)?.modifiers.contains(modifier))
}

/// The method as it is called on `object`.
#[inline(always)]
fn bound(
    vm: &mut Vm,
    reflector: &Object,
    object: Option<&Object>,
    missing: impl FnOnce(&FunctionRef) -> Error,
) -> Result<Callable> {
    let method = callable(reflector)?;
    if let Some(closure) = &method.closure {
        return Ok(Closure::callable(
            object.filter(|other| other.state_cell::<Closure>().is_some()).unwrap_or(closure),
        ));
    }
    if method.function.is_static() {
        return Ok(method);
    }
    let object = object.ok_or_else(|| missing(&method.function))?;
    if !vm.instance_of(object, declaring_class(&method)) {
        return Err(failure("Given object is not an instance of the class this method was declared in"));
    }
    Ok(Callable::of_method(method.function, object.clone()))
}

struct ReflectionMethod;

#[php_class(stateless, extends = "ReflectionFunctionAbstract", tentative)]
#[property("class", ty = "string")]
impl ReflectionMethod {
    const IS_STATIC: i64 = Modifiers::STATIC.bits() as i64;
    const IS_PUBLIC: i64 = Modifiers::PUBLIC.bits() as i64;
    const IS_PROTECTED: i64 = Modifiers::PROTECTED.bits() as i64;
    const IS_PRIVATE: i64 = Modifiers::PRIVATE.bits() as i64;
    const IS_ABSTRACT: i64 = Modifiers::ABSTRACT.bits() as i64;
    const IS_FINAL: i64 = Modifiers::FINAL.bits() as i64;

    fn __construct(
        vm: &mut Vm,
        this: &Object,
        #[ty("object|string")] object_or_method: &Value,
        #[default(null)] method: Option<&Str>,
    ) -> Result<()> {
        if let Some(method) = method {
            return construct(vm, this, object_or_method, method);
        }
        let message = "Calling ReflectionMethod::__construct() with 1 argument is deprecated, use ReflectionMethod::createFromMethodName() instead";
        vm.raise(Level::DEPRECATED, message)?;
        let name = object_or_method
            .as_str()
            .ok_or_else(|| Error::argument(2, "cannot be null when argument #1 ($objectOrMethod) is an object"))?;
        construct_from_name(vm, this, name)
    }

    #[php(firm, returns = "static")]
    fn create_from_method_name(vm: &mut Vm, class: ClassRef, method: &Str) -> Result<Object> {
        let reflector = vm.instantiate(class)?;
        construct_from_name(vm, &reflector, method).map(|()| reflector)
    }

    #[php(name = "__toString", firm)]
    fn to_string(vm: &mut Vm, this: &Object) -> Result<Str> {
        let method = callable(this)?;
        Ok(text::finish(text::function(vm, &method.function, method.called)))
    }

    #[php(pure)]
    fn is_public(this: &Object) -> Result<bool> {
        has(this, Modifiers::PUBLIC)
    }

    #[php(pure)]
    fn is_private(this: &Object) -> Result<bool> {
        has(this, Modifiers::PRIVATE)
    }

    #[php(pure)]
    fn is_protected(this: &Object) -> Result<bool> {
        has(this, Modifiers::PROTECTED)
    }

    #[php(pure)]
    fn is_abstract(this: &Object) -> Result<bool> {
        has(this, Modifiers::ABSTRACT)
    }

    #[php(pure)]
    fn is_final(this: &Object) -> Result<bool> {
        has(this, Modifiers::FINAL)
    }

    #[php(pure)]
    fn is_constructor(this: &Object) -> Result<bool> {
        Ok(function(this)?.name.eq_ignore_ascii_case(b"__construct"))
    }

    #[php(pure)]
    fn is_destructor(this: &Object) -> Result<bool> {
        Ok(function(this)?.name.eq_ignore_ascii_case(b"__destruct"))
    }

    #[php(returns = "Closure")]
    fn get_closure(vm: &mut Vm, this: &Object, #[default(null)] object: Option<&Object>) -> Result<Object> {
        let method = bound(vm, this, object, |_| Error::argument(1, "cannot be null for non-static methods"))?;
        vm.closure_of(method)
    }

    #[php(pure)]
    fn get_modifiers(this: &Object) -> Result<i64> {
        Ok(function(this)?.modifiers.bits().into())
    }

    #[php(named)]
    fn invoke(
        vm: &mut Vm,
        call: &Call,
        this: &Object,
        #[default(null)] object: Option<&Object>,
        args: &[Value],
    ) -> Result<Value> {
        if call.args.is_empty() && !Self::is_abstract(this)? {
            return Err(Error::exception(
                "ArgumentCountError",
                "ReflectionMethod::invoke() expects at least 1 argument, 0 given",
            ));
        }
        let method = Self::invocation(vm, this, object)?;
        if let ([argument], None) = (args, call.named) {
            vm.call_back(&method, [argument.clone()])
        } else if call.named.is_none() {
            vm.call(&method, args.iter().cloned())
        } else {
            vm.call_with(&method, &spread(call, args))
        }
    }

    fn invoke_args(
        vm: &mut Vm,
        this: &Object,
        #[default(null)] object: Option<&Object>,
        #[default([])] args: &Array,
    ) -> Result<Value> {
        let method = Self::invocation(vm, this, object)?;
        vm.call_with(&method, args)
    }

    #[php(pure, returns = "ReflectionClass")]
    fn get_declaring_class(vm: &mut Vm, this: &Object) -> Result<Object> {
        let class = declaring_class(&callable(this)?);
        class::reflect(vm, class)
    }

    #[php(returns = "ReflectionMethod")]
    fn get_prototype(vm: &mut Vm, this: &Object) -> Result<Object> {
        let method = callable(this)?;
        let class = method.called.unwrap_or_else(|| declaring_class(&method));
        let missing = || failure(format!("Method {class}::{} does not have a prototype", method.function.name));
        let prototype = method.function.prototype.get().ok_or_else(missing)?;
        reflect(vm, prototype.scope.unwrap_or(class), prototype)
    }

    #[php(pure, firm)]
    fn has_prototype(this: &Object) -> Result<bool> {
        Ok(function(this)?.prototype.get().is_some())
    }

    #[php(deprecated(since = "8.5", note = "as it has no effect since PHP 8.1"))]
    fn set_accessible(_this: &Object, _accessible: bool) {}
}

impl ReflectionMethod {
    #[inline(always)]
    fn invocation(vm: &mut Vm, this: &Object, object: Option<&Object>) -> Result<Callable> {
        if Self::is_abstract(this)? {
            return Err(failure(format!("Trying to invoke abstract method {}()", function(this)?)));
        }
        bound(vm, this, object, |method| {
            failure(format!("Trying to invoke non static method {method}() without an object"))
        })
    }
}

php_exports! {
    classes: ReflectionMethod;
}
