import { Store } from "../lib/store";

// Daemons behind different path prefixes of one host share its storage.
const KEY = `sweepd-token:${location.pathname}`;

/** A browser may refuse storage; the token then lasts as long as the page. */
function withStorage<T>(access: (storage: Storage) => T): T | null {
  try {
    return access(localStorage);
  } catch {
    return null;
  }
}

/** Kept across tabs, since a link in a pull request opens a new one. */
export const token = new Store(withStorage((storage) => storage.getItem(KEY)));

/** Whether the daemon's refusal is what ended the last sign-in. */
export const refused = new Store(false);

token.subscribe((secret) => {
  if (secret === null) {
    withStorage((storage) => storage.removeItem(KEY));
    return;
  }
  withStorage((storage) => storage.setItem(KEY, secret));
  refused.publish(false);
});

addEventListener("storage", (event) => {
  if (event.key === KEY) token.publish(event.newValue);
});
