// The files of the option `cache`, in a browser's Cache Storage.
import { TensorlaneError } from "../errors.js";
import type { Store } from "./types.js";

export function storeFor(cache: true | string): Store {
  if (cache !== true)
    throw new TensorlaneError("invalid-option", `In a browser the option "cache" must be true or false`);
  // It is opened for each use, since the user may delete it at any time.
  const open = async () => caches.open("tensorlane");
  // A key must be an HTTP URL, even on an extension's page. It is never requested.
  const keyOf = (folder: string, name: string) => `https://tensorlane.invalid/${folder}/${name}`;
  return {
    async read(folder, name) {
      const response = await (await open()).match(keyOf(folder, name));
      return (response as Response).blob();
    },
    write: async (folder, name, bytes) => (await open()).put(keyOf(folder, name), new Response(bytes)),
    async prune(folder, kept) {
      const cache = await open();
      for (const { url } of await cache.keys()) {
        const [, name] = url.split(keyOf(folder, ""));
        if (name && !kept.includes(name)) await cache.delete(url);
      }
    },
  };
}
