import type { Image } from "../base/images.ts";

/* oxlint-disable no-control-regex */
const SIGNATURES = {
  "image/png": /^\x89PNG\r\n\x1a\n/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8[79]a/,
  "image/webp": /^RIFF.{4}WEBP/s,
};
/* oxlint-enable no-control-regex */

/** Decoding takes four bytes for each. */
const MAX_PIXELS = 40_000_000;
/** Models scale a longer side down in any case. */
const LONGEST_SIDE = 2000;
const SHORTEST_USEFUL_SIDE = 200;
const JPEG_QUALITY = 80;

interface Pixels {
  width: number;
  height: number;
  /** Red, green, blue and alpha. */
  data: Uint8Array;
}

export function imageType(content: Buffer): string | undefined {
  const start = content.toString("latin1", 0, 12);
  return Object.entries(SIGNATURES).find(([, signature]) => signature.test(start))?.[0];
}

/** The image within `room` characters of base64: as it is, or else as a smaller JPEG. Undefined if neither fits. */
export async function fitImage(
  content: Buffer,
  room: number,
): Promise<(Image & { scaledTo?: string }) | undefined> {
  const mimeType = imageType(content);
  const fits = (bytes: Buffer): boolean => Math.ceil(bytes.length / 3) * 4 <= room;
  if (mimeType === undefined) return undefined;
  if (fits(content)) return { mimeType, data: content.toString("base64") };
  const pixels = await decode(content, mimeType).catch(() => undefined);
  if (!pixels) return undefined;
  const { default: jpeg } = await import("jpeg-js");
  const longest = Math.max(pixels.width, pixels.height);
  for (let side = Math.min(longest, LONGEST_SIDE); side >= SHORTEST_USEFUL_SIDE; side *= 0.7) {
    const small = scale(pixels, side / longest);
    const { data } = jpeg.encode(small, JPEG_QUALITY);
    if (fits(data))
      return {
        mimeType: "image/jpeg",
        data: data.toString("base64"),
        scaledTo: `${small.width}x${small.height}`,
      };
  }
  return undefined;
}

async function decode(content: Buffer, mimeType: string): Promise<Pixels | undefined> {
  if (mimeType === "image/jpeg")
    return (await import("jpeg-js")).default.decode(content, { maxResolutionInMP: MAX_PIXELS / 1e6 });
  const isSmallPng =
    mimeType === "image/png" && content.readUInt32BE(16) * content.readUInt32BE(20) <= MAX_PIXELS;
  return isSmallPng ? (await import("pngjs")).default.PNG.sync.read(content) : undefined;
}

/** Averages the pixels that fall together, on white. */
function scale({ width, height, data }: Pixels, factor: number): Pixels {
  const [columns = 1, rows = 1] = [width, height].map((side) => Math.max(1, Math.floor(side * factor)));
  const sums = new Float32Array(columns * rows * 4);
  for (let y = 0; y < height; y++) {
    const row = Math.floor((y * rows) / height) * columns;
    for (let x = 0; x < width; x++) {
      const [from, to] = [(y * width + x) * 4, (row + Math.floor((x * columns) / width)) * 4];
      const alpha = (data[from + 3] ?? 0) / 255;
      for (let part = 0; part < 4; part++) {
        const value = part === 3 ? 1 : 255 - (255 - (data[from + part] ?? 0)) * alpha;
        sums[to + part] = (sums[to + part] ?? 0) + value;
      }
    }
  }
  return {
    width: columns,
    height: rows,
    data: new Uint8Array(sums.map((sum, index) => sum / (sums[index | 3] ?? 1))),
  };
}
