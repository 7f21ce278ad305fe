/* global drawMemory, element, embeddedData, formatCount */

/** @typedef {{files: {name: string, source: string}[], steps: Step[], is_cut: boolean}} Recording */

const EVENT_NAMES = { copy: "Copy on write", reference: "Reference", free: "Freed", stack: "Stack", cycle: "Cycle collected" };

/**
 * @param {Recording} recording
 * @param {number} index
 */
function sourceLines({ files, steps }, index) {
  const [ran, next] = [steps[index - 1]?.next, steps[index].next];
  const [file] = ran ?? next ?? [0];
  /** @type {(place: [number, number] | null | undefined, line: number) => boolean} */
  const isAt = (place, line) => place?.[0] === file && place[1] === line;
  return (files[file]?.source.trimEnd().split(/\r\n|\r|\n/) ?? []).map((text, at) => {
    const line = element("div", "source-line", element("span", "gutter", String(at + 1)), element("code", /^\s*(\/\/|<\?php\s*$)/.test(text) ? "faint" : "", text));
    line.classList.toggle("ran", isAt(ran, at + 1));
    line.classList.toggle("next", isAt(next, at + 1));
    return line;
  });
}

/**
 * @param {Recording} recording
 * @param {number} index
 */
function narration({ steps, is_cut }, index) {
  const told = steps[index].events.map(({ kind, text }) => element("p", kind, element("b", "", EVENT_NAMES[kind]), text));
  const ran = steps[index - 1]?.next;
  if (index === steps.length - 1) {
    told.push(element("p", "faint", is_cut ? `The recording is cut here, after ${formatCount(index)} steps.` : "The program has ended."));
  }
  const idle = index === 0 ? "Nothing has run yet. Step with the buttons or the arrow keys." : ran ? `Line ${ran[1]} has run.` : "";
  return told.length ? told : [element("p", "faint", idle)];
}

/** @param {Recording} recording */
function showExplorer(recording) {
  const { files, steps } = recording;
  const last = steps.length - 1;
  let index = 0;
  /** @type {(label: string, name: string, target: () => number) => HTMLButtonElement} */
  const button = (label, name, target) => Object.assign(element("button", "", label), { title: name, ariaLabel: name, onclick: () => go(target()) });
  const backward = [button("«", "First step", () => 0), button("‹ Back", "Back", () => index - 1)];
  const forward = [button("Next ›", "Next", () => index + 1), button("»", "Last step", () => last)];
  const slider = Object.assign(element("input", ""), { type: "range", min: "0", max: String(last), ariaLabel: "Step" });
  const marks = steps.flatMap(({ events }, at) =>
    events.slice(0, 1).map(({ kind }) => {
      const mark = button("", `Step ${at}: ${EVENT_NAMES[kind]}`, () => at);
      mark.className = `mark ${kind}`;
      mark.style.left = `${(100 * at) / last}%`;
      return mark;
    }),
  );
  const [position, told, source] = [element("span", "position faint"), element("div", "narration"), element("div", "card source")];
  const [output, board] = [element("pre", "card output"), element("div", "board")];
  told.ariaLive = "polite";

  /** @param {number} wanted */
  function go(wanted) {
    index = Math.max(0, Math.min(last, wanted));
    slider.value = String(index);
    position.textContent = `Step ${index} of ${last}${recording.is_cut ? " (cut)" : ""}`;
    backward.forEach((control) => (control.disabled = index === 0));
    forward.forEach((control) => (control.disabled = index === last));
    told.replaceChildren(...narration(recording, index));
    source.replaceChildren(...sourceLines(recording, index));
    (source.querySelector(".ran") ?? source.querySelector(".next"))?.scrollIntoView({ block: "nearest" });
    output.replaceChildren(steps.slice(0, index).map((step) => step.output).join(""), element("mark", "", steps[index].output));
    output.scrollTop = output.scrollHeight;
    drawMemory(board, steps[index], steps[index - 1]);
    location.replace(`#${index}`);
  }

  const title = files[0]?.name ?? "The program did not start";
  const timeline = element("div", "timeline", slider, element("div", "marks", ...marks));
  const legend = element("span", "legend", element("span", "ran", "has just run"), element("span", "next", "runs next"));
  document.title = `${title}: ${document.title}`;
  document.body.append(
    element("header", "", element("h1", "", title), element("nav", "", ...backward, ...forward), timeline, position),
    element("aside", "", element("h2", "", "Source", legend), source, element("h2", "", "Output"), output),
    element("main", "", told, element("div", "scroller", board)),
  );
  slider.oninput = () => go(slider.valueAsNumber);
  addEventListener("keydown", (event) => {
    const target = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: last }[event.key];
    if (target === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    go(target);
  });
  const linked = () => Number.parseInt(location.hash.slice(1)) || 0;
  addEventListener("hashchange", () => linked() !== index && go(linked()));
  addEventListener("resize", () => go(index));
  go(linked());
}

showExplorer(/** @type {Recording} */ (embeddedData()));
