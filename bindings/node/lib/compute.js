// One computation, for both levels of the API.
'use strict';

const { abortable } = require('./abort');
const { codes } = require('./constants');
const { hasCode } = require('./errors');
const { native } = require('./native');

/** @typedef {import('./addon').Handle} Handle */

/**
 * Another thread uses `bytes`, so no user code may be able to reach, and so detach, its buffer.
 * After an abort that thread may go on using it for a while.
 * @typedef {object} Binding
 * @property {Uint8Array<ArrayBuffer> | null} bytes
 * @property {Handle} [memory] Holds an input, in place of `bytes`.
 * @property {import('./addon').TypeArguments} [type]
 * @property {number[]} [declared] An output's shape, for a library that cannot report it.
 * @property {Uint32Array} [shape] An input's, in place of `type`.
 * @property {boolean} [mayGrow] An output that outgrows `bytes` is given in the report.
 */

/**
 * @typedef {object} Settings
 * @property {number} [timeout]
 * @property {number} [loopTimeout]
 * @property {boolean} [measureTiming]
 * @property {boolean} [profile]
 * @property {Handle} [burst]
 * @property {Handle} [state]
 * @property {(work: Promise<unknown>) => void} [onStart] Gets the work, which may outlast an abort.
 * @property {AbortSignal} [signal]
 */

/**
 * @typedef {object} Report
 * @property {number[][]} shapes
 * @property {(ArrayBuffer | undefined)[]} [grown]
 * @property {Error} [shortage] The OUTPUT_INSUFFICIENT_SIZE error, if the outputs did not fit.
 * @property {Map<number, number | undefined>} [durations]
 * @property {unknown} [profile]
 */

const REPORTS_SHAPES = native.featureLevel() >= codes.FEATURE_LEVEL_3;
const DURATION_CODES = Object.keys(codes)
  .filter((name) => name.includes('DURATION_'))
  .map((name) => codes[name]);

/**
 * @param {Handle} compilation
 * @param {readonly Binding[]} inputs
 * @param {readonly Binding[]} outputs
 * @param {Settings} settings
 * @returns {Promise<Report>}
 */
async function compute(compilation, inputs, outputs, settings) {
  const { timeout = 0, loopTimeout, measureTiming = false, profile = false, signal } = settings;
  signal?.throwIfAborted();
  const execution = native.createExecution(compilation);
  const readShapes = () =>
    outputs.map(({ declared = [] }, index) =>
      REPORTS_SHAPES ? native.outputDimensions(execution, index) : declared,
    );
  try {
    inputs.forEach(({ bytes, memory, shape, type = [] }, i) => {
      if (shape) native.setInputShape(execution, i, shape);
      if (memory) native.setInputFromMemory(execution, i, memory);
      else native.setInput(execution, i, bytes, ...type);
    });
    outputs.forEach(({ bytes, mayGrow, type = [] }, i) => {
      native.setOutput(execution, i, bytes, ...type);
      if (mayGrow) native.letOutputGrow(execution, i);
    });
    native.configureExecution(execution, timeout, loopTimeout, measureTiming, profile);
    if (settings.state) native.setState(execution, settings.state);
    const work = native.compute(execution, settings.burst, [inputs, outputs]);
    settings.onStart?.(work);
    await abortable(work, signal, () => native.cancel(execution));
    return {
      shapes: readShapes(),
      grown: outputs.map(({ mayGrow }, i) => (mayGrow ? native.grownOutput(execution, i) : undefined)),
      durations: measureTiming
        ? new Map(DURATION_CODES.map((code) => [code, native.duration(execution, code)]))
        : undefined,
      profile: profile ? JSON.parse(native.profile(execution)) : undefined,
    };
  } catch (error) {
    if (!hasCode(error, 'OUTPUT_INSUFFICIENT_SIZE')) throw error;
    return { shapes: readShapes(), shortage: /** @type {Error} */ (error) };
  } finally {
    native.release(execution);
  }
}

module.exports = { DURATION_CODES, compute };
