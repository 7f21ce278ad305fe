import assert from "node:assert/strict";
import { after, test } from "node:test";
import puppeteer from "puppeteer-core";
import { directory, example, hathi, script } from "./hathi.mjs";

const MARKUP = "</script><img src=x><!--";
const browser = await puppeteer.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args: ["--no-sandbox"] });
after(() => browser.close());

/**
 * Opens a page for one test, which fails on any error or request of the page's.
 * @param {import("node:test").TestContext} context
 * @param {string} name
 */
async function open(context, name) {
  const [page, faults] = [await browser.newPage(), []];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.isNavigationRequest() || faults.push(request.url()));
  context.after(async () => assert.deepEqual([faults, await page.$$("img")], [[], []]));
  await page.setViewport({ width: 1280, height: 800 });
  await page.goto(`file://${directory}/${name}`);
  const texts = (selector) => page.$$eval(selector, (found) => found.map((one) => one.textContent));
  return { page, texts };
}

test("the report lists suspects, zooms, filters and sorts", async (context) => {
  hathi(example("leak"), "2000", "leak");
  hathi("heap", "report", "leak-1000.heapsnapshot", "leak-2000.heapsnapshot", "-o", "report.html");
  const { page, texts } = await open(context, "report.html");
  assert.deepEqual(await texts(".suspects .path"), ["Shop\\Events::$listeners['paid']"]);
  await (await page.waitForSelector(".tile.holder")).click();
  assert.deepEqual(await texts(".trail button"), ["Whole heap", "Shop\\Events::$listeners['paid']"]);
  await page.click(".headings button");
  assert.equal((await texts("summary .name"))[0], "string");
  await page.type("input", "order");
  assert.deepEqual(await texts("summary .name"), ["Shop\\Order"]);
  assert.match((await texts(".way .path"))[0], /\[0\]\{\$this\}$/);
});

test("the report shows markup in names as text", async (context) => {
  hathi(script("a.php", `<?php $o = new stdClass; $o->{'${MARKUP}'} = range(1, 99999); Hathi\\snapshot('<img src=x>', true);`));
  hathi("heap", "report", "<img src=x>", "-o", "markup.html");
  const { page, texts } = await open(context, "markup.html");
  await page.waitForSelector(".tile");
  assert.deepEqual(await texts("h1"), ["<img src=x>"]);
  assert.equal((await texts(".suspects .path"))[0], `$o->${MARKUP}`);
});

test("the explorer steps forwards and back through every example", async (context) => {
  for (const name of ["frames", "objects", "counts", "passing", "cycle", "fiber", "leak"]) {
    hathi("explain", "-o", `${name}.html`, example(name));
    const { page, texts } = await open(context, `${name}.html`);
    const first = await texts(".board");
    const steps = await page.$eval("input", (slider) => Number(slider.max));
    for (let step = 0; step < steps; step++) {
      await page.keyboard.press("ArrowRight");
      const counts = await page.evaluate(() => [".pointer:not(.freed *)", ".arrow:not(.gone)"].map((kind) => document.querySelectorAll(kind).length));
      assert.equal(counts[0], counts[1], `${name}, step ${step + 1}`);
    }
    assert.deepEqual(await texts(".output"), [hathi(example(name))]);
    await page.click('[title="First step"]');
    assert.deepEqual(await texts(".board"), first);
  }
});

test("the explorer shows markup as text, and says that a run is cut", async (context) => {
  const source = `<?php\n$a = ['${MARKUP}' => strrev(strrev('${MARKUP}'))];\necho '${MARKUP}';\nwhile (true);\n`;
  hathi("explain", "--steps", "9", "-o", "cut.html", script("<img src=x>.php", source));
  const { page, texts } = await open(context, "cut.html");
  await page.keyboard.press("End");
  assert.deepEqual(await texts(".output"), [MARKUP]);
  assert.deepEqual(await texts(".cell .heading code"), ["array(1)", `"${MARKUP}"`]);
  assert.deepEqual(await texts(".narration"), ["The recording is cut here, after 9 steps."]);
});
