package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const mcpProgressInterval = 2 * time.Second

// An mcpJob is a job that the tool js runs or collects. It can outlive the call that began it: see mcp_approval.go.
type mcpJob struct {
	client       *client
	conversation *conversation
	cancel       context.CancelFunc
	onQueued     func() // is called, perhaps more than once, when the daemon has the job in its queue

	done   chan struct{} // closed once result or err is set
	result *jobResult
	err    error

	mu        sync.Mutex
	lastReply daemonReply // the daemon's latest word on the open job
	conn      *daemonConn // on which it came
	asked     approval    // the last that was put to the host
	changed   broadcast
}

func (s *mcpServer) js(
	ctx context.Context, req *mcp.CallToolRequest, arguments mcpJSArguments,
) (*mcp.CallToolResult, error) {
	if req.Params.RequestState != "" {
		return s.resume(ctx, req), nil
	}
	return s.await(ctx, req, s.startJob(req, arguments, s.host.callOf(req).letNextBegin)), nil
}

// startJob returns at once. All that may have to wait happens in the job's own goroutine.
func (s *mcpServer) startJob(req *mcp.CallToolRequest, arguments mcpJSArguments, onQueued func()) *mcpJob {
	meta := hostMetaOf(req)
	c := s.clientFor(meta)
	c.requested.Runtime = cmp.Or(arguments.Runtime, c.requested.Runtime)
	jobRequest := arguments.daemonRequest(meta)
	jobRequest.sessionRef = c.requested
	jobRequest.Follow = hostFollowOptions(req, arguments)

	conv := s.conversationOf(c)
	cancelledBefore := conv.cancelledJobs()
	ctx, cancel := context.WithCancel(context.Background())
	j := &mcpJob{client: c, conversation: conv, cancel: cancel, onQueued: onQueued, done: make(chan struct{})}
	go func() {
		defer close(j.done)
		defer cancel()
		waitForMCPJobs(cancelledBefore)
		conv.join(c, meta.Turn.Turn)
		j.result, j.err = j.run(ctx, jobRequest)
	}()
	return j
}

// daemonRequest returns a request to run the code. The line "cuad wait JOB" is no JavaScript, and collects that job.
func (a mcpJSArguments) daemonRequest(meta hostMeta) daemonRequest {
	if id, ok := strings.CutPrefix(strings.TrimSpace(a.Code), "cuad wait "); ok {
		return daemonRequest{Op: opWait, Subject: id}
	}
	toRun := &scriptRequest{
		ID:       newID(),
		Code:     a.Code,
		Title:    a.Title,
		Folder:   meta.Folder,
		MS:       defaultMS,
		MaxBytes: defaultMaxBytes,
	}
	if toRun.Folder == "" {
		toRun.Folder, _ = os.Getwd() // a script runs also from a folder that has been deleted
	}
	if a.Timeout != nil {
		toRun.MS = *a.Timeout
	}
	return daemonRequest{Op: opSend, Script: toRun}
}

// hostFollowOptions describes the host to the daemon.
func hostFollowOptions(req *mcp.CallToolRequest, arguments mcpJSArguments) followOptions {
	// The first report of progress tells that the job is queued.
	options := followOptions{Agent: true, Progress: true, Confirms: true}
	if hostShowsForms(req) {
		options.Prompt = promptInHost
		return options
	}
	// A host that can neither ask nor be told of progress gives up after a minute.
	options.HostTimesOut = arguments.Timeout == nil && req.Params.GetProgressToken() == nil
	return options
}

func waitForMCPJobs(all []*mcpJob) {
	for _, j := range all {
		<-j.done
	}
}

func (j *mcpJob) run(ctx context.Context, req daemonRequest) (*jobResult, error) {
	switch {
	case req.Op == opWait:
		return j.client.collect(ctx, req, j.watch)
	case isClosed(ctx.Done()): // the call was cancelled while it waited for its turn
		return blankResultFor(req).setState(stateNotSent, errCancelled.Error()), nil
	}
	return j.client.submit(ctx, req, j.watch)
}

// watch is a jobWatcher.
func (j *mcpJob) watch(reply daemonReply, conn *daemonConn) {
	j.onQueued()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lastReply = reply
	j.conn = conn
	j.changed.notifyLocked()
}

// latestReply returns the daemon's latest word on the job, and a channel that closes when there is another.
func (j *mcpJob) latestReply() (daemonReply, <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.lastReply, j.changed.nextLocked()
}

// await stays with a job until it has a result, or a question that the host is to answer by repeating the call.
func (s *mcpServer) await(ctx context.Context, req *mcp.CallToolRequest, j *mcpJob) *mcp.CallToolResult {
	began := time.Now()
	ticker := time.NewTicker(mcpProgressInterval)
	defer ticker.Stop()
	withdrawForm := func() {}
	defer func() { withdrawForm() }()
	for {
		reply, changed := j.latestReply()
		if reply.Ask == nil {
			withdrawForm() // if one is open, its request was settled elsewhere
		} else if j.markAsked(*reply.Ask) {
			withdrawForm()
			if req.ProtocolVersion() >= repeatingProtocol {
				return s.park(j, *reply.Ask)
			}
			withdrawForm = j.elicit(ctx, req.Session, *reply.Ask)
		}

		select {
		case <-changed:
		case <-ticker.C:
			notifyHostOfProgress(ctx, req, time.Since(began), cmp.Or(reply.Progress, "running"))
		case <-j.done:
			return j.endCall(ctx, s.host.callOf(req))
		case <-ctx.Done():
			return j.endCall(ctx, s.host.callOf(req))
		}
	}
}

// endCall returns the result for a call whose job is done, or whose ctx has ended because the host cancelled it.
func (j *mcpJob) endCall(ctx context.Context, call *hostCall) *mcp.CallToolResult {
	if ctx.Err() == nil {
		// The SDK passes a cancellation on in the background, so one may have shown only after this job was started.
		waitForMCPJobs(j.conversation.cancelledJobs())
	}
	if ctx.Err() == nil {
		call.result = j.result
		return j.toolResult(j.conversation.takeCancelNotes())
	}
	j.conversation.addCancelled(j)
	j.cancel()
	<-j.done
	j.result.settle(false)
	return j.toolResult(nil)
}

func notifyHostOfProgress(ctx context.Context, req *mcp.CallToolRequest, elapsed time.Duration, message string) {
	token := req.Params.GetProgressToken()
	if token == nil {
		return
	}
	progress := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: elapsed.Seconds(), Message: message}
	_ = req.Session.NotifyProgress(ctx, progress) // a host that has left shows in ctx
}

// ending says how a cancelled job ended. The job must be done.
func (j *mcpJob) ending() string {
	switch {
	case j.err != nil:
		return j.err.Error()
	case j.result.State == stateCompleted, j.result.State == stateFailed:
		return "it had already " + string(j.result.State)
	}
	return strings.Join(j.result.Notes, "; ")
}

// toolResult returns the text, images and audio of a job that is done, with the given notes before its own. Each
// file's path is in the text too, for models that cannot see.
func (j *mcpJob) toolResult(notes []string) *mcp.CallToolResult {
	if j.err != nil {
		return &mcp.CallToolResult{Content: []mcp.Content{textWithNotes(j.err.Error(), notes)}, IsError: true}
	}
	var content []mcp.Content
	if j.result.Manual != "" {
		content = append(content, &mcp.TextContent{Text: j.result.Manual + "\n"})
	}
	attached, mediaNotes := mediaContentOf(j.result)
	content = append(content, textWithNotes(j.result.text(), slices.Concat(notes, j.result.Notes, mediaNotes)))
	return &mcp.CallToolResult{Content: append(content, attached...), IsError: !j.result.OK}
}

func textWithNotes(output string, notes []string) *mcp.TextContent {
	for _, note := range notes {
		output = joinLines(output, "cuad: "+note)
	}
	return &mcp.TextContent{Text: output}
}

// mediaContentOf reads a result's images and audio. The notes tell of those that it had to shrink or could not read.
func mediaContentOf(result *jobResult) (attached []mcp.Content, notes []string) {
	for _, path := range result.Images {
		data, err := os.ReadFile(path)
		if err != nil {
			notes = append(notes, err.Error())
			continue
		}
		data, scale := fitImage(data)
		attached = append(attached, &mcp.ImageContent{Data: data, MIMEType: http.DetectContentType(data)})
		if scale < 1 {
			notes = append(notes, fmt.Sprintf("the image is shown shrunk; divide a point on it by %.3f", scale))
		}
	}
	for _, path := range result.Audio {
		data, err := os.ReadFile(path)
		if err != nil {
			notes = append(notes, err.Error())
			continue
		}
		// Go says audio/wave for what hosts know as audio/wav.
		mimeType := strings.Replace(http.DetectContentType(data), "wave", "wav", 1)
		attached = append(attached, &mcp.AudioContent{Data: data, MIMEType: mimeType})
	}
	return attached, notes
}
