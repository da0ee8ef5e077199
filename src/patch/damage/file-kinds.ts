export const PROSE_FILE = /\.(md|mdx|mdc|markdown|[qr]md|rst|adoc|txt|tex)$|(^|\/)(readme|changelog|notes)$/i;
export const DATA_FILE = /\.([ctp]sv|dat|txt|log|out|snap)$/i;
/** Files that are meant to hold a diff or a conflict. */
export const PATCH_FILE = /\.(diff|patch|rej|eml|mbox|snap|golden)$/i;
