// A URL's password and query stay out of errors, and out of their causes, which logs print too.
import { inspect } from "node:util";
import { describe, expect, test } from "@jest/globals";
import { configure, createRuntime, inspectModel, loadModel } from "tensorlane";
import { loadBert } from "tensorlane/bert";
import { loadSafetensors } from "tensorlane/graph";
import { checkTosa } from "tensorlane/tosa";
import { classify, imageToTensor } from "tensorlane/vision";
import { workspace } from "../support/cli.js";
import { failure } from "../support/expectations.js";
import { file, OLD, status, withServer } from "../support/faulty-server.js";

describe("an error holds no password and no token", () => {
  const echo = (request, response) => {
    const token = new URL(request.url, "http://localhost").searchParams.get("token");
    response.writeHead(401, { "X-Error-Message": `${token} is not valid for ${request.url}` }).end(request.url);
  };
  const quoting = async (url) => {
    throw Object.assign(new Error(`request to ${url} failed at https://cdn.example/m?sig=SECRET2`), {
      status: 400,
      url,
    });
  };
  const withUser = (url, password) => url.replace("//", `//user:${password}@`);

  test.each([
    ["a password", (url) => withUser(`${url}/m`, "SECRET")],
    ["a password with an @", (url) => withUser(`${url}/m`, "SECRET@SECRET")],
    ["a password that makes the URL invalid", (url) => withUser(`${url}/m`, "SECRET/SECRET#SECRET?SECRET")],
    ["a token as the user", (url) => url.replace("//", "//SECRET@")],
    ["a URL object", (url) => new URL(withUser(`${url}/m?token=SECRET`, "SECRET"))],
    ["a token that the server repeats", (url) => `${url}/m?mail=a@b&token=SECRET%20SECRET`],
    ["a fragment", (url) => `${url}/m#SECRET`],
    ["an invalid URL", () => "http://[/m?token=SECRET"],
    ["a relative URL, which is a path here", () => "models/m?token=SECRET"],
    ["a URL without a scheme", () => "//user:SECRET@models.example/m?token=SECRET"],
    ["a URL after a space", (url) => ` ${withUser(url, "SECRET")}/m?token=SECRET`],
    ["another scheme", () => "s3://user:SECRET@bucket/m?SECRET"],
  ])("with %s", (_name, locate) =>
    withServer(echo, async (url) => {
      const runtime = createRuntime();
      for (const load of [loadModel, inspectModel, loadBert, loadSafetensors, checkTosa, runtime.load.bind(runtime)]) {
        for (const options of [{}, { fetch: quoting }]) {
          const error = await load(locate(url), options).catch((thrown) => thrown);
          expect(error.code).toBe("fetch-failed");
          expect(inspect(error, { depth: null, showHidden: true })).not.toContain("SECRET");
        }
      }
    }),
  );

  test("when a URL is passed where none belongs", async () => {
    const [url, info] = ["http://a/m?token=SECRET", { dtype: "float32", shape: [1, 2, 2, 3] }];
    const image = () => imageToTensor("a.jpg?token=SECRET", info, { range: [0, 1] });
    for (const call of [() => configure({ wasm: url }), () => createRuntime(url), () => classify(url, url), image]) {
      const error = await (async () => call())().catch((thrown) => thrown);
      expect(inspect(error, { depth: null })).toMatch(/^TensorlaneError(?![^]*SECRET)/);
    }
  });

  test("and keeps the plain words that a query shares with the server's message", () =>
    withServer(status(404, { "X-Error-Message": "Revision main not found" }), async (url) => {
      expect(await failure("fetch-failed", () => loadModel(`${url}/m?revision=main`))).toContain("Revision main not");
    }));

  test("and still names the file", () =>
    withServer(status(200, {}, "not a model"), async (url) => {
      const message = await failure("invalid-model", () => loadModel(`${url}/@scope/m@2.tflite?token=SECRET`));
      expect(message).toContain(`${url}/@scope/m@2.tflite is not a TFLite model`);
    }));
});

describe("the command prints no token", () => {
  const { cli } = workspace();

  test.each([
    [0, "inspect URL"],
    [0, "diagnose URL"],
    [0, "bench URL --runs 1"],
    [0, "export URL --check"],
    [2, "URL"],
    [3, "run URL x=URL"],
  ])("with the exit code %s, for %s", (code, command) =>
    withServer(file(OLD), async (url) => {
      const { status, stdout, stderr } = await cli(command.replaceAll("URL", `${url}/m.tflite?token=SECRET`));
      expect([status, stdout + stderr]).toEqual([code, expect.stringContaining(`${url}/m.tflite`)]);
      expect(stdout + stderr).not.toContain("SECRET");
    }),
  );
});
