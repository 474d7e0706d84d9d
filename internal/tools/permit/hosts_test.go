package permit

import (
	"net/netip"
	"strings"
	"testing"
)

func TestHostRules(t *testing.T) {
	rules := Rules{AllowHosts: []string{" Example.COM. ", "*.cdn.test", "db.test:5432", "localhost:8080", "[::1]:81", "10.0.0.1", "2001:db8::1"}}
	for authority, want := range map[string]bool{
		"example.com": true, "EXAMPLE.com.:80": true, "example.com:22": false, "a.example.com": false, "notexample.com": false, "example.com.evil.test": false,
		"a.cdn.test": true, "a.b.cdn.test": true, "cdn.test": false, "acdn.test": false, "db.test:5432": true, "db.test": false,
		"127.0.0.1:8080": true, "[::ffff:127.0.0.1]:8080": true, "127.0.0.1:8081": false, "127.0.0.2:8080": false, "[0::1]:81": true,
		"10.0.0.1": true, "[2001:db8::1]": true,
	} {
		host, err := ParseHost(authority, 443)
		if err != nil || rules.AllowsHost(host) != want {
			t.Errorf("%s: want allowed = %v, got error %v", authority, want, err)
		}
		if rule := host.String(); CheckHostRule(rule) != nil || !(Rules{AllowHosts: []string{rule}}).AllowsHost(host) {
			t.Errorf("%s is not allowed by its own rule, %s", authority, rule)
		}
	}
}

func TestNamesAreCheckedBeforeTheyAreMatched(t *testing.T) {
	for _, authority := range []string{
		"", ".", "a..test", "evil.test\x00.cdn.test", "evil.test/.cdn.test", "evil.test#.cdn.test", "a b.test", "a\r\n.test", "a@b.test", "*.test", "\u212Aey.test", "例.test",
		"2130706433", "0x7f.1", "127.1", "0177.0.0.1", "[fe80::1%eth0]", "a.test:0", "a.test:65536", "a.test:", "a.test:http", strings.Repeat("a.", 130) + "test",
	} {
		if host, err := ParseHost(authority, 443); err == nil {
			t.Errorf("%q is taken for %v", authority, host)
		}
	}
	for _, rule := range []string{"*", "https://a.test", "a.test/path", "localhost", "127.0.0.1", "*.10.0.0.1", "a.*.test"} {
		if CheckHostRule(rule) == nil {
			t.Errorf("the rule %q is accepted", rule)
		}
	}
}

func TestReach(t *testing.T) {
	own := []netip.Addr{netip.MustParseAddr("192.168.1.5")}
	for want, addresses := range map[Reach]string{
		Outside:  "192.0.2.1 10.0.0.1 192.168.1.6 2001:db8::1 fd00::1 64:ff9b::192.0.2.1",
		Local:    "127.0.0.1 127.9.9.9 ::1 ::ffff:127.0.0.1 192.168.1.5 ::ffff:192.168.1.5 64:ff9b::7f00:1",
		Reserved: "0.0.0.0 0.1.2.3 :: 169.254.169.254 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe fe80::1 fe80::1%eth0 fd00:ec2::254 100.100.100.200 224.0.0.1 255.255.255.255",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := ReachOf(netip.MustParseAddr(address), own); got != want {
				t.Errorf("%s: got %v, want %v", address, got, want)
			}
		}
	}
}
