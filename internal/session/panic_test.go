package session

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"yoi/internal/config"
	"yoi/internal/protocol"
	"yoi/internal/store"
	"yoi/tests/fake"
)

// brittle panics at one delta. No input is known to make the server panic, so this test is inside it.
type brittle struct {
	Client
	told []string
}

func (b *brittle) Notify(n protocol.Notification) {
	b.told = append(b.told, n.Method())
	if delta, ok := n.(*protocol.BlockDelta); ok && delta.Delta == "Boom" {
		panic("on purpose")
	}
}

func TestAPanicFailsOnlyItsTurn(t *testing.T) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	provider := fake.New(fake.Options{})
	defer provider.Close()
	dirs := config.Dirs{Config: t.TempDir(), State: t.TempDir()}
	entry := fmt.Sprintf("[[provider]]\nid = 'p'\nscheme = 'anthropic'\nbase_url = %q\n", provider.URL)
	os.WriteFile(filepath.Join(dirs.Config, "providers.toml"), []byte(entry), 0o600)
	client := &brittle{}
	disk := store.New(dirs.State)
	defer disk.Close()
	m := NewManager(&config.Loader{Dirs: dirs}, disk, client)
	defer m.CloseAll()
	if _, err := m.Create(t.Context(), protocol.CreateParams{SessionID: "s", Settings: protocol.Settings{Model: "p/m"}}); err != nil {
		t.Fatal(err)
	}
	send := func(text string) (protocol.SendResult, error) {
		return m.Send(t.Context(), protocol.SendParams{SessionParams: protocol.SessionParams{SessionID: "s"}, Content: protocol.Content{protocol.TextPart(text)}})
	}
	if _, err := send("Boom"); err == nil || !strings.Contains(err.Error(), "on purpose") {
		t.Errorf("got %v", err)
	}
	if told := strings.Join(client.told, " "); !strings.HasSuffix(told, "block/delta block/abort call/end turn/end") {
		t.Errorf("the client was told: %s", told)
	}
	if result, err := send("Fine"); err != nil || result.Text != "Fine" {
		t.Errorf("got %q, %v", result.Text, err)
	}
}
