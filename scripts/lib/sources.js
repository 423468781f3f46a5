// Gets the sources of the libraries that conda-forge lacks: XNNPACK with its two dependencies, and protozero.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cached, sha256 } from "./cache.js";
import { announce, findProgram, run } from "./shell.js";

const DEBIAN_SUITE = "trixie";

/**
 * `sha256` is that of Debian's original tarball. `commit` is the same revision at its maker.
 * @typedef {{ name: string, sha256: string, repository: string, commit: string }} Source
 */

/** @type {Source} */
const PROTOZERO = {
  name: "protozero",
  sha256: "6c7a896f1dc08435e8cd4f3780ff688cd0bfce6890599b755f6f3cb36398dc25",
  repository: "mapbox/protozero",
  commit: "v1.8.1",
};

/** @type {Source[]} */
const XNNPACK = [
  {
    name: "xnnpack",
    sha256: "90bde2caef0f880f627bab0dc805a86c4b8070cd98e3243db3046ab3f3be1a99",
    repository: "google/XNNPACK",
    commit: "4ea82e595b36106653175dcb04b2aa532660d0d8",
  },
  {
    name: "pthreadpool",
    sha256: "4cc3cbd933b28131d2a34edc54f76af9fb41bc490af5eae1a5bd3cd07ea90708",
    repository: "Maratyszcza/pthreadpool",
    commit: "560c60d342a76076f0557a3946924c6478470044",
  },
  {
    name: "fxdiv",
    sha256: "7953482badaf4cb34026c3487c257b8e4ab2df061c019bd6fabbbc12ad52c44b",
    repository: "Maratyszcza/FXdiv",
    commit: "b408327ac2a15ec3e43352421954f5b1967701d1",
  },
];

/** @returns {Promise<string>} a folder that holds `xnnpack`, `pthreadpool` and `fxdiv` */
export function fetchXnnpack() {
  return fetchSources("XNNPACK", XNNPACK);
}

/** @returns {Promise<string>} protozero's own folder. The library is all headers. */
export async function fetchProtozero() {
  return join(await fetchSources("protozero", [PROTOZERO]), PROTOZERO.name);
}

/**
 * @param {string} title
 * @param {Source[]} sources
 * @returns {Promise<string>} a folder that holds a folder for each
 */
function fetchSources(title, sources) {
  return cached("sources", sources, async (folder) => {
    announce(`Fetching ${title}'s source into ${folder}`);
    const downloads = join(folder, "downloads");
    mkdirSync(downloads, { recursive: true });
    const fromDebian = downloadWithApt(sources, downloads);
    for (const source of sources) {
      const archive = fromDebian.get(source.sha256) ?? (await downloadFromMaker(source, downloads));
      unpack(archive, join(folder, source.name));
    }
    rmSync(downloads, { recursive: true });
  });
}

/**
 * Asks the Debian mirror that apt already uses, with private lists, so that it needs no root and changes nothing.
 * apt's exit code and signatures are ignored: mirrors lack some packaging files, and the checksums decide.
 * @param {Source[]} sources
 * @param {string} folder
 * @returns {Map<string, string>} the files that arrived, by SHA-256
 */
function downloadWithApt(sources, folder) {
  const mirror = findProgram("apt-get") && debianMirror();
  if (!mirror) return new Map();
  const state = join(folder, "apt");
  mkdirSync(join(state, "partial"), { recursive: true });
  writeFileSync(join(folder, "sources.list"), `deb-src [trusted=yes] ${mirror} ${DEBIAN_SUITE} main\n`);
  const settings = [
    `Dir::Etc::SourceList=${join(folder, "sources.list")}`,
    "Dir::Etc::SourceParts=-",
    `Dir::State::Lists=${state}`,
    `Dir::Cache=${state}`,
  ].flatMap((setting) => ["-o", setting]);
  for (const command of [["update"], ["source", "--download-only", ...sources.map(({ name }) => name)]]) {
    spawnSync("apt-get", [...settings, ...command], { cwd: folder, stdio: "ignore" });
  }
  const archives = readdirSync(folder).filter((file) => file.includes(".orig.tar"));
  return new Map(archives.map((file) => [sha256(readFileSync(join(folder, file))), join(folder, file)]));
}

/** @returns {string | undefined} */
function debianMirror() {
  const args = ["indextargets", "--no-release-info", "--format", "$(REPO_URI)"];
  return execFileSync("apt-get", args, { encoding: "utf8" })
    .split("\n")
    .find((uri) => /\/debian\/?$/.test(uri));
}

/**
 * @param {Source} source
 * @param {string} folder
 * @returns {Promise<string>} the archive's path
 */
async function downloadFromMaker({ name, repository, commit }, folder) {
  const url = `https://github.com/${repository}/archive/${commit}.tar.gz`;
  const response = await fetch(url).catch(() => undefined);
  if (!response?.ok) throw new Error(`Cannot get ${name}, either from a Debian mirror or from ${url}`);
  const archive = join(folder, `${name}.tar.gz`);
  writeFileSync(archive, new Uint8Array(await response.arrayBuffer()));
  return archive;
}

/**
 * Unpacks an archive, without its top folder if it has one.
 * @param {string} archive
 * @param {string} destination
 */
function unpack(archive, destination) {
  const scratch = `${archive}.contents`;
  mkdirSync(scratch);
  run("tar", ["-xf", archive, "-C", scratch]);
  const [first, ...others] = readdirSync(scratch);
  renameSync(first && others.length === 0 ? join(scratch, first) : scratch, destination);
}
