//! Each kind of twin, and its handler.

use hathi_bytecode::Fetch;
use hathi_ops::BinaryOp;

use super::dispatch::{Body, Handler, make};
use super::{Handled, Machine};
use crate::interpreter::Instruction;

/// A handler's body, as a type named for its kind, which is what a profile shows.
macro_rules! body {
    ($kind:ident |$m:ident| $body:expr) => {{
        #[derive(Clone, Copy)]
        struct $kind;

        impl Body for $kind {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn run($m: &mut Machine) -> Handled {
                $body
            }
        }

        $kind
    }};
    ($kind:ident $wrap:ident |$m:ident| $body:expr) => {
        body!($kind | machine | machine.$wrap(body!($kind | $m | $body)))
    };
}

macro_rules! kinds {
    ($($kind:ident: $make:ident $($wrap:ident)? |$m:ident| $body:expr,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        #[repr(u8)]
        pub(crate) enum Kind { Unseen, $($kind,)* }

        impl Instruction {
            /// The handler for its kind and its operands.
            pub(in crate::interpreter) fn choose_handler(&self) -> Handler {
                match self.kind {
                    Kind::Unseen => super::unseen,
                    $(Kind::$kind => make::$make(self, body!($kind $($wrap)? |$m| $body)),)*
                }
            }
        }
    };
}

#[inline(always)]
pub(super) fn plain_call() -> Handler {
    make::hot(&Instruction::UNSEEN, body!(OtherCall | m | m.call()))
}

kinds! {
    General: hot |_m| None,
    Constant: by_result |m| m.constant(),
    Shared: by_result |m| m.shared(),
    Copy: by_a_and_result |m| m.copy(),
    Move: by_result |m| m.move_temp(),
    Free: by_a sparing |m| m.free(),
    Jump: hot |m| m.jump(),
    Truth: by_a sparing |m| m.truth::<true>(),
    Falsity: by_a sparing |m| m.truth::<false>(),
    HasTag: by_a sparing |m| m.has_tag(),
    JumpOnTag: hot |m| m.jump_on_tag(),
    Coalesce: hot |m| m.coalesce(),
    Switch: apart |m| m.switch(),
    Echo: apart |m| m.echo(),
    Cast: by_a |m| m.cast_to_same(),
    BeginSilence: apart |m| m.begin_silence(),
    EndSilence: apart |m| m.end_silence(),
    JumpUnlessAsserting: hot |m| if m.vm().settings.assertions == 1 { m.next() } else { m.jump() },
    Bind: apart |m| m.bind(),
    BindStatic: apart |m| m.bind_static(),

    Add: by_operands |m| m.arithmetic(BinaryOp::Add),
    Sub: by_operands |m| m.arithmetic(BinaryOp::Sub),
    Mul: by_operands |m| m.arithmetic(BinaryOp::Mul),
    Div: hot |m| m.arithmetic(BinaryOp::Div),
    Mod: by_operands |m| m.arithmetic(BinaryOp::Mod),
    BitAnd: hot |m| m.arithmetic(BinaryOp::BitAnd),
    BitOr: hot |m| m.arithmetic(BinaryOp::BitOr),
    BitXor: hot |m| m.arithmetic(BinaryOp::BitXor),
    Shl: hot |m| m.arithmetic(BinaryOp::Shl),
    Shr: hot |m| m.arithmetic(BinaryOp::Shr),
    Pow: apart |m| m.mixed_arithmetic(),
    AddInt: by_a |m| m.add_int(),
    Increment: hot |m| m.increment(),
    IncrementAndLoop: by_operands |m| m.increment_and_loop(),
    Less: by_operands |m| m.order::<false>(),
    LessOrEqual: by_operands |m| m.order::<true>(),
    JumpIfInRange: hot |m| m.jump_if_in_range(),
    Identical: by_operands |m| m.identical::<true>(),
    NotIdentical: by_operands |m| m.identical::<false>(),
    Equal: hot |m| m.equal::<true>(),
    NotEqual: hot |m| m.equal::<false>(),
    Spaceship: by_operands |m| m.spaceship(),

    Concat: apart |m| m.concat(),
    Append: apart |m| m.append(),
    Join: apart |m| m.join(),

    Element: by_operands sparing |m| m.list_element(),
    QuietElement: apart |m| m.element(Fetch::Quiet),
    IssetElement: apart |m| m.element(Fetch::Isset),
    EmptyElement: apart |m| m.element(Fetch::Empty),
    Field: by_a_and_result sparing |m| m.field(Fetch::Read),
    QuietField: by_a sparing |m| m.field(Fetch::Quiet),
    IssetField: by_a sparing |m| m.field(Fetch::Isset),
    SetElement: hot |m| m.set_list_element(),
    SetField: apart |m| m.set_field(),
    Push: apart |m| m.push(),
    NewList: apart |m| m.new_list(),
    NewKeyed: apart |m| m.new_keyed(),
    NewRecord: apart |m| m.new_record(),
    IterStart: by_a |m| m.start_loop(),
    IterValue: hot |m| m.next_value_in_list(),
    IterNext: hot |m| m.next_in_array(),
    Yield: apart |m| m.yield_value(),

    Property: by_a_and_result sparing |m| m.property(Fetch::Read),
    QuietProperty: by_a sparing |m| m.property(Fetch::Quiet),
    IssetProperty: by_a sparing |m| m.property(Fetch::Isset),
    EmptyProperty: apart |m| m.property(Fetch::Empty),
    PropertyElement: hot |m| m.property_element(),
    NamedProperty: apart |m| m.named_property(Fetch::Read),
    IssetNamedProperty: apart |m| m.named_property(Fetch::Isset),
    SetProperty: by_operands |m| m.set_property(),
    Static: by_result |m| m.static_property(),
    LateStatic: apart |m| m.late_static(),
    ClassName: apart |m| m.class_name(),
    GlobalReference: apart |m| m.global_reference(),
    LateConstant: apart |m| m.late_constant(),
    InstanceOf: by_a sparing |m| m.instance_of(),
    InstanceOfNothing: apart |m| m.instance_of_nothing(),

    AssignPath: apart |m| m.assign_path(),
    UpdateInLists: hot |m| m.update_in_lists(),
    UpdatePath: apart |m| m.update_path(),
    IncrementPath: apart |m| m.increment_path(),
    UnsetPath: apart |m| m.unset_path(),
    ReferencePath: apart |m| m.reference_path(),

    InitFunction: hot |m| m.init_function(),
    InitMethod: by_a |m| m.init_method(),
    CallAccessor: by_a |m| m.call_accessor(),
    InitNamedMethod: apart |m| m.init_named_method(),
    InitForwarding: hot |m| m.init_forwarding(),
    InitLate: apart |m| m.init_late(),
    InitNew: apart |m| m.init_new(),
    InitNewOf: apart |m| m.init_new_of(),
    InitClosure: by_a |m| m.init_closure(),
    MakeClosure: apart |m| m.make_closure(),
    LocalArgument: hot |m| m.local_argument(),
    PropertyArgument: by_a_and_result sparing |m| { m.by_value()?; m.property(Fetch::Read) },
    ElementArgument: by_a_and_result sparing |m| { m.by_value()?; m.list_element() },
    FieldArgument: by_a_and_result sparing |m| { m.by_value()?; m.field(Fetch::Read) },
    SpreadList: apart |m| m.spread_list(),
    CallList: apart |m| m.call_list(),
    PathArgument: apart |m| m.path_argument(),
    Call: hot |m| m.call(),
    Call0: hot |m| m.call_exactly::<0>(plain_call()),
    Call1: hot |m| m.call_exactly::<1>(plain_call()),
    Call2: hot |m| m.call_exactly::<2>(plain_call()),
    Call3: hot |m| m.call_exactly::<3>(plain_call()),
    CallCompiled: apart |m| m.call_compiled(),
    CallBuiltin: apart |m| m.call_builtin(),
    Return: by_a |m| m.leave(m.op().jump as usize),
    Return0: by_a |m| m.leave(0),
    Return1: by_a |m| m.leave(1),
    Return2: by_a |m| m.leave(2),
    Return3: by_a |m| m.leave(3),
    CheckReturn: apart |m| m.check_return(),
    Count: by_a sparing |m| m.count(),
    Abs: by_a |m| m.abs(),
    Length: by_a sparing |m| m.length(),
    CallPure: apart |m| m.call_pure(m.op().c as usize),
    CallPure1: apart |m| m.call_pure(1),
    CallPure2: apart |m| m.call_pure(2),
    CallPure3: apart |m| m.call_pure(3),
}
