// What serving a language model from Node costs, and whether it picks another runtime's tokens.
//
//   node bench/chats.js MODEL [--threads N] [--reference FILE.json] [--only time|memory]
//
// The reference has a `prompt`, and in `best` the five likeliest tokens of each later step.
'use strict';

const { fork } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { monitorEventLoopDelay } = require('node:perf_hooks');
const { parseArgs } = require('node:util');

const { load, status } = require('nnapid');

const { startDaemon } = require('../js_tests/support/daemon');
const { Decoder } = require('./decoder');

const CHATS = 8;
const ROUNDS = 10;
const TURN = 8;

const { values, positionals } = parseArgs({
  options: { threads: { type: 'string' }, reference: { type: 'string' }, only: { type: 'string' } },
  allowPositionals: true,
});
/** @type {{prompt: number[], best: number[][]}} */
const { prompt, best } = values.reference
  ? JSON.parse(fs.readFileSync(values.reference, 'utf8'))
  : { prompt: Array.from({ length: 128 }, (_, i) => 500 + i), best: Array(64).fill([500]) };
const fed = [prompt[prompt.length - 1], ...best.slice(0, -1).map(([token]) => token)];

/** @param {string} address */
async function loadAt(address) {
  process.env.NNAPID_ADDRESS = address;
  const model = await load(positionals[0], { carry: true, threads: Number(values.threads ?? 1) });
  // A signature is compiled on first use, wherever the address then points.
  for (const { name } of model.signatures) await model.describe({ signature: name });
  return model;
}

/** @param {import('nnapid').LoadedModel} model */
async function prompted(model) {
  const decoder = new Decoder(model);
  await decoder.prefill(prompt.slice(0, -1));
  return decoder;
}

/** @param {number[]} numbers */
const median = (numbers) => [...numbers].sort((a, b) => a - b)[numbers.length >> 1];
/** @param {number} bytes */
const mib = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

/**
 * The two back ends take turns of a few steps, so that they meet the same machine.
 * @param {import('nnapid').LoadedModel[]} models
 */
async function timeSteps(models) {
  /** @type {number[][]} */
  const times = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    const decoders = [await prompted(models[0]), await prompted(models[1])];
    for (let at = 0; at < fed.length; at += TURN) {
      for (const [i, decoder] of decoders.entries()) {
        for (const token of fed.slice(at, at + TURN)) times[i].push((await decoder.step(token)).ms);
      }
    }
    for (const decoder of decoders) decoder.release();
  }
  const [embedded, served] = times.map(median);
  // Each step is set against its twin of a moment before, so that the machine's drift cancels.
  const added = (100 * (median(times[1].map((ms, i) => ms / times[0][i])) - 1)).toFixed(1);
  console.log(`a step: ${embedded.toFixed(2)} ms embedded, ${served.toFixed(2)} ms in the daemon, which adds ${added}%`);
}

/** @param {import('nnapid').LoadedModel} model */
async function watchOneChat(model) {
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  const decoder = await prompted(model);
  const ranks = [];
  for (const [i, token] of fed.entries()) ranks.push(best[i].indexOf((await decoder.step(token)).best));
  delays.disable();
  decoder.release();
  const ms = (/** @type {number} */ percentile) => (delays.percentile(percentile) / 1e6).toFixed(2);
  console.log(`the event loop's delay, with 1 ms between samples: 99th percentile ${ms(99)} ms, worst ${ms(100)} ms`);
  if (!values.reference) return;
  const [first, near] = [ranks.filter((rank) => rank === 0), ranks.filter((rank) => rank >= 0)];
  console.log(`of ${ranks.length} tokens, ${first.length} are the reference's best, and ${near.length} among its five best`);
}

/** A client process, which holds its chat until its parent lets go. */
async function holdOneChat() {
  const model = await loadAt(String(process.env.NNAPID_ADDRESS));
  const decoder = await prompted(model);
  for (const token of fed) await decoder.step(token);
  process.send?.('done');
  await once(process, 'disconnect');
  decoder.release();
  model.release();
}

/** Each chat is a process of its own, which loads the model for itself. */
async function measureMemory() {
  const daemon = await startDaemon();
  process.env.NNAPID_ADDRESS = daemon.address;
  const clients = [];
  while (clients.length < CHATS) {
    const client = fork(__filename, process.argv.slice(2));
    clients.push(client);
    const [message] = await Promise.race([once(client, 'message'), once(client, 'exit')]);
    if (message !== 'done') throw new Error('a client failed');
    if (clients.length > 1 && clients.length < CHATS) continue;
    const { memory, models } = Object(await status());
    console.log(`${clients.length} chats of ${prompt.length + fed.length - 1} tokens: the daemon has ${mib(memory.resident_bytes)}, and was sent ${mib(models.archived_bytes)} of weights`);
  }
  for (const client of clients) client.disconnect();
  await daemon.stop();
}

async function measureTime() {
  const daemon = await startDaemon();
  const models = [await loadAt('embedded'), await loadAt(daemon.address)];
  await timeSteps(models);
  await watchOneChat(models[1]);
  for (const model of models) model.release();
  await daemon.stop();
}

async function main() {
  if (process.send) return holdOneChat();
  if (values.only !== 'memory') await measureTime();
  if (values.only !== 'time') await measureMemory();
}

main();
