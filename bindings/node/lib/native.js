'use strict';

const { findBinary } = require('./binaries');
const { NnapidError } = require('./errors');

/** @type {import('./addon').Addon} */
const native = require(findBinary('lib/nnapid.node'));
native.setErrorClass(NnapidError);

module.exports = { native };
