// The command's usage, results and streams. cli-inputs.test.js has the files that it reads.
import { describe, expect, test } from "@jest/globals";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { withFiles } from "../support/archive.js";
import { CLI, fan, finished, identity, workspace } from "../support/cli.js";
import { CHAIN, elementwise, modelMetadata, NEGATE, Op, SUM, writeModel } from "../support/tflite.js";

const { folder, start, write, cli, json, refusal } = workspace();
const readRepository = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const COMMANDS = ["inspect", "run", "detect", "segment", "bench", "diagnose", "embed", "export"];

const metadata = modelMetadata("Pets", { name: "in", mean: [2], std: [4] }, { name: "out", labels: "labels.txt" });
const labelled = (shape, labels) => withFiles(identity({ shape }, { metadata }), [["labels.txt", labels]]);

write({
  "negate.tflite": NEGATE,
  "sum.tflite": SUM,
  "chain.tflite": CHAIN,
  "mystery.tflite": writeModel(elementwise("Mystery", ["x"])),
  "cut.tflite": NEGATE.subarray(0, 40),
  "pets.tflite": labelled([1, 3], "cat\ndog\nfish\n"),
  "plain.tflite": identity({ shape: [1, 3] }),
  "free.tflite": identity({ shape: [1, -1] }),
  "x.json": "[[1, -2], [3.5, 4]]",
  "tens.json": "[[10, 20], [30, 40]]",
  "scores.json": "[0.25, 0.625, 0.125]",
});

describe("usage", () => {
  test.concurrent.each(["--help", "-h", "help", "help help", "--help --help"])(
    "%s lists the commands",
    async (command) => {
      const { status, stdout, stderr } = await cli(command);
      expect([status, stderr]).toEqual([0, ""]);
      for (const name of COMMANDS) expect(stdout).toContain(`\n  ${name} `);
    },
  );

  test("the manual names the flags that the help does, and no others", async () => {
    const flagsIn = (page) => [...new Set(page.match(/(?<![\w-])--[a-z][a-z\d-]*/g))].sort();
    const helps = await Promise.all(["", ...COMMANDS].map((name) => cli(`${name} --help`.trim())));
    expect(flagsIn(readRepository("docs/cli.md"))).toEqual(flagsIn(helps.map(({ stdout }) => stdout).join()));
  });

  test("the file runs as a program, also through a link, as npm installs it", async () => {
    symlinkSync(CLI, join(folder, "tensorlane"));
    const { version } = JSON.parse(readRepository("package.json"));
    const result = await finished(spawn(join(folder, "tensorlane"), ["--version"]));
    expect(result).toEqual({ status: 0, stdout: `${version}\n`, stderr: "" });
  });

  test.concurrent.each([
    [2, [], /A command is missing/],
    [2, "constructor", /no command "constructor"/],
    [2, "run", /The model is missing/],
    [2, "run negate.tflite", /no file for "x".*float32\[2,2\].*--generate/],
    [2, "run sum.tflite x.json x.json x.json", /no input left/],
    [2, "run negate.tflite z=x.json", /does not start with an input's name/],
    [2, "run sum.tflite a=x.json a=x.json", /"a" is given twice/],
    [2, "run negate.tflite x.json --tpo 3", /no option "--tpo"/],
    [2, "run negate.tflite x.json --top", /--top needs a value/],
    [2, "run negate.tflite x.json --top 1.5", /--top must be a whole number/],
    [2, "run negate.tflite x.json --raw=no", /--raw takes no value/],
    [2, "run negate.tflite x.json --range 0,1", /--range applies to an image/],
    [2, "run negate.tflite x.json --output z", /no output "z".*"y"/],
    [2, "run negate.tflite x.json --signature z", /no signature "z"/],
    [2, "bench negate.tflite --runs 1 --time 1", /not both/],
    [2, "bench free.tflite --shape 2,5", /--shape is 2,5, but/],
    [3, "inspect absent.tflite", /absent\.tflite/],
    [3, "run negate.tflite absent.json", /"absent\.json": no such file/],
    [3, "run negate.tflite x.json --save x.json", /\[write-failed\].*"x\.json"/],
    [4, "run cut.tflite x.json", /\[invalid-model\]/],
    [4, "run x.json negate.tflite", /\[invalid-model\]/],
    [5, "run mystery.tflite x.json", /Mystery/],
    [5, "diagnose mystery.tflite", /Mystery/],
    [6, "run negate.tflite scores.json", /shape \[3\].*float32\[2,2\]/],
  ])("exit code %i: %s", async (status, command, message) => {
    expect(await refusal(status, command)).toMatch(message);
  });

  test("with --json, an error is JSON too", async () => {
    const { status, stdout } = await cli("run --json --nonsense");
    expect(status).toBe(2);
    expect(JSON.parse(stdout)).toEqual({
      error: { code: "invalid-option", message: expect.stringContaining("--nonsense") },
    });
  });
});

describe("inspect", () => {
  test("describes tensors, metadata and operators", async () => {
    const { stdout } = await cli("inspect pets.tflite");
    expect(stdout).toContain('Inputs\n  x  float32[1,3]  "in"; mean 2, std 4\n');
    expect(stdout).toContain('Outputs\n  y  float32[1,3]  "out"; 3 labels: "cat", "dog", "fish"\n');
    expect(stdout).toContain("Operators\n  RESHAPE  1\n");
    expect(await json("inspect pets.tflite")).toMatchObject({
      outputs: [{ name: "y", shape: [1, 3], labels: ["cat", "dog", "fish"] }],
      metadata: { name: "Pets", files: { "labels.txt": 13 } },
    });
  });

  test("describes a model that cannot run, and says so in its exit code", async () => {
    const { status, stdout } = await cli("inspect mystery.tflite");
    expect(status).toBe(5);
    expect(stdout).toMatch(/x {2}float32\[2,2\].*Mystery {2}1 {2}not supported.*It cannot run/s);
  });
});

describe("run", () => {
  test.each(["wasm", "reference"])("prints outputs, on %s", async (backend) => {
    expect(await cli(`run negate.tflite x.json --backend ${backend}`)).toEqual({
      status: 0,
      stdout: "y  float32[2,2]\n  [-1, 2, -3.5, -4]\n",
      stderr: "",
    });
  });

  test("sums up a long output", async () => {
    const { stdout } = await cli("run free.tflite -", JSON.stringify(["NaN", ...Array(20).keys()]));
    expect(stdout).toContain("9, 10, ...]\n  min 0, max 19, mean 9.5, apart from 1 NaN\n");
  });

  test("takes inputs in order or by name", async () => {
    const graph = elementwise(Op.LESS, ["a", "a=b"]);
    graph.tensors[2].dtype = "bool";
    write({ "less.tflite": writeModel(graph) });
    const less = async (inputs) => (await json(`run less.tflite ${inputs}`)).outputs.y.data;
    expect(await less("x.json tens.json")).toEqual([1, 1, 1, 1]);
    expect(await less("a=b=x.json tens.json")).toEqual([0, 0, 0, 0]);
    expect(await less("x.json a=tens.json")).toEqual([0, 0, 0, 0]);
  });

  test("picks a signature, and outputs", async () => {
    const graphs = Object.entries({ minus: Op.NEG, plus: Op.RELU });
    write({
      "two.tflite": writeModel(...graphs.map(([signature, op]) => ({ ...elementwise(op, ["x"]), signature }))),
      "fan.tflite": fan(["a", "b", "c"], [2, 2]),
    });
    expect((await json("run two.tflite x.json --signature plus")).outputs.y.data).toEqual([1, 0, 3.5, 4]);
    expect(Object.keys((await json("run fan.tflite x.json --output c --output a")).outputs)).toEqual(["a", "c"]);
  });

  test("generates the same input every time, in the shape asked for", async () => {
    const generated = async () => (await json("run free.tflite --generate --shape 1,50")).outputs.y;
    const { shape, data } = await generated();
    expect([shape, new Set(data).size]).toEqual([[1, 50], 50]);
    expect(data.every((value) => value >= 0 && value < 1)).toBe(true);
    expect((await generated()).data).toEqual(data);
  });
});

describe("labels", () => {
  test("the model's own name the best classes", async () => {
    expect((await cli("run pets.tflite scores.json")).stdout).toBe(
      "y  float32[1,3]\n  0.625  #1  dog\n  0.25   #0  cat\n  0.125  #2  fish\n",
    );
    const { top } = (await json("run pets.tflite scores.json --top 1")).outputs.y;
    expect(top).toEqual([[{ index: 1, label: "dog", score: 0.625 }]]);
  });

  test.each([
    ["LF", "é\n\nc\n"],
    ["a BOM and CRLF", "\ufeffé\r\n\r\nc\r\n\r\n"],
    ["UTF-16", Buffer.from("\ufeffé\r\n\r\nc", "utf16le")],
  ])("a file with %s replaces them", async (_name, content) => {
    write({ "NAMES.TXT": content });
    const [row] = (await json("run pets.tflite scores.json --labels NAMES.TXT")).outputs.y.top;
    expect(row.map(({ label }) => label)).toEqual(["", "é", "c"]);
  });

  test("those of another number, or in another encoding, are not used", async () => {
    write({ "short.tflite": labelled([1, 3], "cat\ndog"), "two.txt": "a\nb", "latin.txt": Buffer.from("é", "latin1") });
    expect(await refusal(2, "run plain.tflite scores.json --labels two.txt")).toMatch(/2 lines.*float32\[1,3\]/);
    expect(await refusal(6, "run plain.tflite scores.json --labels latin.txt")).toMatch(/Save it as UTF-8/);
    const { stdout, stderr } = await cli("run short.tflite scores.json");
    expect(stdout).not.toMatch(/cat|dog/);
    expect(stderr).toMatch(/2 labels are not used/);
  });

  test("each row of a batch is ranked, and a batch is not taken for classes", async () => {
    const { top } = (await json("run negate.tflite x.json --top 1")).outputs.y;
    expect(top).toEqual([[{ index: 1, score: 2 }], [{ index: 0, score: -3.5 }]]);
    write({ "column.tflite": labelled([3, 1], "cat\ndog\nfish") });
    expect((await json("run column.tflite scores.json")).outputs.y.top).toBeUndefined();
  });

  test("the rows of an Ultralytics detector are not taken for scores, and those of its classifier are", async () => {
    const exported = (task) =>
      withFiles(identity({ shape: [1, 3] }), [
        ["metadata.json", JSON.stringify({ stride: 32, task, names: ["a", "b", "c"] })],
      ]);
    write({ "detect.tflite": exported("detect"), "classify.tflite": exported("classify") });
    expect((await json("run detect.tflite scores.json")).outputs.y.top).toBeUndefined();
    expect((await json("run classify.tflite scores.json")).outputs.y.top[0][0]).toMatchObject({ label: "b" });
  });

  test("a detector's class numbers are not taken for scores", async () => {
    write({ "detector.tflite": fan(["classes", "count"], [1, 3]), "three.txt": "a\nb\nc" });
    expect(await refusal(2, "run detector.tflite - --labels three.txt", "[-2, -2, -1]")).toMatch(/as many scores/);
    expect((await json("run detector.tflite scores.json --labels three.txt")).outputs.classes.top).toHaveLength(1);
  });
});

describe("bench and diagnose", () => {
  test("bench measures so many runs, or for so long", async () => {
    const { milliseconds, ...rest } = await json("bench sum.tflite b=x.json --runs 7 --warmup 0 --threads 1");
    expect(rest).toMatchObject({
      runs: 7,
      placement: { backend: "wasm", threads: 1 },
      inputs: [
        { name: "a", shape: [2, 2], file: null },
        { name: "b", file: "x.json" },
      ],
    });
    expect(Object.keys(milliseconds)).toEqual(["load", "first", "min", "median", "mean", "p90", "max"]);
    const quantiles = ["min", "median", "p90", "max"].map((name) => milliseconds[name]);
    expect(quantiles).toEqual(quantiles.toSorted((a, b) => a - b));
    expect((await cli("bench sum.tflite --time 0 --warmup 1")).stdout).toMatch(/\n1 run\n {2}min +[\d.]+ ms\n/);
  });

  test("diagnose reports on each operator", async () => {
    const { host, backends } = await json("diagnose chain.tflite x.json");
    expect(host.node).toBe(process.versions.node);
    expect(backends).toMatchObject([{ backend: "wasm", differences: { y: 0 }, firstDeparture: null }]);
    expect(backends[0].operators.map(({ operator }) => /RELU|NEG|ADD/.exec(operator)[0])).toEqual([
      "RELU",
      "NEG",
      "ADD",
    ]);
    expect((await cli("diagnose chain.tflite")).stdout).toContain("every operator agrees with the reference");
  });
});

describe("text from a model", () => {
  const NAME = "<b>\x1b]0;t\x07\x1b[2J\x9b\u202e\r\nz";
  const SHOWN = "<b>\\u001b]0;t\\u0007\\u001b[2J\\u009b\\u202e";
  const LABEL = NAME.replace("\r\n", "");
  const OBEYED = /(?!\n)[\p{Cc}\p{Bidi_Control}]|^z/mu;
  const described = modelMetadata(NAME, { name: NAME }, { name: NAME, labels: LABEL });
  const tensors = [`${NAME}1`, `${NAME}2`].map((name) => ({ name, shape: [1, 3] }));
  const model = writeModel({ ...elementwise(Op.NEG, ["x"]), tensors, signature: NAME, metadata: described });
  write({
    "odd.tflite": withFiles(model, [[LABEL, `a\nb\n${LABEL}`]]),
    "custom.tflite": writeModel({ ...elementwise(LABEL, ["x"]), tensors }),
    "strings.tflite": identity({ dtype: "string", shape: [1] }),
    "odd.json": JSON.stringify([NAME]),
  });

  test.concurrent.each([
    "inspect odd.tflite",
    "run odd.tflite scores.json --save odd",
    "run odd.tflite x.json",
    "bench odd.tflite --runs 1 --warmup 0",
    "diagnose odd.tflite",
    "inspect custom.tflite",
    "run custom.tflite",
    "run strings.tflite odd.json",
  ])("is spelled out by %s", async (command) => {
    for (const { stdout, stderr } of [await cli(command), await cli(`${command} --json`)]) {
      expect(stdout + stderr).toContain(SHOWN);
      expect(stdout + stderr).not.toMatch(OBEYED);
    }
  });

  test("is unchanged once JSON is parsed", async () => {
    const { outputs } = await json("run odd.tflite scores.json");
    expect(outputs[`${NAME}2`].top[0][0]).toEqual({ index: 2, label: LABEL, score: -0.125 });
  });
});

describe("streams", () => {
  const LONG = "run free.tflite --generate --shape 1,200000 --json";

  test("a long result arrives whole", async () => {
    expect(JSON.parse((await cli(LONG)).stdout).outputs.y.data).toHaveLength(200_000);
  });

  test("a reader that closes the pipe causes no error", async () => {
    const child = start(LONG);
    child.stdout.once("data", () => child.stdout.destroy());
    expect(await Promise.all([text(child.stderr), once(child, "close")])).toEqual(["", [0, null]]);
  });

  (existsSync("/dev/full") ? test : test.skip)("a full disk does", async () => {
    const full = openSync("/dev/full", "w");
    const result = await finished(start(LONG, { stdio: ["ignore", full, "pipe"] }));
    closeSync(full);
    expect(result).toMatchObject({ status: 3, stderr: expect.stringContaining("no space left") });
  });

  test("progress is drawn on a terminal only, and erased", async () => {
    const args = "bench negate.tflite --runs 2 --warmup 1".split(" ");
    const inTerminal = ["-c", "import pty, sys; pty.spawn(sys.argv[1:])", process.execPath, CLI, ...args];
    const options = { cwd: folder, env: { ...process.env, TERM: "xterm" }, stdio: ["ignore", "pipe", "pipe"] };
    const { stdout } = await finished(spawn("python3", inTerminal, options));
    expect(stdout).toContain("Measuring... 0%");
    expect(stdout.split("\r\x1b[K").at(-1)).toMatch(/^negate\.tflite on wasm/);
    expect((await cli(args)).stderr).toBe("");
  });

  test("a model may be a URL, which is downloaded once", async () => {
    const requests = [];
    const server = createServer(({ url }, response) => {
      requests.push(url);
      response.writeHead(url === "/model" ? 200 : 404).end(NEGATE);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const origin = `http://127.0.0.1:${server.address().port}`;
    try {
      expect((await json(`run ${origin}/model x.json`)).outputs.y.data).toEqual([-1, 2, -3.5, -4]);
      await json(`diagnose ${origin}/model`);
      expect(await json(`export ${origin}/model --shape x=2,2 --check`)).toEqual({ obstacles: [] });
      expect(await refusal(3, `diagnose ${origin}/absent`)).toContain("404");
      expect(requests).toEqual(["/model", "/model", "/model", "/absent"]);
    } finally {
      server.close();
    }
  });
});
