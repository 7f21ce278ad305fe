//! The traces of all fibers, with equal ones grouped.

use std::fmt::Write;

use hathi_vm::inspect::StackView;
use hathi_vm::prelude::*;
use indexmap::IndexMap;

/// How many frames are shown at each end of a deep stack.
const FRAMES_AT_EACH_END: usize = 50;

fn trace(stack: StackView<'_>) -> String {
    let (mut text, depth) = (String::new(), stack.frames().count());
    let left_out = FRAMES_AT_EACH_END..depth.saturating_sub(FRAMES_AT_EACH_END);
    for (number, frame) in stack.frames().enumerate() {
        let call = if frame.is_script() { "" } else { "()" };
        let _ = match frame.location() {
            _ if number == left_out.start && !left_out.is_empty() => writeln!(text, "  ... {} frames", left_out.len()),
            _ if left_out.contains(&number) => Ok(()),
            Some((file, line)) => writeln!(text, "  #{number} {frame}{call} at {file}:{line}"),
            None => writeln!(text, "  #{number} {frame}{call}"),
        };
    }
    text
}

pub(crate) fn describe(vm: &Vm) -> String {
    let mut groups: IndexMap<(&str, String), usize> = IndexMap::new();
    for fiber in vm.all_fibers() {
        let state = if vm.current_fiber() == Some(&fiber) { "running" } else { "waiting" };
        if let Some(trace) = vm.with_stack_of(&fiber, trace) {
            *groups.entry((state, trace)).or_default() += 1;
        }
    }
    groups.sort_by(|_, count, _, other| other.cmp(count));
    let state = if vm.current_fiber().is_none() { "running" } else { "waiting" };
    let mut text = format!("main, {state}:\n{}", trace(vm.main_stack()));
    for ((state, trace), count) in groups {
        let _ = write!(text, "\n{count} fiber{}, {state}:\n{trace}", if count == 1 { "" } else { "s" });
    }
    text
}
