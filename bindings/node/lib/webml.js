// Translates the operations whose WebML form differs from NNAPI's.
'use strict';

const { codes } = require('./constants');
const { badData } = require('./errors');

/** @typedef {import('./graph').Graph} Graph */
/** @typedef {import('./graph').Operand} Operand */
/** @typedef {'nnapi' | 'webml'} Dialect */

/**
 * @typedef {object} Translation
 * @property {number} code
 * @property {Operand[]} inputs
 * @property {() => void} [beforeFinish] Sets the hidden operands that follow the caller's values.
 */

const WEBML_CODES = {
  ATROUS_CONV_2D: 10003,
  ATROUS_DEPTHWISE_CONV_2D: 10004,
  SQUARED_DIFFERENCE: 10008,
};

/**
 * @param {Graph} graph
 * @param {import('nnapid').OperandType} type
 * @param {import('nnapid').TensorData | null} value
 */
function constant(graph, type, value) {
  const operand = graph.addHidden(type);
  graph.setValue(operand, value);
  return operand;
}

/**
 * @param {Graph} graph
 * @param {number} value
 */
const int32 = (graph, value) => constant(graph, { type: codes.INT32 }, Int32Array.of(value));

/** @param {Graph} graph */
const no = (graph) => constant(graph, { type: codes.BOOL }, Uint8Array.of(0));

/**
 * @param {Operand} operand
 * @param {string} what
 */
function parametersOf(operand, what) {
  if (operand.parameters) return operand.parameters;
  throw badData(`${what} must be an int32 constant of at most 4 elements`);
}

/**
 * @param {Graph} graph
 * @param {Operand[]} inputs
 * @param {'CONV_2D' | 'DEPTHWISE_CONV_2D'} name
 * @returns {Translation}
 */
function atrous(graph, inputs, name) {
  const trailing = name === 'CONV_2D' ? 1 : 2; // The depth multiplier, if any, and the fuse code.
  const counts = [6 + trailing, 9 + trailing];
  if (!counts.includes(inputs.length)) {
    throw badData(`ATROUS_${name} takes ${counts.join(' or ')} inputs, not ${inputs.length}`);
  }
  const rates = inputs.length - trailing - 2;
  const stride = int32(graph, 1);
  return {
    code: codes[name],
    inputs: [
      ...inputs.slice(0, rates),
      stride,
      stride,
      ...inputs.slice(rates + 2),
      no(graph),
      ...inputs.slice(rates, rates + 2),
    ],
  };
}

/**
 * @param {Graph} graph
 * @param {Operand[]} inputs
 * @returns {Translation}
 */
function resizeBilinear(graph, [input, height, width, alignCorners]) {
  const code = codes.RESIZE_BILINEAR;
  if (!alignCorners) return { code, inputs: [input, width, height] };
  const align = no(graph);
  return {
    code,
    inputs: [input, width, height, no(graph), align, no(graph)],
    beforeFinish() {
      const [value] = parametersOf(alignCorners, 'align_corners of RESIZE_BILINEAR');
      graph.setValue(align, Uint8Array.of(value === 0 ? 0 : 1));
    },
  };
}

/**
 * @param {Graph} graph
 * @param {Operand} input
 * @param {Operand} filter
 */
function zeroBias(graph, input, filter) {
  const [channels] = filter.dimensions;
  if (!channels) throw badData("the filter of WebML's TRANSPOSE_CONV_2D needs known dimensions");
  const dimensions = [channels];
  const { code, element } = input.traits;
  if (element === 'float32' || element === 'float16') {
    const zeros = element === 'float32' ? new Float32Array(channels) : new Uint16Array(channels);
    return constant(graph, { type: code, dimensions }, zeros);
  }
  const scale = Math.fround(input.scale) * Math.fround(filter.scale);
  return constant(graph, { type: codes.TENSOR_INT32, dimensions, scale }, new Int32Array(channels));
}

/**
 * @param {Graph} graph
 * @param {Operand[]} inputs
 * @returns {Translation}
 */
function transposeConv(graph, [input, filter, outputShape, strides]) {
  const what = 'the strides of TRANSPOSE_CONV_2D';
  if (strides.traits.code !== codes.TENSOR_INT32) {
    throw badData(`${what} must be TENSOR_INT32, not ${strides.traits.name}`);
  }
  const [strideWidth, strideHeight] = [int32(graph, 1), int32(graph, 1)];
  return {
    code: codes.TRANSPOSE_CONV_2D,
    inputs: [
      input,
      filter,
      zeroBias(graph, input, filter),
      outputShape,
      int32(graph, codes.PADDING_SAME),
      strideWidth,
      strideHeight,
      int32(graph, codes.FUSED_NONE),
      no(graph),
    ],
    beforeFinish() {
      const values = parametersOf(strides, what);
      const isNhwc = values.length === 4 && values[0] === 1 && values[3] === 1;
      if (values.length > 2 && !isNhwc) {
        throw badData(`${what} must be [both], [height, width] or [1, height, width, 1]`);
      }
      const [height, width = height] = isNhwc ? values.slice(1) : values;
      graph.setValue(strideHeight, Int32Array.of(height));
      graph.setValue(strideWidth, Int32Array.of(width));
    },
  };
}

/**
 * Operand count or type tells WebML's forms from NNAPI's, so both dialects accept both. Only
 * three-operand RESIZE_BILINEAR is read by the dialect.
 * @param {Graph} graph
 * @param {Dialect} dialect
 * @param {number} code
 * @param {Operand[]} inputs
 * @returns {Translation}
 */
function translate(graph, dialect, code, inputs) {
  const count = inputs.length;
  switch (code) {
    case WEBML_CODES.ATROUS_CONV_2D:
      return atrous(graph, inputs, 'CONV_2D');
    case WEBML_CODES.ATROUS_DEPTHWISE_CONV_2D:
      return atrous(graph, inputs, 'DEPTHWISE_CONV_2D');
    case WEBML_CODES.SQUARED_DIFFERENCE:
      return { code: codes.SQUARED_DIFFERENCE, inputs };
    case codes.RESIZE_BILINEAR:
      if (count === 3 && dialect === 'webml') return resizeBilinear(graph, inputs);
      if (count === 4 && inputs[3].traits.code === codes.INT32)
        return resizeBilinear(graph, inputs);
      break;
    case codes.PAD:
      if (count === 3) return { code, inputs: [inputs[0], inputs[2]] };
      break;
    case codes.TRANSPOSE_CONV_2D:
      if (count === 4) return transposeConv(graph, inputs);
      break;
    case codes.TRANSPOSE:
      if (count === 1) {
        const permutation = constant(graph, { type: codes.TENSOR_INT32, dimensions: [0] }, null);
        return { code, inputs: [...inputs, permutation] };
      }
      break;
  }
  return { code, inputs };
}

/** Translates one model's operations. */
class Translator {
  #graph;
  #dialect;
  /** @type {(() => void)[]} */
  #beforeFinish = [];

  /**
   * @param {Graph} graph
   * @param {Dialect} dialect
   */
  constructor(graph, dialect) {
    this.#graph = graph;
    this.#dialect = dialect;
  }

  /**
   * @param {number} code
   * @param {Operand[]} inputs
   * @param {(code: number, inputs: Operand[]) => void} add Takes NNAPI's form, and may throw.
   */
  addOperation(code, inputs, add) {
    const operation = translate(this.#graph, this.#dialect, code, inputs);
    add(operation.code, operation.inputs);
    if (operation.beforeFinish) this.#beforeFinish.push(operation.beforeFinish);
  }

  /** Reads the values that translations need, which callers may set at any time until now. */
  finish() {
    for (const step of this.#beforeFinish) step();
  }
}

module.exports = { WEBML_CODES, Translator };
