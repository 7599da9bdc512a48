// Drives the playground in Chromium, in both of its ways. The expected numbers are the lectures',
// computed with NumPy, or follow by hand from the update rules.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { DESCEND, SITE, WAYS, launch, settled } from "./harness.mjs";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

const setting = (page, name) => new URLSearchParams(new URL(page.url()).hash.slice(1)).get(name);

async function shows(page, selector, ...texts) {
  await settled(page);
  const shown = (await page.innerText(selector)).replace(/\s+/g, " ").replaceAll("−", "-");
  for (const text of texts) assert.ok(shown.includes(text), `${selector} shows "${shown}", without "${text}"`);
}

async function enter(page, name, value) {
  await page.fill(`#${name}`, value);
  await page.press(`#${name}`, "Enter");
  await page.locator(`#${name}`).blur();
}

/** The middle of a picture's label that reads so: the lowest on the page, or else the leftmost. */
async function tick(page, picture, text, axis) {
  const labels = await page.locator(`${picture} text`).filter({ hasText: new RegExp(`^\\s*${text}\\s*$`) }).all();
  const boxes = await Promise.all(labels.map((label) => label.boundingBox()));
  assert.ok(boxes.length, `${picture} has no label ${text}`);
  const [box] = boxes.toSorted((a, b) => (axis === "x" ? b.y - a.y : a.x - b.x));
  return axis === "x" ? box.x + box.width / 2 : box.y + box.height / 2;
}

function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), "playground-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

const shell = (command, cwd) => execFileSync("sh", ["-c", `descend() { "$0" "$@"; }; ${command}`, DESCEND], { cwd });

/** Opens a page for one test, which fails if the page throws. */
async function visit(t, url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, ...options });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  t.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  await page.goto(url);
  return page;
}

for (const [way, start] of Object.entries(WAYS)) {
  describe(way, () => {
    let playground;
    before(async () => (playground = await start()));
    after(() => playground.stop());
    const open = (t, address, options) => visit(t, `${playground.url}#${address}`, options);

    test("lecture 1: the start and the rate decide how the run goes", async (t) => {
      const page = await open(t, "problem=sine");
      await shows(page, "#verdict", "30 steps", "-1.110451");
      await enter(page, "start", "-5");
      await shows(page, "#verdict", "12 steps", "-1.110566", "-3.246394");
      await page.locator("#rate-slider").fill("-2");
      await shows(page, "#verdict", "100 steps", "-1.11799");
      await enter(page, "rate", "0.5");
      await shows(page, "#update", "= -0.7092");
    });

    test("lecture 2: momentum in the valley, step by step", async (t) => {
      const page = await open(t, "problem=valley&steps=50");
      await shows(page, "#verdict", "1.350156");
      await shows(page, "#stable", "0.05");
      await shows(page, "#update", "(-2, -4) - 0.049·(-80, -8) = (1.92, -3.608)");
      await page.getByRole("radio").nth(1).check();
      await shows(page, "#verdict", "1.084993e-8");
      await shows(page, "#stable", "0.07");
      await page.click("#forward");
      await page.click("#forward");
      await shows(page, "#update", "0.4·(-80, -8) + (76.8, -7.216) = (44.8, -10.42)");
      await shows(page, "#arrows", "momentum", "gradient");
      await page.getByRole("radio").first().check();
      await page.locator("#kappa-slider").fill("0");
      await shows(page, "#verdict", "0.0006632599");
    });

    test("lecture 2: μ decides which minimum of the quartic is reached", async (t) => {
      const page = await open(t, "problem=quartic&run=1");
      await shows(page, "#verdict", "2.042137");
      await shows(page, "#map-legend", "to 2.04", "to -1.59");
      for (const [mu, end] of [["0.65", "-1.586346"], ["0.9", "2.032983"]]) {
        await page.locator("#momentum-slider").fill(mu);
        await shows(page, "#verdict", end);
      }
    });

    test("the fits to data, on all rows and one row at a time", async (t) => {
      const page = await open(t, "problem=ten-points");
      await shows(page, "#verdict", "0.9176974", "0.4836865");
      assert.ok(await page.isVisible("#curves svg"));
      await page.locator("#batch-slider").fill("1");
      await enter(page, "steps", "4000");
      await shows(page, "#verdict", "0.8107879", "0.4845486");
      await page.getByLabel("Method").selectOption("momentum");
      await shows(page, "#verdict", "0.8770555", "0.5111251");
      await page.selectOption("#problem", "hours-of-study");
      await shows(page, "#verdict", "-3.958499", "1.464335", "8.032212");
    });

    test("a run that diverges is explained, and the advice mends it", async (t) => {
      const page = await open(t, "problem=valley&method=plain&rate=0.06&steps=1000");
      await shows(page, "#explanation", "Diverged", "too large");
      await page.click("#advice");
      await shows(page, "#verdict", "Converged");
    });

    test("the start follows the pointer, and a click on the map sets η and μ", async (t) => {
      const page = await open(t, "problem=valley&method=plain");
      await settled(page);
      await page.mouse.move(await tick(page, "#backdrop", "−2", "x"), await tick(page, "#backdrop", "−4", "y"));
      await page.mouse.down();
      await page.mouse.move(await tick(page, "#backdrop", "1", "x"), await tick(page, "#backdrop", "−3", "y"), { steps: 5 });
      await page.mouse.up();
      await settled(page);
      const [x, y] = setting(page, "start").split(",");
      assert.ok(Math.hypot(x - 1, +y + 3) < 0.06, `${x}, ${y}`);

      await page.mouse.click(await tick(page, "#tiles", "0.01", "x"), await tick(page, "#tiles", "0.[45]", "y"));
      await settled(page);
      assert.equal(setting(page, "method"), "momentum");
      assert.ok(Math.abs(setting(page, "rate") - 0.01) < 0.0015 && Math.abs(setting(page, "momentum") - 0.45) < 0.08);
    });

    test("playing advances, pauses and ends on the whole path", async (t) => {
      const page = await open(t, "problem=parabola&steps=5");
      await settled(page);
      await page.click("#play");
      await page.waitForFunction(() => /^step [1-9]/.test(document.getElementById("step-shown").value));
      await page.click("#play");
      await shows(page, "#play", "Play");
      assert.ok(setting(page, "step") >= 1);
      await page.click("#play");
      await page.getByText("all steps").waitFor();
    });

    test("the keyboard alone moves the start, the sliders and the map's marker", async (t) => {
      const page = await open(t, "problem=valley");
      await settled(page);
      for (const [id, name] of [["paths", "start"], ["rate-slider", "rate"], ["map", "momentum"]]) {
        const before = setting(page, name);
        for (let presses = 0; (await page.evaluate(() => document.activeElement.id)) !== id; presses++) {
          assert.ok(presses < 60, `Tab does not reach #${id}`);
          await page.keyboard.press("Tab");
        }
        await page.keyboard.press("ArrowUp");
        await settled(page);
        assert.notEqual(setting(page, name), before);
      }
    });

    test("a link, the downloads and the command all repeat the page's runs", async (t) => {
      const page = await open(t, "problem=valley");
      await settled(page);
      await page.click("#add");
      await page.uncheck("#rate-shared");
      await enter(page, "rate", "0.02");
      await shows(page, "#runs", "η = 0.02");
      const again = await visit(t, page.url());
      await settled(again);
      assert.equal(await again.innerText("body"), await page.innerText("body"));

      const folder = scratch(t);
      shell(`${await page.innerText("#command")} --trace descent.csv`, folder);
      const download = async (kind) => {
        const [file] = await Promise.all([page.waitForEvent("download"), page.click(`[data-file=${kind}]`)]);
        return readFileSync(await file.path());
      };
      assert.equal(String(await download("csv")), readFileSync(join(folder, "descent.csv"), "utf8"));
      assert.match(String(await download("svg")), /^<svg[^]*nesterov, η = 0.02/);
      assert.equal(String((await download("png")).subarray(1, 4)), "PNG");
    });

    test("a formula is drawn as it is typed, and a mistake is shown in place", async (t) => {
      const page = await open(t, "problem=parabola");
      await settled(page);
      await page.fill("#formula", "(a - 3)^2 + 2b");
      await page.waitForSelector("#formula[aria-invalid] ~ #error");
      assert.match(await page.innerText("#error"), /\^$/);
      await page.fill("#formula", "(a - 3)^2 + (b + 1)^2");
      await shows(page, "#verdict", "Converged", "(3, -1)");
      assert.ok(await page.isHidden("#error"));
    });

    test("markup in a link stays text, and too much work is refused", async (t) => {
      for (const [name, value, message] of [
        ["formula", "<img src=x onerror=alert(1)>", "<img src=x"],
        ["start", "<img src=x onerror=alert(1)>", "<img src"],
        ["steps", "1000000000", "from 0 to 20000"],
        ["formula", "x+".repeat(3000) + "x", "operations"],
      ]) {
        const page = await open(t, String(new URLSearchParams({ [name]: value })));
        await page.waitForSelector("#error");
        assert.ok((await page.innerText("#error")).includes(message));
        assert.equal(await page.locator("img").count(), 0);
        await page.selectOption("#problem", "sine");
        await shows(page, "#verdict", "30 steps");
      }
    });

    test("on a phone nothing is wider than the screen, and the path stays in view", async (t) => {
      const phone = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };
      const page = await open(t, "problem=ten-points&method=plain;momentum", phone);
      await settled(page);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
      await page.locator("#steps-slider").scrollIntoViewIfNeeded();
      const { x, y, width, height } = await page.locator("#paths").boundingBox();
      assert.ok(y >= 0 && height > 200);
      await page.touchscreen.tap(x + width / 2, y + height / 2);
      await settled(page);
      assert.notEqual(setting(page, "start"), "-8,-3.2");
    });
  });
}

test("descend explore opens with the formula that it is given", async (t) => {
  const { url, stop } = await WAYS.server("(t - 7)^2");
  t.after(stop);
  await shows(await visit(t, url), "#verdict", "Converged", "at 7");
});

test("a figure of the gallery links to its settings in the playground", async (t) => {
  const page = await visit(t, pathToFileURL(join(SITE, "index.html")).href);
  await page.click("#quartic-mu-90 .open");
  await shows(page, "#verdict", "2.032983");
  await page.click("#gallery");
  await page.waitForSelector("#quartic-mu-90");
});

test("every command of the gallery draws its figure", async (t) => {
  const page = await visit(t, pathToFileURL(join(SITE, "index.html")).href);
  const commands = await page.locator("figure pre").allInnerTexts();
  const folder = scratch(t);
  // Stills are quicker than animations, and the runs are the same.
  commands.forEach((command) => shell(command.replace(/\.gif$/, ".png"), folder));
  assert.ok(commands.length >= 23);
  assert.equal(readdirSync(folder).length, commands.length);
});
