//go:build linux

package main

import (
	"context"
	"unicode/utf8"

	"github.com/godbus/dbus/v5"
)

// A widgetSpan is a part of a widget's text, in the units that its toolkit counts in.
type widgetSpan struct{ start, end int32 }

// textLength counts text as the toolkit counts offsets.
func (t appToolkit) textLength(text string) int32 {
	if t == qtToolkit {
		return int32(utf16Length(text))
	}
	return int32(utf8.RuneCountInString(text))
}

func (w *widget) askTextLength(ctx context.Context) busReply[int32] {
	return atspiProperty[int32](ctx, w.object, "Text", "CharacterCount")
}

func (w *widget) askText(ctx context.Context, span widgetSpan) busReply[string] {
	return atspiCall[string](ctx, w.object, "Text.GetText", span.start, span.end)
}

// text returns all of the widget's text. For a password, that is a bullet for each character, or nothing.
func (w *widget) text(ctx context.Context) (string, error) {
	length, err := w.askTextLength(ctx).wait()
	if err != nil || length == 0 {
		return "", err
	}
	return w.textIn(ctx, widgetSpan{end: length})
}

func (w *widget) textIn(ctx context.Context, span widgetSpan) (string, error) {
	return w.askText(ctx, span).wait()
}

func (w *widget) setText(ctx context.Context, text string) error {
	return w.object.do(ctx, "EditableText.SetTextContents", text)
}

// selection returns the selected text's span. If nothing is selected, that is the caret.
func (w *widget) selection(ctx context.Context) (widgetSpan, error) {
	const firstSelection = int32(0)
	var start, end int32
	body, err := atspiCall[any](ctx, w.object, "Text.GetSelection", firstSelection).waitForBody()
	if err := unanswered(ctx, err); err != nil {
		return widgetSpan{}, err
	}
	// Some toolkits answer with an error if there is no selection.
	if err == nil && dbus.Store(body, &start, &end) == nil && start != end {
		return widgetSpan{start: min(start, end), end: max(start, end)}, nil
	}
	caret, err := atspiProperty[int32](ctx, w.object, "Text", "CaretOffset").wait()
	return widgetSpan{start: caret, end: caret}, unanswered(ctx, err)
}

// selectAfter selects the text that follows before, which is all the text up to it. Empty text places the caret.
// It reports whether the widget has taken the selection.
func (w *widget) selectAfter(ctx context.Context, before, text string) (bool, error) {
	start := w.toolkit.textLength(before)
	wanted := widgetSpan{start: start, end: start + w.toolkit.textLength(text)}
	moved, err := atspiCall[bool](ctx, w.object, "Text.SetCaretOffset", wanted.end).wait()
	if err != nil || text == "" {
		return moved, err
	}
	if err := w.object.do(ctx, "Text.AddSelection", wanted.start, wanted.end); err != nil {
		return false, err
	}
	selected, err := w.selection(ctx)
	return selected == wanted, err
}

// replaceSelection puts text in place of the selection and the caret after it, and returns where the text is.
func (w *widget) replaceSelection(ctx context.Context, text string) (widgetSpan, error) {
	selected, err := w.selection(ctx)
	if err != nil {
		return widgetSpan{}, err
	}
	if selected.start != selected.end {
		if err := w.object.do(ctx, "EditableText.DeleteText", selected.start, selected.end); err != nil {
			return widgetSpan{}, err
		}
	}
	length := w.toolkit.textLength(text)
	inserted := widgetSpan{start: selected.start, end: selected.start + length}
	if w.toolkit != qtToolkit {
		length = int32(len(text)) // GTK counts bytes here, and only here.
	}
	if err := w.object.do(ctx, "EditableText.InsertText", inserted.start, text, length); err != nil {
		return widgetSpan{}, err
	}
	return inserted, w.object.do(ctx, "Text.SetCaretOffset", inserted.end)
}

func (w *widget) askNumber(ctx context.Context) busReply[float64] {
	return atspiProperty[float64](ctx, w.object, "Value", "CurrentValue")
}

func (w *widget) number(ctx context.Context) (float64, error) { return w.askNumber(ctx).wait() }

func (w *widget) setNumber(ctx context.Context, value float64) error {
	return w.object.setProperty(ctx, "Value", "CurrentValue", value)
}
