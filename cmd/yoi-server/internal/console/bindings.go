package console

import (
	"context"
	"strings"

	"github.com/nyaosorg/go-readline-ny"
	"github.com/nyaosorg/go-readline-ny/keys"
)

// bindKeys changes the editor's defaults, which are those of Emacs.
func (l *line) bindKeys() {
	bind := func(key keys.Code, result readline.Result, act func()) {
		l.editor.BindKey(key, readline.AnonymousCommand(func(context.Context, *readline.Buffer) readline.Result {
			act()
			return result
		}))
	}
	// The text is kept, so that the history can have it.
	bind(keys.CtrlC, readline.INTR, func() {})
	// These would read keys of their own, during which the line cannot be drawn again.
	for _, key := range []keys.Code{keys.CtrlR, keys.CtrlQ, keys.CtrlV} {
		bind(key, readline.CONTINUE, func() {})
	}
	bind(keys.CtrlI, readline.CONTINUE, l.complete)
	bind(keys.Backspace, readline.CONTINUE, l.backspace)
	if l.isMessage {
		bind(keys.CtrlJ, readline.CONTINUE, func() { l.buffer.InsertAndRepaint(newlineSign) })
	} else {
		l.editor.BindKey(keys.CtrlJ, readline.CmdAcceptLine)
	}
}

// backspace removes a paste's label whole, since a part of one stands for nothing.
func (l *line) backspace() {
	if label := l.console.pastes.labelEnding(l.buffer.SubString(0, l.buffer.Cursor)); label != "" {
		l.buffer.ReplaceAndRepaint(l.buffer.Cursor-len(label), "")
		return
	}
	readline.CmdBackwardDeleteChar.Call(l.ctx, l.buffer)
}

// complete takes the only completion that fits, or lists those that do.
func (l *line) complete() {
	typed := l.buffer.SubString(0, l.buffer.Cursor)
	if l.Completions == nil || typed == "" {
		return
	}
	var fitting []string
	for _, word := range l.Completions() {
		if strings.HasPrefix(word, typed) {
			fitting = append(fitting, word)
		}
	}
	if len(fitting) == 1 {
		l.buffer.ReplaceAndRepaint(0, fitting[0]+" ")
	} else if len(fitting) > 1 {
		l.hide(l.console.disarm(strings.Join(fitting, "  ")) + "\n")
	}
}
