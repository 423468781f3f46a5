/** One project for each folder of `tests` that Jest runs. The tests import the built package, as users do. */
const project = (name) => ({
  displayName: name,
  testMatch: [`<rootDir>/tests/${name}/**/*.test.js`],
  transform: {},
});

/** The tests that reach the CPU's kernels, on what scripts/test-sanitized.js builds. Only that script asks for them. */
const sanitized = {
  ...project("sanitized"),
  testMatch: [
    "<rootDir>/tests/sanitized/*.test.js",
    "<rootDir>/tests/node/(dynamic|extremes|growth|kernels|layers|operators|random-graphs).test.js",
  ],
  moduleNameMapper: {
    "^tensorlane$": "<rootDir>/build/sanitized/node.js",
    "^tensorlane/(.*)$": "<rootDir>/build/sanitized/node.$1.js",
  },
};

export default {
  projects: ["node", "browser", "corpus", "examples", "generation", "hub", "onnx", "tosa", "webgpu"]
    .map(project)
    .concat({ ...project("package"), globalSetup: "<rootDir>/tests/package/pack.js" })
    .concat(process.env.TENSORLANE_SANITIZED ? [sanitized] : []),
  // Each suite starts browsers or threads of its own, and the package suites share dist/.
  maxWorkers: 1,
  testTimeout: 120_000,
};
