'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');

const { load, status } = require('nnapid');

const { startDaemon } = require('./support/daemon');
const { describeShared, readNpy } = require('./support/shared');
const { accumulator, notebook, sumAndDifference, writeTflite } = require('./support/tflite');

const NAMED = { carry: { kv_cache: 'kv_cache' } };
const names = (ports) => ports.map(({ name, alias }) => alias ?? name);

async function write(model, options, value, at, pick = at) {
  const inputs = { value: Float32Array.of(value), at: Int32Array.of(at), pick: Int32Array.of(pick) };
  return (await model.run(inputs, options)).picked.data[0];
}

async function contents(model, state) {
  const values = [];
  for (let pick = 0; pick < 4; pick++) {
    const { picked } = await model.run(Int32Array.of(pick), { state, signature: 'peek' });
    values.push(picked.data[0]);
  }
  return values;
}

describe('carry', () => {
  it("pairs LiteRT's cache ports, across signatures", async () => {
    const model = await load(notebook(), { carry: true });
    assert.deepEqual(names(model.inputs), ['value', 'at', 'pick']);
    assert.deepEqual(names(model.outputs), ['picked']);
    assert.deepEqual(model.signatures[1].outputs, []);
    const state = model.createState();
    await model.run([Float32Array.of(5, 6), Int32Array.of(1)], { state, signature: 'fill' });
    assert.equal(await write(model, { state }, 7, 3, 2), 6);
    assert.equal(await write(model, { state }, 8, 0, 3), 7);
    assert.equal(await write(model, {}, 8, 0, 3), 0);
    state.reset();
    assert.equal(await write(model, { state }, 8, 0, 3), 0);
  });

  for (const device of ['nnapid-cpu', 'nnapi-reference']) {
    it(`lets a signature only read or only write what is named, on ${device}`, async () => {
      const model = await load(notebook(), { ...NAMED, device });
      const state = model.createState();
      await model.run(Float32Array.of(1, 2), { state, signature: 'replace' });
      await write(model, { state }, 9, 2);
      assert.deepEqual(await contents(model, state), [1, 2, 9, 2]);
    });
  }

  it('lets a tensor grow from nothing', async () => {
    const list = { shape: [1], signature: [-1] };
    const file = writeTflite({
      tensors: [
        { name: 'past_key_values.0', ...list },
        { name: 'x', shape: [1] },
        { name: 'present.0', ...list },
        { name: 'doubled', ...list },
      ],
      operators: [
        ['CONCATENATION', [0, 1], [2]],
        ['ADD', [2, 2], [3]],
      ],
      inputs: [0, 1],
      outputs: [2, 3],
    });
    const model = await load(file, { carry: true });
    const state = model.createState();
    for (const expected of [[2], [2, 4], [2, 4, 6]]) {
      const { doubled } = await model.run(Float32Array.of(expected.length), { state });
      assert.deepEqual([...doubled.data], expected);
    }
  });

  it('counts a step once when its output outgrows its room, after many that fitted', async () => {
    const file = writeTflite({
      tensors: [
        { name: 'size', shape: [1], type: 'int32' },
        { name: 'past', shape: [] },
        { shape: [], data: Float32Array.of(1) },
        { name: 'present', shape: [] },
        { name: 'counts', shape: [1], signature: [-1] },
      ],
      operators: [
        ['ADD', [1, 2], [3]],
        ['FILL', [0, 3], [4]],
      ],
      inputs: [0, 1],
      outputs: [3, 4],
    });
    const model = await load(file, { carry: true });
    const state = model.createState();
    for (const [step, size] of [1, 1, 1, 1, 1, 1, 5000, 2].entries()) {
      const { counts } = await model.run(Int32Array.of(size), { state });
      assert.deepEqual([...counts.data], Array(size).fill(step + 1));
    }
  });

  it('feeds each input its own output, when they cross', async () => {
    const file = writeTflite({
      tensors: ['a', 'b', 'x', 'a+x', 'a+b', 'a-b'].map((name) => ({ name, shape: [1, 1] })),
      operators: [
        ['ADD', [0, 2], [3]],
        ['ADD', [0, 1], [4]],
        ['SUB', [0, 1], [5]],
      ],
      inputs: [0, 1, 2],
      outputs: [3, 4, 5],
    });
    const model = await load(file, { carry: { 'a+x': 'b', 'a+b': 'a' }, batchSize: 2 });
    const state = model.createState();
    for (let [a, b, step] = [0, 0, 0]; step < 6; [a, b, step] = [a + b, a + 1, step + 1]) {
      const [difference] = await model.run(Float32Array.of(1, 3), { state });
      assert.deepEqual([...difference.data], [a - b, 3 * (a - b)]);
    }
  });

  it('refuses what it cannot pair', async () => {
    for (const [file, carry, message] of [
      [sumAndDifference(), true, /no output of the model is named as a cache/],
      [notebook(), { kv_cahce: 'kv_cache' }, /no output "kv_cahce"/],
      [notebook(), { kv_cache: 'past' }, /no input "past"/],
      [notebook(), { picked: 'at' }, /"at" is TENSOR_INT32 \[1\], and cannot be fed/],
      [sumAndDifference(), { sum: 'a', difference: 'a' }, /"a" is carried twice/],
      [notebook(), ['kv_cache'], /carry must be/],
      [notebook(), { kv_cache: true }, /carry must be/],
    ]) {
      await assert.rejects(load(file, { carry }), { code: 'BAD_DATA', message });
    }
  });
});

describeShared("carry in LiteRT's decoders", 'cases/signatures', (folder) => {
  for (const name of fs.readdirSync(folder).filter((each) => each.startsWith('llama'))) {
    it(`gives LiteRT's logits for ${name}`, async () => {
      const file = (base) => path.join(folder, name, base);
      const model = await load(file('model.tflite'), { carry: true });
      const state = model.createState();
      // With quantized weights, LiteRT's own two paths differ by up to 0.15.
      const tolerance = name.includes('_int') ? 0.3 : 1e-4;
      const steps = JSON.parse(fs.readFileSync(file('steps.json')));
      assert.ok(steps.some(({ expected }) => expected.logits));
      for (const { signature, inputs, expected } of steps) {
        const [tokens, input_pos] = [inputs.tokens, inputs.input_pos].map(file).map(readNpy);
        const { logits } = await model.run({ tokens, input_pos }, { signature, state });
        if (!expected.logits) continue;
        const errors = readNpy(file(expected.logits)).data.map((x, i) => Math.abs(x - logits.data[i]));
        assert.ok(Math.max(...errors) <= tolerance, `an error of ${Math.max(...errors)}`);
      }
    });
  }
});

describe('a state', () => {
  let model, state;
  beforeEach(async () => {
    model = await load(notebook(), NAMED);
    state = model.createState();
    await write(model, { state }, 1, 0);
  });
  afterEach(() => model.release());

  it('is unchanged by a run that fails after writing to it', async () => {
    for (const at of [0, 1]) await assert.rejects(write(model, { state }, 2, at, 99));
    assert.deepEqual(await contents(model, state), [1, 0, 0, 0]);
  });

  it('is unchanged by a run that is aborted, however late', async () => {
    for (let wait = 0; wait < 3; wait += 0.25) {
      const controller = new AbortController();
      const running = write(model, { state, signal: controller.signal }, 2, 0);
      // The run starts, and may end in the engine, before the event loop can hear of that.
      for (let i = 0; i < 20; i++) await null;
      for (const end = performance.now() + wait; performance.now() < end; );
      controller.abort();
      await assert.rejects(running, { name: 'AbortError' });
      assert.deepEqual(await contents(model, state), [1, 0, 0, 0]);
    }
  });

  it('has clones that go their own way', async () => {
    const clone = state.clone();
    const empty = model.createState().clone();
    await Promise.all([write(model, { state }, 2, 1), write(model, { state: clone }, 3, 2)]);
    const grandchild = clone.clone();
    clone.release();
    assert.deepEqual(await contents(model, state), [1, 2, 0, 0]);
    assert.deepEqual(await contents(model, grandchild), [1, 0, 3, 0]);
    assert.deepEqual(await contents(model, empty), [0, 0, 0, 0]);
    await assert.rejects(contents(model, clone), { code: 'BAD_STATE', message: /released/ });
  });

  it('serves one run at a time, which outlasts its release', async () => {
    const running = write(model, { state }, 2, 1, 0);
    assert.throws(() => state.clone(), { code: 'BAD_STATE' });
    await assert.rejects(write(model, { state }, 3, 1), { code: 'BAD_STATE' });
    state.release();
    assert.equal(await running, 1);
  });

  it("clones a recurrent layer's memory too", async () => {
    const recurrent = await load(accumulator());
    const add = async (to, x) => (await recurrent.run(Float32Array.of(x), { state: to })).total.data[0];
    const first = recurrent.createState();
    await add(first, 2);
    const second = first.clone();
    assert.deepEqual([await add(first, 1), await add(second, 5)], [3, 7]);
  });
});

describe('a state in a daemon @once', () => {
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

  it('is lost with it, and says so until it is reset', async () => {
    const model = await load(notebook(), { ...NAMED, reconnectTimeout: 20000 });
    const [state, unused] = [model.createState(), model.createState()];
    await write(model, { state }, 1, 0);
    await daemon.stop('SIGKILL');
    const lost = { code: 'DEAD_OBJECT', message: /state was lost/ };
    await assert.rejects(contents(model, state), lost);
    daemon = await startDaemon(daemon.address);
    assert.equal(await write(model, { state: unused }, 2, 0), 2);
    await assert.rejects(write(model, { state }, 2, 1), lost);
    await assert.rejects(contents(model, state.clone()), lost);
    state.reset();
    assert.deepEqual(await contents(model, state), [0, 0, 0, 0]);
  });

  it('ignores a run that timed out while it was frozen', async () => {
    const model = await load(notebook(), NAMED);
    const state = model.createState();
    await write(model, { state }, 1, 0);
    await daemon.freeze();
    await assert.rejects(write(model, { state, timeout: 20 }, 2, 1), { code: 'MISSED_DEADLINE_TRANSIENT' });
    const next = write(model, { state }, 3, 2);
    daemon.thaw();
    await next;
    assert.deepEqual(await contents(model, state), [1, 0, 3, 0]);
  });

  it('is charged to its client once, until its model is released', async () => {
    const bytes = 4 << 20;
    const charged = async () => Math.round((await status()).clients[0].memory_bytes / bytes);
    const model = await load(notebook(bytes / 4), { carry: true });
    const state = model.createState();
    for (let at = 0; at < 3; at++) await write(model, { state }, 1, at);
    assert.equal(await charged(), 1);
    await write(model, { state: state.clone() }, 1, 0);
    assert.equal(await charged(), 2);
    model.release();
    while (await charged()) await sleep(5);
  });
});
