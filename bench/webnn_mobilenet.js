// Builds a MobileNet's .tflite file again in WebNN's calls, as a converter would write them.
'use strict';

const { ByteBuffer } = require('flatbuffers');

/** @typedef {import('nnapid/webnn').MLOperand} MLOperand */
/** @typedef {'float32' | 'int32' | 'uint8' | 'int8'} DataType */

const [ADD, AVERAGE_POOL, CONV, DEPTHWISE, RESHAPE, SOFTMAX, MEAN] = [0, 1, 3, 4, 22, 25, 40];
const [QUANTIZE, RELU6, SAME] = [114, 3, 0];
/** @type {Record<number, DataType>} */
const DATA_TYPES = { 0: 'float32', 2: 'int32', 3: 'uint8', 9: 'int8' };
const ARRAYS = { float32: Float32Array, int32: Int32Array, uint8: Uint8Array, int8: Int8Array };

/** A FlatBuffers table, whose fields go by their numbers in the schema. */
class Table {
  /**
   * @param {ByteBuffer} file
   * @param {number} reference
   */
  constructor(file, reference) {
    this.file = file;
    this.at = file.__indirect(reference);
  }

  /** @type {(field: number) => number} 0 if it is absent. */
  #place = (field) => {
    const offset = this.file.__offset(this.at, 4 + 2 * field);
    return offset && this.at + offset;
  };

  /** @type {(field: number) => number} */
  byte = (field) => this.#place(field) && this.file.readInt8(this.#place(field));
  /** @type {(field: number) => number} */
  int = (field) => this.#place(field) && this.file.readInt32(this.#place(field));
  /** @type {(field: number) => Table} */
  table = (field) => new Table(this.file, this.#place(field));
  /** @type {(field: number, size: number) => ArrayBuffer} */
  vector = (field, size) => {
    const place = this.#place(field);
    const [start, count] = place
      ? [this.file.__vector(place), this.file.__vector_len(place)]
      : [0, 0];
    return new Uint8Array(this.file.bytes().subarray(start, start + size * count)).buffer;
  };
  /** @type {(field: number) => number[]} */
  ints = (field) => [...new Int32Array(this.vector(field, 4))];
  /** @type {(field: number) => Table[]} */
  tables = (field) =>
    this.ints(field).map(
      (_, i) => new Table(this.file, this.file.__vector(this.#place(field)) + 4 * i),
    );
}

/**
 * @param {Table} tensor
 * @param {Table[]} buffers
 */
function readTensor(tensor, buffers) {
  const dataType = DATA_TYPES[tensor.byte(1)];
  const quantization = dataType === 'float32' ? undefined : tensor.table(4);
  return {
    dataType,
    shape: tensor.ints(0),
    data: new ARRAYS[dataType](buffers[tensor.int(2)].vector(0, 1)),
    scales: new Float32Array(quantization?.vector(2, 4) ?? []),
    zeroPoints: Array.from(new BigInt64Array(quantization?.vector(3, 8) ?? []), Number),
    axis: quantization?.int(6) ?? 0,
  };
}

/** @typedef {ReturnType<typeof readTensor>} Tensor */

/**
 * @param {Tensor} tensor
 * @param {number[]} order
 * @returns {Tensor}
 */
function transposed(tensor, order) {
  if (tensor.shape.length !== order.length) return tensor;
  const steps = tensor.shape.map((_, axis) =>
    tensor.shape.slice(axis + 1).reduce((a, b) => a * b, 1),
  );
  const shape = order.map((axis) => tensor.shape[axis]);
  const data = tensor.data.map((_, index) => {
    let source = 0;
    for (let axis = order.length - 1; axis >= 0; index = Math.floor(index / shape[axis--])) {
      source += (index % shape[axis]) * steps[order[axis]];
    }
    return tensor.data[source];
  });
  return { ...tensor, shape, data, axis: order.indexOf(tensor.axis) };
}

/**
 * Gives the input, which is named "image", and the outputs.
 * @param {import('nnapid/webnn').MLGraphBuilder} builder
 * @param {Uint8Array} bytes
 * @param {'nchw' | 'nhwc'} layout
 */
function buildMobileNet(builder, bytes, layout) {
  const model = new Table(new ByteBuffer(bytes), 0);
  const [[graph], codes, buffers] = [2, 1, 4].map(model.tables);
  const tensors = graph.tables(0).map((tensor) => readTensor(tensor, buffers));
  const isNchw = layout === 'nchw';
  const imageOrder = isNchw ? [0, 3, 1, 2] : [0, 1, 2, 3];

  /** @type {(tensor: Tensor) => [MLOperand, MLOperand]} */
  const factors = ({ dataType, shape: whole, scales, zeroPoints, axis }) => {
    const shape = whole.map((_, each) => (each === axis || whole.length === 1 ? scales.length : 1));
    return [
      builder.constant({ dataType: 'float32', shape }, scales),
      builder.constant({ dataType, shape }, new ARRAYS[dataType](zeroPoints)),
    ];
  };
  /** @type {(tensor: Tensor, stored?: MLOperand) => MLOperand} */
  const real = (tensor, stored = builder.constant(tensor, tensor.data)) =>
    tensor.scales.length ? builder.dequantizeLinear(stored, ...factors(tensor)) : stored;

  const [first] = graph.ints(1);
  const image = builder.input('image', transposed(tensors[first], imageOrder));
  const stored = new Map([[first, image]]);

  /**
   * @param {number} code
   * @param {Table} operator
   */
  function translate(code, operator) {
    const [input, second, third] = operator.ints(1);
    const [x, result] = [real(tensors[input], stored.get(input)), tensors[operator.ints(2)[0]]];
    if (code === QUANTIZE) return x;
    if (code === ADD) return builder.add(x, real(tensors[second], stored.get(second)));
    if (code === RESHAPE) return builder.reshape(x, result.shape);
    if (code === SOFTMAX) return builder.softmax(x, 1);
    if (code === AVERAGE_POOL) return builder.averagePool2d(x, { layout });
    if (code === MEAN) {
      return builder.reduceMean(x, { axes: isNchw ? [2, 3] : [1, 2], keepDimensions: true });
    }
    if (code !== CONV && code !== DEPTHWISE) throw new Error(`a MobileNet has no operator ${code}`);
    const [options, filter] = [operator.table(4), tensors[second]];
    const strides = [options.int(2), options.int(1)];
    const padding = strides.flatMap((stride, axis) => {
      const reach = (result.shape[1 + axis] - 1) * stride + filter.shape[1 + axis];
      const total =
        options.byte(0) === SAME ? Math.max(reach - tensors[input].shape[1 + axis], 0) : 0;
      return [total >> 1, total - (total >> 1)];
    });
    const [oihw, ownLayout] = code === CONV ? [[0, 3, 1, 2], 'ohwi'] : [[3, 0, 1, 2], 'ihwo'];
    const y = builder.conv2d(x, real(isNchw ? transposed(filter, oihw) : filter), {
      bias: real(tensors[third]),
      strides,
      padding,
      groups: code === CONV ? 1 : filter.shape[3],
      inputLayout: layout,
      filterLayout: isNchw ? 'oihw' : /** @type {'ohwi' | 'ihwo'} */ (ownLayout),
    });
    const isClamped = options.byte(code === CONV ? 3 : 4) === RELU6;
    return isClamped ? builder.clamp(y, { minValue: 0, maxValue: 6 }) : y;
  }

  for (const operator of graph.tables(3)) {
    const [output] = operator.ints(2);
    const y = translate(codes[operator.int(0)].byte(0), operator);
    const result = tensors[output];
    stored.set(output, result.scales.length ? builder.quantizeLinear(y, ...factors(result)) : y);
  }
  const outputs = graph.ints(2).map((index) => /** @type {MLOperand} */ (stored.get(index)));
  /** @type {(data: any) => Tensor['data']} */
  const inLayout = (data) => transposed({ ...tensors[first], data }, imageOrder).data;
  return { image, outputs, inLayout };
}

module.exports = { buildMobileNet };
