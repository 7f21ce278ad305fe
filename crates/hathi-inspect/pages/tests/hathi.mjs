// Runs the debug build of the command, or $HATHI, in a directory that goes when the tests end.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const root = join(import.meta.dirname, "../../../..");
export const directory = mkdtempSync(join(tmpdir(), "hathi-pages-"));
process.on("exit", () => rmSync(directory, { recursive: true }));

/** @param {string[]} words */
export function hathi(...words) {
  return execFileSync(process.env.HATHI ?? join(root, "target/debug/hathi"), words, { cwd: directory, encoding: "utf8" });
}

/** @type {(name: string, source: string) => string} */
export function script(name, source) {
  writeFileSync(join(directory, name), source);
  return name;
}

/** @param {string} name */
export function example(name) {
  return join(root, "examples/memory", `${name}.php`);
}
