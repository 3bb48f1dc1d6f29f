// Writes small ONNX files.
'use strict';

const { onnx } = require('../../node_modules/onnxruntime-web/lib/onnxjs/ort-schema/protobuf/onnx');

const { DataType } = onnx.TensorProto;

const size = (given) => (typeof given === 'string' ? { dimParam: given } : { dimValue: given });

const port = ([name, type, shape]) => ({
  name,
  type: { tensorType: { elemType: DataType[type], shape: shape && { dim: shape.map(size) } } },
});

/**
 * inputs, outputs: [[name, type, shape]], where a size may be a name
 * weights: [[name, shape, numbers]], all FLOAT
 * nodes: [[operator, inputs, output]]
 */
function writeOnnx({ inputs, outputs, weights, nodes }) {
  const graph = {
    input: inputs.map(port),
    output: outputs.map(port),
    initializer: weights.map(([name, dims, floatData]) => ({ name, dims, dataType: DataType.FLOAT, floatData })),
    node: nodes.map(([opType, input, output]) => ({ opType, input, output: [output] })),
  };
  return onnx.ModelProto.encode({ irVersion: 8, opsetImport: [{ version: 17 }], graph }).finish();
}

module.exports = { writeOnnx };
