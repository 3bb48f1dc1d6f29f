// Conway's Game of Life as a WebNN graph. The board stays in the engine from step to step.
//
//   node examples/webnn.mjs
//
// For a browser that has WebNN, serve this folder and open webnn.html.
/* global MLGraphBuilder */

if (!globalThis.navigator?.ml && globalThis.process) await import('nnapid/register');

const SIDE = 6;
const STEPS = 8;
const board = /** @type {const} */ ({ dataType: 'float32', shape: [1, 1, SIDE, SIDE] });

const context = await navigator.ml.createContext();
const builder = new MLGraphBuilder(context);

// With the cell itself counting half, it lives if the sum is 2.5, 3 or 3.5.
const weights = builder.constant(
  { dataType: 'float32', shape: [1, 1, 3, 3] },
  Float32Array.of(1, 1, 1, 1, 0.5, 1, 1, 1, 1),
);
const sums = builder.conv2d(builder.input('cells', board), weights, { padding: [1, 1, 1, 1] });
const distance = builder.abs(builder.sub(sums, builder.constant('float32', 3)));
const lives = builder.lesser(distance, builder.constant('float32', 0.75));
const graph = await builder.build({ next: builder.cast(lives, 'float32') });

const usage = { ...board, readable: true, writable: true };
let [cells, next] = [await context.createTensor(usage), await context.createTensor(usage)];
const glider = [1, SIDE + 2, 2 * SIDE, 2 * SIDE + 1, 2 * SIDE + 2];
context.writeTensor(
  cells,
  Float32Array.from({ length: SIDE * SIDE }, (_, at) => Number(glider.includes(at))),
);

for (let step = 0; step < STEPS; step++) {
  context.dispatch(graph, { cells }, { next });
  [cells, next] = [next, cells];
}

const result = new Float32Array(await context.readTensor(cells));
context.destroy();

export const picture = Array.from(result, (cell, at) =>
  (at && at % SIDE === 0 ? '\n' : '').concat(cell ? '#' : '.'),
).join('');
console.log(picture);
