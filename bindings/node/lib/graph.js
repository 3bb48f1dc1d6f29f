// The operands of a model under construction. Operands that a WebML translation adds are hidden
// from the caller, who goes on counting only their own.
'use strict';

const check = require('./checks');
const { typeTraits } = require('./constants');
const { bytesOf, checkView } = require('./elements');
const { badData } = require('./errors');
const { native } = require('./native');

/**
 * @typedef {object} Operand
 * @property {number} index The library's.
 * @property {import('./constants').TypeTraits} traits
 * @property {number[]} dimensions
 * @property {number} scale
 * @property {number} zeroPoint
 * @property {number[]} [parameters] The value of a short int32 constant.
 */

const MAX_PARAMETERS = 4;

/**
 * Null if the shape is not fully known.
 * @param {Pick<Operand, 'traits' | 'dimensions'>} operand
 */
function knownShape({ traits, dimensions }) {
  if (!traits.tensor) return [];
  return dimensions.length === 0 || dimensions.includes(0) ? null : dimensions;
}

/**
 * @param {Operand} operand
 * @param {string} what
 */
function elementOf({ traits }, what) {
  if (!traits.element) throw badData(`${what} is a ${traits.name} operand and takes no array`);
  return traits.element;
}

/**
 * @param {Omit<Operand, 'index'>} operand
 * @returns {import('./addon').TypeArguments}
 */
const typeArguments = ({ traits, dimensions, scale, zeroPoint }) => [
  traits.code,
  Uint32Array.from(dimensions),
  scale,
  zeroPoint,
];

/** @param {Operand[]} operands */
const indexesOf = (operands) => Uint32Array.from(operands, (operand) => operand.index);

class Graph {
  /** @type {Operand[]} */
  #visible = [];
  #count = 0;
  #resource;

  /** @param {import('./resource').Resource} resource */
  constructor(resource) {
    this.#resource = resource;
  }

  /** @param {import('nnapid').OperandType} type */
  addHidden(type) {
    const model = this.#resource.open;
    check.object(type, 'the operand type');
    /** @type {Operand} */
    const operand = {
      index: this.#count,
      traits: typeTraits(type.type),
      dimensions: check.list(type.dimensions ?? [], 'the dimensions', check.integer),
      scale: check.number(type.scale ?? 0, 'scale'),
      zeroPoint: check.signedInteger(type.zeroPoint ?? 0, 'zeroPoint'),
    };
    native.addOperand(model, ...typeArguments(operand));
    this.#count++;
    return operand;
  }

  /** @param {import('nnapid').OperandType} type */
  add(type) {
    this.#visible.push(this.addHidden(type));
  }

  /** @param {unknown} index The caller's. */
  at(index) {
    const operand = this.#visible[check.integer(index, 'an operand index')];
    if (operand) return operand;
    throw badData(`there is no operand ${index}: the model has ${this.#visible.length}`);
  }

  /**
   * @param {ArrayLike<number>} indexes
   * @param {string} what
   */
  all(indexes, what) {
    return check.list(indexes, what, (index) => this.at(index));
  }

  /**
   * @param {Operand} operand
   * @param {unknown} value
   */
  setValue(operand, value, what = `operand ${operand.index}`) {
    const model = this.#resource.open;
    const view =
      value === null ? null : checkView(value, elementOf(operand, what), knownShape(operand), what);
    native.setOperandValue(model, operand.index, view && bytesOf(view));
    const isShort = view && operand.traits.element === 'int32' && view.length <= MAX_PARAMETERS;
    operand.parameters = isShort ? Array.from(/** @type {Int32Array} */ (view)) : undefined;
  }
}

module.exports = { Graph, elementOf, indexesOf, knownShape, typeArguments };
