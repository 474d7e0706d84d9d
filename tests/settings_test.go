package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

func values(v obj) obj { return obj{"values": v} }

func TestSavedSettingsApplyAtOnceAndKeepTheFile(t *testing.T) {
	w := newWorld(t)
	w.write(configFile, "# Mine\r\n\r\nModel = 't-anthropic/m' # dear\r\n\r\n[budget] # caps\r\nmonthly_usd = 20\r\n")
	s := w.start()
	has(t, s.call("config/get", nil), "values", `{"model":"t-anthropic/m","permission_mode":"ask","budget.monthly_usd":20}`, "paths.config", jsonOf(w.path(configFile)))
	saved := s.call("config/set", values(obj{"model": "t-gemini/m", "fallback": []string{"t-openai_chat/m"}, "budget.daily_usd": 0, "budget.monthly_usd": nil}))
	has(t, saved, "values", `{"model":"t-gemini/m","fallback":["t-openai_chat/m"],"permission_mode":"ask","budget.daily_usd":0}`)
	equal(t, w.read(configFile), "# Mine\r\n\r\nfallback = [\"t-openai_chat/m\"]\r\nModel = \"t-gemini/m\" # dear\r\n\r\n[budget] # caps\r\ndaily_usd = 0\r\n")

	has(t, s.call("session/create", about()), "model", `"t-gemini/m"`)
	has(t, s.result(s.begin("Go")), "stopReason", `"budget"`)
	for usd := range 9 { // of one length, and faster than the file's clock
		has(t, s.call("config/set", values(obj{"budget.daily_usd": usd + 1})), `values.budget\.daily_usd`, fmt.Sprint(usd+1))
	}
	has(t, s.call("session/retry", about()), "stopReason", `"stop"`)
}

func TestABadSettingSavesNothing(t *testing.T) {
	w := newWorld(t)
	s, before := w.start(), w.read(configFile)
	for cause, v := range map[string]obj{
		"budget.daily_usd must be at least 0":      {"budget.daily_usd": -1},
		"budget.daily_usd must be a number":        {"budget.daily_usd": "5"},
		"the valid names are model, fallback":      {"budget": obj{"daily_usd": 5}},
		"values.hook is unknown":                   {"hook": nil},
		"permission_mode must be one of read_only": {"permission_mode": "yolo"},
		"model must not be empty":                  {"model": " "},
	} {
		v["budget.monthly_usd"] = 5
		contains(t, s.fail("", "config/set", values(v)).Get("message").Str, cause)
	}
	contains(t, s.reply(s.post("config/set", values(obj{"budget.monthly_usd": 5, "fallback": []string{"nobody/m"}}))).Get("error.message").Str, "nobody")
	equal(t, w.read(configFile), before)

	w.write(configFile, "permission_mode = 'yolo'\n")
	contains(t, s.call("config/get", nil).Get("problem").Str, "config.toml:1: permission_mode")
	contains(t, s.fail("config", "config/set", values(obj{"budget.daily_usd": 1})).Raw, "nothing was saved")
	has(t, s.call("config/set", values(obj{"permission_mode": "read_only", "model": paid})), "problem", "", "values.permission_mode", `"read_only"`)

	must(t, os.Remove(w.path(configFile)))
	must(t, os.Symlink(w.path("unmounted.toml"), w.path(configFile)))
	contains(t, s.fail("config", "config/set", values(obj{"budget.daily_usd": 1})).Raw, "is a link")
	equal(t, w.exists("unmounted.toml"), false)
}

func TestASavedModelThatIsOverriddenSaysSo(t *testing.T) {
	saved := newWorld(t).start("--model", "t-gemini/m").call("config/set", values(obj{"model": "t-openai_chat/m"}))
	has(t, saved, "values.model", `"t-gemini/m"`)
	contains(t, saved.Get("notice").Str, "--model")
}

func TestTwoProcessesKeepEachOthersSettings(t *testing.T) {
	w := newWorld(t)
	var group sync.WaitGroup
	for _, period := range []string{"daily", "monthly"} {
		w.env = append(w.env, "YOI_STATE_DIR="+w.path(period))
		s := w.start()
		group.Go(func() {
			for usd := range 40 {
				has(t, s.call("config/set", values(obj{"budget." + period + "_usd": usd})), `values.budget\.`+period+"_usd", fmt.Sprint(usd))
			}
		})
	}
	group.Wait()
	contains(t, w.read(configFile), "daily_usd = 39\n", "monthly_usd = 39\n")
}

func TestACapHoldsForASendThatDidNotWaitForIt(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	// While this is locked, the cap cannot be saved.
	lock := flock.New(filepath.Join(w.state, "config.lock"))
	must(t, lock.Lock())
	s.post("config/set", values(obj{"budget.daily_usd": 0}))
	send := s.begin("Go")
	s.call("initialize", nil) // which is answered as soon as both have been read
	must(t, lock.Close())
	has(t, s.result(send), "stopReason", `"budget"`)
	equal(t, len(w.fake.Requests()), 0)
}
