// Given to `mocha --require`, runs the tests through a daemon of their own.
'use strict';

const { startDaemon } = require('./daemon');

let daemon;

exports.mochaGlobalSetup = async () => {
  daemon = await startDaemon();
  process.env.NNAPID_ADDRESS = daemon.address;
};

exports.mochaGlobalTeardown = () => daemon.stop();
