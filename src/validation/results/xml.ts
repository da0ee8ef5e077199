import { XMLParser } from "fast-xml-parser";
import stripBom from "strip-bom";

export interface XmlElement {
  tag: string;
  attributes: Record<string, string | undefined>;
  children: XmlElement[];
  text: string;
}

type Node = Record<string, unknown>;

const parser = new XMLParser({
  preserveOrder: true,
  ignoreAttributes: false,
  attributeNamePrefix: "",
  parseTagValue: false,
  htmlEntities: true,
});

/** The document as an element with no tag. A report comes from the code under test, so its own entities are dropped. */
export function parseXml(text: string): XmlElement {
  const body = stripBom(text).replace(/<!DOCTYPE[^[>]*(?:\[[^\]]*\])?\s*>/, "");
  return element("", parser.parse(body) as Node[], {});
}

function element(tag: string, nodes: readonly Node[], attributes: XmlElement["attributes"]): XmlElement {
  const children = nodes.flatMap((node) => {
    const name = Object.keys(node).find((key) => key !== ":@" && key !== "#text");
    if (name === undefined) return [];
    return element(name, node[name] as Node[], (node[":@"] ?? {}) as XmlElement["attributes"]);
  });
  const text = nodes.map((node) => (node["#text"] as string | undefined) ?? "").join("");
  return { tag, attributes, children, text };
}

/** The outermost elements with this tag, at any depth. */
export function descendants({ children }: XmlElement, tag: string): XmlElement[] {
  return children.flatMap((child) => (child.tag === tag ? [child] : descendants(child, tag)));
}
