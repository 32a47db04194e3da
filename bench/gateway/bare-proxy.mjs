// The least that a proxy on Node's HTTP can do: it pipes bytes, and reads none. It shows this machine's share of a figure.
import http from 'node:http';

const [port, socketPath] = process.argv.slice(2);
const server = http.createServer((request, response) => {
  const { method, url: path, headers } = request;
  const onAnswer = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
  request.pipe(http.request({ host: '127.0.0.1', port, method, path, headers }, onAnswer));
});
server.listen(socketPath, () => process.send('listening'));
process.on('disconnect', () => process.exit());
