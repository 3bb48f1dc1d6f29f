/* eslint-disable no-unused-vars -- What follows this header joins checks.js in one script. */
'use strict';

/** The test asks for something that the implementation says it does not have. */
class Lack extends Error {}

/** @type {Record<string, any>} */
const ARRAY_OF_TYPE = {
  float32: Float32Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
};

/** What opSupportLimits() may call each argument. Options go by their own names. */
const ARGUMENT_NAMES = [
  ['input', 'inputs', 'a', 'condition'],
  ['b', 'filter', 'indices', 'scale', 'slope', 'trueValue', 'weight'],
  ['zeroPoint', 'falseValue', 'recurrentWeight'],
  ['hiddenState'],
  ['cellState'],
];

/** @param {number} bits */
function halfValue(bits) {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, bits & 1023];
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? (1024 + fraction) * 2 ** (exponent - 25) : fraction * 2 ** -24);
}

/**
 * @param {any} limits An MLTensorLimits, if there is one.
 * @param {{dataType?: string, shape?: number[]}} wanted
 * @param {string} what
 */
function requireSupport(limits, { dataType, shape }, what) {
  if (!limits || !dataType) return;
  if (!limits.dataTypes.includes(dataType)) throw new Lack(`no ${dataType} for ${what}`);
  if (shape && (shape.length < limits.rankRange?.min || shape.length > limits.rankRange?.max)) {
    throw new Lack(`no rank ${shape.length} for ${what}`);
  }
}

/**
 * @param {any} all An MLOpSupportLimits.
 * @param {string} method
 * @param {any[]} given
 */
function requireCall(all, method, given) {
  const limits = all[method];
  if (!limits) throw new Lack(`no ${method}`);
  if (method === 'input') return requireSupport(limits, given[1], 'an input');
  if (method === 'constant') return requireSupport(limits, given[0], 'a constant');
  const options = Object.getPrototypeOf(given.at(-1)) === Object.prototype ? given.at(-1) : {};
  const positional = ARGUMENT_NAMES.map((names, at) => [names.find((n) => n in limits), given[at]]);
  for (const [name, value] of [...positional, ...Object.entries(options)]) {
    for (const operand of [value ?? []].flat()) {
      requireSupport(limits[name], operand, `the ${name} of ${method}`);
    }
  }
  const dataType = method === 'cast' ? given[1] : options.outputDataType;
  requireSupport(limits.output, { dataType }, `the output of ${method}`);
}

/**
 * A builder that holds each call to opSupportLimits() first.
 * @param {any} builder
 * @param {any} limits
 */
const withinLimits = (builder, limits) =>
  new Proxy(builder, {
    get:
      (_, /** @type {string} */ method) =>
      (/** @type {any[]} */ ...given) => {
        requireCall(limits, method, given);
        let result;
        try {
          result = builder[method](...given);
        } catch (error) {
          // The limits name one layout, and only a refusal tells that the other is missing.
          const layout = given.at(-1).inputLayout ?? given.at(-1).layout;
          const isOther = /^n/.test(layout) && layout !== limits.preferredInputLayout;
          if (isOther && /layout/i.test(String(error)))
            throw new Lack(`no ${layout} for ${method}`);
          throw error;
        }
        requireSupport(limits[method].output, result, `the output of ${method}`);
        return result;
      },
  });

/**
 * Builds the graph, dispatches it, and gives each output's numbers.
 * @param {any} context
 * @param {any} builder
 * @param {[string, any, ArrayBuffer | ArrayBufferView][]} inputs Name, operand and data.
 * @param {{operand: any, dataType: string, shape: number[]}[]} outputs
 */
async function runGraph(context, builder, inputs, outputs) {
  const textOf = (/** @type {any} */ { dataType, shape }) => `${dataType} [${shape}]`;
  for (const output of outputs) {
    const [actual, expected] = [output.operand, output].map(textOf);
    if (actual !== expected) throw new Error(`an output is ${actual}, not ${expected}`);
  }
  const nameOutputs = (/** @type {unknown[]} */ list) =>
    Object.fromEntries(list.map((each, index) => [`output${index}`, each]));
  const graph = await builder.build(nameOutputs(outputs.map(({ operand }) => operand)));
  /** @type {Record<string, unknown>} */
  const written = {};
  for (const [name, { dataType, shape }, data] of inputs) {
    written[name] = await context.createTensor({ dataType, shape, writable: true });
    context.writeTensor(written[name], data);
  }
  const tensors = await Promise.all(
    outputs.map(({ dataType, shape }) => context.createTensor({ dataType, shape, readable: true })),
  );
  context.dispatch(graph, written, nameOutputs(tensors));
  const buffers = await Promise.all(tensors.map((tensor) => context.readTensor(tensor)));
  return outputs.map(({ dataType }, index) =>
    dataType === 'float16'
      ? Float32Array.from(new Uint16Array(buffers[index]), halfValue)
      : new ARRAY_OF_TYPE[dataType](buffers[index]),
  );
}

/**
 * Makes a Mocha test that has a context of its own, and that skips what the context lacks.
 * @param {(builder: any, run: (inputs: any[], outputs: any[]) => Promise<any[]>) => Promise<void>} body
 */
function onWebnn(body) {
  /** @this {{test: {title: string}, skip(): void}} */
  return async function () {
    const host = /** @type {any} */ (globalThis);
    const context = await host.navigator.ml.createContext();
    try {
      const limits = context.opSupportLimits();
      const builder = new host.MLGraphBuilder(context);
      await body(withinLimits(builder, limits), (inputs, outputs) => {
        for (const output of outputs) requireSupport(limits.output, output, 'an output');
        return runGraph(context, builder, inputs, outputs);
      });
    } catch (error) {
      if (!(error instanceof Lack)) throw error;
      this.test.title += ` [skipped: this WebNN has ${error.message}]`;
      this.skip();
    } finally {
      context.destroy();
    }
  };
}
