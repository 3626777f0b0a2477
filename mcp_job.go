package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// An mcpJob outlives the call that began it: from protocol 2026-07-28 on, a host
// delivers a person's answer by repeating the call, and the repeat has to collect
// the same job and never run the script again.
type mcpJob struct {
	c      *client
	cancel func()
	done   chan struct{}
	result *jobResult
	err    error

	mu      sync.Mutex
	news    daemonReply
	link    *daemonConn
	asked   *approval // the last that was put to the host
	changed broadcast
}

type mcpArguments struct {
	Code    string      `json:"code"`
	Title   string      `json:"title"`
	Timeout *int64      `json:"timeout_ms"`
	Runtime runtimeKind `json:"runtime"`
}

const (
	repeatingProtocol = "2026-07-28"
	progressEvery     = 2 * time.Second
	parkedFor         = 10 * time.Minute // after its end, for a host that is slow to come back
	decisionField     = "decision"
)

func (s *mcpServer) js(ctx context.Context, req *mcp.CallToolRequest, arguments mcpArguments) (*mcp.CallToolResult, error) {
	if state := req.Params.RequestState; state != "" {
		s.mu.Lock()
		j := s.parked[state]
		s.mu.Unlock()
		if j == nil {
			return errorResult(errors.New("unknown: this call answers a job that is no longer known here, and its script was not run again; observe first")), nil
		}
		if a := j.lastAsked(); a.ID == state {
			answer, _ := req.Params.InputResponses[decisionField].(*mcp.ElicitResult)
			j.deliver(a, answer)
		}
		return s.attend(ctx, req, j), nil
	}
	c := s.clientFor(req)
	c.target.Runtime = cmp.Or(arguments.Runtime, c.target.Runtime)
	return s.attend(ctx, req, startMCPJob(c, req, arguments, s.join(c, req))), nil
}

func startMCPJob(c *client, call *mcp.CallToolRequest, arguments mcpArguments, untold []string) *mcpJob {
	req := daemonRequest{Op: opSend, sessionRef: c.target, Follow: followOptions{Agent: true}}
	if abilities := call.ClientCapabilities(); abilities != nil && abilities.Elicitation != nil && (abilities.Elicitation.Form != nil || abilities.Elicitation.URL == nil) {
		req.Follow.Prompt = promptInHost
	}
	// A host that can neither ask nor be told of progress gives up after a minute.
	req.Follow.HostTimesOut = arguments.Timeout == nil && call.Params.GetProgressToken() == nil && req.Follow.Prompt == promptNowhere
	folder, _ := call.Params.Meta[metaFolder].(string)
	if folder == "" {
		folder, _ = os.Getwd()
	}
	run := c.submit
	if id, ok := strings.CutPrefix(strings.TrimSpace(arguments.Code), "cuad wait "); ok { // which is no JavaScript
		req.Op, req.Subject, run = opWait, id, c.collect
	} else {
		req.Script = &scriptRequest{
			ID: newID(), Code: arguments.Code, Title: arguments.Title, Folder: folder,
			MS: *cmp.Or(arguments.Timeout, new(int64(defaultMS))), MaxBytes: defaultMaxBytes,
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	j := &mcpJob{c: c, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(j.done)
		defer cancel()
		if j.result, j.err = run(ctx, req, j.watch); j.err == nil {
			j.result.Notes = append(untold, j.result.Notes...)
		}
	}()
	return j
}

func (j *mcpJob) watch(news daemonReply, l *daemonConn) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.news, j.link = news, l
	j.changed.notify()
}

func (j *mcpJob) lastAsked() approval {
	j.mu.Lock()
	defer j.mu.Unlock()
	return *j.asked
}

// attend stays with a job until it has a result, or a question for a repeated call.
func (s *mcpServer) attend(ctx context.Context, req *mcp.CallToolRequest, j *mcpJob) *mcp.CallToolResult {
	ticks := time.NewTicker(progressEvery)
	defer ticks.Stop()
	withdraw := func() {}
	defer func() { withdraw() }()
	for began := time.Now(); ; {
		j.mu.Lock()
		news, changed := j.news, j.changed.next()
		isNew := news.Ask != nil && (j.asked == nil || j.asked.ID != news.Ask.ID)
		if isNew {
			j.asked = news.Ask
		}
		j.mu.Unlock()
		if news.Ask == nil || isNew {
			withdraw() // it was settled elsewhere
		}
		if isNew && req.ProtocolVersion() >= repeatingProtocol {
			return s.park(j, *news.Ask)
		} else if isNew {
			withdraw = j.elicit(ctx, req.Session, *news.Ask)
		}
		select {
		case <-changed:
		case <-j.done:
			return j.present()
		case <-ticks.C:
			if token := req.Params.GetProgressToken(); token != nil {
				progress := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: time.Since(began).Seconds(), Message: cmp.Or(news.Progress, "running")}
				_ = req.Session.NotifyProgress(ctx, progress) // a host that has left shows in ctx
			}
		case <-ctx.Done():
			s.cancel(j)
			return j.present()
		}
	}
}

// cancel stops what can be stopped. The host throws this call's result away, so
// the next one tells how it ended.
func (s *mcpServer) cancel(j *mcpJob) {
	j.cancel()
	s.mu.Lock() // held, so that the next call waits for the news
	defer s.mu.Unlock()
	<-j.done
	if talk := s.conversations[j.c.target.Session]; talk != nil && j.err == nil {
		ending := strings.Join(j.result.Notes, "; ")
		if state := j.result.State; state == stateCompleted || state == stateFailed {
			ending = "it had already " + string(state)
		}
		talk.untold = append(talk.untold, "about the call that was cancelled: "+ending)
	}
}

// form always has a required field: one host accepts an empty form with no person present.
func (a approval) form() *mcp.ElicitParams {
	labels, _ := json.Marshal(a.labels())
	return &mcp.ElicitParams{
		Mode: "form", Message: a.question(), Meta: mcp.Meta{metaSession: a.Session},
		RequestedSchema: json.RawMessage(fmt.Sprintf(`{"type":"object","required":[%q],"properties":{%[1]q:{"type":"string","title":"Your decision","enum":%s}}}`, decisionField, labels)),
	}
}

func (j *mcpJob) elicit(ctx context.Context, host *mcp.ServerSession, a approval) (withdraw func()) {
	ctx, withdraw = context.WithCancel(ctx)
	go func() {
		if answer, _ := host.Elicit(ctx, a.form()); ctx.Err() == nil {
			j.deliver(a, answer)
		}
	}()
	return withdraw
}

func (s *mcpServer) park(j *mcpJob, a approval) *mcp.CallToolResult {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parked[a.ID] = j
	go func() {
		<-j.done
		time.AfterFunc(parkedFor, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.parked, a.ID)
		})
	}()
	return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{decisionField: a.form()}, RequestState: a.ID}
}

// deliver passes on a person's decision. Anything less leaves the request to the
// daemon's other surfaces.
func (j *mcpJob) deliver(a approval, answer *mcp.ElicitResult) {
	answer = cmp.Or(answer, &mcp.ElicitResult{})
	label, _ := answer.Content[decisionField].(string)
	chosen, known := a.chosen(label)
	if answer.Action == "decline" {
		chosen = ""
	} else if answer.Action != "accept" || !known {
		j.pass()
		return
	}
	if err := j.c.answer(a, chosen); err != nil && !errors.As(err, new(exitError)) { // else it was settled already
		j.pass()
	}
}

func (j *mcpJob) pass() {
	j.mu.Lock()
	defer j.mu.Unlock()
	_ = j.link.write(daemonRequest{Op: opCannotAsk}) // the job may be over
}

// present keeps text, images and audio. Each file's path is in the text too, for
// models that cannot see.
func (j *mcpJob) present() *mcp.CallToolResult {
	if j.err != nil {
		return errorResult(j.err)
	}
	r := j.result
	notes := slices.Clone(r.Notes)
	var media []mcp.Content
	for _, path := range slices.Concat(r.Images, r.Audio) {
		data, err := os.ReadFile(path)
		if err != nil {
			notes = append(notes, err.Error())
			continue
		}
		if slices.Contains(r.Audio, path) {
			media = append(media, &mcp.AudioContent{Data: data, MIMEType: strings.Replace(http.DetectContentType(data), "wave", "wav", 1)})
			continue
		}
		data, scale := fitImage(data)
		if media = append(media, &mcp.ImageContent{Data: data, MIMEType: http.DetectContentType(data)}); scale < 1 {
			notes = append(notes, fmt.Sprintf("the image is shown shrunk; divide a point on it by %.3f", scale))
		}
	}
	text := r.text()
	for _, note := range notes {
		text = joinLines(text, "cuad: "+note)
	}
	presented := textResult(text)
	if r.Manual != "" {
		presented.Content = slices.Insert(presented.Content, 0, mcp.Content(&mcp.TextContent{Text: r.Manual + "\n"}))
	}
	presented.Content, presented.IsError = append(presented.Content, media...), !r.OK
	return presented
}
