// Keeps what the browser can do, for the parts of the page that must not wait for the probe.

/** @type {{ capabilities?: import("tensorlane").Capabilities }} */
export const browser = {};
