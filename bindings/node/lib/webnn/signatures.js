// The WebIDL types of each operation's arguments and options. The library has their defaults.
'use strict';

const { toDataType } = require('./descriptor');
const idl = require('./idl');
const { operands } = require('./operand');

/** @typedef {Record<string, import('./idl').Conversion<unknown>>} Members */
/** @typedef {{parameters: Members, options?: Members, givesList?: boolean}} Signature */

const { bigintOrDouble, double, enumeration, sequence, unsignedLong } = idl;
const operand = operands.of;
const sizes = sequence(unsignedLong);
const imageLayout = enumeration('nchw', 'nhwc');

const input = { input: operand };
const axis = { axis: unsignedLong };
const indexed = { ...input, indices: operand };
const windowOptions = { padding: sizes, strides: sizes, dilations: sizes };
const convolutionOptions = {
  ...windowOptions,
  groups: unsignedLong,
  inputLayout: imageLayout,
  bias: operand,
};
const normalizationOptions = { scale: operand, bias: operand, epsilon: double };

const weighted = { ...input, weight: operand, recurrentWeight: operand };
const layerParameters = { ...weighted, steps: unsignedLong, hiddenSize: unsignedLong };
const cellOptions = {
  bias: operand,
  recurrentBias: operand,
  activations: sequence(enumeration('relu', 'sigmoid', 'tanh')),
};
const gruOptions = { ...cellOptions, resetAfter: Boolean, layout: enumeration('zrn', 'rzn') };
const lstmOptions = {
  ...cellOptions,
  peepholeWeight: operand,
  layout: enumeration('iofg', 'ifgo'),
};
const layerOptions = {
  initialHiddenState: operand,
  returnSequence: Boolean,
  direction: enumeration('forward', 'backward', 'both'),
};

/**
 * Each key lists the methods that have the signature.
 * @type {Record<string, Signature>}
 */
const FAMILIES = {
  'abs ceil cos erf exp floor identity log neg reciprocal roundEven sign sin sqrt tan': {
    parameters: input,
  },
  'gelu hardSwish relu sigmoid softplus softsign tanh': { parameters: input },
  'elu leakyRelu': { parameters: input, options: { alpha: double } },
  'hardSigmoid linear': { parameters: input, options: { alpha: double, beta: double } },
  clamp: { parameters: input, options: { minValue: bigintOrDouble, maxValue: bigintOrDouble } },
  prelu: { parameters: { ...input, slope: operand } },
  cast: { parameters: { ...input, dataType: toDataType } },
  'add sub mul div max min pow matmul': { parameters: { a: operand, b: operand } },
  'equal notEqual greater greaterOrEqual lesser lesserOrEqual logicalAnd logicalOr logicalXor': {
    parameters: { a: operand, b: operand },
  },
  'logicalNot isNaN isInfinite': { parameters: { a: operand } },
  where: { parameters: { condition: operand, trueValue: operand, falseValue: operand } },
  'quantizeLinear dequantizeLinear': {
    parameters: { ...input, scale: operand, zeroPoint: operand },
  },

  concat: { parameters: { inputs: sequence(operand), ...axis } },
  split: {
    parameters: {
      ...input,
      splits: (value, what) => (idl.isIterable(value) ? sizes : unsignedLong)(value, what),
    },
    options: axis,
    givesList: true,
  },
  'expand reshape': { parameters: { ...input, newShape: sizes } },
  transpose: { parameters: input, options: { permutation: sizes } },
  reverse: { parameters: input, options: { axes: sizes } },
  tile: { parameters: { ...input, repetitions: sequence(idl.wrappingUnsignedLong) } },
  slice: { parameters: { ...input, starts: sizes, sizes }, options: { strides: sizes } },
  pad: {
    parameters: { ...input, beginningPadding: sizes, endingPadding: sizes },
    options: { mode: enumeration('constant', 'edge', 'reflection'), value: bigintOrDouble },
  },
  triangular: { parameters: input, options: { upper: Boolean, diagonal: idl.long } },
  'gather gatherElements': { parameters: indexed, options: axis },
  gatherND: { parameters: indexed },
  scatterElements: { parameters: { ...indexed, updates: operand }, options: axis },
  scatterND: { parameters: { ...indexed, updates: operand } },

  'reduceL1 reduceL2 reduceLogSum reduceLogSumExp reduceMax reduceMean reduceMin reduceProduct reduceSum reduceSumSquare':
    { parameters: input, options: { axes: sizes, keepDimensions: Boolean } },
  'argMin argMax': {
    parameters: { ...input, ...axis },
    options: { keepDimensions: Boolean, outputDataType: toDataType },
  },
  cumulativeSum: {
    parameters: { ...input, axis: idl.wrappingUnsignedLong },
    options: { exclusive: Boolean, reversed: Boolean },
  },
  softmax: { parameters: { ...input, ...axis } },

  conv2d: {
    parameters: { ...input, filter: operand },
    options: { ...convolutionOptions, filterLayout: enumeration('oihw', 'hwio', 'ohwi', 'ihwo') },
  },
  convTranspose2d: {
    parameters: { ...input, filter: operand },
    options: {
      ...convolutionOptions,
      outputPadding: sizes,
      outputSizes: sizes,
      filterLayout: enumeration('iohw', 'hwoi', 'ohwi'),
    },
  },
  'averagePool2d l2Pool2d maxPool2d': {
    parameters: input,
    options: {
      ...windowOptions,
      windowDimensions: sizes,
      layout: imageLayout,
      outputShapeRounding: enumeration('floor', 'ceil'),
      outputSizes: sizes,
    },
  },
  resample2d: {
    parameters: input,
    options: {
      mode: enumeration('nearest-neighbor', 'linear'),
      scales: sequence(idl.float),
      sizes,
      axes: sizes,
    },
  },
  gemm: {
    parameters: { a: operand, b: operand },
    options: { c: operand, alpha: double, beta: double, aTranspose: Boolean, bTranspose: Boolean },
  },
  batchNormalization: {
    parameters: { ...input, mean: operand, variance: operand },
    options: { ...normalizationOptions, ...axis },
  },
  instanceNormalization: {
    parameters: input,
    options: { ...normalizationOptions, layout: imageLayout },
  },
  layerNormalization: { parameters: input, options: { ...normalizationOptions, axes: sizes } },

  gru: {
    parameters: layerParameters,
    options: { ...gruOptions, ...layerOptions },
    givesList: true,
  },
  gruCell: {
    parameters: { ...weighted, hiddenState: operand, hiddenSize: unsignedLong },
    options: gruOptions,
  },
  lstm: {
    parameters: layerParameters,
    options: { ...lstmOptions, ...layerOptions, initialCellState: operand },
    givesList: true,
  },
  lstmCell: {
    parameters: { ...weighted, hiddenState: operand, cellState: operand, hiddenSize: unsignedLong },
    options: lstmOptions,
    givesList: true,
  },
};

/** @type {Map<string, Signature>} */
const SIGNATURES = new Map(
  Object.entries(FAMILIES).flatMap(([methods, signature]) =>
    methods.split(' ').map((method) => /** @type {const} */ ([method, signature])),
  ),
);

module.exports = { SIGNATURES };
