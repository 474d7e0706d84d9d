package jobs

import (
	"testing"

	"yoi/internal/tools/permit"
)

func TestAForwardedPortIsTheJobsOnlyWhereItIsForwarded(t *testing.T) {
	port := Port{Number: 3000, Host: 41000}
	for host, want := range map[permit.Host]bool{
		{Name: "127.0.0.1", Port: 3000}:   true,
		{Name: "::1", Port: 3000}:         true,
		{Name: "127.0.0.1", Port: 41000}:  true,
		{Name: "::1", Port: 41000}:        false,
		{Name: "127.0.0.2", Port: 41000}:  false,
		{Name: "example.com", Port: 3000}: false,
	} {
		if got := port.isAt(host); got != want {
			t.Errorf("%v: got %v, want %v", host, got, want)
		}
	}
}
