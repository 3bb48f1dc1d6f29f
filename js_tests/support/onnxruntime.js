// Runs a small classifier in onnxruntime-web, on its own kernels and on our WebNN. Prints the
// results, and how many executions a daemon counted for each.
'use strict';

require('nnapid/register');
const { status } = require('nnapid');
const ort = require('onnxruntime-web/all');
const { startDaemon } = require('./daemon');
const { writeOnnx } = require('./onnx');

const noise = (dims) =>
  Array.from({ length: dims.reduce((a, b) => a * b) }, (_, i) => Math.sin(i * i));
const weights = (name, ...dims) => [name, dims, noise(dims)];

const IMAGE = [1, 3, 8, 8];
const model = writeOnnx({
  inputs: [['image', 'FLOAT', IMAGE]],
  outputs: [['scores', 'FLOAT', [1, 10]]],
  weights: [weights('filter', 4, 3, 3, 3), weights('bias', 4), weights('dense', 4, 10)],
  nodes: [
    ['Conv', ['image', 'filter', 'bias'], 'sums'],
    ['Relu', ['sums'], 'features'],
    ['GlobalAveragePool', ['features'], 'means'],
    ['Flatten', ['means'], 'row'],
    ['Gemm', ['row', 'dense'], 'logits'],
    ['Softmax', ['logits'], 'scores'],
  ],
});

async function run(options) {
  const count = async () => (await status()).latency.executions;
  const session = await ort.InferenceSession.create(model, options);
  const before = await count();
  const { scores } = await session.run({ image: new ort.Tensor('float32', noise(IMAGE), IMAGE) });
  await session.release();
  return [[...scores.data], (await count()) - before];
}

async function main() {
  const daemon = await startDaemon();
  process.env.NNAPID_ADDRESS = daemon.address;
  ort.env.wasm.numThreads = 1;
  const [ours, oursCounted] = await run({
    executionProviders: ['webnn'],
    extra: { session: { disable_cpu_ep_fallback: '1' } },
  });
  const [own, ownCounted] = await run({ executionProviders: ['wasm'] });
  console.log(JSON.stringify({ own, ours, executions: { own: ownCounted, ours: oursCounted } }));
  await daemon.stop();
}

main();
