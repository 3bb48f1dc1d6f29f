'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { setTimeout: sleep } = require('node:timers/promises');
const { Worker } = require('node:worker_threads');

const { runNode } = require('./support/child');
const { privateAddress, startDaemon } = require('./support/daemon');
const { MLGraphBuilder, doubler, float32, floatsOf, ml } = require('./support/webnn');
const { startLongWork, tensorOf } = require('./support/webnn');

const invalidState = { name: 'InvalidStateError' };
const pair = float32(2);

/** A program whose async body sees everything in support/webnn.js. */
const program = (body) => `
  Object.assign(globalThis, require(${JSON.stringify(require.resolve('./support/webnn'))}));
  (async () => { ${body} })();`;

describe('a WebNN context', () => {
  let context;
  beforeEach(async () => (context = await ml.createContext()));
  afterEach(() => context.destroy());

  it('keeps writes, dispatches and reads in the order of the calls', async () => {
    const graph = await doubler(context, pair);
    const [x, y] = [await tensorOf(context, pair), await tensorOf(context, pair)];
    const data = new Float32Array(2);
    const reads = Array.from({ length: 50 }, (_, i) => {
      context.writeTensor(x, data.fill(i));
      context.dispatch(graph, { x }, { y });
      context.dispatch(graph, { x: y }, { y: x });
      return floatsOf(context, x);
    });
    graph.destroy();
    y.destroy();
    assert.deepEqual(
      await Promise.all(reads),
      reads.map((_, i) => [4 * i, 4 * i]),
    );
  });

  it('gives zeroed tensors that do not overlap, whatever was freed before', async () => {
    const live = new Map();
    for (let i = 1; i < 200; i++) {
      const size = 1 + ((i * i * 7919) % (i % 20 ? 3000 : 700000));
      const tensor = await tensorOf(context, { dataType: 'uint8', shape: [size] });
      assert.ok(Buffer.from(await context.readTensor(tensor)).equals(Buffer.alloc(size)));
      live.set(tensor, Buffer.alloc(size, i));
      context.writeTensor(tensor, live.get(tensor));
      const victim = [...live.keys()][(i * 31) % 17];
      if (live.delete(victim)) victim.destroy();
    }
    for (const [tensor, bytes] of live) {
      assert.ok(bytes.equals(Buffer.from(await context.readTensor(tensor))));
    }
  });

  it('reads into a view, unless it is detached meanwhile', async () => {
    const tensor = await tensorOf(context, pair, Float32Array.of(1, 2));
    const room = new Float32Array(4);
    assert.equal(await context.readTensor(tensor, room.subarray(1, 3)), undefined);
    assert.deepEqual([...room], [0, 1, 2, 0]);
    const buffer = new ArrayBuffer(8);
    const reading = context.readTensor(tensor, buffer);
    structuredClone(buffer, { transfer: [buffer] });
    await assert.rejects(reading, TypeError);
  });

  it('takes integers of the other sign', async () => {
    const tensor = await tensorOf(context, { dataType: 'int32', shape: [] }, Uint32Array.of(-1));
    assert.deepEqual([...new Int32Array(await context.readTensor(tensor))], [-1]);
  });

  it('refuses tensors and buffers that do not fit', async () => {
    const other = await ml.createContext();
    const graph = await doubler(context, pair);
    const [x, y, gone] = await Promise.all([1, 2, 3].map(() => tensorOf(context, pair)));
    const closed = await context.createTensor(pair);
    const wrongInputs = [
      y,
      gone,
      await tensorOf(other, pair),
      await tensorOf(context, float32(2, 1)),
      await context.createConstantTensor(pair, new Float32Array(2)),
    ];
    const reading = context.readTensor(gone);
    gone.destroy();
    await assert.rejects(reading, invalidState);
    for (const inputs of [{}, { x, z: closed }, ...wrongInputs.map((each) => ({ x: each }))]) {
      assert.throws(() => context.dispatch(graph, inputs, { y }), TypeError);
    }
    for (const [tensor, data] of [
      [x, new Float32Array(3)],
      [x, new Int32Array(2)],
      [x, [1, 2]],
      [closed, new Float32Array(2)],
      [gone, new Float32Array(2)],
    ]) {
      assert.throws(() => context.writeTensor(tensor, data), TypeError);
      await assert.rejects(context.readTensor(tensor, data), TypeError);
    }
    await assert.rejects(context.createTensor(float32(0)), TypeError);
    graph.destroy();
    assert.throws(() => context.dispatch(graph, { x }, { y }), invalidState);
    other.destroy();
  });

  it('lets timers run during its work, which destroy() stops', async () => {
    const builder = new MLGraphBuilder(context);
    const reading = context.readTensor(await startLongWork(context));
    assert.equal(await Promise.race([reading, sleep(5, 'timer')]), 'timer');
    context.destroy();
    await assert.rejects(reading, invalidState);
    assert.match((await context.lost).message, /destroy/);
    await assert.rejects(context.createTensor(pair), invalidState);
    assert.throws(() => builder.input('x', pair), invalidState);
    assert.throws(() => new MLGraphBuilder(context), invalidState);
  });

  it('gives its tensors back on destroy(), to the collector and when a worker ends', async () => {
    const body = `
      const { readFileSync } = require('node:fs');
      const { setTimeout: sleep } = require('node:timers/promises');
      const { Worker } = require('node:worker_threads');
      const held = () => Number(/RssShmem:\\s*(\\d+)/.exec(readFileSync('/proc/self/status'))[1]);
      const fill = async () =>
        tensorOf(await ml.createContext(), float32(1 << 22), new Float32Array(1 << 22));
      async function release(action) {
        const during = held();
        await action();
        while (held() > 8000) { gc(); await sleep(5); }
        console.log(during > 16000);
      }
      let tensor = await fill();
      await release(() => tensor.destroy());
      tensor = await fill();
      await release(() => (tensor = undefined));
      const worker = new Worker(process.argv[1].replace('FILL', String(fill)), { eval: true });
      await require('node:events').once(worker, 'message');
      await release(() => worker.terminate());`;
    const inWorker = `
      globalThis.kept = await (FILL)();
      require('node:worker_threads').parentPort.postMessage('full');
      setInterval(() => {}, 1000);`;
    const printed = await runNode('--expose-gc', '-e', program(body), program(inWorker));
    assert.equal(printed, 'true\ntrue\ntrue');
  });

  it('can be ended with its worker in mid-run', async () => {
    const body = `
      const context = await ml.createContext();
      context.readTensor(await startLongWork(context));
      require('node:worker_threads').parentPort.postMessage('running');`;
    const worker = new Worker(program(body), { eval: true });
    await once(worker, 'message');
    await worker.terminate();
    const tensor = await tensorOf(context, pair, Float32Array.of(1, 2));
    assert.deepEqual(await floatsOf(context, tensor), [1, 2]);
  });
});

describe("a WebNN context's daemon @once", () => {
  const usualAddress = process.env.NNAPID_ADDRESS;
  afterEach(() => (process.env.NNAPID_ADDRESS = usualAddress));

  it('resolves `lost` by dying, for a busy context and an idle one', async () => {
    const daemon = await startDaemon();
    process.env.NNAPID_ADDRESS = daemon.address;
    const [busy, idle] = [await ml.createContext(), await ml.createContext()];
    const failure = assert.rejects(busy.readTensor(await startLongWork(busy)), invalidState);
    await daemon.stop('SIGKILL');
    await failure;
    for (const { lost } of [busy, idle]) assert.match((await lost).message, /daemon|nnapid/);

    const next = await startDaemon(daemon.address);
    await doubler(await ml.createContext(), pair);
    await next.stop();
  });

  it('must be there when it is named', async () => {
    process.env.NNAPID_ADDRESS = privateAddress();
    await assert.rejects(ml.createContext(), { name: 'NotSupportedError' });
  });
});
