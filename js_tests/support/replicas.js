// Two daemons on loopback, behind an HAProxy of their own that runs the shipped configuration.
'use strict';

const { once } = require('node:events');
const net = require('node:net');
const path = require('node:path');

const { startDaemon, startServer } = require('./daemon');

const CONFIGURATION = path.resolve(__dirname, '../../server/deploy/haproxy.cfg');

async function freeEndpoint() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return `127.0.0.1:${port}`;
}

async function startReplicas() {
  const replicas = [];
  const env = { ...process.env };
  for (const number of [1, 2]) {
    const endpoint = await freeEndpoint();
    env[`NNAPID_REPLICA_${number}`] = endpoint;
    replicas.push(await startDaemon(`tcp:${endpoint}`));
  }
  env.NNAPID_FRONT = await freeEndpoint();
  const args = ['-db', '-f', CONFIGURATION];
  const proxy = await startServer('/usr/sbin/haproxy', args, `tcp:${env.NNAPID_FRONT}`, env);

  return {
    address: proxy.address,
    kill: (index) => replicas[index].stop('SIGKILL'),
    restart: async (index) => void (replicas[index] = await startDaemon(replicas[index].address)),
    stop: () => Promise.all([proxy, ...replicas].map((server) => server.stop('SIGKILL'))),
  };
}

module.exports = { startReplicas };
