// Starts Chromium, and the playground in each of its two ways.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const root = resolve(import.meta.dirname, "../../..");
export const DESCEND = resolve(process.env.DESCEND ?? join(root, "target/release/descend"));
export const SITE = resolve(process.env.SITE ?? join(root, "site"));

export function launch(/** @type {string[]} */ ...flags) {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error("no chromium is on the PATH, and CHROMIUM names none");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", ...flags] });
}

/** Each way starts the playground, and gives its address and the means to stop it. */
export const WAYS = {
  async server(/** @type {string[]} */ ...formula) {
    const child = spawn(DESCEND, ["explore", "--no-open", ...formula], { stdio: ["ignore", "pipe", "ignore"] });
    const ended = once(child, "exit").then(() => Promise.reject(new Error("descend explore ended")));
    const [url] = await Promise.race([once(createInterface(child.stdout), "line"), ended]);
    return { url: String(url), stop: () => void child.kill() };
  },
  async webassembly() {
    return { url: pathToFileURL(join(SITE, "playground/index.html")).href, stop() {} };
  },
};

/** Waits until the diagnosis and the map have caught up with the picture. */
export async function settled(/** @type {import("playwright-core").Page} */ page) {
  await page.waitForSelector("body:not([aria-busy]) #tiles svg");
}
