import { nameSome } from "../base/page.ts";
import { changedFacts } from "./inputs/facts.ts";
import { describeInputs, INPUTS, type InputName, type Setting } from "./inputs/inputs.ts";
import { type Profile, profileDigest } from "../base/schemas/profile.ts";

// A verdict belongs to content, a profile and the run's inputs, not to a task. Its key is
// `<subject>:<profile>:<input>.<input>…`, where the subject is a proposal's tree or a base commit.

const NAMES = Object.keys(INPUTS) as InputName[];

/** How all the keys of a subject and a profile begin. */
export function keyPrefix(subject: string, profile: Profile): string {
  return `${subject}:${profileDigest(profile)}:`;
}

export function validationKey(stateDir: string, setting: Setting, subject: string, profile: Profile): string {
  const inputs = describeInputs(stateDir, setting, [...profile.preparation, ...profile.validation]);
  return keyPrefix(subject, profile) + NAMES.map((name) => inputs[name]).join(".");
}

export function subjectOfKey(key: string): string {
  return key.slice(0, key.indexOf(":"));
}

/** The key for another subject, under the same profile and inputs. */
export function withSubject(key: string, subject: string): string {
  return subject + key.slice(key.indexOf(":"));
}

/**
 * What differs between two keys, in words. A terminal never inherits quite the same variables as the server, so those
 * count only `withInherited`.
 */
export function changedInputs(
  stateDir: string,
  earlier: string,
  key: string,
  withInherited: boolean,
): string[] {
  const [before = [], now = []] = [earlier, key].map((each) =>
    each.slice(each.lastIndexOf(":") + 1).split("."),
  );
  if (before.length !== now.length) return ["the version of Patchgate"];
  const differs = (name: InputName): boolean => before[NAMES.indexOf(name)] !== now[NAMES.indexOf(name)];
  // Under another PATH, its programs differ as a matter of course.
  const ignored = differs("inherited") ? ["path", ...(withInherited ? [] : ["inherited"])] : [];
  return NAMES.flatMap((name, index) =>
    differs(name) && !ignored.includes(name)
      ? [nameSome(changedFacts(stateDir, before[index] ?? "", now[index] ?? "")) || INPUTS[name]]
      : [],
  );
}
