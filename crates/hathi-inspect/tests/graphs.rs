//! Retained sizes against their definition, on random graphs; and files that are not snapshots.

use hathi_inspect::reports::{Diff, Report, Summary, Why};
use hathi_inspect::{Dominators, Snapshot, format};

/// Node `n` has `n` bytes, and edges to `graph[n]`.
fn file(graph: &[Vec<usize>]) -> String {
    let node = |(at, edges): (usize, &Vec<usize>)| {
        format!("{},{},{at},{at},{},0", if at == 0 { 9 } else { 3 }, at % 2, edges.len())
    };
    let nodes: Vec<_> = graph.iter().enumerate().map(node).collect();
    let edges: Vec<_> = graph.iter().flatten().map(|to| format!("2,0,{}", to * 6)).collect();
    let opening = format::opening(nodes.len(), edges.len());
    [&opening, &nodes.join(","), format::BEFORE_EDGES, &edges.join(","), format::BEFORE_STRINGS, r#""A","B"]}"#]
        .concat()
}

fn reachable_bytes(graph: &[Vec<usize>], without: Option<usize>) -> u64 {
    let (mut seen, mut waiting) = (std::collections::HashSet::new(), vec![0]);
    while let Some(node) = waiting.pop() {
        if Some(node) != without && seen.insert(node) {
            waiting.extend(&graph[node]);
        }
    }
    seen.iter().sum::<usize>() as u64
}

#[test]
fn a_node_retains_what_is_unreachable_without_it() {
    let mut seed = 7u64;
    let mut below = |bound: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % bound
    };
    let mut earlier = Snapshot::parse(file(&[vec![]]).as_bytes()).unwrap();
    for _ in 0..400 {
        let len = 2 + below(40);
        let mut graph: Vec<Vec<_>> = (0..len).map(|_| (0..below(3)).map(|_| below(len)).collect()).collect();
        (1..len).for_each(|node| graph[node.saturating_sub(1 + below(3))].extend((below(12) > 0).then_some(node)));
        let snapshot = Snapshot::parse(file(&graph).as_bytes()).unwrap();
        let (dominators, all) = (Dominators::of(&snapshot), reachable_bytes(&graph, None));
        for node in 0..len {
            assert_eq!(
                dominators.retained(node as u32),
                all - reachable_bytes(&graph, Some(node)),
                "{node} of {graph:?}"
            );
        }
        // No graph that passes the reader's checks may trip an analysis.
        Report::of("", Some(&earlier), &snapshot, &|_| {});
        earlier = snapshot;
    }
}

#[test]
fn a_long_list_is_counted_once_and_shown_briefly() {
    let len = 100_000;
    let graph: Vec<_> = (0..=len).map(|node| if node < len { vec![node + 1] } else { vec![] }).collect();
    let snapshot = Snapshot::parse(file(&graph).as_bytes()).unwrap();
    let first = &Summary::of(&snapshot, 5, &|_| {}).classes[0];
    assert_eq!((&*first.tally.class, first.retained_bytes), ("B", snapshot.bytes()));
    assert!(Why::of(&snapshot, "b", 5, &|_| {})[0].paths.len() <= 2);
    assert!(Diff::of(&snapshot, &snapshot, 5, &|_| {}).suspects.is_empty());
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let good = file(&[vec![1], vec![]]);
    let cause = |text: &str| Snapshot::parse(text.as_bytes()).err().map(|error| error.to_string()).unwrap_or_default();
    for end in 0..good.len() {
        assert!(cause(&good[..end]).contains("cut off"), "{end}");
    }
    assert!(cause("<?php").contains("not JSON"));
    assert!(cause("{}").contains("not a heap snapshot"));
    assert!(cause(&good.replace(",\"hathi\":1", "")).contains("another runtime"));
    assert!(cause(&good.replace("2,0,6", "2,0,60")).contains("leads to no node"));
    assert_eq!(cause(&format!("\u{feff}{}", good.replace('\n', "\r\n"))), "");
}
