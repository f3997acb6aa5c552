"""The tables of `pairs.sqlite`.

`actions`, `verdicts` and `caption_verdicts` are a log that only grows: an undo is one more action.
`pairs.status`, `pairs.reason`, `pairs.captions_left` and `traits` are derived from it in the same transaction,
so that no page has to replay the log.
"""

import sqlite3

FORMAT = 4

_TABLES = (
    """CREATE TABLE sets (
        name TEXT PRIMARY KEY, recipe TEXT NOT NULL, seed INTEGER NOT NULL, settings TEXT NOT NULL,
        opened INTEGER NOT NULL,  -- the highest is the current set, unless it is 0
        revision INTEGER NOT NULL DEFAULT 0  -- grows when pairs are added, selected or scored again
    )""",
    """CREATE TABLE reports (
        set_name TEXT NOT NULL REFERENCES sets, novel TEXT NOT NULL, report TEXT NOT NULL,
        PRIMARY KEY (set_name, novel)
    )""",
    """CREATE TABLE pairs (
        row INTEGER PRIMARY KEY, set_name TEXT NOT NULL REFERENCES sets, id TEXT NOT NULL,
        novel TEXT NOT NULL, candidate TEXT NOT NULL, rank INTEGER NOT NULL, noise REAL NOT NULL,
        selected INTEGER NOT NULL DEFAULT 1,
        status TEXT NOT NULL DEFAULT 'unreviewed', reason TEXT, captions_left INTEGER NOT NULL DEFAULT 0,
        UNIQUE (id, set_name)
    )""",
    "CREATE INDEX pairs_in_plan_order ON pairs (set_name, novel, rank, id)",
    "CREATE INDEX pairs_worst_first ON pairs (set_name, selected, noise DESC, id, status, novel, candidate, reason)",
    "CREATE INDEX pairs_by_status ON pairs (set_name, selected, status, novel, reason, captions_left, noise)",
    "CREATE TABLE records (row INTEGER PRIMARY KEY REFERENCES pairs, record BLOB NOT NULL)",
    "CREATE TABLE traits (row INTEGER PRIMARY KEY REFERENCES pairs, words TEXT NOT NULL, hashes BLOB NOT NULL)",
    """CREATE TABLE sources (
        kind TEXT NOT NULL, key TEXT NOT NULL, row INTEGER NOT NULL REFERENCES pairs, PRIMARY KEY (kind, key, row)
    ) WITHOUT ROWID""",
    """CREATE TABLE actions (
        id INTEGER PRIMARY KEY, reviewer TEXT NOT NULL, time TEXT NOT NULL,
        undoes INTEGER UNIQUE REFERENCES actions, audit INTEGER REFERENCES audits, group_kind TEXT, group_key TEXT
    )""",
    "CREATE INDEX actions_of_audit ON actions (audit) WHERE audit IS NOT NULL",
    "CREATE INDEX actions_on_groups ON actions (group_kind) WHERE group_kind IS NOT NULL",
    """CREATE TABLE verdicts (
        pair_id TEXT NOT NULL, action INTEGER NOT NULL REFERENCES actions, status TEXT NOT NULL, reason TEXT,
        PRIMARY KEY (pair_id, action)
    ) WITHOUT ROWID""",
    "CREATE INDEX verdicts_of_action ON verdicts (action)",
    """CREATE TABLE caption_verdicts (
        pair_id TEXT NOT NULL, action INTEGER NOT NULL REFERENCES actions, caption_key TEXT NOT NULL,
        status TEXT NOT NULL, text TEXT, PRIMARY KEY (pair_id, action)
    ) WITHOUT ROWID""",
    "CREATE INDEX caption_verdicts_of_action ON caption_verdicts (action)",
    """CREATE VIEW standing_actions AS SELECT * FROM actions
        WHERE undoes IS NULL AND NOT EXISTS (SELECT 1 FROM actions undo WHERE undo.undoes = actions.id)""",
    """CREATE TABLE audits (
        id INTEGER PRIMARY KEY, set_name TEXT NOT NULL REFERENCES sets, time TEXT NOT NULL,
        population INTEGER NOT NULL, curation TEXT NOT NULL, revision INTEGER NOT NULL, after_action INTEGER NOT NULL
    )""",
    """CREATE TABLE audit_draws (
        id INTEGER PRIMARY KEY, audit INTEGER NOT NULL REFERENCES audits, pair_id TEXT NOT NULL,
        reviewer TEXT NOT NULL, UNIQUE (audit, pair_id)
    )""",
    "CREATE TABLE claims (reviewer TEXT PRIMARY KEY, row INTEGER NOT NULL, until REAL NOT NULL)",
)

_LOG_GUARDS = tuple(
    f"CREATE TRIGGER no_{change}_of_{table} BEFORE {change} ON {table} "
    "BEGIN SELECT raise(ABORT, 'verdicts are only ever appended'); END"
    for table in ("actions", "verdicts", "caption_verdicts")
    for change in ("update", "delete")
)

_TABS = (
    """CREATE TABLE origins (  -- of the actions that came from the app
        action INTEGER PRIMARY KEY REFERENCES actions, tab TEXT NOT NULL, set_name TEXT NOT NULL,
        token TEXT NOT NULL UNIQUE  -- names one click or key, however often it is sent
    )""",
    "CREATE INDEX origins_of_tab ON origins (tab)",
    "ALTER TABLE claims RENAME COLUMN reviewer TO tab",
)

# Recipe `clean` once had a first version, and a way to switch its filters off. Such sets can no longer be painted.
_ONE_CLEAN_RECIPE = (
    "ALTER TABLE sets ADD COLUMN paintable INTEGER NOT NULL DEFAULT 1",
    """UPDATE sets SET paintable = 0 WHERE recipe = 'clean'
       AND (json_extract(settings, '$.version') IS NOT 2 OR json_extract(settings, '$.filters') = 0)""",
    """UPDATE sets SET settings = json_remove(settings, '$.version', '$.filters', '$.reserve_candidates')
       WHERE paintable""",
    "UPDATE sets SET settings = json_insert(settings, '$.licenses', 'any', '$.in_domain', json('[]'))",
    """UPDATE reports SET report = json_insert(report, '$.k_given', json('false'),
       '$.replaced', max(0, json_extract(report, '$.pairs') - json_extract(report, '$.k')))""",
)

# The judge once looked at every pair. It still does so as far as such a set goes, which keeps the set's pairs the same.
_JUDGE_EACH = (
    """UPDATE sets SET settings = json_insert(settings, '$.judge_each',
       (SELECT max(60, coalesce(max(rank) + 1, 0)) FROM pairs WHERE set_name = sets.name))
       WHERE recipe = 'clean' AND paintable AND json_extract(settings, '$.judge_model') IS NOT 'none'""",
)

# For each format, the statements that make it from the one before.
MIGRATIONS = {1: (*_TABLES, *_LOG_GUARDS), 2: _TABS, 3: _ONE_CLEAN_RECIPE, 4: _JUDGE_EACH}


def format_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def migrate(connection: sqlite3.Connection) -> None:
    for number in range(format_of(connection) + 1, FORMAT + 1):
        statements = *MIGRATIONS[number], f"PRAGMA user_version = {number}"
        connection.executescript(";\n".join(("BEGIN IMMEDIATE", *statements, "COMMIT")))
