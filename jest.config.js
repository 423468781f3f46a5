/** One project for each folder of `tests` that Jest runs. The tests import the built package, as users do. */
const project = (name) => ({
  displayName: name,
  testMatch: [`<rootDir>/tests/${name}/**/*.test.js`],
  transform: {},
});

export default {
  projects: ["node", "browser", "corpus", "examples", "hub", "package", "tosa"].map(project),
  // Each suite starts browsers or threads of its own, and the package suites share dist/.
  maxWorkers: 1,
  testTimeout: 120_000,
};
