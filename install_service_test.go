package main

import (
	"strings"
	"testing"

	"howett.net/plist"
)

func TestLaunchdAgent(t *testing.T) {
	data, err := machine{os: "darwin"}.serviceFile("/Users/a & b/cuad", []string{"CUAD_STATE_DIR=/x=<y>"})
	must(t, err)
	var agent launchdAgent
	_, err = plist.Unmarshal(data, &agent)
	must(t, err)
	if strings.Join(agent.ProgramArguments, "|") != "/Users/a & b/cuad|daemon|--stay" || agent.EnvironmentVariables["CUAD_STATE_DIR"] != "/x=<y>" || !agent.RunAtLoad {
		t.Errorf("got:\n%s", data)
	}
}
