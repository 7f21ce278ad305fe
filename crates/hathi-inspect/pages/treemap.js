/* global element, formatBytes, formatCount */
/* exported classColour, treemap */

/**
 * @typedef {{label: string, path: string, class: string, bytes: number, count: number, tiles: Tile[]}} Tile
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 */

const TILE_HEADING = 21;
const TILE_PADDING = 3;

/** @type {Map<string, number>} Classes get hues in the order in which they are first asked for. */
const hues = new Map([["string", 145], ["array", 235]]);

/** @param {string} name */
function classColour(name) {
  const hue = hues.get(name) ?? [70, 310, 20, 190, 105, 345, 275, 45][(hues.size - 2) % 8];
  hues.set(name, hue);
  return `oklch(0.84 0.085 ${hue})`;
}

/**
 * Cuts a box into nearly square parts, one for each size. The sizes come largest first.
 * @param {number[]} sizes
 * @param {Box} box
 * @returns {Box[]}
 */
function squarify(sizes, { x, y, width, height }) {
  const scale = (width * height) / sizes.reduce((sum, size) => sum + size, 0);
  const areas = sizes.map((size) => size * scale);
  const boxes = [];
  for (let first = 0; first < areas.length; ) {
    const side = Math.min(width, height);
    /** @type {(last: number, sum: number) => number} */
    const worstRatio = (last, sum) => Math.max((side ** 2 * areas[first]) / sum ** 2, sum ** 2 / (side ** 2 * areas[last]));
    let [end, sum] = [first + 1, areas[first]];
    while (end < areas.length && worstRatio(end, sum + areas[end]) <= worstRatio(end - 1, sum)) sum += areas[end++];
    const [thickness, isColumn] = [sum / side, width >= height];
    for (let offset = 0; first < end; offset += areas[first++] / thickness) {
      const length = areas[first] / thickness;
      boxes.push(isColumn ? { x, y: y + offset, width: thickness, height: length } : { x: x + offset, y, width: length, height: thickness });
    }
    [x, y, width, height] = isColumn ? [x + thickness, y, width - thickness, height] : [x, y + thickness, width, height - thickness];
  }
  return boxes;
}

/**
 * Passes through holders that have nearly nothing but one other holder in them, joining their labels.
 * @param {Tile} tile
 * @returns {Tile}
 */
function collapsed(tile) {
  const [largest] = tile.tiles;
  if (!largest?.tiles.length || largest.bytes < 0.99 * tile.bytes) return tile;
  return collapsed({ ...largest, label: (tile.class ? tile.label : "") + largest.label });
}

/**
 * @param {Tile[]} tiles
 * @param {Box} box
 * @param {(tile: Tile) => void} open
 * @returns {HTMLElement[]}
 */
function drawTiles(tiles, box, open) {
  const shown = tiles.filter((tile) => tile.bytes > 0);
  return squarify(shown.map((tile) => tile.bytes), box).flatMap(({ x, y, width, height }, index) => {
    if (!(width >= 2 && height >= 2)) return [];
    const tile = collapsed(shown[index]);
    const isHolder = tile.tiles.length > 0;
    const name = isHolder ? tile.label : `${formatCount(tile.count)} × ${tile.label}`;
    const drawn = element("div", isHolder ? "tile holder" : "tile cells");
    Object.assign(drawn.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
    drawn.title = `${isHolder ? tile.path : `${name} under ${tile.path}`}\n${formatBytes(tile.bytes)}`;
    if (width > 44 && height > TILE_HEADING) {
      drawn.append(element("div", "heading", element(isHolder ? "code" : "span", "", name), element("span", "size", formatBytes(tile.bytes))));
    }
    if (!isHolder) {
      drawn.style.background = classColour(tile.class);
      return [drawn];
    }
    drawn.onclick = (event) => {
      event.stopPropagation();
      open(tile);
    };
    const inside = { x: TILE_PADDING, y: TILE_HEADING, width: width - 2 * TILE_PADDING - 2, height: height - TILE_HEADING - TILE_PADDING - 2 };
    if (inside.width > 12 && inside.height > 12) drawn.append(...drawTiles(tile.tiles, inside, open));
    return [drawn];
  });
}

/**
 * A treemap that zooms into the holder that is clicked.
 * @param {Tile} root
 */
function treemap(root) {
  const [trail, area] = [element("nav", "trail"), element("div", "treemap")];
  let opened = [root];
  const draw = () => {
    const crumbs = opened.map((tile, depth) => {
      const crumb = element("button", "", depth === 0 ? "Whole heap" : element("code", "", tile.path));
      crumb.onclick = () => show(opened.slice(0, depth + 1));
      return crumb;
    });
    trail.replaceChildren(...crumbs, element("span", "faint", "Each byte lies under one holder. Click a holder to zoom in."));
    const box = { x: 0, y: 0, width: area.clientWidth, height: area.clientHeight };
    area.replaceChildren(...drawTiles(opened[opened.length - 1].tiles, box, (tile) => show([...opened, tile])));
  };
  /** @param {Tile[]} tiles */
  const show = (tiles) => {
    opened = tiles;
    draw();
  };
  new ResizeObserver(draw).observe(area);
  return element("div", "card map", trail, area);
}
