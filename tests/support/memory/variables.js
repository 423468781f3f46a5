// A model whose state is a table of integers, with a signature for each way of writing into it.
import { Op, writeModel } from "../tflite.js";

/** Builds a subgraph. `build` gets helpers that add tensors and operators, and returns the outputs by name. */
function subgraph(signature, inputShapes, build) {
  const [tensors, operators] = [[], []];
  const tensor = (shape, rest) => tensors.push({ name: `t${tensors.length}`, dtype: "int32", shape, ...rest }) - 1;
  const apply = (op, inputs, shapes, options) => {
    operators.push({ op, inputs, outputs: shapes.map((shape) => tensor(shape)), options });
    return operators.at(-1).outputs;
  };
  const handle = (name) => {
    const [result] = apply(Op.VAR_HANDLE, [], [[]], { tag: 111, fields: ["", name] });
    tensors[result].dtype = 13;
    return result;
  };
  const inputs = Object.entries(inputShapes).map(([name, shape]) => tensor(shape, { name }));
  const helpers = {
    apply,
    tensors,
    constant: (...values) => tensor([values.length], { data: Int32Array.from(values) }),
    read: (shape, name = "table") => apply(Op.READ_VARIABLE, [handle(name)], [shape])[0],
    assign: (value, name = "table") => apply(Op.ASSIGN_VARIABLE, [handle(name), value], []),
    update: (x, row, at) => apply(Op.DYNAMIC_UPDATE_SLICE, [x, row, at], [tensors[x].shape])[0],
    add: (a, b) => apply(Op.ADD, [a, b], [tensors[a].shape])[0],
    pick: (x, index) => apply(Op.GATHER, [x, index], [[1]])[0],
  };
  const outputs = Object.entries(build(helpers, ...inputs) ?? {});
  if (signature) for (const [name, index] of outputs) tensors[index].name = name;
  return { tensors, operators, inputs, outputs: outputs.map(([, index]) => index), signature };
}

/**
 * The table has `size` ones at first. Each signature that writes takes `row`, `at`, `index` and `end`, and gives as `y` the
 * element at `index`, so that an index out of range fails the run after it has written.
 */
export function tableWriter(size, rowSize) {
  const whole = [size];
  const WRITE = { row: [rowSize], at: [1], index: [1], end: [1] };
  const [START, IS_LESS, STEP, IS_LESS_CARRYING, STEP_CARRYING] = [0, 1, 2, 3, 4];
  const helperAt = (index) => ({ int: Object.keys(signatures).length + index });
  const loop = (g, condition, body, carried) => {
    const shapes = carried.map((index) => g.tensors[index].shape);
    return g.apply(Op.WHILE, carried, shapes, { tag: 93, fields: [helperAt(condition), helperAt(body)] });
  };
  const store = (g, table, index) => {
    g.assign(table);
    return { y: g.pick(table, index) };
  };

  const signatures = {
    write(g, row, at, index) {
      g.apply(Op.CALL_ONCE, [], [], { tag: 103, fields: [helperAt(START)] });
      return store(g, g.update(g.read(whole), row, at), index);
    },
    twice: (g, row, at, index, end) =>
      store(g, g.update(g.update(g.read(whole), row, at), g.add(row, row), end), index),
    /** Its `y` is of the table as it was. */
    pickOld(g, row, at, index) {
      const old = g.read(whole);
      g.assign(g.update(old, row, at));
      return { y: g.pick(old, index) };
    },
    giveBoth(g, row, at, index) {
      const old = g.read(whole);
      const table = g.update(old, row, at);
      return { ...store(g, table, index), old, table };
    },
    /** It does not assign the result. */
    preview: (g, row, at, index) => ({ y: g.pick(g.update(g.read(whole), row, at), index) }),
    /** Writes at each position from `at` up to `end`. Its `old` is the element at `at` from before that. */
    loop(g, row, at, index, end) {
      const old = g.read(whole);
      loop(g, IS_LESS, STEP, [at, end, row]);
      return { y: g.pick(g.read(whole), index), old: g.pick(old, at) };
    },
    /** Writes the same, but the loop carries the table. */
    carry: (g, row, at, index, end) =>
      store(g, loop(g, IS_LESS_CARRYING, STEP_CARRYING, [at, end, row, g.read(whole)])[3], index),
    /** Makes the other variable share the table's memory. */
    back(g, _row, _at, index) {
      const table = g.read(whole);
      g.assign(table, "backup");
      return { y: g.pick(table, index) };
    },
    read: (g) => ({ table: g.read(whole), backup: g.read(whole, "backup") }),
    /** Also gives a tensor whose shape is the new table, which only a short table can be. */
    ...(size <= 8 && {
      shape(g, row, at, index) {
        const table = g.update(g.read(whole), row, at);
        const [shaped] = g.apply(Op.BROADCAST_TO, [index, table], [Array(size).fill(-1)]);
        return { ...store(g, table, index), shaped };
      },
    }),
  };

  const CARRIED = { at: [1], end: [1], row: [rowSize] };
  const isLess = (g, at, end) => {
    const [less] = g.apply(Op.LESS, [at, end], [[1]]);
    g.tensors[less].dtype = "bool";
    return { less };
  };
  return writeModel(
    ...Object.entries(signatures).map(([name, build]) => subgraph(name, name === "read" ? {} : WRITE, build)),
    subgraph(undefined, {}, (g) => {
      g.assign(g.apply(Op.BROADCAST_TO, [g.constant(1), g.constant(size)], [whole])[0]);
      g.assign(g.constant(0), "backup");
    }),
    subgraph(undefined, CARRIED, isLess),
    subgraph(undefined, CARRIED, (g, at, end, row) => {
      g.assign(g.update(g.read(whole), row, at));
      return { at: g.add(at, g.constant(1)), end, row };
    }),
    subgraph(undefined, { ...CARRIED, table: whole }, isLess),
    subgraph(undefined, { ...CARRIED, table: whole }, (g, at, end, row, table) => ({
      at: g.add(at, g.constant(1)),
      end,
      row,
      table: g.update(table, row, at),
    })),
  );
}

/** Makes the inputs of a signature that writes. */
export const writeInputs = (row, at, index, end = 0) => ({
  row: Int32Array.from(row),
  at: Int32Array.of(at),
  index: Int32Array.of(index),
  end: Int32Array.of(end),
});
