// Connects the search page's form to an index. A new search replaces one that is under way.
import { barChart } from "../views/bars.js";
import { byId, element, fill } from "../views/dom.js";
import { failure, showError } from "../views/error.js";
import { count, duration, size } from "../views/format.js";
import { cancelDownload, discardModel, indexOf } from "./model.js";

const MOST_SHOWN = 10;

let searching = new AbortController();

/**
 * @param {string} text
 * @param {{ busy?: boolean, share?: number, stalled?: boolean }} [state]
 */
function showStatus(text, { busy = false, share, stalled = false } = {}) {
  const hadFocus = byId("pending").contains(document.activeElement);
  if (byId("status").textContent !== text) fill(byId("status"), text);
  byId("result").setAttribute("aria-busy", String(busy));
  byId("pending").hidden = !busy;
  byId("restart").hidden = !stalled;
  if (share === undefined) byId("progress").removeAttribute("value");
  else byId("progress").value = share;
  if (hadFocus) byId(busy ? "cancel" : "query").focus();
}

/** @type {import("./model.js").Watchers} */
const WATCHERS = {
  onProgress({ loaded, total }) {
    if (loaded === total) return showStatus("Preparing the model…", { busy: true });
    const amount = total ? `${size(loaded)} of ${size(total)}` : size(loaded);
    showStatus(`Loading the model: ${amount}`, { busy: true, share: total ? loaded / total : undefined });
  },
  onStall: () =>
    showStatus("Nothing is arriving from the model's server. Wait, or try again.", { busy: true, stalled: true }),
};

/**
 * @param {import("./index.js").Index} index
 * @param {string} question
 * @param {string[]} lines
 * @returns {string} a sentence on what the model did not read to its end, if anything
 */
function describeCuts(index, question, lines) {
  const numbers = lines.flatMap((line, place) => (index.wasTruncated(line) ? [place + 1] : []));
  const rest = numbers.length > MOST_SHOWN ? ` and ${numbers.length - MOST_SHOWN} more` : "";
  const subjects = [
    index.wasTruncated(question) && "the question",
    numbers.length > 0 && `${numbers.length > 1 ? "lines" : "line"} ${numbers.slice(0, MOST_SHOWN).join(", ")}${rest}`,
  ].filter(Boolean);
  if (subjects.length === 0) return "";
  return ` The model reads at most ${index.bert.maxTokens} tokens of a text, so it cut ${subjects.join(" and ")}.`;
}

/** @param {AbortSignal} signal */
async function search(signal) {
  const lines = byId("passages")
    .value.split("\n")
    .map((line) => line.trim());
  const passages = [...new Set(lines.filter(Boolean))];
  const question = byId("query").value;
  if (passages.length === 0 || !question.trim())
    throw failure("There is nothing to search", "Write a question, and at least one passage.");
  showStatus("Loading the model…", { busy: true });
  const index = await indexOf(byId("model").value.trim(), WATCHERS);
  signal.throwIfAborted();
  showStatus("Searching…", { busy: true });
  const start = performance.now();
  /** @param {{ done: number, total: number }} progress */
  const onProgress = ({ done, total }) =>
    signal.aborted || showStatus("Searching…", { busy: true, share: done / total });
  const ranked = await index.rank(question, passages, { signal, onProgress });
  signal.throwIfAborted();
  const searched = `${count(passages.length, "passage")} in ${duration(performance.now() - start)}`;
  showStatus(`Searched ${searched}, on ${index.bert.placement.backend}.${describeCuts(index, question, lines)}`);
  const shown = ranked.slice(0, MOST_SHOWN);
  fill(
    byId("answer"),
    element(
      "h2",
      ranked.length > MOST_SHOWN ? `The top ${MOST_SHOWN} of ${ranked.length}` : "Every passage, best first",
    ),
    barChart(shown.map(({ passage, score }) => ({ label: passage, value: score.toFixed(2), length: score }))),
  );
}

/**
 * @param {{ code?: string, headline?: string }} error
 * @returns {import("../views/error.js").Remedy}
 */
function remedyFor({ code, headline }) {
  const submit = () => byId("search").requestSubmit();
  function useExample() {
    byId("model").value = byId("model").defaultValue;
    submit();
  }
  const isExample = byId("model").value.trim() === byId("model").defaultValue;
  const toExample = isExample ? undefined : ["Use the example model", useExample];
  if (headline) return {};
  switch (code) {
    case "fetch-failed":
      return {
        advice: isExample
          ? "Check your connection, and that nothing blocks the model's hub."
          : "Check your connection and the model's address. Its server must allow requests from other sites (CORS).",
        action: ["Try again", submit],
      };
    case "invalid-model":
    case "invalid-option":
    case "unsupported-operator":
      return {
        advice: "Give the address of a BERT-style embedding model with safetensors weights.",
        action: toExample,
      };
    case "invalid-input":
    case "limit-exceeded":
    case "out-of-memory":
      return { advice: "Search fewer or shorter passages, or choose a smaller model.", action: toExample };
    default:
      discardModel();
      return { advice: "The next search loads the model afresh.", action: ["Try again", submit] };
  }
}

byId("search").onsubmit = async (event) => {
  event.preventDefault();
  searching.abort();
  const { signal } = (searching = new AbortController());
  showError();
  fill(byId("answer"));
  try {
    await search(signal);
  } catch (error) {
    if (signal.aborted) return;
    cancelDownload();
    showStatus("");
    showError(error, remedyFor(error));
  }
};

byId("cancel").onclick = () => {
  searching.abort();
  cancelDownload();
  showStatus("Cancelled. Choose Search to start again.");
};
