package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/google/uuid"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The daemon's calls of a runtime's tools, and the reading of their answers.

// maxScriptTitle is where a script's title is cut.
const maxScriptTitle = 80

// errCallRejected means that the runtime has said that it did not run a script.
var errCallRejected = errors.New("the runtime rejected the call")

// A scriptCall is one script for a runtime to run.
type scriptCall struct {
	code        string
	title       string
	timeout     time.Duration
	turn        string
	folder      string // This is the caller's working folder.
	grantsStamp string
}

// A scriptOutput is a runtime's answer, sorted by where each part belongs.
type scriptOutput struct {
	printed string
	failure string // This is what the script threw.
	manual  string
	notes   []string
	media   [][]byte
	app     string // This is the id of the last app that the script used.

	survival     survival // It is set if the script was cut short.
	interruption string   // It says why, if the runtime knows that better than the daemon does.
}

func (c *runtimeChild) runScript(ctx context.Context, script scriptCall) (scriptOutput, error) {
	meta := c.metaFor(script.turn)
	code, driverMeta := c.driver.prepareScript(script)
	maps.Copy(meta, driverMeta)
	arguments := jsArguments{
		Code:    code,
		Timeout: max(1, script.timeout.Milliseconds()),
		Title:   truncate(script.title, maxScriptTitle),
	}
	answer, err := c.client.CallTool(ctx, &mcp.CallToolParams{Name: runScriptTool, Arguments: arguments, Meta: meta})
	if rejected, ok := errors.AsType[*jsonrpc.Error](err); ok && rejected.Code == jsonrpc.CodeInvalidParams {
		return scriptOutput{}, fmt.Errorf("%w: %s", errCallRejected, rejected.Message)
	}
	if err != nil {
		return scriptOutput{}, err
	}
	output := c.driver.readAnswer(answer, c.workDir)
	if output.survival != "" {
		// The job's state reports an interruption, and does so without the vendor's advice to run the script again.
		output.failure = ""
	}
	return output, nil
}

func (c *runtimeChild) endTurn(ctx context.Context, event, turn string) error {
	return c.callToolInTurn(ctx, turn, turnEndedTool, turnEnd{Event: event, Session: c.sessionID, Turn: turn})
}

// callTool calls a tool that has nothing to say when it succeeds. The call is no part of the agent's turn,
// so it gets a turn id of its own.
func (c *runtimeChild) callTool(ctx context.Context, name string, arguments any) error {
	return c.callToolInTurn(ctx, uuid.NewString(), name, arguments)
}

func (c *runtimeChild) callToolInTurn(ctx context.Context, turn, name string, arguments any) error {
	_, err := c.askTool(ctx, turn, name, arguments)
	return err
}

// askTool returns the text of a tool's answer.
func (c *runtimeChild) askTool(ctx context.Context, turn, name string, arguments any) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, taskTimeout)
	defer cancel()
	params := &mcp.CallToolParams{Name: name, Arguments: arguments, Meta: c.metaFor(turn)}
	// The write of a call ignores ctx, and hangs if the runtime has stopped reading and its pipe is full.
	answer, err := computeUntil(ctx, func() (*mcp.CallToolResult, error) { return c.client.CallTool(ctx, params) })
	if err != nil {
		return "", err
	}
	if answer.IsError {
		return "", errors.New(c.driver.readAnswer(answer, c.workDir).failure)
	}
	return sortAnswer(answer).printed, nil
}

func (c *runtimeChild) toolNames() ([]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), taskTimeout)
	defer cancel()
	var names []string
	for tool, err := range c.client.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		names = append(names, tool.Name)
	}
	return names, nil
}

func (c *runtimeChild) metaFor(turn string) mcp.Meta {
	meta := mcp.Meta{metaTurn: turnMetadata{Session: c.sessionID, Turn: turn}}
	maps.Copy(meta, c.plan.meta)
	return meta
}

// sortAnswer sorts the blocks of an answer. If the answer is an error, its first block of plain text is the failure.
func sortAnswer(answer *mcp.CallToolResult) scriptOutput {
	var output scriptOutput
	var plain []string
	for _, content := range answer.Content {
		switch block := content.(type) {
		case *mcp.ImageContent:
			output.media = append(output.media, block.Data)
		case *mcp.AudioContent:
			output.media = append(output.media, block.Data)
		case *mcp.TextContent:
			switch block.Meta[metaKind] {
			case metaKindNote:
				output.notes = append(output.notes, block.Text)
			case metaKindManual:
				output.manual = joinLines(output.manual, block.Text)
			default:
				plain = append(plain, block.Text)
			}
		}
	}
	if answer.IsError {
		if len(plain) > 0 {
			output.failure = plain[0]
			plain = plain[1:]
		}
		output.failure = cmp.Or(output.failure, "the script failed without a message")
	}
	output.printed = joinLines(plain...)
	return output
}

// attach adds the manual, the notes and the media of a second call in the same job.
func (o *scriptOutput) attach(more scriptOutput) {
	o.manual = joinLines(o.manual, more.manual)
	o.notes = append(o.notes, more.notes...)
	o.media = append(o.media, more.media...)
}
