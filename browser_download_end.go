package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

// No download is lost in silence. One that is declined fails the job that caused it, and one that is under way when
// the session is stopped is waited for, or named.
//
// A click returns before the browser knows that it leads to a download. So a refusal fails the operation that is
// running when it comes, or else the job's next one, or else the job itself.

// lastDownloadsLimit is how long the end of a session waits for downloads. It is well within a tool's time limit.
const lastDownloadsLimit = 3 * time.Second

// beforeOperation fails if a download of the call's job was declined since its last operation. Otherwise the downloads
// that follow an action count as its job's.
func (m *tabManager) beforeOperation(c *call) error {
	if !c.op.effect.joinsQueue() {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := takeRefusedDownloadLocked(c.owner); err != nil {
		return fmt.Errorf("%s was not begun, because an earlier action %w", c.op, err)
	}
	if t, isTab := c.surface.(*tab); isTab && (c.op.effect == acts || c.op.effect == navigates) {
		t.downloads.actor = c.owner
	}
	return nil
}

// afterOperation fails if a download of the call's job was declined while the call ran.
func (m *tabManager) afterOperation(c *call) error {
	if !c.op.effect.joinsQueue() {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := takeRefusedDownloadLocked(c.owner); err != nil {
		return fmt.Errorf("%s was done, but the script %w", c.op, err)
	}
	return nil
}

// closeDownloads waits until the downloads that a job caused are decided, and fails if one was declined.
func (m *tabManager) closeDownloads(ctx context.Context, job *scriptScope) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, t := range m.tabs {
		t.downloads.actor = nil
	}
	for slices.ContainsFunc(job.downloads, func(d *download) bool { return !d.decided }) && ctx.Err() == nil {
		_ = m.changed.waitLocked(ctx, &m.mu) // the loop sees that ctx has ended
	}
	if err := takeRefusedDownloadLocked(job); err != nil {
		return fmt.Errorf("the script ran to its end, but it %w", err)
	}
	return nil
}

// takeRefusedDownloadLocked tells of a job's refused downloads once. One that a wait of the job has taken fails that
// wait instead.
func takeRefusedDownloadLocked(job *scriptScope) (err error) {
	job.downloads = slices.DeleteFunc(job.downloads, func(d *download) bool {
		if err == nil && d.refusal != nil && !slices.Contains(d.claimedBy, job) {
			err = fmt.Errorf("set off the download of %s, and %w", jsonString(d.info.Name, maxShownURL), d.refusal)
		}
		return d.decided
	})
	return err
}

// finishDownloads waits briefly for the downloads that are under way, and returns a line about each.
func (m *tabManager) finishDownloads(ctx context.Context) []string {
	ctx, cancel := context.WithTimeout(ctx, lastDownloadsLimit)
	defer cancel()
	m.mu.Lock()
	defer m.mu.Unlock()
	var lines []string
	byAge := func(a, b *download) int { return a.began.Compare(b.began) }
	for _, d := range slices.SortedFunc(maps.Values(m.downloads), byAge) {
		for d.decided && !d.done && ctx.Err() == nil {
			_ = m.changed.waitLocked(ctx, &m.mu) // the loop sees that ctx has ended
		}
		lines = append(lines, d.describeEndLocked())
	}
	return lines
}

func (d *download) describeEndLocked() string {
	name := jsonString(d.info.Name, maxShownURL)
	switch {
	case d.err != nil:
		return fmt.Sprintf("did not download %s: %v", name, d.err)
	case d.done:
		return "downloaded " + d.info.Path
	case !d.decided:
		return fmt.Sprintf("gave up the download of %s, which had yet to be approved", name)
	}
	return fmt.Sprintf("gave up the download of %s, which was still under way; it has to be made again", name)
}
