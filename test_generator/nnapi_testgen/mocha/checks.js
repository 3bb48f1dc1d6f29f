/* eslint-disable no-unused-vars -- What follows this header is copied into each generated file. */
'use strict';

const { assert } = /** @type {any} */ (globalThis).chai;

/** @type {(absolute: number, relative: number) => (actual: any, expected: any) => boolean} */
const within = (absolute, relative) => (actual, expected) =>
  Math.abs(Number(actual - expected)) <= absolute + relative * Math.abs(Number(expected));

/** @type {(actual: number, expected: number) => boolean} */
const sameTruth = (actual, expected) => !actual === !expected;

/**
 * What an output starts as, so that an element left unwritten cannot pass.
 * @param {any} expected
 */
function wrongValues(expected) {
  return expected.map((/** @type {number | bigint} */ value) => {
    if (typeof value === 'bigint') return value ^ 64n;
    if (!(expected instanceof Float32Array || expected instanceof Float64Array)) return value ^ 64;
    return Number.isNaN(value) ? 0 : NaN;
  });
}

/**
 * No tolerance applies to an expected NaN or infinity: only the same value matches.
 * @param {string} name
 * @param {ArrayLike<any>} actual
 * @param {ArrayLike<any>} expected
 * @param {(actual: any, expected: any) => boolean} isClose
 */
function assertClose(name, actual, expected, isClose) {
  for (let i = 0; i < expected.length; i++) {
    if (Object.is(actual[i], expected[i])) continue;
    if (Number.isFinite(Number(expected[i])) && isClose(actual[i], expected[i])) continue;
    assert.fail(`${name}[${i}]: expected ${expected[i]}, actual ${actual[i]}`);
  }
}

/**
 * Quantized values may each be a step off, but not most of them.
 * @param {string} name
 * @param {ArrayLike<any>} actual
 * @param {ArrayLike<any>} expected
 * @param {number} mostBias
 * @param {number} mostMeanSquare
 */
function assertNoDrift(name, actual, expected, mostBias, mostMeanSquare) {
  let [bias, meanSquare] = [0, 0];
  for (let i = 0; i < expected.length; i++) {
    const error = Number(actual[i] - expected[i]);
    bias += error / expected.length;
    meanSquare += error ** 2 / expected.length;
  }
  assert(
    Math.abs(bias) <= mostBias && meanSquare <= mostMeanSquare,
    `${name}: bias ${bias.toFixed(3)} (limit ${mostBias}) and ` +
      `mean squared error ${meanSquare.toFixed(3)} (limit ${mostMeanSquare})`,
  );
}

/**
 * Each class must be drawn about as often as the softmax of its logit says.
 * @param {Int32Array} samples
 * @param {Float32Array} logits
 * @param {number} batches
 * @param {number} tolerance
 */
function assertDistribution(samples, logits, batches, tolerance) {
  const [draws, classes] = [samples.length / batches, logits.length / batches];
  for (let batch = 0; batch < batches; batch++) {
    const row = Array.from(logits.subarray(batch * classes, (batch + 1) * classes));
    const highest = row.reduce((a, b) => Math.max(a, b));
    const total = row.reduce((sum, logit) => sum + Math.exp(logit - highest), 0);
    const frequencies = new Float64Array(classes);
    for (const sample of samples.subarray(batch * draws, (batch + 1) * draws)) {
      assert(sample >= 0 && sample < classes, `the sample ${sample} is no class`);
      frequencies[sample] += 1 / draws;
    }
    const probabilities = row.map((logit) => Math.exp(logit - highest) / total);
    assertClose('frequency', frequencies, probabilities, within(tolerance, 0));
  }
}

/**
 * A fault of the test itself, or a daemon that is gone, is not the refusal that it waits for.
 * @param {RegExp} codes
 * @param {() => Promise<void>} run
 */
async function assertRefused(codes, run) {
  try {
    await run();
  } catch (error) {
    const code = String(Object(error).code ?? '');
    const isFault = !code && (error instanceof TypeError || error instanceof ReferenceError);
    if (isFault || !codes.test(code)) throw error;
    return;
  }
  assert.fail('the model ran, but an error was expected');
}
