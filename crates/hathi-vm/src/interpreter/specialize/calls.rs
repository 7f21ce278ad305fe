//! Special forms of the instructions that call and return.
#![allow(unsafe_code)]

use std::rc::Rc;

use hathi_bytecode::{
    Arguments, ClassExpr, ClassKind, ConstId, Dst, FunctionKind, Label, Modifiers, Op, Operand, Root, Temp, TypeMask,
};
use hathi_heap::{Str, Template};

use super::{Chosen, Refusal, Specializer};
use crate::interpreter::fast::{Accessor, Kind, PureCall, plain_method};
use crate::interpreter::instruction::{Instruction, Word};
use crate::interpreter::prepared::MOST_PLAIN_ARGUMENTS;
use crate::interpreter::sites::Method;
use crate::type_check::Tags;
use crate::{ClassRef, Function, Vm};

/// The type that each of the `is_…` functions tests for.
const TYPE_TESTS: [(&str, TypeMask); 8] = [
    ("is_null", TypeMask::NULL),
    ("is_bool", TypeMask::BOOL),
    ("is_int", TypeMask::INT),
    ("is_float", TypeMask::FLOAT),
    ("is_string", TypeMask::STRING),
    ("is_array", TypeMask::ARRAY),
    ("is_object", TypeMask::OBJECT),
    ("is_scalar", TypeMask::BOOL.union(TypeMask::INT).union(TypeMask::FLOAT).union(TypeMask::STRING)),
];

/// The tags that a built-in such as `is_int` tests for.
pub fn type_tested_by(name: &str) -> Option<Tags> {
    TYPE_TESTS.iter().find(|(test, _)| *test == name).map(|&(_, mask)| Tags::of(mask))
}

impl Vm {
    /// The template and the constructor of a class, if `new` needs nothing else.
    pub fn plain_construction(
        &self,
        class: ClassRef,
        scope: Option<ClassRef>,
    ) -> Option<(&'static Template, &'static Function)> {
        let constructor = class.magic.construct.as_ref().unwrap_or(&self.implicit.constructor);
        let is_concrete = class.kind() == ClassKind::Class && !class.decl.modifiers.contains(Modifiers::ABSTRACT);
        let is_plain = is_concrete
            && class.hooks.refuses_new.is_none()
            && !class.protocols().is_throwable
            && constructor.is_visible_from(scope);
        // SAFETY: a class keeps its constructor for ever, and the VM its stand-in for as long as code runs.
        self.ready_template(class).filter(|_| is_plain).map(|template| (template, unsafe { &*Rc::as_ptr(constructor) }))
    }
}

impl<'a> Specializer<'a> {
    fn init(&self, kind: Kind, callee: Temp) -> Instruction {
        Instruction { b: self.temp(callee), ..self.twin(kind) }
    }

    pub(super) fn choose_call(&mut self, op: &'a Op) -> Chosen {
        Ok(match *op {
            Op::InitFunction { callee, name, fallback } => {
                let function = self.named_function(name, fallback)?;
                self.whole_call(&function, callee).unwrap_or(Instruction {
                    cache: Word::pointing_at(&*function),
                    ..self.init(Kind::InitFunction, callee)
                })
            }
            Op::InitMethod { callee, object, name } if self.constant(name).is_none() => Instruction {
                a: self.src(object),
                c: self.src(name).bits(),
                data: self.site::<Method>(&Str::empty()),
                ..self.init(Kind::InitNamedMethod, callee)
            },
            Op::InitMethod { callee, object, name } if self.calls_accessor(callee, object, name) => Instruction {
                a: self.src(object),
                data: self.site::<Accessor>(self.name(name)?),
                ..self.init(Kind::CallAccessor, callee)
            },
            Op::SpreadArguments { callee, src } => {
                Instruction { a: self.src(src), ..self.init(Kind::SpreadList, callee) }
            }
            Op::Call { callee, arguments: Arguments::Collected, .. } if !self.vm.settings.moves_stack => {
                self.init(Kind::CallList, callee)
            }
            Op::MakeClosure { index, .. } => {
                let template = self.closure_template()?;
                Instruction { c: index, data: Word::pointing_at(template), ..self.twin(Kind::MakeClosure) }
            }
            Op::InitMethod { callee, object, name } if self.constant(object).is_none() => Instruction {
                a: self.src(object),
                c: u32::MAX,
                data: self.site::<Method>(self.name(name)?),
                ..self.init(Kind::InitMethod, callee)
            },
            Op::InitStaticMethod { callee, class: ClassExpr::Static, name } => {
                Instruction { data: self.site::<Method>(self.name(name)?), ..self.init(Kind::InitLate, callee) }
            }
            Op::InitStaticMethod { callee, class, name } => self.static_call(callee, class, name)?,
            Op::InitDynamic { callee, target } => Instruction {
                a: self.src(target),
                c: self.vm.builtin_class("Closure").id.0,
                data: self.site::<Method>(&Str::empty()),
                ..self.init(Kind::InitClosure, callee)
            },
            Op::InitNew { callee, class } => self.construction(callee, class)?,
            Op::Call { callee, arguments: Arguments::Positional { count, .. }, .. }
                if !self.vm.settings.moves_stack =>
            {
                let call = Instruction { c: count, ..self.init(Kind::Call, callee) };
                let function = self.vm.stack.at(self.vm.callee_at(callee)).function_ref();
                match self.is_called_by_name(callee) && is_frameless(&function, count as usize) {
                    true if let Some(twin) =
                        self.intrinsic(&function, count as usize, Operand::Temp(callee.argument(0)), 0) =>
                    {
                        twin
                    }
                    true if let Some(twin) =
                        self.pure_call(&function, (0..count).map(|index| Operand::Temp(callee.argument(index))), 0) =>
                    {
                        twin
                    }
                    _ if function.builtin.is_some() => Instruction { kind: Kind::CallBuiltin, ..call },
                    _ if function.decl.parameters.len() != count as usize || !function.decl.captures.is_empty() => call,
                    _ => Instruction {
                        kind: [Kind::Call0, Kind::Call1, Kind::Call2, Kind::Call3]
                            .get(count as usize)
                            .copied()
                            .unwrap_or(Kind::Call),
                        ..call
                    },
                }
            }
            Op::CheckReturn { src, .. } => {
                self.leaving(self.label).unwrap_or_else(|| self.checking(Kind::CheckReturn, src))
            }
            Op::Return { .. } => self.leaving(self.label).ok_or(Refusal::Never)?,
            _ => return Err(Refusal::Never),
        })
    }

    pub(super) fn named_function(&mut self, name: ConstId, fallback: Option<ConstId>) -> Result<Rc<Function>, Refusal> {
        let (name, fallback) =
            (self.name(Operand::Const(name))?, fallback.and_then(|name| self.name(Operand::Const(name)).ok()));
        self.vm.function_callee(name, fallback).map_err(|_| Refusal::NotYet)
    }

    pub(super) fn closure_template(&mut self) -> Result<&'static Template, Refusal> {
        self.vm.builtin_class("Closure").state.template.get().ok_or(Refusal::NotYet)
    }

    /// Whether the call has no arguments, and the method that it finds this time is an accessor.
    fn calls_accessor(&self, callee: Temp, object: Operand, name: Operand) -> bool {
        let is_bare = matches!(self.op(1), Some(&Op::Call { callee: called, arguments: Arguments::Positional { count: 0, .. }, .. }) if called == callee);
        let receiver = if object == Operand::This {
            self.vm.stack.frame().this_value().clone()
        } else {
            self.vm.peek_operand(object)
        };
        let finds_accessor = |object, name| {
            let method = self.vm.find_method(object, name, self.function.scope).ok().and_then(plain_method);
            method.is_some_and(|(method, _)| {
                !matches!(Accessor::of(method, self.vm.class_of(object)), Accessor::Method(_))
            })
        };
        is_bare
            && receiver.as_object().zip(self.name(name).ok()).is_some_and(|(object, name)| finds_accessor(object, name))
    }

    fn checking(&self, kind: Kind, src: Operand) -> Instruction {
        let Some(check) = &self.prepared.returns else { return self.twin(Kind::General) };
        Instruction { c: check.tags.bits(), data: Word::pointing_at(check), ..self.unary(kind, src) }
    }

    /// A twin that returns, if the code at `label` does just that, perhaps after checking the value.
    pub(super) fn leaving(&self, label: Label) -> Option<Instruction> {
        let twin = match self.code.ops[label.0 as usize..] {
            [Op::Return { src }, ..] => Instruction { c: Tags::VALUES.bits(), ..self.unary(Kind::Return, src) },
            [Op::CheckReturn { dst: Dst::Temp(checked), src }, Op::Return { src: Operand::Temp(returned) }, ..]
                if checked == returned && self.may_fuse() =>
            {
                self.checking(Kind::Return, src)
            }
            _ => return None,
        };
        let few = [Kind::Return0, Kind::Return1, Kind::Return2, Kind::Return3].get(self.code.locals.len());
        let kind = few.copied().filter(|_| twin.kind == Kind::Return).unwrap_or(twin.kind);
        Some(Instruction { kind, jump: self.code.locals.len() as i32, ..twin })
    }

    /// The class and the method of a call that is static and by name, or that passes on the caller's `$this` or class.
    pub(super) fn static_callee(
        &mut self,
        named: ClassExpr,
        name: Operand,
    ) -> Result<(ClassRef, &'static Rc<Function>), Refusal> {
        let (class, scope) = (self.class(named)?, self.function.scope);
        // A closure's `$this` need not be an instance of its scope.
        let is_in_method = matches!(self.function.decl.kind, FunctionKind::Method | FunctionKind::Hook(_));
        let forwards_this =
            is_in_method && matches!(named, ClassExpr::SelfClass | ClassExpr::Parent | ClassExpr::Static);
        let is_plain = |method: &&Rc<Function>| {
            method.is_visible_from(scope)
                && !method.is_abstract()
                && class.kind() != ClassKind::Trait
                && (method.is_static() || forwards_this)
        };
        Ok((class, class.method(self.name(name)?).filter(is_plain).ok_or(Refusal::Never)?))
    }

    fn static_call(&mut self, callee: Temp, named: ClassExpr, name: Operand) -> Chosen {
        let (class, method) = self.static_callee(named, name)?;
        let cache = Word::pointing_at(&**method);
        Ok(match named {
            ClassExpr::Named(_) | ClassExpr::Anonymous(_) => {
                Instruction { cache, data: Word::pointing_at(class), ..self.init(Kind::InitFunction, callee) }
            }
            _ => Instruction { cache, c: method.is_static().into(), ..self.init(Kind::InitForwarding, callee) },
        })
    }

    fn construction(&mut self, callee: Temp, class: ClassExpr) -> Chosen {
        let computed = |specializer: &Self| Instruction {
            data: specializer.site::<(&'static Template, &'static Function)>(&Str::empty()),
            ..specializer.init(Kind::InitNewOf, callee)
        };
        let class = match class {
            ClassExpr::Static => return Ok(Instruction { c: 1, ..computed(self) }),
            ClassExpr::Dynamic(name) => return Ok(Instruction { a: self.src(name), ..computed(self) }),
            _ => self.class(class)?,
        };
        class.state.template.get().ok_or(Refusal::NotYet)?;
        let (template, constructor) = self.vm.plain_construction(class, self.function.scope).ok_or(Refusal::Never)?;
        let is_bare = class.magic.construct.is_none()
            && matches!(self.op(1), Some(&Op::Call { callee: called, .. }) if called == callee);
        Ok(Instruction {
            fused: is_bare.into(),
            cache: Word::pointing_at(constructor),
            data: Word::pointing_at(template),
            ..self.init(Kind::InitNew, callee)
        })
    }

    /// Whether the pending call was started by an [`Op::InitFunction`], so that its callee is always the same.
    pub(super) fn is_called_by_name(&self, callee: Temp) -> bool {
        let starts = |op: &Op| match *op {
            Op::InitFunction { callee: started, .. } => (started == callee).then_some(true),
            Op::InitMethod { callee: started, .. }
            | Op::InitStaticMethod { callee: started, .. }
            | Op::InitDynamic { callee: started, .. }
            | Op::InitNew { callee: started, .. }
            | Op::InitParentHook { callee: started, .. } => (started == callee).then_some(false),
            _ => None,
        };
        // Looking further back would make deeply nested calls quadratic.
        self.code.ops[..self.label.0 as usize].iter().rev().take(64).find_map(starts) == Some(true)
    }

    /// A twin for a whole call to a built-in that needs no frame, if its arguments are locals and constants.
    fn whole_call(&self, function: &Function, callee: Temp) -> Option<Instruction> {
        let mut operands = Vec::new();
        loop {
            let own = Dst::Temp(callee.argument(operands.len() as u32));
            operands.push(match *self.op(operands.len() + 1)? {
                Op::Copy { dst, src: src @ (Operand::Local(_) | Operand::Const(_)) } if dst == own => src,
                Op::Argument { dst, ref place, .. }
                    if dst == own
                        && place.steps.is_empty()
                        && let Root::Local(local) = place.root =>
                {
                    Operand::Local(local)
                }
                Op::Call { callee: called, arguments: Arguments::Positional { .. }, .. } if called == callee => break,
                _ => return None,
            });
        }
        let fused = operands.len() as u8 + 1;
        let takes_reference = (0..operands.len()).any(|index| function.takes_reference(index));
        (is_frameless(function, operands.len()) && !takes_reference).then_some(())?;
        let intrinsic = operands.first().and_then(|&first| self.intrinsic(function, operands.len(), first, fused));
        intrinsic.or_else(|| self.pure_call(function, operands.into_iter(), fused))
    }

    fn pure_call(
        &self,
        function: &Function,
        operands: impl Iterator<Item = Operand>,
        fused: u8,
    ) -> Option<Instruction> {
        let (native, parameters) = (function.pure_native()?, &function.prepared().parameters);
        let tags = |index: usize| {
            parameters.get(index).or(parameters.last()).map_or(Tags::default(), |parameter| parameter.tags)
        };
        let (mut arguments, mut count) = ([Default::default(); MOST_PLAIN_ARGUMENTS], 0);
        for operand in operands {
            *arguments.get_mut(count)? = (self.src(operand), tags(count));
            count += 1;
        }
        let kind = [Kind::CallPure, Kind::CallPure1, Kind::CallPure2, Kind::CallPure3].get(count).copied();
        let data = self.prepared.keep(PureCall { native, arguments });
        let twin = Instruction { fused, c: count as u32, data, ..self.twin(kind.unwrap_or(Kind::CallPure)) };
        Some(if matches!(function.builtin?.returns, "bool" | "int" | "int|false") { self.testing(twin) } else { twin })
    }

    /// The instruction that does a built-in's work, if there is one.
    fn intrinsic(&self, function: &Function, arguments: usize, first: Operand, fused: u8) -> Option<Instruction> {
        let name = function.builtin.filter(|_| arguments == 1)?.name;
        let kind = match name {
            "count" => Kind::Count,
            "strlen" => Kind::Length,
            "abs" if self.vm.peek_operand(first).as_int().is_some() => Kind::Abs,
            _ => {
                return Some(self.testing(Instruction { fused, ..self.tag_test(first, type_tested_by(name)?.bits()) }));
            }
        };
        Some(Instruction { fused, ..self.unary(kind, first) })
    }
}

fn is_frameless(function: &Function, arguments: usize) -> bool {
    function.builtin.is_some() && function.prepared().takes_plainly(arguments)
}
