// Requests to the server. Addresses are relative, so each carries the token that is in the page's own.

export const [UNREACHABLE, REFUSED, FORBIDDEN, CONFLICT] = [0, 400, 403, 409];

export class ServerError extends Error {
  constructor(status, answer) {
    super(answer.error);
    Object.assign(this, { status, answer });
  }
}

const bytes = (text) => new TextEncoder().encode(text);
let key = null; // in memory only: whatever next listens on this port could read the browser's storage

export async function holdKey(secret) {
  key = await crypto.subtle.importKey("raw", bytes(secret), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
}

/** Work out the token of a server that was started again, as `access.py` does, and take it as this page's address. */
async function rejoin(run) {
  const signature = new Uint8Array(await crypto.subtle.sign("HMAC", key, bytes(`${location.port} ${run}`)));
  const token = Array.from(signature.slice(0, 16), (byte) => byte.toString(16).padStart(2, "0")).join("");
  if (location.pathname !== `/${token}/`) history.replaceState(null, "", `/${token}/`);
}

export async function request(path, options, mayRejoin = true) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new ServerError(UNREACHABLE, { error: "The server does not answer. Start facetrail review again." });
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!(response.status === FORBIDDEN && answer.run && key && mayRejoin)) throw new ServerError(response.status, answer);
  await rejoin(answer.run);
  return request(path, options, false);
}

export const get = async (path) => (await request(path)).json();

export async function post(path, body = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(path, options)).json();
}
