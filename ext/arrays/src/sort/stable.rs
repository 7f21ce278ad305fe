//! A stable sort for comparisons that can fail, or contradict themselves.
//!
//! Runs are sorted by binary insertion and then merged. The only question ever asked is whether an
//! earlier item must go after a later one, and no answer can make it lose or repeat an item.

use hathi_vm::Result;
use smallvec::SmallVec;

const RUN: usize = 16;

pub(crate) type Indexes = SmallVec<[u32; RUN]>;

/// The indexes `0..len` in sorted order.
pub(crate) fn sorted_indexes(len: usize, mut goes_after: impl FnMut(usize, usize) -> Result<bool>) -> Result<Indexes> {
    let mut indexes: Indexes = (0..len as u32).collect();
    sort(&mut indexes, &mut Vec::new(), &mut goes_after)?;
    Ok(indexes)
}

fn sort(
    items: &mut [u32],
    scratch: &mut Vec<u32>,
    goes_after: &mut impl FnMut(usize, usize) -> Result<bool>,
) -> Result<()> {
    if items.len() <= RUN {
        return insertion_sort(items, goes_after);
    }
    let middle = items.len() / 2;
    sort(&mut items[..middle], scratch, goes_after)?;
    sort(&mut items[middle..], scratch, goes_after)?;
    if !goes_after(items[middle - 1] as usize, items[middle] as usize)? {
        return Ok(());
    }
    scratch.clear();
    scratch.extend_from_slice(&items[..middle]);
    let (scratch, mut left, mut right) = (&scratch[..middle], 0, middle);
    while left < middle && right < items.len() {
        let (earlier, later) = (scratch[left], items[right]);
        let takes_right = goes_after(earlier as usize, later as usize)?;
        items[left + right - middle] = std::hint::select_unpredictable(takes_right, later, earlier);
        (left, right) = (left + usize::from(!takes_right), right + usize::from(takes_right));
    }
    items[left + right - middle..right].copy_from_slice(&scratch[left..]);
    Ok(())
}

fn insertion_sort(items: &mut [u32], goes_after: &mut impl FnMut(usize, usize) -> Result<bool>) -> Result<()> {
    /// Up to here the place is sought one step at a time, from the end.
    const LINEAR: usize = 6;
    for next in 1..items.len() {
        let (mut low, mut high) = (0, next);
        while low < high {
            let probe = if high == next || next < LINEAR { high - 1 } else { (low + high) / 2 };
            if goes_after(items[probe] as usize, items[next] as usize)? {
                high = probe
            } else {
                low = probe + 1
            };
        }
        let mut carried = items[next];
        items[low..=next].iter_mut().for_each(|item| std::mem::swap(item, &mut carried));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::sorted_indexes;

    fn random(state: &mut u64) -> u64 {
        *state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        *state >> 33
    }

    #[test]
    fn agrees_with_the_standard_stable_sort() {
        for len in 0..200 {
            let mut state = len;
            let keys: Vec<u64> = (0..len).map(|_| random(&mut state) % 20).collect();
            let mut expected: Vec<u32> = (0..len as u32).collect();
            expected.sort_by_key(|&index| keys[index as usize]);
            assert_eq!(*sorted_indexes(keys.len(), |a, b| Ok(keys[a] > keys[b])).unwrap(), expected);
        }
    }

    #[test]
    fn random_answers_still_give_a_permutation() {
        for len in 0..200 {
            let mut state = len;
            let mut order = sorted_indexes(len as usize, |_, _| Ok(random(&mut state).is_multiple_of(2))).unwrap();
            order.sort_unstable();
            assert!(order.into_iter().eq(0..len as u32));
        }
    }
}
