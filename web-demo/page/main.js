// Connects the page's controls to the demo, and opens the first example.
import { probeCapabilities } from "tensorlane";
import { changeSignature, chooseModel, choosePhoto, chooseSource, recompile, refresh } from "./demo.js";
import { EXAMPLES } from "./examples/index.js";
import { showCapabilities } from "./views/backends.js";
import { byId, element, fill } from "./views/dom.js";
import { showView } from "./views/result.js";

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

/**
 * A model often comes with its external data, its labels or its licence. Any other file is opened too, to say what is wrong with it.
 * @param {File[]} files
 */
function chooseAmong(files) {
  const model = files.find(({ name }) => /\.(tflite|onnx|circle)$/i.test(name)) ?? files[0];
  if (model)
    chooseModel(
      model,
      files.filter((file) => file !== model),
    );
}

fill(
  byId("examples"),
  EXAMPLES.map((example) => {
    const button = element("button.choice", element("b", example.name), element("small", example.summary));
    button.onclick = () => chooseModel(example);
    return button;
  }),
);
pickWith(byId("pick-model"), byId("model-file"), chooseAmong);
pickWith(byId("pick-photo"), byId("photo-file"), ([file]) => choosePhoto(file));
for (const button of byId("sources").children) button.onclick = () => chooseSource(button.dataset.source);
byId("range").onchange = byId("pattern").onchange = () => refresh();
byId("signature").onchange = changeSignature;
byId("backend").onchange = recompile;
byId("view").onchange = showView;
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
  const files = [...event.dataTransfer.files];
  const photo = files.find(({ type }) => type.startsWith("image/"));
  chooseAmong(files.filter(({ type }) => !type.startsWith("image/")));
  if (photo) void choosePhoto(photo);
});

chooseModel(EXAMPLES[0]);
showCapabilities(await probeCapabilities());
