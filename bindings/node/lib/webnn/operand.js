// MLOperand.
'use strict';

const { illegalConstructor } = require('./idl');
const { Slots } = require('./slots');

class OperandState {
  /**
   * An input's.
   * @type {string | undefined}
   */
  name;
  /**
   * That of a constant which was made from one.
   * @type {import('./tensor').TensorState | undefined}
   */
  tensor;

  /**
   * @param {object} builder
   * @param {{id: number} & import('./descriptor').Descriptor} result As the library gives it.
   * @param {OperandState[]} sources Those that its operation reads. An input or a constant has none.
   */
  constructor(builder, { id, dataType, shape }, sources) {
    this.builder = builder;
    this.id = id;
    this.descriptor = { dataType, shape: Object.freeze(shape) };
    this.sources = sources;
  }
}

class MLOperand {
  constructor() {
    throw illegalConstructor();
  }

  get dataType() {
    return operands.of(this).descriptor.dataType;
  }

  get shape() {
    return operands.of(this).descriptor.shape;
  }
}

/** @type {Slots<OperandState>} */
const operands = new Slots(MLOperand);

module.exports = { MLOperand, OperandState, operands };
