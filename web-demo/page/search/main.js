// Connects the search page's form to an index. A new search replaces one that is under way, but not its download.
import { barChart } from "../views/bars.js";
import { byId, element, fill } from "../views/dom.js";
import { count, duration, size } from "../views/format.js";
import { Index } from "./index.js";

const MOST_SHOWN = 10;

/** @type {{ url: string, loading: AbortController, index: Promise<Index> } | undefined} */
let model;
let searching = new AbortController();

/** @param {{ loaded: number, total?: number }} progress */
function showProgress({ loaded, total }) {
  fill(byId("status"), `Downloading the model: ${size(loaded)}${total ? ` of ${size(total)}` : ""}`);
  if (total) byId("progress").value = loaded / total;
}

/** @param {string} url */
function indexOf(url) {
  if (model?.url === url) return model.index;
  model?.loading.abort();
  model?.index.then(({ bert }) => bert.dispose()).catch(() => undefined);
  const loading = new AbortController();
  const opened = { url, loading, index: Index.open(url, { signal: loading.signal, onProgress: showProgress }) };
  // The next search tries again.
  opened.index.catch(() => model === opened && (model = undefined));
  return (model = opened).index;
}

/**
 * @param {Index} index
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
  fill(byId("status"), "Loading the model…");
  const index = await indexOf(byId("model").value.trim());
  signal.throwIfAborted();
  fill(byId("status"), "Searching…");
  const start = performance.now();
  const ranked = (await index.rank(question, passages, signal)).slice(0, MOST_SHOWN);
  const { backend } = index.bert.placement;
  fill(
    byId("status"),
    `${count(passages.length, "passage")} in ${duration(performance.now() - start)}, on ${backend}.`,
    describeCuts(index, question, lines),
  );
  fill(
    byId("answer"),
    barChart(ranked.map(({ passage, score }) => ({ label: passage, value: score.toFixed(2), length: score }))),
  );
}

/** @param {boolean} isBusy */
function showBusy(isBusy) {
  byId("result").setAttribute("aria-busy", String(isBusy));
  byId("progress").hidden = !isBusy;
  byId("progress").removeAttribute("value");
}

byId("search").onsubmit = async (event) => {
  event.preventDefault();
  searching.abort();
  const { signal } = (searching = new AbortController());
  showBusy(true);
  fill(byId("error"));
  try {
    await search(signal);
  } catch (error) {
    if (signal.aborted) return;
    fill(byId("status"));
    fill(byId("answer"));
    fill(byId("error"), element("p", error.message));
  }
  showBusy(false);
};
