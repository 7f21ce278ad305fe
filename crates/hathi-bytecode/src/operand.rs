//! What instructions read and write.

/// How many temporaries a callee's frame header takes.
pub const FRAME_HEADER: u32 = 3;

/// A named variable: an index into [`crate::Code::locals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Local(pub u32);

/// An unnamed register, counted from the end of the locals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Temp(pub u32);

impl Temp {
    /// The register of a positional argument, for the callee whose header starts here.
    pub fn argument(self, index: u32) -> Temp {
        Temp(self.0 + FRAME_HEADER + index)
    }

    /// The following register.
    pub fn next(self) -> Temp {
        Temp(self.0 + 1)
    }
}

/// An index into [`crate::Code::constants`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConstId(pub u32);

/// An index into [`crate::Code::ops`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(pub u32);

/// An input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// Read when the instruction runs, through a reference; warns if undefined.
    Local(Local),
    /// Consumed.
    Temp(Temp),
    /// Read and left live.
    Peek(Temp),
    Const(ConstId),
    /// Throws outside an object's context.
    This,
}

/// Where a result goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dst {
    Temp(Temp),
    /// Assigned as `$local = result` does, through a reference.
    Local(Local),
    Discard,
}

/// A class named in code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassExpr {
    /// A fully qualified name in its written case, with no leading backslash.
    Named(ConstId),
    SelfClass,
    Parent,
    Static,
    /// An object, or a string with a class's name.
    Dynamic(Operand),
    /// An index into [`crate::Code::classes`], declared on first use.
    Anonymous(u32),
}

/// The table in which a variable is looked up by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// `$$name`.
    Current,
    /// `$GLOBALS[name]`, `global $name` and the superglobals.
    Global,
}

/// Something that can be written. Its operands are evaluated first; one instruction then walks it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub root: Root,
    pub steps: Box<[Step]>,
}

/// Where a [`Place`] starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    Local(Local),
    /// `$this`, or a computed value, with at least one step, except that [`crate::Op::MakeRef`] of `$this` alone gives a
    /// new reference that holds it. A temporary here may hold a reference.
    Value(Operand),
    Static {
        class: ClassExpr,
        name: Operand,
    },
    Variable {
        scope: Scope,
        name: Operand,
    },
}

/// One level of a [`Place`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// `[key]`, with a constant key left as written: `ArrayAccess` sees `"1"`, not `1`.
    Dim(Operand),
    /// `[]`
    Append,
    /// `->name`
    Property(Operand),
}

/// One element of an array literal. A temporary `value` may hold a reference, which stays one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    pub key: Option<Operand>,
    pub value: Operand,
}

/// What a field of an instruction does to registers and control flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Reads(Operand),
    Writes(Dst),
    JumpsTo(Label),
}

/// Implemented by every type that an instruction has as a field.
pub(crate) trait Field {
    fn effects(&self, _report: &mut dyn FnMut(Effect)) {}
}

impl Field for Operand {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Reads(*self));
    }
}

impl Field for Dst {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Writes(*self));
    }
}

impl Field for Label {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::JumpsTo(*self));
    }
}

impl Field for ClassExpr {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        if let ClassExpr::Dynamic(operand) = self {
            operand.effects(report);
        }
    }
}

impl Field for Item {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        self.key.effects(report);
        self.value.effects(report);
    }
}

impl Field for Box<Place> {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        match &self.root {
            Root::Local(_) => {}
            Root::Value(operand) | Root::Variable { name: operand, .. } => operand.effects(report),
            Root::Static { class, name } => {
                class.effects(report);
                name.effects(report);
            }
        }
        for step in &self.steps {
            if let Step::Dim(operand) | Step::Property(operand) = step {
                operand.effects(report);
            }
        }
    }
}

impl<T: Field> Field for Option<T> {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        self.iter().for_each(|field| field.effects(report));
    }
}

impl<T: Field> Field for Box<[T]> {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        self.iter().for_each(|field| field.effects(report));
    }
}
