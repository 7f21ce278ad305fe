//! `ReflectionFunction`, and what it shares with `ReflectionMethod`.

use hathi_bytecode::{AttributeTargets, Code, FunctionDecl, FunctionKind, Parameter, Source, Type, TypeMask};
use hathi_vm::Function;
use hathi_vm::classes::{Closure, HeldCallable};
use hathi_vm::prelude::*;

use crate::reflector::{Reflected, Subject, create, failure, initialize, read, split_name};
use crate::{attribute, class, extension, parameter, text, types};

impl Reflected for HeldCallable {
    fn trace_values(&self, tracer: &mut Tracer) {
        self.trace(tracer);
    }
}

/// For a method, `called` is the class that it was asked of.
#[inline(always)]
pub(crate) fn callable(reflector: &Object) -> Result<Callable> {
    read(reflector, |held: &HeldCallable| held.get().expect("a reflector is given a whole callable"))
}

#[inline]
pub(crate) fn function(reflector: &Object) -> Result<FunctionRef> {
    read(reflector, |held: &HeldCallable| held.function().expect("a reflector is given a whole callable").clone())
}

/// Reads from where a function of the program stands.
fn source<T>(reflector: &Object, read: impl FnOnce(&Source) -> Option<T>) -> Result<Option<T>> {
    crate::reflector::read(reflector, |held: &HeldCallable| {
        held.function().filter(|function| !is_internal(function)).and_then(|function| read(&function.decl.source))
    })
}

pub(crate) fn is_tentative(function: &FunctionRef) -> bool {
    function.builtin.is_some_and(|builtin| builtin.tentative)
}

fn return_type(reflector: &Object, tentative: bool) -> Result<Option<Type>> {
    let function = function(reflector)?;
    Ok(function.decl.return_type.clone().filter(|_| is_tentative(&function) == tentative))
}

/// A `Closure`, or the function with a name.
#[inline(always)]
pub(crate) fn function_given(vm: &mut Vm, given: &Value) -> Result<Callable> {
    if let Some(name) = given.as_str() {
        let function = vm.find_function(name).ok_or_else(|| failure(format!("Function {name}() does not exist")))?;
        return Ok(Callable::of_static(function, None));
    }
    let callable =
        match given.as_object().filter(|object| object.state_cell::<Closure>().is_some()).map(Closure::callable) {
            Some(callable) if callable.magic_name.is_none() => return Ok(callable),
            _ => vm.callable(given)?.map_err(failure)?,
        };
    let function = callable
        .magic_name
        .as_ref()
        .map_or_else(|| callable.function.clone(), |name| magic_signature(name, &callable.function));
    Ok(Callable { function, closure: given.as_object().cloned(), magic_name: None, ..callable })
}

/// What a closure over `__call` or `__callStatic` looks like: a method that takes any arguments.
fn magic_signature(name: &Str, magic: &FunctionRef) -> FunctionRef {
    let arguments = Parameter {
        name: Str::intern(b"arguments"),
        ty: Some(TypeMask::MIXED.into()),
        default: None,
        by_reference: false,
        is_variadic: true,
        is_promoted: false,
        attributes: Box::default(),
        line: 0,
    };
    let signature = FunctionDecl {
        name: name.clone(),
        modifiers: magic.modifiers,
        parameters: [arguments].into(),
        attributes: magic.decl.attributes.clone(),
        ..FunctionDecl::plain(FunctionKind::Method, magic.decl.source.clone(), Code::default())
    };
    Function::new(signature.into(), magic.scope).into()
}

/// Whether PHP counts a function as its own: a built-in, or a signature that Reflection has made up.
pub(crate) fn is_internal(function: &Function) -> bool {
    function.builtin.is_some() || function.decl.code.ops.is_empty() && !function.is_abstract()
}

pub(crate) fn reflect(vm: &mut Vm, callable: Callable) -> Result<Object> {
    let name = callable.function.name.clone();
    create(vm, "ReflectionFunction", HeldCallable::from(callable), &[&name])
}

/// A variadic parameter's positional and named arguments together.
pub(crate) fn spread(call: &Call, arguments: &[Value]) -> Array {
    let mut all: Array = arguments.iter().cloned().collect();
    call.named.into_iter().flatten().for_each(|(name, value)| all.set(name, value.to_value()));
    all
}

struct ReflectionFunctionAbstract;

#[php_class(abstract, state = Subject::<HeldCallable>, implements = "Reflector", uncloneable, not_serializable, tentative)]
#[property("name", ty = "string")]
impl ReflectionFunctionAbstract {
    #[php(private, firm)]
    fn __clone(_this: &Object) -> Result<()> {
        Err(crate::reflector::uncloneable())
    }

    #[php(pure)]
    fn in_namespace(this: &Object) -> Result<bool> {
        Ok(!Self::get_namespace_name(this)?.is_empty())
    }

    #[php(pure)]
    fn is_closure(this: &Object) -> Result<bool> {
        Ok(callable(this)?.closure.is_some())
    }

    #[php(pure)]
    fn is_deprecated(this: &Object) -> Result<bool> {
        Ok(function(this)?.is_deprecated())
    }

    #[php(pure)]
    fn is_internal(this: &Object) -> Result<bool> {
        Ok(is_internal(&*function(this)?))
    }

    #[php(pure)]
    fn is_user_defined(this: &Object) -> Result<bool> {
        Ok(!Self::is_internal(this)?)
    }

    #[php(pure)]
    fn is_generator(this: &Object) -> Result<bool> {
        Ok(function(this)?.decl.is_generator)
    }

    #[php(pure)]
    fn is_variadic(this: &Object) -> Result<bool> {
        Ok(function(this)?.is_variadic())
    }

    #[php(pure)]
    fn is_static(this: &Object) -> Result<bool> {
        Ok(function(this)?.is_static())
    }

    #[php(pure)]
    fn get_closure_this(this: &Object) -> Result<Option<Object>> {
        callable(this).map(|callable| callable.closure.and(callable.this))
    }

    #[php(returns = "?ReflectionClass")]
    fn get_closure_scope_class(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        let callable = callable(this)?;
        callable.closure.and(callable.function.scope).map(|scope| class::reflect(vm, scope)).transpose()
    }

    #[php(returns = "?ReflectionClass")]
    fn get_closure_called_class(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        let callable = callable(this)?;
        let called = callable.this.map(|this| vm.class_of(&this)).or(callable.called).or(callable.function.scope);
        callable.closure.and(called).map(|called| class::reflect(vm, called)).transpose()
    }

    #[php(pure, firm)]
    fn get_closure_used_variables(this: &Object) -> Result<Array> {
        Ok(callable(this)?.closure.as_ref().map(Closure::used_variables).unwrap_or_default())
    }

    #[php(pure, or_false)]
    fn get_doc_comment(this: &Object) -> Result<Option<Str>> {
        source(this, |source| source.doc_comment.clone())
    }

    #[php(pure, or_false)]
    fn get_end_line(this: &Object) -> Result<Option<i64>> {
        source(this, |source| Some(source.last_line.into()))
    }

    #[php(returns = "?ReflectionExtension")]
    fn get_extension(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        let name = extension::of_function(vm, &function(this)?);
        extension::reflect(vm, name)
    }

    #[php(or_false)]
    fn get_extension_name(vm: &mut Vm, this: &Object) -> Result<Option<&'static str>> {
        Ok(extension::of_function(vm, &function(this)?))
    }

    #[php(pure, or_false)]
    fn get_file_name(this: &Object) -> Result<Option<Str>> {
        source(this, |source| Some(source.file.clone()))
    }

    #[php(pure)]
    fn get_name(this: &Object) -> Result<Str> {
        Ok(function(this)?.name.clone())
    }

    #[php(pure)]
    fn get_namespace_name(this: &Object) -> Result<Str> {
        Ok(split_name(&Self::get_name(this)?).0)
    }

    #[php(pure)]
    fn get_number_of_parameters(this: &Object) -> Result<usize> {
        Ok(function(this)?.decl.parameters.len())
    }

    #[php(pure)]
    fn get_number_of_required_parameters(this: &Object) -> Result<usize> {
        Ok(function(this)?.required_parameters())
    }

    #[php(pure)]
    fn get_parameters(vm: &mut Vm, this: &Object) -> Result<Array> {
        let callable = callable(this)?;
        let mut reflectors = Array::with_capacity(callable.function.decl.parameters.len());
        for index in 0..callable.function.decl.parameters.len() {
            reflectors.push(parameter::reflect(vm, &callable, index)?);
        }
        Ok(reflectors)
    }

    #[php(pure)]
    fn get_short_name(this: &Object) -> Result<Str> {
        Ok(split_name(&Self::get_name(this)?).1)
    }

    #[php(pure, or_false)]
    fn get_start_line(this: &Object) -> Result<Option<i64>> {
        source(this, |source| Some(source.first_line.into()))
    }

    fn get_static_variables(vm: &mut Vm, this: &Object) -> Result<Array> {
        Ok(vm.static_variables(&callable(this)?))
    }

    #[php(pure)]
    fn returns_reference(this: &Object) -> Result<bool> {
        Ok(function(this)?.decl.returns_reference)
    }

    #[php(pure)]
    fn has_return_type(this: &Object) -> Result<bool> {
        Ok(return_type(this, false)?.is_some())
    }

    #[php(pure, returns = "?ReflectionType")]
    fn get_return_type(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        types::reflect(vm, return_type(this, false)?.as_ref())
    }

    #[php(pure, firm)]
    fn has_tentative_return_type(this: &Object) -> Result<bool> {
        Ok(return_type(this, true)?.is_some())
    }

    #[php(firm, returns = "?ReflectionType")]
    fn get_tentative_return_type(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        types::reflect(vm, return_type(this, true)?.as_ref())
    }

    #[php(pure, firm)]
    fn get_attributes(
        vm: &mut Vm,
        this: &Object,
        #[default(null)] name: Option<&Str>,
        #[default(0)] flags: i64,
    ) -> Result<Array> {
        let function = function(this)?;
        let target = if function.scope.is_some() && !function.is_closure() {
            AttributeTargets::METHOD
        } else {
            AttributeTargets::FUNCTION
        };
        attribute::list(vm, &function.decl.attributes, target, function.scope, name, flags)
    }
}

struct ReflectionFunction;

#[php_class(stateless, extends = "ReflectionFunctionAbstract", tentative)]
impl ReflectionFunction {
    const IS_DEPRECATED: i64 = 2048;

    fn __construct(vm: &mut Vm, this: &Object, #[ty("Closure|string")] function: &Value) -> Result<()> {
        let callable = function_given(vm, function)?;
        initialize(this, HeldCallable::from(callable.clone()), &[&callable.function.name]);
        Ok(())
    }

    #[php(name = "__toString", firm)]
    fn to_string(vm: &mut Vm, this: &Object) -> Result<Str> {
        let text = text::function(vm, &function(this)?, None);
        Ok(text::finish(if callable(this)?.closure.is_some() {
            text.replacen("Function [", "Closure [", 1)
        } else {
            text
        }))
    }

    #[php(pure, firm)]
    fn is_anonymous(this: &Object) -> Result<bool> {
        Ok(function(this)?.is_closure())
    }

    #[php(deprecated(
        since = "8.0",
        note = "as ReflectionFunction can no longer be constructed for disabled functions"
    ))]
    fn is_disabled(_this: &Object) -> bool {
        false
    }

    #[php(named)]
    fn invoke(vm: &mut Vm, call: &Call, this: &Object, args: &[Value]) -> Result<Value> {
        Self::invoke_args(vm, this, &spread(call, args))
    }

    fn invoke_args(vm: &mut Vm, this: &Object, #[default([])] args: &Array) -> Result<Value> {
        let callable = callable(this)?;
        vm.call_with(&callable.closure.as_ref().map_or(callable.clone(), Closure::callable), args)
    }

    #[php(returns = "Closure")]
    fn get_closure(vm: &mut Vm, this: &Object) -> Result<Object> {
        vm.closure_of(callable(this)?)
    }
}

php_exports! {
    classes: ReflectionFunctionAbstract, ReflectionFunction;
}
