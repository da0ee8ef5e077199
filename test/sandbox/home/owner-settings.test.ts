import { expect, test } from "vitest";
import { ownerSettings } from "../../../src/sandbox/home/owner-settings.ts";
import { ownerNetwork, proxyFor } from "../../../src/sandbox/network/owner-network.ts";
import { plantHome, setEnv } from "../../validation/support.ts";

const FILES = {
  ".npmrc":
    "\uFEFFregistry=https://me:SECRET@npm.test/ ; _authToken=SECRET\r\n  //npm.test/:_authToken = SECRET\r\n# //old/:_authToken=SECRET\r\n;_password=SECRET\r\ncafile=/certs/ca.pem\r\nhttps-proxy=http://me:SECRET@proxy.test:3128\r\nnoproxy=.corp.test\r\n",
  ".yarnrc": 'registry "https://yarn1.test"\n"//yarn1.test/:_authToken" SECRET\n',
  ".yarnrc.yml":
    "npmScopes:\n  a:\n    npmRegistryServer: https://yarn.test\n    npmAuthToken: SECRET\nglobalFolder: /SECRET\n",
  ".config/pnpm/config.yaml": "registry: https://pnpm.test:8443/\nstoreDir: /SECRET\n",
  ".bunfig.toml": '[install]\nregistry = { url = "https://bun.test", token = "SECRET" }\n',
  ".cargo/config.toml":
    '[build]\ntarget-dir = "/SECRET"\n[env]\nDB = "SECRET"\n[registries.a]\nindex = "sparse+https://cargo.test/"\ntoken = "SECRET"\n',
  ".config/uv/uv.toml": '[[index]]\nurl = "https://me:SECRET@uv.test/simple"\n',
  ".config/pip/pip.conf": "[global]\nextra-index-url =\n    https://me:SECRET@pip.test/simple\n",
  ".config/go/env": "GOPROXY=https://go.test,direct\nGOMODCACHE=/SECRET\n",
  ".bundle/config":
    '---\nBUNDLE_MIRROR__HTTPS://RUBYGEMS__ORG/: "https://me:SECRET@gems.test/"\nBUNDLE_GEMS__TEST: "me:SECRET"\n',
  ".m2/settings.xml":
    "<settings><servers><server><password>SECRET</password></server></servers><mirrors><mirror><url>https://maven.test/m2</url></mirror></mirrors></settings>",
  ".gradle/init.d/mirror.gradle":
    "allprojects { repositories { maven { url 'https://gradle.test/m2'\n credentials { password 'SECRET' } } } }",
  ".gradle/gradle.properties": "signing=SECRET\nsystemProp.javax.net.ssl.trustStore=/certs/trust.jks\n",
};

test("every package manager's mirror is carried and admitted, and no login, in whatever form it is written", () => {
  plantHome(FILES);
  const { copies } = ownerSettings();
  expect(JSON.stringify(copies)).not.toContain("SECRET");
  const hosts = "npm yarn1 yarn pnpm bun cargo uv pip go gems maven gradle".split(" ");
  for (const host of hosts) expect(JSON.stringify(copies)).toContain(`//${host}.test`);

  const owner = ownerNetwork({ UV_INDEX: "corp=https://index.test/simple" });
  const expected = [...hosts, "index"].map((host) => `${host}.test:${host === "pnpm" ? 8443 : 443}`);
  expect(new Set(owner.mirrors)).toEqual(new Set(expected));
  expect(owner.certificateFiles).toEqual(["/certs/ca.pem", "/certs/trust.jks"]);
  expect(owner.jvmTrust).toEqual(["-Djavax.net.ssl.trustStore=/certs/trust.jks"]);
  expect(["npm.test", "npm.corp.test"].map((host) => proxyFor(owner.proxy, host, 443, false))).toEqual([
    "http://me:SECRET@proxy.test:3128",
    undefined,
  ]);
});

test("a file that cannot be parsed is not copied, and the JVM's own proxy is found", () => {
  plantHome({ ".bunfig.toml": 'token = "SECRET' });
  setEnv({ MAVEN_OPTS: "-Xmx1g -Dhttps.proxyHost=proxy.test -Dhttps.proxyPort=8080" });
  expect(ownerSettings().copies).toEqual([]);
  expect(ownerNetwork({}).proxy?.https).toBe("http://proxy.test:8080");
});
