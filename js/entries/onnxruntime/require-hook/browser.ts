/** Makes `require(name)` give what `supply` returns, on a platform that has `require`. A browser has none. */
export const redirectRequire: (name: string, supply: () => unknown) => void = () => undefined;
