package history

import (
	"errors"
	"slices"

	"yoi/llm"
)

// A withholding says what models are not sent of a record, given all the records after it.
type withholding struct {
	opening, images bool
	// retried says that the next turn is a retry. A retry may have another model, so it sends what its turn withheld.
	// Lifted says that this still holds, because that retry is running or was answered.
	retried, lifted bool
}

// stepBack takes the next older record.
func (w *withholding) stepBack(r *Record) {
	if r.End != nil && (!w.retried || !w.lifted) {
		w.opening = w.opening && w.retried || r.Withhold == WithheldOpening
		w.images = w.images || r.Withhold == WithheldImages
		w.lifted = false
	}
	if r.Start {
		w.retried = r.Retries != ""
	}
	if r.Message != nil && r.Message.Issuer != "" { // what came before a reply has been accepted
		w.images, w.lifted = false, true
	}
}

// Culprit returns what to withhold after the failure that ends the open turn. Only what no model has
// answered yet can be its cause.
func (l *Log) Culprit(err error) Withheld {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return ""
	}
	const long = 500 // tokens; a shorter message is not worth losing
	isImage := func(b llm.Block) bool { return b.Type == llm.BlockImage }
	hasImage := func(b llm.Block) bool { return isImage(b) || slices.ContainsFunc(b.Content, isImage) }
	answered := l.Last(func(r *Record) bool { return r.Message != nil && r.Message.Issuer != "" })
	opening := l.Last((*Record).Opens)
	for i, e := range l.Entries[answered+1:] {
		switch {
		case e.Message == nil:
		case failure.BadImage && slices.ContainsFunc(e.Message.Content, hasImage):
			return WithheldImages
		case failure.Kind == llm.KindContextOverflow && answered+1+i == opening && llm.BlockTokens(e.Message.Content) > long:
			return WithheldOpening
		}
	}
	return ""
}
