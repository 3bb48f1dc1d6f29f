// How late the event loop runs while a model loads and runs, embedded and through a daemon.
//
//   node bench/event_loop.js MODEL.tflite
'use strict';

const { monitorEventLoopDelay } = require('node:perf_hooks');
const { setTimeout: sleep } = require('node:timers/promises');

const { load } = require('nnapid');

const { onEachBackend, zeroInputs } = require('./node_support');

const SECONDS = 3;
const RUNS_PER_LOAD = 5;

/**
 * The delays include the 1 ms between samples.
 * @param {() => Promise<unknown>} work
 */
async function delaysDuring(work) {
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  for (const end = performance.now() + SECONDS * 1000; performance.now() < end;) await work();
  delays.disable();
  const ms = (/** @type {number} */ percentile) => (delays.percentile(percentile) / 1e6).toFixed(2);
  return `median ${ms(50)} ms, 99th percentile ${ms(99)} ms, worst ${ms(100)} ms`;
}

/** @param {string} file */
async function loadAndRun(file) {
  const model = await load(file);
  const inputs = zeroInputs(model);
  for (let run = 0; run < RUNS_PER_LOAD; run++) await model.run(inputs);
  model.release();
}

async function main() {
  console.log(`idle:     ${await delaysDuring(() => sleep(100))}`);
  await onEachBackend(async (name) => {
    console.log(`${name}:`.padEnd(9), await delaysDuring(() => loadAndRun(process.argv[2])));
  });
}

main();
