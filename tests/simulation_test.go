package tests

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"yoi/tests/fake"
)

const (
	simProcesses, simSessions = 3, 16
	// Each round leaves this much of the day's cap, and gives its pool this much. The sends want several times more.
	simDay, simPool = 0.8, 0.2
	// simSession is the cap of a session with subagents that is in no pool.
	simSession = 0.06
	// simError is the documented error: the few tokens of the calls that were cut, which the server has to estimate.
	simError  = 0.001
	perInput  = 3e-6
	perOutput = 15e-6
)

// An order is one send. Its text is its key.
type order struct {
	server  *server
	session string
	tokens  int // of its reply
	pooled  bool
	// subagents is how many its model starts, each with a reply of that many tokens. Its session has a cap of its own.
	subagents     int
	own           float64 // what it was billed
	cancelled     bool
	cut           float64 // the cost of its last call, if a limit cut that
	result        gjson.Result
	billed, pools float64 // when it ended
}

// A market is the providers of one round, with a bill that owes nothing to the server's ledger.
type market struct {
	w    *world
	plan *plan

	mu            sync.Mutex
	random        *rand.Rand
	orders        map[string]*order
	billed, pools float64
	// total is the bill of all rounds, and wasted the part for replies that were cut and asked for again.
	total, wasted float64
	outage        int // requests that are still to fail
	victim        *server
	config        string
	happened      map[string]int
}

func (m *market) respond(r fake.Request) fake.Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	o := m.orders[opening(r)]
	m.disturb(o)
	switch {
	case m.outage > 0:
		m.outage--
		return refuse(fake.Overloaded)
	case m.chance("429", 12):
		return fake.Reply{Error: &fake.Error{Name: fake.RateLimit, RetryAfter: 0.02}}
	}
	reply := writing(r, o.tokens)
	reply.Text, reply.PaceMs = "a b c", m.random.IntN(30)
	if isChild(r) {
		m.happened["subagent"]++
	} else if len(r.Messages) == 1 && reply.Finish == "" {
		reply.ToolCalls = use(slices.Repeat(task(o.session, ""), o.subagents)...).ToolCalls
	}
	if isCodex(r) {
		return m.plan.call(fake.Reply{Text: "On the plan", ToolCalls: reply.ToolCalls})
	}
	if o.cancelled {
		reply.Fault, reply.After, reply.Usage.Output = fake.Hang, 1, 1
	} else if m.chance("broken stream", 20) {
		reply.Fault, reply.After, reply.Usage.Output = fake.Drop, 1, 1
	}
	cost := float64(reply.Usage.Input)*perInput + float64(reply.Usage.Output)*perOutput
	if o.own += cost; o.cut > 0 && o.subagents == 0 { // so that was not the end of it
		m.wasted, o.cut = m.wasted+o.cut, 0
	}
	if reply.Finish == "length" && reply.Fault == "" {
		o.cut = cost
	}
	m.total += cost
	if m.billed += cost; o.pooled {
		m.pools += cost
	}
	return reply
}

func (m *market) chance(what string, oneIn int) bool {
	if m.random.IntN(oneIn) > 0 {
		return false
	}
	m.happened[what]++
	return true
}

func (m *market) disturb(o *order) {
	switch w := m.w; {
	case m.chance("outage", 30):
		m.outage = 1 + m.random.IntN(12)
	case m.chance("cancel", 25):
		o.cancelled = true
		go o.server.post("session/cancel", obj{"sessionId": o.session})
	case m.victim != nil && m.chance("kill", 15):
		m.victim.cmd.Process.Kill()
		m.victim = nil
	case m.chance("typo", 20):
		w.write(configFile, "fallbak = []\n")
	case m.chance("dangling link", 40):
		os.Remove(w.path(configFile))
		os.Symlink(w.path("gone"), w.path(configFile))
	case m.chance("repair", 5):
		os.Remove(w.path(configFile))
		w.configure(m.config)
	case m.chance("quota reset", 60):
		m.plan.change(func() { m.plan.used = 60 })
	}
}

// ledger returns what the server has booked in all, and the part of it that it had to estimate.
func (w *world) ledger() (all, estimated float64) {
	w.run("", "usage") // which settles what dead processes have left
	all, _ = strconv.ParseFloat(w.sql(`SELECT total(cost) FROM calls`), 64)
	estimated, _ = strconv.ParseFloat(w.sql(`SELECT total(cost) FROM calls WHERE estimated`), 64)
	return all, estimated
}

// order creates a round's sessions.
func (m *market) order(servers []*server, round int) {
	m.orders, m.billed, m.pools = map[string]*order{}, 0, 0
	for _, s := range servers {
		for range simSessions {
			o := &order{server: s, tokens: pick(m.random, 40, 300, 300, 1500, 7000), pooled: m.random.IntN(3) == 0}
			settings := pick(m.random, obj{"model": paid}, obj{"model": "t-anthropic/m"}, obj{"model": codex, "fallback": []string{"t-openai_chat/m"}})
			if o.pooled {
				settings["budget"] = obj{"maxUsd": simPool, "pool": fmt.Sprint("round ", round)}
			}
			if m.random.IntN(4) == 0 {
				o.subagents, settings["cwd"], settings["builtinTools"] = 1+m.random.IntN(10), ".", []string{"task"}
				if !o.pooled {
					settings["budget"] = obj{"maxUsd": simSession}
				}
			}
			o.session = s.call("session/create", settings).Get("sessionId").Str
			m.orders[o.session] = o
		}
	}
}

// trade sends every order at once, and waits for those whose process survives.
func (m *market) trade() {
	var group sync.WaitGroup
	for _, o := range m.orders {
		group.Go(func() {
			s := o.server
			var reply gjson.Result
			id := fmt.Sprint(s.post("session/send", obj{"sessionId": o.session, "content": o.session}))
			s.until("reply", func() bool { reply = s.replies[id]; return reply.Exists() })
			m.mu.Lock()
			defer m.mu.Unlock()
			o.result, o.billed, o.pools = reply.Get("result"), m.billed, m.pools
		})
	}
	group.Wait()
}

// audit checks both directions. Estimated is what was booked for calls whose end the server did not see.
func (m *market) audit(round int, estimated float64) {
	t := m.w.t
	for _, o := range m.orders {
		stop := o.result.Get("stopReason").Str
		m.happened[stop]++
		needed := 20*perInput + float64(max(o.tokens, 256))*perOutput + estimated
		capped := o.subagents > 0 && !o.pooled
		if o.subagents > 0 {
			needed += 1000 * perInput // the system prompt and the results
		}
		if capped && o.own > simSession+simError {
			t.Errorf("round %d: a session and its %d subagents were billed $%.4f", round, o.subagents, o.own)
		}
		if stop == "budget" && (!capped || o.own+needed < simSession) && o.billed+needed < simDay && (!o.pooled || o.pools+needed < simPool) {
			t.Errorf("round %d: a reply of %d tokens was refused when $%.4f was billed, $%.4f of it to the pool: %s", round, o.tokens, o.billed, o.pools, o.result.Raw)
		}
	}
	if m.billed > simDay+simError || m.pools > simPool+simError {
		t.Errorf("round %d: $%.4f was billed, $%.4f of it to the pool", round, m.billed, m.pools)
	}
	t.Logf("round %d: billed $%.4f of $%.2f, pool $%.4f of $%.2f, estimated $%.4f", round, m.billed, simDay, m.pools, simPool, estimated)
}

func TestCapsHoldInBothDirectionsUnderRandomFaults(t *testing.T) {
	w := newWorld(t)
	m := &market{w: w, plan: w.subscribe(60, true), random: rand.New(rand.NewPCG(12, 26)), happened: map[string]int{}}
	w.respond(m.respond)
	count, zones := rounds(6, 200), []string{zone(0), zone(14), zone(-12)}
	for round := range count {
		booked, estimatedBefore := w.ledger()
		m.mu.Lock()
		os.Remove(w.path(configFile))
		m.config = fmt.Sprintf("[budget]\ndaily_usd = %v\n[retry]\ndelay_seconds = 0.005\npatience_seconds = 0.3\n", booked+simDay)
		w.configure(m.config)
		w.sockets = round%4 >= 2
		w.providers("")
		var servers []*server
		for i := range simProcesses {
			w.env = append(w.env, "TZ="+zones[i])
			servers = append(servers, w.start())
		}
		m.plan.change(func() { m.plan.used = 60 })
		servers[0].call("models/list", obj{"provider": "codex", "refresh": true})
		if m.order(servers, round); round%2 == 1 {
			m.victim = servers[0]
		}
		m.mu.Unlock()

		m.trade()
		for _, s := range servers {
			s.kill()
		}
		m.mu.Lock()
		m.victim = nil
		os.Remove(w.path(configFile))
		w.configure(m.config)
		_, estimated := w.ledger()
		m.audit(round, estimated-estimatedBefore)
		m.mu.Unlock()
	}
	t.Logf("$%.2f of $%.2f went on replies that a lowered limit cut; %v", m.wasted, m.total, m.happened)
	equal(t, m.wasted < m.total/10, true)
	equal(t, m.plan.counts()[0], 0)
	for _, needed := range []string{"stop", "budget", "429", "outage", "cancel", "typo", "subagent"} {
		if m.happened[needed] == 0 {
			t.Errorf("no %s happened, so the run shows nothing about it", needed)
		}
	}
}
