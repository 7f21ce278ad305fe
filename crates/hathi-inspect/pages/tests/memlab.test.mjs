import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import memlab from "@memlab/heap-analysis";
import { directory, example, hathi } from "./hathi.mjs";

test("memlab reads a snapshot, and agrees on each class's sizes", async () => {
  hathi(example("leak"), "2000", "leak");
  const { bytes, classes } = JSON.parse(hathi("heap", "summary", "leak-2000.heapsnapshot", "--json"));
  const heap = await memlab.getFullHeapFromFile(join(directory, "leak-2000.heapsnapshot"));
  const sums = {};
  heap.nodes.forEach((node) => {
    const sum = (sums[node.name.replace(/^\((.*)\)$/, "$1")] ??= { count: 0, own_bytes: 0, retained_bytes: 0 });
    let above = node.dominatorNode;
    while (above && above.type !== "synthetic" && above.name !== node.name) above = above.dominatorNode;
    sum.count++;
    sum.own_bytes += node.self_size;
    sum.retained_bytes += above?.name === node.name ? 0 : node.retainedSize;
  });
  assert.equal(heap.nodes.get(0).retainedSize, bytes);
  assert.ok(classes.length >= 4);
  for (const { class: name, ...sizes } of classes) assert.deepEqual(sums[name], sizes, name);
});
