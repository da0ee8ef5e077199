import { createHash, X509Certificate } from "node:crypto";
import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { executablePath } from "../../review/chromium.ts";

export const lacksChromium = !executablePath && !process.env.CI;
export const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };

/** Chromium, by default at a phone's size, which trusts the one certificate and resolves no name but loopback's. */
export async function openTab({ cert }, device: any = PHONE) {
  const key = new X509Certificate(cert).publicKey.export({ type: "spki", format: "der" });
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    `--ignore-certificate-errors-spki-list=${createHash("sha256").update(key).digest("base64")}`,
  ];
  const browser = await chromium.launch({ executablePath, args });
  const page = await browser.newPage(device);
  page.setDefaultTimeout(60_000);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()));
  onTestFinished(async () => {
    await browser.close();
    expect(faults).toEqual([]);
  });
  return page;
}
