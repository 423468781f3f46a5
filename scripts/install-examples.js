// Installs the packages of examples/generation, which are too large to be among the development dependencies.
import { examplePackages } from "./lib/packages.js";
import { main } from "./lib/shell.js";

await main(examplePackages);
