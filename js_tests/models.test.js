'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');

const { load } = require('nnapid');

const { describeShared, readNpy } = require('./support/shared');

/** The root mean square of the difference, over the standard deviation of what was expected. */
function relativeError(actual, expected, channels = Infinity) {
  const depth = expected.shape.at(-1) ?? 1;
  let [count, sum, squares, errors] = [0, 0, 0, 0];
  for (let i = 0; i < expected.data.length; i++) {
    if (i % depth >= channels) continue;
    const value = Number(expected.data[i]);
    count++;
    sum += value;
    squares += value ** 2;
    errors += (Number(actual.data[i]) - value) ** 2;
  }
  return Math.sqrt(errors / (squares - sum ** 2 / count));
}

describeShared('published models', 'models', (folder) => {
  const { models } = require(path.join(folder, 'manifest.json'));
  for (const [name, { outputs: limits }] of Object.entries(models)) {
    it(`${name} gives the right answer`, async () => {
      const read = (file) => readNpy(path.join(folder, name, `${file}.npy`));
      const model = await load(path.join(folder, name, 'model.tflite'));
      const outputs = [...(await model.run(model.inputs.map((_, i) => read(`input_${i}`))))];
      model.release();
      assert.equal(outputs.length, limits.length);
      limits.forEach(({ tolerance, compared_channels: channels }, index) => {
        const expected = read(`expected_${index}`);
        assert.deepEqual(outputs[index].shape, expected.shape);
        const error = relativeError(outputs[index], expected, channels);
        assert.ok(error <= tolerance, `output ${index}: error ${error} exceeds ${tolerance}`);
      });
    });
  }
});
