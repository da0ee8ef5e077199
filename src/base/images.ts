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
