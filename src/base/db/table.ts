import type * as z from "zod";
import { PatchgateError } from "../errors.ts";
import { RESTORE_ADVICE, type Database, type SqlValue } from "./database.ts";

/** Columns that must equal these values. Inside this folder, it may also be the SQL that follows the table's name. */
type Where<Row> = Partial<Row> | string;

/** Typed access to one table. Rows that match columns come oldest first. */
interface Table<Row> {
  all(db: Database, where?: Where<Row>, ...parameters: SqlValue[]): Row[];
  first(db: Database, where: Where<Row>, ...parameters: SqlValue[]): Row | undefined;
  newest(db: Database, where: Partial<Row>): Row | undefined;
  insert(db: Database, row: Row): void;
  /** Inserts the row, or replaces the one with the same key. */
  put(db: Database, row: Row): void;
  update(db: Database, changes: Partial<Row>, where: Where<Row>, ...parameters: SqlValue[]): number;
  remove(db: Database, where: Where<Row>, ...parameters: SqlValue[]): number;
}

type RowSchema = z.ZodObject | z.ZodDiscriminatedUnion<readonly [z.ZodObject, ...z.ZodObject[]]>;

/** Every row read is checked against `schema`. The columns in `json` are stored as JSON text. */
export function defineTable<Schema extends RowSchema>(
  name: string,
  schema: Schema,
  json: readonly (keyof z.infer<Schema>)[] = [],
): Table<z.infer<Schema>> {
  type Row = z.infer<Schema>;
  const columns = Object.keys("shape" in schema ? schema.shape : schema.options[0].shape);

  function encode(column: string, value: unknown): SqlValue {
    if (value === null || value === undefined) return null;
    return json.includes(column) ? JSON.stringify(value) : (value as SqlValue);
  }

  function decode(stored: Record<string, unknown>): Row {
    try {
      for (const column of json as readonly string[]) {
        const text = stored[column];
        if (typeof text === "string") stored[column] = JSON.parse(text);
      }
      return schema.parse(stored) as Row;
    } catch (cause) {
      throw new PatchgateError(
        "INTERNAL_ERROR",
        `A row of the database's ${name} table is damaged. Nothing was deleted.`,
        RESTORE_ADVICE,
        {},
        { cause },
      );
    }
  }

  function write(verb: string, db: Database, row: Row): void {
    db.run(
      `${verb} INTO ${name} (${columns.join()}) VALUES (${columns.map(() => "?").join()})`,
      ...columns.map((column) => encode(column, row[column])),
    );
  }

  function toSql(where: Where<Row>, parameters: SqlValue[], order = ""): [string, SqlValue[]] {
    if (typeof where === "string") return [where, parameters];
    const entries = Object.entries(where);
    const condition = entries.map(([column]) => `${column} IS ?`).join(" AND ") || "true";
    return [`WHERE ${condition} ${order}`, entries.map(([column, value]) => encode(column, value))];
  }

  function select(db: Database, [clause, values]: [string, SqlValue[]], limit = ""): Row[] {
    return db.all(`SELECT ${columns.join()} FROM ${name} ${clause} ${limit}`, ...values).map(decode);
  }

  return {
    all: (db, where = {}, ...parameters) => select(db, toSql(where, parameters, "ORDER BY rowid")),
    first: (db, where, ...parameters) => select(db, toSql(where, parameters, "ORDER BY rowid"), "LIMIT 1")[0],
    newest: (db, where) => select(db, toSql(where, [], "ORDER BY rowid DESC"), "LIMIT 1")[0],
    insert: (db, row) => write("INSERT", db, row),
    put: (db, row) => write("REPLACE", db, row),
    update(db, changes, where, ...parameters) {
      const entries = Object.entries(changes);
      const [clause, values] = toSql(where, parameters);
      return db.run(
        `UPDATE ${name} SET ${entries.map(([column]) => `${column} = ?`).join()} ${clause}`,
        ...entries.map(([column, value]) => encode(column, value)),
        ...values,
      );
    },
    remove(db, where, ...parameters) {
      const [clause, values] = toSql(where, parameters);
      return db.run(`DELETE FROM ${name} ${clause}`, ...values);
    },
  };
}

/** The first column of each row, as text. */
export function column(db: Database, ...query: Parameters<Database["all"]>): string[] {
  return db.all(...query).map((row) => String(Object.values(row)[0]));
}
