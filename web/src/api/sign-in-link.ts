// A link's token is tried before it replaces the one that every tab is using.
import { Store } from "../lib/store";
import { token } from "./token";

/** Whether a link's token was left unused, so that the earlier sign-in goes on. */
export const linkWasIgnored = new Store(false);

token.subscribe(() => linkWasIgnored.publish(false));

async function isAccepted(secret: string): Promise<boolean> {
  try {
    const headers = { Authorization: `Bearer ${secret}` };
    const response = await fetch("v1/whoami", { headers, cache: "no-store" });
    return response.ok;
  } catch {
    return false;
  }
}

export async function signInByLink(secret: string) {
  const replacesAnother = token.value !== null && token.value !== secret;
  const isUsable = !replacesAnother || (await isAccepted(secret));
  linkWasIgnored.publish(!isUsable);
  if (isUsable) token.publish(secret);
}
