// It imports nothing, so pages can use it too.

/** The number of elements in a shape. */
export const count = (shape) => shape.reduce((product, size) => product * size, 1);

export const list = (length, make) => Array.from({ length }, (_, index) => make(index));
