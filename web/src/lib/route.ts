// The address after `#` holds the view and its settings, so any view can be shared or reloaded.
import { signInByLink } from "../api/sign-in-link";
import { Store, useStore } from "./store";

export type Query = Record<string, string | number | null | undefined>;

export interface Route {
  path: string;
  query: Partial<Record<string, string>>;
}

/** Leaves out what is empty. */
export function withQuery(path: string, query: Query): string {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    const isEmpty = value == null || value === "";
    if (!isEmpty) parameters.append(name, String(value));
  }
  const search = parameters.toString();
  const separator = path.includes("?") ? "&" : "?";
  return search ? path + separator + search : path;
}

/** Also takes the token out of a sign-in link, before it can be bookmarked or copied. */
function readAddress(): Route {
  const address = location.hash.slice(1).replace(/^token=/, "/?token=");
  const [path, ...search] = address.split("?");
  const parameters = new URLSearchParams(search.join("?"));
  const { token: secret, ...query } = Object.fromEntries(parameters);
  if (secret !== undefined) history.replaceState(null, "", withQuery(`#${path}`, query));
  if (secret) void signInByLink(secret);
  return { path: path || "/", query };
}

const route = new Store(readAddress());
addEventListener("hashchange", () => route.publish(readAddress()));

export const useRoute = () => useStore(route);
export const useQuery = () => useRoute().query;

/** The address of this view with some settings changed. */
export const hrefWith = (changes: Query) =>
  withQuery(`#${route.value.path}`, { ...route.value.query, ...changes });

/** Adds no history entry, so that Back leaves the view rather than undoing each keystroke. */
export function setQuery(changes: Query) {
  history.replaceState(null, "", hrefWith(changes));
  route.publish(readAddress());
}
