// WebIDL's interface objects.
'use strict';

/**
 * The internal slots of an interface's objects, which scripts can neither read nor forge.
 * @template {object} State
 */
class Slots {
  /** @type {WeakMap<object, State>} */
  #states = new WeakMap();
  #class;

  /** @param {Function} Class Its members must all be there. They become enumerable. */
  constructor(Class) {
    this.#class = Class;
    const { prototype } = Class;
    for (const name of Object.getOwnPropertyNames(prototype)) {
      if (name !== 'constructor') Object.defineProperty(prototype, name, { enumerable: true });
    }
    Object.defineProperty(prototype, Symbol.toStringTag, { value: Class.name, configurable: true });
  }

  /**
   * @param {State} state
   * @param {any} object
   */
  create(state, object = Object.create(this.#class.prototype)) {
    this.#states.set(object, state);
    return object;
  }

  /** @type {(value: any, what?: string) => State} */
  of = (value, what = 'this') => {
    const state = this.#states.get(value);
    if (!state) throw new TypeError(`${what} must be an ${this.#class.name}`);
    return state;
  };
}

module.exports = { Slots };
