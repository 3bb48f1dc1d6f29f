'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');

const { load } = require('nnapid');

const { temporaryFolder } = require('./support/daemon');
const { writeOnnx } = require('./support/onnx');

/** Word i has the vector [i, 1], which becomes [i + 3, 2 i + 4] times the gain. */
const embedder = writeOnnx({
  inputs: [
    ['ids', 'INT64', ['batch', 'length']],
    ['gain', 'FLOAT', []],
  ],
  outputs: [
    ['vectors', 'FLOAT', ['batch', 'length', 2]],
    ['count', 'INT64', []],
  ],
  weights: [
    ['table', [5, 2], [0, 1, 1, 1, 2, 1, 3, 1, 4, 1]],
    ['matrix', [2, 2], [1, 2, 3, 4]],
  ],
  nodes: [
    ['Gather', ['table', 'ids'], 'rows'],
    ['MatMul', ['rows', 'matrix'], 'sums'],
    ['Mul', ['sums', 'gain'], 'vectors'],
    ['Size', ['ids'], 'count'],
  ],
});

const inputsOf = (ids, shape) => ({
  ids: { data: BigInt64Array.from(ids, BigInt), shape },
  gain: Float32Array.of(2),
});

describe('an ONNX file', () => {
  it('runs at several shapes on one loaded model', async () => {
    const file = path.join(temporaryFolder(), 'named like.tflite');
    fs.writeFileSync(file, embedder);
    const model = await load(file);
    const check = async (shape) => {
      const ids = Array.from({ length: shape[0] * shape[1] }, (_, i) => (3 * i) % 5);
      const [vectors, count] = await model.run(inputsOf(ids, shape));
      assert.deepEqual(vectors.shape, [...shape, 2]);
      assert.deepEqual(vectors.data, Float32Array.from(ids.flatMap((i) => [2 * i + 6, 4 * i + 8])));
      assert.deepEqual([count.shape, count.data], [[], BigInt64Array.of(BigInt(ids.length))]);
    };
    // prettier-ignore
    const shapes = [[1, 4], [3, 17], [2, 0], [1, 1], [4, 300], [1, 4]];
    for (const shape of shapes) await check(shape);
    await Promise.all(shapes.map(check));
    model.release();
  });

  it('describes its ports as the file does', async () => {
    const model = await load(embedder);
    assert.deepEqual(
      model.inputs.map(({ name, type, shape }) => [name, type, shape.length]),
      [
        ['ids', 'int64', 2],
        ['gain', 'float32', 0],
      ],
    );
    model.release();
  });

  it('survives a run with an index out of range', async () => {
    const model = await load(embedder);
    await assert.rejects(model.run(inputsOf([5], [1, 1])), /holds 5, which is out of range/);
    const [{ data }] = await model.run(inputsOf([-1], [1, 1]));
    assert.deepEqual([...data], [14, 24]);
    model.release();
  });

  it('is refused if it is cut short', async () => {
    await assert.rejects(load(embedder.subarray(0, 90)), { code: 'BAD_DATA', message: /damaged/ });
  });
});
