'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs/promises');
const { Worker } = require('node:worker_threads');

const { load } = require('nnapid');

const { runNode } = require('./support/child');
const { compile, counter, doubler, endlessExecution, prepare } = require('./support/graphs');
const { sumAndDifference } = require('./support/tflite');

const released = { code: 'BAD_STATE', message: /has been released/ };
const detach = ({ buffer }) => structuredClone(buffer, { transfer: [buffer] });

/** A program whose async body sees everything in support/graphs.js. */
const program = (body) => `
  Object.assign(globalThis, require(${JSON.stringify(require.resolve('./support/graphs'))}));
  (async () => { ${body} })();`;

describe('releasing', () => {
  it('lets a computation finish, and refuses later calls', async () => {
    const model = await doubler();
    const compilation = await compile(model);
    const burst = await compilation.createBurst();
    const view = Float32Array.of(1, 2);
    const execution = await prepare(compilation, [view], [view]);
    const idle = await prepare(compilation, [view], [view]);
    const running = execution.startCompute({ burst });
    for (const object of [model, compilation, burst, execution]) {
      object[Symbol.dispose]();
      object.release();
    }
    await running;
    assert.deepEqual([...view], [2, 4]);
    await assert.rejects(model.createCompilation(), released);
    await assert.rejects(compilation.createExecution(), released);
    await assert.rejects(execution.startCompute(), released);
    await assert.rejects(idle.startCompute(), released);
  });

  it('is safe while a compilation is being finished', async () => {
    const model = await doubler();
    const compilation = await model.createCompilation();
    const finishing = compilation.finish();
    compilation.release();
    model.release();
    assert.equal(await finishing, 0);
    await assert.rejects(compilation.createExecution(), released);
  });

  it("lets a loaded model's runs finish", async () => {
    const model = await load(sumAndDifference());
    const inputs = [Float32Array.of(1, 2), Float32Array.of(3, 4)];
    const runs = Array.from({ length: 20 }, () => model.run(inputs));
    model[Symbol.dispose]();
    for (const { sum } of await Promise.all(runs)) assert.deepEqual([...sum.data], [4, 6]);
    await assert.rejects(model.run(inputs), released);
  });

  it('is done by the garbage collector otherwise, but not for what is in use', async () => {
    const body = `
      const { status } = require('nnapid');
      const { setTimeout: sleep } = require('node:timers/promises');
      const held = async () => (await status()).engine.weight_images;
      const view = new Float32Array(64).fill(1);
      let execution = await (async () => {
        const graph = await Builder.create();
        const input = graph.operand(float32(1, 64));
        const weights = graph.floats([64, 64], Array(4096).fill(process.pid % 997 + 1));
        const operands = [input, weights, graph.floats([64], Array(64).fill(0)), graph.int(0)];
        const output = graph.operation(nn.FULLY_CONNECTED, operands, float32(1, 64));
        return prepare(await compile(await graph.finish([input], [output])), [view], [view]);
      })();
      gc();
      await sleep(10);
      await execution.startCompute();
      const during = await held();
      execution = undefined;
      do { gc(); await sleep(10); } while ((await held()) >= during);
      console.log(view[0] / (process.pid % 997 + 1));`;
    assert.equal(await runNode('--expose-gc', '-e', program(body)), '64');
  });
});

describe('detaching a buffer', () => {
  it('does not disturb a computation that reads it', async () => {
    const [input, output] = [new Float32Array(1e5).fill(1), new Float32Array(1e5)];
    const execution = await prepare(await compile(await doubler(1e5)), [input], [output]);
    const running = execution.startCompute();
    new Float32Array(detach(input)).fill(7);
    await assert.doesNotReject(running);
    assert.ok(output.every((value) => value === 2));
    await assert.rejects(execution.startCompute(), {
      code: 'BAD_DATA',
      message: /input 0.*detached/,
    });
  });

  it('fails a computation that writes it, and leaves the new owner alone', async () => {
    const [input, output] = [new Float32Array(1e5).fill(1), new Float32Array(1e5)];
    const execution = await prepare(await compile(await doubler(1e5)), [input], [output]);
    const running = execution.startCompute();
    const moved = new Float32Array(detach(output));
    await assert.rejects(running, { code: 'BAD_DATA', message: /output 0.*detached/ });
    assert.ok(moved.every((value) => value === 0));
  });
});

describe('the process', () => {
  it('keeps its timers and files going during many computations', async () => {
    const compilation = await compile(await counter());
    const controller = new AbortController();
    const executions = await Promise.all(
      Array.from({ length: 8 }, () => endlessExecution(compilation)),
    );
    const runs = executions.map((execution) => execution.startCompute(controller));
    await fs.readFile(__filename);
    controller.abort();
    for (const { reason } of await Promise.allSettled(runs))
      assert.equal(reason.name, 'AbortError');
  });

  it('waits for work, and then exits with objects still open', async () => {
    const body = `
      globalThis.kept = await compile(await doubler());
      globalThis.burst = await kept.createBurst();
      const view = Float32Array.of(1, 2);
      await (await prepare(kept, [view], [view])).startCompute({ burst });
      console.log(view.join());`;
    assert.equal(await runNode('-e', program(body)), '2,4');
  });

  it('can exit in mid-run', async () => {
    const body = `
      (await endlessExecution(await compile(await counter()))).startCompute();
      setTimeout(() => { console.log('leaving'); process.exit(0); }, 20);`;
    assert.equal(await runNode('-e', program(body)), 'leaving');
  });
});

describe('a worker thread', () => {
  const startWorker = (body) =>
    new Worker(program(`const { parentPort } = require('node:worker_threads'); ${body}`), {
      eval: true,
    });

  it('computes, and ends by itself', async () => {
    const worker = startWorker(
      'parentPort.postMessage(await evaluate(await doubler(), [Float32Array.of(1, 2)], new Float32Array(2)));',
    );
    const [[result], [exitCode]] = await Promise.all([
      once(worker, 'message'),
      once(worker, 'exit'),
    ]);
    assert.deepEqual([result, exitCode], [[2, 4], 0]);
  });

  it('can be ended in mid-run, which stops its work', async () => {
    const worker = startWorker(`
      const compilation = await compile(await counter());
      for (let i = 0; i < 10; i++) (await endlessExecution(compilation)).startCompute();
      parentPort.postMessage('running');`);
    await once(worker, 'message');
    await worker.terminate();
    const view = Float32Array.of(1, 2);
    await (await prepare(await compile(await doubler()), [view], [view])).startCompute();
    assert.deepEqual([...view], [2, 4]);
  });
});
