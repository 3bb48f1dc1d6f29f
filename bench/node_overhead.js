// What the daemon adds to a call from Node. All ways take turns, so that drift hits them alike.
//
//   node bench/node_overhead.js MODEL.tflite...
'use strict';

const { getNeuralNetworkContext, load } = require('nnapid');

const { onEachBackend, zeroInputs } = require('./node_support');

const ROUNDS = 101;
const MILLISECONDS_PER_TURN = 10;

/** @typedef {() => Promise<unknown>} Call */

/** An execution that computes next to nothing, so that its time is all overhead. */
async function emptyExecution() {
  const nn = getNeuralNetworkContext();
  const model = await nn.createModel();
  const type = { type: nn.TENSOR_FLOAT32, dimensions: [1] };
  model.addOperand(type);
  model.addOperand(type);
  model.addOperation(nn.NEG, [0], [1]);
  model.identifyInputsAndOutputs([0], [1]);
  await model.finish();
  const compilation = await model.createCompilation();
  await compilation.finish();
  const execution = await compilation.createExecution();
  execution.setInput(0, new Float32Array(1));
  execution.setOutput(0, new Float32Array(1));
  return { execution, compilation };
}

/** @param {string[]} files */
async function prepareCalls(files) {
  const { execution, compilation } = await emptyExecution();
  const burst = await compilation.createBurst();
  /** @type {Record<string, Call>} */
  const calls = {
    'one-element NEG': () => execution.startCompute(),
    'one-element NEG, burst': () => execution.startCompute({ burst }),
  };
  for (const file of files) {
    const model = await load(file, { threads: 1 });
    const inputs = zeroInputs(model);
    calls[file] = () => model.run(inputs);
  }
  return calls;
}

/** @param {number[]} numbers */
const median = (numbers) => numbers.sort((a, b) => a - b)[numbers.length >> 1];

/**
 * The median in microseconds, after a call that warms the caches.
 * @param {Call} call
 */
async function takeTurn(call) {
  await call();
  const times = [];
  const end = performance.now() + MILLISECONDS_PER_TURN;
  do {
    const start = performance.now();
    await call();
    times.push(1000 * (performance.now() - start));
  } while (performance.now() < end);
  return median(times);
}

/** @type {Record<string, Call>} */
let embeddedCalls;

// A compilation stays where it was made, so the embedded ones can race those of the daemon.
onEachBackend(async (_, daemon) => {
  const calls = await prepareCalls(process.argv.slice(2));
  if (!daemon) {
    embeddedCalls = calls;
    return;
  }
  for (const [name, call] of Object.entries(calls)) {
    const embedded = [];
    const added = [];
    for (let round = 0; round < ROUNDS; round++) {
      embedded.push(await takeTurn(embeddedCalls[name]));
      added.push((await takeTurn(call)) - embedded[round]);
    }
    const us = (/** @type {number[]} */ times) => `${median(times).toFixed(0)} us`;
    console.log(`${name}: embedded ${us(embedded)}, the daemon adds ${us(added)}`);
  }
});
