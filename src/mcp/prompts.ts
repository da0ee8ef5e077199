import {
  ProtocolError,
  ProtocolErrorCode,
  type GetPromptResult,
  type Prompt,
  type PromptArgument,
} from "@modelcontextprotocol/server";
import { offers, stepsFor } from "./tool-sets.ts";
import type { Tool } from "./tool.ts";

interface Recipe {
  name: string;
  title: string;
  description: string;
  arguments: PromptArgument[];
  /** The tool without which the recipe is not offered. */
  needs: string;
  goal: string;
  steps: string[][];
}

const WORKSPACE = { name: "workspace_id", description: "The workspace, if there are several." };

const ORIENT = [
  "If no workspace is named, find it with {list_workspaces}.",
  "Get HEAD and the layout from {workspace_snapshot}.",
];
const READ = ["Find the code that matters with {search_workspace}, and read it with {read_files}."];
const VALIDATE = [
  "While you work, run just the tests that matter with {run_command} on the proposal.",
  "At the end, test it once with {validate_controlled_patch}. After a FAIL, read its failures and submit only the fix, with parent_task_id. Stop after three FAILs, or at INCOMPLETE, and tell me why.",
];
const HAND_OVER = [
  "Show me the diff from {task_result}, the validation's summary and findings, and any warnings. Then stop: APPLY and COMMIT are my words to give.",
];

const RECIPES: Recipe[] = [
  {
    name: "inspect",
    title: "Inspect only",
    description: "Answer a question about a repository, and change nothing.",
    arguments: [{ name: "question", description: "What you want to know.", required: true }, WORKSPACE],
    needs: "task_result",
    goal: "Answer my question about the repository. Propose nothing and change nothing.",
    steps: [
      ORIENT,
      [...READ, "{git_history} shows how it came to be so."],
      ["For a long search, put the question to a local agent with {run_task}."],
      ["Answer with paths and line numbers, and keep what you read apart from what you infer."],
    ],
  },
  {
    name: "small_feature",
    title: "A small feature",
    description: "Propose and test a small change, and stop before APPLY.",
    arguments: [{ name: "request", description: "What should change.", required: true }, WORKSPACE],
    needs: "submit_controlled_patch",
    goal: "Build what I request as one small proposal, with a test, in the style of the code around it.",
    steps: [ORIENT, READ, ["Propose it with {submit_controlled_patch}."], VALIDATE, HAND_OVER],
  },
  {
    name: "fix_failing_tests",
    title: "Fix the failing tests",
    description: "Find why tests fail, propose a fix that passes, and stop before APPLY.",
    arguments: [{ name: "failure", description: "The failing test's name or output." }, WORKSPACE],
    needs: "submit_controlled_patch",
    goal: "Fix the cause of the failing tests. Never skip, delete or weaken a test to get a PASS: if a test is wrong, tell me.",
    steps: [
      ORIENT,
      [
        "Start from the failure's output.",
        "Get it by running that test with {run_command}, which names each failure and its place.",
      ],
      READ,
      [
        "Propose the fix with {submit_controlled_patch}.",
        "For a fault that takes digging, use {generate_controlled_patch} with max_rounds 3 instead.",
      ],
      [...VALIDATE, "After a PASS, check with {audit_task} that it was earned."],
      HAND_OVER,
    ],
  },
  {
    name: "review_proposal",
    title: "Review a proposal",
    description: "Read, test and audit a proposal, and recommend what to do with it.",
    arguments: [{ name: "task_id", description: "The proposal's id.", required: true }],
    needs: "task_result",
    goal: "Review this proposal. Do not apply or commit it.",
    steps: [
      ["Read its whole diff with {task_result}, following next_offset."],
      ["Read the code around each change with {read_files}."],
      ["Get a verdict from {validate_controlled_patch}. INCOMPLETE is not a PASS."],
      ["Get the findings of {audit_task}. Trust them over an agent's own account."],
      [
        "List the faults, gravest first, each with its path and line. Then recommend one of: apply, revise, discard.",
      ],
    ],
  },
];

function recipesFor(tools: readonly Tool[]): Recipe[] {
  return RECIPES.filter(({ needs }) => offers(tools, needs));
}

export function listPrompts(tools: readonly Tool[]): Prompt[] {
  return recipesFor(tools).map(({ name, title, description, arguments: args }) => ({
    name,
    title,
    description,
    arguments: args,
  }));
}

export function getPrompt(
  tools: readonly Tool[],
  name: string,
  given: Record<string, string>,
): GetPromptResult {
  const recipes = recipesFor(tools);
  const recipe = recipes.find((candidate) => candidate.name === name);
  if (!recipe) {
    const names = recipes.map((candidate) => candidate.name).join(", ");
    throw invalid(`No prompt is named ${JSON.stringify(name.slice(0, 100))}. The prompts are ${names}.`);
  }
  const facts = recipe.arguments.flatMap(({ name: argument, required }) => {
    const value = given[argument]?.trim();
    if (!value && required) throw invalid(`The prompt ${name} needs the argument ${argument}.`);
    return value ? [`${argument}: ${value}`] : [];
  });
  const text = [recipe.goal, ...facts, stepsFor(tools, recipe.steps)].join("\n\n");
  return { description: recipe.description, messages: [{ role: "user", content: { type: "text", text } }] };
}

function invalid(message: string): ProtocolError {
  return new ProtocolError(ProtocolErrorCode.InvalidParams, message);
}
