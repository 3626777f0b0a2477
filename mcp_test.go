package main

import (
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// metaThread is the key of _meta by which Codex names a conversation.
const metaThread = "threadId"

func TestHostMetaNamesTheSession(t *testing.T) {
	turn := map[string]any{"session_id": "of-the-turn", "turn_id": "7"}
	for _, tc := range []struct {
		name, flag string
		meta       mcp.Meta
		want       string
	}{
		{name: "nothing", want: "default-of-the-server"},
		{name: "a turn", meta: mcp.Meta{metaTurn: turn}, want: "of-the-turn"},
		{name: "a thread", meta: mcp.Meta{metaTurn: turn, metaThread: "thread"}, want: "thread"},
		{name: "the plugin", meta: mcp.Meta{metaThread: "thread", metaSession: "agent"}, want: "agent"},
		{name: "the user", flag: "named", meta: mcp.Meta{metaSession: "agent"}, want: "named"},
		{name: "wrong types", meta: mcp.Meta{metaSession: 1, metaThread: "thread", metaTurn: "7"}, want: "thread"},
	} {
		s := newMCPServer(&client{requested: sessionRef{Session: tc.flag}})
		s.defaultSession = "default-of-the-server"
		meta := hostMetaOf(&mcp.CallToolRequest{Params: &mcp.CallToolParamsRaw{Meta: tc.meta}})
		if got := s.clientFor(meta).requested.Session; got != tc.want {
			t.Errorf("%s: the session is %q, want %q", tc.name, got, tc.want)
		}
	}

	sent := mcp.Meta{metaFolder: "/project", metaTurn: turn}
	meta := hostMetaOf(&mcp.CallToolRequest{Params: &mcp.CallToolParamsRaw{Meta: sent}})
	if meta.Folder != "/project" || meta.Turn.Turn != "7" {
		t.Errorf("the folder or the turn is missing from %+v", meta)
	}
}
