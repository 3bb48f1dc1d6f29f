// What the daemon adds to a call from Node. All ways take turns, so that drift hits them alike.
//
//   node bench/node_overhead.js MODEL.tflite...
'use strict';

const { getNeuralNetworkContext, load } = require('nnapid');

const { onEachBackend, zeroInputs } = require('./node_support');

const ROUNDS = 15;
const MILLISECONDS_PER_TURN = 40;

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

/**
 * @param {Call[]} calls
 * @returns {Promise<number[]>} Each one's median, in microseconds.
 */
async function race(calls) {
  const times = calls.map(() => /** @type {number[]} */ ([]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, call] of calls.entries()) {
      for (const end = performance.now() + MILLISECONDS_PER_TURN; performance.now() < end;) {
        const start = performance.now();
        await call();
        times[index].push(1000 * (performance.now() - start));
      }
    }
  }
  return times.map((list) => Math.round(list.sort((a, b) => a - b)[list.length >> 1]));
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
    const [embedded, remote] = await race([embeddedCalls[name], call]);
    console.log(
      `${name}: embedded ${embedded} us, daemon ${remote} us, added ${remote - embedded} us`,
    );
  }
});
