// Package store keeps sessions and the ledger in SQLite. Several processes share one store safely.
package store

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"yoi/internal/files"
	"yoi/internal/protocol"
	"yoi/llm"
)

const busyMilliseconds = "30000"

// In WAL mode, NORMAL survives any crash of ours. A power cut may lose the last commits, but damages nothing.
const usualPragmas = "_pragma=synchronous(normal)&_pragma=foreign_keys(1)&_pragma=secure_delete(1)&_pragma=journal_size_limit(8388608)&_pragma=cache_size(-1024)"

// A Store is opened at its first use. It is safe for concurrent use, and all its errors are *llm.Error values.
type Store struct {
	dir string // empty in memory

	// mu is held for a whole transaction on the one connection.
	mu         sync.Mutex
	db         *sql.DB
	closed     bool
	statements map[string]*sql.Stmt
	owner      owner
	unsettled  unsettled
	listed     listScan
	// unmigrated is the format of a file that is being read as it is, and otherwise 0.
	unmigrated int

	sweeping sync.Mutex
}

// New returns the store in a folder, or with "" one in memory.
func New(dir string) *Store { return &Store{dir: dir} }

// Path returns the database's file.
func (s *Store) Path() string { return filepath.Join(s.dir, "yoi.db") }

// Check opens the store.
func (s *Store) Check() error { return s.use(func() error { return nil }) }

func (s *Store) open() error {
	if s.closed {
		return errors.New("it has been closed")
	}
	if err := s.connect(usualPragmas); err != nil {
		return err
	}
	if err := s.migrate(migrations); err != nil {
		s.closeDB()
		return err
	}
	return nil
}

// connect opens the file as it is.
func (s *Store) connect(pragmas string) error {
	name := ":memory:"
	if s.dir != "" {
		if err := os.MkdirAll(s.dir, 0o700); err != nil {
			return err
		}
		// SQLite gives its other files the mode of this one.
		file, err := os.OpenFile(s.Path(), os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		_ = file.Close()
		// With plain POSIX locks, a tool that read this file would release them. Only Linux has locks without that flaw.
		_, _ = sqlite.OFDLocking(true)
		name = files.URI(s.Path())
	}
	db, err := sql.Open("sqlite", name+"?_pragma=busy_timeout("+busyMilliseconds+")&"+pragmas)
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(1)
	s.db, s.statements = db, map[string]*sql.Stmt{}
	return nil
}

// Close frees what this process has locked. Any later use fails, so that a late timer cannot open the store again.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settleLate()
	s.unsettled.stop()
	s.closeDB()
	s.closed = true
	s.owner.release()
}

func (s *Store) closeDB() {
	if s.db != nil {
		_ = s.db.Close() // all is committed
		s.db = nil
	}
}

// use runs statements, each of which is atomic by itself.
func (s *Store) use(f func() error) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		err = s.open()
	}
	if err == nil {
		err = f()
	}
	return s.explain(err)
}

// read is use for statements that work on format 1 too, and need not write. It works even on a disk that has no
// room for SQLite's shared memory file, or for a migration.
func (s *Store) read(f func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db != nil {
		return s.explain(f())
	}
	err := s.open()
	if code := sqliteCode(err); code == sqlite3.SQLITE_FULL || code == sqlite3.SQLITE_IOERR {
		if err = s.connect("_pragma=locking_mode(exclusive)"); err == nil {
			defer s.closeDB() // it keeps all other processes out
			defer func() { s.unmigrated = 0 }()
			s.unmigrated, err = s.version(len(migrations))
		}
	}
	if err == nil {
		err = f()
	}
	return s.explain(err)
}

// column returns the name of one that a format added, or NULL while an older file is being read.
func (s *Store) column(name string, format int) string {
	if s.unmigrated != 0 && s.unmigrated < format {
		return "NULL"
	}
	return name
}

// write runs statements as one transaction.
func (s *Store) write(f func() error) error {
	return s.use(func() error { return s.transact(f) })
}

func (s *Store) transact(f func() error) error {
	if _, err := s.exec(`BEGIN IMMEDIATE`); err != nil {
		return err
	}
	committed := false
	defer func() {
		if !committed {
			_, _ = s.exec(`ROLLBACK`) // after some failures SQLite has done so itself
		}
	}()
	if err := f(); err != nil {
		return err
	}
	_, err := s.exec(`COMMIT`)
	committed = err == nil
	return err
}

func (s *Store) statement(text string) (statement *sql.Stmt, err error) {
	if statement = s.statements[text]; statement == nil {
		if statement, err = s.db.Prepare(text); err == nil { //nolint:sqlclosecheck // closed with the database
			s.statements[text] = statement
		}
	}
	return statement, err
}

func (s *Store) exec(text string, args ...any) (sql.Result, error) {
	statement, err := s.statement(text)
	if err != nil {
		return nil, err
	}
	return statement.Exec(args...)
}

// run is exec for a caller that needs no result.
func (s *Store) run(text string, args ...any) error {
	_, err := s.exec(text, args...)
	return err
}

// query calls scan for each row. Scan must not use the store.
func (s *Store) query(text string, args []any, scan func(*sql.Rows) error) error {
	statement, err := s.statement(text)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func sqliteCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

func (s *Store) explain(err error) error {
	if err == nil || llm.KindOf(err) != "" {
		return err
	}
	fix := ""
	switch sqliteCode(err) {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
		fix = ". Free some disk space and try again"
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		fix = ". It is damaged: restore it from a backup, salvage it with sqlite3's .recover, or move it aside"
	case sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM:
		fix = ". Make it writable, or set YOI_STATE_DIR to another folder"
	case sqlite3.SQLITE_BUSY:
		fix = ". Another program has kept it locked for 30 seconds"
	}
	return llm.Errorf(protocol.KindStorage, "the store %s failed: %w%s", s.Path(), err, fix)
}
