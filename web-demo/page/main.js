// Connects the page's controls to the demo, and opens the first example.
import { probeCapabilities } from "tensorlane";
import { browser } from "./capabilities.js";
import { changeSignature, chooseSubject, chooseSource, recompile, refresh } from "./demo.js";
import { EXAMPLES } from "./examples.js";
import { receive } from "./files.js";
import { showCapabilities } from "./views/backends.js";
import { byId, element, fill } from "./views/dom.js";

/**
 * @param {HTMLButtonElement} button
 * @param {HTMLInputElement} input
 * @param {(files: File[]) => void} use
 */
function pickWith(button, input, use) {
  button.onclick = () => input.click();
  input.onchange = () => {
    if (input.files[0]) use([...input.files]);
    // Otherwise the same file could not be chosen again.
    input.value = "";
  };
}

fill(
  byId("examples"),
  EXAMPLES.map((example, index) => {
    const button = element("button.choice", element("b", example.name), element("small", example.summary));
    button.onclick = () => chooseSubject(example.create(), index);
    return button;
  }),
);
for (const kind of ["model", "photo", "sound"]) {
  pickWith(byId(`pick-${kind}`), byId(`${kind}-file`), (files) => receive(files, kind));
}
for (const button of byId("sources").children) button.onclick = () => chooseSource(button.dataset.source);
byId("range").onchange = byId("pattern").onchange = byId("view").onchange = () => refresh();
byId("signature").onchange = changeSignature;
byId("backend").onchange = recompile;
byId("compare").onclick = () => refresh({ compare: true });

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  void receive([...event.dataTransfer.files]);
});

chooseSubject(EXAMPLES[0].create(), 0);
browser.capabilities = await probeCapabilities();
showCapabilities(browser.capabilities);
