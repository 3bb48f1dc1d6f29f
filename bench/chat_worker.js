// nnapid's side of language_models.py: MODEL THREADS. It runs a chat in a daemon of its own for each
// line of its input, as chat_peers.py describes.
'use strict';

const fs = require('node:fs');
const readline = require('node:readline');

const { load } = require('nnapid');

const { startDaemon } = require('../js_tests/support/daemon');
const { Decoder } = require('./decoder');

/**
 * @param {number} pid
 * @param {string} field
 */
function residentBytes(pid, field) {
  const status = fs.readFileSync(`/proc/${pid}/status`, 'utf8');
  return 1024 * Number(status.match(`${field}:\\s*(\\d+) kB`)?.[1]);
}

/**
 * @param {import('nnapid').LoadedModel} model
 * @param {{prompt: number[], fed: number[]}} request
 */
async function chat(model, { prompt, fed }) {
  const decoder = new Decoder(model);
  const start = performance.now();
  await decoder.prefill(prompt);
  const promptMs = performance.now() - start;
  const steps = [];
  for (const token of fed) steps.push(await decoder.step(token));
  decoder.release();
  return { prompt_ms: promptMs, step_ms: steps.map(({ ms }) => ms), best: steps.map(({ best }) => [best]) };
}

async function main() {
  const [file, threads] = process.argv.slice(2);
  const daemon = await startDaemon();
  process.env.NNAPID_ADDRESS = daemon.address;
  const before = residentBytes(process.pid, 'VmRSS');
  const model = await load(file, { carry: true, threads: Number(threads) });
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const result = await chat(model, JSON.parse(line));
    const peak = residentBytes(daemon.pid, 'VmHWM') + residentBytes(process.pid, 'VmHWM') - before;
    console.log(JSON.stringify({ ...result, peak }));
  }
  model.release();
  await daemon.stop();
}

main();
