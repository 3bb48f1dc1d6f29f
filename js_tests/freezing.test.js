// Unless a test sets a limit on silence, there is none: whatever depends on the daemon hangs.
'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const { setTimeout: sleep } = require('node:timers/promises');
const { Worker } = require('node:worker_threads');

const { load, status } = require('nnapid');

const { runNode } = require('./support/child');
const { startDaemon } = require('./support/daemon');
const { compile, doubler, prepare } = require('./support/graphs');
const { writeTflite } = require('./support/tflite');

const MIB = 1 << 20;
const late = { code: 'MISSED_DEADLINE_TRANSIENT' };

const doubling = (length) =>
  writeTflite({
    tensors: [{ shape: [length] }, { name: 'twice', shape: [length] }],
    operators: [['ADD', [0, 0], [1]]],
    inputs: [0],
    outputs: [1],
  });

async function loadAndRun(length, options) {
  const model = await load(doubling(length), options);
  const input = new Float32Array(length).fill(1);
  const check = async () => assert.equal((await model.run(input)).twice.data[length - 1], 2);
  await check();
  return { model, input, check };
}

function countOpen(kind) {
  const target = (name) => {
    try {
      return fs.readlinkSync(`/proc/self/fd/${name}`);
    } catch {
      return ''; // Closed meanwhile.
    }
  };
  return fs.readdirSync('/proc/self/fd').filter((name) => target(name).includes(kind)).length;
}

/** Objects are freed on another thread. */
async function eventually(condition) {
  for (let tries = 0; !condition(); tries++) {
    assert.ok(tries < 2000, `never true: ${condition}`);
    await sleep(5);
  }
}

describe('when a daemon freezes @once', () => {
  const usual = { NNAPID_SILENCE_MS: '', NNAPID_ADDRESS: 'embedded', ...process.env };
  let daemon;

  /** Loads a model, freezes the daemon, and goes on to `body`. */
  const program = (body) => `
    const nnapid = require('nnapid');
    const file = require('./js_tests/support/tflite').sumAndDifference();
    const inputs = [new Float32Array(2), new Float32Array(2)];
    nnapid.load(file).then(async (model) => {
      process.kill(${daemon.pid}, 'SIGSTOP');
      await require('node:timers/promises').setTimeout(50);
      ${body}
    });`;
  const BEGIN_EVERYTHING = `
    for (let i = 0; i < 10; i++) model.run(inputs);
    void [model.describe(), nnapid.status(), nnapid.load(file)];
    await require('node:timers/promises').setTimeout(50);`;
  const BUSY_WORKER = `${BEGIN_EVERYTHING}
    require('node:worker_threads').parentPort.postMessage(0);`;

  beforeEach(async () => {
    daemon = await startDaemon();
    process.env.NNAPID_ADDRESS = daemon.address;
    process.env.NNAPID_SILENCE_MS = '0';
  });

  afterEach(async () => {
    await daemon.stop('SIGKILL');
    Object.assign(process.env, usual);
  });

  it('every call fails once it counts as dead, and a model recovers when it wakes', async () => {
    process.env.NNAPID_SILENCE_MS = '600';
    const { model, check } = await loadAndRun(2, { reconnectTimeout: 0 });
    const view = new Float32Array(2);
    const execution = await prepare(await compile(await doubler()), [view], [view]);
    await daemon.freeze();
    const silent = { code: /DEAD_OBJECT|UNAVAILABLE_DEVICE/, message: /has not answered/ };
    const calls = [check(), status(), load(doubling(2)), execution.startCompute()];
    await Promise.all(calls.map((call) => assert.rejects(call, silent)));
    daemon.thaw();
    await check();
    model.release();
  });

  it("an execution's timeout ends it", async () => {
    const view = new Float32Array(2);
    const execution = await prepare(await compile(await doubler()), [view], [view]);
    execution.setTimeout(20);
    await daemon.freeze();
    await assert.rejects(execution.startCompute(), late);
  });

  it('runs that time out keep nothing, even behind others that wait', async () => {
    const { model, input, check } = await loadAndRun(1 << 15);
    await daemon.freeze();
    const before = countOpen('nnapid-input');
    const timeOut = async () => {
      for (let i = 0; i < 20; i++) await assert.rejects(model.run(input, { timeout: 1 }), late);
      await eventually(() => countOpen('nnapid-input') <= before + 8);
    };
    await timeOut();
    const patient = Array.from({ length: Math.max(4, os.cpus().length) }, check);
    await timeOut();
    daemon.thaw();
    await Promise.all(patient);
    model.release();
  });

  it('the queue is bounded, spares other models, and gives its memory back', async () => {
    const [{ model, input }, other] = [await loadAndRun(MIB / 4), await loadAndRun(MIB)];
    await daemon.freeze();
    const before = process.memoryUsage.rss();
    const controller = new AbortController();
    const start = () => model.run(input, controller).catch((error) => error);
    const outcomes = Array.from({ length: 200 }, start);
    const spared = other.check();
    controller.abort();
    const refusals = (await Promise.all(outcomes)).filter(({ name }) => name !== 'AbortError');
    assert.deepEqual(
      refusals.map(({ code }) => code),
      Array(200 - 192).fill('RESOURCE_EXHAUSTED_TRANSIENT'),
    );
    await eventually(() => process.memoryUsage.rss() < before + 96 * MIB);
    daemon.thaw();
    await spared;
    for (const each of [model, other.model]) each.release();
  });

  it('Node exits after a run has timed out', async () => {
    const body = `await model.run(inputs, { timeout: 20 }).catch(({ code }) => console.log(code));`;
    assert.equal(await runNode('-e', program(body)), late.code);
  });

  it("process.exit() does not wait, for its own work or for a worker's", async () => {
    const own = `${BEGIN_EVERYTHING} console.log('leaving'); process.exit(0);`;
    assert.equal(await runNode('-e', program(own)), 'leaving');
    daemon.thaw();
    const main = `
      const { Worker } = require('node:worker_threads');
      new Worker(${JSON.stringify(program(BUSY_WORKER))}, { eval: true }).on('message', () => {
        console.log('leaving');
        process.exit(0);
      });`;
    assert.equal(await runNode('-e', main), 'leaving');
  });

  it('worker.terminate() does not wait, and what it leaves ends by itself', async () => {
    const worker = new Worker(program(BUSY_WORKER), { eval: true });
    await once(worker, 'message');
    await worker.terminate();
    daemon.thaw();
    while ((await status()).memory.client_bytes > 0) await sleep(5);
  });

  it('restarts leave no socket behind', async () => {
    const { model, check } = await loadAndRun(1 << 15, { reconnectTimeout: 20000 });
    const before = countOpen('socket:');
    for (let restart = 0; restart < 3; restart++) {
      await daemon.stop('SIGKILL');
      daemon = await startDaemon(daemon.address);
      await check();
    }
    await eventually(() => countOpen('socket:') <= before);
    model.release();
  });
});
