import type { Command } from "commander";
import { plural } from "../../base/text.ts";
import { addCommand, printJson } from "../command.ts";
import type { CommonOptions } from "../context.ts";
import { indent } from "../present.ts";
import { parsePublicUrl } from "../public-url.ts";
import type { Check } from "../setup/doctor/check.ts";
import { EXIT, print, type Style } from "../terminal.ts";

const STYLES: Record<Exclude<Check["status"], "absent">, Style> = {
  ok: "green",
  warn: "yellow",
  fail: "red",
};

interface DoctorOptions extends CommonOptions {
  selfTest?: boolean;
  publicUrl?: string | true;
}

export function addDoctor(program: Command): void {
  addCommand(program, "doctor", "check the installation and the configuration")
    .option("--self-test", "also run the whole flow on a scratch repository, and try the sandbox's walls")
    .option(
      "--public-url [url]",
      "also sign in through a running server's tunnel (default: that of the last one started)",
      parsePublicUrl,
    )
    .addHelpText("after", "\nIt exits with 1 if a check fails. A warning or an absent agent is no failure.")
    .action(async (options: DoctorOptions) => {
      const { diagnose } = await import("../setup/doctor/diagnose.ts");
      const checks = await diagnose(options.config, options.selfTest);
      if (options.publicUrl) {
        const { checkPublicAddress } = await import("../setup/public-check/check.ts");
        checks.push(
          ...(await checkPublicAddress(options.publicUrl === true ? undefined : options.publicUrl)),
        );
      }
      const failures = checks.filter(({ status }) => status === "fail").length;
      process.exitCode = failures > 0 ? EXIT.refused : EXIT.ok;
      if (options.json) return printJson({ ok: failures === 0, checks });

      for (const { name, status, message, fix } of checks) {
        if (status === "absent") {
          print(["dim", `absent ${name} (optional): ${fix}`]);
          continue;
        }
        print([STYLES[status], status.padEnd(7)], ["bold", name], `: ${message}`);
        if (fix) print(["dim", indent(fix, 7)]);
      }
      print(
        "\n",
        failures > 0 ? ["red", `${plural(failures, "check")} failed.`] : ["green", "No check failed."],
      );
    });
}
