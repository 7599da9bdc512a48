// Times the way from a slider's move to the new picture, in Chromium, for both ways of running.
//
// "Drawn" ends when the page holds the new picture, and "painted" when the browser has also laid it
// out and painted the frame. Frames are not tied to a display's 60 Hz here, which would only add waiting.

import { WAYS, launch, settled } from "./harness.mjs";

const MOVES = 40;
const TARGET_MS = 16;
/** @type {[name: string, address: string, slider: string][]} */
const CASES = [
  ["x² + 5 sin x", "problem=sine", "rate"],
  ["the valley, two runs", "problem=valley", "rate"],
  ["the valley, two runs", "problem=valley", "momentum"],
  ["the valley, two runs", "problem=valley&rate=0.02", "kappa"],
  ["the quartic, two runs", "problem=quartic", "momentum"],
  ["least squares, 1,000 steps", "problem=ten-points", "rate"],
  ["SGD, two runs of 4,000 steps", "problem=ten-points&method=plain;momentum&batch=1&steps=4000", "rate"],
  ["logistic, 1,000 steps", "problem=hours-of-study", "rate"],
  ["200 rows, three batch sizes", "problem=generated&batch=200;10;1", "rate"],
];

/** Runs in the page: moves a slider down a notch at a time, and then back. */
async function sweep(/** @type {{ name: string, moves: number }} */ { name, moves }) {
  const slider = /** @type {HTMLInputElement} */ (document.getElementById(`${name}-slider`));
  const times = [];
  for (let move = 0; move < moves; move++) {
    slider.stepUp(move < moves / 2 ? -2 : 2);
    const [began, done] = [performance.now(), new Promise((end) => document.addEventListener("drawn", end, { once: true }))];
    slider.dispatchEvent(new Event("input"));
    await done;
    const drawn = performance.now() - began;
    // A message that is sent during a frame arrives after its painting.
    const { port1, port2 } = new MessageChannel();
    requestAnimationFrame(() => port2.postMessage(0));
    await new Promise((end) => (port1.onmessage = end));
    times.push([drawn, performance.now() - began]);
    await new Promise((end) => setTimeout(end, 20));
  }
  return times;
}

const median = (/** @type {number[]} */ values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const browser = await launch("--disable-frame-rate-limit", "--disable-gpu-vsync");
console.log(`Medians of ${MOVES} moves in ms, at 1280 × 720\n\n| Way | Problem | Slider | Drawn | Painted |\n|---|---|---|--:|--:|`);
for (const [way, start] of Object.entries(WAYS)) {
  const { url, stop } = await start();
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  for (const [problem, address, name] of CASES) {
    await page.goto("about:blank");
    await page.goto(`${url}#${address}`);
    await settled(page);
    const times = await page.evaluate(sweep, { name, moves: MOVES });
    const [drawn, painted] = [0, 1].map((i) => median(times.map((pair) => pair[i])));
    console.log(`| ${way} | ${problem} | ${name} | ${drawn.toFixed(1)} | ${painted.toFixed(1)} |`);
    if (painted >= TARGET_MS) process.exitCode = 1;
  }
  await page.close();
  stop();
}
await browser.close();
