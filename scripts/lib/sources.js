// Gets the sources of the libraries that conda-forge lacks: XNNPACK with its two dependencies, protozero, and the image codecs.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cached, sha256 } from "./cache.js";
import { announce, findProgram, run } from "./shell.js";

const DEBIAN_SUITE = "trixie";

/**
 * `sha256` is that of Debian's original tarball. The same revision at its maker is a `commit` on GitHub, or else is at `url`.
 * @typedef {{ name: string, sha256: string, repository?: string, commit?: string, url?: string }} Source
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

/** @type {Source[]} */
const CODECS = [
  {
    name: "libjpeg-turbo",
    sha256: "254f3642b04e309fee775123133c6464181addc150499561020312ec61c1bf7c",
    repository: "libjpeg-turbo/libjpeg-turbo",
    commit: "2.1.5",
  },
  {
    name: "libpng1.6",
    sha256: "b17e99026055727e8cba99160c3a9a7f9af788e9f786daeadded5a42243f1dd0",
    repository: "pnggroup/libpng",
    commit: "v1.6.48",
  },
  {
    name: "zlib",
    sha256: "60dd315c07f616887caa029408308a018ace66e3d142726a97db164b3b8f69fb",
    repository: "madler/zlib",
    commit: "v1.3.1",
  },
  {
    name: "libwebp",
    sha256: "7d6fab70cf844bf6769077bd5d7a74893f8ffd4dfb42861745750c63c2a5c92c",
    repository: "webmproject/libwebp",
    commit: "v1.5.0",
  },
  {
    name: "giflib",
    sha256: "be7ffbd057cadebe2aa144542fd90c6838c6a083b5e8a9048b8ee3b66b29d5fb",
    url: "https://downloads.sourceforge.net/giflib/giflib-5.2.2.tar.gz",
  },
];

/** @returns {Promise<string>} a folder that holds a folder for each library, by Debian's name for it */
export function fetchCodecs() {
  return fetchSources("each image codec", CODECS);
}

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
async function downloadFromMaker(source, folder) {
  const { name, repository, commit, url = `https://github.com/${repository}/archive/${commit}.tar.gz` } = source;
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
