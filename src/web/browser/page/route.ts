import { useLayoutEffect, useState } from "preact/hooks";

/** What is open, as the fragment names it: `#task=ID` or `#request=ID`. */
export interface Route {
  task?: string;
  request?: string;
}

export function linkTo(route: Route): string {
  return `#${new URLSearchParams({ ...route }).toString()}`;
}

/** Moves a token out of the address and its history entry, into storage that this tab alone can read. */
function readFragment(): Route {
  const { token, ...route } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (token === undefined) return route;
  sessionStorage.setItem("token", token);
  history.replaceState(null, "", Object.keys(route).length > 0 ? linkTo(route) : "/");
  return route;
}

export function useRoute(): Route {
  const [route, setRoute] = useState(readFragment);
  useLayoutEffect(() => {
    // The link of a new launch on the same port changes only the fragment, which loads nothing by itself.
    const follow = (): void =>
      location.hash.includes("token=") ? location.reload() : setRoute(readFragment());
    window.addEventListener("hashchange", follow);
    return () => window.removeEventListener("hashchange", follow);
  }, []);
  return route;
}
