// One model step, as each provider's API streams it. Every step costs 100 tokens in and 20 out.

const named = (events) =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
const unnamed = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");

function responses({ say, run, write }, id) {
  const items: object[] = [];
  if (say) {
    items.push({
      type: "message",
      id: `msg_${id}`,
      role: "assistant",
      content: [{ type: "output_text", text: say }],
    });
  }
  const call_id = `call_${id}`;
  if (run)
    items.push({
      type: "function_call",
      call_id,
      name: "exec_command",
      arguments: JSON.stringify({ cmd: run }),
    });
  if (write) {
    const lines = write[1].trimEnd().replace(/^/gm, "+");
    const input = `*** Begin Patch\n*** Add File: ${write[0]}\n${lines}\n*** End Patch\n`;
    items.push({ type: "custom_tool_call", call_id, name: "apply_patch", input });
  }
  const usage = { input_tokens: 100, output_tokens: 20, total_tokens: 120 };
  return named([
    { type: "response.created", response: { id: `resp_${id}` } },
    ...items.map((item) => ({ type: "response.output_item.done", item })),
    { type: "response.completed", response: { id: `resp_${id}`, usage } },
  ]);
}

function messages({ say, run, write }, id) {
  const tool = (name, input) => [
    { type: "tool_use", id: `toolu_${id}`, name, input: {} },
    { type: "input_json_delta", partial_json: JSON.stringify(input) },
  ];
  const blocks = [
    say && [
      { type: "text", text: "" },
      { type: "text_delta", text: say },
    ],
    run && tool("Bash", { command: run }),
    write && tool("Write", { file_path: write[0], content: write[1] }),
  ].filter(Boolean);
  const usage = { input_tokens: 100, output_tokens: 0 };
  const message = {
    id: `msg_${id}`,
    type: "message",
    role: "assistant",
    model: "claude-sonnet-4-5",
    content: [],
    usage,
  };
  return named([
    { type: "message_start", message },
    ...blocks.flatMap(([content_block, delta], index) => [
      { type: "content_block_start", index, content_block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ]),
    {
      type: "message_delta",
      delta: { stop_reason: run || write ? "tool_use" : "end_turn" },
      usage: { output_tokens: 20 },
    },
    { type: "message_stop" },
  ]);
}

function chat({ say, run, write }, id, body) {
  // OpenCode and dsh spell the same argument differently.
  const path = body.includes('"filePath"') ? "filePath" : "file_path";
  const [name, input] = write
    ? ["write", { [path]: write[0], content: write[1] }]
    : ["bash", { command: run, description: "A command" }];
  const call = {
    index: 0,
    id: `call_${id}`,
    type: "function",
    function: { name, arguments: JSON.stringify(input) },
  };
  const chunk = (choice, rest = {}) => ({ id: `chat_${id}`, choices: [{ index: 0, ...choice }], ...rest });
  const usage = { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 };
  const chunks = [
    chunk({ delta: { role: "assistant", content: say, tool_calls: run || write ? [call] : undefined } }),
    chunk({ delta: {}, finish_reason: run || write ? "tool_calls" : "stop" }, { usage }),
  ];
  return `${unnamed(chunks)}data: [DONE]\n\n`;
}

function gemini({ say, run, write }) {
  const parts = [
    say && { text: say },
    run && { functionCall: { name: "run_shell_command", args: { command: run } } },
    write && { functionCall: { name: "write_file", args: { file_path: write[0], content: write[1] } } },
  ].filter(Boolean);
  const usageMetadata = { promptTokenCount: 100, candidatesTokenCount: 20, totalTokenCount: 120 };
  return unnamed([
    { candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }], usageMetadata },
  ]);
}

export const WIRE_FORMATS: [RegExp, (step: any, id: number, body: string) => string][] = [
  [/\/responses$/, responses],
  [/\/v1\/messages(\?|$)/, messages],
  [/\/chat\/completions$/, chat],
  [/:streamGenerateContent/, gemini],
];
