package schemes_test

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json"

	"yoi/llm"
)

type outcome struct {
	Text       string     `json:"text"`
	Thinking   string     `json:"thinking"`
	ToolCalls  []toolCall `json:"toolCalls"`
	StopReason string     `json:"stopReason"`
	Usage      llm.Usage  `json:"usage"`
}

type toolCall struct {
	Name  string `json:"name"`
	Input any    `json:"input"`
}

type recording struct {
	Scheme  string            `json:"scheme"`
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers"`
	Expect  struct {
		outcome
		ErrorMessage string   `json:"errorMessage"`
		Replay       []string `json:"replay"`
	} `json:"expect"`
	name string
	body []byte
}

func recordings(t testing.TB) (all []recording) {
	if _, err := os.Stat("../../shared"); err != nil {
		t.Skip("the recordings are in ../shared, which is absent")
	}
	for _, path := range must(filepath.Glob("../../shared/recordings/*/*/case.json")) {
		dir := filepath.Dir(path)
		rec := recording{name: filepath.Base(dir), body: must(os.ReadFile(must(filepath.Glob(dir + "/response.*"))[0]))}
		if err := json.Unmarshal(must(os.ReadFile(path)), &rec); err != nil {
			t.Fatal(err)
		}
		all = append(all, rec)
	}
	if len(all) < 150 {
		t.Fatalf("found only %d recordings", len(all))
	}
	return all
}

func (rec recording) decode(t *testing.T, body io.Reader) reply {
	header := http.Header{}
	for name, value := range rec.Headers {
		header.Set(name, value)
	}
	return decode(t, schemes[rec.Scheme], rec.Status, header, body)
}

func (r reply) outcome(t *testing.T) outcome {
	o := outcome{StopReason: cmp.Or(string(r.finish), "error"), Usage: *cmp.Or(r.Usage, &llm.Usage{})}
	o.Usage.TotalTokens = 0
	for _, b := range r.blocks {
		switch {
		case b.Type == llm.BlockText:
			o.Text += b.Text
		case b.Type == llm.BlockThinking:
			o.Thinking += b.Text
		case !b.Unfinished:
			c := toolCall{Name: b.Name}
			if err := json.Unmarshal([]byte(cmp.Or(b.Text, "{}")), &c.Input); err != nil {
				t.Errorf("input %q: %v", b.Text, err)
			}
			o.ToolCalls = append(o.ToolCalls, c)
		}
	}
	return o
}

type choppy struct {
	io.Reader
	random *rand.Rand
}

func (c choppy) Read(p []byte) (int, error) {
	return c.Reader.Read(p[:min(len(p), 1+c.random.IntN(300))])
}

func TestRecordings(t *testing.T) {
	for _, rec := range recordings(t) {
		t.Run(rec.Scheme+"/"+rec.name, func(t *testing.T) {
			whole := rec.decode(t, bytes.NewReader(rec.body))
			got, want := must(json.Marshal(whole.outcome(t), json.Deterministic(true))), must(json.Marshal(rec.Expect.outcome, json.Deterministic(true)))
			if !bytes.Equal(got, want) {
				t.Fatalf("got  %s\nwant %s\nerror %v", got, want, whole.err)
			}
			if whole.err != nil {
				contains(t, whole.err.Message, strings.TrimSpace(rec.Expect.ErrorMessage))
			} else {
				contains(t, string(must(schemes[rec.Scheme].Encode(whole.followUp())).Body), rec.Expect.Replay...)
			}
			readers := []io.Reader{iotest.OneByteReader(bytes.NewReader(rec.body))}
			for seed := range uint64(3) {
				readers = append(readers, choppy{bytes.NewReader(rec.body), rand.New(rand.NewPCG(seed, 1))})
			}
			for i, body := range readers {
				if got := rec.decode(t, body); !reflect.DeepEqual(got, whole) {
					t.Errorf("chunking %d gives %v, not %v", i, got, whole)
				}
			}
		})
	}
}

func TestRecordedErrorsHaveTheirKind(t *testing.T) {
	kinds := map[llm.ErrorKind]string{
		llm.KindAuth:            "d449b5 27f16c 370f9e fce9d2 5642a1 5cc679",
		llm.KindModelNotFound:   "39d690 8eb9c1 8ff30f",
		llm.KindContextOverflow: "956dbc da6f91 c8b405 0bc218 23a0dc",
		llm.KindRateLimit:       "47a07c 7b7f99",
		llm.KindRejected:        "f178c5 8c79b6 bceb2f",
		llm.KindQuota:           "8f8f8d",
		llm.KindStream:          "611125",
	}
	for _, rec := range recordings(t) {
		if err := rec.decode(t, bytes.NewReader(rec.body)).err; err != nil && !strings.Contains(kinds[err.Kind], rec.name[len(rec.name)-6:]) {
			t.Errorf("%s has the kind %s: %v", rec.name, err.Kind, err)
		}
	}
}

var jsonString = regexp.MustCompile(`"(\\.|[^"\\\n])*"`)

func (r reply) text() (all string) {
	for _, b := range r.blocks {
		all += b.Text
	}
	return all
}

// mayFailWith reports whether the recording, spoilt at a byte, may end in err. Its own error, if it has one, is own.
func (rec recording) mayFailWith(err, own *llm.Error, at int) bool {
	switch {
	case err == nil || own != nil && err.Kind == own.Kind:
		return true
	case rec.Status != http.StatusOK: // without the words that decided, the status does
		return err.Kind == rec.kindOfStatus()
	}
	// A spoilt error event may describe another failure.
	event := bytes.Index(rec.body, []byte(`"error":{`))
	return err.Kind == llm.KindStream || own != nil && event >= 0 && at > bytes.LastIndexByte(rec.body[:event], '\n')
}

func (rec recording) kindOfStatus() llm.ErrorKind {
	return map[int]llm.ErrorKind{
		400: llm.KindRejected, 401: llm.KindAuth, 403: llm.KindAuth, 404: llm.KindConfig, 429: llm.KindRateLimit, 500: llm.KindOverloaded,
	}[rec.Status]
}

// TestFaults cuts, fails and garbles each recording at some bytes, or with YOI_TEST_LONG=1 at all of them.
func TestFaults(t *testing.T) {
	broken := errors.New("connection reset")
	for _, rec := range recordings(t) {
		t.Run(rec.Scheme+"/"+rec.name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(1, uint64(len(rec.body))))
			sound := rec.decode(t, bytes.NewReader(rec.body))
			whole, quoted := sound.String(), jsonString.FindAllIndex(rec.body, -1)
			places := random.Perm(len(rec.body))
			if os.Getenv("YOI_TEST_LONG") != "1" {
				places = append(places[:12], len(rec.body)-1, len(rec.body)-3, len(rec.body)-20)
			}
			for _, at := range places {
				got := rec.decode(t, bytes.NewReader(rec.body[:at]))
				if got.err == nil && got.String() != whole || !rec.mayFailWith(got.err, sound.err, at) {
					t.Fatalf("cut at %d, it gave %v: %v", at, got, got.err)
				}
				got = rec.decode(t, io.MultiReader(bytes.NewReader(rec.body[:at]), iotest.ErrReader(broken)))
				if got.String() != whole && (got.err == nil || got.err.Kind != llm.KindStream || !errors.Is(got.err, broken)) {
					t.Fatalf("failing at %d, it gave %v: %v", at, got, got.err)
				}
				garbled := bytes.Clone(rec.body)
				garbled[at] = byte(random.IntN(256))
				// A letter in a string, a digit, a colon or a line break may leave a valid stream with another meaning.
				inString := slices.ContainsFunc(quoted, func(span []int) bool { return span[0] < at && at < span[1]-1 })
				mayPass := inString || strings.IndexByte("0123456789:\r\n", garbled[at]) >= 0
				got = rec.decode(t, bytes.NewReader(garbled))
				if got.err == nil && !mayPass && got.text() != sound.text() || !rec.mayFailWith(got.err, sound.err, at) {
					t.Errorf("with %q in place of the last byte of %q, it gave %v: %v", garbled[at], rec.body[max(at-40, 0):at+1], got, got.err)
				}
			}
		})
	}
}

func TestConsumerMayLeaveAtAnyEvent(t *testing.T) {
	for _, rec := range recordings(t) {
		for stay := range 8 {
			seen := 0
			schemes[rec.Scheme].Decode(rec.Status, nil, bytes.NewReader(rec.body))(func(llm.Event, error) bool {
				seen++
				return seen <= stay
			})
			if seen > stay+1 {
				t.Fatalf("%s went on after its consumer left", rec.name)
			}
		}
	}
}
