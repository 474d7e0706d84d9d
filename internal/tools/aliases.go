package tools

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"yoi/worker"
)

// aliases are what other agents call a tool and its arguments. Models that were trained on those agents use these
// names whatever the schema says. They are accepted and never offered, so they cost no tokens.
type aliases struct {
	names []string
	// arguments gives each of ours its other names, in lower case and without underscores.
	arguments map[string][]string
	// convert deals with the arguments whose values differ too.
	convert func(worker.Arguments)
}

var (
	pathAliases   = []string{"filepath", "file", "filename", "absolutepath", "targetfile"}
	folderAliases = []string{"dirpath", "directory", "filepath", "targetdirectory"}
	// remarks are arguments that only say why a call is made.
	remarks = []string{"description", "explanation", "justification", "instruction", "reason"}
)

func (a aliases) adapt(arguments worker.Arguments) {
	for _, given := range slices.Sorted(maps.Keys(arguments)) {
		plain := strings.ToLower(strings.ReplaceAll(given, "_", ""))
		value := string(arguments[given])
		if slices.Contains(remarks, plain) || value == "null" || value == "false" && strings.HasSuffix(plain, "background") {
			delete(arguments, given)
			continue
		}
		for name, others := range a.arguments {
			// Two names with different values have no one meaning, so that call is left to be refused.
			matches := plain == strings.ReplaceAll(name, "_", "") || slices.Contains(others, plain)
			if matches && given != name && (arguments[name] == nil || slices.Equal(arguments[name], arguments[given])) {
				arguments[name] = arguments[given]
				delete(arguments, given)
			}
		}
	}
	if a.convert != nil {
		a.convert(arguments)
	}
}

// convertRead turns a last line into a number of lines.
func convertRead(arguments worker.Arguments) {
	first, ok := number(arguments["offset"])
	if last, given := number(arguments["end_line"]); given && (ok || arguments["offset"] == nil) && last >= max(first, 1) && arguments["limit"] == nil {
		arguments["limit"] = whole(last - max(first, 1) + 1)
		delete(arguments, "end_line")
	}
}

// convertGrep reads output_mode, and drops the request for line numbers, which are always given.
func convertGrep(arguments worker.Arguments) {
	delete(arguments, "-n")
	switch string(arguments["output_mode"]) {
	case `"files_with_matches"`:
		arguments["files_only"] = jsontext.Value("true")
		fallthrough
	case `"content"`:
		delete(arguments, "output_mode")
	}
}

func convertShell(arguments worker.Arguments) {
	for _, name := range []string{"timeout_ms", "timeout"} {
		if limit, ok := number(arguments[name]); ok && arguments["timeout_seconds"] == nil {
			// Some agents' timeout is in seconds, and others' in milliseconds. No command may run for that many seconds.
			if name == "timeout_ms" || limit > maxTimeout.Seconds() {
				limit /= 1000
			}
			arguments["timeout_seconds"] = whole(limit)
			delete(arguments, name)
		}
	}
	var argv []jsontext.Value
	if json.Unmarshal(arguments["command"], &argv) == nil && len(argv) == 3 &&
		slices.Contains([]string{`"bash"`, `"sh"`}, string(argv[0])) && slices.Contains([]string{`"-c"`, `"-lc"`}, string(argv[1])) {
		arguments["command"] = argv[2]
	}
}

func number(value jsontext.Value) (float64, bool) {
	n, err := strconv.ParseFloat(strings.Trim(string(value), `"`), 64)
	return n, err == nil && n >= 0 && n < math.MaxInt32
}

func whole(n float64) jsontext.Value { return strconv.AppendInt(nil, int64(math.Ceil(n)), 10) }
