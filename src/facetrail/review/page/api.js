// Requests to the server. Addresses are relative, so each carries the token that is in the page's own.

export class ServerError extends Error {
  /** `status` is 0 when the server did not answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new ServerError("The server does not answer. Start facetrail review again; it opens a new tab.", 0);
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw new ServerError(error, response.status);
}

export const get = async (path) => (await request(path)).json();
export const getPicture = async (path) => createImageBitmap(await (await request(path)).blob());

export async function post(path, body = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(path, options)).json();
}
