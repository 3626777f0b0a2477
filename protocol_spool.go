package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The MCP library reads or copies a block some ten times on its way. For a page's tree, that costs half as much as
// walking the page. So the built-in runtime hands over a large block as a file in its own folder, and the daemon
// reads the file and removes it.

// minSpooledBlock is the size from which a block goes through a file.
const minSpooledBlock = 8 << 10

// spool replaces the large text and image blocks of a result with links to files in dir, and returns the result.
// A block that a full disk will not take stays in the message.
func spool(result *mcp.CallToolResult, dir string) *mcp.CallToolResult {
	for i, content := range result.Content {
		link := &mcp.ResourceLink{}
		var data []byte
		switch block := content.(type) {
		case *mcp.TextContent:
			data = []byte(block.Text)
			link.Meta = block.Meta
		case *mcp.ImageContent:
			data = block.Data
			link.MIMEType = block.MIMEType
		}
		if len(data) < minSpooledBlock {
			continue
		}
		link.Name = newID()
		path := filepath.Join(dir, link.Name)
		if os.WriteFile(path, data, 0o600) != nil {
			os.Remove(path)
			continue
		}
		link.URI = fileURL(path)
		result.Content[i] = link
	}
	return result
}

// unspool puts back the blocks that spool took out.
func unspool(result *mcp.CallToolResult, dir string) {
	for i, content := range result.Content {
		if link, ok := content.(*mcp.ResourceLink); ok && isID(link.Name) {
			result.Content[i] = takeSpooledBlock(link, dir)
		}
	}
}

func takeSpooledBlock(link *mcp.ResourceLink, dir string) mcp.Content {
	path := filepath.Join(dir, link.Name)
	defer os.Remove(path)
	data, err := os.ReadFile(path)
	switch {
	case err != nil:
		return &mcp.TextContent{Text: fmt.Sprintf("[a part of the output was lost: %v]", err)}
	case link.MIMEType != "":
		return &mcp.ImageContent{Data: data, MIMEType: link.MIMEType}
	}
	return &mcp.TextContent{Text: strings.ToValidUTF8(string(data), "\uFFFD"), Meta: link.Meta}
}
