package egress

import (
	"errors"
	"fmt"
	"net/netip"
	"testing"

	"yoi/internal/tools/permit"
)

func TestANameLeadsOnlyOutside(t *testing.T) {
	addresses := func(texts ...string) (list []netip.Addr) {
		for _, text := range texts {
			list = append(list, netip.MustParseAddr(text))
		}
		return list
	}
	host, own, inside := permit.Host{Name: "a.test", Port: 443}, addresses("10.0.0.5"), addresses("127.0.0.1", "::1", "169.254.169.254", "::ffff:10.0.0.5")
	if kept, err := outside(host, append(inside, addresses("192.0.2.1", "10.0.0.6")...), own); fmt.Sprint(kept, err) != "[192.0.2.1 10.0.0.6] <nil>" {
		t.Error(kept, err)
	}
	if _, err := outside(host, inside, own); !errors.As(err, &Refusal{}) {
		t.Error(err)
	}
}
