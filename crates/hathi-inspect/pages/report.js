/* global classColour, element, embeddedData, formatBytes, formatCount, treemap */

/**
 * @typedef {{class: string, count: number, own_bytes: number}} Tally
 * @typedef {{path: string, class: string, bytes: number, contents: Tally[]}} Holder
 * @typedef {{path: string, count: number, own_bytes: number}} Way
 * @typedef {Tally & {retained_bytes: number}} ClassRow
 * @typedef {object} HeapReport
 * @property {string} title
 * @property {{bytes: number, cells: number, holders: Holder[], classes: ClassRow[], other_classes: number}} summary
 * @property {Way[][]} paths
 * @property {{bytes_before: number, cells_before: number, suspects: Holder[], classes: Tally[]} | null} diff
 * @property {Tile} treemap
 */

/** @param {string} number */
function signed(number) {
  return /^[-0]/.test(number) ? number : `+${number}`;
}

/** @param {number} share */
function bar(share) {
  const filled = element("div", "");
  filled.style.width = `${100 * share}%`;
  return element("div", "bar", filled);
}

/** @param {string} name */
function swatch(name) {
  const made = element("i", "swatch");
  made.style.background = classColour(name);
  return made;
}

/** @param {HeapReport} report */
function suspectList({ summary, diff }) {
  const [holders, sign] = diff ? [diff.suspects, signed] : [summary.holders, String];
  const rows = holders.map((holder, index) => {
    const contents = holder.contents.map((tally) => element("span", "", swatch(tally.class), `${sign(formatCount(tally.count))} ${tally.class}`));
    return element(
      "li",
      "",
      element("span", "rank", String(index + 1)),
      element("div", "", element("code", "path", holder.path), element("div", "contents faint", ...contents)),
      element("div", "amount", sign(formatBytes(holder.bytes)), bar(holder.bytes / holders[0].bytes)),
    );
  });
  return element("ol", "card suspects", ...(rows.length ? rows : [element("p", "faint", "No holder has grown.")]));
}

/** @param {HeapReport} report */
function classTable({ summary, paths, diff }) {
  const growth = new Map(diff?.classes.map((tally) => [tally.class, tally.own_bytes]));
  const rows = summary.classes.map((row, index) => ({ ...row, growth: growth.get(row.class) ?? 0, ways: paths[index] }));
  /** @type {[string, "count" | "own_bytes" | "growth" | "retained_bytes", (value: number) => string][]} */
  const columns = [["Count", "count", formatCount], ["Own", "own_bytes", formatBytes], ["Retained", "retained_bytes", formatBytes]];
  if (diff) columns.splice(2, 0, ["Growth", "growth", (bytes) => signed(formatBytes(bytes))]);
  let sortedBy = columns[columns.length - 1][1];

  /** @type {(row: (typeof rows)[number], index: number) => HTMLElement} */
  const drawRow = (row, index) => {
    const cells = columns.map(([, key, format]) => element("span", "number", format(row[key])));
    const ways = row.ways.map((way) => element("div", "way", element("span", "number faint", `${formatCount(way.count)} held like`), element("code", "path", way.path)));
    const name = element("span", "name", swatch(row.class), row.class);
    const made = element("details", "", element("summary", "line", name, ...cells, bar(row.retained_bytes / summary.bytes)), ...ways);
    made.open = index === 0;
    return made;
  };
  const [filter, body] = [element("input", ""), element("div", "")];
  const headings = columns.map(([title, key]) => {
    const heading = element("button", "number", title);
    heading.onclick = () => {
      sortedBy = key;
      draw();
    };
    return heading;
  });
  const draw = () => {
    headings.forEach((heading, index) => heading.classList.toggle("sorted", columns[index][1] === sortedBy));
    const wanted = rows.filter((row) => row.class.toLowerCase().includes(filter.value.toLowerCase()));
    body.replaceChildren(...wanted.sort((a, b) => b[sortedBy] - a[sortedBy]).map(drawRow));
  };
  Object.assign(filter, { type: "search", placeholder: "Filter classes and types", oninput: draw });
  draw();
  const rest = summary.other_classes ? [element("p", "line faint", `${formatCount(summary.other_classes)} smaller classes are left out.`)] : [];
  return element("div", "card classes", element("div", "line headings", element("span", "name", filter), ...headings, element("span", "spacer")), body, ...rest);
}

/** @param {HeapReport} report */
function showReport(report) {
  const { summary, diff } = report;
  /** @type {(value: string, label: string) => HTMLElement} */
  const figure = (value, label) => element("div", "figure", element("b", "", value), element("span", "faint", label));
  const figures = [figure(formatBytes(summary.bytes), "in use"), figure(formatCount(summary.cells), "cells")];
  if (diff) figures.push(figure(signed(formatBytes(summary.bytes - diff.bytes_before)), "since the earlier snapshot"));
  document.title = `${report.title}: ${document.title}`;
  document.body.append(
    element("header", "", element("div", "", element("h2", "", "Hathi heap report"), element("h1", "", report.title)), ...figures),
    element("section", "", element("h2", "", diff ? "Suspects: the holders that grew" : "Suspects: the largest holders"), suspectList(report)),
    element("section", "", element("h2", "", "Where the bytes are"), treemap(report.treemap)),
    element("section", "", element("h2", "", "Classes, and the paths that hold them"), classTable(report)),
  );
}

showReport(/** @type {HeapReport} */ (embeddedData()));
