// Writes dist/index.d.ts from the operations' schemas. It imports nothing, since the package bundles its libraries.
import { writeFileSync } from "node:fs";
import { z } from "zod";
import { errorBodySchema } from "../src/base/errors.ts";
import { OPERATIONS } from "../src/operations/index.ts";

type Schema = z.core.JSONSchema.JSONSchema;

function typeOf(schema: Schema): string {
  const {
    type,
    anyOf,
    oneOf,
    allOf,
    enum: choices,
    items,
    properties,
    required = [],
    additionalProperties,
  } = schema;
  if ("const" in schema) return JSON.stringify(schema.const);
  if (choices) return `(${choices.map((choice) => JSON.stringify(choice)).join(" | ")})`;
  if (anyOf ?? oneOf) return `(${(anyOf ?? oneOf ?? []).map(typeOf).join(" | ")})`;
  if (allOf) return `(${allOf.map(typeOf).join(" & ")})`;
  if (Array.isArray(type)) return `(${type.map((one) => typeOf({ ...schema, type: one })).join(" | ")})`;
  if (schema.prefixItems) return `[${(schema.prefixItems as Schema[]).map(typeOf).join(", ")}]`;
  if (type === "array") return `${typeOf((items ?? {}) as Schema)}[]`;
  if (type === "object" && !properties)
    return `Record<string, ${typeOf((additionalProperties ?? {}) as Schema)}>`;
  if (type !== "object") return type === "integer" ? "number" : (type ?? schema.title ?? "unknown");
  const fields = Object.entries(properties as Record<string, Schema>).map(
    ([name, field]) =>
      `${comment(field.description)}${name}${required.includes(name) ? "" : "?"}: ${typeOf(field)};\n`,
  );
  return `{\n${fields.join("")}}`;
}

const comment = (text?: string): string => (text ? `/** ${text.replaceAll("*/", "*\\/")} */\n` : "");

function declare(schema: z.ZodType, io: "input" | "output"): string {
  const json = z.toJSONSchema(schema, {
    io,
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      // Bytes are the only values that JSON cannot hold.
      if (zodSchema._zod.def.type === "custom") jsonSchema.title = "Uint8Array";
    },
  });
  return typeOf(json);
}

const operations = Object.entries(OPERATIONS)
  .filter(([, { principal }]) => principal === "model")
  .map(
    ([name, { description, input, output }]) =>
      `${comment(description)}${name}: {\ninput: ${declare(input, "input")};\nresult: ${declare(output, "output")};\n};\n`,
  );

writeFileSync(
  "dist/index.d.ts",
  `export interface Operations {
${operations.join("")}}

export type OperationName = keyof Operations;
export type OperationInput<Name extends OperationName> = Operations[Name]["input"];
export type OperationResult<Name extends OperationName> = Operations[Name]["result"] & {
  recovered?: string[];
  config_problem?: string;
};

export type ErrorBody = ${declare(errorBodySchema, "output")};

/** A refusal: \`message\` names the subject, and \`hint\` and \`next\` say what to do. */
export declare class PatchgateError extends Error {
  private constructor();
  readonly code: ErrorBody["code"];
  readonly hint: string;
  readonly next: NonNullable<ErrorBody["next"]>;
  readonly details: ErrorBody["details"];
}

export interface CallOptions {
  /** Ends a wait early. It never stops a run or a write. */
  signal?: AbortSignal;
  onProgress?(message: string): void;
}

export interface Patchgate {
  /** Gives the operation's whole result, or throws a \`PatchgateError\`. The principal is a model. */
  call<Name extends OperationName>(name: Name, args: OperationInput<Name>, options?: CallOptions): Promise<OperationResult<Name>>;
  /** Waits for the calls under way. Runs go on, and can be collected by any later call. */
  close(): Promise<void>;
}

export interface PatchgateOptions {
  config?: string;
  stateDir?: string;
  /** The caller's name in the ledger. */
  client?: string;
  onNotice?(message: string): void;
}

export declare function openPatchgate(options?: PatchgateOptions): Promise<Patchgate>;
`,
);
