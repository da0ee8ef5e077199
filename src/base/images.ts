import { join } from "node:path";

export interface Image {
  mimeType: string;
  /** Base64. */
  data: string;
}

/**
 * The key of a result's images. `JSON.stringify` skips symbol keys, so the images never end up in the result's text.
 */
export const IMAGES = Symbol("images");

export interface WithImages {
  [IMAGES]?: Image[];
}

export function isImageName(path: string): boolean {
  return /\.(png|jpe?g|gif|webp)$/i.test(path);
}

/** The folder that holds copies of the images that a command wrote. */
export function keptImagesFolder(stateDir: string, taskId: string): string {
  return join(stateDir, "images", taskId);
}

export function keptImageFile(stateDir: string, taskId: string, index: number): string {
  return join(keptImagesFolder(stateDir, taskId), String(index));
}
