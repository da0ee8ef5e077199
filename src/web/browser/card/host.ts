import type { McpUiHostContext } from "@modelcontextprotocol/ext-apps";
import { VERSION } from "../../../base/version.ts";

/** The revision of MCP Apps that the card speaks. Its few messages are written out, since the SDK's client is many times the card's size. */
const PROTOCOL_VERSION = "2026-01-26";
const INITIALIZE_ID = 1;
let lastId = INITIALIZE_ID;

export interface ToolResult {
  isError?: boolean;
  content?: { text?: string }[];
  structuredContent?: object;
}

interface Message {
  id?: number | string;
  method?: string;
  params?: object;
  result?: { hostContext?: McpUiHostContext };
}

function send(message: object): void {
  window.parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

function followTheme({ theme }: McpUiHostContext = {}): void {
  if (theme) document.documentElement.style.colorScheme = theme;
}

function reportHeight(): void {
  const height = Math.ceil(document.body.getBoundingClientRect().height);
  send({ method: "ui/notifications/size-changed", params: { height } });
}

/** A sandboxed frame cannot open a page by itself. */
export function openLink(url: string): void {
  send({ id: ++lastId, method: "ui/open-link", params: { url } });
}

/** Listens to the host. The card asks nothing of it but room, and to open a link. `show` gets no result when the call was cancelled. */
export function connectToHost(show: (result?: ToolResult) => void): void {
  window.addEventListener("message", ({ source, data }: MessageEvent<Message | null>) => {
    if (source !== window.parent || !data) return;
    const { id, method, params, result } = data;
    if (id === INITIALIZE_ID && result) {
      followTheme(result.hostContext);
      send({ method: "ui/notifications/initialized" });
      new ResizeObserver(reportHeight).observe(document.body);
    } else if (method === "ui/notifications/tool-result") show(params);
    else if (method === "ui/notifications/tool-cancelled") show();
    else if (method === "ui/notifications/host-context-changed") followTheme(params as McpUiHostContext);
    else if (method === "ping" || method === "ui/resource-teardown") send({ id, result: {} });
    else if (method && id !== undefined) send({ id, error: { code: -32_601, message: "Method not found" } });
  });
  const appInfo = { name: "patchgate", version: VERSION };
  const params = { appInfo, appCapabilities: {}, protocolVersion: PROTOCOL_VERSION };
  send({ id: INITIALIZE_ID, method: "ui/initialize", params });
}
