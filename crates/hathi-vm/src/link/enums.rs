//! The members that every enum has without declaring them.

use hathi_bytecode::{ClassDecl, ClassKind, Modifiers, PropertyDecl, Type, TypeMask};
use hathi_heap::{Array, ClassId, Key, Str, Value, View};

use crate::builtin::{Call, Check, FunctionDef, Native, ParamDef, Passing, Visibility, name_hash};
use crate::class::ClassConstant;
use crate::{ClassRef, Error, Result, TypeCheck, Vm};

/// The [`Native`] for a function that gives a `Result<Value>`.
macro_rules! native {
    ($function:ident) => {{
        extern "C" fn wrapper(vm: &mut Vm, call: &Call) -> crate::builtin::Outcome {
            crate::builtin::Outcome::of(|| $function(vm, call))
        }
        wrapper
    }};
}

const VALUE: &[ParamDef] = &[ParamDef {
    name: "value",
    ty: "string|int",
    default: None,
    passing: Passing::ByValue,
    variadic: false,
    sensitive: false,
    check: Check::Declared,
}];

static METHODS: [FunctionDef; 3] = [
    static_method("cases", &[], "array", native!(cases)),
    static_method("from", VALUE, "static", native!(from)),
    static_method("tryFrom", VALUE, "?static", native!(try_from)),
];

const fn static_method(
    name: &'static str,
    params: &'static [ParamDef],
    returns: &'static str,
    native: Native,
) -> FunctionDef {
    FunctionDef {
        name,
        hash: name_hash(name.as_bytes()),
        native: Some(native),
        reaches_vm: true,
        params,
        required: params.len() as u8,
        returns,
        tentative: false,
        pure: false,
        takes_named: false,
        visibility: Visibility::Public,
        is_static: true,
        is_final: false,
        deprecated: None,
        no_discard: "",
    }
}

pub(super) fn methods_of(decl: &ClassDecl) -> &'static [FunctionDef] {
    match decl.backing_type {
        _ if decl.kind != ClassKind::Enum => &[],
        Some(_) => &METHODS,
        None => &METHODS[..1],
    }
}

pub(super) fn properties_of(decl: &ClassDecl) -> Vec<PropertyDecl> {
    if decl.kind != ClassKind::Enum {
        return Vec::new();
    }
    let modifiers = Modifiers::PUBLIC | Modifiers::READONLY | Modifiers::PROTECTED_SET;
    let property = |name, ty: Type| super::builtin::plain_property(name, modifiers, Some(ty));
    [property("name", TypeMask::STRING.into())]
        .into_iter()
        .chain(decl.backing_type.clone().map(|ty| property("value", ty)))
        .collect()
}

fn case_constants(class: ClassRef) -> impl Iterator<Item = &'static ClassConstant> {
    class.constants.values().copied().filter(|constant| constant.decl.is_case)
}

fn cases(vm: &mut Vm, call: &Call) -> Result<Value> {
    let class = call.called_class();
    vm.check_enum(class)?;
    Ok(case_constants(class).map(|case| vm.class_constant_value(case)).collect::<Result<Array>>()?.into())
}

fn from(vm: &mut Vm, call: &Call) -> Result<Value> {
    let (class, key) = (call.called_class(), backing_argument(vm, call)?);
    vm.cases_by_value(class)?.get(&key).map(Value::from).ok_or_else(|| {
        let quote = if key.as_str().is_some() { "\"" } else { "" };
        Error::value_error(format!("{quote}{key}{quote} is not a valid backing value for enum {class}"))
    })
}

fn try_from(vm: &mut Vm, call: &Call) -> Result<Value> {
    let key = backing_argument(vm, call)?;
    Ok(vm.cases_by_value(call.called_class())?.get(&key).into())
}

fn is_backed_by_int(class: ClassRef) -> bool {
    class.decl.backing_type.as_ref().is_some_and(|ty| ty.mask == TypeMask::INT)
}

/// The argument of `from` or `tryFrom`, converted to the enum's backing type.
fn backing_argument(vm: &mut Vm, call: &Call) -> Result<Key> {
    let (argument, wants_int) = (call.argument(0), is_backed_by_int(call.called_class()));
    match argument.view() {
        View::Int(int) if wants_int => return Ok(Key::Int(int)),
        View::Str(string) if !wants_int => return Ok(Key::Str(string.clone())),
        _ => {}
    }
    let is_strict = vm.caller_is_strict();
    let value = if is_strict || (wants_int && !argument.is_null()) {
        let check = TypeCheck::new(if wants_int { TypeMask::INT } else { TypeMask::STRING }.into(), None);
        vm.coerce(argument, &check, is_strict, None)?.ok_or_else(|| {
            Error::argument_type(1, format!("must be of type {}, {} given", check.ty, vm.value_name(argument)))
        })?
    } else {
        vm.coerce_argument(0, argument)?
    };
    Ok(if wants_int { Key::Int(vm.to_int(&value)?) } else { Key::Str(vm.to_str(&value)?) })
}

/// The cases of each backed enum, by value. `None` while they are being computed.
#[derive(Default)]
struct CasesByValue(hashbrown::HashMap<ClassId, Option<Array>>);

impl Vm {
    /// Checks the values of a backed enum's cases, as PHP does when any of its constants is first used.
    pub fn check_enum(&mut self, class: ClassRef) -> Result<()> {
        if class.decl.backing_type.is_some() && !self.state::<CasesByValue>().0.contains_key(&class.id) {
            self.cases_by_value(class)?;
        }
        Ok(())
    }

    /// Whether [`Vm::check_enum`] has nothing more to say.
    pub(crate) fn is_checked_enum(&mut self, class: ClassRef) -> bool {
        class.decl.backing_type.is_none() || matches!(self.state::<CasesByValue>().0.get(&class.id), Some(Some(_)))
    }

    fn cases_by_value(&mut self, class: ClassRef) -> Result<Array> {
        if let Some(cases) = self.state::<CasesByValue>().0.entry(class.id).or_default() {
            return Ok(cases.clone());
        }
        let cases = self.index_cases(class);
        let known = &mut self.state::<CasesByValue>().0;
        match &cases {
            Ok(cases) => known.insert(class.id, Some(cases.clone())),
            Err(_) => known.remove(&class.id),
        };
        cases
    }

    fn index_cases(&mut self, class: ClassRef) -> Result<Array> {
        let field = |case: &Value, slot| case.as_object().map_or(Value::NULL, |case| case.get(slot));
        let mut cases = Array::new();
        for constant in case_constants(class) {
            let case = self.class_constant_value(constant)?;
            let value = field(&case, 1);
            let key = match (value.view(), is_backed_by_int(class)) {
                (View::Int(int), true) => Key::Int(int),
                (View::Str(string), false) => Key::Str(string.clone()),
                (_, wants_int) => {
                    let (given, backing) = (self.type_name(&value), if wants_int { "int" } else { "string" });
                    return Err(Error::type_error(format!(
                        "Enum case type {given} does not match enum backing type {backing}"
                    )));
                }
            };
            if let Some(first) = cases.get(&key) {
                let (first, second): (Str, _) = (self.to_str(&field(&first, 0))?, &constant.decl.name);
                return Err(Error::error(format!("Duplicate value in enum {class} for cases {first} and {second}")));
            }
            cases.set(key, case);
        }
        Ok(cases)
    }
}
