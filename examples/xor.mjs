// A model built by hand: two fully connected layers that compute exclusive or. xor.c is its twin.
//
//   node examples/xor.mjs
import { getNeuralNetworkContext } from 'nnapid';

const nn = getNeuralNetworkContext();
const model = await nn.createModel();
let operandCount = 0;

/**
 * @param {import('nnapid').OperandType} type
 * @param {import('nnapid').TensorData} [value]
 */
function addOperand(type, value) {
  model.addOperand(type);
  if (value) model.setOperandValue(operandCount, value);
  return operandCount++;
}

/** @param {number[]} dimensions */
const tensor = (...dimensions) => ({ type: nn.TENSOR_FLOAT32, dimensions });

/**
 * @param {number} input Four rows of two.
 * @param {number[]} weights Two for each unit.
 * @param {number[]} biases One for each unit.
 */
function addLayer(input, weights, biases) {
  const units = biases.length;
  const inputs = [
    input,
    addOperand(tensor(units, 2), Float32Array.from(weights)),
    addOperand(tensor(units), Float32Array.from(biases)),
    addOperand({ type: nn.INT32 }, Int32Array.of(nn.FUSED_RELU)),
  ];
  const output = addOperand(tensor(4, units));
  model.addOperation(nn.FULLY_CONNECTED, inputs, [output]);
  return output;
}

const input = addOperand(tensor(4, 2));
const hidden = addLayer(input, [1, 1, 1, 1], [0, -1]);
const output = addLayer(hidden, [1, -2], [0]);
model.identifyInputsAndOutputs([input], [output]);
await model.finish();

const compilation = await model.createCompilation();
await compilation.finish();

const pairs = Float32Array.of(0, 0, 0, 1, 1, 0, 1, 1);
const results = new Float32Array(4);
const execution = await compilation.createExecution();
execution.setInput(0, pairs);
execution.setOutput(0, results);
await execution.startCompute();
results.forEach((result, i) => console.log(`${pairs[2 * i]} xor ${pairs[2 * i + 1]} = ${result}`));

compilation.release();
model.release();
