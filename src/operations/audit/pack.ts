import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { visibleJson } from "../../base/visible.ts";
import { replaceFile } from "../../base/whole-files.ts";
import type { Context } from "../../workspaces/context.ts";
import { auditSubject } from "./audit.ts";
import { gatherEvidence } from "./evidence.ts";
import type { Audit } from "../../base/finding.ts";
import { renderMarkdown } from "./markdown.ts";
import { loadSubject } from "./subject.ts";

interface ExportedAudit extends Audit {
  evidence_pack: { json: string; markdown: string };
}

/** Audits a task and writes its evidence pack, in place of any earlier one. */
export async function exportAudit(context: Context, taskId: string): Promise<ExportedAudit> {
  const subject = await loadSubject(context, taskId);
  const audit = await auditSubject(context, subject);
  const evidence = await gatherEvidence(context.db, subject, audit);
  const folder = join(context.stateDir, "evidence", subject.task.id);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const [json, markdown] = [join(folder, "evidence.json"), join(folder, "evidence.md")];
  replaceFile(json, `${visibleJson(evidence)}\n`);
  replaceFile(markdown, renderMarkdown(evidence));
  return { ...audit, evidence_pack: { json, markdown } };
}
