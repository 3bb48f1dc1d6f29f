// A MobileNet built through WebNN, beside the same .tflite file. All ways take turns.
//
//   node bench/webnn.js MOBILENET.tflite...
'use strict';

const { readFileSync } = require('node:fs');

const { load } = require('nnapid');
const { MLGraphBuilder, ml } = require('nnapid/webnn');

const { graphs } = require('../bindings/node/lib/webnn/graph');
const { onEachBackend, zeroInputs } = require('./node_support');
const { buildMobileNet } = require('./webnn_mobilenet');

const ROUNDS = 101;

/** @param {number[]} numbers */
const median = (numbers) => [...numbers].sort((a, b) => a - b)[numbers.length >> 1];

/**
 * A call writes the image, dispatches and reads every output. It gives the first.
 * @param {string} file
 * @param {'nchw' | 'nhwc'} layout
 * @param {any} pixels
 */
async function throughWebnn(file, layout, pixels) {
  const context = await ml.createContext();
  const builder = new MLGraphBuilder(context);
  const model = buildMobileNet(builder, readFileSync(file), layout);
  const graph = await builder.build({ .../** @type {{}} */ (model.outputs) });
  const [image, ...outputs] = await Promise.all(
    [model.image, ...model.outputs].map(({ dataType, shape }) =>
      context.createTensor({ dataType, shape, readable: true, writable: true }),
    ),
  );
  const data = model.inLayout(pixels);
  const call = async () => {
    context.writeTensor(image, data);
    context.dispatch(graph, { image }, { .../** @type {{}} */ (outputs) });
    return (await Promise.all(outputs.map((output) => context.readTensor(output))))[0];
  };
  return { call, plan: await graphs.of(graph).describe(), end: () => context.destroy() };
}

/** @param {string} file */
async function compare(file) {
  const model = await load(file);
  const [pixels] = zeroInputs(model);
  const scale = pixels instanceof Float32Array ? 1 / 256 : 1;
  for (let i = 0; i < pixels.length; i++) pixels[i] = ((i * i) % 251) * scale;
  const [expected] = await model.run([pixels]);
  const ways = [await throughWebnn(file, 'nhwc', pixels), await throughWebnn(file, 'nchw', pixels)];
  const calls = [() => model.run([pixels]), ...ways.map(({ call }) => call)];
  /** @type {number[][]} */
  const times = calls.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, call] of calls.entries()) {
      await call(); // It warms the caches.
      const start = performance.now();
      await call();
      times[index].push(performance.now() - start);
    }
  }
  console.log(`  ${file}: ${median(times[0]).toFixed(2)} ms`);
  for (const [index, { call, plan, end }] of ways.entries()) {
    const ratio = median(times[index + 1].map((time, round) => time / times[0][round]));
    const scores = Reflect.construct(expected.data.constructor, [await call()]);
    const errors = [...expected.data].map((each, i) => Math.abs(Number(each) - scores[i]));
    const types = new Set(plan.steps.filter((step) => step.multiply_adds).map((step) => step.type));
    console.log(
      `    ${index ? 'NCHW' : 'NHWC'}: ${ratio.toFixed(3)} times that, with layers in ${[...types]}.`,
      `Scores differ by ${Math.max(...errors)} at most.`,
    );
    end();
  }
  model.release();
}

onEachBackend(async (name) => {
  console.log(name);
  for (const file of process.argv.slice(2)) await compare(file);
});
