// Where a remote lives. An address keeps no user name or password, so none can be passed on or shown.

import { askGit } from "../platform/git/run";
import { run } from "./run";

export interface Address {
  /** With the port of a web address. An ssh port says nothing of where the API is. */
  host: string;
  isSsh: boolean;
  /** Such as `group/sub-group/app`. */
  path: string;
}

const SSH_SCHEMES = ["ssh:", "git+ssh:", "ssh+git:"];
const WEB_SCHEMES = ["http:", "https:"];
/** A single letter before the colon is a Windows drive. */
const SCP_LIKE = /^(?:[^/]*@)?([^@/:]{2,}):(?!:|\/\/)(.*)$/;
const HOST = /^(\w[\w.-]*|\[[\da-f:]+\])(:\d+)?$/;
const PATH = /^[\w.~+-]+(\/[\w.~+-]+)+$/;
/** Other names for the same forge, such as ssh.github.com, which takes ssh on port 443. */
const ALIAS_PREFIX = /^(ssh|altssh|www)\.(?=git(hub|lab)\.com$)/;

/** Undefined for a local path, a remote helper, or whatever else cannot be a repository on a forge. */
export function parseAddress(text: string): Address | undefined {
  const url = URL.parse(text.replace(SCP_LIKE, "ssh://$1/$2"));
  if (!url || ![...SSH_SCHEMES, ...WEB_SCHEMES].includes(url.protocol)) return undefined;
  const isSsh = SSH_SCHEMES.includes(url.protocol);
  const host = (isSsh ? url.hostname : url.host).toLowerCase().replace(ALIAS_PREFIX, "");
  const path = url.pathname.replace(/^\/+|(\.git)?\/*$/g, "");
  return HOST.test(host) && PATH.test(path) ? { host, isSsh, path } : undefined;
}

/** A host or URL, as a tool's settings name it. */
export function siteOf(setting: string): URL | null {
  return URL.parse(setting.includes("://") ? setting : `https://${setting}`);
}

export function isOn(address: Address, site: URL | null): site is URL {
  return address.host === (address.isSsh ? site?.hostname : site?.host);
}

/**
 * What a remote may stand for: its URL as written and after `insteadOf`, each followed by the host of its ssh alias.
 */
export async function addressesOf(folder: string, remote: string, use: "fetch" | "push", deadline: number) {
  const written = async (key: string) =>
    (await askGit(folder, ["config", "--get-all", `remote.${remote}.${key}`]))?.split("\n")[0];
  const urls = await Promise.all([
    (async () => (use === "push" && (await written("pushurl"))) || written("url"))(),
    askGit(folder, ["remote", "get-url", ...(use === "push" ? ["--push"] : []), "--", remote]),
  ]);
  const addresses = [...new Set(urls)].flatMap((url) => parseAddress(url ?? "") ?? []);
  return (await Promise.all(addresses.map((address) => withAlias(address, deadline)))).flat();
}

async function withAlias(address: Address, deadline: number): Promise<Address[]> {
  if (!address.isSsh || !Bun.which("ssh")) return [address];
  const { stdout } = await run("ssh", ["-G", "--", address.host], { deadline });
  const real = parseAddress(`ssh://${/^hostname (\S+)/m.exec(stdout)?.[1] ?? address.host}/${address.path}`);
  return real && real.host !== address.host ? [address, real] : [address];
}
