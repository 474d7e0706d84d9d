package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"yoi/internal/files"
	"yoi/internal/protocol"
	"yoi/internal/strictjson"
	"yoi/internal/text"
)

const (
	// mcpFile holds MCP servers in the form that most other programs use.
	mcpFile         = "mcp.json"
	maxMCPFileBytes = 1 << 20
)

// An MCPEntry is a configured MCP server.
type MCPEntry struct {
	Server protocol.MCPServer
	// Problem, unless it is empty, says why the server cannot be started. The others still can.
	Problem string
}

// WithMCP returns a list in which an entry takes the place of any with its name.
func WithMCP(entries []MCPEntry, entry MCPEntry) []MCPEntry {
	return append(slices.DeleteFunc(slices.Clone(entries), func(e MCPEntry) bool { return e.Server.Name == entry.Server.Name }), entry)
}

// FindMCP returns the server with a name, or the reason why it cannot be used.
func FindMCP(entries []MCPEntry, name string) (server protocol.MCPServer, found bool, err error) {
	i := slices.IndexFunc(entries, func(e MCPEntry) bool { return e.Server.Name == name })
	if i < 0 {
		return server, false, nil
	}
	if entries[i].Problem != "" {
		err = errors.New(entries[i].Problem)
	}
	return entries[i].Server, true, err
}

// UsableMCP returns the servers that have no problem.
func UsableMCP(entries []MCPEntry) (servers []protocol.MCPServer) {
	for _, entry := range entries {
		if entry.Problem == "" {
			servers = append(servers, entry.Server)
		}
	}
	return servers
}

// MCPStates returns the state of each entry, asking a pool for those that have no problem.
func MCPStates(entries []MCPEntry, state func(protocol.MCPServer) protocol.MCPState) (result protocol.MCPResult) {
	for _, entry := range entries {
		if entry.Problem == "" {
			result.Servers = append(result.Servers, state(entry.Server))
		} else {
			result.Servers = append(result.Servers, protocol.MCPState{Name: entry.Server.Name, Status: protocol.MCPFailed, Message: entry.Problem})
		}
	}
	return result
}

// A pastedServer has the members that we know of. Other programs have many more, which are ignored.
type pastedServer struct {
	Type, Command, URL, ServerURL, HTTPURL string
	Args                                   []scalar
	Env, Headers                           map[string]scalar
	Disabled                               bool
	Enabled                                *bool
	OAuth                                  *pastedOAuth
}

type pastedOAuth struct {
	ClientID, ClientSecret string
	CallbackPort           int
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom. Other programs take a boolean here, to turn signing in on or off.
func (o *pastedOAuth) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if strings.ContainsRune("tf", rune(decoder.PeekKind())) {
		return decoder.SkipValue()
	}
	return errors.ErrUnsupported // which asks for the usual way
}

// A scalar is text, which may have been written as a number or a boolean.
type scalar string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (s *scalar) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if !strings.ContainsRune("0tf", rune(decoder.PeekKind())) {
		return json.UnmarshalDecode(decoder, (*string)(s))
	}
	token, err := decoder.ReadToken()
	*s = scalar(token.String())
	return err
}

func readMCPFile(path string) ([]MCPEntry, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	data, err := files.At(files.RealOrSame(path)).Head(maxMCPFileBytes + 1)
	if err != nil {
		return nil, err
	}
	servers, err := parseMCPFile(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var entries []MCPEntry
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		var pasted pastedServer
		err := json.Unmarshal(servers[name], &pasted, pastedOptions())
		isComment := servers[name].Kind() != '{' && strings.IndexAny(name, "_$/#") == 0
		if isComment || pasted.Disabled || !*cmp.Or(pasted.Enabled, new(true)) {
			continue
		}
		server, expandErr := pasted.expanded(strings.TrimSpace(name))
		entry := MCPEntry{Server: server}
		if err = cmp.Or(strictjson.Explain(err), expandErr, server.Validate()); err != nil {
			entry.Problem = fmt.Sprintf("the MCP server %q in %s is left out: %v", server.Name, path, err)
		}
		entries = WithMCP(entries, entry)
	}
	return entries, nil
}

// pastedOptions let the later of two members with one name count, as it does in the programs that the file came from.
func pastedOptions() json.Options {
	return json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsontext.AllowDuplicateNames(true))
}

// parseMCPFile leaves each server undecoded, so that a mistake in one does not stop the others.
func parseMCPFile(data []byte) (map[string]jsontext.Value, error) {
	content, isText := text.Decode(data)
	switch {
	case len(data) > maxMCPFileBytes:
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxMCPFileBytes>>20)
	case !isText:
		return nil, errors.New("it is not UTF-8 text")
	case strings.TrimSpace(content) == "":
		return nil, nil
	}
	plain, err := hujson.Standardize([]byte(content + "\n")) // editors allow comments and trailing commas here
	if err != nil {
		// The rest of the message may quote a secret.
		place, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ":")
		return nil, fmt.Errorf("it is not valid JSON at %s", place)
	}
	var file struct{ MCPServers, Servers map[string]jsontext.Value }
	if err := json.Unmarshal(plain, &file, pastedOptions()); err != nil {
		return nil, strictjson.Explain(err)
	}
	if file.MCPServers == nil && file.Servers == nil && strings.Contains(string(plain), ":") {
		return nil, errors.New(`it has no servers; write {"mcpServers": {"NAME": {...}}}`)
	}
	servers := map[string]jsontext.Value{}
	maps.Copy(servers, file.Servers)
	maps.Copy(servers, file.MCPServers)
	return servers, nil
}

// expanded fills in ${VAR}, ${env:VAR} and ${VAR:-default}.
func (p pastedServer) expanded(name string) (server protocol.MCPServer, err error) {
	variable := regexp.MustCompile(`\$\{(?:env:)?([^}]*?)(:-[^}]*)?\}`)
	var taken []string
	expand := func(s string) string {
		return variable.ReplaceAllStringFunc(s, func(written string) string {
			parts := variable.FindStringSubmatch(written)
			value, set := os.LookupEnv(parts[1])
			if !set && parts[2] == "" {
				err = cmp.Or(err, fmt.Errorf("it uses %.80s, and no such environment variable is set", written))
			}
			if !filepath.IsAbs(value) { // a folder such as ${HOME} is no secret, and messages need it
				taken = append(taken, value)
			}
			return cmp.Or(value, strings.TrimPrefix(parts[2], ":-"))
		})
	}
	expandAll := func(values map[string]scalar) map[string]string {
		expanded := map[string]string{}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			expanded[strings.TrimSpace(key)] = expand(string(values[key]))
		}
		return expanded
	}
	if p.Command == "" {
		p.Env = nil // a remote server has no environment of ours
	}
	server = protocol.MCPServer{
		Name: name, Type: p.Type, Command: strings.TrimSpace(expand(p.Command)), URL: strings.TrimSpace(expand(cmp.Or(p.URL, p.ServerURL, p.HTTPURL))),
		Env: expandAll(p.Env), Headers: expandAll(p.Headers),
	}
	for _, argument := range p.Args {
		server.Args = append(server.Args, expand(string(argument)))
	}
	if o := p.OAuth; o != nil && *o != (pastedOAuth{}) {
		server.OAuth = &protocol.MCPOAuth{ID: expand(o.ClientID), Secret: expand(o.ClientSecret), Port: o.CallbackPort}
	}
	server.Expanded = taken
	return server, err
}
