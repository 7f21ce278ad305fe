/* global element, formatCount */
/* exported drawMemory */

/**
 * @typedef {{name: string, text?: string, cell?: number}} Slot
 * @typedef {{name: string, line: number | null, slots: Slot[]}} Frame
 * @typedef {object} CallStack
 * @property {string} name
 * @property {number | null} owner
 * @property {boolean} is_running
 * @property {number} used
 * @property {number} capacity
 * @property {Frame[]} frames
 * @property {number} omitted_frames
 * @typedef {object} Cell
 * @property {number} id
 * @property {string} kind
 * @property {string} title
 * @property {number | null} count
 * @property {number} bytes
 * @property {number} depth
 * @property {boolean} is_garbage
 * @property {Slot[]} slots
 * @property {number} omitted_slots
 * @typedef {{kind: "copy" | "reference" | "free" | "stack" | "cycle", text: string, cells: number[]}} StepEvent
 * @typedef {object} Step
 * @property {[number, number] | null} next
 * @property {CallStack[]} stacks
 * @property {Slot[]} statics
 * @property {Cell[]} cells
 * @property {boolean} has_more_cells
 * @property {string} output
 * @property {StepEvent[]} events
 */

const HEAP_COLUMNS = 4;

/**
 * @param {Slot[]} slots
 * @param {Slot[] | undefined} before The same holder's slots one step earlier.
 */
function drawSlots(slots, before) {
  return slots.map((slot) => {
    const earlier = before?.find((other) => other.name === slot.name);
    const hasChanged = before && (earlier?.text !== slot.text || earlier?.cell !== slot.cell);
    const content = slot.cell ? element("i", "pointer") : element("code", slot.text === undefined ? "faint" : "", slot.text ?? "unset");
    if (slot.cell) content.dataset.to = String(slot.cell);
    return element("div", hasChanged ? "slot changed" : "slot", element("code", "name", slot.name), content);
  });
}

/**
 * @param {CallStack} stack
 * @param {Step} step
 * @param {Step | undefined} previous
 */
function drawStack(stack, step, previous) {
  const before = previous?.stacks.find((other) => other.owner === stack.owner);
  const frames = stack.frames.map((frame, depth) => {
    const earlier = depth === 0 || before?.omitted_frames === stack.omitted_frames ? before?.frames[depth] : undefined;
    const heading = element("div", "heading", element("code", "", frame.name), element("span", "faint", frame.line ? `line ${frame.line}` : ""));
    const isCurrent = stack.is_running && depth === stack.frames.length - 1;
    return element("div", isCurrent ? "frame current" : "frame", heading, ...drawSlots(frame.slots, earlier?.name === frame.name ? earlier.slots : undefined));
  });
  if (stack.omitted_frames) frames.splice(1, 0, element("div", "omitted faint", `${formatCount(stack.omitted_frames)} more frames`));
  const filled = element("div", "");
  filled.style.width = `${(100 * stack.used) / Math.max(1, stack.capacity)}%`;
  const size = element("span", "faint", `${formatCount(stack.used)} of ${formatCount(stack.capacity)} B`);
  const hasResized = before !== undefined && before.capacity !== stack.capacity && step.events.some((event) => event.kind === "stack");
  const heading = element("div", "title", element("b", "", stack.name), size);
  return element("div", hasResized ? "card call-stack marked stack" : "card call-stack", heading, element("div", "gauge", filled), ...frames);
}

/**
 * @param {Cell} cell
 * @param {Step} step
 * @param {Step | undefined} previous
 */
function drawCell(cell, step, previous) {
  const [before, isFreed] = [previous?.cells.find((other) => other.id === cell.id), !step.cells.includes(cell)];
  const event = step.events.find(({ kind, cells }) => kind !== "stack" && (isFreed ? cells.includes(cell.id) : cells[0] === cell.id));
  const counted = before && before.count !== cell.count ? `${before.count} → ${cell.count}` : String(cell.count);
  const count = element("span", before && before.count !== cell.count ? "count changed" : "count", isFreed ? "freed" : cell.count === null ? "literal" : counted);
  count.title = cell.count === null ? "Part of the program: never counted, never freed" : `How many hold this cell of ${cell.bytes} bytes`;
  const drawn = element("div", `card cell is-${cell.kind}`, element("div", "heading", element("code", "", cell.title), count), ...drawSlots(cell.slots, before?.slots));
  if (cell.omitted_slots) drawn.append(element("div", "omitted faint", `${formatCount(cell.omitted_slots)} more`));
  if (cell.is_garbage && !isFreed) drawn.append(element("div", "omitted unreachable", "unreachable"));
  if (event) drawn.classList.add("marked", event.kind);
  drawn.classList.toggle("freed", isFreed);
  drawn.dataset.cell = String(cell.id);
  return drawn;
}

/**
 * The line from a slot to a cell. One that does not lead to the right goes round the side, or back over the top.
 * @param {Element} pointer
 * @param {Element} target
 * @param {DOMRect} origin
 */
function arrowPath(pointer, target, origin) {
  const [from, own, to] = [pointer, pointer.closest(".card") ?? pointer, target].map((part) => {
    const { x, y, width, height } = part.getBoundingClientRect();
    return new DOMRect(x - origin.x, y - origin.y, width, height);
  });
  const [x, y, level] = [from.x + from.width / 2, from.y + from.height / 2, to.top + 14];
  if (to.left > own.right) {
    const bend = Math.min(70, (to.left - x) * 0.6);
    return `M${x} ${y} C${x + bend} ${y} ${to.left - bend} ${level} ${to.left - 1} ${level}`;
  }
  if (to.left === own.left) return `M${x} ${y} C${own.right + 34} ${y} ${to.right + 34} ${level} ${to.right + 1} ${level}`;
  const [lane, over, down] = [own.right + 14, Math.min(own.top, to.top) - 16, to.right - 28];
  return `M${x} ${y} H${lane - 6} q6 0 6 -6 V${over + 6} q0 -6 -6 -6 H${down + 6} q-6 0 -6 6 V${to.top - 1}`;
}

/** @param {HTMLElement} board */
function drawArrows(board) {
  /** @type {(tag: string, attributes: Record<string, string>, ...children: Element[]) => Element} */
  const shape = (tag, attributes, ...children) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
    made.append(...children);
    return made;
  };
  const origin = board.getBoundingClientRect();
  const arrows = [...board.querySelectorAll("i")].flatMap((pointer) => {
    const target = board.querySelector(`[data-cell="${pointer.dataset.to}"]`);
    if (!target) return [];
    const state = pointer.closest(".freed") ? "gone" : pointer.closest(".changed") ? "new" : "";
    return [shape("path", { class: `arrow ${state}`, d: arrowPath(pointer, target, origin) })];
  });
  const tip = { id: "tip", viewBox: "0 0 10 10", refX: "9", refY: "5", markerWidth: "6", markerHeight: "6", orient: "auto" };
  board.append(shape("svg", {}, shape("marker", tip, shape("path", { d: "M0 0 10 5 0 10z", fill: "context-stroke" })), ...arrows));
}

/**
 * Moves each cell down towards the first slot that points to it, so that arrows run level.
 * @param {HTMLElement} board
 */
function alignCells(board) {
  for (const cell of /** @type {NodeListOf<HTMLElement>} */ (board.querySelectorAll(".cell"))) {
    const { left, top } = cell.getBoundingClientRect();
    const sources = [...board.querySelectorAll(`[data-to="${cell.dataset.cell}"]`)].map((pointer) => pointer.getBoundingClientRect());
    const source = sources.find(({ right }) => right < left);
    if (source) cell.style.marginTop = `${Math.max(0, source.top - 10 - top)}px`;
  }
}

/**
 * Fills `board` with the stacks and the heap. What has just been freed stays for this one step, faded.
 * @param {HTMLElement} board
 * @param {Step} step
 * @param {Step | undefined} previous
 */
function drawMemory(board, step, previous) {
  const stacks = step.stacks.map((stack) => drawStack(stack, step, previous));
  if (step.statics.length) {
    stacks.push(element("div", "card call-stack", element("div", "title", element("b", "", "static")), ...drawSlots(step.statics, previous?.statics)));
  }
  const freed = new Set(step.events.flatMap(({ kind, cells }) => (kind === "free" || kind === "cycle" ? cells : [])));
  const cells = [...step.cells];
  previous?.cells.forEach((cell, index) => freed.has(cell.id) && cells.splice(index, 0, cell));
  const columns = Array.from({ length: HEAP_COLUMNS }, (_, column) => cells.filter(({ depth }) => Math.min(depth, HEAP_COLUMNS - 1) === column));
  const heap = columns.filter((column) => column.length).map((column) => element("div", "column", ...column.map((cell) => drawCell(cell, step, previous))));
  board.replaceChildren(
    element("section", "stacks", element("h2", "", "Stack"), element("div", "column", ...stacks)),
    element("section", "", element("h2", "", step.has_more_cells ? `Heap: the ${step.cells.length} nearest cells` : "Heap"), element("div", "heap", ...heap)),
  );
  alignCells(board);
  drawArrows(board);
}
