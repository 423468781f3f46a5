// The demo's faces, hands and poses, in photos and from a camera that plays a photo.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { launchChromium } from "../support/browser.js";
import { afterward, bars, button, labels, pickModel, serveDemo, settled, withPage } from "../support/demo.js";
import { findPhotos } from "../support/photos.js";
import { NEGATE } from "../support/tflite.js";

let server, browser, photos, folder;
beforeAll(async () => {
  [server, photos] = await Promise.all([serveDemo(), findPhotos()]);
  folder = mkdtempSync(join(tmpdir(), "tensorlane-camera-"));
  const film = join(folder, "body.mjpeg");
  writeFileSync(film, Buffer.concat(Array(3).fill(readFileSync(photos.body))));
  browser = await launchChromium([
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
    `--use-file-for-fake-video-capture=${film}`,
  ]);
}, 300_000);
afterAll(async () => {
  await Promise.all([browser?.close(), server?.close()]);
  if (folder) rmSync(folder, { recursive: true });
});

/** Keeps the camera's streams, and the tags that were last drawn on the picture. */
function watch() {
  const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  window.streams = [];
  navigator.mediaDevices.getUserMedia = async (wanted) => window.streams[window.streams.push(await open(wanted)) - 1];
  const context = document.querySelector("#stage").getContext("2d");
  let rectangle;
  const notes = {
    drawImage: () => (window.tags = []),
    fillRect: (x, y, width, height) => (rectangle = { x, y, width, height }),
    fillText: (text) => window.tags.push({ text, ...rectangle }),
  };
  for (const [name, note] of Object.entries(notes)) {
    const draw = context[name].bind(context);
    context[name] = (...values) => (note(...values), draw(...values));
  }
}

const visit = (use) => () =>
  withPage(browser, server.url, async (page) => {
    await settled(page);
    await page.evaluate(watch);
    await use(page);
  });

const tags = (page) => page.evaluate(() => window.tags);
const cameras = (page) => page.evaluate(() => window.streams.map((stream) => stream.getTracks()[0].readyState));
const pressed = (page) => page.locator('#sources [aria-pressed="true"]').allInnerTexts();
const choose = (page, name) => afterward(page, () => button(page, name).click());
const pickPhoto = (page, name) => afterward(page, () => page.setInputFiles("#photo-file", photos[name]));

function overlapping(all) {
  const meet = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  return all.filter((tag, place) => all.slice(0, place).some((other) => meet(tag, other)));
}

test(
  "every face of a waist-up or a group photo is found, and has a tag that covers no other",
  visit(async (page) => {
    await choose(page, "Face detection");
    for (const [photo, faces] of Object.entries({
      portrait: 1,
      waistUp: 1,
      threeSeated: 3,
      fourStanding: 4,
      fiveOnStairs: 5,
    })) {
      await pickPhoto(page, photo);
      const drawn = await tags(page);
      expect([photo, (await bars(page)).length, drawn.length, overlapping(drawn)]).toEqual([photo, faces, faces, []]);
    }
  }),
);

test(
  "the tags of a crowd are numbers, which stay in the picture and apart",
  visit(async (page) => {
    await page.evaluate(async () => {
      const { drawStage } = await import("/views/stage/index.js");
      const boxes = Array.from({ length: 24 }, (_, index) => ({
        box: { x: (index % 12) * 80, y: Math.floor(index / 12) * 90, width: 80, height: 80 },
        label: "A rather long label",
        score: 0.9,
      }));
      const still = new OffscreenCanvas(960, 200);
      still.getContext("2d");
      drawStage(document.querySelector("#stage"), { still }, { kind: "boxes", boxes });
    });
    const drawn = await tags(page);
    expect(drawn.map(({ text }) => Number(text))).toEqual(Array.from({ length: 24 }, (_, index) => index + 1));
    expect(overlapping(drawn)).toEqual([]);
    expect(drawn.filter(({ x, y, width, height }) => x < 0 || y < 0 || x + width > 960 || y + height > 200)).toEqual(
      [],
    );
  }),
);

test(
  "the landmarks of faces, hands and bodies are found in photos",
  visit(async (page) => {
    await choose(page, "Face landmarks");
    expect(await labels(page)).toEqual(["Face"]);
    expect(await button(page, "Generated").isDisabled()).toBe(true);
    await pickPhoto(page, "threeSeated");
    expect(await labels(page)).toEqual(["Face", "Face", "Face"]);
    await pickPhoto(page, "body");
    await choose(page, "Pose landmarks");
    expect(await labels(page)).toEqual(["Person"]);
    await choose(page, "Hand landmarks");
    // The person faces us, so their right hand is on our left.
    const leftToRight = (await tags(page)).sort((a, b) => a.x - b.x);
    expect(leftToRight.map(({ text }) => text.replace(/^\d\. /, ""))).toEqual(["Right hand", "Left hand"]);
    await button(page, "Compare backends").click();
    await page
      .locator("#speeds li", { hasText: /WebAssembly.* ms/ })
      .first()
      .waitFor();
    await pickPhoto(page, "cup");
    expect(await page.innerText("#answer")).toMatch(/^No hand was found/);
    expect(await cameras(page)).toEqual([]);
  }),
);

test(
  "every example follows one webcam, as in a mirror, and it is turned off afterwards",
  visit(async (page) => {
    await choose(page, "Webcam");
    for (const [example, found] of [
      ["Face detection", ["Face"]],
      ["Segmentation", ["Person"]],
      ["Face landmarks", ["Face"]],
      ["Pose landmarks", ["Person"]],
      ["Hand landmarks", ["Left hand", "Right hand"]],
    ]) {
      await button(page, example).click();
      await page.getByText("Live from the webcam.").waitFor();
      // Each frame's answer replaces the last one's.
      const shown = await page.evaluateHandle(() => document.querySelector("#answer").firstChild);
      await page.waitForFunction((node) => !node.isConnected, shown);
      expect([example, (await labels(page)).sort()]).toEqual([example, found]);
    }
    expect((await tags(page)).sort((a, b) => a.x - b.x)[0].text).toMatch(/Left hand/);
    expect(await cameras(page)).toEqual(["live"]);
    await choose(page, "Photo");
    expect(await cameras(page)).toEqual(["ended"]);
  }),
);

test.each([
  [
    "a file that is no model",
    "Photo",
    (page) => pickModel(page, { name: "notes.txt", bytes: Buffer.from("Buy some milk") }),
  ],
  ["a damaged bundle", "Photo", (page) => pickModel(page, { name: "cut.task", bytes: Buffer.from("PK\x03\x04") })],
  ["a model that takes no image", "Generated", (page) => pickModel(page, { name: "negate.tflite", bytes: NEGATE })],
  [
    "a backend that is missing",
    "Photo",
    async (page) => {
      await page.selectOption("#backend", "webnn");
      await page.locator("#error button").waitFor();
    },
  ],
])("%s turns the camera off, and only its button turns it on again", (_, source, interrupt) =>
  visit(async (page) => {
    await choose(page, "Webcam");
    await interrupt(page);
    await button(page, "Webcam").and(page.locator(":disabled")).waitFor();
    expect([await cameras(page), await pressed(page)]).toEqual([["ended"], [source]]);
    await page.selectOption("#backend", "auto");
    await choose(page, "Segmentation");
    expect([await cameras(page), await pressed(page)]).toEqual([["ended"], ["Photo"]]);
    expect(await page.innerText("#status")).toBe("The answer for the photo.");
    await choose(page, "Webcam");
    expect(await cameras(page)).toEqual(["ended", "live"]);
  })(),
);
