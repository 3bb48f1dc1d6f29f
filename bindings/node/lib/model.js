'use strict';

const check = require('./checks');
const { Compilation } = require('./compilation');
const { devicesNamed } = require('./constants');
const { badData } = require('./errors');
const { Graph, indexesOf } = require('./graph');
const { native } = require('./native');
const { Releasable, Resource } = require('./resource');
const { Translator } = require('./webml');

/** @typedef {import('nnapid').Model} Api */

/** @param {readonly import('nnapid').Device[]} devices */
const deviceIndexes = (devices) =>
  devicesNamed(check.list(devices, 'the devices', (device) => Object(device).name));

/** @implements {Api} */
class Model extends Releasable {
  #resource = new Resource('model', native.createModel());
  #graph = new Graph(this.#resource);
  #operationCount = 0;
  /** @type {import('./execution').Signature} */
  #signature = { inputs: [], outputs: [] };
  #translator;

  /** @param {import('./webml').Dialect} dialect */
  constructor(dialect) {
    super();
    this.#translator = new Translator(this.#graph, dialect);
  }

  /** @type {Api['addOperand']} */
  addOperand(type) {
    this.#graph.add(type);
  }

  /** @type {Api['setOperandValue']} */
  setOperandValue(index, value) {
    this.#graph.setValue(this.#graph.at(index), value, `operand ${index}`);
  }

  /** @type {Api['setOperandValueFromModel']} */
  setOperandValueFromModel(index, model) {
    const handle = this.#resource.open;
    if (!(model instanceof Model)) throw check.mustBe('the value', 'a model', model);
    native.setOperandValueFromModel(handle, this.#graph.at(index).index, model.#resource.finished);
  }

  /** @type {Api['setOperandSymmPerChannelQuantParams']} */
  setOperandSymmPerChannelQuantParams(index, quantization) {
    const { channelDim, scales, zeroPoints } = check.object(quantization, 'the quantization');
    const axis = check.integer(channelDim, 'channelDim');
    const scaleArray = Float32Array.from(check.list(scales, 'the scales', check.number));
    const zeroArray = zeroPoints
      ? Int32Array.from(check.list(zeroPoints, 'the zero points', check.signedInteger))
      : null;
    if (zeroArray && zeroArray.length !== scaleArray.length) {
      throw badData(`there are ${scaleArray.length} scales but ${zeroArray.length} zero points`);
    }
    const operand = this.#graph.at(index);
    native.setChannelQuantization(this.#resource.open, operand.index, axis, scaleArray, zeroArray);
  }

  allowExtensions() {
    native.allowExtensions(this.#resource.open);
  }

  /** @type {Api['addOperation']} */
  addOperation(code, inputs, outputs) {
    const handle = this.#resource.open;
    const graph = this.#graph;
    check.integer(code, 'the operation code');
    const results = graph.all(outputs, 'the outputs');
    this.#translator.addOperation(code, graph.all(inputs, 'the inputs'), (nnapiCode, operands) =>
      native.addOperation(handle, nnapiCode, indexesOf(operands), indexesOf(results)),
    );
    this.#operationCount++;
  }

  /** @type {Api['identifyInputsAndOutputs']} */
  identifyInputsAndOutputs(inputs, outputs) {
    const signature = {
      inputs: this.#graph.all(inputs, 'the inputs'),
      outputs: this.#graph.all(outputs, 'the outputs'),
    };
    native.identifyInputsAndOutputs(
      this.#resource.open,
      indexesOf(signature.inputs),
      indexesOf(signature.outputs),
    );
    this.#signature = signature;
  }

  /** @type {Api['relaxComputationFloat32toFloat16']} */
  relaxComputationFloat32toFloat16(allow) {
    native.relax(this.#resource.open, Boolean(allow));
  }

  finish() {
    return this.#resource.finish((handle) => {
      this.#translator.finish();
      return native.finishModel(handle);
    }, 'open');
  }

  /** @type {Api['getSupportedOperationsForDevices']} */
  async getSupportedOperationsForDevices(devices) {
    // One spare byte, because an empty array may have no address.
    const supported = new Uint8Array(this.#operationCount + 1);
    native.supportedOperations(this.#resource.finished, deviceIndexes(devices), supported);
    return Array.from(supported.subarray(0, -1), Boolean);
  }

  /** @type {Api['createCompilation']} */
  async createCompilation(options) {
    const devices = options?.devices ? deviceIndexes(options.devices) : devicesNamed();
    const handle = native.createCompilation(this.#resource.finished, devices);
    return new Compilation(handle, this.#signature);
  }

  release() {
    this.#resource.release();
  }
}

module.exports = { Model };
