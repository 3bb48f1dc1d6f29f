'use strict';

const assert = require('node:assert/strict');

const nnapid = require('nnapid');

const { sumAndDifference, writeTflite } = require('./support/tflite');

const doubling = { tensors: [{ shape: [1] }, { shape: [1] }], inputs: [0], outputs: [1] };
const described = (metadata) => writeTflite({ ...doubling, operators: [['ADD', [0, 0], [1]]], metadata });

describe('model.metadata', () => {
  it('has what the file says, frozen, even after release', async () => {
    const model = await nnapid.load(described({ name: 'Doublé', format: 'M001' }));
    model.release();
    assert.deepEqual(model.metadata, { name: 'Doublé', properties: {}, inputs: [{}], outputs: [{}] });
    assert.equal(model.metadata, model.metadata);
    assert.ok(Object.isFrozen(model.metadata.inputs[0]));
  });

  it('has an empty item for each port of a file with none', async () => {
    const model = await nnapid.load(sumAndDifference());
    assert.deepEqual(model.metadata, { properties: {}, inputs: [{}, {}], outputs: [{}, {}] });
    model.release();
  });

  it('throws if it is damaged, and the model runs', async () => {
    const model = await nnapid.load(described({ name: 'Later', format: 'M002' }));
    assert.throws(() => model.metadata, { code: 'BAD_DATA', message: /format M001/ });
    const [doubled] = await model.run(Float32Array.of(2));
    assert.deepEqual([...doubled.data], [4]);
    model.release();
  });
});
