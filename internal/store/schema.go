package store

import (
	"database/sql"
	"fmt"
	"path/filepath"

	"github.com/gofrs/flock"
)

// migrations[n] takes a store from format version n to the next. A released one is never edited.
var migrations = []string{`
CREATE TABLE sessions (
	key      INTEGER PRIMARY KEY AUTOINCREMENT,
	id       TEXT NOT NULL UNIQUE,
	uuid     TEXT NOT NULL,
	cwd      TEXT NOT NULL,
	title    TEXT NOT NULL,
	model    TEXT NOT NULL,
	settings BLOB NOT NULL,
	updated  INTEGER NOT NULL, -- Unix microseconds
	owner    TEXT NOT NULL     -- the process that took it, or ''
);
CREATE INDEX sessions_by_time ON sessions (updated);
CREATE INDEX sessions_by_cwd ON sessions (cwd, updated);

CREATE TABLE records (
	key     INTEGER PRIMARY KEY,
	session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
	body    BLOB NOT NULL
);
CREATE INDEX records_by_session ON records (session);

-- The text of a reply in flight.
CREATE TABLE partials (
	session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
	body    BLOB NOT NULL
);

-- What the file tools replaced.
CREATE TABLE changes (
	key      INTEGER PRIMARY KEY,
	session  INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
	position INTEGER NOT NULL,
	path     TEXT NOT NULL,
	existed  INTEGER NOT NULL,
	before   BLOB,
	after    BLOB NOT NULL -- SHA-256
);
CREATE INDEX changes_by_session ON changes (session, position);

-- The ledger outlives its sessions. A row with an owner is a reservation.
CREATE TABLE calls (
	key         INTEGER PRIMARY KEY,
	day         TEXT NOT NULL,
	session     TEXT NOT NULL, -- its uuid
	turn        TEXT NOT NULL,
	model       TEXT NOT NULL,
	input       INTEGER NOT NULL,
	output      INTEGER NOT NULL,
	cache_read  INTEGER NOT NULL,
	cache_write INTEGER NOT NULL,
	reasoning   INTEGER NOT NULL,
	cost        REAL,
	estimated   INTEGER NOT NULL,
	owner       TEXT
);
CREATE INDEX calls_by_day ON calls (day, cost);
CREATE INDEX calls_by_session ON calls (session);
CREATE INDEX calls_reserved ON calls (owner) WHERE owner IS NOT NULL;

CREATE TABLE outages (
	provider TEXT NOT NULL,
	billing  TEXT NOT NULL,
	model    TEXT NOT NULL,    -- '' for all
	until    INTEGER NOT NULL, -- Unix milliseconds
	message  TEXT NOT NULL,
	PRIMARY KEY (provider, billing, model)
) WITHOUT ROWID;
CREATE TABLE quotas (provider TEXT PRIMARY KEY, body BLOB NOT NULL) WITHOUT ROWID;

-- Trigrams find words in languages that have no spaces. A row's id is its record's key.
CREATE VIRTUAL TABLE search USING fts5 (text, session UNINDEXED, tokenize = 'trigram case_sensitive 1');
INSERT INTO search (search, rank) VALUES ('secure-delete', 1);
CREATE TABLE search_progress (record INTEGER NOT NULL);
INSERT INTO search_progress VALUES (0);
`, `
-- A server of format 1 may still be running, so its statements must keep working. Its calls have a day, but no time.
ALTER TABLE calls ADD COLUMN time INTEGER; -- Unix milliseconds
ALTER TABLE calls ADD COLUMN pool TEXT;
ALTER TABLE calls ADD COLUMN beats INTEGER; -- grows while the call runs
DROP INDEX calls_by_day;
CREATE INDEX calls_by_day ON calls (day, time, cost);
CREATE INDEX calls_by_pool ON calls (pool, cost) WHERE pool IS NOT NULL;

-- The processes that wait for reserved money, in order.
CREATE TABLE tickets (
	key   INTEGER PRIMARY KEY AUTOINCREMENT,
	scope TEXT NOT NULL,   -- a pool or a session, or '' for all calls
	seen  INTEGER NOT NULL -- Unix milliseconds
);

-- Large values. A chunk goes when no session holds it any more.
CREATE TABLE chunks (key INTEGER PRIMARY KEY AUTOINCREMENT, hash BLOB NOT NULL UNIQUE, data BLOB NOT NULL);
CREATE TABLE holdings (
	session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
	chunk   INTEGER NOT NULL,
	PRIMARY KEY (session, chunk)
) WITHOUT ROWID;
CREATE INDEX holdings_by_chunk ON holdings (chunk);
CREATE TRIGGER drop_unheld_chunk AFTER DELETE ON holdings WHEN NOT EXISTS (SELECT 1 FROM holdings WHERE chunk = old.chunk)
BEGIN DELETE FROM chunks WHERE key = old.chunk; END;
ALTER TABLE changes ADD COLUMN chunks BLOB; -- a JSON list, in place of before
ALTER TABLE changes ADD COLUMN before_sum BLOB;

-- A server of format 1 would undo those changes with empty files, so it cannot take a session after a newer one.
ALTER TABLE sessions ADD COLUMN format INTEGER NOT NULL DEFAULT 1;
CREATE TRIGGER refuse_old_owner BEFORE UPDATE OF owner ON sessions WHEN old.format > 1 AND new.owner != '' AND new.owner NOT LIKE '_-%'
BEGIN SELECT RAISE(ABORT, 'a newer yoi-server has used this session; restart with that one'); END;

-- What was said, folded for searching. It is up to date as far as one record.
CREATE TABLE texts (
	key     INTEGER PRIMARY KEY,
	session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
	record  INTEGER NOT NULL,
	part    INTEGER NOT NULL,
	text    BLOB NOT NULL,
	UNIQUE (session, record, part)
);
CREATE TABLE texts_progress (record INTEGER NOT NULL);
INSERT INTO texts_progress VALUES (0);
CREATE TRIGGER free_record_keys AFTER DELETE ON records
BEGIN UPDATE texts_progress SET record = min(record, (SELECT coalesce(max(key), 0) FROM records)); END;

-- The old index is dropped in steps. The empty table lets a server of format 1 delete its sessions.
ALTER TABLE search RENAME TO old_search;
CREATE TABLE search (text, session);
CREATE TRIGGER refuse_old_index BEFORE INSERT ON search
BEGIN SELECT RAISE(ABORT, 'a newer yoi-server has upgraded the store; restart with that one'); END;
`, `
-- Changes by commands, which may also delete a file, or make a link or a folder. A mode is Go's fs.FileMode.
ALTER TABLE changes ADD COLUMN by_command INTEGER NOT NULL DEFAULT 0;
ALTER TABLE changes ADD COLUMN real_path TEXT NOT NULL DEFAULT '';
ALTER TABLE changes ADD COLUMN remains INTEGER NOT NULL DEFAULT 1;
ALTER TABLE changes ADD COLUMN before_mode INTEGER;
ALTER TABLE changes ADD COLUMN after_mode INTEGER;
ALTER TABLE changes ADD COLUMN after_chunks BLOB;
ALTER TABLE changes ADD COLUMN gap TEXT NOT NULL DEFAULT '';
ALTER TABLE changes ADD COLUMN bytes INTEGER NOT NULL DEFAULT 0; -- of the contents that it keeps

-- A rewind records what it overwrote, at its own position, and marks what it undid with that position.
ALTER TABLE changes ADD COLUMN by_rewind INTEGER NOT NULL DEFAULT 0;
ALTER TABLE changes ADD COLUMN undone INTEGER;

-- What the user has allowed for the rest of a session.
CREATE TABLE grants (
	session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
	kind    TEXT NOT NULL,
	rule    TEXT NOT NULL,
	PRIMARY KEY (session, kind, rule)
) WITHOUT ROWID;

-- A subagent's session names its parent's key. Its calls are charged to the parent, and name its own uuid.
ALTER TABLE sessions ADD COLUMN parent INTEGER;
CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent IS NOT NULL;
ALTER TABLE calls ADD COLUMN subagent TEXT;
CREATE INDEX calls_by_subagent ON calls (subagent) WHERE subagent IS NOT NULL;
`}

// migrate brings the store to the newest format, in one transaction. One of a newer format is left alone.
func (s *Store) migrate(steps []string) error {
	version, err := s.version(len(steps))
	if err != nil || version == len(steps) {
		return err
	}
	if s.dir != "" {
		// SQLite does not wait for others when it changes the journal mode.
		lock := flock.New(filepath.Join(s.dir, "migrate.lock"))
		if err := lock.Lock(); err != nil {
			return err
		}
		defer lock.Close()
		if version, err = s.version(len(steps)); err != nil || version == len(steps) {
			return err
		}
		// The first takes effect only in a file that is still empty.
		if _, err := s.db.Exec(`PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL`); err != nil {
			return err
		}
	}
	return s.transact(func() error {
		for _, step := range steps[version:] {
			if _, err := s.db.Exec(step); err != nil {
				return err
			}
		}
		_, err := s.db.Exec(fmt.Sprintf(`PRAGMA user_version = %d`, len(steps)))
		return err
	})
}

func (s *Store) version(newest int) (version int, err error) {
	err = s.query(`PRAGMA user_version`, nil, func(rows *sql.Rows) error { return rows.Scan(&version) })
	if err == nil && (version > newest || version < 0) {
		err = fmt.Errorf("it has format %d, from a newer yoi-server, but this version only reads formats up to %d; upgrade yoi-server, or set YOI_STATE_DIR to another folder", version, newest)
	}
	return version, err
}
