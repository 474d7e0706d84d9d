// Package web gets a page and turns it into text.
package web

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"yoi/internal/text"
	"yoi/internal/version"
)

const (
	maxBytes     = 5 << 20
	maxRedirects = 10
	// requestTime is for one request. A question to the user between two of them does not count.
	requestTime = 30 * time.Second
)

// A Page is the answer at the end of any redirects.
type Page struct {
	URL    *url.URL
	Status int
	Text   string
	// Cut says that only the start was read.
	Cut bool
}

// Get follows redirects, and calls check with the address of each before it does.
func Get(ctx context.Context, transport http.RoundTripper, address *url.URL, check func(*url.URL) error) (*Page, error) {
	for redirects := 0; ; redirects++ {
		page, next, err := request(ctx, transport, address)
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("%s did not answer within %v", address.Host, requestTime)
		}
		if next == nil {
			return page, err
		}
		if redirects == maxRedirects {
			return nil, fmt.Errorf("there are more than %d redirects", maxRedirects)
		}
		if err := check(next); err != nil {
			return nil, err
		}
		address = next
	}
}

func request(ctx context.Context, transport http.RoundTripper, address *url.URL) (page *Page, next *url.URL, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, nil, err
	}
	request.Header = http.Header{
		"User-Agent": {"yoi/" + version.Number}, "Accept": {"text/markdown, text/html;q=0.9, */*;q=0.5"}, "Accept-Encoding": {"gzip"},
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	if next, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		return nil, next, nil
	}
	page = &Page{URL: address, Status: response.StatusCode}
	return page, nil, page.read(ctx, response)
}

func (p *Page) read(ctx context.Context, response *http.Response) (err error) {
	body := io.Reader(response.Body)
	if strings.EqualFold(response.Header.Get("Content-Encoding"), "gzip") {
		if body, err = gzip.NewReader(body); err != nil {
			return err
		}
	}
	data, err := io.ReadAll(io.LimitReader(body, maxBytes+1))
	if err != nil || len(data) == 0 {
		return err
	}
	if p.Cut = len(data) > maxBytes; p.Cut {
		data = []byte(text.Head(string(data), maxBytes))
	}
	declared, sniffed := response.Header.Get("Content-Type"), http.DetectContentType(data)
	kind, parameters, _ := mime.ParseMediaType(declared)
	if !strings.HasPrefix(sniffed, "text/") && !strings.HasPrefix(kind, "text/") {
		return fmt.Errorf("%s is not text, but %s; download it with the shell if you need it", p.URL.Redacted(), sniffed)
	}
	isHTML := strings.Contains(kind, "html") || kind == "" && strings.HasPrefix(sniffed, "text/html")
	// The web's default encoding is not UTF-8, but a page that is valid as that and names no other is.
	if p.Text, err = decode(data, declared, parameters["charset"] != ""); err != nil || !isHTML {
		return err
	}
	p.Text, err = toMarkdown(ctx, p.Text, p.URL)
	return err
}

func decode(data []byte, contentType string, named bool) (string, error) {
	if content, isText := text.Decode(data); isText && !named {
		return text.Plain(content), nil
	}
	reader, err := charset.NewReader(bytes.NewReader(data), contentType)
	if err == nil {
		data, err = io.ReadAll(reader)
	}
	return text.Plain(string(data)), err
}

func toMarkdown(ctx context.Context, page string, address *url.URL) (string, error) {
	convert := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal))))
	for _, tag := range []string{"nav", "svg", "template"} {
		convert.Register.TagType(tag, converter.TagTypeRemove, converter.PriorityStandard)
	}
	document, err := html.Parse(strings.NewReader(page))
	if err != nil {
		return "", err
	}
	// An image inside its own address would fill the result with base64.
	for node := range document.Descendants() {
		for i, attribute := range node.Attr {
			if strings.HasPrefix(attribute.Val, "data:") {
				node.Attr[i].Val = ""
			}
		}
	}
	markdown, err := convert.ConvertNode(document, converter.WithContext(ctx), converter.WithDomain(address.String()))
	return string(markdown), err
}
