//! `RecursiveIteratorIterator`: a depth-first walk, kept as a stack of iterators.

use std::cell::Cell;

use hathi_vm::prelude::*;

use super::caching::CATCH_GET_CHILD;
use super::outer::not_constructed;
use super::{is_a, iterator_of};
use crate::delegate::{ask, consult, overrides, tell};
use crate::exceptions::unexpected_value;

const LEAVES_ONLY: i64 = 0;
pub(super) const SELF_FIRST: i64 = 1;
const CHILD_FIRST: i64 = 2;

/// What is next to do at one level.
#[derive(Clone, Copy)]
enum Stage {
    /// See whether the iterator has an element.
    Inspect,
    /// Stop at an element that has children.
    ShowParent,
    Descend,
    Advance,
}

#[derive(Default, Trace)]
pub(super) struct Walk {
    levels: Vec<(Slot, Cell<Stage>)>,
    mode: i64,
    pub flags: i64,
    max_depth: Option<usize>,
    has_begun: bool,
    /// How a `RecursiveTreeIterator` draws: the parts of the prefix, and the postfix.
    pub drawing: Vec<Str>,
}

pub(super) fn iterators(walk: &Object) -> Result<Vec<Object>> {
    innermost(walk)?;
    Ok(walk.state::<Walk>().levels.iter().filter_map(|(iterator, _)| iterator.get().into_object()).collect())
}

#[inline(always)]
pub(super) fn innermost(walk: &Object) -> Result<Object> {
    walk.state::<Walk>()
        .levels
        .last()
        .and_then(|(iterator, _)| iterator.get().into_object())
        .ok_or_else(not_constructed)
}

#[inline(always)]
fn set_stage(walk: &Object, stage: Stage) {
    if let Some((_, current)) = walk.state::<Walk>().levels.last() {
        current.set(stage);
    }
}

/// Calls a method that does nothing unless a program overrides it.
#[inline]
fn notify(vm: &mut Vm, walk: &Object, method: &'static str) -> Result<()> {
    if overrides(vm.class_of(walk), method) { tell(vm, walk, method) } else { Ok(()) }
}

/// With `CATCH_GET_CHILD`, an exception counts as no result.
#[inline(always)]
fn tolerate<T>(walk: &Object, outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.is_exception() && walk.state::<Walk>().flags & CATCH_GET_CHILD != 0 => Ok(None),
        outcome => outcome.map(Some),
    }
}

pub(super) fn construct(vm: &mut Vm, walk: &Object, root: Object, mode: i64, flags: i64) -> Result<()> {
    if !is_a(vm, &root, "RecursiveIterator") {
        return Err(Error::exception(
            "InvalidArgumentException",
            "An instance of RecursiveIterator or IteratorAggregate creating it is required",
        ));
    }
    *walk.state_mut::<Walk>() =
        Walk { levels: vec![(Slot::new(root), Cell::new(Stage::Inspect))], mode, flags, ..Walk::default() };
    Ok(())
}

fn descend(vm: &mut Vm, walk: &Object, iterator: &Object, mode: i64) -> Result<()> {
    let children = if overrides(vm.class_of(walk), "callgetchildren") {
        consult(vm, walk, "callGetChildren")
    } else {
        consult(vm, iterator, "getChildren")
    };
    let Some(children) = tolerate(walk, children)? else {
        set_stage(walk, Stage::Advance);
        return Ok(());
    };
    let children =
        children.into_object().filter(|children| is_a(vm, children, "RecursiveIterator")).ok_or_else(|| {
            unexpected_value("Objects returned by RecursiveIterator::getChildren() must implement RecursiveIterator")
        })?;
    set_stage(walk, if mode == CHILD_FIRST { Stage::ShowParent } else { Stage::Advance });
    walk.state_mut::<Walk>().levels.push((Slot::new(children.clone()), Cell::new(Stage::Inspect)));
    tell(vm, &children, "rewind")?;
    tolerate(walk, notify(vm, walk, "beginchildren")).map(drop)
}

/// Drops the innermost level, unless it is the root.
fn ascend(walk: &Object) -> bool {
    let levels = &mut walk.state_mut::<Walk>().levels;
    levels.len() > 1 && levels.pop().is_some()
}

pub(super) struct RecursiveIteratorIterator;

#[php_class(state = Walk, implements = "OuterIterator", uncloneable, tentative)]
impl RecursiveIteratorIterator {
    const LEAVES_ONLY: i64 = LEAVES_ONLY;
    const SELF_FIRST: i64 = SELF_FIRST;
    const CHILD_FIRST: i64 = CHILD_FIRST;
    const CATCH_GET_CHILD: i64 = CATCH_GET_CHILD;

    fn __construct(
        vm: &mut Vm,
        this: &Object,
        #[ty("Traversable")] iterator: &Object,
        #[default(LEAVES_ONLY, "RecursiveIteratorIterator::LEAVES_ONLY")] mode: i64,
        #[default(0)] flags: i64,
    ) -> Result<()> {
        let root = iterator_of(vm, iterator)?;
        construct(vm, this, root, mode, flags)
    }

    fn rewind(vm: &mut Vm, this: &Object) -> Result<()> {
        while ascend(this) {
            notify(vm, this, "endchildren")?;
        }
        set_stage(this, Stage::Inspect);
        tell(vm, &innermost(this)?, "rewind")?;
        if !std::mem::replace(&mut this.state_mut::<Walk>().has_begun, true) {
            notify(vm, this, "beginiteration")?;
        }
        Self::next(vm, this)
    }

    fn valid(vm: &mut Vm, this: &Object) -> Result<bool> {
        if ask(vm, &innermost(this)?, "valid")? {
            return Ok(true);
        }
        for level in (0..Self::get_depth(this)).rev() {
            if let Some(iterator) = Self::get_sub_iterator(this, Some(level as i64))?
                && ask(vm, &iterator, "valid")?
            {
                return Ok(true);
            }
        }
        if std::mem::take(&mut this.state_mut::<Walk>().has_begun) {
            notify(vm, this, "enditeration")?;
        }
        Ok(false)
    }

    pub(super) fn key(vm: &mut Vm, this: &Object) -> Result<Value> {
        consult(vm, &innermost(this)?, "key")
    }

    pub(super) fn current(vm: &mut Vm, this: &Object) -> Result<Value> {
        consult(vm, &innermost(this)?, "current")
    }

    fn next(vm: &mut Vm, this: &Object) -> Result<()> {
        loop {
            let (iterator, depth) = (innermost(this)?, Self::get_depth(this));
            let walk = this.state::<Walk>();
            let (stage, mode, may_descend) =
                (walk.levels[depth].1.get(), walk.mode, walk.max_depth.is_none_or(|max| max > depth));
            drop(walk);
            match stage {
                Stage::Advance => {
                    tolerate(this, tell(vm, &iterator, "next"))?;
                    set_stage(this, Stage::Inspect);
                }
                Stage::Inspect if !ask(vm, &iterator, "valid")? => {
                    if depth == 0 {
                        return Ok(());
                    }
                    tolerate(this, notify(vm, this, "endchildren"))?;
                    ascend(this);
                }
                Stage::Inspect => {
                    set_stage(this, Stage::Advance);
                    let is_overridden = overrides(vm.class_of(this), "callhaschildren");
                    let answer = if is_overridden {
                        ask(vm, this, "callHasChildren")
                    } else {
                        ask(vm, &iterator, "hasChildren")
                    };
                    match tolerate(this, answer)? {
                        Some(true) if may_descend => {
                            set_stage(this, if mode == SELF_FIRST { Stage::ShowParent } else { Stage::Descend })
                        }
                        Some(true) if mode == LEAVES_ONLY => {}
                        _ => return tolerate(this, notify(vm, this, "nextelement")).map(drop),
                    }
                }
                Stage::ShowParent => {
                    set_stage(this, if mode == SELF_FIRST { Stage::Descend } else { Stage::Advance });
                    return notify(vm, this, "nextelement");
                }
                Stage::Descend => descend(vm, this, &iterator, mode)?,
            }
        }
    }

    fn get_depth(this: &Object) -> usize {
        this.state::<Walk>().levels.len().saturating_sub(1)
    }

    #[php(returns = "?RecursiveIterator")]
    fn get_sub_iterator(this: &Object, #[default(null)] level: Option<i64>) -> Result<Option<Object>> {
        let innermost = innermost(this)?;
        let Some(level) = level else { return Ok(Some(innermost)) };
        Ok(usize::try_from(level).ok().and_then(|level| this.state::<Walk>().levels.get(level)?.0.get().into_object()))
    }

    #[php(returns = "RecursiveIterator")]
    fn get_inner_iterator(this: &Object) -> Result<Object> {
        innermost(this)
    }

    #[php(hook)]
    fn forward(this: &Object) -> Option<Object> {
        innermost(this).ok()
    }

    fn begin_iteration(_this: &Object) {}

    fn end_iteration(_this: &Object) {}

    fn call_has_children(vm: &mut Vm, this: &Object) -> Result<bool> {
        innermost(this).map_or(Ok(false), |iterator| ask(vm, &iterator, "hasChildren"))
    }

    #[php(returns = "?RecursiveIterator")]
    fn call_get_children(vm: &mut Vm, this: &Object) -> Result<Value> {
        consult(vm, &innermost(this)?, "getChildren")
    }

    fn begin_children(_this: &Object) {}

    fn end_children(_this: &Object) {}

    fn next_element(_this: &Object) {}

    fn set_max_depth(this: &Object, #[default(-1)] max_depth: i64) -> Result<()> {
        if max_depth < -1 {
            return Err(Error::argument(1, "must be greater than or equal to -1"));
        }
        this.state_mut::<Walk>().max_depth = usize::try_from(max_depth.min(i32::MAX.into())).ok();
        Ok(())
    }

    #[php(or_false)]
    fn get_max_depth(this: &Object) -> Option<usize> {
        this.state::<Walk>().max_depth
    }
}

php_exports! {
    classes: RecursiveIteratorIterator;
}
