package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The MCP library reads or copies a block some ten times on its way, which for a
// page's tree costs half as much as the walk. So the built-in runtime hands over
// a large one as a file in its own folder, which the daemon reads and removes.

const spoolFrom = 8 << 10

// spool replaces large output and images with links. What a full disk will not
// take stays in the message.
func spool(r *mcp.CallToolResult, dir string) *mcp.CallToolResult {
	for i, content := range r.Content {
		link := &mcp.ResourceLink{}
		var data []byte
		switch block := content.(type) {
		case *mcp.TextContent:
			data, link.Meta = []byte(block.Text), block.Meta
		case *mcp.ImageContent:
			data, link.MIMEType = block.Data, block.MIMEType
		}
		if len(data) < spoolFrom {
			continue
		}
		link.Name = newID()
		path := filepath.Join(dir, link.Name)
		if os.WriteFile(path, data, 0o600) == nil {
			link.URI, r.Content[i] = fileURL(path), link
		} else {
			os.Remove(path)
		}
	}
	return r
}

// unspool undoes spool.
func unspool(r *mcp.CallToolResult, dir string) {
	for i, content := range r.Content {
		link, ok := content.(*mcp.ResourceLink)
		if !ok || !isID(link.Name) {
			continue
		}
		path := filepath.Join(dir, link.Name)
		data, err := os.ReadFile(path)
		os.Remove(path)
		switch {
		case err != nil:
			r.Content[i] = &mcp.TextContent{Text: fmt.Sprintf("[a part of the output was lost: %v]", err)}
		case link.MIMEType != "":
			r.Content[i] = &mcp.ImageContent{Data: data, MIMEType: link.MIMEType}
		default:
			r.Content[i] = &mcp.TextContent{Text: strings.ToValidUTF8(string(data), "\uFFFD"), Meta: link.Meta}
		}
	}
}
