//! Estimating, from a few thousand cells, how much of the heap the roots reach.
//!
//! A trial that finds nothing costs more than building its cells did. This tells beforehand that it would find little.
//!
//! The cells nearest to the roots are *certain*, and have a weight of one. Every other cell takes, from each of its holders, that
//! holder's weight divided by its own count. So garbage weighs nothing, and a live cell comes ever nearer to one as longer
//! paths are added up. The paths are followed one level at a time, and of each level only a sample goes on, with weights that
//! make up for the rest.
//!
//! What lies far from the roots is missed, which only means that the trial runs. An estimate that is too high by chance puts it off
//! until the next.

use super::edges;
use crate::Array;
use crate::cell::Kind;
use crate::survey::Node;
use crate::table::{Table, new_table};

/// Shows cells that the program holds. Any may be left out.
pub type Roots<'a> = &'a dyn Fn(&mut dyn FnMut(Node));

const MOST_CERTAIN: usize = 1024;
/// The most elements of an array that are looked at.
const MOST_ELEMENTS: usize = 64;
/// The most links of any other cell that are followed.
const MOST_LINKS: usize = 256;
/// About how many cells of a level go on.
const SAMPLE: usize = 64;
const MOST_LEVELS: usize = 40;
/// Its multiples spread evenly between zero and one, and fall in with no pattern in the data.
const STRIDE: f64 = 0.618_033_988_749_895;

/// Whether the roots seem to reach this many bytes.
pub(super) fn reaches(roots: Roots, bytes: usize) -> bool {
    let (certain, mut level) = find_certain(roots);
    let mut missing = bytes as f64 - certain.keys().map(|node| node.size() as f64).sum::<f64>();
    for _ in 0..MOST_LEVELS {
        if missing <= 0.0 {
            break;
        }
        let mut next = Vec::new();
        for (holder, weight) in sample(level) {
            for_some_held(holder, |held, share| {
                if !certain.contains_key(&held) {
                    let weight = weight * share / f64::from(held.holders().max(1));
                    missing -= weight * held.size() as f64;
                    next.extend(held.is_container().then_some((held, weight)));
                }
            });
        }
        level = next;
    }
    missing <= 0.0
}

/// The certain cells, and the first level: those of them that may hold others.
fn find_certain(roots: Roots) -> (Table<Node, ()>, Vec<(Node, f64)>) {
    let (mut certain, mut waiting, mut level) = (new_table(), std::collections::VecDeque::new(), Vec::new());
    roots(&mut |root| waiting.extend(certain.insert(root, ()).is_none().then_some(root)));
    while let Some(node) = waiting.pop_front() {
        if certain.len() < MOST_CERTAIN && long_array(&node).is_none() {
            for_some_held(node, |held, _| waiting.extend(certain.insert(held, ()).is_none().then_some(held)));
        } else if node.is_container() {
            level.push((node, 1.0));
        }
    }
    (certain, level)
}

/// Thins a level out. The more bytes a cell stands for, the likelier it is to stay.
fn sample(level: Vec<(Node, f64)>) -> impl Iterator<Item = (Node, f64)> {
    let bytes = |(node, weight): (Node, f64)| weight * node.size() as f64;
    let step = level.iter().copied().map(bytes).sum::<f64>() / SAMPLE as f64;
    let mut due = step * STRIDE;
    level.into_iter().filter_map(move |(node, weight)| {
        let chance = (bytes((node, weight)) / step).min(1.0);
        due -= chance * step;
        (due <= 0.0).then(|| {
            due += step;
            (node, weight / chance)
        })
    })
}

fn long_array(node: &Node) -> Option<&Array> {
    // SAFETY: the kind is tested first.
    (node.0.kind == Kind::Array).then(|| unsafe { Array::lend(&node.0) }).filter(|array| array.len() > MOST_ELEMENTS)
}

/// Shows what a cell holds, or a sample of that, each with the number of links that it stands for.
fn for_some_held(holder: Node, mut visit: impl FnMut(Node, f64)) {
    let Some(array) = long_array(&holder) else {
        // A weak map's entries may be garbage, and native state can be of any length.
        if !edges::is_weakly_known(holder.0) {
            let mut room = 0..MOST_LINKS;
            holder.for_each_link(|_, target| {
                target.node().zip(room.next()).into_iter().for_each(|(held, _)| visit(held, 1.0))
            });
        }
        return;
    };
    let share = array.end_position() as f64 / MOST_ELEMENTS as f64;
    for index in 0..MOST_ELEMENTS {
        let position = ((index as f64 + (index as f64 * STRIDE).fract()) * share) as usize;
        if let Some((key, value)) = array.key_at(position).and_then(|_| array.entry_from(position)) {
            [Node::of(&key.into()), Node::of(&value)].into_iter().flatten().for_each(|held| visit(held, share));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Layout, Object, Template, Value, memory};

    /// A list of objects, each of which holds a string and two earlier ones. All are in one cycle.
    fn graph(len: usize, seed: usize) -> Array {
        let layout = Layout { typed: vec![false; 3], ..Layout::default() };
        let template = Template::new(layout.register(), [Value::NULL; 3]);
        let objects: Vec<Object> = (0..len).map(|_| Object::new(&template)).collect();
        for (index, object) in objects.iter().enumerate() {
            object.set(0, format!("object {index}"));
            object.set(1, objects[index.checked_sub(1).unwrap_or(len - 1)].clone());
            object.set(2, objects[index * seed % (index + 1)].clone());
        }
        objects.into_iter().map(Value::from).collect()
    }

    #[test]
    fn the_estimate_follows_the_live_share_of_the_heap() {
        for (seed, len) in [(7, 3_000), (101, 20_000), (7919, 50_000)] {
            let before = memory::usage();
            let live = graph(len, seed);
            let bytes = memory::usage() - before;
            drop(graph(len, seed));
            let roots = |visit: &mut dyn FnMut(Node)| visit(Node(live.cell()));
            assert!(reaches(&roots, bytes / 4 * 3) && !reaches(&roots, bytes / 4 * 5), "{seed}");
        }
    }
}
