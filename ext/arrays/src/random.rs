//! Random orders and choices, which follow `mt_srand`'s seed as PHP's do.

use hathi_ext_math::mt_range;
use hathi_vm::prelude::*;

use crate::sort::stable::Indexes;

#[inline(always)]
fn below(vm: &mut Vm, len: usize) -> usize {
    mt_range(vm, 0, len as i64 - 1) as usize
}

#[php_function(returns = "true")]
fn shuffle(vm: &mut Vm, #[ty("array")] array: &Ref) -> bool {
    array.with_array(|array| {
        let (values, mut order) = (crate::keys::array_values(array), (0..array.len() as u32).collect::<Indexes>());
        let (slots, order) = (values.packed().unwrap_or_default(), &mut order[..]);
        for last in (1..order.len()).rev() {
            order.swap(last, below(vm, last + 1));
        }
        let shuffled = Array::list(order.len(), |index| slots[order[index] as usize].peek().copy_element());
        drop(values);
        array.replace_keeping_cursors(shuffled, |before| before);
    });
    true
}

#[php_function(returns = "array|string|int")]
fn array_rand(vm: &mut Vm, array: &Array, #[default(1)] num: i64) -> Result<Value> {
    let len = array.len();
    if len == 0 {
        return Err(Error::argument(1, "must not be empty"));
    }
    if num == 1 {
        return Ok(random_key(vm, array).into());
    }
    let wanted = usize::try_from(num).ok().filter(|wanted| (1..=len).contains(wanted));
    let wanted = wanted
        .ok_or_else(|| Error::argument(2, "must be between 1 and the number of elements in argument #1 ($array)"))?;
    // Marking the smaller side keeps the retries few.
    let marks_chosen = wanted <= len / 2;
    let (mut marked, mut left) = (vec![false; len], if marks_chosen { wanted } else { len - wanted });
    while left > 0 {
        left -= usize::from(!std::mem::replace(&mut marked[below(vm, len)], true));
    }
    let chosen = array.keys().zip(marked).filter(|(_, is_marked)| *is_marked == marks_chosen);
    Ok(chosen.map(|(key, _)| Value::from(key)).collect::<Array>().into())
}

fn random_key(vm: &mut Vm, array: &Array) -> Option<Key> {
    if array.len() * 2 < array.end_position() {
        return array.keys().nth(below(vm, array.len()));
    }
    std::iter::repeat_with(|| below(vm, array.end_position()))
        .find_map(|position| array.key_at(position))
        .map(|key| key.to_key())
}

php_exports! {
    functions: shuffle, array_rand;
}
