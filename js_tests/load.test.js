'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { pathToFileURL } = require('node:url');

const { load } = require('nnapid');

const { temporaryFolder } = require('./support/daemon');
const { accumulator, sumAndDifference, writeTflite } = require('./support/tflite');

const badData = (message) => ({ code: 'BAD_DATA', message });
const valuesOf = (outputs) => Array.from(outputs, ({ data }) => [...data]);
const [a, b] = [Float32Array.of(5, 7), Float32Array.of(1, 2)];
const SUM_AND_DIFFERENCE = [
  [6, 9],
  [4, 5],
];

describe('load', () => {
  it('reads a path, a URL and every kind of buffer', async () => {
    const bytes = sumAndDifference();
    const file = path.join(temporaryFolder(), 'modèle 1.TFLITE');
    fs.writeFileSync(file, bytes);
    const unaligned = Buffer.concat([Buffer.of(0), bytes]).subarray(1);
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    for (const source of [file, pathToFileURL(file), unaligned, view, bytes.slice().buffer]) {
      const model = await load(source);
      assert.deepEqual(valuesOf(await model.run([a, b])), SUM_AND_DIFFERENCE);
      model.release();
    }
  });

  it('names what is wrong with a file or an option', async () => {
    const bytes = sumAndDifference();
    await assert.rejects(load('/no/such.tflite'), { name: 'NnapidError', message: /such\.tflite/ });
    await assert.rejects(load(bytes.subarray(0, 100)), { code: 'BAD_DATA' });
    await assert.rejects(load(new ArrayBuffer(0)), { code: 'BAD_DATA' });
    await assert.rejects(load(7), badData(/a path or a buffer/));
    await assert.rejects(load('a\0b'), badData(/a path/));
    await assert.rejects(load(new URL('data:,')), badData(/file: URL/));
    await assert.rejects(load(bytes, { thread: 1 }), badData(/'threads'.*not 'thread'/));
    await assert.rejects(load(bytes, { batchSize: 0 }), badData(/batchSize/));
    await assert.rejects(load(bytes, { priority: 'top' }), badData(/'low', 'medium', 'high'/));
  });

  it('has read a buffer by the time that it returns', async () => {
    const bytes = new Uint8Array(3 << 20);
    bytes.set(sumAndDifference());
    const loading = load(bytes);
    structuredClone(bytes.fill(0).buffer, { transfer: [bytes.buffer] });
    assert.deepEqual(valuesOf(await (await loading).run([a, b])), SUM_AND_DIFFERENCE);
  });

  it('gives inputs the shapes asked for', async () => {
    const file = path.join(temporaryFolder(), 'open.tflite');
    fs.writeFileSync(file, sumAndDifference(undefined, { signature: [-1, 2] }));
    const model = await load(file, { shapes: [null, [2, 2]] });
    const { sum } = await model.run([a, Float32Array.of(1, 2, 3, 4)]);
    assert.deepEqual(sum.shape, [2, 2]);
    assert.deepEqual([...sum.data], [6, 9, 8, 11]);
    await assert.rejects(load(file, { shapes: [2, 2] }), badData(/a shape must be an array/));
    await assert.rejects(load(file, { shapes: [null, null, [1]] }), { code: 'BAD_DATA' });
    await assert.rejects(load(file, { shapes: [[1, 2]], batchSize: 1 }), badData(/not both/));
    const fromBytes = await load(fs.readFileSync(file), { shapes: [null, [2, 2]] });
    assert.deepEqual(fromBytes.inputs, model.inputs);
  });

  it('takes every option', async () => {
    const model = await load(sumAndDifference(), {
      batchSize: 2,
      threads: 1,
      precision: 'fp16',
      priority: 'low',
      preference: 'low',
      device: 'nnapi-reference',
      cacheDir: temporaryFolder(),
      reconnectTimeout: 0,
    });
    const { sum } = await model.run([Float32Array.of(1, 2, 3, 4), Float32Array.of(1, 1, 1, 1)]);
    assert.deepEqual(sum.shape, [2, 2]);
    assert.deepEqual([...sum.data], [2, 3, 4, 5]);
  });
});

describe('a loaded model', () => {
  let model;
  before(async () => (model = await load(sumAndDifference())));
  after(() => model.release());

  it('takes inputs by name, in order, or as earlier outputs', async () => {
    const outputs = await model.run({ b, a: { data: a, shape: [1, 2] } });
    assert.deepEqual(Object.keys(outputs), ['sum', 'difference']);
    assert.deepEqual(valuesOf(outputs), SUM_AND_DIFFERENCE);
    const { sum } = await model.run([...outputs]);
    assert.deepEqual([...sum.data], [10, 14]);
    assert.deepEqual(valuesOf(outputs), SUM_AND_DIFFERENCE);
  });

  it('names what is wrong with the inputs', async () => {
    for (const [inputs, message] of [
      [undefined, /must be an object/],
      [a, /takes 2 inputs \('a', 'b'\), not 1/],
      [[1, 2], /typed array/],
      [{ a }, /'b' is missing/],
      [{ a, b, c: b }, /no input 'c'/],
      [{ a, b: null }, /'b' is float32 and needs a Float32Array, not null/],
      [{ a, b: new Uint8Array(8) }, /not Uint8Array/],
      [{ a, b: new Float32Array(3) }, /shape \[1, 2\] and needs 2 elements, not 3/],
      [{ a, b: { data: b, shape: [2, 1] } }, /shape \[1, 2\], not \[ 2, 1 \]/],
    ]) {
      await assert.rejects(model.run(inputs), badData(message));
    }
  });

  it('reads inputs at the call, however many runs are waiting', async () => {
    const reused = new Float32Array(5).subarray(3);
    const { signal } = new AbortController();
    const runs = Array.from({ length: 500 }, (_, i) => model.run([reused.fill(i), b], { signal }));
    (await Promise.all(runs)).forEach(({ sum }, i) =>
      assert.deepEqual([...sum.data], [i + 1, i + 2]),
    );
  });

  it('shares large inputs, among aborted runs too, and gives their memory back', async () => {
    const mappings = () => fs.readFileSync('/proc/self/maps', 'utf8').split('nnapid-input').length;
    const before = mappings();
    const size = 20000;
    const large = await load(sumAndDifference(), { batchSize: size / 2 });
    const [reused, ones] = [new Float32Array(size + 3).subarray(3), new Float32Array(size).fill(1)];
    const runs = Array.from({ length: 40 }, async (_, i) => {
      const controller = new AbortController();
      const running = large.run([reused.fill(i), ones], controller);
      if (i % 3 === 0) controller.abort();
      if (i % 3 === 0) return assert.rejects(running, { name: 'AbortError' });
      assert.deepEqual((await running).sum.data, new Float32Array(size).fill(i + 1));
    });
    assert.ok(mappings() > before);
    await Promise.all(runs);
    assert.deepEqual((await large.run([ones, ones])).difference.data, new Float32Array(size));
    large.release();
    while (mappings() > before) await sleep(5);
  });

  it('rejects aborted runs with the reason, and spares the others', async () => {
    const controller = new AbortController();
    const reason = new Error('no longer wanted');
    const isReason = (error) => error === reason;
    const options = [{ signal: controller.signal }, { signal: controller.signal, timeout: 1e4 }];
    const aborted = options.map((each) => assert.rejects(model.run([a, b], each), isReason));
    const spared = model.run([a, b]);
    controller.abort(reason);
    await Promise.all(aborted);
    await assert.rejects(model.run([a, b], options[0]), isReason);
    assert.deepEqual(valuesOf(await spared), SUM_AND_DIFFERENCE);
  });

  it('describes and dequantizes quantized tensors', async () => {
    const quantization = { scale: 0.5, zeroPoint: -3 };
    const quantized = await load(sumAndDifference(undefined, { type: 'int8', ...quantization }));
    assert.deepEqual(quantized.inputs[0], { name: 'a', type: 'int8', shape: [1, 2], quantization });
    const { sum } = await quantized.run([Int8Array.of(-1, 1), Int8Array.of(-2, -3)]);
    assert.deepEqual(sum.quantization, quantization);
    assert.deepEqual([...sum.data], [0, 1]);
    assert.deepEqual([...sum.toFloat32()], [1.5, 2]);
  });

  it('widens FP16 outputs', async () => {
    const halves = await load(sumAndDifference(undefined, { type: 'float16' }));
    const { sum } = await halves.run([Uint16Array.of(0xbe00, 0x7c00), new Uint16Array(2)]);
    assert.deepEqual([...sum.toFloat32()], [-1.5, Infinity]);
    sum.data.set([0x0001, 0x7e00]);
    assert.deepEqual([...sum.toFloat32()], [2 ** -24, NaN]);
  });

  it('gives every tensor a usable name of its own', async () => {
    const odd = await load(sumAndDifference(['data', '', '__proto__', '__proto__']));
    const outputs = await odd.run({ data: a, input_1: b });
    assert.deepEqual(Object.keys(outputs), ['__proto__', '__proto___1']);
    assert.deepEqual(valuesOf(outputs), SUM_AND_DIFFERENCE);
  });

  it('sizes an output whose shape depends on the data', async () => {
    const filler = await load(
      writeTflite({
        tensors: [
          { name: 'size', type: 'int32', shape: [1] },
          { shape: [], data: Float32Array.of(7) },
          { name: 'filled', shape: [1], signature: [-1] },
        ],
        operators: [['FILL', [0, 1], [2]]],
        inputs: [0],
        outputs: [2],
      }),
    );
    for (const size of [3, 1, 20000, 2]) {
      const { filled } = await filler.run(Int32Array.of(size));
      assert.deepEqual(filled.shape, [size]);
      assert.deepEqual([...filled.data], Array(size).fill(7));
    }
  });

  it('shapes an output whose rank depends on the data', async () => {
    const filler = await load(
      writeTflite({
        tensors: [
          { name: 'sizes', type: 'int32', shape: [2] },
          { shape: [], data: Float32Array.of(7) },
          { name: 'filled', shape: [] },
        ],
        operators: [['FILL', [0, 1], [2]]],
        inputs: [0],
        outputs: [2],
      }),
    );
    const { filled } = await filler.run(Int32Array.of(2, 3));
    assert.deepEqual(filled.shape, [2, 3]);
    assert.deepEqual([...filled.data], Array(6).fill(7));
  });

  it('remembers only through a state', async () => {
    const recurrent = await load(accumulator());
    const add = async (x, state) =>
      (await recurrent.run(Float32Array.of(x), { state })).total.data[0];
    const [first, second] = [recurrent.createState(), recurrent.createState()];
    assert.deepEqual([await add(1), await add(1)], [1, 1]);
    assert.deepEqual([await add(1, first), await add(5, second), await add(2, first)], [1, 5, 3]);
    const running = add(1, first);
    await assert.rejects(add(1, first), { code: 'BAD_STATE' });
    assert.equal(await running, 4);
    first.reset();
    assert.equal(await add(2, first), 2);
    await assert.rejects(add(1, model.createState()), badData(/this model's createState/));
  });
});
