// Who may talk to the viewer. Other users of this machine can reach its port, and any web page can try to.
import { createHash, timingSafeEqual } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';
import { htmlPage } from '../report/formats/html.js';

/** With any port, since a tunnel may have another at its near end. A rebound DNS name is never one of these. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;

const HEADERS = {
  'Cache-Control': 'no-store',
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
  'Content-Security-Policy': "default-src 'none'; frame-ancestors 'none'; sandbox",
};

const NO_TOKEN = 'The token is missing or wrong. Open the link that "trialbox view" printed: each start has a new one.';
/** For the person who opens an old link. It holds nothing of the request, or of any run. */
const NO_TOKEN_PAGE = htmlPage(
  'trialbox',
  `:root { color-scheme: light dark; }
body { font: 14px/1.5 system-ui, sans-serif; max-width: 28rem; margin: 25vh auto 0; padding: 0 1rem; text-align: center; }
h1 { font-size: 20px; }
p { opacity: 0.7; }`,
  `<h1>This link does not open the viewer</h1>\n<p>${NO_TOKEN}</p>\n`,
);

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

/** The token is in no cookie, because a browser would send that to every other port of this machine. */
export function guard(token: string): MiddlewareHandler {
  return async (context, next) => {
    for (const [name, value] of Object.entries(HEADERS)) context.header(name, value);
    const { req: request } = context;
    const [host = '', origin] = [request.header('Host'), request.header('Origin')];
    if (!LOOPBACK_HOST.test(host)) return context.text('The viewer answers only to 127.0.0.1 and localhost.\n', 403);
    if (origin !== undefined && origin !== `http://${host}`)
      return context.text('The viewer does not answer to pages of another origin.\n', 403);
    const given = /^Bearer (.+)$/.exec(request.header('Authorization') ?? '')?.[1] ?? request.query('token') ?? '';
    if (!timingSafeEqual(digest(given), digest(token))) {
      if (request.path !== '/') return context.text(`${NO_TOKEN}\n`, 401);
      context.header('Content-Security-Policy', `${HEADERS['Content-Security-Policy']}; style-src 'unsafe-inline'`);
      return context.html(NO_TOKEN_PAGE, 401);
    }
    await next();
  };
}
