//! What holds values from outside the heap.

use hathi_heap::survey::{Node, Target};
use hathi_heap::{Array, Trace, Tracer};

use super::holdings::{for_each_by_name, for_each_by_position, for_each_in_frame};
use super::{Label, Visitor};
use crate::{Callable, ClassRef, Storage, Vm};

/// In the order in which they are preferred as the holder of something that several hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RootKind {
    StaticProperties,
    StaticVariables,
    Globals,
    Constants,
    Handlers,
    CallStack,
}

impl RootKind {
    pub const ALL: [RootKind; 6] = {
        use RootKind::*;
        [StaticProperties, StaticVariables, Globals, Constants, Handlers, CallStack]
    };

    pub fn name(self) -> &'static str {
        match self {
            RootKind::StaticProperties => "(static properties)",
            RootKind::StaticVariables => "(static variables)",
            RootKind::Globals => "(globals)",
            RootKind::Constants => "(constants)",
            RootKind::Handlers => "(handlers)",
            RootKind::CallStack => "(call stack)",
        }
    }
}

fn show_callback(name: &str, callable: &Callable, arguments: Option<&Array>, visit: Visitor) {
    for object in callable.this.iter().chain(&callable.closure) {
        visit(Label::Named(format_args!("({name})")), Target::Value(&object.as_value()));
    }
    if let Some(arguments) = arguments {
        visit(Label::Named(format_args!("({name}'s arguments)")), Target::Value(&arguments.as_value()));
    }
}

impl Vm {
    fn linked_classes(&self) -> impl Iterator<Item = ClassRef> {
        self.symbols.by_id.iter().flatten().copied().filter(|class| class.members.get().is_some())
    }

    /// Shows the roots of one kind. The frames of a fiber or a generator belong to its object.
    pub fn for_each_root(&self, kind: RootKind, visit: Visitor) {
        match kind {
            RootKind::StaticProperties => self.for_each_static_property(usize::MAX, visit),
            RootKind::StaticVariables => self.for_each_static_variable(visit),
            RootKind::Constants => self.for_each_constant(visit),
            RootKind::Handlers => self.for_each_handler(visit),
            RootKind::Globals | RootKind::CallStack => self.for_each_on_main_stack(kind, visit),
        }
    }

    /// Shows the roots that most of a heap hangs from, in little time however deep the stack or large the program.
    pub(crate) fn for_main_roots(&self, visit: &mut dyn FnMut(Node)) {
        const MOST_FRAMES: usize = 256;
        const MOST_CLASSES: usize = 4096;
        let mut show = |target: Target<'_>| target.node().into_iter().for_each(&mut *visit);
        show(Target::Value(&self.globals.as_value()));
        for frame in self.running_frames().take(MOST_FRAMES) {
            frame.for_each_value(&mut |_, value| show(Target::Value(value)));
        }
        self.for_each_static_property(MOST_CLASSES, &mut |_, target| show(target));
    }

    /// The scripts at the bottom of the main stack keep global variables in their registers.
    fn for_each_on_main_stack(&self, kind: RootKind, visit: Visitor) {
        let frames: Vec<_> = self.main_stack().frames().collect();
        let (calls, scripts) =
            frames.split_at(frames.iter().rposition(|frame| !frame.is_script()).map_or(0, |at| at + 1));
        if kind == RootKind::Globals {
            scripts.iter().for_each(|&frame| for_each_in_frame(frame, format_args!(""), visit));
            return for_each_by_name(&self.globals.as_value(), format_args!(""), visit);
        }
        calls.iter().rev().for_each(|&frame| for_each_in_frame(frame, format_args!("{frame}(): "), visit));
        if let Some(block) = self.main_stack().block() {
            visit(Label::Named(format_args!("(main stack)")), Target::Node(block));
        }
    }

    fn for_each_static_property(&self, most_classes: usize, visit: Visitor) {
        for class in self.linked_classes().take(most_classes) {
            for property in class.properties.values().filter(|property| property.class == class) {
                if let Storage::Static(value) = &property.storage
                    && let Ok(value) = value.try_borrow()
                {
                    visit(Label::Named(format_args!("{class}::${}", property.name)), Target::Value(&value));
                }
            }
        }
    }

    fn for_each_static_variable(&self, visit: Visitor) {
        let members = self.linked_classes().flat_map(|class| {
            let hooks = class.properties.values().flat_map(|property| property.get.iter().chain(&property.set));
            class.methods.values().chain(hooks).filter(move |function| function.scope == Some(class))
        });
        for function in self.symbols.functions.values().chain(members) {
            if let Ok(statics) = function.statics.try_borrow() {
                let name = |at| function.decl.code.statics.get(at);
                for_each_by_position(&statics, format_args!("{function}(): static "), name, visit);
            }
        }
    }

    fn for_each_constant(&self, visit: Visitor) {
        for constant in self.symbols.constants.values() {
            visit(Label::Named(format_args!("{}", constant.name)), Target::Value(&constant.value));
        }
        for class in self.linked_classes() {
            for (name, constant) in class.constants.iter().filter(|(_, constant)| constant.class == class) {
                if let Some(value) = constant.value.get() {
                    visit(Label::Named(format_args!("{class}::{name}")), Target::Value(value));
                }
            }
        }
    }

    fn for_each_handler(&self, visit: Visitor) {
        let errors = &self.errors;
        for (handler, _) in errors.earlier_handlers.iter().chain([&errors.handler]).flatten() {
            show_callback("error handler", &handler.callable, None, visit);
        }
        for handler in errors.earlier_exception_handlers.iter().chain([&errors.exception_handler]).flatten() {
            show_callback("exception handler", &handler.callable, None, visit);
        }
        self.symbols.autoloaders.iter().for_each(|loader| show_callback("autoloader", loader, None, visit));
        let (shutdown, ticks) = (&self.lifecycle.shutdown_functions, &self.tick_functions);
        for (name, functions) in [("shutdown function", shutdown), ("tick function", ticks)] {
            functions.iter().for_each(|(function, arguments)| show_callback(name, function, Some(arguments), visit));
        }
        for buffer in &self.output.buffers {
            buffer.handler.iter().for_each(|handler| show_callback("output handler", handler, None, visit));
            let mut show = |_, node| visit(Label::Named(format_args!("(output buffer)")), Target::Node(node));
            buffer.contents.trace(&mut Tracer::naming(&mut show));
        }
    }
}
