// reach.mjs direct|get|connect HOST:PORT [PATH]: prints the status and the body that it got, or the error's code.
import http from 'node:http';
import { text } from 'node:stream/consumers';

const [how, authority, path = '/'] = process.argv.slice(2);
const proxy = new URL(process.env.HTTP_PROXY);
const viaProxy = { host: proxy.hostname, port: proxy.port };
const print = async (response) => console.log(response.statusCode, await text(response));
const send = (request) => request.on('error', (error) => console.log(error.code)).end();

if (how === 'direct') send(http.request(`http://${authority}${path}`, print));
else if (how === 'get') send(http.request({ ...viaProxy, path: `http://${authority}${path}` }, print));
else {
  const tunnel = http.request({ ...viaProxy, method: 'CONNECT', path: authority });
  tunnel.on('connect', ({ statusCode }, socket) => {
    if (statusCode === 200) return send(http.request({ createConnection: () => socket, path }, print));
    console.log(statusCode);
    socket.destroy();
  });
  send(tunnel);
}
