'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');

const { load } = require('nnapid');

const { privateAddress, startDaemon, temporaryFolder } = require('./support/daemon');
const { compile, counter, endlessExecution } = require('./support/graphs');
const { startReplicas } = require('./support/replicas');
const { accumulator, sumAndDifference, writeTflite } = require('./support/tflite');

async function expectSum(model, value, options) {
  const inputs = [Float32Array.of(value, 0), Float32Array.of(1, 2)];
  const running = model.run(inputs, options);
  inputs[0].fill(-1); // A retry must use the inputs as they were at the call.
  assert.deepEqual([...(await running).sum.data], [value + 1, 2]);
}

describe('when a daemon dies @once', () => {
  const usualAddress = process.env.NNAPID_ADDRESS;
  let daemon;

  beforeEach(async () => {
    daemon = await startDaemon();
    process.env.NNAPID_ADDRESS = daemon.address;
  });

  afterEach(async () => {
    await daemon.stop('SIGKILL');
    process.env.NNAPID_ADDRESS = usualAddress;
  });

  it('NNAPI objects answer DEAD_OBJECT', async () => {
    const execution = await endlessExecution(await compile(await counter()));
    const failure = assert.rejects(execution.startCompute(), { code: 'DEAD_OBJECT' });
    await daemon.stop('SIGKILL');
    await failure;
    await assert.rejects(execution.startCompute(), { code: 'DEAD_OBJECT' });
  });

  it('a loaded model waits for the next one, and keeps its state', async () => {
    const patient = { reconnectTimeout: 20000 };
    const model = await load(sumAndDifference(), patient);
    const recurrent = await load(accumulator(), patient);
    const state = recurrent.createState();
    await recurrent.run(Float32Array.of(2), { state });
    await daemon.stop('SIGKILL');
    const runs = Promise.all(Array.from({ length: 20 }, (_, i) => expectSum(model, i)));
    model.release();
    await sleep(30);
    daemon = await startDaemon(daemon.address);
    await runs;
    assert.equal((await recurrent.run(Float32Array.of(3), { state })).total.data[0], 5);
  });

  for (const [fate, contents] of [
    ['replaced', sumAndDifference()],
    ['truncated', ''],
  ]) {
    it(`a loaded model stays itself though its file is ${fate}`, async () => {
      const file = path.join(temporaryFolder(), 'model.tflite');
      const weights = { shape: [50000], data: new Float32Array(50000).fill(2) };
      const tensors = [{ shape: [1] }, weights, { shape: [50000] }];
      const operators = [['MUL', [0, 1], [2]]];
      fs.writeFileSync(file, writeTflite({ tensors, operators, inputs: [0], outputs: [2] }));
      const model = await load(file, { reconnectTimeout: 20000 });
      fs.writeFileSync(file, contents);
      assert.deepEqual((await model.run(Float32Array.of(1))).output_0.data, weights.data);
      await daemon.stop('SIGKILL');
      daemon = await startDaemon(daemon.address);
      assert.deepEqual((await model.run(Float32Array.of(1))).output_0.data, weights.data);
    });
  }

  it('a large input is shared with the next one too', async () => {
    const model = await load(sumAndDifference(), { batchSize: 10000, reconnectTimeout: 20000 });
    for (const value of [1, 2]) {
      const input = new Float32Array(20000).fill(value);
      const { sum } = await model.run([input, input]);
      assert.deepEqual(sum.data, new Float32Array(20000).fill(2 * value));
      await daemon.stop('SIGKILL');
      daemon = await startDaemon(daemon.address);
    }
    model.release();
  });

  it('a run fails if none comes back in time, and a later one recovers', async () => {
    const model = await load(sumAndDifference(), { reconnectTimeout: 30 });
    await daemon.stop('SIGKILL');
    await assert.rejects(expectSum(model, 1), { code: 'DEAD_OBJECT', message: /socket/ });
    daemon = await startDaemon(daemon.address);
    await expectSum(model, 1);
  });

  it("a run's timeout and signal also end its wait", async () => {
    const model = await load(sumAndDifference(), { reconnectTimeout: Infinity });
    await daemon.stop('SIGKILL');
    await assert.rejects(expectSum(model, 1, { timeout: 20 }), {
      code: 'MISSED_DEADLINE_TRANSIENT',
    });
    await assert.rejects(expectSum(model, 1, { signal: AbortSignal.timeout(20) }), {
      name: 'TimeoutError',
    });
  });

  it('an address that never answered is an error at once', async () => {
    process.env.NNAPID_ADDRESS = privateAddress();
    await assert.rejects(load(sumAndDifference(), { reconnectTimeout: Infinity }), {
      code: 'UNAVAILABLE_DEVICE',
    });
  });

  it('no run fails behind HAProxy, whichever replica it was', async () => {
    const cluster = await startReplicas();
    try {
      process.env.NNAPID_ADDRESS = cluster.address;
      const model = await load(sumAndDifference(), { reconnectTimeout: 20000 });
      for (const index of [0, 1]) {
        let killing;
        const client = async (id) => {
          for (let run = 0; run < 100; run++) {
            if (run === 30) killing ??= cluster.kill(index);
            await expectSum(model, 1000 * id + run);
          }
        };
        await Promise.all([0, 1, 2, 3, 4, 5, 6, 7].map(client));
        await killing;
        await cluster.restart(index);
      }
    } finally {
      await cluster.stop();
    }
  });
});
