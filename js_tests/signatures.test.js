'use strict';

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

const { load, status } = require('nnapid');

const { describeShared } = require('./support/shared');
const { writeTflite } = require('./support/tflite');

const WIDTH = 64;
const doubling = {
  shape: [WIDTH, WIDTH],
  data: Float32Array.from({ length: WIDTH * WIDTH }, (_, i) => (i % (WIDTH + 1) ? 0 : 2)),
};
const port = (name, alias) => ({ name, alias, shape: [1, WIDTH], signature: [-1, WIDTH] });

/** Both signatures read the same weights: `double` gives 2x, and `triple` 2x + x. */
const twoSignatures = () =>
  writeTflite(
    {
      name: 'double',
      tensors: [port('double_x:0', 'x'), doubling, port('call:0', 'y')],
      operators: [['FULLY_CONNECTED', [0, 1, -1], [2]]],
      inputs: [0],
      outputs: [2],
    },
    {
      name: 'triple',
      tensors: [port('triple_x:0', 'x'), doubling, port('twice'), port('call:1', 'z')],
      operators: [
        ['FULLY_CONNECTED', [0, 1, -1], [2]],
        ['ADD', [0, 2], [3]],
      ],
      inputs: [0],
      outputs: [3],
    },
  );
const rows = (count) => ({
  data: Float32Array.from({ length: count * WIDTH }, (_, i) => i),
  shape: [count, WIDTH],
});
const times = (factor, { data }) => data.map((x) => x * factor);

describe('signatures', () => {
  it('run by name, and their ports answer to both names', async () => {
    const model = await load(twoSignatures());
    assert.deepEqual(
      model.signatures.map(({ name }) => name),
      ['double', 'triple'],
    );
    const x = rows(1);
    assert.deepEqual((await model.run({ x })).y.data, times(2, x));
    const outputs = await model.run({ 'triple_x:0': x }, { signature: 'triple' });
    assert.deepEqual(outputs.z.data, times(3, x));
    assert.equal(outputs['call:1'], outputs.z);
    assert.equal([...outputs].length, 1);
    await assert.rejects(model.run({ x }, { signature: 'Triple' }), /it has 'double', 'triple'/);
    model.release();
  });

  it('pack their weights once for a hundred lengths', async () => {
    const model = await load(twoSignatures());
    await model.run(rows(1));
    const packings = async () => (await status()).engine.cache_misses;
    const before = await packings();
    assert(before > 0);
    for (let length = 1; length <= 100; length++) {
      const x = rows(length);
      const [y] = await model.run(x, { signature: length % 2 ? 'triple' : 'double' });
      assert.deepEqual([y.shape, y.data], [x.shape, times(length % 2 ? 3 : 2, x)]);
    }
    assert.equal(await packings(), before);
    model.release();
  });
});

describe('sizes that come with each run', () => {
  it('may be empty, and must fit the file', async () => {
    const model = await load(twoSignatures());
    assert.deepEqual(model.inputs[0].shapeSignature, [-1, WIDTH]);
    assert.deepEqual((await model.run(rows(0))).y.shape, [0, WIDTH]);
    const narrow = { data: rows(1).data, shape: [2, WIDTH / 2] };
    await assert.rejects(model.run(narrow), { code: 'BAD_DATA' });
    await assert.rejects(model.run({ ...rows(1), shape: [2, WIDTH] }), { code: 'BAD_DATA' });
    model.release();
  });

  it('give an output as much room as it turns out to need', async () => {
    const model = await load(
      writeTflite({
        tensors: [
          { type: 'bool', shape: [1], signature: [-1] },
          { type: 'int64', shape: [1, 1], signature: [-1, 1] },
        ],
        operators: [['WHERE', [0], [1]]],
        inputs: [0],
        outputs: [1],
      }),
    );
    for (const count of [3, 50000, 0]) {
      const [places] = await model.run({ data: new Uint8Array(count).fill(1), shape: [count] });
      assert.deepEqual(places.shape, [count, 1]);
      assert.deepEqual(
        places.data,
        BigInt64Array.from({ length: count }, (_, i) => BigInt(i)),
      );
    }
    model.release();
  });

  it('keep the type and rank of an int64 scalar', async () => {
    const scalar = () => ({ type: 'int64', shape: [] });
    const tensors = [scalar(), scalar()];
    const operators = [['MUL', [0, 0], [1]]];
    const model = await load(writeTflite({ tensors, operators, inputs: [0], outputs: [1] }));
    const [square] = await model.run(BigInt64Array.of(100000n));
    assert.deepEqual([square.shape, square.data[0]], [[], 10000000000n]);
    model.release();
  });
});

describeShared('converted models with signatures', 'cases/run_signatures.js', (script) => {
  it('give their recorded answers', () => {
    const parent = path.join(path.dirname(script), 'signatures');
    const folders = fs.readdirSync(parent).map((name) => path.join(parent, name));
    const report = execFileSync(process.execPath, [script, path.dirname(__dirname), ...folders]);
    assert.match(String(report), /passed, 0 failed/);
  });
});
