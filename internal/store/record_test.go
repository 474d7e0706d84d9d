package store

import (
	"bytes"
	"database/sql"
	"os"
	"reflect"
	"testing"
	"time"

	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/llm"
)

// fill gives every exported field a value of its own, so that one which is dropped or swapped shows.
func fill(v reflect.Value, next *int, depth int) {
	*next++
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(int64(*next), 0).UTC()))
	case v.Type() == reflect.TypeFor[protocol.Schema]():
		v.SetString(`{"type":"object"}`)
	case v.Type() == reflect.TypeFor[*llm.Deferred](): // it is how a value is stored, and not one itself
	case v.Kind() == reflect.String:
		v.SetString(string(rune('A' + *next)))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(int64(*next))
	case v.CanFloat():
		v.SetFloat(float64(*next))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), next, depth)
	case v.Kind() == reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"name": string(rune('A' + *next))}))
	case v.Kind() == reflect.Slice:
		if depth < 2 { // blocks hold blocks
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0), next, depth+1)
		}
	default:
		for field, member := range v.Fields() {
			if field.IsExported() && field.Name != "Expanded" { // only a server of mcp.json has that, and none is stored
				fill(member, next, depth)
			}
		}
	}
}

func survives[Stored interface{ load() Value }, Value any](t *testing.T, store func(Value) Stored, values ...Value) {
	var full Value
	fill(reflect.ValueOf(&full).Elem(), new(0), 0)
	for _, value := range append(values, full) {
		body, err := encode(store(value))
		if err != nil {
			t.Fatal(err)
		}
		if back, err := decode[Stored](body); err != nil || !reflect.DeepEqual(back, value) {
			t.Errorf("a field of %T is lost in %T (%v): %s", value, store(value), err, body)
		}
	}
}

func TestEveryFieldIsStored(t *testing.T) {
	survives(t, storeRecord, history.Record{})
	survives(t, storeSettings, protocol.Settings{}, protocol.Settings{Fallback: []string{}, Tools: []protocol.Tool{}, BuiltinTools: []string{}})
	survives(t, storePartial)
	survives(t, storeQuota, QuotaReading{Quota: llm.Quota{Windows: []llm.QuotaWindow{}}})
}

func rewrites[Stored interface{ load() Value }, Value any](t *testing.T, s *Store, query string, store func(Value) Stored) {
	count := 0
	err := s.use(func() error {
		return s.query(query, nil, func(rows *sql.Rows) error {
			var body []byte
			if err := rows.Scan(&body); err != nil {
				return err
			}
			count++
			value, err := decode[Stored](body)
			if again, _ := encode(store(value)); !bytes.Equal(again, body) {
				t.Errorf("the release wrote\n%s\nand now it is\n%s", body, again)
			}
			return err
		})
	})
	if err != nil || count == 0 {
		t.Errorf("%s gave %d rows: %v", query, count, err)
	}
}

func TestReleasedRowsAreWrittenWithTheSameBytes(t *testing.T) {
	s := New(t.TempDir())
	defer s.Close()
	data, err := os.ReadFile("../../tests/testdata/stores/1/yoi.db")
	if err == nil {
		err = os.WriteFile(s.Path(), data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	rewrites(t, s, `SELECT body FROM records`, storeRecord)
	rewrites(t, s, `SELECT settings FROM sessions`, storeSettings)
	rewrites(t, s, `SELECT body FROM partials`, storePartial)
	rewrites(t, s, `SELECT body FROM quotas`, storeQuota)
}
