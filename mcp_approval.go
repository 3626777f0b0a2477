package main

import (
	"context"
	"errors"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// An approval is put to the person as a form in their agent host, in one of two ways. On older protocols the server
// sends an elicitation request while the call stays open. From repeatingProtocol on, the call returns with the form,
// and the host repeats the call with the answer. The job is parked in between, because the repeated call has to
// collect the same job and must never run the script again.

const (
	repeatingProtocol = "2026-07-28"
	decisionField     = "decision"

	// parkedJobLifetime is how long a parked job is kept after its end, for a host that is slow to come back.
	parkedJobLifetime = 10 * time.Minute
)

// hostShowsForms reports whether the host can ask the person. One that names no mode of elicitation means forms.
func hostShowsForms(req *mcp.CallToolRequest) bool {
	capabilities := req.ClientCapabilities()
	if capabilities == nil || capabilities.Elicitation == nil {
		return false
	}
	return capabilities.Elicitation.Form != nil || capabilities.Elicitation.URL == nil
}

// hostForm always has a required field, because one host accepts an empty form with no person present.
func (a approval) hostForm() *mcp.ElicitParams {
	decision := &jsonschema.Schema{Type: "string", Title: "Your decision"}
	for _, label := range a.labels() {
		decision.Enum = append(decision.Enum, label)
	}
	return &mcp.ElicitParams{
		Mode:    "form",
		Message: a.question(),
		Meta:    mcp.Meta{metaSession: a.Session},
		RequestedSchema: &jsonschema.Schema{
			Type:       "object",
			Required:   []string{decisionField},
			Properties: map[string]*jsonschema.Schema{decisionField: decision},
		},
	}
}

// markAsked records that a is being put to the host. It returns false if that has been done already.
func (j *mcpJob) markAsked(a approval) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.asked.ID == a.ID {
		return false
	}
	j.asked = a
	return true
}

func (j *mcpJob) lastAsked() approval {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.asked
}

// elicit shows the form while the call stays open, and delivers the answer unless the form is withdrawn first.
func (j *mcpJob) elicit(ctx context.Context, host *mcp.ServerSession, a approval) (withdraw func()) {
	ctx, withdraw = context.WithCancel(ctx)
	go func() {
		answer, err := host.Elicit(ctx, a.hostForm())
		switch {
		case ctx.Err() != nil:
		case err != nil:
			j.cannotAsk()
		default:
			j.deliver(a, answer)
		}
	}()
	return withdraw
}

// park keeps a job for the repeated call, and returns the result that asks the host for that call.
func (s *mcpServer) park(j *mcpJob, a approval) *mcp.CallToolResult {
	s.mu.Lock()
	s.parked[a.ID] = j
	s.mu.Unlock()
	go func() {
		<-j.done
		time.Sleep(parkedJobLifetime)
		j.result.settle(false) // if the host came back, it is settled already
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.parked, a.ID)
	}()
	return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{decisionField: a.hostForm()}, RequestState: a.ID}
}

// resume serves a repeated call. It delivers the answer, and goes on waiting for the parked job.
func (s *mcpServer) resume(ctx context.Context, req *mcp.CallToolRequest) *mcp.CallToolResult {
	id := req.Params.RequestState
	s.mu.Lock()
	j := s.parked[id]
	s.mu.Unlock()
	if j == nil {
		return errorResult(errors.New("unknown: this call answers a job that is no longer known here, " +
			"and its script was not run again; observe first"))
	}
	if a := j.lastAsked(); a.ID == id {
		answer, _ := req.Params.InputResponses[decisionField].(*mcp.ElicitResult)
		j.deliver(a, answer)
	}
	return s.await(ctx, req, j)
}

// deliver passes a person's decision on to the daemon. If there is no decision, or it cannot be passed on, the daemon
// is left to ask in another way.
func (j *mcpJob) deliver(a approval, answer *mcp.ElicitResult) {
	chosen, decided := a.parseFormAnswer(answer)
	if !decided {
		j.cannotAsk()
		return
	}
	if err := j.client.answer(a, chosen); err != nil && !wasAlreadySettled(err) {
		j.cannotAsk()
	}
}

// parseFormAnswer returns the scope that the person chose, which is empty if they declined.
func (a approval) parseFormAnswer(answer *mcp.ElicitResult) (chosen scope, decided bool) {
	if answer == nil {
		return "", false
	}
	switch answer.Action {
	case "decline":
		return "", true
	case "accept":
		label, _ := answer.Content[decisionField].(string)
		return a.scopeOfLabel(label)
	}
	return "", false
}

// cannotAsk tells the daemon that this host has nobody to ask.
func (j *mcpJob) cannotAsk() {
	j.mu.Lock()
	conn := j.conn
	j.mu.Unlock()
	_ = conn.write(daemonRequest{Op: opCannotAsk}) // the job may be over
}
