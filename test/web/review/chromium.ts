import { chromium } from "playwright-core";
import which from "which";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

/** The browser that CHROMIUM names, or the first on PATH. */
export const executablePath =
  process.env.CHROMIUM ?? NAMES.map((name) => which.sync(name, { nothrow: true })).find(Boolean);

export function launchChromium() {
  if (!executablePath) throw new Error("Install Chromium, or name its program in CHROMIUM.");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
